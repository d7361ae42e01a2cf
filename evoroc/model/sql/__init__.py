"""A model as one SELECT. Only exporting imports this, since it brings in sqlglot."""
