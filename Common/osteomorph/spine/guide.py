"""Where to look: a network's map of where a row of vertebral bodies is likely, and its crest."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage, special

from osteomorph.learning.model_file import ModelFile
from osteomorph.learning.runtime import Network
from osteomorph.spine import curves
from osteomorph.spine.fan import Fan, View
from osteomorph.spine.paths import Graph, pairs_within, turns

SHIPPED = Path(__file__).with_name("weights") / "guide.npz"
#: The rows and columns into which the nearest look fits the fan.
SHAPE = (256, 320)
_STRIDE = 16
#: Each look's distance, and its direction down and to the right.
_LOOKS = ((1.0, 1, 1), (1.45, -1, -1))
#: Below this likelihood, a stretch counts against a crest.
WORTHWHILE = 0.22


@dataclass(frozen=True)
class Guide:
    network: Network
    version: str

    def likelihood(self, fan: Fan, zoom: float = 1) -> View:
        """0 to 1: the mean of two looks, from two distances and opposite ways up."""
        step = zoom * max(fan.extent / SHAPE[1], min(fan.image.size) / SHAPE[0])
        near, *others = (self._look(fan.view(step * distance), *ways) for distance, *ways in _LOOKS)
        pixels = near.pixels(np.moveaxis(np.indices(near.values.shape)[::-1], 0, -1))
        return near.holding((near.values + sum(other.at(pixels) for other in others)) / len(_LOOKS))

    def _look(self, view: View, down: int, right: int) -> View:
        rows, columns = np.array(view.values.shape) // 2 * 2
        grey = view.values[:rows, :columns][::down, ::right]
        grey = grey.T if rows > columns else grey
        shape = self.network.fixed_shape or -(np.array(grey.shape) // -_STRIDE) * _STRIDE
        top, left = np.subtract(shape, grey.shape) // 4 * 2
        canvas = np.zeros(shape, np.float32)
        canvas[top : top + grey.shape[0], left : left + grey.shape[1]] = grey
        odds = self.network([canvas])[0][0, 0, top // 2 :, left // 2 :]
        odds = odds[: grey.shape[0] // 2, : grey.shape[1] // 2]
        odds = (odds.T if rows > columns else odds)[::down, ::right]
        return View(special.expit(odds), view.origin + view.step / 2, 2 * view.step)


@cache
def load_guide(path: Path = SHIPPED, modified: float = 0) -> Guide:
    """`modified` tells one version of a file from the next."""
    model = ModelFile.load(path, "spine")
    return Guide(Network(model.arrays["guide"]), model.version)


def crest(likelihood: View) -> np.ndarray:
    """The smooth curve (n, 2) that gathers most likelihood; empty where nothing is likely."""
    values = ndimage.gaussian_filter(likelihood.values, 0.8)
    # Sample the ridges on every fourth row and column.
    tops = np.zeros(values.shape, bool)
    tops[:, ::4] = values[:, ::4] == ndimage.maximum_filter1d(values[:, ::4], 7, axis=0)
    tops[::4] |= values[::4] == ndimage.maximum_filter1d(values[::4], 7, axis=1)
    rows, columns = np.nonzero(tops & (values > 0.5 * WORTHWHILE))
    likeliest = np.argsort(-values[rows, columns], kind="stable")[:220]
    cells = np.column_stack([columns, rows])[likeliest].astype(float)
    pairs = pairs_within(cells, 5, 15)
    points = likelihood.pixels(cells)
    start, span = points[pairs[:, 0]], np.diff(points[pairs], axis=1)[:, 0]
    seen = likelihood.at(start + np.linspace(0.1, 0.9, 5)[:, None, None] * span).mean(axis=0)
    gain = (seen - WORTHWHILE) * np.linalg.norm(span / likelihood.step, axis=1)
    links = np.vstack([pairs, pairs[:, ::-1]])
    before, after, angle = turns(points, links, 0.7)
    path, _ = Graph(links, np.tile(gain, 2), before, after, 9 * angle**2).best_path(22)
    step = float(likelihood.step.mean())
    return curves.smoothed(points[path], step, 25 * step) if len(path) else np.zeros((0, 2))


def around(curve: np.ndarray, fan: Fan) -> View:
    """The likelihood that a user's curve stands for."""
    view = fan.view(fan.extent / 160)
    cells = (
        np.round((curve - view.origin) / view.step).astype(int).clip(0, np.array(view.values.shape[::-1]) - 1)
    )
    off_curve = np.ones(view.values.shape, bool)
    off_curve[cells[:, 1], cells[:, 0]] = False
    return view.holding(np.exp(-((ndimage.distance_transform_edt(off_curve) / 2.5) ** 2) / 2))
