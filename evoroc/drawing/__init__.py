"""Figures that know nothing of a run's summary: curves, trajectories and their canvas."""
