//! Overload resolution, as clang does it for C: each argument's conversion has a rank, and the
//! winner is the overload that no other beats on any argument.

use smallvec::SmallVec;

use super::shape::{Binding, Pointee, Shape, size_of};
use super::table::{self, Instance};
use super::{Mismatch, describe};
use crate::{CType, EnqueueType, Overload};
use refcl_builtins::bounds::Grade;
use refcl_builtins::capability::Dialect;
use refcl_builtins::types::Arithmetic;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Exact,
    Promotion,
    Conversion,
    /// From a scalar to a vector.
    Widening,
    /// To a pointer to another type with components of the same size, which earns a warning.
    IncompatiblePointer,
}

struct Candidate {
    instance: Instance,
    ranks: SmallVec<[Rank; 8]>,
}

impl Candidate {
    fn beats(&self, other: &Self) -> bool {
        let [is_dubious, other_is_dubious] =
            [self, other].map(|candidate| candidate.ranks.contains(&Rank::IncompatiblePointer));
        if is_dubious != other_is_dubious {
            return other_is_dubious;
        }
        self.ranks != other.ranks && self.ranks.iter().zip(&other.ranks).all(|(a, b)| a <= b)
    }
}

/// Picks the overload of the builtin `name` that C's conversions make the best fit.
pub fn resolve(name: &str, arguments: &[CType], dialect: Dialect) -> Result<Overload, Mismatch> {
    let instances =
        || table::instances(name, dialect).filter(|instance| instance.row.takes(arguments.len()));
    let mut best: Vec<Candidate> = Vec::new();
    for instance in instances() {
        let ranks = ranks(instance, arguments);
        let candidate = Candidate { instance, ranks };
        let fits = candidate.ranks.len() == arguments.len();
        if fits && !best.iter().any(|other| other.beats(&candidate)) {
            best.retain(|other| !candidate.beats(other));
            best.push(candidate);
        }
    }
    match &best[..] {
        [] => Err(why_none_fits(name, instances().collect(), arguments, dialect)),
        [winner] => Ok(Overload { grade: Grade::of(name), ..winner.instance.overload(arguments) }),
        several => Err(why_several_fit(name, several, arguments)),
    }
}

/// The ranks of the arguments before the first that does not fit.
fn ranks(instance: Instance, arguments: &[CType]) -> SmallVec<[Rank; 8]> {
    let rank = |(index, argument)| rank(argument, instance.row.parameter(index), instance.binding);
    arguments.iter().enumerate().map_while(rank).collect()
}

fn rank(argument: &CType, parameter: Shape, binding: Binding) -> Option<Rank> {
    let exact_if = |fits: bool| fits.then_some(Rank::Exact);
    match (parameter, argument) {
        (
            Shape::Pointer { .. } | Shape::Event | Shape::Enqueue(EnqueueType::Queue),
            CType::NullConstant,
        ) => Some(Rank::Conversion),
        (_, CType::NullConstant) => rank(&CType::scalar(Arithmetic::Int), parameter, binding),
        (Shape::Numbers(to, width), &CType::Numbers { element, count }) => {
            number_rank((element, count), (binding.element(to), binding.count(width)))
        }
        (
            Shape::Pointer { pointee: to, spaces, .. },
            CType::Pointer { space, pointee: from, .. },
        ) if spaces.contains(space) => match to {
            Pointee::Any => Some(Rank::Exact),
            _ => pointee_rank(from, &binding.pointee(to)),
        },
        (Shape::Image { kind, depth, permissions }, CType::Image(image)) => exact_if(
            image.kind == kind && image.depth == depth && permissions.contains(&image.permission),
        ),
        (Shape::Enqueue(wanted), &CType::Enqueue(given)) => exact_if(wanted == given),
        (Shape::Pipe(permissions), CType::Pipe { permission, .. }) => {
            exact_if(permissions.contains(permission))
        }
        (Shape::Sampler | Shape::AnyInteger, CType::Numbers { element, count: 1 }) => {
            exact_if(!element.is_float())
        }
        (Shape::AnyOfSize(bytes), &CType::Numbers { element, count }) => {
            exact_if(element != Arithmetic::Bool && size_of(element, count) == bytes)
        }
        (Shape::AnyOfSize(8), CType::Pointer { .. })
        | (Shape::Sampler, CType::Sampler)
        | (Shape::Event, CType::Event)
        | (Shape::ReserveId, CType::ReserveId)
        | (Shape::Rest, CType::Numbers { .. } | CType::Pointer { .. }) => Some(Rank::Exact),
        _ => None,
    }
}

