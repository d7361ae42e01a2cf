"""Figures, the terminal summary and the HTML page."""
