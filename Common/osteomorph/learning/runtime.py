"""Running an ONNX network."""

import os
from collections.abc import Sequence

import numpy as np
import onnxruntime

from osteomorph.core.errors import Refusal

onnxruntime.disable_telemetry_events()


class Network:
    """An ONNX graph that takes a batch of images."""

    def __init__(self, graph: bytes | np.ndarray) -> None:
        options = onnxruntime.SessionOptions()
        # Cohort workers set this variable. The networks are too small to gain from many threads.
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdigit() else min(4, os.cpu_count() or 1)
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4
        try:
            self.session = onnxruntime.InferenceSession(bytes(graph), options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower base class.
            raise Refusal("A network in the model file cannot be loaded. Train the model again.") from error

    @property
    def fixed_shape(self) -> tuple[int, int] | None:
        """The rows and columns that the graph insists on, if it does."""
        rows, columns = self.session.get_inputs()[0].shape[2:]
        return (rows, columns) if isinstance(rows, int) else None

    def __call__(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The outputs for single-channel `images` (rows, columns)."""
        return self.session.run(None, {"cuts": np.array(images, np.float32)[:, None]})
