"""What the rest of evoroc asks of a kind of model. See docs/how-it-works/contributing.md.

`--help` and scoring import every kind, so a kind imports its other modules only where it uses them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from evoroc.errors import InputError
from evoroc.options import Options
from evoroc.runtime.deadline import within_share
from evoroc.settings import Settings
from evoroc.wording import option

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.figure import Figure

    from evoroc.models.base import Basis, Fitted, Line
    from evoroc.models.edited import EditedTable
    from evoroc.models.space import Space
    from evoroc.models.training_set import TrainingSet
    from evoroc.roc.sample import Sample
    from evoroc.search.monitor import Monitor
    from evoroc.sql.inputs import Inputs
    from evoroc.sql.layout import Part, Reason
    from evoroc.tables.schema import Column
    from evoroc.tables.table import Table
    from evoroc.target import Target

Summary = Mapping[str, Any]  # as in summary.json
SEARCHES_SHARE = 0.15  # of the time that is left, for the searches by which `auto` tries a kind


@dataclass(frozen=True, kw_only=True)
class KindOptions(Options):
    """The options that only some kinds take. Each field is a keyword and a flag."""

    # Those that the model must honour, so that `auto` tries only the kinds that take them.
    binding: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def refusal(cls, name: str, model: str) -> str:
        """Why another kind, `model`, cannot take the option of this name."""
        return f"{option(name)} is no option of {option('model', model)}. Leave it out."


class Section(NamedTuple):
    """A model as the terminal and the page show it. A table's first row is its header."""

    title: str
    table: list[list[str]]
    rule: str  # how to apply it
    details: Sequence[list[str]] = ()  # a second table, for the page and for `verbose`
    footnote: str = ""  # to that table
    in_brief: str = ""  # a line that the terminal always prints in that table's place


class ModelKind(ABC):
    options: ClassVar[type[KindOptions]] = KindOptions
    defaults: ClassVar[dict[str, Any]] = {}  # of any option, where they are not the usual ones
    # `auto` tries the cheapest kind first, and of those that tie it keeps the least complex.
    cost: ClassVar[int] = 100
    complexity: ClassVar[int] = 100
    is_baseline: ClassVar[bool] = False  # unsearched, it is logistic regression
    searches_weights: ClassVar[bool] = True  # so a first run compiles that kernel early
    # Whether its space meets `min_impact_ratio`: by a constraint of its GA, or by `Space.to_floor`.
    takes_floor: ClassVar[bool] = False

    # Training

    @property
    @abstractmethod
    def stored(self) -> type[Basis]:
        """Its form in model.json, which validates, scores and explains."""

    @abstractmethod
    def space(self, training: TrainingSet, settings: Settings, start: Fitted | None) -> Space:
        """Do the logistic fit, and return what is left to search. `start` is a saved model."""

    def check(self, settings: Settings) -> None:  # noqa: B027  (most kinds refuse nothing)
        """Refuse the general options that it cannot honour."""

    def why_no_floor(self) -> str:
        """Where it does not take a floor on the impact ratio."""
        return "its search knows nothing of groups"

    def warnings(self, training: TrainingSet, settings: Settings) -> Sequence[str]:
        """On its own options, as these rows bear on them."""
        return ()

    def why_no_start_weights(self) -> str:
        """Where its search cannot begin at a vector of weights."""
        return ""

    def fold_scores(
        self, training: TrainingSet, settings: Settings, monitor: Monitor
    ) -> list[np.ndarray]:
        """For `auto`: each inner fold's scores by a model of this kind that never saw it."""
        from evoroc.models.space import Choice

        space = self.space(training, settings, None)
        aimed = replace(space.aimed(settings, training), threads=training.threads)
        with within_share(SEARCHES_SHARE):
            choice = Choice(space.unsearched, None, space.searched_in_folds(aimed, monitor))
            if floor := space.floor(settings, training):
                choice = space.to_floor(choice, floor, training.threads)
        return [space.fold_scores(genome, fold) for fold, genome in enumerate(choice.in_folds)]

    def edited(self, model: Fitted, table: EditedTable) -> Fitted:
        """The model that a person's edit of its `lines` stands for."""
        raise InputError(
            f"{option('table')} is for a model that is its table, as a card, a scorecard or a rule "
            f"set is. This one is not, so train it again to change it."
        )

    # SQL

    def sql(self, basis: Any, weights: Sequence[float], inputs: Inputs) -> list[Part]:
        """Expressions that add up to the score."""
        raise InputError("This kind of model has no SQL. Score it with evoroc itself.")

    def sql_flagged(
        self, basis: Any, weights: Sequence[float], least: int, inputs: Inputs
    ) -> str | None:
        """A condition for an integer score of `least` or more, if one is plainer than the sum."""
        return None

    def sql_reasons(self, basis: Any, weights: Sequence[float], inputs: Inputs) -> list[Reason]:
        """Whole amounts, in the order of `Basis.reasons`, which settles ties."""
        raise InputError(
            f"{option('reasons')} in SQL is for a model of whole points, such as a card or a "
            "scorecard. For this one, take the reasons from evoroc's own scoring."
        )

    def sql_fields(self) -> dict[type, str]:
        """The stored fields that `sql` follows. If any are listed, an unlisted one is refused."""
        return {}

    def sql_warnings(self, dialect: str) -> list[str]:
        return []

    # The report

    noun: ClassVar[str] = ""  # after its name, as in 'points card'
    unsearched_name: ClassVar[str | None] = None  # where its logistic fit has a name of its own
    advice_if_behind: ClassVar[str] = "Do not use this model"  # logistic regression
    summary_field: ClassVar[str | None] = None  # of summary.json, which `describe` fills
    captions: ClassVar[dict[str, str]] = {}  # of its `figures`, by their files' names

    def describe(self, lines: list[Line], cut_offs: Sequence[Any], gain: Any) -> Any:
        """From the lines of its table, the cut-offs of integer scores, and the summary's `gain`."""
        return None

    def measured(
        self, model: Fitted, table: Table, sample: Sample, flags: np.ndarray
    ) -> dict[str, Any]:
        """Further entries of that field, from the held-out rows, or without any from all."""
        return {}

    def declines(self, field: Any) -> list[str]:
        """Warnings from that field of new rows, on parts of the model that have stopped working."""
        return []

    def section(self, summary: Summary) -> Section | None:
        """With none, the report lists the columns that drive the score."""
        return None

    def guard_line(self, summary: Summary) -> str | None:
        """What its guard chose, where that is not a share of the search's move."""
        return None

    def why_no_table(self) -> str:
        """Where its stored form gives no `lines`."""
        return ""

    def remedies_for_ties(self) -> list[str]:
        """What gives it finer steps between cut-offs."""
        return []

    def for_figures(
        self, training: TrainingSet, target: Target, search: Summary
    ) -> Callable[[], Any] | None:
        """Slow work on the training rows, which is done only if `figures` are drawn."""
        return None

    def figures(
        self, model: Fitted, columns: Sequence[Column], summary: Summary, prepared: Any
    ) -> dict[str, Callable[[], Figure]]:
        """`prepared` is the result of the work that `for_figures` gave, if any."""
        return {}
