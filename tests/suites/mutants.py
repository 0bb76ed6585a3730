#!/usr/bin/env python3
"""Plants faults in kernels, and counts how many `refcl compare` convicts and locates.

A mutant changes one line for the device's compiler alone, so that the device seems to have the
fault. The functions that make it are out of the sight of refcl's probes, as hardware would be.
It counts as changing the output if the device's results are not those that it gives with no fault.
"""

import argparse
import functools
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LEAST_CONVICTED, LEAST_LOCATED = 0.9, 0.8
# How often each fault is drawn for each line, with its own size or lane.
DRAWS = 4

# Only refcl has this extension. If it is the device too, it is built with PLANTED.
PRELUDE = """\
#if defined(PLANTED) || !defined(cl_refcl_small_float_conversions)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ON_DEVICE
#define GIVE return
#define FAULT(T, name, parameters, value) \\
    __attribute__((overloadable)) T name parameters { GIVE value; }
#define ANY(T) FAULT(T, stuck, (T v, int lane), get_global_id(0) % 8 == lane ? (T)(0) : v) \\
    FAULT(T, dropped, (T v, int period), get_global_id(0) % period ? v : (T)(0))
#define REAL(T, epsilon) ANY(T) FAULT(T, off, (T v, int ulps), v + v * (ulps * epsilon))
#define SINGLE(N) REAL(float##N, 0x1p-23f) \\
    FAULT(float##N, rtz, (double##N v), convert_float##N##_rtz(v)) \\
    FAULT(float##N, rtp, (double##N v), convert_float##N##_rtp(v)) \\
    FAULT(float##N, rtn, (double##N v), convert_float##N##_rtn(v)) \\
    FAULT(double##N, wide, (float##N v), convert_double##N(v))
ANY(int) ANY(uint) ANY(long) ANY(ulong) REAL(double, 0x1p-52)
SINGLE() SINGLE(2) SINGLE(3) SINGLE(4) SINGLE(8)
#define ROUNDED(mode, a, op, b) mode(wide(a) op wide(b))
#else
#define stuck(v, lane) (v)
#define dropped(v, period) (v)
#define off(v, ulps) (v)
#define ROUNDED(mode, a, op, b) ((a) op (b))
#endif
"""

ASSIGNMENT = re.compile(
    r"(?P<left>[\w.]+(?:\[[^;=]*\])*(?:\.\w+)?|\*\([^;=]*\))\s*(?P<op>[-+*]?)=(?!=)\s*(?P<right>[^;=]+);"
)


@dataclass(frozen=True)
class Statement:
    """An assignment, and the text on either side of it on its line."""

    before: str
    left: str
    op: str
    right: str
    after: str

    def with_value(self, value: str, op: str | None = None) -> str:
        return f"{self.before}{self.left} {self.op if op is None else op}= {value};{self.after}"


@dataclass(frozen=True)
class Mutant:
    launch: Path
    kind: str
    line: int
    text: str


@dataclass(frozen=True)
class Outcome:
    mutant: Mutant
    verdict: str
    is_located: bool
    hashes: list[str]
    widths: list[int]


def top_level(text: str, operators: str) -> list[int]:
    """Where these binary operators stand outside any brackets."""
    depth, found = 0, []
    for index, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        has_operand = re.search(r"(?<!\de)(?<=[\w)\].])$", text[:index].rstrip())
        if depth == 0 and character in operators and has_operand:
            found.append(index)
    return found


def last_operation(text: str) -> tuple[str, str, str] | None:
    """The operands and the operator of an expression whose last step is arithmetic."""
    if top_level(text, "?<>&|^,"):
        return None
    places = top_level(text, "+-") or top_level(text, "*/%")
    return (text[: places[-1]], text[places[-1]], text[places[-1] + 1 :]) if places else None


def past_bound(statement: Statement, chance: random.Random) -> str | None:
    computes = (
        statement.op or re.search(r"\w\(", statement.right) or last_operation(statement.right)
    )
    ulps = chance.choice([64, 256, 1024])
    return statement.with_value(f"off({statement.right}, {ulps})") if computes else None


