//! The shipped exercises can be passed, in more ways than one, and their references do what the tasks
//! say.

use std::collections::HashMap;
use std::fs;

use refcl::internal::{Results, try_launches};
use refcl_course::{Course, Folder, Grader, Outcome};
use refcl_launch::{Binding, Storage, Value};

use crate::{exercise, grade, kinds};

#[test]
fn every_folder_is_in_the_course() {
    let Course { lessons, exercises } = Course::shipped();
    let files = Folder::shipped().contents().unwrap();
    let count = |mark| files.iter().filter(|it| it.0.ends_with(mark)).count();
    assert_eq!([count("/lesson.txt"), count("/task.txt")], [lessons.len(), exercises.len()]);
    assert!(exercises.len() >= 12);
}

#[test]
fn every_reference_passes_without_a_warning() {
    for mut exercise in Course::shipped().exercises {
        exercise.seeds = 5;
        let verdict = grade(&exercise, exercise.reference.as_ref().unwrap());
        assert!(verdict.outcome == Outcome::Passed && verdict.problems.is_empty(), "{verdict}");
    }
}

#[test]
fn every_starter_fails_as_its_task_says() {
    for exercise in Course::shipped().exercises {
        let kind = match &*exercise.name {
            "saxpy" | "grayscale" | "compact" | "matmul" => "unwritten",
            "blur" | "life" | "scan" => "wrong-answer",
            "reverse" | "dot-product" | "histogram" => "data-race",
            _ => "budget",
        };
        let verdict = grade(&exercise, &exercise.starter);
        assert_eq!(verdict.outcome, Outcome::Failed, "{}", exercise.name);
        assert!(kinds(&verdict).starts_with(kind), "{}: {verdict}", exercise.name);
    }
}

/// Each file is called `EXERCISE.HOW.cl`.
#[test]
fn other_right_solutions_pass() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/course/solutions");
    let mut unsolved = Vec::from_iter(Course::shipped().exercises.into_iter().map(|it| it.name));
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let file = entry.file_name().into_string().unwrap();
        let name = file.split('.').next().unwrap();
        let verdict = grade(&exercise(name), &fs::read_to_string(entry.path()).unwrap());
        assert_eq!(verdict.outcome, Outcome::Passed, "{file}: {verdict}");
        unsolved.retain(|it| it != name);
    }
    assert_eq!(unsolved, [""; 0]);
}

#[test]
fn the_references_agree_with_plain_rust() {
    for exercise in Course::shipped().exercises {
        let (grader, source) =
            (Grader::new(&exercise).unwrap(), exercise.reference.as_ref().unwrap());
        for (index, input) in exercise.inputs.iter().enumerate() {
            let description = grader.launch(index, None, "reference.cl", source);
            let trial = try_launches(&[description], None, &grader.settings()).launches.remove(0);
            let Results { launch, storages, .. } = trial.results.unwrap();
            let [before, after] = [&launch.storages, &storages].map(|storages| {
                Numbers::from_iter(
                    launch.arguments.iter().map(|it| (&*it.name, numbers(it, storages))),
                )
            });
            let mut right = before.clone();
            right.extend(answers(&exercise.name, &before));
            for (name, actual) in after {
                let is_near = actual.iter().zip(&right[name]).all(|(a, b)| (a - b).abs() < 1e-5);
                let place = format!("{name} of {} on {}", exercise.name, input.name);
                assert!(is_near && actual.len() == right[name].len(), "{place}");
            }
        }
    }
}

/// The numbers in each argument.
type Numbers<'a> = HashMap<&'a str, Vec<f64>>;

fn numbers(argument: &Binding, storages: &[Storage]) -> Vec<f64> {
    let bytes = match &argument.value {
        Value::Memory(memory) => memory.bytes(storages),
        Value::Bytes(bytes) => bytes,
        other => panic!("no exercise has {other:?}"),
    };
    argument.element.slots(bytes.len()).map(|slot| slot.read(bytes).to_f64()).collect()
}

