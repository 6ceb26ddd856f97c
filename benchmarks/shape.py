"""The speed of shape class and severity."""

from functools import partial

from inputs import remeshed
from timing import against_s, seconds

from osteomorph.core.mesh import Mesh
from osteomorph.core.result import Corrections
from osteomorph.cranio.phantom import HeadSpec
from osteomorph.cranio.shape.phantom import photograph_phantom
from osteomorph.cranio.shape.photograph import analyse_surface


def scored(mesh: Mesh, corrections: Corrections | None = None) -> None:
    analyse_surface(mesh, corrections=corrections).fields()


if __name__ == "__main__":
    head, landmarks = photograph_phantom(HeadSpec(9001, "sagittal"))
    row = against_s("Class and severity of a mesh")
    for one in remeshed(head, 26_000), head, remeshed(head, 4 * len(head.faces)):
        for how, given in ("automatic", {}), ("given", landmarks):
            taken = seconds(partial(scored, one, Corrections(given)), 5)
            row(f"{round(len(one.faces), -3):,} faces, {how} landmarks", taken, "0.3, aim 0.1")
    askew = photograph_phantom(HeadSpec(9001, "coronal_left", 1.25))[0]
    row("so askew that the search for the face widens", seconds(partial(scored, askew), 5), "0.3, aim 0.1")
