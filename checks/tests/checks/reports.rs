//! The report file, what is made from it, and what is kept out of it.

use std::fs;

use insta::assert_snapshot;
use refcl::{Finding, KernelFilter, Kind, Range, Settings, Suppressions};
use refcl_checks::{Report, Severity};
use serde_json::{Value, json};

use crate::{checking, findings, kinds, words};

const FAULTY: &str = "\
kernel void k(global int *out) {
    out[0] = 1;
    out[1] = get_global_id(0);
    out[2] = 2;
}";

fn run(settings: Settings) -> Vec<Finding> {
    findings(settings, FAULTY, Range::new(&[3]).with_local(&[3]), &[words(2)])
}

fn report_of_two_launches() -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    for _ in 0..2 {
        run(Settings { reports: vec![file.path().into()], ..checking() });
    }
    fs::read_to_string(file).unwrap()
}

#[test]
fn each_launch_appends_a_line_for_each_finding() {
    let text = report_of_two_launches();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 6);
    assert_eq!(lines[..3], lines[3..]);
    let mut first = lines[0].clone();
    assert_eq!(first["process"].take(), std::process::id());
    assert_snapshot!(format!("{first:#}"));
}

#[test]
fn the_summary_adds_up_the_launches() {
    let report = Report::parse(&report_of_two_launches().replace('\n', "\r\n")).unwrap();
    assert!(report.has(Severity::Error));
    assert_snapshot!(report.summary());
    assert_eq!(Report::parse("").unwrap().summary(), "refcl: no findings\n");
}

#[test]
fn sarif_has_a_rule_and_a_place_for_each_finding() {
    let report = Report::parse(&report_of_two_launches().replace("test.cl", "my #1.cl")).unwrap();
    let log: Value = serde_json::from_str(&report.to_sarif("host".as_ref())).unwrap();
    let (rules, results) = (&log["runs"][0]["tool"]["driver"]["rules"], &log["runs"][0]["results"]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(results[1]["ruleId"], "out-of-bounds");
    assert!(rules.as_array().unwrap().iter().any(|rule| rule["id"] == results[1]["ruleId"]));
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"], json!({ "uri": "my%20%231.cl" }));
    assert_eq!(place["region"]["startLine"], 4);
    assert!(results[1]["message"]["text"].as_str().unwrap().contains(r"out\[2\]"));
}

#[test]
fn a_bad_report_names_the_line() {
    let error = |text: &str| Report::parse(text).unwrap_err().to_string();
    assert_eq!(
        error("\n{\"version\":2}"),
        "line 2 of the report has version 2; this refcl reads 1"
    );
    assert!(error("{\"version\":1,").starts_with("line 1 of the report is not a finding"));
}

fn load(text: &str) -> Result<Suppressions, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Suppressions::load(file.path()).map_err(|error| error.to_string())
}

#[test]
fn a_rule_suppresses_what_fits_all_its_fields() {
    let lines_left = |rule: &str| {
        let suppressions = load(&format!("\u{feff}version = 1\r\n[[suppress]]\r\n{rule}")).unwrap();
        let left = run(Settings { suppressions, ..checking() });
        left.iter().map(|finding| finding.place.line).collect::<Vec<_>>()
    };
    assert_eq!(lines_left("kind = 'data-race'"), [4]);
    assert_eq!(lines_left("same_value = true"), [3, 4]);
    assert_eq!(lines_left("kernel = 'k'\nfile = '*.cl'\nline = 3"), [2, 4]);
    assert_eq!(lines_left("kernel = 'other'\nline = 3"), [2, 3, 4]);
    assert_eq!(lines_left("file = 'est.cl'"), [2, 3, 4]);
}

#[test]
fn a_bad_suppression_file_names_the_line() {
    let faults = [
        ("version = 2", "line 1", "reads version 1"),
        ("version = 1\n[[suppress]]\nkind = 'race'", "line 3", "data-race"),
        ("version = 1\n[[suppress]]\nkernal = 'k'", "line 3", "kernel"),
        ("[[suppress]]\nline = 1", "line 1", "version"),
    ];
    for (text, line, hint) in faults {
        let error = load(text).unwrap_err();
        assert!(error.contains(line) && error.contains(hint), "{error}");
    }
}

#[test]
fn the_filter_picks_kernels_by_name() {
    let with = |list| kinds(&run(Settings { kernels: KernelFilter::new(list), ..checking() }));
    assert_eq!(with("blur*, k"), [Kind::DataRace, Kind::DataRace, Kind::OutOfBounds]);
    assert_eq!(with("blur*"), [Kind::LeftOut]);
}

#[test]
fn sarif_keeps_the_worst_findings_within_githubs_limit() {
    let on_host = |kind, number: u32| Finding::on_host(kind, None, number.to_string(), "");
    let leaks = (0..25_000).map(|number| on_host(Kind::Leak, number));
    let report = Report::new(leaks.chain([on_host(Kind::ReleasedObject, 99_999)]).collect());
    let log: Value = serde_json::from_str(&report.to_sarif("host".as_ref())).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["ruleId"]), (25_000, &json!("released-object")));
    assert!(results[24_999]["message"]["text"].as_str().unwrap().starts_with("2 more findings"));
}
