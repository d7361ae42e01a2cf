"""The matrix, and the fitness of a weight vector on it."""
