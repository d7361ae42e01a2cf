"""The paper's model: a straight line in each number, and a step for each category."""
