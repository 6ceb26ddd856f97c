"""Generated input files of each analysis: small, of the usual size, and ten times that. None was tuned to."""

import sys
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from timing import head_ct

from osteomorph.bone.phantom import femur_phantom
from osteomorph.core.mesh import Mesh
from osteomorph.core.picture import Picture
from osteomorph.core.resampling import resample
from osteomorph.core.volume import Volume
from osteomorph.cranio.phantom import HeadSpec, Scanner, head_phantom
from osteomorph.cranio.shape.phantom import photograph_phantom
from osteomorph.cvm.phantom import neck_phantom
from osteomorph.scene.meshes import to_polydata, write_polydata
from osteomorph.scene.spine_dicom import write_ultrasound
from osteomorph.scene.volumes import write_volume
from osteomorph.spine.phantom import KINDS, Phantom, sonogram

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
from shape_data import remeshed


class Input(NamedTuple):
    analysis: str
    title: str
    path: Path
    is_usual: bool


def sonograms() -> list[Phantom]:
    return [sonogram(KINDS[seed % len(KINDS)], seed, width=975) for seed in range(9000, 9012)]


def frames_of(phantoms: list[Phantom]) -> np.ndarray:
    """(frame, 665, 975)"""
    return np.stack([phantom.picture.grey()[:665] for phantom in phantoms])


def _data() -> Iterator[tuple[str, str, bool, Volume | Mesh | Picture | Image.Image]]:
    ct = head_ct()
    yield "cranio", "CT", False, head_phantom(HeadSpec(9002), Scanner(1.0, 1.5)).volume
    yield "cranio", "CT", True, ct
    yield "cranio", "CT", False, resample(ct, ct.ijk_to_ras @ np.diag([0.5, 0.5, 0.4, 1]), (623, 1023, 1023))
    head = photograph_phantom(HeadSpec(9001, "sagittal"))[0]
    yield "cranio", "photograph", False, remeshed(head, 8_000)
    yield "cranio", "photograph", True, head
    yield "cranio", "photograph", False, reduce(remeshed, (50_000, 200_000, 800_000), head)
    neck = Image.fromarray(neck_phantom(4).image.astype(np.uint16) * 16)
    for scale in (1, 3.43, 10.85):
        yield (
            "cvm",
            "film",
            scale == 3.43,
            neck.resize((round(scale * neck.width), round(scale * neck.height))),
        )
    for step_mm in (3.0, 0.95, 0.3):
        yield "bone", "femur", step_mm == 0.95, femur_phantom(step_mm=step_mm).mesh
    frames = frames_of(sonograms())
    for scale in (0.4, 1, 3.16):
        still = Image.fromarray(frames[0]).resize((round(scale * 975), round(scale * 665)))
        yield "spine", "still", scale == 1, still
    for repeats in (5, 50):
        yield "spine", "cine", False, Picture(np.tile(frames, (repeats, 1, 1)))


def written(folder: Path) -> list[Input]:
    """Write every input into `folder`."""
    inputs = []
    for number, (analysis, kind, is_usual, data) in enumerate(_data()):
        path = folder / f"{kind}-{number}"
        if isinstance(data, Volume):
            size = " × ".join(map(str, data.array.shape[::-1]))
            write_volume(data, path := path.with_suffix(".nrrd"))
        elif isinstance(data, Mesh):
            size = f"{round(len(data.faces), -3):,} faces"
            write_polydata(to_polydata(data), path := path.with_suffix(".vtp"))
        elif isinstance(data, Picture):
            size = f"{len(data.frames)} frames"
            write_ultrasound(data, path := path.with_suffix(".dcm"))
        else:
            size = f"{data.width} × {data.height}"
            data.save(path := path.with_suffix(".png"), compress_level=1)
        inputs.append(Input(analysis, f"{kind}, {size}", path, is_usual))
    return inputs
