"""The traits that define the subtypes of sagittal synostosis, in percent of the vault's mean radius."""

import numpy as np

from osteomorph.cranio.shape.radial import radii_towards
from osteomorph.cranio.shape.vault import SPAN, Vault

#: Each trait's label, and the subtype in which it dominates.
TRAITS = {
    "retrocoronal_band": ("retrocoronal band", "anterior"),
    "sagittal_ridge": ("sagittal ridge", "central"),
    "occipital_prominence": ("occipital prominence", "posterior"),
    "frontal_bossing": ("frontal bossing", ""),
}


def traits(vault: Vault) -> np.ndarray:
    """The values in the order of TRAITS. More is more pronounced."""

    def radius(forward: np.ndarray | float, aside: np.ndarray | float) -> np.ndarray:
        """Towards a direction that is tilted from the vertical by these degrees."""
        forward, aside = np.radians(np.broadcast_arrays(forward, aside))
        towards = [np.sin(aside), np.cos(aside) * np.sin(forward), np.cos(aside) * np.cos(forward)]
        return radii_towards(vault.radii, SPAN, np.stack(towards, axis=-1))

    # The deepest ear-to-ear groove behind the coronal sutures, against the arcs in front of it and behind.
    behind, across = np.arange(-10, 21, 5)[:, None], np.arange(-50, 51, 10)
    band = (radius(behind - 20, across) + radius(behind + 20, across)) / 2 - radius(behind, across)
    # How far the midline of the parietal bones stands above the vault on both sides.
    along = np.arange(-35, 11, 5)
    ridge = radius(along, 0) - (radius(along, -15) + radius(along, 15)) / 2
    # The same for the back of the head, where it is most pointed.
    back = np.arange(-75, -44, 5)
    occiput = radius(back, 0) - (radius(back, -35) + radius(back, 35)) / 2
    # How far the forehead stands in front of the root of the nose.
    bossing = vault.points[..., 1].max() - vault.points[-1, 0, 1]
    return 100 * np.array([band.mean(axis=1).max(), ridge.mean(), occiput.max(), bossing]) / vault.size
