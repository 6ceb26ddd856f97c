"""The six sutures, their states, and how they are shown."""

import re

import numpy as np

from osteomorph.core import colours

SUTURES = ("metopic", "sagittal", "coronal_left", "coronal_right", "lambdoid_left", "lambdoid_right")
OPEN, PARTLY_FUSED, FUSED, NOT_SEEN = "open", "partly fused", "fused", "not seen"
_SPOKEN = {
    "coronal_left": "left coronal",
    "coronal_right": "right coronal",
    "lambdoid_left": "left lambdoid",
    "lambdoid_right": "right lambdoid",
}

COLOURS = {
    "metopic": colours.PURPLE,
    "sagittal": colours.VERMILION,
    "coronal_left": colours.BLUE,
    "coronal_right": colours.SKY,
    "lambdoid_left": colours.GREEN,
    "lambdoid_right": colours.ORANGE,
    "fontanelle": colours.YELLOW,
}
FUSED_COLOUR = (0.1, 0.1, 0.1)
LANDMARKS = ("nasion", "opisthion", "midline_top", "sellion", "tragion_left", "tragion_right")


def named_landmarks(given: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], list[str]]:
    """Points labelled as people type (`Left tragion`, `TRAGION-L`) by name, and a caution for the rest."""
    names = [_landmark_named(label) for label in given]
    ignored = names.count(None)
    caution = f"{ignored} given points were ignored. The landmarks' names are {', '.join(LANDMARKS)}."
    named = {name: point for name, point in zip(names, given.values(), strict=True) if name}
    return named, [caution] * bool(ignored)


def _landmark_named(label: str) -> str | None:
    words = {{"l": "left", "r": "right"}.get(word, word) for word in re.findall(r"[a-z]+", label.lower())}
    return next((name for name in LANDMARKS if words == set(name.split("_"))), None)


def spoken(name: str) -> str:
    """`coronal_left` as `left coronal`."""
    return _SPOKEN.get(name, name)
