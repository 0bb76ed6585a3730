//! The file that `--explain` writes. `tests/browser` tests what a browser makes of it.

use serde_json::Value;

use crate::{Folder, assert_has};

const MAX_PAGE_BYTES: usize = 5 << 20;

fn folder() -> Folder {
    let source = "kernel void k(global int *out, int n) {
        // </script><script>alert(1)</script>
        int i = get_global_id(0);
        for (int k = 0; k < n; k++)
            out[i] += i * k;
    }";
    let folder = Folder::with(&[("k.cl", source)]);
    write_launch(&folder, "k.toml", 64, 1);
    folder
}

fn write_launch(folder: &Folder, name: &str, items: usize, iterations: usize) {
    let arguments = format!("[arguments]\nout = {{ count = {items} }}\nn = {iterations}");
    let launch = format!("version = 1\nsource = 'k.cl'\nglobal = {items}\nlocal = 64\n{arguments}");
    folder.write(name, launch);
}

pub fn launches(page: &str) -> Vec<Value> {
    records(page, "launch")
}

pub fn records(page: &str, kind: &str) -> Vec<Value> {
    let record = |line: &str| {
        let json = line.strip_prefix("<script type=\"application/json\">")?;
        Some(serde_json::from_str::<Value>(json.strip_suffix("</script>").unwrap()).unwrap())
    };
    page.lines().filter_map(record).filter(|record| record["record"] == kind).collect()
}

#[test]
fn a_run_replaces_its_page_and_nothing_else() {
    let folder = folder();
    for _ in 0..2 {
        folder.refcl("launch -q k.toml --explain page.html").expect_code(0);
        let page = folder.read("page.html");
        assert_eq!(launches(&page).len(), 1);
        assert!(!page.contains("<script>alert"));
    }
    let source = folder.read("k.cl");
    assert_has(&folder.refcl("launch k.toml --explain k.cl").expect_code(2).stderr, "left alone");
    assert_eq!(folder.read("k.cl"), source);
}

#[test]
fn detail_covers_the_chosen_groups() {
    let folder = folder();
    write_launch(&folder, "k.toml", 640, 1);
    let groups = |flags: &str| {
        folder.refcl(&format!("launch -q k.toml --explain page.html {flags}")).expect_code(0);
        let groups = launches(&folder.read("page.html"))[0]["trace"]["groups"].clone();
        groups.as_array().unwrap().iter().map(|it| it["linear_id"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(groups(""), [0, 9]);
    assert_eq!(groups("--explain-groups 7,2,99"), [2, 7]);
}

#[test]
fn a_thousand_launches_and_a_long_loop_stay_small() {
    let folder = folder();
    (0..1000).for_each(|index| write_launch(&folder, &format!("all/{index}.toml"), 64, index % 50));
    folder.write("all/k.cl", folder.read("k.cl"));
    write_launch(&folder, "k.toml", 256, 2000);
    folder.refcl("launch -q k.toml all --explain page.html").expect_code(0);
    let page = folder.read("page.html");
    assert!(page.len() < MAX_PAGE_BYTES, "{} bytes", page.len());
    let launches = launches(&page);
    assert_eq!(launches.len(), 1001);
    assert_eq!(launches[0]["trace"]["groups"][0]["timelines"][0]["is_cut_short"], true);
    assert_eq!(launches[0]["counts"]["lines"][2]["runs"], 256 * 2000);
}

#[test]
fn processes_share_a_page_that_outlives_them() {
    let folder = folder();
    write_launch(&folder, "k.toml", 128, 300);
    let host = "\"$UNDER_TEST\" compare k.toml --with \"$REFCL_DRIVER\"";
    folder.write("host.sh", format!("for i in $(seq 16); do {host} & done; wait; kill -KILL $$"));
    folder.refcl("run --explain page.html -- sh host.sh").expect_code(128 + 9);
    let page = folder.read("page.html");
    assert!(page.len() < MAX_PAGE_BYTES, "{} bytes", page.len());
    assert!(launches(&page).len() >= 16);
}
