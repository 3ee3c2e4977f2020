"""The pictures in a report on star models."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bot.retraining import scores
from nlp.stars import Rating


def calibration(outputs: Mapping[str, Sequence[tuple[int, Rating]]], file: Path) -> None:
    with _axes(file, "Confidence", "Accuracy") as axes:
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for model, pairs in outputs.items():
            claimed, right, _ = zip(*scores.calibration(pairs), strict=True)
            axes.plot(claimed, right, "o-", label=model)


def accuracy_against_latency(results: Mapping[str, scores.Scores], file: Path) -> None:
    with _axes(file, "Milliseconds a review", "Accuracy") as axes:
        axes.set_xscale("log")
        for model, result in results.items():
            axes.plot(result["latency_ms"], result["accuracy"], "o", label=model)


def validation_curves(curves: Mapping[str, Sequence[Mapping[str, float]]], file: Path) -> None:
    with _axes(file, "Reviews trained on", "Validation accuracy") as axes:
        axes.set_xscale("log")
        for model, curve in curves.items():
            axes.plot(*([p[key] for p in curve] for key in ("rows", "accuracy")), ".-", label=model)


@contextmanager
def _axes(file: Path, across: str, up: str) -> Iterator[Axes]:
    figure = Figure((10, 5.5), layout="constrained")
    axes = figure.subplots()
    shades = [*range(0, 20, 2), *range(1, 20, 2)]  # ten strong colours, then their pale twins
    axes.set_prop_cycle(
        color=[colormaps[name](at) for name in ("tab20", "tab20b") for at in shades]
    )
    axes.set(xlabel=across, ylabel=up)
    yield axes
    figure.legend(loc="outside right upper", fontsize="small")
    figure.savefig(file)
