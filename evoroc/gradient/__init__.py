"""The gradient methods. Matrices only."""
