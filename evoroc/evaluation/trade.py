"""The summary's `trade`: what a floor on the impact ratio reached, and what it cost."""

from typing import TypedDict


class TradePoint(TypedDict):
    """The models of one floor, each on the inner fold that it did not see."""

    floor: float | None  # None: the unconstrained model
    ratio: float  # the lowest of the protected columns'
    ca_at_cr: float | None
    cr_at_ca: float | None
    chosen: bool


class Trade(TypedDict):
    floor: float
    ratio: float  # of the model on its training rows; where not `reached`, the best that was found
    reached: bool
    models: list[TradePoint]  # by rising floor
