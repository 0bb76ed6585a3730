//! The stored form.

use std::sync::Arc;

use refcl_ir::passes::{self, Level};
use refcl_ir::{BinaryError, Function, Module, Op, ProbeId};

use crate::compile;

const HEADER_BYTES: usize = 16;

fn sample() -> Module {
    let text = "
        #define TWICE(x) ((x) * 2)
        constant int table[] = {1, 2, 3};
        constant int *constant last = table + 2;
        typedef struct { int a[2]; float b; } pair;
        int f(pair p, int i) { return TWICE(p.a[i]) + *last; }
        #line 100
        kernel void k(global int *out, pair p) { for (int i = 0; i < 2; i++) out[i] = f(p, i); }";
    compile("sample.cl", text)
}

#[test]
fn a_module_comes_back_as_it_was() {
    let module = sample();
    let loaded = Module::from_bytes(&module.to_bytes()).unwrap();
    assert_eq!(loaded.to_string(), module.to_string());
    assert_eq!((&loaded.source, &loaded.globals), (&module.source, &module.globals));
    assert_eq!(loaded.to_bytes(), module.to_bytes());
}

#[test]
fn files_that_share_a_text_still_do() {
    let mut module = sample();
    let file = module.source.files.values().next().unwrap().clone();
    module.source.files.push(file);
    let files = Module::from_bytes(&module.to_bytes()).unwrap().source.files;
    assert!(Arc::ptr_eq(&files.values().next().unwrap().text, &files.last().unwrap().1.text));
}

#[test]
fn damage_is_named() {
    let bytes = sample().to_bytes();
    let with_flipped = |index: usize| {
        let mut bytes = bytes.clone();
        bytes[index] ^= 2;
        Module::from_bytes(&bytes)
    };
    assert_eq!(Module::from_bytes(b""), Err(BinaryError::Foreign));
    assert_eq!(with_flipped(0), Err(BinaryError::Foreign));
    assert_eq!(with_flipped(8), Err(BinaryError::Version(3)));
    assert_eq!(with_flipped(100), Err(BinaryError::Checksum));
    for length in [8, 14, HEADER_BYTES, bytes.len() - 1] {
        assert_eq!(Module::from_bytes(&bytes[..length]), Err(BinaryError::Checksum));
    }
}

#[test]
fn what_passes_the_checksum_is_refused_or_can_be_prepared() {
    let original = sample().to_bytes();
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut accepted, mut invalid) = (0, 0);
    // Small numbers are the ids, sizes and counts; the rest is mostly names.
    let numbers: Vec<_> = (HEADER_BYTES..original.len()).filter(|&at| original[at] < 32).collect();
    for _ in 0..1500 {
        let mut bytes = original.clone();
        bytes[numbers[rng.usize(..numbers.len())]] = [rng.u8(..8), rng.u8(..)][rng.usize(..2)];
        let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]);
        bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
        match Module::from_bytes(&bytes) {
            Ok(module) => {
                accepted += 1;
                let complete = module.check_complete().is_ok();
                let kernel = module.functions.keys().next_back().unwrap();
                assert_eq!(passes::prepare(&module, kernel, Level::Full).is_ok(), complete);
            }
            Err(error) => invalid += usize::from(matches!(error, BinaryError::Invalid(_))),
        }
    }
    assert!(accepted > 100 && invalid > 100, "{accepted} accepted, {invalid} invalid");
}

#[test]
fn a_probe_is_refused() {
    let mut module = sample();
    let function = module.functions.values_mut().next().unwrap();
    let site = function.blocks[Function::ENTRY].site;
    let probe = function.add_inst(Op::Probe(ProbeId::from_u32(0)), &[], &[], site);
    function.blocks[Function::ENTRY].insts.push(probe);
    let error = Module::from_bytes(&module.to_bytes()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the binary holds invalid IR: a stored program has a probe or a remark"
    );
}
