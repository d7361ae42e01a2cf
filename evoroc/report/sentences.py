"""A summary in words and rows, shared by the terminal and the page."""

from collections.abc import Iterator, Mapping
from typing import Any

from evoroc.evaluation.structure import (
    BASELINE,
    Block,
    Blocks,
    Compared,
    Described,
    Gain,
    Summary,
    deciding_block,
    rate_of,
)
from evoroc.models.registry import kind_of
from evoroc.settings import Settings
from evoroc.target import Target
from evoroc.wording import option, percent

_RATE_NAMES = {"ca": "CA", "cr": "CR", "flagged": "share flagged", "precision": "precision"}
_FINDINGS = {
    "gain": "a real gain",
    "loss": "a real loss",
    "none shown": "no gain is claimed",
}
TIES_SPLIT = ", with ties split at random"
SELECTION_NOTE = (
    "On inner folds of the training rows. The simplest model that is as good as the best is chosen,"
    " by percentage points averaged over nearby targets, so a model that is good only right at the"
    " target can be behind."
)


def target_of(summary: Described) -> Target:
    return Target(**summary["settings"]["target"])


def model_name(summary: Summary) -> str:
    """What was saved, which is not always what was searched for."""
    if not (search := summary["search"]):
        return _kind_name(summary)
    if search["kept"] != 0:
        return search_name(summary)
    start = _kind_name(summary) if summary["unsearched"] else BASELINE
    return f"{'its start' if search['resumed'] else start} (search not kept)"


def search_name(summary: Summary) -> str:
    settings, kind = summary["settings"], _kind_name(summary)
    method = "GA" if settings["method"] == "ga" else settings["method"]
    method += ", refined" * settings.get("refine", False)
    return (
        method
        if kind_of(summary["chosen"]).is_baseline and not summary["formulas"]
        else f"{kind}, {method}"
    )


def unsearched_name(summary: Summary) -> str:
    return kind_of(summary["chosen"]).unsearched_name or f"{_kind_name(summary)}, no search"


def _kind_name(summary: Summary) -> str:
    name = f"{summary['chosen']} {kind_of(summary['chosen']).noun}".strip()
    return name + " with formulas" * bool(summary["formulas"])


def _measure_names(summary: Summary) -> list[str]:
    target = target_of(summary)
    return [measure_name(target, measure, summary["counted_by"]) for measure in target.measures]


def selection_table(summary: Summary) -> list[list[str]]:
    target, search = target_of(summary), summary["search"]
    assert search is not None
    return [["Model", *_measure_names(summary), "Behind the best", ""]] + [
        [
            tried["model"],
            *(f"{dict[str, Any](tried)[measure]:.1%}" for measure in target.measures),
            f"{100 * tried['behind']:.1f}",
            "chosen" * (tried["model"] == summary["chosen"]),
        ]
        for tried in search["models"]
    ]


def data_line(summary: Described) -> str:
    return (
        f"{summary['data']}: {summary['rows']:,} rows, {summary['positives']:,} positive"
        f"{counting(summary['counted_by'])}"
    )


def label_line(summary: Described) -> str:
    return f"A row is positive where {summary['label']} is {summary['positive']}."


def positives_name(counted_by: Mapping[str, str]) -> str:
    """What CA is a share of."""
    return f"positives' {counted_by['value']}" if "value" in counted_by else "positives"


def rate_names(counted_by: Mapping[str, str]) -> dict[str, str]:
    return {
        "flagged": "Rows flagged",
        "precision": "Flags that are right (precision)",
        "ca": f"P{positives_name(counted_by)[1:]} found (CA)",
        "cr": "Negatives left alone (CR)",
    }


def measure_name(target: Target, measure: str, counted_by: Mapping[str, str]) -> str:
    value = counted_by.get("value")
    return target.measure_name(measure) + (f" (CA counts {value})" if value else "")


