#!/usr/bin/env python3
"""Runs the OpenCL tests of Debian's piglit package on one driver.

It fails if a test fails that piglit-known-wrong.txt does not list, or if a listed one passes.
"""

import argparse
import ast
import gzip
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

PIGLIT = Path("/usr/lib", str(sysconfig.get_config_var("MULTIARCH")), "piglit")
KNOWN_WRONG = Path(__file__).with_name("piglit-known-wrong.txt")
TIME_LIMIT_S = 120
SHOWN_LINES = 15


@dataclass(frozen=True)
class Test:
    name: str
    command: list[str]


@dataclass(frozen=True)
class Result:
    status: str
    output: str


def list_tests() -> list[Test]:
    tests = []
    for node in ElementTree.fromstring(gzip.decompress((PIGLIT / "tests/cl.xml.gz").read_bytes())):
        options = {it.attrib["name"]: ast.literal_eval(it.attrib["value"]) for it in node}
        program, *arguments = options.get("command") or ["cl-program-tester", options["filename"]]
        tests.append(Test(node.attrib["name"], [str(PIGLIT / "bin" / program), *arguments]))
    return tests


def read_known_wrong() -> set[str]:
    lines = KNOWN_WRONG.read_text().splitlines()
    return {line.partition(": ")[0] for line in lines if line and not line.startswith("#")}


def run(test: Test, environment: dict[str, str]) -> Result:
    try:
        process = subprocess.run(
            test.command,
            cwd=PIGLIT,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=TIME_LIMIT_S,
        )
    except subprocess.TimeoutExpired:
        return Result("timeout", "")
    status = "crash"
    if process.returncode >= 0:
        for line in process.stdout.splitlines():
            if line.startswith('PIGLIT: {"result"'):
                status = json.loads(line.removeprefix("PIGLIT: "))["result"]
    return Result(status, process.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", type=Path, help="the driver's library")
    parser.add_argument("word", nargs="?", default="", help="run only tests with this in the name")
    arguments = parser.parse_args()
    tests = [test for test in list_tests() if arguments.word in test.name]
    known_wrong = read_known_wrong()
    counts: Counter[str] = Counter()
    surprises = 0
    with tempfile.TemporaryDirectory() as vendors, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(vendors, "driver.icd").write_text(f"{arguments.driver.resolve(strict=True)}\n")
        environment = os.environ | {"OCL_ICD_VENDORS": f"{vendors}/", "PIGLIT_SOURCE_DIR": str(PIGLIT)}
        for test, result in zip(tests, pool.map(lambda test: run(test, environment), tests)):
            counts[result.status] += 1
            expected = {"fail"} if test.name in known_wrong else {"pass", "skip"}
            if result.status not in expected:
                surprises += 1
                print(f"{test.name}: {result.status}, not {' or '.join(sorted(expected))}")
                for line in result.output.splitlines()[-SHOWN_LINES:]:
                    print(f"    {line}")
    print(", ".join(f"{count} {status}" for status, count in counts.most_common()))
    # With a driver that does not load, every test is skipped.
    return int(surprises > 0 or counts["pass"] == 0)


if __name__ == "__main__":
    sys.exit(main())
