"""Old names of modules that the manual has shown, or that pickles hold."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

MOVED = {
    "evoroc.bases.blend": "evoroc.kinds.blend",
    "evoroc.calibration": "evoroc.model.calibration",
    "evoroc.drift": "evoroc.model.drift",
    "evoroc.fingerprint": "evoroc.model.fingerprint",
    "evoroc.genetic.fitness": "evoroc.fitness.gap",
    "evoroc.genetic.search": "evoroc.genetic.evolution",
    "evoroc.model_file": "evoroc.model.file",
    "evoroc.training.methods": "evoroc.search.methods",
    "evoroc.training.preparation": "evoroc.kinds",
}


class OldNames:
    """An old name gives the very same module, so an entry added to its tables counts."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, cast(Any, self)) if name in MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual way. Inheriting this from importlib.abc would slow every start."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
