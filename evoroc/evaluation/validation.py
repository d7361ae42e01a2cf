"""What `evaluate` finds, and what its page needs besides."""

from typing import Any, NamedTuple

from evoroc.evaluation.structure import Evaluation
from evoroc.scoring.drift import Shift
from evoroc.scoring.file import StoredModel


class Validation(NamedTuple):
    summary: Evaluation  # it names no file or option, so the command and Python give the same
    warnings: list[str]
    notes: list[str]
    stored: StoredModel
    source: str  # the name of the rows
    model: dict[str, Any]  # the fields of a run's summary that a kind's section and figures read
    shifts: list[Shift]  # of the score, then of each column, the highest PSI first

    @property
    def labelled(self) -> bool:
        return self.summary["positives"] is not None

    @property
    def has_kind_fields(self) -> bool:
        """A kind that has a field of its own in the summary fills it from outcomes."""
        return self.labelled or not self.stored.kind.summary_field
