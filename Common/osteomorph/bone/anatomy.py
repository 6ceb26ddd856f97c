"""From a surface's pieces to named bones with their landmarks and measurements."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from osteomorph.bone.femur import measure_femur
from osteomorph.bone.hip import is_pelvis, measure_socket, pelvic_plane, radiographic_angles
from osteomorph.bone.landmarks import Described, describe, place_landmarks, shipped_model
from osteomorph.bone.names import OTHER, PART_OF
from osteomorph.bone.recognition import Recognised, recognise
from osteomorph.bone.surface import Surface
from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import unit
from osteomorph.core.progress import Progress, silent

#: Enough for a pelvis with its sacrum, both femurs and a vertebra.
MOST_PIECES = 6
_MOST_SNAP_MM = 50.0
_ANGLES = ("acetabular_inclination_deg", "acetabular_anteversion_deg")


@dataclass(frozen=True)
class Bone:
    """A hip bone or femur. `missing` has the reason for each landmark and measurement that is None."""

    described: Described
    automatic: dict[str, np.ndarray | None]
    landmarks: dict[str, np.ndarray | None]
    measurements: dict[str, Any]
    missing: dict[str, str]

    @property
    def found(self) -> Recognised:
        return self.described.found

    @property
    def name(self) -> str:
        return f"{self.found.side} hip bone" if self.found.bone == "hip" else f"{self.found.side} femur"

    def guides(self) -> list[np.ndarray]:
        """Line segments, each (count, 2, 3), that show how the bone was measured."""
        values, scale = self.measurements, self.found.fit.scale
        centre = values["head_centre" if self.found.bone == "femur" else "acetabulum_centre"]
        paths = [centre + np.outer([-3, 3], axis) for axis in np.eye(3)]
        if neck := values.get("neck_axis"):
            paths.append(centre + np.outer([45 * scale, -105 * scale], neck["direction"]))
        if shaft := values.get("shaft_axis"):
            paths.append(shaft["point"] + np.outer([90 * scale, -150 * scale], shaft["direction"]))
        if values.get("anteversion_murphy_deg") is not None:
            medial, lateral = self.landmarks["PMC"], self.landmarks["PLC"]
            paths.append(np.outer([1.4, -0.4], medial) + np.outer([-0.4, 1.4], lateral))  # type: ignore[arg-type]
        if rim := values.get("rim_plane"):
            paths += [rim["rim"], rim["point"] + np.outer([0, 45 * scale], rim["normal"])]
        if plane := values.get("anterior_pelvic_plane"):
            paths.append(np.array([plane["point"], self.landmarks["ASIS"], plane["pubis"]]))
        return [np.stack([path[:-1], path[1:]], axis=1) for path in paths]

    def axes(self) -> np.ndarray:
        """The patient's right, anterior and superior as rows, judged from this bone alone."""
        anterior, superior = (self.found.fit.direction(axis) for axis in np.eye(3)[1:])
        right = unit(np.cross(anterior, superior))
        return np.array([right, np.cross(superior, right), superior])


def recognised_pieces(surface: Surface, progress: Progress = silent) -> list[Recognised]:
    """The hip bones and femurs among the largest pieces, from the largest."""
    found = []
    for sheet in np.argsort(-np.bincount(surface.sheets, surface.face_areas))[:MOST_PIECES]:
        progress(0.45, "Recognising the bone")
        found.append(recognise(surface.part(surface.sheets == sheet)))
    return [piece for piece in found if piece]


def chosen_bones(own: list[Recognised], others: list[Recognised]) -> list[Recognised]:
    """Two hip bones of opposite sides, the first of them from `own`; or else the largest bone of `own`."""
    for first in sorted(own, key=lambda piece: piece.side != "right"):
        for second in own + others:
            if first.bone == second.bone == "hip" and first.side != second.side:
                return [first, second]
    return own[:1]


def with_landmarks(found: Recognised) -> Bone:
    """The bone with its automatic landmarks, not yet measured."""
    described = describe(found)
    automatic = place_landmarks(described, shipped_model())
    return Bone(described, automatic, automatic, {}, {})


def measured(bones: list[Bone], corrections: dict[str, np.ndarray]) -> list[Bone]:
    """The bones with corrected landmarks put on their surfaces, and all that follows from them."""
    bones = [_measured(bone, corrections, ending) for bone, ending in zip(bones, ("", OTHER), strict=False)]
    if not bones or bones[0].found.bone != "hip":
        return bones
    plane, reason = None, "the other hip bone is not given"
    if len(bones) == 2:
        right, left = sorted(bones, key=lambda bone: bone.found.side != "right")
        if not is_pelvis(right.found, left.found):
            reason = "the two hip bones do not lie as in one pelvis"
        elif any(bone.landmarks[name] is None for bone in bones for name in ("ASIS", "PT")):
            reason = "an ASIS or a pubic tubercle is missing"
        else:
            plane = pelvic_plane(right.landmarks, left.landmarks)
    return [_with_angles(bone, plane, reason) for bone in bones]


def _measured(bone: Bone, corrections: dict[str, np.ndarray], ending: str) -> Bone:
    found, landmarks = bone.found, dict(bone.automatic)
    for name in landmarks:
        if (given := corrections.get(name + ending)) is not None:
            landmarks[name] = _snapped(found.surface, np.asarray(given, float), name + ending)
    missing = {
        name: "the surface does not reach it"
        if PART_OF[name] in found.fits
        else "the knee is not on the surface"
        for name, position in landmarks.items()
        if position is None
    }
    if found.bone == "femur":
        values, reasons = measure_femur(bone.described, landmarks, bone.automatic)
    else:
        values = bone.measurements or measure_socket(bone.described)
        reasons = {} if values["rim_plane"] else {"rim_plane": "too much of the socket's rim is missing"}
    return replace(bone, landmarks=landmarks, measurements=values, missing=missing | reasons)


def _snapped(surface: Surface, point: np.ndarray, label: str) -> np.ndarray:
    if np.isfinite(point).all():
        closest = surface.closest(point)
        if np.linalg.norm(closest - point) <= _MOST_SNAP_MM:
            return closest
    raise Refusal(
        f"The landmark {label} is more than {_MOST_SNAP_MM:g} mm from the bone. Move it onto the surface. "
        "If it came from a file, check that both files use the same of LPS and RAS."
    )


def _with_angles(bone: Bone, plane: dict[str, np.ndarray] | None, reason: str) -> Bone:
    rim = bone.measurements["rim_plane"]
    angles = radiographic_angles(rim["normal"], plane, bone.found.side) if plane and rim else (None, None)
    values = {"anterior_pelvic_plane": plane, **dict(zip(_ANGLES, angles, strict=True))}
    reasons = {
        name: bone.missing["rim_plane"] if plane else reason for name in values if values[name] is None
    }
    return replace(bone, measurements=bone.measurements | values, missing=bone.missing | reasons)
