"""What a run prints and writes: the terminal, the page, the run folder and the call list."""
