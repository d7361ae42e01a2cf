"""What cards, scorecards and rules share: bins, yes/no questions, bitsets and steering."""
