//! What passes, what fails and what is not decided, on exercises made for the purpose.

use refcl::internal::try_launches;
use refcl_course::{Exercise, Folder, Grader, MAX_SUBMISSION_BYTES, Outcome, Verdict};
use serde_json::json;

use crate::{assert_has, edited, grade, kinds};

pub const HEAD: &str = "kernel void k(global const int *in, global int *out)";
pub const MANIFEST: &str = "version = 1\n[[input]]\nlaunch = 'one.toml'\n";
pub const LAUNCH: &str = "version = 2\nsource = 'starter.cl'\nglobal = 4\nlocal = 2\n\
    [arguments]\nin = [0, 1, 2, 3]\nout = { count = 4 }\n";

/// A kernel whose body starts on line 3, and has `i` to use.
pub fn kernel(body: &str) -> String {
    format!("{HEAD} {{\nint i = get_global_id(0);\n{body}\n}}\n")
}

/// An exercise to double four numbers, with some files replaced. An empty text removes the file.
pub fn doubling(changes: &[(&str, &str)]) -> Folder {
    let (starter, reference) = (kernel(""), kernel("out[i] = 2 * in[i];"));
    let mut files = std::collections::BTreeMap::from([
        ("exercise.toml", MANIFEST),
        ("task.txt", "Double\n\nDouble each number.\n"),
        ("starter.cl", &starter),
        ("reference.cl", &reference),
        ("one.toml", LAUNCH),
    ]);
    files.extend(changes.iter().copied());
    Folder::in_memory("double", files.into_iter().filter(|it| !it.1.is_empty()))
}

fn verdict(changes: &[(&str, &str)], source: &str) -> Verdict {
    grade(&Exercise::read(&doubling(changes)).unwrap(), source)
}

#[test]
fn the_json_has_the_documented_shape() {
    let manifest = format!("{MANIFEST}at_most = {{ transactions = 4 }}");
    let verdict = verdict(&[("exercise.toml", &manifest)], &kernel("  out[i] = in[i] * in[i];"));
    let message = "out[1] is 1, but should be 2; 2 of the 4 numbers in out are wrong";
    let json = json!({
        "version": 1, "exercise": "double", "file": "mine.cl", "outcome": "failed",
        "summary": format!("line 3: {message}"),
        "problems": [{
            "severity": "error", "kind": "wrong-answer", "input": "one", "seed": null,
            "file": "mine.cl", "line": 3, "column": 3, "message": message,
            "excerpt": "  out[i] = in[i] * in[i];\n  ^~~~~~~~~~~~~~~~~~~~~~~",
            "related": [], "help": "work-item 1 wrote out[1] last, on this line",
        }],
        "inputs": [{ "name": "one", "outcome": "failed" }],
        "budgets": [{ "input": "one", "count": "transactions", "limit": 4, "actual": null }],
    });
    assert_eq!(serde_json::to_value(&verdict).unwrap(), json);
    assert_eq!(serde_json::from_value::<Verdict>(json).unwrap(), verdict);
}

#[test]
fn a_budget_may_be_spent_but_not_exceeded() {
    let manifest = format!("{MANIFEST}at_most = {{ transactions = 4 }}");
    for (body, outcome, spent) in
        [("2 * in[i]", Outcome::Passed, 4), ("in[i] + in[i]", Outcome::Failed, 6)]
    {
        let verdict =
            verdict(&[("exercise.toml", &manifest)], &kernel(&format!("out[i] = {body};")));
        assert_eq!((verdict.outcome, verdict.budgets[0].actual), (outcome, Some(spent)));
    }
}

#[test]
fn an_output_must_be_written_whatever_its_right_value() {
    for right in ["0", "0xCDCDCDCD", "0x5A5A5A5A"] {
        let reference = kernel(&format!("out[i] = {right};"));
        let lazy = kernel(&format!("if (i != 2) out[i] = {right};"));
        let expecting = edited(LAUNCH, "4 }", &format!("4, expect = {{ fill = {right} }} }}"));
        for changes in [
            &[("reference.cl", &*reference)][..],
            &[("reference.cl", ""), ("one.toml", &expecting)],
        ] {
            assert_eq!(verdict(changes, &reference).outcome, Outcome::Passed);
            assert_has(verdict(changes, &lazy).summary, "nothing writes out[2]");
        }
    }
}

