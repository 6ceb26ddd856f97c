"""Staging a cephalogram, against the paper's model 3 in eager torch."""

import numpy as np
import torch
from PIL import Image
from timing import against_s, seconds

from osteomorph.core.picture import Picture
from osteomorph.core.result import Corrections
from osteomorph.cvm import paper
from osteomorph.cvm.analysis import analyse
from osteomorph.cvm.fitting.paper_networks import AttentionUNet, Classifier
from osteomorph.cvm.phantom import neck_phantom


def model_3_seconds() -> float:
    """Its three networks at the paper's sizes, without the resizing between them. Weights do not matter."""
    steps = [
        (network.eval(), torch.rand(1, 1, *paper.shape_of(name, 1)))
        for network, name in (
            (AttentionUNet(), "detector"),
            (AttentionUNet(), "roi"),
            (Classifier(False), "roi"),
        )
    ]
    with torch.inference_mode():
        return seconds(lambda: [network(image) for network, image in steps])


def main() -> None:
    film = np.asarray(Image.fromarray(neck_phantom(4).image).resize((1920, 2400))).astype(np.uint16) * 16
    picture = Picture(film[None])
    result = analyse(picture)
    drag = Corrections({"C3m": picture.to_ras(result.points[4] + 3)})
    whole = seconds(lambda: analyse(picture), 9)
    dragged = seconds(lambda: analyse(picture, corrections=drag, previous=result), 9)
    row, peer = against_s("Radiograph, 1920 × 2400, 16 bit"), model_3_seconds()
    row("staging", whole, "0.3, aim 0.15")
    row("after a dragged landmark", dragged, "0.1")
    row(f"the paper's model 3 in eager torch: {peer / whole:.0f} × ours (target: 10)", peer)


if __name__ == "__main__":
    main()
