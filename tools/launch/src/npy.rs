//! NumPy's `.npy` files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};
use refcl_builtins::types::{Arithmetic, Sign};

use crate::Element;
use crate::data::zeroed;

const MAX_HEADER_BYTES: usize = 1 << 16;
/// The time that parsing a header takes doubles with each level of brackets.
const MAX_HEADER_DEPTH: i32 = 12;

fn dtype(ty: Arithmetic) -> DType {
    let kind = match ty.sign() {
        _ if ty.is_float() => 'f',
        Sign::Signed => 'i',
        Sign::Unsigned => 'u',
    };
    let size = ty.scalar_type().bytes();
    let order = if size == 1 { '|' } else { '<' };
    DType::Plain(format!("{order}{kind}{size}").parse().expect("this is a type string"))
}

/// What comes before the numbers in a file.
pub(crate) fn header(ty: Arithmetic, shape: &[usize]) -> std::io::Result<Vec<u8>> {
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
    let options = WriteOptions::new_header_only().dtype(dtype(ty)).shape(&shape);
    options.writer(Vec::new()).write_header_only()
}

fn check_header(file: &[u8]) -> Result<(), String> {
    let (length, rest) = match file.strip_prefix(b"\x93NUMPY") {
        Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        Some([_, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return Ok(()),
    };
    let mut depth = 0;
    let is_deep = rest.iter().take(length as usize).any(|byte| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(depth > 0 && b")]}".contains(byte));
        depth > MAX_HEADER_DEPTH
    });
    if is_deep || length as usize > MAX_HEADER_BYTES {
        return Err(format!(
            "its header is over the limit of {MAX_HEADER_BYTES} bytes or {MAX_HEADER_DEPTH} levels"
        ));
    }
    Ok(())
}

/// The array's bytes, laid out as elements.
pub(crate) fn read(path: &Path, element: &Element, max_size: usize) -> Result<Vec<u8>, String> {
    let problem = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let (mut file, limit) = (Vec::new(), max_size.saturating_add(2 * MAX_HEADER_BYTES));
    let opened = File::open(path).map_err(|cause| problem(&cause))?;
    let size = opened.metadata().map_err(|cause| problem(&cause))?.len();
    if size > limit as u64 {
        return Err(problem(&format!("it is over the device's limit of {max_size} bytes")));
    }
    file.try_reserve_exact(size as usize).map_err(|cause| problem(&cause))?;
    opened.take(limit as u64).read_to_end(&mut file).map_err(|cause| problem(&cause))?;
    check_header(&file).map_err(|cause| problem(&cause))?;
    let mut data = &file[..];
    let header = NpyHeader::from_reader(&mut data)
        .map_err(|cause| problem(&format!("not a .npy file: {cause}")))?;
    let found = header.dtype();
    let size = found.num_bytes().and_then(|size| header.len().checked_mul(size as u64));
    if size != Some(data.len() as u64) {
        return Err(problem(&"its size does not agree with its header"));
    }
    if header.order() == Order::Fortran && header.shape().iter().filter(|&&it| it > 1).count() > 1 {
        return Err(problem(&"it is in Fortran order; save numpy.ascontiguousarray(array)"));
    }
    let wanted = element.component().map(dtype);
    let fits = match &found {
        DType::Record(_) => found.num_bytes() == Some(element.size()),
        _ => found == wanted.clone().unwrap_or_else(|| dtype(Element::BYTE)),
    };
    if !fits {
        let wanted = wanted.map_or(format!("records of {} bytes", element.size()), |it| it.descr());
        return Err(problem(&format!(
            "it holds {}, but the kernel takes {wanted}; convert the array, or set 'type' to pass \
             its bytes as they are",
            found.descr()
        )));
    }
    // A vector of three takes the room of four, which an array with rows of three leaves out.
    let row = element.component().map(|ty| element.width() * ty.scalar_type().bytes());
    if let (Some(row), [_, .., 3], DType::Plain(_)) = (row, header.shape(), &found)
        && element.width() == 3
    {
        let mut padded = zeroed(data.len() / row * element.size())?;
        for (to, from) in padded.chunks_mut(element.size()).zip(data.chunks(row)) {
            to[..from.len()].copy_from_slice(from);
        }
        return Ok(padded);
    }
    file.drain(..file.len() - data.len());
    Ok(file)
}