def dropped_term(statement: Statement, chance: random.Random) -> str | None:
    period = chance.choice([1, 5, 50])
    if statement.op in ("+", "-"):
        return statement.with_value(f"dropped({statement.right}, {period})")
    match last_operation(statement.right):
        case (left, "+" | "-" as op, right):
            return statement.with_value(f"{left}{op} dropped({right}, {period})")
    return None


def wrong_rounding(statement: Statement, chance: random.Random) -> str | None:
    mode = chance.choice(["rtz", "rtp", "rtn"])
    if statement.op:
        value = f"ROUNDED({mode}, {statement.left}, {statement.op}, {statement.right})"
        return statement.with_value(value, "")
    match last_operation(statement.right):
        case (left, "+" | "-" | "*" as op, right):
            return statement.with_value(f"ROUNDED({mode}, {left}, {op}, {right})")
    return None


def stuck_lane(statement: Statement, chance: random.Random) -> str | None:
    return statement.with_value(f"stuck({statement.right}, {chance.randrange(8)})")


def stray_store(statement: Statement, chance: random.Random) -> str | None:
    """The last work-item stores a second time, a little further on."""
    if not statement.left.endswith("]") or statement.after.strip() or statement.before.strip():
        return None
    is_last = " && ".join(
        f"get_global_id({axis}) == get_global_size({axis}) - 1" for axis in (0, 1)
    )
    further = f"{statement.left[:-1]} + {chance.randint(1, 4)}]"
    stray = f"if ({is_last}) {further} = {statement.left} + 1;"
    return f"{{ {statement.with_value(statement.right)}\n#ifdef ON_DEVICE\n{stray}\n#endif\n}}"


FAULTS: list[Callable[[Statement, random.Random], str | None]] = [
    past_bound,
    dropped_term,
    wrong_rounding,
    stuck_lane,
    stray_store,
]


def source_of(launch: Path) -> Path:
    return launch.parent / str(tomllib.loads(launch.read_text())["source"])


def lines_that_run(launch: Path, refcl: str) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        coverage = Path(folder, "coverage.info")
        command = [refcl, "launch", str(launch), "--no-check", "--coverage", str(coverage)]
        subprocess.run(command, capture_output=True, check=True)
        records = coverage.read_text().split("end_of_record")
    own = "".join(it for it in records if f"{source_of(launch).name}\n" in it)
    return [int(line) for line in re.findall(r"(?m)^DA:(\d+),[1-9]", own)]


def unchanged(launch: Path) -> Mutant:
    return Mutant(launch, "none", 0, PRELUDE + source_of(launch).read_text())


def mutants_of(launch: Path, refcl: str, chance: random.Random) -> list[Mutant]:
    mutants, lines = [], source_of(launch).read_text().split("\n")
    for index in (number - 1 for number in lines_that_run(launch, refcl)):
        line = lines[index]
        found = ASSIGNMENT.search(line)
        # A loop with a faulty counter may never end, and a faulty index may crash the host.
        if not found or re.search(
            r"\b(for|while|int|size_t|constant|const)\b|//", line[: found.start()]
        ):
            continue
        statement = Statement(
            before=line[: found.start()], after=line[found.end() :], **found.groupdict()
        )
        for fault in FAULTS * DRAWS if not top_level(statement.right, ",") else []:
            if changed := fault(statement, chance):
                text = PRELUDE + "\n".join([*lines[:index], changed, *lines[index + 1 :]])
                planted = PRELUDE.count("\n") + index + 1 + 2 * (fault is stray_store)
                mutants.append(Mutant(launch, fault.__name__, planted, text))
    return list(dict.fromkeys(mutants))


