//! Build options in launch files and captures.

use crate::{Folder, assert_has};

fn launch_with(version: u32, options: &str) -> Folder {
    let launch = format!(
        "version = {version}\nsource = 'k.cl'\nglobal = 1\narguments.out.count = 1\noptions = {options:?}"
    );
    Folder::with(&[("k.cl", "kernel void k(global int *out) { *out = N; }"), ("k.toml", &launch)])
}

#[test]
fn options_mean_what_they_do_to_the_driver_and_survive_a_capture() {
    for (version, options, value) in [
        (2, "-D N='1'", 49),
        (2, "-DM=1\n-D \"N=3\n+ 4\"", 3),
        // Version 1 was split as by a shell.
        (1, "-D 'N=1 + 2' # a remark", 3),
        (1, "-D N='12'", 12),
    ] {
        let folder = launch_with(version, options);
        let launched = folder.refcl("launch k.toml --capture runs").expect_code(0);
        assert_eq!(launched.stdout, format!("out = [{value}]\n"), "{options}");
        let replayed = folder.refcl("launch runs/000001-k.toml").expect_code(0);
        assert_has(&replayed.stdout, "is as expected");
    }
}
