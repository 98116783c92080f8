"""The report's charts, as SVG."""

import io
from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from app.evaluation.metrics import Scores
from app.evaluation.result import Result

_RIGHT, _WRONG, _NEUTRAL = "#1f6fb2", "#d1601a", "#6b7280"
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
_STYLE = {
    "svg.hashsalt": "limen",  # the same run gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
}


def charts_of(result: Result) -> dict[str, bytes]:
    """By title."""
    drawings: dict[str, Callable[[Axes, Result], None]] = {
        "Error trade-off (DET)": _trade_off,
        "Distances": _histograms,
        **({"Right person within each rank": _ranks} if result.rank_curves else {}),
    }
    charts = {}
    with rc_context(_STYLE):  # type: ignore[arg-type]
        for title, draw in drawings.items():
            figure, svg = Figure(figsize=(5.2, 3.7), layout="constrained"), io.BytesIO()
            draw(figure.subplots(), result)
            figure.savefig(svg, format="svg", metadata={"Date": None})
            charts[title] = svg.getvalue()
    return charts


def _trade_off(axes: Axes, result: Result) -> None:
    def deviates(rates: np.ndarray) -> list[float]:
        # A rate of 0 or 1 lies at infinity, so it is drawn along the edge.
        return [NormalDist().inv_cdf(rate) for rate in np.clip(rates, 0.0005, 0.995)]

    scores = Scores(result.same, result.other)
    axes.plot(*map(deviates, scores.rates(scores.thresholds())), color=_RIGHT, label="By distance")
    if result.rank_curves:
        gates = [deviates(np.array([result[name].value])) for name in ("fpir", "fnir")]
        axes.plot(*gates, "o", color=_WRONG, label="The service's gates")
        axes.legend(loc="upper right")
        axes.set(xlabel="Strangers named (FPIR)", ylabel="Enrolled people missed (FNIR)")
    else:
        axes.set(xlabel="Different people accepted", ylabel="Same person rejected")
    ticks = deviates(np.array(_DET_TICKS)), [f"{tick * 100:g}%" for tick in _DET_TICKS]
    axes.set_xticks(*ticks)
    axes.set_yticks(*ticks)
    axes.set(xlim=(-3.4, 2.7), ylim=(-3.4, 2.7))


def _histograms(axes: Axes, result: Result) -> None:
    parts = [part[np.isfinite(part)] for part in (result.same, result.other)]
    labels = ("Same person", "Different people")
    if result.rank_curves:
        labels = ("Enrolled, right person first", "Strangers, first candidate")
    count = int(np.clip(sum(map(len, parts)) ** 0.5 * 2, 10, 60))
    bins = np.histogram_bin_edges(np.concatenate(parts), count).tolist()
    for part, label, colour in zip(parts, labels, (_RIGHT, _WRONG), strict=True):
        axes.hist(part, bins, alpha=0.6, color=colour, label=label)
    axes.set(xlabel="Normalised distance", ylabel="Count")
    axes.margins(y=0.25)
    axes.legend(loc="upper left")


def _ranks(axes: Axes, result: Result) -> None:
    styles = ((_RIGHT, "o-"), (_NEUTRAL, "s:"), (_WRONG, ".--"))
    for (label, curve), (colour, line) in zip(result.rank_curves.items(), styles, strict=False):
        ranks = range(1, len(curve) + 1)
        axes.plot(ranks, curve, line, color=colour, label=label)
    axes.set(xlabel="Rank", xticks=ranks, ylabel="Enrolled people", ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="best")