def counting(counted_by: Mapping[str, str]) -> str:
    """Sentences that go on from another, and lack their last full stop."""
    says = {
        "weight": "Every share counts rows by {}",
        "value": "The score is probability × {0}, and CA is a share of the positives' {0}",
    }
    return "".join(f". {says[role].format(column)}" for role, column in counted_by.items())


def with_interval(block: Block, rate: str) -> str:
    if rate_of(block, rate) is None:
        return "needs outcomes"
    return with_limits(rate_of(block, rate), block.get("intervals", {}).get(rate))


def with_limits(rate: float, limits: list[float] | None, digits: int = 1) -> str:
    shown = [f"{share:.{digits}%}" for share in (rate, *(limits or ()))]
    return shown[0] + (f" ({shown[1]} to {shown[2]})" if limits else "")


def percentage_points(difference: Gain) -> str:
    low, high = difference["interval"]
    return f"{100 * difference['estimate']:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def as_compared(block: Block) -> Block:
    return block.get("ties_split", block)


def rate_table(summary: Summary) -> list[list[str]]:
    """A header, then each model's rates on training and on held-out rows, with ties split."""
    target = target_of(summary)

    def if_another(blocks: Blocks | None) -> Blocks | None:
        """Where the search changed nothing, the saved model is one of the other two."""
        same = blocks and all(
            blocks["threshold"] == summary["threshold"]
            and rate_of(deciding_block(blocks), rate) == rate_of(deciding_block(summary), rate)
            for rate in ("ca", "cr")
        )
        return None if same else blocks

    models: list[tuple[str, Blocks | None]] = [
        (BASELINE, if_another(summary["baseline"])),
        (unsearched_name(summary), if_another(summary["unsearched"])),
        (model_name(summary), summary),
    ]
    unseen = "held-out" if summary["train"] else "those given"
    return [["Rows", "Model", *_measure_names(summary)]] + [
        [
            unseen if rows == "held-out" else rows,
            name,
            *(with_interval(as_compared(block), measure) for measure in target.measures),
        ]
        for rows in ("training", "held-out")
        for name, blocks in models
        if blocks and (block := blocks["train" if rows == "training" else "holdout"])
    ]


def target_line(target: Target, counted_by: Mapping[str, str]) -> str:
    asked = (f"{rate_names(counted_by)[rate]}, {aim}" for rate, aim in _asked(target).items())
    return f"The target: {'; '.join(text[0].lower() + text[1:] for text in asked)}."


def _asked(target: Target) -> dict[str, str]:
    return {
        rate: f"at {'most' if rate == 'flagged' else 'least'} {percent(aim)}"
        for rate, aim in target.kind.promises.items()
    }


def delivery_rows(block: Block, target: Target, counted_by: Mapping[str, str]) -> list[list[str]]:
    """The rates at the threshold, each beside what the target asks of it, if anything."""
    asked = _asked(target)
    return [["At the threshold", "Delivered", "Asked for"]] + [
        [name, with_interval(block, rate), asked.get(rate, "")]
        for rate, name in rate_names(counted_by).items()
    ]


def rows_line(summary: Summary) -> str:
    """Which rows the figures come from, and which set the threshold."""
    rows, set_on = (
        f"Measured on {deciding_block(summary)['rows']:,}",
        summary.get("threshold_set_on", "held-out"),
    )
    if not summary["holdout"]:
        return f"{rows} training rows, which also set the threshold and flatter the model."
    if set_on is None:
        return f"{rows} rows, at the threshold that you gave. Brackets hold 95% intervals."
    if "original" in summary:
        return f"{rows} rows, which also set the threshold. Brackets hold 95% intervals."
    setting = f"all {summary['rows']:,} rows, these included" if set_on == "all" else "these rows"
    return (
        f"Measured on {summary['holdout']['rows']:,} held-out rows, with 95% intervals. "
        f"The threshold was set on {setting}."
    )


