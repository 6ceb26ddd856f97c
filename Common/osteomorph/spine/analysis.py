"""The whole analysis of a still or a cine."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.progress import Progress, silent
from osteomorph.core.result import Corrections
from osteomorph.spine import curves, guide, levels
from osteomorph.spine.blobs import Blobs, paper_blobs
from osteomorph.spine.canal import find_arches
from osteomorph.spine.cine import chosen_frame, search_frames
from osteomorph.spine.evaluation import Evaluation, Truth, evaluate
from osteomorph.spine.fan import Fan, find_fan
from osteomorph.spine.fitness import separation
from osteomorph.spine.flocks import flock
from osteomorph.spine.result import FrameAxis, Row, SpineResult
from osteomorph.spine.search import Sighting, find_spine, search
from osteomorph.spine.settings import (
    ADD,
    AXIS,
    CONFIRMED,
    HEAD,
    LESION,
    LEVELS,
    REMOVE,
    RULER,
    TRUTH,
    SpineSettings,
)
from osteomorph.spine.speckle import check_sonogram

NO_SPINE = (
    "No spine is in view. Give a sagittal or coronal sonogram that shows a row of vertebrae, "
    "or draw the axis yourself."
)
MAX_MARKS = 500
_EDIT = re.compile(rf"({ADD}|{REMOVE})-(\d{{1,6}})")


@dataclass(frozen=True)
class _Given:
    """The user's corrections, in pixels."""

    marks: dict[str, np.ndarray]
    axis: np.ndarray | None
    truth: Truth | None


def analyse(
    picture: Picture,
    settings: SpineSettings | None = None,
    corrections: Corrections | None = None,
    progress: Progress = silent,
    truth: Truth | None = None,
    previous: SpineResult | None = None,
) -> SpineResult:
    """The spine in a still, or in each frame of a cine. `previous` spares searching again."""
    settings, corrections = settings or SpineSettings(), corrections or Corrections()
    given = _given(picture, corrections)
    truth = truth or given.truth
    if settings.method == "paper" and truth is None:
        raise Refusal(
            "The paper's method scores against the ground truth. Give one with --truth, or use the "
            "default method."
        )
    network = _network(settings)
    if previous and not (previous.picture is picture and previous.model == network.version):
        previous = None
    frames: list[FrameAxis] = previous.frames if previous else []
    if len(picture.frames) > 1 and not frames:
        frames = search_frames(picture, network, progress, vouched=given.axis is not None)
    frame = chosen_frame(frames, settings.frame)
    progress(0.25 if truth else 0.9, "Finding the vertebrae")
    fan = find_fan(picture.grey(frame))
    if truth and settings.method == "paper":
        if given.axis is None:
            check_sonogram(fan)
        row, evaluation = _by_paper(fan, truth, settings, progress)
    else:
        earlier = previous.row.sighting if previous and previous.settings == settings else None
        row, found = _by_fitness(fan, network, given, settings, earlier)
        evaluation = None
        if truth:
            evaluation = evaluate(
                row.blobs, row.flocks, truth, row.pitch / 4, settings.generations, found, progress
            )
    count = levels.count_levels(row.axis, row.vertebrae, row.breaks, row.pitch, given.marks)
    if row.by_paper:
        count = levels.Count([None] * len(row.vertebrae), "the paper's method counts no vertebrae")
    spacing = _spacing(picture, given.marks, settings.ruler_mm)
    return SpineResult(
        picture,
        frame,
        frames,
        row,
        count,
        spacing,
        given.marks,
        given.axis,
        evaluation,
        network.version,
        settings,
    )


def _network(settings: SpineSettings) -> guide.Guide:
    if not settings.model:
        return guide.load_guide()
    path = Path(settings.model)
    return guide.load_guide(path, path.stat().st_mtime if path.is_file() else 0)


