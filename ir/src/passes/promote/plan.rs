//! Decides which slots can leave memory, and cuts each into pieces that fit a register.
//!
//! A slot can leave when every access to it is plain, in bounds, aligned and at a constant offset,
//! and its address goes nowhere else. It is cut wherever an access begins or ends, so each access
//! covers whole pieces. A copy has no types of its own: it takes those of the accesses at either
//! end, which keeps a copied pointer a pointer.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::ScalarType;
use rustc_hash::FxHashMap;

use crate::analysis::Cfg;
use crate::passes::addresses::{Addresses, Extent};
use crate::passes::{Context, Level};
use crate::{Access, Function, Inst, Op, Slot, Type, Value};

/// A larger copy keeps its slots in memory.
const MAX_COPY_BYTES: u64 = 256;
const MAX_FIELDS: usize = 1024;

/// A scalar or a pointer at some offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub offset: u64,
    pub ty: Type,
}

impl Field {
    pub fn size(self) -> u64 {
        self.ty.bytes() as u64
    }

    pub fn end(self) -> u64 {
        self.offset + self.size()
    }

    pub fn moved(self, by: u64) -> Self {
        Self { offset: self.offset.wrapping_add(by), ..self }
    }

    pub fn elements(access: Access) -> impl Iterator<Item = Self> {
        let ty = access.element;
        (0..access.count.into())
            .map(move |index: u64| Self { offset: index * ty.bytes() as u64, ty })
    }

