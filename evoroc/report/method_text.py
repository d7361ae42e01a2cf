"""What the GA and each gradient method reached, and what a first run can try next."""

from evoroc.evaluation.structure import BASELINE, Summary, deciding_block, rate_of
from evoroc.report.sentences import as_compared, target_of
from evoroc.runtime.display import View
from evoroc.target import DEFAULT_TARGET
from evoroc.wording import option

_NAMES = {
    "logistic": BASELINE,
    "smooth": "smooth fitness",
    "start": "the start",
    "ga": "GA, seeded by the above",
    "refined": "then refined",
}


def method_rows(summary: Summary) -> list[list[str]]:
    """Each stage's rates on the training rows and the held-out ones; nothing without those."""
    search, target = summary["search"], target_of(summary)
    if not search or not any("holdout" in stage for stage in search["stages"].values()):
        return []
    stages = {_NAMES.get(name, name): stage for name, stage in search["stages"].items()}
    if search["kept"] is not None:
        assert summary["train"] is not None
        seen, unseen = (
            {m: rate_of(as_compared(block), m) for m in target.measures}
            for block in (summary["train"], deciding_block(summary))
        )
        stages[f"saved: {search['kept']:.0%} of the way there"] = seen | {"holdout": unseen}
    header = [
        text
        for m in target.measures
        for text in (f"{target.measure_name(m)}: training", "held-out")
    ]
    return [["Method", *header]] + [
        [name, *(f"{rates[m]:.1%}" for m in target.measures for rates in (own, own["holdout"]))]
        for name, own in stages.items()
    ]


def stand_in_view(summary: Summary) -> View:
    """In place of the drivers, which say nothing about synthetic columns."""
    search, target = summary["search"], target_of(summary)
    yield method_rows(summary)
    said = "A gain on the training rows that the held-out ones do not show is overfitting."
    if search and search["kept"] is not None:
        said += " So the saved model goes only as far as cross-validation supports."
    yield f"{said} trajectory.png shows the search."
    if target == DEFAULT_TARGET and summary["verdict"] == "missed":
        yield (
            "A miss is to be expected: the paper's own models fell short of this target too. To "
            f"catch all you can at this specificity, give {option('cr', target.cr)} alone."
        )
    refine = f"{option('refine')} goes on by gradient, " * (not summary["settings"].get("refine"))
    yield (
        f"Next, {refine}'evoroc compare' trains each method in full and cross-validates it, and "
        f"{option('model', 'points')} evolves what no gradient can."
    )
