"""Each row's weightiest reasons, in order."""

from collections.abc import Sequence

from evoroc.sql.layout import Query, Reason, case


class ReasonSteps:
    """`columns` go into the step that adds up the points, and `add` follows that step."""

    def __init__(self, query: Query, reasons: Sequence[Reason]) -> None:
        self._query = query
        self._named = [
            Reason(query.new_name(f"name {place}"), query.new_name(f"amount {place}"))
            for place in range(1, len(reasons) + 1)
        ]
        self.columns = [
            f"{value} AS {name}"
            for reason, names in zip(reasons, self._named, strict=True)
            for value, name in zip(reason, names, strict=True)
        ]

    def add(self, most: int) -> dict[str, str]:
        """The results, by what a scored file calls them, with their names in the last step."""
        query, count = self._query, len(self._named)
        # No two of a row's keys are equal, and of equal amounts the earlier has the larger key.
        keys = [f"{own.amount} * {count} - {place}" for place, own in enumerate(self._named)]
        left, results, columns = keys, {}, []
        for place in range(1, most + 1):
            largest = query.new_name(f"largest {place}")
            query.step(
                "ranked", [f"{query.dialect.greatest(['0', *left])} AS {largest}"], keep=True
            )
            left = [case([(f"{key} < {largest}", key)], "0") for key in keys]
            for side, result in enumerate((f"reason_{place}", f"points_{place}")):
                found = zip(keys, self._named, strict=True)
                branches = [(f"{largest} = {key}", own[side]) for key, own in found]
                results[result] = query.new_name(result)
                value = case([(f"{largest} = 0", "NULL"), *branches])
                columns.append(f"{value} AS {results[result]}")
        query.step("explained", columns, keep=True)
        return results
