"""The definitions: who counts, curves, the guarantee and splits."""
