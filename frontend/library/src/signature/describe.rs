//! Says in words what the table's rows accept, for error messages.

use std::collections::BTreeSet;
use std::fmt;

use super::shape::{Binding, Pointee, Shape};
use super::table::{INTEGERS, Instance, Row, VECTORS};
use crate::{CType, ImageType, Overload};
use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};

/// The numbers of arguments that the rows take.
pub(super) fn counts<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let counts: BTreeSet<_> = rows
        .map(|row| match row.parameters.split_last() {
            Some((Shape::Rest, named)) => format!("at least {}", named.len()),
            _ => row.parameters.len().to_string(),
        })
        .collect();
    either(counts)
}

/// What any of the instances would take as an argument.
pub(super) fn parameter(instances: &[Instance], index: usize) -> String {
    let bound = || instances.iter().map(|it| (it.row.parameter(index), it.binding));
    match instances[0].row.parameter(index) {
        Shape::Pointer { .. } => {
            let mut pointees = Vec::new();
            let mut all_spaces = BTreeSet::new();
            for (shape, binding) in bound() {
                if let Shape::Pointer { pointee, spaces, .. } = shape {
                    all_spaces.extend(spaces);
                    pointees.extend((pointee != Pointee::Any).then(|| binding.pointee(pointee)));
                }
            }
            let spaces = either(all_spaces.into_iter().map(AddressSpace::name));
            let target = if pointees.is_empty() { "anything".into() } else { types(pointees) };
            format!("a {spaces} pointer to {target}")
        }
        Shape::Image { .. } => images(bound()),
        Shape::Pipe(permissions) => {
            format!("a {} pipe", either(permissions.iter().copied().map(qualifier)))
        }
        Shape::AnyInteger => "an integer".into(),
        Shape::AnyOfSize(1) => "char or uchar".into(),
        Shape::AnyOfSize(bytes) => format!("a scalar or a vector of {bytes} bytes"),
        Shape::Rest => "a scalar, a vector or a pointer".into(),
        _ => types(bound().map(|(shape, binding)| binding.apply(shape, None)).collect()),
    }
}

pub(super) fn prototype(name: &str, overload: &Overload) -> String {
    let parameters: Vec<_> = overload.parameters.iter().map(CType::to_string).collect();
    format!("{} {name}({})", overload.result, parameters.join(", "))
}

fn images(shapes: impl Iterator<Item = (Shape, Binding)>) -> String {
    let (mut names, mut qualifiers) = (Vec::new(), Vec::new());
    for (shape, _) in shapes {
        if let Shape::Image { kind, depth, permissions } = shape {
            names.push(image_name(kind, depth));
            qualifiers.extend(permissions.iter().copied().map(qualifier));
        }
    }
    format!("a {} {}", either(qualifiers), either(names))
}

/// Names a few types one by one, and sums up many scalars and vectors.
fn types(types: Vec<CType>) -> String {
    let (mut elements, mut counts) = (Vec::new(), BTreeSet::new());
    for ty in &types {
        if let CType::Numbers { element, count } = *ty {
            elements.push(element);
            counts.insert(count);
        }
    }
    if counts.len() <= 1 {
        return either(types);
    }
    let integers = INTEGERS.iter().all(|integer| elements.contains(integer));
    let name = |element: &Arithmetic| match element.is_float() || !integers {
        true => element.name(),
        false => "an integer",
    };
    let elements = either(elements.iter().map(name));
    let has_scalar = counts.remove(&1);
    let sizes = match counts.len() == VECTORS.len() {
        true => String::new(),
        false => format!("{}-component ", either(counts)),
    };
    match has_scalar {
        true => format!("{elements}, or a {sizes}vector of them"),
        false => format!("a {sizes}vector of {elements}"),
    }
}

/// "a, b or c", with each choice once.
fn either(choices: impl IntoIterator<Item = impl ToString>) -> String {
    let mut distinct = Vec::new();
    for choice in choices {
        let choice = choice.to_string();
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    match distinct.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => distinct.concat(),
    }
}

pub fn image_name(kind: ImageKind, depth: bool) -> String {
    let kind = match kind {
        ImageKind::D1 => "1d",
        ImageKind::D1Buffer => "1d_buffer",
        ImageKind::D1Array => "1d_array",
        ImageKind::D2 => "2d",
        ImageKind::D2Array => "2d_array",
        ImageKind::D3 => "3d",
    };
    format!("image{kind}{}_t", if depth { "_depth" } else { "" })
}

fn qualifier(permission: Permission) -> &'static str {
    match permission {
        Permission::ReadOnly => "read_only",
        Permission::WriteOnly => "write_only",
        Permission::ReadWrite => "read_write",
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numbers { element, count: 1 } => f.write_str(element.name()),
            Self::Numbers { element, count } => write!(f, "{}{count}", element.name()),
            Self::Pointer { space, is_const, pointee } => {
                write!(f, "{}{} {pointee} *", if *is_const { "const " } else { "" }, space.name())
            }
            Self::NullConstant => f.write_str("int"),
            Self::Atomic(element) => write!(f, "atomic_{}", element.name()),
            Self::AtomicFlag => f.write_str("atomic_flag"),
            Self::Image(ImageType { kind, depth, permission }) => {
                write!(f, "{} {}", qualifier(*permission), image_name(*kind, *depth))
            }
            Self::Sampler => f.write_str("sampler_t"),
            Self::Event => f.write_str("event_t"),
            Self::Pipe { permission, .. } => write!(f, "{} pipe", qualifier(*permission)),
            Self::ReserveId => f.write_str("reserve_id_t"),
            Self::Enqueue(ty) => f.write_str(ty.name()),
            Self::Aggregate => f.write_str("struct"),
        }
    }
}
