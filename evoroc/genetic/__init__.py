"""The genetic algorithm and its fitness. Matrices only."""
