"""From examples to a model and its evidence."""
