"""What a checkpoint holds of a search, and how the search goes on from it."""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from deap import tools

from evoroc.genetic.checkpoint import Checkpoint, State, data_of, digest_of, is_data
from evoroc.genetic.evaluation import Scorer
from evoroc.genetic.loop import Genitor
from evoroc.genetic.operator_selection import OperatorSelection
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.population import Population
from evoroc.genetic.stopping import Stop
from evoroc.genetic.toolbox import user_operators

# The attributes that are saved of each part. They are the format: a change raises FORMAT.
FIELDS = {
    "stop": "improved watched",
    "fame": "best value retired retired_values leading stale violation retired_violations "
    "leading_violation",
    "contest": "credit sweeps greedy peak",
    "shape": "mean step paths shape normals values best stale generation descents claim polished",
}


class Resumable:
    def __init__(
        self,
        path: Path,
        settings: State,
        toolbox: Any,
        search: Genitor,
        stop: Stop,
        logbook: tools.Logbook,
    ) -> None:
        genome = [type(search.genome).__name__, digest_of(data_of(search.genome))]
        operators = {name: _described(use) for name, use in user_operators(toolbox).items()}
        self._stock = toolbox is not None  # so the global generators are the search's own
        toolbox = operators if self._stock else None
        self.checkpoint = Checkpoint(path, settings | {"genome": genome, "toolbox": toolbox})
        self._search, self._logbook = search, logbook
        self._parts: dict[str, object] = {"stop": stop, "fame": search.fame}
        if isinstance(search.breeder, OperatorSelection):
            self._parts["contest"] = search.breeder
            if search.breeder.shape:
                self._parts["shape"] = search.breeder.shape
        self._witness: State = {}  # an early member, by whose value another fitness is recognised

    def save(self) -> None:
        search, population = self._search, self._search.population
        self._witness = self._witness or _witness_of(population)
        state: State = {
            name: {field: getattr(part, field) for field in FIELDS[name].split()}
            for name, part in self._parts.items()
        }
        state |= {
            "genome": data_of(search.genome),
            "members": population.genomes,
            "values": np.array(population.values),
            "violations": population.violations,
            "witness": self._witness,
            "logbook": list(self._logbook),
            "random": json.dumps(search.rng.bit_generator.state),  # whose numbers have 128 bits
        }
        if self._stock:
            state["stock_random"] = [random.getstate(), np.random.get_state()]  # noqa: NPY002
        self.checkpoint.write(state)

    def resume(self, score: Scorer) -> None:
        """Where there is a checkpoint, become the search that wrote it."""
        if (state := self.checkpoint.read()) is None:
            return
        try:
            self._restore(state)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise self.checkpoint.refusal("is damaged") from None
        if (score.constraints is None) != (state.get("violations") is None):
            raise self.checkpoint.refusal("is of a search with other constraints")
        if not _same_fitness(lambda member: score(member).values, **self._witness):
            raise self.checkpoint.refusal("is of a search with another fitness")
        if self._stock:
            (version, words, gauss), numpy_state = state["stock_random"]
            random.setstate((version, tuple(words), gauss))
            np.random.set_state(tuple(numpy_state))  # noqa: NPY002

    def _restore(self, state: State) -> None:
        search, values = self._search, state["values"]
        for name, part in self._parts.items():
            for field in FIELDS[name].split():
                fresh = getattr(part, field)
                saved = (
                    state[name].get(field, fresh) if "violation" in field else state[name][field]
                )
                if fresh is not None and np.size(fresh) and np.shape(fresh) != np.shape(saved):
                    raise ValueError(field)
                setattr(part, field, saved)
        vars(search.genome).update(state["genome"])
        self._logbook.extend(state["logbook"])
        if values.ndim > 1:
            search.population = ParetoPopulation(search.front, search.genome.key, values.shape[1])
            search.population.front = self._logbook[-1]["front"]
        search.population.restore(state["members"], values, state.get("violations"))
        search.rng.bit_generator.state = json.loads(state["random"])
        search.spent, self._witness = self._logbook[-1]["evaluations"], state["witness"]


def _witness_of(population: Population) -> State:
    """A value's last digits may vary with the batch that it is scored in, hence the slack."""
    first, middle = population.objectives[[0, len(population) // 2]]
    slack = 1e-5 * np.nan_to_num(np.abs([first, middle]), posinf=0).max(axis=0)
    return {"member": population.genomes[:1], "value": first, "slack": slack}


def _same_fitness(evaluate: Any, member: np.ndarray, value: np.ndarray, slack: np.ndarray) -> bool:
    """A noisy fitness, which does not even agree with itself, is taken on trust."""
    now = evaluate(member).ravel()
    if now.shape != value.shape:
        return False
    if np.allclose(now, value, rtol=0, atol=slack):
        return True
    return any(not np.array_equal(evaluate(member).ravel(), now, equal_nan=True) for _ in range(3))


def _described(operator: Any) -> list[Any]:
    """Its name, and the plain arguments that it was registered with."""
    function = getattr(operator, "func", operator)
    given = {**dict(enumerate(getattr(operator, "args", ()))), **getattr(operator, "keywords", {})}
    plain = {str(name): value for name, value in given.items() if is_data(value)}
    return [getattr(function, "__name__", type(function).__name__), digest_of(plain)]
