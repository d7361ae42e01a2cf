"""The paper's experiment, as `evoroc compare` runs it, on both stand-ins and the public tables."""

from collections import Counter

import numpy as np
import pandas as pd
from markdown_tables import markdown
from public_tables import TABLES, path_of

from evoroc.settings import COMPARE_FOLDS, Roles, Source
from evoroc.tables.examples import read_examples
from evoroc.tables.synthetic import synthetic_examples
from evoroc.training.comparison import MEASURES, CrossValidation, compare
from evoroc.training.options import settings_of

STAND_INS = ("set1", "set2")


def comparison_on(name: str) -> CrossValidation:
    if name in STAND_INS:
        examples = synthetic_examples(name, Roles())
    else:
        roles = Roles(label=TABLES[name].label, positive=TABLES[name].positive)
        examples = read_examples(Source(path_of(name)), roles)
    return compare(examples, settings_of({}), COMPARE_FOLDS, lambda _: None)


def held_out(comparisons: dict[str, CrossValidation], measure: str) -> str:
    """Logistic regression's rate, then each method's difference; starred beyond noise."""
    cells, differences = {}, {}
    for name, comparison in comparisons.items():
        methods = dict(comparison.summary["methods"])
        base = methods.pop("logistic")
        row = {"logistic": f"{100 * base[measure]:.1f} ± {100 * base[f'{measure}_se']:.1f}"}
        found = {method: own["difference"][measure] for method, own in methods.items()}
        for method, difference in found.items():
            star = "" if difference["finding"] == "noise" else r"\*"
            row[method] = f"{round(100 * difference['estimate'], 1) + 0:+.1f}{star}"
        cells[f"synthetic {name}" if name in STAND_INS else name] = row
        differences[name] = {method: 100 * d["estimate"] for method, d in found.items()}
    public = pd.DataFrame(differences)[list(TABLES)]
    cells["**public, mean**"] = {"logistic": ""} | dict(public.mean(axis=1).map("{:+.1f}".format))
    cells["**public, median**"] = {"logistic": ""} | dict(
        public.median(axis=1).map("{:+.1f}".format)
    )
    return markdown(pd.DataFrame(cells).T)


def on_training_rows(comparisons: dict[str, CrossValidation]) -> str:
    """In how many of the public tables' folds each method ends fitter than it began."""
    outcomes: dict[str, Counter[str]] = {}
    for name in TABLES:
        ends = {(r.method, r.fold): r.history for r in comparisons[name].results}
        for (method, fold), history in ends.items():
            if method in ("std", "logistic", "ga-paper"):
                continue
            seeds = [record for record in history if record["phase"] == "seeding"]
            begin = {"ga": seeds, "ga-refined": ends["ga", fold]}.get(method, ends["std", fold])
            change = int(np.sign(history[-1]["best"] - begin[-1]["best"]))
            outcomes.setdefault(method, Counter())[("equal", "less fit", "fitter")[change]] += 1
    table = pd.DataFrame(outcomes).reindex(["fitter", "equal", "less fit"])
    return markdown(table.fillna(0).astype(int))


if __name__ == "__main__":
    comparisons = {name: comparison_on(name) for name in (*STAND_INS, *TABLES)}
    for measure in MEASURES:
        print(f"{measure}\n\n{held_out(comparisons, measure)}\n")
    print(on_training_rows(comparisons))
    results = [result for comparison in comparisons.values() for result in comparison.results]
    print("\nFailed folds:", sum(result.error is not None for result in results))
    print("Unsettled multipliers:", sum("not settle" in n for r in results for n in r.notes))
