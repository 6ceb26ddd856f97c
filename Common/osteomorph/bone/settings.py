"""The settings of BoneCurvature."""

from dataclasses import dataclass

from osteomorph.core.settings import Settings, setting


@dataclass(frozen=True)
class BoneSettings(Settings):
    scale_mm: float = setting(
        5.0,
        "Scale",
        "The radius over which curvature is measured. Smaller details are smoothed away.",
        unit="mm",
        limits=(0.1, 50.0),
        advanced=False,
    )
    ridge_percentile: float = setting(
        75.0,
        "Ridge threshold",
        "Ridges lie above this percentile of the positive shape index. Lower it for larger ridges.",
        unit="%",
        limits=(0.0, 100.0),
    )
    pit_percentile: float = setting(
        25.0,
        "Pit threshold",
        "Pits lie below this percentile of the negative shape index. Raise it for larger pits.",
        unit="%",
        limits=(0.0, 100.0),
    )
    method: str = setting(
        "default",
        "Method",
        "The default measures curvature at the scale. The paper's uses each vertex's direct neighbours.",
        choices=("default", "paper"),
    )
    other_hip: str | None = setting(
        None,
        "Other hip bone's file",
        "The opposite hip bone from the same scan, for the anterior pelvic plane and the acetabular angles.",
        is_file=True,
        per_patient=True,
    )
    min_area_mm2: float = setting(
        20.0,
        "Smallest region",
        "Smaller regions are left out. The paper's method keeps them all.",
        unit="mm²",
        limits=(0.0, 10_000.0),
    )
    rings: int = setting(
        1,
        "Mean-shift rings",
        "How many rings of neighbours the mean shift sees. 0 turns it off.",
        limits=(0, 2),
    )
    kernel: str = setting(
        "epanechnikov",
        "Kernel",
        "The mean shift's kernel. Biweight with a small bandwidth keeps sharp steps in the shape index.",
        choices=("epanechnikov", "biweight"),
    )
    bandwidth: float = setting(
        1.0, "Bandwidth b", "The biweight kernel's reach, in units of the shape index.", limits=(1e-8, 100.0)
    )


#: The settings that the sensitivity analysis takes.
THRESHOLDS = [declared for declared in BoneSettings.declared() if declared.name.endswith("_percentile")]
