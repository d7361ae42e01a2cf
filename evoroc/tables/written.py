"""Values as a person would write them."""

import re
from collections.abc import Sequence

import numpy as np

from evoroc.tables.words import MISSING_KEY

SECONDS_A_DAY = 86_400
LAST_DAY = 3_000_000  # beyond the year 9999
_MISREAD = re.compile(r'^(?:missing$|not |")|, | or ', re.IGNORECASE)


def written(value: float, is_date: bool = False) -> str:
    """With no digit lost. A date is days since 1970."""
    if is_date and abs(value) < LAST_DAY:
        moment = str(np.datetime64(round(value * SECONDS_A_DAY), "s"))
        return moment.removesuffix("T00:00:00").replace("T", " ")
    return (f"{value + 0.0:,}" if abs(value) >= 10_000 else f"{value + 0.0}").removesuffix(".0")


def either(names: Sequence[str]) -> str:
    """Such as 'May, June or July'."""
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def bracketed(column: str) -> str:
    """A name among signs. A bracket of its own is doubled, so that it cannot end the name."""
    return f"[{column.replace(']', ']]')}]"


def category_text(key: str, name: str) -> str:
    """For a sentence. A name that would read as a gap or as a list is in quotes."""
    if key == MISSING_KEY:
        return "missing"
    return '"' + name.replace('"', '""') + '"' if _MISREAD.search(name) else name
