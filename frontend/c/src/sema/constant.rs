//! Evaluates constant expressions, with the same operations that execution uses.

use std::ops::Range;

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::{GlobalId, Number, Relocation};
use smallvec::{SmallVec, smallvec};

use super::initializer::COMPOUND_LITERAL;
use super::tree::{Data, Expr, ExprKind, Initializer, Place};
use super::types::{Kind, Type};
use super::{Checked, Checker};
use crate::source::Location;
use crate::syntax::ast;

/// The bytes that all the variables outside private memory may be given, up to their last values.
const MAX_STATIC_BYTES: u64 = 1 << 30;

/// One component of a constant: a number, or an offset from the address of a global.
#[derive(Clone, Copy, Default)]
struct Word {
    bits: u64,
    base: Option<GlobalId>,
}

impl From<u64> for Word {
    fn from(bits: u64) -> Self {
        Self { bits, base: None }
    }
}

impl Word {
    fn plus(self, bytes: u64) -> Self {
        Self { bits: self.bits.wrapping_add(bytes), ..self }
    }
}

type Words = SmallVec<[Word; 2]>;

/// Fails with the place of the part that is not constant.
type Evaluated<T> = Result<T, Location>;

/// The number that an integer type reads in these bits.
pub(super) fn integer_value(bits: u64, element: Arithmetic) -> i128 {
    Number { ty: element, bits: element.scalar_type().truncate(bits) }.to_integer()
}

