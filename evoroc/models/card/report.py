"""A card and its cut-offs in words, for the terminal and the page."""

import math

from evoroc.models.kind import Section, Summary
from evoroc.wording import counted

SHOWN_CUT_OFFS = 15


def section(summary: Summary) -> Section:
    card = summary["card"]
    questions = [["Question", "Points for yes", "If missing"]] + [
        [line["question"], f"{line['points']:+}", line["if_missing"]] for line in card["questions"]
    ]
    shown = Section("The card", questions, rule(summary))
    if "value" not in summary["counted_by"]:
        note = "Each line flags its total and all higher ones. Rows with one total are never split."
        return shown._replace(details=_cut_off_rows(card["cut_offs"]), footnote=note)
    rows = [[str(row["total"]), f"{row['probability']:.1%}"] for row in card["cut_offs"]]
    in_brief = f"Each total's probability: {', '.join(map(': '.join, rows))}."
    return shown._replace(details=[["Total", "Probability"], *rows], in_brief=in_brief)


def rule(summary: Summary) -> str:
    unseen = any(line["if_unseen"] for line in summary["card"]["questions"])
    coded = any("special codes" in reading for reading in summary["columns"].values())
    flag = f"and flag a total of {math.ceil(summary['threshold'])} or more"
    if value := summary["counted_by"].get("value"):
        least = f"{summary['threshold']:,.6g}"
        flag = f"multiply the total's probability by {value}, and flag {least} or more"
    return (
        f"Add up the points, {flag}."
        + " Any category that a question does not name answers no." * unseen
        + " In a question on an amount, a special code counts as missing." * coded
    )


def guard_line(summary: Summary) -> str:
    unmoved = "the card it started from" if summary["search"]["resumed"] else "the stepwise card"
    kept = "the search's card" if summary["search"]["kept"] else unmoved
    length = counted(len(summary["card"]["questions"]), "question")
    return f"On inner folds the guard chose {kept}, with {length}."


def _cut_off_rows(table: list[Summary]) -> list[list[str]]:
    """Those around the chosen one."""
    chosen = next((place for place, row in enumerate(table) if row["chosen"]), 0)
    first = max(0, min(chosen - SHOWN_CUT_OFFS // 2, len(table) - SHOWN_CUT_OFFS))
    names = {
        "flagged": "Rows flagged",
        "ca": "Positives found",
        "cr": "Negatives left alone",
        "precision": "Precision",
        "probability": "Probability at this total",
    }
    return [["Flag from", *names.values(), ""]] + [
        [str(row["total"]), *(f"{row[rate]:.1%}" for rate in names), "chosen" * row["chosen"]]
        for row in table[first : first + SHOWN_CUT_OFFS]
    ]
