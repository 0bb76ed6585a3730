//! NumPy's `.npy` files.

use std::path::Path;

use npyz::{DType, NpyHeader, Order, WriteOptions, WriterBuilder};
use refcl_builtins::types::{Arithmetic, Sign};

use crate::Element;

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

/// The array's bytes, laid out as elements.
pub(crate) fn read(path: &Path, element: &Element) -> Result<Vec<u8>, String> {
    let problem = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let file = std::fs::read(path).map_err(|cause| problem(&cause))?;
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
        let padding = vec![0; element.size() - row];
        return Ok(data.chunks(row).flat_map(|it| it.iter().chain(&padding)).copied().collect());
    }
    Ok(data.to_vec())
}
