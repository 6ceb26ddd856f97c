"""What the analysis of a head CT shows in the scene."""

import numpy as np
from scipy import ndimage

from osteomorph.core.colours import BONE, GREY, SKY
from osteomorph.core.geometry import resampled
from osteomorph.core.mesh import Mesh
from osteomorph.core.resampling import isosurface
from osteomorph.core.volume import Volume
from osteomorph.cranio.head_result import HeadResult
from osteomorph.cranio.names import COLOURS, FUSED_COLOUR, NOT_SEEN, spoken
from osteomorph.cranio.outline import perimeter
from osteomorph.cranio.result import CranioResult
from osteomorph.cranio.solids import balls_mask, cavity_mask, skull_only
from osteomorph.cranio.wall import at
from osteomorph.scene.items import (
    ClosedCurve,
    Curve,
    Image,
    Item,
    Plot,
    Points,
    Segments,
    Series,
    Surface,
    Transform,
)

_CONTROL_POINT_MM = 6.0


def skull_item(result: CranioResult) -> Item:
    cavity, upright = result.skull.cavity, result.pose.frame.pitched(-25)
    bone = skull_only(result.skull, result.wall, upright, cavity.radius / 60, 1.7 * cavity.radius)
    return Surface("skull", "skull", isosurface(bone, cavity.threshold_hu))


def suture_items(result: CranioResult) -> list[Item]:
    wall, frame, radius = result.wall, result.pose.frame, result.skull.cavity.radius
    seen = {name: suture for name, suture in result.sutures.items() if suture.state != NOT_SEEN}
    square = frame.world(1.5 * radius * np.array([[0, -1, -1], [0, 1, -1], [0, 1, 1], [0, -1, 1]]))
    items: list[Item] = [
        Surface(
            "thickness",
            "bone thickness",
            wall.mesh(wall.outer + 0.5, wall.vault & wall.bony),
            scalars={"thickness_mm": wall.thickness.ravel()},
            scalar_range=(0, float(np.ceil(1.7 * wall.usual_thickness))),
            visible=False,
        ),
        Surface(
            "symmetry-plane",
            "symmetry plane",
            Mesh(square, np.array([[0, 1, 2], [0, 2, 3]])),
            SKY,
            opacity=0.4,
            visible=False,
        ),
        Points("landmarks", "landmarks", result.landmarks),
        *_segments(result),
        *(_course(result, name) for name in result.sutures),
        *_marks(result),
        *_names(result),
        Transform("alignment", "alignment", frame.from_world),
        *_projections(result),
        Plot(
            "widths",
            "suture widths",
            "Distance from bregma or lambda (mm)",
            "Width (mm)",
            [
                Series(
                    spoken(name),
                    s.along_mm[s.seen & s.own],
                    np.nan_to_num(s.width_mm[s.seen & s.own]),
                    COLOURS[name],
                )
                for name, s in seen.items()
            ],
        ),
    ]
    return items + circumference_items(result)


def circumference_items(result: HeadResult) -> list[Item]:
    if (outline := result.measurements.outline) is None:
        return []
    ring = resampled(np.vstack([outline, outline[:1]]), perimeter(outline) / 30)[:-1]
    return [ClosedCurve("circumference", "circumference", ring, GREY, editable=False, visible=False)]


def _lifted(result: CranioResult, points: np.ndarray, above_mm: float) -> np.ndarray:
    """Points on the outer table, or above it, where the skull's model does not hide them."""
    frame, (middle, half) = result.wall.frame, result.wall.shell
    angles = frame.angles(points)
    return frame.centre + (at(middle + half, *angles) + above_mm)[:, None] * frame.directions(*angles)


def _course(result: CranioResult, name: str) -> Curve:
    """As far as the suture is seen. An unseen one's usual course is there, hidden, for the user to move."""
    suture = result.sutures[name]
    points = result.drawn_curves.get(name)
    if points is None:
        points = _lifted(result, resampled(suture.points[suture.seen_span], _CONTROL_POINT_MM), 0.5)
    return Curve(name, spoken(name), points, COLOURS[name], visible=suture.state != NOT_SEEN)


def _marks(result: CranioResult) -> list[Item]:
    """Bands over the fused stretches, and the fontanelle."""
    fused = [suture.points[suture.fused] for suture in result.sutures.values() if suture.state != NOT_SEEN]
    return [
        Surface(key, key, isosurface(_smooth(balls_mask(points, np.full(len(points), radius))), 0.5), colour)
        for key, points, radius, colour in (
            ("fused", _lifted(result, np.vstack([np.empty((0, 3)), *fused]), -1.2), 2.6, FUSED_COLOUR),
            ("fontanelle", result.fontanelle, 1.2, COLOURS["fontanelle"]),
        )
        if len(points)
    ]


def _smooth(mask: Volume) -> Volume:
    return Volume(ndimage.gaussian_filter(mask.array.astype(np.float32), 0.7), mask.ijk_to_ras)


def _names(result: CranioResult) -> list[Item]:
    places = {
        f"{spoken(name)}: {suture.wording.partition(' (')[0]}": np.median(
            suture.points[suture.seen & suture.own], axis=0
        )
        for name, suture in result.sutures.items()
        if suture.state != NOT_SEEN
    }
    lifted = {label: _lifted(result, point[None], 5)[0] for label, point in places.items()}
    return [
        Points(
            "names",
            "suture names",
            dict(lifted),
            (1, 1, 1),
            editable=False,
            glyph_percent=0.1,
            in_slices=False,
        )
    ] * bool(lifted)


def _segments(result: CranioResult) -> list[Item]:
    masks = (
        {"intracranial": cavity_mask(result.wall)}
        if result.measurements.values["intracranial_volume_ml"]
        else {}
    )
    through_bone = result.wall.usual_thickness / 2 + 0.5
    for name, suture in result.sutures.items():
        if (shown := suture.open & suture.own).any():
            masks[name] = balls_mask(suture.points[shown], np.fmax(suture.width_mm[shown] / 2, through_bone))
    if len(result.fontanelle):
        masks["fontanelle"] = balls_mask(result.fontanelle, np.full(len(result.fontanelle), 1.2))
    masks |= result.edited_segments
    colours = {name: COLOURS.get(name, BONE) for name in masks}
    return [Segments("segments", "segments", masks, colours, hidden_in_3d=("intracranial",))] if masks else []


def _projections(result: CranioResult) -> list[Item]:
    # A picture with no place in the patient: row 0 at the front, and the patient's left on the left.
    pixel = 2.5 * result.skull.cavity.radius / result.projection.size
    placed = np.diag([-pixel, -pixel, 1, 1])
    # Far above the head, so that no segment cuts it.
    placed[:3, 3] = result.pose.frame.centre + np.array([0, 0, 1000])
    images = {
        "projection": np.nan_to_num(result.peak_image).astype(np.int16),
        "projection-labels": result.labels,
    }
    if result.paper:
        images |= {
            "binary-matrix": result.paper.matrices.binary.astype(np.uint8),
            "grey-matrix": result.paper.matrices.grey,
        }
    return [Image(key, key.replace("-", " "), Volume(image[None], placed)) for key, image in images.items()]
