"""2D images and cines: from files, from nodes, and into the scene."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError
from pydicom import pixels as dicom_pixels
from pydicom.misc import is_dicom
from vtkmodules.vtkCommonDataModel import vtkImageData

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import MAX_FRAME_PIXELS, Picture, check_size
from osteomorph.scene.mrml import fill_image, image_array, linear_to_world, matrix_from, to_vtk_matrix

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF")
#: Marks a node whose spacing is a calibration. Slicer gives other images their print resolution.
CALIBRATED = "OsteoMorph.Calibrated"
_REGION_2D, _CENTIMETRES = 1, 3


def read_picture(path: Path) -> Picture:
    """A PNG, JPEG, BMP, TIFF or DICOM file, upright and with bone bright as a viewer shows it."""
    path = Path(path)
    if not path.is_file():
        raise Refusal("The input is not an image file. Give one PNG, JPEG, BMP, TIFF or DICOM file.")
    if path.stat().st_size == 0:
        raise Refusal("The file is empty. Copy or export it again.")
    try:
        # Both libraries warn about metadata that is not used here, and quote it.
        with warnings.catch_warnings(action="ignore"):
            return _read_dicom(path) if is_dicom(path) or path.suffix.lower() == ".dcm" else _read_image(path)
    except Refusal:
        raise
    except UnidentifiedImageError as error:
        raise Refusal("The file is not a PNG, JPEG, BMP, TIFF or DICOM image. Export it as one.") from error
    except Image.DecompressionBombError as error:
        raise Refusal(
            f"The image is above the limit of {MAX_FRAME_PIXELS:,} pixels. Export it at a smaller size."
        ) from error
    except Exception as error:  # Decoders raise nearly every type on damaged data.
        raise Refusal("The image is damaged or cut short. Copy or export it again.") from error


def _read_image(path: Path) -> Picture:
    # Given a name, Pillow maps an uncompressed TIFF into memory, and scrambles it if it is turned.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        check_size(getattr(image, "n_frames", 1), image.height, image.width)
        pages = [_displayed(page) for page in ImageSequence.Iterator(image)]
    # Further pages of another size are previews.
    return Picture(_compact(np.stack([page for page in pages if page.shape == pages[0].shape])))


def _displayed(page: Image.Image) -> np.ndarray:
    white_is_zero = page.format == "TIFF" and page.getexif().get(262) == 0
    page = ImageOps.exif_transpose(page)
    if page.mode.startswith(("I", "F")):
        deep = np.asarray(page)
        deep = deep.astype(deep.dtype.newbyteorder("="))
        return _inverted(deep) if white_is_zero else deep  # Pillow inverts 8 bits only.
    if page.has_transparency_data:
        page = Image.alpha_composite(Image.new("RGBA", page.size, "black"), page.convert("RGBA"))
    return np.asarray(page if page.mode == "L" else page.convert("RGB"))


def _inverted(values: np.ndarray) -> np.ndarray:
    return values.max() - (values - values.min())


def _compact(frames: np.ndarray) -> np.ndarray:
    """Colour frames as 8-bit RGB, or as grey where the channels agree."""
    if frames.ndim == 3:
        return frames
    if frames.shape[3] < 3 or all((frame[..., 1:3] == frame[..., :1]).all() for frame in frames):
        return np.ascontiguousarray(frames[..., 0])
    frames = frames[..., :3]
    if frames.dtype != np.uint8:
        frames = (frames.clip(0) * np.float32(255 / max(float(frames.max()), 1e-9))).round().astype(np.uint8)
    return np.ascontiguousarray(frames)


def _read_dicom(path: Path) -> Picture:
    header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if "Rows" not in header:
        raise Refusal("The DICOM file holds no image, or is cut short. Export the image itself.")
    count = int(header.get("NumberOfFrames") or 1)
    check_size(count, header.Rows, header.Columns)
    frames = _decoded(path).reshape(count, header.Rows, header.Columns, -1)
    if frames.shape[3] == 1:
        frames = frames[..., 0]
        if header.PhotometricInterpretation == "PALETTE COLOR":
            frames = dicom_pixels.apply_color_lut(frames, header)
        elif (header.PhotometricInterpretation == "MONOCHROME1") != ((header.get("RescaleSlope") or 1) < 0):
            frames = _inverted(frames)
    return Picture(_compact(frames), dicom_spacing(header))


def _decoded(path: Path) -> np.ndarray:
    """A DICOM file's stored values, with YBR as RGB."""
    dataset = pydicom.dcmread(path, force=True)
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian).value
    if dicom_pixels.get_decoder(syntax).is_available and syntax != pydicom.uid.JPEGExtended12Bit:
        return dataset.pixel_array
    # Lossless and 12-bit JPEG, common in radiography, need plug-ins that Slicer's pydicom lacks.
    import SimpleITK

    values = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(str(path), imageIO="GDCMImageIO"))
    if (dataset.PhotometricInterpretation == "MONOCHROME1") != ((dataset.get("RescaleSlope") or 1) < 0):
        return _inverted(values)  # ITK has applied both already.
    return values


