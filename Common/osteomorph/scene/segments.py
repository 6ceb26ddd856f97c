"""Segments as masks, and masks as segments."""

import numpy as np

from osteomorph.core.colours import Colour
from osteomorph.core.geometry import affine, transformed
from osteomorph.core.volume import Volume
from osteomorph.scene.mrml import Node, fill_image, image_array, matrix_from, to_vtk_matrix

_LABELMAP = "Binary labelmap"


def set_segment(node: Node, name: str, mask: Volume, colour: Colour) -> None:
    """Add a binary mask as the segment whose ID is `name`. The first one sets the grid for editing."""
    import slicer

    image = fill_image(slicer.vtkOrientedImageData(), mask.array.astype(np.uint8))
    image.SetImageToWorldMatrix(to_vtk_matrix(mask.ijk_to_ras))
    segmentation = node.GetSegmentation()
    if segmentation.GetNumberOfSegments() == 0:
        converter = slicer.vtkSegmentationConverter
        segmentation.SetConversionParameter(
            converter.GetReferenceImageGeometryParameterName(), converter.SerializeImageGeometry(image)
        )
    segment = slicer.vtkSegment()
    segment.SetName(name.replace("_", " "))
    segment.SetColor(*colour)
    segment.AddRepresentation(_LABELMAP, image)
    segmentation.AddSegment(segment, name)


def segment_mask(node: Node, name: str) -> Volume:
    """A segment as a cropped binary mask, in the node's own coordinates."""
    segment = node.GetSegmentation().GetSegment(name)
    image = segment.GetRepresentation(_LABELMAP)
    if image is None or image.IsEmpty():
        return Volume(np.zeros((1, 1, 1), bool), np.eye(4))
    inside = image_array(image) == segment.GetLabelValue()
    if not inside.any():
        return Volume(np.zeros((1, 1, 1), bool), np.eye(4))
    spans = [np.flatnonzero(inside.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    corner = np.array(image.GetExtent()[::2]) + [span[0] for span in spans[::-1]]
    cropped = inside[tuple(slice(span[0], span[-1] + 1) for span in spans)]
    return Volume(cropped, matrix_from(image.GetImageToWorldMatrix) @ affine(np.eye(3), corner))


def mask_signature(mask: Volume) -> list[float]:
    """Volume and centre: any edit changes them, and saving and loading do not."""
    count = int(np.count_nonzero(mask.array))
    sums = [mask.array.sum(axis=others) for others in ((0, 1), (0, 2), (1, 2))]
    centre = np.array([along @ np.arange(len(along)) for along in sums]) / max(count, 1)
    return [count * mask.voxel_mm3, *transformed(mask.ijk_to_ras, centre).tolist()]
