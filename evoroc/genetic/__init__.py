"""The genetic algorithm: one loop, for any genome. It knows nothing of classifiers."""
