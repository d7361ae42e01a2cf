"""A fitted model: in use, and in its file."""
