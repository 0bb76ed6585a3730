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
        nested(DEPTH, "for (;;) ", ""),
        nested(DEPTH, "- ", ""),
        nested(DEPTH, "(float)", ""),
        nested(DEPTH, "sizeof ", ""),
        nested(BRACKETS, "(char){", "}"),
        nested(BRACKETS / 2, "({", ";})"),
        nested(BRACKETS / 2, "sizeof(char[1 + sizeof ", "])"),
        nested(BRACKETS / 3, "sizeof(struct { char c[1 + sizeof ", "]; })"),
        format!("char y = {}x{};", "{".repeat(BRACKETS), "}".repeat(BRACKETS)),
        format!("static constant int y = 1{};", " + t[0]".repeat(DEPTH)),
        format!("list{};", "->next".repeat(DEPTH)),
    ];
    let prelude = format!(
        "char f(char); constant int t[] = {{1}}; struct L {{ {} struct L *next; {} }};",
        "struct {".repeat(16),
        "};".repeat(16)
    );
    let compile_all = move || {
        for shape in shapes {
            let text = format!("{prelude} void g(char x, char *p, struct L *list) {{ {shape} }}");
            let text = format!("// options: -Wno-nonportable -Wno-unused\n{text}");
            module(&text, &Target::default());
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(compile_all).unwrap().join().unwrap();
}

#[test]
fn types_have_a_greatest_depth_and_size() {
    let log = |text: &str| errors(text, &Target::default());
    let chain: String =
        (0..1000).map(|n| format!("struct s{} {{ struct s{n} inner; }};", n + 1)).collect();
    assert!(log(&format!("struct s0 {{ int x; }}; {chain}")).contains("levels deep"));
    let chain: String = (0..1000).map(|n| format!("typedef p{n} *p{};", n + 1)).collect();
    assert!(log(&format!("typedef int p0; {chain}")).contains("levels deep"));
    let unnamed = format!("struct {{ {} int x; {} }} s;", "union {".repeat(17), "};".repeat(17));
    assert!(log(&format!("void f(void) {{ {unnamed} s.x; }}")).contains("the limit of 16"));
    assert!(log("typedef int huge[1L << 40][1L << 40];").contains("larger than"));
    assert!(log("constant int far[] = {[1L << 40] = 1};").contains("the most for a variable"));
    assert!(log("constant char all[] = {[0 ... 1 << 29] = 1};").contains("a range cannot"));
}

#[test]
fn suggestions_stop_when_they_would_take_too_long() {
    const NAMES: usize = 20_000;
    let members: String = (0..NAMES).map(|n| format!("int member_number_{n};")).collect();
    let uses: String = (0..NAMES).map(|n| format!("p->membre_number_{n};")).collect();
    let text = format!("struct S {{ {members} }}; void f(struct S *p) {{ {uses} }}");
    let log = errors(&text, &Target::default());
    assert!(log.contains("'membre_number_0'; did you mean 'member_number_0'?"));
    assert!(log.contains("no member named 'membre_number_99'\n"));

    let long = "x".repeat(1 << 20);
    let log = errors(&format!("int f(int {long}a) {{ return {long}b; }}"), &Target::default());
    assert!(!log.contains("did you mean"));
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
