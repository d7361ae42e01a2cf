"""Train a classifier for one point of the ROC curve, and learn what it will deliver there.

Only the names in `__all__` are public. They load on first use, which keeps start-up short.
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from evoroc.moved import OldNames

if TYPE_CHECKING:
    from evoroc.errors import InputError, InputWarning
    from evoroc.estimator import EvoROCClassifier
    from evoroc.fitness.gap import Fitness
    from evoroc.genetic.genomes.bits import Bits
    from evoroc.genetic.genomes.genome import Genome
    from evoroc.genetic.genomes.numbers import Integers, Reals
    from evoroc.genetic.genomes.permutation import Permutation
    from evoroc.model.fitted import load
    from evoroc.plots import plot_lift, plot_roc, plot_score_line, plot_trajectory
    from evoroc.point import operating_point
    from evoroc.run import fit
    from evoroc.scorers import scorer
    from evoroc.target import Target
    from evoroc.toolkit import evolve

__all__ = [
    "Bits",
    "EvoROCClassifier",
    "Fitness",
    "Genome",
    "InputError",
    "InputWarning",
    "Integers",
    "Permutation",
    "Reals",
    "Target",
    "evolve",
    "fit",
    "load",
    "operating_point",
    "plot_lift",
    "plot_roc",
    "plot_score_line",
    "plot_trajectory",
    "scorer",
]
__version__ = "0.1.0"

_MODULES = {
    "errors": ("InputError", "InputWarning"),
    "estimator": ("EvoROCClassifier",),
    "fitness.gap": ("Fitness",),
    "genetic.genomes.bits": ("Bits",),
    "genetic.genomes.genome": ("Genome",),
    "genetic.genomes.numbers": ("Integers", "Reals"),
    "genetic.genomes.permutation": ("Permutation",),
    "toolkit": ("evolve",),
    "model.fitted": ("load",),
    "plots": ("plot_lift", "plot_roc", "plot_score_line", "plot_trajectory"),
    "point": ("operating_point",),
    "run": ("fit",),
    "scorers": ("scorer",),
    "target": ("Target",),
}
sys.meta_path.append(OldNames())


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"evoroc.{module}"), name)
    raise AttributeError(f"module 'evoroc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
