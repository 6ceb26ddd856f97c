"""Train the networks that CVMStaging ships: python training/cvm_networks.py WORK_FOLDER

Round 1 learns from the landmarked ISBI films. It then labels the Aariz films, and round 2 learns from both.
Neither sees a stage. The stager is then trained on all films, and again for each of the five folds.
Run it again after an interruption and it goes on.
"""

import sys
from pathlib import Path

import cvm_data
import numpy as np
import torch
from tqdm import tqdm

from osteomorph.cvm import detection, views
from osteomorph.cvm.fitting import augment
from osteomorph.cvm.fitting.networks import Finder, Reader, Stager
from osteomorph.learning import loop
from osteomorph.learning.layers import load_imagenet
from osteomorph.learning.runtime import Network

#: Steps of 16 cuts, and the learning rate, in each round.
FINDER_ROUNDS = ((500, 2e-3), (1200, 1.5e-3))
READER_ROUNDS = ((450, 2e-3), (1100, 1e-3))
STAGER_EPOCHS, STAGER_RATE = 12, 7e-4


def fit(network: Finder | Reader | Stager, draw: loop.Draw, steps: int, rate: float, path: Path) -> None:
    """Train, with a checkpoint at `path`, and write the ONNX graph beside it."""
    with tqdm(total=steps, desc=path.stem, mininterval=20) as bar:

        def progress(done: float, step: str) -> None:
            bar.update(round(done * steps) - bar.n)

        loop.train(network, network.loss, draw, steps, rate, checkpoint=path, progress=progress)
    shape = views.FINDER_SHAPE if isinstance(network, Finder) else views.READER_SHAPE
    path.with_suffix(".onnx").write_bytes(loop.exported(network, (1, *shape)))


def run_round(
    number: int, finder: Finder, reader: Reader, sets: list[list[cvm_data.Film]], work: Path
) -> None:
    def pick(random: np.random.Generator, given_share: float) -> tuple[np.ndarray, np.ndarray]:
        films = sets[0 if random.random() < given_share else -1]
        film = films[random.integers(len(films))]
        assert film.points is not None
        return film.image, film.points

    def for_finder(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        if number > 1 and random.random() < 0.04:
            return augment.texture_example(random)
        return augment.finder_example(random, *pick(random, 0.1))

    def for_reader(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return augment.reader_example(random, *pick(random, 0.25))

    fit(finder, for_finder, *FINDER_ROUNDS[number - 1], work / f"finder-{number}.pt")
    fit(reader, for_reader, *READER_ROUNDS[number - 1], work / f"reader-{number}.pt")


def model_labelled(work: Path, number: int) -> list[cvm_data.Film]:
    """The Aariz films, with points on those where round `number` is sure of all 13."""
    finder, reader = (Network((work / f"{name}-{number}.onnx").read_bytes()) for name in ("finder", "reader"))
    films = cvm_data.aariz()
    for film in tqdm(films, "labelling", mininterval=20):
        seen = detection.sight(finder, reader, detection.Film.of(film.image))
        points = views.to_image(seen.film.to_source, seen.reading.points)
        whole = (points > 0).all() and (points < film.image.shape[::-1]).all()
        sure = seen.odds > -1.5 and seen.reading.sharpness.mean() > 0.78
        if whole and sure and not (seen.film.mirrored or seen.film.inverted):
            film.points = points
    return films


def train_stager(reader: Reader, films: list[cvm_data.Film], path: Path) -> None:
    examples = [(film.image, film.points, film.stage) for film in films if film.points is not None]

    def draw(random: np.random.Generator) -> tuple[np.ndarray, int]:
        image, points, stage = examples[random.integers(len(examples))]
        return augment.stager_example(random, image, points), stage

    counts = torch.bincount(torch.tensor([stage - 1 for *_, stage in examples]))
    fit(Stager(reader, counts), draw, STAGER_EPOCHS * len(examples) // 16, STAGER_RATE, path)


def main(work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    finder, reader = Finder(), Reader()
    for network in (finder, reader):
        load_imagenet(network.trunk, "timm/resnet18.a1_in1k")
    given = [film for film in cvm_data.isbi() if not film.held_out]
    run_round(1, finder, reader, [given], work)
    labelled = [film for film in model_labelled(work, 1) if film.points is not None and not film.held_out]
    run_round(2, finder, reader, [given, labelled], work)
    films = model_labelled(work, 2)
    train_stager(reader, films, work / "stager.pt")
    for number, (training, _) in enumerate(cvm_data.folds(films), 1):
        train_stager(reader, [films[at] for at in training], work / f"stager-fold-{number}.pt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
