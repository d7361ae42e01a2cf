"""Temporary."""

from evoroc.settings import DATE_ORDERS, DECIMAL_MARKS, Roles, Source

__all__ = ["DATE_ORDERS", "DECIMAL_MARKS", "Roles", "Source"]
