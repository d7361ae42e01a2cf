"""A basis of three columns: the scores of a linear model, a scorecard and boosted trees."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import msgspec
import numpy as np

from evoroc.bases.basis import Basis, Fitted, refuse_huge, summed
from evoroc.bases.linear import fit_linear
from evoroc.bases.scorecard import Scorecard, stacked, weighted_sum
from evoroc.bases.terms import Ramps, Term
from evoroc.bases.trees import Forest, grow, import_lightgbm
from evoroc.errors import InputError
from evoroc.kinds.kind import ModelKind
from evoroc.kinds.scorecards import ADDITIVE, LINEAR
from evoroc.roc.splits import every_fold_has_both, random_holdout, stratified_folds
from evoroc.runtime.deadline import within_share
from evoroc.runtime.threads import on_threads, sharing_time, thread_count
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.schema import Column
from evoroc.tables.table import Table
from evoroc.wording import option

if TYPE_CHECKING:
    from evoroc.search.folds import TrainingSet
    from evoroc.search.space import Space
    from evoroc.search.trial import Oversight

FOLDS = 5
WATCHED_SHARE = 0.2
MIX_RIDGE = 30.0
PIECE = 16_384  # rows that one thread scores at a time


class Member(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Three models that never saw one fold. Weights are over the scorecard, then a bias."""

    linear: tuple[float, ...]
    additive: tuple[float, ...]
    trees: Forest


class Blend(Basis, frozen=True, dict=True, tag="blend"):
    """New rows get the mean of the members' scores, less `centres`."""

    scorecard: Scorecard
    tree_terms: tuple[Term, ...]
    members: tuple[Member, ...]
    centres: tuple[float, float, float]

    has_trees = True

    def __post_init__(self) -> None:
        inputs = len(self._input_columns())
        fitting = (
            len(member.linear) == len(member.additive) == self.scorecard.width + 1
            and max(member.trees.feature, default=-1) < inputs
            for member in self.members
        )
        if not self.members or not inputs or not all(fitting):
            raise ValueError("a blend's members do not fit its terms")

    @property
    def width(self) -> int:
        return len(self.centres)

    def uses(self) -> list[tuple[str, bool]]:
        return self.scorecard.uses() + [use for term in self.tree_terms for use in term.uses]

    def check(self, weights: tuple[float, ...]) -> None:
        Basis.check(self, weights)
        refuse_huge(self.scorecard.centres + self.scorecard.scales)

    def signs(self, columns: Mapping[str, Column]) -> np.ndarray | None:
        """Each part keeps the directions, so a mix does while it subtracts none."""
        return None if self.scorecard.signs(columns) is None else np.ones(self.width)

    def scores(self, table: Table, weights: np.ndarray) -> np.ndarray:
        def scores(start: int) -> np.ndarray:
            piece = table.take(np.arange(start, min(start + PIECE, len(table))))
            return weighted_sum(self._features(piece, range(len(self.members))), weights)

        starts = range(0, max(1, len(table)), PIECE)
        threads = thread_count(None) if len(starts) > 1 else 1
        return np.concatenate(list(on_threads(scores, starts, threads)), axis=-1)

    def out_of_fold(self, table: Table, fold_of: np.ndarray) -> np.ndarray:
        """The matrix for training rows: each is scored by the member that never saw it."""
        matrix = np.empty((len(table), self.width), np.float32, order="F")
        for fold in range(len(self.members)):
            rows = np.flatnonzero(fold_of == fold)
            matrix[rows] = stacked(self._features(table.take(rows), [fold]), len(rows), self.width)
        return matrix

    def contributions(self, table: Table, weights: np.ndarray) -> dict[str, np.ndarray]:
        from evoroc.bases.tree_walk import add_credits

        members = range(len(self.members))
        parts = self.scorecard.contributions(
            table, (weights[:2] @ self._mean_weights(members))[:-1]
        )
        columns = tree_inputs(self.tree_terms, table).T
        credits = np.zeros(columns.shape)
        for forest in self._forests:
            add_credits(columns, forest, credits)
        for column, credit in zip(self._input_columns(), credits, strict=True):
            parts[column] = parts.get(column, 0) + credit * (weights[2] / len(members))
        return parts

    def reasons(
        self, table: Table, weights: np.ndarray, coded: Mapping[str, str]
    ) -> dict[str, np.ndarray]:
        from evoroc.bases.tree_walk import add_reasons

        mixed = weights[:2] @ self._mean_weights(range(len(self.members)))
        owners = [coded.get(column, column) for column in self._input_columns()]
        places = {column: place for place, column in enumerate(dict.fromkeys(owners))}
        columns, sources = tree_inputs(self.tree_terms, table).T, list(map(places.get, owners))
        falls = np.zeros((len(places), len(table)))
        for forest in self._forests:
            add_reasons(columns, forest, np.array(sources), falls)
        of_trees = zip(places, falls * (weights[2] / len(self.members)), strict=True)
        return summed([*self.scorecard.reasons(table, mixed[:-1], coded).items(), *of_trees], coded)

    def _features(self, table: Table, members: Sequence[int]) -> Iterator[np.ndarray]:
        weights = self._mean_weights(members).T[:, :, None]
        lines = self.scorecard.scores(table, weights[:-1]) + weights[-1]
        scores = (*lines, self._tree_scores(table, members))
        return (score - centre for score, centre in zip(scores, self.centres, strict=True))

    def _mean_weights(self, members: Sequence[int]) -> np.ndarray:
        return np.mean([(self.members[m].linear, self.members[m].additive) for m in members], 0)

    def _tree_scores(self, table: Table, members: Sequence[int]) -> np.ndarray:
        from evoroc.bases.tree_walk import leaf_sums

        columns = tree_inputs(self.tree_terms, table).T
        return np.asarray(sum(leaf_sums(columns, self._forests[m]) for m in members)) / len(members)

    @cached_property
    def _forests(self) -> list[tuple[np.ndarray, ...]]:
        return [member.trees.arrays() for member in self.members]

    def _input_columns(self) -> list[str]:
        return [term.columns[0] for term in self.tree_terms for _ in range(term.width)]