def verdict_lines(summary: Summary) -> Iterator[str]:
    target, block = target_of(summary), summary["holdout"]
    useless = summary["headline"]["tone"] == "useless"  # a kept promise would read as praise
    if block and summary["verdict"] == "missed" and useless:
        yield "The target is missed."
    elif block and summary["verdict"] == "unclear" and not useless and target.two_sided:
        yield (
            f"{'Both rates hold' if block['met'] else 'A rate falls short'} on these rows, but "
            "within sampling error: for new rows it is unclear."
        )
    if easier := summary["nearest_targets"]:
        yield f"Nearest targets within reach: {'; or '.join(str(Target(**t)) for t in easier)}."
    if (guarantee := summary["guarantee"]) and not useless:
        held, share = target.held
        confidence, other = percent(guarantee["confidence"]), _RATE_NAMES[guarantee["cost_in"]]
        yield (
            f"Guaranteed with {confidence} confidence on {guarantee['covers']}: "
            f"{_RATE_NAMES[held]} at {'most' if held == 'flagged' else 'least'} {percent(share)}. "
            f"That costs {100 * guarantee['cost']:.1f} percentage points of {other}."
        )


def gain_line(
    gain: Gain, over: str, ours: Block, theirs: Block, target: Target, counted_by: Mapping[str, str]
) -> str:
    """The one comparison with a reference. The blocks are those that the gain was measured on."""
    noise = "within noise, so " * (gain["interval"][0] <= 0 <= gain["interval"][1])
    finding = "no loss is shown" if noise and gain["estimate"] < 0 else _FINDINGS[gain["finding"]]
    rates = "; ".join(
        f"{measure_name(target, m, counted_by)} is {rate_of(ours, m):.1%} against "
        f"{rate_of(theirs, m):.1%}"
        for m in target.measures
    )
    return (
        f"Against {over}: {rates}. That is {percentage_points(gain)} percentage points"
        f"{' on average' * target.two_sided}; {noise}{finding}."
    )


def baseline_lines(summary: Summary) -> Iterator[str]:
    for line in _against(summary, summary["gain"], summary["baseline"], BASELINE):
        if (money := summary["money"]) and any(money["interval"]):
            low, high = money["interval"]
            line += (
                f" At each one's threshold, the money for each 1,000 rows differs by "
                f"{money['gain']:+,.0f} ({low:+,.0f} to {high:+,.0f})."
            )
        yield line


def unsearched_lines(summary: Summary) -> Iterator[str]:
    own = kind_of(summary["chosen"]).unsearched_name
    over = f"the {own}" if own else "the same model unsearched"
    return _against(summary, summary["search_gain"], summary["unsearched"], over)


def _against(summary: Summary, gain: Gain | None, other: Blocks | None, over: str) -> Iterator[str]:
    if gain and other and any(gain["interval"]):
        ours, theirs = (deciding_block(blocks) for blocks in (summary, other))
        blocks = as_compared(ours), as_compared(theirs)
        over += " without the floor" * ("trade" in summary) + TIES_SPLIT * ("ties_split" in ours)
        yield gain_line(gain, over, *blocks, target_of(summary), summary["counted_by"])


def floor_lines(summary: Summary) -> Iterator[str]:
    models = summary["trade"]["models"] if "trade" in summary else []
    measure = target_of(summary).measures[0]
    for ours in (dict[str, Any](own) for own in models[1:] if own["chosen"]):
        free = dict[str, Any](models[0])
        yield (
            f"In cross-validation, the floor takes the impact ratio from {free['ratio']:.2f} to "
            f"{ours['ratio']:.2f}, and {_measure_names(summary)[0]} from {free[measure]:.1%} to "
            f"{ours[measure]:.1%}."
        )


def money_lines(summary: Summary) -> Iterator[str]:
    if money := summary["money"]:
        value = summary["counted_by"].get("value")
        yield (
            f"Money for each 1,000 rows: {money['model']:+,.0f} over no campaign, and "
            f"{money['model'] - money.get('chance', money['random']):+,.0f} over flagging as "
            f"many {f'by {value} alone' if value else 'at random'}."
        )
        yield (
            f"By the probabilities it pays best to flag {money['best_contact']:.1%}: all whose "
            f"expected saving is above the cost. That earns {money['best']:,.0f} for each 1,000 "
            "of these rows."
            if money["best_contact"]
            else "At these prices no row's expected saving is above the cost of a flag."
        )


