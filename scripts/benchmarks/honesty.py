"""How often evoroc is fooled by synthetic tables whose truth is known."""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from impact_coverage import SCENARIOS, impact_coverage, period_coverage
from joblib import Parallel, delayed
from markdown_tables import markdown
from noise import OPTIONS, is_fooled
from scipy.optimize import brentq
from scipy.stats import norm

import evoroc
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.champion import compare_with
from evoroc.models.registry import MODELS
from evoroc.roc.guarantee import upper_bound
from evoroc.roc.sample import Sample

TARGET = evoroc.Target(ca=0.5, cr=0.9)
COLUMNS = 6
GROUPS = 200
MOST_FOOLED, BATCH, MOST_RUNS = 0.08, 40, 400
LEAST_COVERED = 0.93
PARTS = ("options", "relatives", "coverage", "impact", "periods", "advice")

Noise = tuple[pd.DataFrame, np.ndarray, dict[str, Any]]


def repeated_ids(rng: np.random.Generator) -> Noise:
    """600 customers with five monthly rows, which hardly differ. Each label is a coin flip."""
    customer = np.arange(600).repeat(5)
    values = rng.normal(size=(600, COLUMNS))[customer] + rng.normal(0, 0.05, (3000, COLUMNS))
    frame = pd.DataFrame(values).add_prefix("x").assign(customer=[f"C{c}" for c in customer])
    return frame, (rng.random(600) < 0.5)[customer], {"id": "customer"}


def copied_positives(rng: np.random.Generator) -> Noise:
    """5,000 rows of noise, whose 60 positives are each copied four times."""
    rows = rng.permutation(np.r_[np.arange(5000), np.arange(60).repeat(4)])
    return pd.DataFrame(rng.normal(size=(5000, COLUMNS))[rows]).add_prefix("x"), rows < 60, {}


def false_claims(table: Callable[[np.random.Generator], Noise], model: str, runs: int) -> str:
    """The runs that claim either kind of gain, and those whose model is said to beat chance."""
    warnings.simplefilter("ignore", evoroc.InputWarning)
    gains = useful = 0
    for seed in range(runs):
        X, y, roles = table(np.random.default_rng(seed))
        summary = evoroc.fit(X, y, model=model, seed=seed, threads=1, **roles).summary
        claims = (summary["gain"], summary["search_gain"])
        gains += any(claim and claim["finding"] == "gain" for claim in claims)
        useful += summary["headline"]["tone"] != "useless"
    return f"{gains / runs:.0%} ({useful / runs:.0%})"


def fooled_runs(model: str, options: str) -> tuple[int, int]:
    """Of how many. Runs are added until they bound the share below the limit, or are many."""
    warnings.simplefilter("ignore", evoroc.InputWarning)
    fooled = runs = 0
    while runs < MOST_RUNS and (not runs or upper_bound(fooled, runs, 0.05) > MOST_FOOLED):
        fooled += sum(is_fooled(model, options, seed) for seed in range(runs, runs + BATCH))
        runs += BATCH
    return fooled, runs


def business_options(models: list[str]) -> bool:
    """Whether every pair of a model and its options is shown to be within the limit."""
    pairs = [(model, options) for model in reversed(models) for options in OPTIONS]
    found = dict(zip(pairs, Parallel(-1)(delayed(fooled_runs)(*p) for p in pairs), strict=True))
    table = {m: {o: "{} of {}".format(*found[m, o]) for o in OPTIONS} for m in models}
    print(markdown(pd.DataFrame(table)))
    fooled, runs = np.array(list(found.values())).T
    worst = max(float(upper_bound(k, n, 0.05)) for k, n in found.values())
    print(
        f"\nIn all, {fooled.sum()} of {runs.sum()}. The highest 95% bound is {worst:.1%}.\n",
        flush=True,
    )
    return worst <= MOST_FOOLED


