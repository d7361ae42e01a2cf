"""A CSV file's broken rows, and what the user is told of them."""

from evoroc.errors import InputError
from evoroc.tables.limits import LONGEST_CELL
from evoroc.wording import counted, places

BROKEN_QUOTES = (
    f"has a quote out of place, or a cell longer than the limit of {LONGEST_CELL:,} characters"
)
_NAMED = 12


class BadRows:
    def __init__(self, source: str, width: int, separator: str) -> None:
        self._source, self._width, self._separator = source, width, separator
        self._lines: list[int] = []
        self._first_fault = BROKEN_QUOTES
        self.count = 0

    @property
    def too_many_to_name(self) -> bool:
        return self.count > _NAMED

    def add(self, line: int, cells: list[str] | None) -> None:
        if not self.count and cells is not None:
            found = counted(len(cells), "cell")
            self._first_fault = f"has {found} where the header has {self._width}"
        self.count += 1
        if not self.too_many_to_name:
            self._lines.append(line)

    def warning(self) -> str:
        return (
            f"{self._source}: skipped {counted(self.count, 'broken row')}, on "
            f"{places('line', self._lines, self.count)}."
        )

    def refusal(self) -> InputError:
        first, *others = self._lines
        message = f"{self._source}: line {first} {self._first_fault}."
        if others:
            more = " and more" if self.too_many_to_name else ""
            message += f" Also broken: {places('line', others)}{more}."
        message += " Mend the file, or leave such rows out with --skip-bad-rows."
        if self.too_many_to_name:
            message += f" If {self._separator!r} is not the separator, name it with --separator."
        return InputError(message)
