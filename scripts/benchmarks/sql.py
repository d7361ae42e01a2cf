"""Every kind of model on the public tables: exported SQL against Python, on three engines."""

import argparse
import sys
import warnings
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import TABLES, load
from sql_engines import DIALECTS, Columns, Engine, started

import evoroc
from evoroc.model import Model

TOLERANCE = 1e-8
KINDS: dict[str, dict[str, Any]] = {
    "card": {"model": "points"},
    "card with formulas": {"model": "points", "formulas": 3},
    "linear": {"model": "linear"},
    "additive": {"model": "additive"},
    "additive with formulas": {"model": "additive", "formulas": 3},
    "blend": {"model": "blend"},
}
TYPES = {"i": "BIGINT", "f": "DOUBLE PRECISION", "b": "BOOLEAN"}


def typed(frame: pd.DataFrame) -> Columns:
    """As pandas read them, so text keeps its own capitals, spaces and words for missing."""
    cells = frame.astype(object).where(frame.notna(), None)
    return {c: (TYPES.get(frame[c].dtype.kind, "TEXT"), cells[c].tolist()) for c in frame}


def compared(model: Model, new: pd.DataFrame, engine: Engine) -> dict[str, float]:
    sql = model.sql(dialect=engine.dialect, table="customers", id="row")
    found = engine.run(f'{sql} ORDER BY "row"')
    expected = {"score": model.scores(new), "probability": model.probabilities(new)}
    errors = [np.array(found[name], float) - expected[name] for name in expected]
    return {
        "error": np.nan_to_num(np.abs(errors), nan=np.inf).max(),
        "flags": (np.array(found["flag"]) != model.flags(new)).sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--rows", type=int, default=5000, help="scored; 60%% of them train")
    asked, results = parser.parse_args(), []
    warnings.simplefilter("ignore", evoroc.InputWarning)
    with ExitStack() as stack:
        engines = [stack.enter_context(started(dialect)) for dialect in DIALECTS]
        for name in asked.tables:
            X, y = load(name, asked.rows)
            seen = X.sample(frac=0.6, random_state=0).index
            for engine in engines:
                engine.load("customers", typed(X.assign(row=range(len(X)))))
            for kind, options in KINDS.items():
                run = evoroc.fit(X.loc[seen], y[seen], method="logistic", threads=1, **options)
                for engine in engines:
                    result = {"table": name, "kind": kind, "engine": engine.dialect}
                    result |= {"formulas": len(run.summary["formulas"]), "rows": len(X)}
                    results.append(result | compared(run.model, X, engine))
                    print(*results[-1].values(), file=sys.stderr, flush=True)
    every = pd.DataFrame(results)
    errors = every.pivot_table("error", "kind", "engine", "max", sort=False)
    print(markdown(errors.map("{:.0e}".format)))
    with_formulas = (every["formulas"] > 0).sum() // len(DIALECTS)
    print(f"\n{every['flags'].sum()} of {every['rows'].sum():,} flags differ.", end=" ")
    print(f"{with_formulas} of {len(every) // len(DIALECTS)} models hold formulas.")
    sys.exit(int(every["error"].max() > TOLERANCE or every["flags"].any()))


if __name__ == "__main__":
    main()
