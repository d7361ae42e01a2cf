"""Evolved formulas of columns. They are no kind of model: every kind reads them as columns."""
