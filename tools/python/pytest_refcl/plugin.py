"""Judges each test by its findings, and then the session.

When a test's setup, call or teardown ends, the plugin waits for the launches that are still
pending, and reads what has been found since it last did. So a finding fails the test that caused
it, even one that never waited for its kernel. What is found between tests fails the session.
A fixture that outlives a test is read by itself, so that no one test's marker covers it.

Under xdist each worker has a journal of its own, and hands its `Totals` to the controller, which
alone judges the session and writes the baseline.
"""

import atexit
import os
import sys
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

import refcl
from refcl import Finding, _native
from refcl._settings import Setting, to_variables

from .allowance import Allowance
from .watch import Watch

# These are about the run and its files, and so do not fail even a strict one.
NOT_ABOUT_PROGRAM = {"left-out", "stale"}


@dataclass
class Totals:
    """Only what xdist can send. Findings are kept as their records."""

    launches: int = 0
    checked_launches: int = 0
    kernels: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed_tests: list[str] = field(default_factory=list)
    failed_session: list[str] = field(default_factory=list)

    def add(self, other: dict[str, Any]) -> None:
        for name, value in other.items():
            setattr(self, name, getattr(self, name) + value)


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        options = config.known_args_namespace
        self.is_strict = options.refcl_strict or os.environ.get("REFCL_STRICT") == "1"
        self.allows_empty = options.refcl_allow_empty or os.environ.get("REFCL_ALLOW_EMPTY") == "1"
        self.updates_baseline = options.refcl_update_baseline
        self.totals = Totals()
        self.ran_tests = False
        self.problems: list[str] = []
        self.untold: list[str] = []
        # The running test's allowances, and what its next report has to say.
        self.test: pytest.Item | None = None
        self.allowances: list[Allowance] = []
        self.charges: list[str] = []

        baseline = options.refcl_baseline or _native.variable("REFCL_BASELINE")
        self.baseline_path = Path(baseline).absolute() if baseline else None
        if self.updates_baseline and not self.baseline_path:
            raise pytest.UsageError("--refcl-update-baseline needs --refcl-baseline FILE")
        starts_baseline = self.updates_baseline and not os.path.exists(baseline or "")
        loaded = None if starts_baseline else self.baseline_path

        try:
            self.baseline = _native.Baseline(loaded)
            # The findings go to the tests' reports, so the driver need not print them.
            settings: dict[str, Setting] = {"check": True, "quiet": True, "baseline": loaded or ""}
            self.watch = Watch(to_variables({"profile": options.refcl_device, **settings}))
        except (refcl.Error, ValueError) as cause:
            message = str(cause).replace("--update-baseline", "--refcl-update-baseline")
            raise pytest.UsageError(f"refcl: {message}") from None
        config.add_cleanup(self.watch.leave)
        # Registered before those of the tests, it runs after them.
        atexit.register(self.at_exit, os.getpid())

    def pytest_report_header(self) -> str:
        return f"refcl: {refcl.__version__}, device {_native.variable('REFCL_DEVICE') or 'default'}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        self.ran_tests = True
        self.blame_session(self.watch.collect(is_last_chance=True))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.test, self.allowances = item, []
        try:
            self.allowances = Allowance.all_of(item)
        except ValueError as cause:
            raise pytest.fail.Exception(str(cause), pytrace=False) from None

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        if fixturedef.scope == "function":
            return (yield)
        # Finalizers run last to first, so these two enclose the fixture's own.
        request.addfinalizer(lambda: self.charge_fixture(request))
        self.charge_test()
        try:
            return (yield)
        finally:
            self.charge_fixture(request)
            request.addfinalizer(self.charge_test)

    def charge_test(self, *, is_last_chance: bool = False) -> None:
        self.charge(self.watch.collect(is_last_chance=is_last_chance), self.allowances, "")

    def charge_fixture(self, request: pytest.FixtureRequest) -> None:
        heading = f"In the fixture '{request.fixturename}', of the whole {request.scope}:\n"
        findings = self.watch.collect(is_last_chance=False)
        self.charge(findings, Allowance.all_of(request.node), heading)

    def charge(self, findings: list[Finding], allowances: list[Allowance], heading: str) -> None:
        """Keeps the findings that fail for the running test's next report."""
        own = []
        for finding in findings:
            if self.test is None or self.watch.is_late(finding, self.test.nodeid):
                self.blame_session([finding])
            elif any(allowance.covers(finding) for allowance in allowances):
                self.totals.allowed.append(finding._record)
            else:
                own.append(finding)
        if failing := self.sort_out(own):
            self.totals.failed_tests += failing
            self.charges.append(heading + text_of(failing))

    # As the outermost wrapper it has the last word, so that xfail does not hide a finding.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self.charge_test(is_last_chance=report.when == "teardown")
        text, self.charges = "\n".join(self.charges), []
        if text and report.failed:
            report.sections.append(("refcl", text))
        elif text:
            report.outcome, report.longrepr = "failed", text
            vars(report).pop("wasxfail", None)
        if report.when == "teardown":
            self.test = None
        return report

    def sort_out(self, findings: list[Finding]) -> list[str]:
        """Notes the findings that are accepted or only warn, and gives the rest."""
        accepted, new = self.baseline.sort_out([finding._record for finding in findings])
        self.totals.accepted += accepted
        failing = []
        for finding in map(Finding._from_record, new):
            is_about_run = finding.severity == "undecided" or finding.kind in NOT_ABOUT_PROGRAM
            if self.updates_baseline and not is_about_run:
                self.totals.accepted.append(finding._record)
            elif self.fails(finding):
                failing.append(finding._record)
            else:
                self.totals.warnings.append(finding._record)
        return failing

    def fails(self, finding: Finding) -> bool:
        is_strict = self.is_strict and finding.kind not in NOT_ABOUT_PROGRAM
        return finding.severity != "warning" or is_strict

    def blame_session(self, findings: list[Finding]) -> None:
        self.totals.failed_session += self.sort_out(findings)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        # A worker that crashed has nothing to hand over, and xdist fails its test.
        self.totals.add(getattr(node, "workeroutput", {}).pop("refcl", {}))

    # After pytest's own, which tears down the fixtures that are left.
    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        waits = exitstatus != pytest.ExitCode.INTERRUPTED
        self.blame_session(self.watch.collect(is_last_chance=True, waits=waits))
        ledger = self.watch.ledger
        self.totals.launches += ledger.launches
        self.totals.checked_launches += ledger.checked_launches
        self.totals.kernels += ledger.kernels
        self.watch.leave()
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["refcl"] = asdict(self.totals)
            return
        self.ran_tests &= not session.config.getoption("setuponly")
        self.judge_session()
        if exitstatus == pytest.ExitCode.OK:
            # Another plugin may have run a failed test again, and taken its second report.
            self.untold = self.totals.failed_tests
            if self.problems or self.totals.failed_session or self.untold:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def at_exit(self, process: int) -> None:
        if process != os.getpid():
            return
        if late := self.sort_out(self.watch.collect(is_last_chance=False, waits=False)):
            print(f"refcl: found after pytest's verdict:\n{text_of(late)}", file=sys.stderr)
            _native.tell_enclosing_run(0, 0, set(), late)
        self.watch.close()

    def judge_session(self) -> None:
        totals = self.totals
        unallowed = totals.accepted + totals.warnings + totals.failed_tests + totals.failed_session
        _native.tell_enclosing_run(
            totals.launches, totals.checked_launches, set(totals.kernels), unallowed
        )
        if self.updates_baseline and self.baseline_path:
            try:
                self.baseline.save_with(totals.accepted, self.baseline_path)
            except ValueError as cause:
                self.problems.append(str(cause))
        else:
            # A copy of an accepted line is new, which shows only when all the tests are added up.
            accepted, totals.accepted = totals.accepted, []
            self.blame_session(list(map(Finding._from_record, accepted)))
        if self.ran_tests and not totals.checked_launches and not self.allows_empty:
            self.problems.append(
                "nothing was checked: no kernel was launched on refcl with the checks on"
                " (--refcl-allow-empty accepts this)"
            )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        totals = self.totals
        terminalreporter.section("refcl")
        if totals.warnings:
            terminalreporter.line(text_of(totals.warnings))
        if totals.failed_session:
            terminalreporter.line("These belong to no one test, and fail the session:", red=True)
            terminalreporter.line(text_of(totals.failed_session))
        if self.untold:
            terminalreporter.line("These failed a test once, and fail the session:", red=True)
            terminalreporter.line(text_of(self.untold))
        for problem in self.problems:
            terminalreporter.line(f"not decided: {problem}", red=True)
        tallies = {
            "failing": totals.failed_tests + totals.failed_session,
            "warning": totals.warnings,
            "allowed by markers": totals.allowed,
            "in the baseline": totals.accepted,
        }
        found = [f"{len(_native.merge(it))} {name}" for name, it in tallies.items() if it]
        is_partly = totals.checked_launches < totals.launches
        checked = f", {totals.checked_launches} of them checked" if is_partly else ""
        terminalreporter.line(
            f"launches: {totals.launches}{checked}; kernels: {len(set(totals.kernels))};"
            f" findings: {', '.join(found) or 'none'}"
        )


def text_of(records: list[str]) -> str:
    return "\n".join(str(Finding._from_record(it)) for it in _native.merge(records))