def dicom_spacing(header: pydicom.Dataset) -> tuple[float, float] | None:
    """Millimetres a pixel along x and y in the patient, or None where the header does not establish them."""
    if header.get("SequenceOfUltrasoundRegions"):
        spacing = _region_spacing(header)
    else:
        stated, detector = (_pair(header.get(name)) for name in ("PixelSpacing", "ImagerPixelSpacing"))
        magnification = float(header.get("EstimatedRadiographicMagnificationFactor") or 0)
        scanned = _pair(header.get("NominalScannedPixelSpacing"))
        # A spacing that repeats the detector's is magnified by an unknown amount.
        if stated and (stated not in (detector, scanned) or header.get("PixelSpacingCalibrationType")):
            spacing = stated
        elif detector and magnification >= 1:
            spacing = (detector[0] / magnification, detector[1] / magnification)
        else:
            spacing = None
    # Exactly 1 is what converters write when they do not know.
    return spacing if spacing and spacing != (1, 1) and all(0.005 < step < 5 for step in spacing) else None


def _pair(rows_first: Any) -> tuple[float, float] | None:
    steps = np.ravel(rows_first or [])
    return (float(steps[1]), float(steps[0])) if len(steps) == 2 else None


def _region_spacing(header: pydicom.Dataset) -> tuple[float, float] | None:
    spacings = set()
    for region in header.SequenceOfUltrasoundRegions:
        units = {region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection")}
        if region.get("RegionSpatialFormat") != _REGION_2D or units != {_CENTIMETRES}:
            continue
        # A region beyond the frame means that the image was resized or cropped after calibration.
        right, bottom = region.get("RegionLocationMaxX1"), region.get("RegionLocationMaxY1")
        if not (right and bottom and right <= header.Columns and bottom <= header.Rows):
            return None
        spacings.add(
            (10 * abs(region.get("PhysicalDeltaX") or 0), 10 * abs(region.get("PhysicalDeltaY") or 0))
        )
    return spacings.pop() if len(spacings) == 1 else None


def browser_of(node: Any) -> Any:
    """The sequence browser that plays through the volume `node`, or None."""
    scene = node.GetScene()
    for index in range(scene.GetNumberOfNodesByClass("vtkMRMLSequenceBrowserNode") if scene else 0):
        browser = scene.GetNthNodeByClass(index, "vtkMRMLSequenceBrowserNode")
        if browser.IsProxyNodeID(node.GetID()):
            return browser
    return None


def picture_from_node(node: Any, all_frames: bool = True) -> Picture:
    """A copy of a volume node's pixels, placed as the node is.

    The frames are the volume's slices. For a sequence, or with `all_frames` for a sequence's proxy
    volume, they are the sequence's items.
    """
    sequence = node if node.IsA("vtkMRMLSequenceNode") else None
    if sequence is None and all_frames and (browser := browser_of(node)):
        sequence = browser.GetSequenceNode(node)
    items = (
        [sequence.GetNthDataNode(n) for n in range(sequence.GetNumberOfDataNodes())] if sequence else [node]
    )
    if not items or not all(item.IsA("vtkMRMLVolumeNode") and item.GetImageData() for item in items):
        raise Refusal("The node holds no image. Load a PNG, JPEG, BMP, TIFF or DICOM file and choose it.")
    sizes = {item.GetImageData().GetDimensions() for item in items}
    columns, rows, slices = next(iter(sizes))
    if len(sizes) > 1 or (len(items) > 1 and slices > 1):
        raise Refusal("The sequence's items are not 2D frames of one size. Choose a single frame.")
    check_size(len(items) * slices, rows, columns)
    if not all(item.GetImageData().GetPointData().GetScalars() for item in items):
        raise Refusal("The image has no pixels. Export it again.")
    frames = np.stack([image_array(item.GetImageData()) for item in items])
    shown = items[0] if node is sequence else node
    if (to_world := linear_to_world(shown)) is None:
        raise Refusal("The image is under a warping transform. Harden or remove the transform.")
    return Picture(
        _compact(frames.reshape(len(items) * slices, rows, columns, -1)),
        _node_spacing(shown, sequence),
        to_world @ matrix_from(shown.GetIJKToRASMatrix),
        stacked=slices > 1,
    )


def _node_spacing(node: Any, sequence: Any) -> tuple[float, float] | None:
    """The node's spacing if we set it, or else what the DICOM file behind it establishes."""
    if any(owner and owner.GetAttribute(CALIBRATED) for owner in (node, sequence)):
        return node.GetSpacing()[:2]
    for file in dicom_files(node, sequence):
        header = pydicom.dcmread(file, stop_before_pixels=True)
        if (header.get("Columns"), header.get("Rows")) == node.GetImageData().GetDimensions()[:2]:
            return dicom_spacing(header)
    return None


def dicom_files(*nodes: Any) -> list[Path]:
    """The DICOM files that the nodes were loaded from, as data or from the DICOM database."""
    import slicer

    files, database = [], getattr(slicer, "dicomDatabase", None)
    for node in filter(None, nodes):
        if storage := node.GetStorageNode():
            files.append(storage.GetFileName())
        if database and (instances := node.GetAttribute("DICOM.instanceUIDs")):
            files.append(database.fileForInstance(instances.split()[0]))
    return [Path(file) for file in files if file and Path(file).is_file() and is_dicom(file)]


def picture_to_node(scene: Any, picture: Picture, name: str, frame: int = 0) -> Any:
    """A new volume node that shows one frame."""
    pixels = picture.frames[frame]
    kind = "vtkMRMLVectorVolumeNode" if pixels.ndim == 3 else "vtkMRMLScalarVolumeNode"
    # A node selector does not notice a change between two nodes of one name.
    node = scene.AddNewNodeByClass(kind, scene.GetUniqueNameByString(name))
    node.SetAndObserveImageData(fill_image(vtkImageData(), pixels[None]))
    node.SetIJKToRASMatrix(to_vtk_matrix(picture.ijk_to_ras))
    if picture.spacing_mm and np.allclose(picture.spacing_mm, node.GetSpacing()[:2]):
        node.SetAttribute(CALIBRATED, "1")
    if pixels.ndim == 3:
        node.SetVoxelVectorType(node.VoxelVectorTypeColorRGB)
    node.CreateDefaultDisplayNodes()
    return node


def picture_to_sequence(scene: Any, picture: Picture, name: str) -> Any:
    """A new volume node that shows the picture: for a cine, the proxy of a new sequence and browser."""
    import slicer

    proxy = picture_to_node(scene, picture, name)
    if len(picture.frames) > 1:
        sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", name)
        sequence.SetIndexName("frame")
        sequence.SetIndexUnit("")
        sequence.SetAttribute(CALIBRATED, proxy.GetAttribute(CALIBRATED))
        item = proxy.CreateNodeInstance()
        item.UnRegister(None)
        item.CopyContent(proxy)
        for index, pixels in enumerate(picture.frames):
            item.SetAndObserveImageData(fill_image(vtkImageData(), pixels[None]))
            sequence.SetDataNodeAtValue(item, str(index))
        browser = scene.AddNode(slicer.vtkMRMLSequenceBrowserNode())
        browser.SetName(f"{name} browser")
        browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
        browser.AddProxyNode(proxy, sequence, False)
    return proxy
