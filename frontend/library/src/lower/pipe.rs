//! The pipe functions, as atomic operations on the ring that [`refcl_ir::pipe`] describes.
//!
//! A reservation's id has its count in the high half and its first position in the low half, so 0
//! is the one that is not valid. The atomics are relaxed, since a pipe orders no other accesses.
//! A call that breaks a rule reports it, and then does nothing.

use refcl_builtins::atomic::{AtomicOp, MemoryOrder, MemoryScope};
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::IntOp::{self, Add, Eq, Ne, Sub};
use refcl_builtins::types::Sign::Unsigned;
use refcl_builtins::types::{Permission, ScalarType};
use refcl_ir::pipe::{Field, HEADER_BYTES, Rule, STAMP_BYTES};
use refcl_ir::{Access, Assertion, Block, Builder, Edge, Op, Terminator, Type, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::collective::{assert_same, together};
use super::emit::Emit;
use super::memory::barrier;
use super::work_item::{local_linear_id, sub_group_local_id};
use crate::{CType, Participants};

const BELOW: IntOp = IntOp::Lt(Unsigned);

/// The pipe's own permission says whether each reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PipeFn {
    /// `read_pipe` and `write_pipe` with no reservation.
    MoveNext,
    MoveReserved,
    /// For one work-item, or once for a whole team.
    Reserve(Option<Team>),
    Commit(Option<Team>),
    IsValid,
    Packets,
    Capacity,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: PipeFn) -> Values {
    let CType::Pipe { permission, packet_bytes } = call.overload.parameters[0] else {
        // Only `is_valid_reserve_id` takes no pipe.
        return smallvec![builder.int_with(Ne, call.scalar(0), 0)];
    };
    if let PipeFn::Reserve(Some(team)) | PipeFn::Commit(Some(team)) = function {
        assert_same(builder, team, &call.flattened(..), Assertion::Pipe(Rule::SameArguments));
    }
    let mut pipe = Pipe::new(builder, call.scalar(0), permission, packet_bytes);
    smallvec![match function {
        PipeFn::MoveNext => pipe.move_next(call.scalar(1)),
        PipeFn::MoveReserved => pipe.move_packet(call.scalar(1), call.scalar(2), call.scalar(3)),
        PipeFn::Reserve(None) => pipe.reserve(call.scalar(1)),
        PipeFn::Reserve(Some(team)) => pipe.reserve_for(team, call.scalar(1)),
        PipeFn::Commit(team) => {
            pipe.commit(team, call.scalar(1));
            return Values::new();
        }
        PipeFn::Packets => pipe.update(Field::Packets, AtomicOp::Load, &[]),
        PipeFn::Capacity | PipeFn::IsValid => pipe.capacity,
    }]
}

/// Emits the code for one end of a pipe.
struct Pipe<'a> {
    builder: &'a mut Builder,
    start: Value,
    capacity: Value,
    reads: bool,
    /// The size of the packets' type, which may be less than that of a slot.
    packet_bytes: u64,
}

/// What a position stands for.
struct Slot {
    /// An `I64`.
    index: Value,
    stamp_address: Value,
    /// The stamp that it has while it is this side's turn.
    own_stamp: Value,
}

impl<'a> Pipe<'a> {
    fn new(builder: &'a mut Builder, start: Value, end: Permission, packet_bytes: u64) -> Self {
        let capacity = fixed_field(builder, start, Field::Capacity);
        Self { builder, start, capacity, reads: end == Permission::ReadOnly, packet_bytes }
    }

    /// Gives the id. It tries again only if another work-item has made a reservation meanwhile, so
    /// it never waits for one.
    fn reserve(&mut self, count: Value) -> Value {
        let cursor = if self.reads { Field::ReadCursor } else { Field::WriteCursor };
        let (none, zero) = (self.builder.constant(ScalarType::I64, 0), self.builder.word(0));
        let (done, id) = self.block_with(Type::I64);
        let [(attempt, first), (scan, offset)] = [(); 2].map(|()| self.block_with(Type::I32));
        let blocked = self.builder.new_block();

        let is_possible = self.is_count(count);
        self.go_on_if(is_possible, done, &[none]);
        let seen = self.update(cursor, AtomicOp::Load, &[]);
        self.builder.jump(attempt, &[seen]);

        self.builder.block = attempt;
        self.builder.jump(scan, &[zero]);

        // It must be this side's turn at every slot.
        self.builder.block = scan;
        let slot = self.slot(first, offset);
        let is_ours = self.is_ours(&slot);
        self.go_on_if(is_ours, blocked, &[]);
        let next = self.builder.int_with(Add, offset, 1);
        let is_last = self.builder.int(Eq, &[next, count]);
        self.go_on_if(is_last, scan, &[next]);

        let end = self.advance(first, count);
        let found = self.update(cursor, AtomicOp::CompareExchange, &[first, end]);
        let has_won = self.builder.int(Eq, &[found, first]);
        self.go_on_if(has_won, attempt, &[found]);
        let one = self.builder.word(1);
        self.update(Field::OpenReservations, AtomicOp::Add, &[one]);
        let [high, low] = [count, first].map(|half| self.widen(half));
        let high = self.builder.int_with(IntOp::Shl, high, 32);
        let made = self.builder.int(IntOp::Or, &[high, low]);
        self.builder.jump(done, &[made]);

        // The pipe is too full or too empty, unless the cursor has moved on.
        self.builder.block = blocked;
        let seen = self.update(cursor, AtomicOp::Load, &[]);
        let has_moved = self.builder.int(Ne, &[seen, first]);
        self.go_on_if(has_moved, done, &[none]);
        self.builder.jump(attempt, &[seen]);

        self.builder.block = done;
        id
    }

