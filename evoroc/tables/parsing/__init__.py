"""Stage 2: what the cells of a text column say, as numbers or dates."""
