"""Old names of modules and classes that the manual has shown, or that pickles hold."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

# Both sides are within evoroc.
MODULES = {
    "bases.basis": "models.base",
    "bases.blend": "models.blend.model",
    "bases.card": "models.card.model",
    "bases.formula": "models.formulas.model",
    "bases.linear": "models.linear.fit",
    "bases.scorecard": "models.gam.model",
    "bases.special": "tables.special",
    "bases.terms": "models.gam.terms",
    "bases.trees": "models.blend.trees",
    "calibration": "scoring.calibration",
    "drift": "scoring.drift",
    "evidence.assessment": "evaluation.assessment",
    "evidence.bootstrap": "evaluation.bootstrap",
    "evidence.summary": "evaluation.summary",
    "fingerprint": "scoring.fingerprint",
    "fitness.gap": "weights.fitness",
    "genetic.fitness": "weights.fitness",
    "genetic.search": "genetic.evolution",
    "kinds": "models.registry",
    "kinds.blend": "models.blend.model",
    "model.calibration": "scoring.calibration",
    "model.drift": "scoring.drift",
    "model.file": "scoring.file",
    "model.fingerprint": "scoring.fingerprint",
    "model.fitted": "model",
    "model.stability": "scoring.stability",
    "model.value": "scoring.value",
    "model_file": "scoring.file",
    "search.ceiling": "models.card.ceiling",
    "search.folds": "models.training_set",
    "training.methods": "search.methods",
    "training.preparation": "models.registry",
}
CLASSES = {"Levels": "OneHot", "Pair": "Interaction", "Ramps": "LinearSpline", "Scorecard": "Gam"}


class OldNames:
    """An old name gives the very same object, so an entry added to an old table counts."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if any(f"evoroc.{old}.".startswith(f"{name}.") for old in MODULES):
            return ModuleSpec(name, cast(Any, self), is_package=True)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual way. Inheriting this from importlib.abc would slow every start."""

    def exec_module(self, module: ModuleType) -> None:
        if moved := MODULES.get(module.__name__.removeprefix("evoroc.")):
            new = import_module(f"evoroc.{moved}")
            vars(module)["__getattr__"] = lambda name: getattr(new, CLASSES.get(name) or name)
