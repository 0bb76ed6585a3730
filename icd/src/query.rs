//! The answers of the `clGet*Info` functions.

use std::sync::Arc;

use opencl_sys::{CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_image_format, cl_uint, cl_version};
use refcl::{Result, bail, ensure};
use refcl_driver::{Object, VENDORS_QUERY};

use crate::handle::Handle;
use crate::pointer::Out;

/// `param_value`. Only C can make this or a [`Capacity`], and an entry point gets one of each, so
/// the two belong together.
#[repr(transparent)]
pub struct AnswerOut(Out<u8>);

/// `param_value_size`.
#[repr(transparent)]
pub struct Capacity(usize);

/// Where the host wants an answer.
#[derive(Clone, Copy)]
pub struct Query {
    capacity: usize,
    value: Out<u8>,
    size: Out<usize>,
}

impl Query {
    pub fn new(capacity: Capacity, value: AnswerOut, size: Out<usize>) -> Self {
        Self { capacity: capacity.0, value: value.0, size }
    }

    /// The bytes that there is room for, unless the host asks for the size alone.
    pub fn room(self) -> Option<usize> {
        (!self.value.is_null()).then_some(self.capacity)
    }

    pub fn answer<T: Answer>(self, answer: T) -> Result<()> {
        let mut bytes = Vec::new();
        answer.encode(&mut bytes);
        self.answer_parts(&bytes, &[])
    }

    /// Takes no copy, as there may be no memory for one of the user's text.
    pub fn answer_parts(self, first: &[u8], second: &[u8]) -> Result<()> {
        self.answer_size(first.len() + second.len())?;
        // SAFETY: the size has just been held against the capacity.
        unsafe {
            self.value.write_at(0, first);
            self.value.write_at(first.len(), second);
        }
        Ok(())
    }

    /// For the query whose results go through `count` pointers that the host has put in the place.
    pub fn places(self, count: usize) -> Result<Vec<Out<u8>>> {
        self.answer_size(count * size_of::<Out<u8>>())?;
        // SAFETY: the size has just been held against the capacity.
        Ok(unsafe { self.value.as_input().optional_list(count) }.unwrap_or_default())
    }

    /// Tells the size of an answer, and checks that there is room for it.
    fn answer_size(self, bytes: usize) -> Result<()> {
        let capacity = self.capacity;
        ensure!(
            self.value.is_null() || bytes <= capacity,
            InvalidValue,
            "the answer has {bytes} bytes, but param_value_size is {capacity}"
        );
        self.size.write(bytes);
        Ok(())
    }

    pub fn unknown(self, name: cl_uint) -> Result<()> {
        // Khronos hands the numbers from here on to vendors.
        ensure!(name < 0x4000, InvalidValue, "{name:#x} {VENDORS_QUERY}");
        bail!(InvalidValue, "{name:#x} is not a query of this function")
    }
}

/// A value that has a C form.
pub trait Answer {
    fn encode(&self, bytes: &mut Vec<u8>);
}

macro_rules! integer_answers {
    ($($integer:ty),*) => {$(
        impl Answer for $integer {
            fn encode(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_ne_bytes());
            }
        }
    )*};
}

integer_answers!(u8, i32, u32, u64, usize);

impl Answer for bool {
    fn encode(&self, bytes: &mut Vec<u8>) {
        cl_bool::from(*self).encode(bytes);
    }
}

impl Answer for str {
    fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.bytes().chain([0]));
    }
}

impl Answer for String {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.as_str().encode(bytes);
    }
}

impl<T: Answer + ?Sized> Answer for &T {
    fn encode(&self, bytes: &mut Vec<u8>) {
        T::encode(self, bytes);
    }
}

impl<T: Answer> Answer for [T] {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|element| element.encode(bytes));
    }
}

impl<T: Answer, const N: usize> Answer for [T; N] {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.as_slice().encode(bytes);
    }
}

impl<T: Answer> Answer for Vec<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.as_slice().encode(bytes);
    }
}

impl<T: Object> Answer for Arc<T> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        Handle::of(self).address().encode(bytes);
    }
}

impl<T: Object> Answer for Option<Arc<T>> {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.as_ref().map(Handle::of).unwrap_or_default().address().encode(bytes);
    }
}

impl Answer for cl_image_format {
    fn encode(&self, bytes: &mut Vec<u8>) {
        [self.image_channel_order, self.image_channel_data_type].encode(bytes);
    }
}

/// A `cl_name_version`.
pub struct NameVersion(pub &'static str, pub cl_version);

impl Answer for NameVersion {
    fn encode(&self, bytes: &mut Vec<u8>) {
        self.1.encode(bytes);
        bytes
            .extend(self.0.bytes().chain(std::iter::repeat(0)).take(CL_NAME_VERSION_MAX_NAME_SIZE));
    }
}

/// The names alone, as the older queries give them.
pub fn joined(list: &[NameVersion]) -> String {
    list.iter().map(|entry| entry.0).collect::<Vec<_>>().join(" ")
}

/// The answer that is a list with nothing in it.
pub const EMPTY_LIST: [u8; 0] = [];
/// The answer that is a null pointer or handle.
pub const NULL: usize = 0;
