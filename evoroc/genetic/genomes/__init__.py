"""What a search can evolve."""
