//! Reads and keeps the record of unwritten bytes, which for global memory belongs to its storage.

use std::ops::Range;

use refcl_interp::{Argument, Kernel, MemoryAccess, SharedMemory, View, views};

use super::cause::Cause;
use super::memory::Taint;

/// Whether a launch may read memory that nothing wrote, and so needs a shadow for its loads.
pub fn may_read_unwritten(kernel: &Kernel, arguments: &[Argument], shared: &SharedMemory) -> bool {
    views(arguments, shared)
        .any(|(origin, view)| view.has_unwritten() && kernel.pointers().may_read(origin))
}

/// Visits the bytes that an access touches, a stretch of lanes at a time, with the first lane.
fn for_each_span(access: &MemoryAccess, mut visit: impl FnMut(usize, Range<usize>)) {
    let bytes = access.bytes as usize;
    for run in access.mask.runs() {
        access.offsets.for_each_span(access.bytes, run, |lanes, start| {
            visit(lanes.start, start as usize..start as usize + lanes.len() * bytes);
        });
    }
}

/// The unwritten bytes that an access reads.
pub fn read(view: &View, access: &MemoryAccess) -> Vec<Taint> {
    let (cause, bytes, mut taints) =
        (Cause::of_unwritten(access.allocation), access.bytes as usize, Vec::new());
    for_each_span(access, |first_lane, span| {
        let unwritten = view.unwritten(span.clone()).flatten().map(|offset| offset - span.start);
        taints.extend(unwritten.map(|at| Taint {
            lane: first_lane + at / bytes,
            byte: at % bytes,
            bits: u8::MAX,
            cause,
            is_data: true,
        }));
    });
    taints
}

pub fn define(view: &View, access: &MemoryAccess) {
    if view.has_unwritten() {
        for_each_span(access, |_, span| view.note_written(span));
    }
}
