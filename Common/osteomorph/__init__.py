"""OsteoMorph: bone measurements for 3D Slicer and the command line."""

__version__ = "0.2.0"
