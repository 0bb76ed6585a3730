use refcl_builtins::types::ScalarType;
use refcl_simd::{
    Addressing, IndexCache, Isa, LaneBases, MAX_LANES, Mask, Region, Registers, Route, Transfer,
    Trip,
};

use crate::{random_mask, register};

const LANES: usize = 128;
const ELEMENTS: usize = 200;
const GROUP_BYTES: usize = 1 << 15;

/// Indices that are consecutive, equal, strided or scattered, some of them out of bounds.
fn random_indices(random: &mut fastrand::Rng) -> Vec<u32> {
    let row = [8, 16, 32, 128][random.usize(..4)];
    let (pattern, starts) =
        (random.i32(0..4), if random.bool() { -10..ELEMENTS as i32 } else { 0..50 });
    let rows = (0..LANES / row).flat_map(|_| {
        let start = random.i32(starts.clone());
        let index = |lane| {
            if pattern == 3 { random.i32(-3..ELEMENTS as i32 + 3) } else { start + lane * pattern }
        };
        (0..row as i32).map(index).collect::<Vec<_>>()
    });
    rows.map(|index| index as u32).collect()
}

#[test]
fn transfers_equal_copying_lane_by_lane() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut registers = Registers::new(17 * MAX_LANES * 8);
    let contents: Vec<u8> = (0..8 * GROUP_BYTES).map(|_| random.u8(..)).collect();
    for (round, isa) in (0..1500).flat_map(|round| Isa::available().map(move |isa| (round, isa))) {
        let ty =
            [ScalarType::I8, ScalarType::I16, ScalarType::I32, ScalarType::I64][random.usize(..4)];
        let (size, count) = (ty.bytes(), [1, 1, 2, 3, 4, 8, 16][random.usize(..7)]);
        let (stores, keep_inactive, scale) = (random.bool(), random.bool(), size * count);
        let group = [LANES, 32, 20][random.usize(..3)];
        let (mask, indices) = (random_mask(&mut random, LANES), random_indices(&mut random));
        registers.lanes_mut(register(0))[..LANES].copy_from_slice(&indices);
        let components: Vec<_> = (1..=count).map(register).collect();
        // Lanes that store to one place race, so they are given the same value.
        for &each in &components {
            let salt = random.u64(..) | 1;
            for (lane, &index) in indices.iter().enumerate() {
                registers.set(each, ty, lane, salt.wrapping_mul(u64::from(index) + 1));
            }
        }
        let before: Vec<Vec<u8>> = components
            .iter()
            .map(|&each| {
                registers.lanes::<u64>(each).iter().flat_map(|word| word.to_le_bytes()).collect()
            })
            .collect();

        let (mut memory, mut expected) = (contents.clone(), contents.clone());
        let (bases, mut index_cache) =
            (LaneBases::new(LANES, group, GROUP_BYTES as u32), IndexCache::default());
        index_cache.fill(&registers, register(0), &mask, &bases, scale as u32, scale as u32);
        let (bias, odd_bits) = (random.u32(..), u32::from(random.u8(..4) == 0));
        let route = Route::new(Addressing {
            bases: &bases,
            is_unshared: random.bool(),
            index: register(0),
            lowest: bias,
            span: ELEMENTS as u32 - 1,
            odd_bits,
            first: 0,
            scale: scale as u32,
            component_stride: size as u32,
        });
        let (region, index_cache) =
            (Region::from(&mut memory[..]), random.bool().then_some(&index_cache));
        let trip = Trip { route: &route.unwrap(), region, bias, index_cache };
        let transfer = if stores { Transfer::store } else { Transfer::load }(isa, ty, &components);
        let mut outside = Mask::EMPTY;
        // A route that has often found no pattern stops looking for one.
        for _ in 0..[1, 10][random.usize(..2)] {
            outside = Mask::EMPTY;
            transfer.run(&mut registers, trip, (&mask, keep_inactive), &mut outside, None);
        }

        for (lane, &index) in indices.iter().enumerate() {
            let is_declined = count == 3 && !stores && index as usize == ELEMENTS - 1;
            let is_inside = (index as usize) < ELEMENTS && !is_declined && index & odd_bits == 0;
            assert_eq!(outside.contains(lane), mask.contains(lane) && !is_inside, "round {round}");
            for (component, &each) in components.iter().enumerate() {
                let old = &before[component][lane * size..][..size];
                let now =
                    &bytemuck::cast_slice::<u64, u8>(registers.lanes(each))[lane * size..][..size];
                let start = lane / group * GROUP_BYTES + index as usize * scale + component * size;
                match mask.contains(lane) {
                    true if is_inside && stores => expected[start..][..size].copy_from_slice(old),
                    true if is_inside => {
                        assert_eq!(now, &contents[start..][..size], "round {round}")
                    }
                    false if keep_inactive => assert_eq!(now, old, "round {round}"),
                    _ => {}
                }
            }
        }
        assert!(memory == expected, "round {round}");
    }
}

#[test]
fn rows_side_by_side_move_the_active_lanes_alone() {
    let mut random = fastrand::Rng::with_seed(2);
    for (round, isa) in (0..200).flat_map(|round| Isa::available().map(move |isa| (round, isa))) {
        let ty = [ScalarType::I8, ScalarType::I16, ScalarType::I32, ScalarType::I64][round % 4];
        let (size, stores, mask) = (ty.bytes(), random.bool(), random_mask(&mut random, LANES));
        let components = Vec::from_iter((0..random.usize(1..=4)).map(register));
        let mut registers = Registers::new(4 * MAX_LANES * 8);
        components.iter().for_each(|&it| registers.lanes_mut(it).fill_with(|| random.u64(..)));
        let rows = |registers: &Registers| -> Vec<u8> {
            let bytes =
                |&it| bytemuck::cast_slice::<u64, u8>(registers.lanes(it))[..LANES * size].to_vec();
            components.iter().flat_map(bytes).collect()
        };
        let mut memory =
            Vec::from_iter((0..components.len() * LANES * size).map(|_| random.u8(..)));
        let (source, mut expected) = match stores {
            true => (rows(&registers), memory.clone()),
            false => (memory.clone(), rows(&registers)),
        };
        for byte in (0..expected.len()).filter(|byte| mask.contains(byte / size % LANES)) {
            expected[byte] = source[byte];
        }

        let transfer = if stores { Transfer::store } else { Transfer::load }(isa, ty, &components);
        transfer.run_side_by_side(&mut registers, &mut memory, LANES * size, &mask);
        let (to, from) =
            if stores { (memory, rows(&registers)) } else { (rows(&registers), memory) };
        assert_eq!((to, from), (expected, source), "round {round}");
    }
}

#[test]
#[should_panic = "out of range"]
fn rows_side_by_side_refuse_memory_that_is_too_short() {
    let transfer = Transfer::store(Isa::best(), ScalarType::I32, &[register(0)]);
    let (mut registers, mask) = (Registers::new(MAX_LANES * 8), Mask::from_range(0..33));
    transfer.run_side_by_side(&mut registers, &mut [0; 255], 256, &mask);
}

#[test]
fn a_register_cannot_be_misaligned() {
    assert!(refcl_simd::Register::at(128, false).is_some());
    assert_eq!([4, 1 << 32].map(|offset| refcl_simd::Register::at(offset, false)), [None; 2]);
}
