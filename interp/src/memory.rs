//! Global memory: storage that outlives a launch, and views of it.
//!
//! Buffers get addresses that do not depend on the host, so that a pointer's value is the same in every
//! run. Only memory that is shared with the host has its host address.

#![allow(unsafe_code)]

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use refcl_simd::Region;

use crate::unwritten::Unwritten;

/// Enough for the widest vector.
pub const STORAGE_ALIGNMENT: usize = 128;

/// Device addresses start above every host address, and leave gaps wide enough that a stray
/// pointer stays nearest to the storage that it came from.
const FIRST_DEVICE_ADDRESS: u64 = 1 << 60;
const DEVICE_ADDRESS_GAP: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the host cannot provide {0} bytes of memory")]
pub struct OutOfMemory(pub usize);

pub fn zeroed_bytes(len: usize) -> Result<Vec<u8>, OutOfMemory> {
    bytemuck::try_zeroed_vec(len).map_err(|()| OutOfMemory(len))
}

/// A number that a kernel chose. Where `usize` has 32 bits, a cast could bring it back into bounds.
pub fn saturating_usize(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}

fn new_device_address(len: usize) -> u64 {
    static ADDRESSES_USED: AtomicU64 = AtomicU64::new(0);
    let span = (len as u64).next_multiple_of(DEVICE_ADDRESS_GAP) + DEVICE_ADDRESS_GAP;
    FIRST_DEVICE_ADDRESS + ADDRESSES_USED.fetch_add(span, Ordering::Relaxed) % FIRST_DEVICE_ADDRESS
}

#[derive(Debug)]
struct Storage {
    region: Region<'static>,
    /// What a kernel sees when it turns a pointer to the first byte into an integer.
    address: u64,
    /// The block to free, if the memory is ours.
    owned: Option<(Region<'static>, Layout)>,
    atomics: RwLock<()>,
    is_fine_grained: AtomicBool,
    /// Unset while every byte has always counted as written.
    unwritten: OnceLock<Unwritten>,
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Some((block, layout)) = self.owned {
            // SAFETY: the block was allocated with this layout, and every region that was lent
            // out borrowed a view, which kept this storage alive.
            unsafe { std::alloc::dealloc(block.as_ptr(), layout) }
        }
    }
}

/// A range of some storage, which it keeps alive. Accesses are checked against the view.
///
/// The methods that take an offset panic if the range is not inside the view.
#[derive(Clone, Debug)]
pub struct View {
    storage: Arc<Storage>,
    offset: usize,
    len: usize,
}

impl View {
    /// Zeroed memory whose address in kernels does not depend on where the host put it.
    pub fn allocate(len: usize) -> Result<Self, OutOfMemory> {
        let mut storage = Storage::zeroed(len, STORAGE_ALIGNMENT)?;
        storage.address = new_device_address(len);
        Ok(storage.into())
    }

    /// Zeroed memory that has the same address in kernels as on the host.
    pub fn allocate_shared(len: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        Storage::zeroed(len, alignment.max(STORAGE_ALIGNMENT)).map(Self::from)
    }

    pub fn with_contents(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        Self::allocate(bytes.len()).inspect(|view| view.write(0, bytes))
    }

    /// Memory of the host program's, at its host address.
    ///
    /// # Safety
    /// The bytes must be allocated whenever this view or one made from it is accessed, have no
    /// Rust reference to them then, and be writable if the access writes.
    pub unsafe fn of_host(start: NonNull<u8>, len: usize) -> Self {
        // SAFETY: the caller promises what a region needs.
        let region = unsafe { Region::from_raw(start, len) };
        Storage::new(region, None).into()
    }