    fn reserve_for(&mut self, team: Team, count: Value) -> Value {
        let none = self.builder.constant(ScalarType::I64, 0);
        let ((done, id), is_first) = (self.block_with(Type::I64), self.is_first_of(team));
        self.go_on_if(is_first, done, &[none]);
        let made = self.reserve(count);
        self.builder.jump(done, &[made]);
        self.builder.block = done;
        together(self.builder, CollectiveOp::First, Participants::Whole(team), &[id])
    }

    /// Reads or writes a reserved packet, and gives 0, or else -1.
    fn move_packet(&mut self, id: Value, index: Value, packet: Value) -> Value {
        let ((done, status), failure) = (self.block_with(Type::I32), [self.builder.word(u32::MAX)]);
        let (first, count) = self.open(id, done, &failure);
        let is_inside = self.builder.int(BELOW, &[index, count]);
        self.require(Rule::IndexInReservation, is_inside, done, &failure);
        let slot = self.slot(first, index);
        let is_ours = self.is_ours(&slot);
        self.require(Rule::NotCommitted, is_ours, done, &failure);
        let slot_bytes = fixed_field(self.builder, self.start, Field::PacketBytes);
        let slot_bytes = self.widen(slot_bytes);
        let size = self.builder.constant(ScalarType::I64, self.packet_bytes);
        let fits = self.builder.int(IntOp::Le(Unsigned), &[size, slot_bytes]);
        self.require(Rule::PacketFits, fits, done, &failure);

        let slots = self.widen(self.capacity);
        let packets = self.stamp_address(slots);
        let offset = self.builder.int(IntOp::Mul, &[slot.index, slot_bytes]);
        let place = self.builder.pointer_add(packets, offset, 1);
        let ends = if self.reads { [packet, place] } else { [place, packet] };
        if self.packet_bytes > 0 {
            self.builder.emit(Op::Copy { size: self.packet_bytes, align: 1 }, &ends, &[]);
        }
        let success = self.builder.word(0);
        self.builder.jump(done, &[success]);
        self.builder.block = done;
        status
    }

    fn move_next(&mut self, packet: Value) -> Value {
        let [zero, one, failure] = [0, 1, u32::MAX].map(|bits| self.builder.word(bits));
        let (id, (done, status)) = (self.reserve(one), self.block_with(Type::I32));
        let is_valid = self.builder.int_with(Ne, id, 0);
        self.go_on_if(is_valid, done, &[failure]);
        let moved = self.move_packet(id, zero, packet);
        self.commit(None, id);
        self.builder.jump(done, &[moved]);
        self.builder.block = done;
        status
    }

    /// Hands each slot of a reservation to the other side.
    fn commit(&mut self, team: Option<Team>, id: Value) {
        let (done, zero) = (self.builder.new_block(), self.builder.word(0));
        if let Some(team) = team {
            // All must have moved their packets. With no flags, this orders nothing of the kernel's.
            barrier(self.builder, team, zero, None);
            let is_first = self.is_first_of(team);
            self.go_on_if(is_first, done, &[]);
        }
        let (first, count) = self.open(id, done, &[]);
        let (each, offset) = self.block_with(Type::I32);
        self.builder.jump(each, &[zero]);

        self.builder.block = each;
        let Slot { stamp_address, own_stamp, .. } = self.slot(first, offset);
        let handed_on = self.builder.int_with(Add, own_stamp, 1);
        let handed_on = self.builder.int_with(IntOp::And, handed_on, 3);
        let found = self.atomic(stamp_address, AtomicOp::CompareExchange, &[own_stamp, handed_on]);
        let was_ours = self.builder.int(Eq, &[found, own_stamp]);
        self.require(Rule::NotCommitted, was_ours, done, &[]);
        let next = self.builder.int_with(Add, offset, 1);
        let is_last = self.builder.int(Eq, &[next, count]);
        self.go_on_if(is_last, each, &[next]);

        let one = self.builder.word(1);
        self.update(
            Field::Packets,
            if self.reads { AtomicOp::Sub } else { AtomicOp::Add },
            &[count],
        );
        self.update(Field::OpenReservations, AtomicOp::Sub, &[one]);
        self.builder.jump(done, &[]);
        self.builder.block = done;
    }

