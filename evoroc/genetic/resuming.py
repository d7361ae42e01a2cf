"""What a checkpoint holds of a search, and how the search goes on from it."""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from deap import tools

from evoroc.genetic.checkpoint import Checkpoint, State, data_of, digest_of, is_data
from evoroc.genetic.evaluation import Evaluate
from evoroc.genetic.loop import Genitor
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.stopping import Stop
from evoroc.genetic.toolbox import Operators


class Resumable:
    """Attributes are saved under their own names, so renaming one changes the format."""

    def __init__(
        self,
        path: Path,
        settings: State,
        operators: Operators,
        search: Genitor,
        stop: Stop,
        logbook: tools.Logbook,
    ) -> None:
        genome = [type(search.genome).__name__, digest_of(data_of(search.genome))]
        toolbox = {name: _described(operator) for name, operator in operators.items()}
        self.checkpoint = Checkpoint(path, settings | {"genome": genome, "toolbox": toolbox})
        self._search, self._logbook, self._stock = search, logbook, bool(operators)
        self._parts = {"genome": search.genome, "fame": search.fame, "stop": stop}
        self._parts |= {"breeder": search.breeder}
        if shape := getattr(search.breeder, "shape", None):
            self._parts["shape"] = shape
        # An early member with its value, by which another fitness is recognised.
        self._witness: list[Any] = []

    def save(self) -> None:
        population = self._search.population
        self._witness = self._witness or [population.genomes[:1], population.objectives[0]]
        self.checkpoint.write(
            {
                "parts": {name: data_of(part) for name, part in self._parts.items()},
                "members": population.genomes,
                "values": np.array(population.values),
                "witness": self._witness,
                "logbook": list(self._logbook),
                "random": json.dumps(self._search.rng.bit_generator.state),  # of 128 bits
                "stock_random": self._stock and [random.getstate(), np.random.get_state()],  # noqa: NPY002
            }
        )

    def resume(self, evaluate: Evaluate) -> None:
        """Where there is a checkpoint, become the search that wrote it."""
        if (state := self.checkpoint.read()) is None:
            return
        self._restore(state)
        if not _same_fitness(evaluate, *self._witness):
            raise self.checkpoint.refusal("is of a search with another fitness")
        if self._stock:
            (version, words, gauss), numpy_state = state["stock_random"]
            random.setstate((version, tuple(words), gauss))
            np.random.set_state(tuple(numpy_state))  # noqa: NPY002

    def _restore(self, state: State) -> None:
        search, values = self._search, state["values"]
        for name, part in self._parts.items():
            vars(part).update(state["parts"][name])
        self._logbook.extend(state["logbook"])
        if values.ndim > 1:
            search.population = ParetoPopulation(search.front, search.genome.key, values.shape[1])
            search.population.front = self._logbook[-1]["front"]
        search.population.restore(state["members"], values)
        search.rng.bit_generator.state = json.loads(state["random"])
        search.spent, self._witness = self._logbook[-1]["evaluations"], state["witness"]


def _same_fitness(evaluate: Evaluate, witness: np.ndarray, value: np.ndarray) -> bool:
    """A noisy fitness, which does not even agree with itself, is taken on trust."""
    now = evaluate(witness).ravel()
    if now.shape != value.shape:
        return False
    if np.allclose(now, value, rtol=1e-4, atol=0):  # its last digits may vary with the batch
        return True
    return any(not np.array_equal(evaluate(witness).ravel(), now, equal_nan=True) for _ in range(3))


def _described(operator: Any) -> list[Any]:
    """Its name, and the plain arguments that it was registered with."""
    function = getattr(operator, "func", operator)
    given = {**dict(enumerate(getattr(operator, "args", ()))), **getattr(operator, "keywords", {})}
    plain = {str(name): value for name, value in given.items() if is_data(value)}
    return [getattr(function, "__name__", type(function).__name__), digest_of(plain)]
