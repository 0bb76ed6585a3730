"""What each kind of parameter takes and refuses. NumPy gives the expected results."""

import mmap
import re
from typing import Any

import numpy
import pytest
from pyopencl import cltypes

import refcl

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; float weight; } item;
#define i get_global_id(0)
"""
ITEM = numpy.dtype([("tag", "i1"), ("weight", "f4")], align=True)
TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}


def kernel(parameters: str, body: str = "") -> refcl.Kernel:
    return refcl.Device().build(f"{PRELUDE} kernel void k({parameters}) {{ {body} }}").kernel("k")


@pytest.mark.parametrize(("name", "dtype"), TYPES.items())
def test_a_number_arrives_whole_in_an_array_of_its_type(name: str, dtype: str) -> None:
    limits: Any = (numpy.finfo if dtype[0] == "f" else numpy.iinfo)(dtype)
    store, out = (
        kernel(f"global {name} *out, {name} value", "out[i] = value;"),
        numpy.ones(2, dtype),
    )
    for value in (limits.min, limits.max):
        store.launch(out, value, global_size=2)
        assert out.tolist() == [value, value]


def test_a_slice_changes_its_own_part_of_the_array() -> None:
    data = numpy.zeros((4, 3), numpy.int32)
    kernel("global int *rows", "rows[i] = i + 1;").launch(data[1:3], global_size=6)
    assert data.tolist() == [[0, 0, 0], [1, 2, 3], [4, 5, 6], [0, 0, 0]]


def test_a_write_past_a_slice_does_not_reach_the_rest() -> None:
    data = numpy.zeros(8, numpy.int32)
    outcome = kernel("global int *a", "a[i] = 1;").launch(data[:4], global_size=8, raises=False)
    assert [(it.kind, it.count) for it in outcome.findings] == [("out-of-bounds", 4)]
    assert data.tolist() == [1, 1, 1, 1, 0, 0, 0, 0]


def test_overlapping_arrays_are_the_same_memory() -> None:
    data = numpy.zeros(65, numpy.int32)
    shift = kernel("global int *to, global int *from", "to[i] = from[i] + 1;")
    outcome = shift.launch(data[1:], data[:-1], global_size=64, raises=False)
    assert [it.kind for it in outcome.findings] == ["data-race"]
    assert shift.launch(data, data, global_size=65).verdict == "right"
    count = kernel("global int *a, global int *b", "atomic_inc(a + 1); atomic_inc(b);")
    counters = numpy.zeros(3, numpy.int32)
    count.launch(counters[:2], counters[1:], global_size=50_000)
    assert counters.tolist() == [0, 100_000, 0]


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    "body", ["a[i] = 1;", "a[0] = 1;", "atomic_inc(a);", "*(global int *)((ulong)a ^ zero) = 1;"]
)
def test_memory_that_cannot_be_written_is_not(body: str, check: bool) -> None:
    pages = numpy.frombuffer(mmap.mmap(-1, 4096, access=mmap.ACCESS_READ), numpy.int32)
    source = f"{PRELUDE} kernel void k(global int *a, int zero) {{ {body} }}"
    write = refcl.Device(check=check).build(source).kernel("k")
    outcome = write.launch(pages, 0, global_size=1024, raises=False)
    assert "forbidden-access" in [it.kind for it in outcome.findings]
    assert not pages.any()


def test_wide_vectors_are_aligned_wherever_the_host_put_the_array() -> None:
    double = kernel("global double16 *a", "a[i] *= 2;")
    for start in range(0, 16, 2):
        data = numpy.ones(64)[start:][:32]
        double.launch(data, global_size=2)
        assert data.sum() == 64


def test_vectors_structs_and_complex_numbers() -> None:
    items = numpy.array([(1, 0.5), (2, 1.5)], ITEM)
    body = "items[i].weight += extra.weight * by.z; z[i] = z[i].yx; wide[i] = more;"
    parameters = "global item *items, item extra, float3 by, global float2 *z"
    z, wide = numpy.array([1 + 2j, 3 + 4j], numpy.complex64), numpy.zeros(2, cltypes.int4)
    kernel(f"{parameters}, global int4 *wide, int4 more", body).launch(
        items, items[1], (0, 0, 2), z, wide, numpy.array((1, 2, 3, 4), cltypes.int4), global_size=2
    )
    assert items.tolist() == [(1, 3.5), (2, 4.5)]
    assert z.tolist() == [2 + 1j, 4 + 3j]
    assert wide.tolist() == [(1, 2, 3, 4)] * 2


def test_local_memory_is_counted_in_elements() -> None:
    fill = kernel("local long *scratch", "scratch[i] = 1;")
    assert fill.launch(refcl.Local(8), global_size=8).verdict == "right"
    assert fill.launch(refcl.Local(7), global_size=8, raises=False).verdict == "wrong"


def test_null_empty_void_and_raw() -> None:
    body = "out[0] = !none + bits + ((global int *)any)[0];"
    mix = kernel(
        "global int *out, global int *none, global int *empty, global void *any, int bits", body
    )
    out, raw_one = numpy.zeros(1, numpy.uint32), refcl.Raw(numpy.float32(1))
    empty = numpy.zeros(0, numpy.int32)
    mix.launch(refcl.Raw(out), None, empty, numpy.array([6], "i8"), raw_one, global_size=1)
    assert out[0] == 0x3F800007


def test_images_and_samplers() -> None:
    body = (
        "int2 at = (int2)(i, get_global_id(1)); write_imagef(to, at, read_imagef(from, s, at + 1));"
    )
    shift = kernel("read_only image2d_t from, write_only image2d_t to, sampler_t s", body)
    pixels = numpy.arange(2 * 3 * 4, dtype=numpy.uint8).reshape(2, 3, 4)
    result = numpy.zeros_like(pixels)
    images = [refcl.Image(it, "rgba", "unorm_int8") for it in (pixels, result)]
    shift.launch(*images, refcl.Sampler(addressing="clamp_to_edge"), global_size=(3, 2))
    assert result.tolist() == pixels[[1, 1]][:, [1, 2, 2]].tolist()


def test_a_kernel_enqueues_on_the_default_queue() -> None:
    source = """kernel void k(global int *a, queue_t queue) {
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{ a[get_global_id(0)] = 7; });
    }"""
    data = numpy.zeros(3, numpy.int32)
    refcl.Device().build(source, "-cl-std=CL3.0").kernel("k").launch(data, None, global_size=1)
    assert data.tolist() == [7, 7, 7]


FLOATS = numpy.zeros((4, 3), numpy.float32)


@pytest.mark.parametrize(
    ("parameter", "value", "message"),
    [
        (
            "global float *a",
            numpy.zeros(4),
            "'float* a': it holds '<f8', but the kernel takes '<f4'",
        ),
        ("global float *a", numpy.zeros(4, ">f4"), "it holds '>f4'"),
        ("global float *a", FLOATS.T, "use numpy.ascontiguousarray"),
        ("global float *a", FLOATS[::2], "use numpy.ascontiguousarray"),
        ("global float *a", [1.0], "it takes a NumPy array, or None, not list"),
        ("global float3 *a", FLOATS, "rows have 3 numbers, but the kernel's are padded to 4"),
        ("global long *a", refcl.Raw(numpy.array([None])), "holds Python objects"),
        (
            "global item *a",
            numpy.zeros(1, "i1,f4"),
            "records have 5 bytes, but the kernel's have 8",
        ),
        ("int a", 1.5, "1.5 is not an integer"),
        ("int a", 2**31, "2147483648 is outside its range"),
        ("uint a", -1, "-1 is outside its range"),
        ("float a", 1e39, "1e+39 is outside its range"),
        ("float a", "1", "not str"),
        ("float a", FLOATS, "it takes one number, not 12"),
        ("float4 a", (1, 2, 3), "it takes 4 numbers, not 3"),
        ("item a", (1, 2.0), "it takes one NumPy record, not tuple"),
        ("item a", numpy.zeros(2, ITEM), "has 8 bytes, not 16"),
        ("local int *a", 64, "it takes refcl.Local(count), not int"),
        ("local int *a", refcl.Local(-1), "'int* a'"),
        ("local int *a", refcl.Local(1 << 40), "bytes of local memory"),
        ("image2d_t a", refcl.Image(FLOATS, "rgba", "float"), "take 192 bytes, but it has 48"),
        ("image2d_t a", refcl.Image(FLOATS, "r", "unorm_int8"), "it holds '<f4'"),
        ("image2d_t a", refcl.Image(FLOATS, "red", "float"), "'red' is not one of"),
        ("image3d_t a", refcl.Image(FLOATS, "r", "float"), "it needs 3 axes"),
    ],
)
def test_what_does_not_fit_is_refused(parameter: str, value: Any, message: str) -> None:
    with pytest.raises((TypeError, ValueError, refcl.Error), match=re.escape(message)):
        kernel(parameter).launch(value, global_size=1)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"global_size": -1}, "global_size takes numbers from 0"),
        ({"global_size": 2.0}, "global_size takes one to three integers"),
        ({"global_size": (1, 1, 1, 1)}, "from 1 to 3"),
        ({"global_size": 10, "local_size": 3}, "does not divide"),
    ],
)
def test_bad_sizes_are_refused(sizes: dict[str, Any], message: str) -> None:
    with pytest.raises((TypeError, ValueError, refcl.Error), match=message):
        kernel("").launch(**sizes)


def test_a_missing_argument_shows_the_signature() -> None:
    with pytest.raises(TypeError, match=re.escape("k(int* a, float b) takes 2 arguments, not 1")):
        kernel("global int *a, float b").launch(None, global_size=1)


def test_a_vector_keeps_its_bits_and_takes_any_sequence() -> None:
    source = "kernel void k(float2 v, global float2 *out) { *out = v; }"
    kernel, out = refcl.Device().build(source).kernel("k"), numpy.zeros(2, numpy.float32)
    signalling = numpy.array([0x7F800001, 0xFFA00000], numpy.uint32)
    kernel.launch(signalling.view(numpy.float32), out, global_size=1)
    assert out.tobytes() == signalling.tobytes()
    values: list[refcl.Argument] = [range(1, 3), 1 + 2j]
    for value in values:
        kernel.launch(value, out, global_size=1)
        assert out.tolist() == [1, 2]
