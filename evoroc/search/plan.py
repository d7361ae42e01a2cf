"""From the user's settings to the plan of one genetic search."""

import math

from evoroc.genetic.evolution import Plan
from evoroc.runtime.threads import thread_count
from evoroc.settings import EVALUATIONS, PATIENCE, Genetic


def plan_of(settings: Genetic, seed: int, threads: int | None) -> Plan:
    return Plan(
        budget=settings.evaluations or EVALUATIONS,
        patience=math.inf if settings.evaluations else PATIENCE,
        population=settings.population,
        bias=settings.bias,
        batch=settings.batch,
        seed=seed,
        threads=thread_count(threads),
        toolbox=settings.toolbox,
    )
