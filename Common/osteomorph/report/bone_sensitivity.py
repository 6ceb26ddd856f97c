"""The report of the sensitivity analysis."""

from matplotlib.figure import Figure

from osteomorph.bone.sensitivity import BINS, KINDS, RING_NAMES, Study
from osteomorph.bone.settings import THRESHOLDS
from osteomorph.core.colours import PALETTE
from osteomorph.report.figures import Illustration
from osteomorph.report.page import render

_LABELS = {"mean": "Mean curvature (1/mm)", "gaussian": "Gaussian curvature (1/mm²)", "k_c": "k_c"}


def sensitivity_page(study: Study, refused: dict[str, str]) -> bytes:
    """`refused` has the reason for each file that was left out."""
    pictures = [
        Illustration(
            "The three curvatures at each resolution. The end bins hold all beyond them.", _histograms(study)
        ),
        Illustration("Clusters a mesh, with the Epanechnikov kernel.", _counts(study)),
    ]
    return render(
        "case.html",
        title="BoneCurvature: sensitivity analysis",
        record={
            "status": "ok",
            "corrected": [],
            "settings": vars(study.settings),
            "versions": {"model": None},
        },
        answer=[
            f"Meshes studied: {len(study.values('ridge', study.resolutions[0], 0))}.",
            *(f"{name} is left out. {reason}" for name, reason in refused.items()),
        ],
        tables=study.tables(),
        pictures=[picture.embedded() for picture in pictures],
        settings=THRESHOLDS,
    )


def _histograms(study: Study) -> Figure:
    figure = Figure((9, 2.8), dpi=110, layout="constrained")
    for axes, (quantity, bins) in zip(figure.subplots(1, 3), BINS.items(), strict=True):
        for faces, colour in zip(study.resolutions, PALETTE, strict=False):
            tally = study.histograms[quantity, faces]
            axes.stairs(100 * tally / tally.sum(), bins, color=colour, label=f"{faces:,} faces")
        axes.set(xlabel=_LABELS[quantity], ylabel="Vertices (%)")
    axes.legend(fontsize=8)
    return figure


def _counts(study: Study) -> Figure:
    figure = Figure((9, 3), dpi=110, layout="constrained")
    cells = [(faces, rings) for faces in study.resolutions for rings in range(3)]
    for axes, kind in zip(figure.subplots(1, 2), KINDS, strict=True):
        labels = [f"{RING_NAMES[rings]}\n{faces // 1000}k" for faces, rings in cells]
        axes.boxplot([study.values(kind, *cell) for cell in cells], tick_labels=labels)
        axes.set_ylabel(f"{kind.title()} clusters")
        axes.tick_params(labelsize=7)
    return figure
