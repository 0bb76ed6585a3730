//! What the checks say of a host program's calls and handles.

use std::process::Command;

use refcl_tests::client::Handle;

#[test]
#[ignore = "a host program for the test below"]
fn careless_program() {
    let context = refcl_tests::selected_device().context().unwrap();
    context.buffer(&[]).unwrap_err();
    let released = context.buffer(&[0]).unwrap().handle();
    #[allow(unsafe_code)]
    // SAFETY: this is the function's signature, and refcl never frees what a handle points to.
    unsafe {
        let library = context.device().api().library();
        library.get::<unsafe extern "C" fn(Handle) -> i32>("clRetainMemObject").unwrap()(released);
    }
    std::mem::forget([context.buffer(&[0]).unwrap(), context.buffer(&[0]).unwrap()]);
}

fn headlines(check: &str) -> Vec<String> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "mistakes::careless_program"]).env("REFCL_CHECK", check);
    let stderr = refcl_tests::run_on_driver(&mut command).expect_code(0).stderr;
    stderr.lines().filter_map(|line| Some(line.strip_prefix("refcl: ")?.into())).collect()
}

#[test]
fn mistakes_are_reported_only_with_checks_on() {
    let expected = [
        "warning: clCreateBuffer fails with CL_INVALID_BUFFER_SIZE: an allocation must have",
        "error: the handle of a released memory object is used again [released-object]",
        "warning: clRetainMemObject fails with CL_INVALID_MEM_OBJECT: the memory object has been",
        "warning: 2 memory objects are never released [leak]",
    ];
    let found = headlines("1");
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    assert!(found.iter().zip(expected).all(|(line, start)| line.starts_with(start)), "{found:#?}");
    assert_eq!(headlines("0"), [""; 0]);
}
