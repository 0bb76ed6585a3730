"""A cocotb testbench with refcl as its reference model. It needs Icarus Verilog.

The model is the kernel that the unit is meant to implement. Run it with `pytest`.
"""

from pathlib import Path
from typing import Any

import cocotb
import numpy
import pytest
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from numpy.typing import NDArray

import refcl

MODEL = """
kernel void float_to_half(global const float *values, global half *results) {
    size_t i = get_global_id(0);
    vstore_half_rte(values[i], i, results);
}
"""


def stimulus() -> NDArray[numpy.uint32]:
    """The bits of floats at and beside a tie in each binade near the halves', and random ones."""
    exponents = numpy.array([0, *range(98, 146), 254, 255]) << 23
    fractions = [0, 0x7FFFFF, *((3 << bit) & 0x7FFFFF for bit in range(12, 23))]
    fractions += [(1 << bit) + step for bit in range(12, 23) for step in (-1, 0, 1)]
    edges = numpy.add.outer(exponents, fractions).reshape(-1)
    others = numpy.random.default_rng(1).integers(0, 1 << 32, 1000)
    return numpy.concatenate([edges, edges | 1 << 31, others]).astype(numpy.uint32)


@cocotb.test()
async def unit_agrees_with_refcl(dut: Any) -> None:
    inputs = stimulus()
    expected = numpy.empty(inputs.size, numpy.float16)
    model = refcl.Device().build(MODEL).kernel("float_to_half")
    model.launch(inputs.view(numpy.float32), expected, global_size=inputs.size)

    Clock(dut.clock, 2).start()
    await FallingEdge(dut.clock)
    for bits, wanted in zip(inputs.tolist(), expected, strict=True):
        dut.value.value = bits
        await FallingEdge(dut.clock)
        result = numpy.uint16(int(dut.result.value))
        # OpenCL leaves the bits of a NaN open.
        are_nans = numpy.isnan(wanted) and numpy.isnan(result.view(numpy.float16))
        wanted_bits = wanted.view(numpy.uint16)
        assert are_nans or result == wanted_bits, f"{bits:08x}: {result:04x}, not {wanted_bits:04x}"


def simulate(folder: Path, **defines: int) -> None:
    """Raises `SystemExit` if the testbench fails."""
    runner, unit = get_runner("icarus"), Path(__file__).with_name("float_to_half.v")
    runner.build(sources=[unit], hdl_toplevel=unit.stem, defines=defines, build_dir=folder)
    results = runner.test(test_module=Path(__file__).stem, hdl_toplevel=unit.stem)
    assert get_results(results) == (1, 0)


def test_the_unit_is_right(tmp_path: Path) -> None:
    simulate(tmp_path)


def test_a_wrong_tie_is_caught(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(SystemExit):
        simulate(tmp_path, TIES_AWAY=1)
    # 2**-25 lies halfway between zero and the smallest half.
    assert "33000000: 0001, not 0000" in capfd.readouterr().out
