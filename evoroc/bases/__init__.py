"""Table to matrix. A model is a basis, and one weight for each of its columns."""
