"""An impact ratio and its limit in words. Apart from impact.py, so that `score` loads no SciPy."""

from evoroc.evaluation.structure import Impact


def ratio_text(impact: Impact) -> str:
    """With a third digit where two would round a figure to the limit."""
    figures = [impact["ratio"] or 0, *(impact["interval"] or ())]
    close = any(0 < abs(own - impact["limit"]) <= 0.005 for own in figures)
    return "{} ({} to {})".format(*(f"{own:.{2 + close}f}" for own in figures))


def limit_text(impact: Impact) -> str:
    return "your floor of " * (impact["limit"] == impact["floor"]) + f"{impact['limit']:g}"