    /// The widest integer that starts a range of bytes and is aligned.
    fn filler(bytes: Range<u64>) -> Self {
        use ScalarType::{I8, I16, I32, I64};
        let at_start = |ty: ScalarType| Self { offset: bytes.start, ty: ty.into() };
        let fits = |field: &Self| {
            field.size() <= bytes.end - bytes.start && field.offset.is_multiple_of(field.size())
        };
        [I64, I32, I16].map(at_start).into_iter().find(fits).unwrap_or(at_start(I8))
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub slot: Slot,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub struct Piece {
    pub slot: Slot,
    pub field: Field,
}

pub struct Plan {
    addresses: Addresses,
    /// In the order of slots, then of offsets.
    pub pieces: Vec<Piece>,
    /// For each slot that leaves memory, the indices of its pieces.
    pub promoted: SecondaryMap<Slot, Option<Range<usize>>>,
    /// What each copy to or from such a slot moves, with offsets from the copy's start.
    pub copies: FxHashMap<Inst, Vec<Field>>,
}

impl Plan {
    /// None if no slot can leave memory.
    pub fn new(function: &Function, cfg: &Cfg, context: Context) -> Option<Self> {
        let mut uses = SlotUses {
            function,
            addresses: Addresses::new(function, cfg),
            slots: SecondaryMap::new(),
            copies: Vec::new(),
            // A copy that stays must not be split as well.
            max_copy_bytes: if context.level == Level::Debug { 0 } else { MAX_COPY_BYTES },
        };
        for &block in cfg.reverse_postorder() {
            let data = &function.blocks[block];
            data.insts.iter().for_each(|&inst| uses.note(inst));
            data.terminator.operands().for_each(|&operand| uses.keep_in_memory(operand));
        }
        uses.spread_fields();
        let copies = uses.split_copies();
        if !context.is_full() {
            uses.keep_checked_accesses();
        }

        let (mut pieces, mut promoted) = (Vec::new(), SecondaryMap::new());
        let mut any = false;
        for (slot, usage) in uses.slots.iter() {
            if usage.is_used && !usage.stays {
                let start = pieces.len();
                pieces.extend(usage.pieces().into_iter().map(|field| Piece { slot, field }));
                promoted[slot] = Some(start..pieces.len());
                any = true;
            }
        }
        any.then_some(Self { addresses: uses.addresses, pieces, promoted, copies })
    }

    /// Where a pointer points, if that is into a slot that leaves memory.
    pub fn place(&self, function: &Function, pointer: Value) -> Option<Place> {
        let address = self.addresses.get(pointer);
        let slot = address.slot(function).filter(|&slot| self.promoted[slot].is_some())?;
        Some(Place { slot, offset: address.offset? })
    }

    /// The indices of the pieces in `size` bytes.
    pub fn pieces_at(&self, Place { slot, offset }: Place, size: u64) -> Range<usize> {
        let all = self.promoted[slot].clone().unwrap_or_default();
        let first_from = |offset| {
            all.start
                + self.pieces[all.clone()].partition_point(|piece| piece.field.offset < offset)
        };
        first_from(offset)..first_from(offset + size)
    }
}

#[derive(Clone, Default)]
struct Usage {
    is_used: bool,
    stays: bool,
    fields: BTreeSet<Field>,
    /// Where clears begin and end.
    cuts: Vec<u64>,
    /// Indices into [`SlotUses::copies`].
    copies: Vec<usize>,
}

impl Usage {
    fn fields_from(&self, offset: u64) -> impl Iterator<Item = Field> {
        self.fields.range(Field { offset, ty: Type::BOOL }..).copied()
    }

    /// Bytes that no field covers are never read, and get no piece.
    fn pieces(&self) -> Vec<Field> {
        let mut cuts = self.cuts.clone();
        cuts.extend(self.fields.iter().flat_map(|field| [field.offset, field.end()]));
        cuts.sort_unstable();
        cuts.dedup();

        let mut pieces = Vec::new();
        let mut fields = self.fields.iter().peekable();
        let mut covered_to = 0;
        for (&start, &end) in cuts.iter().zip(cuts.iter().skip(1)) {
            let mut exact = None;
            while let Some(&field) = fields.next_if(|field| field.offset == start) {
                covered_to = covered_to.max(field.end());
                // A pointer sorts last, and so wins over an integer.
                exact = Some(field).filter(|field| field.end() == end).or(exact);
            }
            let mut offset = start;
            while offset < end.min(covered_to) {
                let piece = exact.unwrap_or_else(|| Field::filler(offset..end));
                pieces.push(piece);
                offset = piece.end();
            }
        }
        pieces
    }

    /// Whether some field is more than one piece.
    fn has_overlaps(&self) -> bool {
        let pieces = self.pieces();
        let bytes = |field: &Field| (field.offset, field.end());
        self.fields.iter().any(|field| pieces.binary_search_by_key(&bytes(field), bytes).is_err())
    }
}

#[derive(Clone, Copy)]
struct Transfer {
    inst: Inst,
    size: u64,
    /// None for memory that is no slot, or is reached in a way that keeps its slot in memory.
    ends: [Option<Place>; 2],
}

struct SlotUses<'a> {
    function: &'a Function,
    addresses: Addresses,
    max_copy_bytes: u64,
    slots: SecondaryMap<Slot, Usage>,
    copies: Vec<Transfer>,
}

impl SlotUses<'_> {
    fn note(&mut self, id: Inst) {
        let inst = &self.function.insts[id];
        let Some((extent, pointers)) = Extent::accessed_by(inst) else {
            match inst.op {
                Op::Declare(slot) => self.slots[slot].is_used = true,
                Op::PointerAdd { .. } => {}
                _ => inst.args.iter().for_each(|&arg| self.keep_in_memory(arg)),
            }
            return;
        };
        // A variable that is used after its function has returned stays where checks can see that.
        for &pointer in pointers {
            if let Some(slot) = self.addresses.get(pointer).slot(self.function) {
                self.slots[slot].stays |= !self.function.is_alive(slot, inst.site);
            }
        }
        inst.args[pointers.len()..].iter().for_each(|&stored| self.keep_in_memory(stored));
        if let Op::Copy { size, .. } = inst.op {
            if size > self.max_copy_bytes {
                return pointers.iter().for_each(|&pointer| self.keep_in_memory(pointer));
            }
            let ends = [0, 1].map(|end| self.place(pointers[end], extent));
            for place in ends.iter().flatten() {
                self.slots[place.slot].copies.push(self.copies.len());
            }
            self.copies.push(Transfer { inst: id, size, ends });
        } else if let Some(Place { slot, offset }) = self.place(pointers[0], extent) {
            let usage = &mut self.slots[slot];
            match inst.op {
                Op::Load(access) | Op::Store(access) => {
                    usage.fields.extend(Field::elements(access).map(|field| field.moved(offset)));
                    usage.stays |= usage.fields.len() > MAX_FIELDS;
                }
                _ => usage.cuts.extend([offset, offset + extent.size]),
            }
        }
    }