    /// Memory of the host program's that it leaves alone meanwhile, and that kernels see as a
    /// buffer. Its address keeps only the bits that the host's allocator does not choose, so it is
    /// the same in every run, and a number that is aligned for kernels is so on the host.
    ///
    /// # Safety
    /// As for [`Self::of_host`].
    pub unsafe fn lent(start: NonNull<u8>, len: usize) -> Self {
        const ALLOCATORS_ALIGNMENT: u64 = 16;
        // SAFETY: the caller promises what a region needs.
        let mut storage = Storage::new(unsafe { Region::from_raw(start, len) }, None);
        storage.address = new_device_address(len) + storage.address % ALLOCATORS_ALIGNMENT;
        storage.into()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// None if the part is not inside the view.
    pub fn part(&self, offset: usize, len: usize) -> Option<Self> {
        let storage = self.storage.clone();
        (offset.checked_add(len)? <= self.len).then(|| Self {
            storage,
            offset: self.offset + offset,
            len,
        })
    }

    /// Where the view lies on the host, for mapping it. Two views alias if and only if these
    /// ranges overlap.
    pub fn host_pointer(&self) -> *mut u8 {
        self.region().as_ptr()
    }

    /// Where the view lies for kernels.
    pub fn address(&self) -> u64 {
        self.storage.address + self.offset as u64
    }

    pub fn read(&self, offset: usize, into: &mut [u8]) {
        self.region().read(offset, into);
    }

    /// A copy of the bytes from `offset` on.
    pub fn to_vec(&self, offset: usize) -> Result<Vec<u8>, OutOfMemory> {
        let mut bytes = zeroed_bytes(self.len - offset)?;
        self.read(offset, &mut bytes);
        Ok(bytes)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        self.region().write(offset, bytes);
        self.note_written(offset..offset + bytes.len());
    }

    /// The two ranges may overlap.
    pub fn copy_from(&self, offset: usize, source: &Self, source_offset: usize, len: usize) {
        self.region().part(offset, len).copy_from(source.region().part(source_offset, len));
        self.note_written(offset..offset + len);
        for run in source.unwritten(source_offset..source_offset + len) {
            // With no room for a record the bytes count as written, which can invent no fault.
            let _ =
                self.forget(run.start - source_offset + offset..run.end - source_offset + offset);
        }
    }

    /// Repeats `pattern` over a range that is a whole number of patterns long.
    pub fn fill(&self, offset: usize, len: usize, pattern: &[u8]) {
        const BLOCK_BYTES: usize = 4096;
        let block = pattern.repeat(len.min(BLOCK_BYTES).div_ceil(pattern.len()).max(1));
        for start in (0..len).step_by(block.len()) {
            self.write(offset + start, &block[..block.len().min(len - start)]);
        }
    }

    /// A view of all its storage.
    pub(crate) fn whole(&self) -> Self {
        Self { storage: self.storage.clone(), offset: 0, len: self.storage.region.len() }
    }

    /// A copy of all its storage, which kernels see at the same address.
    pub(crate) fn copy_of_whole(&self) -> Result<Self, OutOfMemory> {
        let whole = self.whole();
        // What is aligned for kernels must be so on the host.
        let skew = (whole.address() % STORAGE_ALIGNMENT as u64) as usize;
        let mut storage = Storage::zeroed(skew + whole.len, STORAGE_ALIGNMENT)?;
        storage.region = storage.region.part(skew, whole.len);
        storage.address = whole.address();
        let copy = Self::from(storage);
        copy.copy_from(0, &whole, 0, whole.len);
        Ok(copy)
    }

    /// The same range of a copy of its storage.
    pub(crate) fn within(&self, copy: &Self) -> Self {
        Self { storage: copy.storage.clone(), ..*self }
    }

    pub(crate) fn region(&self) -> Region<'_> {
        self.storage.region.part(self.offset, self.len)
    }

    /// Whether the host program may be using the memory while a kernel runs.
    pub fn is_shared_with_host(&self) -> bool {
        self.storage.address < FIRST_DEVICE_ADDRESS
    }

    /// Whether the host program may have pages there that cannot be written, or data of its own.
    pub(crate) fn is_hosts(&self) -> bool {
        self.is_shared_with_host() || self.storage.owned.is_none()
    }

