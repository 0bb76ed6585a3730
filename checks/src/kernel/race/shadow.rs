//! Shadow memory: the stamps of past accesses, in pages that are made when they are first touched.
//!
//! A *cell* is the bytes that share their stamps. A page's cells are as wide as the accesses to it
//! allow, and split down to single bytes, so every access covers whole cells and neighbouring bytes
//! are never taken for one (as in Song and Lee's dynamic granularity, 2014).
//!
//! For each class of access a cell has two stamps. A page keeps them in arrays with one stamp for
//! each cell, which are made only when needed. Memory that is only written, in words, thus costs
//! one array and the written bytes: twice its size. Pages of narrow cells could cost many times
//! their size, so all but the latest are compressed.

use std::collections::VecDeque;

use refcl_interp::STORAGE_ALIGNMENT;
use rustc_hash::FxHashMap;

use super::access_kind::Class;
use super::areas::Address;
use super::displaced::Lists;
use super::history::{Stamp, pack, unpack};
use crate::headroom::Headroom;

pub const PAGE_BYTES: usize = 2048;
const MAX_CELL_SHIFT: u32 = STORAGE_ALIGNMENT.ilog2();
/// A page whose cells are narrower than this is compressed when it is no longer recent.
const WIDE_CELL_SHIFT: u32 = 2;
const RECENT_NARROW_PAGES: usize = 128;
/// A page that is needed again this often is in scattered use, and stays as it is.
const MOST_PACKINGS: u8 = 8;

/// Empty until it is needed.
type StampArray = Box<[Stamp]>;

#[derive(Clone, Default)]
pub struct Page {
    /// A cell has two to the power of this many bytes.
    cell_shift: u32,
    arrays: [[StampArray; 2]; Class::ALL.len()],
    /// By cell. Empty in most kernels.
    pub displaced: FxHashMap<usize, Lists>,
    /// What the last store wrote to each byte. Empty until there is one.
    stored: Box<[u8]>,
    /// While the page is compressed, what stands for each of `arrays`.
    packed: Vec<Box<[u8]>>,
    packings: u8,
    is_queued: bool,
}

impl Page {
    pub fn cell_shift(&self) -> u32 {
        self.cell_shift
    }

    pub fn arrays(&self, class: Class) -> &[StampArray; 2] {
        &self.arrays[class as usize]
    }

    pub fn stamps(&self, class: Class, cell: usize) -> [Stamp; 2] {
        self.arrays(class).each_ref().map(|array| array.get(cell).copied().unwrap_or_default())
    }

    pub fn array_mut(&mut self, class: Class, which: usize, headroom: &Headroom) -> &mut [Stamp] {
        let array = &mut self.arrays[class as usize][which];
        if array.is_empty() {
            *array = vec![Stamp::default(); PAGE_BYTES >> self.cell_shift].into();
            headroom.take(size_of_val(&**array));
        }
        array
    }

    /// Forgets the accesses of one class to some cells, and frees the arrays that this empties.
    pub fn erase(&mut self, class: Class, cells: std::ops::Range<usize>) {
        for array in self.arrays[class as usize].iter_mut().filter(|array| !array.is_empty()) {
            array[cells.clone()].fill(Stamp::default());
            if cells.end == array.len() && array.iter().max() == Some(&Stamp::default()) {
                *array = StampArray::default();
            }
        }
    }

    pub fn holds(&self, offset: usize, bytes: &[u8]) -> bool {
        self.stored.get(offset..offset + bytes.len()) == Some(bytes)
    }

    pub fn store(&mut self, offset: usize, bytes: &[u8], headroom: &Headroom) {
        if self.stored.is_empty() {
            headroom.take(PAGE_BYTES);
            self.stored = vec![0; PAGE_BYTES].into();
        }
        self.stored[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    /// The memory of its stamps.
    fn bytes(&self) -> usize {
        let arrays = self.arrays.as_flattened().iter().map(|array| size_of_val(&**array));
        let lists = self.displaced.values().flatten();
        arrays.chain(lists.map(|list| size_of::<Lists>() + size_of_val(&*list.runs))).sum()
    }

    #[cold]
    fn split(&mut self, cell_shift: u32, headroom: &Headroom) {
        let parts = 1 << (self.cell_shift - cell_shift);
        if !headroom.take(parts * self.bytes()) {
            self.displaced.clear();
        }
        for (cell, lists) in std::mem::take(&mut self.displaced) {
            self.displaced.extend((0..parts).map(|part| (cell * parts + part, lists.clone())));
        }
        for array in self.arrays.as_flattened_mut() {
            *array = array.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, parts)).collect();
        }
        self.cell_shift = cell_shift;
    }

    fn pack(&mut self) {
        let arrays = self.arrays.as_flattened_mut().iter_mut();
        self.packed = arrays.map(|array| pack(&std::mem::take(array))).collect();
    }

    fn unpack(&mut self) {
        let packed = std::mem::take(&mut self.packed);
        let arrays = self.arrays.as_flattened_mut().iter_mut();
        arrays.zip(packed).for_each(|(array, packed)| *array = unpack(&packed));
    }
}

#[derive(Default)]
pub struct Shadow {
    areas: Vec<Vec<Option<Box<Page>>>>,
    /// The pages of narrow cells that are not compressed, the oldest first.
    recent: VecDeque<Address>,
}

impl Shadow {
    /// The page of an address, with cells that fit accesses of this size from there.
    #[inline]
    pub fn page(&mut self, address: Address, bytes: u64, headroom: &Headroom) -> &mut Page {
        let cell_shift = (address.offset | bytes).trailing_zeros().min(MAX_CELL_SHIFT);
        if self.recent.len() > RECENT_NARROW_PAGES {
            self.pack_oldest();
        }
        let page = slot(&mut self.areas, address).get_or_insert_with(|| {
            headroom.take(size_of::<Page>());
            Box::new(Page { cell_shift, ..Page::default() })
        });
        if !page.is_queued && page.cell_shift.min(cell_shift) < WIDE_CELL_SHIFT {
            page.unpack();
            headroom.take(page.bytes());
            page.is_queued = true;
            self.recent.extend((page.packings < MOST_PACKINGS).then_some(address));
        }
        if page.cell_shift > cell_shift {
            page.split(cell_shift, headroom);
        }
        page
    }

    #[cold]
    fn pack_oldest(&mut self) {
        if let Some(oldest) = self.recent.pop_front()
            && let Some(page) = slot(&mut self.areas, oldest)
        {
            page.pack();
            (page.packings, page.is_queued) = (page.packings + 1, false);
        }
    }

    pub fn pages(&mut self) -> impl Iterator<Item = &mut Box<Page>> {
        self.areas.iter_mut().flatten().flatten()
    }

    pub fn for_each_stamp(&mut self, mut visit: impl FnMut(&mut Stamp)) {
        for page in self.pages() {
            let was_packed = !page.packed.is_empty();
            page.unpack();
            page.arrays.as_flattened_mut().iter_mut().flatten().for_each(&mut visit);
            let runs = page.displaced.values_mut().flatten().flat_map(|list| &mut list.runs);
            runs.for_each(|run| visit(&mut run.first));
            if was_packed {
                page.pack();
            }
        }
    }
}

#[inline]
fn slot(areas: &mut Vec<Vec<Option<Box<Page>>>>, address: Address) -> &mut Option<Box<Page>> {
    grown(grown(areas, address.area), address.offset as usize / PAGE_BYTES)
}

fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
