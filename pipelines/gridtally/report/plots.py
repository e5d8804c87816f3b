"""The report's plots, as `data:` addresses. No text of a user's goes into one: names stand in the page's captions."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import NDArray

# From Okabe and Ito's palette, and far apart in lightness too.
CELLS = {"outside air": "#cdeafa", "solid": "#4a4f57", "sealed air": "#e69f00"}
GAMES = {"one winner": "#0072b2", "shared": "#e69f00"}
_STYLE = {"font.size": 9, "svg.hashsalt": "gridtally", "axes.spines.top": False, "axes.spines.right": False}
_MOST_STRETCH = 8


def pocket_sizes(counts: dict[int, int]) -> str:
    """`counts` is by the power of two at or below a pocket's number of voxels."""
    with _axes(6.4, 2.8) as axes:
        powers = np.array(list(counts))
        axes.bar(2.0**powers, list(counts.values()), 2.0**powers, align="edge", color=CELLS["sealed air"], ec="white")
        axes.set_xscale("log", base=2)
        axes.set(xlabel="voxels in the pocket", ylabel="pockets", xlim=(1, 2 ** max(max(counts) + 1, 4)))
        if max(counts.values()) > 100 * min(counts.values()):
            axes.set(yscale="log", ylim=(0.8, None))
        else:
            axes.locator_params("y", integer=True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        return _address(axes)


def calls_to_win(starts: Sequence[int], width: int, alone: Sequence[int], shared: Sequence[int]) -> str:
    with _axes(6.4, 2.8) as axes:
        middles = np.add(starts, (width - 1) / 2)
        axes.bar(middles, alone, 0.9 * width, color=GAMES["one winner"])
        axes.bar(middles, shared, 0.9 * width, bottom=alone, color=GAMES["shared"])
        axes.set(xlabel="calls to the first win", ylabel="games", ylim=(0, 1.05 * np.add(alone, shared).max()))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        return _address(axes)


def slice_through(
    cells: NDArray[np.uint8], names: Sequence[str], corner: Sequence[int], point: Sequence[int], aspect: float
) -> str:
    """`cells` holds places in `CELLS`, row by row. The other arguments go across first, and down second."""
    (left, top), (height, width) = corner, cells.shape
    with _axes(3.6, 3.6) as axes:
        axes.imshow(
            cells,
            ListedColormap(list(CELLS.values())),
            vmin=0,
            vmax=len(CELLS) - 1,
            interpolation="none",
            extent=(left - 0.5, left + width - 0.5, top + height - 0.5, top - 0.5),
            aspect=float(np.clip(aspect * height / width, 1 / _MOST_STRETCH, _MOST_STRETCH)) * width / height,
        )
        axes.set(xlabel=names[0], ylabel=names[1], autoscale_on=False)
        axes.plot(*point, marker="+", markersize=9, markeredgewidth=3, color="white")
        axes.plot(*point, marker="+", markersize=8, markeredgewidth=1, color="black")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
        return _address(axes)


@contextmanager
def _axes(width: float, height: float) -> Iterator[Axes]:
    with style.context(["default", _STYLE]):  # a user's own matplotlibrc has no say
        yield Figure((width, height), layout="constrained").add_subplot()


def _address(axes: Axes) -> str:
    picture = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
