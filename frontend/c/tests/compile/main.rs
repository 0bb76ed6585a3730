//! Tests of the whole compiler. Each file in `accepted/` builds with an empty log, each in
//! `rejected/` has a snapshot of its log, and each in `lowered/` has one of its IR. A first line of
//! `// options: ...` gives build options. `INSTA_UPDATE=always` rewrites the snapshots. For the files
//! in `warned/`, see [`warnings`].

mod kernels;
mod limits;
mod targets;
mod warnings;

use std::fs;
use std::path::Path;

use refcl_frontend::{Compilation, Options, Source, Target};
use refcl_ir::Module;

fn compile(text: &str, target: &Target) -> Compilation {
    let options = text.lines().next().and_then(|line| line.strip_prefix("// options:"));
    let options = Options::parse(options.unwrap_or_default()).unwrap();
    let source = Source { name: "test.cl", bytes: text.as_bytes() };
    let compilation = refcl_frontend::compile(source, &[], &options, target);
    if let Some(module) = &compilation.module {
        refcl_ir::verify(module).unwrap();
    }
    compilation
}

fn module(text: &str, target: &Target) -> Module {
    let Compilation { module, log } = compile(text, target);
    assert_eq!(log, "");
    module.unwrap()
}

fn errors(text: &str, target: &Target) -> String {
    let Compilation { module, log } = compile(text, target);
    assert!(module.is_none(), "{log}");
    log
}

/// The stem and the text of each file in a folder.
fn files(folder: &str) -> impl Iterator<Item = (String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compile").join(folder);
    fs::read_dir(folder).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
    })
}

#[test]
fn accepted() {
    for (name, text) in files("accepted") {
        assert_eq!(compile(&text, &Target::default()).log, "", "{name}");
    }
}

#[test]
fn rejected() {
    for (name, text) in files("rejected") {
        insta::assert_snapshot!(format!("rejected_{name}"), errors(&text, &Target::default()));
    }
}

#[test]
fn lowered() {
    for (name, text) in files("lowered") {
        insta::assert_snapshot!(format!("lowered_{name}"), module(&text, &Target::default()));
    }
}