def truth_from(picture: Picture, markups: Corrections) -> Truth:
    """A truth file's points and its curve, whatever their labels."""
    points = {f"{TRUTH}-{at}": point for at, point in enumerate(markups.landmarks.values())}
    if len(markups.curves) > 1 or not markups.names():
        raise Refusal("The truth file must hold a point on each spine blob, or one curve along the spine.")
    drawn = dict(zip([TRUTH], markups.curves.values(), strict=False))
    truth = _given(picture, Corrections(points, drawn)).truth
    assert truth
    return truth


def _given(picture: Picture, corrections: Corrections) -> _Given:
    marks = {name: picture.to_pixels(point) for name, point in corrections.landmarks.items()}
    lines = {
        TRUTH if name == TRUTH else AXIS: picture.to_pixels(points)
        for name, points in corrections.curves.items()
    }
    if len(lines) < len(corrections.curves):
        raise Refusal("There is more than one curve for the axis. Keep one.")
    if len(marks) + sum(map(len, lines.values())) > MAX_MARKS:
        raise Refusal(f"There are more than {MAX_MARKS} marked points. Remove some.")
    true = [point for name, point in marks.items() if name.startswith(f"{TRUTH}-")]
    for name, points in (marks | lines).items():
        known = name in (*LEVELS, HEAD, LESION, *RULER) or name.startswith((f"{TRUTH}-", f"{CONFIRMED} "))
        if not (name in lines or known or _EDIT.fullmatch(name)):
            raise Refusal(
                f"The mark “{name}” has no meaning here. Label it with a level such as T12, or {HEAD}, "
                f"{LESION}, {ADD}-1, {REMOVE}-1 or {TRUTH}-1, or delete it."
            )
        if (np.abs(points / picture.size - 0.5) > 0.6).any():
            raise Refusal(f"The mark “{name}” lies outside the image. Move it or delete it.")
    lines = {name: _distinct(name, points) for name, points in lines.items()}
    drawn = curves.through(lines[TRUTH], 2) if TRUTH in lines else None
    truth = Truth(np.array(true) if true else None, drawn) if true or TRUTH in lines else None
    return _Given(marks, lines.get(AXIS), truth)


def _distinct(name: str, points: np.ndarray) -> np.ndarray:
    points = points[np.linalg.norm(np.diff(points, axis=0, prepend=np.inf), axis=1) > 0.01]
    if np.ptp(points, axis=0).max() < 16:
        raise Refusal(f"The curve “{name}” is too short. Draw it along the spine, or delete it.")
    return points


def _by_fitness(
    fan: Fan, network: guide.Guide, given: _Given, settings: SpineSettings, earlier: Sighting | None
) -> tuple[Row, np.ndarray]:
    """The row, and the indices of its blobs."""
    generations = settings.generations if settings.method == "genetic" else None
    found: Sighting | None
    if given.axis is None:
        found = earlier or find_spine(fan, network, generations)
        if found is None or found.confidence < 0.5:
            check_sonogram(fan)
            raise Refusal(NO_SPINE)
        guideline, vertebrae = found.axis(found.vertebrae), found.vertebrae
        found.check(fan)
    else:
        guideline = curves.through(given.axis, fan.extent / 400)
        found = search(fan, guide.around(guideline, fan), guideline, generations)
        vertebrae = found.vertebrae[curves.project(guideline, found.vertebrae)[1] < 0.6 * found.beads.pitch]
    beads = found.beads
    edited, by_user = _edited(vertebrae, beads.blobs, beads.pitch, given.marks)
    order = np.argsort(curves.project(guideline, edited)[0], kind="stable")
    edited, by_user, axis = edited[order], by_user[order], guideline
    if given.axis is None and not np.array_equal(edited, vertebrae):
        # An axis that ended at its vertebrae ends at them still, when the last one is removed.
        was_flush = len(vertebrae) > 2 and np.abs(guideline[[0, -1]] - vertebrae[[0, -1]]).max() < beads.pitch
        axis = found.axis(edited, bool(was_flush))
    merged = (separation(beads, edited[:-1], edited[1:]) < 0.1) & ~(by_user[:-1] | by_user[1:])
    breaks = levels.gaps(curves.project(axis, edited)[0]) | merged
    confidence = found.confidence if given.axis is None else None
    arches, walls = find_arches(beads, axis, edited)
    row = Row(
        fan.outline, beads.blobs, found.flocks, axis, edited, breaks, beads.pitch, arches, walls, confidence
    )
    return replace(row, sighting=found if given.axis is None else None), beads.blobs.nearest(edited, 0)


