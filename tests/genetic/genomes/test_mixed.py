import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import tools
from matplotlib.figure import Figure

import evoroc
from evoroc import Bits, InputError, Integers, Mixed, Permutation, Reals, evolve

GENOME = Mixed(
    rate=Reals(1e-6, 1, log=True),
    depth=Integers(2, 12),
    loss=["l1", "l2", "huber"],
    place=Reals(-1, [1, 1]),
    used=Bits(8),
    order=Permutation(5),
)
ANSWER = {
    "rate": 1e-4,
    "depth": 7,
    "loss": "huber",
    "place": [0.5, -0.25],
    "used": [True, False] * 4,
    "order": [3, 0, 4, 1, 2],
}


def miss(W):
    total = np.log(W["rate"] / ANSWER["rate"]) ** 2 + abs(W["depth"] - 7) + (W["loss"] != "huber")
    for name in ("place", "used", "order"):
        total += ((1.0 * W[name] - ANSWER[name]) ** 2).sum(axis=1)
    return total


def test_every_kind_of_field_is_valid_throughout_and_is_solved():
    seen = []
    result = evolve(lambda W: seen.append(W) or miss(W), genome=GENOME)
    W = np.concatenate(seen)
    assert W.dtype == [
        ("rate", float),
        ("depth", np.int64),
        ("loss", "U5"),
        ("place", float, 2),
        ("used", bool, 8),
        ("order", np.int64, 5),
    ]
    assert (set(W["loss"]), set(W["depth"])) == ({"l1", "l2", "huber"}, set(range(2, 13)))
    assert ((W["rate"] >= 1e-6) & (W["rate"] <= 1)).all()
    assert (np.sort(W["order"]) == np.arange(5)).all()
    assert len({record.tobytes() for record in W}) >= 5000 - 8
    assert result.logbook[-1]["best"] == miss(np.array([result.weights])) < 1e-8
    assert "depth = 7; loss = huber" in str(result)


@pytest.mark.parametrize(
    ("choices", "kind"),
    [
        ([1, 0.5], "f"),
        ([8, 16], "i"),
        ([True, False], "b"),
        ([None, "sqrt", 3], "O"),
        ([(8,), (8, 8)], "O"),
        ([1.0, 1], "O"),
        ([True, 2], "O"),
        ([np.sin, np.cos], "O"),
    ],
)
def test_a_choice_holds_the_very_value(choices, kind):
    result = evolve(lambda W: np.zeros(len(W)), {"c": choices[-1]}, genome=Mixed(c=choices))
    assert (result.weights["c"], result.weights.dtype["c"].kind) == (choices[-1], kind)
    assert kind != "O" or result.weights["c"] is choices[-1]
    assert len(result.population) == len(choices)


def test_a_start_is_a_dict_a_record_or_an_earlier_population():
    first = evolve(miss, ANSWER, genome=GENOME, evaluations=100)
    members = pickle.loads(pickle.dumps(first.population))
    assert (members[0]["loss"], members[0].fitness.values) == ("huber", (0,))
    for start in (first.weights, members, np.array(members), [ANSWER]):
        assert evolve(miss, start, genome=GENOME, evaluations=100).weights == first.weights


def test_a_front_of_records_with_constraints_on_an_executor():
    call = {
        "fitness": lambda W: np.column_stack([miss(W), W["depth"]]),
        "constraints": lambda W: 4 - W["depth"],
        "genome": GENOME,
        "evaluations": 3000,
    }
    result = evolve(**call)
    assert sorted(set(result.front["depth"])) == [4, 5, 6, 7]
    np.testing.assert_array_equal(call["fitness"](result.front), result.objectives)
    with ThreadPoolExecutor(2) as pool:
        assert (evolve(**call, executor=pool, threads=2).front == result.front).all()
    ax = evoroc.plot_trajectory(result, show="diversity", ax=Figure().subplots())
    assert 0 < ax.lines[0].get_ydata()[-1] < ax.lines[0].get_ydata()[0] < 1


def test_a_field_of_ones_own_breeds_in_its_own_way_and_a_toolbox_may_select():
    class Even(Integers):
        def repair(self, candidates):
            return super().repair(candidates) // 2 * 2

    genome = Mixed(even=Even(0, [20, 20]), x=Reals(0, 1))
    for toolbox in (None, {"select": lambda members, k: tools.selTournament(members, k, 3)}):
        result = evolve(
            lambda W: abs(W["even"] - [6.9, 13.1]).sum(axis=1) + W["x"],
            genome=genome,
            toolbox=toolbox,
            evaluations=1500,
        )
        assert result.weights["even"].tolist() == [6, 14]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Mixed, "named fields"),
        (lambda: Mixed(a=(0, 1)), r"a must be a genome.*\(0, 1\)"),
        (lambda: Mixed(a=[]), "one or more"),
        (lambda: Mixed(a=[Bits(2)]), "must be a genome"),
        (lambda: evolve(miss, GENOME), "genome by name"),
        (lambda: evolve(miss, {"rate": 0.1}, genome=GENOME), "just these fields"),
        (lambda: evolve(miss, ANSWER | {"loss": "l3"}, genome=GENOME), "loss does not fit"),
        (lambda: evolve(miss, ANSWER | {"used": [1]}, genome=GENOME), "used does not fit"),
        (lambda: evolve(miss, ANSWER | {"depth": 2.5}, genome=GENOME), "does not fit this Mixed"),
        (lambda: evolve(miss, ANSWER | {"rate": 0}, genome=GENOME), "does not fit this Mixed"),
        (lambda: evolve(miss, genome=GENOME, toolbox={"mate": tools.cxOnePoint}), "only select"),
    ],
)
def test_bad_fields_starts_and_operators_are_refused_with_their_cause(make, message):
    with pytest.raises(InputError, match=message):
        make()
