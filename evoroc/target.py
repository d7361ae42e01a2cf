"""The point of the ROC curve that is asked for."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from numbers import Real

from evoroc.errors import InputError


@lru_cache(maxsize=64)
def _ceiling(share: float, rows: int) -> int:
    """Of share * rows, from the decimal that was typed. In floats, floor((1 - 0.9) * 10) is 0."""
    return math.ceil(Fraction(str(share)) * rows)


def checked_share(name: str, value: object, *, allow_one: bool = False) -> float:
    """`value` as a float in (0, 1), or in (0, 1] with `allow_one`."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        # Through its text, so that a float32 0.9 stays nine tenths.
        share = float(Fraction(str(value)))
        if 0 < share < 1 or (allow_one and share == 1):
            return share
    top = "at most 1" if allow_one else "below 1"
    raise InputError(f"{name} must be above 0 and {top} (0.9 means 90%), not {value!r}.")


def percent(share: float) -> str:
    """A typed share as text, with no digit lost: 0.999 is '99.9%'."""
    return f"{share * 100:.10g}%"


@dataclass(frozen=True, kw_only=True)
class Target:
    """Both rates, one of them, or a contact share.

    `ca` (correct acceptance, TPR) is the share of positives to flag, `cr` (correct rejection,
    TNR) the share of negatives to leave alone, and `contact` the share of all rows to flag.
    """

    ca: float | None = None
    cr: float | None = None
    contact: float | None = None

    def __post_init__(self) -> None:
        if (self.contact is None) == (self.ca is None and self.cr is None):
            raise InputError("A target is ca, cr or both, or else contact alone.")
        for name in ("ca", "cr", "contact"):
            if (value := getattr(self, name)) is not None:
                share = checked_share(name, value, allow_one=name != "contact")
                object.__setattr__(self, name, share)

    @property
    def two_sided(self) -> bool:
        return self.ca is not None and self.cr is not None

    @property
    def held(self) -> tuple[str, float]:
        """The rate that the threshold holds ('cr', 'ca' or 'flagged'), and its value."""
        if self.contact is not None:
            return "flagged", self.contact
        if self.cr is not None:
            return "cr", self.cr
        assert self.ca is not None
        return "ca", self.ca

    @property
    def measures(self) -> tuple[str, ...]:
        """The rates that training raises. For a contact share, `ca_at_cr` is CA at that share."""
        if self.two_sided:
            return ("ca_at_cr", "cr_at_ca")
        return ("ca_at_cr",) if self.ca is None else ("cr_at_ca",)

    def measure_name(self, measure: str) -> str:
        if measure == "cr_at_ca":
            return f"CR at CA {percent(self.ca or 0)}"
        if self.contact is not None:
            return f"CA in top {percent(self.contact)}"
        return f"CA at CR {percent(self.cr or 0)}"

    def positives_needed(self, positives: int) -> int:
        """k = ceil(ca * P), or 0 where the target has no CA."""
        return 0 if self.ca is None else _ceiling(self.ca, positives)

    def flags_allowed(self, positives: int, negatives: int) -> int:
        """m = floor((1 - cr) * N) negatives, or floor(contact * (P + N)) rows, or else 0."""
        if self.contact is not None:
            return -_ceiling(-self.contact, positives + negatives)
        return 0 if self.cr is None else negatives - _ceiling(self.cr, negatives)

    def __str__(self) -> str:
        if self.contact is not None:
            return f"contact {percent(self.contact)}"
        rates = (("CA", self.ca), ("CR", self.cr))
        return " and ".join(f"{name} {percent(rate)}" for name, rate in rates if rate is not None)


DEFAULT_TARGET = Target(ca=0.5, cr=0.9)


def checked_target(target: object) -> Target:
    if target is None:
        return DEFAULT_TARGET
    if not isinstance(target, Target):
        raise InputError(f"target must be an evoroc.Target(ca=0.5, cr=0.9), say, not {target!r}.")
    return target
