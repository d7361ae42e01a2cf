"""model.json: its fields, and reading it without trusting it. See docs/reference/model-file.md."""

import dataclasses
import json
import math
import operator
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.models.base import Basis, Fitted, Line, Tally
from evoroc.models.formulas.model import Formula, extended
from evoroc.models.kind import ModelKind
from evoroc.models.registry import kind_of, kind_options, kinds
from evoroc.roc.sample import Sample
from evoroc.scoring.calibration import Calibration
from evoroc.scoring.drift import (
    CategoryProfile,
    DriftWatch,
    NumberProfile,
    Reference,
    population_weight,
)
from evoroc.scoring.fairness import ImpactRules
from evoroc.scoring.fingerprint import Fingerprint
from evoroc.scoring.stability import Histogram
from evoroc.scoring.value import Money, Value
from evoroc.settings import MOST_FORMULAS
from evoroc.tables.parsing.floats import came_from_float32
from evoroc.tables.schema import Column, Label, Schema
from evoroc.tables.special import code_columns, with_codes
from evoroc.tables.table import Table
from evoroc.target import Target

FORMAT = 3
FILE_NAME = "model.json"
MOST_BYTES = 100_000_000

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
KindOption = bool | int | float | str | tuple[str | tuple[str, tuple[float | str, ...]], ...]
AnyBasis = TypeVar("AnyBasis", bound=Basis)


