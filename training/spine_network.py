"""Train the network that marks where a row of vertebral bodies is likely.

    OSTEOMORPH_DATA=FOLDER python training/spine_network.py MODEL.npz [--without NAME ...]

It sees real sonograms only. There are few, so each example is a crop that is bent, turned, scaled,
relit and often pasted onto another image.
"""

import argparse
import csv
import os
from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import cKDTree
from torch import Tensor, nn
from torch.nn import functional

from osteomorph.core.geometry import resampled, unit
from osteomorph.learning.layers import doubled, load_imagenet, resnet, unit_of
from osteomorph.learning.loop import Draw, exported, train
from osteomorph.learning.model_file import Card, ModelFile
from osteomorph.spine import curves
from osteomorph.spine.guide import SHAPE

CROP = 128
#: The spacing of the vertebrae in pixels, read off each image (model-labelled).
PITCH = {
    "spine_sagittal": 23, "spine_coronal": 26, "frame_b": 14, "frame_d": 12, "vol1_sagittal": 30,
    "vol2_sagittal": 26, "vol2_coronal": 30, "vol3_sagittal": 30, "vol3_coronal": 31, "vol4_sagittal": 35,
    "vol4_coronal": 30,
}  # fmt: skip
#: Where the posterior row shows: 1 below the bodies, -1 above.
BACK = {"spine_sagittal": -1, "vol2_sagittal": 1, "vol4_sagittal": 1}
#: Their axis is less sure, or shows few vertebrae.
DRAWN_LESS = ("frame_b", "frame_d", "vol1_sagittal", "vol2_coronal", "vol3_sagittal")
#: Spacings, in pixels, at which each image is kept so that a crop never aliases.
LADDER = (6, 9, 13, 19)
FAR = 20.0


