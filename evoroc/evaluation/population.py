"""Whom a figure speaks for: new customers, or those that training has seen before."""

from dataclasses import dataclass

from evoroc.scoring.file import StoredModel
from evoroc.tables.table import Examples

SEEN_SHARE = 0.05  # beyond this, rows or customers are not fresh


def population(examples: Examples) -> str:
    """With groups, each counts once, however many rows it has."""
    whom = "new rows" if examples.groups is None else "a typical new customer (or group)"
    limits = " or ".join(examples.counted_by)
    return f"{whom} like these" + f", with no {limits} above the largest here" * bool(limits)


@dataclass(frozen=True)
class Familiarity:
    """How many of a new file's customers a model knows."""

    share: float | None  # None: there is no telling
    statement: str | None
    by_only_id: bool = False  # or else the id may name a row, and another column the customer

    @classmethod
    def of(cls, stored: StoredModel, examples: Examples) -> "Familiarity":
        naming = {column.name for column in stored.columns if column.reason in ("id", "group")}
        if not naming and examples.ids is None:
            return cls(None, None)
        if examples.ids is None or not (shares := stored.evidence.rows.ids_seen(examples.ids)):
            return cls(None, f"There is no telling which ids of {examples.source} training saw")
        trained, in_file = shares
        more = f" ({in_file:.0%} with its held-out rows)" if in_file > trained else ""
        statement = f"Training saw {trained:.0%} of the ids in {examples.source}{more}"
        return cls(trained, statement, by_only_id=len(naming) <= 1)

    @property
    def is_high(self) -> bool:
        return self.share is not None and self.share > SEEN_SHARE

    def covered(self, examples: Examples) -> str:
        if not self.is_high:
            return population(examples)
        return f"later rows of customers like these, of whom training saw {self.share:.0%}"

    def for_guarantee(self) -> str:
        if self.is_high:
            return (
                f"{self.statement}. The guarantee covers later rows of such a mix of customers, "
                "and not new customers. For those, certify on a file of new customers only."
            )
        if not self.by_only_id:
            return f"{self.statement}. The guarantee covers new customers only if these are new."
        return f"{self.statement}, so the guarantee covers new customers like these."
