"""The shape's pictures, for one head and for a cohort."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from osteomorph.core.colours import BLUE, GREY, ORANGE
from osteomorph.core.geometry import transformed
from osteomorph.core.record import Record
from osteomorph.core.result import Table
from osteomorph.core.tables import CaseRow
from osteomorph.cranio.shape.comparison import Change, Stored
from osteomorph.cranio.shape.radial import grid_mesh
from osteomorph.cranio.shape.result import Shape
from osteomorph.cranio.shape.retrieval import Member, by_severity, cohort_tables, followed_type, visits
from osteomorph.cranio.shape.surface_result import SurfaceResult
from osteomorph.cranio.shape.vault import DIRECTIONS, mean_radius, per_vertex
from osteomorph.report.figures import Illustration

#: The head's axes that point right and up in each view.
_VIEWS = {
    "from above (front up)": ([1, 0, 0], [0, 1, 0]),
    "from the front": ([-1, 0, 0], [0, 0, 1]),
    "from the left": ([0, -1, 0], [0, 0, 1]),
    "from the right": ([0, 1, 0], [0, 0, 1]),
}
_CAPTIONS = {
    "score-map": "Where the score comes from. Red raises it and blue lowers it, against the mean control.",
    "change-map": "The change since the earlier scan. Red has moved out and blue in, beyond even growth.",
}
_MOST_SHOWN = 9


def shape_figures(shape: Shape) -> list[Illustration]:
    """The maps, the score among controls and cases, and the cranial image."""
    if shape.vault is None:
        return []
    figures = []
    for key, title, values in shape.maps():
        figure = Figure(figsize=(11, 3), layout="constrained")
        for axes, view in zip(figure.subplots(1, len(_VIEWS)), _VIEWS, strict=True):
            drawn = _draw(axes, shape.vault.radii, view, values, float(np.abs(values).max()))
            axes.set_title(view, fontsize=10)
        figure.colorbar(drawn, ax=figure.axes, label=title, shrink=0.8)
        figures.append(Illustration(_CAPTIONS[key], figure))
    return figures + ([_scores(shape)] if shape.severity else [])


def landmark_figure(result: SurfaceResult) -> Illustration:
    """The outline of the input with its landmarks. It shows no face."""
    marks, to_head = result.head.landmarks, np.linalg.inv(result.head.any_frame())
    mesh = result.mesh
    vertices = transformed(to_head, mesh.vertices)
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    for axes, (view, directions) in zip(figure.subplots(1, 3), _VIEWS.items(), strict=False):
        flat = np.transpose(directions)
        _shadow(axes, vertices @ flat, mesh.faces)
        if result.measurements.outline is not None:
            axes.fill(*(transformed(to_head, result.measurements.outline) @ flat).T, fill=False, color=BLUE)
        axes.plot(
            *(transformed(to_head, np.reshape(list(marks.values()), (-1, 3))) @ flat).T, "o", color=ORANGE
        )
        axes.set(aspect=1, title=view)
        axes.axis("off")
    return Illustration("The landmarks (orange), and the line of the circumference (blue).", figure)


def _shadow(axes: Any, points: np.ndarray, faces: np.ndarray) -> None:
    """Fill the triangles of flat `points` (n, 2). One mesh is drawn far sooner than as many polygons."""
    axes.tripcolor(*points.T, faces, np.zeros(len(points)), cmap=ListedColormap(["0.85"]), shading="gouraud")


def _draw(axes: Any, radii: np.ndarray, view: str, values: np.ndarray | None = None, limit: float = 1) -> Any:
    """A vault, coloured by `values` from −`limit` to `limit` or else shaded, and scaled to its size."""
    right, up = _VIEWS[view]
    mesh = grid_mesh(
        radii[..., None] / mean_radius(radii) * DIRECTIONS @ np.array([right, up, np.cross(right, up)]).T
    )
    faces = mesh.faces[np.argsort(mesh.vertices[mesh.faces, 2].sum(axis=1))]
    x, y, depth = mesh.vertices.T
    if values is None:
        drawn = axes.tripcolor(x, y, faces, depth, cmap="gray", shading="gouraud", vmin=-0.8, vmax=1.6)
    else:
        drawn = axes.tripcolor(
            x, y, faces, per_vertex(values), cmap="coolwarm", shading="gouraud", vmin=-limit, vmax=limit
        )
    middle = (y.min() + y.max()) / 2
    axes.set(aspect=1, xlim=(-1.25, 1.25), ylim=(middle - 1.25, middle + 1.25))
    axes.axis("off")
    return drawn


def _scores(shape: Shape) -> Illustration:
    assert shape.vault
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    axes, outlines, image = figure.subplots(1, 3, width_ratios=[2.4, 1, 1])
    for row, name in enumerate(shape.model.types):
        for known, offset, colour, label in zip(
            shape.model.score_percentiles(name),
            (-0.14, 0.14),
            (BLUE, ORANGE),
            ("controls", "cases"),
            strict=True,
        ):
            axes.plot(known[[0, -1]], [row + offset] * 2, color=colour, linewidth=1)
            axes.barh(
                row + offset, known[15] - known[5], 0.22, known[5], color=colour, label=label * (row == 0)
            )
        for (label, score), colour in zip(shape.marks(name).items(), ((0.0, 0.0, 0.0), GREY), strict=False):
            axes.plot(score, row, "D", color=colour, label=label * (row == 0))
    axes.axvline(0, color=GREY, linestyle=":")
    axes.set_yticks(range(len(shape.model.types)), shape.model.types, parse_math=False)
    axes.set_xlabel("Score (above 0 is abnormal)")
    axes.legend(ncols=4, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
    points = shape.model.sampling.contours(shape.vault)
    for plane in points:
        outlines.plot(*np.vstack([plane, plane[:1]])[:, :2].T, ".-", color=BLUE, linewidth=0.4, markersize=3)
    outlines.set(aspect=1, title="Contour points (mm)")
    flat = points.reshape(-1, 3)
    image.imshow(np.linalg.norm(flat[:, None] - flat, axis=-1))
    image.set(title="Cranial image", xticks=[], yticks=[])
    caption = (
        "Left: the scores beside those of the model's cohort, by cross-validation (range and middle half). "
        "Right: the points that are measured, from above, and the distances between them."
    )
    return Illustration(caption, figure)


def cohort_section(
    cases: Iterable[tuple[str, CaseRow | None, Record]],
) -> tuple[list[Table], list[Illustration]]:
    """The cohort in order of severity, and its patients before and after."""
    members = [
        Member(head, record["shape"]["severity_normalised"], record["shape"]["extrapolated"], row)
        for name, row, record in cases
        if (head := Stored.in_record(name, record)) and head.severity
    ]
    figures = []
    for name in members[0].normalised if members else []:
        if ranked := by_severity(members, name):
            spread = np.unique(np.linspace(0, len(ranked) - 1, _MOST_SHOWN).round().astype(int))
            figure, axes = _strip()
            for one, at in zip(axes, spread, strict=False):
                _draw(one, ranked[at].head.radii, "from above (front up)")
                _label(one, ranked[at].head.name, f"{ranked[at].score(name):+.1f}")
            figures.append(
                Illustration(
                    f"{name.capitalize()} cases from above, from the most severe to the least.", figure
                )
            )
    pairs = visits(members)
    for start in range(0, len(pairs), _MOST_SHOWN):
        figure, axes = _strip()
        for one, (before, after) in zip(axes, pairs[start:], strict=False):
            change, name = Change.between(before.head, after.head), followed_type(before)
            drawn = _draw(one, after.head.radii, "from above (front up)", change.shape_mm, 10)
            _label(one, after.head.name, f"{before.score(name):+.1f} → {after.score(name):+.1f}")
        figure.colorbar(drawn, ax=axes, label="mm", extend="both")
        figures.append(Illustration(_CAPTIONS["change-map"], figure))
    return cohort_tables(members), figures


def _strip() -> tuple[Figure, Any]:
    figure = Figure(figsize=(11, 1.7), layout="constrained")
    axes = figure.subplots(1, _MOST_SHOWN)
    for one in axes:
        one.axis("off")
    return figure, axes


def _label(axes: Any, name: str, score: str) -> None:
    axes.set_title(f"{name[-16:]}\n{score}", fontsize=8, parse_math=False)
