"""A working MRML scene, in the desktop or without it, and the conversions that all nodes need.

This package imports `slicer` only where it touches a node, so that a run without a report never loads it.
"""

from importlib import import_module
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonMath import vtkMatrix4x4

Node = Any
Scene = Any


def new_scene() -> Scene:
    """An empty scene that knows markups. It needs no application."""
    import slicer

    scene = slicer.vtkMRMLScene()
    if not scene.IsNodeClassRegistered(storage := "vtkMRMLMarkupsJsonStorageNode"):
        # Slicer's plain interpreter has this class, but does not import it.
        source = slicer if hasattr(slicer, storage) else import_module("vtkSlicerMarkupsModuleMRMLPython")
        scene.RegisterNodeClass(getattr(source, storage)())
    scene.AddNewNodeByClass("vtkMRMLSelectionNode")  # Markups ask it for their unit.
    slicer.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy(scene)
    return scene


def default_scene() -> Scene:
    """The desktop's scene, or a new one where there is no desktop."""
    import slicer

    return getattr(slicer, "mrmlScene", None) or new_scene()


def to_vtk_matrix(matrix: np.ndarray) -> vtkMatrix4x4:
    converted = vtkMatrix4x4()
    converted.DeepCopy(matrix.ravel().tolist())
    return converted


def matrix_from(getter: Any) -> np.ndarray:
    """The 4 × 4 matrix that a VTK getter, such as `GetIJKToRASMatrix`, fills in."""
    matrix = vtkMatrix4x4()
    getter(matrix)
    return np.array(matrix.GetData()).reshape(4, 4)


def linear_to_world(node: Node) -> np.ndarray | None:
    """The node's parent transforms as one matrix; None where they are not linear."""
    parent = node.GetParentTransformNode()
    if parent is None:
        return np.eye(4)
    return matrix_from(parent.GetMatrixTransformToWorld) if parent.IsTransformToWorldLinear() else None


def image_array(image: Any) -> np.ndarray:
    """A view (k, j, i[, channel]) of a vtkImageData's voxels."""
    values = vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*image.GetDimensions()[::-1], *values.shape[1:])


def fill_image(image: Any, array: np.ndarray) -> Any:
    """Give a vtkImageData a copy of `array` (k, j, i[, channel]), and return it."""
    image.SetDimensions(*array.shape[2::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(array.reshape(-1, *array.shape[3:]), deep=True))
    return image