def tree_inputs(terms: Sequence[Term], table: Table) -> np.ndarray:
    """The linear model's features in float32, but with numbers unclipped: trees need no guard."""

    def features(term: Term) -> Iterator[np.ndarray]:
        if not isinstance(term, Ramps):
            return term.features(table)
        # From the clipping point, so that float32 keeps the detail of numbers far from zero.
        numbers = np.nan_to_num(table.numbers(term.column), nan=term.fill) / 2
        return ((numbers - low / 2).clip(-1e30, 1e30) for low, _ in term.spans)

    columns = (feature for term in terms for feature in features(term))
    return stacked(columns, len(table), sum(term.width for term in terms))


class BlendKind(ModelKind):
    stored = Blend
    has_interactions = True

    def space(self, training: "TrainingSet", settings: "Settings", start: Fitted | None) -> "Space":
        from evoroc.search.values import space_for

        fold_of = stratified_folds(training.sample, FOLDS, training.seed)
        if not every_fold_has_both(training.sample, fold_of, FOLDS):
            raise InputError(
                f"A blend needs at least {FOLDS} training rows (or groups) of each class, one for "
                f"each of its folds. Use {option('model', 'linear')}, or add rows."
            )
        blend = cast(Blend, start.basis) if start else _fit_blend(training, settings, fold_of)
        matrix = blend.out_of_fold(training.table, fold_of)
        if training.fold_tables and (folds := training.inner_folds()):
            # The members' formulas have seen every row, so the mix is set by parts that have not.
            for fold, parts in enumerate(_parts_in_folds(training, settings)):
                matrix[folds.unseen_rows(fold)] = parts - blend.centres
        return space_for(training.sample)(blend, matrix, training, start, out_of_fold=True)

    def fold_scores(
        self, training: "TrainingSet", settings: "Settings", oversight: "Oversight"
    ) -> list[np.ndarray]:
        """Unsearched, with one member for each fold, and a mix that the other folds set."""
        from evoroc.gradient.descent import Rows
        from evoroc.gradient.logistic import fit_logistic

        parts = _parts_in_folds(training, settings)
        folds = training.inner_folds()
        assert folds is not None
        members = list(map(folds.unseen_rows, range(INNER_FOLDS)))
        signs = np.ones(3) if any(column.sign for column in training.columns.values()) else None

        def scores(fold: int) -> np.ndarray:
            matrix, rows = (
                np.concatenate(own[:fold] + own[fold + 1 :]) for own in (parts, members)
            )
            order = np.argsort(~training.positive[rows], kind="stable")
            matrix = np.asfortranarray(matrix[order] - matrix.mean(0), np.float32)
            mix = fit_logistic(
                Rows.of(matrix, training.sample.take(rows[order]), signs), MIX_RIDGE
            ).weights
            return weighted_sum(parts[fold].T, mix)

        return list(map(scores, range(INNER_FOLDS)))


