"""Adapting the shipped reader to a clinic's device and to its corrected landmarks."""

import numpy as np
import onnx
import torch
from torch import nn

from osteomorph.core.progress import Progress, silent
from osteomorph.cvm import views
from osteomorph.cvm.cases import StagedFilm
from osteomorph.cvm.fitting import augment
from osteomorph.cvm.fitting.networks import Reader
from osteomorph.learning import loop


@torch.no_grad()
def reader_from(graph: bytes) -> Reader:
    """The exported reader in torch again. The export has folded each normalisation into its convolution."""
    model, reader = onnx.load_from_string(graph), Reader().eval()
    stored = {weights.name: onnx.numpy_helper.to_array(weights) for weights in model.graph.initializer}
    for module in list(reader.modules()):
        for name, child in list(module.named_children()):
            if isinstance(child, nn.BatchNorm2d):
                module.add_module(name, nn.Identity())
    # The graph lists its convolutions in the order in which they run.
    in_order: list[nn.Conv2d] = []
    hooks = [
        layer.register_forward_pre_hook(lambda ran, _: in_order.append(ran))
        for layer in reader.modules()
        if isinstance(layer, nn.Conv2d)
    ]
    reader(torch.zeros(1, 1, *views.READER_SHAPE))
    for hook in hooks:
        hook.remove()
    for layer, node in zip(
        in_order, [node for node in model.graph.node if node.op_type == "Conv"], strict=True
    ):
        layer.weight.copy_(torch.tensor(stored[f"{node.input[1]}.half"]))
        layer.bias = nn.Parameter(torch.tensor(stored[node.input[2]]))
    return reader


def adapted_reader(graph: bytes, cases: list[StagedFilm], epochs: int, progress: Progress = silent) -> bytes:
    """The reader after `epochs` on the cases' landmarks. It sees no stage. Corrected cases count fourfold."""
    reader = reader_from(graph)
    weights = np.array([4.0 if case.corrected else 1.0 for case in cases])

    def draw(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        case = cases[random.choice(len(cases), p=weights / weights.sum())]
        return augment.reader_example(random, case.film.image, case.points)

    loop.train(reader, reader.loss, draw, max(1, epochs * len(cases) // 16), 2e-5, decay=0, progress=progress)
    return loop.exported(reader, (1, *views.READER_SHAPE))
