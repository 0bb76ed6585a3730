//! The platform and its device, as the loader presents them.

use refcl_tests::client::sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU, CL_DEVICE_VERSION};
use refcl_tests::client::{Argument, Header, Range};

#[test]
fn the_device_is_an_opencl_3_gpu() {
    let device = refcl_tests::device();
    assert_ne!(device.number(CL_DEVICE_TYPE).unwrap() & CL_DEVICE_TYPE_GPU, 0);
    assert!(device.text(CL_DEVICE_VERSION).unwrap().starts_with("OpenCL 3.1 "));
}

#[test]
fn linked_objects_write_through_a_sub_buffer() {
    let context = refcl_tests::context();
    let headers = [Header { name: "next.h", text: b"uchar next(uchar);" }];
    let caller = b"#include \"next.h\"\nkernel void k(global uchar *p) { p[1] = next(p[0]); }";
    let objects = [
        context.compile(caller, "", &headers).unwrap(),
        context.compile(b"uchar next(uchar x) { return x + STEP; }", "-DSTEP=2", &[]).unwrap(),
    ];
    let kernel = context.kernel(&context.link(&objects).unwrap(), "k").unwrap();
    let whole = context.buffer(&[7; 2048]).unwrap();
    let part = context.sub_buffer(&whole, 1024, 2).unwrap();
    let range = Range { global: &[1], ..Range::default() };
    context.launch(&kernel, range, &[Argument::Buffer(&part)]).unwrap();
    assert_eq!(context.read(&whole).unwrap()[1023..1027], [7, 7, 9, 7]);
}

#[test]
fn a_row_that_is_read_through_one_argument_shows_writes_through_another() {
    let context = refcl_tests::context();
    let source = b"kernel void k(global const uchar *from, global uchar *to) {
        int row = get_global_id(0) * 64;
        for (int i = 0; i < 63; i++) to[row + i + 1] = from[row + i] + 1;
    }";
    let kernel = context.kernel(&context.build(source, "").unwrap(), "k").unwrap();
    let whole = context.buffer(&[0; 4096]).unwrap();
    let part = context.sub_buffer(&whole, 0, 4096).unwrap();
    let range = Range { global: &[64], ..Range::default() };
    context.launch(&kernel, range, &[Argument::Buffer(&part), Argument::Buffer(&whole)]).unwrap();
    assert_eq!(context.read(&whole).unwrap(), (0..64).cycle().take(4096).collect::<Vec<u8>>());
}
