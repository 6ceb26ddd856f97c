"""SpineFlock's pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image, ImageDraw
from scipy import ndimage

from osteomorph.core import colours
from osteomorph.report.figures import Illustration
from osteomorph.spine.blobs import top_hat
from osteomorph.spine.evaluation import RUNS, Evaluation
from osteomorph.spine.fan import View, find_fan
from osteomorph.spine.overlay import overlay
from osteomorph.spine.result import SpineResult
from osteomorph.spine.settings import LEGEND, LESION

_BAND_PITCHES = 3.5
#: At this many samples across the screen, a disk of this radius fits in a vertebra and not in writing.
_SAMPLES, _STROKE = 1100, 3


def figures(result: SpineResult) -> list[Illustration]:
    view = _anonymous(result)
    shown = [
        Illustration(
            "The axis through the vertebral bodies. The surroundings and any writing are left out.",
            _spine(result, view),
        ),
        Illustration("The blobs, and the migration paths that join them into flocks.", _flocks(result, view)),
        Illustration("Along the axis. A line is broken where nothing was measured.", _profiles(result)),
    ]
    if result.frames:
        shown.append(Illustration("How clearly each frame shows a spine.", _frames(result)))
    if result.evaluation:
        caption = f"The genetic algorithm against the truth: mean and standard deviation of {RUNS} runs."
        shown.append(Illustration(caption, _convergence(result.evaluation)))
    return shown


def _anonymous(result: SpineResult) -> View:
    """The band along the spine, without thin bright strokes: any text on the screen may name the patient."""
    fan = find_fan(result.picture.grey(result.frame))
    view = fan.view(max(result.picture.size) / _SAMPLES)
    wide = ndimage.gaussian_filter(view.values - top_hat(view.values, _STROKE), _STROKE / 2)
    band = Image.new("1", view.values.shape[::-1])
    reach = _BAND_PITCHES * result.row.pitch / view.step.mean()
    for centre in (result.row.axis - view.origin) / view.step:
        ImageDraw.Draw(band).circle(tuple(centre), reach, 1)
    return view.holding(wide * np.asarray(band))


def _sonogram(result: SpineResult, view: View) -> tuple[Figure, Axes]:
    row, reach = result.row, _BAND_PITCHES * result.row.pitch
    first, last = view.pixels(np.array([[0, 0], view.values.shape[::-1]]) - 0.5)
    low, high = (
        np.maximum(row.axis.min(axis=0) - reach, first),
        np.minimum(row.axis.max(axis=0) + reach, last),
    )
    width, height = np.maximum(high - low, 1)
    figure = Figure((9, float(np.clip(9 * height / width, 2, 8)) + 0.6), layout="constrained")
    axes = figure.subplots()
    axes.imshow(view.values, "gray", vmin=0, vmax=1.1, extent=(first[0], last[0], last[1], first[1]))
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), xticks=[], yticks=[], facecolor="black")
    return figure, axes


def _spine(result: SpineResult, view: View) -> Figure:
    figure, axes = _sonogram(result, view)
    row = result.row
    axes.plot(*row.axis.T, color=colours.YELLOW, linewidth=1, label="axis")
    axes.plot(
        *row.vertebrae.T,
        "o",
        color=colours.SKY,
        markersize=4,
        label="chosen blob" if row.by_paper else "vertebral body",
    )
    if len(row.posterior):
        axes.plot(*row.posterior.T, "s", color=colours.PURPLE, markersize=3.5, label="posterior row")
    if len(row.gaps):
        axes.plot(*row.gaps.T, "x", color=colours.VERMILION, label="gap")
    if LESION in result.marks:
        axes.plot(
            *result.marks[LESION], "*", color=colours.ORANGE, markersize=12, label="lesion's upper pole"
        )
    for level, point in zip(result.count.levels, row.vertebrae, strict=True):
        if level:
            axes.annotate(
                level, point, (0, -14), textcoords="offset points", color="white", size=7, ha="center"
            )
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def _flocks(result: SpineResult, view: View) -> Figure:
    figure, axes = _sonogram(result, view)
    palette = np.array([(0, 0, 0, 0), *((*colour, 1) for colour in LEGEND.values())], np.float32)
    axes.set_autoscale_on(False)
    axes.imshow(palette[overlay(result.row, result.picture.size)])
    handles = [Patch(color=colour, label=name) for name, colour in LEGEND.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize="small")
    return figure


def _profiles(result: SpineResult) -> Figure:
    figure = Figure((9, 6), layout="constrained")
    for axes, profile in zip(figure.subplots(3, sharex=True), result.profiles.values(), strict=True):
        axes.plot(
            profile.along, profile.values, ".-" if profile.unit == result.unit else "-", color=colours.BLUE
        )
        axes.set_ylabel(f"{profile.title} ({profile.unit})")
        if not np.isfinite(profile.values).any():
            axes.text(0.5, 0.5, "not seen", transform=axes.transAxes, ha="center")
            axes.set_yticks([])
        elif profile.unit == result.unit:
            axes.set_ylim(0, 1.3 * np.nanmax(profile.values))
    axes.set_xlabel(f"Distance along the axis ({result.unit})")
    return figure


def _frames(result: SpineResult) -> Figure:
    figure = Figure((9, 2.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([frame.confidence for frame in result.frames], ".-", color=colours.BLUE)
    axes.axhline(0.5, color=colours.GREY, linestyle=":", label="a spine is in view above this")
    axes.axvline(result.frame, color=colours.ORANGE, label="measured frame")
    axes.set(xlabel="Frame", ylabel="Confidence", ylim=(0, 1.05))
    axes.legend()
    return figure


def _convergence(evaluation: Evaluation) -> Figure:
    figure = Figure((9, 3.5), layout="constrained")
    axes = figure.subplots()
    for (name, runs), colour in zip(evaluation.histories.items(), colours.PALETTE, strict=False):
        mean, spread = runs.mean(axis=0), runs.std(axis=0, ddof=1)
        axes.plot(mean, color=colour, label=name)
        axes.fill_between(np.arange(len(mean)), mean - spread, mean + spread, color=colour, alpha=0.2)
    axes.set(xlabel="Generation", ylabel="Best F-score", ylim=(0, 1.02))
    axes.legend()
    return figure
