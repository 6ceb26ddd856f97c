"""CranioSuture's pictures."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from osteomorph.core.colours import SKY, YELLOW
from osteomorph.cranio.names import COLOURS, NOT_SEEN, spoken
from osteomorph.cranio.result import CranioResult
from osteomorph.cranio.shape.surface_result import SurfaceResult
from osteomorph.cranio.wall import SIDE, at
from osteomorph.report.cranio_shape import cohort_section, landmark_figure, shape_figures
from osteomorph.report.figures import Illustration

__all__ = ["cohort_section", "figures"]


def figures(result: CranioResult | SurfaceResult) -> list[Illustration]:
    if not isinstance(result, CranioResult):
        return [*shape_figures(result.shape), landmark_figure(result)]
    return [_sutures(result), _head(result), *_widths(result), *shape_figures(result.shape)]


def _sutures(result: CranioResult) -> Illustration:
    figure = Figure(figsize=(10, 5.6))
    figure.subplots_adjust(0.02, 0.12, 0.98, 0.97, 0.06)
    plain, traced = figure.subplots(1, 2)
    image = result.peak_image
    for axes in (plain, traced):
        axes.imshow(
            image,
            cmap=colormaps["gray"].with_extremes(bad="#dfeaf3"),
            vmin=0.1 * np.nanmedian(image),
            vmax=np.nanpercentile(image, 99.5),
        )
        _compass(axes)
    for name, suture in result.sutures.items():
        pixels = result.projection.pixels(suture.points)
        for where, style in ((suture.open & suture.own, "-"), (suture.fused, ":")):
            if suture.state != NOT_SEEN:
                traced.plot(
                    *np.where(where[:, None], pixels, np.nan).T[::-1], style, color=COLOURS[name], lw=2.2
                )
    traced.plot(*result.projection.pixels(result.fontanelle[::3]).T[::-1], ".", color=YELLOW, ms=2)
    traced.set(xlim=plain.get_xlim(), ylim=plain.get_ylim())
    keys = [Line2D([], [], color=colour, lw=3, label=spoken(name)) for name, colour in COLOURS.items()]
    figure.legend(
        handles=[*keys, Line2D([], [], color="k", ls=":", lw=2, label="fused")],
        loc="lower center",
        ncols=4,
        frameon=False,
    )
    caption = (
        "The vault unrolled, seen from above: the highest HU across the bone, and the sutures traced on it."
    )
    return Illustration(f"{caption} Blue areas are outside the scan, or skull base.", figure)


def _compass(axes: Axes) -> None:
    axes.set_axis_off()
    for text, x, y in (("front", 0.5, 1.01), ("L", 0.02, 0.85), ("R", 0.98, 0.85)):
        axes.text(x, y, text, transform=axes.transAxes, ha="center")


def _head(result: CranioResult) -> Illustration:
    figure = Figure(figsize=(10, 4.8))
    figure.subplots_adjust(0.02, 0.03, 0.95, 0.94, 0.08)
    section, thickness = figure.subplots(1, 2)
    wall, frame = result.wall, result.pose.frame.pitched(-25)
    reach = 1.7 * result.skull.cavity.radius
    along = np.linspace(-reach, reach, 400)
    hu = result.skull.scan.rays(frame.centre + along[:, None] * frame.axes[2], frame.axes[1], along)
    section.imshow(
        hu, cmap="gray", vmin=-500, vmax=1100, origin="lower", extent=(-reach, reach, -reach, reach)
    )
    middle = len(SIDE) // 2
    inner = np.where(wall.scanned[:, middle, None], frame.local(wall.points(wall.inner)[:, middle]), np.nan)
    section.plot(*inner.T[1:], color=SKY, lw=1)
    for name in ("nasion", "opisthion"):
        if (point := result.landmarks[name]) is not None:
            place = tuple(frame.local(point)[1:])
            section.plot(*place, "o", color=YELLOW, ms=5)
            section.annotate(name, place, (0, -16), textcoords="offset points", color=YELLOW, ha="center")
    section.set_axis_off()

    projection = result.projection
    rows = np.arange(0, projection.size, projection.size / 160)
    angles = wall.frame.angles(wall.frame.centre + projection.directions(rows[:, None], rows))
    known = (at(wall.bony & wall.vault, *angles) > 0.5) & projection.disc[
        np.ix_(rows.astype(int), rows.astype(int))
    ]
    values = np.where(known, at(wall.thickness, *angles), np.nan)
    figure.colorbar(
        thickness.imshow(values, vmin=0, vmax=np.ceil(1.7 * wall.usual_thickness)),
        label="Bone thickness (mm)",
    )
    _compass(thickness)
    return Illustration(
        "The symmetry plane with its landmarks and the intracranial outline; the bone's thickness.", figure
    )


def _widths(result: CranioResult) -> list[Illustration]:
    seen = {name: suture for name, suture in result.sutures.items() if suture.state != NOT_SEEN}
    if not seen:
        return []
    figure = Figure(figsize=(10, 3))
    figure.subplots_adjust(0.07, 0.17, 0.82, 0.96)
    axes = figure.subplots()
    for name, suture in seen.items():
        axes.plot(
            suture.along_mm,
            np.where(suture.fused, 0, suture.width_mm),
            color=COLOURS[name],
            label=spoken(name),
        )
    axes.set(xlabel="Distance from bregma or lambda (mm)", ylabel="Width (mm)")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return [
        Illustration(
            "Each suture's width along its course: 0 where fused, and no line where it is not seen.", figure
        )
    ]
