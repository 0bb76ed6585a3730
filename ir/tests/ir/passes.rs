//! What each level makes of small kernels. `INSTA_UPDATE=always` rewrites the snapshots.

use refcl_ir::passes::Level::{self, Checked, Debug, Full};

use crate::{compile, prepare};

/// Declares a test whose snapshot holds the source, then its kernel at each of the levels.
macro_rules! cases {
    ($($name:ident $levels:tt $text:literal)*) => {$(
        #[test]
        fn $name() {
            let snapshot = show($text, &$levels);
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(snapshot);
            });
        }
    )*};
}

fn show(text: &str, levels: &[Level]) -> String {
    let module = compile("test.cl", text);
    let results = levels.iter().map(|&level| format!("\n{level:?}: {}", prepare(&module, level)));
    text.trim_start().replace("\n    ", "\n") + "\n" + &results.collect::<String>()
}

cases! {
    variables_leave_memory_through_inlined_pointers [Debug, Checked] "
    void add(int *sum, int x) { *sum += x; }
    kernel void k(global int *out, int n) { int sum = n; add(&sum, 3); *out = sum; }"

    copied_structs_keep_their_pointers [Checked] "
    typedef struct { char tag; global float *data; } view;
    view advance(view v) { v.data++; return v; }
    kernel void k(global float *data) { view v = {1, data}; *advance(advance(v)).data = v.tag; }"

    copies_from_memory_are_split_only_without_checks [Checked, Full] "
    typedef struct { float x, y; int id; } point;
    kernel void k(global point *points) { point p = points[0]; p.x = -p.y; points[1] = p; }"

    unions_become_shifts_only_without_checks [Checked, Full] "
    kernel void k(global ushort *out, float x) {
        union { float f; ushort s[2]; } u = {x};
        *out = u.s[1];
    }"

    faults_and_volatile_accesses_survive [Full] "
    kernel void k(global int *in, int i) {
        int a[2], unused = in[i] / i;
        volatile int v = 1;
        a[2] = 5;
    }"

    undefined_values_stay_visible_under_checks [Checked, Full] "
    kernel void k(global int *out, int c) {
        int x, y;
        if (c) y = 1;
        if (x) {}
        *out = x * 0 + y;
    }"

    read_only_data_is_read_in_place [Full] "
    typedef struct { int a[100]; } big;
    constant int table[] = {7, 8};
    kernel void k(global int *out, big b, int i) { *out = b.a[i] + table[1]; }"

    only_exact_identities_apply [Full] "
    kernel void k(global int4 *a, global float3 *b, global uchar *c, int i, uint u, float f) {
        *a = (int4)(i + 1 + 2 - 3, i / 4, u % 8, u * 16);
        *b = (float3)(f * 1.0f, f / 8.0f, f / 3.0f);
        c[0] = c[1] < 200 ? c[1] + c[1] : 0;
    }"

    shifts_that_complete_each_other_are_a_rotation [Full] "
    kernel void k(global uint3 *out, uint x, int y) {
        *out = (uint3)(x >> 7 | x << 25, x >> 7 | x << 24, y >> 7 | y << 25);
    }"

    loops_get_no_needless_parameters [Full] "
    kernel void k(global int *data, int n) {
        int i = 0, sum = 0;
        if (n) while (++i < n) if (data[i]) sum += data[0];
        *data = sum;
    }"

    short_circuits_become_one_branch [Full] "
    kernel void k(global int *out, int x, int y) {
        bool inside = x >= 0 && y >= 0;
        if (inside && (x < 9 || y < 9)) *out = x < y ? x : y;
    }"

    a_load_is_never_speculated [Full] "
    kernel void k(global int *data, int i, int n) { if (i < n && data[i] > 0) data[0] = 1; }"

    unrolling_frees_a_private_array [Full] "
    kernel void k(global float4 *data, int n) {
        float sums[2][2] = {0};
        for (int step = 0; step < n; step++)
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++) sums[i][j] += step + 2 * i + j;
        *data = (float4)(sums[0][0], sums[0][1], sums[1][0], sums[1][1]);
    }"

    barriers_are_neither_copied_nor_merged [Full] "
    kernel void k(int c) {
        for (int i = 0; i < 2; i++) barrier(CLK_LOCAL_MEM_FENCE);
        if (c) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE);
    }"

    nested_loops_keep_their_own_headers [Full] "
    kernel void k(global int *data) {
        for (;;) {
            while (atomic_dec(data) > 0) if (data[1]) continue; else data[2] = 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }"
}

#[test]
fn a_deep_tree_of_calls_folds_from_the_bottom() {
    let doubling = |n| format!("int f{}(int x) {{ return f{n}(f{n}(x)); }}\n", n + 1);
    let functions: String = (0..16).map(doubling).collect();
    let kernel = "kernel void k(global int *out, int x) { *out = f16(x); }";
    let module =
        compile("test.cl", &format!("int f0(int x) {{ return x + 1; }}{functions}{kernel}"));
    let function = prepare(&module, Full);
    assert_eq!(function.insts.len(), 2);
    assert!(function.to_string().contains("add.i32 v1, 65536"));
}

#[test]
fn unrolling_has_one_budget_for_all_calls() {
    let text = format!(
        "void f(global int *p) {{
            int a[64];
            for (int i = 0; i < 64; i++) a[i] = p[i];
            for (int i = 0; i < 64; i++) p[i] = a[63 - i];
        }}
        kernel void k(global int *p) {{ {} }}",
        "f(p);".repeat(1000)
    );
    let size = prepare(&compile("test.cl", &text), Full).insts.len();
    assert!(size < 64_000, "{size} instructions");
}
