"""Fits Python's values to a kernel's parameters.

Numbers are converted by value, and refused if the type cannot hold them. Arrays are never
converted, since the kernel works on their own memory: their type must be the kernel's.
"""

import functools
import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy
from numpy.lib.format import dtype_to_descr
from numpy.typing import NDArray

from . import _native


@dataclass(frozen=True)
class Local:
    """Memory for a `local` pointer: `count` of what it points to, or bytes if that is `void`."""

    count: int


@dataclass(frozen=True, eq=False)
class Raw:
    """Passes the bytes of an array or a NumPy scalar as they are, whatever the kernel's type."""

    data: NDArray[Any] | numpy.generic


@dataclass(frozen=True, eq=False)
class Image:
    """An array as an image, in place. A 2-D one has the shape `(height, width, channels)`.

    `channels` and `channel_type` are as in `cl_image_format`, such as `"rgba"` and `"unorm_int8"`.
    """

    pixels: NDArray[Any]
    channels: str
    channel_type: str


@dataclass(frozen=True)
class Sampler:
    """A value for a `sampler_t`."""

    normalized: bool = False
    addressing: Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"] = "none"
    filter: Literal["nearest", "linear"] = "nearest"


Argument: TypeAlias = (
    NDArray[Any] | numpy.generic | complex | Sequence[float] | Local | Raw | Image | Sampler | None
)

_WANTED = {
    "numbers": "a number, or a sequence of them for a vector",
    "struct": "one NumPy record",
    "buffer": "a NumPy array, or None",
    "local": "refcl.Local(count)",
    "image": "refcl.Image(pixels, channels, channel_type)",
    "sampler": "refcl.Sampler(...)",
    "queue": "None, for the default device queue",
    "pipe": "a pipe, which only the OpenCL API can make",
}


def fit(parameter: _native.Parameter, value: Argument) -> _native.Argument:
    """Raises an error that names the parameter if the value does not fit."""
    try:
        return _fit(parameter, value)
    except (TypeError, ValueError, OverflowError) as cause:
        kind = TypeError if isinstance(cause, TypeError) else ValueError
        raise kind(f"'{parameter.type_name} {parameter.name}': {cause}") from None


def _fit(parameter: _native.Parameter, value: Argument) -> _native.Argument:
    match parameter.kind, value:
        case "queue", None:
            return _native.Argument.default_queue()
        case "buffer", None:
            return _native.Argument.null()
        case "buffer", numpy.ndarray() as array:
            memory = _memory(array)
            if parameter.type_name != "void*":
                _check_type(parameter, array.dtype, _row(array))
            return _native.Argument.buffer(memory)
        case "buffer", Raw(numpy.ndarray() as array):
            return _native.Argument.buffer(_memory(array))
        case "local", Local(count):
            return _native.Argument.local(operator.index(count) * parameter.size)
        case "image", Image(numpy.ndarray() as pixels, channels, channel_type):
            memory, header = _memory(pixels), _header(pixels.dtype, None)
            return _native.Argument.image(
                parameter, memory, pixels.shape, header, channels, channel_type
            )
        case "sampler", Sampler(normalized, addressing, filter):
            return _native.Argument.sampler(normalized, addressing, filter)
        case "numbers" | "struct", Raw(numpy.ndarray() | numpy.generic() as data):
            return _native.Argument.value(_memory(numpy.ascontiguousarray(data)).tobytes())
        case "numbers" | "struct", numpy.ndarray() | numpy.void() as record if record.dtype.names:
            _check_type(parameter, record.dtype, None)
            return _native.Argument.value(record.tobytes())
        case "numbers", numbers.Complex() | numpy.generic() | numpy.ndarray() | [*_]:
            return _native.Argument.value(_numbers(parameter, value))
    raise TypeError(f"it takes {_WANTED[parameter.kind]}, not {type(value).__name__}")


def _memory(array: NDArray[Any]) -> NDArray[numpy.uint8]:
    if array.dtype.hasobject:
        raise TypeError("the array holds Python objects")
    if not array.flags.c_contiguous:
        raise ValueError("the array has gaps or is not in C order; use numpy.ascontiguousarray")
    # A subclass, such as a masked array or a matrix, has its own ideas of these two steps.
    return numpy.asarray(array).reshape(-1).view(numpy.uint8)


def _row(array: NDArray[Any]) -> int | None:
    """How many numbers the last of several axes has."""
    if array.ndim < 2:
        return None
    return int(array.shape[-1]) * (2 if array.dtype.kind == "c" else 1)


def _header(dtype: numpy.dtype[Any], row: int | None) -> str:
    """Describes an array as a `.npy` file does. A complex number is two real ones."""
    if dtype.kind == "c":
        dtype = numpy.dtype(f"{dtype.byteorder}f{dtype.itemsize // 2}")
    elif dtype.kind == "b":
        dtype = numpy.dtype(numpy.uint8)
    shape = (1,) if row is None else (1, row)
    return ascii({"descr": dtype_to_descr(dtype), "fortran_order": False, "shape": shape})


@functools.lru_cache(maxsize=1024)
def _check_type(parameter: _native.Parameter, dtype: numpy.dtype[Any], row: int | None) -> None:
    try:
        parameter.check_array(_header(dtype, row))
    except ValueError as cause:
        advice = "convert it, or pass its bytes with refcl.Raw"
        raise TypeError(f"{cause}; {advice}") from None


def _numbers(parameter: _native.Parameter, value: object) -> bytes:
    if isinstance(value, complex | numpy.complexfloating):
        value = [value.real, value.imag]
    # NumPy's scalars keep the bits of a signalling NaN, and Python's do not.
    kind = None if isinstance(value, numpy.ndarray) else object
    given = list(numpy.array(value, dtype=kind).flat)
    if len(given) != parameter.width:
        wanted = "one number" if parameter.width == 1 else f"{parameter.width} numbers"
        raise ValueError(f"it takes {wanted}, not {len(given)}")
    dtype = numpy.dtype(parameter.component)
    stored = b"".join(_number(number, dtype) for number in given)
    # A vector of three is as large as one of four.
    return stored.ljust(parameter.size, b"\0")


def _number(number: Any, dtype: numpy.dtype[Any]) -> bytes:
    is_float = dtype.kind == "f"
    if not issubclass(type(number), (numbers.Real if is_float else numbers.Integral, numpy.bool_)):
        raise TypeError(f"{number!r} is not {'a real number' if is_float else 'an integer'}")
    try:
        if not is_float:
            return int(number).to_bytes(dtype.itemsize, "little", signed=dtype.kind == "i")
        with numpy.errstate(over="raise", under="ignore"):
            return numpy.array(number, dtype).tobytes()
    except (OverflowError, FloatingPointError):
        raise ValueError(f"{number} is outside its range") from None
