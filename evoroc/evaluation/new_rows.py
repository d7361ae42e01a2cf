"""A saved model on newly labelled rows: measuring it, and setting its threshold anew."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.evaluation.assessment import Scored
from evoroc.evaluation.bootstrap import LEVEL
from evoroc.evaluation.budgets import with_ranking
from evoroc.evaluation.business import business, groups
from evoroc.evaluation.champion import ReferenceModel, compare_with
from evoroc.evaluation.copies import find_copies
from evoroc.evaluation.counts import expanded
from evoroc.evaluation.headline import Outcome, below_break_even, headline, standing
from evoroc.evaluation.impact import by_notes, impact_warnings
from evoroc.evaluation.periods import Calendar, period_figures
from evoroc.evaluation.population import SEEN_SHARE, Familiarity
from evoroc.evaluation.promise import promised
from evoroc.evaluation.recommendation import Case, recommendation
from evoroc.evaluation.reliability import calibration_warnings
from evoroc.evaluation.structure import CUSTOMERS, Evaluation, Period
from evoroc.evaluation.summary import Findings, model_fields, summarise
from evoroc.evaluation.thresholds import Threshold, set_threshold
from evoroc.evaluation.ties import with_ties_split
from evoroc.evaluation.validation import Validation
from evoroc.evaluation.verdict import verdict
from evoroc.evaluation.warnings import lost_weights, trend
from evoroc.options import number
from evoroc.roc.guarantee import share_interval, share_of
from evoroc.roc.sample import Sample
from evoroc.scoring.drift import population_weight
from evoroc.scoring.fairness import ImpactRules
from evoroc.scoring.file import StoredModel
from evoroc.scoring.fingerprint import row_hashes
from evoroc.scoring.value import valued
from evoroc.settings import Fairness, Prices, Proof, Settings
from evoroc.tables.schema import Schema
from evoroc.tables.table import Examples
from evoroc.wording import brief, option, percent, quoted

LARGEST_THRESHOLD = 1e100
NEED_OUTCOMES = (
    *("positives", "ca_at_cr", "cr_at_ca", "ca", "cr", "precision", "chance", "met"),
    *("beats_chance", "auc", "gini", "ks", "champion", "against", "verdict", "headline"),
)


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

    def __init__(
        self,
        stored: StoredModel,
        examples: Examples,
        base_rate: float | None,
        favourable: str | None = None,
    ) -> None:
        self._stored, self._as_read = _with_favourable(stored, examples, favourable), examples
        if examples.labelled:
            examples = valued(expanded(examples), stored.value)
        elif base_rate:
            raise InputError(
                f"{option('base_rate')} weighs each row by its outcome, and {examples.source} has "
                f"none. Leave it out, or give {option('weight')}."
            )
        self._examples = examples
        self._copies, self._seen = find_copies(examples, base_rate), _share_seen(stored, examples)
        scores, self._watch = stored.scored(examples.table)[1], stored.drift_watch()
        self._watch.add(examples.table, scores, population_weight(self._copies.sample))
        self._rows = Scored({"model": scores}, self._copies.sample, stored.target)

    @property
    def parts(self) -> tuple[StoredModel, Examples, Sample]:
        return self._stored, self._examples, self._copies.sample

    def under(self, stored: StoredModel) -> "NewRows":
        """The same rows, for another model that reads them alike."""
        return NewRows(stored, self._as_read, self._copies.sample.base_rate)

    def evaluate(self, other: Other | None = None) -> Validation:
        """What the stored threshold does to these rows, and what to do about it."""
        stored, rows, examples = self._stored, self._rows, self._examples
        labelled, shifts = examples.labelled, self._watch.shifts()
        figures, warnings = self._measured(other) if labelled else self._unmeasured(other)
        periods, latest = self._periods()
        result: Evaluation = figures | {
            "promised": promised(stored),
            "periods": periods,
            "psi": self._watch.psi(),
            "score_psi": self._watch.score_psi(),
        }
        loses = labelled and below_break_even(result, stored, rows.curves["model"])
        model = model_fields(stored, examples.table, slice(None), rows if labelled else None) | {
            "data": examples.source,
            "train": None,
            "holdout": result,
            "counted_by": {"value": stored.value.column} if stored.value else {},
            "settings": {"target": vars(stored.target)},
            "threshold": stored.threshold,
            "search": None,
        }
        own = labelled and model.get(stored.kind.summary_field or "")
        declines, seen = stored.kind.declines(own) if own else [], self._seen > SEEN_SHARE
        case = Case(stored, result, rows, shifts, labelled, loses, seen, latest, bool(declines))
        result["recommendation"] = recommendation(case)
        notes = list(by_notes(result, stored.features))
        warnings += [*declines, *calibration_warnings(result["calibration"])]
        warnings = [*self._warnings(), *warnings, *impact_warnings(result["impact"])]
        return Validation(result, warnings, notes, stored, examples.source, model, shifts)

    def _measured(self, other: Other | None) -> tuple[Any, list[str]]:
        stored, rows, prices = self._stored, self._rows, Prices(**self._stored.prices)
        against = self._against(other, prices) if other else None
        figures, champion = business(rows, stored, self._examples, prices=prices)
        result: Any = {
            **with_ranking(rows, "model", stored.threshold, with_ties_split(rows)),
            **figures,
            "against": against.result if against else None,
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
            impacts=tuple(figures["impact"]),
        )
        result["headline"] = headline(outcome)
        copied = self._copies.warnings if self._copies.later.any() else []
        warnings = [*copied, *self._familiar()]
        return result, warnings + [warning for own in references for warning in own.warnings]

    def _unmeasured(self, other: Other | None) -> tuple[Any, list[str]]:
        """The same fields, for rows that have no outcomes yet."""
        rows, examples = self._rows, self._examples
        flags, everyone = rows.scores["model"] >= self._stored.threshold, ~examples.positive
        flagged = share_of(rows.sample, everyone, flags)
        in_each = brief(CUSTOMERS * flagged)
        result = dict[str, Any].fromkeys(NEED_OUTCOMES) | {
            "rows": len(flags),
            "flagged": flagged,
            "intervals": {"flagged": list(share_interval(rows.sample, everyone, flags, LEVEL))},
            "opening": f"Of every {CUSTOMERS:,} rows, the model flags {in_each}.",
            "budgets": [],
            "calibration": [],
            **groups(rows, self._stored, examples),
            "counted_by": dict(examples.counted_by),
        }
        given = {"champion": "champion" in examples.by_role, "against": other}
        left_out = "".join(f" {option(role)} needs them too." for role in given if given[role])
        return result, [
            f"{examples.source} has no outcomes in {quoted(self._stored.label.name)}, so nothing "
            f"shows what the model finds. Once they are known, give {option('label')}.{left_out}"
        ]

    def _periods(self) -> tuple[list[Period] | None, tuple[str, np.ndarray, Sample] | None]:
        """With the rows of the last that has both outcomes, if there is an earlier one."""
        examples, threshold = self._examples, self._stored.threshold
        if "time" not in examples.by_role:
            return None, None
        all_rows, sample = examples.all_rows or examples, self._rows.sample.rebased
        calendar, periods, latest = Calendar.of(all_rows.by_role["time"]), list[Period](), None
        members = dict(calendar.members(examples.by_role["time"]))
        for name, everyone in calendar.members(all_rows.by_role["time"]):
            if (rows := members[name]).any():
                scores, own = self._rows.scores["model"][rows], sample.take(rows)
            elif everyone.any():
                scores = self._stored.scored(all_rows.table.part(everyone))[1]
                own = Sample(all_rows.positive, all_rows.groups, None, all_rows.weight).take(
                    everyone
                )
            else:
                continue
            labelled = examples.labelled and bool(rows.any())
            periods.append(period_figures(name, scores, own, labelled, threshold, self._watch))
            if periods[-1]["gini"] is not None and len(periods) > 1 and name in calendar.names:
                latest = name, scores, own
        return periods, latest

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

    def revise(self, threshold: float | None) -> Findings:
        """The same weights with no guarantee, at the user's threshold or else at these rows'."""
        set_here = None
        if threshold is None:
            threshold = (set_here := set_threshold("model", None, self._rows)).score
        else:
            threshold = number(-LARGEST_THRESHOLD, LARGEST_THRESHOLD)(
                option("threshold"), threshold
            )
            if self._stored.cuts_integers and self._stored.basis.negated_as:
                threshold = -threshold
        warnings = [*self._copies.warnings, *self._familiar()]
        if before := self._stored.evidence.confidence:
            warnings.append(
                f"The earlier threshold was guaranteed with {percent(before)} confidence. This one "
                "has no guarantee."
            )
        return self._at(threshold, set_here, self._rows, warnings)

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
        if self._rows.sample.base_rate is None and evidence.base_rate and examples.labelled:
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


def _with_favourable(stored: StoredModel, examples: Examples, given: str | None) -> StoredModel:
    if given is None:
        return stored
    asked = Fairness.of({"favourable": given})
    asked.refuse_without(examples.protected)
    rules, replace = stored.evidence.impact or ImpactRules(), msgspec.structs.replace
    if rules.floor and rules.favourable != given:
        raise InputError(
            f"The model was trained under a floor with {option('favourable', rules.favourable)}. "
            f"Leave out {option('favourable')}, or train again."
        )
    impact = replace(rules, favourable=asked.favourable)
    return replace(stored, evidence=replace(stored.evidence, impact=impact))


def _share_seen(stored: StoredModel, examples: Examples) -> float:
    return stored.evidence.rows.share_seen(row_hashes(examples.table, examples.table.values))
