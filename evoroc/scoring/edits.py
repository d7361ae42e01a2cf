"""What a person changed in a model's table, in words."""

from collections.abc import Iterator

from evoroc.scoring.file import StoredModel


def edits_between(before: StoredModel, after: StoredModel) -> Iterator[str]:
    """A line whose text has changed counts as one removed and one added."""
    old, new = _points(before), _points(after)
    yield from (f"removed {name} ({points})" for name, points in old.items() if name not in new)
    for name, points in new.items():
        if name not in old:
            yield f"added {name} ({points})"
        elif points != old[name]:
            yield f"changed {name} from {old[name]} to {points}"


def _points(stored: StoredModel) -> dict[str, int]:
    sign = -1 if stored.basis.negated_as else 1
    return dict(zip(stored.feature_names(), (sign * int(w) for w in stored.weights), strict=True))
