"""What the GA and each gradient method reached, and what a first run can try next."""

from evoroc.evaluation.structure import BASELINE, Summary, deciding_block, rate_of
from evoroc.report.sentences import as_compared, target_of
from evoroc.runtime.display import View
from evoroc.wording import option

_NAMES = {
    "logistic": BASELINE,
    "smooth": "smooth fitness",
    "start": "the start",
    "ga": "GA, from those",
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
        stages[f"saved, with {search['kept']:.0%} of that move"] = seen | {"holdout": unseen}
    header = [text for m in target.measures for text in (target.measure_name(m), "held out")]
    return [["Method, on training rows", *header]] + [
        [name, *(f"{rates[m]:.1%}" for m in target.measures for rates in (own, own["holdout"]))]
        for name, own in stages.items()
    ]


def stand_in_view(summary: Summary) -> View:
    """In place of the drivers, which say nothing about synthetic columns."""
    yield method_rows(summary)
    yield (
        "A gain that is not there on the held-out rows is overfitting, so only the part that holds "
        "in cross-validation is saved. trajectory.png shows the search."
    )
    if (target := target_of(summary)).two_sided and summary["verdict"] == "missed":
        yield (
            f"The paper's own models fell short of CA 50% and CR 90% too. To catch all you can at "
            f"this specificity, give {option('cr', target.cr)} alone."
        )
    yield (
        f"Next, {option('refine')} goes on by gradient, 'evoroc compare' cross-validates every "
        f"method, and {option('model', 'points')} evolves what no gradient can."
    )
