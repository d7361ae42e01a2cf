"""What a floor on the impact ratio costs: the catch against the ratio, on the inner folds."""

import math
from collections.abc import Sequence

import numpy as np

from evoroc.evaluation.trade import Trade, TradePoint
from evoroc.models.space import Choice, Space
from evoroc.roc.sample import Sample
from evoroc.runtime.deadline import overdue, within_share
from evoroc.search.expected import curve_of, ranked
from evoroc.search.floor import Floor
from evoroc.search.monitor import Monitor
from evoroc.settings import INNER_FOLDS, Settings
from evoroc.tables.table import Table
from evoroc.wording import option

STEPS = (0.3, 0.6, 0.9)  # the other floors, as shares of the way from the unconstrained ratio to 1
APART = 0.1  # of that way: a floor nearer than this to the user's would show nothing new
LEAST_WAY = 0.01


def trade_of(
    space: Space,
    free: Choice,
    chosen: Choice,
    table: Table,
    floor: Floor,
    settings: Settings,
    monitor: Monitor,
) -> Trade:
    """`free` is the guard's choice, and `chosen` the same after `to_floor`."""
    scores = space.training_scores({"": space.fitted(chosen.genome)}, table)[""]
    ratio = floor.ratio_of([ranked(scores, floor.sample)], [floor.sample])
    trade = Trade(floor=floor.ratio, ratio=ratio, reached=ratio >= floor.ratio, models=[])
    if space.folds is None:
        return trade
    samples = [floor.sample.take(space.folds.unseen_rows(fold)) for fold in range(INNER_FOLDS)]

    def add(ratio: float | None, left: int, genomes: Sequence[np.ndarray] = ()) -> None:
        if not genomes and (monitor.stop.is_set() or overdue()):
            return
        with within_share(1 / left):
            unwatched = Monitor(stop=monitor.stop)
            genomes = genomes or space.in_folds_under(ratio, free, floor, settings, unwatched)
        if not monitor.stop.is_set():
            scores = [space.fold_scores(own, fold) for fold, own in enumerate(genomes)]
            trade["models"].append(_point(ratio, list(zip(scores, samples, strict=True)), floor))
        monitor.report(1 / left)

    add(None, len(STEPS) + 2)
    add(floor.ratio, len(STEPS) + 1, chosen.in_folds)
    if len(trade["models"]) == 2 and (way := 1 - trade["models"][0]["ratio"]) > LEAST_WAY:
        for place, step in enumerate(STEPS):
            if abs((other := round(1 - way * (1 - step), 3)) - floor.ratio) > APART * way:
                add(other, len(STEPS) - place)
    trade["models"].sort(key=lambda point: point["floor"] or 0)
    return trade


def _point(ratio: float | None, folds: list[tuple[np.ndarray, Sample]], floor: Floor) -> TradePoint:
    read = floor.cut_off.kind.rates_across_ties
    ca, cr = np.mean([read(curve_of(*fold)) for fold in folds], axis=0).tolist()
    return TradePoint(
        floor=ratio,
        ratio=floor.ratio_of([ranked(*fold) for fold in folds], [sample for _, sample in folds]),
        ca_at_cr=None if np.isnan(ca) else ca,
        cr_at_ca=None if np.isnan(cr) else cr,
        chosen=ratio == floor.ratio,
    )


def out_of_reach(trade: Trade) -> list[str]:
    if trade["reached"]:
        return []
    best = math.floor(trade["ratio"] * 1000) / 1000
    return [
        f"{option('min_impact_ratio', trade['floor'])} is out of reach: the best impact ratio that "
        f"was found on the training rows is {best:.3f}, and this model has it. Lower the floor, "
        f"ease the target, or try another {option('model')}."
    ]