class Split(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The table that training was given, with its held-out rows."""

    rows: int
    positives: int
    times: tuple[str, str, str] | None = None  # the first, the first held out, and the last


class Evidence(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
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
    # From format 2 on.
    prices: tuple[Money, Share, Money] | None = None  # the value, save rate and contact cost
    weighted: bool = False
    questions: int | None = None
    formulas: int = 0
    unasked: tuple[Column, ...] = ()  # how training read the columns that the basis leaves out
    scores: Histogram | None = None  # of the rows that first set the threshold
    typical: dict[str, float | str] = {}
    # From format 3 on.
    options: dict[str, KindOption] = {}  # of its kind, that are not the default
    population: Reference | None = None  # that weighted or sampled-down rows stood for
    split: Split | None = None
    impact: ImpactRules | None = None  # where it has protected columns
    edits: tuple[str, ...] = ()  # that people made to its table, in words

    @property
    def kind_options(self) -> dict[str, Any]:
        return ({"questions": self.questions} if self.questions else {}) | self.options

    def with_kind_options(self, changed: dict[str, Any]) -> "Evidence":
        """Format 2 gave one of them a field of its own."""
        others = {name: value for name, value in changed.items() if name != "questions"}
        return msgspec.structs.replace(self, questions=changed.get("questions"), options=others)

    @property
    def references(self) -> list[Reference]:
        rows = Reference(self.profiles, self.flagged, self.scores)
        return [rows, self.population] if self.population else [rows]

    def flagging(self, flags: np.ndarray, sample: Sample) -> "Evidence":
        """With the shares of these rows that a new threshold flags."""
        replace = msgspec.structs.replace
        weighted = float(np.average(flags, weights=population_weight(sample)))
        if self.population is None:
            return replace(self, flagged=weighted)
        population = replace(self.population, flagged=weighted)
        return replace(self, flagged=float(flags.mean()), population=population)


class StoredModel(
    msgspec.Struct, Generic[AnyBasis], frozen=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Every level has a fixed shape, so a file cannot nest any deeper than this."""

    format: int
    columns: tuple[Column, ...]
    label: Label
    id: str | None
    basis: AnyBasis
    weights: tuple[float, ...]
    threshold: float
    target: Target
    calibration: Calibration
    evidence: Evidence
    formulas: Annotated[tuple[Formula, ...], msgspec.Meta(max_length=MOST_FORMULAS)] = ()
    tallies: tuple[Tally, ...] = ()
    value: Value | None = None

    def __post_init__(self) -> None:
        self.basis.check(self.weights)
        is_text_of = {c.name: c.kind == "category" for c in self.columns if c.kind != "ignored"}
        is_text_of |= dict.fromkeys(code_columns(self.columns), True)
        names = {formula.name for formula in self.formulas}
        if len(names) < len(self.formulas) or any(c.name in names for c in self.columns):
            raise ValueError("a formula has the name of a column, or of another formula")
        uses = [(c, is_text) for c, is_text in self.basis.uses() if is_text or c not in names]
        uses += [(column, False) for formula in self.formulas for column in formula.columns]
        for reference in self.evidence.references:
            uses += [(c, isinstance(p, CategoryProfile)) for c, p in reference.profiles.items()]
        uses += [(self.value.column, False)] if self.value else []
        if any(is_text_of.get(column) != is_category for column, is_category in uses):
            raise ValueError("the basis uses a column that is not listed with its type")
        if self.evidence.typical.keys() - is_text_of.keys() - names:
            raise ValueError("a typical value belongs to no column")
        # A kind that is not registered here may have options that are unknown here.
        if self.evidence.model in kinds() and self.evidence.options.keys() - kind_options().keys():
            raise ValueError("an option belongs to no kind of model")

    @property
    def kind(self) -> ModelKind:
        """That which made it; or, where that is not registered here, one that stores the same."""
        candidates = (kind_of(self.evidence.model), *kinds().values())
        return next(kind for kind in candidates if kind.stored is type(self.basis))

    @property
    def cuts_integers(self) -> bool:
        """Whether the scores that the threshold cuts are integers."""
        return self.basis.integer_scores and not self.value

    @property
    def features(self) -> list[str]:
        """The columns that scoring reads."""
        return [column.name for column in self.columns if column.kind != "ignored"]

    def as_typed(self, threshold: float) -> float:
        """A threshold as a person reads and types it."""
        if not self.cuts_integers:
            return threshold
        return -math.ceil(threshold) if self.basis.negated_as else math.ceil(threshold)

    def flagged_scores(self, threshold: float) -> str:
        """Such as 'a total of 7 or more'."""
        typed = self.as_typed(threshold)
        if not self.cuts_integers:
            return f"a score of {typed:.6g} or more"
        if name := self.basis.negated_as:
            return f"a {name.replace('_', ' ')} of {typed} or less"
        return f"a {self.basis.score_noun} of {typed} or more"

    def drift_watch(self) -> DriftWatch:
        return DriftWatch(self.evidence.references, self.threshold)

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.basis, np.array(self.weights))

    def feature_weights(self) -> np.ndarray:
        return np.array(self.weights, np.float64)

    def feature_names(self) -> list[str]:
        """In the weights' order. One that repeats an earlier name gets a number, as in 'a (2)'."""
        names = self.basis.feature_names({column.name: column for column in self.columns})
        plain, unique = set(names), dict[str, None]()
        for name in names:
            own, number = name, 1
            while own in unique or (number > 1 and own in plain):
                own = f"{name} ({(number := number + 1)})"
            unique[own] = None
        return list(unique)

    def extended(self, table: Table) -> Table:
        """What the basis reads: the table with its special codes set apart, and its formulas."""
        return extended(with_codes(table, self.columns), self.formulas)

    def scored(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The basis's scores, which the calibration reads, and those that the threshold cuts."""
        table = self.extended(table)
        risks = self.basis.scores(table, np.array(self.weights))
        return risks, self.calibration(risks) * self.value.of(table) if self.value else risks

    @property
    def prices(self) -> dict[str, Any]:
        """As the options that training was given."""
        names = ("value", "save_rate", "contact_cost")
        return (
            self.value.prices
            if self.value
            else dict(zip(names, self.evidence.prices or (), strict=False))
        )

    def lines(self) -> list[Line]:
        """Those of points.csv; none for a model that no table can hold."""
        columns = {column.name: column for column in self.columns}
        try:
            lines = self.basis.lines(np.array(self.weights), self.tallies, columns)
        except (ValueError, IndexError):
            raise InputError(
                "The model file is damaged: its tallies do not fit its basis. Restore it from a "
                "copy, or train again."
            ) from None
        return self.basis.lines_at(lines, self.threshold) if self.cuts_integers else lines

    @property
    def schema(self) -> Schema:
        return Schema(tuple(map(self._as_read, self.columns)), self.label, self.id)

    def _as_read(self, column: Column) -> Column:
        """Format 2 reads a float32 by its digits too, unless it learnt from the binary values."""
        profile = self.evidence.profiles.get(column.name)
        if column.edition != 2 or not isinstance(profile, NumberProfile):
            return column
        cuts = profile.histogram.cuts if profile.histogram else ()
        if came_from_float32(np.array([profile.low, profile.high, *cuts, *column.special])):
            return column
        return msgspec.structs.replace(column, edition=3)

    @property
    def rules(self) -> dict[str, Any]:
        """The options that named columns for the business, as training was given them."""
        columns = self.training_schema.columns
        return {
            "weight": self.schema.column_for("weight"),
            "special": tuple((c.name, c.special) for c in columns if c.special),
            "increasing": tuple(c.name for c in columns if c.sign > 0),
            "decreasing": tuple(c.name for c in columns if c.sign < 0),
            "protected": self.schema.protected,
        } | (self.value.prices if self.value else {})

    @property
    def fairness(self) -> dict[str, Any]:
        """As the options that training was given."""
        rules = self.evidence.impact
        return rules.options if rules and self.schema.protected else {}

    @property
    def training_schema(self) -> Schema:
        """With the columns that the basis was chosen from, as well as those that it reads."""
        unasked = {column.name: column for column in self.evidence.unasked}
        columns = (unasked.get(column.name, column) for column in self.schema.columns)
        return Schema(tuple(columns), self.label, self.id)


class _Header(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


class _TargetNames(msgspec.Struct):
    """Target is a dataclass, whose unknown fields msgspec would pass over."""

    target: dict[str, float | None]

    def __post_init__(self) -> None:
        if unknown := self.target.keys() - {own.name for own in dataclasses.fields(Target)}:
            raise ValueError(f"Object contains unknown field `{min(unknown)}` - at `$.target`")


def encode(stored: StoredModel) -> str:
    """One top-level field a line: readable, yet large arrays stay compact."""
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
    return decode(content, str(file))


def decode(content: bytes, file: str) -> StoredModel:
    try:
        text = content.decode("utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).format) <= FORMAT:
            msgspec.json.decode(text, type=_TargetNames)
            bases = reduce(operator.or_, (kind.stored for kind in kinds().values()))
            return msgspec.json.decode(text, type=StoredModel[bases])  # type: ignore[valid-type]
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"{file} is damaged, or is not an evoroc model ({error}). "
            "Restore it from a copy, or train again."
        ) from None
    raise InputError(
        f"{file} has format {version}, from a newer evoroc; this one reads up to format {FORMAT}. "
        "Upgrade evoroc."
    )