@dataclass(frozen=True)
class Population:
    """Two models' normal scores for groups of rows. 30% of the rows are positive."""

    sizes: Callable[[np.random.Generator, int], np.ndarray]
    shared: float = 0.9  # of the noise's variance, within a group
    label_by_group: bool = True
    size_effect: float = 0.0  # on the score, for each factor of e in a group's size

    def sample(self, rng: np.random.Generator) -> Scored:
        sizes = self.sizes(rng, GROUPS).astype(int)
        groups = np.arange(GROUPS).repeat(sizes)
        common, own = rng.normal(size=(2, GROUPS))[:, groups], rng.normal(size=(2, len(groups)))
        noise, other = self.shared**0.5 * common + (1 - self.shared) ** 0.5 * own
        draws = rng.random(GROUPS)[groups] if self.label_by_group else rng.random(len(groups))
        positive, shift = draws < 0.3, self.size_effect * np.log(sizes)[groups]
        scores = {
            "model": shift + noise + positive,
            "baseline": shift + 0.8 * noise + 0.6 * other + 0.8 * positive,
        }
        return Scored(scores, Sample(positive, groups), TARGET)

    @cached_property
    def _rows_by_size(self) -> tuple[np.ndarray, np.ndarray]:
        sizes, counts = np.unique(self.sizes(np.random.default_rng(0), 10**6), return_counts=True)
        return sizes, sizes * counts

    def above(self, threshold: float) -> float:
        """The true share of negatives' scores. Positives' lie higher by a model's separation."""
        sizes, rows = self._rows_by_size
        return np.average(norm.sf(threshold - self.size_effect * np.log(sizes)), weights=rows)

    def rates(self, separation: float) -> dict[str, float]:
        tenth, half = (brentq(lambda t, s=s: self.above(t) - s, -9, 9) for s in (0.1, 0.5))
        ca_at_cr, cr_at_ca = self.above(tenth - separation), 1 - self.above(half + separation)
        return {"ca_at_cr": ca_at_cr, "cr_at_ca": cr_at_ca}


def log_normal(rng: np.random.Generator, groups: int) -> np.ndarray:
    return np.ceil(rng.lognormal(1, 1.5, groups)).clip(1, 500)


POPULATIONS = {
    "five rows each": Population(lambda _, groups: np.full(groups, 5)),
    "log-normal sizes": Population(log_normal),
    "the same, with a label for each row": Population(log_normal, label_by_group=False),
    "the same, with identical rows in a group": Population(log_normal, shared=1),
    "the same, where large groups score higher": Population(log_normal, size_effect=0.3),
    "Pareto sizes": Population(lambda rng, n: np.ceil(rng.pareto(1, n)).clip(1, 500)),
    "5% have 300 rows, the rest one": Population(lambda rng, n: 1 + 299 * (rng.random(n) < 0.05)),
}


def coverage(population: Population, samples: int) -> dict[str, float]:
    """For each figure, the share of samples whose 95% interval holds its true value."""
    rng, covered, rates = np.random.default_rng(0), Counter[str](), population.rates(1)
    gain = sum(rates[name] - rate for name, rate in population.rates(0.8).items()) / len(rates)
    for _ in range(samples):
        rows = population.sample(rng)
        threshold = rows.threshold("model")
        ca, cr = population.above(threshold - 1), 1 - population.above(threshold)
        truth = rates | {"ca": ca, "cr": cr, "flagged": 0.3 * ca + 0.7 * (1 - cr), "gain": gain}
        truth["precision"] = 0.3 * ca / truth["flagged"]
        intervals = rows.block_with_intervals("model", threshold)["intervals"]
        intervals["gain"] = rows.gain("baseline")["interval"]
        for name, (low, high) in intervals.items():
            covered[name] += bool(low <= truth[name] <= high)
    return {name: count / samples for name, count in covered.items()}


CHAMPIONS = {
    "a score nearly as good": (1.3, None),
    "as good a score": (1.5, None),
    "a much weaker score": (0.5, None),
    "a grade with three values": (1.3, (0, 1)),
}


