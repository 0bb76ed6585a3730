"""The shape of a launch's counts, which is that of a line of `--stats-json`."""

from typing import Any, Literal, TypedDict


class Cost(TypedDict):
    actual: int
    ideal: int


class Model(TypedDict):
    sub_group_size: int
    line_bytes: int
    banks: int


class Activity(TypedDict):
    steps: int
    active_lanes: int
    splits: int
    additions: int
    lost_additions: int


class Totals(Activity):
    transactions: Cost
    passes: Cost
    turns: Cost


class Line(Activity):
    file: str
    line: int
    runs: int


class Access(TypedDict):
    file: str
    line: int
    column: int
    memory: str
    space: str
    kind: Literal["read", "write", "atomic"]
    strides: list[int]
    unit: str
    requests: int
    bytes: int
    cost: Cost
    worst: dict[str, Any]


class Advice(TypedDict):
    file: str
    line: int
    title: str
    problem: str
    remedy: str
    evidence: dict[str, Any]


# `global` is a keyword, so this one cannot be a class.
Counts = TypedDict(
    "Counts",
    {
        "version": int,
        "kernel": str,
        "global": list[int],
        "local": list[int],
        "model": Model,
        "totals": Totals,
        "lines": list[Line],
        "accesses": list[Access],
        "advice": list[Advice],
    },
)
