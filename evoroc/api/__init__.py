"""What the Python interface takes and returns, beside the model and the run."""