def judge(mutant: Mutant, refcl: str, driver: str) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if (data := mutant.launch.parent / "data").is_dir():
            (folder / "data").symlink_to(data.resolve())
        (folder / "mutant.cl").write_text(mutant.text)
        keys = re.sub(
            r"(?m)^source = .*", 'source = "mutant.cl"', mutant.launch.read_text(), count=1
        )
        (folder / "mutant.toml").write_text(keys)
        command = [
            refcl,
            "compare",
            str(folder / "mutant.toml"),
            "--with",
            driver,
            "--locate",
            "--json",
        ]
        variables = {**os.environ, "REFCL_BUILD_OPTIONS": "-DPLANTED"}
        ran = subprocess.run(
            [*command, "--timeout", "20"], capture_output=True, check=False, env=variables
        )
    launch = json.loads(ran.stdout)["launches"][0]
    location = launch["location"] or {}
    judgements = [buffer["judgement"] for buffer in launch["buffers"] if buffer["judgement"]]
    widths = [it["widths"]["median"] for it in judgements if it["widths"]]
    is_located = mutant.line in (location.get("line"), location.get("used_at_line"))
    hashes = [buffer["hash"] for buffer in launch["buffers"]]
    return Outcome(mutant, launch["verdict"], is_located, hashes, widths)


def report(outcomes: list[Outcome], faultless: dict[Path, Outcome], is_verbose: bool) -> bool:
    """Prints the figures, and says whether they are good enough."""
    print(
        ", ".join(
            f"{count} {verdict}"
            for verdict, count in Counter(it.verdict for it in outcomes).items()
        )
    )
    changed = [
        it
        for it in outcomes
        # A stray store is illegal even if it changes no buffer.
        if it.verdict == "illegal" or it.hashes not in ([], faultless[it.mutant.launch].hashes)
    ]
    convicted = [it for it in changed if it.verdict == "illegal"]
    located = [it for it in convicted if it.is_located]
    print(f"{'fault':16}{'changed':>9}{'illegal':>9}{'located':>9}")
    for kind in [*(fault.__name__ for fault in FAULTS), "all"]:
        counts = (
            sum(kind in (it.mutant.kind, "all") for it in some)
            for some in (changed, convicted, located)
        )
        print(f"{kind:16}" + "".join(f"{count:9}" for count in counts))
    widths = [width for it in changed for width in it.widths] or [0]
    print(
        f"median width of a buffer's ranges: {statistics.median(widths):g} ULP, and at most {max(widths)}"
    )
    for it in changed if is_verbose else []:
        if it not in located:
            line = it.mutant.text.split("\n")[it.mutant.line - 1].strip()
            print(f"{it.verdict}: {it.mutant.launch.name}: {line}")
    return (
        bool(changed)
        and len(convicted) >= LEAST_CONVICTED * len(changed)
        and len(located) >= LEAST_LOCATED * len(convicted)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("refcl", help="the command")
    parser.add_argument("driver", help="as for `refcl compare --with`")
    parser.add_argument("launches", nargs="+", type=Path, help="launch files")
    parser.add_argument("--count", type=int, default=200, help="how many mutants that build to try")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list those that were missed")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    # Each kernel and each kind of fault takes its turn, so that none crowds out the rest.
    by_launch = [mutants_of(launch, options.refcl, chance) for launch in options.launches]
    queues = [
        [it for it in some if it.kind == fault.__name__] for some in by_launch for fault in FAULTS
    ]
    for queue in queues:
        chance.shuffle(queue)
    mutants = [
        queue[turn]
        for turn in range(max(map(len, queues)))
        for queue in queues
        if turn < len(queue)
    ]
    outcomes: list[Outcome] = []
    run = functools.partial(judge, refcl=options.refcl, driver=options.driver)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faultless = {it.mutant.launch: it for it in pool.map(run, map(unchanged, options.launches))}
        for launch, outcome in faultless.items():
            if outcome.verdict not in ("identical", "legal", "not_decided"):
                sys.exit(f"{launch} is {outcome.verdict} with no fault planted")
        while mutants and (wanted := options.count - len(outcomes)):
            tried, mutants = mutants[:wanted], mutants[wanted:]
            # A fault for floats does not build on a line of integers.
            outcomes += [it for it in pool.map(run, tried) if it.verdict != "not_compared"]
    is_good = report(outcomes, faultless, options.verbose)
    sys.exit(0 if is_good and len(outcomes) == options.count else 1)


if __name__ == "__main__":
    main()
