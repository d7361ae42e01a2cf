"""What each customer is worth. A model that has this scores by expected value:

probability = calibration(the basis's score)
score = probability * value
flag = score >= threshold
"""

from typing import Annotated

import msgspec
import numpy as np

from evoroc.settings import MOST_MONEY
from evoroc.tables.table import Table

Money = Annotated[float, msgspec.Meta(ge=0, le=MOST_MONEY)]


class Value(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    column: str
    fill: Money  # training's median, which stands in for a missing value or a special code
    save_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    contact_cost: Money = 0.0

    def of(self, table: Table) -> np.ndarray:
        """Each row's value, from 0 to MOST_MONEY. The table has its special codes set apart."""
        numbers = table.numbers(self.column)
        return np.where(np.isnan(numbers), self.fill, numbers.clip(0, MOST_MONEY))

    def expected_money(self, scores: np.ndarray) -> np.ndarray:
        """Of contacting rows with these scores."""
        return scores * self.save_rate - self.contact_cost
