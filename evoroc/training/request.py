"""What `fit`, the estimator and the `evolve` command ask of `pipeline.train`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evoroc.scoring.file import StoredModel
from evoroc.settings import Roles, Settings
from evoroc.tables.schema import Schema
from evoroc.training.options import settings_of
from evoroc.training.resuming import resumed
from evoroc.training.start_weights import check_settings, checked_weights


class Start(NamedTuple):
    """A saved run to go on from."""

    stored: StoredModel
    options: Mapping[str, Any]  # of its recipe


@dataclass(frozen=True)
class Request:
    settings: Settings
    roles: Roles
    start: Start | None = None
    weights: np.ndarray | None = None  # (vectors, features): a user's own start

    def __post_init__(self) -> None:
        self.settings.refuse_without(self.roles.protected)

    @classmethod
    def of(cls, options: Mapping[str, Any], start: Start | None = None) -> "Request":
        if start is None:
            return cls(settings_of(options), Roles.of(options))
        return cls(*resumed(start.stored, options, start.options), start)

    @classmethod
    def from_weights(cls, options: Mapping[str, Any], weights: Any) -> "Request":
        """Their length is checked later, once the rows have settled the features."""
        vectors, settings = checked_weights(weights), settings_of(options)
        check_settings(settings, len(vectors))
        return cls(settings, Roles.of(options), weights=vectors)

    @property
    def schema(self) -> Schema | None:
        """By which the rows must be read, if their types are settled already."""
        return self.start.stored.training_schema if self.start else None
