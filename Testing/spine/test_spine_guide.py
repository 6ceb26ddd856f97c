from pathlib import Path

import numpy as np
import pydicom
import pytest

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.learning.model_file import Card, ModelFile
from osteomorph.scene.pictures import read_picture
from osteomorph.spine.analysis import analyse
from osteomorph.spine.fan import find_fan
from osteomorph.spine.guide import SHAPE, load_guide
from osteomorph.spine.phantom import sonogram


@pytest.mark.parametrize("turns", [0, 1])
def test_a_guide_trained_for_one_size_sees_what_one_for_any_size_does(turns, tmp_path):
    torch = pytest.importorskip("torch")
    from osteomorph.learning.loop import exported

    fan, seen = find_fan(np.rot90(sonogram(seed=4).picture.grey(), turns)), []
    for any_size in (False, True):
        graph = np.frombuffer(exported(torch.nn.AvgPool2d(2), (1, *SHAPE), any_size), np.uint8)
        ModelFile("spine", Card("", "", ""), {"guide": graph}).save(path := tmp_path / f"{any_size}.npz")
        assert load_guide(path).network.fixed_shape == (None if any_size else SHAPE)
        seen.append(load_guide(path).likelihood(fan).values)
    assert np.ptp(seen[0]) > 0.1
    np.testing.assert_allclose(*seen, atol=1e-6)


@pytest.mark.parametrize("name", ["palette", "ybr_color", "rgb_color", "jpeg2k"])
def test_sonograms_of_other_organs_have_no_spine(name):
    picture = read_picture(Path(pydicom.__file__).parent / f"data/test_files/examples_{name}.dcm")
    with pytest.raises(Refusal, match="No spine is in view"):
        analyse(Picture(picture.frames[:1]))


@pytest.mark.parametrize("name", ["cks2ip8g02asl0yuf4pu557ad", "cl5lc0ise12c4072uammkhute"])
def test_a_faint_likeness_does_not_make_a_radiograph_a_sonogram(name, data_folder):
    with pytest.raises(Refusal, match="does not look like a sonogram"):
        analyse(read_picture(next(data_folder.glob(f"cvm/aariz/*/{name}.*"))))
