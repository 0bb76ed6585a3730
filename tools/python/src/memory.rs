//! Lends the memory of Python's arrays to a launch, with no copy.
//!
//! Arrays may overlap, as `a` and `a[4:]` do. Those that do become parts of one allocation, as
//! sub-buffers are, so that the checks and the atomics see that they are the same bytes.

#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::NonNull;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use refcl::{Buffer, Permission};
use refcl_interp::View;

use crate::findings::value_error;

/// Bytes with no gaps between them, which Python neither moves nor frees while this lives.
pub struct Array(PyUntypedBuffer);

impl Array {
    pub fn borrow(object: &Bound<PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(object)?;
        let is_whole = buffer.is_c_contiguous();
        is_whole.then_some(Self(buffer)).ok_or_else(|| value_error("it is not contiguous"))
    }

    pub fn len(&self) -> usize {
        self.0.len_bytes()
    }

    fn addresses(&self) -> Range<usize> {
        let start = self.0.buf_ptr().expose_provenance();
        start..start + self.len()
    }
}

/// Runs `work` with a function that gives the buffer for any of `arrays`.
///
/// # Safety
/// No such buffer may be accessed once `work` has returned.
pub unsafe fn lend<T>(arrays: &[&Array], work: impl FnOnce(&dyn Fn(&Array) -> Buffer) -> T) -> T {
    let view_of = |span: &Range<usize>| {
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut(span.start));
        // SAFETY: each byte of the span is in one of the arrays, which outlive `work`, and Rust has no
        // reference to any. Kernels reach them only through the parts below, and the engine drops a
        // write that a part's permission forbids. Only an empty array can have no address.
        unsafe { View::lent(start.unwrap_or(NonNull::dangling()), span.len()) }
    };
    let spans = join_overlapping(arrays.iter().map(|array| array.addresses()).collect());
    // Addresses are given out in the order of the arguments, not in that of the host's memory.
    let views = Vec::from_iter(spans.iter().map(|_| std::cell::OnceCell::new()));
    work(&|array| {
        let Range { start, end } = array.addresses();
        let index = spans.iter().position(|span| span.start <= start && end <= span.end);
        let index = index.expect("every array lies in a span");
        let whole = views[index].get_or_init(|| view_of(&spans[index]));
        let view = whole.part(start - spans[index].start, end - start).expect("it lies inside");
        let is_fixed = array.0.readonly();
        Buffer {
            view,
            permission: if is_fixed { Permission::ReadOnly } else { Permission::ReadWrite },
        }
    })
}

fn join_overlapping(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, joined| {
        let overlaps = next.start < joined.end;
        if overlaps {
            joined.end = joined.end.max(next.end);
        }
        overlaps
    });
    ranges
}
