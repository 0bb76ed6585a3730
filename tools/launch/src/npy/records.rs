//! Whether the records of a structured array are laid out as the kernel's struct or vector is.
//!
//! Both are flattened into their numbers, so nesting and sub-arrays need not be written alike. For
//! each number of the kernel's, the array must have one of the same type at the same offset.
//! Whatever else the array has lies in the kernel's padding, and is let through. Names may differ,
//! as NumPy's own `f0` and `f1` do, unless they show that a field is in another one's place.

use std::collections::{BTreeMap, HashSet};

use refcl_builtins::types::Arithmetic;

use super::header::ItemType;
use super::type_string;
use crate::Element;

/// One number in a record.
struct Leaf {
    /// Such as `<f4`.
    ty: String,
    /// The fields that lead to it, outermost first.
    names: Vec<String>,
}

/// By their offsets.
type Leaves = BTreeMap<usize, Leaf>;

pub fn check(record: &ItemType, element: &Element) -> Result<(), String> {
    let (found_size, size) = (record.size(), element.size());
    if found_size != size {
        return Err(format!("its records have {found_size} bytes, but the kernel's have {size}"));
    }
    let mut found = Leaves::new();
    flatten(record, 0, &[], &mut found);
    let wanted = element.slots(size).map(|slot| (slot, member_names(slot.path)));
    let wanted: Vec<_> = wanted.collect();
    let found_paths = paths(found.values().map(|leaf| &leaf.names));
    let wanted_paths = paths(wanted.iter().map(|(_, names)| names));
    for (slot, names) in &wanted {
        let (offset, ty) = (slot.offset, type_string(slot.ty));
        let mismatch = |found: String| {
            let member = slot.path.trim_start_matches('.');
            let member = if member.is_empty() { "element" } else { member };
            format!("at byte {offset} it has {found}, but the kernel has '{member}' of type '{ty}'")
        };
        let leaf = found.get(&offset).ok_or_else(|| mismatch("no field".into()))?;
        let is_misplaced = is_elsewhere(&leaf.names, names, &wanted_paths)
            || is_elsewhere(names, &leaf.names, &found_paths);
        if is_misplaced || !holds(&leaf.ty, slot.ty) {
            let remark = if leaf.ty.starts_with('>') { ", which is big-endian" } else { "" };
            let (name, ty) = (leaf.names.join("."), &leaf.ty);
            return Err(mismatch(format!("'{name}' of type '{ty}'{remark}")));
        }
    }
    Ok(())
}

fn flatten(ty: &ItemType, mut offset: usize, names: &[String], leaves: &mut Leaves) {
    match ty {
        ItemType::Plain { name, size } => {
            // Text and raw data are so many bytes, and a complex number is two real ones.
            let (ty, part) = match name.split_at_checked(2) {
                Some(("|S" | "|V" | "|b", _)) => (ANY_BYTE.into(), 1),
                Some(("<c", _)) => (format!("<f{}", size / 2), size / 2),
                _ => (name.clone(), *size),
            };
            for offset in (offset..offset + size).step_by(part.max(1)) {
                leaves.insert(offset, Leaf { ty: ty.clone(), names: names.into() });
            }
        }
        ItemType::Record { fields, .. } => {
            for field in fields {
                let (stride, names) =
                    (field.ty.size(), [names, std::slice::from_ref(&field.name)].concat());
                let count = if field.name.is_empty() || stride == 0 { 0 } else { field.count };
                (0..count).for_each(|i| flatten(&field.ty, offset + i * stride, &names, leaves));
                offset += field.count * stride;
            }
        }
    }
}

const ANY_BYTE: &str = "|V1";

fn holds(found: &str, wanted: Arithmetic) -> bool {
    found == type_string(wanted) || found == ANY_BYTE && wanted.scalar_type().bytes() == 1
}

/// `a`, `at` and `x` from `.a[2].at.x`.
fn member_names(path: &str) -> Vec<String> {
    let names = path.split('.').filter_map(|member| member.split('[').next());
    names.filter(|name| !name.is_empty()).map(Into::into).collect()
}

/// PyOpenCL calls a vector's first components `s0` to `s3`, and our paths `x` to `w`.
fn usual_name(name: &str) -> &str {
    let component = ["s0", "s1", "s2", "s3"].iter().position(|it| *it == name);
    component.map_or(name, |index| ["x", "y", "z", "w"][index])
}

fn usual_names(names: &[String]) -> Vec<&str> {
    names.iter().map(|name| usual_name(name)).collect()
}

/// The way to every field, at every depth.
fn paths<'a>(leaves: impl Iterator<Item = &'a Vec<String>>) -> HashSet<Vec<&'a str>> {
    leaves.flat_map(|names| (1..=names.len()).map(|depth| usual_names(&names[..depth]))).collect()
}

/// Whether one of `ours` is the name that the other side gives, not to this field, but to a
/// sibling of it.
fn is_elsewhere(ours: &[String], theirs: &[String], their_paths: &HashSet<Vec<&str>>) -> bool {
    let (ours, theirs) = (usual_names(ours), usual_names(theirs));
    ours.iter().zip(&theirs).enumerate().any(|(depth, (our_name, their_name))| {
        our_name != their_name && their_paths.contains(&[&theirs[..depth], &[our_name]].concat())
    })
}
