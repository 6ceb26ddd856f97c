"""A femur's head, axes, angles and lengths. Positions are RAS mm; what cannot be measured is None."""

from typing import Any

import numpy as np

from osteomorph.bone.landmarks import Described
from osteomorph.bone.spheres import fitted_sphere, through
from osteomorph.bone.surface import tangents
from osteomorph.core.geometry import unit

HEAD = ("SFH", "AFH", "LFH", "PFH", "MFH", "IFH")
NECK = ("SNI", "ANI", "INI", "PNI")
#: The shaft is measured between these distances below the lesser trochanter, at the schematic's size.
_SHAFT_RANGE_MM = (15.0, 130.0)
_SLAB_MM = 5.0
_LEAST_SLABS = 4

Landmarks = dict[str, Any]


def measure_femur(
    bone: Described, marks: Landmarks, automatic: Landmarks
) -> tuple[dict[str, Any], dict[str, str]]:
    """The measurements from `marks`, and the reason for each that is None.

    `automatic` are the landmarks before any correction.
    """
    centre, radius = _head(bone, marks, automatic)
    shaft = _shaft(bone, marks["LT"]) if marks["LT"] is not None else None
    neck = None
    if all(marks[name] is not None for name in NECK):
        isthmus = np.mean([marks[name] for name in NECK], axis=0)
        neck = {"point": isthmus, "direction": unit(centre - isthmus)}
    values: dict[str, Any] = {
        "head_centre": centre,
        "head_radius_mm": radius,
        "sphere_share": bone.found.joint.coverage,
        "neck_axis": neck,
        "shaft_axis": shaft,
    }
    no_neck = "" if neck else "a landmark of the neck is missing"
    no_shaft = "" if shaft else "less than about 40 mm of shaft lies below the lesser trochanter"

    def lacking(*names: str) -> str:
        return "the knee is not on the surface" if any(marks[name] is None for name in names) else ""

    no_knee = lacking("PMC", "PLC", "ICN")
    reasons = {
        "neck_axis": no_neck,
        "shaft_axis": no_shaft,
        "neck_shaft_angle_deg": no_neck or no_shaft,
        "anteversion_deg": no_knee or no_neck or no_shaft,
        "anteversion_murphy_deg": no_knee or no_shaft,
        "offset_mm": no_shaft,
        "length_mm": lacking("DMC") or ("the head's top is missing" if marks["SFH"] is None else ""),
        "mechanical_length_mm": lacking("ICN"),
    }
    values = {**values, **{name: None for name in reasons if name not in values}}
    if not reasons["length_mm"]:
        values["length_mm"] = np.linalg.norm(marks["SFH"] - marks["DMC"])
    if not reasons["mechanical_length_mm"]:
        values["mechanical_length_mm"] = np.linalg.norm(centre - marks["ICN"])
    if shaft:
        values["offset_mm"] = np.linalg.norm(np.cross(centre - shaft["point"], shaft["direction"]))
        if neck:
            values["neck_shaft_angle_deg"] = np.degrees(np.arccos(-neck["direction"] @ shaft["direction"]))
        if not no_knee:
            up = unit(shaft["point"] - marks["ICN"])
            medial = unit(np.cross(up, np.cross(marks["PMC"] - marks["PLC"], up)))
            anterior = np.cross(medial, up) * (1 if bone.found.side == "right" else -1)
            lines = {"anteversion_murphy_deg": centre - shaft["point"]}
            for name, line in (lines | ({"anteversion_deg": neck["direction"]} if neck else {})).items():
                values[name] = np.degrees(np.arctan2(line @ anterior, line @ medial))
    return values, {name: reason for name, reason in reasons.items() if reason}


def _head(bone: Described, marks: Landmarks, automatic: Landmarks) -> tuple[np.ndarray, float]:
    """The sphere of the whole joint surface, moved as corrections move the sphere through its landmarks."""
    sphere = fitted_sphere(bone.found.joint, bone.fine.points, bone.fine.normals, bone.fine.areas)
    names = [name for name in HEAD if automatic[name] is not None]
    if len(names) < 5:
        return sphere.centre, sphere.radius
    before, after = (through(np.array([points[name] for name in names])) for points in (automatic, marks))
    return sphere.centre + after[0] - before[0], sphere.radius + after[1] - before[1]


def _shaft(bone: Described, trochanter: np.ndarray) -> dict[str, Any] | None:
    """The line through the centres of circles fitted to slabs. It points up, from the trochanter's level."""
    fit, fine = bone.found.fit, bone.fine
    up, point = fit.direction(np.array([0, 0, 1])), trochanter
    for _ in range(3):
        offsets, plane = fine.points - point, np.array(tangents(up))
        depths = -offsets @ up / fit.scale
        # The cap of a cut faces along the shaft, and the last slab may be incomplete.
        is_wall = (np.abs(fine.normals @ up) < 0.5) & (depths < _SHAFT_RANGE_MM[1])
        is_wall &= depths >= _SHAFT_RANGE_MM[0]
        wall, offsets, slabs = (
            fine[is_wall],
            offsets[is_wall],
            (depths[is_wall] - _SHAFT_RANGE_MM[0]) // _SLAB_MM,
        )
        centres = []
        for slab in np.unique(slabs):
            inside = slabs == slab
            if (
                inside.sum() > 20
                and np.linalg.norm(np.average(wall.normals[inside], 0, wall.areas[inside])) < 0.25
            ):
                across = through(offsets[inside] @ plane.T, wall.areas[inside])[0]
                centres.append(point + across @ plane + up * (offsets[inside] @ up).mean())
        if len(centres) < _LEAST_SLABS:
            return None
        middle = np.mean(centres, axis=0)
        direction = np.linalg.svd(centres - middle)[2][0]
        up = direction * np.sign(direction @ up)
        point = middle + up * ((trochanter - middle) @ up)
    return {"point": point, "direction": up, "fitted_length_mm": len(centres) * _SLAB_MM * fit.scale}
