"""The kinds of target. Each owns its thresholds, rates, guarantee and wording."""
