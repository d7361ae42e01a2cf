import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from deap import base, tools

import evoroc
from evoroc import Bits, InputError, Integers, Mixed, Permutation, Reals, evolve
from evoroc.genetic import checkpoint

SAVED = Path(__file__).parents[1] / "saved"


def bowl(W):
    return ((W - np.arange(W.shape[1]) % 2) ** 2).sum(axis=1)


def two_bowls(W):
    return np.column_stack([bowl(W), bowl(1 - W)])


def stock(sigma=0.3):
    toolbox = base.Toolbox()
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=sigma, indpb=0.3)
    return toolbox


class Creeping(evoroc.Genome):
    def __init__(self):
        self.steps = [1.0]

    def sample(self, count, rng):
        return rng.normal(size=(count, 3)).astype(np.float32)

    def mate(self, mothers, fathers, rng):
        return (mothers + fathers) / 2

    def mutate(self, children, rng):
        return children + rng.normal(0, self.steps[-1], children.shape)

    def adapt(self, entered, children):
        self.steps.append(self.steps[-1] * (0.7 + entered / children))


def fields(W):
    return bowl(W["own"]) + bowl(W["used"]) + np.log(W["rate"]) ** 2 + (W["loss"] == "l1")


MIXED = Mixed(rate=Reals(0.01, 9, log=True), loss=["l1", "l2"], used=Bits(4), own=Creeping())
CALLS = {
    "weights": {"start": [3.0, 3, 3], "evaluations": None},
    "reals": {"genome": Reals(-2, [2] * 2), "evaluations": 4500, "batch": 9},
    "integers": {"genome": Integers(-9, [9] * 4), "evaluations": 2500},
    "bits": {"genome": Bits(9), "evaluations": 3000},
    "order": {"genome": Permutation(7), "evaluations": 1500},
    "stock": {"genome": Reals(-2, [2] * 3), "toolbox": stock(), "evaluations": 400},
    "own": {"genome": Creeping(), "evaluations": 700},
    "front": {"fitness": two_bowls, "genome": Reals(-2, [2] * 3), "evaluations": 900},
    "far": {"start": [900.0, 900], "evaluations": 1500},
    "mixed": {"fitness": fields, "genome": MIXED, "evaluations": 900},
    "constrained": {
        "genome": Integers(-9, [9] * 4),
        "constraints": lambda W: 3 - W[:, :2],
        "evaluations": 1200,
    },
    "constrained front": {
        "fitness": two_bowls,
        "genome": Bits(12),
        "constraints": lambda W: 10 - W.sum(axis=1),
        "evaluations": 600,
    },
}


def whole(result):
    arrays = result.weights, result.population, result.front, result.objectives
    logbook = repr(list(result.logbook)), result.logbook.header
    return [repr(np.array(a).tolist()) for a in arrays], result.weights.dtype, logbook


@pytest.mark.parametrize("name", CALLS)
def test_a_search_stopped_again_and_again_ends_as_an_unbroken_one(name, tmp_path):
    call, seen = {"fitness": bowl, **CALLS[name]}, []
    unbroken = evolve(**call)
    every = len(unbroken.logbook) // 9 + 1
    for _ in range(11):  # the last finds the search finished
        result = evolve(
            **call,
            checkpoint=tmp_path / "search.ckpt",
            callback=lambda record: seen.append(record) or len(seen) % every == 0,
        )
    assert whole(result) == whole(unbroken)
    assert seen == list(unbroken.logbook)
    assert [path.name for path in tmp_path.iterdir()] == ["search.ckpt"]


@pytest.mark.slow
def test_a_search_that_is_killed_goes_on_from_where_it_last_saved(tmp_path):
    code = """
import time, evoroc
slow = lambda W: time.sleep(0.01) or (W**2).sum(axis=1)
evoroc.evolve(slow, [3.0, 3.0], evaluations=20_000, checkpoint="search.ckpt")
"""
    path, sizes, asked = tmp_path / "search.ckpt", set(), []
    environment = os.environ | {"PYTHONPATH": str(Path(evoroc.__file__).parents[1])}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, env=environment) as search:
        while len(sizes) < 2 and search.poll() is None:
            sizes |= {path.stat().st_size} if path.exists() else set()
            time.sleep(0.005)
        search.kill()
    call = lambda W: asked.append(len(W)) or (W**2).sum(axis=1), [3.0, 3.0]
    resumed = evolve(*call, evaluations=20_000, checkpoint=path)
    assert sum(asked) < 20_000 - 64
    assert whole(resumed) == whole(evolve(*call, evaluations=20_000))


@pytest.fixture
def saved(tmp_path):
    call = {"genome": Reals(-2, [2] * 3), "toolbox": stock(), "checkpoint": tmp_path / "a.ckpt"}
    evolve(bowl, **call, callback=lambda record: record["evaluations"] > 100)
    return {"fitness": bowl, **call}


