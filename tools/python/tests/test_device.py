"""Builds, findings, counts, the page and settings."""

import doctest
import json
import pickle
import re
import signal
import subprocess
import threading
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, get_type_hints

import numpy
import pytest

import refcl
from refcl import _counts

ROOT = Path(__file__).parents[3]
REDUCE = ROOT / "examples/reduce.cl"


def reduce(device: refcl.Device, options: str = "", **keywords: Any) -> refcl.Outcome:
    values, sums = numpy.arange(256, dtype=numpy.int32), numpy.zeros(4, numpy.int32)
    kernel = device.build(REDUCE, options).kernel("reduce")
    outcome = kernel.launch(
        values, sums, refcl.Local(64), global_size=256, local_size=64, **keywords
    )
    assert sums.tolist() == values.reshape(4, 64).sum(axis=1).tolist()
    return outcome


def test_the_docstring_is_true() -> None:
    failed, attempted = doctest.testmod(refcl)
    assert attempted > 0 and failed == 0


def test_the_manual_is_true(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs/python.md").read_text().replace("```", "\n```")
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    )
    assert attempted > 0 and failed == 0


def test_a_build_error_has_the_log() -> None:
    with pytest.raises(refcl.BuildError, match=r"mine\.cl:2:3: error: .*'nothing'"):
        refcl.Device().build("kernel void k() {\n  nothing;\n}", name="mine.cl")
    with pytest.raises(FileNotFoundError, match=r"missing\.cl"):
        refcl.Device().build(Path("missing.cl"))
    with pytest.raises(ValueError, match="for a file, pass Path"):
        refcl.Device().build("reduce.cl")
    with pytest.raises(refcl.Error, match="its kernels are: reduce"):
        refcl.Device().build(REDUCE).kernel("other")


def test_spirv_is_built_too(tmp_path: Path) -> None:
    bitcode, module = tmp_path / "k.bc", tmp_path / "k.spv"
    clang = ["clang-15", "-c", "-target", "spir64", "-emit-llvm", "-o", str(bitcode)]
    subprocess.run([*clang, ROOT / "examples/saxpy.cl"], check=True)
    subprocess.run(["llvm-spirv-15", bitcode, "-o", module], check=True)
    x, y = numpy.arange(4, dtype=numpy.float32), numpy.ones(4, numpy.float32)
    refcl.Device().build(module.read_bytes()).kernel("saxpy").launch(2, x, y, global_size=4)
    assert y.tolist() == [1, 3, 5, 7]


def test_a_finding_is_raised_and_is_an_object() -> None:
    with pytest.raises(
        refcl.KernelError, match=r"reduce\.cl:4:\d+: error: .*\[data-race\]"
    ) as raised:
        reduce(refcl.Device(), "-DFORGET_BARRIER")
    outcome = pickle.loads(pickle.dumps(raised.value)).outcome
    race = outcome.findings[0]
    assert (outcome.verdict, race.severity, race.kernel) == ("wrong", "error", "reduce")
    assert (race.file, race.kind, race.race_class) == (str(REDUCE), "data-race", "missing-barrier")
    assert (race.line, race.related[0].line) == (4, 9)
    assert "partial[me + reach]" in race.related[0].excerpt


def test_a_warning_is_issued_and_leaves_the_launch_right() -> None:
    same = refcl.Device().build("kernel void k(global int *a) { a[0] = 1; }").kernel("k")
    with pytest.warns(refcl.KernelWarning, match="data-race"):
        assert same.launch(numpy.zeros(1, numpy.int32), global_size=8).verdict == "right"


def test_printf_is_printed_and_kept(capsys: pytest.CaptureFixture[str]) -> None:
    source = 'kernel void k() { printf("%d;", (int)get_global_id(0)); }'
    outcome = refcl.Device().build(source).kernel("k").launch(global_size=2, global_offset=5)
    assert outcome.printed == capsys.readouterr().out == "5;6;"


