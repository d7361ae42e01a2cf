"""A formula of columns: a small tree, stored as steps that are checked and never run as code."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np

from evoroc.tables.table import Table
from evoroc.tables.written import bracketed

MOST_STEPS = 31  # 16 columns and 15 operations
OPERATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
}
_SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_WORDS = re.compile(r"(?![\d. ]+$)\w[\w. ]*")  # with no sign or bracket, and not a number
Step = Literal["column", "+", "-", "*", "/", "min", "max"]
Value = TypeVar("Value")


class Formula(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In postfix order: "column" takes the next of `columns`, an operation the last two values."""

    name: str
    columns: tuple[str, ...]
    steps: Annotated[tuple[Step, ...], msgspec.Meta(min_length=3, max_length=MOST_STEPS)]

    def __post_init__(self) -> None:
        depths = np.cumsum([1 if step == "column" else -1 for step in self.steps])
        if depths.min() < 1 or depths[-1] != 1 or self.steps.count("column") != len(self.columns):
            raise ValueError("a formula's steps do not form a tree of its columns")

    @classmethod
    def of(cls, columns: Sequence[str], steps: Sequence[Step], taken: Iterable[str]) -> "Formula":
        """Named by its text, which must not be one of the `taken` names."""
        unnamed, names = cls("", tuple(columns), tuple(steps)), set(taken)
        text = unnamed.folded(_leaf_text, _joined_text)[0]
        while text in names:
            text = f"({text})"
        return msgspec.structs.replace(unnamed, name=text)

    def folded(
        self, leaf: Callable[[str], Value], join: Callable[[str, Value, Value], Value]
    ) -> Value:
        """From the leaves up: `leaf` gets a column, and `join` an operation with its operands."""
        stack, columns = list[Value](), iter(self.columns)
        for step in self.steps:
            if step == "column":
                stack.append(leaf(next(columns)))
            else:
                stack[-2:] = [join(step, *stack[-2:])]
        return stack[0]

    def values(self, table: Table) -> np.ndarray:
        """Missing wherever an input is, a divisor is zero, or any step overflows."""

        def join(step: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
            result = OPERATIONS[step](left, right)
            return np.where(np.isfinite(result), result, np.nan)

        with np.errstate(all="ignore"):
            return self.folded(table.numbers, join)


def extended(table: Table, formulas: Sequence[Formula]) -> Table:
    """With a column for each formula."""
    if not formulas:
        return table
    # A table's columns hold every row of its source, whichever it has selected.
    whole = Table(table.values, len(table.values[formulas[0].columns[0]]))  # type: ignore[arg-type]
    added = {formula.name: formula.values(whole) for formula in formulas}
    return Table({**table.values, **added}, table.size, table.selection)


def sources(names: Iterable[str], formulas: Sequence[Formula]) -> list[str]:
    """These columns, with each formula's inputs in its place."""
    inputs: Mapping[str, tuple[str, ...]] = {f.name: f.columns for f in formulas}
    return list(dict.fromkeys(column for name in names for column in inputs.get(name, (name,))))


def _leaf_text(column: str) -> tuple[str, int]:
    """Its text, and how tightly that binds."""
    return column if _WORDS.fullmatch(column) else bracketed(column), 3


def _joined_text(step: str, left: tuple[str, int], right: tuple[str, int]) -> tuple[str, int]:
    if step not in _SIGNS:
        return f"{step}({left[0]}, {right[0]})", 3
    binding = _BINDING[step]
    first = f"({left[0]})" if left[1] < binding else left[0]
    second = f"({right[0]})" if right[1] <= binding else right[0]
    return f"{first} {_SIGNS[step]} {second}", binding
