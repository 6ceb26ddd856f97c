"""The training loop that every network shares, and the export to ONNX."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from osteomorph.core.progress import Progress, silent

#: Draws one example: the arrays that a loss takes, without the batch axis.
Draw = Callable[[np.random.Generator], Sequence[np.ndarray | float]]


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_arithmetic() -> torch.autocast:
    """bfloat16 where the processor has it: emulated, it is far slower than float32."""
    if device().type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(False))
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def as_tensor(arrays: Sequence[np.ndarray | float] | np.ndarray) -> Tensor:
    batch = torch.from_numpy(np.array(arrays, np.float32)).to(device())
    return batch.contiguous(memory_format=torch.channels_last) if batch.ndim == 4 else batch


def train(
    network: nn.Module,
    loss: Callable[..., Tensor],
    draw: Draw,
    steps: int,
    rate: float,
    batch: int = 16,
    decay: float = 0.02,
    checkpoint: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Train with Adam on a warmed-up cosine schedule, going on from `checkpoint` where it exists."""
    network.to(device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    free = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(free, rate, weight_decay=decay, fused=True)
    first, losses = 0, []
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device(), weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["done"]
    for step in range(first, steps):
        for group in optimiser.param_groups:
            group["lr"] = (
                rate * min(1, 20 * (step + 1) / steps) * (1 + np.cos(np.pi * step / steps).item()) / 2
            )
        random = np.random.default_rng([steps, step])
        arrays = [as_tensor(column) for column in zip(*(draw(random) for _ in range(batch)), strict=True)]
        with fast_arithmetic():
            value = loss(*arrays)
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(free, 5.0)
        optimiser.step()
        losses.append(value.item())
        progress((step + 1) / steps, f"Step {step + 1} of {steps}, loss {np.mean(losses[-50:]):.3f}")
        if checkpoint and (step % 50 == 49 or step == steps - 1):
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    network.eval()


def exported(network: nn.Module, shape: tuple[int, ...], any_size: bool = False) -> bytes:
    """`network` as ONNX for batches of `shape` (channels, rows, columns), its kernels stored in float16.

    With `any_size`, it takes other rows and columns too.
    """
    file = io.BytesIO()
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (torch.zeros(1, *shape),),
            file,  # type: ignore[arg-type]
            input_names=["cuts"],
            dynamic_axes={"cuts": {0: "batch", 2: "rows", 3: "columns"} if any_size else {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for weights in model.graph.initializer:
        if len(weights.dims) == 4:
            name = weights.name
            half = onnx.numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model.SerializeToString()