def test_counts_follow_from_the_model_and_have_their_types() -> None:
    source = "kernel void k(global int *a) {\n a[get_global_id(0) * 32] = 1;\n}"
    strided = refcl.Device(counts=True).build(source).kernel("k")
    outcome = strided.launch(numpy.zeros(64 * 32, numpy.int32), global_size=64)
    counts = outcome.counts
    assert outcome.page is None and counts is not None
    # Each lane has a line of 128 bytes to itself, where one would do for all 32.
    assert counts["totals"]["transactions"] == {"actual": 64, "ideal": 2}
    for value, shape in [
        (counts, refcl.Counts),
        (counts["model"], _counts.Model),
        (counts["totals"], _counts.Totals),
        (counts["lines"][0], _counts.Line),
        (counts["accesses"][0], _counts.Access),
        (counts["advice"][0], _counts.Advice),
    ]:
        assert value.keys() == get_type_hints(shape).keys()


class Frames(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))


def test_every_launch_has_a_page_of_its_own_for_a_notebook(tmp_path: Path) -> None:
    device = refcl.Device(explain=True)
    outcome = [reduce(device, "-DFORGET_BARRIER", raises=False) for _ in range(3)][-1]
    assert outcome.page is not None
    [record] = re.findall('<script type="application/json">(.*)</script>', outcome.page.html)
    launch = json.loads(record)
    assert launch["trace"] and launch["counts"]["findings"][0]["kind"] == "data-race"
    [(tag, attributes)] = Frames(outcome._repr_html_()).tags
    outcome.page.save(tmp_path / "page.html")
    assert (tag, attributes["srcdoc"]) == ("iframe", (tmp_path / "page.html").read_text("utf-8"))


def test_a_profile_is_chosen_by_name_or_by_file(tmp_path: Path) -> None:
    (tmp_path / "small.toml").write_text("version = 2\nsub_group_size = 8\n")
    source = "kernel void k(global uint *a) { a[get_global_id(0)] = get_max_sub_group_size(); }"
    sub_groups: dict[str | Path, int] = {"wide64": 64, tmp_path / "small.toml": 8}
    for profile, size in sub_groups.items():
        device, sizes = refcl.Device(profile), numpy.zeros(128, numpy.uint32)
        device.build(source, "-cl-std=CL3.0").kernel("k").launch(sizes, global_size=128)
        assert set(sizes) == {size} == {device.profile["sub_group_size"]}


def test_keywords_win_over_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("REFCL_CHECK", "0")
    assert reduce(refcl.Device(), "-DFORGET_BARRIER").verdict == "right"
    assert reduce(refcl.Device(check=True), "-DFORGET_BARRIER", raises=False).verdict == "wrong"


def test_a_bad_setting_is_named() -> None:
    with pytest.raises(TypeError, match="did you mean 'check_nan'"):
        refcl.Device(check_nans=True)
    with pytest.raises(ValueError, match="expected a number from 1 to 1024"):
        refcl.Device(threads=0)
    with pytest.raises(ValueError, match="wide64"):
        refcl.Device("wide63")


def test_an_output_that_cannot_be_written_leaves_no_pass(tmp_path: Path) -> None:
    with pytest.raises(refcl.KernelError) as raised:
        reduce(refcl.Device(stats_json=tmp_path / "missing/counts.jsonl"))
    assert raised.value.outcome.verdict == "not decided"


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    ("body", "size"),
    [
        ("ulong n = 1; while (n) n += 1 + a[2]; a[1] = n;", 1),
        ("ulong n = get_global_id(0); while (++n) atomic_inc(a + 1);", 4096),
        ("if (get_global_id(0) == a[2] - 1) a[1] = 1;", 1 << 50),
    ],
)
def test_ctrl_c_ends_a_launch_while_other_threads_run(body: str, size: int, check: bool) -> None:
    source = f"kernel void k(global volatile int *a) {{ if (!get_global_id(0)) a[0] = 1; {body} }}"
    endless = refcl.Device(check=check).build(source).kernel("k")
    flags = numpy.zeros(3, numpy.int32)

    def interrupt_once_it_runs() -> None:
        while not flags[0]:
            threading.Event().wait(0.001)
        signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_it_runs, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless.launch(flags, global_size=size)
    signal.signal(signal.SIGINT, handler)
    assert reduce(refcl.Device()).verdict == "right"


def test_an_outcome_says_whether_it_was_checked() -> None:
    kernel = refcl.Device(check_first=1).build("kernel void k() {}").kernel("k")
    assert [kernel.launch(global_size=1).is_checked for _ in range(2)] == [True, False]
