"""A rule set: a row is flagged when any of a few IF-THEN rules fires."""
