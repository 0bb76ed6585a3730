//! The stamps of past accesses, in pages that are made when they are first touched.
//!
//! A page's cells are as wide as the accesses to it allow, and split down to single bytes. For
//! each class of access a cell has two stamps, in planes that are made only when needed. Memory
//! that is only written, in words, thus costs one plane and the written bytes: twice its size.

use refcl_interp::STORAGE_ALIGNMENT;

use super::areas::Address;
use super::event::Class;
use super::history::Stamp;

pub const PAGE_BYTES: usize = 2048;
const MAX_CELL_SHIFT: u32 = STORAGE_ALIGNMENT.ilog2();

/// Empty until it is needed.
type Plane = Box<[Stamp]>;

#[derive(Clone, Default)]
pub struct Page {
    /// A cell has two to the power of this many bytes.
    cell_shift: u32,
    planes: [[Plane; 2]; Class::ALL.len()],
    /// What the last store wrote to each byte. Empty until there is one.
    stored: Box<[u8]>,
}

impl Page {
    pub fn cell_shift(&self) -> u32 {
        self.cell_shift
    }

    pub fn planes(&self, class: Class) -> &[Plane; 2] {
        &self.planes[class as usize]
    }

    pub fn stamps(&self, class: Class, cell: usize) -> [Stamp; 2] {
        self.planes(class).each_ref().map(|plane| plane.get(cell).copied().unwrap_or_default())
    }

    pub fn plane_mut(&mut self, class: Class, which: usize) -> &mut [Stamp] {
        let plane = &mut self.planes[class as usize][which];
        if plane.is_empty() {
            *plane = vec![Stamp::default(); PAGE_BYTES >> self.cell_shift].into();
        }
        plane
    }

    /// Forgets the accesses of one class to some cells, and frees the planes that this empties.
    pub fn erase(&mut self, class: Class, cells: std::ops::Range<usize>) {
        for plane in self.planes[class as usize].iter_mut().filter(|plane| !plane.is_empty()) {
            plane[cells.clone()].fill(Stamp::default());
            if cells.end == plane.len() && plane.iter().max() == Some(&Stamp::default()) {
                *plane = Plane::default();
            }
        }
    }

    pub fn holds(&self, offset: usize, bytes: &[u8]) -> bool {
        self.stored.get(offset..offset + bytes.len()) == Some(bytes)
    }

    pub fn store(&mut self, offset: usize, bytes: &[u8]) {
        if self.stored.is_empty() {
            self.stored = vec![0; PAGE_BYTES].into();
        }
        self.stored[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    #[cold]
    fn split(&mut self, cell_shift: u32) {
        let parts = 1 << (self.cell_shift - cell_shift);
        for plane in self.planes.as_flattened_mut() {
            *plane = plane.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, parts)).collect();
        }
        self.cell_shift = cell_shift;
    }
}

#[derive(Default)]
pub struct Shadow {
    areas: Vec<Vec<Option<Box<Page>>>>,
}

impl Shadow {
    /// The page of an address, with cells that fit accesses of this size from there.
    pub fn page(&mut self, address: Address, bytes: u64) -> &mut Page {
        let cell_shift = (address.offset | bytes).trailing_zeros().min(MAX_CELL_SHIFT);
        let page =
            grown(grown(&mut self.areas, address.area), address.offset as usize / PAGE_BYTES)
                .get_or_insert_with(|| Box::new(Page { cell_shift, ..Page::default() }));
        if page.cell_shift > cell_shift {
            page.split(cell_shift);
        }
        page
    }
}

fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if index >= items.len() {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