    /// Says that the host program has the right to write the storage while a kernel runs.
    pub fn make_fine_grained(&self) {
        self.storage.is_fine_grained.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_fine_grained(&self) -> bool {
        self.storage.is_fine_grained.load(Ordering::Relaxed)
    }

    /// Every atomic instruction holds this, so its sole holder may use plain loads and stores. The
    /// host's atomics know of no lock, so memory shared with it has none.
    pub(crate) fn atomic_lock(&self) -> Option<&RwLock<()>> {
        (!self.is_shared_with_host()).then_some(&self.storage.atomics)
    }
}

/// The record of the bytes that nothing has written: see [`crate::unwritten`].
impl View {
    /// Makes some bytes count as unwritten, unless they are the host program's own.
    pub fn forget(&self, range: Range<usize>) -> Result<(), OutOfMemory> {
        let Storage { region, unwritten, owned: Some(_), .. } = &*self.storage else {
            return Ok(());
        };
        let range = self.in_storage(range);
        if unwritten.get().is_none() {
            let record = Unwritten::new(region.len())?;
            record.remove(0..range.start);
            record.remove(range.end..region.len());
            unwritten.get_or_init(|| record);
        }
        unwritten.get().inspect(|record| record.add(range, *region));
        Ok(())
    }

    pub fn note_written(&self, range: Range<usize>) {
        self.record().inspect(|record| record.remove(self.in_storage(range)));
    }

    /// Whether any of its storage is unwritten, if only outside the view.
    pub fn has_unwritten(&self) -> bool {
        self.record().is_some()
    }

    /// The runs of unwritten bytes in a range.
    pub fn unwritten(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let runs = self.record().map(|it| it.runs(self.in_storage(range), self.storage.region));
        runs.into_iter().flatten().map(|run| run.start - self.offset..run.end - self.offset)
    }

    /// To be called before the host program may write the storage directly.
    pub fn expose(&self) {
        // Bytes that are copied here later must get the pattern too.
        if self.forget(0..0).is_ok() {
            self.storage.unwritten.get().inspect(|record| record.expose(self.storage.region));
        }
    }

    /// To be called once it has, so that the record does not linger.
    pub fn notice_writes(&self) {
        let range = self.in_storage(0..self.len);
        self.record().inspect(|record| record.notice_writes(range, self.storage.region));
    }

    fn record(&self) -> Option<&Unwritten> {
        self.storage.unwritten.get().filter(|record| !record.is_empty())
    }

    fn in_storage(&self, range: Range<usize>) -> Range<usize> {
        self.offset + range.start..self.offset + range.end
    }
}

impl Storage {
    fn new(region: Region<'static>, owned: Option<(Region<'static>, Layout)>) -> Self {
        let (atomics, is_fine_grained, unwritten) = Default::default();
        Self {
            region,
            address: region.as_ptr().addr() as u64,
            owned,
            atomics,
            is_fine_grained,
            unwritten,
        }
    }

    fn zeroed(len: usize, alignment: usize) -> Result<Self, OutOfMemory> {
        // Asking for no alignment lets the allocator hand out untouched zero pages.
        let padded = len.checked_add(alignment).ok_or(OutOfMemory(len))?;
        let layout = Layout::array::<u8>(padded).map_err(|_| OutOfMemory(len))?;
        // SAFETY: the layout is not empty, as the alignment is not zero.
        let start = unsafe { std::alloc::alloc_zeroed(layout) };
        let start = NonNull::new(start).ok_or(OutOfMemory(len))?;
        // SAFETY: the block stays allocated until the storage drops, and `View::region` shortens
        // the lifetime to that of a view.
        let block = unsafe { Region::from_raw(start, padded) };
        ask_for_huge_pages(block);
        let region = block.part(start.addr().get().wrapping_neg() % alignment, len);
        Ok(Self::new(region, Some((block, layout))))
    }
}

/// Kernels sweep large buffers, which with small pages costs many misses in the TLB.
fn ask_for_huge_pages(_block: Region) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = _block.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        let len = _block.len().saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            let start = _block.part(skipped, len).as_ptr();
            // SAFETY: the pages are ours, and this advice never changes what they hold.
            unsafe { libc::madvise(start.cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}

impl From<Storage> for View {
    fn from(storage: Storage) -> Self {
        Self { len: storage.region.len(), offset: 0, storage: Arc::new(storage) }
    }
}
