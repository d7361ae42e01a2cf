"""Types a training table's feature columns, and sets aside those that only identify a row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evoroc.tables.conversion import Converter
from evoroc.tables.inference import Guess, guess_column, is_running_number
from evoroc.tables.limits import MOST_CATEGORIES
from evoroc.tables.parsing.cells import Block
from evoroc.tables.schema import Column
from evoroc.tables.sources.names import is_id_name
from evoroc.tables.table import Categories
from evoroc.wording import quoted


@dataclass
class Features:
    columns: dict[str, Column] = field(default_factory=dict)
    values: dict[str, np.ndarray | Categories] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)  # the likeliest first
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def type_features(
    block: Block,
    categorical: Mapping[str, bool],
    converter: Converter,
    read_as_text: Callable[[list[str]], Block],
) -> Features:
    """Type the columns in `categorical`, which says of each whether the user declared it so."""
    guesses = {
        name: Guess(Column(name, "category")) if declared else guess_column(name, block.cells[name])
        for name, declared in categorical.items()
    }
    # Codes such as 007 or 12E3 were taken for numbers, before the column turned out to be text.
    mixed = [
        name
        for name, guess in guesses.items()
        if guess.column.kind == "category" and block.cells[name].ready_count
    ]
    if mixed:
        block.cells.update(read_as_text(mixed).cells)
    for guess in guesses.values():
        if guess.readings is not None:
            converter.observe(guess.column, guess.readings, block.places)

    features = Features()
    for name in categorical:
        guess, cells = guesses.pop(name), block.cells.pop(name)
        column = guess.column
        if guess.readings is not None:
            column, numbers = converter.learn(column, guess.readings, block.places)
            features.values[name] = numbers
            _screen_numbers(column, numbers, features)
        elif column.kind == "category" and len(cells.texts) <= MOST_CATEGORIES:
            features.values[name] = cells.categories()
        elif column.kind == "category":
            column = Column(name, "ignored", reason="too many values")
        features.columns[name] = column
        _announce(column, features)
    features.ids.sort(key=lambda name: not is_id_name(name))
    return features


def _screen_numbers(column: Column, numbers: np.ndarray, features: Features) -> None:
    if column.kind != "number":
        return
    name = quoted(column.name)
    if is_id_name(column.name) and column.unit is None and column.decimal is None:
        features.warnings.append(
            f"Column {name} is named like an id, but has repeats and is used as a number. "
            "If it is a code, pass it to --id, --group, --categorical or --drop."
        )
    elif is_running_number(numbers):
        features.warnings.append(
            f"Column {name} is a running number, which says nothing about new rows. "
            "Pass it to --id or --drop."
        )


def _announce(column: Column, features: Features) -> None:
    name = quoted(column.name)
    if column.reason == "id":
        features.ids.append(column.name)
        features.notes.append(f"Column {name} differs from row to row: set aside as an id.")
    elif column.reason == "too many values":
        features.warnings.append(
            f"Column {name} has more than the limit of {MOST_CATEGORIES:,} categories: set aside."
        )
