//! The pointers that the host program passes to entry points.
//!
//! These types have the layout of a C pointer. Safe code cannot make an [`In`], an [`Out`] or a
//! [`Text`] that is not null, so each comes from a call from C, whose caller the specification
//! obliges to pass null or one valid value. Reading or writing that one value is safe. Whatever
//! reaches further rests on a length from another argument, and is `unsafe`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use opencl_sys::cl_uint;
use refcl::{Error, Result, Status, ensure};
use refcl_driver::{Block, Context, Object, Rectangle, View};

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

    pub fn first(self) -> Option<T> {
        // SAFETY: one that is not null points to a value.
        unsafe { self.at(0) }
    }

    /// `name` is that of the parameter, for the error if it is null.
    pub fn read(self, name: &str) -> Result<T> {
        self.first().ok_or_else(|| is_null(name))
    }

    /// # Safety
    /// Unless this is null, it must point to more than `index` values.
    pub unsafe fn at(self, index: usize) -> Option<T> {
        // SAFETY: as the caller promises.
        self.0.map(|start| unsafe { start.add(index).read_unaligned() })
    }

    /// # Safety
    /// Unless this is null, it must point to `count` values.
    pub unsafe fn optional_list(self, count: usize) -> Option<Vec<T>> {
        // SAFETY: as the caller promises.
        self.0.and_then(|_| (0..count).map(|index| unsafe { self.at(index) }).collect())
    }

    /// A list that must have something in it.
    ///
    /// # Safety
    /// As for [`Self::optional_list`].
    pub unsafe fn list(self, count: cl_uint, name: &str) -> Result<Vec<T>> {
        ensure!(count != 0, InvalidValue, "{name} is empty");
        // SAFETY: as the caller promises.
        unsafe { self.optional_list(count as usize) }.ok_or_else(|| is_null(name))
    }

    /// A list that is null if and only if it is empty.
    ///
    /// # Safety
    /// As for [`Self::optional_list`].
    pub unsafe fn list_or_null(self, count: cl_uint, name: &str) -> Result<Vec<T>> {
        if self.is_null() && count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: as the caller promises.
        unsafe { self.list(count, name) }
    }

    /// # Safety
    /// Unless this is null, it must point to a `U`.
    pub unsafe fn cast<U>(self) -> In<U> {
        In(self.0.map(NonNull::cast))
    }
}

impl In<u8> {
    /// # Safety
    /// Unless this is null, it must point to `count` bytes.
    pub unsafe fn bytes(&self, count: usize, name: &str) -> Result<&[u8]> {
        let start = self.0.ok_or_else(|| is_null(name))?;
        ensure!(isize::try_from(count).is_ok(), InvalidValue, "{name} cannot be that long");
        // SAFETY: as the caller promises.
        Ok(unsafe { std::slice::from_raw_parts(start.as_ptr(), count) })
    }

    /// The bytes up to the first NUL.
    ///
    /// # Safety
    /// Unless this is null, a NUL must follow.
    pub unsafe fn c_string(&self, name: &str) -> Result<&[u8]> {
        let start = self.0.ok_or_else(|| is_null(name))?;
        // SAFETY: as the caller promises.
        Ok(unsafe { CStr::from_ptr(start.cast::<c_char>().as_ptr()) }.to_bytes())
    }
}

/// A C string.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(In<u8>);

impl Text {
    pub const NULL: Self = Self(In::NULL);

    pub fn read(self, name: &str) -> Result<String> {
        // SAFETY: a parameter of this type ends with a NUL.
        Ok(String::from_utf8_lossy(unsafe { self.0.c_string(name) }?).into_owned())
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
        // SAFETY: one that is not null has room for a value.
        unsafe { self.write_at(0, &[value]) };
    }

    /// # Safety
    /// Unless this is null, it must have room for `index` values and then these.
    pub unsafe fn write_at(self, index: usize, values: &[T]) {
        if let Some(start) = self.0 {
            let bytes = values.as_ptr().cast::<u8>();
            // SAFETY: as the caller promises.
            unsafe { start.add(index).cast::<u8>().as_ptr().copy_from(bytes, size_of_val(values)) }
        }
    }

    /// # Safety
    /// Unless this is null, the host must have put a `U` here.
    pub unsafe fn as_input<U>(self) -> In<U> {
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

    /// # Safety
    /// Unless this is null, the host must keep `bytes` bytes valid for as long as they are used.
    pub unsafe fn view(self, bytes: usize) -> Result<View> {
        let start = self.0.ok_or_else(|| is_null("the host pointer"))?;
        let fits = isize::try_from(bytes).is_ok() && self.address().checked_add(bytes).is_some();
        ensure!(fits, InvalidValue, "the host's memory cannot be that large");
        // SAFETY: as the caller promises.
        Ok(unsafe { View::of_host(start.cast(), bytes) })
    }

    /// # Safety
    /// As for [`Self::view`], up to the rectangle's end.
    pub unsafe fn block(self, rectangle: Rectangle) -> Result<Block> {
        // SAFETY: as the caller promises.
        Block::new(unsafe { self.view(rectangle.end()) }?, rectangle)
    }

    /// The bytes here, held to the bounds of their allocation if that is one of the context's.
    ///
    /// # Safety
    /// If it is not, as for [`Self::view`].
    pub unsafe fn block_in(self, context: &Context, bytes: usize) -> Result<Block> {
        match context.shared_block(self.address(), bytes)? {
            Some(block) => Ok(block),
            // SAFETY: as the caller promises.
            None => unsafe { self.block(Rectangle::linear(0, bytes)) },
        }
    }

    /// [`Self::view`] for when the size is not known yet, or none if the pointer is null.
    ///
    /// # Safety
    /// As for [`Self::view`], with the size that the result is called with.
    pub unsafe fn viewer(self) -> Option<impl FnOnce(usize) -> Result<View>> {
        // SAFETY: as the caller promises.
        self.0.map(|_| move |bytes| unsafe { self.view(bytes) })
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
