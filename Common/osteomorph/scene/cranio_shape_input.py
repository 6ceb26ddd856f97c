"""A segmentation as one mask of the head."""

from pathlib import Path

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import affine
from osteomorph.core.mesh import Mesh
from osteomorph.core.volume import Volume, check_size
from osteomorph.scene.meshes import mesh_from_node
from osteomorph.scene.mrml import Node, image_array, linear_to_world, matrix_from

_EMPTY = "The segmentation is empty. Segment the head's skin or its skull."


def segments_together(node: Node) -> Volume | Mesh:
    """The union of a segmentation's segments in world coordinates, or the surface of its only one."""
    import slicer

    segmentation, to_world = node.GetSegmentation(), linear_to_world(node)
    if not segmentation.GetNumberOfSegments():
        raise Refusal(_EMPTY)
    if to_world is None or not segmentation.ContainsRepresentation("Binary labelmap"):
        return mesh_from_node(node)
    image = slicer.vtkOrientedImageData()
    node.GenerateMergedLabelmapForAllSegments(image, segmentation.EXTENT_UNION_OF_SEGMENTS_PADDED)
    if image.IsEmpty():
        raise Refusal(_EMPTY)
    grid = matrix_from(image.GetImageToWorldMatrix) @ affine(np.eye(3), np.array(image.GetExtent()[::2]))
    return _mask(image_array(image) != 0, to_world @ grid)


def read_segmentation(path: Path) -> Volume:
    """The union of the segments of a .seg.nrrd file. Overlapping segments lie in layers of it."""
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        check_size((*reader.GetSize(), reader.GetNumberOfComponents()))
        image = reader.Execute()
    except RuntimeError as error:
        raise Refusal("The segmentation is cut short or damaged. Save it again.") from error
    if image.GetDimension() != 3:
        raise Refusal("The segmentation is not three-dimensional. Give one of the whole head.")
    layers = sitk.GetArrayViewFromImage(image).reshape(*image.GetSize()[::-1], -1)
    to_lps = affine(
        (np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()).T, np.array(image.GetOrigin())
    )
    return _mask(layers.any(axis=-1), np.diag([-1.0, -1, 1, 1]) @ to_lps)


def _mask(inside: np.ndarray, ijk_to_ras: np.ndarray) -> Volume:
    if not inside.any():
        raise Refusal(_EMPTY)
    return Volume(inside.view(np.uint8), ijk_to_ras)
