"""The whole analysis of a head that is given as a surface: a 3D photograph, a dome or a segment."""

from contextlib import suppress

import numpy as np
from scipy import ndimage

from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import affine, transformed
from osteomorph.core.mesh import Mesh
from osteomorph.core.progress import Progress, silent
from osteomorph.core.resampling import isosurface, voxelised
from osteomorph.core.result import Corrections
from osteomorph.core.volume import Volume
from osteomorph.cranio.measurements import MEASUREMENTS, Measurements, measure
from osteomorph.cranio.names import named_landmarks
from osteomorph.cranio.outline import perimeter, vault_asymmetry, widest_section
from osteomorph.cranio.pose import find_pose, find_skull
from osteomorph.cranio.settings import CranioSettings
from osteomorph.cranio.shape.assessment import assess
from osteomorph.cranio.shape.finder import SURE_LIKENESS, find_head, size_of
from osteomorph.cranio.shape.frame import SKIN_LANDMARKS
from osteomorph.cranio.shape.head import Head, check_base_plane, check_on_surface
from osteomorph.cranio.shape.radial import grid_directions, radii_towards
from osteomorph.cranio.shape.relief import Relief
from osteomorph.cranio.shape.suitability import HUMAN_SIZES_MM
from osteomorph.cranio.shape.surface_result import NEEDS_CT, SurfaceResult
from osteomorph.cranio.shape.vault import EARS, SPAN, Vault
from osteomorph.cranio.wall import find_wall

LANDMARKS = (*SKIN_LANDMARKS, "opisthion")


def analyse_surface(
    mesh: Mesh,
    settings: CranioSettings | None = None,
    corrections: Corrections | None = None,
    progress: Progress = silent,
    previous: SurfaceResult | None = None,
) -> SurfaceResult:
    """Landmarks, measurements and shape of a head's surface in RAS millimetres.

    Unless the settings name the surface, a double shell is bone and a single one is skin. `previous`, a
    result for this mesh, saves searching for the face again.
    """
    settings = settings or CranioSettings()
    named, cautions = named_landmarks((corrections or Corrections()).landmarks)
    if "sellion" in named:
        named["nasion"] = named["sellion"]
    given = {name: named[name] for name in LANDMARKS if name in named}
    if cautions and not given:
        raise Refusal(f"None of the given landmarks is named {', '.join(LANDMARKS)}. Rename them.")
    progress(0.0, "Finding the landmarks")
    relief, face = _relief(mesh, given), previous.face if previous else None
    surface = settings.surface or ("bone" if relief.is_hollow else "skin")
    if surface == "bone" and relief.is_hollow and not given.keys() >= set(SKIN_LANDMARKS):
        head, measurements = _skull(mesh, relief, given)
    else:
        check_on_surface({n: given[n] for n in SKIN_LANDMARKS if n in given}, mesh, relief.radius)
        if not given.keys() >= set(SKIN_LANDMARKS):
            relief, found = face = face or find_head(mesh, relief)
            given = found.landmarks | given
            if found.kind == "dome":
                cautions.append("The mesh has no face, so its rim was taken for the base plane. Check that.")
            elif found.likeness < SURE_LIKENESS:
                cautions.append("The nose or an ear is unclear on the mesh. Check the landmarks.")
        check_base_plane([given[name] for name in SKIN_LANDMARKS], relief.centre, relief.radius)
        progress(0.6, "Measuring")
        head = Head({surface: mesh}, given)
        measurements = _measure(head.vault(surface, "tragion"))
    landmarks = {name: head.landmarks.get(name) for name in LANDMARKS}
    return SurfaceResult(settings, landmarks, measurements, head, assess(head, settings), cautions, face)


def is_label_map(volume: Volume) -> bool:
    """Whether an image is a segmentation: a few whole numbers on a background of 0."""
    if volume.array[::8, ::8, ::8].min() < 0:
        return False
    values = np.unique(volume.array[::3, ::3, ::3])
    return bool(values[0] == 0 and 1 < len(values) <= 32 and (values == np.rint(values)).all())


