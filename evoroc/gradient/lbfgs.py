"""L-BFGS, after Nocedal and Wright.

Whitened fits take a few cheap steps each. Around those, SciPy's own would hold the GIL for about
as long as the steps take, and its import would be a twentieth of a whole command.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evoroc.runtime.deadline import overdue

MEMORY, TRIES = 5, 8
DECREASE, FLATTENING = 1e-3, 0.9  # Wolfe's two conditions
NO_PROGRESS = 2e-9
HURRIED_STEPS = 8  # that are taken however late it is

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


class _Point(NamedTuple):
    place: np.ndarray
    value: float
    gradient: np.ndarray


def descend(objective: Objective, start: np.ndarray, tolerance: float, steps: int) -> np.ndarray:
    """Until no slope exceeds `tolerance`. The first step that it tries is minus the gradient."""
    here = _Point(start, *objective(start))
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
    for step in range(steps):
        if np.abs(here.gradient).max() <= tolerance or (step >= HURRIED_STEPS and overdue()):
            break
        earlier, here = here, _along(objective, here, _direction(here.gradient, history))
        if earlier.value - here.value <= NO_PROGRESS * max(1, abs(here.value)):
            break
        move, change = here.place - earlier.place, here.gradient - earlier.gradient
        if (curvature := float(move @ change)) > 0:
            history.append((move, change, curvature))
    return here.place


def _direction(
    gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]]
) -> np.ndarray:
    direction, shares = -gradient, []
    for move, change, curvature in reversed(history):
        shares.append(move @ direction / curvature)
        direction -= shares[-1] * change
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / (change @ change)
    for move, change, curvature in history:
        direction += (shares.pop() - change @ direction / curvature) * move
    return direction


def _along(objective: Objective, start: _Point, direction: np.ndarray) -> _Point:
    """A point that meets both conditions; failing that, the lowest that meets the first."""
    best, slope = start, float(start.gradient @ direction)
    low, low_slope, length, high = 0.0, slope, 1.0, math.inf
    for _ in range(TRIES):
        place = start.place + length * direction
        tried = _Point(place, *objective(place))
        if tried.value <= min(best.value, start.value + DECREASE * length * slope):
            best, low, low_slope = tried, length, float(tried.gradient @ direction)
            if low_slope >= FLATTENING * slope:
                break
            length = min(4 * low, (low + high) / 2)
        else:  # to the bottom of a parabola, within reason
            high, fall = length, (low - length) * low_slope
            share = fall / (2 * (tried.value - best.value + fall) or math.inf)
            length = low + (high - low) * (min(share, 0.5) if share > 0.1 else 0.1)
    return best
