//! Finds reads and writes of images whose results the specification leaves undefined: those that do
//! not fit the channel type, those with a sampler that does not fit the function or its
//! coordinates, and reads of a pixel that the group has written with no image fence since.

use std::ops::{ControlFlow, Range};

use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::image::{Addressing, Filter, PixelType, Sampler};
use refcl_builtins::types::{Permission, ScalarType};
use refcl_interp::{
    AllocationId, Argument, Barrier, BatchObserver, Column, Direction, Fence, Mask, Memory,
    MemoryAccess, Probe,
};
use refcl_ir::{Block, Function, Op, Site};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::inspect::{Breach, Inspector, Rule, Scene, inspect, lanes_where};
use super::{Check, Watch};
use crate::Kind;
use crate::live::Audience;
use crate::probes::Probes;

const WRONG_TYPE: Rule = Rule::new(
    Kind::ImageMisuse,
    "use the f or h function for normalised and floating-point channels, i for signed integers, \
     and ui for unsigned ones",
);
const WRONG_SAMPLER: Rule = Rule::new(
    Kind::ImageMisuse,
    "filter only float reads at float coordinates, and repeat only normalised coordinates",
);
const NOT_NORMALIZED: Rule =
    Rule::new(Kind::ImageMisuse, "read the levels of a mipmapped image at normalised coordinates");
const NOT_FINITE: Rule = Rule::new(Kind::ImageMisuse, "test the coordinates before the read");
const NO_FENCE: Rule = Rule::new(
    Kind::ImageMisuse,
    "put a fence or a barrier with CLK_IMAGE_MEM_FENCE between the write and the read",
);

/// Its probe has the image, then any sampler and the coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pixel: PixelType,
    is_read: bool,
    has_float_coordinates: bool,
    chooses_level: bool,
}

pub fn instrument(function: &mut Function, blocks: &[Block]) -> Probes<Use> {
    Probes::after_each(function, blocks, |function, inst| {
        let (pixel, operands) = match inst.op {
            Op::ImageRead { pixel, sampled: true } => (pixel, &inst.args[..5]),
            Op::ImageRead { pixel, .. } | Op::ImageWrite(pixel) => (pixel, &inst.args[..1]),
            _ => return SmallVec::new(),
        };
        let has_float_coordinates = function.type_of(inst.args[2]) == ScalarType::F32.into();
        let is_read = !inst.results.is_empty();
        let chooses_level = inst.op.image_operands(&inst.args).is_some_and(|it| it.level.is_some());
        let used = Use { pixel, is_read, has_float_coordinates, chooses_level };
        SmallVec::from_elem((used, operands.into()), 1)
    })
}

impl Check for Probes<Use> {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        (!self.is_empty()).then(|| inspect(audience, self))
    }
}

impl Inspector for &Probes<Use> {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        let (lanes, groups) = (scene.shape.lanes(), scene.shape.groups);
        let (written, fenced_at, met_at) = (FxHashMap::default(), vec![0; lanes], vec![0; groups]);
        Box::new(Batch { probes: self, scene, written, fenced_at, met_at, now: 0 })
    }
}

struct Write {
    lane: usize,
    site: Site,
    time: u64,
}

struct Batch<'a> {
    probes: &'a Probes<Use>,
    scene: Scene<'a>,
    /// The latest write to each pixel of the read-write images.
    written: FxHashMap<(AllocationId, u64), Write>,
    /// The time of each lane's last image fence, and of each group's last barrier of any kind.
    fenced_at: Vec<u64>,
    met_at: Vec<u64>,
    now: u64,
}

fn sampler_problem(sampler: Sampler, used: Use) -> Option<&'static str> {
    let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    let filters = sampler.filter == Filter::Linear;
    let problems = [
        (filters && used.pixel != PixelType::Float, "integers with a linear filter"),
        (filters && !used.has_float_coordinates, "at integer coordinates with a linear filter"),
        (
            sampler.normalized && !used.has_float_coordinates,
            "at integer coordinates with a sampler for normalised ones",
        ),
        (repeats && !sampler.normalized, "with a sampler that repeats, but does not normalise"),
    ];
    problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
}

/// The lanes whose value has a problem, which is nearly always one value for all.
fn faulty<T>(mask: &Mask, values: Column, problem: impl Fn(u64) -> Option<T>) -> Mask {
    match values {
        Column::Same(bits) => problem(bits).map_or(Mask::EMPTY, |_| *mask),
        _ => lanes_where(mask, |lane| problem(values.get(lane)).is_some()),
    }
}

