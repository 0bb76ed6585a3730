"""`pytest --refcl`, on small suites that run in processes of their own."""

import subprocess
import sys
from pathlib import Path

import pytest

CONFTEST = '''
import numpy, pyopencl, pytest

queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
kernels = pyopencl.Program(queue.context, """
kernel void good(global int *a) { a[get_global_id(0)] = 1; }
kernel void racy(global int *a) { a[0] = get_global_id(0); }
kernel void same(global int *a) { a[0] = 1; }
kernel void slow(global int *a) { uint n = 1; for (int i = 0; i < 200000; i++) n *= n + 3; a[99] = n; }
""").build().all_kernels()

def launch(name, waits=True, after=None):
    buffer = pyopencl.Buffer(queue.context, pyopencl.mem_flags.READ_WRITE, 32)
    [kernel] = [it for it in kernels if it.function_name == name]
    event = kernel(queue, (8,), None, buffer, wait_for=after)
    if waits:
        event.wait()
'''

MIXED = """
import subprocess, sys, numpy, pytest, refcl
from conftest import launch

def test_good(): launch("good")
def test_racy(): launch("racy")
def test_racy_again(): launch("racy")
def test_only_warns(): launch("same")
def test_never_waits(): launch("slow", waits=False)
def test_after_that(): launch("good")
def test_in_a_child(): subprocess.run([sys.executable, "-c", "import conftest; conftest.launch('racy')"])
def test_fails_anyway(): launch("racy"); assert 1 == 2

def test_in_the_module():
    kernel = refcl.Device().build("kernel void k(global int *a) { a[1] = 1; }").kernel("k")
    kernel.launch(numpy.zeros(1, numpy.int32), global_size=1, raises=False)

@pytest.mark.xfail
def test_expected_to_fail_otherwise(): launch("racy"); assert False

@pytest.mark.refcl_allow("data-race", kernel="ra*")
def test_allowed(): launch("racy")

@pytest.mark.refcl_allow("out-of-bounds")
def test_allowed_another_kind(): launch("racy")

@pytest.mark.refcl_allow("data-race", kernel="good")
def test_allowed_another_kernel(): launch("racy")

@pytest.mark.refcl_allow("race")
def test_misspelt(): pass

@pytest.fixture
def untidy():
    yield
    launch("racy")

def test_teardown(untidy): pass
"""

FAILED = {
    "racy",
    "racy_again",
    "never_waits",
    "in_a_child",
    "fails_anyway",
    "in_the_module",
    "expected_to_fail_otherwise",
    "allowed_another_kind",
    "allowed_another_kernel",
}


@pytest.fixture
def suite(pytester: pytest.Pytester) -> pytest.Pytester:
    pytester.makeconftest(CONFTEST)
    return pytester


def one_test(suite: pytest.Pytester, *kernels: str) -> None:
    launches = "; ".join(f"launch('{kernel}')" for kernel in kernels)
    suite.makepyfile(test_it=f"from conftest import launch\ndef test_it(): {launches or 'pass'}")


def named(result: pytest.RunResult, outcome: str) -> set[str]:
    lines = [line for line in result.outlines if line.startswith(f"{outcome} ")]
    return {line.split()[1].partition("::test_")[2] for line in lines}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_finding_fails_the_test_that_caused_it(suite: pytest.Pytester, workers: str) -> None:
    suite.makepyfile(MIXED)
    result = suite.runpytest_subprocess("--refcl", "--strict-markers", "-n", workers)
    assert named(result, "FAILED") == FAILED
    assert named(result, "ERROR") == {"misspelt", "teardown"}
    result.assert_outcomes(passed=5, failed=len(FAILED), errors=2)
    result.stdout.fnmatch_lines(["*_ test_racy _*", "*: error: * [[]data-race]", "*a[[]0] = get_*"])
    result.stdout.fnmatch_lines(["*assert 1 == 2", "*- refcl -*", "*[[]data-race]"])
    result.stdout.fnmatch_lines(["*= refcl =*", "*: warning: *", "launches: 14; kernels: 5; *"])


def test_it_is_idle_unless_asked(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("""
        import os, sys, pytest
        @pytest.mark.refcl_allow("data-race")
        def test_it():
            assert "refcl" not in sys.modules
            assert not [name for name in os.environ if name.startswith(("REFCL_", "OCL_"))]
    """)
    pytester.runpytest_subprocess("--strict-markers").assert_outcomes(passed=1)


def test_a_baseline_accepts_only_what_it_has(suite: pytest.Pytester) -> None:
    flags = ["--refcl", "--refcl-baseline=known.jsonl"]
    one_test(suite, "racy")
    suite.runpytest_subprocess(*flags).stderr.fnmatch_lines(["*--refcl-update-baseline writes one"])
    assert suite.runpytest_subprocess(*flags, "--refcl-update-baseline", "-n1").ret == 0
    result = suite.runpytest_subprocess(*flags)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*findings: 1 in the baseline"])
    one_test(suite, "racy", "slow")
    result = suite.runpytest_subprocess(*flags)
    result.assert_outcomes(failed=1)
    assert "[out-of-bounds]" in result.stdout.str() and "kernel 'racy'" not in result.stdout.str()


def test_strict_fails_on_a_warning_on_the_chosen_device(suite: pytest.Pytester) -> None:
    suite.makepyfile("""
        from conftest import launch, queue
        def test_warns(): launch("same")
        def test_device(): assert queue.device.version.startswith("OpenCL 3.0")
    """)
    result = suite.runpytest_subprocess("--refcl", "--refcl-strict", "--refcl-device=opencl30")
    assert named(result, "FAILED") == {"warns"}


def test_a_session_that_checked_nothing_does_not_pass(suite: pytest.Pytester) -> None:
    one_test(suite)
    result = suite.runpytest_subprocess("--refcl", "-n1")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["not decided: nothing was checked*"])
    assert suite.runpytest_subprocess("--refcl", "--refcl-allow-empty").ret == 0


