//! The pointers that the host program passes to entry points.
//!
//! These types have the layout of a C pointer. One that is not null comes from a call from C, or is
//! a [`HostPointer`] on its way back to C, which no entry point follows. The specification obliges
//! the caller to pass null, or memory of the size that the other arguments state. Entry points use
//! no other size, and the `unsafe` blocks here rest on that.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use opencl_sys::cl_uint;
use refcl::driver::{Block, Object, Rectangle, View};
use refcl::{Error, Result, Status, ensure};

use crate::handle::Handle;

fn is_null(name: &str) -> Error {
    Status::InvalidValue.because(format!("{name} is null"))
}

/// Values for the entry point to read before it returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(Option<NonNull<T>>);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(None);

    pub fn is_null(self) -> bool {
        self.0.is_none()
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: the caller of the entry point passed that many values.
        self.0.map(|start| unsafe { start.add(index).read_unaligned() })
    }

    /// `name` is that of the parameter, for the error if it is null.
    pub fn read(self, name: &str) -> Result<T> {
        self.at(0).ok_or_else(|| is_null(name))
    }

    pub fn optional_list(self, count: usize) -> Option<Vec<T>> {
        self.0.and_then(|_| (0..count).map(|index| self.at(index)).collect())
    }

    /// A list that must have something in it.
    pub fn list(self, count: cl_uint, name: &str) -> Result<Vec<T>> {
        ensure!(count != 0, InvalidValue, "{name} is empty");
        self.optional_list(count as usize).ok_or_else(|| is_null(name))
    }

    /// A list that is null if and only if it is empty.
    pub fn list_or_null(self, count: cl_uint, name: &str) -> Result<Vec<T>> {
        if self.is_null() && count == 0 { Ok(Vec::new()) } else { self.list(count, name) }
    }

    pub fn cast<U>(self) -> In<U> {
        In(self.0.map(NonNull::cast))
    }
}

impl In<u8> {
    pub fn bytes(&self, count: usize, name: &str) -> Result<&[u8]> {
        let start = self.0.ok_or_else(|| is_null(name))?;
        ensure!(isize::try_from(count).is_ok(), InvalidValue, "{name} cannot be that long");
        // SAFETY: the caller of the entry point passed that many bytes.
        Ok(unsafe { std::slice::from_raw_parts(start.as_ptr(), count) })
    }

    /// The bytes up to the first NUL.
    pub fn c_string(&self, name: &str) -> Result<&[u8]> {
        let start = self.0.ok_or_else(|| is_null(name))?;
        // SAFETY: the caller of the entry point passed a C string.
        Ok(unsafe { CStr::from_ptr(start.cast::<c_char>().as_ptr()) }.to_bytes())
    }

    pub fn text(self, name: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(self.c_string(name)?).into_owned())
    }
}

/// The objects behind a list of handles.
pub fn objects<T: Object>(handles: Vec<Handle<T>>) -> Result<Vec<Arc<T>>> {
    handles.into_iter().map(Handle::get).collect()
}

/// A place for results. Writes to a null one are dropped.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(Option<NonNull<T>>);

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(None);

    pub fn is_null(self) -> bool {
        self.0.is_none()
    }

    /// `name` is that of the parameter, for the error if it is null.
    pub fn required(self, name: &str) -> Result<Self> {
        self.0.map(|_| self).ok_or_else(|| is_null(name))
    }

    pub fn write(self, value: T) {
        self.write_all(&[value]);
    }

    pub fn write_all(self, values: &[T]) {
        self.write_at(0, values);
    }

    pub fn write_at(self, index: usize, values: &[T]) {
        if let Some(start) = self.0 {
            let bytes = values.as_ptr().cast::<u8>();
            // SAFETY: the caller of the entry point passed room for that many values.
            unsafe { start.add(index).cast::<u8>().as_ptr().copy_from(bytes, size_of_val(values)) }
        }
    }

    /// For the query whose result is written through pointers that the caller put here.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.map(NonNull::cast))
    }
}

/// The host program's own memory, which it keeps valid until the command or the memory object
/// that uses it is done. It is also the type of the pointers that callbacks get back.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct HostPointer(Option<NonNull<c_void>>);

// SAFETY: the memory is only reached through a `View`, which any thread may use.
unsafe impl Send for HostPointer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostPointer {}

impl HostPointer {
    /// A pointer to hand to the host program.
    pub fn to(view: &View) -> Self {
        Self(NonNull::new(view.host_pointer().cast()))
    }

    pub fn is_null(self) -> bool {
        self.0.is_none()
    }

    pub fn address(self) -> usize {
        self.0.map_or(0, |start| start.as_ptr().expose_provenance())
    }

    pub fn view(self, bytes: usize) -> Result<View> {
        let start = self.0.ok_or_else(|| is_null("the host pointer"))?;
        let fits = isize::try_from(bytes).is_ok() && self.address().checked_add(bytes).is_some();
        ensure!(fits, InvalidValue, "the host's memory cannot be that large");
        // SAFETY: the caller of the entry point passed that many bytes, for as long as they are used.
        Ok(unsafe { View::of_host(start.cast(), bytes) })
    }

    pub fn block(self, rectangle: Rectangle) -> Result<Block> {
        Block::new(self.view(rectangle.end())?, rectangle)
    }

    /// [`Self::view`] for when the size is not known yet, or none if the pointer is null.
    pub fn viewer(self) -> Option<impl FnOnce(usize) -> Result<View>> {
        self.0.map(|_| move |bytes| self.view(bytes))
    }
}

/// A callback that must be given.
pub fn required<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| is_null("the callback"))
}

/// Checks a callback that may be left out.
pub fn check_callback<F>(callback: &Option<F>, user_data: HostPointer) -> Result<()> {
    ensure!(callback.is_some() || user_data.is_null(), InvalidValue, "user_data needs a callback");
    Ok(())
}