fn number_rank(from: (Arithmetic, u8), to: (Arithmetic, u8)) -> Option<Rank> {
    use Arithmetic::*;
    match (from, to) {
        _ if from == to => Some(Rank::Exact),
        ((Bool | Char | UChar | Short | UShort, 1), (Int, 1)) | ((Float, 1), (Double, 1)) => {
            Some(Rank::Promotion)
        }
        ((_, 1), (_, 1)) => Some(Rank::Conversion),
        ((_, 1), _) => Some(Rank::Widening),
        _ => None,
    }
}

fn pointee_rank(from: &CType, to: &CType) -> Option<Rank> {
    if from == to {
        return Some(Rank::Exact);
    }
    if *from == CType::Void {
        return Some(Rank::Conversion);
    }
    let layout = |ty: &CType| match *ty {
        CType::Numbers { element, count } => Some((element.scalar_type().bytes(), count)),
        CType::Atomic(element) => Some((element.scalar_type().bytes(), 1)),
        _ => None,
    };
    let ((from_bytes, from_count), (to_bytes, to_count)) = (layout(from)?, layout(to)?);
    (from_bytes == to_bytes && from_count >= to_count).then_some(Rank::IncompatiblePointer)
}

/// Calls such as `sqrt(2)` and `fmax(x, 0.0)` are ambiguous only where there is more than `float`,
/// so kernels from other devices have them. They mean `double` if an argument is one.
fn by_precision<'a>(tied: &'a [Candidate], arguments: &[CType]) -> Option<&'a Candidate> {
    if !tied.iter().all(|candidate| candidate.instance.binding.element.is_float()) {
        return None;
    }
    let has_double = arguments.contains(&CType::scalar(Arithmetic::Double));
    let precision = if has_double { Arithmetic::Double } else { Arithmetic::Float };
    let mut precise = tied.iter().filter(|tied| tied.instance.binding.element == precision);
    precise.next().filter(|_| precise.next().is_none())
}

/// Blames the argument at which the overloads that get furthest stop.
fn why_none_fits(
    name: &str,
    mut instances: Vec<Instance>,
    arguments: &[CType],
    dialect: Dialect,
) -> Mismatch {
    let fitting = |instance: &Instance| ranks(*instance, arguments).len();
    let Some(index) = instances.iter().map(fitting).max() else {
        return Mismatch::ArgumentCount { expected: describe::counts(table::rows(name, dialect)) };
    };
    instances.retain(|instance| fitting(instance) == index);
    Mismatch::Argument { index, expected: describe::parameter(&instances, index) }
}

fn why_several_fit(name: &str, tied: &[Candidate], arguments: &[CType]) -> Mismatch {
    let instances: Vec<_> = tied.iter().map(|candidate| candidate.instance).collect();
    let likely = by_precision(tied, arguments).map(|it| it.instance.overload(arguments));
    let needs_vector = |&index: &usize| tied.iter().all(|tied| tied.ranks[index] == Rank::Widening);
    if let Some(index) = (0..arguments.len()).find(needs_vector).filter(|_| likely.is_none()) {
        return Mismatch::Argument { index, expected: describe::parameter(&instances, index) };
    }
    let prototype = |instance: &Instance| describe::prototype(name, &instance.overload(arguments));
    Mismatch::Ambiguous { candidates: instances.iter().map(prototype).collect(), likely }
}