class Guide(nn.Module):
    """A U-Net on most of ResNet18: (batch, 1, rows, columns) to log odds at half the resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = resnet((2, 2, 2))
        self.skips = nn.ModuleList([unit_of(64, 24, 1), unit_of(128, 48, 1), unit_of(256, 64, 1)])
        self.up = nn.ModuleList([nn.Sequential(unit_of(64, 64), unit_of(64, 48)), unit_of(48, 24)])
        self.head = nn.Sequential(unit_of(24, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        x, levels = self.trunk[:4](4 * x - 1.5), []
        for layer, skip in zip(self.trunk[4:], self.skips, strict=True):
            levels.append(skip(x := layer(x)))
        x = levels.pop()
        for step in self.up:
            x = doubled(step(x)) + levels.pop()
        return functional.interpolate(self.head(x).float(), scale_factor=2.0, mode="bilinear") - 3

    def loss(self, crops: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
        return 10 * functional.binary_cross_entropy_with_logits(self(crops), wanted, weight)


@dataclass(frozen=True)
class Source:
    """One image at each spacing of `LADDER`: brightness, distance to the axis in spacings, and
    whether the label holds. `axis` is in spacings, and empty where there is no spine."""

    layers: list[Tensor]
    axis: np.ndarray
    back: int


def load(path: Path, axis: np.ndarray, pitch: float) -> Source:
    image = Image.open(path).convert("L")
    axis = resampled(curves.smoothed(axis / pitch, 0.25, 5), 0.1) if len(axis) else axis
    layers = []
    for spacing in LADDER:
        size = round(image.width * spacing / pitch), round(image.height * spacing / pitch)
        grey = np.asarray(image.resize(size, Image.Resampling.BICUBIC), np.float32)
        distance, known = np.full(grey.shape, FAR), np.ones(grey.shape)
        if len(axis):
            points = (np.stack(np.mgrid[: size[1], : size[0]][::-1], -1) + 0.5) / spacing - 0.5 / pitch
            distance = cKDTree(axis).query(points)[0]
            # The labels stop where the spine is unclear, not where it ends.
            for end, inner in ((axis[0], axis[20]), (axis[-1], axis[-21])):
                beyond = (points - end) @ unit(end - inner)
                radius = np.linalg.norm(points - end, axis=-1)
                known[(beyond > 0) & (radius < 6) & (radius < 1.5 + 1.05 * beyond)] = 0.2
        stack = np.stack([grey / np.percentile(grey, 99.7), FAR - distance, 1 - known])
        layers.append(torch.from_numpy(stack.astype(np.float32))[None])
    return Source(layers, axis, BACK.get(path.stem, 0))


def smooth_noise(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    coarse = Image.fromarray(rng.standard_normal((rows, columns), np.float32))
    return np.asarray(coarse.resize((CROP, CROP), Image.Resampling.BICUBIC))


def crop(rng: np.random.Generator, source: Source, pitch: float, on_spine: bool) -> tuple[np.ndarray, ...]:
    """Brightness, distance to the axis and label validity of a warped crop with `pitch` pixels a vertebra."""
    rung = min(int(np.searchsorted(LADDER, pitch / 1.15)), len(LADDER) - 1)
    layer = source.layers[rung]
    extent = np.array(layer.shape[:1:-1]) / LADDER[rung]
    angle = rng.uniform(-np.pi, np.pi) if rng.random() < 0.5 else rng.normal(0, 0.3)
    y, x = (np.mgrid[:CROP, :CROP].astype(np.float32) - CROP / 2) / pitch
    x, y = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    centre = rng.uniform(0.1, 0.9, 2) * extent
    if not len(source.axis) and rng.random() < 0.4:
        # Drawn out, anything turns into layers like the abdominal wall's or a long bone's.
        x = x * rng.uniform(0.3, 0.8)
    if on_spine:
        centre = rng.choice(source.axis)
        x, y = x + rng.normal(0, 22 / pitch), y + rng.normal(0, 22 / pitch)
    if rng.random() < 0.6:
        # Bend a stretch around x = 0, and go on straight.
        radius, reach = rng.choice([-1, 1]) / rng.uniform(0.02, 0.17), rng.uniform(0.15, 0.6)
        turn = np.arctan2(x * np.sign(radius), (radius - y) * np.sign(radius)).clip(-reach, reach)
        cos, sin = np.cos(turn), np.sin(turn)
        x, y = radius * turn + x * cos + (y - radius) * sin, radius - x * sin + (y - radius) * cos
    stretch = rng.choice([-1, 1], 2) * np.exp(rng.normal(0, [0.08, 0.17]))
    x = (x + rng.normal(0, 0.2) * y) * stretch[0] + 0.12 * smooth_noise(rng, 5, 5)
    y = y * stretch[1] + 0.12 * smooth_noise(rng, 5, 5)
    folded = on_spine and source.back != 0 and rng.random() < 0.3
    if folded:
        points, from_fold = fold(rng, source, x, y)
    else:
        points = np.stack([x, y], -1) + centre
    grid = points / extent * 2 - 1
    grid = torch.from_numpy(grid.astype(np.float32))[None]
    grey, near, unknown = functional.grid_sample(layer, grid, align_corners=False)[0].numpy()
    return grey, np.maximum(from_fold, FAR - near - 1.5) if folded else FAR - near, 1 - unknown


def fold(rng: np.random.Generator, source: Source, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where to sample a sagittal image so that it looks coronal, and the distance from the fold.

    One side of the straightened spine is repeated on the other, about the bodies or about the canal.
    """
    behind, side = ((0.0, 1), (0.0, -1), (0.65, -1), (0.65, -1), (0.65, 1))[rng.integers(5)]
    along = 10 * (x + (y > 0) * rng.uniform(-3, 3)) + rng.uniform(0.25, 0.75) * len(source.axis)
    index = along.astype(int).clip(0, len(source.axis) - 1)
    across = source.back * (behind + side * np.abs(y))
    tangent, normal = (of(source.axis)[index] for of in (curves.tangents, curves.normals))
    points = source.axis[index] + (along - index)[..., None] / 10 * tangent + across[..., None] * normal
    return points, np.abs(y)


