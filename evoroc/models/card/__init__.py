"""A points card: a few yes/no questions, each worth whole points."""
