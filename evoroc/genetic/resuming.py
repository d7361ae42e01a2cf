"""What a checkpoint holds of a search, and how the search goes on from it."""

import json
import random
from pathlib import Path
from typing import Any

import numpy as np
from deap import tools

from evoroc.genetic.checkpoint import Checkpoint, State, data_of, digest_of, is_data
from evoroc.genetic.covariance import Descent
from evoroc.genetic.evaluation import Scorer
from evoroc.genetic.gaussian import WithGaussian
from evoroc.genetic.genomes.genome import Genome
from evoroc.genetic.genomes.joined import Joined
from evoroc.genetic.genomes.unbounded import Unbounded
from evoroc.genetic.loop import Genitor
from evoroc.genetic.memory import Memory
from evoroc.genetic.operator_selection import OperatorSelection
from evoroc.genetic.pareto import ParetoPopulation
from evoroc.genetic.scores import Scores
from evoroc.genetic.stopping import Stop
from evoroc.genetic.toolbox import user_operators
from evoroc.genetic.witnesses import early_witness, what_changed

# The attributes that are saved of each part. They are the format: a change raises FORMAT.
FIELDS = {
    "stop": "improved watched exhausted",
    "fame": "best value violation retired retired_values retired_violations "
    "leading leading_violation stale",
    "contest": "credit sweeps greedy peak",
    "shape": "mean step paths shape generation normals values violations best stale tried",
    "gaussian": "idle wins jumped",
    "restarts": "kind costs large reached shape",
    "memory": "table checks noisy objectives constraints",
}


class Resumable:
    def __init__(
        self,
        path: Path,
        settings: State,
        toolbox: Any,
        search: Genitor,
        score: Scorer,
        stop: Stop,
        logbook: tools.Logbook,
        memory: Memory | None,
    ) -> None:
        operators = {name: _described(use) for name, use in user_operators(toolbox).items()}
        self._stock = toolbox is not None  # so the global generators are the search's own
        own = {"genome": _identity(search.genome), "toolbox": operators if self._stock else None}
        self.checkpoint, self._noisy = Checkpoint(path, settings | own), settings["noisy"]
        self._search, self._score, self._logbook, self._memory = search, score, logbook, memory
        parts: dict[str, object] = {"stop": stop, "fame": search.fame, "memory": memory}
        if isinstance(moves := search.breeder, WithGaussian):
            parts |= {"gaussian": moves, "shape": moves.descent, "restarts": moves.restarts}
            moves = moves.moves
        parts["contest"] = moves if isinstance(moves, OperatorSelection) else None
        self._parts = {name: part for name, part in parts.items() if part is not None}
        self._witness: State = {}

    def save(self) -> None:
        search, population = self._search, self._search.population
        self._witness = self._witness or early_witness(population, self._score)
        state: State = {
            name: {field: getattr(part, field) for field in FIELDS[name].split()}
            for name, part in self._parts.items()
        }
        state |= {
            "genome": data_of(search.genome),
            "parts": [data_of(part) for part in _parts_of(search.genome)],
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

    def resume(self) -> None:
        """Where there is a checkpoint, become the search that wrote it."""
        if (state := self.checkpoint.read()) is None:
            return
        try:
            self._restore(self._upgraded(state) if state["format"] == 1 else state)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            raise self.checkpoint.refusal("is damaged") from None
        noisy = True if self._memory and self._memory.noisy else self._noisy
        if changed := what_changed(self._search, self._witness, self._score, noisy):
            raise self.checkpoint.refusal(f"is of a search with {changed}")
        if self._stock:
            (version, words, gauss), numpy_state = state["stock_random"]
            random.setstate((version, tuple(words), gauss))
            np.random.set_state(tuple(numpy_state))  # noqa: NPY002

    def _upgraded(self, state: State) -> State:
        """What format 1 lacks is as in a fresh search, and its Gaussian is the first descent."""
        state["fame"]["leading_violation"] = 0.0
        shape, descent = state.pop("shape", None), self._parts.get("shape")
        # That Gaussian also spanned the fixed genes, so where there are any it begins anew.
        if shape and isinstance(descent, Descent) and shape["mean"].shape == descent.mean.shape:
            state["shape"] = shape | {"best": (0.0, shape["best"]), "tried": shape["descents"]}
        for name, part in self._parts.items():
            fresh = {field: getattr(part, field) for field in FIELDS[name].split()}
            state[name] = fresh | state.get(name, {})
        return state | {"parts": [], "violations": None}

    def _restore(self, state: State) -> None:
        search, values = self._search, state["values"]
        for name, part in self._parts.items():
            for field in FIELDS[name].split():
                fresh, saved = getattr(part, field), state[name][field]
                if isinstance(fresh, np.ndarray) and fresh.size and fresh.shape != np.shape(saved):
                    raise ValueError(field)
                setattr(part, field, tuple(saved) if isinstance(fresh, tuple) else saved)
        vars(search.genome).update(state["genome"])
        for part, saved in zip(_parts_of(search.genome), state["parts"], strict=True):
            vars(part).update(saved)
        self._logbook.extend(state["logbook"])
        if values.ndim > 1:
            search.population = ParetoPopulation(search.front, search.genome.key, values.shape[1])
            search.population.front = self._logbook[-1]["front"]
        search.population.restore(state["members"], values, state["violations"])
        if self._memory and state["format"] == 1:
            self._memory.remember(state["members"], Scores(values))
        search.rng.bit_generator.state = json.loads(state["random"])
        search.spent, self._witness = self._logbook[-1]["evaluations"], state["witness"]


def _parts_of(genome: Genome) -> list[Genome]:
    return genome.parts if isinstance(genome, Joined) else []


def _identity(genome: Genome) -> list[Any]:
    name = "Weights" if isinstance(genome, Unbounded) else type(genome).__name__  # as in format 1
    return [name, digest_of(data_of(genome)), *map(_identity, _parts_of(genome))]


def _described(operator: Any) -> list[Any]:
    """Its name, and the plain arguments that it was registered with."""
    function = getattr(operator, "func", operator)
    given = {**dict(enumerate(getattr(operator, "args", ()))), **getattr(operator, "keywords", {})}
    plain = {str(name): value for name, value in given.items() if is_data(value)}
    return [getattr(function, "__name__", type(function).__name__), digest_of(plain)]
