//! Linking, and the check that a program is complete.

use insta::assert_snapshot;
use refcl_ir::passes::Level;
use refcl_ir::{LinkError, Module, link, verify};

use crate::{compile, prepare};

fn link_pair(a: &str, b: &str) -> Result<Module, LinkError> {
    let module = link(&[&compile("a.cl", a), &compile("b.cl", b)])?;
    verify(&module).unwrap();
    module.check_complete().map(|()| module)
}

#[test]
fn symbols_resolve_by_their_linkage() {
    let module = link_pair(
        "extern constant int table[];
        int imported(void);
        inline int weak(void) { return 1; }
        static int internal(void) { return 2; }
        kernel void k(global int4 *out) { *out = (int4)(table[1], imported(), weak(), internal()); }",
        "constant int table[] = {10, 20};
        static int internal(void) { return 30; }
        int imported(void) { return internal(); }
        int weak(void) { return 40; }",
    );
    assert_snapshot!(prepare(&module.unwrap(), Level::Full), @"
    kernel k(ptr) {
    block0(v0: ptr):
        store.i32x4 v0, 20, 30, 40, 2
        return
    }
    ");
}

#[test]
fn each_file_keeps_its_own_inline_function() {
    let module = link_pair(
        "int other(void);
        inline int helper(void) { return 1; }
        kernel void k(global int2 *out) { *out = (int2)(helper(), other()); }",
        "inline int helper(void) { return 2; }
        int other(void) { return helper(); }",
    );
    assert_snapshot!(prepare(&module.unwrap(), Level::Full), @"
    kernel k(ptr) {
    block0(v0: ptr):
        store.i32x2 v0, 1, 2
        return
    }
    ");
}

#[test]
fn places_keep_their_files() {
    let module = link_pair(
        "void f(global int *); kernel void k(global int *out) { f(out); }",
        "\nvoid f(global int *out) { *out = 1; }",
    );
    let module = module.unwrap();
    let (function, source) = (prepare(&module, Level::Full), &module.source);
    let site = function.insts.last().unwrap().1.site;
    assert_eq!(source.line_text(site.span), "void f(global int *out) { *out = 1; }");
    assert_eq!((source.file_name(site.span), source.line(site.span)), ("b.cl", 2));
    let call = function.call_sites[site.inlined_at.unwrap()];
    assert_eq!(source.file_name(call.site.span), "a.cl");
    assert_eq!(module.functions[call.callee].name, "f");
}

#[test]
fn clashes_name_both_places() {
    let error = link_pair(
        "int twice(void) { return 1; }\nint other(int);\nint f(void) { return other(1); }",
        "int twice(void) { return 2; }\nint other(float x) { return x; }",
    );
    assert_snapshot!(error.unwrap_err(), @"
    b.cl:1:5: error: 'twice' is already defined at a.cl:1:5
    b.cl:2:5: error: 'other' is declared with another type at a.cl:2:5
    ");
}

#[test]
fn only_imports_that_a_kernel_reaches_are_missing() {
    let error = link_pair(
        "int f(void); kernel void k(global int *out) { *out = f(); }",
        "extern constant int n; int g(void), h(void);
        int f(void) { return g() + g() + n; }
        int unused(void) { return h(); }",
    );
    assert_snapshot!(error.unwrap_err(), @"
    b.cl:2:30: error: function 'g' is called but never defined
    b.cl:2:42: error: variable 'n' is used but never defined
    ");
}

#[test]
fn recursion_is_found_across_modules() {
    let error = link_pair(
        "void g(void); void f(void) { g(); } kernel void k() { f(); }",
        "void f(void); void g(void) { f(); }",
    );
    assert_snapshot!(error.unwrap_err(), @"
    b.cl:1:30: error: this call in 'g' makes 'f' recursive, which OpenCL does not allow
    ");
}

#[test]
fn a_kernel_too_large_to_inline_is_refused() {
    let doubling = |n| format!("void f{}(void) {{ f{n}(); f{n}(); }}\n", n + 1);
    let functions: String = (0..80).map(doubling).collect();
    let text = format!("void f0(void) {{}}\n{functions}kernel void k() {{ f80(); }}");
    let error = compile("a.cl", &text).check_complete().unwrap_err().to_string();
    assert!(error.starts_with("a.cl:82:13: error: kernel 'k' is too large"), "{error}");
}

#[test]
fn modules_that_round_differently_are_refused() {
    let (nearest, mut truncating) = (compile("a.cl", ""), compile("b.cl", ""));
    truncating.float_mode.double.rounding = refcl_builtins::types::Rounding::TowardZero;
    let error = link(&[&nearest, &truncating]).unwrap_err().to_string();
    assert!(error.ends_with("devices that round differently"), "{error}");
}
