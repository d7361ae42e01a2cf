"""Budgets, rivals, groups and drift as lines and rows, shared by the terminal and the page."""

from collections.abc import Iterator, Mapping

from evoroc.evidence.structure import CUSTOMERS, Block, Business, Driver, Group, Rival, rate_of
from evoroc.model.stability import UNSTABLE
from evoroc.report.sentences import gain_line, with_limits
from evoroc.target import Target
from evoroc.wording import brief, listed, percent

EACH = f"for each {CUSTOMERS:,} customers"


def budget_rows(figures: Business) -> list[list[str]]:
    budgets, champion = figures["budgets"], figures["champion"]
    columns = {
        "Contact": [percent(own["contact"]) for own in budgets],
        "Customers": [f"{own['customers']:,}" for own in budgets],
        "Positives caught": [brief(own["caught"]) for own in budgets],
        "Precision": [f"{own['precision']:.0%}" for own in budgets],
        "Lift": [f"{own['lift']:.1f}" for own in budgets],
        f"Of all {_caught(figures)}": [f"{own['ca']:.0%}" for own in budgets],
    }
    if champion:
        columns[f"With {champion['name']}"] = [f"{own['champion_ca']:.0%}" for own in budgets]
    if budgets[0]["money"] is not None:
        columns["Money"] = [f"{own['money']:,.0f}" for own in budgets]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _caught(figures: Business) -> str:
    """What CA is a share of."""
    value = figures["counted_by"].get("value")
    return f"positives' {value}" if value else "positives"


def rival_rows(rival: Rival) -> list[list[str]]:
    moves = {
        "Flagged by both": rival["both"],
        "Newly flagged": rival["newly_flagged"],
        "No longer flagged": rival["no_longer_flagged"],
    }
    return [["If you switch", "Rows", "Positives", "Precision"]] + [
        [name, f"{own['rows']:,}", f"{own['positives']:,}", f"{own['precision']:.0%}"]
        if own["rows"]
        else [name, "0", "0", ""]
        for name, own in moves.items()
    ]


def rival_lines(figures: Business, rival: Rival, target: Target) -> Iterator[str]:
    ours, theirs = rival["model"], rival["rival"]
    yield (
        f"With each set for {target} on the same {ours['rows']:,} rows, the model flags "
        f"{ours['flagged']:.1%} and catches {ours['ca']:.1%} of the {_caught(figures)}; "
        f"{rival['name']} flags {theirs['flagged']:.1%} and catches {theirs['ca']:.1%}."
        + " Rows that tie are taken at random."
        * rival["ties_split"]
    )
    if target.measures != ("ca_at_cr",):
        for measure in target.measures:
            rates = f"{rate_of(ours, measure):.1%} against {rate_of(theirs, measure):.1%}"
            yield f"{target.measure_name(measure)}: {rates}."
    yield gain_line(rival, rival["name"])
    if rival["money"] is not None:
        yield f"At the prices given, the difference is worth {rival['money']:+,.0f} {EACH}."


def group_rows(figures: Business) -> list[list[str]]:
    header = ["Rows", "Positives", "Flagged", "Positives caught (CA)", "Negatives left alone (CR)"]
    return [[str(figures["by_column"]), *header]] + [
        [own["group"], f"{own['rows']:,}", f"{own['positives']:,}", *_group_rates(own)]
        for own in figures["by"] or ()
    ]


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


def ranking_lines(block: Block) -> Iterator[str]:
    if "auc" in block:
        figures = f"AUC {block['auc']:.3f}, Gini {block['gini']:.3f}, KS {block['ks']:.3f}"
        yield f"Over all thresholds: {figures}."


def drift_line(psi: Mapping[str, float], score_psi: float) -> str:
    """`psi` comes with the highest first."""
    figures = [f"the score {score_psi:.2f}", *(f"{name} {own:.2f}" for name, own in psi.items())]
    return f"Drift since training (PSI; over {UNSTABLE} is large): {listed(figures, 4)}."