impl Batch<'_> {
    fn check_call(&self, used: Use, &Probe { site, mask, operands, .. }: &Probe) {
        let Scene { launch, describer, .. } = self.scene;
        let verb = if used.is_read { "read" } else { "write" };
        let image_at = |image: u64| {
            let (_, allocation) = launch.allocations.iter().nth(image as usize)?;
            let Argument::Image { layout, .. } = describer.argument(allocation.origin)? else {
                return None;
            };
            Some((allocation.origin, layout))
        };
        let mismatch = |image: u64| {
            let (origin, layout) = image_at(image)?;
            let channels = layout.format.channel_type;
            (channels.pixel_type() != used.pixel).then_some((origin, channels))
        };
        self.scene.complain(WRONG_TYPE, site, &faulty(mask, operands[0], mismatch), |lane| {
            let (origin, channels) = mismatch(operands[0].get(lane)).expect("it had one");
            let suffix = ["f", "i", "ui"][used.pixel as usize];
            let image = describer.memory(origin);
            format!("calls {verb}_image{suffix} on {image}, whose channel type is {channels:?}")
        });

        let [_, samplers, coordinates @ ..] = operands else { return };
        let problem = |bits| sampler_problem(Sampler::from_bits(bits as u32), used);
        self.scene.complain(WRONG_SAMPLER, site, &faulty(mask, *samplers, problem), |lane| {
            format!("reads {}", problem(samplers.get(lane)).unwrap_or_default())
        });
        if used.chooses_level {
            let lanes = lanes_where(mask, |lane| {
                !Sampler::from_bits(samplers.get(lane) as u32).normalized
                    && image_at(operands[0].get(lane)).is_some_and(|it| it.1.levels > 1)
            });
            self.scene.complain(NOT_NORMALIZED, site, &lanes, |_| {
                String::from("chooses a level with a sampler that does not normalise")
            });
        }
        for &axis in coordinates.iter().filter(|_| used.has_float_coordinates) {
            let odd = |bits| Some(f32::from_bits(bits as u32)).filter(|it| !it.is_finite());
            self.scene.complain(NOT_FINITE, site, &faulty(mask, axis, odd), |lane| {
                format!("reads at the coordinate {}", f32::from_bits(axis.get(lane) as u32))
            });
        }
    }

    fn note_fence(&mut self, mask: &Mask, flags: impl Fn(usize) -> FenceFlags) {
        self.now += 1;
        for lane in mask.lanes().filter(|&lane| flags(lane).contains(FenceFlags::IMAGE)) {
            self.fenced_at[lane] = self.now;
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        let allocation = &self.scene.launch.allocations[allocation];
        allocation.permission == Permission::ReadWrite
            && matches!(
                self.scene.describer.argument(allocation.origin),
                Some(Argument::Image { .. })
            )
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        if self.watches(access.allocation, access.direction) {
            for lane in access.mask.lanes() {
                let write = Write { lane, site: access.site, time: self.now };
                self.written.insert((access.allocation, access.offset(lane)), write);
            }
        }
    }

    fn pixels_read(&mut self, access: &MemoryAccess) {
        // Another work-item's write that not even a barrier follows is a race, and reported as one.
        let unfenced = |lane| {
            let group = self.scene.group_of(lane);
            self.written.get(&(access.allocation, access.offset(lane))).filter(|write| {
                let has_met =
                    self.scene.group_of(write.lane) == group && self.met_at[group] > write.time;
                (write.lane == lane || has_met) && self.fenced_at[write.lane] <= write.time
            })
        };
        let lanes = lanes_where(access.mask, |lane| unfenced(lane).is_some());
        self.scene.complain(NO_FENCE, access.site, &lanes, |lane| {
            let image = self.scene.launch.allocations[access.allocation].origin;
            let image = self.scene.describer.memory(image);
            Breach {
                action: format!(
                    "reads a pixel of {image} that was written with no image fence since"
                ),
                note: unfenced(lane).map(|write| (write.site, "it is written here".into())),
            }
        });
    }

    fn fence(&mut self, fence: &Fence) {
        self.note_fence(
            fence.mask,
            |it| FenceFlags::from_bits_truncate(fence.flags.get(it) as u32),
        );
    }

    fn barrier(&mut self, barrier: &Barrier) {
        if !self.written.is_empty() {
            self.note_fence(barrier.mask, |_| barrier.flags);
            barrier.mask.lanes().for_each(|it| self.met_at[self.scene.group_of(it)] = self.now);
        }
    }

    fn probes(&self) -> Range<u32> {
        self.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        self.probes.role(probe.id).inspect(|&&used| self.check_call(used, probe));
        ControlFlow::Continue(())
    }
}
