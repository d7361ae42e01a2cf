"""A rule set in the summary, and in words for the terminal and the page."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evoroc.models.kind import Section, Summary
from evoroc.models.rules.model import RuleSet, in_population
from evoroc.roc.sample import Sample
from evoroc.tables.table import Table
from evoroc.wording import counted, listed

FIELD = "rule_set"
BY_CHANCE = 0.01


def measured(basis: RuleSet, table: Table, sample: Sample, flags: np.ndarray) -> dict[str, Any]:
    """Each rule by itself, and with those before it. `ca` counts value, where rows have one."""
    fires = np.array([rule.fires(table) for rule in basis.rules])
    if sample.value is not None:  # a rule then flags only the rows that are worth enough
        fires &= flags
    in_use = (fires <= flags).all(axis=1, keepdims=True)
    others = (fires & in_use).sum(axis=0) - (fires & in_use)
    so_far, alone = np.logical_or.accumulate(fires), fires & (others == 0)
    weight, worth = in_population(sample).weight, sample.weighted_value
    weight = np.ones(len(sample)) if weight is None else weight
    worth = sample.positive * (1.0 if worth is None else worth)

    def share(rows: np.ndarray, of: np.ndarray) -> float | None:
        return float(of[rows].sum() / of.sum()) if of.any() else None

    return {
        "measured": [
            {
                "alerts": int(own.sum()),
                "flagged": share(own, weight),
                "precision": share(sample.positive, weight * own),
                "ca": share(own, worth),
                "only_here": int((only & sample.positive).sum()),
                "flagged_so_far": share(together, weight),
                "ca_so_far": share(together, worth),
            }
            for own, only, together in zip(fires, alone, so_far, strict=True)
        ]
    }


def declines(field: dict[str, Any]) -> Iterator[str]:
    """For each rule that is surely less than half as precise as it was on the training rows."""
    from scipy.special import bdtr

    for number, (rule, now) in enumerate(zip(field["rules"], field["measured"], strict=True), 1):
        if rule.get("deployed", True) and rule["precision"] and now["alerts"]:
            right = round(now["precision"] * now["alerts"])
            if bdtr(right, now["alerts"], rule["precision"] / 2) < BY_CHANCE:
                yield (
                    f"Rule {number} ({rule['rule']}) has stopped working: its precision is "
                    f"{now['precision']:.0%} in {counted(now['alerts'], 'alert')}, and was "
                    f"{rule['precision']:.0%} in training. Drop it, or retrain."
                )


def deployed(summary: Summary) -> int:
    """How many of the rules, from the first, can flag a row."""
    rules = summary[FIELD]["rules"]
    if "value" in summary["counted_by"]:
        return len(rules)
    return sum(rule["score"] >= summary["threshold"] for rule in rules)


def section(summary: Summary) -> Section:
    own, shown = summary[FIELD], deployed(summary)
    rows = (summary["holdout"] or summary["train"])["rows"]
    figures = own.get("measured", [])
    table = [["Flag a row if", "Alerts", "Precision", "Positives that only it finds"]] + [
        [
            f"{number}. {rule['rule']}",
            f"{m['alerts']:,}",
            _share(m["precision"]),
            f"{m['only_here']:,}",
        ]
        for number, (rule, m) in enumerate(zip(own["rules"][:shown], figures, strict=False), 1)
    ]
    if value := summary["counted_by"].get("value"):
        least = _least_values(summary)
        table = [[*row, cell] for row, cell in zip(table, [f"And {value} ≥", *least], strict=False)]
    found = f"Positives' {value}" if value else "Positives"
    details = [["Rules", "Score", "Rows flagged", f"{found} found", ""]] + [
        [
            f"1 to {number}" if number > 1 else "1",
            str(rule["score"]),
            _share(m["flagged_so_far"]),
            _share(m["ca_so_far"]),
            "dropped" if number > shown else "chosen" * (number == shown and not value),
        ]
        for number, (rule, m) in enumerate(zip(own["rules"], figures, strict=False), 1)
    ]
    footnote = (
        "A row's score is that of its first rule, and 0 where none fires. A higher threshold "
        "drops rules from the end."
    )
    how = f"{_how_to_apply(summary)} The figures are of the {rows:,} rows that were measured."
    return Section("The rules", table, how, details, "" if value else footnote)


def _how_to_apply(summary: Summary) -> str:
    rules, shown = summary[FIELD]["rules"], deployed(summary)
    if value := summary["counted_by"].get("value"):
        said = (
            f"Find a row's first rule that fires, and flag it if its {value} is high enough. "
            f"Flag any other row too, if its {value} is at least {_least_values(summary)[-1]}."
        )
    elif summary["threshold"] <= 0:
        said = "The threshold flags every row, whether a rule fires or not."
    elif shown:
        said = "Flag a row when any rule fires."
    else:
        said = "The threshold flags no row."
    if dropped := [f"{n} ({rule['rule']})" for n, rule in enumerate(rules, 1) if n > shown]:
        said += (
            f" The threshold drops rule{'s' * (len(dropped) > 1)} {listed(dropped, len(rules))}."
        )
    coded = any("special codes" in reading for reading in summary["columns"].values())
    return (
        f"{said} A missing value answers no, unless its condition says 'missing'."
        + " In a condition on an amount, a special code counts as missing." * coded
    )


def _least_values(summary: Summary) -> list[str]:
    """For each rule, and then for no rule: from where probability times value is flagged."""
    probability = {row["total"]: row["probability"] for row in summary[FIELD]["cut_offs"]}
    scores = (*(rule["score"] for rule in summary[FIELD]["rules"]), 0)
    return [f"{summary['threshold'] / probability[score]:,.6g}" for score in scores]


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def guard_line(summary: Summary) -> str:
    unmoved = "the rules it started from" if summary["search"]["resumed"] else "the greedy rules"
    kept = "the search's rules" if summary["search"]["kept"] else unmoved
    rules = summary[FIELD]["rules"]
    conditions = counted(sum(rule["conditions"] for rule in rules), "condition")
    return (
        f"On inner folds the guard chose {kept}: {counted(len(rules), 'rule')}, with {conditions}."
    )
