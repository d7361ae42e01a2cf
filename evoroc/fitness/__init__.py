"""What a candidate is worth at the target, and the kernels that count it."""
