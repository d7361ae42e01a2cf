"""What each seed and each phase of a search on weights reaches on the held-out rows."""

from typing import Any

from evoroc.models.base import scores_of
from evoroc.models.formulas.model import extended
from evoroc.roc.curve import Curve
from evoroc.roc.sample import Sample
from evoroc.tables.table import Table
from evoroc.training.learning import Learnt


def with_held_out_rates(learnt: Learnt, table: Table, sample: Sample) -> dict[str, dict[str, Any]]:
    """The summary's `stages`. These rates are only shown: nothing is chosen by them."""
    stages, target = dict(learnt.optimised.stages), learnt.settings.target
    for name, scores in scores_of(learnt.stages, extended(table, learnt.found.formulas)).items():
        rates = target.kind.rates_across_ties(Curve.of(scores, sample))
        by_name = dict(zip(("ca_at_cr", "cr_at_ca"), rates, strict=True))
        stages[name] = stages[name] | {"holdout": {m: float(by_name[m]) for m in target.measures}}
    return stages
