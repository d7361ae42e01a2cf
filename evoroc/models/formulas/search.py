"""Finding formulas one after another, each in what the model so far leaves unexplained."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.special import chdtri, expit

from evoroc.errors import InputError
from evoroc.genetic.evolution import Plan, evolution
from evoroc.genetic.stopping import Record
from evoroc.gradient.descent import Rows
from evoroc.gradient.logistic import fit_logistic
from evoroc.models.additive.fit import fit_curves
from evoroc.models.formulas import genome as genes
from evoroc.models.formulas.fitness import FormulaFitness
from evoroc.models.formulas.kernel import BINS
from evoroc.models.formulas.linear_terms import straightest
from evoroc.models.formulas.model import Formula, Step, extended
from evoroc.models.linear.fit import fit_linear
from evoroc.models.training_set import TrainingSet
from evoroc.roc.sample import mean_one
from evoroc.runtime.deadline import overdue, seconds_left, within
from evoroc.runtime.threads import on_threads
from evoroc.search.monitor import Monitor
from evoroc.settings import INNER_FOLDS, Genetic
from evoroc.tables.table import Categories, Table

MOST_INPUTS = 5
EVALUATIONS, PATIENCE, POPULATION, BATCH = 6000, 1500, 96, 96
SCREENED = 3000  # formulas of two inputs that are tried before a search
FINALISTS, RUNNERS_UP = 24, 1000
RISK = 0.01  # of admitting a formula where none exists
RIDGE = 3.0
SAME_RANKS = 0.99  # correlation
ROWS_OF_A_CLASS = 10_000
MOST_COLUMNS, MOST_DATES = 60, 8
STEPS: dict[int, Step] = {
    genes.ADD: "+",
    genes.SUBTRACT: "-",
    genes.MULTIPLY: "*",
    genes.DIVIDE: "/",
    genes.LEAST: "min",
    genes.GREATEST: "max",
}
OPERATIONS = np.array(list(STEPS))
ARITHMETIC = OPERATIONS[:4]


@dataclass(frozen=True)
class Found:
    formulas: tuple[Formula, ...] = ()
    history: tuple[Record, ...] = ()  # each with its `formula`, the `bar`, and what was `admitted`
    cut_short: bool = False


def with_formulas(
    training: TrainingSet,
    most: int,
    monitor: Monitor,
    saved: tuple[Formula, ...] | None = None,
    *,
    straight: bool = False,
) -> tuple[TrainingSet, Found]:
    """With a column for each formula, and for each inner fold with those found without it.

    A `straight` model, which cannot bend by itself, gets min and max too, and further formulas.
    """
    share = seconds_left() / (1 + math.ceil(INNER_FOLDS / training.threads))

    def find(rows: TrainingSet) -> Found:
        with within(share):
            return find_formulas(rows, most, straight, lambda: monitor.stop.is_set() or overdue())

    found = find(training) if saved is None else Found(saved)
    if not found.formulas:
        return training, found
    tables: list[Table] = []
    folds = range(INNER_FOLDS if training.inner_folds() else 0)
    for own in on_threads(lambda fold: find(training.parted(fold)[0]), folds, training.threads):
        tables.append(extended(training.table, own.formulas))
        found = replace(found, cut_short=found.cut_short or own.cut_short)
        monitor.report((1 + len(tables)) / (1 + INNER_FOLDS))
    table = extended(training.table, found.formulas)
    return replace(training, table=table, fold_tables=tuple(tables), plain=training), found


def find_formulas(
    training: TrainingSet, most: int, straight: bool, late: Callable[[], bool]
) -> Found:
    """Stops at the first search whose best is below the bar."""
    rng = np.random.default_rng([training.seed, 3])
    rows = _few_independent_rows(training, rng)
    try:
        model = _Explained(rows)
    except InputError:  # these few rows teach nothing, though all of them may
        return Found()
    inputs = _inputs(rows, model.strengths())
    if not inputs or (len(inputs) == 1 and len(inputs[0]) == 1):
        return Found()
    shuffled = rng.permutation(len(rows.sample))
    matrix = np.array([_values(rows.table, own)[shuffled] for own in inputs])
    counts = mean_one(rows.sample.take(shuffled).weight)
    lone = np.array([len(own) > 1 for own in inputs])
    operations = OPERATIONS if straight else ARITHMETIC
    genome = genes.Formulas(MOST_INPUTS, 1 / (4 + np.arange(len(inputs))) ** 0.5, operations)
    formulas: list[Formula] = []
    history: list[Record] = []
    starts, seen = _of_two_inputs(genome, lone), list[np.ndarray]()
    risk = RISK / (len(starts) + EVALUATIONS)
    bar = float(chdtri(BINS - 1, risk))
    while len(formulas) < most and not late():
        fitness = FormulaFitness(
            matrix, lone, rows.positive[shuffled], model.probabilities[shuffled], counts
        )
        fittest = starts[fitness(starts).argsort(kind="stable")[: POPULATION // 2]]
        plan = Plan(
            budget=EVALUATIONS,
            patience=PATIENCE,
            population=POPULATION,
            bias=Genetic.bias,
            batch=BATCH,
            seed=int(rng.integers(2**32)),
            threads=1,
        )
        result = evolution(genome, fitness, fittest, plan, lambda *_: late())
        seen += [*fittest, *result.population]
        names = [*training.columns, *training.table.values, *(f.name for f in formulas)]
        simplest = _simplest_first(genome, np.array(result.population), fitness, -bar)
        forms = ([_formula(own, inputs, names) for own in genes.either_way_up(s)] for s in simplest)
        admitted = next((own for own in forms if model.admits(own[0])), None)
        formula = model.add(admitted) if admitted else None
        outcome = {"formula": len(formulas) + 1, "bar": -bar, "admitted": formula and formula.name}
        history += [record | outcome for record in result.logbook]
        if formula is None:
            break
        formulas.append(formula)
    if straight and 0 < len(formulas) < most:
        pool = _runners_up(seen, inputs, [*training.columns, *training.table.values], formulas)
        further = straightest(rows, formulas, pool, float(chdtri(1, risk / most)), late)
        formulas += list(itertools.islice(further, most - len(formulas)))
    return Found(tuple(formulas), tuple(history), cut_short=late())


class _Explained:
    """What curves in single columns explain, and then curves in the formulas so far."""

    def __init__(self, rows: TrainingSet) -> None:
        self._table, self._positives, self._sample = rows.table, rows.positives, rows.sample
        self._basis = fit_curves(rows.table)
        self._matrix = self._basis.tiled(rows.table)
        self._formulas: list[np.ndarray] = []
        self._refit(None)

    def strengths(self) -> dict[str, float]:
        parts = self._basis.contributions(self._table, self._fit.weights)
        return {column: float(part.std()) for column, part in parts.items()}

    def admits(self, formula: Formula) -> bool:
        """Not if it is constant, or ranks the rows as an earlier one does."""
        values = formula.values(self._table)
        if len(np.unique(values[~np.isnan(values)])) < 2:
            return False
        ranks = [np.sort(own).searchsorted(own) for own in (values, *self._formulas)]
        return all(abs(np.corrcoef(ranks[0], other)[0, 1]) < SAME_RANKS for other in ranks[1:])

    def add(self, forms: list[Formula]) -> Formula:
        """Of a formula's forms, the one in which a straight line explains most."""
        formula = max(forms, key=self._straightness)
        self._formulas.append(formula.values(self._table))
        table = Table({formula.name: self._formulas[-1]}, len(self._table))
        # With steps as well, or a jump that no spline follows would be found again and again.
        values = self._formulas[-1]
        edges = np.unique(
            np.nanquantile(values, np.arange(1, 2 * BINS) / (2 * BINS), method="lower")
        )
        steps = (values[:, None] > edges).astype(np.float32)
        added = np.hstack([fit_curves(table).matrix(table), steps - steps.mean(axis=0)])
        self._matrix = self._matrix.beside(added.T)
        self._refit(np.insert(self._fit.parameters, -1, np.zeros(added.shape[1])))
        return formula

    def _straightness(self, formula: Formula) -> float:
        table = Table({"": formula.values(self._table)}, len(self._table))
        try:
            line = next(fit_linear(table).features(table))
        except InputError:  # missing everywhere
            return -math.inf
        return abs(float(line[: self._positives].sum()))

    def _refit(self, start: np.ndarray | None) -> None:
        rows = Rows.of(self._matrix, self._sample)
        self._fit = fit_logistic(rows, RIDGE, start, tolerance=2e-4)
        self.probabilities = expit(rows.scores(self._fit.parameters).astype(np.float64))


