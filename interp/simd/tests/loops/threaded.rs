use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType::I64;
use refcl_simd::{
    Area, Isa, LaneOp, Region, ScalarAccess, ScalarStep, Surroundings, ThreadedCode, Unshared,
};

#[derive(Default)]
pub struct Harness<'a> {
    areas: Vec<Area<'a>>,
    iterations: u64,
    stores: u64,
}

impl Harness<'_> {
    pub fn run(&mut self, code: &ThreadedCode, start: usize, values: &mut [u64]) -> usize {
        let around = Surroundings {
            areas: &self.areas,
            local: &mut [0; 8],
            private: &mut [],
            next_stop: u32::MAX,
            iterations: &mut self.iterations,
            last_iteration: 5000,
            stores: &mut self.stores,
        };
        code.run(start, values, around)
    }
}

#[test]
fn a_loop_runs_until_its_iterations_are_spent() {
    let add = LaneOp::Scalar(ScalarOp::Int(IntOp::Add, I64));
    let count = ScalarStep::operation(Isa::best(), add, 0, [0, 1, 1]).unwrap();
    let code = ThreadedCode::from_iter([count, ScalarStep::repeat(0)]);
    let (mut harness, mut values, mut next) = (Harness::default(), [0, 1], 0);
    for _ in 0..2000 {
        next = harness.run(&code, next, &mut values);
    }
    assert_eq!((next, harness.iterations, values[0]), (1, 5000, 5001));
}

#[test]
fn a_jump_out_of_the_code_is_left_to_the_caller() {
    let code = ThreadedCode::from_iter([ScalarStep::branch(0, [1, 99]), ScalarStep::jump(99)]);
    assert_eq!([0, 1].map(|condition| Harness::default().run(&code, 0, &mut [condition])), [0, 1]);
}

#[test]
fn only_a_sound_access_is_done() {
    let mut bytes = [0; 10];
    let region = Region::from(&mut bytes[..]);
    let areas = vec![
        Area { writable: region, ..Area::CLOSED },
        Area { readable: region, ..Area::CLOSED },
        Area { unshared: Some(Unshared { is_private: false, start: 4, len: 8 }), ..Area::CLOSED },
        Area::CLOSED,
    ];
    let mut harness = Harness { areas, ..Harness::default() };
    let code = ThreadedCode::from_iter([ScalarStep::from(ScalarAccess {
        value: 0,
        area: 1,
        base: 2,
        base_is_zero: false,
        index: 3,
        extends_sign: true,
        scale: 2,
        displacement: -2,
        bytes: 4,
        stores: true,
    })]);
    let mut stores = |area: u64, index: i32| {
        harness.run(&code, 0, &mut [0x0403_0201, area, 8, index.cast_unsigned().into()]) == 1
    };
    assert_eq!([-5, -2, -1, 1].map(|index| stores(0, index)), [false, false, true, false]);
    assert_eq!([1, 2, 3, 4].map(|area| stores(area, -3)), [false; 4]);
    assert_eq!(harness.stores, 1);
    assert_eq!(bytes, [0, 0, 0, 0, 1, 2, 3, 4, 0, 0]);
}

#[test]
fn a_long_run_gets_on_even_when_no_iteration_is_left() {
    let add = LaneOp::Scalar(ScalarOp::Int(IntOp::Add, I64));
    let code = ThreadedCode::from_iter(
        [ScalarStep::operation(Isa::best(), add, 0, [0, 1, 1]).unwrap(); 200],
    );
    let (mut harness, mut values) = (Harness { iterations: 5000, ..Harness::default() }, [0, 1]);
    let end = (0..200).fold(0, |next, _| harness.run(&code, next, &mut values));
    assert_eq!((end, values[0]), (200, 200));
}
