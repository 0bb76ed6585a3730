"""Findings as objects. Their fields are those of refcl's reports."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Place:
    """A remark on a place in a kernel's source. One on the host has no file, and line 0."""

    file: str
    line: int
    column: int
    message: str
    excerpt: str = field(repr=False)
    """The source line, and under it a marker."""


@dataclass(frozen=True)
class Finding(Place):
    """All the faults of one kind at one place. `str` gives the text that the command prints."""

    severity: Literal["error", "undecided", "warning"]
    kind: str
    """Such as `"out-of-bounds"` or `"data-race"`."""
    race_class: str | None
    """What is wrong in a data race, such as `"missing-barrier"`."""
    kernel: str
    """Empty for a mistake of the host's that involves no kernel."""
    count: int
    related: tuple[Place, ...] = field(repr=False)
    """The other side of a race, a declaration, the calls and the macro that led here."""
    help: str = field(repr=False)
    """The usual fix."""
    _record: str = field(repr=False, compare=False)

    @classmethod
    def _from_record(cls, record: str) -> Self:
        fields: dict[str, Any] = json.loads(record)

        def place(fields: dict[str, Any]) -> tuple[str, int, int, str, str]:
            return (
                fields["file"],
                fields["line"],
                fields["column"],
                fields["message"],
                fields["excerpt"],
            )

        return cls(
            *place(fields),
            severity=fields["severity"],
            kind=fields["kind"],
            race_class=fields.get("class"),
            kernel=fields["kernel"],
            count=fields["count"],
            related=tuple(Place(*place(note)) for note in fields["related"]),
            help=fields["help"],
            _record=record,
        )

    def __str__(self) -> str:
        return str(json.loads(self._record)["text"]).rstrip()