def _kept_apart(terms: Sequence[Term], settings: Settings) -> list[list[int]] | None:
    """Without interactions, the trees' inputs by column."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for place, columns in enumerate(term.columns for term in terms for _ in range(term.width)):
        groups.setdefault(columns, []).append(place)
    return None if settings.interactions else list(groups.values())


def _parts_in_folds(training: "TrainingSet", settings: Settings) -> list[np.ndarray]:
    """Each inner fold's three columns of log odds, by models that never saw it."""
    from evoroc.bases.tree_walk import leaf_sums
    from evoroc.search.folds import FoldFits

    def trees(fold: int) -> np.ndarray:
        seen, unseen = training.parted(fold)
        linear = fit_linear(seen.table)
        terms, signs = linear.terms, linear.signs(training.columns)
        watched = random_holdout(seen.sample, WATCHED_SHARE, training.seed + fold)
        inputs, apart = tree_inputs(terms, seen.table), _kept_apart(terms, settings)
        forest = grow(inputs, seen.sample, watched, training.seed + fold, signs, apart)
        return np.asarray(leaf_sums(tree_inputs(terms, unseen.table).T, forest.arrays()))

    if Blend not in training.shared:
        import_lightgbm()
        fits = (kind.fit_for(settings) for kind in (LINEAR, ADDITIVE))
        lines = (FoldFits.of(training, fit).log_odds() for fit in fits)
        parts = zip(*lines, sharing_time(trees, INNER_FOLDS, training.threads), strict=True)
        training.shared[Blend] = list(map(np.column_stack, parts))
    return list(training.shared[Blend])


def _fit_blend(training: "TrainingSet", settings: Settings, fold_of: np.ndarray) -> Blend:
    """A member for each fold that it must not see."""
    from evoroc.gradient.logistic import fit_logistic
    from evoroc.search.folds import FoldFits, tuned_logistic

    import_lightgbm()
    table = training.table
    with within_share(0.25):
        linear, scorecard = fit_linear(table), ADDITIVE.fit_for(settings)(training)
    additive_rows = training.rows(scorecard)
    signs = linear.signs(training.columns)
    linear_rows = training.rows(linear)
    folds = training.inner_folds()
    with within_share(0.3):
        tuned = [
            (rows, fit_logistic(rows, FoldFits.of(training, kind.fit_for(settings)).fits[0].ridge))
            if training.fold_tables
            else (rows, tuned_logistic(rows, folds, training.threads)[0])
            for rows, kind in ((linear_rows, LINEAR), (additive_rows, ADDITIVE))
        ]
    inputs, apart = tree_inputs(linear.terms, table), _kept_apart(linear.terms, settings)

    def member(fold: int) -> Member:
        seen = np.flatnonzero(fold_of != fold)
        line, curves = (
            fit_logistic(rows.take(seen), fit.ridge, fit.parameters).parameters.tolist()
            for rows, fit in tuned
        )
        line[-1:-1] = [0.0] * (len(curves) - len(line))  # the scorecard begins with the line
        sample = training.sample.take(seen)
        watched = random_holdout(sample, WATCHED_SHARE, training.seed + fold)
        trees = grow(inputs[seen], sample, watched, training.seed + fold, signs, apart)
        return Member(tuple(line), tuple(curves), trees)

    members = tuple(sharing_time(member, FOLDS, training.threads))
    uncentred = Blend(scorecard, linear.terms, members, (0, 0, 0))
    centres = uncentred.out_of_fold(table, fold_of).mean(axis=0, dtype=np.float64)
    return Blend(scorecard, linear.terms, members, tuple(centres.tolist()))
