//! NumPy's `.npy` files.

mod header;
mod records;

use std::error::Error;
use std::io::Read;
use std::path::Path;

use npyz::{DType, WriteOptions, WriterBuilder};
use refcl_builtins::types::{Arithmetic, Sign};

use crate::data::{Room, zeroed};
use crate::{Element, Files};
use header::{Header, ItemType, MAX_HEADER_BYTES};

/// NumPy's name for a type, such as `<f4`.
pub fn type_string(ty: Arithmetic) -> String {
    let kind = match ty.sign() {
        _ if ty.is_float() => 'f',
        Sign::Signed => 'i',
        Sign::Unsigned => 'u',
    };
    let size = ty.scalar_type().bytes();
    let order = if size == 1 { '|' } else { '<' };
    format!("{order}{kind}{size}")
}

/// What comes before the numbers in a file.
pub(crate) fn header(ty: Arithmetic, shape: &[usize]) -> std::io::Result<Vec<u8>> {
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
    let dtype = DType::Plain(type_string(ty).parse().expect("this is a type string"));
    let options = WriteOptions::new_header_only().dtype(dtype).shape(&shape);
    options.writer(Vec::new()).write_header_only()
}

/// The array's bytes, laid out as the room's elements.
pub(crate) fn read(files: &Files, path: &Path, room: &Room) -> Result<Vec<u8>, Box<dyn Error>> {
    let Room { element, max_size, takes_bytes, .. } = *room;
    let mut file = read_whole(files, path, max_size)?;
    let (Header { item, shape, is_fortran_order }, data) = Header::split(&file)?;
    let size = shape.iter().try_fold(item.size(), |size, &extent| size.checked_mul(extent));
    if size != Some(data.len()) {
        return Err("its size does not agree with its header".into());
    }
    if is_fortran_order && shape.iter().filter(|&&it| it > 1).count() > 1 {
        return Err("it is in Fortran order; save numpy.ascontiguousarray(array)".into());
    }
    let fit = match &item {
        ItemType::Plain { name, .. } => check_plain(name, element),
        _ if takes_bytes => Ok(()),
        _ => records::check(&item, element),
    };
    fit.map_err(|cause| {
        format!("{cause}; convert the array, or set 'type' to pass its bytes as they are")
    })?;
    if rows_lack_padding(&item, &shape, element) {
        return Ok(spread(data, item.size(), element)?);
    }
    file.drain(..file.len() - data.len());
    Ok(file)
}

/// Whether a kernel can use an array's memory as it lies. `header` is the dictionary that the array's
/// file would start with.
pub fn check_array(header: &str, element: &Element) -> Result<(), String> {
    let Header { item, shape, .. } = Header::parse(header.as_bytes())?;
    match &item {
        ItemType::Plain { name, .. } => check_plain(name, element)?,
        ItemType::Record { .. } => records::check(&item, element)?,
    }
    if rows_lack_padding(&item, &shape, element) {
        let (width, padded) = (element.width(), element.size() / item.size());
        return Err(format!(
            "its rows have {width} numbers, but the kernel's are padded to {padded}"
        ));
    }
    Ok(())
}

/// Whether each row of a plain array holds an element's numbers, but not the gaps between them.
fn rows_lack_padding(item: &ItemType, shape: &[usize], element: &Element) -> bool {
    matches!((item, shape), (ItemType::Plain { .. }, [_, .., row]) if *row == element.width())
        && element.width() * item.size() < element.size()
        && element.component().is_some()
}

fn read_whole(files: &Files, path: &Path, max_size: usize) -> Result<Vec<u8>, Box<dyn Error>> {
    let (mut bytes, limit) = (Vec::new(), max_size.saturating_add(2 * MAX_HEADER_BYTES) as u64);
    let (file, size) = files.open(path)?;
    if size > limit {
        return Err(format!("it is over the device's limit of {max_size} bytes").into());
    }
    bytes.try_reserve_exact(size as usize)?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn check_plain(found: &str, element: &Element) -> Result<(), String> {
    let wanted = type_string(element.component().unwrap_or(Element::BYTE));
    match element.component() {
        _ if found == wanted => Ok(()),
        Some(_) => Err(format!("it holds '{found}', but the kernel takes '{wanted}'")),
        None => Err(format!(
            "it holds '{found}', but the kernel takes records of {} bytes",
            element.size()
        )),
    }
}

/// Puts in the padding that rows of an element's numbers leave out, as after a vector of three.
fn spread(numbers: &[u8], number_size: usize, element: &Element) -> Result<Vec<u8>, String> {
    let count = numbers.len() / number_size / element.width();
    let mut bytes = zeroed(count.saturating_mul(element.size()))?;
    for (slot, number) in element.slots(bytes.len()).zip(numbers.chunks(number_size)) {
        bytes[slot.offset..][..number_size].copy_from_slice(number);
    }
    Ok(bytes)
}
