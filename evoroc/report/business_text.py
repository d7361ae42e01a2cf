"""Budgets, references, groups and drift as lines and rows, shared by the terminal and the page."""

from collections.abc import Iterator, Mapping, Sequence

from evoroc.evaluation.structure import CUSTOMERS, Block, Business, Driver, Group, ReferenceGain
from evoroc.report.sentences import TIES_SPLIT, gain_line, positives_name, rate_names, with_limits
from evoroc.scoring.stability import UNSTABLE
from evoroc.target import Target
from evoroc.wording import brief, listed, percent

EACH = f"for each {CUSTOMERS:,} rows"


def budget_rows(figures: Business) -> list[list[str]]:
    budgets, champion = figures["budgets"], figures["champion"]
    value = figures["counted_by"].get("value")
    columns = {
        "Flagged": [percent(own["contact"]) for own in budgets],
        "Rows": [f"{own['customers']:,}" for own in budgets],
        "Positives found": [brief(own["caught"]) for own in budgets],
        "Precision": [f"{own['precision']:.0%}" for own in budgets],
        "Lift" + f" over {value} alone" * bool(value): [f"{own['lift']:.1f}" for own in budgets],
        f"Of all {positives_name(figures['counted_by'])}": [f"{own['ca']:.0%}" for own in budgets],
    }
    if champion:
        columns[f"With {champion['name']}"] = [f"{own['champion_ca']:.0%}" for own in budgets]
    if budgets[0]["money"] is not None:
        columns["Money"] = [f"{own['money']:,.0f}" for own in budgets]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def switch_rows(reference: ReferenceGain) -> list[list[str]]:
    moves = {
        "Flagged by both": reference["both"],
        "Newly flagged": reference["newly_flagged"],
        "No longer flagged": reference["no_longer_flagged"],
    }
    return [["If you switch", "Rows", "Positives", "Precision"]] + [
        [name, f"{own['rows']:,}", f"{own['positives']:,}", f"{own['precision']:.0%}"]
        if own["rows"]
        else [name, "0", "0", ""]
        for name, own in moves.items()
    ]


def reference_line(figures: Business, reference: ReferenceGain, target: Target) -> str:
    """Both are set for the target on the same rows."""
    over, blocks = (
        reference["name"] + TIES_SPLIT * reference["ties_split"],
        (reference["model"], reference["rival"]),
    )
    line = gain_line(reference, over, *blocks, target, figures["counted_by"])
    if reference["money"] is None:
        return line
    return f"{line} At the prices given, it is worth {reference['money']:+,.0f} {EACH}."


def group_rows(
    column: str, groups: Sequence[Group], counted_by: Mapping[str, str]
) -> list[list[str]]:
    names = rate_names(counted_by)
    rows = [[column, "Rows", "Positives", "Flagged", names["ca"], names["cr"]]] + [
        [own["group"], f"{own['rows']:,}", f"{own['positives'] or 0:,}", *_group_rates(own)]
        for own in groups
    ]
    if groups[0]["positives"] is None:
        return [[name, size, flagged] for name, size, _, flagged, *_ in rows]
    return rows


def _group_rates(group: Group) -> Iterator[str]:
    for name, rate, lacking in (
        ("flagged", group["flagged"], "no rows"),
        ("ca", group["ca"], "no positives"),
        ("cr", group["cr"], "no negatives"),
    ):
        yield lacking if rate is None else with_limits(rate, group["intervals"][name], digits=0)


def driver_rows(drivers: list[Driver]) -> list[list[str]]:
    return [["Driver", "Influence", "The score is raised by"]] + [
        [own["column"], f"{own['share']:.0%}", own["raised_by"]] for own in drivers
    ]


def ranking_lines(block: Block, counted_by: Mapping[str, str]) -> Iterator[str]:
    if "auc" in block:
        figures = f"AUC {block['auc']:.3f}, Gini {block['gini']:.3f}, KS {block['ks']:.3f}"
        value = counted_by.get("value")
        counting = f", with positives counted by {value}" * bool(value)
        yield f"Over all thresholds{counting}: {figures}."


def drift_line(psi: Mapping[str, float], score_psi: float) -> str:
    """`psi` comes with the highest first."""
    figures = [f"the score {score_psi:.2f}", *(f"{name} {own:.2f}" for name, own in psi.items())]
    return f"Drift since training (PSI; over {UNSTABLE} is large): {listed(figures, 4)}."
