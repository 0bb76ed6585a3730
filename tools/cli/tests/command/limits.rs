//! Goes past each limit of `docs/limits.md`, under a cap on memory.

use std::process::Command;

use crate::{Folder, REFCL, assert_has};

/// The address space that the command may take, the compiler's stacks included.
const CAP_KIB: usize = 2 << 20;

#[track_caller]
fn assert_refused(folder: &Folder, message: &str) {
    let script = format!("ulimit -v {CAP_KIB} && exec \"$0\" launch k.toml");
    let mut command = Command::new("sh");
    command.args(["-c", &script, REFCL]).current_dir(folder.path("")).env("REFCL_THREADS", "2");
    let finished = refcl_tests::run(&mut command);
    assert!(matches!(finished.status.code(), Some(1 | 2)), "{}", finished.stderr);
    assert_has(&finished.stderr, message);
}

fn launch_of(definitions: &str, body: &str) -> Folder {
    let source = format!("{definitions}\nkernel void k(global int *out) {{ {body} }}");
    Folder::with_launch(&source, "global = 64\nlocal = 64\narguments.out = { count = 64 }")
}

/// Definitions from 1 to `count`, in which `$N` is the number and `$M` the one before.
fn chain(count: usize, link: &str) -> String {
    let link = |n: usize| link.replace("$N", &n.to_string()).replace("$M", &(n - 1).to_string());
    (1..=count).map(link).collect()
}

#[test]
fn source_size() {
    for name in ["k.cl", "big.h"] {
        let folder = launch_of("#include \"big.h\"", "");
        std::fs::File::create(folder.path(name)).unwrap().set_len(8 << 30).unwrap();
        assert_refused(&folder, "the limit of 64 MiB");
    }
}

#[test]
fn nesting() {
    let brackets = format!("*out = {}1{};", "(".repeat(3000), ")".repeat(3000));
    assert_refused(&launch_of("", &brackets), "brackets nest deeper than the limit of 2048");
    let sum = format!("*out = 1{};", " + 1".repeat(20_000));
    assert_refused(&launch_of("", &sum), "the code nests deeper than the limit of 16384");
}

#[test]
fn macro_expansion() {
    let doubling = chain(40, "#define M$N M$M M$M\n");
    assert_refused(&launch_of(&format!("#define M0 ;\n{doubling}"), "M40"), "4194304 tokens");
    assert_refused(&launch_of(&format!("#define M0\n{doubling}"), "M40"), "16777216 tokens");
}

#[test]
fn include_depth() {
    assert_refused(&launch_of("#include \"k.cl\"", ""), "nests deeper than the limit of 200");
}

#[test]
fn inlining() {
    let doubling = chain(60, "int f$N(int x) { return f$M(x) * f$M(x + 1); }\n");
    let definitions = format!("int f0(int x) {{ return x * x; }}\n{doubling}");
    assert_refused(&launch_of(&definitions, "*out = f60(*out);"), "instructions and values");
}

#[test]
fn private_and_local_memory() {
    let using = |array| launch_of("", &format!("{array}; a[out[0]] = 1; out[0] = a[out[1]];"));
    assert_refused(&using("char a[1L << 31]"), "the most for a variable");
    assert_refused(&using("char a[20 << 20]"), "private memory for a work-group; the limit is");
    assert_refused(&using("local char a[1 << 17]"), "bytes of local memory; the limit is 65536");
}

#[test]
fn global_memory() {
    let source = "kernel void k(global char *a, global char *b, global char *c) {}";
    let with_sizes = |size: u64| {
        let buffers = ["a", "b", "c"].map(|name| format!("{name} = {{ size = {size} }}\n"));
        Folder::with_launch(source, &format!("global = 1\n[arguments]\n{}", buffers.concat()))
    };
    assert_refused(&with_sizes(1 << 31), "over the device's limit of 1073741824");
    assert_refused(&with_sizes(1 << 30), "the host cannot provide");
}

#[test]
fn data_files() {
    let folder = Folder::with_launch(
        "kernel void k(global char *a) {}",
        "global = 1\narguments.a = 'a.npy'",
    );
    std::fs::File::create(folder.path("a.npy")).unwrap().set_len(8 << 30).unwrap();
    assert_refused(&folder, "a.npy: it is over the device's limit");
    folder.write("a.npy", [&b"\x93NUMPY\x01\x00\x00\x10"[..], &[b'('; 4096]].concat());
    assert_refused(&folder, "a.npy: its header is over the limit");
}

#[test]
fn printf_output() {
    let body = "for (int i = 0; i < 20; i++) printf(\"%16000d\", i);";
    assert_refused(&launch_of("", body), "has printed the 16777216 bytes that it may");
}
