"""Named genes of several kinds in one candidate."""

import copy
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from evoroc.errors import InputError
from evoroc.genetic.genomes.axes import CHOICE
from evoroc.genetic.genomes.genome import Genome, checked_sample
from evoroc.genetic.genomes.joined import Joined
from evoroc.genetic.genomes.numbers import Integers, Numbers
from evoroc.wording import listed


class Mixed:
    """A genome of named fields: numbers, choices, bits and orders in one candidate.

    The fitness gets a NumPy structured array, so that ``W["rate"]`` has one value a candidate.
    The result's `weights` is one such record, and its `front` an array of them. A start is a
    record, a dict of the fields, or a list of either.

    Parameters
    ----------
    **fields : Genome or list
        A list is a choice among its values, and the field holds the chosen value. `Reals` or
        `Integers` between two single numbers is one gene. Any other genome, also one of your own,
        is a field with its own shape.

    Examples
    --------
    >>> import numpy as np
    >>> import evoroc
    >>> genome = evoroc.Mixed(
    ...     rate=evoroc.Reals(1e-4, 1, log=True), depth=evoroc.Integers(2, 12), loss=["l1", "l2"]
    ... )
    >>> def error(W):
    ...     return np.log(W["rate"] / 0.01) ** 2 + abs(W["depth"] - 5) + (W["loss"] == "l1")
    >>> best = evoroc.evolve(error, genome=genome, evaluations=1000).weights
    >>> print(best["rate"].round(4), best["depth"], best["loss"])
    0.01 5 l2
    """

    def __init__(self, /, **fields: Any) -> None:
        if not fields or "" in fields:
            raise InputError("Mixed takes named fields, as in Mixed(depth=Integers(2, 12)).")
        self.fields = {name: _checked_field(name, field) for name, field in fields.items()}

    def __repr__(self) -> str:
        return f"Mixed({', '.join(f'{name}={field!r}' for name, field in self.fields.items())})"

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw random candidates, as the fitness would get them.

        Parameters
        ----------
        count : int
            How many to draw.
        rng : numpy.random.Generator
            The generator to draw from.

        Returns
        -------
        structured ndarray of shape (count,)
            One record a candidate.

        Examples
        --------
        >>> import numpy as np
        >>> import evoroc
        >>> genome = evoroc.Mixed(used=evoroc.Bits(5), loss=["l1", "l2"])
        >>> genome.sample(3, np.random.default_rng(0))["used"].shape
        (3, 5)
        """
        records = Records(self)
        return records.decoded(records.genome.sample(count, rng))


def _checked_field(name: str, field: Any) -> Genome | list[Any]:
    if isinstance(field, Genome):
        return field
    if isinstance(field, list) and field and not any(isinstance(own, Genome) for own in field):
        return list(field)
    raise InputError(
        f"Mixed: {name} must be a genome, such as Reals(0, 1) or Bits(9), or a list of one or more "
        f"values to choose from, not {field!r}."
    )


class Records:
    """Translates between a user's records and the rows of floats that are searched."""

    def __init__(self, mixed: Mixed) -> None:
        self._choices: dict[str, np.ndarray] = {}
        parts, layout = list[Genome](), []
        for name, field in mixed.fields.items():
            if isinstance(field, list):
                self._choices[name] = _as_array(field)
                parts.append(part := Integers(0, len(field) - 1))
                part.kind = CHOICE
            else:
                parts.append(copy.deepcopy(field))
            like = checked_sample(parts[-1])
            single = isinstance(parts[-1], Numbers) and parts[-1].single
            layout.append(
                (name, self._choices.get(name, like).dtype, like.shape[1:] * (not single))
            )
        self._dtype = np.dtype(layout)
        # An address differs from one process to the next, and a checkpoint is for the next.
        choices = [repr(own.tolist()) for own in self._choices.values()]
        self.genome = Joined(parts, re.sub(r" at 0x\w+", "", f"{layout} {choices}"))
        self._places = dict(zip(mixed.fields, self.genome.places, strict=True))

    def decoded(self, rows: np.ndarray) -> np.ndarray:
        records = np.empty(len(rows), self._dtype)
        for name, place in self._places.items():
            genes = rows[:, place if self._dtype[name].shape else place.start]
            choices = self._choices.get(name)
            records[name] = genes if choices is None else choices[genes.astype(np.intp)]
        return records

    def encoded(self, start: Any) -> np.ndarray:
        several = isinstance(start, list | tuple) or (isinstance(start, np.ndarray) and start.ndim)
        rows = [self._row(record) for record in (start if several else [start])]
        return np.array(rows).reshape(len(rows), self.genome.places[-1].stop)

    def _row(self, record: Any) -> np.ndarray:
        names = getattr(getattr(record, "dtype", None), "names", None)
        if set(record if isinstance(record, Mapping) else names or ()) != set(self._places):
            raise InputError(
                "A start of this Mixed is a record or a dict, or a list of them, with just these "
                f"fields: {listed(list(self._places), 20)}."
            )
        genes = []
        for name in self._places:
            try:
                value = record[name]
                if name in self._choices:
                    value = _place_among(self._choices[name], value)
                genes.append(np.array(value, np.float64).reshape(self._dtype[name].shape))
            except (TypeError, ValueError):
                raise InputError(
                    f"start's {name} does not fit its field: {record[name]!r}."
                ) from None
        return np.hstack(genes)


def _as_array(values: list[Any]) -> np.ndarray:
    """Of texts, bools or numbers where that changes no value, and otherwise of objects."""
    objects = np.fromiter(values, object, len(values))
    bools = sum(isinstance(value, bool | np.bool_) for value in values)
    if all(isinstance(value, str) for value in values):
        plain = all(type(value) in (str, np.str_) for value in values)  # and not of an enum
    else:
        plain = bools == len(values) or (not bools and all(isinstance(v, Real) for v in values))
    if plain and (array := np.array(values)).tolist() == values and len(set(values)) == len(values):
        return array
    return objects


def _place_among(choices: np.ndarray, value: Any) -> int:
    same = [n for n, own in enumerate(choices) if own is value or np.array_equal(own, value)]
    return min(same, key=lambda place: type(choices[place]) is not type(value))
