"""The DEAP toolbox that a search breeds with: the genome's operators, or the user's."""

import inspect
import random
import re
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools

from evoroc.errors import InputError, InputWarning
from evoroc.genetic.genomes.genome import Genome, checked_children
from evoroc.genetic.population import Individual, Population
from evoroc.genetic.scores import Scores
from evoroc.genetic.selection import select_by_rank
from evoroc.wording import listed

Operators = dict[str, Callable[..., Any]]

# What DEAP's manual registers besides operators: how to make, score, copy and map individuals.
_EXTRAS = re.compile(
    r"_|clone|map|eval|fitness|compile|generate|update|migrate|feasible"
    r"|attr|expr|gene|init|ind|part|pop|swarm"
)
_MAKERS = ("random", "deap.tools.init", "numpy.random.mtrand")
_BY_SHARE = (tools.selRoulette, tools.selStochasticUniversalSampling)
_WHY_NOT_BY_SHARE = (
    "Selection in proportion to the fitness needs one that is positive and maximised, and evoroc "
    "minimises. Use tools.selTournament, or leave select out to choose by rank."
)
# Why a stock operator fails: by the attribute that it missed, or else by its name.
_REASONS = {
    "strategy": "Individuals have no strategy. Use cxBlend, cxTwoPoint or mutGaussian.",
    "crowding_dist": "It needs several objectives. For one, use selTournament.",
    "cxMessyOnePoint": "It changes a genome's length, which is fixed. Use cxOnePoint.",
    "selTournamentDCD": "It needs four members or more. Keep more, or use selTournament.",
    **{select.__name__: _WHY_NOT_BY_SHARE for select in _BY_SHARE},
}
_global_random_lock = threading.RLock()


class Breeder:
    """Select, mate and mutate, each for a whole batch. `operators` replace the genome's own."""

    def __init__(
        self, genome: Genome, bias: float, rng: np.random.Generator, operators: Operators
    ) -> None:
        self._genome, self.toolbox = genome, base.Toolbox()
        self.toolbox.register("select", select_by_rank, bias=bias, rng=rng)
        self.toolbox.register("mate", lambda mothers, fathers: genome.mate(mothers, fathers, rng))
        self.toolbox.register("mutate", lambda children: genome.mutate(children, rng))
        for name, operator in operators.items():
            self.toolbox.register(name, _FOR_A_BATCH[name], partial(_explained, name, operator))

    def breed(self, population: Population, count: int) -> np.ndarray:
        mothers, fathers = self.toolbox.select(population, count)
        mated = self.toolbox.mate(mothers, fathers)
        return self.mutate(checked_children(self._genome, mated, fathers, "mate"))

    def mutate(self, children: np.ndarray) -> np.ndarray:
        return checked_children(self._genome, self.toolbox.mutate(children), children, "mutate")

    def learn(self, scores: Scores, entered: int) -> int:
        self._genome.adapt(entered, len(scores.values))
        return len(scores.values)

    def restart(self) -> None:
        """It breeds every population alike."""


def user_operators(overrides: Any) -> Operators:
    if overrides is None:
        return {}
    if isinstance(overrides, Mapping):
        found = dict(overrides)
    else:
        found = {n: getattr(overrides, n) for n in _FOR_A_BATCH if hasattr(overrides, n)}
    usable = all(name in _FOR_A_BATCH and callable(found[name]) for name in found)
    if not usable or not (found or isinstance(overrides, base.Toolbox)):
        raise InputError("toolbox must be a deap.base.Toolbox with select, mate or mutate.")
    if name := _by_share(found.get("select")):
        raise InputError(f"toolbox.select cannot be {name}. {_WHY_NOT_BY_SHARE}")
    return found


def _by_share(select: Any) -> str | None:
    """The name of a selection that would prefer the worse, also in a partial or a lambda."""
    function = inspect.unwrap(select)
    while isinstance(function, partial):
        function = inspect.unwrap(function.func)
    names = set(getattr(getattr(function, "__code__", None), "co_names", ()))
    for own in _BY_SHARE:
        # A function that does more than call it may have given it a fitness that suits it.
        if function is own or names - {"deap", "tools"} == {own.__name__}:
            return str(own.__name__)
    return None


def _explained(name: str, operator: Callable[..., Any], *arguments: Any) -> Any:
    """An error inside DEAP means that its operator does not suit this search. Others pass."""
    try:
        return operator(*arguments)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        stock = [
            frame.f_code.co_name
            for frame, _ in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__", "").startswith("deap.")
        ]
        function = getattr(operator, "func", operator)
        if not stock and str(getattr(function, "__module__", "")).startswith("deap."):
            raise InputError(
                f"toolbox.{name} cannot be called: {error}. Check its arguments."
            ) from error
        if not stock:
            raise
        reason = _REASONS.get(getattr(error, "name", "")) or _REASONS.get(stock[0])
        raise InputError(
            f"toolbox.{name}: DEAP's {stock[0]} cannot work on these individuals. "
            + (
                reason
                or f"It failed with {error!r}. Check its arguments, and that it suits the genome."
            )
        ) from error


def warn_of_unused(toolbox: Any) -> None:
    """Name whatever is registered but never called, apart from DEAP's usual extras."""
    if not isinstance(toolbox, base.Toolbox):
        return
    unused = [
        repr(name)
        for name, registered in vars(toolbox).items()
        if name not in _FOR_A_BATCH
        and not _EXTRAS.match(name.lower())
        and getattr(getattr(registered, "func", None), "__module__", "") not in _MAKERS
    ]
    if unused:
        warnings.warn(
            f"The toolbox's {listed(unused)} will not be used. evoroc calls "
            "only what is registered as 'select', 'mate' or 'mutate'.",
            InputWarning,
            stacklevel=3,
        )


def _select_pairs(select: Callable[..., Any], population: Population, pairs: int) -> Any:
    members = population.individuals()
    chosen = [_genomes("select", select(list(members), 2), 2, members[0]) for _ in range(pairs)]
    return np.stack(chosen, axis=1)


def _mate_pairs(mate: Callable[..., Any], mothers: np.ndarray, fathers: np.ndarray) -> Any:
    pairs = zip(_individuals(mothers), _individuals(fathers), strict=True)
    return np.array([_genomes("mate", mate(*pair), 2, mothers[0])[0] for pair in pairs])


def _mutate_each(mutate: Callable[..., Any], children: np.ndarray) -> Any:
    return np.array(
        [_genomes("mutate", mutate(c), 1, children[0])[0] for c in _individuals(children)]
    )


def _individuals(genomes: np.ndarray) -> list[Individual]:
    return [Individual(genes, (), genomes.dtype) for genes in genomes]


def _genomes(name: str, returned: Any, count: int, like: np.ndarray) -> np.ndarray:
    try:
        return np.array(list(returned)[:count], like.dtype).reshape(count, len(like))
    except (TypeError, ValueError):
        raise InputError(
            f"toolbox.{name} must return a tuple or list of {count} individual(s) with "
            f"{len(like)} genes, as DEAP's operators do."
        ) from None


_FOR_A_BATCH = {"select": _select_pairs, "mate": _mate_pairs, "mutate": _mutate_each}


@contextmanager
def seeded_global_random(seed: int) -> Iterator[None]:
    """Stock operators draw from the global generators: seed them, and put them back after."""
    with _global_random_lock:
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
