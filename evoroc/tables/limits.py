"""How large a table may be: well above real use. docs/reference/input-files.md lists each limit."""

from evoroc.errors import InputError

MOST_COLUMNS = 10_000
MOST_CATEGORIES = 1_000_000
MOST_CELLS = 1_000_000_000  # held at once; scoring streams, and has no such limit
MOST_SHEET_CELLS = 100_000_000
LONGEST_CELL = 100_000  # characters
LONGEST_LINE = 4_000_000

# Real tables shrink some 5 to 30 times when packed.
MOST_INFLATION = 200
ALWAYS_UNPACKED = 128 * 2**20


def check_cells(source: str, cells: int, limit: int) -> None:
    if cells > limit:
        raise InputError(f"{source} has more than the limit of {limit:,} cells. Use a part of it.")


def check_cell_length(where: str, column: str, length: int) -> None:
    if length > LONGEST_CELL:
        raise InputError(
            f"{where}: column '{column}' has a cell of {length:,} characters, and the limit is "
            f"{LONGEST_CELL:,}. Shorten the cell, or remove the column."
        )


def check_unpacked(source: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_INFLATION * packed):
        raise InputError(
            f"{source} unpacks to more than the limit of {MOST_INFLATION} times its size. "
            "If it really is a table, give it as a plain CSV file."
        )
