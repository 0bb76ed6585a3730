//! Holds the engine's compiler to the bytecode that makes it fast.
//!
//! Each file in `bytecode/` has one kernel, which is compiled for a large launch with groups of 64.
//! A comment `// has: TEXT` asks for an instruction that contains the text, where `_` stands for any
//! number. `// lacks: TEXT` asks for none.

use std::sync::Arc;

use refcl_frontend::{Options, Source, Target};
use refcl_interp::{Kernel, Program, Settings};
use refcl_ir::passes::{self, Level};
use refcl_simd::Isa;

/// Marks a file whose bytecode is not that of the portable tier, which is the same on every processor.
const NEEDS_VECTORS: &str = "// needs: wide vectors";

/// The kernel's IR and its bytecode.
fn compile(text: &str) -> (String, String) {
    let source = Source { name: "test.cl", bytes: text.as_bytes() };
    let options = Options::parse("-cl-std=CL3.0").unwrap();
    let compilation = refcl_frontend::compile(source, &[], &options, &Target::default());
    let module = Arc::new(compilation.module.unwrap_or_else(|| panic!("{}", compilation.log)));
    let (id, _) = module.functions.iter().find(|(_, it)| it.kernel.is_some()).unwrap();
    let function = passes::prepare(&module, id, Level::Full).unwrap();
    let ir = function.to_string();
    let kernel = Kernel::new(Program::load(module).unwrap(), function);
    (
        ir,
        kernel
            .bytecode(&Settings {
                isa: if text.contains(NEEDS_VECTORS) { Isa::best() } else { Isa::PORTABLE },
                ..Settings::default()
            })
            .unwrap(),
    )
}

fn contains(line: &str, pattern: &str) -> bool {
    // An underscore where the line has no number is itself.
    fn starts_with(line: &[u8], pattern: &[u8]) -> bool {
        match (line, pattern) {
            (_, []) => true,
            ([b'0'..=b'9', ..], [b'_', rest @ ..]) => {
                starts_with(&line[line.iter().take_while(|it| it.is_ascii_digit()).count()..], rest)
            }
            ([own, line @ ..], [wanted, rest @ ..]) => own == wanted && starts_with(line, rest),
            _ => false,
        }
    }
    (0..line.len()).any(|start| starts_with(&line.as_bytes()[start..], pattern.as_bytes()))
}

#[test]
fn each_kernel_gets_the_bytecode_that_it_asks_for() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bytecode");
    let mut failures = String::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap();
        if text.contains(NEEDS_VECTORS) && Isa::best() == Isa::PORTABLE {
            continue;
        }
        let (_, bytecode) = compile(&text);
        let wishes =
            text.lines().filter_map(|line| match line.split_once("// ")?.1.split_once(": ")? {
                ("has", pattern) => Some((true, pattern)),
                ("lacks", pattern) => Some((false, pattern)),
                _ => None,
            });
        assert!(wishes.clone().count() > 0, "{} asks for nothing", path.display());
        let is_met =
            |&(wanted, pattern): &_| bytecode.lines().any(|it| contains(it, pattern)) == wanted;
        let unmet = Vec::from_iter(wishes.filter(|wish| !is_met(wish)));
        if !unmet.is_empty() {
            failures += &format!("{}: {unmet:?}\n{bytecode}\n", path.display());
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn the_architecture_page_shows_what_its_kernel_becomes() {
    let page = include_str!("../../docs/architecture.md");
    let source = page.split("```c\n").nth(1).unwrap().split("```").next().unwrap();
    let (ir, bytecode) = compile(source);
    assert!(page.contains(&ir) && page.contains(&bytecode), "{ir}\n{bytecode}");
}
