"""The paper's attention U-Net and ResNet50 classifier. Both take (batch, 1, rows, columns) of 0 to 1."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from osteomorph.learning.layers import load_imagenet, resnet, unit_of


def _pair(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(unit_of(inputs, outputs), unit_of(outputs, outputs))


class _Ascent(nn.Module):
    """A 2 × 2 up-convolution, an attention gate on the skip connection, and two convolutions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(2 * width, width, 2, 2)
        self.gate = nn.Sequential(
            unit_of(2 * width, width // 2, 1), nn.Conv2d(width // 2, 1, 1), nn.Sigmoid()
        )
        self.merge = _pair(2 * width, width)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = self.up(x)
        return self.merge(torch.cat([skip * self.gate(torch.cat([skip, x], 1)), x], 1))


class AttentionUNet(nn.Module):
    """Fourteen 3 × 3 convolutions, three up-convolutions and one 1 × 1. Returns each pixel's log odds."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            _pair(width << level >> 1 if level else 1, width << level) for level in range(4)
        )
        self.ascents = nn.ModuleList(_Ascent(width << level) for level in (2, 1, 0))
        self.last = nn.Conv2d(width, 1, 1)
        # Otherwise a narrow network may mark the foreground by silence, and never pass the threshold of 0.8.
        nn.init.constant_(self.last.weight, 4 / width)
        nn.init.constant_(self.last.bias, -4)  # type: ignore[arg-type]

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for pair in self.down:
            x = pair(functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for ascent, skip in zip(self.ascents, skips[-2::-1], strict=True):
            x = ascent(x, skip)
        return self.last(x)

    def loss(self, images: Tensor, masks: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(images).float(), masks)


class Classifier(nn.Module):
    """ResNet50 with a new six-way layer. Of the convolutions only layers 2, 3 and 4 learn.

    Returns class activation maps (batch, 6, rows / 32, columns / 32), whose means are the logits.
    """

    def __init__(self, pretrained: bool = True) -> None:
        super().__init__()
        self.trunk = resnet((3, 4, 6, 3), bottleneck=True)
        if pretrained:
            load_imagenet(self.trunk, "timm/resnet50.a1_in1k")
        for name, parameter in self.trunk.named_parameters():
            parameter.requires_grad = name.startswith(("layer2", "layer3", "layer4"))
        self.last = nn.Conv2d(2048, 6, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.trunk((x - 0.449) / 0.226))

    def loss(self, images: Tensor, stages: Tensor) -> Tensor:
        return functional.cross_entropy(self(images).float().mean((2, 3)), stages.long() - 1)
