"""A fitted model: in use, and in its file."""

from evoroc.model.fitted import Model

__all__ = ["Model"]  # pickles name it here
