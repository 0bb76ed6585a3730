"""Hears of the launches and findings of this process and its children, through a journal."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from refcl import Finding, _native
from refcl._loader import point_loader_at, select_with, vendors_folder
from refcl._settings import session

# How long a launch that nothing waits for may take, as at the exit of a program.
LONGEST_WAIT_SECONDS = 5
PAUSE_SECONDS = 0.002


class Watch:
    def __init__(self, variables: dict[str, str]) -> None:
        """Selects the driver with these variables, and leads it to a new journal."""
        _native.check_variables(variables)
        self._outer_vendors = vendors_folder()
        # pytest's own temporary folders come and go while the journal is in use.
        self._folder = tempfile.TemporaryDirectory(prefix="refcl-", ignore_cleanup_errors=True)
        journal = Path(self._folder.name, "journal.jsonl")
        self.ledger = _native.Ledger(journal)
        self._outer_journal = _native.variable(_native.Ledger.VARIABLE) or ""
        variables = variables | {_native.Ledger.VARIABLE: str(journal)}
        # A test may remove variables, so they are also left beside the driver's registration.
        vendors = shutil.copytree(self._outer_vendors, os.path.join(self._folder.name, "vendors"))
        inherited = {name: it for name in _native.variables() if (it := _native.variable(name))}
        _native.leave_variables(vendors, inherited | variables)
        select_with(vendors, variables)
        session.update(variables)
        # The launches that were reported as unfinished, and their kernels.
        self._abandoned_launches = 0
        self._abandoned_kernels: set[str] = set()

    def leave(self) -> None:
        """Leads this process back to the `refcl run` around it, if there is one."""
        os.environ[_native.Ledger.VARIABLE] = self._outer_journal
        point_loader_at(self._outer_vendors)
        session.clear()

    def close(self) -> None:
        self._folder.cleanup()

    def collect(self, *, is_last_chance: bool, waits: bool = True) -> list[Finding]:
        """Gives the findings since the last call, once the launches have ended.

        A launch that has not ended by the last chance is a finding too, and is not waited for again.
        """
        deadline = time.monotonic() + (LONGEST_WAIT_SECONDS if waits else 0)
        while self._has_pending() and time.monotonic() < deadline:
            time.sleep(PAUSE_SECONDS)
        is_giving_up = is_last_chance and self._has_pending()
        findings = list(map(Finding._from_record, self.ledger.read()))
        if is_giving_up:
            unfinished = list(map(Finding._from_record, self.ledger.unfinished()))
            self._abandoned_launches = self.ledger.unfinished_launches()
            self._abandoned_kernels.update(finding.kernel for finding in unfinished)
            findings += unfinished
        return findings

    def _has_pending(self) -> bool:
        unfinished = self.ledger.unfinished_launches()
        self._abandoned_launches = min(self._abandoned_launches, unfinished)
        return unfinished > self._abandoned_launches

    def is_late(self, finding: Finding, test: str) -> bool:
        """Whether it comes from a launch that an earlier test left, by the label that pytest set."""
        label = json.loads(finding._record).get("label")
        if not label or os.environ.get("REFCL_LABEL"):
            return False
        return finding.kernel in self._abandoned_kernels and not label.startswith(f"{test} (")