def _edited(
    vertebrae: np.ndarray, blobs: Blobs, pitch: float, marks: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The vertebrae after the user's clicks, in the order of clicking, and which of them are the user's."""
    by_user = np.zeros(len(vertebrae), bool)
    for _, action, name in clicks(marks):
        point = marks[name]
        distances = np.linalg.norm(blobs.centres - point, axis=1)
        if action == ADD and distances.min(initial=np.inf) < 0.3 * pitch:
            point = blobs.centres[distances.argmin()]
        if (hit := clicked(vertebrae, point, pitch)) is not None:
            vertebrae, by_user = np.delete(vertebrae, hit, axis=0), np.delete(by_user, hit)
        if action == ADD:
            vertebrae, by_user = np.vstack([vertebrae, point]), np.append(by_user, True)
    return vertebrae, by_user


def clicks(marks: dict[str, np.ndarray]) -> list[tuple[int, str, str]]:
    """The marks that add or remove a vertebra, in order: number, action and name."""
    return sorted((int(match[2]), match[1], name) for name in marks if (match := _EDIT.fullmatch(name)))


def clicked(vertebrae: np.ndarray, point: np.ndarray, pitch: float) -> int | None:
    """The vertebra that a click at `point` means, if any."""
    distances = np.linalg.norm(vertebrae - point, axis=1)
    return int(distances.argmin()) if distances.min(initial=np.inf) < 0.4 * pitch else None


def _by_paper(fan: Fan, truth: Truth, settings: SpineSettings, progress: Progress) -> tuple[Row, Evaluation]:
    blobs = paper_blobs(
        fan, settings.blur_px, settings.top_hat_px, settings.threshold, settings.smallest_blob_px
    )
    flocks = flock(blobs, settings.perception_px, settings.fatal_px)
    evaluation = evaluate(
        blobs, flocks, truth, settings.perception_px / 2, settings.generations, None, progress
    )
    points = blobs.centres[evaluation.chosen]
    if len(points) < 2:
        raise Refusal("The genetic algorithm chose fewer than two blobs. Lower the threshold.")
    frame = curves.main_direction(blobs.centres[evaluation.spine])
    points = points[np.argsort(points @ frame[0])]
    along = np.linspace(points[0] @ frame[0], points[-1] @ frame[0], 150)
    axis = np.column_stack([along, curves.quintic(points, frame)(along)]) @ frame
    pitch = float(np.median(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    breaks, unseen = np.ones(len(points) - 1, bool), np.full((len(points), 2, 2), np.nan)
    row = Row(
        fan.outline, blobs, flocks, axis, points, breaks, pitch, unseen[:, 0], unseen, None, by_paper=True
    )
    return row, evaluation


def _spacing(picture: Picture, marks: dict[str, np.ndarray], ruler_mm: float) -> tuple[float, float] | None:
    """Millimetres a pixel: by the user's ruler, or else by the file's calibration."""
    if not all(end in marks for end in RULER):
        return picture.spacing_mm
    shape = np.array(picture.spacing_mm or (1.0, 1.0))
    span = marks[RULER[1]] - marks[RULER[0]]
    if np.linalg.norm(span) < 5:
        raise Refusal("The ruler's two marks are on top of each other. Drag them to a known distance.")
    x, y = shape * ruler_mm / np.linalg.norm(span * shape)
    return float(x), float(y)
