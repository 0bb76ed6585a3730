"""An ordinary PyOpenCL suite. It runs on any device, and `pytest --refcl` checks its kernels too."""

from pathlib import Path

import numpy
import pyopencl
import pyopencl.array
import pytest
from numpy.typing import NDArray

SOURCE = Path(__file__).parents[1] / "reduce.cl"


@pytest.fixture(scope="session")
def queue() -> pyopencl.CommandQueue:
    return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))


def group_sums(
    queue: pyopencl.CommandQueue, values: NDArray[numpy.int32], group: int, options: str = ""
) -> NDArray[numpy.int32]:
    # The directive makes findings name the file.
    source = f'#line 1 "{SOURCE.name}"\n{SOURCE.read_text()}'
    reduce = pyopencl.Program(queue.context, source).build(options).reduce
    given = pyopencl.array.to_device(queue, values)
    sums = pyopencl.array.empty(queue, values.size // group, numpy.int32)
    partial = pyopencl.LocalMemory(group * values.itemsize)
    reduce(queue, values.shape, (group,), given.data, sums.data, partial)
    return sums.get()


@pytest.mark.parametrize("group", [1, 8, 64, 256])
def test_each_group_adds_up_its_share(queue: pyopencl.CommandQueue, group: int) -> None:
    values = numpy.random.default_rng(group).integers(-1000, 1000, 1024, dtype=numpy.int32)
    expected = values.reshape(-1, group).sum(axis=1)
    assert group_sums(queue, values, group).tolist() == expected.tolist()


def test_pyopencls_own_kernels_are_checked_too(queue: pyopencl.CommandQueue) -> None:
    values = pyopencl.array.arange(queue, 100, dtype=numpy.float32)
    assert (2 * values + 1).get().tolist() == list(range(1, 200, 2))


# Remove the marker to see the race fail this test, although its sums are right.
@pytest.mark.refcl_allow("data-race", kernel="reduce")
def test_one_sub_group_gets_away_without_barriers(queue: pyopencl.CommandQueue) -> None:
    values = numpy.arange(16, dtype=numpy.int32)
    assert group_sums(queue, values, 8, "-DFORGET_BARRIER").tolist() == [28, 92]