#[test]
fn a_submission_reads_no_file() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/exercises/saxpy");
    let exercise = Exercise::read(&Folder::on_disk(path.as_ref())).unwrap();
    let grader = Grader::new(&exercise).unwrap();
    let whole = format!("{path}/reference.cl");
    for name in ["reference.cl", "exercises/saxpy/reference.cl", &whole] {
        let source = format!("#include \"{name}\"\n");
        let verdict = grader.grade(&format!("{path}/mine.cl"), source.as_bytes());
        assert_eq!((verdict.outcome, &*kinds(&verdict)), (Outcome::Failed, "build"));
        assert!(!verdict.to_string().contains("x[i]"));
    }
}

#[test]
fn a_submission_may_include_the_teachers_headers() {
    let launch = edited(LAUNCH, "global", "headers.'by.h' = 'by.h'\nglobal");
    let source = format!("#include \"by.h\"\n{}", kernel("out[i] = BY * in[i];"));
    let verdict = verdict(&[("one.toml", &launch), ("by.h", "#define BY 2")], &source);
    assert_eq!(verdict.outcome, Outcome::Passed);
}

#[test]
fn padding_hides_no_wrong_answer() {
    let source =
        "kernel void k(global const int *in, global int3 *out) { *out = (int3)(0, 2, 4); }";
    let launch = edited(LAUNCH, "global = 4\nlocal = 2", "global = 1");
    let reference = kernel("for (i = 0; i < 4; i++) out[i] = 2 * in[i];");
    let verdict = verdict(&[("one.toml", &launch), ("reference.cl", &reference)], source);
    assert_has(verdict.summary, "out[3]");
    assert_eq!(verdict.outcome, Outcome::Failed);
}

#[test]
fn names_signs_and_qualifiers_are_the_students() {
    let source = "kernel void other() {}
        __kernel void k(__constant uint *from, __global unsigned *restrict to) {
            to[get_global_id(0)] = from[get_global_id(0)] << 1;
        }";
    assert_eq!(verdict(&[], source).outcome, Outcome::Passed);
    assert_has(verdict(&[], &edited(source, "<< 1", "<< 2")).summary, "to[1] is 4");
}

#[test]
fn an_input_must_not_change_but_scratch_may() {
    let source = edited(&kernel("in[i] *= 2; out[i] = in[i];"), "const ", "");
    assert_has(
        verdict(&[], &source).summary,
        "in is an input and must not change, but in[1] becomes 2",
    );
    let (starter, manifest) =
        (edited(&kernel(""), "const ", ""), edited(MANIFEST, "\n", "\nscratch = ['in']\n"));
    assert_eq!(verdict(&[("starter.cl", &starter)], &source).outcome, Outcome::Failed);
    let changes = [("starter.cl", &*starter), ("exercise.toml", &manifest)];
    assert_eq!(verdict(&changes, &source).outcome, Outcome::Passed);
}

#[test]
fn a_seed_shows_an_answer_that_depends_on_the_order() {
    let launch = "version = 2\nsource = 'starter.cl'\nglobal = 256\nlocal = 32\n\
        [arguments]\nin = { range = [0, 256] }\nout = { fill = 0, count = 257 }";
    let reference = kernel("out[i] = in[i]; atomic_inc(out + 256);");
    let folder = doubling(&[("one.toml", launch), ("reference.cl", &reference)]);
    let grader = Grader::new(&Exercise::read(&folder).unwrap()).unwrap();
    let source = kernel("out[atomic_inc(out + 256)] = in[i];");
    let verdict = grader.grade("mine.cl", source.as_bytes());
    assert_eq!((&*kinds(&verdict), verdict.problems[0].seed), ("wrong-answer", Some(1)));

    let shown = grader.telling_launch(&verdict, &source);
    let results = try_launches(&[shown], None, &grader.settings()).launches.remove(0).results;
    assert_eq!(results.unwrap().complaints().len(), 1);
}

