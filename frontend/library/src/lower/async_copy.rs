//! Async copies. The work-items of the group take the pieces of a copy in turn, and copy theirs at
//! once, so every copy is complete when all of them have made the call.

use refcl_builtins::collective::Team;
use refcl_builtins::op::IntOp;
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_ir::{Assertion, Block, Builder, Op, Remark, Type, Value, Values, WorkItemQuery};
use smallvec::smallvec;

use super::Marks;
use super::call::Call;
use super::collective::assert_same;
use super::emit::Emit;
use super::work_item::{local_linear_id, volume};
use crate::CType;

/// An element of a size that is larger than this, or not a constant, is copied byte by byte.
const MAX_PIECE_BYTES: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CopyShape {
    /// Elements of the pointers' type. A stride, if there is one, is in global memory.
    Elements,
    /// `async_work_group_copy_2D2D`
    Lines,
    /// `async_work_group_copy_3D3D`
    Planes,
}

/// Any copy, as planes of lines of pieces. A line of [`CopyShape::Elements`] is one element.
struct Transfer {
    piece_bytes: u64,
    align: u32,
    line_pieces: Value,
    lines: Value,
    planes: Value,
    /// The destination, then the source.
    sides: [Side; 2],
}

struct Side {
    start: Value,
    /// In pieces, from one line to the next and from one plane to the next.
    steps: [Value; 2],
}

pub(super) fn lower(builder: &mut Builder, call: Call, shape: CopyShape) -> Values {
    let is_one_block = shape == CopyShape::Elements && call.arguments.len() == 4;
    let done = (is_one_block && call.marks == Marks::None).then(|| offer_block(builder, call));
    let all_but_event = call.flattened(..call.arguments.len() - 1);
    assert_same(builder, Team::WorkGroup, &all_but_event, Assertion::SameCopy);
    let transfer = match shape {
        CopyShape::Elements => Transfer::of_elements(builder, call),
        CopyShape::Lines | CopyShape::Planes => Transfer::of_lines(builder, call, shape),
    };
    let mut event = call.scalar(call.arguments.len() - 1);
    if call.marks.are_for_checks() {
        let Transfer { piece_bytes, line_pieces, lines, planes, sides: [to, from], .. } = &transfer;
        let remark = Remark::CopyStarts {
            piece_bytes: *piece_bytes,
            has_lines: shape != CopyShape::Elements,
        };
        let details =
            [&[to.start, from.start, *line_pieces, *lines, *planes][..], &to.steps, &from.steps];
        event = builder.remark_on(event, remark, &details.concat());
    }
    transfer.copy_share(builder, shape);
    if let Some(done) = done {
        builder.jump(done, &[]);
        builder.block = done;
    }
    // Any event but 0 will do, as every copy is complete by now.
    smallvec![builder.int_with(IntOp::Max(Sign::Unsigned), event, 1)]
}

/// Lets the engine move all the bytes at once. Goes on where it has not, and gives the block for where it has.
fn offer_block(builder: &mut Builder, call: Call) -> Block {
    let offer = Op::GroupCopy { piece_bytes: call.parameter(0).bytes() };
    let is_done = builder.emit_one(offer, &[0, 1, 2].map(|index| call.scalar(index)), Type::BOOL);
    let [in_pieces, done] = [(); 2].map(|()| builder.new_block());
    builder.branch(is_done, done, in_pieces);
    builder.block = in_pieces;
    done
}

impl Transfer {
    /// The arguments are the destination, the source, the count, perhaps a stride, and the event.
    fn of_elements(builder: &mut Builder, call: Call) -> Self {
        let [zero, one] = [0, 1].map(|number| builder.constant(ScalarType::I64, number));
        let sides = [0, 1].map(|end| {
            let step = match call.overload.parameters[end] {
                CType::Pointer { space: AddressSpace::Global, .. } if call.arguments.len() == 5 => {
                    call.scalar(3)
                }
                _ => one,
            };
            Side { start: call.scalar(end), steps: [step, zero] }
        });
        let (bytes, lines) = (call.parameter(0).bytes(), call.scalar(2));
        Self {
            piece_bytes: bytes.into(),
            align: bytes,
            line_pieces: one,
            lines,
            planes: one,
            sides,
        }
    }

