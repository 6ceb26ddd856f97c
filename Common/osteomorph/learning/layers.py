"""Parts of networks. The ResNets (He et al. 2016) name their parameters as the ImageNet weights do."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from osteomorph.core.errors import Refusal


def unit_of(inputs: int, outputs: int, size: int = 3) -> nn.Sequential:
    """Convolution, batch normalisation and ReLU."""
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class Block(nn.Module):
    """A residual block: two 3 × 3 convolutions, or with `bottleneck` 1 × 1, 3 × 3 and 1 × 1."""

    def __init__(
        self, inputs: int, width: int, stride: int = 1, bottleneck: bool = False, dilation: int = 1
    ) -> None:
        super().__init__()
        outputs = 4 * width if bottleneck else width
        if bottleneck:
            plan = [(inputs, width, 1, 1), (width, width, 3, stride), (width, outputs, 1, 1)]
        else:
            plan = [(inputs, width, 3, stride), (width, width, 3, 1)]
        self.depth = len(plan)
        for number, (before, after, size, step) in enumerate(plan, 1):
            convolution = nn.Conv2d(before, after, size, step, dilation * (size // 2), dilation, bias=False)
            self.add_module(f"conv{number}", convolution)
            self.add_module(f"bn{number}", nn.BatchNorm2d(after))
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != outputs:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, x: Tensor) -> Tensor:
        y = self.get_submodule("bn1")(self.get_submodule("conv1")(x))
        for number in range(2, self.depth + 1):
            y = self.get_submodule(f"bn{number}")(self.get_submodule(f"conv{number}")(y.relu()))
        return (y + self.downsample(x)).relu()


def resnet(blocks: tuple[int, ...], bottleneck: bool = False, channels: int = 1) -> nn.Sequential:
    """The stem and as many layers as `blocks` has counts, without the classifier."""
    parts: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(channels, 64, 7, 2, 3, bias=False),
        bn1=nn.BatchNorm2d(64),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, 1),
    )
    inputs = 64
    for level, count in enumerate(blocks):
        width, layer = 64 << level, []
        for index in range(count):
            layer.append(Block(inputs, width, 2 if level and not index else 1, bottleneck))
            inputs = 4 * width if bottleneck else width
        parts[f"layer{level + 1}"] = nn.Sequential(*layer)
    return nn.Sequential(parts)


@torch.no_grad()
def load_imagenet(trunk: nn.Sequential, name: str) -> None:
    """Fill `trunk` from the Hugging Face model `name`, which is downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        weights = load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise Refusal(f"The ImageNet weights {name} cannot be downloaded. Check the connection.") from error
    if trunk.conv1.in_channels == 1:  # type: ignore[union-attr]
        weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)
    trunk.load_state_dict({key: weights[key] for key in trunk.state_dict()})
