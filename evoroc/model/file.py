"""model.json: what it holds, and reading it without trusting it. See docs/run-folder.md."""

import json
from pathlib import Path
from typing import Annotated, Any

import msgspec

from evoroc.bases.scorecard import Scorecard
from evoroc.bases.terms import Levels, Pair
from evoroc.errors import InputError
from evoroc.kinds.blend import Blend
from evoroc.model.calibration import Calibration
from evoroc.model.drift import CategoryProfile, NumberProfile
from evoroc.model.fingerprint import Fingerprint
from evoroc.tables.schema import Column, Label, Schema
from evoroc.target import Target

FORMAT = 1
FILE_NAME = "model.json"
MOST_BYTES = 100_000_000
LARGEST_NUMBER = 1e50  # of weights, centres and scales, so that no score overflows

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Evidence(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where the model came from, and what it did there."""

    source: str
    synthetic: bool
    model: str
    method: str
    seed: Annotated[int, msgspec.Meta(ge=0)]
    holdout: Share
    ordered: bool
    base_rate: Share | None
    confidence: Share | None
    # At the threshold, on the rows that set it.
    ca: Share
    cr: Share
    flagged: Share
    profiles: dict[str, NumberProfile | CategoryProfile]
    rows: Fingerprint


class StoredModel(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every level has a fixed shape, so a file cannot nest any deeper than this."""

    format: int = FORMAT
    columns: tuple[Column, ...]
    label: Label
    id: str | None
    basis: Scorecard | Blend
    weights: tuple[float, ...]
    threshold: float
    target: Target
    calibration: Calibration
    evidence: Evidence

    def __post_init__(self) -> None:
        if len(self.weights) != self.basis.width:
            raise ValueError("the weights do not fit the basis")
        kinds = {c.name: c.kind == "category" for c in self.columns if c.kind != "ignored"}
        terms = self.basis.all_terms()
        singles = [
            s for term in terms for s in (term.factors if isinstance(term, Pair) else [term])
        ]
        uses = [(single.column, isinstance(single, Levels)) for single in singles]
        uses += [(c, isinstance(p, CategoryProfile)) for c, p in self.evidence.profiles.items()]
        if any(kinds.get(column) != is_category for column, is_category in uses):
            raise ValueError("the basis uses a column that is not listed with its type")
        card = self.basis.scorecard if isinstance(self.basis, Blend) else self.basis
        if max(map(abs, (*self.weights, *card.centres, *card.scales))) > LARGEST_NUMBER:
            raise ValueError("a weight or a scale is impossibly large")

    @property
    def schema(self) -> Schema:
        return Schema(self.columns, self.label, self.id)


class _Header(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


def encode(stored: StoredModel) -> str:
    """One top-level field a line: readable, yet a blend's trees stay compact."""
    fields: dict[str, Any] = msgspec.to_builtins(stored)
    lines = (f' "{name}": {json.dumps(value, allow_nan=False)}' for name, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_model(path: Path) -> StoredModel:
    """`path` is a run folder or its model.json."""
    file = path / FILE_NAME if path.is_dir() else path
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. Name a run folder, or its {FILE_NAME}."
        ) from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{file} is over {MOST_BYTES // 10**6} MB, the limit for a model file.")
    try:
        text = content.decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).format) <= FORMAT:
            return msgspec.json.decode(text, type=StoredModel)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"{file} is damaged, or is not an evoroc model ({error}). "
            "Restore it from a copy, or train again."
        ) from None
    raise InputError(
        f"{file} has format {version}, from a newer evoroc; this one reads up to format {FORMAT}. "
        "Upgrade evoroc."
    )
