"""CVMStaging's accuracy on the real data in OSTEOMORPH_DATA: python validation/cvm.py [WORK_FOLDER]

Cross-validating the stager needs the folds' networks, which training/cvm_networks.py writes to WORK_FOLDER.
Without it, the figures that depend on them are read from the shipped model's card, and marked so.
"""

import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import cvm_data
from cvm_model import Study

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.cvm import landmarks
from osteomorph.cvm.analysis import analyse
from osteomorph.cvm.cases import agreement
from osteomorph.cvm.model import default_model
from osteomorph.cvm.ordinal import SHAPE_FEATURES
from osteomorph.cvm.result import CvmResult
from osteomorph.cvm.shape import Shapes
from osteomorph.learning.metrics import Estimate
from osteomorph.scene.pictures import read_picture


def staged(image: np.ndarray) -> CvmResult | None:
    try:
        return analyse(Picture(image[None]))
    except Refusal:
        return None


def show(title: str, figures: dict) -> None:
    print(
        f"{title}: "
        + "; ".join(
            f"{name} {Estimate(*value).text('.3f')}"
            for name, value in figures.items()
            if value[0] is not None
        )
    )


def stages(work: Path | None) -> None:
    study = Study(default_model(), work)
    results, source = (
        (study.results(), "") if work else (default_model().file.card.results, " (from the card)")
    )
    for name in ("cross-validated", "held out", "recall by stage"):
        show(name + source, results[name])
    for device, figures in results["by device"].items():
        show(device + source, figures)
    rules = np.zeros((len(study.films), 6))
    rules[study.staged, [Shapes.of(study.points[at]).rule_stage() - 1 for at in study.staged]] = 1
    for name, probabilities in {
        "published rules": rules,
        "shape alone": study.cross_validated(SHAPE_FEATURES, with_stager=False),
        "without the stager": study.cross_validated(with_stager=False),
    }.items():
        show(name, agreement(study.evaluation(probabilities)))
    boxes(study)
    if work:
        calibration(study)


def calibration(study: Study) -> None:
    crossed = study.cross_validated()
    print("Labels by row, answers by column, refusals last", study.evaluation(crossed).confusion(), sep="\n")
    show("sure aspect", agreement(study.evaluation(crossed, study.column("true_aspect"))))
    sure = crossed[study.staged].max(axis=1)
    right = (crossed.argmax(axis=1) + 1 == study.column("stage"))[study.staged]
    for low, high in ((0, 0.5), (0.5, 0.6), (0.6, 0.7), (0.7, 1)):
        band = (sure > low) & (sure <= high)
        print(
            f"Probability {low}–{high}: {band.sum()} films, "
            f"stated {sure[band].mean():.2f}, right {right[band].mean():.2f}"
        )


def boxes(study: Study) -> None:
    with (cvm_data.folder() / "cvm/aariz/labels.csv").open(newline="") as file:
        inside = []
        for row, points in zip(csv.DictReader(file), study.points, strict=True):
            if row["roi_x"] and np.isfinite(points).all():
                x, y, width, height = (float(row[f"roi_{key}"]) for key in ("x", "y", "width", "height"))
                inside.append(((points >= [x, y]) & (points <= [x + width, y + height])).all())
    print(f"All landmarks inside the data set's own ROI box: {sum(inside)} of {len(inside)}")


def landmark_errors() -> None:
    errors, depth_errors, held = [], [], 0
    films = [film for film in cvm_data.isbi() if film.held_out]
    for film in films:
        result = analyse(Picture(film.image[None]))
        assert film.points is not None
        errors.append(np.linalg.norm(result.points - film.points, axis=1) * cvm_data.ISBI_MM)
        depth_errors.append(
            abs(landmarks.depths(result.points) - landmarks.depths(film.points)) * cvm_data.ISBI_MM
        )
        held += ((film.points >= result.roi[0]) & (film.points <= result.roi[1])).all()
    print(
        f"Landmarks on {len(films)} films: mean {np.mean(errors):.2f} mm, "
        f"{np.mean(np.less(errors, 1)):.0%} within 1 mm, "
        f"worst film {np.mean(errors, axis=1).max():.2f} mm; "
        f"depth {np.mean(depth_errors):.2f} mm; ROI holds all in {held}"
    )


def rescaled(factor: float) -> Callable[[np.ndarray], np.ndarray]:
    def change(image: np.ndarray) -> np.ndarray:
        size = [round(side * factor) for side in image.shape[::-1]]
        return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))

    return change


def copies_and_crops() -> None:
    copies = {
        "mirrored, inverted and 16-bit": lambda image: 257 * (255 - image[:, ::-1].astype(np.uint16)),
        "white frame": lambda image: np.pad(image, 60, constant_values=255),
        "scaled by 0.6": rescaled(0.6),
        "scaled by 1.7": rescaled(1.7),
    }
    same: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    results = [
        (film.image, result) for film in cvm_data.aariz() if film.held_out and (result := staged(film.image))
    ]
    for image, result in results:
        for name, change in copies.items():
            copy = staged(change(image))
            same[name] += bool(copy and copy.stage == result.stage)
            if copy and copy.stage != result.stage:
                print(
                    f"  {name}: CS{result.stage} became CS{copy.stage}, "
                    f"from {np.sort(result.probabilities)[-2:].round(2)}"
                )
    for image, result in results[::3]:
        c3, c4 = (int(result.points[landmarks.VERTEBRAE[name], 1].mean()) for name in ("C3", "C4"))
        unfit = {
            "cut through C4": image[:c4],
            "cut through C3": image[:c3],
            "covered from C4 down": np.where(np.arange(len(image))[:, None] < c4, image, 255).astype(
                np.uint8
            ),
            "without C2": image[c3:],
            "on its side": np.rot90(image),
            "upside down": image[::-1],
        }
        refused.update({name: staged(copy) is None for name, copy in unfit.items()})
    print(f"Same stage, of {len(results)}: {dict(same)}\nRefused, of {len(results[::3])}: {dict(refused)}")


def other_images() -> Iterator[np.ndarray]:
    """Sonograms, and slices and frontal and axial projections of head CTs."""
    from osteomorph.scene.volumes import read_volume

    for path in sorted((cvm_data.folder() / "spine").glob("*/*")):
        if path.suffix in (".png", ".jpg"):
            yield read_picture(path).grey()
    for path in sorted((cvm_data.folder() / "cranio/ct").glob("*.nrrd")):
        voxels = read_volume(path).array
        for axis in range(3):
            yield voxels.take(voxels.shape[axis] // 2, axis)[::-1]
        for axis in range(2):
            yield voxels.mean(axis, np.float32)[::-1]


if __name__ == "__main__":
    stages(Path(sys.argv[1]) if sys.argv[1:] else None)
    landmark_errors()
    others = [staged(image) is None for image in other_images()]
    print(f"Other images refused: {sum(others)} of {len(others)}")
    copies_and_crops()
