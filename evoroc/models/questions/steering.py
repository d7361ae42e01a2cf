"""A person's cuts and required columns, matched to the training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from evoroc.errors import InputError
from evoroc.models.columns import known_numbers
from evoroc.models.questions.options import SteeringOptions
from evoroc.models.training_set import TrainingSet
from evoroc.settings import Settings
from evoroc.tables.parsing.dates import days_of
from evoroc.tables.rules import ordered_column
from evoroc.tables.schema import Column, Label, Schema
from evoroc.tables.words import fold
from evoroc.tables.written import written
from evoroc.wording import listed, option, quoted


@dataclass(frozen=True)
class Steering:
    """Columns have their stored names here, and dates are days since 1970."""

    cuts: Mapping[str, np.ndarray] = field(default_factory=dict)  # each parts the rows its own way
    required: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, training: TrainingSet, settings: Settings) -> "Steering":
        options = SteeringOptions.of(settings.kind_options)
        schema = Schema(tuple(training.columns.values()), Label("", "", ""))

        def column_for(name: str, role: str, *kinds: str) -> Column:
            column = ordered_column(schema, name, role, ("number", "date", *kinds))
            if column.name not in training.table.values:
                raise InputError(
                    f"{quoted(column.name)} is dropped, so {option(role)} cannot name it."
                )
            return column

        given: dict[Column, set[float]] = {}
        # The cuts of a protected column are those of its groups.
        protected = {fold(c.name) for c in schema.columns if str(c.reason) == "protected"}
        for name, cuts in options.cuts:
            if fold(name) not in protected:
                column = column_for(name, "cuts")
                given.setdefault(column, set()).update(_as_numbers(column, cuts))
        usable = {column: _usable(column, own, training) for column, own in given.items()}
        required = (column_for(name, "require", "category").name for name in options.require)
        return cls(
            {column.name: cuts for column, cuts in usable.items()},
            tuple(dict.fromkeys(required)),
            tuple(_of_idle_cuts(given, usable)),
        )


def _as_numbers(column: Column, cuts: tuple[float | str, ...]) -> list[float]:
    if isinstance(cuts[0], str) != (column.kind == "date"):
        example = "2024-06-30" if column.kind == "date" else "40"
        raise InputError(
            f"{quoted(column.name)} holds {column.kind}s, so its {option('cuts')} must be "
            f"{column.kind}s too, such as {example}."
        )
    return [days_of(datetime.fromisoformat(c)) if isinstance(c, str) else c for c in cuts]


def _usable(column: Column, given: set[float], training: TrainingSet) -> np.ndarray:
    cuts, is_date = np.array(sorted(given), np.float64), column.kind == "date"
    known = known_numbers(training.table, column.name)
    below = known.searchsorted(cuts, "left" if is_date else "right")
    usable = cuts[(np.diff(below, prepend=0) > 0) & (below < len(known))]
    if not len(usable):
        span = " to ".join(written(own, is_date) for own in known[[0, -1][: len(known)]].tolist())
        raise InputError(
            f"None of the {option('cuts')} of {quoted(column.name)} parts the training rows, "
            f"whose values run from {span or 'nothing to nothing'}. Give cuts within that range."
        )
    return np.asarray(usable)


def _of_idle_cuts(
    given: Mapping[Column, set[float]], usable: Mapping[Column, np.ndarray]
) -> Iterator[str]:
    for column, cuts in given.items():
        if idle := sorted(cuts.difference(usable[column].tolist())):
            yield (
                f"Of the {option('cuts')} of {quoted(column.name)}, the model cannot use "
                f"{listed([written(cut, column.kind == 'date') for cut in idle])}: no training "
                "row lies beyond it, or between it and the cut before."
            )
