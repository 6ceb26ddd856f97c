"""What a run keeps of the last one must not change its answer."""

import numpy as np
import pytest

from osteomorph.bone.phantom import femur_phantom
from osteomorph.core.errors import Refusal
from osteomorph.core.result import Corrections
from osteomorph.cranio.phantom import HeadSpec, Scanner, head_phantom
from osteomorph.cranio.shape.phantom import photograph_phantom
from osteomorph.cranio.shape.photograph import analyse_surface
from osteomorph.scene.bone import BoneCurvatureLogic, BoneInput
from osteomorph.scene.cranio import CranioSutureLogic

CASES = {
    "CT": (CranioSutureLogic, lambda: head_phantom(HeadSpec(3), Scanner(1.0, 1.5)).volume, "skull"),
    "photograph": (CranioSutureLogic, lambda: photograph_phantom(HeadSpec(3))[0], None),
    "femur": (BoneCurvatureLogic, lambda: BoneInput(femur_phantom(step_mm=3).mesh), "curvature"),
}


@pytest.mark.parametrize(("logic_type", "data", "kept"), CASES.values(), ids=CASES)
def test_a_drag_gives_what_a_fresh_run_gives_and_leaves_the_large_model(logic_type, data, kept):
    logic = logic_type()
    node = logic.add_input(data(), "case")
    logic.run(node)
    case = logic.case(node)
    model, landmarks = kept and case.node(kept).GetPolyData(), case.node("landmarks")
    landmarks.SetNthControlPointPosition(0, *np.round(landmarks.GetNthControlPointPosition(0)) + 1)
    logic.run(node)
    dragged = case.get("record")
    assert dragged["corrected"]
    assert model is (kept and case.node(kept).GetPolyData())
    logic.last_run = None
    logic.run(node)
    assert case.get("record") | {"seconds": 0} == dragged | {"seconds": 0}


def test_a_new_threshold_renews_the_bones_model():
    logic = BoneCurvatureLogic()
    node = logic.add_input(BoneInput(femur_phantom(step_mm=3).mesh), "femur")
    logic.run(node)
    result = logic.run(node, ridge_percentile=40)
    shown = logic.case(node).node("curvature").GetPolyData().GetCellData().GetArray("region")
    assert np.array_equal(shown, result.regions.face_ids)


def test_a_mesh_whose_given_points_have_no_known_name_is_refused():
    mesh, true = photograph_phantom(HeadSpec(3))
    logic = CranioSutureLogic()
    logic.case(node := logic.add_input(mesh, "head")).adopt(Corrections({"F-1": true["nasion"]}))
    with pytest.raises(Refusal, match="None of the given landmarks is named"):
        logic.run(node)


def test_the_library_reads_labels_as_people_type_them_and_tells_of_the_rest():
    mesh, true = photograph_phantom(HeadSpec(3))
    labels = {
        "Nasion": "nasion",
        "Left tragion": "tragion_left",
        "TRAGION-R": "tragion_right",
        "F-1": "nasion",
    }
    result = analyse_surface(
        mesh, corrections=Corrections({label: true[name] for label, name in labels.items()})
    )
    assert all(np.array_equal(result.landmarks[name], point) for name, point in true.items())
    assert any("1 given points were ignored" in doubt for doubt in result.doubts())
