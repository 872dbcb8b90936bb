"""The palette and the style that every figure shares."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

DATA = "#8a8a8a"
TRUTH = "#111111"
MEAN = "#d55e00"
TREE = "#009e73"
MIXTURE = "#0072b2"
COMPONENTS = ["#e69f00", "#cc79a7", "#56b4e9", "#5e3c99", "#8c6d31", "#b8b000"]

DENSITY_COLOURS = LinearSegmentedColormap.from_list(
    "density", ["white", "#9ccbe8", MIXTURE, "#003a5c"]
)
LEAF_COLOURS = LinearSegmentedColormap.from_list("leaves", ["#f4fbf8", "#2fb791"])

# Matplotlib's own font has no Korean letters. Most systems have one of these.
_KOREAN_FONTS = [
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",
    "NanumGothic",
    "Malgun Gothic",
    "Apple SD Gothic Neo",
]


def _font_family() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *[name for name in _KOREAN_FONTS if name in installed][:1]]


def use_style() -> None:
    """Give every later Matplotlib figure the book's look."""
    style: Any = {
        "axes.axisbelow": True,
        "axes.edgecolor": "#555555",
        "axes.prop_cycle": plt.cycler(color=COMPONENTS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 12,
        "figure.constrained_layout.use": True,
        "figure.dpi": 120,
        "figure.facecolor": "white",
        "figure.figsize": (6.4, 3.8),
        "font.family": _font_family(),
        "font.size": 11.5,
        "legend.columnspacing": 1.2,
        "legend.fontsize": 11,
        "legend.frameon": False,
        "legend.handlelength": 1.6,
        "lines.linewidth": 2,
    }
    plt.rcParams.update(style)


def axes_or_new(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def as_typed() -> dict[str, Any]:
    """Text properties for users' own words, in which $ does not start a formula."""
    return {"parse_math": False, "fontfamily": _font_family()}


def legend_above(ax: Axes, ncols: int = 3) -> None:
    """A legend that cannot cover the data."""
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=ncols, frameon=False)


def name_rows(ax: Axes, names: Iterable[Any]) -> None:
    """Label the places 0, 1, … of the vertical axis, from the top."""
    labels = list(map(str, names))
    ax.set_yticks(range(len(labels)), labels, **as_typed())
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
