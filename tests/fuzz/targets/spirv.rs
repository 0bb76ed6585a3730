//! SPIR-V: the reader, the verifier, the passes and the engine.

#![no_main]

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use refcl_builtins::capability::Capabilities;
use refcl_frontend::Marks;

const HEADER_WORDS: usize = 5;
const OP_STRING: u32 = 7;

fuzz_target!(|bytes: &[u8]| {
    let target = refcl_spirv::Target {
        capabilities: Capabilities::ALL,
        float_mode: Default::default(),
        marks: [Marks::None, Marks::Checks, Marks::Leeway][bytes.len() / 4 % 3],
        assert_no_signed_overflow: bytes.len() % 8 == 0,
        uniform_groups: false,
    };
    let input = without_paths(bytes)[..].into();
    if let Ok(mut module) = refcl_spirv::translate("input.spv", &input, target) {
        assert_eq!(refcl_ir::verify(&module), Ok(()));
        module.functions.values_mut().filter(|it| !it.blocks.is_empty()).for_each(|it| it.drop_remarks());
        refcl_fuzz::run_kernels(module, bytes.len() as u64);
    }
});

// Changed bytes seldom leave whole instructions, so most changes are made to those.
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

/// The header, and then each instruction.
fn instructions(bytes: &[u8]) -> Option<Vec<Vec<u32>>> {
    let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let mut rest = &words[..];
    let mut all = vec![rest.split_off(..HEADER_WORDS)?.to_vec()];
    while let Some(first) = rest.first() {
        all.push(rest.split_off(..(*first as usize >> 16).max(1))?.to_vec());
    }
    Some(all)
}

fn joined(instructions: &[Vec<u32>]) -> Vec<u8> {
    instructions.iter().flatten().flat_map(|word| word.to_le_bytes()).collect()
}

/// Debug information names files, and the reader must open none of the machine's.
fn without_paths(bytes: &[u8]) -> Vec<u8> {
    let no_slash = |byte| if byte == b'/' { b'_' } else { byte };
    let Some(mut all) = instructions(bytes).filter(|_| bytes.first() == Some(&3)) else {
        return bytes.iter().copied().map(no_slash).collect();
    };
    let strings = all.iter_mut().skip(1).filter(|words| words[0] & 0xFFFF == OP_STRING);
    for word in strings.flat_map(|words| words.iter_mut().skip(2)) {
        *word = u32::from_le_bytes(word.to_le_bytes().map(no_slash));
    }
    joined(&all)
}

fn mutated(bytes: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut all = instructions(bytes).filter(|all| all.len() > 1)?;
    let [chosen, other] = [(); 2].map(|()| random.usize(1..all.len()));
    let (place, donor) = (random.usize(..all[chosen].len()), *random.choice(&all[other])?);
    match random.u8(..10) {
        0 => drop(all.remove(chosen)),
        1 => all.insert(chosen, all[other].clone()),
        2 => all.swap(chosen, other),
        kind => {
            let words = &mut all[chosen];
            match kind {
                3 => words.push(donor),
                4 => words.truncate(place + 1),
                5 => words[place] = (1u32 << random.u32(..32)).wrapping_sub(random.u32(..2)),
                6 | 7 => words[place] = words[place].wrapping_add_signed(random.i32(-8..=8)),
                _ => words[place] = donor,
            }
            words[0] = words[0] & 0xFFFF | (words.len() as u32) << 16;
        }
    }
    Some(joined(&all))
}
