"""The Logic and the command."""

import dataclasses
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from osteomorph.cli.main import main
from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.result import Corrections
from osteomorph.report.spine import figures
from osteomorph.scene.corrections import read_markups, save_corrections
from osteomorph.scene.mrml import new_scene
from osteomorph.scene.spine import SpineFlockLogic
from osteomorph.scene.spine_dicom import write_ultrasound
from osteomorph.spine.analysis import analyse
from osteomorph.spine.phantom import sonogram


@pytest.fixture(scope="module")
def case():
    return sonogram("normal", 4, heading=0.0, shadow=False)


@pytest.fixture
def logic():
    return SpineFlockLogic(new_scene())


def test_self_test(logic):
    logic.self_test()


def test_command_and_logic_agree(logic, tmp_path):
    sample = logic.write_phantom(tmp_path)
    Image.fromarray(sonogram("none").picture.grey()).save(tmp_path / "trunk.jpg")
    assert main(["spine", str(sample), str(tmp_path / "trunk.jpg"), "-o", str(tmp_path / "out")]) == 1
    folder = tmp_path / "out" / "spine-phantom"
    record, result = json.loads((folder / "result.json").read_text()), logic.run(logic.load(sample))
    np.testing.assert_allclose(record["axis_px"], result.row.axis, atol=0.01)
    assert record["unit"] == "mm" and record["confidence"] > 0.9 and record["reduction"] > 0.5
    exported = list(read_markups(folder / "vertebrae.mrk.json").landmarks.values())
    np.testing.assert_allclose(result.picture.to_pixels(exported), record["vertebrae_px"], atol=0.01)
    assert json.loads((tmp_path / "out/trunk/result.json").read_text())["status"] == "refused"


def test_a_second_click_takes_the_first_back(logic, case):
    node = logic.add_input(case.picture, "scan")
    count = len(logic.run(node).row.vertebrae)
    position = case.picture.to_ras(case.vertebrae[10])
    logic.toggle(node, position)
    assert len(logic.run(node).row.vertebrae) == count - 1
    logic.toggle(node, position)
    assert len(logic.run(node).row.vertebrae) == count


def test_naming_a_vertebra_again_replaces_its_name(logic, case):
    node = logic.add_input(case.picture, "scan")
    for level in ("T11", "T12"):
        logic.name_vertebra(node, level, case.picture.to_ras(case.vertebrae[10]))
    assert list(logic.run(node).marks) == ["T12"]


def test_a_drawn_axis_overrules_a_refusal(logic):
    picture = sonogram("none").picture
    node = logic.add_input(picture, "trunk")
    with pytest.raises(Refusal):
        logic.run(node)
    logic.set_axis(node, picture.to_ras([[200, 200], [300, 190], [400, 200]]))
    assert logic.run(node).row.axis[0] == pytest.approx([200, 200])


def test_corrections_stay_with_their_frame(logic, case, tmp_path):
    frames = np.stack([sonogram("none").picture.grey(), case.picture.grey(), case.picture.grey()[:, ::-1]])
    node = logic.load(write_ultrasound(Picture(frames, case.picture.spacing_mm), tmp_path / "cine.dcm"))
    result = logic.run(node, frame=1)
    assert logic.browser(node).GetSelectedItemNumber() == 1 and len(result.frames) == 3
    logic.toggle(node, case.picture.to_ras(case.vertebrae[10]))
    assert logic.run(node).frames is result.frames
    with pytest.raises(Refusal, match="belong to frame 1"):
        logic.run(node, frame=2)
    assert logic.export(node, tmp_path / "out").is_file()


@pytest.mark.parametrize("form", ["points", "curve", "mask"])
def test_truth_in_each_form(logic, case, tmp_path, form):
    ras, truth = case.picture.to_ras(case.vertebrae), tmp_path / "corrections/markups.mrk.json"
    if form == "mask":
        mask, truth = Image.new("L", case.picture.size), tmp_path / "mask.png"
        for point in case.vertebrae:
            ImageDraw.Draw(mask).circle(tuple(point), 0.35 * case.pitch, 1)
        mask.save(truth)
    elif form == "points":
        save_corrections(Corrections({f"F-{n}": point for n, point in enumerate(ras)}), tmp_path)
    else:
        save_corrections(Corrections(curves={"OC": ras}), tmp_path)
    node = logic.add_input(case.picture, "scan")
    evaluation = logic.run(node, truth=str(truth), generations=10).evaluation
    assert evaluation.f_score > 0.9 and evaluation.rmse_px < 2
    assert logic.case(node).node("f_score").GetNumberOfPlotSeriesNodes() == 2


def test_the_report_leaves_out_the_screens_margins(case):
    marked = case.picture.frames.copy()
    marked[:, 2:14:3, 30:120:2] = 255
    plain, named = (
        np.asarray(figures(analyse(Picture(f)))[0].image()) for f in (case.picture.frames, marked)
    )
    assert np.abs(plain.astype(int) - named).mean() < 1


def test_the_report_shows_no_writing_beside_the_spine(case):
    result, screen = analyse(case.picture), Image.fromarray(case.picture.grey())
    place = np.median(result.row.axis, axis=0) + np.array([-50, 1.5 * result.row.pitch])
    ImageDraw.Draw(screen).text(tuple(place), "DOE, JANE 12.03.1991", 255, font_size=screen.width // 45)
    written = dataclasses.replace(result, picture=Picture(np.asarray(screen)[None]))
    plain, named = (np.asarray(figures(each)[0].image(), int) for each in (result, written))
    assert (np.asarray(screen, int) - case.picture.grey()).max() > 200
    assert np.abs(plain - named).max() < 50
