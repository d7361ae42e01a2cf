"""What scoring one candidate rule set costs: evoroc's whole fitness, beside plain NumPy."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import load

import evoroc
from evoroc.models.questions.steering import Steering
from evoroc.models.rules.bins import RuleBins, rules_in
from evoroc.models.rules.options import CONDITIONS, RULES
from evoroc.models.rules.trial import RuleRows
from evoroc.roc.sample import Sample
from evoroc.settings import Roles
from evoroc.tables.examples import examples_of
from evoroc.tables.sources.frames import FrameTable

BATCH, REPEATS = 256, 5
TARGET = evoroc.Target(cr=0.9)


def in_numpy(sets: list[list[list[np.ndarray]]], labels: np.ndarray) -> list[tuple[int, float]]:
    """Each condition's Boolean column is ready, which is NumPy's best case."""
    found = []
    for rules in sets:
        flagged = np.logical_or.reduce([np.logical_and.reduce(rule) for rule in rules])
        found.append((int(np.count_nonzero(flagged)), float(flagged @ labels)))
    return found


def microseconds(task: Callable[[], object]) -> float:
    """Of CPU time, for a candidate."""
    task()
    began = time.process_time()
    for _ in range(REPEATS):
        task()
    return 1e6 * (time.process_time() - began) / REPEATS / BATCH


def kernel_table(tables: list[str], most_rows: int) -> str:
    lines = {}
    for name in tables:
        X, y = load(name, most_rows)
        frame = X.assign(outcome=y)
        raw = FrameTable(name, list(frame), [frame[column] for column in frame])
        examples = examples_of(raw, Roles(label="outcome"), None)
        bins = RuleBins.for_rules(examples.table, {}, Steering())
        labels = examples.positive * 1.0
        rows = RuleRows(
            bins, Sample(examples.positive), labels, (RULES, CONDITIONS), TARGET, TARGET
        )
        sets = rows.genome(RULES).sample(BATCH, np.random.default_rng(0))
        columns = [[[bins.holds(c) for c in rule if c[1]] for rule in rules_in(s)] for s in sets]
        theirs = microseconds(partial(in_numpy, columns, labels.astype(np.float32)))
        ours = microseconds(partial(rows.fitness(TARGET), sets))
        lines[name] = {
            "Rows": len(y),
            "NumPy, µs": theirs,
            "evoroc, µs": ours,
            "Times": theirs / ours,
        }
    return markdown(pd.DataFrame(lines).T.map(lambda figure: f"{figure:,.1f}".removesuffix(".0")))
