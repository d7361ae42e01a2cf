"""A scorecard: one CASE for each column."""

from collections.abc import Sequence

import numpy as np

from evoroc.models.scorecard.bins import Binned, Groups, Ranges
from evoroc.models.scorecard.model import Scale, Scorecard
from evoroc.sql.inputs import Inputs
from evoroc.sql.layout import Part, Reason, case
from evoroc.tables.words import MISSING_KEY

FIELDS: dict[type, str] = {
    Scorecard: "columns scale",
    Scale: "base_score base_odds pdo",
    Ranges: "column missing keys key_bins cuts holds",
    Groups: "column missing keys key_bins names other",
}


def parts(scorecard: Scorecard, weights: Sequence[float], inputs: Inputs) -> list[Part]:
    return [
        Part(f"{binned.column} part", _lookup(binned, own, inputs), "minus its points")
        for binned, own in scorecard.by_column(weights)
    ]


def reasons(scorecard: Scorecard, weights: Sequence[float], inputs: Inputs) -> list[Reason]:
    return [
        Reason(inputs.dialect.text(binned.column), _lookup(binned, own - own.min(), inputs))
        for binned, own in scorecard.by_column(weights)
    ]


def _lookup(binned: Binned, amounts: np.ndarray, inputs: Inputs) -> str:
    """The amount of a row's bin."""
    texts, branches = [str(int(amount)) for amount in amounts], []
    if isinstance(binned, Groups):
        for bin in range(binned.size):
            listed = [(binned.keys[place], binned.names[place]) for place in binned.places_in(bin)]
            listed += [(MISSING_KEY, "missing")] * (bin == binned.missing)
            if bin != binned.other:
                keys, names = zip(*listed, strict=True)
                branches.append((inputs.is_one_of(binned.column, keys, names), texts[bin]))
        return case(branches, texts[binned.other])
    for bin in sorted(set(binned.key_bins) - {binned.missing}):
        codes = [binned.keys[place] for place in binned.places_in(bin)]
        branches.append((inputs.is_one_of(binned.codes_column, codes, codes), texts[bin]))
    value, number = inputs.number(binned.column, binned.cuts), inputs.dialect.number
    branches.append((f"{value} IS NULL", texts[binned.missing]))
    branches += [(f"{value} <= {number(cut)}", texts[bin]) for bin, cut in enumerate(binned.cuts)]
    return case(branches, texts[len(binned.cuts)])
