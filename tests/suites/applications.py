"""A quick part of real applications, unchanged. tests/README.md says how to run it."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.scan import InclusiveScanKernel

os.environ["DEV"] = "CL"
random = np.random.default_rng(0)
(platform,) = cl.get_platforms()
assert platform.name == "refcl", platform.name
context = cl.Context(platform.get_devices())


class PyOpenCL(unittest.TestCase):
    def setUp(self):
        self.host = random.integers(1 << 16, size=50_001, dtype=np.int32)
        self.array = cl.array.to_device(cl.CommandQueue(context), self.host)

    def test_reduce(self):
        self.assertEqual(cl.array.sum(self.array, np.int64).get(), self.host.sum())

    def test_scan(self):
        InclusiveScanKernel(context, np.int32, "a ^ b", "0")(self.array)
        np.testing.assert_array_equal(self.array.get(), np.bitwise_xor.accumulate(self.host))

    def test_filter(self):
        kept, count, _ = copy_if(self.array, "ary[i] % 3 == 0")
        np.testing.assert_array_equal(kept.get()[: count.get()], self.host[self.host % 3 == 0])

    def test_sort(self):
        sort = RadixSort(context, "int *ary", key_expr="ary[i]", sort_arg_names=["ary"])
        (ordered,), _ = sort(self.array, key_bits=16)
        np.testing.assert_array_equal(ordered.get(), np.sort(self.host))


class Tinygrad(unittest.TestCase):
    def test_a_network_learns_which_band_is_bright(self):
        from tinygrad import Context, Tensor, nn

        labels = random.integers(4, size=64, dtype=np.int32)
        bands = np.arange(12)[:, None] // 3 == labels[:, None, None, None]
        images = Tensor((random.normal(size=(64, 1, 12, 12)) + bands).astype(np.float32))
        Tensor.manual_seed(0)
        layers = [nn.Conv2d(1, 4, 3), Tensor.relu, Tensor.max_pool2d]
        layers += [lambda x: x.flatten(1), nn.Linear(100, 4)]
        optimiser = nn.optim.Adam(nn.state.get_parameters(layers), lr=0.03)
        with Context(TRAINING=1):
            for _ in range(15):
                optimiser.zero_grad()
                images.sequential(layers).sparse_categorical_crossentropy(Tensor(labels)).backward()
                optimiser.step()
        np.testing.assert_array_equal(images.sequential(layers).argmax(1).numpy(), labels)


class CLBlast(unittest.TestCase):
    def test_routines(self):
        for routine in ["xaxpy", "xdot", "xgemv", "xtrsv"]:
            with self.subTest(routine):
                output = subprocess.check_output([f"clblast_test_{routine}"], text=True)
                counts = lambda outcome: map(int, re.findall(rf"(\d+) test\(s\) {outcome}", output))
                self.assertGreater(sum(counts("passed")), 0)
                self.assertEqual(sum(counts("failed")), 0)


class Darktable(unittest.TestCase):
    def test_every_kernel_builds(self):
        with tempfile.TemporaryDirectory() as folder:
            # Installing the package would bring a whole desktop with it.
            unpack = "apt-get download -qq darktable && dpkg -x darktable_*.deb ."
            subprocess.run(unpack, shell=True, cwd=folder, check=True)
            kernels = Path(folder, "usr/share/darktable/kernels")
            sources = sorted(kernels.glob("*.cl"))
            self.assertGreater(len(sources), 30)
            for source in sources:
                with self.subTest(source.name):
                    program = cl.Program(context, source.read_bytes())
                    self.assertTrue(program.build(["-w", "-I", str(kernels)]).all_kernels())


if __name__ == "__main__":
    unittest.main()
