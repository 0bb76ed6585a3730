"""Makes refcl the only platform that an OpenCL loader sees, in this process and its children.

A loader reads the environment once, at the program's first OpenCL call, and so does the driver. A
later change would be ignored in silence, so `select` refuses to make one.
"""

import ctypes
import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import _native
from ._errors import Error
from ._settings import Setting, session, to_variables


def select(
    profile: str | os.PathLike[str] | None = None, *, check: bool | None = None, **settings: Setting
) -> None:
    """Makes refcl the only OpenCL platform, for PyOpenCL or any other library.

    Call it before the first OpenCL call; importing PyOpenCL makes none. `profile` is the device to
    stand in for, and `check` looks for races, undefined values and the host's mistakes. Any other
    keyword is a `REFCL_*` variable in lower case. Findings are printed on standard error.
    """
    variables = to_variables({"profile": profile, "check": check, **settings})
    _native.check_variables(variables)
    if clashes := [name for name, value in variables.items() if session.get(name, value) != value]:
        raise Error(f"pytest --refcl has set {', '.join(clashes)} to something else")
    select_with(vendors_folder(), variables)


def select_with(folder: str, variables: dict[str, str]) -> None:
    """Sends the loader to `folder`, and sets the driver's variables."""
    changed = [name for name, value in variables.items() if (_native.variable(name) or "") != value]
    if changed and _is_loaded(folder):
        raise Error(f"it is too late to set {', '.join(changed)}: OpenCL is already in use")
    point_loader_at(folder)
    os.environ.update(variables)
    if pyopencl := sys.modules.get("pyopencl"):
        try:
            names = [platform.name for platform in pyopencl.get_platforms()]
        except pyopencl.Error:
            names = []
        if names != ["refcl"]:
            raise Error(f"it is too late to select refcl: PyOpenCL has the platforms {names}")


def point_loader_at(folder: str) -> None:
    """For a loader that has not started yet, here or in a child."""
    for name, value in _native.loader_variables(folder).items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def vendors_folder() -> str:
    """A folder that registers refcl alone: that of the run around us, or else the command's."""
    if _native.variable(_native.Ledger.VARIABLE) and (folder := os.environ.get("OCL_ICD_VENDORS")):
        return folder
    result = subprocess.run([_command(), "driver"], capture_output=True, check=False)
    if result.returncode != 0:
        raise Error(os.fsdecode(result.stderr).strip())
    return os.fsdecode(result.stdout).rstrip("\r\n")


def _command() -> str:
    """The one that was installed with this module, whether or not it is on `PATH`."""
    files = importlib.metadata.files("refcl") or []
    folders = [Path(file.locate()).parent for file in files if file.stem == "refcl"]
    # `pip install --target` moves the command after it has noted its place.
    folders.append(Path(__file__).parents[1] / "bin")
    command = shutil.which("refcl", path=os.pathsep.join(map(str, folders)))
    if command is None:
        raise Error("the refcl command, which has the driver, is missing: install refcl again")
    return command


def _is_loaded(folder: str) -> bool:
    """Whether this process has loaded the driver that the folder registers."""
    registrations = Path(folder).glob("*.icd")
    libraries = [os.fsdecode(it.read_bytes().strip()) for it in registrations]
    # On Windows the folder also has a copy that stands in for the loader.
    return any(map(_is_library_loaded, [*libraries, os.path.join(folder, "OpenCL.dll")]))


def _is_library_loaded(path: str) -> bool:
    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.GetModuleHandleW(path))
    try:
        ctypes.CDLL(path, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return True
