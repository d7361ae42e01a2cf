"""What each customer is worth. A model that has this scores by expected value:

probability = calibration(the basis's score)
score = probability * value
flag = score >= threshold
"""

from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from evoroc.errors import InputError
from evoroc.settings import MOST_MONEY, Prices
from evoroc.tables.special import with_codes
from evoroc.tables.table import Examples, Table
from evoroc.wording import counted, option, quoted

Money = Annotated[float, msgspec.Meta(ge=0, le=MOST_MONEY)]


class Value(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    column: str
    fill: Money  # training's median, which stands in for a missing value or a special code
    save_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    contact_cost: Money = 0.0

    @property
    def prices(self) -> dict[str, Any]:
        """As the options that training was given."""
        names = ("save_rate", "contact_cost") if self.save_rate < 1 or self.contact_cost else ()
        return {"value": self.column} | {name: getattr(self, name) for name in names}

    def of(self, table: Table) -> np.ndarray:
        """Each row's value, from 0 to MOST_MONEY. The table has its special codes set apart."""
        numbers = table.numbers(self.column)
        return np.where(np.isnan(numbers), self.fill, numbers.clip(0, MOST_MONEY))

    def expected_money(self, scores: np.ndarray) -> np.ndarray:
        """Of contacting rows with these scores."""
        return scores * self.save_rate - self.contact_cost


def value_for(examples: Examples, prices: Prices, saved: Value | None) -> Value | None:
    """That of a new model. `saved` is that of the run it goes on from."""
    if not isinstance(prices.value, str):
        return None
    name = saved.column if saved else examples.by_role["value"].column.name
    numbers = with_codes(examples.table, examples.schema.columns).numbers(name)
    known = numbers[~np.isnan(numbers)].clip(0, MOST_MONEY)
    fill = float(np.median(known)) if len(known) else 0.0
    save_rate = 1.0 if prices.save_rate is None else prices.save_rate
    return Value(name, fill, save_rate, prices.contact_cost or 0.0)


def valued(examples: Examples, value: Value | None) -> Examples:
    """With each row's value, and a warning where that is not what its cell says."""
    if value is None:
        return examples
    table = with_codes(examples.table, examples.schema.columns)
    values, numbers = value.of(table), table.numbers(value.column)
    where = f"{examples.source}: the {option('value')} column {quoted(value.column)}"
    if not values[examples.positive].any():
        raise InputError(
            f"{where} is 0 or less for every positive row, so there is no value to reach. Name a "
            "column of what each customer is worth."
        )
    faults = {
        f"is missing in {{}}, which count at training's median, {value.fill:,.6g}": np.isnan(
            numbers
        ),
        "is negative in {}, which count as 0": numbers < 0,
    }
    warnings = [
        f"{where} {fault.format(counted(int(rows.sum()), 'row'))}."
        for fault, rows in faults.items()
        if rows.any()
    ]
    counted_by = {**examples.counted_by, "value": value.column}
    return replace(
        examples, value=values, counted_by=counted_by, warnings=(*examples.warnings, *warnings)
    )
