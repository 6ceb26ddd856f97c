"""Installing, on first use and with consent, the packages that Slicer does not bundle."""

import subprocess
import tempfile
from collections.abc import Sequence
from importlib import invalidate_caches, metadata
from pathlib import Path

from slicer.i18n import tr as _

from osteomorph.core.errors import Refusal

REQUIREMENTS = (
    "scikit-image>=0.25",
    "scikit-learn>=1.6",
    "matplotlib>=3.9",
    "Jinja2>=3.1",
    "tqdm>=4.66",
    "joblib>=1.4",
    "openpyxl>=3.1",
)
_BUNDLED = {"numpy", "scipy", "vtk", "simpleitk", "pydicom", "pillow"}


def ensure(extra: Sequence[str], ask: bool = True) -> None:
    """Install what is missing of REQUIREMENTS and `extra`, never replacing what Slicer bundles.

    Refuse if that is declined or fails.
    """
    from slicer import packaging

    missing = _missing([*REQUIREMENTS, *extra])
    if not missing:
        return
    pins = [f"{d.name}=={d.version}" for d in metadata.distributions() if d.name.lower() in _BUNDLED]
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder) / "constraints.txt"
        constraints.write_text("\n".join(pins))
        try:
            packaging.pip_ensure(
                missing,
                constraints,
                prompt_install=ask,
                prompt_restart=ask,
                show_progress=ask,
                requester="OsteoMorph",
            )
        except subprocess.CalledProcessError as error:
            message = _("Installing {packages} failed. Check the network connection, then try again.")
            raise Refusal(message.format(packages=", ".join(missing))) from error
        except RuntimeError:
            pass  # Declined: told below, as is testing mode, which installs nothing.
    invalidate_caches()
    if missing := _missing(missing):
        message = _("This needs the Python packages {packages}. Try again, and agree to install them.")
        raise Refusal(message.format(packages=", ".join(missing)))


def _missing(requirements: Sequence[str]) -> list[str]:
    from packaging.requirements import Requirement

    def installed(requirement: Requirement) -> bool:
        try:
            return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
        except metadata.PackageNotFoundError:
            return False

    return [text for text in requirements if not installed(Requirement(text))]
