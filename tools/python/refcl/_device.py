"""Builds programs and launches their kernels, in this process and with no loader."""

import json
import operator
import os
import sys
import tomllib
import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, SupportsIndex, TypeAlias

from . import _native
from ._arguments import Argument, fit
from ._errors import KernelError, KernelWarning
from ._findings import Finding
from ._outcome import Outcome, Page
from ._settings import Setting, session, to_variables

Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class Kernel:
    """A kernel of a built program. `Program.kernel` gives one."""

    def __init__(self, native: _native.Kernel) -> None:
        self._native = native
        self._parameters = native.parameters

    @property
    def name(self) -> str:
        """As its source has it."""
        return self._native.name()

    def launch(
        self,
        *arguments: Argument,
        global_size: Sizes,
        local_size: Sizes | None = None,
        global_offset: Sizes | None = None,
        raises: bool = True,
    ) -> Outcome:
        """Runs the kernel to its end, on the memory of the arrays themselves.

        Each size has one to three dimensions, and the first is that of `get_global_id(0)`. With no
        `local_size`, refcl picks one. Other threads run meanwhile. On the main one, Ctrl-C ends it.

        A launch that is wrong or not decided raises `KernelError`, and a warning is issued as a
        `KernelWarning`. With `raises=False`, findings are only returned.
        """
        if len(arguments) != len(self._parameters):
            wanted, given = len(self._parameters), len(arguments)
            raise TypeError(f"{self._signature()} takes {wanted} arguments, not {given}")
        printed, records, is_checked, counts, page = self._native.launch(
            list(map(fit, self._parameters, arguments)),
            _sizes("global_size", global_size),
            None if local_size is None else _sizes("local_size", local_size),
            None if global_offset is None else _sizes("global_offset", global_offset),
        )
        outcome = Outcome(
            findings=tuple(map(Finding._from_record, records)),
            printed=printed,
            is_checked=is_checked,
            counts=json.loads(counts) if counts else None,
            page=Page(page) if page else None,
        )
        if printed:
            print(printed, end="")
        if raises:
            if outcome.verdict != "right":
                raise KernelError(outcome)
            for finding in outcome.findings:
                warnings.warn(str(finding), KernelWarning, stacklevel=2)
        return outcome

    def _signature(self) -> str:
        parameters = ", ".join(f"{it.type_name} {it.name}" for it in self._parameters)
        return f"{self.name}({parameters})"

    def __repr__(self) -> str:
        return f"<refcl.Kernel {self._signature()}>"


class Program:
    """A built program, with its program-scope variables. `Device.build` gives one."""

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    @property
    def log(self) -> str:
        """The warnings of the build."""
        return self._native.log()

    @property
    def kernel_names(self) -> list[str]:
        """In the order of the source."""
        return self._native.kernel_names()

    def kernel(self, name: str) -> Kernel:
        """Raises `Error` if the program has no such kernel."""
        return Kernel(self._native.kernel(name))

    def __repr__(self) -> str:
        return f"<refcl.Program with {', '.join(self.kernel_names) or 'no kernel'}>"


class Device:
    """The settings that programs are built and run with.

    `profile` is the device to stand in for: a name such as `"wide64"`, or a `.toml` file. `check`
    looks for races and undefined values; it is on unless this or `REFCL_CHECK` turns it off. With
    `counts` each outcome has its counts, and with `explain` its page too.

    Any other keyword is a `REFCL_*` variable in lower case, such as `seed=7` or `check_nan=True`.
    What is not given comes from the environment.
    """

    def __init__(
        self,
        profile: str | PathLike[str] | None = None,
        *,
        check: bool | None = None,
        counts: bool = False,
        explain: bool = False,
        **settings: Setting,
    ) -> None:
        given = to_variables({"profile": profile, "check": check, **settings})
        if given.keys() & {"REFCL_DEBUG", "REFCL_DEBUG_SCRIPT"}:
            raise TypeError("a Device has no debugger; use `refcl launch --debug`")
        # Findings are returned or raised, so they need not be printed.
        defaults = {"REFCL_CHECK": _native.variable("REFCL_CHECK") or "1", "REFCL_QUIET": "1"}
        lost = {name: value for name, value in session.items() if name not in os.environ}
        self._native = _native.Device(defaults | lost | given, counts or explain, explain)

    @property
    def profile(self) -> dict[str, Any]:
        """The keys of its profile, as a profile's file has them."""
        return tomllib.loads(self._native.profile())

    def build(
        self, source: str | bytes | PathLike[str], options: str = "", *, name: str | None = None
    ) -> Program:
        """Compiles OpenCL C or SPIR-V, with the options of `clBuildProgram`.

        `source` is the program itself, or the `pathlib.Path` of its file. Messages call it
        `name`, or else name a text by its content. Raises `BuildError` if it has errors.
        """
        if isinstance(source, PathLike):
            os.stat(source)  # For the usual error, such as `FileNotFoundError`.
            return Program(self._native.build_file(source, name or os.fspath(source), options))
        if isinstance(source, str):
            if "\n" not in source and source.endswith((".cl", ".spv")):
                raise ValueError(f"a str is a program's text; for a file, pass Path({source!r})")
            source = source.encode(errors="surrogateescape")
        return Program(self._native.build(source, name, options))


def _sizes(keyword: str, sizes: Sizes) -> list[int]:
    try:
        numbers = list(map(operator.index, sizes if isinstance(sizes, Iterable) else [sizes]))
    except TypeError:
        raise TypeError(f"{keyword} takes one to three integers, not {sizes!r}") from None
    if not all(0 <= number <= sys.maxsize for number in numbers):
        raise ValueError(f"{keyword} takes numbers from 0 to {sys.maxsize}, not {sizes!r}")
    return numbers
