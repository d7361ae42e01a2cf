"""A saved model on newly labelled rows: measuring it, and setting its threshold anew."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.budgets import with_ranking
from evoroc.evaluation.business import business
from evoroc.evaluation.champion import ReferenceModel, compare_with
from evoroc.evaluation.copies import find_copies
from evoroc.evaluation.counts import expanded
from evoroc.evaluation.headline import Outcome, below_break_even, headline, standing
from evoroc.evaluation.population import SEEN_SHARE, Familiarity
from evoroc.evaluation.structure import Evaluation
from evoroc.evaluation.summary import Findings, summarise
from evoroc.evaluation.thresholds import Threshold, set_threshold
from evoroc.evaluation.ties import with_ties_split
from evoroc.evaluation.verdict import verdict
from evoroc.evaluation.warnings import lost_weights, trend
from evoroc.options import number
from evoroc.scoring.drift import population_weight
from evoroc.scoring.file import StoredModel
from evoroc.scoring.fingerprint import row_hashes
from evoroc.scoring.value import valued
from evoroc.settings import Prices, Proof, Settings
from evoroc.tables.schema import Schema
from evoroc.tables.table import Examples
from evoroc.wording import option, percent

LARGEST_THRESHOLD = 1e100


class Other(NamedTuple):
    """Another run, with the same file as that run reads it."""

    name: str
    stored: StoredModel
    examples: Examples


def read_for(stored: StoredModel, read: Callable[[Schema], Examples]) -> Examples:
    """With all that training read, by which its rows are known; or else with what scores them."""
    try:
        return read(stored.training_schema)
    except InputError:
        if not stored.evidence.unasked:
            raise
        return read(stored.schema)


class NewRows:
    """The one way in for `evaluate`, `certify` and `revise`."""

    def __init__(self, stored: StoredModel, examples: Examples, base_rate: float | None) -> None:
        self._stored, self._as_read = stored, examples
        self._examples = examples = valued(expanded(examples), stored.value)
        self._copies, self._seen = find_copies(examples, base_rate), _share_seen(stored, examples)
        scores, self._watch = stored.scored(examples.table)[1], stored.drift_watch()
        self._watch.add(examples.table, scores, population_weight(self._copies.sample))
        self._rows = Scored({"model": scores}, self._copies.sample, stored.target)

    def evaluate(self, other: Other | None = None) -> tuple[Evaluation, list[str]]:
        """The rates at the stored threshold, and any warnings."""
        stored, rows, prices = self._stored, self._rows, Prices(**self._stored.prices)
        against = self._against(other, prices) if other else None
        figures, champion = business(rows, stored.threshold, self._examples, prices=prices)
        result: Evaluation = {
            **with_ranking(rows, "model", stored.threshold, with_ties_split(rows)),
            **figures,
            "against": against.result if against else None,
            "psi": self._watch.psi(),
            "score_psi": self._watch.score_psi(),
        }
        result["verdict"] = found = verdict(result, stored.target, certified=False, set_here=False)
        references = [own for own in (champion, against) if own]
        outcome = Outcome(
            result,
            stored.target,
            standing(result, found, rows),
            below_break_even(result, stored, rows.curves["model"]),
            self._examples.counted_by.get("value"),
            tuple(own.result for own in references),
            optimistic=self._seen > SEEN_SHARE,
        )
        result["headline"] = headline(outcome)
        copied = self._copies.warnings if self._copies.later.any() else []
        warnings = [*self._warnings(), *copied, *self._familiar()]
        return result, warnings + [warning for own in references for warning in own.warnings]

    def certify(self, confidence: float) -> Findings:
        """The same weights, with a threshold that these rows guarantee."""
        examples, copies = self._examples, self._copies
        if self._seen > SEEN_SHARE:
            raise InputError(
                f"{self._overlap()}. A guarantee needs rows that training never saw: "
                f"give {option('data')} newly labelled rows only."
            )
        rows = replace(self._rows, confidence=Proof(confidence=confidence).confidence)
        threshold = set_threshold("model", None, rows)
        warnings = [*trend(examples, copies, split_by_time=True), *copies.warnings]
        findings = self._at(threshold.score, threshold, rows, warnings)
        if (guarantee := findings.summary["guarantee"]) is None:
            raise InputError(
                f"{examples.source} proves nothing with {percent(confidence)} confidence: "
                f"{rows.target.kind.why_nobody(threshold.curve, 'new', 0)} Give it more rows, "
                f"lower {option('confidence')}, or train for an easier target."
            )
        known = Familiarity.of(self._stored, examples)
        guarantee["covers"] = known.covered(examples)
        if known.share is not None:
            guarantee["ids_seen"] = known.share
        if known.statement:
            findings.summary["warnings" if known.is_high else "notes"].append(known.for_guarantee())
        return findings

    def revise(self, threshold: float) -> Findings:
        """The same weights with the user's own threshold, and no guarantee."""
        threshold = number(-LARGEST_THRESHOLD, LARGEST_THRESHOLD)(option("threshold"), threshold)
        warnings = [*self._copies.warnings, *self._familiar()]
        if before := self._stored.evidence.confidence:
            warnings.append(
                f"The earlier threshold was guaranteed with {percent(before)} confidence. This one "
                "has no guarantee."
            )
        return self._at(threshold, None, self._rows, warnings)

    def _at(
        self, score: float, set_here: Threshold | None, rows: Scored, warnings: list[str]
    ) -> Findings:
        """The model with another threshold, and its evidence."""
        rows, stored = replace(rows, thresholds={"model": score}), self._stored
        point = stored.target.kind.point(rows.curves["model"], score)
        evidence = stored.evidence.flagging(rows.scores["model"] >= score, rows.sample)
        changes = {"confidence": rows.confidence, "ca": point.ca, "cr": point.cr}
        evidence = msgspec.structs.replace(evidence, **changes)
        stored = msgspec.structs.replace(stored, threshold=score, evidence=evidence)
        asked = {"target": stored.target, "method": evidence.method, "model": evidence.model}
        asked |= {"confidence": rows.confidence, "base_rate": rows.sample.base_rate}
        settings, warnings = Settings.of(asked | stored.prices), self._warnings() + warnings
        optimistic = self._seen > SEEN_SHARE
        findings = summarise(
            stored, self._examples, settings, None, rows, set_here, None, warnings, None, optimistic
        )
        findings.summary["settings"] = {name: settings.recorded()[name] for name in asked}
        return findings

    def _against(self, other: Other, prices: Prices) -> ReferenceModel:
        ours, theirs = self._examples, expanded(other.examples, like=self._as_read)
        same_length = len(ours.positive) == len(theirs.positive)
        if not same_length and (ours.weight is None) != (theirs.weight is None):
            raise InputError(
                "Only one of the two runs weighs its rows, and leaves out those of weight 0. Give "
                f"{option('weight')}, so that both are measured on the same rows."
            )
        if not np.array_equal(ours.positive, theirs.positive):
            this, that = ours.schema.label, theirs.schema.label
            raise InputError(
                f"The run in {option('against')} catches {that.name} = {that.positive}, and this "
                f"one {this.name} = {this.positive}. Compare runs that predict the same outcome."
            )
        found = compare_with(self._rows, other.name, other.stored.scored(theirs.table)[1], prices)
        if (seen := _share_seen(other.stored, theirs)) > SEEN_SHARE:
            found.warnings.append(
                f"{other.name} was trained on about {seen:.0%} of these rows, which flatters it."
            )
        return found

    def _warnings(self) -> list[str]:
        examples, evidence = self._examples, self._stored.evidence
        warnings = [*examples.warnings, *self._watch.warnings()]
        if any(column.name not in examples.table.values for column in evidence.unasked):
            warnings.append(
                f"{examples.source} lacks columns that training read, so nothing shows whether "
                "training saw its rows. If it did, these figures are optimistic."
            )
        if self._rows.sample.base_rate is None and evidence.base_rate:
            warnings.append(
                f"Training had {option('base_rate', evidence.base_rate)}. Give it here too if the "
                f"negatives of {examples.source} were also sampled down."
            )
        return [*warnings, *lost_weights(self._stored, examples)]

    def _familiar(self) -> list[str]:
        if self._seen > SEEN_SHARE:
            return [f"{self._overlap()}, so these figures are optimistic."]
        if (known := Familiarity.of(self._stored, self._examples)).is_high:
            return [f"{known.statement}, so these figures may not hold for new customers."]
        return []

    def _overlap(self) -> str:
        if self._seen == 1:
            return f"{self._examples.source} holds the rows that the model was trained on"
        return (
            f"About {self._seen:.0%} of the rows of {self._examples.source} were used in training"
        )


def _share_seen(stored: StoredModel, examples: Examples) -> float:
    return stored.evidence.rows.share_seen(row_hashes(examples.table, examples.table.values))
