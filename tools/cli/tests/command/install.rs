use crate::Folder;

const PLACES: &str = "--vendors vendors --prefix 'my prefix'";

fn doctor(folder: &Folder, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut command = folder.command("doctor");
    command.env("OCL_ICD_VENDORS", folder.path("vendors")).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_loader_sees_refcl_only_while_it_is_installed() {
    let folder = Folder::with(&[("vendors/other.txt", "")]);
    let (code, text) = doctor(&folder, &[]);
    assert!(code == Some(1) && text.contains("where OCL_ICD_VENDORS sends the loader"), "{text}");

    assert!(folder.command(&format!("install {PLACES}")).output().unwrap().status.success());
    let (code, text) = doctor(&folder, &[]);
    assert!(code == Some(0) && text.contains("platforms: refcl"), "{text}");

    let (code, text) = doctor(&folder, &[("REFCL_THREADS", "many")]);
    assert!(
        code == Some(1) && text.contains("problem  settings: ") && text.contains("REFCL_THREADS"),
        "{text}"
    );

    std::fs::remove_file(folder.path("my prefix/lib/refcl/librefcl_icd.so")).unwrap();
    assert!(doctor(&folder, &[]).1.contains("which is gone"));

    assert!(folder.command(&format!("uninstall {PLACES}")).output().unwrap().status.success());
    assert_eq!(folder.list("vendors", ""), ["other.txt"]);
}

#[test]
fn the_path_that_driver_prints_is_a_folder_as_every_loader_needs() {
    let folder =
        Folder::with_launch("kernel void k(global int *p) {}", "global = 1\narguments.p = [0]");
    let path = |arguments| {
        let printed =
            refcl_tests::run(folder.command(arguments).env("XDG_CACHE_HOME", folder.path("cache")));
        printed.expect_code(0).stdout.trim_end().to_owned()
    };
    let (vendors, library) = (path("driver"), path("driver --library"));
    assert_eq!(folder.read(format!("{vendors}refcl.icd")).trim_end(), library);
    let (code, text) = doctor(&folder, &[("OCL_ICD_VENDORS", &vendors)]);
    assert!(code == Some(0) && !text.contains("Khronos"), "{text}");
    let text = doctor(&folder, &[("OCL_ICD_VENDORS", &library)]).1;
    assert!(text.contains("not name a folder, which the Khronos loader needs"), "{text}");

    // It still serves where the command takes a library.
    refcl_tests::run(folder.command("compare k.toml --with").arg(&vendors)).expect_code(0);
    let named = refcl_tests::run(folder.command("driver --library").env("REFCL_DRIVER", &vendors));
    assert_eq!(named.stdout.trim_end(), library);
}

/// Links with the driver, and with no loader.
fn link(source: &str) -> Folder {
    let folder = Folder::with(&[("host.c", source)]);
    let library =
        refcl_tests::run(&mut folder.command("driver --library")).expect_code(0).stdout.clone();
    let mut compiler = std::process::Command::new("cc");
    compiler.arg(folder.path("host.c")).arg(library.trim_end()).arg("-o").arg(folder.path("host"));
    refcl_tests::run(&mut compiler).expect_code(0);
    folder
}

#[test]
fn a_c_program_linked_with_no_loader_runs_a_kernel_and_is_checked() {
    let source = include_str!("../../../../examples/c/squares.c");
    let folder = link(source);
    let mut host = std::process::Command::new(folder.path("host"));
    let ran = refcl_tests::run(host.env("OCL_ICD_VENDORS", folder.path("none")));
    assert_eq!(ran.expect_code(0).stdout, "0 1 4 9 16 25 36 49\n");

    let folder = link(&source.replace("out[i] =", "out[i / 2] ="));
    let ran = refcl_tests::run(&mut folder.command("run --check -- ./host"));
    assert!(ran.expect_code(1).stderr.contains("data-race"));
}

#[test]
fn the_library_has_every_function_of_the_core_header() {
    let header = std::fs::read_to_string("/usr/include/CL/cl.h").unwrap();
    let declared = header.lines().filter_map(|line| Some(line.split_once('(')?.0.trim_end()));
    let names = Vec::from_iter(declared.filter(|it| it.starts_with("cl") && !it.contains(' ')));
    assert!(names.len() > 100, "{names:?}");
    let declarations = names.join("(), ");
    link(&format!(
        "void {declarations}(); void *all[] = {{ {} }}; int main() {{}}",
        names.join(", ")
    ));
}
