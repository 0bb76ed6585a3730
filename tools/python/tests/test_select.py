"""`refcl.select`, each time in a new process, since a loader chooses only once."""

import os
import subprocess
import sys
from pathlib import Path


def run(program: str, **variables: str) -> subprocess.CompletedProcess[str]:
    # The command is found without PATH.
    environment = os.environ | {"PATH": os.defpath} | variables
    command = [sys.executable, "-c", f"import pyopencl, refcl\n{program}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_pyopencl_sees_refcl_alone_with_the_profile_and_no_later_one() -> None:
    result = run("""
refcl.select("opencl30")
[platform] = pyopencl.get_platforms()
print(platform.name, platform.get_devices()[0].version)
refcl.select("opencl30")
refcl.select("wide64")
""")
    assert result.stdout.startswith("refcl OpenCL 3.0")
    assert "too late to set REFCL_DEVICE" in result.stderr


def test_it_is_too_late_once_the_loader_has_looked(tmp_path: Path) -> None:
    program = """
try: pyopencl.get_platforms()
except pyopencl.Error: refcl.select()
"""
    assert "too late to select refcl" in run(program, OCL_ICD_VENDORS=str(tmp_path)).stderr
