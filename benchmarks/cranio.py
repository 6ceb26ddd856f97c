"""CranioSuture's library on CT: time and memory."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import against_s, head_ct, seconds

from osteomorph.core.result import Corrections
from osteomorph.core.volume import Volume
from osteomorph.cranio.analysis import analyse
from osteomorph.cranio.settings import CranioSettings

MEMORY = """
import sys
import numpy as np
from osteomorph.core.volume import Volume
from osteomorph.cranio.analysis import analyse
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024
before = peak()
ct = Volume(np.load(sys.argv[1]), np.load(sys.argv[2]))
analyse(ct)
print((peak() - before) / ct.array.nbytes)
"""


def times(ct: Volume) -> None:
    row, result = against_s("CT, 512 × 512 × 250"), analyse(ct)
    row("analysis: sutures, measurements and shape", seconds(lambda: analyse(ct), 5), "2, aim 1")
    row("by the paper's method", seconds(lambda: analyse(ct, CranioSettings(method="paper"))))
    for name in ("opisthion", "tragion_left"):
        dragged = Corrections({name: result.landmarks[name] + 1})
        row(f"after dragging `{name}`", seconds(partial(analyse, ct, None, dragged, previous=result), 5), "1")


def memory(ct: Volume) -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.save(hu := Path(folder, "hu.npy"), ct.array)
        np.save(grid := Path(folder, "grid.npy"), ct.ijk_to_ras)
        ratio = float(subprocess.check_output([sys.executable, "-c", MEMORY, hu, grid]))
    print(f"\nPeak memory above imports, the volume included: {ratio:.2f} times the volume (target: 4).")


if __name__ == "__main__":
    times(head_ct())
    if sys.platform == "linux":
        memory(head_ct())
