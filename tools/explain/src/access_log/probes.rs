//! The probes that hand a trace the values which the engine does not tell observers: those of
//! atomics, of image accesses and of operations.

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::collective::CollectiveOp;
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::image::{self, PixelType, Sampler};
use refcl_builtins::types::{FloatMode, ScalarType};
use refcl_checks::{Describer, Probes};
use refcl_interp::{Argument, Column, Launch};
use refcl_ir::analysis::Cfg;
use refcl_ir::text::word;
use refcl_ir::{Function, InstData, Number, Op, ProbeId, Type, Values};

use super::event::{Bits, Bytes, Details, Place};

/// The probes of one kernel.
#[derive(Debug)]
pub struct TraceProbes(Probes<Step>);

/// An instruction that a probe follows. The probe has its operands, and then its results.
#[derive(Debug)]
pub struct Step {
    kind: Kind,
    /// What the trace calls the operation.
    name: String,
    /// Of the probe's operands.
    types: Vec<ScalarType>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Its probe has no pointer, order or scope.
    Atomic(AtomicOp),
    ImageRead {
        pixel: PixelType,
        sampled: bool,
    },
    ImageWrite(PixelType),
    Operation,
}

impl TraceProbes {
    /// Must come before the checks add instructions of their own, which are not the kernel's.
    pub fn instrument(function: &mut Function, with_operations: bool) -> Self {
        let cfg = Cfg::new(function);
        Self(Probes::after_each(function, cfg.reverse_postorder(), |function, inst| {
            let is_wanted = |step: &Step| with_operations || !matches!(step.kind, Kind::Operation);
            Step::of(function, inst).filter(|it| is_wanted(&it.0)).into_iter().collect()
        }))
    }

    /// None for a probe of someone else's.
    pub(super) fn step(&self, id: ProbeId) -> Option<&Step> {
        self.0.role(id)
    }
}

impl Step {
    /// Also gives the operands of its probe. Work on pointers is no step, since each access tells
    /// where it went.
    fn of(function: &Function, inst: &InstData) -> Option<(Self, Values)> {
        let (mut kind, mut operands) = (Kind::Operation, &inst.args[..]);
        let name = match inst.op {
            Op::Atomic(op) => {
                (kind, operands) = (Kind::Atomic(op), &operands[1..][..op.value_operands()]);
                word(&op)
            }
            Op::ImageRead { pixel, sampled } => {
                kind = Kind::ImageRead { pixel, sampled };
                String::new()
            }
            Op::ImageWrite(pixel) => {
                kind = Kind::ImageWrite(pixel);
                String::new()
            }
            Op::Scalar(_) | Op::Select | Op::WorkItem(_) => inst.op.to_string(),
            Op::Collective { op, team, .. } => format!("{}_{}", word(&team), collective_name(op)),
            _ => return None,
        };
        let values: Values = operands.iter().chain(&inst.results).copied().collect();
        let types = values.iter().map(|&value| match function.type_of(value) {
            Type::Scalar(ty) => Some(ty),
            Type::Pointer => None,
        });
        Some((Self { kind, name, types: types.collect::<Option<_>>()? }, values))
    }

    pub fn event(&self) -> &'static str {
        match self.kind {
            Kind::Atomic(_) => "atomic",
            Kind::ImageRead { .. } => "image_read",
            Kind::ImageWrite(_) => "image_write",
            Kind::Operation => "operation",
        }
    }

    /// What one lane did. `atomic_place` is where it has just made an atomic access. None for an
    /// access that went nowhere.
    pub fn details<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        columns: &[Column],
        lane: usize,
        atomic_place: Option<Place<'a>>,
    ) -> Option<Details<'a>> {
        let typed = self.types.iter().zip(columns);
        let mut values: Vec<_> = typed
            .map(|(&ty, column)| Bits(Number::signed(ty, ty.truncate(column.get(lane)))))
            .collect();
        match self.kind {
            Kind::Atomic(op) => {
                let old = values.split_off(op.value_operands()).pop();
                let (place, new) = (atomic_place?, value_after(op, old, &values)?);
                Some(Details::Atomic { place, op: &self.name, operands: values, old, new })
            }
            Kind::ImageRead { pixel, sampled } => {
                let sampler = sampled.then(|| Sampler::from_bits(values.remove(1).0.bits as u32));
                image_access(launch, pixel, sampler, &values, false)
            }
            Kind::ImageWrite(pixel) => image_access(launch, pixel, None, &values, true),
            Kind::Operation => {
                let result = values.pop()?;
                Some(Details::Operation { op: &self.name, operands: values, result })
            }
        }
    }
}

fn collective_name(op: CollectiveOp) -> String {
    let kind = match op {
        CollectiveOp::Reduce(_) => "reduce",
        CollectiveOp::ClusteredReduce(_) => "clustered_reduce",
        CollectiveOp::InclusiveScan(_) => "scan_inclusive",
        CollectiveOp::ExclusiveScan { .. } => "scan_exclusive",
        CollectiveOp::Shuffle => "shuffle",
        CollectiveOp::First => "broadcast_first",
    };
    op.combiner().map_or_else(|| kind.into(), |it| format!("{kind}.{}", Op::Scalar(it)))
}

/// What an atomic left in memory. Memory itself cannot tell, as later lanes have had their turns
/// by the time of the probe.
fn value_after(op: AtomicOp, old: Option<Bits>, operands: &[Bits]) -> Option<Bits> {
    match (op, operands) {
        (AtomicOp::Store | AtomicOp::Exchange, &[new]) => Some(new),
        (AtomicOp::CompareExchange, &[expected, new]) if old?.0 == expected.0 => Some(new),
        (_, &[Bits(operand)]) => {
            let combiner = op.combiner(operand.ty.scalar_type())?;
            let combine = Evaluator::new(combiner, FloatMode::default(), Backend::Host);
            Some(Bits(Number { bits: combine.call([old?.0.bits, operand.bits, 0]), ..operand }))
        }
        _ => old,
    }
}

/// `values` are the image, three coordinates, any level, and four channels.
fn image_access<'a>(
    launch: &'a Launch<'a>,
    pixel: PixelType,
    sampler: Option<Sampler>,
    values: &[Bits],
    is_write: bool,
) -> Option<Details<'a>> {
    let (describer, (coordinates, rest)) = (Describer::new(launch), values[1..].split_at(3));
    let (level, colour) = rest.split_at(rest.len() - 4);
    let level = level.first().copied();
    let (_, allocation) = launch.allocations.iter().nth(values[0].0.bits as usize)?;
    let Argument::Image { layout, .. } = describer.argument(allocation.origin)? else {
        return None;
    };
    let position = std::array::from_fn(|axis| coordinates[axis].0.bits as i32);
    let offset = layout
        .level(level.map_or(0, |it| it.0.bits as u32))
        .and_then(|level| Some(level.start + level.layout.offset_of(position)?));
    let stored = offset.filter(|_| is_write).map(|offset| {
        let channels = std::array::from_fn(|channel| colour[channel].0.bits as u32);
        let data = image::encode(layout.format, pixel, channels);
        Bytes::new(offset as u64, data.len() as u64, Some(&data))
    });
    Some(Details::Image {
        name: describer.name(allocation.origin).unwrap_or_default(),
        sampler: sampler.map(Into::into),
        coordinate_type: coordinates[0].0.ty.name(),
        coordinates: coordinates[..layout.kind.coordinates()].into(),
        level,
        colour_type: pixel.channel().name(),
        colour: colour.into(),
        stored,
    })
}
