"""Every kind of model on the public tables: exported SQL against Python, on six engines."""

import argparse
import sys
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import TABLES, load
from sql_engines import DIALECTS, advised, started, typed
from sql_optional_engines import OPTIONAL

import evoroc
from evoroc.model import Model
from evoroc.scoring.file import encode

TOLERANCE = 1e-8
ENGINES = [*DIALECTS, *OPTIONAL]
KINDS: dict[str, dict[str, Any]] = {
    "card": {"model": "points"},
    "card with formulas": {"model": "points", "formulas": 3},
    "scorecard": {"model": "scorecard"},
    "rules": {"model": "rules"},
    "linear": {"model": "linear"},
    "additive": {"model": "additive"},
    "additive with formulas": {"model": "additive", "formulas": 3},
    "blend": {"model": "blend"},
}


def kinds(X: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The most varied number plays the value, and its commonest plays a special code."""
    name = X.select_dtypes("number").nunique().idxmax()
    rules = {"value": name, "special": {name: [float(X[name].mode()[0])]}}
    return KINDS | {
        f"{kind} with a value and a code": KINDS[kind] | rules for kind in ("card", "additive")
    }


def fitted(X: pd.DataFrame, y: pd.Series, options: dict[str, Any], kept: Path | None) -> Model:
    """With a short search, since a better model would make no harder test."""
    if kept and kept.exists():
        return evoroc.load(kept)
    model = evoroc.fit(X, y, evaluations=500, threads=1, **options).model
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(encode(model._stored), encoding="utf-8")
    return model


def compared(model: Model, new: pd.DataFrame, engine: Any) -> dict[str, float]:
    sql, start = advised(model, engine, "customers", "row"), time.perf_counter()
    found = engine.run(f"{sql} ORDER BY 1")
    seconds = time.perf_counter() - start
    expected = {"score": model.scores(new), "probability": model.probabilities(new)}
    errors = [np.array(found[name], float) - expected[name] for name in expected]
    return {
        "error": np.nan_to_num(np.abs(errors), nan=np.inf).max(),
        "flags": (np.array(found["flag"]) != model.flags(new)).sum(),
        "seconds": seconds,
    }


def running(stack: ExitStack, dialects: list[str]) -> tuple[list[Any], list[str]]:
    """The engines that could be started, and a sentence for each of the others."""
    engines, absent = list[Any](), []
    for name in dialects:
        try:
            start: Any = OPTIONAL[name]() if name in OPTIONAL else started(name)
            engines.append(stack.enter_context(start))
        except FileNotFoundError as missing:
            absent.append(f"Not tested: {name}, since {missing}.")
            print(absent[-1], file=sys.stderr)
    if not engines:
        sys.exit("No engine could be started.")
    return engines, absent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    parser.add_argument("--engines", nargs="+", default=ENGINES, choices=ENGINES)
    parser.add_argument("--rows", type=int, default=5000, help="scored; 60%% of them train")
    parser.add_argument("--keep", type=Path, help="a folder of the models, to fit each only once")
    asked, results = parser.parse_args(), []
    warnings.simplefilter("ignore", evoroc.InputWarning)
    with ExitStack() as stack:
        engines, absent = running(stack, asked.engines)
        for name in asked.tables:
            X, y = load(name, asked.rows)
            seen = X.sample(frac=0.6, random_state=0).index
            for engine in engines:
                engine.load("customers", typed(X.assign(row=range(len(X)))))
            for kind, options in kinds(X.loc[seen]).items():
                kept = asked.keep / f"{name}, {kind}, {len(X)} rows.json" if asked.keep else None
                model = fitted(X.loc[seen], y[seen], options, kept)
                for engine in engines:
                    result = {"table": name, "kind": kind, "engine": engine.dialect}
                    result |= {"formulas": len(model._stored.formulas), "rows": len(X)}
                    results.append(result | compared(model, X, engine))
                    print(*results[-1].values(), file=sys.stderr, flush=True)
    every = pd.DataFrame(results)
    errors = every.pivot_table("error", "kind", "engine", "max", sort=False)
    print(markdown(errors.map(lambda error: f"{error:.0e}" if error else "0")))
    seconds = every.pivot_table("seconds", "kind", "engine", "max", sort=False)
    print(f"\nThe slowest statement, in seconds:\n\n{markdown(seconds.map('{:.1f}'.format))}")
    with_formulas = (every["formulas"] > 0).sum() // len(engines)
    print(f"\n{every['flags'].sum()} of {every['rows'].sum():,} flags differ.", end=" ")
    print(
        f"{with_formulas} of {len(every) // len(engines)} models hold formulas.", *absent, sep="\n"
    )
    sys.exit(int(every["error"].max() > TOLERANCE or every["flags"].any()))


if __name__ == "__main__":
    main()
