"""Finding the spine in one frame, with no ground truth."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from osteomorph.core.geometry import arc_lengths
from osteomorph.spine import curves, fitness, guide
from osteomorph.spine.blobs import Beads, find_beads, find_pitch
from osteomorph.spine.fan import Fan, View
from osteomorph.spine.flocks import Flocks, flock
from osteomorph.spine.speckle import check_sonogram

#: In vertebral spacings. A body that lies beyond two hidden ones is not yet fatally far.
PERCEPTION, FATAL = 0.8, 2.7
#: A chain this long is no row of ribs, and counts even where the guide points elsewhere.
_MORE_THAN_RIBS = 16
#: The evidence at which a spine is as likely as none.
_ENOUGH = 1.0
#: The guide's mean along a crest where there is no spine is seldom much above this.
_DOUBTFUL = 0.38
#: Below this confidence a spine is faint.
CLEAR = 0.7
_SURE = 0.8
#: Vertebrae in a magnified scan are larger than the guide knows them, and need a look from farther off.
_ZOOMS = (1.0, 1.9)
#: Radians a vertebra.
_SHARPEST = 0.3


@dataclass(frozen=True)
class Sighting:
    """`chain` indexes the beads that are vertebral bodies, in order along `crest`."""

    likelihood: View
    crest: np.ndarray
    beads: Beads
    flocks: Flocks
    chain: np.ndarray
    evidence: float

    @property
    def vertebrae(self) -> np.ndarray:
        return self.beads.blobs.centres[self.chain]

    @property
    def confidence(self) -> float:
        """0 to 1; from 0.5 a spine is in view. It ranks images, and is no calibrated probability."""
        return float(special.expit(2 * (self.evidence - _ENOUGH)))

    def check(self, fan: Fan) -> None:
        """Refuse what is no sonogram. Only a sure spine earns a second look: a radiograph has faint ones."""
        check_sonogram(fan, self.axis(self.vertebrae) if self.confidence >= _SURE else None)

    def axis(self, vertebrae: np.ndarray, ends_at_vertebrae: bool = False) -> np.ndarray:
        """The curve through ordered `vertebrae`. It follows the crest where a long stretch shows none."""
        pitch, points = self.beads.pitch, vertebrae
        if len(vertebrae) < 3:
            points = self.crest
        elif not ends_at_vertebrae:
            along = arc_lengths(self.crest)
            first, last = curves.project(self.crest, vertebrae[[0, -1]])[0]
            before = self._going_on(vertebrae[0], self.crest[along < first][::-1])
            points = np.vstack(
                [before[::-1], vertebrae, self._going_on(vertebrae[-1], self.crest[along > last])]
            )
        return curves.smoothed(points, pitch / 4, 6 * pitch)

    def _going_on(self, end: np.ndarray, crest: np.ndarray) -> np.ndarray:
        pitch = self.beads.pitch
        if len(crest) < 3:
            return crest[:0]
        # With no vertebrae to show it, a sharp bend is more likely the way into something else.
        gentle = np.logical_and.accumulate(np.abs(curves.curvature(crest)) * pitch < _SHARPEST)
        likely = np.flatnonzero(gentle & (self.likelihood.at(crest) > 0.35))
        crest = crest[: likely.max(initial=0)]
        if len(crest) < 2 or arc_lengths(crest)[-1] < 1.5 * pitch:
            return crest[:0]
        fading = np.exp(-arc_lengths(crest) / (2 * pitch))[:, None]
        return (crest + fading * (end - crest[0]))[1:]


def search(fan: Fan, likelihood: View, crest: np.ndarray, generations: int | None = None) -> Sighting:
    """The fittest chain of beads near `crest`: exactly, or with `generations`, by the genetic algorithm."""
    pitch = find_pitch(fan, crest, likelihood)
    beads = find_beads(fan, pitch, crest)
    flocks = flock(beads.blobs, PERCEPTION * pitch, FATAL * pitch)
    graph = fitness.chain_graph(beads, likelihood, flocks.of >= 0)
    if generations:
        chain, worth = fitness.genetic_chain(graph, flocks, generations)
    else:
        chain, worth = graph.best_path(fitness.MOST_LINKS)
    if len(chain):
        points = beads.blobs.centres[chain]
        if (curves.project(crest, points)[1] < 1.5 * pitch).sum() < 3:
            if len(chain) >= _MORE_THAN_RIBS:
                crest = curves.in_reading_order(curves.smoothed(points, pitch / 4, 6 * pitch))
            else:
                chain, worth = chain[:0], 0.0
        first, last = curves.project(crest, points[[0, -1]])[0]
        chain = chain if first < last else chain[::-1]
        # Beside a sure crest, this is a row of arches or rib heads: a sign of a spine, but not its bodies.
        sure = likelihood.at(crest).mean()
        if len(chain) < _MORE_THAN_RIBS and sure > 0.55 and np.median(likelihood.at(points)) < 0.6 * sure:
            chain = chain[:0]
    # A short, sure crest is a small spine in a wide view. A long, doubtful one is the abdominal wall.
    gathered = (likelihood.at(crest).mean() - _DOUBTFUL) * np.sqrt(arc_lengths(crest)[-1] / fan.extent)
    return Sighting(likelihood, crest, beads, flocks, chain, 6.5 * max(gathered, 0) + worth / 12)


def find_spine(fan: Fan, network: guide.Guide, generations: int | None = None) -> Sighting | None:
    """The most spine-like thing in the fan, however weak; None where there is nothing at all."""
    # Even speckle has chains everywhere. Anatomy also varies on a scale far above a vertebra's.
    coarse = fan.view(fan.extent / 10).values[1:-1, 1:-1]
    if min(coarse.shape) >= 4 and coarse.std() < 0.05:
        return None
    best = None
    for zoom in _ZOOMS:
        likelihood = network.likelihood(fan, zoom)
        crest = guide.crest(likelihood)
        if len(crest) >= 12:
            found = search(fan, likelihood, curves.in_reading_order(crest), generations)
            best = found if best is None or found.evidence > best.evidence else best
        if best and best.confidence >= CLEAR and best.likelihood.at(best.crest).mean() > 0.6:
            break
    return best
