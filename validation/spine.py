"""SpineFlock's accuracy on real sonograms and on simulated ones.

    OSTEOMORPH_DATA=FOLDER python validation/spine.py [--held-out WORK] [--unseen FOLDER ...]

The shipped guide network has seen every real image of the data folder. The figures for unseen ones come from
other folders laid out like its `spine`, and from a network that is trained in WORK without HELD_OUT.
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from spine_inputs import non_sonograms, other_machines, presented

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.result import Corrections
from osteomorph.spine import curves
from osteomorph.spine.analysis import analyse
from osteomorph.spine.evaluation import Truth
from osteomorph.spine.fan import find_fan
from osteomorph.spine.phantom import KINDS, Phantom, sonogram
from osteomorph.spine.result import SpineResult
from osteomorph.spine.settings import HEAD, LESION, LEVELS, SpineSettings
from osteomorph.spine.speckle import NOT_A_SONOGRAM, check_sonogram, texture

HELD_OUT = ("spine_coronal", "vol1", "vol3", "abdomen_3", "brain_3", "femur_3", "thorax_1")
#: Lower seeds were used in tuning.
FIRST_SEED = 1000


def attempt(picture: Picture, settings: SpineSettings, **more: object) -> SpineResult | None:
    try:
        return analyse(picture, settings, **more)  # type: ignore[arg-type]
    except Refusal as refusal:
        # Every picture here is a sonogram, so the cause is wrong even where the refusal is right.
        if not str(refusal).startswith("No spine is in view"):
            print(f"  WRONG CAUSE: {refusal}")
        return None


def error(result: SpineResult | None, label: np.ndarray) -> float:
    """RMS distance from the label's points to the axis, over the image's diagonal. A refusal is infinite."""
    if result is None:
        return np.inf
    return np.sqrt(np.mean(curves.project(result.row.axis, label)[1] ** 2)) / np.hypot(*result.picture.size)


def copies(image: Image.Image, label: np.ndarray) -> Iterator[tuple[str, Image.Image, np.ndarray]]:
    """The image as it might also have been saved, with its label."""
    for width in (200, 350, 1000):
        scale = width / image.width
        smaller = image.resize((width, round(image.height * scale)), Image.Resampling.LANCZOS)
        yield f"{width} px wide", smaller, (label + 0.5) * scale - 0.5
    for degrees in (30, 90, 180):
        turned = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        moved = (label - np.subtract(image.size, 1) / 2) @ [[cos, -sin], [sin, cos]]
        yield f"turned {degrees}°", turned, moved + np.subtract(turned.size, 1) / 2
    yield "mirrored", ImageOps.mirror(image), label * [-1, 1] + [image.width - 1, 0]
    yield "sepia", ImageOps.colorize(image.convert("L"), "black", "#fff0d0", "#b06820"), label
    file = io.BytesIO()
    image.save(file, "JPEG", quality=25)
    yield "JPEG, quality 25", Image.open(file), label


def real_images(folder: Path) -> Iterator[tuple[str, Image.Image, np.ndarray]]:
    with (folder / "lengthwise" / "axis.csv").open() as file:
        rows = list(csv.DictReader(file))
    for path in sorted(folder.glob("*/*.png")):
        label = [(row["x"], row["y"]) for row in rows if row["image"] == path.name]
        yield path.stem, Image.open(path), np.array(label, float).reshape(-1, 2)


def report_real(images: list[tuple[str, Image.Image, np.ndarray]], settings: SpineSettings) -> None:
    errors: dict[str, list[float]] = {}
    refused: dict[str, list[bool]] = {}
    for name, original, points in images:
        for kind, image, label in [("as given", original, points), *copies(original, points)]:
            result = attempt(Picture(np.asarray(image)[None]), settings)
            if len(label):
                errors.setdefault(kind, []).append(error(result, label))
            else:
                refused.setdefault(kind, []).append(result is None)
            if kind == "as given":
                print(
                    f"  {name:16}",
                    "refused"
                    if result is None
                    else f"{error(result, label):.2%}"
                    if len(label)
                    else "ACCEPTED",
                )
    for kind, found in errors.items():
        within = [int((np.array(found) <= limit).sum()) for limit in (0.03, 0.015)]
        print(
            f"  {kind:18} within 3%: {within[0]}, within 1.5%: {within[1]}, "
            f"refused: {np.isinf(found).sum()}, of {len(found)}; "
            f"without a spine, refused: {sum(refused[kind])} of {len(refused[kind])}"
        )


def outcome(pixels: np.ndarray) -> str:
    try:
        analyse(Picture(pixels[None]))
    except Refusal as refusal:
        return "no sonogram" if str(refusal).startswith(NOT_A_SONOGRAM) else "refused otherwise"
    return "spine returned"


def report_inputs(data: Path, images: list[tuple[str, Image.Image, np.ndarray]]) -> None:
    counts: dict[str, Counter[str]] = {}
    for kind, name, tuned, pixels in non_sonograms(data):
        row, found = f"{kind}, {'tuning' if tuned else 'held out'}", outcome(pixels)
        counts.setdefault(row, Counter())[found] += 1
        if found == "spine returned":
            print(f"  ACCEPTED: {name} ({row})")
    sonograms = [("pydicom's sonograms", pixels) for _, pixels in other_machines()]
    for _, image, label in images:
        shown = [("as given", image), *presented(image, label)] if len(label) else []
        sonograms += [(f"real spines, {kind}", np.asarray(copy)) for kind, copy in shown]
    for row, pixels in sonograms:
        counts.setdefault(row, Counter())[outcome(pixels)] += 1
    for row, count in sorted(counts.items()):
        print(
            f"  {row:48} of {count.total():3}:", ", ".join(f"{n} {what}" for what, n in sorted(count.items()))
        )
    pictures = [Picture(np.asarray(image)[None]) for _, image, label in images if len(label)]
    fans = [find_fan(picture.grey()) for picture in pictures]
    print(f"  least grain of a real spine: {min(seen.grain for fan in fans if (seen := texture(fan))):.3f}")
    fans, times = [find_fan(picture.grey()) for picture in pictures], [time.process_time()]
    for step, inputs in ((check_sonogram, fans), (analyse, pictures)):
        for each in inputs:
            step(each)  # type: ignore[operator]
        times.append(time.process_time())
    check_ms, all_ms = 1000 * np.diff(times) / len(pictures)
    print(f"  the check takes {check_ms:.1f} ms of the analysis' {all_ms:.0f} ms of CPU")


def matched(result: SpineResult | None, phantom: Phantom) -> float:
    """The F-score of the chosen blobs. A vertebra that has no blob counts as missed, too."""
    if result is None or not len(result.row.vertebrae):
        return 0.0
    distances = np.linalg.norm(result.row.vertebrae[:, None] - phantom.vertebrae, axis=-1)
    return 2 * (distances.min(axis=0) < 0.35 * phantom.pitch).sum() / sum(distances.shape)


def phantoms(count: int, first: int = FIRST_SEED) -> Iterator[tuple[str, Phantom]]:
    for seed in range(first, first + count):
        kind = KINDS[seed % len(KINDS)]
        yield kind, sonogram(kind, seed, width=(400, 640, 900)[seed % 3])


def report_simulated(cases: list[tuple[str, Phantom]], settings: SpineSettings) -> None:
    rng = np.random.default_rng(0)
    scores, errors, reductions, eliminated, exact = [], [], [], 0, []
    for _, phantom in cases:
        named, lesion = rng.choice(len(phantom.levels), 2, replace=False)
        marks = {LEVELS[phantom.levels[named]]: named, LESION: lesion, HEAD: 0}
        jitter = rng.normal(0, 0.08 * phantom.pitch, (len(phantom.vertebrae), 2))
        clicks = phantom.picture.to_ras(phantom.vertebrae + jitter)
        corrections = Corrections({name: clicks[index] for name, index in marks.items()})
        result = attempt(phantom.picture, settings, corrections=corrections)
        scores.append(matched(result, phantom))
        errors.append(error(result, phantom.vertebrae))
        if result:
            row = result.row
            reductions.append(row.flocks.reduction)
            spine = row.blobs.nearest(phantom.vertebrae, 0.1 * phantom.pitch)
            eliminated += int((row.flocks.of[spine[spine >= 0]] < 0).sum())
            if result.count.counted:
                exact.append(result.count.counted == LEVELS[phantom.levels[lesion]])
    by_kind = {
        kind: np.mean([s for s, case in zip(scores, cases, strict=True) if case[0] == kind]) for kind in KINDS
    }
    print(f"  refused: {np.isinf(errors).sum()}; axis within 3%: {np.less_equal(errors, 0.03).sum()}", end="")
    print(f", within 1.5%: {np.less_equal(errors, 0.015).sum()}, of {len(cases)}")
    print(f"  reduction: mean {np.mean(reductions):.1%}, least {min(reductions):.1%}")
    print(f"  spine blobs eliminated: {eliminated}")
    print(f"  F-score: {np.mean(scores):.3f} ({', '.join(f'{k} {v:.3f}' for k, v in by_kind.items())})")
    print(f"  level given: {len(exact)}, exact: {sum(exact)}")


def report_paper(cases: list[tuple[Picture, Truth]]) -> None:
    results = [attempt(picture, SpineSettings(method="paper"), truth=truth) for picture, truth in cases]
    done = [
        (result.row.flocks.reduction, result.evaluation) for result in results if result and result.evaluation
    ]
    reductions, evaluations = zip(*done, strict=True)
    print(f"  {len(done)} of {len(cases)}; reduction {min(reductions):.0%} to {max(reductions):.0%}")
    print(
        f"  images with a false connection: {sum(each.false_connections > 0 for each in evaluations)}", end=""
    )
    print(f"; spine blobs eliminated: {sum(each.false_eliminations for each in evaluations)}")
    for at in (10, 50, 100):
        means = np.mean([[each.flocked[:, at], each.unflocked[:, at]] for each in evaluations], axis=(0, 2))
        print(f"  F-score at generation {at}: {means[0]:.2f} with flocking, {means[1]:.2f} without")
    print(f"  median RMSE: {np.median([each.rmse_px for each in evaluations]):.1f} px")


def held_out_network(work: Path) -> Path:
    if not (model := work / "spine-held-out.npz").exists():
        work.mkdir(parents=True, exist_ok=True)
        script = Path(__file__).parents[1] / "training" / "spine_network.py"
        subprocess.run([sys.executable, script, model, "--without", *HELD_OUT], check=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", type=Path, metavar="WORK", help="where to train and keep that network")
    parser.add_argument("--unseen", type=Path, nargs="+", default=[], metavar="FOLDER")
    options, data = parser.parse_args(), Path(os.environ["OSTEOMORPH_DATA"])
    images = list(real_images(data / "spine"))
    for folder in options.unseen:
        print(f"The images of {folder.name}, which the shipped network has not seen")
        report_real(list(real_images(folder)), SpineSettings())
    if options.held_out:
        model = str(held_out_network(options.held_out))
        print("Held-out real images, by a network that has not seen them")
        report_real([image for image in images if image[0].startswith(HELD_OUT)], SpineSettings(model=model))
    if not (options.unseen or options.held_out):
        print("Without --unseen or --held-out, no row below estimates accuracy on new real images.")
    print("All real images, by the shipped network, which was trained on them")
    report_real(images, SpineSettings())
    print("Is it a sonogram?")
    report_inputs(data, images)
    cases = list(phantoms(200))
    print("Simulated spines")
    report_simulated(cases, SpineSettings())
    empty = [attempt(sonogram("none", FIRST_SEED + seed).picture, SpineSettings()) for seed in range(50)]
    print(f"  without a spine, refused: {empty.count(None)} of {len(empty)}")
    for method in ("chain", "genetic"):
        print(f"The first 24 of them, by the method {method}")
        report_simulated(cases[:24], SpineSettings(method=method))
    print("The paper's method on the simulated spines that are 900 px wide, the first 14")
    large = [phantom for _, phantom in cases if phantom.picture.size[0] == 900][:14]
    report_paper([(phantom.picture, Truth(phantom.vertebrae)) for phantom in large])
    print("The paper's method on the real spines, with the labelled axis as truth")
    labelled = [(image, label) for _, image, label in images if len(label)]
    report_paper([(Picture(np.asarray(i)[None]), Truth(curve=curves.through(p, 2))) for i, p in labelled])


if __name__ == "__main__":
    main()
