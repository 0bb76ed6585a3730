"""Turns keywords into `REFCL_*` variables, as the command does with its flags."""

import difflib
import os
from collections.abc import Mapping
from typing import TypeAlias

from . import _native

Setting: TypeAlias = bool | int | str | os.PathLike[str] | None

# Keywords that are not the variable's own name. "device" would be a poor word beside `Device`.
_NAMES = {"profile": "REFCL_DEVICE"}

session: dict[str, str] = {}
"""What `pytest --refcl` has set, while it runs. It holds even where a test clears the environment."""


def to_variables(settings: Mapping[str, Setting]) -> dict[str, str]:
    """Leaves out those that are `None`, so that the environment's values hold."""
    known = _native.variables()
    del known[_native.Ledger.VARIABLE]
    variables = {}
    for keyword, value in settings.items():
        name = _NAMES.get(keyword, f"REFCL_{keyword.upper()}")
        if name not in known:
            keywords = [*_NAMES, *(name.removeprefix("REFCL_").lower() for name in known)]
            near = difflib.get_close_matches(keyword, keywords, n=1)
            advice = f"; did you mean '{near[0]}'?" if near else ""
            raise TypeError(f"'{keyword}' is not a setting of refcl{advice}")
        if value is None:
            continue
        if isinstance(value, bool) and known[name] == "always":
            raise TypeError(f"'{keyword}' takes a path, not {value}")
        text = str(int(value)) if isinstance(value, bool) else str(value)
        # The program may change its directory before the driver reads the file.
        is_path = known[name] == "always" or (known[name] == "with a dot" and "." in text)
        variables[name] = os.path.abspath(text) if is_path and text else text
    return variables
