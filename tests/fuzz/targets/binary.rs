//! Program binaries: the decoder, the verifier and the passes. An input is a binary's MessagePack
//! payload, which gets a valid header here.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use refcl_ir::Module;
use rmpv::Value;

/// The magic bytes and the version, which come before the checksum.
const HEADER_BYTES: usize = 12;

fuzz_target!(|payload: &[u8]| {
    let (empty, checksum) = (Module::default().to_bytes(), crc32fast::hash(payload));
    let binary = [&empty[..HEADER_BYTES], &checksum.to_le_bytes(), payload].concat();
    if let Ok(module) = Module::from_bytes(&binary) {
        refcl_fuzz::run_kernels(module, checksum.into());
    }
});

// Changed bytes seldom get past the decoder, so most changes are made to the decoded tree.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    match mutated(&data[..size], &mut random).filter(|bytes| bytes.len() <= max_size) {
        Some(bytes) if random.u8(..8) > 0 => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        _ => fuzzer_mutate(data, size, max_size),
    }
});

fn mutated(mut payload: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut tree = rmpv::decode::read_value(&mut payload).ok()?;
    let mut nodes = Vec::new();
    visit(&mut tree, &Value::Nil, &mut |field, _| nodes.push(field.clone()));
    let chosen = random.usize(..nodes.len());
    let donor =
        random.choice(Vec::from_iter((0..nodes.len()).filter(|&at| nodes[at] == nodes[chosen])))?;
    let mut replacement = Value::Nil;
    with_node(&mut tree, donor, |value| replacement = value.clone());
    with_node(&mut tree, chosen, |value| match value {
        Value::Boolean(flag) => *flag = !*flag,
        Value::Integer(old) if random.bool() => {
            let base =
                if random.bool() { old.as_u64().unwrap_or(0) } else { 1 << random.u32(..64) };
            *value = base.wrapping_add_signed(random.i64(-2..=2)).into();
        }
        Value::Array(items) if !items.is_empty() && random.bool() => {
            let (from, to) = (random.usize(..items.len()), random.usize(..items.len()));
            match random.u8(..3) {
                0 => drop(items.remove(from)),
                1 => items.push(items[from].clone()),
                _ => items.swap(from, to),
            }
        }
        _ => *value = replacement.clone(),
    });
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &tree).ok().map(|()| bytes)
}

fn with_node(tree: &mut Value, index: usize, mut change: impl FnMut(&mut Value)) {
    let mut indices = 0..;
    visit(tree, &Value::Nil, &mut |_, value| {
        if indices.next() == Some(index) {
            change(value);
        }
    });
}

/// Gives each node with the name of the field that it is in.
fn visit(value: &mut Value, field: &Value, each: &mut impl FnMut(&Value, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, field, each)),
        Value::Map(fields) => fields.iter_mut().for_each(|(name, item)| visit(item, name, each)),
        _ => {}
    }
    each(field, value);
}