def _few_independent_rows(training: TrainingSet, rng: np.random.Generator) -> TrainingSet:
    """One row of each group, so that the test holds, and no more rows or columns than it needs."""
    rows = np.sort(training.sample.independent_rows(by_class=False))
    by_class = (rows[training.positive[rows] == positive] for positive in (True, False))
    few = (np.sort(rng.permutation(own)[:ROWS_OF_A_CLASS]) for own in by_class)
    return training.take(np.concatenate(list(few))).narrowed(MOST_COLUMNS)


def _inputs(rows: TrainingSet, strengths: dict[str, float]) -> list[tuple[str, ...]]:
    """Each a number, or two dates to subtract; the strongest first.

    No formula takes a column that has a monotone constraint, which it could undo.
    """
    names = [n for n in strengths if not isinstance(rows.table.values[n], Categories)]
    names = [n for n in names if not (n in rows.columns and rows.columns[n].sign)]
    names.sort(key=lambda name: -strengths[name])
    dates = [n for n in names if n in rows.columns and rows.columns[n].kind == "date"]
    inputs: list[tuple[str, ...]] = [(name,) for name in names if name not in dates]
    for pair in itertools.combinations(dates[:MOST_DATES], 2):
        later_first = np.nansum(np.sign(_values(rows.table, pair))) >= 0
        inputs.append(pair if later_first else pair[::-1])
    return sorted(inputs, key=lambda own: -max(map(strengths.__getitem__, own)))


