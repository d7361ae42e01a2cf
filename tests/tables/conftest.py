import itertools

import pytest

from evoroc.settings import Roles, Source
from evoroc.tables.examples import read_examples
from evoroc.wording import spelling_flags


@pytest.fixture(autouse=True)
def _messages_name_flags():
    with spelling_flags():
        yield


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a new file, and return its Source."""
    folder, numbers = tmp_path_factory.mktemp("tables"), itertools.count()

    def save(content, name="table.csv", **options):
        path = folder / str(next(numbers)) / name
        path.parent.mkdir()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Source(path, **options)

    return save


@pytest.fixture(scope="session")
def read(save):
    return lambda content, **roles: read_examples(save(content), Roles(**roles))


@pytest.fixture(scope="session")
def csv_of():
    """CSV text from columns of cells, with an alternating label unless told otherwise."""

    def csv_of(separator=",", label="churn", **columns):
        size = len(next(iter(columns.values())))
        if label:
            columns.setdefault(label, [row % 2 for row in range(size)])
        rows = [columns, *zip(*columns.values(), strict=True)]
        return "".join(
            separator.join(f'"{c}"' if separator in str(c) else str(c) for c in row) + "\n"
            for row in rows
        )

    return csv_of


@pytest.fixture(scope="session")
def contents():
    """A typed table as plain lists, with None for missing and categories by key."""

    def contents(table):
        def column(name):
            if hasattr(table.values[name], "keys"):
                found = table.categories(name)
                return [found.keys[code] if code >= 0 else None for code in found.codes]
            return [None if value != value else value for value in table.numbers(name).tolist()]

        return {name: column(name) for name in table.values}

    return contents
