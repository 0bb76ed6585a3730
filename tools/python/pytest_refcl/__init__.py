"""The options and the marker of `pytest --refcl`.

pytest loads this in every session, so it imports and changes nothing unless it is asked.
"""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("refcl", "checking OpenCL kernels with refcl")
    group.addoption(
        "--refcl",
        action="store_true",
        help="run OpenCL on refcl with its checks on, and fail each test that causes a finding",
    )
    group.addoption("--refcl-device", metavar="PROFILE", help="the device to stand in for")
    group.addoption("--refcl-baseline", metavar="FILE", help="accept the findings in this file")
    group.addoption(
        "--refcl-update-baseline",
        action="store_true",
        help="add this session's findings to that file",
    )
    group.addoption("--refcl-strict", action="store_true", help="fail on warnings too")
    group.addoption(
        "--refcl-allow-empty", action="store_true", help="pass even if no launch was checked"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Starts before any conftest.py, which may well ask for the platforms."""
    if early_config.known_args_namespace.refcl:
        from .plugin import Plugin

        early_config.pluginmanager.register(Plugin(early_config), "refcl-session")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "refcl_allow(*kinds, kernel='*'): under --refcl, let this test have findings of these kinds",
    )
    if config.option.refcl and not config.pluginmanager.has_plugin("refcl-session"):
        raise pytest.UsageError("--refcl needs its plugin before conftest.py: add -p pytest_refcl")
