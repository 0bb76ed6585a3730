//! Making contexts, asking about them, and hearing of their end.

use std::ffi::c_void;
use std::sync::Mutex;

use refcl_tests::{context, device};

use super::raw::*;

fn from_type(properties: &[isize], kind: cl_device_type, data: Handle) -> Result<Handle, cl_int> {
    let (properties, mut code) =
        (if properties.is_empty() { null() } else { properties.as_ptr() }, 1);
    let made = direct!(clCreateContextFromType(properties, kind, None, data, &raw mut code));
    assert_eq!(made.is_null(), code != CL_SUCCESS);
    if code == CL_SUCCESS { Ok(made) } else { Err(code) }
}

#[test]
fn a_context_made_from_a_type_has_the_device_and_keeps_its_properties() {
    let given = [CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_PLATFORM, platform() as isize, 0];
    for properties in [&given[..], &given[2..], &[0], &[]] {
        let context = from_type(properties, CL_DEVICE_TYPE_GPU, null_mut()).unwrap();
        assert_eq!(info!(clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES) -> cl_uint), 1);
        let devices = info_list!(clGetContextInfo(context, CL_CONTEXT_DEVICES) -> Handle);
        assert_eq!(devices, [device().handle()]);
        let kept = info_list!(clGetContextInfo(context, CL_CONTEXT_PROPERTIES) -> isize);
        assert_eq!(kept, properties);
    }
}

#[test]
fn a_context_needs_a_type_that_some_device_has_and_sound_properties() {
    let (name, platform, device) = (CL_CONTEXT_PLATFORM, platform() as isize, device().handle());
    let of_type = |kind| from_type(&[name, platform, 0], kind, null_mut());
    assert_eq!(of_type(CL_DEVICE_TYPE_CUSTOM), Err(CL_DEVICE_NOT_FOUND));
    assert_eq!(of_type(0), Err(CL_INVALID_DEVICE_TYPE));
    let with = |properties: &[isize]| from_type(properties, CL_DEVICE_TYPE_ALL, null_mut());
    assert_eq!(with(&[name, device as isize, 0]), Err(CL_INVALID_PLATFORM));
    assert_eq!(with(&[name, platform, name, platform, 0]), Err(CL_INVALID_PROPERTY));
    assert_eq!(with(&[UNKNOWN as isize, 1, 0]), Err(CL_INVALID_PROPERTY));
    let data_without_a_callback = from_type(&[], CL_DEVICE_TYPE_ALL, erased(&mut 0));
    assert_eq!(data_without_a_callback, Err(CL_INVALID_VALUE));
}

#[test]
fn a_query_needs_a_context_a_known_name_and_room() {
    let (context, name) = (context(), CL_CONTEXT_DEVICES);
    assert_eq!(ask!(clGetContextInfo(context.queue_handle(), name)), CL_INVALID_CONTEXT);
    assert_eq!(ask!(clGetContextInfo(context.handle(), UNKNOWN)), CL_INVALID_VALUE);
    assert_eq!(cramped!(clGetContextInfo(context.handle(), name)), CL_INVALID_VALUE);
}

#[test]
fn destructors_run_newest_first_once_the_contexts_objects_are_gone() {
    static CALLS: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());
    extern "C" fn note(context: Handle, tag: *mut c_void) {
        CALLS.lock().unwrap().push((context.addr(), tag.addr()));
    }
    let context = from_type(&[], CL_DEVICE_TYPE_DEFAULT, null_mut()).unwrap();
    let buffer = make!(clCreateBuffer(context, 0, 4, null_mut())).unwrap();
    let register = |context, callback, tag| {
        cl!(clSetContextDestructorCallback(
            context,
            callback,
            std::ptr::without_provenance_mut(tag)
        ))
    };
    assert_eq!([1, 2].map(|tag| register(context, Some(note), tag)), [CL_SUCCESS; 2]);
    assert_eq!(register(context, None, 0), CL_INVALID_VALUE);
    assert_eq!(register(buffer, Some(note), 3), CL_INVALID_CONTEXT);
    ok!(clReleaseContext(context));
    assert_eq!(*CALLS.lock().unwrap(), []);
    ok!(clReleaseMemObject(buffer));
    assert_eq!(*CALLS.lock().unwrap(), [(context.addr(), 2), (context.addr(), 1)]);
}
