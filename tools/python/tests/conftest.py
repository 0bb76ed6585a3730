"""These tests run on the installed wheel; tests/README.md has the commands."""

import os

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in list(os.environ):
        if name.startswith(("REFCL_", "OCL_ICD_")):
            monkeypatch.delenv(name)
