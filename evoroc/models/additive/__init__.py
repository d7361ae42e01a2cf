"""A generalised additive model: a curve for each number, and a few interactions."""
