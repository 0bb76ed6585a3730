//! Functions of the host that run as commands.

use std::ffi::c_void;

use refcl_tests::{context, device};

use super::raw::*;

#[repr(C)]
struct Arguments {
    addend: u8,
    /// A buffer when it is enqueued, and that buffer's bytes when it runs.
    memory: *mut c_void,
}

unsafe extern "C" fn add(arguments: *mut c_void) {
    // SAFETY: the tests pass these arguments, with a buffer of at least one byte.
    unsafe {
        let Arguments { addend, memory } = arguments.cast::<Arguments>().read();
        *memory.cast::<u8>() += addend;
    }
}

#[test]
fn a_function_gets_a_copy_of_its_arguments_with_pointers_for_buffers() {
    assert_ne!(
        device().number(CL_DEVICE_EXECUTION_CAPABILITIES).unwrap() & CL_EXEC_NATIVE_KERNEL,
        0
    );
    let context = context();
    let (queue, gate, buffer) =
        (context.queue_handle(), user_event(&context), buffer_of(&context, [40]));
    let (mut arguments, mut event) = (Arguments { addend: 2, memory: buffer }, null_mut());
    let (mut place, size) = ((&raw const arguments.memory).cast(), size_of::<Arguments>());
    ok!(clEnqueueNativeKernel(
        queue,
        Some(add),
        erased(&mut arguments),
        size,
        1,
        &buffer,
        &raw mut place,
        1,
        &gate,
        &raw mut event
    ));
    std::hint::black_box(&mut arguments).addend = 0;
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(read::<u8>(queue, buffer), 42);
    assert_eq!(command_type(event), CL_COMMAND_NATIVE_KERNEL);
    assert_eq!(arguments.memory, buffer);
}

#[test]
fn a_functions_arguments_and_lists_must_agree_with_their_sizes() {
    extern "C" fn nothing(_: *mut c_void) {}
    let context = context();
    let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 4));
    let mut slot = buffer;
    let arguments = erased(&mut slot);
    let mut place = arguments.cast_const();
    let (buffers, places) = (&raw const buffer, &raw mut place);
    let run = |arguments, size, count, buffers, places| {
        enqueue!(clEnqueueNativeKernel(
            queue,
            Some(nothing),
            arguments,
            size,
            count,
            buffers,
            places
        ))
    };
    assert_eq!(run(null_mut(), 0, 0, null(), null_mut()), CL_SUCCESS);
    assert_eq!(run(arguments, 8, 1, buffers, places), CL_SUCCESS);
    assert_eq!(run(null_mut(), 8, 0, null(), null_mut()), CL_INVALID_VALUE);
    assert_eq!(run(null_mut(), 0, 1, buffers, places), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 0, 0, null(), null_mut()), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 8, 1, null(), places), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 8, 1, buffers, null_mut()), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 8, 0, buffers, null_mut()), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 8, 0, null(), places), CL_INVALID_VALUE);
    assert_eq!(run(arguments, 8, 1, &queue, places), CL_INVALID_MEM_OBJECT);
    let no_function =
        enqueue!(clEnqueueNativeKernel(queue, None, null_mut(), 0, 0, null(), null_mut()));
    assert_eq!(no_function, CL_INVALID_VALUE);
}
