"""What a launch gives back, and how a notebook shows it."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal

from ._counts import Counts
from ._findings import Finding


@dataclass(frozen=True)
class Page:
    """The page that explains one launch. A notebook shows it inline."""

    html: str = field(repr=False)
    """A whole document, which loads nothing else."""

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it to a file, for a browser."""
        Path(path).write_text(self.html, encoding="utf-8", newline="")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="refcl" sandbox="allow-scripts"'
            ' style="width: 100%; height: 720px; border: 0; resize: vertical"'
            f' srcdoc="{html.escape(self.html)}"></iframe>'
        )


@dataclass(frozen=True)
class Outcome:
    """What a launch left besides the contents of its arrays."""

    findings: tuple[Finding, ...]
    """Those that are neither suppressed nor in the baseline, in the order of the source."""
    printed: str
    """What `printf` wrote."""
    is_checked: bool
    """Whether any check ran besides those that are always on."""
    counts: Counts | None = field(repr=False)
    """Only on a device with `counts` or `explain`."""
    page: Page | None = field(repr=False)
    """Only on a device with `explain`."""

    @property
    def verdict(self) -> Literal["right", "wrong", "not decided"]:
        """By the checks that were on. Warnings leave a launch right."""
        severities = {finding.severity for finding in self.findings}
        if "error" in severities:
            return "wrong"
        return "not decided" if "undecided" in severities else "right"

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings)) or "no findings"

    def _repr_html_(self) -> str:
        return self.page._repr_html_() if self.page else f"<pre>{html.escape(str(self))}</pre>"
