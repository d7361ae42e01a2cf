"""Several files with the same columns as one table, each read by its own format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from evoroc.errors import InputError
from evoroc.tables.sources.raw import RawRows, RawTable, Wanted
from evoroc.tables.words import fold
from evoroc.wording import counted, listed, quoted

_FILE_STEP = 2**40  # a row's place is its file's index times this, plus its place in that file


class StackedTable(RawTable):
    def __init__(
        self, name: str, paths: Sequence[Path], open_one: Callable[[Path], RawTable]
    ) -> None:
        super().__init__(name)
        # The files of 2025-*/churn.csv differ only by their folders.
        self._one_folder = len({path.parent for path in paths}) == 1
        self._names = [path.name if self._one_folder else str(path) for path in paths]
        self.notes.append(
            f"Read {counted(len(paths), 'file')} as one table: {listed(self._names, 12)}."
        )
        self._parts: dict[Path, RawTable] = {}
        for path in paths:
            with self._reading(path):
                self._parts[path] = open_one(path)
        parts = list(self._parts.values())
        self._current = parts[0]
        self.columns = parts[0].columns
        for own_name, part in zip(self._names, parts, strict=True):
            self._check_columns(own_name, part)
        self.unit = "line" if all(part.unit == "line" for part in parts) else "row"
        self.semicolons = any(part.semicolons for part in parts)
        self.expected_rows = sum(part.expected_rows for part in parts)

    def batches(self, wanted: Wanted) -> Iterator[RawRows]:
        for index, (path, part) in enumerate(self._parts.items()):
            part.edition, spelling = self.edition, part.match(list(wanted))
            # A batch is turned into cells before the next is read, by its own file's rules.
            self._current, self.float_marks = part, part.float_marks
            with self._reading(path):
                for rows in part.batches({spelling[name]: wanted[name] for name in wanted}):
                    columns = {name: rows.columns[spelling[name]] for name in wanted}
                    yield RawRows(columns, rows.places + np.int64(index * _FILE_STEP))
        self.empty_rows = sum(part.empty_rows for part in self._parts.values())

    def spell(self, value: object) -> str:
        return self._current.spell(value)

    def numbered(self, places: np.ndarray) -> np.ndarray:
        files, own = np.divmod(places, _FILE_STEP)
        endings = np.array([f" of {name}" for name in self._names], object)
        return np.asarray(own.astype(str).astype(object) + endings[files])

    def _check_columns(self, name: str, part: RawTable) -> None:
        faults = [
            f"{verb} {listed(names, 12)}"
            for verb, names in (("lacks", _beyond(self, part)), ("adds", _beyond(part, self)))
            if names
        ]
        if faults:
            raise InputError(
                f"{name} has other columns than {self._names[0]}: it {' and '.join(faults)}. "
                f"Give the files the same columns, or narrow the pattern {self.name}."
            )

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        """Pass on what the file's reader has to say."""
        lead = "" if self._one_folder else f"In {path.parent}: "
        try:
            yield
        except InputError as error:
            raise InputError(f"{lead}{error}") from error
        part = self._parts[path]
        self.notes += [lead + note for note in part.notes]
        self.warnings += [lead + warning for warning in part.warnings]
        part.notes, part.warnings = [], []


def _beyond(table: RawTable, other: RawTable) -> list[str]:
    known = set(map(fold, other.columns))
    return [quoted(name) for name in table.columns if fold(name) not in known]