def test_a_finding_outside_any_test_fails_the_session(suite: pytest.Pytester) -> None:
    suite.makepyfile("from conftest import launch\nlaunch('racy')\ndef test_it(): pass")
    result = suite.runpytest_subprocess("--refcl")
    result.assert_outcomes(passed=1)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*fail the session:", "*[[]data-race]"])


def test_a_launch_that_is_left_is_not_blamed_on_a_later_test(suite: pytest.Pytester) -> None:
    suite.makepyfile("""
        import pyopencl, pytest_refcl.watch
        from conftest import launch, queue
        pytest_refcl.watch.LONGEST_WAIT_SECONDS = 0.1
        gate = pyopencl.UserEvent(queue.context)
        def test_leaves(): launch("racy", waits=False, after=[gate])
        def test_later(): gate.set_status(0); queue.finish()
    """)
    result = suite.runpytest_subprocess("--refcl")
    result.assert_outcomes(passed=2, errors=1)
    assert named(result, "ERROR") == {"leaves"}
    result.stdout.fnmatch_lines(["*never finished*", "*fail the session:", "*[[]data-race]"])


def test_a_session_counts_in_a_run_of_the_command(suite: pytest.Pytester) -> None:
    one_test(suite, "good", "same")
    command = [str(Path(sys.executable).with_name("refcl")), "run", "--check", "--"]
    result = subprocess.run(
        [*command, sys.executable, "-m", "pytest", "--refcl"], capture_output=True, check=True
    )
    assert b"refcl: 2 launches of 2 kernels" in result.stderr
    assert b"in kernel 'same'" in result.stderr


def test_a_tests_marker_does_not_cover_a_shared_fixture(suite: pytest.Pytester) -> None:
    source = """
        import pytest
        from conftest import launch
        {}
        @pytest.fixture(scope="module")
        def shared():
            launch("racy")
            yield
            launch("racy")
        @pytest.mark.refcl_allow("data-race")
        def test_owner(shared): pass
        @pytest.mark.refcl_allow("data-race")
        def test_unrelated(): launch("racy")
    """
    suite.makepyfile(source.format(""))
    result = suite.runpytest_subprocess("--refcl")
    assert named(result, "ERROR") == {"owner", "unrelated"}
    result.stdout.fnmatch_lines(["In the fixture 'shared', of the whole module:"] * 2)
    suite.makepyfile(source.format("pytestmark = pytest.mark.refcl_allow('data-race')"))
    assert suite.runpytest_subprocess("--refcl").ret == 0


def test_a_report_that_another_plugin_drops_still_fails_the_session(suite: pytest.Pytester) -> None:
    one_test(suite, "racy")
    suite.makepyfile(
        forgiving="""
        import pytest
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_logreport(report): report.outcome = "passed"
        @pytest.hookimpl(wrapper=True)
        def pytest_runtestloop(session):
            yield
            session.testsfailed = 0
    """
    )
    result = suite.runpytest_subprocess("--refcl", "-p", "forgiving")
    result.assert_outcomes(passed=1)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*failed a test once*", "*[[]data-race]"])


def test_a_test_that_clears_variables_is_still_heard(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(
        kernels=CONFTEST,
        test_it="""
        import os, numpy, pytest, refcl
        from unittest import mock
        def test_driver(monkeypatch):
            for name in [it for it in os.environ if it.startswith("REFCL_")]:
                monkeypatch.delenv(name)
            import kernels
            kernels.launch("racy")
        @mock.patch.dict(os.environ, clear=True)
        def test_module():
            kernel = refcl.Device().build("kernel void k(global int *a) { a[1] = 1; }").kernel("k")
            kernel.launch(numpy.zeros(1, numpy.int32), global_size=1, raises=False)
        def test_select():
            with pytest.raises(refcl.Error, match="pytest --refcl has set REFCL_CHECK"):
                refcl.select(check=False)
    """,
    )
    assert named(pytester.runpytest_subprocess("--refcl"), "FAILED") == {"driver", "module"}


def test_it_tells_of_unchecked_launches_and_of_late_findings(
    suite: pytest.Pytester, monkeypatch: pytest.MonkeyPatch
) -> None:
    suite.makepyfile("""
        import atexit
        from conftest import launch
        def test_it(): launch("good"); launch("same"); atexit.register(launch, "racy")
    """)
    monkeypatch.setenv("REFCL_KERNEL", "good,racy")
    result = suite.runpytest_subprocess("--refcl")
    result.stdout.fnmatch_lines(["launches: 2, 1 of them checked;*"])
    result.stderr.fnmatch_lines(["*after pytest's verdict:", "*[[]data-race]"])
    assert suite.runpytest_subprocess("--refcl", "--setup-only").ret == 0
