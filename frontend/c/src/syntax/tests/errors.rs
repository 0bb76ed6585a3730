use super::{headlines, log};

#[test]
fn each_mistake_gives_one_message() {
    let statements = [
        ("x = 1\nx = 2;", "2:6: error: expected ';' after the expression"),
        ("int a\nint b;", "2:6: error: expected ';' after the declaration"),
        ("break", "2:6: error: expected ';' after the statement"),
        ("x\ny = 2;", "2:2: error: expected ';' after the expression"),
        ("int a = 1 + ;", "2:13: error: expected an expression"),
        ("if (x { x = 1; }", "2:6: error: expected ')'"),
        ("if (x y z) { x = 1; } else x = 2;", "2:7: error: expected ')'"),
        ("x = a[1;", "2:8: error: expected ']'"),
        ("g(1 2);", "2:5: error: expected ')'"),
        (
            "for (int i = 0, i < 2; i++) { break; }",
            "2:19: error: expected ';' after the declaration",
        ),
        (
            "flaot a; flaot b = (flaot)a;",
            "2:1: error: unknown type name 'flaot'; did you mean 'float'?",
        ),
        ("flaot *p = 0;", "2:1: error: unknown type name 'flaot'; did you mean 'float'?"),
        ("x = (flaot *)p;", "2:6: error: unknown type name 'flaot'; did you mean 'float'?"),
        ("x = uint + 1;", "2:5: error: 'uint' is a type, and cannot be used as a value"),
        ("int 3;", "2:5: error: expected a name"),
        ("int a[] = { {1}, {2 3}, {4} };", "2:21: error: expected ',' or '}'"),
        ("else x = 1;", "2:1: error: 'else' without an 'if' before it"),
        ("x = 1 @ 2;", "2:7: error: stray '@' in the program"),
        ("x = 1.0q;", "2:5: error: invalid suffix 'q' on a floating constant"),
        ("long float a;", "2:1: error: these words do not name one type"),
        ("const a = 1;", "2:7: warning: the declaration has no type, so it is 'int'"),
        ("done:", "3:1: warning: a label should be followed by a statement"),
    ];
    for (text, expected) in statements {
        assert_eq!(headlines(&log(&format!("void f(int x) {{\n{text}\n}}"))), [expected]);
    }
    let files = [
        (
            "struct s { int a; }\nkernel void k() {}",
            "1:20: error: expected ';' after the declaration",
        ),
        ("void f() { {\n}\nvoid g() {}", "2:2: error: expected '}' before the next function"),
        ("void f() { if (1) {", "1:20: error: expected '}'"),
        ("void f() {} }", "1:13: error: this '}' closes nothing"),
        ("void f() { } return; return; }", "1:14: error: expected a declaration"),
        ("typedef int[2] T; T a;", "1:12: error: expected a name"),
        ("kernel void k(global real *a) { real b; }", "1:22: error: unknown type name 'real'"),
    ];
    for (text, expected) in files {
        assert_eq!(headlines(&log(text)), [expected]);
    }
}

#[test]
fn independent_mistakes_are_all_reported() {
    let text =
        "struct s { int 1; int b };\nvoid f(foo a, bar b) {\nif (1 2) {\nint c d;\n}\nreturn )\n}";
    let log = log(text);
    let lines: Vec<_> = headlines(&log).iter().map(|line| &line[..1]).collect();
    assert_eq!(lines, ["1", "1", "2", "2", "3", "4", "6"], "{log}");
}

#[test]
fn the_log_marks_the_line_and_the_macro() {
    let expected = "\
b.cl:7:14: error: invalid digit '9' in an octal constant
\t/*é*/int a= BAD(1);
\t            ^~~~~~
test.cl:1:20: note: in expansion of macro 'BAD'
#define BAD(x) x + 09
                   ^~
";
    assert_eq!(log("#define BAD(x) x + 09\n#line 7 \"b.cl\"\n\t/*é*/int a= BAD(1);"), expected);
}

#[test]
fn the_log_stays_short() {
    assert!(log(&format!("{0} @ {0}", "int a;".repeat(1000))).len() < 400);
    let log = log(&"int 1;\n".repeat(1000));
    assert_eq!(headlines(&log).len(), 100);
    assert!(log.ends_with("only the first 100 errors are shown\n"));
}

#[test]
fn type_checking_goes_on_and_adds_nothing_about_skipped_code() {
    let text = "\
typedef struct { int a b; } pair;
int broken(int a int b) { return a; }
kernel void k(global pair *p) {
    int x y = 1;
    flaot z = 2;
    if (x y) { p->a = x + y + z + broken(1, 2); }
    p->b = missing;
}";
    let log =
        crate::compile(super::source(text), &[], &Default::default(), &Default::default()).log;
    let lines: Vec<_> = headlines(&log).iter().map(|line| &line[..1]).collect();
    assert_eq!(lines, ["1", "2", "4", "5", "6", "7"], "{log}");
}