/// What each task asks for, as loops on one processor.
fn answers(exercise: &str, given: &Numbers) -> Vec<(&'static str, Vec<f64>)> {
    let size = |name: &str| given[name][0] as usize;
    let each =
        |count: usize, element: &dyn Fn(usize) -> f64| Vec::from_iter((0..count).map(element));
    let product = |rows, inner, columns| {
        let term = |i: usize, k| {
            given["A"][i / columns * inner + k] * given["B"][k * columns + i % columns]
        };
        each(rows * columns, &|i| (0..inner).map(|k| term(i, k)).sum())
    };
    let input = given.get("in").map_or(&[][..], Vec::as_slice);
    let n = input.len();
    let answer = match exercise {
        "saxpy" => ("y", each(size("n"), &|i| given["a"][0] * given["x"][i] + given["y"][i])),
        "grayscale" => {
            let gray = |rgb: &[f64]| ((77. * rgb[0] + 150. * rgb[1] + 29. * rgb[2]) / 256.).floor();
            ("gray", given["pixels"].chunks(4).map(gray).collect())
        }
        "grid-stride" => ("out", input.iter().map(|it| it * it).collect()),
        "even-odd" => {
            let round = |i: usize, x: u32| [x * 3 + 1, (x << 1) ^ (x >> 3)][i % 2];
            let rounds = |i| (0..8).fold(given["data"][i] as u32, |x, _| round(i, x)).into();
            ("data", each(size("n"), &rounds))
        }
        "reverse" => {
            ("data", given["data"].chunks(64).flat_map(|it| it.iter().rev()).copied().collect())
        }
        "blur" => {
            let padded = [&input[..1], input, &input[n - 1..]].concat();
            ("out", padded.windows(3).map(|it| it.iter().sum::<f64>() / 3.).collect())
        }
        "life" => ("next", next_generation(&given["board"], size("width"), size("height"))),
        "window-sum" => {
            ("out", each(n, &|i| input[i.saturating_sub(4)..n.min(i + 5)].iter().sum()))
        }
        "transpose" => {
            ("out", each(n, &|i| input[i % size("height") * size("width") + i / size("height")]))
        }
        "group-sum" => ("sums", input.chunks(128).map(|it| it.iter().sum()).collect()),
        "dot-product" => {
            ("total", vec![given["a"].iter().zip(&given["b"]).map(|(a, b)| a * b).sum()])
        }
        "histogram" => {
            let count = |bin| given["values"].iter().filter(|&&it| it as usize >> 4 == bin).count();
            ("bins", each(16, &|bin| count(bin) as f64))
        }
        "scan" => ("out", each(n, &|i| input[i - i % 64..=i].iter().sum())),
        "compact" => {
            let kept = Vec::from_iter(input.iter().copied().filter(|&it| it > 0.));
            let out = [&kept, &given["out"][kept.len()..]].concat();
            return vec![("out", out), ("count", vec![kept.len() as f64])];
        }
        "matmul" => ("C", product(size("M"), size("K"), size("N"))),
        "tiled-matmul" => ("C", product(size("N"), size("N"), size("N"))),
        other => panic!("the exercise {other} needs its answer here"),
    };
    vec![answer]
}

/// Each live cell adds itself to the counts of its neighbours.
fn next_generation(board: &[f64], width: usize, height: usize) -> Vec<f64> {
    let mut counts = vec![0; board.len()];
    for cell in (0..board.len()).filter(|&cell| board[cell] == 1.) {
        let around = |at: usize, size: usize| [at + size - 1, at, at + 1].map(|it| it % size);
        for y in around(cell / width, height) {
            let row = around(cell % width, width).map(|x| y * width + x);
            row.into_iter().filter(|&other| other != cell).for_each(|other| counts[other] += 1);
        }
    }
    let lives = |(count, &cell): (i32, &f64)| count == 3 || count == 2 && cell == 1.;
    counts.into_iter().zip(board).map(lives).map(f64::from).collect()
}
