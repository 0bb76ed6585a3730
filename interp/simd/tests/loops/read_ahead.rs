use refcl_builtins::types::ScalarType;
use refcl_simd::{
    Addressing, Isa, LaneBases, MAX_LANES, Mask, ReadAhead, Region, Registers, Route, Transfer,
    Trip,
};

use crate::{random_mask, register};

const LANES: usize = 96;
const ELEMENTS: usize = 4000;
const TYPES: [ScalarType; 4] = [ScalarType::I8, ScalarType::I16, ScalarType::I32, ScalarType::I64];

/// Loads `memory[indices]` for the lanes of `mask`. A lane that is out of bounds gives None.
fn load(
    (isa, ty): (Isa, ScalarType),
    memory: &mut [u8],
    indices: &[u32],
    mask: &Mask,
    read_ahead: &mut ReadAhead,
) -> Vec<Option<Vec<u8>>> {
    let (size, mut registers) = (ty.bytes(), Registers::new(2 * MAX_LANES * 8));
    registers.lanes_mut(register(0))[..LANES].copy_from_slice(indices);
    let route = Route::new(Addressing {
        bases: LaneBases::zero(),
        index: register(0),
        lowest: 0,
        span: ELEMENTS as u32 - 1,
        odd_bits: 0,
        first: 0,
        scale: size as u32,
        component_stride: size as u32,
        is_unshared: false,
    });
    let trip =
        Trip { route: &route.unwrap(), region: Region::from(memory), bias: 0, index_cache: None };
    let (transfer, mut outside) = (Transfer::load(isa, ty, &[register(1)]), Mask::EMPTY);
    transfer.run(&mut registers, trip, (mask, false), &mut outside, Some(read_ahead));
    let bytes: &[u8] = bytemuck::cast_slice(registers.lanes::<u64>(register(1)));
    mask.lanes()
        .map(|lane| (!outside.contains(lane)).then(|| bytes[lane * size..][..size].into()))
        .collect()
}

#[test]
fn walks_that_stumble_or_run_off_the_end_read_what_plain_loads_do() {
    let mut random = fastrand::Rng::with_seed(3);
    for (isa, ty) in (0..20).flat_map(|n| Isa::available().map(move |isa| (isa, TYPES[n % 4]))) {
        let mut memory: Vec<u8> = (0..ELEMENTS * ty.bytes()).map(|_| random.u8(..)).collect();
        let reach = ELEMENTS as u32 - if random.bool() { 100 } else { 0 };
        let mut indices: Vec<u32> = (0..LANES).map(|_| random.u32(..reach)).collect();
        let (mut mask, mut read_ahead) = (Mask::from_range(0..LANES), ReadAhead::default());
        for _ in 0..80 {
            let element = |lane: usize| memory.chunks(ty.bytes()).nth(indices[lane] as usize);
            let expected = Vec::from_iter(mask.lanes().map(|lane| element(lane).map(Vec::from)));
            assert_eq!(load((isa, ty), &mut memory, &indices, &mask, &mut read_ahead), expected);
            indices.iter_mut().for_each(|index| *index += 1);
            match random.u8(..20) {
                0 => indices[random.usize(..LANES)] = random.u32(..reach),
                1 => indices.iter_mut().for_each(|index| *index = index.saturating_sub(3)),
                2 => mask = random_mask(&mut random, LANES),
                _ => {}
            }
        }
    }
}

#[test]
fn a_steady_walk_is_served_from_what_was_fetched() {
    let (kind, all) = ((Isa::best(), ScalarType::I8), Mask::from_range(0..LANES));
    let (mut memory, mut read_ahead) = (vec![1; ELEMENTS], ReadAhead::default());
    let mut stale_steps = 0;
    for step in 0..30 {
        // The engine never changes such memory. Here that shows where the values came from.
        memory.fill(step);
        let indices = Vec::from_iter((0..LANES as u32).map(|lane| 40 * lane + u32::from(step)));
        let loaded = load(kind, &mut memory, &indices, &all, &mut read_ahead);
        stale_steps += usize::from(loaded.iter().all(|it| *it != Some(vec![step])));
    }
    assert!(stale_steps >= 20, "{stale_steps}");
}
