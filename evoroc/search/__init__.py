"""One run of a method on a set of rows, and the guard."""
