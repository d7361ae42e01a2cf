"""The point of the ROC curve that is asked for."""

from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from evoroc.errors import InputError
from evoroc.options import Options, declare, share
from evoroc.wording import option, percent

if TYPE_CHECKING:
    from evoroc.targets.kind import TargetKind

# Each kind, by the fields that it takes. By name, so that --help loads no NumPy.
KINDS: dict[tuple[str, ...], str] = {
    ("ca", "cr"): "evoroc.targets.both:BothRates",
    ("ca",): "evoroc.targets.acceptance:Acceptance",
    ("cr",): "evoroc.targets.rejection:Rejection",
    ("contact",): "evoroc.targets.contact:Contact",
    ("precision",): "evoroc.targets.precision:Precision",
}
_rate = partial(share, allow_one=True)


@dataclass(frozen=True, kw_only=True)
class Target(Options):
    """The point of the ROC curve to aim for: both rates, one, a contact share, or a precision.

    Give `ca`, `cr` or both, or else `contact` alone, or `precision` alone. Each is a share, so 0.9
    means 90%. With both rates, the threshold keeps CR and training raises both. With `ca` alone,
    training raises CR. With any other target, it raises CA.

    Parameters
    ----------
    ca : float, optional
        Correct acceptance: the share of positives to flag. It is also called recall, sensitivity
        or the true positive rate (TPR). Above 0 and at most 1.
    cr : float, optional
        Correct rejection: the share of negatives to leave alone. It is also called specificity or
        the true negative rate (TNR), and is 1 minus the false positive rate. Above 0 and at most 1.
    contact : float, optional
        The share of all rows to flag. Above 0 and below 1.
    precision : float, optional
        The share of the flagged rows that must be positive. Above 0 and below 1.

    Examples
    --------
    Catch half of the positives, and flag at most a tenth of the negatives:

    >>> import evoroc
    >>> print(evoroc.Target(ca=0.5, cr=0.9))
    CA 50% and CR 90%

    Catch as many positives as possible in 5% of all rows:

    >>> print(evoroc.Target(contact=0.05))
    contact 5%
    """

    ca: float | None = declare(
        None, "Positives to catch. Default: 50%.", "SHARE", _rate, alias="tpr"
    )
    cr: float | None = declare(
        None, "Negatives to leave alone. Default: 90%.", "SHARE", _rate, alias="tnr"
    )
    contact: float | None = declare(
        None, "Rows that may be flagged, instead of the two rates.", "SHARE", share
    )
    precision: float | None = declare(
        None, "Flags that must be right, instead of the two rates.", "SHARE", share
    )

    def __post_init__(self) -> None:
        if tuple(rates_of(self)) not in KINDS:
            ca, cr, contact, precision = map(option, ("ca", "cr", "contact", "precision"))
            raise InputError(
                f"A target is {ca}, {cr} or both, or else {contact} alone, or {precision} alone."
            )
        super().__post_init__()

    @property
    def kind(self) -> "TargetKind":
        """All that this target means: its thresholds, rates, guarantee and wording."""
        return resolve_name(KINDS[tuple(rates_of(self))])(**rates_of(self))

    @property
    def two_sided(self) -> bool:
        return len(self.measures) == 2

    @property
    def held(self) -> tuple[str, float]:
        """What the threshold holds ('cr', 'ca', 'flagged' or 'precision'), and its value."""
        return next(iter(self.kind.promises.items()))

    @property
    def measures(self) -> tuple[str, ...]:
        """The rates that training raises. For a contact share, `ca_at_cr` is CA at that share."""
        return self.kind.measures

    def measure_name(self, measure: str) -> str:
        return self.kind.measure_name(measure)

    def positives_needed(self, positives: int) -> int:
        return int(self.kind.positives_needed(positives))

    def flags_allowed(self, positives: int, negatives: int) -> int:
        return int(self.kind.flags_allowed(positives, negatives))

    def __str__(self) -> str:
        names = {"ca": "CA", "cr": "CR"}
        return " and ".join(f"{names.get(n, n)} {percent(r)}" for n, r in rates_of(self).items())


def rates_of(target: Target) -> dict[str, float]:
    """Those that are asked for."""
    return {name: rate for name, rate in vars(target).items() if rate is not None}


DEFAULT_TARGET = Target(ca=0.5, cr=0.9)


def checked_target(target: object) -> Target:
    if target is None:
        return DEFAULT_TARGET
    if not isinstance(target, Target):
        raise InputError(f"target must be an evoroc.Target(ca=0.5, cr=0.9), say, not {target!r}.")
    return target
