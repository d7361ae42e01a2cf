"""How a model's protected columns are judged. Scoring never reads them."""

from typing import Annotated, Literal

import msgspec


class ImpactRules(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    floor: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    favourable: Literal["unflagged", "flagged"] = "unflagged"
    cuts: dict[str, tuple[float, ...]] = {}  # by column; a date is days since 1970
    categorical: tuple[str, ...] = ()  # the columns in which each number is a group

    @property
    def options(self) -> dict[str, object]:
        """As training was given them."""
        return {"min_impact_ratio": self.floor, "favourable": self.favourable}
