"""The spine in each frame of a cine, and the frame to measure."""

import numpy as np

from osteomorph.core.errors import Refusal
from osteomorph.core.picture import Picture
from osteomorph.core.progress import Progress
from osteomorph.spine.fan import find_fan
from osteomorph.spine.guide import Guide
from osteomorph.spine.result import FrameAxis
from osteomorph.spine.search import find_spine


def search_frames(picture: Picture, network: Guide, progress: Progress, vouched: bool) -> list[FrameAxis]:
    """`vouched` says that the user has drawn an axis, and so takes the cine for a sonogram."""
    frames, objections = [], []
    for index in range(len(picture.frames)):
        progress(0.9 * index / len(picture.frames), "Searching the frames")
        frame, objection = _searched(picture.grey(index), network)
        frames.append(frame)
        objections += [objection] if objection else []
    # Among a CT's many slices, one may pass by chance.
    if not vouched and len(objections) > sum(frame.axis is not None for frame in frames):
        raise Refusal(objections[0])
    return frames


def _searched(grey: np.ndarray, network: Guide) -> tuple[FrameAxis, str | None]:
    """A frame's axis and, where it seems to show a spine and is no sonogram, the reason."""
    try:
        fan = find_fan(grey)
        found = find_spine(fan, network)
    except Refusal:  # A blank frame does not spoil a cine.
        found = None
    if found is None or found.confidence < 0.5:
        return FrameAxis(None, found.confidence if found else 0.0), None
    try:
        found.check(fan)
    except Refusal as objection:  # Nor does a title card.
        return FrameAxis(None, 0.0), str(objection)
    return FrameAxis(found.axis(found.vertebrae), found.confidence), None


def chosen_frame(frames: list[FrameAxis], wanted: int | None) -> int:
    """The frame that the user wants, or else the one with the clearest spine."""
    if not frames:
        return 0
    if wanted is None:
        return int(np.argmax([frame.confidence for frame in frames]))
    if wanted >= len(frames):
        raise Refusal(f"The cine has no frame {wanted}. Choose one from 0 to {len(frames) - 1}.")
    return wanted
