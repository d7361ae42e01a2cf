"""What a model delivers on rows that it never saw, and how sure that is."""