    /// The arguments are the destination and the source, each with an offset, then the size of an
    /// element, the extent, the source's steps, the destination's steps and the event.
    fn of_lines(builder: &mut Builder, call: Call, shape: CopyShape) -> Self {
        let [zero, one] = [0, 1].map(|number| builder.constant(ScalarType::I64, number));
        let argument = |index| call.scalar(index);
        let (planes, from_steps, to_steps) = match shape {
            CopyShape::Planes => (argument(7), [8, 9].map(argument), [10, 11].map(argument)),
            _ => (one, [argument(7), zero], [argument(8), zero]),
        };
        let (piece_bytes, element_pieces) = match builder.function.constant_bits(argument(4)) {
            Some(bytes @ 1..=MAX_PIECE_BYTES) => (bytes, one),
            _ => (1, argument(4)),
        };
        let in_pieces =
            |builder: &mut Builder, elements| builder.int(IntOp::Mul, &[elements, element_pieces]);
        let sides = [(0, to_steps), (2, from_steps)].map(|(pointer, steps)| {
            let offset = in_pieces(builder, argument(pointer + 1));
            let start = builder.pointer_add(argument(pointer), offset, piece_bytes);
            Side { start, steps: steps.map(|step| in_pieces(builder, step)) }
        });
        let line_pieces = in_pieces(builder, argument(5));
        Self { piece_bytes, align: 1, line_pieces, lines: argument(6), planes, sides }
    }

    /// Emits the loop over one work-item's pieces.
    fn copy_share(&self, builder: &mut Builder, shape: CopyShape) {
        let total = match shape {
            CopyShape::Elements => self.lines,
            _ => builder.fold(IntOp::Mul, &[self.line_pieces, self.lines, self.planes]),
        };
        let (first, step) = (local_linear_id(builder), volume(builder, WorkItemQuery::LocalSize));
        let [header, body, done] = [(); 3].map(|()| builder.new_block());
        let index = builder.function.add_block_param(header, Type::I64);
        builder.jump(header, &[first]);

        builder.block = header;
        let remains = builder.int(IntOp::Lt(Sign::Unsigned), &[index, total]);
        builder.branch(remains, body, done);

        builder.block = body;
        let ends = self.locate(builder, shape, index);
        builder.emit(Op::Copy { size: self.piece_bytes, align: self.align }, &ends, &[]);
        let next = builder.int(IntOp::Add, &[index, step]);
        builder.jump(header, &[next]);

        builder.block = done;
    }

    /// Where the piece of this index goes, and where it comes from.
    fn locate(&self, builder: &mut Builder, shape: CopyShape, index: Value) -> [Value; 2] {
        let mut split = |whole, by| {
            let quotient = builder.int(IntOp::Div(Sign::Unsigned), &[whole, by]);
            (quotient, builder.int(IntOp::Rem(Sign::Unsigned), &[whole, by]))
        };
        let (mut line, mut column, mut plane) = (index, None, None);
        if shape != CopyShape::Elements {
            let (whole_lines, rest) = split(index, self.line_pieces);
            (line, column) = (whole_lines, Some(rest));
        }
        if shape == CopyShape::Planes {
            let (whole_planes, rest) = split(line, self.lines);
            (plane, line) = (Some(whole_planes), rest);
        }
        self.sides.each_ref().map(|&Side { start, steps: [line_step, plane_step] }| {
            let mut terms = vec![builder.int(IntOp::Mul, &[line, line_step])];
            terms.extend(column);
            terms.extend(plane.map(|plane| builder.int(IntOp::Mul, &[plane, plane_step])));
            let offset = builder.fold(IntOp::Add, &terms);
            builder.pointer_add(start, offset, self.piece_bytes)
        })
    }
}