def refused(call, message):
    before = call["checkpoint"].read_bytes()
    with pytest.raises(InputError, match=rf"a\.ckpt .*{message}.*left as it is"):
        evolve(**call)
    assert call["checkpoint"].read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2**70},
        {"population": 10},
        {"batch": 5},
        {"bias": 1.2},
        {"evaluations": 4000},
        {"noisy": True},
        {"constraints": lambda W: W[:, 0]},
        {"start": [0, 0, 0]},
        {"genome": Reals(-2, [2, 2, 3])},
        {"genome": Integers(-2, [2] * 3)},
        {"toolbox": None},
        {"toolbox": stock(0.4)},
        {"fitness": lambda W: bowl(W) + 1},
        {"fitness": two_bowls},
    ],
)
def test_a_checkpoint_of_another_search_is_refused_by_what_differs(saved, change):
    refused(saved | change, *change)


def test_damage_anywhere_another_file_and_a_newer_format_are_refused(saved):
    good, empty = saved["checkpoint"].read_bytes(), b"\x80"
    flipped = [
        good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :]
        for place in (*range(22), *range(22, len(good), 997))
    ]
    hollow = b"evoroc checkpoint 2\n" + hashlib.sha256(empty).digest() + empty
    for content in (b"", good[:-1], good + b"\n", pickle.dumps({}), hollow, *flipped):
        saved["checkpoint"].write_bytes(content)
        refused(saved, "newer" if content.startswith(b"evoroc checkpoint 3") else "damaged")
    saved["checkpoint"].write_bytes(good.replace(b" 2\n", b" 3\n", 1))
    refused(saved, "newer evoroc")


def test_a_noisy_fitness_can_resume(saved):
    noise = np.random.default_rng(0).random
    result = evolve(**saved | {"fitness": lambda W: bowl(W) + noise(len(W))}, callback=bool)
    assert result.logbook[-1]["evaluations"] == 160


def test_a_failed_write_leaves_the_earlier_checkpoint_and_no_litter(saved, monkeypatch, tmp_path):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved["checkpoint"].read_bytes()
    monkeypatch.setattr(checkpoint.os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        evolve(**saved)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_checkpoint_must_be_a_file(tmp_path):
    for place in (tmp_path, True, "a\0b"):
        with pytest.raises(InputError, match="file's name"):
            evolve(bowl, [1.0], checkpoint=place)


def test_a_finished_search_goes_on_with_a_larger_budget(tmp_path):
    call, path = {"fitness": bowl, "genome": Reals(-2, [2] * 3)}, tmp_path / "a.ckpt"
    evolve(**call, evaluations=320, checkpoint=path)
    assert whole(evolve(**call, evaluations=900, checkpoint=path)) == whole(
        evolve(**call, evaluations=900)
    )


@pytest.mark.parametrize("fitness", [bowl, two_bowls])
@pytest.mark.parametrize("what", ["fitness", "constraints"])
def test_a_change_that_shows_only_at_the_best_is_noticed(fitness, what, tmp_path):
    call = {"fitness": fitness, "constraints": lambda W: -np.ones(len(W)), "evaluations": 900}
    call |= {"genome": Reals(-2, [2] * 3), "checkpoint": tmp_path / "a.ckpt"}
    result = evolve(**call)
    best = result.weights if result.front is None else result.front[len(result.front) // 2]
    assert whole(evolve(**call)) == whole(result)

    def changed(W):
        return (call[what](W).T + 2 * (abs(W - best).max(axis=1) < 1e-9)).T

    refused(call | {what: changed}, what)


def test_two_searches_on_one_checkpoint_both_work_and_sweep_what_a_killed_one_left(tmp_path):
    (tmp_path / ".a.ckpt.0123abcd.partial").touch()
    call = {"fitness": bowl, "genome": Reals(-2, [2] * 3), "evaluations": 600}
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(4) as pool:
        patch.setattr(checkpoint.Checkpoint, "due", True)
        searches = [pool.submit(evolve, **call, checkpoint=tmp_path / "a.ckpt") for _ in range(4)]
        assert [whole(search.result()) for search in searches] == [whole(evolve(**call))] * 4
    assert [path.name for path in tmp_path.iterdir()] == ["a.ckpt"]


@pytest.mark.parametrize(
    "saved", sorted(SAVED.glob("checkpoint-*/*.ckpt")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_checkpoints_of_every_format_still_resume(saved, tmp_path):
    """They were stopped after five records, and are never regenerated."""
    path, seen = shutil.copy(saved, tmp_path), []
    call = {"fitness": bowl, **CALLS[saved.stem]}
    result = evolve(**call, checkpoint=path, callback=seen.append)
    assert seen == result.logbook[5:]
    if saved.stem in ("bits", "weights"):  # which end once nothing is left to find
        assert result.logbook[-1]["best"] < 1e-12
    else:
        assert result.logbook[-1]["evaluations"] == call["evaluations"]
    assert np.less(result.logbook[-1]["median"], result.logbook[4]["median"]).any()
    assert np.less_equal(result.logbook[-1]["best"], result.logbook[4]["best"]).all()
