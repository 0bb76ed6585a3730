"""What the module raises, besides `TypeError` and `ValueError` for an argument that is amiss."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._outcome import Outcome


class Error(Exception):
    """refcl could not do what it was asked, as when a launch is over a limit of the device."""


class BuildError(Error):
    """A program has errors. The message is the build log."""


class KernelError(Error):
    """A launch was wrong, or was not decided. The message has its findings."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return str(self.outcome)


class KernelWarning(UserWarning):
    """A launch did something that is not portable, or is undefined on paper only."""
