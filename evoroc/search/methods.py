"""The table of methods. Each moves a trial's best weights toward the target."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from evoroc.genetic.evaluation import values_of
from evoroc.genetic.genomes.weights import MovingWeights
from evoroc.gradient.constrained import RIDGE_FACTORS, SETTLED, Lagrangian, multiplier_rounds
from evoroc.gradient.descent import Round
from evoroc.gradient.reweighting import in_the_gap, not_needed, reweighting_rounds
from evoroc.gradient.smooth import REFINE_TEMPERATURES, SEED_TEMPERATURES, smooth_rounds
from evoroc.gradient.squared_error import fit_std, std_ridge
from evoroc.runtime.threads import on_threads
from evoroc.search.trial import SEEDING_ENDS
from evoroc.search.weight_trial import WeightTrial
from evoroc.settings import EVALUATIONS
from evoroc.wording import option

SEED_ROUNDS = 4
SEED_RIDGE_FACTOR = 30.0
SEED_STEPS = 10


def logistic(trial: WeightTrial) -> Iterator[Round]:
    yield Round(trial.logistic.weights)


def std(trial: WeightTrial) -> Iterator[Round]:
    saved = None if trial.start is None else trial.origin
    yield Round(fit_std(trial.rows, trial.logistic, saved)[:-1])


def reweighted(name: str, trial: WeightTrial, short: bool = False) -> Iterator[Round]:
    rows, settings = trial.rows, trial.settings
    rule = (in_the_gap, settings.kappa_e) if name == "emphasis" else (not_needed, settings.kappa_d)
    yield Round(trial.origin[:-1])
    ridge = std_ridge(rows, trial.logistic)
    rounds = reweighting_rounds(rows, trial.aim, trial.origin, ridge, *rule)
    yield from islice(rounds, SEED_ROUNDS if short else settings.rounds)


def constrained(trial: WeightTrial, short: bool = False) -> Iterator[Round]:
    rows, settings = trial.rows, trial.settings
    lagrangian = Lagrangian(rows, trial.aim, settings.beta, settings.mu)
    updates, steps = (SEED_ROUNDS, SEED_STEPS) if short else (settings.rounds, 50)
    yield Round(trial.origin[:-1])
    for factor in (SEED_RIDGE_FACTOR,) if short else RIDGE_FACTORS:
        ridge = factor * std_ridge(rows, trial.logistic)
        rounds = multiplier_rounds(lagrangian, trial.origin, ridge, settings.nu, steps)
        for update, (parameters, excess) in enumerate(islice(rounds, updates), start=1):
            unsettled = update == updates and abs(excess) > SETTLED
            note = (
                f"The multiplier did not settle in {updates} rounds at {factor:g} times std's "
                f"ridge: the smooth constraint is off by {excess:+.3f}. "
                f"Raise {option('rounds')} or {option('mu')}."
            )
            yield Round(parameters[: rows.features], note if unsettled else "")


def smooth(
    trial: WeightTrial, start: np.ndarray, temperatures: tuple[float, ...]
) -> Iterator[Round]:
    balanced = trial.settings.fitness != "count"
    return smooth_rounds(trial.rows, trial.aim, start, temperatures, balanced)


SEED_METHODS: dict[str, Callable[[WeightTrial], Iterator[Round]]] = {
    "logistic": logistic,
    "emphasis": partial(reweighted, "emphasis", short=True),
    "deemphasis": partial(reweighted, "deemphasis", short=True),
    "constrained": partial(constrained, short=True),
    "smooth": lambda trial: smooth(trial, trial.logistic.weights, SEED_TEMPERATURES),
}


def _best_round(trial: WeightTrial, name: str) -> np.ndarray:
    rounds = []
    for weights, _ in SEED_METHODS[name](trial):
        rounds.append(trial.rows.unit_spread(weights))
        if trial.should_stop(SEEDING_ENDS):
            break
    gaps = np.nan_to_num(values_of(trial.fitness, np.array(rounds)), nan=np.inf, posinf=np.inf)
    return rounds[gaps.argmin()]


def seeds(trial: WeightTrial) -> np.ndarray:
    """The GA's starting vectors: each seed method's best round, at one spread."""
    rows, settings = trial.rows, trial.settings
    if trial.starts is not None:
        trial.seed([("start", trial.starts[0])])
        return trial.starts
    if trial.start is not None:
        trial.milestones["start"] = trial.start
        return trial.start[None]
    if settings.init == "random":
        rng = np.random.default_rng([settings.seed, 2])
        count = min(settings.population, settings.evaluations or EVALUATIONS)
        return rng.normal(0, rows.features**-0.5, (count, rows.features))
    bests = on_threads(partial(_best_round, trial), settings.seeds, settings.threads or 1)
    return trial.seed(zip(settings.seeds, bests, strict=True))


def genetic(trial: WeightTrial, share_of_time: float) -> None:
    starts = seeds(trial)
    genome = MovingWeights(starts, trial.rows.signs, trial.settings.population)
    trial.evolve(genome, starts, share_of_time)


def _by_rounds(name: str, rounds: Callable[[WeightTrial], Iterator[Round]]) -> "Method":
    return lambda trial, share_of_time: trial.follow(name, rounds(trial), share_of_time)


Method = Callable[[WeightTrial, float], None]
METHODS: dict[str, Method] = {
    "ga": genetic,
    "logistic": _by_rounds("logistic", logistic),
    "std": _by_rounds("std", std),
    "emphasis": _by_rounds("emphasis", partial(reweighted, "emphasis")),
    "deemphasis": _by_rounds("deemphasis", partial(reweighted, "deemphasis")),
    "constrained": _by_rounds("constrained", constrained),
}
TAKE_A_START = ("ga", "std", "emphasis", "deemphasis", "constrained")


def run_method(trial: WeightTrial) -> None:
    method = partial(METHODS[trial.settings.method], trial)
    trial.run(method, lambda: smooth(trial, trial.best, REFINE_TEMPERATURES))
