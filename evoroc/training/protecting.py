"""The groups of the protected columns, as training needs them."""

from dataclasses import replace

import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.groups import LEAST_ROWS, Grouping
from evoroc.roc.sample import Sample
from evoroc.scoring.fairness import ImpactRules
from evoroc.tables.parsing.dates import read_date
from evoroc.tables.schema import Column
from evoroc.tables.table import Examples
from evoroc.tables.words import fold
from evoroc.training.request import Request
from evoroc.wording import option, quoted


def impact_rules(examples: Examples, request: Request) -> ImpactRules | None:
    if not examples.protected:
        return None
    settings, columns = request.settings, [own.column for own in examples.protected]
    given = {fold(name): cuts for name, cuts in settings.kind_options.get("cuts") or ()}
    coded = {fold(str(name)) for name in request.roles.categorical}
    rules = (request.start and request.start.stored.evidence.impact) or ImpactRules(
        cuts={c.name: _cuts(c, given[fold(c.name)]) for c in columns if fold(c.name) in given},
        categorical=tuple(c.name for c in columns if fold(c.name) in coded),
    )
    if both := rules.cuts.keys() & rules.categorical:
        raise InputError(
            f"{quoted(min(both))} cannot have {option('cuts')} and be {option('categorical')}."
        )
    return ImpactRules(
        settings.min_impact_ratio, settings.favourable, rules.cuts, rules.categorical
    )


def _cuts(column: Column, cuts: tuple[float | str, ...]) -> tuple[float, ...]:
    kinds = {"date" if isinstance(cut, str) else "number" for cut in cuts}
    if kinds != {column.kind}:
        raise InputError(
            f"The {option('protected')} column {quoted(column.name)} is read as a {column.kind}, "
            f"so {option('cuts')} cannot cut it at {cuts[0]}. Cut numbers at numbers and dates at "
            "dates; each category is a group already."
        )
    return tuple(sorted({read_date(cut)[0] if isinstance(cut, str) else cut for cut in cuts}))


def with_groups(sample: Sample, examples: Examples, rules: ImpactRules | None) -> Sample:
    """With `protected` filled. A floor needs two groups in each column."""
    if rules is None:
        return sample
    groups = [Grouping.of(column, rules).judged for column in examples.protected]
    for protected, own in zip(examples.protected, groups, strict=True):
        if rules.floor and own.max() < 1:
            raise InputError(
                f"{option('min_impact_ratio')} compares groups of at least {LEAST_ROWS} rows, and "
                f"{quoted(protected.column.name)} has fewer than two in {examples.source}. Merge "
                "its small groups, or add rows."
            )
    return replace(sample, protected=np.column_stack(groups).astype(np.int16))
