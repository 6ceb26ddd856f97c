"""BoneCurvature's speed, beside libigl (the `bench` extra) and vtkCurvatures."""

from dataclasses import replace

import igl
import numpy as np
from timing import seconds, table, unit_s
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersGeneral import vtkCurvatures

from osteomorph.bone import shapes
from osteomorph.bone.analysis import analyse
from osteomorph.bone.anatomy import measured, recognised_pieces, with_landmarks
from osteomorph.bone.cleaning import cleaned
from osteomorph.bone.curvature import Curvature
from osteomorph.bone.maps import curvature_map
from osteomorph.bone.phantom import femur_phantom, hip_phantom
from osteomorph.bone.regions import find_regions
from osteomorph.bone.settings import BoneSettings
from osteomorph.bone.surface import Surface
from osteomorph.core.mesh import Mesh
from osteomorph.core.result import Corrections
from osteomorph.scene.meshes import to_polydata

SETTINGS = BoneSettings()


def ours(mesh: Mesh) -> Curvature:
    """Curvature, mean shift and clusters, from bare arrays: the connectivity is built each time."""
    found = curvature_map(Surface(mesh.vertices, mesh.faces), SETTINGS)
    find_regions(found, SETTINGS)
    return found.curvature


def libigl(mesh: Mesh) -> Curvature:
    first, second = igl.principal_curvature(mesh.vertices, mesh.faces, 5)[2:4]
    return Curvature(np.maximum(first, second), np.minimum(first, second))


def vtk(mesh: Mesh) -> Curvature:
    curvatures, values = vtkCurvatures(), []
    curvatures.SetInputData(to_polydata(mesh))
    for choose in (curvatures.SetCurvatureTypeToMean, curvatures.SetCurvatureTypeToGaussian):
        choose()
        curvatures.Update()
        values.append(vtk_to_numpy(curvatures.GetOutput().GetPointData().GetScalars()).copy())
    half_gap = np.sqrt(np.maximum(values[0] ** 2 - values[1], 0))
    return Curvature(values[0] + half_gap, values[0] - half_gap)


def curvature_row(faces: int) -> list[str]:
    """On a torus whose area grows with its faces up to a whole bone's, and is then meshed more finely."""
    size = min(np.sqrt(faces / 20_000), 2.25)
    mesh, truth = shapes.torus(30 * size, 10 * size, faces, noise_mm=0.1)
    cells, times = [], []
    for method in (ours, libigl, vtk):
        found: list[Curvature] = []
        is_quick = faces < 1_000_000
        times.append(seconds(lambda m=method, f=found: f.append(m(mesh)), 3 if is_quick else 1, is_quick))
        cells.append(f"{times[-1]:.3f} s, {np.sqrt(np.mean((found[0].k_c - truth.k_c) ** 2)):.3f}")
    return [f"{faces:,}", *cells, f"{times[1] / times[0]:.1f}"]


def bone_row(name: str, mesh: Mesh) -> list[str]:
    result = analyse(mesh)
    first = next(iter(result.landmarks))
    dragged = Corrections({first: result.landmarks[first] + 3})
    works = (
        lambda: measured([with_landmarks(recognised_pieces(cleaned(mesh)[0])[0])], {}),
        lambda: analyse(mesh),
        lambda: analyse(mesh, corrections=dragged, previous=result),
        lambda: analyse(mesh, replace(SETTINGS, ridge_percentile=60), previous=result),
    )
    return [f"{name}, {round(len(mesh.faces), -3):,} faces", *(f"{seconds(w) / unit_s():.2f}" for w in works)]


if __name__ == "__main__":
    print("\nTime, and RMS error of k_c on a torus with 0.1 mm of noise. The peers compute curvature alone.")
    row = table("Faces", "With mean shift and clusters", "libigl, radius 5", "vtkCurvatures", "libigl ÷ ours")
    for count in (20_000, 200_000, 2_000_000):
        row(*curvature_row(count))
    row = table(
        f"In S = {unit_s():.2f} s", "Landmarks (1, aim 0.5)", "Whole analysis", "Drag (0.1)", "Threshold"
    )
    row(*bone_row("femur", femur_phantom(step_mm=2).mesh))
    row(*bone_row("hip bone", hip_phantom(step_mm=2).mesh))
    row(*bone_row("femur", femur_phantom(step_mm=0.9).mesh))
