"""SpineFlock in the scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from osteomorph.analyses import ANALYSES
from osteomorph.core import colours
from osteomorph.core.errors import Refusal
from osteomorph.core.geometry import arc_lengths, resampled
from osteomorph.core.progress import Progress
from osteomorph.core.result import Corrections
from osteomorph.core.volume import Volume
from osteomorph.scene.case import Case
from osteomorph.scene.corrections import read_markups
from osteomorph.scene.items import Curve, Image, Item, Plot, Points, Series
from osteomorph.scene.logic import AnalysisLogic, Run
from osteomorph.scene.mrml import Node, linear_to_world
from osteomorph.spine.settings import ADD, AXIS, CONFIRMED, LEGEND, LESION, LEVELS, REMOVE, RULER

if TYPE_CHECKING:
    from osteomorph.core.picture import Picture
    from osteomorph.spine.evaluation import Truth
    from osteomorph.spine.phantom import Phantom
    from osteomorph.spine.result import SpineResult

MARKS, OVERLAY, FRAME_AXIS = "marks", "flocks", "frame-axis"
_COLOUR_TABLE = "SpineFlock overlay"


@dataclass
class Overlay(Image):
    """A label map whose labels 1, 2, ... are the entries of `legend`."""

    legend: dict[str, colours.Colour]
    node_class = "vtkMRMLLabelMapVolumeNode"
    suffix = None  # type: ignore[assignment]

    def add_display(self, node: Node) -> None:
        # The default one asks for a colour table that only the desktop has.
        display = node.GetScene().AddNewNodeByClass("vtkMRMLLabelMapVolumeDisplayNode")
        node.SetAndObserveDisplayNodeID(display.GetID())

    def fill(self, node: Node) -> None:
        super().fill(node)
        scene = node.GetScene()
        if not (table := scene.GetFirstNode(_COLOUR_TABLE, "vtkMRMLColorTableNode")):
            table = scene.AddNewNodeByClass("vtkMRMLColorTableNode", _COLOUR_TABLE)
            table.SetTypeToUser()
            table.SetNumberOfColors(len(self.legend) + 1)
            table.SetColor(0, "background", 0, 0, 0, 0)
            for label, (name, colour) in enumerate(self.legend.items(), 1):
                table.SetColor(label, name, *colour, 1)
        node.GetDisplayNode().SetAndObserveColorNodeID(table.GetID())


@dataclass
class Beads(Points):
    """A row of points, small enough to leave the vertebrae visible."""

    glyph_percent: float = 1.3

    def fill(self, node: Node) -> None:
        super().fill(node)
        node.GetDisplayNode().SetTextScale(2.4)


@dataclass
class FrameAxis(Curve):
    """The axis of whichever frame is on screen. result.json has them all."""

    suffix = None  # type: ignore[assignment]


class SpineFlockLogic(AnalysisLogic):
    """Positions given to these methods are world RAS. Each takes effect at the next `run`."""

    analysis = ANALYSES["spine"]
    suffixes = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".dcm")
    extra_requirements = ("onnxruntime>=1.20",)

    def read_file(self, path: Path) -> "Picture":
        from osteomorph.scene.pictures import read_picture
        from osteomorph.scene.spine_dicom import check_modality

        picture = read_picture(path)
        check_modality(Path(path))
        return picture

    def read_node(self, node: Node) -> "Picture":
        from osteomorph.scene.pictures import dicom_files, picture_from_node
        from osteomorph.scene.spine_dicom import check_modality

        picture, browser = picture_from_node(node), self.browser(node)
        for file in dicom_files(node, browser and browser.GetSequenceNode(node)):
            check_modality(file)
        return picture

    def add_input(self, data: "Picture", name: str) -> Node:
        from osteomorph.scene.pictures import picture_to_sequence

        return picture_to_sequence(self.scene, data, name)

    def browser(self, node: Node) -> Node | None:
        """The browser that plays the cine of which `node` shows a frame."""
        from osteomorph.scene.pictures import browser_of

        return browser_of(node)

    def input_state(self, node: Node) -> Any:
        """A cine is the same input whichever frame is on screen."""
        if not (browser := self.browser(node)):
            return super().input_state(node)
        sequence, to_world = browser.GetSequenceNode(node), linear_to_world(node)
        items = [sequence.GetNthDataNode(at) for at in range(sequence.GetNumberOfDataNodes())]
        changed = [
            (item.GetMTime(), item.GetImageData() and item.GetImageData().GetMTime()) for item in items
        ]
        return None if to_world is None else (changed, to_world.tolist())

    def prepare(self, input_node: Node, settings: Any) -> Run:
        run = super().prepare(input_node, settings)
        case = self.case(input_node)
        measured, asked = case.get("frame"), case.get("settings", {}).get("frame")
        moves = len(run.data.frames) > 1 and measured is not None and settings.frame not in (measured, asked)
        if moves and set(run.corrections.names()) - set(RULER):
            raise Refusal(f"Your corrections belong to frame {measured}. Discard them to measure another.")
        return run

    def analyse(self, run: Run, progress: Progress) -> "SpineResult":
        from osteomorph.spine.analysis import analyse

        truth = self._read_truth(Path(run.settings.truth), run.data) if run.settings.truth else None
        return analyse(run.data, run.settings, run.corrections, progress, truth, run.previous)

    def _read_truth(self, path: Path, picture: "Picture") -> "Truth":
        from osteomorph.spine.analysis import truth_from
        from osteomorph.spine.evaluation import Truth

        if path.suffix.lower() == ".json":
            return truth_from(picture, read_markups(path))
        try:
            mask = self.read_file(path)
        except Refusal as refusal:
            raise Refusal(f"The truth {path.name} cannot be used. {refusal}") from refusal
        if mask.size != picture.size:
            raise Refusal("The truth mask has another size than the image. Give this image's mask.")
        return Truth(mask=mask.grey() > mask.grey().max() / 2)

    def items(self, result: "SpineResult") -> list[Item]:
        from osteomorph.spine.overlay import overlay

        row, picture = result.row, result.picture

        def placed(pixels: np.ndarray) -> np.ndarray:
            return picture.to_ras(pixels, result.frame)

        grid = picture.ijk_to_ras.copy()
        grid[:3, 3] = placed(np.zeros(2))
        handles = result.drawn
        if handles is None:
            handles = resampled(row.axis, min(2.5 * row.pitch, arc_lengths(row.axis)[-1] / 3))
        names = [level or str(number) for number, level in enumerate(result.count.levels, 1)]
        bodies = dict(zip(names, placed(row.vertebrae), strict=True))
        arches = {f"posterior {at}": point for at, point in enumerate(placed(row.posterior), 1)}
        gaps = {f"gap {at}": point for at, point in enumerate(placed(row.gaps), 1)}
        marks: dict[str, Any] = {name: placed(point) for name, point in result.marks.items()}
        has_levels = any(result.count.levels)
        along = f"Distance along the axis ({result.unit})"
        items: list[Item] = [
            Overlay(OVERLAY, "blobs and flocks", Volume(overlay(row, picture.size)[None], grid), LEGEND),
            Curve(AXIS, "axis", placed(handles)),
            Beads("vertebrae", "vertebrae", bodies, colours.SKY, editable=False, labelled=has_levels),
            Beads("posterior", "posterior row", arches, colours.PURPLE, editable=False, labelled=False),
            Beads("gaps", "gaps", gaps, colours.VERMILION, editable=False, labelled=False),
            # Their names would cover the levels.
            Beads(MARKS, "marks", marks, colours.ORANGE, labelled=not has_levels, glyph_percent=2.2),
        ]
        for key, profile in result.profiles.items():
            seen = np.isfinite(profile.values)
            series = Series(
                profile.title, profile.along[seen], profile.values[seen], joined=key == "curvature"
            )
            items.append(Plot(key, profile.title, along, f"{profile.title} ({profile.unit})", [series]))
        if result.evaluation:
            runs = result.evaluation.histories.items()
            means = [Series(name, np.arange(each.shape[1]), each.mean(axis=0)) for name, each in runs]
            items.append(Plot("f_score", "F-score by generation", "Generation", "Best F-score", means))
        if result.frames and not picture.stacked:
            items.append(
                FrameAxis(FRAME_AXIS, "axis of this frame", placed(handles), editable=False, visible=False)
            )
        return items

    def show(self, run: Run) -> Case:
        case = super().show(run)
        case.set("frame", run.result.frame)
        case.set("pixels_to_ras", run.data.ijk_to_ras)
        if browser := self.browser(case.input):
            browser.SetSelectedItemNumber(run.result.frame)
        return case

    def mark(self, input_node: Node, name: str, position: np.ndarray) -> None:
        """Place or move a mark: a level such as `T12`, `head`, `lesion`, `ruler start` or `ruler end`."""
        case = self.case(input_node)
        if node := case.node(MARKS):
            if (index := node.GetControlPointIndexByLabel(name)) >= 0:
                node.RemoveNthControlPoint(index)
            node.AddControlPoint(list(position), name)
        else:
            case.adopt(case.corrections() | Corrections({name: np.array(position, float)}))

    def name_vertebra(self, input_node: Node, level: str, position: np.ndarray) -> None:
        """Give the vertebra at `position` this level, in place of any name that it had."""
        from osteomorph.spine.analysis import clicked

        result, node = self._result(input_node), self.case(input_node).node(MARKS)
        pixel = result.picture.to_pixels(position)
        for name in set(LEVELS) & set(result.marks):
            if node and clicked(result.marks[name][None], pixel, result.row.pitch) is not None:
                node.RemoveNthControlPoint(node.GetControlPointIndexByLabel(name))
        self.mark(input_node, level, position)

    def toggle(self, input_node: Node, position: np.ndarray) -> None:
        """Remove the vertebra at `position`, or add one where there is none."""
        from osteomorph.spine.analysis import clicked, clicks

        result = self._result(input_node)
        hit = clicked(result.row.vertebrae, result.picture.to_pixels(position), result.row.pitch)
        number = 1 + max((number for number, *_ in clicks(result.marks)), default=0)
        self.mark(input_node, f"{ADD if hit is None else REMOVE}-{number}", position)

    def set_axis(self, input_node: Node, points: np.ndarray) -> None:
        """Use the curve through `points` (n, 3) as the axis, even where no spine was found."""
        case = self.case(input_node)
        if node := case.node(AXIS):
            Curve(AXIS, "axis", points).fill(node)
        else:
            case.adopt(case.corrections() | Corrections(curves={AXIS: np.array(points, float)}))

    def confirm_count(self, input_node: Node) -> None:
        """Agree with the count up to the lesion. It lapses when the count gives another level."""
        result = self._result(input_node)
        if result.count.lesion is None:
            raise Refusal(f"There is no level to confirm: {result.count.reason}.")
        position = result.picture.to_ras(result.row.vertebrae[result.count.lesion], result.frame)
        self.mark(input_node, f"{CONFIRMED} {result.count.counted}", position)

    def _result(self, input_node: Node) -> "SpineResult":
        """The result with every correction so far."""
        run = self.last_run
        if run and run.input_node is input_node and not self.is_outdated(run):
            return run.result
        return self.run(input_node)

    @staticmethod
    def _phantom() -> "Phantom":
        from osteomorph.spine.phantom import sonogram

        return sonogram("open", seed=6, width=800, heading=0.0, shadow=False)

    def write_phantom(self, folder: Path) -> Path:
        from osteomorph.scene.spine_dicom import write_ultrasound

        return write_ultrasound(self._phantom().picture, folder / "spine-phantom.dcm")

    def self_test(self) -> None:
        phantom = self._phantom()
        node = self.add_input(phantom.picture, "spine self-test")
        places = dict(zip(phantom.levels, phantom.picture.to_ras(phantom.vertebrae), strict=True))
        for name, level in (("T6", "T6"), ("head", "T1"), (LESION, "L2")):
            self.mark(node, name, places[LEVELS.index(level)])
        self.confirm_count(node)
        result = self.run(node)
        misses = np.linalg.norm(result.row.vertebrae[:, None] - phantom.vertebrae, axis=-1).min(axis=0)
        assert np.mean(misses < 0.3 * phantom.pitch) > 0.85, "too few of the phantom's vertebrae were found"
        assert result.lesion_level == "L2", f"the lesion at L2 was counted as {result.lesion_level}"
