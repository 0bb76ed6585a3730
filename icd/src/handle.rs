//! Handles, and the API's reference counts.
//!
//! A handle is the address of a cell. The loader reads the dispatch table through it before we
//! can check anything, so cells are never freed. They are reused, the oldest first and only after
//! a long quarantine, so that a stale handle is found out and memory stays flat.
//!
//! A handle stays valid while its object lives, even with no references left: a context that only
//! a queue still holds can be queried and retained, as on other drivers.

use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use opencl_sys::cl_uint;
use parking_lot::Mutex;
use refcl::{Error, Result};
use refcl_driver::Object;

use crate::dispatch::{DISPATCH_TABLE, DispatchTable};
use crate::mistakes;

/// How many other handles must die before a dead one's cell is reused.
const QUARANTINE: usize = 1 << 14;
/// Each further chunk of cells is twice the size of the last.
const FIRST_CHUNK_CELLS: usize = 256;

static CHUNKS: [OnceLock<Box<[Cell]>>; 32] = [const { OnceLock::new() }; 32];
static SUPPLY: Mutex<Supply> =
    Mutex::new(Supply { loader_data: 0, fresh: &[], retired: VecDeque::new() });

#[repr(C)]
struct Cell {
    dispatch: &'static DispatchTable,
    /// A loader for version 2 of `cl_khr_icd` finds its own table through this.
    loader_data: AtomicUsize,
    tenant: Mutex<Tenant>,
}

#[derive(Default)]
struct Tenant {
    object: Option<Weak<dyn Any + Send + Sync>>,
    noun: &'static str,
    references: cl_uint,
    /// Keeps the object alive while there are references.
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

struct Supply {
    /// What every cell has, and new ones get.
    loader_data: usize,
    fresh: &'static [Cell],
    retired: VecDeque<&'static Cell>,
}

impl Supply {
    fn take(&mut self) -> &'static Cell {
        if self.retired.len() > QUARANTINE
            && let Some(cell) = self.retired.pop_front()
        {
            return cell;
        }
        if self.fresh.is_empty() {
            let index = chunks().count();
            let vacant = |_| Cell {
                dispatch: &DISPATCH_TABLE,
                loader_data: self.loader_data.into(),
                tenant: Mutex::default(),
            };
            let chunk = || (0..FIRST_CHUNK_CELLS << index).map(vacant).collect();
            self.fresh = CHUNKS[index].get_or_init(chunk);
        }
        self.fresh.split_off_first().expect("a chunk has cells")
    }
}

fn chunks() -> impl Iterator<Item = &'static [Cell]> {
    CHUNKS.iter().map_while(|chunk| chunk.get().map(Box::as_ref))
}

/// Gives all handles, present and future, the word that the loader wants in them.
pub fn set_loader_data(data: usize) {
    let mut supply = SUPPLY.lock();
    supply.loader_data = data;
    chunks().flatten().for_each(|cell| cell.loader_data.store(data, Ordering::Relaxed));
}

/// The kind of each object that the host program holds a reference to.
pub fn referenced() -> impl Iterator<Item = &'static str> {
    let tenants = chunks().flatten().map(|cell| cell.tenant.lock());
    tenants.filter_map(|tenant| (tenant.references > 0).then_some(tenant.noun))
}

/// An object's hold on its cell.
struct Lease {
    cell: &'static Cell,
    /// The list that the object was created with, which queries give back.
    properties: OnceLock<Vec<u64>>,
}

impl Lease {
    fn of<T: Object>(object: &Arc<T>) -> &Self {
        let attachment = object.attachment().get_or_init(|| {
            let cell = SUPPLY.lock().take();
            cell.tenant.lock().object = Some(Arc::<T>::downgrade(object));
            Box::new(Self { cell, properties: OnceLock::new() })
        });
        attachment.downcast_ref().expect("only leases are attached to objects")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.cell.tenant.lock().object = None;
        SUPPLY.lock().retired.push_back(self.cell);
    }
}

/// Records the property list that `object` was created with.
pub fn with_properties<T: Object>(object: Arc<T>, properties: Vec<u64>) -> Arc<T> {
    Lease::of(&object).properties.get_or_init(|| properties);
    object
}

pub fn properties_of<T: Object>(object: &Arc<T>) -> &[u64] {
    Lease::of(object).properties.get().map_or(&[], Vec::as_slice)
}

/// What the host program says is a handle to a `T`. It may be any address, and is never followed.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::at(0)
    }
}

impl<T> Handle<T> {
    pub fn at(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Object> Handle<T> {
    /// The handle of `object`, with no new reference.
    pub fn of(object: &Arc<T>) -> Self {
        Self::at(std::ptr::from_ref(Lease::of(object).cell).expose_provenance())
    }

    /// The handle of `object`, with one more reference.
    pub fn retained(object: &Arc<T>) -> Self {
        let mut tenant = Lease::of(object).cell.tenant.lock();
        tenant.references = tenant.references.saturating_add(1);
        tenant.noun = T::NOUN;
        tenant.owner.get_or_insert_with(|| object.clone());
        Self::of(object)
    }

    pub fn get(self) -> Result<Arc<T>> {
        let cell = self.cell().ok_or_else(|| match self.is_null() {
            true => Self::invalid("is null"),
            false => Self::invalid("is not a handle of refcl's"),
        })?;
        let object = cell.tenant.lock().object.as_ref().and_then(Weak::upgrade);
        let object = object.ok_or_else(Self::released)?;
        object.downcast().map_err(|_| Self::invalid("is another kind of object"))
    }

    /// As [`Self::get`], for an object that a command is to use. If only earlier commands keep it
    /// alive, the call works by luck.
    pub fn held(self) -> Result<Arc<T>> {
        let object = self.get()?;
        if self.references() == 0 {
            mistakes::released::<T>();
        }
        Ok(object)
    }

    /// As [`Self::get`], where null is allowed.
    pub fn optional(self) -> Result<Option<Arc<T>>> {
        (!self.is_null()).then(|| self.get()).transpose()
    }

    pub fn references(self) -> cl_uint {
        self.cell().map_or(0, |cell| cell.tenant.lock().references)
    }

    pub fn retain(self) -> Result<()> {
        Self::retained(&self.get()?);
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        // This outlives the lock, so that destructors run with none held.
        let object = self.get()?;
        let mut tenant = Lease::of(&object).cell.tenant.lock();
        let references = tenant.references.checked_sub(1);
        tenant.references = references.ok_or_else(Self::released)?;
        if tenant.references == 0 {
            tenant.owner = None;
        }
        Ok(())
    }

    fn cell(self) -> Option<&'static Cell> {
        chunks().find_map(|chunk| {
            let offset = self.0.checked_sub(chunk.as_ptr().addr())?;
            let is_start = offset.is_multiple_of(size_of::<Cell>());
            chunk.get(offset / size_of::<Cell>()).filter(|_| is_start)
        })
    }

    fn released() -> Error {
        mistakes::released::<T>();
        Self::invalid("has been released")
    }

    fn invalid(problem: &str) -> Error {
        T::INVALID.because(format!("the {} {problem}", T::NOUN))
    }
}
