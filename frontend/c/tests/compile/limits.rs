//! Programs that are deep, long or huge either build or get an error.

use refcl_frontend::Target;

use crate::{errors, module};

#[test]
fn the_deepest_trees_fit_the_stack() {
    const DEPTH: usize = 16_000;
    const BRACKETS: usize = 2000;
    let nested =
        |depth, open: &str, close: &str| format!("{}x{};", open.repeat(depth), close.repeat(depth));
    let shapes = [
        nested(DEPTH, "", " + x"),
        nested(DEPTH, "", " && x"),
        nested(DEPTH, "x += ", ""),
        nested(DEPTH, "x ? x : ", ""),
        nested(BRACKETS, "f(", ")"),
        nested(BRACKETS, "(", " ?: 1)"),
        nested(BRACKETS, "p[", "]"),
        nested(DEPTH, "if (x) x; else ", ""),
        nested(DEPTH, "while (x) ", ""),
    ];
    for shape in shapes {
        module(&format!("char f(char); void g(char x, char *p) {{ {shape} }}"), &Target::default());
    }
}

#[test]
fn types_have_a_greatest_depth_and_size() {
    let log = |text: &str| errors(text, &Target::default());
    let chain: String =
        (0..1000).map(|n| format!("struct s{} {{ struct s{n} inner; }};", n + 1)).collect();
    assert!(log(&format!("struct s0 {{ int x; }}; {chain}")).contains("levels deep"));
    let chain: String = (0..1000).map(|n| format!("typedef p{n} *p{};", n + 1)).collect();
    assert!(log(&format!("typedef int p0; {chain}")).contains("levels deep"));
    assert!(log("typedef int huge[1L << 40][1L << 40];").contains("larger than"));
    assert!(log("constant int far[] = {[1L << 40] = 1};").contains("the most for a variable"));
    assert!(log("constant char all[] = {[0 ... 1 << 29] = 1};").contains("a range cannot"));
}

#[test]
fn initialisers_share_their_limits() {
    let log = |text: &str| errors(text, &Target::default());
    let nested = "typedef struct { char a[9000]; } S;
        void f(void) { S all[9000] = {[0 ... 8999] = (S){.a[0 ... 8999] = 1}}; }";
    assert!(log(nested).contains("the ranges of a program cannot"));
    let sparse = "constant char a[] = {[4096] = 1}, b[] = {[(1 << 30) - 9] = 1};";
    assert!(log(sparse).contains("cannot fill more than 1 GiB"));
}
