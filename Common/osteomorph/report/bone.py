"""The pictures of a BoneCurvature report."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, TriMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.tri import Triangulation

from osteomorph.bone.patches import Patches
from osteomorph.bone.result import BoneResult
from osteomorph.bone.surface import Surface, sums
from osteomorph.core.colours import BLUE, BONE, GREEN, VERMILION
from osteomorph.report.figures import Illustration

_COLOURS = "coolwarm"
#: Each view's right, up and towards the viewer, in the patient's right, anterior and superior.
_VIEWS = {
    "Anterior": [[-1, 0, 0], [0, 0, 1], [0, 1, 0]],
    "Right": [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
    "Posterior": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "Left": [[0, -1, 0], [0, 0, 1], [-1, 0, 0]],
}


def figures(result: BoneResult) -> list[Illustration]:
    surface, values = _for_drawing(result)
    views = {name: np.array(axes) @ result.view_axes() for name, axes in _VIEWS.items()}
    shape_index = _views(surface, colormaps[_COLOURS]((values[:, 0] + 1) / 2)[:, :3], views)
    scale = ScalarMappable(Normalize(-1, 1), _COLOURS)
    bar = shape_index.colorbar(scale, ax=shape_index.axes, shrink=0.6, ticks=[-1, -0.5, 0, 0.5, 1])
    bar.set_ticklabels(["−1 pit", "groove", "0 saddle", "ridge", "1 dome"])

    shares = np.column_stack([1 - values[:, 1:].sum(axis=1), values[:, 1:]])
    regions = _views(surface, shares @ np.array([BONE, VERMILION, BLUE]), views)
    regions.legend(
        handles=[Patch(color=VERMILION, label="Ridge"), Patch(color=BLUE, label="Pit")],
        loc="outside right center",
    )
    pictures = [
        Illustration("The mean-shifted shape index k_c.", shape_index),
        Illustration("Ridge and pit regions.", regions),
        Illustration("The shape index over the surface, with the two thresholds.", _histogram(result)),
    ]
    if result.bones:
        pictures.insert(1, Illustration("Landmarks, axes and planes.", _anatomy(result, surface, views)))
    return pictures


def _for_drawing(result: BoneResult) -> tuple[Surface, np.ndarray]:
    """A light mesh, and for each of its faces k_c and its shares of ridge and of pit."""
    surface = result.map.surface
    patches = Patches.of(surface, np.sqrt(surface.face_areas.sum()) / 130)
    kinds = np.array([(0, 0), *((r.kind == "ridge", r.kind == "pit") for r in result.regions.items)], float)
    areas = surface.vertex_moments[:, 0]
    inside = surface.gathered(kinds[result.regions.face_ids] * surface.face_areas[:, None]) / 3
    totals = sums(
        patches.labels, np.column_stack([areas, areas * result.map.shifted, inside, surface.vertices])
    )
    faces = patches.labels[surface.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    values = (totals[:, 1:4] / np.maximum(totals[:, :1], 1e-12))[faces].mean(axis=1)
    return Surface(totals[:, 4:] / np.bincount(patches.labels)[:, None], faces), values


def draw_surface(axes: Any, surface: Surface, colours: np.ndarray, view: np.ndarray) -> None:
    """Shaded faces from back to front. The rows of `view` are right, up and towards the viewer."""
    corners = (surface.vertices @ view.T)[surface.faces]
    normals = surface.normals[surface.faces].mean(axis=1) @ view.T
    shaded = np.clip(colours * (0.4 + 0.65 * np.abs(normals @ [-0.3, 0.3, 0.9]))[:, None], 0, 1)
    order = np.argsort(corners[..., 2].mean(axis=1))
    if not len(surface.border):
        order = order[normals[order, 2] > -0.5]
    # Each face has corners of its own, and so one colour. A mesh is drawn far sooner than as many polygons.
    x, y = corners[order, :, :2].reshape(-1, 2).T
    mesh = TriMesh(Triangulation(x, y, np.arange(len(x)).reshape(-1, 3)))
    mesh.set_facecolor(shaded[order].repeat(3, axis=0))
    axes.add_collection(mesh, autolim=False)
    axes.update_datalim(surface.vertices @ view[:2].T)
    axes.autoscale_view()
    axes.set_aspect("equal")
    axes.set_axis_off()


def _views(surface: Surface, colours: np.ndarray, views: dict[str, np.ndarray]) -> Figure:
    figure = Figure((9, 4.6), dpi=110, layout="constrained")
    widths = [np.ptp(surface.vertices @ view[0]) + 1 for view in views.values()]
    for axes, (name, view) in zip(figure.subplots(1, 4, width_ratios=widths), views.items(), strict=True):
        draw_surface(axes, surface, colours, view)
        axes.set_title(name, fontsize=10)
    return figure


def _anatomy(result: BoneResult, surface: Surface, views: dict[str, np.ndarray]) -> Figure:
    """Each end of a whole femur gets its own row, so that the labels have room."""
    marks = {name: place for name, place in result.labelled_landmarks().items() if place is not None}
    guides = np.vstack([segments for bone in result.bones for segments in bone.guides()])
    found = result.bones[0].found
    places = {"proximal_femur": [25, 0, -25], "distal_femur": [0, 0, 15]}
    centres: list[Any] = [
        fit.to_world(np.array(places[part])) for part, fit in found.fits.items() if part in places
    ] or [None]
    figure = Figure((9, 2.7 * len(centres) + 0.5), dpi=110, layout="constrained")
    widths = [1 if found.bone == "femur" else np.ptp(surface.vertices @ view[0]) for view in views.values()]
    rows = figure.subplots(len(centres), 4, squeeze=False, width_ratios=widths)
    for row, centre in zip(rows, centres, strict=True):
        reach = 62 * found.fit.scale
        shown = surface
        if centre is not None:
            shown = surface.part(
                np.linalg.norm(surface.vertices[surface.faces[:, 0]] - centre, axis=1) < 1.6 * reach
            )
        for axes, (name, view) in zip(row, views.items(), strict=True):
            draw_surface(axes, shown, np.array(BONE), view)
            axes.add_collection(
                LineCollection(guides @ view[:2].T, colors=[BLUE], linewidths=0.8), autolim=False
            )
            _draw_landmarks(axes, marks, shown.vertices @ view.T, view)
            axes.set_title(name, fontsize=10)
            if centre is not None:
                x, y = view[:2] @ centre
                axes.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    return figure


def _draw_landmarks(axes: Any, marks: dict[str, np.ndarray], points: np.ndarray, view: np.ndarray) -> None:
    """Those that the surface, whose `points` are in the view's axes, does not hide."""
    for name, place in marks.items():
        offsets = points - view @ place
        in_line = np.hypot(offsets[:, 0], offsets[:, 1]) < 2
        if np.linalg.norm(offsets, axis=1).min() < 10 and not (offsets[in_line, 2] > 12).any():
            at = view[:2] @ place
            axes.plot(*at, "o", color=GREEN, markersize=4, markeredgecolor="white", markeredgewidth=0.5)
            halo = [withStroke(linewidth=2, foreground="white")]
            label = name.partition("_")[0]
            axes.annotate(label, at, (3, 2), textcoords="offset points", fontsize=7, path_effects=halo)


def _histogram(result: BoneResult) -> Figure:
    figure = Figure((9, 2.4), dpi=110, layout="constrained")
    axes, weights = figure.subplots(), result.map.weights
    axes.hist(result.map.shifted, 80, range=(-1, 1), weights=100 * weights / weights.sum(), color="0.6")
    for threshold, colour in (
        (result.regions.ridge_threshold, VERMILION),
        (result.regions.pit_threshold, BLUE),
    ):
        if threshold is not None:
            axes.axvline(threshold, color=colour)
    axes.set(xlabel="Mean-shifted k_c", ylabel="Share (%)")
    return figure