def outer_surface(labels: Volume) -> Mesh:
    """The closed surface of all labels together."""
    inside = labels.array != 0
    box = ndimage.find_objects(inside.view(np.uint8))[0]
    padded = np.pad(inside[box], 2).view(np.uint8) * np.uint8(200)
    # Thick slices leave terraces, which would pass for a vault that is cut flat.
    padded = ndimage.gaussian_filter(padded, 0.7 * (labels.spacing[::-1] > 1.2), radius=2)
    corner = np.array([span.start - 2 for span in box[::-1]])
    return isosurface(Volume(padded, labels.ijk_to_ras @ affine(np.eye(3), corner)), 100)


def _relief(mesh: Mesh, given: dict[str, np.ndarray]) -> Relief:
    """Where the landmarks are given, the head is what lies around them, and not the chest."""
    if given.keys() >= set(SKIN_LANDMARKS):
        points = np.array([given[name] for name in SKIN_LANDMARKS])
        reach = 2.2 * size_of(points[None]).item()
        # Landmarks that are wrong are refused later, with the cause.
        with suppress(Refusal):
            return Relief.of(mesh, lambda at: np.linalg.norm(at - points.mean(axis=0), axis=1) < reach)
    return Relief.of(mesh)


def _skull(mesh: Mesh, relief: Relief, given: dict[str, np.ndarray]) -> tuple[Head, Measurements]:
    """A skull's model has no face to go by, so it is measured like a dry skull's CT."""
    if not 0.7 * HUMAN_SIZES_MM[0] < relief.radius < HUMAN_SIZES_MM[1]:
        raise Refusal(f"The skull's radius is {relief.radius:.3g} mm. Scale it to millimetres.")
    step = relief.radius / 75
    low = np.maximum(mesh.vertices.min(axis=0) - 5 * step, relief.centre - 1.8 * relief.radius)
    high = np.minimum(mesh.vertices.max(axis=0) + 5 * step, relief.centre + 1.8 * relief.radius)
    bone = voxelised(mesh, affine(step * np.eye(3), low), tuple(((high - low) / step).astype(int)[::-1]))
    ct = Volume(np.where(bone.array, np.int16(1000), np.int16(-1000)), bone.ijk_to_ras)
    try:
        skull = find_skull(ct)
    except Refusal as refusal:
        raise Refusal(
            "The mesh is a double shell, but no closed skull. If it is skin, set the surface to skin. "
            "If it is bone, place nasion, opisthion and both tragions."
        ) from refusal
    pose = find_pose(skull, {name: given[name] for name in ("nasion", "opisthion") if name in given})
    measurements = measure(ct, pose, find_wall(skull, pose))
    measurements.set("fontanelle_area_mm2", 0, NEEDS_CT)
    found = {name: point for name, point in pose.landmarks.items() if point is not None}
    return Head({"bone": mesh}, found | given, pose.frame.axes[0]), measurements


def _measure(vault: Vault) -> Measurements:
    if np.isnan(vault.size):
        raise Refusal("There is no vault above the nasion and tragions. Check the landmarks.")
    found, directions = Measurements(), grid_directions(100, 200, 0.95 * SPAN).reshape(-1, 3)
    points = radii_towards(vault.radii, SPAN, directions)[:, None] * directions
    # Below this are the nose and the nape.
    midline = points[(np.abs(directions[:, 0]) < 0.2) & (directions[:, 2] > 0.2) & (directions[:, 2] < 0.7)]
    front, back = midline[midline[:, 1].argmax()], midline[midline[:, 1].argmin()]
    outline = widest_section(points, front, back, slab_mm=0.012 * vault.size)
    gaps = radii_towards((np.isnan(vault.seen) & ~EARS).astype(float), SPAN, outline)
    cut = "the widest outline is partly missing from the mesh" if gaps.mean() > 0.15 else None
    length, width = np.linalg.norm((front - back)[1:]), np.ptp(points[:, 0])
    on_skin = vault.surface == "skin"
    for name in MEASUREMENTS:
        found.set(name, 0, "the mesh is not skin" if name == "circumference_mm" else NEEDS_CT)
    for name, value in (
        ("length_mm", length),
        ("width_mm", width),
        ("cephalic_index", width / length),
        ("circumference_mm" if on_skin else "bone_circumference_mm", perimeter(outline)),
        ("vault_asymmetry_percent", vault_asymmetry(outline)),
    ):
        found.set(name, float(value), cut)
    found.outline = None if cut else transformed(vault.to_ras, outline)
    return found
