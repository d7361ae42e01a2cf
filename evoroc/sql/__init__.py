"""Building SQL for each engine. It knows no model."""
