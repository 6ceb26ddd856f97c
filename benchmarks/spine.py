"""SpineFlock's speed on simulated 975 × 665 sonograms."""

import numpy as np
from inputs import frames_of, sonograms
from skimage import morphology
from timing import seconds, table, unit_s

from osteomorph.core.picture import Picture
from osteomorph.core.result import Corrections
from osteomorph.spine.analysis import analyse
from osteomorph.spine.blobs import top_hat
from osteomorph.spine.evaluation import Truth
from osteomorph.spine.settings import SpineSettings


def main() -> None:
    phantoms = sonograms()
    greys = frames_of(phantoms)
    colour = np.repeat(greys[..., None], 3, axis=-1)
    still, cine, truth = (
        Picture(colour[:1]),
        Picture(np.tile(colour, (5, 1, 1, 1))),
        Truth(phantoms[0].vertebrae),
    )
    searched = analyse(cine)
    click = Corrections({"remove-1": cine.to_ras(searched.row.vertebrae[5])})

    peer = seconds(lambda: morphology.white_tophat(greys[0], morphology.disk(15)))
    own = seconds(lambda: top_hat(greys[0], 15), 9)
    whole = seconds(lambda: analyse(still).fields(), 15)
    frame = seconds(lambda: analyse(cine)) / len(cine.frames)
    corrected = seconds(lambda: analyse(cine, corrections=click, previous=searched).fields(), 9)
    genetic = seconds(lambda: analyse(still, SpineSettings(method="genetic")), 1)
    paper = seconds(lambda: analyse(still, SpineSettings(method="paper"), truth=truth), 1)
    rows = [
        ("scikit-image's white_tophat with disk(15), alone", peer, "", ""),
        ("the same top-hat, ours", own, f"{peer / own:.0f} × faster", ""),
        ("whole analysis of an RGB still", whole, f"{peer / whole:.0f} × faster", "10 ×"),
        ("a frame of a 60-frame RGB cine", frame, f"{1 / frame:.0f} frames a second", "aim: 30"),
        ("recomputing the cine after a click", corrected, f"{corrected / unit_s():.3f} S", "0.1 S"),
        ("whole analysis by the genetic search", genetic, "", ""),
        ("the paper's method with its 20 runs", paper, "", ""),
    ]
    row = table("Sonogram, 975 × 665", "Milliseconds", "Ratio", "Target")
    for work, taken, ratio, target in rows:
        row(work, f"{1000 * taken:.0f}", ratio, target)


if __name__ == "__main__":
    main()