def _values(table: Table, columns: tuple[str, ...]) -> np.ndarray:
    """float32, in which too large a number is missing."""
    with np.errstate(over="ignore"):
        values = np.subtract.reduce([table.numbers(name) for name in columns]).astype(np.float32)
    return np.where(np.isfinite(values), values, np.float32(np.nan))


def _of_two_inputs(genome: genes.Formulas, lone: np.ndarray) -> np.ndarray:
    """Every operation on the pairs of the strongest inputs, and each difference of dates."""
    pairs = ((a, b) for b in range(len(lone)) for a in range(b))
    steps = ((a, b, operation) for a, b in pairs for operation in genome.operations)
    alone = ((own, genes.END, genes.END) for own in np.flatnonzero(lone))
    return genome.padded(np.array([*alone, *itertools.islice(steps, SCREENED)]))


def _simplest_first(
    genome: genes.Formulas, population: np.ndarray, fitness: FormulaFitness, bar: float
) -> list[tuple[int, ...]]:
    """The fittest, and their pruned forms, that pass the bar; ranked again on other bins."""
    members = [tuple(member) for member in population[:FINALISTS].tolist()]
    forms = (genes.simplified(own) for member in members for own in (member, *genes.pruned(member)))
    steps = [own for own in dict.fromkeys(forms) if own]
    if not steps:
        return []
    padded = np.vstack([genome.padded(np.array([own])) for own in steps])
    passing = np.flatnonzero(fitness(padded) < bar)
    return [steps[own] for own in passing[fitness.smoothed(padded[passing]).argsort(kind="stable")]]


def _runners_up(
    seen: list[np.ndarray], inputs: list[tuple[str, ...]], names: list[str], admitted: list[Formula]
) -> list[Formula]:
    """The other formulas that the searches began or ended with, either way up."""
    steps = dict.fromkeys(genes.simplified(tuple(own.tolist())) for own in seen)
    ways = (way for own in steps if own for way in genes.either_way_up(own) if len(way) > 1)
    pool = (_formula(own, inputs, names) for own in itertools.islice(ways, RUNNERS_UP))
    return [own for own in pool if all(own.name != other.name for other in admitted)]


def _formula(steps: tuple[int, ...], inputs: list[tuple[str, ...]], taken: list[str]) -> Formula:
    columns = [name for gene in steps if gene >= 0 for name in inputs[gene]]
    parts = (
        [STEPS[gene]] if gene < 0 else ["column", *["column", "-"] * (len(inputs[gene]) - 1)]
        for gene in steps
    )
    return Formula.of(columns, cast(list[Step], [step for part in parts for step in part]), taken)
