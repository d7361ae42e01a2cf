"""The paper's model: a straight line in each number, and a step for each category."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from evoroc.errors import InputError
from evoroc.models.columns import common_categories, known_numbers, quantile, refuse_no_columns
from evoroc.models.gam.model import Gam
from evoroc.models.gam.terms import LinearSpline, Missing, OneHot, Single, Term
from evoroc.runtime.threads import on_threads
from evoroc.tables.table import Categories, Table
from evoroc.wording import option

CLIPPED_SHARE = 0.01
ROUNDING = 1e-12  # numbers that differ by less than this share of their size are equal
MOST_LEVELS = 100
MOST_FEATURES = 10_000


def fit_linear(table: Table, threads: int = 1) -> Gam:
    by_column = on_threads(partial(_terms_of, table), table.values, threads)
    terms = [term for own in by_column for term in own]
    refuse_no_columns(terms)
    refuse_too_wide(terms)
    return centred(table, terms, standardise=True, threads=threads)


def centred(table: Table, terms: Sequence[Term], *, standardise: bool, threads: int = 1) -> Gam:
    """One-hot columns are never standardised, so that the ridge shrinks rare categories most."""

    def centres_and_scales(term: Term) -> list[tuple[float, float]]:
        if isinstance(term, OneHot):
            counts = np.bincount(term.places(table), minlength=term.width)[: term.width]
            return [(share, 1.0) for share in (counts / len(table)).tolist()]
        scaled = standardise and not isinstance(term, Missing)
        return [
            (float(feature.mean()), 1 / (float(feature.std()) or 1) if scaled else 1.0)
            for feature in term.features(table)
        ]

    pairs = [pair for own in on_threads(centres_and_scales, terms, threads) for pair in own]
    return Gam(tuple(terms), tuple(c for c, _ in pairs), tuple(s for _, s in pairs))


def refuse_too_wide(terms: Sequence[Term]) -> None:
    if (width := sum(term.width for term in terms)) > MOST_FEATURES:
        raise InputError(
            f"These columns make {width:,} features, and the limit is {MOST_FEATURES:,}. "
            f"Leave some out with {option('drop')}."
        )


def differ(low: float, high: float) -> bool:
    return high / 2 - low / 2 > ROUNDING * max(abs(low), abs(high))


def _terms_of(table: Table, column: str) -> list[Single]:
    if isinstance(table.values[column], Categories):
        return _levels(table.categories(column), column)
    known = known_numbers(table, column)
    if not len(known):
        return []
    spans = [(quantile(known, share), quantile(known, 1 - share)) for share in (CLIPPED_SHARE, 0)]
    rising = [span for span in spans if differ(*span)]
    line: list[Single] = (
        [LinearSpline(column, (rising[0],), quantile(known, 0.5))] if rising else []
    )
    return [*line, Missing(column)] if len(known) < len(table) else line


def _levels(cells: Categories, column: str) -> list[Single]:
    keys, names, pooled = common_categories(cells, MOST_LEVELS)
    return [OneHot(column, keys, names, pooled)] if len(keys) + pooled > 1 else []
