"""What the export knows of model.json. Anything else is refused, and so never exported wrongly."""

from typing import Any

import msgspec

from evoroc.bases.card import Card, Cut, IsMissing, OneOf
from evoroc.bases.formula import Formula
from evoroc.bases.scorecard import Scorecard
from evoroc.bases.terms import Levels, Missing, Pair, Ramps
from evoroc.bases.trees import Forest
from evoroc.errors import InputError
from evoroc.kinds.blend import Blend, Member
from evoroc.model.calibration import Calibration
from evoroc.model.file import StoredModel
from evoroc.model.value import Value
from evoroc.tables.schema import Column

# The fields that the SQL follows, or that only say how text is read.
FIELDS: dict[type, str] = {
    StoredModel: "format columns id basis weights threshold calibration formulas value",
    Column: "name kind decimal thousands order unit reason edition first_year currency special "
    "formatted",
    Calibration: "scores probabilities",
    Value: "column fill",
    Formula: "name columns steps",
    Card: "questions",
    Cut: "column comparison cut if_missing holds",
    OneOf: "column keys names",
    IsMissing: "column",
    Scorecard: "terms centres scales",
    Ramps: "column spans fill",
    Missing: "column",
    Levels: "column keys names pooled",
    Pair: "factors centres",
    Blend: "scorecard tree_terms members centres",
    Member: "linear additive trees",
    Forest: "roots feature threshold right value",
}
NOT_IN_A_SCORE = {
    StoredModel: "label target evidence tallies",
    Column: "direction",
    Value: "save_rate contact_cost",
}


def refuse_unknown(piece: Any) -> None:
    """A newer field passes while it has its default, which is what older files mean."""
    if isinstance(piece, tuple) and piece and isinstance(piece[0], msgspec.Struct):
        for own in piece:
            refuse_unknown(own)
    elif isinstance(piece, msgspec.Struct):
        kind = type(piece)
        if kind not in FIELDS:
            raise _refusal(f"a part of the kind {kind.__name__}")
        harmless = NOT_IN_A_SCORE.get(kind, "").split()
        for field in msgspec.structs.fields(piece):
            value = getattr(piece, field.name)
            if field.name in FIELDS[kind].split():
                refuse_unknown(value)
            elif field.name not in harmless and value != _default(field):
                raise _refusal(f"the field '{field.name}' of {kind.__name__}")


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def _refusal(what: str) -> InputError:
    return InputError(
        f"This model uses {what}, which cannot be written as SQL. Score it with evoroc itself."
    )
