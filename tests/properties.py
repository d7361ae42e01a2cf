"""How many examples a property test tries."""

from hypothesis import settings


def tries(most):
    """All of them under the thorough profile, and a share under the quick one. See conftest.py."""
    return settings(max_examples=max(3, most * settings.default.max_examples // 100))
