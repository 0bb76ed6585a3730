//! Launches that are tried in memory, as the grader and the playground try them.

use refcl::Settings;
use refcl::internal::{Refusal, Trials, try_launches};
use refcl_course::{Course, Grader};
use refcl_launch::{Description, Files};

use crate::page::records;
use crate::{Folder, assert_has};

const SOURCE: &str = "kernel void k(global int *out) { out[get_global_id(0)] += 2; }";
const LAUNCH: &str = "global = 2\n[arguments]\nout = { values = [1, 2], expect = [3, 5] }";

fn tried(source: &str, launches: &[&str]) -> Trials {
    let read = |launch: &&str| {
        let launch = format!("version = 2\nsource = 'k.cl'\n{launch}");
        let files = Files::in_memory([("k.cl", source), ("k.toml", &launch)]);
        Description::read_from(&files, "k.toml".as_ref()).unwrap()
    };
    let mut settings = Settings { threads: 1, print_findings: false, ..Settings::default() };
    settings.explain.returns_page = true;
    try_launches(&Vec::from_iter(launches.iter().map(read)), None, &settings)
}

#[test]
fn the_page_is_the_one_that_the_command_writes() {
    let Trials { launches, page } = tried(SOURCE, &[LAUNCH]);
    assert_has(&launches[0].results.as_ref().unwrap().complaints()[0], "out[1] is 4, not 5");
    let folder = Folder::with_launch(SOURCE, LAUNCH);
    folder.refcl("launch k.toml --explain page.html").expect_code(1);
    assert!(page.unwrap() == folder.read("page.html"));
}

#[test]
fn a_failed_build_has_places_and_is_on_the_page() {
    let Trials { launches, page } = tried("kernel void k() {\n  int x = y;\n}", &[LAUNCH]);
    assert!(matches!(launches[0].results, Err(Refusal::Build)));
    let place = &launches[0].diagnostics[0].place;
    assert_eq!((&*place.file, place.line, place.column), ("k.cl", 2, 11));
    assert_has(&records(&page.unwrap(), "refusal")[0].to_string(), "k.cl:2:11: error");
}

#[test]
fn a_refused_launch_stops_no_other() {
    let launches = [
        "global = 2",
        &format!("local = 100000\n{LAUNCH}"),
        &format!("device = 'x'\n{LAUNCH}"),
        LAUNCH,
    ];
    let Trials { launches, page } = tried(SOURCE, &launches);
    let texts = Vec::from_iter(launches.iter().filter_map(|it| it.refusal_text()));
    for (text, cause) in texts.iter().zip(["there is no argument", "k.toml:", "device 'x'"]) {
        assert_has(text, cause);
    }
    assert_eq!([texts.len(), records(&page.unwrap(), "results").len()], [3, 1]);
}

#[test]
fn each_launch_starts_from_fresh_variables() {
    let source = "global int calls; kernel void k(global int *out) { *out = ++calls; }";
    let launch = "options = '-cl-std=CL2.0'\nglobal = 1\n[arguments]\nout = { expect = [1] }";
    for trial in tried(source, &[launch, launch]).launches {
        assert!(trial.results.unwrap().complaints().is_empty());
    }
}

#[test]
fn an_exercise_shows_no_filler_as_a_number() {
    let course = Course::shipped();
    let exercise = course.exercises.iter().find(|it| it.name == "compact").unwrap();
    let grader = Grader::new(exercise).unwrap();
    let mut settings = grader.settings();
    settings.explain.returns_page = true;
    let launch = grader.launch(0, None, "k.cl", &exercise.starter);
    let page = try_launches(&[launch], None, &settings).page.unwrap();
    let results = records(&page, "results").remove(0);
    let buffers = results["detail"]["buffers"].as_array().unwrap();
    let mut expected = buffers.iter().filter_map(|it| it["parts"][0]["expected"].as_array());
    assert!(expected.any(|numbers| numbers[0].is_string() && numbers.last().unwrap().is_null()));
    assert_has(&results["complaints"].to_string(), "has no value, but should be");
}
