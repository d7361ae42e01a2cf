import numpy as np
import pytest
from deap import base, tools
from hypothesis import given
from hypothesis import strategies as st

import evoroc
from evoroc import Bits, InputError, Reals, evolve
from evoroc.genetic.pareto import survivors


def arc(W):
    """Its front is a quarter of the unit circle, where the later genes are all 0.3."""
    radius = 1 + ((W[:, 1:] - 0.3) ** 2).sum(axis=1, keepdims=True)
    return radius * np.column_stack([np.cos(W[:, 0] * np.pi / 2), np.sin(W[:, 0] * np.pi / 2)])


def plain_survivors(points, size):
    def isolation(row, rows, scaled, ends):
        near = sorted(((scaled[row] - scaled[other]) ** 2).sum() for other in rows if other != row)
        return np.inf if row in ends else np.prod([*near, 1e150, 1e150][:2])

    left, fronts = sorted(range(len(points)), key=lambda row: tuple(points[row])), []
    while left and size:
        rows = [r for n, r in enumerate(left) if not (points[left[:n]] <= points[r]).all(1).any()]
        left, span = [r for r in left if r not in rows], np.ptp(points[rows], axis=0)
        scaled = (points - points[rows].min(axis=0)) / np.where(span, span, 1)
        ends = [rows[place] for place in points[rows].argmin(axis=0)]
        while len(rows) > size:
            rows.remove(min(rows, key=lambda row: isolation(row, rows, scaled, ends)))
        fronts.append(sorted(rows, key=lambda row: -isolation(row, rows, scaled, ends)))
        size -= len(rows)
    return [row for front in fronts for row in front], len(fronts[0])


@given(st.integers(0, 2**32), st.integers(1, 25), st.integers(2, 4), st.sampled_from([3, 1000]))
def test_survivors_match_a_plain_twin(seed, size, objectives, levels):
    points = np.random.default_rng(seed).integers(0, levels, (20, objectives)).astype(float)
    kept, front = survivors(points, size)
    assert (kept.tolist(), front) == plain_survivors(points, size)


def test_a_front_is_reached_from_end_to_end_and_evenly_spread():
    result = evolve(arc, genome=Reals(0, [1] * 6), evaluations=6000)
    assert result.front.shape == (100, 6)
    np.testing.assert_array_equal(arc(result.front), result.objectives)
    assert np.linalg.norm(result.objectives, axis=1).mean() < 1.003
    assert -np.diff([1, *result.front[:, 0], 0]).min() < 0.025
    last = result.logbook[-1]
    assert (last["best"], last["front"]) == (result.objectives.min(axis=0).tolist(), 100)
    assert result.weights.tolist() == result.front[0].tolist()


def test_a_front_holds_each_point_once_and_nothing_beaten_or_undefined():
    def ones_and_zeros(W):
        ones = W[:, :6].sum(axis=1)
        spoilt = np.select([ones == 2, ones == 4], [np.nan, np.inf])
        return np.column_stack([ones, 6 - ones + W[:, 6:].sum(axis=1) + spoilt])

    result = evolve(ones_and_zeros, genome=Bits(10), population=20, evaluations=1500)
    assert result.objectives.tolist() == [[0, 6], [1, 5], [3, 3], [5, 1], [6, 0]]
    assert len(result.population) == 20


def test_several_objectives_need_no_genome_and_stock_selection_sees_them_all():
    seen, toolbox = set(), base.Toolbox()

    def select(members, count):
        seen.add(len(members[0].fitness.values))
        return tools.selRandom(tools.selNSGA2(members, 4), count)

    toolbox.register("select", select)
    result = evolve(arc, [0.5, 0.5], toolbox=toolbox, population=8, evaluations=100)
    assert (seen, result.objectives.shape[1]) == ({2}, 2)


def test_members_have_the_crowding_distances_that_deaps_own_tournament_reads():
    toolbox = {"select": tools.selTournamentDCD}
    members = evolve(arc, genome=Reals(0, [1] * 4), toolbox=toolbox, evaluations=200).population
    ours = [member.fitness.crowding_dist for member in members]
    tools.selNSGA2(members, len(members))
    assert ours == pytest.approx([member.fitness.crowding_dist for member in members])


def test_one_objective_in_a_column_has_no_front():
    result = evolve(lambda W: W[:, :1], genome=Bits(3), evaluations=100)
    assert (result.front, result.objectives, result.logbook[-1]["best"]) == (None, None, 0)


def test_objectives_in_another_shape_are_refused(xy):
    for fitness in (lambda W: arc(W).T, lambda W: W[:, : 2 + (len(W) < 64)]):
        with pytest.raises(InputError, match=r"\(candidates, objectives\)"):
            evolve(fitness, genome=Reals(0, [1] * 4))
    with pytest.raises(InputError, match="only evolve takes"):
        evoroc.fit(*xy(300), fitness=lambda *_: arc, init="random", guard=False)
