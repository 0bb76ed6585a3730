//! The mistakes that students make fail, for the right reason and at the right line.

use refcl_course::Outcome;

use crate::{edited, exercise, grade};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// An exercise, some text of its reference and what takes its place, then the kind of the first
/// problem and a part of what the student is shown of it.
#[rustfmt::skip]
const MISTAKES: &[[&str; 5]] = &[
    ["saxpy", "if (i < n)", "", "out-of-bounds", "on input 'uneven'"],
    ["saxpy", "i < n", "i <= n", "out-of-bounds", "work-item 100"],
    ["saxpy", "i < n", "i < n - 1", "unwritten", "nothing writes y[7], which should be 96"],
    ["saxpy", "get_global_id", "get_local_id", "data-race", "y[i] = a * x[i] + y[i];"],
    ["saxpy", " + y[i]", "", "wrong-answer", "y[0] is 2"],
    ["saxpy", "y[i];", "y[i]", "build", "mine.cl:4:"],
    ["saxpy", "float a", "int a", "signature", "parameter 3 is 'int a', but must be 'float a'"],
    ["saxpy", ", int n) {", ") { int n = 8;", "signature", "'saxpy' has 3 parameters, but is given 4"],
    ["saxpy", "void saxpy", "void axpy", "signature", "has no kernel 'saxpy', only axpy"],
    ["saxpy", "kernel void", "void", "signature", "kernel void saxpy(global const float *x, global float *y, float a, int n)"],
    ["grayscale", "row * width", "row * height", "unwritten", "on input 'wide'"],
    ["grayscale", " && row < height", "", "out-of-bounds", "on input 'wide'"],
    ["grid-stride", "i += items", "i += get_local_size(0)", "budget", "372 transactions"],
    ["grid-stride", "i += items", "i + items", "step-limit", "mine.cl:3:"],
    ["even-odd", "id < n / 2", "id <= n / 2", "out-of-bounds", "data[i] = stir"],
    ["reverse", BARRIER, "", "data-race", "tile[63 - id]"],
    ["reverse", "LOCAL_MEM", "GLOBAL_MEM", "data-race", "CLK_LOCAL_MEM_FENCE"],
    ["reverse", "63 - id", "64 - id", "out-of-bounds", "tile[64 - id]"],
    ["reverse", "local int tile", "int tile", "uninitialized", "tile"],
    ["blur", "max(i - 1, 0)", "i - 1", "out-of-bounds", "work-item 0"],
    ["blur", "/ 3", "* (1 / 3)", "wrong-answer", "out[0] is 0"],
    ["blur", "/ 3", "* 0.33f", "wrong-answer", "out[0] is 1.98"],
    ["life", "(x + dx + width)", "(x + dx)", "out-of-bounds", "neighbours += board"],
    ["life", "= -self", "= 0", "wrong-answer", "next["],
    ["window-sum", "int first", "if (i >= n) return;\nint first", "barrier-divergence", "on input 'uneven'"],
    ["window-sum", "k < GROUP + 2 * RADIUS", "k < GROUP", "uninitialized", "tile"],
    ["transpose", "TILE + 1", "TILE", "budget", "2112 passes of local memory where the budget is 300; this line takes 2048"],
    ["transpose", "= tile[x][y]", "= tile[y][x]", "uninitialized", "tile"],
    ["group-sum", "barrier(CLK_LOCAL_MEM_FENCE);\n        if (id < busy)", "if (id < busy) barrier(CLK_LOCAL_MEM_FENCE);\nif (id < busy)", "barrier-divergence", "mine.cl:8:"],
    ["group-sum", "barrier(", "if (busy >= 32) barrier(", "data-race", "partial[id] +="],
    ["group-sum", "busy > 0", "busy > 1", "wrong-answer", "sums[0] is 4096, but should be 8256"],
    ["group-sum", "] = partial[0]", "] += partial[0]", "uninitialized", "sums"],
    ["dot-product", "atomic_add(total, partial[0])", "*total += partial[0]", "data-race", "on input 'uneven'"],
    ["dot-product", "if (id == 0)\n        atomic_add(total, partial[0])", "atomic_add(total, sum)", "budget", "512 turns of global atomics"],
    ["histogram", "counts[id] = 0", "", "uninitialized", "counts"],
    ["histogram", "atomic_inc(&counts[values[i] / 16])", "counts[values[i] / 16]++", "data-race", "counts"],
    ["histogram", "atomic_inc(&counts", "atomic_inc(&bins", "budget", "atomic_inc(&bins"],
    ["scan", "id >= distance", "id > distance", "wrong-answer", "out[1] is 1, but should be 2"],
    ["scan", ": 0;\n        barrier(CLK_LOCAL_MEM_FENCE);", ": 0;", "data-race", "totals[id] += before"],
    ["scan", "distance = 1", "distance = 0", "step-limit", "mine.cl:7:"],
    ["compact", "kept[id] - 1", "kept[id]", "unwritten", "nothing writes out[0], which should be 5"],
    ["compact", "if (id == GROUP - 1)", "if (id == GROUP - 1 && kept[id] > 0)", "unwritten", "nothing writes count[0], which should be 0"],
    ["compact", "if (id == GROUP - 1)", "if (id == 7) out[id] = 0;\nif (id == GROUP - 1)", "wrong-answer", "out[7] should be left alone"],
    ["matmul", "B[k * N + column]", "B[k * K + column]", "wrong-answer", "on input 'wide'"],
    ["matmul", "float sum = 0", "float sum", "uninitialized", "sum"],
    ["matmul", "float sum = 0", "int sum = 0", "wrong-answer", "on input 'wide'"],
    ["tiled-matmul", "[k][x];\n        barrier(CLK_LOCAL_MEM_FENCE);", "[k][x];", "data-race", "on input 'four-tiles'"],
    ["tiled-matmul", "k++", "", "step-limit", "mine.cl:12:"],
    ["tiled-matmul", "from_b[k][x]", "from_b[x][k]", "wrong-answer", "work-item (0, 0) wrote C[0] last"],
];

#[test]
fn each_mistake_is_named() {
    let misjudged = MISTAKES.iter().filter_map(|&[name, old, new, kind, shown]| {
        let exercise = exercise(name);
        let verdict = grade(&exercise, &edited(exercise.reference.as_ref().unwrap(), old, new));
        let is_named = verdict.problems.first().is_some_and(|problem| {
            problem.kind.to_string() == kind && problem.to_string().contains(shown)
        });
        let report = format!("{name} with {new:?} should be {kind} with {shown:?}:\n{verdict}");
        (verdict.outcome != Outcome::Failed || !is_named).then_some(report)
    });
    let misjudged = Vec::from_iter(misjudged);
    assert!(misjudged.is_empty(), "{}", misjudged.join("\n"));
}
