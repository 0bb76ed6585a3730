//! `refcl export` and `compare --results`.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Folder, assert_has};

fn exported(ty: &str, value: &str, flags: &str) -> Folder {
    let source = format!(
        "kernel void k(global {ty} *in, global {ty} *out, int by) {{ int i = get_global_id(0); out[i] = {value}; }}"
    );
    let folder = Folder::with_launch(
        &source,
        "global = 10\n[arguments]\nin.range = [1, 11]\nout.count = 10\nby = 3",
    );
    folder.refcl(&format!("export k.toml -o dumps {flags}")).expect_code(0);
    folder
}

#[test]
fn a_verilog_model_is_judged_by_its_dumps() {
    let folder = exported("int", "by * in[i]", "");
    folder.write("scale.v", include_str!("scale.v"));
    let simulate = |flags: &[&str]| {
        refcl_tests::run(
            Command::new("iverilog").args(flags).arg("scale.v").current_dir(folder.path("")),
        )
        .expect_code(0);
        refcl_tests::run(Command::new("vvp").arg("a.out").current_dir(folder.path("")))
            .expect_code(0);
        folder.refcl("compare k.toml --results dumps")
    };
    assert_has(&simulate(&[]).expect_code(0).stdout, "1 identical");
    let text = simulate(&["-DUNMASKED"]).expect_code(1).stdout;
    assert_has(
        &text,
        "illegal\n  out: 8 bytes written past its end, from byte 40 of a buffer of 40",
    );
}

#[test]
fn raw_dumps_are_judged_by_their_ranges() {
    let folder = exported("float", "in[i] / by", "--word-bytes 16 --guard-bytes 0");
    let manifest: Value = folder.read("dumps/k/manifest.json").parse().unwrap();
    assert_eq!(
        manifest["arguments"][2],
        json!({ "name": "by", "kind": "value", "hex": "00000003" })
    );
    assert_eq!(manifest["memories"][0]["words"], 3);
    assert_has(&folder.read("dumps/k/in.hex"), "4080000040400000400000003f800000\n");
    let judge = |ulps: u32| {
        let mut bytes = fs::read(folder.path("dumps/k/out.bin")).unwrap();
        for (place, number) in bytes.chunks_mut(4).zip(1..=10u8) {
            place.copy_from_slice(&((f32::from(number) / 3.0).to_bits() + ulps).to_le_bytes());
        }
        folder.write("dumps/k/out.out.bin", bytes);
        folder.refcl("compare k.toml --results dumps")
    };
    assert_has(
        &judge(2).expect_code(0).stdout,
        "no dump shows that these inputs are unchanged: in",
    );
    assert_has(&judge(4).expect_code(1).stdout, "10 illegal");
}

#[test]
fn a_dump_that_is_missing_or_damaged_is_no_pass() {
    let folder = exported("int", "in[i]", "");
    let problem = || folder.refcl("compare k.toml --results dumps").expect_code(2).stdout;
    assert_has(&problem(), "there is neither dumps/k/out.out.bin nor");
    folder.write("dumps/k/out.out.hex", "xxxxxxxx");
    assert_has(&problem(), "out.out.hex: line 1: word 0 has unknown bits");
    fs::remove_file(folder.path("dumps/k/out.out.hex")).unwrap();
    folder.write("dumps/k/out.out.bin", [0; 40]);
    assert_has(&problem(), "has 40 bytes, but the memory has 168 with its guards");
}

#[test]
fn an_export_leaves_other_files_alone() {
    let folder = exported("int", "in[i]", "");
    folder.write("mine/k/in.bin", "precious");
    assert_has(&folder.refcl("export k.toml -o mine").expect_code(2).stderr, "left alone");
    assert_eq!(folder.read("mine/k/in.bin"), "precious");
    folder.refcl("export k.toml -o dumps").expect_code(0);
}

#[test]
fn a_dump_is_not_judged_against_other_inputs() {
    for (old, new) in [("by = 3", "by = 4"), ("[1, 11]", "[2, 12]"), ("global = 10", "global = 5")]
    {
        let folder = exported("int", "0", "");
        folder.write("dumps/k/out.out.hex", folder.read("dumps/k/out.hex"));
        folder.refcl("export k.toml -o dumps").expect_code(0);
        folder.refcl("compare k.toml --results dumps").expect_code(0);
        folder.write("k.toml", folder.read("k.toml").replace(old, new));
        assert_has(
            &folder.refcl("compare k.toml --results dumps").expect_code(2).stdout,
            "export it again",
        );
        assert_has(
            &folder.refcl("export k.toml -o dumps").expect_code(2).stderr,
            "out.out.hex is a dump from other inputs",
        );
    }
}
