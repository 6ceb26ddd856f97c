from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from osteomorph.cli.main import main
from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.tables import read_cases
from osteomorph.cvm import views
from osteomorph.cvm.analysis import analyse
from osteomorph.cvm.cases import StagedFilm, agreement, evaluation_of
from osteomorph.cvm.detection import Film
from osteomorph.cvm.landmarks import axis_of
from osteomorph.cvm.model import default_model
from osteomorph.cvm.ordinal import Ordinal
from osteomorph.cvm.phantom import neck_phantom
from osteomorph.cvm.settings import CvmSettings, CvmTrainingSettings
from osteomorph.learning.model_file import ModelFile
from osteomorph.learning.runtime import Network
from osteomorph.scene.cvm_training import train


@pytest.fixture(scope="module")
def phantoms():
    return [neck_phantom(stage) for stage in (3, 5)]


@pytest.fixture
def torch():
    pytest.importorskip("onnx")
    return pytest.importorskip("torch")


def staged_films(phantoms, count):
    films = [
        StagedFilm.of(Film(p.image.astype(np.float32), np.eye(2, 3)), p.points, p.stage, "") for p in phantoms
    ]
    return [replace(films[at % 2], patient=str(at)) for at in range(count)]


def test_the_ordinal_model_recovers_a_known_order():
    random = np.random.default_rng(0)
    features = random.normal(size=(900, 20))
    stages = np.digitize(features[:, 0] + features[:, 1], [-1.4, -0.6, 0, 0.6, 1.4]) + 1
    model = Ordinal.blank(features).fitted(features[:600], stages[:600])
    assert np.mean(model.probabilities(features[600:]).argmax(axis=1) + 1 == stages[600:]) > 0.75


def test_a_refusal_counts_as_a_miss():
    answers = np.eye(6)[[0, 2, 4, 5]] * [[0], [1], [1], [1]]
    figures = agreement(evaluation_of(np.array([1, 3, 4, 6]), answers, np.arange(4)))
    assert [figures[name].value for name in ("exact stage", "within one stage")] == [0.5, 0.75]
    assert figures["recall before the spurt"].value == 0


def test_fine_tuning_learns_a_clinics_habit_and_names_what_it_left_out(phantoms, tmp_path):
    lines = ["file,stage", "missing.png,CS2", "0.png,CS9"]
    for at in range(24):
        phantom = phantoms[at % 2]
        Image.fromarray(phantom.image).rotate(at / 2 - 6, Image.Resampling.BILINEAR).save(
            tmp_path / f"{at}.png", compress_level=0
        )
        lines.append(f"{at}.png,CS{phantom.stage + 1}")
    table, model = tmp_path / "labels.csv", tmp_path / "clinic.npz"
    table.write_text("\n".join(lines))
    assert main(["train", "cvm", str(table), "-o", str(model)]) == 1
    assert "not one of CS1 to CS6" in (tmp_path / "clinic.npz.html").read_text()
    tuned = [analyse(Picture(p.image[None]), CvmSettings(model=str(model))) for p in phantoms]
    assert [result.stage for result in tuned] == [4, 6]
    assert tuned[0].version != default_model().file.version
    with pytest.raises(Refusal, match="Too few cases"):
        train(read_cases(table)[:4], CvmTrainingSettings(), lambda *_: None)


def test_onnx_and_torch_agree_on_the_shipped_reader(torch, phantoms):
    from osteomorph.cvm.fitting.adaptation import adapted_reader, reader_from

    graph, (case,) = bytes(default_model().file.arrays["reader"]), staged_films(phantoms, 1)
    cut = case.film.cut(views.axis_view(axis_of(case.points), views.READER_AXIS), views.READER_SHAPE)
    points = default_model().reader([cut])[0]
    assert reader_from(graph)(torch.tensor(cut)[None, None])[0].detach().numpy() == pytest.approx(
        points, abs=1e-3
    )
    assert 0 < abs(Network(adapted_reader(graph, [case], epochs=16))([cut])[0] - points).mean() < 1


def test_every_network_exports_faithfully(torch):
    from osteomorph.cvm.fitting import networks, paper_networks
    from osteomorph.learning import loop

    torch.manual_seed(0)
    for network, shape in (
        (networks.Finder(), views.FINDER_SHAPE),
        (networks.Stager(networks.Reader(), torch.ones(6)), views.READER_SHAPE),
        (paper_networks.AttentionUNet(8), (32, 48)),
    ):
        images = torch.rand(2, 1, *shape)
        found = Network(loop.exported(network, (1, *shape)))(images[:, 0].numpy())[0]
        expected = network(images)
        expected = expected[0] if isinstance(expected, tuple) else expected
        assert found == pytest.approx(expected.detach().numpy(), abs=0.01)


def test_the_papers_networks_have_its_layers(torch):
    from osteomorph.cvm.fitting.paper_networks import AttentionUNet, Classifier

    layers = [
        (type(m).__name__, m.kernel_size) for m in AttentionUNet(8).modules() if hasattr(m, "kernel_size")
    ]
    assert layers.count(("Conv2d", (3, 3))) == 14 and layers.count(("ConvTranspose2d", (2, 2))) == 3
    trunk = Classifier(pretrained=False).trunk
    learning = {name.split(".")[0] for name, weights in trunk.named_parameters() if weights.requires_grad}
    assert learning == {"layer2", "layer3", "layer4"} and len(trunk.layer3) == 6


def test_the_papers_models_train_and_stage(torch, phantoms, tmp_path, monkeypatch):
    from osteomorph.cvm.fitting import paper_training
    from osteomorph.cvm.fitting.networks import unit_of
    from osteomorph.cvm.fitting.paper_networks import Classifier

    class Small(Classifier):
        def __init__(self):
            torch.nn.Module.__init__(self)
            self.trunk = torch.nn.Sequential(torch.nn.AvgPool2d(4), unit_of(1, 32), unit_of(32, 32))
            self.last = torch.nn.Conv2d(32, 6, 1)

    monkeypatch.setattr(paper_training, "Classifier", Small)
    monkeypatch.setattr(paper_training, "_BATCH", 4)
    plan = paper_training.Plan(size=0.25, width=4, epochs=50, folds=1)
    training = paper_training.train_paper(staged_films(phantoms, 10), plan)
    assert list(training.evaluations) == ["Model 3", "Model 2", "Model 1"]
    assert min(training.model.card.results["IoU"].values()) > 0.5
    path = tmp_path / "paper.npz"
    training.model.save(path)
    picture = Picture(phantoms[0].image[None])
    for number in (1, 2, 3):
        result = analyse(picture, CvmSettings(method="paper", paper_model=number, model=str(path)))
        assert result.stage in (3, 5) and result.version == ModelFile.load(path).version
        assert (result.roi[0] < phantoms[0].points).all() and (phantoms[0].points < result.roi[1]).all()
    with pytest.raises(Refusal, match="Choose the method paper"):
        analyse(picture, CvmSettings(model=str(path)))
