"""The whole analysis of a head CT."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.progress import Progress, silent
from osteomorph.core.result import Corrections
from osteomorph.core.volume import Volume
from osteomorph.cranio.chart import Chart, unroll
from osteomorph.cranio.features import load_likelihood, suture_features
from osteomorph.cranio.measurements import Measurements, measure
from osteomorph.cranio.names import NOT_SEEN, named_landmarks, spoken
from osteomorph.cranio.openings import Openings
from osteomorph.cranio.paper.pipeline import as_suture, paper_sutures
from osteomorph.cranio.phantom.mark import is_phantom
from osteomorph.cranio.pose import find_pose, find_skull
from osteomorph.cranio.projection import Projection, label_image
from osteomorph.cranio.result import CranioResult
from osteomorph.cranio.settings import CranioSettings
from osteomorph.cranio.shape.assessment import assess
from osteomorph.cranio.shape.skin import ON_SKIN, find_skin, head_of_ct
from osteomorph.cranio.suture import Suture
from osteomorph.cranio.sutures import find_sutures
from osteomorph.cranio.wall import Wall, find_wall

MIDLINE_LANDMARKS = ("nasion", "opisthion", "midline_top")
#: The default's projection reaches below the hemisphere, to hold the sutures' lower ends.
_PROJECTION_REACH = 130.0


def analyse(
    ct: Volume,
    settings: CranioSettings | None = None,
    corrections: Corrections | None = None,
    progress: Progress = silent,
    previous: CranioResult | None = None,
) -> CranioResult:
    """Sutures, measurements and shape of a head CT in HU. `previous`, a result for this CT, saves time."""
    settings, corrections = settings or CranioSettings(), corrections or Corrections()
    likelihood = None
    if settings.likelihood_map:
        likelihood = load_likelihood(Path(settings.likelihood_map), settings.projection_size, settings.method)
    progress(0.0, "Finding the skull")
    skull = previous.skull if previous else find_skull(ct)
    progress(0.25, "Finding nasion and opisthion")
    named, cautions = named_landmarks(corrections.landmarks)
    given = {name: point for name, point in named.items() if name in MIDLINE_LANDMARKS}
    pose = find_pose(skull, given)
    progress(0.3, "Unrolling the vault")
    kept = previous if previous and previous.pose.is_like(pose) else None
    wall = kept.wall if kept else find_wall(skull, pose)
    # The skin is mostly VTK's and SciPy's work, which goes on beside ours.
    with ThreadPoolExecutor(1) as beside:
        finding_skin = beside.submit(lambda: kept.skin if kept else find_skin(skull, pose, wall))
        chart = kept.chart if kept else unroll(skull, pose, wall)
        progress(0.55, "Tracing the sutures")
        sutures, openings = find_sutures(ct, chart, wall, pose.landmarks, corrections)
    rows, columns = np.nonzero(openings.anterior)
    fontanelle = wall.on_shell(chart.pitch[rows], chart.side[columns])
    if not pose.from_anatomy:
        cautions.append("Front and top were taken from the scanner's axes: check the landmarks.")

    progress(0.7, "Measuring")
    measurements = measure(ct, pose, wall)
    _measure_fontanelle(measurements, sutures, openings, chart, wall)
    if (cavity := corrections.segments.get("intracranial")) is not None:
        measurements.set("intracranial_volume_ml", np.count_nonzero(cavity.array) * cavity.voxel_mm3 / 1000)
    paper, unseen = None, {name for name, suture in sutures.items() if suture.state == NOT_SEEN}
    if settings.method == "paper":
        if set(sutures) & {*corrections.curves, *corrections.segments}:
            raise Refusal("The paper's method cannot follow a corrected suture. Use the default method.")
        paper = paper_sutures(skull, pose, wall, settings)
        projection, labels, traced = paper.projection, paper.labels, sutures
        sutures = {name: as_suture(paper, name, suture) for name, suture in traced.items()}
        if differing := [spoken(name) for name in sutures if sutures[name].state != traced[name].state]:
            cautions.append(
                "The paper's threshold misses narrow sutures. "
                f"The default method reads these otherwise: {', '.join(differing)}."
            )
    else:
        projection = Projection(
            pose.frame.pitched(chart.pitch.mean() - 90), settings.projection_size, _PROJECTION_REACH
        )
        labels = label_image(projection, sutures, fontanelle)
    features = suture_features(labels, unseen, likelihood)

    progress(0.8, "Scoring the shape")
    skin = finding_skin.result()
    head = dataclasses.replace(
        head_of_ct(skull, pose, wall, skin, named, settings),
        sutures={name: suture.state for name, suture in sutures.items()},
        features=features,
        is_phantom=is_phantom(ct),
    )
    shape = assess(head, settings)
    if skin and skin.is_doubtful and shape.severity:
        cautions.append("The nose or an ear is unclear in the scan. Check the sellion and the tragions.")
    landmarks = pose.landmarks | {"midline_top": wall.on_shell(np.array(90.0), np.zeros(()))} | given
    return CranioResult(
        settings=settings,
        landmarks=landmarks | {name: head.landmarks.get(name) for name in ON_SKIN},
        measurements=measurements,
        head=head,
        shape=shape,
        cautions=cautions,
        skull=skull,
        pose=pose,
        wall=wall,
        chart=chart,
        skin=skin,
        sutures=sutures,
        fontanelle=fontanelle,
        projection=projection,
        labels=labels,
        features=features,
        edited_segments=corrections.segments,
        drawn_curves=corrections.curves,
        paper=paper,
    )


def _measure_fontanelle(
    measurements: Measurements, sutures: dict[str, Suture], openings: Openings, chart: Chart, wall: Wall
) -> None:
    pitch, side = wall.frame.angles(sutures["sagittal"].points[0])
    around = openings.anterior | (
        (np.abs(chart.pitch - pitch) < 8)[:, None] & (np.abs(chart.side - side) < 8)
    )
    reason = None
    if np.isnan(chart.peak[around]).mean() > 0.05:
        reason = "bregma is outside the scan"
    elif openings.defects[around].any():
        reason = "it runs into a larger defect"
    elif measurements.values["bone_thickness_mm"] is None:
        reason = "the slices are too thick to show it"
    measurements.set("fontanelle_area_mm2", openings.anterior_mm2, reason)
