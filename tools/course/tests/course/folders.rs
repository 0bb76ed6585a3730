//! A teacher's folders: what is read from them, and what is said of mistakes in them.

use refcl_course::{Course, Exercise, Folder, Grader, Lesson};

use crate::grading::{LAUNCH, MANIFEST, doubling, kernel};
use crate::{assert_has, edited};

fn refusal(changes: &[(&str, &str)]) -> String {
    let grader = Exercise::read(&doubling(changes)).and_then(|it| Grader::new(&it));
    grader.err().expect("the exercise is refused").to_string()
}

#[test]
fn a_mistake_in_the_manifest_is_named_at_its_line() {
    for (old, new, message) in [
        ("version = 1", "", ":1: error: the file needs 'version = 1'"),
        ("version = 1", "version = 2\nnew = 1", ":1: error: this refcl reads only 'version = 1'"),
        ("\n", "\nseed = 1\n", ":2: error: unknown field `seed`"),
        ("\n", "\nseeds = 0\n", ":2: error: 'seeds' must be from 1 to 100"),
        ("\n", "\nstep_limit = 0\n", ":2: error: invalid value"),
        ("\n", "\nscratch = ['tmp']\n", ": error: 'scratch' names 'tmp'"),
        ("one", "two", ":3: error: there is no launch file 'two.toml'"),
        (
            "toml'",
            "toml'\nat_most.cycles = 1",
            ":4: error: unknown variant `cycles`, expected one of `transactions`",
        ),
        (
            "toml'",
            "toml'\n[[input]]\nlaunch = 'one.toml'",
            ":5: error: 'one.toml' is an input already",
        ),
        ("[[input]]\nlaunch = 'one.toml'", "", ": error: an exercise needs an [[input]]"),
    ] {
        let manifest = edited(MANIFEST, old, new);
        assert_has(refusal(&[("exercise.toml", &manifest)]), &format!("exercise.toml{message}"));
    }
}

#[test]
fn an_exercise_that_could_not_judge_fairly_is_refused() {
    let with_reference = |body| refusal(&[("reference.cl", &kernel(body))]);
    assert_has(with_reference("out[0] = in[i];"), "[data-race]");
    assert_has(with_reference("out[i] += in[i];"), "give it 'fill = 0'");
    assert_has(with_reference("out[i] = ;"), "reference.cl:3:10: error");
    assert_has(with_reference("for (int k = 0; k < 99999; k++) out[i] = k;"), "raise 'step_limit'");
    assert_has(with_reference(""), "a kernel that does nothing would pass");
    assert_has(refusal(&[("reference.cl", "")]), "a kernel that does nothing would pass");
    assert_has(refusal(&[("starter.cl", &kernel("?"))]), "the starter must build");
    assert_has(refusal(&[("task.txt", "")]), "task.txt: error: there is no such file");
    assert_has(refusal(&[("task.txt", " \n")]), "its first line is the title");

    let expecting = edited(LAUNCH, "count = 4", "expect = [0, 2, 4, 7]");
    assert_has(refusal(&[("one.toml", &expecting)]), "out[3] is 6, but should be 7");
    let tight = format!("{MANIFEST}at_most.transactions = 3");
    assert_has(refusal(&[("exercise.toml", &tight)]), "takes 4 transactions where the budget is 3");
    let real = kernel("out[i] = in[i];").replace("int *", "float *");
    assert_has(
        refusal(&[("starter.cl", &real), ("reference.cl", &real)]),
        "out holds floating-point",
    );
}

#[test]
fn files_from_windows_read_as_clean_ones() {
    let contents = doubling(&[]).contents().unwrap().into_iter().map(|(name, bytes)| {
        (name, format!("\u{feff}\r\n{}", String::from_utf8(bytes).unwrap().replace('\n', " \r\n")))
    });
    let exercise = Exercise::read(&Folder::in_memory("double", contents)).unwrap();
    assert_eq!((&*exercise.title, &*exercise.task), ("Double", "Double\n\nDouble each number.\n"));
    assert!(Grader::new(&exercise).is_ok());
}

#[test]
fn a_course_is_the_same_on_disk_and_in_memory() {
    let on_disk = Folder::on_disk(env!("CARGO_MANIFEST_DIR").as_ref());
    let texts = |Course { lessons, exercises }| {
        let lessons = lessons.into_iter().map(|it: Lesson| (it.folder, it.name, it.text));
        let all = lessons.chain(exercises.into_iter().map(|it| (it.folder, it.name, it.task)));
        Vec::from_iter(all.map(|(folder, name, text)| (folder.contents().unwrap(), name, text)))
    };
    assert_eq!(texts(Course::read(&on_disk).unwrap()), texts(Course::shipped()));
}

#[test]
fn a_course_lists_folders_inside_it() {
    let read = |list: &str| {
        let files = doubling(&[]).contents().unwrap().into_iter();
        let manifest = ("course.toml".into(), format!("version = 1\nexercises = [{list}]").into());
        let files = files.map(|(name, bytes)| (format!("week1/double/{name}"), bytes));
        Course::read(&Folder::in_memory("mine", files.chain([manifest])))
    };
    assert_eq!(read("'./week1/double/'").unwrap().exercises[0].name, "double");
    assert_has(read("'../double'").unwrap_err(), "course.toml:2: error: '../double' is not inside");
    assert_has(read("'week1'").unwrap_err(), "is not a folder that holds exercise.toml");
    assert_has(
        read("'week1/double', 'week1/double'").unwrap_err(),
        "the name of an earlier folder",
    );
    assert_eq!(Course::read(&doubling(&[])).unwrap().exercises.len(), 1);
}

#[test]
fn a_copied_lesson_knows_which_kernel_was_edited() {
    let source = "int twice(int x) { return 2 * x; }
        kernel void flawed(global int *out) { *out = 1; }
        kernel void fixed(global int *out) { *out = twice(*out); }";
    let launch = |name| {
        format!("version = 2\nsource = 'k.cl'\nkernel = '{name}'\nglobal = 1\narguments.out = [0]")
    };
    let files = [
        ("lesson.txt", "Title".into()),
        ("k.cl", source.into()),
        ("fixed.toml", launch("fixed")),
        ("flawed.toml", launch("flawed")),
    ];
    let edited_launch = |file: &str, old, new| {
        let both = files.iter().flat_map(|(name, text): &(&str, String)| {
            let own = if *name == file { edited(text, old, new) } else { text.clone() };
            [(name.to_string(), own), (format!(".original/{name}"), text.clone())]
        });
        let lesson = Lesson::read(&Folder::in_memory("copy", both)).unwrap();
        lesson.edited_launch().map(|index| lesson.launches[index].name.clone())
    };
    assert_eq!(edited_launch("k.cl", "int twice", "// A comment.\nint twice"), None);
    assert_eq!(edited_launch("k.cl", "= 1", "= 2").unwrap(), "flawed");
    assert_eq!(edited_launch("k.cl", "2 * x", "3 * x").unwrap(), "fixed");
    assert_eq!(edited_launch("fixed.toml", "[0]", "[7]").unwrap(), "fixed");
}
