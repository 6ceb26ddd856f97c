"""Corrections in files: landmarks and curves as Slicer markups, segments as NRRD masks."""

import json
from pathlib import Path

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.files import case_name, write_whole
from osteomorph.core.result import Corrections

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
_MARKUPS = "markups.mrk.json"
CORRECTIONS_FOLDER = "corrections"


def landmarks_beside(input_path: Path) -> Path:
    """Where an input's given landmarks are, if it has any."""
    return input_path.absolute().with_name(f"{case_name(input_path)}.mrk.json")


def read_markups(path: Path) -> Corrections:
    """A markups file's placed points in RAS mm. A curve is named by its labels: `sagittal-1`, ..."""
    found = Corrections()
    try:
        for markup in json.loads(path.read_bytes())["markups"]:
            signs = {"LPS": [-1.0, -1.0, 1.0], "RAS": [1.0, 1.0, 1.0]}[markup.get("coordinateSystem", "LPS")]
            placed = [p for p in markup["controlPoints"] if p.get("positionStatus", "defined") == "defined"]
            labels = [point.get("label", "").strip() for point in placed]
            positions = (
                np.array([point["position"] for point in placed], float).reshape(len(placed), 3) * signs
            )
            if not np.isfinite(positions).all():
                raise ValueError("a position is not a number")
            if markup["type"] == "Fiducial":
                if len(set(labels)) < len(labels):
                    raise ValueError("two points have the same label")
                found.landmarks.update(zip(labels, positions, strict=True))
            elif len(placed) > 1:
                found.curves[labels[0].rpartition("-")[0]] = positions
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(
            f"Cannot read the landmarks in {path.name} ({error}). Save them again from Slicer."
        ) from error
    return found


def given_beside(input_path: Path) -> Corrections:
    """The landmarks and curves in the markups file beside an input; none where there is no such file."""
    path = landmarks_beside(input_path)
    return read_markups(path) if path.is_file() else Corrections()


def read_corrections(input_path: Path, case_folder: Path) -> Corrections:
    """The landmarks beside an input, overruled by the corrections saved in its results folder."""
    saved = case_folder / CORRECTIONS_FOLDER
    found = given_beside(input_path)
    if (saved / _MARKUPS).is_file():
        found |= read_markups(saved / _MARKUPS)
    for path in sorted(saved.glob("[!.]*.nrrd")):
        from osteomorph.scene.volumes import read_volume

        found.segments[path.stem] = read_volume(path)
    return found


def save_corrections(corrections: Corrections, case_folder: Path) -> None:
    """Store corrections where later runs of this case find them, in place of earlier ones."""
    from osteomorph.scene.volumes import write_volume

    saved = case_folder / CORRECTIONS_FOLDER
    if not corrections.names() and not saved.exists():
        return
    saved.mkdir(parents=True, exist_ok=True)
    groups = [("Fiducial", corrections.landmarks)] + [
        ("Curve", {f"{name}-{at}": point for at, point in enumerate(curve, 1)})
        for name, curve in corrections.curves.items()
    ]
    markups = [
        {
            "type": kind,
            "coordinateSystem": "RAS",
            "controlPoints": [
                {"label": label, "position": point.tolist()} for label, point in points.items()
            ],
        }
        for kind, points in groups
    ]
    write_whole(saved / _MARKUPS, json.dumps({"@schema": _SCHEMA, "markups": markups}, indent=1).encode())
    for name, mask in corrections.segments.items():
        write_volume(mask, saved / f"{name}.nrrd")
    for path in saved.glob("*.nrrd"):
        if path.stem not in corrections.segments:
            path.unlink()
