"""What the export knows of model.json. Anything else is refused, and so never exported wrongly."""

from collections.abc import Mapping
from typing import Any

import msgspec

from evoroc.errors import InputError
from evoroc.models.base import Basis
from evoroc.models.formulas.model import Formula
from evoroc.scoring.calibration import Calibration
from evoroc.scoring.file import StoredModel
from evoroc.scoring.value import Value
from evoroc.tables.schema import Column

# The fields that the SQL follows, or that only say how text is read.
FIELDS: dict[type, str] = {
    StoredModel: "format columns id basis weights threshold calibration formulas value",
    Column: "name kind decimal thousands order unit reason edition first_year currency special "
    "formatted",
    Calibration: "scores probabilities",
    Value: "column fill",
    Formula: "name columns steps",
}
NOT_IN_A_SCORE = {
    StoredModel: "label target evidence tallies",
    Column: "direction",
    Value: "save_rate contact_cost",
}


def refuse_unknown(piece: Any, of_kind: Mapping[type, str]) -> None:
    """A newer field passes while it has its default, which is what older files mean.

    `of_kind` lists the fields of the basis. A kind that lists none answers for them itself.
    """
    if isinstance(piece, tuple) and piece and isinstance(piece[0], msgspec.Struct):
        for own in piece:
            refuse_unknown(own, of_kind)
    elif isinstance(piece, msgspec.Struct) and (of_kind or not isinstance(piece, Basis)):
        kind, known = type(piece), FIELDS | dict(of_kind)
        if kind not in known:
            raise _refusal(f"a part of the kind {kind.__name__}")
        harmless = NOT_IN_A_SCORE.get(kind, "").split()
        for field in msgspec.structs.fields(piece):
            value = getattr(piece, field.name)
            if field.name in known[kind].split():
                refuse_unknown(value, of_kind)
            elif field.name not in harmless and value != _default(field):
                raise _refusal(f"the field '{field.name}' of {kind.__name__}")


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()


def _refusal(what: str) -> InputError:
    return InputError(
        f"This model uses {what}, which cannot be written as SQL. Score it with evoroc itself."
    )
