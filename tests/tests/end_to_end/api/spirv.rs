//! Programs from SPIR-V: making, specialising, linking and storing them, and the device's queries.

use std::ffi::CStr;

use refcl_tests::client::{Argument, Context, Error, Program, Range};
use refcl_tests::spirv::{assemble, compile};
use refcl_tests::{context, device};

use super::raw::*;

/// Stores `factor * 3`, where the constant `factor` has the SpecId 7 and starts as 2.
const SPECIALISED: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %factor SpecId 7
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %signature = OpTypeFunction %void %pointer
    %factor = OpSpecConstant %int 2
    %three = OpConstant %int 3
    %product = OpSpecConstantOp %int IMul %factor %three
    %k = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %out %product
    OpReturn
    OpFunctionEnd"#;

fn result_of(context: &Context, program: &Program) -> i32 {
    let (kernel, out) = (context.kernel(program, "k").unwrap(), context.buffer(&[0; 4]).unwrap());
    let range = Range { global: &[1], ..Range::default() };
    context.launch(&kernel, range, &[Argument::Buffer(&out)]).unwrap();
    i32::from_le_bytes(context.read(&out).unwrap().try_into().unwrap())
}

fn from_clang(name: &str, source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), source).unwrap();
    compile(&folder.path().join(name), "-O0")
}

#[test]
fn every_version_runs_in_either_byte_order() {
    let context = context();
    let listed = device().text(CL_DEVICE_IL_VERSION).unwrap();
    assert_eq!(listed.split(' ').count(), 7);
    for version in listed.split(' ').map(|name| name.strip_prefix("SPIR-V_").unwrap()) {
        let mut module = assemble(SPECIALISED, version);
        for _ in 0..2 {
            let program = context.build_program(context.spirv(&module, &[]).unwrap(), "").unwrap();
            assert_eq!(result_of(&context, &program), 6);
            assert_eq!(info_list!(clGetProgramInfo(program.handle(), CL_PROGRAM_IL) -> u8), module);
            module.chunks_mut(4).for_each(<[u8]>::reverse);
        }
    }
}

#[test]
fn what_is_not_a_whole_module_is_refused() {
    let (context, module) = (context(), assemble(SPECIALISED, "1.0"));
    let mut future = module.clone();
    future[5] = 7;
    let cuts = [&module[..19], &module[..26], &module[..module.len() - 4]];
    for bytes in [&b""[..], b"kernel void k() {}", &future].into_iter().chain(cuts) {
        let refusal = Error::Call { function: "clCreateProgramWithIL", code: CL_INVALID_VALUE };
        assert_eq!(context.spirv(bytes, &[]).err(), Some(refusal));
    }
}

#[test]
fn a_constant_holds_for_the_builds_after_it_is_set_and_in_their_binaries() {
    let context = context();
    let program =
        context.spirv(&assemble(SPECIALISED, "1.2"), &[(7, &5i32.to_le_bytes())]).unwrap();
    let program = context.build_program(program, "").unwrap();
    let set = |program, number, size| {
        cl!(clSetProgramSpecializationConstant(program, number, size, erased(&mut 11u64)))
    };
    assert_eq!(set(program.handle(), 8, 4), CL_INVALID_SPEC_ID);
    assert_eq!(set(program.handle(), 7, 8), CL_INVALID_VALUE);
    assert_eq!(set(new_program(&context, c""), 7, 4), CL_INVALID_PROGRAM);
    assert_eq!(set(program.handle(), 7, 4), CL_SUCCESS);
    assert_eq!(result_of(&context, &program), 15);

    let program = context.build_program(program, "").unwrap();
    let mut binary =
        vec![0u8; info!(clGetProgramInfo(program.handle(), CL_PROGRAM_BINARY_SIZES) -> usize)];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(program.handle(), CL_PROGRAM_BINARIES, 8, erased(&mut place), null_mut()));
    let loaded = context.build_program(context.binary(&binary).unwrap(), "").unwrap();
    assert_eq!(result_of(&context, &loaded), 33);
}

