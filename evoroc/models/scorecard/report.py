"""A scorecard and its score bands in words, for the terminal and the page."""

import math
from itertools import groupby
from typing import Any

from evoroc.models.kind import Section, Summary
from evoroc.wording import counted


def by_column(lines: list[Any]) -> dict[str, list[Any]]:
    return {name: list(own) for name, own in groupby(lines, lambda line: line["column"])}


def section(summary: Summary) -> Section:
    scorecard = summary["scorecard"]
    table = [["Column", "Bin", "Points", "Rows", "Positive", "WoE", "IV"]]
    for name, lines in by_column(scorecard["bins"]).items():
        table += [[name * (line is lines[0]), *_cells(line)] for line in lines]
    shown = Section("The scorecard", table, rule(summary))
    if not scorecard.get("bands"):
        return shown
    scale = scorecard["scale"]
    footnote = (
        f"Training scaled the points so that a credit score of {scale['base_score']:,g} means "
        f"{scale['base_odds']:,g} negatives to one positive, and {scale['pdo']:,g} more points "
        "double those odds. An edit of the table can move them off that scale. The bins count the "
        "training rows, and the bands those that were measured. WoE is the log of a bin's share of "
        "the negatives over its share of the positives, and IV is its part of the column's "
        "information value."
    )
    return shown._replace(details=_band_rows(scorecard["bands"]), footnote=footnote)


def rule(summary: Summary) -> str:
    flag = f"and flag a credit score of {-math.ceil(summary['threshold'])} or less"
    if value := summary["counted_by"].get("value"):
        least = f"{summary['threshold']:,.6g}"
        flag = f"multiply that credit score's probability by {value}, and flag {least} or more"
    return f"Add up the points of one bin in each column, {flag}."


def guard_line(summary: Summary) -> str:
    search, lines = summary["search"], summary["scorecard"]["bins"]
    unmoved = "the scorecard it started from" if search["resumed"] else "the stepwise scorecard"
    kept, columns = "the search's scorecard" if search["kept"] else unmoved, len(by_column(lines))
    size = f"{counted(len(lines) - columns, 'cut')} in {counted(columns, 'column')}"
    return f"On inner folds the guard chose {kept}, with {size}."


def _cells(line: Summary) -> list[str]:
    forms = {"points": "", "rows": ",.0f", "positive_share": ".1%", "woe": "+.2f", "iv": ".3f"}
    return [line["bin"], *(_shown(line[name], form) for name, form in forms.items())]


def _band_rows(bands: list[Summary]) -> list[list[str]]:
    names = {
        "share": "Share of rows",
        "positive_share": "Positive",
        "by_scale": "By the scale",
        "flagged": "Rows up to here",
        "ca": "Positives up to here",
    }
    return [["Credit score", *names.values()]] + [
        [
            f"{band['low']} to {band['high']}" if band["low"] < band["high"] else str(band["low"]),
            *(_shown(band[name], ".1%") for name in names),
        ]
        for band in bands
    ]


def _shown(figure: float | None, form: str) -> str:
    return "" if figure is None else format(figure, form)
