"""Runs a quick part of real applications under `--check`. Each must have exactly its known errors.

Usage: REFCL=path/to/refcl python3 findings.py
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

OPENMM = """
import openmm
system, force = openmm.System(), openmm.NonbondedForce()
force.setNonbondedMethod(force.PME)
for index in range(64):
    system.addParticle(16)
    force.addParticle(0.2 * (-1) ** index, 0.3, 0.5)
system.addForce(force)
integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.001)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions([openmm.Vec3(i % 4, i // 4 % 4, i // 16) / 2 for i in range(64)])
integrator.step(2)
context.getState(getEnergy=True)
"""

REIKNA = """
import numpy
from reikna import cluda, fft
thread = cluda.ocl_api().Thread.create()
for shape in [(1024,), (100,), (32, 64)]:
    array = thread.to_device(numpy.ones(shape, numpy.complex64))
    fft.FFT(array).compile(thread)(array, array)
    assert abs(array.get().flat[0] - array.size) < 0.01
"""

OPENCV = """
import cv2, numpy
image = cv2.UMat(numpy.random.default_rng(0).integers(256, size=(96, 128), dtype=numpy.uint8))
for result in [cv2.medianBlur(image, 3), cv2.pyrDown(image), cv2.pyrUp(image)]:
    result.get()
"""

LIGHTGBM = """
import lightgbm, numpy
rows = numpy.random.default_rng(0).normal(size=(3000, 12))
options = dict(device="gpu", max_bin=255, num_leaves=4, verbose=-1)
lightgbm.train(options, lightgbm.Dataset(rows, rows[:, 0] + rows[:, 1] * rows[:, 2]), 2)
"""


class Errors(unittest.TestCase):
    def errors(self, script):
        """The kernel and the class or kind of each error. A run that checks nothing fails."""
        with tempfile.TemporaryDirectory() as home:
            report = Path(home, "report.jsonl")
            command = [os.environ["REFCL"], "run", "--check", "--report", report]
            # With a home of their own, the programs find no cache of compiled kernels.
            run = subprocess.run(
                [*command, "--", sys.executable, "-c", script],
                env={**os.environ, "HOME": home},
                capture_output=True,
                text=True,
                check=False,
            )
            findings = [json.loads(line) for line in report.read_text().splitlines() if line.strip()]
        errors = {
            (it["kernel"], it.get("class", it["kind"]))
            for it in findings
            if it["severity"] != "warning"
        }
        self.assertNotIn("Traceback", run.stderr)
        self.assertEqual(run.returncode, 1 if errors else 0, run.stderr)
        return errors

    def test_openmm_has_none(self):
        self.assertEqual(self.errors(OPENMM), set())

    def test_transforms_in_place_have_none(self):
        self.assertEqual(self.errors(REIKNA), set())

    def test_opencv_reads_past_a_buffer(self):
        self.assertEqual(self.errors(OPENCV), {("pyrUp_cols2", "out-of-bounds")})

    def test_lightgbm_lacks_a_barrier(self):
        self.assertEqual(self.errors(LIGHTGBM), {("histogram256", "missing-barrier")})


if __name__ == "__main__":
    unittest.main()
