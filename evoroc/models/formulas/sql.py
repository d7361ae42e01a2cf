"""Formulas of columns, one operation a column, so that no guard repeats a long expression."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from evoroc.errors import InputError
from evoroc.models.formulas.model import Formula
from evoroc.sql.generic import LARGEST, Dialect
from evoroc.sql.layout import Query, case

LOG_OF_UNDERFLOW = -745.13321910194  # a hair above log(2 ** -1075), which rounds to 0
LONGEST_INLINE = 500_000  # characters


def add_formulas(query: Query, formulas: Sequence[Formula], names: Mapping[str, str]) -> None:
    """A step for each height of the trees. `names` has every input, and every formula."""
    by_height: dict[int, list[str]] = defaultdict(list)

    def add(formula: Formula) -> None:
        operations = len(formula.columns) - 1

        def join(step: str, left: tuple[str, int], right: tuple[str, int]) -> tuple[str, int]:
            nonlocal operations
            operations -= 1
            name = query.new_name("partial") if operations else names[formula.name]
            value, height = (
                _operation(query.dialect, step, left[0], right[0]),
                max(left[1], right[1]),
            )
            note = "" if operations else f" {query.dialect.comment(formula.name)}"
            by_height[height].append(f"{value} AS {name}{note}")
            return name, height + 1

        formula.folded(lambda column: (names[column], 0), join)

    for formula in formulas:
        add(formula)
    for height in sorted(by_height):
        query.step("formulas", by_height[height], keep=True)


def inline_formula(dialect: Dialect, formula: Formula, names: Mapping[str, str]) -> str:
    """As one expression, in which each guard does repeat its operands."""

    def join(step: str, left: str, right: str) -> str:
        if len(value := _operation(dialect, step, left, right)) > LONGEST_INLINE:
            raise InputError(
                f"The formula {formula.name} is too long for one condition in {dialect.name}. "
                "Export the whole SELECT, and keep its rows where flag = 1."
            )
        return f"({value})"

    return formula.folded(names.__getitem__, join)


def _operation(dialect: Dialect, step: str, a: str, b: str) -> str:
    """NULL where an operand is, where a divisor is zero, and on overflow."""
    if step in ("min", "max"):  # LEAST and GREATEST pass over NULL on some engines
        low, high = (a, b) if step == "min" else (b, a)
        return case([(f"{a} <= {b}", low), (f"{a} > {b}", high)])
    value = f"{a} / NULLIF({b}, 0)" if step == "/" else f"{a} {step} {b}"
    if not dialect.raises_out_of_range:
        return dialect.finite(value)
    if step in "+-":
        fits = f"ABS({a} / 2 {step} {b} / 2) <= {LARGEST / 2!r}"
        return case([(f"ABS({a}) < 1 OR ABS({b}) < 1", value), (fits, value)])
    # Logarithms settle all but the last step to overflow, where a quarter of the result is exact.
    size = f"{dialect.log_size(a)} {'+' if step == '*' else '-'} {dialect.log_size(b)}"
    return case(
        [
            (f"{a} = 0 OR {b} = 0 OR {b} IS NULL", value),
            (f"{size} BETWEEN {LOG_OF_UNDERFLOW} AND 709", value),
            (f"{size} < 0", "0"),
            (f"{size} > 710", "NULL"),
            (f"ABS({a} / 4 {step} {b}) <= {LARGEST / 4!r}", value),
        ]
    )
