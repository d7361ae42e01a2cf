"""How the threshold treats each protected column's groups. See docs/reference/fairness.md."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.groups import LEAST_ROWS, MISSING, MOST_GROUPS, POOLED, Grouping
from evoroc.evaluation.impact_wording import limit_text, ratio_text
from evoroc.evaluation.proxies import proxies
from evoroc.evaluation.structure import Groups, Impact, ProtectedGroup
from evoroc.roc.guarantee import beta_interval
from evoroc.roc.impact import group_shares, ratio_of
from evoroc.roc.sample import Sample
from evoroc.scoring.fairness import ImpactRules
from evoroc.scoring.file import StoredModel
from evoroc.tables.table import Examples
from evoroc.tables.words import fold
from evoroc.wording import listed, option, quoted

FOUR_FIFTHS = 0.8


def impacts(
    stored: StoredModel,
    examples: Examples,
    chosen: np.ndarray | slice,
    flags: np.ndarray,
    sample: Sample,
) -> list[Impact]:
    """`flags` and `sample` are of the `chosen` rows of the examples."""
    rules, found = stored.evidence.impact or ImpactRules(), list[Impact]()
    for protected in examples.protected:
        name, grouping = protected.column.name, Grouping.of(protected, rules).take(chosen)
        groups, ratio, interval = compared_groups(grouping, flags, sample, rules.favourable)
        floor = rules.floor if fold(name) in map(fold, stored.schema.protected) else None
        limit = max(FOUR_FIFTHS, floor or 0)
        finding = "not judged" if interval is None else "unclear"
        if interval and not interval[0] < limit <= interval[1]:
            finding = "under" if interval[1] < limit else "over"
        small = [own for own in np.flatnonzero(grouping.sizes) if own not in grouping.large]
        found.append(
            {
                "column": name,
                "ratio": ratio,
                "interval": interval,
                "favourable": rules.favourable,
                "floor": floor,
                "limit": limit,
                "finding": finding,
                "groups": groups,
                "too_small": [grouping.names[own] for own in small[:MOST_GROUPS]],
                "proxies": proxies(stored, examples.table.part(chosen), grouping.judged, sample),
            }
        )
    return found


def compared_groups(
    grouping: Grouping, flags: np.ndarray, sample: Sample, favourable: str
) -> tuple[list[ProtectedGroup], float | None, list[float] | None]:
    """The groups, their ratio and its interval. There is no ratio without two groups to judge, or
    where none of their rows has the favourable outcome.
    """
    groups: list[ProtectedGroup] = []
    for place, group in enumerate(grouping.rates(flags, sample)):
        share, (low, high) = group["flagged"] or 0.0, group["intervals"]["flagged"]
        if favourable != "flagged":
            share, low, high = 1 - share, 1 - high, 1 - low
        group["intervals"]["favourable"] = [low, high]
        groups.append({**group, "favourable": share, "judged": place < len(grouping.large)})
    hits, population = flags == (favourable == "flagged"), sample.population
    shares = group_shares(hits, grouping.judged, sample.population_weight).clip(0, 1)
    if len(shares) < 2 or not shares.any():
        return groups, None, None
    units = [population.effective_units(grouping.codes == own, hits) for own in grouping.large]
    return groups, ratio_of(shares), ratio_interval(shares, np.array(units))


def ratio_interval(shares: np.ndarray, units: np.ndarray) -> list[float]:
    """For the lowest share over the highest, where each was measured on so many `units`.

    That is the least of all pairs' ratios, so their least lower limit is one for it. But among
    many equal groups some pair looks unequal, so the upper limits share their risk.
    """
    pairs = math.comb(len(shares), 2)
    low = _lower_limits(shares, units, LEVEL).min()
    widest = _lower_limits(shares, units, 1 - (1 - LEVEL) / pairs).max()
    return [float(low), float(1 / max(widest, 1))]


def _lower_limits(shares: np.ndarray, units: np.ndarray, level: float) -> np.ndarray:
    """Of p / q for each ordered pair, from their own limits (Donner and Zou's MOVER): the ratio r
    at which (p − r q)² = (p − p's lower limit)² + r² (q's upper limit − q)².
    """
    limits = np.array([beta_interval(*own, level) for own in zip(shares, units, strict=True)])
    first, second = np.nonzero(~np.eye(len(shares), dtype=bool))
    p, q = shares[first], shares[second]
    constant, square = p**2 - (p - limits[first, 0]) ** 2, q**2 - (limits[second, 1] - q) ** 2
    divisor = p * q + np.sqrt(((p * q) ** 2 - constant * square).clip(0))
    return np.asarray(constant / np.where(divisor > 0, divisor, 1))


def impact_warnings(found: list[Impact]) -> Iterator[str]:
    """What the headline leaves out."""
    for impact in found:
        column, ratio, interval = quoted(impact["column"]), impact["ratio"], impact["interval"]
        if small := impact["too_small"]:
            yield (
                f"Too small to judge, and so not in the impact ratio of {column}: "
                f"{listed([quoted(name) for name in small])}. A group needs {LEAST_ROWS} of the "
                f"measured rows, and must be among the {MOST_GROUPS} largest."
            )
        if ratio is None or interval is None:
            few = sum(group["judged"] for group in impact["groups"]) < 2
            why = "it has fewer than two groups to judge" if few else "no row is {favourable}"
            yield f"There is no impact ratio for {column}: {why.format_map(impact)}."
        elif impact["finding"] == "unclear" and ratio < impact["limit"]:
            yield (
                f"The impact ratio of {column} is {ratio_text(impact)}. It may well be under "
                f"{limit_text(impact)}: more rows would tell."
            )


def by_notes(figures: Groups, features: Collection[str]) -> Iterator[str]:
    """Where the model reads a `by` column, and flags its groups at clearly different rates."""
    protected = {fold(impact["column"]) for impact in figures["impact"]}
    for column, groups in figures["by_columns"].items():
        named = [own for own in groups if own["group"] not in (POOLED, MISSING)]
        if fold(column) not in {*map(fold, features)} - protected or not named:
            continue
        low = min(named, key=lambda own: own["intervals"]["flagged"][1])
        high = max(named, key=lambda own: own["intervals"]["flagged"][0])
        apart = low["intervals"]["flagged"][1] < high["intervals"]["flagged"][0]
        if apart and (rarely := low["flagged"] or 0) < FOUR_FIFTHS * (high["flagged"] or 0):
            yield (
                f"The model reads {quoted(column)}, and flags {high['flagged']:.0%} of "
                f"{quoted(high['group'])} against {rarely:.0%} of {quoted(low['group'])}. If it "
                f"must not use that column, train with {option('protected', column)}."
            )
