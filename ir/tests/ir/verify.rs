//! Functions that the verifier must refuse.

use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::ScalarType;
use refcl_ir::{
    Access, Builder, CallSite, FuncId, Function, Op, Site, Slot, Terminator, Type, Value, ValueDef,
    WorkItemQuery, verify,
};

use crate::generator::{access, empty_module};

/// `build` gets a `Bool`, an `I32` and a pointer.
#[track_caller]
fn refuses<T>(message: &str, build: impl FnOnce(&mut Builder, [Value; 3]) -> T) {
    let (mut module, mut builder) =
        empty_module(vec![Type::BOOL, Type::I32, Type::Pointer], vec![]);
    let params = builder.function.blocks[Function::ENTRY].params[..].try_into().unwrap();
    build(&mut builder, params);
    module.functions.push(builder.function);
    let error = verify(&module).unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn wrong_types() {
    refuses("add.bool at test.cl:1:1: it cannot take", |b, [flag, ..]| {
        b.int(IntOp::Add, &[flag; 2])
    });
    refuses("cannot take", |b, [_, number, _]| b.int(IntOp::Add, &[number]));
    refuses("cannot take", |b, [_, number, _]| b.float(FloatOp::Neg, &[number]));
    refuses("cannot take", |b, [_, number, _]| b.bitcast(number, ScalarType::F64));
    refuses("cannot take", |b, [_, number, pointer]| b.pointer_add(pointer, number, 4));
    refuses("cannot take", |b, [.., pointer]| b.load(access(ScalarType::Bool, 1), pointer));
    refuses("the condition has the type i32", |b, [_, number, _]| {
        let next = b.new_block();
        b.branch(number, next, next);
    });
    refuses("takes [], not", |b, [flag, ..]| {
        let next = b.new_block();
        b.jump(next, &[flag]);
    });
    refuses("cannot return", |b, [flag, ..]| b.terminate(Terminator::Return([flag][..].into())));
}

#[test]
fn numbers_out_of_range() {
    refuses("cannot take", |b, [.., pointer]| b.load(access(ScalarType::I8, 17), pointer));
    refuses("cannot take", |b, _| {
        b.emit(Op::WorkItem(WorkItemQuery::LocalId(3)), &[], &[Type::I64])
    });
    refuses("no power of two", |b, [.., pointer]| {
        b.load(Access { align: 3, ..access(ScalarType::I8, 1) }, pointer)
    });
    refuses("does not fit", |b, _| b.function.add_value(Type::BOOL, ValueDef::Constant(2)));
    refuses("there is no slot0", |b, _| b.emit(Op::Declare(Slot::from_u32(0)), &[], &[]));
    refuses("there is no fn1", |b, _| b.emit(Op::Call(FuncId::from_u32(1)), &[], &[]));
}

#[test]
fn broken_structure() {
    refuses("is not yet defined", |b, [flag, number, _]| {
        let [side, join] = [(); 2].map(|()| b.new_block());
        b.branch(flag, side, join);
        b.block = side;
        let negated = b.int(IntOp::Neg, &[number]);
        b.jump(join, &[]);
        b.block = join;
        b.int(IntOp::Neg, &[negated])
    });
    refuses("in two places", |b, [_, number, _]| {
        b.int(IntOp::Neg, &[number]);
        b.function.blocks[Function::ENTRY].insts.extend_from_within(..);
    });
    refuses("entry has a predecessor", |b, params| b.jump(Function::ENTRY, &params));
    refuses("inlined into itself", |b, _| {
        let site = Site { inlined_at: Some(b.function.call_sites.next_key()), ..b.site };
        b.function.call_sites.push(CallSite { callee: FuncId::from_u32(0), site })
    });
}