    /// Gives the first position and the count of an id, or leaves if it is not valid.
    fn open(&mut self, id: Value, exit: Block, results: &[Value]) -> (Value, Value) {
        let high = self.builder.int_with(IntOp::Shr(Unsigned), id, 32);
        let [first, count] =
            [id, high].map(|it| self.builder.resize(it, Unsigned, ScalarType::I32));
        let positions = self.positions();
        let conditions = [self.is_count(count), self.builder.int(BELOW, &[first, positions])];
        let is_valid = self.builder.int(IntOp::And, &conditions);
        self.require(Rule::ValidReservation, is_valid, exit, results);
        (first, count)
    }

    /// Whether it is from 1 to the capacity.
    fn is_count(&mut self, count: Value) -> Value {
        let last = self.builder.int_with(Sub, count, 1);
        self.builder.int(BELOW, &[last, self.capacity])
    }

    fn positions(&mut self) -> Value {
        self.builder.int(Add, &[self.capacity, self.capacity])
    }

    fn advance(&mut self, position: Value, by: Value) -> Value {
        let (sum, positions) = (self.builder.int(Add, &[position, by]), self.positions());
        self.wrap(sum, positions).0
    }

    /// The remainder of a number that is below twice the limit, and whether that is the number.
    fn wrap(&mut self, number: Value, limit: Value) -> (Value, Value) {
        let is_below = self.builder.int(BELOW, &[number, limit]);
        let excess = self.builder.int(Sub, &[number, limit]);
        (self.builder.select(is_below, number, excess), is_below)
    }

    fn slot(&mut self, first: Value, offset: Value) -> Slot {
        let position = self.advance(first, offset);
        let (index, is_first_lap) = self.wrap(position, self.capacity);
        let [early, late] = [0, 2].map(|lap| self.builder.word(lap + u32::from(self.reads)));
        let (index, own_stamp) =
            (self.widen(index), self.builder.select(is_first_lap, early, late));
        Slot { index, stamp_address: self.stamp_address(index), own_stamp }
    }

    fn stamp_address(&mut self, index: Value) -> Value {
        let stamps = at_offset(self.builder, self.start, HEADER_BYTES);
        self.builder.pointer_add(stamps, index, STAMP_BYTES)
    }

    fn is_ours(&mut self, slot: &Slot) -> Value {
        let stamp = self.atomic(slot.stamp_address, AtomicOp::Load, &[]);
        self.builder.int(Eq, &[stamp, slot.own_stamp])
    }

    fn is_first_of(&mut self, team: Team) -> Value {
        let id = match team {
            Team::WorkGroup => local_linear_id(self.builder),
            Team::SubGroup => sub_group_local_id(self.builder),
        };
        self.builder.int_with(Eq, id, 0)
    }

    fn update(&mut self, field: Field, op: AtomicOp, operands: &[Value]) -> Value {
        let address = at_offset(self.builder, self.start, field as u64);
        self.atomic(address, op, operands)
    }

    fn atomic(&mut self, address: Value, op: AtomicOp, operands: &[Value]) -> Value {
        let ordering = [MemoryOrder::Relaxed as u32, MemoryScope::Device as u32];
        let ordering = ordering.map(|it| self.builder.word(it));
        self.builder.emit_one(
            Op::Atomic(op),
            &[&[address], operands, &ordering].concat(),
            Type::I32,
        )
    }

    fn widen(&mut self, word: Value) -> Value {
        self.builder.resize(word, Unsigned, ScalarType::I64)
    }

    fn block_with(&mut self, parameter: Type) -> (Block, Value) {
        let block = self.builder.new_block();
        (block, self.builder.function.add_block_param(block, parameter))
    }

    /// Goes on in a new block where the condition holds, and to `otherwise` where it does not.
    fn go_on_if(&mut self, condition: Value, otherwise: Block, arguments: &[Value]) {
        let next = self.builder.new_block();
        let edges = [next.into(), Edge { target: otherwise, args: arguments.into() }];
        self.builder.terminate(Terminator::Branch { condition, edges });
        self.builder.block = next;
    }

    /// As [`Self::go_on_if`], and reports the work-items that leave.
    fn require(&mut self, rule: Rule, condition: Value, exit: Block, results: &[Value]) {
        self.builder.emit(Op::Assert(Assertion::Pipe(rule)), &[condition], &[]);
        self.go_on_if(condition, exit, results);
    }
}

fn at_offset(builder: &mut Builder, pointer: Value, bytes: u64) -> Value {
    let bytes = builder.constant(ScalarType::I64, bytes);
    builder.pointer_add(pointer, bytes, 1)
}

/// Loads a word of the header that no kernel changes.
fn fixed_field(builder: &mut Builder, pipe: Value, field: Field) -> Value {
    let address = at_offset(builder, pipe, field as u64);
    builder.load(Access { element: Type::I32, count: 1, align: 4, volatile: false }, address)[0]
}