def champion_coverage(
    separation: float, grades: tuple[float, ...] | None, samples: int
) -> dict[str, float]:
    """At a contact share of 10%, on 2,000 rows with 10% positive. The model's separation is 1.5."""

    def flagged(threshold: np.ndarray, separation: float) -> np.ndarray:
        return 0.1 * norm.sf(threshold - separation) + 0.9 * norm.sf(threshold)

    def caught(separation: float, cuts: np.ndarray) -> float:
        cuts = cuts[::-1]
        return np.interp(0.1, [0, *flagged(cuts, separation)], [0, *norm.sf(cuts - separation)])

    rng, fine, counts = np.random.default_rng(0), np.linspace(-5, 5, 10_001), Counter[str]()
    truth = caught(1.5, fine) - caught(separation, np.array(grades) if grades else fine)
    for _ in range(samples):
        positive, (shared, first, second) = (
            rng.random(2000) < 0.1,
            rng.normal(0, 0.5**0.5, (3, 2000)),
        )
        ours, theirs = shared + first + 1.5 * positive, shared + second + separation * positive
        rows = Scored({"model": ours}, Sample(positive), evoroc.Target(contact=0.1))
        result = compare_with(rows, "old", np.digitize(theirs, grades) if grades else theirs).result
        counts["covered"] += bool(result["interval"][0] <= truth <= result["interval"][1])
        counts["gain claimed"] += result["finding"] == "gain"
    return {"true gain": truth} | {name: count / samples for name, count in counts.items()}


ADVISED = (evoroc.Target(contact=0.1), evoroc.Target(cr=0.9), evoroc.Target(precision=0.6), TARGET)
CHANGES = {"no change": (0, 1.5), "all scores higher": (0.5, 1.5), "a weaker signal": (0, 0.8)}


def recommendations(target: evoroc.Target, runs: int) -> dict[str, str]:
    """How often `evaluate` says keep, move and retrain. Each table has 5,000 rows, 20% positive."""
    warnings.simplefilter("ignore", evoroc.InputWarning)
    rng, said = np.random.default_rng(0), {name: Counter[str]() for name in CHANGES}

    def table(shift: float, separation: float) -> tuple[np.ndarray, np.ndarray]:
        y = rng.random(5000) < 0.2
        return (rng.normal(size=5000) + separation * y + shift)[:, None], y

    for _ in range(runs):
        model = evoroc.fit(*table(0, 1.5), target=target, method="logistic", threads=1).model
        for name, change in CHANGES.items():
            said[name][model.evaluate(*table(*change)).summary["recommendation"]["action"]] += 1
    actions = ("keep", "move threshold", "retrain")
    return {name: " / ".join(str(own[action]) for action in actions) for name, own in said.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="of each model on each table")
    parser.add_argument("--samples", type=int, default=400, help="for each row of coverage")
    parser.add_argument("--models", nargs="+", default=[*MODELS, "auto"])
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    options = parser.parse_args()
    honest = "options" not in options.parts or business_options(options.models)
    if options.runs and "relatives" in options.parts:
        kinds = [model for model in options.models if model in MODELS]
        claims = {
            table.__name__.replace("_", " "): Parallel(-1)(
                delayed(false_claims)(table, model, options.runs) for model in kinds
            )
            for table in (repeated_ids, copied_positives)
        }
        print(markdown(pd.DataFrame(claims, kinds)), end="\n\n", flush=True)
    if options.samples and "coverage" in options.parts:
        covered = {name: coverage(own, options.samples) for name, own in POPULATIONS.items()}
        print(markdown((100 * pd.DataFrame(covered).T).round(1)), end="\n\n")
        covered = {
            name: champion_coverage(*own, options.samples) for name, own in CHAMPIONS.items()
        }
        print(markdown((100 * pd.DataFrame(covered).T).round(1)))
    if options.samples and "impact" in options.parts:
        covered = {
            name: impact_coverage(own, 5 * options.samples) for name, own in SCENARIOS.items()
        }
        print(markdown((100 * (found := pd.DataFrame(covered).T)).round(1)), end="\n\n")
        if found["covered"].min() < LEAST_COVERED:
            raise SystemExit(f"The impact ratio's interval covers under {LEAST_COVERED:.0%}.")
    if options.samples and "periods" in options.parts:
        sizes = {"300 rows": (300, 1), "3,000 rows": (3000, 1), "600 groups of 5": (3000, 5)}
        covered = {name: period_coverage(*own, 5 * options.samples) for name, own in sizes.items()}
        print(markdown((100 * pd.DataFrame(covered).T).round(1)))
    if options.runs and "advice" in options.parts:
        found = pd.DataFrame({str(t): recommendations(t, options.runs) for t in ADVISED})
        print(markdown(found.T))
    if not honest:
        raise SystemExit(f"Noise may fool some model in over {MOST_FOOLED:.0%} of its runs.")


if __name__ == "__main__":
    main()
