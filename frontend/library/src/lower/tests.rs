//! Lowers calls on constants, and runs the straight-line code that results.

use refcl_builtins::capability::{Capabilities, Dialect, Version};
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::types::Arithmetic::{self, *};
use refcl_builtins::types::{AddressSpace, FloatMode, ScalarType};
use refcl_ir::{
    FileId, Function, Linkage, Module, Span, SpanId, Terminator, ValueDef, WorkItemQuery,
    verify_function,
};
use rustc_hash::FxHashMap;

use super::emit::float_bits;
use super::*;
use crate::{all_overloads, resolve};

const DIALECT: Dialect = Dialect { version: Version::V3_0, capabilities: Capabilities::ALL };

fn builder() -> Builder {
    let function = Function::new("test".into(), SpanId::from_u32(0), Vec::new(), Vec::new());
    Builder::new(Function { linkage: Linkage::Internal, ..function })
}

fn component_types(ty: &CType) -> Vec<Type> {
    match *ty {
        CType::Void => Vec::new(),
        CType::Numbers { element, count } => vec![element.scalar_type().into(); count.into()],
        CType::Pointer { .. } | CType::Pipe { .. } => vec![Type::Pointer],
        CType::Enqueue(ty) => vec![Type::I64; ty.words().into()],
        CType::Event | CType::ReserveId => vec![Type::I64],
        _ => vec![Type::I32],
    }
}

#[test]
fn every_overload_lowers_to_well_typed_code() {
    let mut module = Module::default();
    let file = FileId::from_u32(0);
    module.source.spans.push(Span { file, line: 1, column: 1, length: 1, origin: None });
    for (name, overload) in all_overloads(DIALECT) {
        let mut builder = builder();
        let mut unknown = |ty| builder.function.add_value(ty, ValueDef::Undefined(None));
        let arguments: Vec<Values> = (overload.parameters.iter())
            .map(|parameter| component_types(parameter).into_iter().map(&mut unknown).collect())
            .collect();
        let results = Marks::None.call(&mut builder, &overload, &arguments);
        builder.function.results = component_types(&overload.result);
        builder.terminate(Terminator::Return(results));
        assert_eq!(verify_function(&module, &builder.function), Ok(()), "{name}: {overload:?}");
    }
}

/// A scalar or a vector, as the bits of its components.
#[derive(Clone, Debug, PartialEq)]
struct Constant(Arithmetic, Vec<u64>);

fn ints(element: Arithmetic, values: &[i64]) -> Constant {
    Constant(element, values.iter().map(|&x| element.scalar_type().truncate(x as u64)).collect())
}

fn reals(element: Arithmetic, values: &[f64]) -> Constant {
    Constant(element, values.iter().map(|&x| float_bits(element.scalar_type(), x)).collect())
}

/// The work-item (5, 9, 0) of a 7 by 10 group with sub-groups of 48: the 21st of the last 22.
fn work_item(query: WorkItemQuery) -> u64 {
    match query {
        WorkItemQuery::LocalId(dimension) => [5, 9, 0][usize::from(dimension)],
        WorkItemQuery::LocalSize(dimension) => [7, 10, 1][usize::from(dimension)],
        WorkItemQuery::MaxSubGroupSize => 48,
        _ => panic!("{query:?} was not expected"),
    }
}

/// Stores are skipped, so `pointee` only chooses the overload.
fn run(name: &str, arguments: &[Constant], pointee: Option<Arithmetic>) -> Constant {
    let mut builder = builder();
    let (mut types, mut values) = (Vec::new(), Vec::<Values>::new());
    for Constant(element, bits) in arguments {
        types.push(CType::Numbers { element: *element, count: bits.len() as u8 });
        values
            .push(bits.iter().map(|&bits| builder.constant(element.scalar_type(), bits)).collect());
    }
    if let Some(pointee) = pointee {
        let (space, pointee) = (AddressSpace::Private, CType::scalar(pointee));
        types.push(CType::Pointer { space, is_const: false, pointee: pointee.into() });
        values.push([builder.constant(ScalarType::I64, 0)].into_iter().collect());
    }
    let overload = resolve(name, &types, DIALECT).unwrap();
    assert_eq!(overload.parameters, types, "{name}");
    let results = Marks::None.call(&mut builder, &overload, &values);

    let function = &builder.function;
    let constant = |value| Some((value, function.constant_bits(value)?));
    let mut known: FxHashMap<_, _> = function.values.keys().filter_map(constant).collect();
    for inst in function.insts.values() {
        let operands = [0, 1, 2].map(|index| inst.args.get(index).map_or(0, |value| known[value]));
        let bits = match inst.op {
            Op::Scalar(op) => {
                Evaluator::new(op, FloatMode::default(), Backend::Host).call(operands)
            }
            Op::Select => operands[2 - operands[0] as usize],
            Op::WorkItem(query) => work_item(query),
            _ => continue,
        };
        known.insert(inst.results[0], bits);
    }
    let element =
        Call { overload: &overload, arguments: &values, marks: Marks::None }.result().element;
    Constant(element, results.iter().map(|value| known[value]).collect())
}

#[track_caller]
fn check(name: &str, arguments: &[Constant], expected: Constant) {
    assert_eq!(run(name, arguments, None), expected, "{name}");
}