impl Checker<'_> {
    /// None for a division by zero, which is left to be reported when it runs.
    pub(super) fn fold(&self, op: ScalarOp, operands: [u64; 3]) -> Option<u64> {
        if matches!(op, ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), _)) && operands[1] == 0 {
            return None;
        }
        // The processor's rounding mode is the host program's, so it is not asked.
        Some(Evaluator::new(op, self.target.float_mode, Backend::SoftFloat).call(operands))
    }

    /// `what` starts the message "... must be an integer constant".
    pub(super) fn integer_constant(&mut self, expr: &ast::Expr, what: &str) -> Checked<i128> {
        let value = self.value(expr)?;
        let number = self
            .constant_integer(&value)
            .or_else(|at| self.fail(at, format!("{what} must be an integer constant")))?;
        self.warn_of_folded_read(&value);
        Ok(number)
    }

    /// The bytes from a constant pointer into a read-only global, up to the last that was given.
    pub(super) fn constant_bytes(&self, pointer: &Expr) -> Option<&[u8]> {
        let Word { bits: offset, base } = self.evaluate(pointer).ok()?[0];
        let global = &self.program.globals[base?];
        let data = global.data.as_ref().filter(|_| global.variable.ty.is_read_only())?;
        data.bytes.get(usize::try_from(offset).ok()?..)
    }

    pub(super) fn constant_integer(&self, value: &Expr) -> Evaluated<i128> {
        let element =
            value.ty.as_scalar().filter(|element| !element.is_float()).ok_or(value.location)?;
        Ok(integer_value(self.numbers(value)?[0], element))
    }

    pub(super) fn is_constant(&self, value: &Expr) -> bool {
        self.write_value(&mut Data::default(), 0, value).is_ok()
    }

    /// The bytes that a variable outside private memory starts with.
    pub(super) fn static_data(&mut self, initializer: &Initializer) -> Data {
        let mut data = Data::default();
        if let Some((offset, last)) = initializer.items.last() {
            self.static_bytes += offset + self.types().size(last.ty).unwrap_or(0);
            if self.static_bytes > MAX_STATIC_BYTES {
                let problem = "the initialisers of a program cannot fill more than";
                let limit = MAX_STATIC_BYTES >> 30;
                self.diagnostics.error(last.location, format!("{problem} {limit} GiB"));
                return data;
            }
        }
        for (offset, value) in &initializer.items {
            if let Err(at) = self.write_value(&mut data, *offset, value) {
                self.diagnostics.error(
                    at,
                    "the initialiser of a variable that is not private must be constant",
                );
            } else {
                self.warn_of_folded_read(value);
            }
        }
        data
    }

    fn write_value(&self, data: &mut Data, offset: u64, value: &Expr) -> Evaluated<()> {
        let size = self.types().size(value.ty).unwrap_or(0);
        data.erase(offset..offset + size);
        if value.ty.is_aggregate() {
            let ExprKind::Load(place) = &value.kind else { return Err(value.location) };
            if let ExprKind::Place(Place::Temporary(_, initializer)) = &place.kind {
                let mut items = initializer.items.iter();
                return items
                    .try_for_each(|(inner, value)| self.write_value(data, offset + inner, value));
            }
            let (source, start) = self.constant_memory(place)?;
            let bytes = source.bytes_from(start);
            data.write(offset, &bytes[..bytes.len().min(size as usize)]);
            let inside =
                source.relocations.iter().filter(|it| (start..start + size).contains(&it.offset));
            for relocation in inside {
                data.relocate(Relocation {
                    offset: relocation.offset - start + offset,
                    ..*relocation
                });
            }
            return Ok(());
        }
        let size = self.component_size(value.ty);
        for (word, offset) in self.evaluate(value)?.into_iter().zip((offset..).step_by(size)) {
            match word.base {
                None => data.write(offset, &word.bits.to_le_bytes()[..size]),
                Some(target) => {
                    data.write(offset, &[0; 8]);
                    data.relocate(Relocation { offset, target, addend: word.bits as i64 });
                }
            }
        }
        Ok(())
    }

    fn component_size(&self, ty: Type) -> usize {
        match ty.kind {
            Kind::Numbers(element, _) => element.scalar_type().bytes(),
            _ => self.types().size(ty).unwrap_or(1) as usize,
        }
    }

    fn numbers(&self, expr: &Expr) -> Evaluated<SmallVec<[u64; 4]>> {
        let number = |word: Word| word.base.map_or(Ok(word.bits), |_| Err(expr.location));
        self.evaluate(expr)?.into_iter().map(number).collect()
    }

    fn evaluate(&self, expr: &Expr) -> Evaluated<Words> {
        let count = expr.ty.as_numbers().map_or(1, |(_, count)| usize::from(count));
        Ok(match &expr.kind {
            _ if expr.ty.is_aggregate() || expr.ty.is_void() => return Err(expr.location),
            ExprKind::Constant(bits) => smallvec![Word::from(*bits); count],
            ExprKind::AddressOf(place) => smallvec![self.constant_address(place)?],
            ExprKind::Load(place) => self.read(place)?,
            ExprKind::Operation(operation) => {
                let operands = operation.operands.iter().map(|operand| self.numbers(operand));
                let operands = operands.collect::<Evaluated<Vec<_>>>()?;
                let component = |index: usize| {
                    let bits = std::array::from_fn(|n| {
                        operands.get(n).map_or(0, |operand| operand[index])
                    });
                    self.fold(operation.op, bits).map(Word::from).ok_or(expr.location)
                };
                (0..count).map(component).collect::<Evaluated<_>>()?
            }
            ExprKind::PointerAdd(operands, scale) => {
                let pointer = self.evaluate(&operands[0])?[0];
                smallvec![pointer.plus(self.numbers(&operands[1])?[0].wrapping_mul(*scale))]
            }
            ExprKind::PointerToInt(operand) | ExprKind::IntToPointer(operand) => {
                self.evaluate(operand)?
            }
            ExprKind::Reinterpret(operand) => {
                let mut data = Data::default();
                self.write_value(&mut data, 0, operand)?;
                self.read_words(&data, 0, expr.ty)
            }
            ExprKind::Concatenate(parts) => {
                let parts = parts.iter().map(|part| self.evaluate(part));
                parts.collect::<Evaluated<Vec<_>>>()?.into_iter().flatten().collect()
            }
            ExprKind::Shuffle(vector, components) => pick(&self.evaluate(vector)?, components),
            ExprKind::Conditional(operands) => {
                let holds = self.numbers(&operands[0])?[0] != 0;
                self.evaluate(&operands[if holds { 1 } else { 2 }])?
            }
            ExprKind::Select(operands) => {
                let conditions = self.numbers(&operands[0])?;
                let arms = [self.evaluate(&operands[2])?, self.evaluate(&operands[1])?];
                (0..count).map(|index| arms[conditions[index] as usize][index]).collect()
            }
            ExprKind::Comma(operands) => {
                operands.iter().try_fold(Words::new(), |_, operand| self.evaluate(operand))?
            }
            _ => return Err(expr.location),
        })
    }

    fn constant_address(&self, place: &Expr) -> Evaluated<Word> {
        match &place.kind {
            ExprKind::Place(Place::Global(global)) if place.ty.space() != AddressSpace::Local => {
                Ok(Word { bits: 0, base: Some(*global) })
            }
            ExprKind::Place(Place::Dereference(pointer)) => Ok(self.evaluate(pointer)?[0]),
            ExprKind::Place(Place::Member(record, index)) => {
                let body = self.types().body(record.ty).ok_or(place.location)?;
                Ok(self.constant_address(record)?.plus(body.fields[*index].offset))
            }
            _ => Err(place.location),
        }
    }

    /// The contents of the read-only global that a place lies in, and its offset there.
    fn constant_memory(&self, place: &Expr) -> Evaluated<(&Data, u64)> {
        let Word { bits: offset, base } = self.constant_address(place)?;
        let global = &self.program.globals[base.ok_or(place.location)?];
        let size = |ty| self.types().size(ty).unwrap_or(0);
        let ty = global.variable.ty;
        let is_inside = offset.saturating_add(size(place.ty)) <= size(ty);
        let is_fixed = ty.is_read_only() || &*global.variable.name == COMPOUND_LITERAL;
        let data = global.data.as_ref().filter(|_| is_fixed && is_inside);
        Ok((data.ok_or(place.location)?, offset))
    }

    fn read(&self, place: &Expr) -> Evaluated<Words> {
        match &place.kind {
            ExprKind::Place(Place::Components(vector, components)) => {
                Ok(pick(&self.read(vector)?, components))
            }
            ExprKind::Place(Place::Temporary(_, Initializer { items, .. })) => match &items[..] {
                [(_, value)] => self.evaluate(value),
                _ => Err(place.location),
            },
            _ => self
                .constant_memory(place)
                .map(|(data, offset)| self.read_words(data, offset, place.ty)),
        }
    }

    fn read_words(&self, data: &Data, offset: u64, ty: Type) -> Words {
        let size = self.component_size(ty);
        let word = |offset: u64| {
            if let (8, Ok(index)) =
                (size, data.relocations.binary_search_by_key(&offset, |it| it.offset))
            {
                let Relocation { target, addend, .. } = data.relocations[index];
                return Word { bits: addend as u64, base: Some(target) };
            }
            let bytes = data.bytes_from(offset).iter().take(size);
            let bits = bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Word::from(if ty.kind == Type::BOOL.kind { (bits != 0).into() } else { bits })
        };
        let count = ty.as_numbers().map_or(1, |(_, count)| count.into());
        (offset..).step_by(size).take(count).map(word).collect()
    }
}

fn pick(words: &[Word], components: &[u8]) -> Words {
    components
        .iter()
        .map(|&index| words.get(usize::from(index)).copied().unwrap_or_default())
        .collect()
}

impl Data {
    /// Empty if the offset is past the end, also where `usize` could not hold it.
    fn bytes_from(&self, offset: u64) -> &[u8] {
        usize::try_from(offset).ok().and_then(|it| self.bytes.get(it..)).unwrap_or_default()
    }

    fn erase(&mut self, range: Range<u64>) {
        let [start, end] = [range.start, range.end].map(|it| self.bytes.len().min(it as usize));
        self.bytes[start..end].fill(0);
        self.relocations
            .drain(self.relocations_before(range.start)..self.relocations_before(range.end));
    }

    /// Keeps the relocations in the order of their offsets.
    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.insert(self.relocations_before(relocation.offset), relocation);
    }

    fn relocations_before(&self, offset: u64) -> usize {
        self.relocations.partition_point(|it| it.offset < offset)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        let (start, end) = (offset as usize, offset as usize + bytes.len());
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[start..end].copy_from_slice(bytes);
    }
}