#[test]
fn modules_link_with_opencl_c_in_both_directions() {
    let context = context();
    let types = "typedef struct { int a; long b; char c[20]; } S; S twice(S s, int2 v);";
    let library = format!("{types} S twice(S s, int2 v) {{ s.b += s.a * v.y; return s; }}");
    let user = format!(
        "{types} kernel void k(global int *out) {{
            S s = {{3, 4}};
            *out = twice(s, (int2)(0, 2)).b * 10 + s.b;
        }}"
    );
    for (in_spirv, in_c) in [(&library, &user), (&user, &library)] {
        let module = context.spirv(&from_clang("k.cl", in_spirv), &[]).unwrap();
        let objects =
            [context.compile_program(module, "", &[]), context.compile(in_c.as_bytes(), "", &[])];
        assert_eq!(result_of(&context, &context.link(&objects.map(Result::unwrap)).unwrap()), 104);
    }
}

#[test]
fn what_two_modules_define_alike_is_one_variable() {
    let context = context();
    let shared = "template <class T> struct Count { static global T n; };
        template <class T> global T Count<T>::n = 40; void bump();";
    let objects = [
        format!("{shared} void bump() {{ Count<int>::n++; }}"),
        format!("{shared} kernel void k(global int *out) {{ bump(); *out = ++Count<int>::n; }}"),
    ]
    .map(|source| context.spirv(&from_clang("k.clcpp", &source), &[]).unwrap())
    .map(|program| context.compile_program(program, "", &[]).unwrap());
    assert_eq!(result_of(&context, &context.link(&objects).unwrap()), 42);
}

#[test]
fn the_device_lists_what_a_module_may_use() {
    const INSTRUCTION_SETS: cl_device_info = 0x12B9;
    const CAPABILITIES: cl_device_info = 0x12BB;
    const FLOAT_64: u32 = 10;
    const GEOMETRY: u32 = 2;
    let device = device().handle();
    let sets = info_list!(clGetDeviceInfo(device, INSTRUCTION_SETS) -> usize);
    // SAFETY: the query gives pointers to strings that last.
    let first = unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(sets[0])) };
    assert_eq!(first, c"OpenCL.std");
    let capabilities = info_list!(clGetDeviceInfo(device, CAPABILITIES) -> u32);
    assert!(capabilities.contains(&FLOAT_64) && !capabilities.contains(&GEOMETRY));
}

#[test]
fn the_host_reads_and_writes_a_variable_that_has_a_name_for_it() {
    let text = SPECIALISED
        .replace("%void =", "!0x00050047 %variable !6147 !2 \"v\"\n%void =")
        .replace("%three =", "%variable = OpVariable %pointer CrossWorkgroup %factor\n%three =")
        .replace("OpStore %out %product", "%held = OpLoad %int %variable\nOpStore %out %held");
    let context = context();
    let program = context.spirv(&assemble(&text, "1.0"), &[]).unwrap();
    let program = context.build_program(program, "").unwrap();
    type Transfer = unsafe extern "C" fn(
        Handle,
        Handle,
        *const std::ffi::c_char,
        u32,
        usize,
        usize,
        *mut i32,
        u32,
        usize,
        usize,
    ) -> i32;
    let transfer = |function: &CStr, name: &CStr, offset, value: &mut i32| {
        // SAFETY: both functions have this signature, and `value` has the four bytes.
        unsafe {
            let function: Transfer = std::mem::transmute(address(function));
            let queue = context.queue_handle();
            function(queue, program.handle(), name.as_ptr(), 1, 4, offset, value, 0, 0, 0)
        }
    };
    let (read, write) = (c"clEnqueueReadGlobalVariableINTEL", c"clEnqueueWriteGlobalVariableINTEL");
    let mut value = 0;
    assert_eq!((transfer(read, c"v", 0, &mut value), value), (CL_SUCCESS, 2));
    assert_eq!((transfer(write, c"v", 0, &mut 9), result_of(&context, &program)), (CL_SUCCESS, 9));
    assert_eq!(transfer(write, c"v", 1, &mut 9), CL_INVALID_VALUE);
    assert_eq!(transfer(write, c"w", 0, &mut 9), CL_INVALID_ARG_VALUE);
}
