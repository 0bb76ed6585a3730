"""Builds the command and the native module with one call of Cargo, and puts both in the wheel.

Hatchling runs this. maturin packs a command or a module but not both, and setuptools-rust calls
Cargo for each, with other features, so that much is compiled twice.
"""

import json
import os
import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# WHEEL_CARGO_FLAGS replaces these, as to pack a development build.
CARGO_FLAGS = "--release -p refcl-cli -p refcl-icd -p refcl-python"
# The oldest Python that can load the module, as PyO3's feature in Cargo.toml has it.
STABLE_ABI = "cp311-abi3"


def build_with_cargo(root: str) -> dict[tuple[str, str], Path]:
    """Gives each file that was built, by its target's name and kind."""
    flags = shlex.split(os.environ.get("WHEEL_CARGO_FLAGS", CARGO_FLAGS))
    command = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics", *flags]
    try:
        output = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout
    except FileNotFoundError:
        raise SystemExit("building refcl needs Rust's cargo: see https://rustup.rs") from None
    return {
        (message["target"]["name"], message["target"]["kind"][0]): Path(
            message["executable"] or message["filenames"][0]
        )
        for message in map(json.loads, output.splitlines())
        if message["reason"] == "compiler-artifact" and not message["profile"]["test"]
    }


class CargoHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = build_with_cargo(self.root)
        command, driver = built["refcl", "bin"], built["refcl_icd", "cdylib"]
        # Only a release build of the command carries the driver. Others look beside themselves.
        scripts = [command] if command.parent.name == "release" else [command, driver]
        build_data["shared_scripts"].update({str(path): path.name for path in scripts})
        module = "refcl/_native.pyd" if os.name == "nt" else "refcl/_native.abi3.so"
        build_data["force_include"][str(built["refcl_python", "cdylib"])] = module
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"{STABLE_ABI}-{platform}")