#[test]
fn a_warning_fails_only_a_strict_exercise() {
    let source = kernel("for (i = 0; i < 4; i++) out[i] = 2 * in[i];");
    let strict = edited(MANIFEST, "\n", "\nstrict = true\n");
    for (manifest, outcome) in [(MANIFEST, Outcome::Passed), (&strict, Outcome::Failed)] {
        let verdict = verdict(&[("exercise.toml", manifest)], &source);
        assert_eq!((verdict.outcome, &*kinds(&verdict)), (outcome, "data-race"));
    }
}

#[test]
fn every_input_gets_an_outcome_unless_the_kernel_is_endless() {
    let manifest = format!("{MANIFEST}[[input]]\nlaunch = 'two.toml'");
    let changes =
        [("exercise.toml", &*manifest), ("two.toml", &edited(LAUNCH, "0, 1, 2, 3", "2, 2, 0, 0"))];
    let outcomes = |body| {
        verdict(&changes, &kernel(body)).inputs.into_iter().map(|it| it.outcome).collect::<Vec<_>>()
    };
    assert_eq!(outcomes("out[i] = in[i] * in[i];"), [Some(Outcome::Failed), Some(Outcome::Passed)]);
    assert_eq!(outcomes("for (uint k = 1; k; k += 2) out[i] = k;"), [Some(Outcome::Failed), None]);
}

#[test]
fn work_that_cannot_be_counted_does_not_pass_a_budget() {
    let launch = edited(LAUNCH, "global", "options = '-cl-std=CL3.0'\nglobal");
    let manifest = format!("{MANIFEST}at_most = {{ transactions = 4 }}");
    let source = kernel(
        "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{});
        out[i] = 2 * in[i];",
    );
    let verdict = verdict(&[("one.toml", &launch), ("exercise.toml", &manifest)], &source);
    assert_eq!(
        (verdict.outcome, &*kinds(&verdict)),
        (Outcome::Undecided, "unchecked"),
        "{verdict}"
    );
}

#[test]
fn a_kernel_that_cannot_be_launched_fails() {
    let source = format!("__attribute__((reqd_work_group_size(4, 1, 1))) {}", kernel(""));
    assert_eq!(kinds(&verdict(&[], &source)), "launch");
    let undefined = format!("int twice(int);\n{}", kernel("out[i] = twice(in[i]);"));
    assert_has(verdict(&[], &undefined).summary, "twice");
}

#[test]
fn a_file_is_read_however_it_was_saved_or_else_is_not_decided() {
    let grader = Grader::new(&Exercise::read(&doubling(&[])).unwrap()).unwrap();
    let right = kernel("out[i] = 2 * in[i];");
    let windows = format!("\u{feff}// Größe\r\n{}", right.replace('\n', "\r\n"));
    for bytes in [windows.as_bytes(), &[b"// Gr\xf6\xdfe\n", right.as_bytes()].concat()] {
        assert_eq!(grader.grade("mine.cl", bytes).outcome, Outcome::Passed);
    }
    let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    let long = right + &" ".repeat(MAX_SUBMISSION_BYTES);
    for (bytes, cause) in [(&*wide, "UTF-16"), (long.as_bytes(), "over the limit of 256 KiB")] {
        let verdict = grader.grade("mine.cl", bytes);
        assert_eq!((verdict.outcome, &*kinds(&verdict)), (Outcome::Undecided, "unreadable"));
        assert_has(verdict.summary, cause);
    }
    let wrong = kernel("out[i] = 7;");
    let verdicts =
        [&wrong, &wrong.replace('\n', "\r")].map(|it| grader.grade("a.cl", it.as_bytes()));
    assert_eq!(verdicts[0], verdicts[1]);
    assert_eq!(grader.grade("mine.cl", b"").summary, "the file has no kernel");
}
