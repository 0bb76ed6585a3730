//! The atomic functions of OpenCL C 1.x and of C11.

use super::*;
use crate::AtomicFn;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::op::FloatOp;

pub(super) fn declare(table: &mut Table) {
    for (sign, words, longs) in
        [(Sign::Signed, &[Int], &[Long]), (Sign::Unsigned, &[UInt], &[ULong])]
    {
        legacy(&mut table.family(words, SCALAR), "atomic", sign);
        legacy(&mut table.family(words, SCALAR), "atom", sign);
        legacy(&mut table.family(longs, SCALAR).needs(Capability::Int64BaseAtomics), "atom", sign);
        fetch(&mut table.family(words, SCALAR).since(Version::V2_0), sign);
        let longs = table.family(longs, SCALAR).since(Version::V2_0);
        fetch(&mut longs.needs(Capability::Int64ExtendedAtomics), sign);
    }
    let exchange = Builtin::Atomic(AtomicFn::Legacy(AtomicOp::Exchange));
    table.family(&[Float], SCALAR).add("atomic_xchg", exchange, T, &[SHARED, T]);

    access(&mut table.family(&[Int, UInt, Float], SCALAR).since(Version::V2_0));
    let wide = table.family(&[Long, ULong, Double], SCALAR).since(Version::V2_0);
    access(&mut wide.needs(Capability::Int64BaseAtomics));
    floating(table);

    let flags = &mut table.plain().since(Version::V2_0);
    let flag = pointer(WRITABLE, Pointee::AtomicFlag);
    ordered(flags, "flag_test_and_set", AtomicFn::FlagTestAndSet, BOOL, &[flag]);
    ordered(flags, "flag_clear", AtomicFn::FlagClear, VOID, &[flag]);
}

const SHARED: Shape = pointer(&[AddressSpace::Global, AddressSpace::Local], TO_T);
const OBJECT: Shape = pointer(WRITABLE, Pointee::Atomic(Element::OfT));

fn combining(sign: Sign) -> [(&'static str, AtomicOp); 7] {
    [
        ("add", AtomicOp::Add),
        ("sub", AtomicOp::Sub),
        ("and", AtomicOp::And),
        ("or", AtomicOp::Or),
        ("xor", AtomicOp::Xor),
        ("min", AtomicOp::Min(sign)),
        ("max", AtomicOp::Max(sign)),
    ]
}

fn legacy(family: &mut Family, prefix: &str, sign: Sign) {
    let mut add = |name: &str, op, parameters: &[Shape]| {
        family.add(
            format!("{prefix}_{name}"),
            Builtin::Atomic(AtomicFn::Legacy(op)),
            T,
            parameters,
        );
    };
    for (name, op) in combining(sign) {
        add(name, op, &[SHARED, T]);
    }
    add("inc", AtomicOp::Add, &[SHARED]);
    add("dec", AtomicOp::Sub, &[SHARED]);
    add("xchg", AtomicOp::Exchange, &[SHARED, T]);
    add("cmpxchg", AtomicOp::CompareExchange, &[SHARED, T, T]);
}

fn fetch(family: &mut Family, sign: Sign) {
    for (name, op) in combining(sign) {
        ordered(family, &format!("fetch_{name}"), AtomicFn::Ordered(op), T, &[OBJECT, T]);
    }
}

/// A device has the features for global and for local memory only together.
fn floating(table: &mut Table) {
    use Capability::*;
    let sums = [("fetch_add", FloatOp::Add), ("fetch_sub", FloatOp::Sub)];
    let extremes = [("fetch_min", FloatOp::Min), ("fetch_max", FloatOp::Max)];
    for (element, functions, needs) in [
        (&[Float], sums, FeatureFloatGlobalAtomicAdd),
        (&[Float], extremes, FeatureFloatGlobalAtomicMinMax),
        (&[Double], sums, FeatureDoubleGlobalAtomicAdd),
        (&[Double], extremes, FeatureDoubleGlobalAtomicMinMax),
    ] {
        let family = &mut table.family(element, SCALAR).since(Version::V2_0).needs(needs);
        for (name, op) in functions {
            ordered(family, name, AtomicFn::Ordered(AtomicOp::Float(op)), T, &[OBJECT, T]);
        }
    }
}

fn access(family: &mut Family) {
    family.add("atomic_init", Builtin::Atomic(AtomicFn::Init), VOID, &[OBJECT, T]);
    let source = const_pointer(WRITABLE, Pointee::Atomic(Element::OfT));
    ordered(family, "load", AtomicFn::Ordered(AtomicOp::Load), T, &[source]);
    ordered(family, "store", AtomicFn::Ordered(AtomicOp::Store), VOID, &[OBJECT, T]);
    ordered(family, "exchange", AtomicFn::Ordered(AtomicOp::Exchange), T, &[OBJECT, T]);
    for name in ["compare_exchange_strong", "compare_exchange_weak"] {
        let operands = [OBJECT, pointer(WRITABLE, TO_T), T];
        ordered(family, name, AtomicFn::CompareExchange, BOOL, &operands);
    }
}

/// Adds a C11 function, and its `_explicit` forms with and without a scope.
fn ordered(family: &mut Family, name: &str, function: AtomicFn, result: Shape, operands: &[Shape]) {
    let builtin = Builtin::Atomic(function);
    family.add(format!("atomic_{name}"), builtin, result, operands);
    let orders = if function == AtomicFn::CompareExchange { 2 } else { 1 };
    for extra in [orders, orders + 1] {
        let parameters = [operands, &[INT; 3][..extra]].concat();
        family.add(format!("atomic_{name}_explicit"), builtin, result, &parameters);
    }
}
