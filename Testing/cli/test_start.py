import subprocess
import sys

from osteomorph.scene.spine import SpineFlockLogic


def test_a_run_without_a_report_loads_neither_slicer_nor_matplotlib(tmp_path):
    scan = SpineFlockLogic().write_phantom(tmp_path)
    script = (
        "import sys; from osteomorph.cli.main import main; from osteomorph.analyses import ANALYSES;"
        "[analysis.logic_type() for analysis in ANALYSES.values()];"
        "sys.exit(main() or bool({'slicer', 'matplotlib', 'torch'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script, "spine", scan, "-o", tmp_path, "--no-report"], check=True)
    assert (tmp_path / "spine-phantom" / "result.json").is_file()
