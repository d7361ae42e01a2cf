"""A protected column's groups as lines and rows, shared by the terminal and the page."""

from collections.abc import Iterator, Mapping

from evoroc.evaluation.impact_wording import limit_text, ratio_text
from evoroc.evaluation.structure import Impact
from evoroc.report.business_text import group_rows
from evoroc.wording import listed

_FINDINGS = {
    "under": "which is under {}",
    "over": "which is not under {}",
    "unclear": "so these rows cannot tell whether it is under {}",
}


def impact_rows(impact: Impact, counted_by: Mapping[str, str]) -> list[list[str]]:
    header, *rows = group_rows(impact["column"], impact["groups"], counted_by)
    return [header] + [
        [name + ", not judged" * (not group["judged"]), *cells]
        for (name, *cells), group in zip(rows, impact["groups"], strict=True)
    ]


def impact_lines(impact: Impact) -> Iterator[str]:
    column, judged = impact["column"], [own for own in impact["groups"] if own["judged"]]
    if impact["ratio"] is None:
        yield f"These rows give no impact ratio for {column}."
        return
    low, *_, high = sorted(judged, key=lambda group: group["favourable"])
    yield (
        f"The impact ratio for {column} is {ratio_text(impact)}, "
        f"{_FINDINGS[impact['finding']].format(limit_text(impact))}. The share "
        f"{impact['favourable']} is {low['favourable']:.1%} for {low['group']}, against "
        f"{high['favourable']:.1%} for {high['group']}."
    )
    names = [f"{own['column']} ({own['association']:.2f})" for own in impact["proxies"]]
    if any(own["column"].casefold() == column.casefold() for own in impact["proxies"]):
        yield f"The model reads {column} itself."
    yield (
        f"Its columns that stand in most for {column} (Cramér's V, from 0 to 1): {listed(names)}."
        if names
        else f"No single column of the model is shown to stand in for {column}."
    )