    fn keep_in_memory(&mut self, value: Value) {
        if let Some(slot) = self.addresses.get(value).slot(self.function) {
            self.slots[slot].stays = true;
        }
    }

    fn place(&mut self, pointer: Value, access: Extent) -> Option<Place> {
        let address = self.addresses.get(pointer);
        let slot = address.slot(self.function)?;
        let extent = Extent::of_slot(self.function, slot);
        let offset = address.offset.filter(|&offset| extent.admits(offset, access));
        let usage = &mut self.slots[slot];
        usage.is_used = true;
        usage.stays |= offset.is_none();
        offset.filter(|_| !usage.stays).map(|offset| Place { slot, offset })
    }

    /// Gives the fields at each end of a copy to the other end, and so on along chains of copies.
    fn spread_fields(&mut self) {
        let mut pending = Vec::new();
        for (slot, usage) in self.slots.iter().filter(|(_, usage)| !usage.copies.is_empty()) {
            pending.extend(usage.fields.iter().map(|&field| (slot, field)));
        }
        while let Some((slot, field)) = pending.pop() {
            for index in 0..self.slots[slot].copies.len() {
                let Transfer { size, ends, .. } = self.copies[self.slots[slot].copies[index]];
                let [Some(a), Some(b)] = ends else { continue };
                for (from, to) in [(a, b), (b, a)].into_iter().filter(|ends| ends.0.slot == slot) {
                    let moved = field.moved(to.offset.wrapping_sub(from.offset));
                    let is_inside =
                        field.offset >= from.offset && field.end() <= from.offset + size;
                    let usage = &mut self.slots[to.slot];
                    if is_inside && !usage.stays && usage.fields.insert(moved) {
                        usage.stays = usage.fields.len() > MAX_FIELDS;
                        pending.push((to.slot, moved));
                    }
                }
            }
        }
    }

    /// Covers each copy with the widest fields that its ends have, and integers between them.
    fn split_copies(&mut self) -> FxHashMap<Inst, Vec<Field>> {
        let mut splits = FxHashMap::default();
        for &Transfer { inst, size, ends } in &self.copies {
            let ends = ends.map(|end| end.filter(|place| !self.slots[place.slot].stays));
            let Some(&Place { slot, offset: start }) = ends.iter().flatten().next() else {
                continue;
            };
            let mut split = Vec::new();
            let mut done = 0;
            while done < size {
                let ahead = || {
                    let fields = self.slots[slot].fields_from(start + done);
                    fields.map(|field| field.moved(start.wrapping_neg()))
                };
                let widest = (ahead().take_while(|field| field.offset == done))
                    .filter(|field| field.end() <= size)
                    .max_by_key(|field| field.size());
                let next = ahead().map(|field| field.offset).find(|&offset| offset > done);
                let gap = done..next.map_or(size, |next| next.min(size));
                let field = widest.unwrap_or_else(|| Field::filler(gap));
                split.push(field);
                done = field.end();
            }
            for place in ends.iter().flatten() {
                let fields = split.iter().map(|field| field.moved(place.offset));
                self.slots[place.slot].fields.extend(fields);
            }
            splits.insert(inst, split);
        }
        splits
    }

    /// Under checks, a copy to or from memory must stay one access. Nor can a value be joined from
    /// pieces, as one undefined piece would make all of it look undefined.
    fn keep_checked_accesses(&mut self) {
        let leaves_slots = |&index: &usize| self.copies[index].ends.iter().any(Option::is_none);
        let mut pending: Vec<Slot> = (self.slots.iter())
            .filter(|(_, usage)| {
                usage.stays || usage.copies.iter().any(leaves_slots) || usage.has_overlaps()
            })
            .map(|(slot, _)| slot)
            .collect();
        while let Some(slot) = pending.pop() {
            self.slots[slot].stays = true;
            for index in std::mem::take(&mut self.slots[slot].copies) {
                pending.extend(self.copies[index].ends.iter().flatten().map(|place| place.slot));
            }
        }
    }
}
