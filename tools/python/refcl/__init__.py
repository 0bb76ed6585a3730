"""An OpenCL device made purely of software, which checks kernels as it runs them.

>>> import numpy, refcl
>>> source = "kernel void scale(global int *data, int by) { data[get_global_id(0)] *= by; }"
>>> scale = refcl.Device().build(source).kernel("scale")
>>> data = numpy.array([1, 2, 3], numpy.int32)
>>> scale.launch(data, 10, global_size=3).verdict
'right'
>>> data.tolist()
[10, 20, 30]

That needs no OpenCL loader. To run PyOpenCL on refcl instead, call `select`.
"""

from . import _native
from ._arguments import Argument, Image, Local, Raw, Sampler
from ._counts import Counts
from ._device import Device, Kernel, Program
from ._errors import BuildError, Error, KernelError, KernelWarning
from ._findings import Finding, Place
from ._loader import select
from ._outcome import Outcome, Page

__version__ = _native.VERSION

__all__ = [
    "Argument",
    "BuildError",
    "Counts",
    "Device",
    "Error",
    "Finding",
    "Image",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Local",
    "Outcome",
    "Page",
    "Place",
    "Program",
    "Raw",
    "Sampler",
    "select",
]
