"""What is left to search once a kind of model has fitted what is smooth."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evoroc.errors import InputError
from evoroc.models.base import Fitted, scores_of
from evoroc.models.certifiable import certifiable_target
from evoroc.models.training_set import InnerFolds, TrainingSet
from evoroc.runtime.threads import sharing_time, thread_count
from evoroc.search.expected import ranked
from evoroc.search.floor import Floor
from evoroc.search.monitor import Monitor
from evoroc.search.trial import PhaseRates, Trial
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.table import Table
from evoroc.target import Target
from evoroc.wording import option


class Choice(NamedTuple):
    genome: np.ndarray
    kept: float | None  # the guard's share of the search's move; None where it did not run
    in_folds: list[np.ndarray]  # the same procedure's result in each inner fold, if known
    lengths: tuple[dict[str, Any], ...] = ()  # what a card of each length delivered on the folds
    unsearched_in_folds: tuple[np.ndarray, ...] = ()  # known wherever `in_folds` is


class Space(ABC):
    """A genome here is a candidate model. A space is all that a worker needs of the data."""

    folds: InnerFolds | None  # None where the rows are too few
    unsearched: np.ndarray  # the genome of the logistic fit

    @abstractmethod
    def search(self, settings: Settings, monitor: Monitor) -> Trial:
        """Run the method on all training rows."""

    @abstractmethod
    def check(self, fold: int, settings: Settings, monitor: Monitor) -> Any:
        """Run it without an inner fold, and measure on that fold whatever `choose` needs."""

    @abstractmethod
    def choose(self, best: np.ndarray, checks: list[Any]) -> Choice:
        """The guard: what to keep of the best search. Without checks, all of it."""

    @abstractmethod
    def in_folds(self, checks: list[Any]) -> list[np.ndarray]:
        """What the guard keeps of each check's search."""

    @abstractmethod
    def fitted(self, genome: np.ndarray) -> Fitted:
        """The model that a genome stands for."""

    @abstractmethod
    def fold_scores(self, genome: np.ndarray, fold: int) -> np.ndarray:
        """Of an inner fold's rows, in order."""

    def start_at(self, weights: np.ndarray, settings: Settings) -> bool:
        """Begin `search` at a user's rows of weights. True if the guard will fall back on them."""
        raise InputError(
            f"This kind of model has a search of its own, which cannot begin at weights. Give "
            f"{option('start')} a run, or leave it out."
        )

    def as_weights(self, genomes: np.ndarray) -> np.ndarray | None:
        """As rows of weights over the model's features; None where genomes differ in those."""
        return None

    def unseen_rates(self, check: Any) -> PhaseRates:
        """Along a check's search, on the fold that it did not see: see `Trial.rates_by`."""
        return {}

    def aimed(self, settings: Settings, training: TrainingSet) -> Settings:
        """With the target in the form that the search must take it."""
        kind = settings.target.kind
        sample = training.sample
        rates = kind.for_search(sample, lambda: ranked(self.smooth_scores(training.table), sample))
        return replace(settings, target=Target(**rates)) if rates else settings

    def searched_in_folds(self, settings: Settings, monitor: Monitor) -> list[np.ndarray]:
        """What the guard keeps of a search without each inner fold."""
        threads, alone = thread_count(settings.threads), replace(settings, threads=1)
        checks = sharing_time(lambda fold: self.check(fold, alone, monitor), INNER_FOLDS, threads)
        return self.in_folds(list(checks))

    # A floor on the impact ratio. As they are, these suit a search that takes it as a constraint.

    def floor(self, settings: Settings, training: TrainingSet) -> Floor | None:
        """On the training rows, from the settings before they are `aimed`."""
        if settings.min_impact_ratio is None:
            return None
        scores = ranked(self.smooth_scores(training.table), training.sample)
        cut_off = certifiable_target(settings, scores, training.sample)
        return Floor.of(settings, training.sample, cut_off)

    def to_floor(self, choice: Choice, floor: Floor, threads: int) -> Choice:
        """The last step, where the search itself knew nothing of the floor."""
        return choice

    def in_folds_under(
        self,
        ratio: float | None,
        choice: Choice,
        floor: Floor,
        settings: Settings,
        monitor: Monitor,
    ) -> list[np.ndarray]:
        """Each inner fold's model under another floor, or none. `choice` is before `to_floor`."""
        return self.searched_in_folds(replace(settings, min_impact_ratio=ratio), monitor)

    def smooth_scores(self, table: Table) -> np.ndarray:
        """Of the training rows before any search, with few ties."""
        return self.training_scores({"": self.fitted(self.unsearched)}, table)[""]

    def training_scores(self, models: dict[str, Fitted], table: Table) -> dict[str, np.ndarray]:
        return scores_of(models, table)
