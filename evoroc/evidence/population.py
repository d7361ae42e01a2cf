"""Whom a guarantee covers."""

from evoroc.tables.table import Examples


def population(examples: Examples) -> str:
    """With groups, each counts once, however many rows it has."""
    if examples.groups is None:
        return "new rows like these"
    return "a row of a new customer (or group) like these, each counted once"
