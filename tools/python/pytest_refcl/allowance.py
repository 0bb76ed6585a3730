"""The marker `refcl_allow`."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

import pytest

from refcl import Finding, _native


@dataclass(frozen=True)
class Allowance:
    kinds: tuple[str, ...]
    kernel: str

    @classmethod
    def of(cls, marker: pytest.Mark) -> Self:
        """Raises `ValueError` if the marker is misspelt, rather than allow all or nothing."""
        known = _native.kinds()
        if not marker.args or any(kind not in known for kind in marker.args):
            raise ValueError(
                f"refcl_allow takes kinds of finding, not {marker.args}: {', '.join(known)}"
            )
        kernel = marker.kwargs.get("kernel", "*")
        if marker.kwargs.keys() - {"kernel", "reason"} or not isinstance(kernel, str):
            raise ValueError("refcl_allow takes only the keywords kernel='NAME' and reason='TEXT'")
        return cls(marker.args, kernel)

    @classmethod
    def all_of(cls, node: pytest.Item | pytest.Collector) -> list[Self]:
        """Its own, and those of the class and the module around it."""
        return list(map(cls.of, node.iter_markers("refcl_allow")))

    def covers(self, finding: Finding) -> bool:
        return finding.kind in self.kinds and fnmatchcase(finding.kernel, self.kernel)