def search_lines(summary: Summary) -> Iterator[str]:
    if not (search := summary["search"]):
        return
    measures, stages = target_of(summary).measures, search["stages"]
    scored = {n: 100 * sum(s[m] for m in measures) / len(measures) for n, s in stages.items()}
    names, kind = list(stages), kind_of(summary["chosen"])
    if "ga" in stages and (seeds := names[: names.index("ga")]):
        known_as = {"logistic": kind.unsearched_name or "logistic"}
        listed = ", ".join(f"{known_as.get(name, name)} {scored[name]:.1f}" for name in seeds)
        fittest = min(seeds, key=lambda name: stages[name]["fitness"] or 0)
        ties = ", across ties" * kind.stored.integer_scores
        yield (
            f"Seeds, in % on training rows (the mean of the rates above{ties}): {listed}. "
            "The GA added "
            f"{scored['ga'] - scored[fittest]:+.1f} percentage points in "
            f"{search['evaluations']:,} evaluations."
        )
    if "refined" in stages:
        added = scored["refined"] - scored[names[-2]]
        yield f"Refinement added {added:+.1f} percentage points on training rows."
    if search["kept"] is not None and (line := kind.guard_line(summary)):
        yield line
    elif search["kept"] == 0:
        start = "the unsearched one" if summary["unsearched"] else "the baseline logistic fit"
        start = "its start" if search["resumed"] else start
        yield f"The guard kept none of the search's move: the model is {start}."
    elif search["kept"]:
        yield f"The guard kept {search['kept']:.0%} of the search's move."


def search_notes(summary: Summary) -> Iterator[str]:
    """What a user may want to act on."""
    if not (search := summary["search"]):
        return
    yield from search["notes"]
    if summary["settings"]["model"] == Settings.model and not summary["formulas"]:
        yield f"Other kinds of model may do better: {option('model', 'auto')} tries each."
    if search["interrupted"]:
        yield "Interrupted: this is the best model so far, and the guard did not check it."


def comparison_table(summary: Compared) -> list[list[str]]:
    target = target_of(summary)

    def cells(method: dict[str, Any], measure: str) -> list[str]:
        if method[measure] is None:
            return ["failed", ""]
        error, difference = method[f"{measure}_se"], method["difference"][measure]
        rate = f"{100 * method[measure]:.1f}" + ("" if error is None else f" ± {100 * error:.1f}")
        differs = difference and any(difference["interval"])
        return [rate, percentage_points(difference) if differs else ""]

    against = f"against {kind_of(summary['settings']['model']).unsearched_name or 'logistic'}"
    header = [text for m in target.measures for text in (target.measure_name(m), against)]
    return [["Method", *header]] + [
        [name, *(cell for measure in target.measures for cell in cells(method, measure))]
        for name, method in summary["methods"].items()
    ]


def comparison_lines(summary: Compared) -> Iterator[str]:
    target = target_of(summary)
    others = {name: method for name, method in summary["methods"].items() if name != "logistic"}
    baseline = kind_of(summary["settings"]["model"]).unsearched_name
    baseline = f"the {baseline}" if baseline else "logistic regression"
    phrases = {
        "better": f"better than {baseline}",
        "worse": f"worse than {baseline}",
        "noise": f"the difference from {baseline} is only noise",
    }
    for measure in target.measures:
        for finding, phrase in phrases.items():
            found = [
                n
                for n, m in others.items()
                if (m["difference"][measure] or {}).get("finding") == finding
            ]
            if found:
                yield f"{target.measure_name(measure)}, {phrase}: {', '.join(found)}."
    for name, method in summary["methods"].items():
        yield from (f"{name} failed on {failure}" for failure in method["failures"])
        if notes := method["notes"]:
            more = f" ({len(notes) - 1} more in the JSON summary.)" if len(notes) > 1 else ""
            yield f"{name}, {notes[0]}{more}"
