"""A card and its cut-offs as rows of text, shared by the terminal and the page."""

import math

from evoroc.evidence.structure import CardSummary, Summary

SHOWN_CUT_OFFS = 15


def question_rows(card: CardSummary) -> list[list[str]]:
    return [["Question", "Points for yes", "If missing"]] + [
        [line["question"], f"{line['points']:+}", line["if_missing"]] for line in card["questions"]
    ]


def rule(summary: Summary) -> str:
    card = summary["card"]
    assert card is not None
    unseen = any(line["if_unseen"] for line in card["questions"])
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


def probabilities_line(card: CardSummary) -> str:
    pairs = (f"{row['total']}: {row['probability']:.1%}" for row in card["cut_offs"])
    return f"Each total's probability: {', '.join(pairs)}."


def cut_off_rows(summary: Summary, most: int = SHOWN_CUT_OFFS) -> list[list[str]]:
    """Those around the chosen one. A row's figures are for its total and all higher ones."""
    assert summary["card"] is not None
    table = summary["card"]["cut_offs"]
    if "value" in summary["counted_by"]:
        return [
            ["Total", "Probability"],
            *([str(r["total"]), f"{r['probability']:.1%}"] for r in table),
        ]
    chosen = next((place for place, row in enumerate(table) if row["chosen"]), 0)
    first = max(0, min(chosen - most // 2, len(table) - most))
    header = [
        "Flag from",
        "Rows flagged",
        "Positives found",
        "Negatives left alone",
        "Precision",
        "Probability at this total",
        "",
    ]
    return [header] + [
        [
            str(row["total"]),
            *(f"{rate:.1%}" for rate in (row["flagged"], row["ca"], row["cr"], row["precision"])),
            f"{row['probability']:.1%}",
            "chosen" * row["chosen"],
        ]
        for row in table[first : first + most]
    ]
