"""The calibration plot: each band's share of positives against its mean probability."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from evoroc.drawing.canvas import BLUE, GREY, label_axes, legend, new_figure

CROWDED = 0.2  # of the axis: if half of the bands lie within this, they get a close-up


def calibration_figure(title: str, bands: Sequence[Mapping[str, Any]]) -> Figure:
    predicted, observed = (np.array([b[key] for b in bands]) for key in ("predicted", "observed"))
    low, high = np.array([band["interval"] for band in bands]).T
    reach = np.maximum(predicted, high)
    tops = [reach.max()]
    if len(close := reach[predicted < CROWDED * tops[0]]) > max(2, len(bands) / 2):
        tops += [close.max()] * bool(close.max() < tops[0] / 2)
    figure, axes = new_figure(title, (9, 3.8), 1, len(tops), wspace=0.25)
    for ax, top in zip(axes, tops, strict=True):
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, label="predicted = observed")
        ax.vlines(predicted, low, high, color=BLUE, linewidth=1.2)
        ax.plot(predicted, observed, "o", color=BLUE, label="a band, with its 95% interval")
        ax.set(xlim=(-0.01 * top, 1.05 * top), ylim=(-0.02 * top, 1.05 * top))
        closer = "close-up: " * (ax is not axes[0])
        label_axes(ax, f"{closer}predicted probability, %", "positives observed, %")
    legend(axes[0], "upper left")
    return figure
