"""A mix of a linear model, an additive one and boosted trees."""