#[test]
fn conversions_saturate_round_and_reinterpret() {
    check("convert_uchar3_sat", &[ints(Int, &[-1, 77, 256])], ints(UChar, &[0, 77, 255]));
    check("convert_char2_sat", &[ints(Long, &[-129, 128])], ints(Char, &[-128, 127]));
    check("convert_long_sat", &[ints(ULong, &[-1])], ints(Long, &[i64::MAX]));
    check("convert_ulong2_sat", &[ints(Char, &[-1, 127])], ints(ULong, &[0, 127]));
    check("convert_int2_rtn", &[reals(Float, &[-0.5, 1.9])], ints(Int, &[-1, 1]));
    check("convert_half_rtp", &[ints(Int, &[2049])], reals(Half, &[2050.0]));
    check("as_short2", &[reals(Float, &[1.0])], ints(Short, &[0, 0x3F80]));
    check("as_uint", &[ints(Char, &[-1, 2, 3, 4])], ints(UInt, &[0x0403_02FF]));
}

#[test]
fn composed_integer_functions() {
    let uint = |value| ints(UInt, &[value]);
    check("upsample", &[ints(Char, &[-2]), ints(UChar, &[255])], ints(Short, &[-257]));
    let byte = ints(UChar, &[0b0110_0000]);
    check("bitfield_extract_signed", &[byte.clone(), uint(4), uint(3)], ints(Char, &[-2]));
    check("bitfield_extract_unsigned", &[byte.clone(), uint(0), uint(8)], byte.clone());
    check("bitfield_extract_unsigned", &[byte, uint(8), uint(0)], ints(UChar, &[0]));
    check("bitfield_insert", &[uint(0xFFFF), uint(0x35), uint(4), uint(4)], uint(0xFF5F));
    check("dot_4x8packed_us_int", &[uint(0xFF02), uint(0xFF03)], ints(Int, &[-249]));
    check("dot_acc_sat_4x8packed_uu_uint", &[uint(2), uint(3), uint(-2)], uint(-1));
    check("__builtin_bswap32", &[uint(0x0102_0304)], uint(0x0403_0201));
    check("__builtin_clzl", &[ints(ULong, &[1])], ints(Int, &[63]));
}

#[test]
fn overflow_is_judged_on_the_exact_result() {
    for (name, left, right, target, overflows) in [
        ("add", ints(ULong, &[-1]), ints(Int, &[-1]), ULong, 0),
        ("add", ints(ULong, &[-1]), ints(Int, &[1]), ULong, 1),
        ("sub", ints(UInt, &[1]), ints(UInt, &[2]), Char, 0),
        ("sub", ints(UInt, &[1]), ints(UInt, &[2]), ULong, 1),
        ("mul", ints(Long, &[i64::MIN]), ints(Int, &[-1]), ULong, 0),
        ("mul", ints(Long, &[i64::MIN]), ints(Int, &[-1]), Long, 1),
    ] {
        let result = run(&format!("__builtin_{name}_overflow"), &[left, right], Some(target));
        assert_eq!(result, ints(Bool, &[overflows]), "{name} to {target:?}");
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    for (element, exponent) in
        [(Half, 12), (Float, 120), (Float, -149), (Double, 1000), (Double, -1000)]
    {
        let unit = 2f64.powi(exponent);
        let vector = [reals(element, &[3.0 * unit, 0.0, -4.0 * unit])];
        check("length", &vector, reals(element, &[5.0 * unit]));
        check("normalize", &vector, reals(element, &[0.6, 0.0, -0.8]));
    }
}

#[test]
fn normalize_has_its_special_cases() {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    for (input, output) in [
        ([-0.0, 0.0], [-0.0, 0.0]),
        ([-infinity, -7.0], [-1.0, -0.0]),
        ([infinity, nan], [nan, nan]),
    ] {
        check("normalize", &[reals(Float, &input)], reals(Float, &output));
    }
}

#[test]
fn common_and_relational_functions() {
    let float = |value| reals(Float, &[value]);
    let odd = [reals(Half, &[-3.0, -0.0, f64::NAN, 1e-6])];
    check("sign", &odd, reals(Half, &[-1.0, -0.0, 0.0, 1.0]));
    check("isnormal", &odd, ints(Short, &[-1, 0, 0, 0]));
    check("signbit", &[reals(Double, &[-0.0])], ints(Int, &[1]));
    check("smoothstep", &[float(1.0), float(5.0), float(2.0)], float(0.15625));
    check("nan", &[ints(UInt, &[-2])], Constant(Float, vec![0x7FFF_FFFE]));
    let (x, y) = (reals(Float, &[1.0, 2.0, 3.0, 9.0]), reals(Float, &[4.0, 5.0, 6.0, 9.0]));
    check("cross", &[x.clone(), y.clone()], reals(Float, &[-3.0, 6.0, -3.0, 0.0]));
    check("shuffle2", &[x.clone(), y.clone(), ints(UInt, &[6, 9])], reals(Float, &[6.0, 2.0]));
    check("select", &[x, y, ints(Int, &[1, -1, 0, 0])], reals(Float, &[1.0, 5.0, 3.0, 9.0]));
    check("select", &[float(1.0), float(2.0), ints(Int, &[1])], float(2.0));
}

#[test]
fn sub_group_queries_and_ballots() {
    let uint = |value| ints(UInt, &[value]);
    check("get_local_size", &[uint(3)], ints(ULong, &[1]));
    check("get_num_sub_groups", &[], uint(2));
    check("get_sub_group_id", &[], uint(1));
    check("get_sub_group_size", &[], uint(22));
    check("get_sub_group_local_id", &[], uint(20));
    check("get_sub_group_gt_mask", &[], ints(UInt, &[0xFFE0_0000, 0xFFFF, 0, 0]));
    check("sub_group_ballot_inclusive_scan", &[ints(UInt, &[-1; 4])], uint(21));
    let ballot = [ints(UInt, &[0, 0x1_0014, 1, 1])];
    check("sub_group_ballot_find_lsb", &ballot, uint(34));
    check("sub_group_ballot_find_msb", &ballot, uint(36));
}