def relit(rng: np.random.Generator, grey: np.ndarray) -> np.ndarray:
    """`grey` as another scanner, gain and depth might show it."""
    grey = grey.clip(0) ** np.exp(rng.normal(0.05, 0.4)) * np.exp(0.18 * smooth_noise(rng, 3, 5))
    if rng.random() < 0.4:
        grey = ndimage.gaussian_filter(grey, rng.uniform(0.3, 1.1, 2))
    elif rng.random() < 0.5:
        grey = grey + rng.uniform(0, 1.2) * (grey - ndimage.gaussian_filter(grey, rng.uniform(1.5, 4)))
    grey = grey * (
        1
        + rng.uniform(0, 0.17)
        * smooth_noise(rng, rng.integers(CROP // 2, CROP), rng.integers(CROP // 3, CROP))
    )
    if rng.random() < 0.25:
        grey = np.maximum(grey, overlay(rng))
    return (grey * rng.uniform(0.6, 1.25) + rng.uniform(-0.05, 0.08)).clip(0, rng.uniform(0.9, 1.3))


def overlay(rng: np.random.Generator) -> np.ndarray:
    """A dotted caliper, a ruler or a line of text."""
    image = Image.new("L", (2 * CROP, 2 * CROP))
    draw, ends = ImageDraw.Draw(image), rng.uniform(0, 2 * CROP, (2, 2))
    if rng.random() < 0.3:
        draw.text(
            tuple(ends[0] / 2),
            " ".join(map(str, rng.integers(9999, size=4))),
            255,
            font_size=rng.integers(7, 18),
        )
    else:
        width, height = rng.integers(1, 4, 2)
        for x, y in resampled(ends, rng.uniform(6, 26)):
            draw.rectangle((x, y, x + width, y + height), 255)
    return np.asarray(image.reduce(2), np.float32) / 255


def example(rng: np.random.Generator, spines: list[Source], others: list[Source]) -> tuple[np.ndarray, ...]:
    """A crop, the wanted probability and the loss' weight."""
    pitch = float(np.exp(rng.uniform(np.log(4.5), np.log(18))))
    has_spine = rng.random() < 0.58
    pool = spines if has_spine else others
    grey, distance, known = crop(rng, pool[rng.integers(len(pool))], pitch, has_spine and rng.random() < 0.85)
    if has_spine and rng.random() < 0.5:
        # Other surroundings for this spine, or these surroundings with no spine.
        other = crop(rng, others[rng.integers(len(others))], pitch, False)[0] * rng.uniform(0.3, 1.1)
        if rng.random() < 0.8:
            keep = (rng.uniform(2.5, 6) + 0.7 * smooth_noise(rng, 4, 4) - distance).clip(0, 1)
            keep = np.maximum(keep, (1.8 - distance).clip(0, 1))
        else:
            keep, distance = (distance - rng.uniform(1.7, 2.2)).clip(0, 1), distance + FAR
        grey = keep * grey + (1 - keep) * other
    distance, known = (layer.reshape(CROP // 2, 2, -1, 2).mean((1, 3)) for layer in (distance, known))
    wanted = np.exp(-((distance / max(0.4, 2.2 / pitch)) ** 2) / 2)
    return relit(rng, grey)[None], wanted[None], (known * (1 + 2 * wanted))[None]


def mirrored(rng: np.random.Generator, recent: deque, fresh: Draw) -> list[np.ndarray]:
    """A recent example, mirrored. Drawing a fresh one costs more than learning from it."""
    if len(recent) < 50 or rng.random() < 0.3:
        recent.append(fresh(rng))
    layers = recent[rng.integers(len(recent))]
    down, right, turn = *rng.choice([-1, 1], 2), rng.random() < 0.25
    return [(layer.swapaxes(1, 2) if turn else layer)[:, ::down, ::right] for layer in layers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="leave out images whose names start so")
    parser.add_argument("--steps", type=int, default=5000)
    options = parser.parse_args()
    folder = Path(os.environ["OSTEOMORPH_DATA"]) / "spine"
    with (folder / "lengthwise" / "axis.csv").open() as file:
        rows = list(csv.DictReader(file))
    spines, others = [], []
    for path in sorted(folder.glob("*/*.png")):
        if path.name.startswith(tuple(options.without)):
            continue
        axis = np.array([(row["x"], row["y"]) for row in rows if row["image"] == path.name], float)
        if len(axis):
            spines += [load(path, axis, PITCH[path.stem])] * (1 if path.stem in DRAWN_LESS else 2)
        else:
            others.append(load(path, axis, Image.open(path).width / 32))
    torch.manual_seed(0)
    network = Guide()
    load_imagenet(network.trunk, "timm/resnet18.a1_in1k")
    # So few images would teach the first layers their scanners' speckle.
    network.trunk[:5].requires_grad_(False)

    def progress(fraction: float, step: str) -> None:
        if round(fraction * options.steps) % 500 == 0:
            print(step, flush=True)

    fresh = partial(example, spines=spines, others=others)
    draw = partial(mirrored, recent=deque(maxlen=1000), fresh=fresh)
    checkpoint = options.model.with_suffix(".pt")
    train(network, network.loss, draw, options.steps, 1.5e-3, 12, 0.1, checkpoint, progress)
    card = Card(
        title="Guide to the row of vertebral bodies",
        method="A U-Net on ImageNet's ResNet18, trained on crops of sonograms with model-labelled axes.",
        data="Lengthwise fetal spines, and brain, abdomen, femur and thorax planes.",
        makers="SonoNet; UCL; UniSpine-GS; FETAL_PLANES_DB (Burgos-Artizzu et al.); timm's resnet18.a1_in1k",
        terms="Apache-2.0; MIT; none stated; CC BY 4.0; Apache-2.0",
        cases={"with a spine": len(set(map(id, spines))), "without": len(others)},
        limits=["None of the fetuses is known to have spina bifida."],
    )
    graph = np.frombuffer(exported(network, (1, *SHAPE), any_size=True), np.uint8)
    ModelFile("spine", card, {"guide": graph}, {"without": options.without}).save(options.model)


if __name__ == "__main__":
    main()
