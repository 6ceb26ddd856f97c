"""The timer, the table and the unit S that every benchmark shares."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from osteomorph.core.volume import Volume


def seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The median wall time of `work`."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def table(*columns: str) -> Callable[..., None]:
    """Print the head of a Markdown table, and return what prints its rows."""

    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    print()
    row(*columns)
    print("|---" * len(columns) + "|")
    return row


@cache
def head_ct() -> Volume:
    """A 512 × 512 × 250 phantom head CT."""
    from osteomorph.cranio.phantom import HeadSpec, Scanner, head_phantom

    return head_phantom(HeadSpec(seed=9001), Scanner(0.43, 0.7, shape=(250, 512, 512))).volume


def first_manual_step(hu: np.ndarray) -> None:
    """Threshold at 300 HU, keep the largest island, and make its surface."""
    labels, _ = ndimage.label(hu > 300)
    largest = (labels == np.bincount(labels.ravel())[1:].argmax() + 1).view(np.uint8)
    image = vtkImageData()
    image.SetDimensions(hu.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(largest.ravel()))
    surface = vtkDiscreteFlyingEdges3D()
    surface.SetInputData(image)
    surface.SetValue(0, 1)
    surface.Update()


@cache
def unit_s() -> float:
    """S, in seconds: what a user waits today for only the first manual step on a head CT."""
    hu = head_ct().array
    return seconds(lambda: first_manual_step(hu))


def against_s(title: str) -> Callable[..., None]:
    """Begin a table of times in seconds and in S, and return what prints a row: work, seconds, target."""
    row = table(f"{title} (S = {unit_s():.2f} s)", "Seconds", "S", "Target, S")
    return lambda work, taken, target="": row(work, f"{taken:.3f}", f"{taken / unit_s():.2f}", target)
