//! The kernel files: what each leaves in memory, prints, and is told by the compiler and the checks.

use std::path::Path;

use refcl::{Argument, Buffer, Device, Finding, Program, Range, Result, Settings};
use refcl_ir::TranslationUnit;

use crate::Entry;
use crate::kernel_file::KernelFile;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Each runs as it asks to, and then with checks on. Only `threads` and `simd` are taken from `host`.
///
/// # Panics
///
/// If a file does not give the values that it expects, since hosts might agree on those too.
pub fn kernel_files(host: &Settings) -> impl Iterator<Item = Entry> {
    FILES.iter().filter(|(name, _)| name.ends_with(".cl")).map(move |&(name, source)| {
        let file = KernelFile::parse(name, source.into());
        let own = |wanted: &str| Some(file.variables.iter().find(|it| it.0 == wanted)?.1.clone());
        let own = Settings::from_variables(own).expect("a kernel file sets what exists");
        // What a faulty kernel leaves may depend on the timing of threads.
        let is_faulty = file.expected.findings.len() + file.expected.checked_findings.len() > 0;
        let threads = if is_faulty { 1 } else { host.threads };
        let own = Settings { threads, simd: host.simd, print_findings: false, ..own };
        let story = [own.check, true].map(|check| {
            let settings = Settings { check, includes_files: false, ..own.clone() };
            run(name, &file, settings).unwrap_or_else(|error| {
                assert!(!file.expected.error_lines.is_empty(), "{name}: {error}");
                error.message
            })
        });
        Entry::new(name.into(), story.concat().as_bytes())
    })
}

fn run(name: &str, file: &KernelFile, settings: Settings) -> Result<String> {
    let text = |bytes| String::from_utf8_lossy(bytes).into();
    let headers = FILES.iter().filter(|(name, _)| name.ends_with(".h"));
    let last_part = |name: &str| name.rsplit('/').take(1).collect();
    let unit = TranslationUnit {
        name: format!("kernels/{name}"),
        text: text(&file.source),
        options: file.options.clone(),
        headers: headers.map(|(name, bytes)| (last_part(name), text(bytes))).collect(),
        intermediate: None,
    };
    let program = Program::from_units(&Device::new(settings), &[unit], Path::new(""))?;
    let out = Buffer::from_slice(&vec![0u32; file.words])?;
    let mut range = Range::new(&file.global);
    if !file.local.is_empty() {
        range = range.with_local(&file.local);
    }
    if !file.offset.is_empty() {
        range = range.with_offset(&file.offset);
    }
    let outcome = program.kernel("k")?.launch(range, &[Argument::from(&out)])?;
    let words = out.to_vec::<u32>();
    assert_eq!(words[..file.expected.words.len()], file.expected.words, "{name}");
    let findings = String::from_iter(outcome.findings.iter().map(Finding::to_string));
    Ok(format!("{}{:?}{words:?}{findings}", program.log(), outcome.printed))
}
