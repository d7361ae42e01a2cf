"""Users' values, rows and counts, as messages show them."""

from collections.abc import Sequence


def quoted(text: str) -> str:
    """Short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], most: int = 5, total: int | None = None) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    rest = (len(items) if total is None else total) - min(most, len(items))
    return f"{shown} and {rest:,} more" if rest else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def places(unit: str, numbers: Sequence[int], total: int | None = None) -> str:
    """Such as 'line 4', or 'rows 4, 9, 12'."""
    return f"{unit}{'' if len(numbers) == 1 else 's'} {listed(numbers, 12, total)}"
