//! What the host is told about kernels, and what the linker is told about functions.

use refcl_frontend::Target;
use refcl_ir::{KernelInfo, Linkage};

use crate::module;

fn kernel(text: &str) -> KernelInfo {
    let module = module(text, &Target::default());
    module.functions.values().find_map(|function| function.kernel.clone()).unwrap()
}

#[test]
fn parameters_have_their_written_types_and_their_pointees_qualifiers() {
    let kernel = kernel(
        "typedef float real; struct pair { int a, b; }; enum mode { FAST };
         kernel void k(const unsigned int a, constant real *b, global volatile struct pair *restrict c,
                       local const uchar4 d[], enum mode e, write_only image2d_t f) {}",
    );
    let found: Vec<_> = (kernel.parameters.iter())
        .map(|it| (it.type_name.as_str(), it.is_const, it.is_volatile, it.is_restrict))
        .collect();
    let expected = [
        ("uint", false, false, false),
        ("real*", true, false, false),
        ("struct pair*", false, true, true),
        ("uchar4*", true, false, false),
        ("enum mode", false, false, false),
        ("image2d_t", false, false, false),
    ];
    assert_eq!(found, expected);
}

#[test]
fn attributes_come_from_every_declaration() {
    let kernel = kernel(
        "kernel void k(void) __attribute__((reqd_work_group_size(2 * 4, 1, 1)));
         __attribute__((vec_type_hint(unsigned))) kernel void k(void) {}",
    );
    assert_eq!(kernel.required_group_size, Some([8, 1, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,1,1) vec_type_hint(uint)");
}

#[test]
fn groups_are_uniform_before_2_0_or_on_request() {
    let is_uniform =
        |options| kernel(&format!("// options: {options}\nkernel void k() {{}}")).uniform_groups;
    assert!(is_uniform(""));
    assert!(!is_uniform("-cl-std=CL2.0"));
    assert!(is_uniform("-cl-std=CL2.0 -cl-uniform-work-group-size"));
}

#[test]
fn functions_have_linkage_and_distinct_symbols() {
    let text = "void unused(void); void called(void);
        static void hidden(void) {} inline void weak(void) { called(); }
        __attribute__((overloadable)) void f(global int *p) {}
        __attribute__((overloadable)) void f(local int *p) {}";
    let module = module(text, &Target::default());
    let found: Vec<_> =
        module.functions.values().map(|it| (it.symbol.as_str(), it.linkage)).collect();
    let expected = [
        ("hidden", Linkage::Internal),
        ("weak", Linkage::Weak),
        ("f(global int *)", Linkage::Exported),
        ("f(local int *)", Linkage::Exported),
        ("called", Linkage::Imported),
    ];
    assert_eq!(found, expected);
}
