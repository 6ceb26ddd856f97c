"""The default method's three networks. All take normalised cuts (batch, 1, rows, columns)."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from osteomorph.cvm import views
from osteomorph.cvm.landmarks import DEEPEST, LOWER_BACK, LOWER_FRONT, NAMES
from osteomorph.learning.layers import Block, doubled, resnet, unit_of


class Finder(nn.Module):
    """Finds the lower border of C2 in an upright neck that faces right, bone bright.

    Returns each cell's log odds (batch, cells) against there being no such neck, and the spine's axis
    (batch, cells, 2, 2) as that cell sees it.
    """

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.trunk = resnet((1, 2, 1))
        self.context = nn.Sequential(unit_of(256, 96, 1), Block(96, 96), Block(96, 96, dilation=2))
        self.skip = unit_of(128, 96, 1)
        self.head = nn.Sequential(unit_of(96, 64), nn.Conv2d(64, 5, 1))
        cells = views.grid(views.FINDER_SHAPE, views.FINDER_STRIDE).reshape(-1, 2)
        self.register_buffer("cells", torch.from_numpy(cells), persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for part in list(self.trunk)[:-1]:
            x = part(x)
        x = self.head(self.skip(x) + doubled(self.context(self.trunk[-1](x))))
        x = x.float().flatten(2).transpose(1, 2)
        top = self.cells + 8 * x[..., 1:3]
        down = 48 * (0.5 * x[..., 4:]).exp()
        bottom = top + torch.cat([0.3 * x[..., 3:4] * down, down], dim=-1)
        return 2 * x[..., 0] - 6, torch.stack([top, bottom], dim=2)

    def loss(self, cuts: Tensor, axes: Tensor, present: Tensor) -> Tensor:
        logits, seen = self(cuts)
        spans = (axes[:, 1] - axes[:, 0]).norm(dim=1)
        spread = (0.08 * spans).clamp(min=3.5)[:, None]
        wanted = (-(self.cells - axes[:, :1]).square().sum(-1) / (2 * spread**2)).softmax(1) * present[
            :, None
        ]
        surprise = functional.pad(logits, (0, 1)).logsumexp(1) - (wanted * logits).sum(1)
        miss = (seen - axes[:, None]).abs().sum((2, 3)) / spans[:, None]
        return (surprise + 4 * (wanted * miss).sum(1)).mean()


class Reader(nn.Module):
    """Reads an upright cut of C2–C4.

    Returns the landmarks (batch, 13, 2), their log probability maps (batch, 13, cells), and the image
    features (batch, 256, rows / 16, columns / 16).
    """

    cells: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.trunk = resnet((2, 2, 2))
        self.context = nn.Sequential(unit_of(256, 64, 1), Block(64, 64, dilation=2))
        self.skip = unit_of(128, 64, 1)
        self.middle = unit_of(64, 64)
        self.head = nn.Sequential(unit_of(64, 48), nn.Conv2d(48, len(NAMES), 1))
        cells = views.grid(views.READER_SHAPE, views.READER_STRIDE).reshape(-1, 2)
        self.register_buffer("cells", torch.from_numpy(cells), persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        *early, second, third = self.trunk
        for part in early:
            x = part(x)
        middle = second(x)
        features = third(middle)
        x = x + doubled(self.middle(self.skip(middle) + doubled(self.context(features))))
        maps = (2 * self.head(x).float().flatten(2)).log_softmax(2)
        return (maps.exp()[..., None] * self.cells).sum(2), maps, features

    def loss(self, cuts: Tensor, wanted: Tensor) -> Tensor:
        points, maps, _ = self(cuts)
        blobs = (-(self.cells - wanted[:, :, None]).square().sum(-1) / (2 * 2.5**2)).softmax(2)
        # A border's depth decides the early stages, and matters more than where along it the point lies.
        depth = (_depths(points) - _depths(wanted)).abs().mean()
        return -(blobs * maps).sum(2).mean() + 0.3 * (points - wanted).abs().mean() + 0.5 * depth


class Stager(nn.Module):
    """Stages the reader's cut, starting from the reader's trunk. `counts` (6,) are the stages' cases.

    Returns maps (batch, 5, rows / 16, columns / 16) whose means are a stage's log odds over the last.
    """

    def __init__(self, reader: Reader, counts: Tensor) -> None:
        super().__init__()
        self.trunk = copy.deepcopy(reader.trunk)
        for early in list(self.trunk)[:-2]:
            early.requires_grad_(False)
        self.head = nn.Sequential(nn.Dropout2d(0.3), nn.Conv2d(256, 6, 1, bias=False))
        self.register_buffer("prior", (counts / counts.sum()).log().float()[:, None, None])

    def _logits(self, x: Tensor) -> Tensor:
        return 3 * self.head(self.trunk(x)).float() + self.get_buffer("prior")

    def forward(self, x: Tensor) -> Tensor:
        logits = self._logits(x)
        return logits[:, 1:] - logits[:, :-1]

    def loss(self, cuts: Tensor, stages: Tensor) -> Tensor:
        # Readers often differ by a stage, so a label lends a little to its neighbours.
        apart = torch.arange(1, 7, device=stages.device) - stages[:, None]
        return functional.cross_entropy(
            self._logits(cuts).mean((2, 3)), (-(apart**2) / (2 * 0.42**2)).softmax(1)
        )


def _depths(points: Tensor) -> Tensor:
    along = functional.normalize(points[:, LOWER_FRONT] - points[:, LOWER_BACK], dim=-1, eps=8.0)
    rise = points[:, DEEPEST] - points[:, LOWER_BACK]
    return along[..., 1] * rise[..., 0] - along[..., 0] * rise[..., 1]
