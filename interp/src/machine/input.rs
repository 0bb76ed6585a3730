//! Gives a kernel its arguments, its ids and facts about its allocations.
//!
//! Lanes are numbered by group and then by linear local id, so each id counts up in runs of equal values.

use bytemuck::Pod;
use cranelift_entity::EntityRef;
use refcl_builtins::image::{ImageLayout, ImageQuery};
use refcl_builtins::types::{AddressSpace, ScalarType};
use refcl_simd::{CHUNK, set_bits};

use super::Machine;
use crate::bytecode::{Input, Location, Lookup, Place};
use crate::memory_map::{Backing, Mapping};
use crate::{Argument, Origin};

impl<'a> Machine<'a> {
    pub(super) fn input(&mut self, input: Input, result: Location) {
        let range = &self.run.launch.range;
        let local_size = |machine: &Self| match machine.run.plan.uniform_groups {
            true => range.local,
            false => range.local_size(machine.first_group_id),
        };
        let bits = match input {
            Input::Argument { parameter, component } => {
                self.argument(parameter, component, result.ty)
            }
            Input::Dimensions => range.dimensions.into(),
            Input::GlobalSize(axis) => range.global[usize::from(axis)],
            Input::GlobalOffset(axis) => range.offset[usize::from(axis)],
            Input::GroupCount(axis) => self.run.group_counts[usize::from(axis)],
            Input::FirstGroup(axis) => self.first_group_id[usize::from(axis)],
            Input::FirstGlobalId(axis) => {
                let axis = usize::from(axis);
                range.offset[axis]
                    .wrapping_add(self.first_group_id[axis] * u64::from(range.local[axis]))
            }
            Input::LocalSize(axis) => local_size(self)[usize::from(axis)].into(),
            Input::LocalId(axis) => {
                let size = local_size(self).map(u64::from);
                let run = size[..usize::from(axis)].iter().product();
                return self.count_up(result, run, 0, size[usize::from(axis)]);
            }
            Input::GroupInBatch => {
                return self.count_up(result, self.shape.group_size as u64, 0, u64::MAX);
            }
            Input::GroupId(axis) => {
                let (counts, size) = (self.run.group_counts, self.shape.group_size as u64);
                let run = counts[..usize::from(axis)]
                    .iter()
                    .fold(size, |run, &count| run.saturating_mul(count));
                let skipped = self.shape.first_group.saturating_mul(size);
                return self.count_up(result, run, skipped, counts[usize::from(axis)]);
            }
        };
        self.values[result.scalar()] = bits;
    }

    /// Gives lane `n` the value `(skipped + n) / run % period`, without dividing for each.
    fn count_up(&mut self, result: Location, run: u64, skipped: u64, period: u64) {
        let (mut value, mut left) = (skipped / run % period, run - skipped % run);
        let (mut lane, lanes) = (0, self.run.plan.capacity());
        while lane < lanes {
            let end = lane + left.min((lanes - lane) as u64) as usize;
            self.values.fill(result, lane..end, value);
            (lane, value, left) = (end, if value + 1 == period { 0 } else { value + 1 }, run);
        }
    }

    fn argument(&self, parameter: usize, component: usize, ty: ScalarType) -> u64 {
        match &self.run.launch.arguments[parameter] {
            Argument::Bytes(bytes) if self.run.launch.kernel.takes_numbers(parameter) => {
                let mut bits = [0; 8];
                bits[..ty.bytes()].copy_from_slice(&bytes[component * ty.bytes()..][..ty.bytes()]);
                ty.truncate(u64::from_le_bytes(bits))
            }
            Argument::Sampler(sampler) => sampler.to_bits().into(),
            argument => argument.pointer_offset(),
        }
    }

    pub(super) fn look_up(&mut self, lookup: Lookup, key: Location, result: Location) {
        if let Place::Scalar(id) = result.place {
            self.values[id] = self.answer(lookup, self.values.get(key, 0));
            return;
        }
        match (key.ty.bytes(), result.ty.bytes()) {
            (8, _) => self.look_up_lanes(lookup, key, result, |key: u64| key, |it| it as u32),
            (_, 8) => self.look_up_lanes(lookup, key, result, |key: u32| key.into(), |it| it),
            (_, 4) => {
                self.look_up_lanes(lookup, key, result, |key: u32| key.into(), |it| it as u32)
            }
            _ => self.look_up_lanes(lookup, key, result, |key: u32| key.into(), |it| it as u8),
        }
    }

    /// Lanes most often have one key, or keys that have one answer, which is then found only once.
    fn look_up_lanes<Key: Pod, Answer: Pod>(
        &mut self,
        lookup: Lookup,
        key: Location,
        result: Location,
        widen: impl Fn(Key) -> u64,
        narrow: impl Fn(u64) -> Answer,
    ) {
        let (mut first, mut count, mut answer) = (0, 0, Answer::zeroed());
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                for (chunk, active) in self.mask.chunks() {
                    let keys = self.values.chunk_of::<Key>(key, chunk);
                    let mut answers = [answer; CHUNK];
                    let is_new =
                        |key: Key, first: u64, count: u64| widen(key).wrapping_sub(first) >= count;
                    let has_news =
                        keys.iter().fold(false, |any, &key| any | is_new(key, first, count));
                    for lane in set_bits(if has_news { active } else { 0 }) {
                        if is_new(keys[lane], first, count) {
                            let key = widen(keys[lane]);
                            answer = narrow(self.answer(lookup, key));
                            (first, count) = match lookup {
                                Lookup::Owner => self.run.map.same_owner(key),
                                _ => (key, 1),
                            };
                        }
                        answers[lane] = answer;
                    }
                    let lanes = self.values.registers.lanes_mut(result.register());
                    lanes.as_chunks_mut::<CHUNK>().0[chunk] = answers;
                }
            },
        );
    }

    #[inline(always)]
    fn answer(&self, lookup: Lookup, key: u64) -> u64 {
        let map = &self.run.map;
        match lookup {
            Lookup::Address => map.at(key).address,
            Lookup::Owner => map.owner(key).id.index() as u64,
            Lookup::IsIn(space) => {
                let mapping = map.at(key);
                let exists = !matches!(mapping.backing, Backing::Missing);
                // No generic pointer is constant, but a constant argument may overlap a global one.
                let own = match self.run.launch.allocations[mapping.id].space {
                    AddressSpace::Constant => AddressSpace::Global,
                    own => own,
                };
                (exists && own == space).into()
            }
            Lookup::Image(query) => {
                self.image_layout(map.at(key)).map_or(0, |layout| match query {
                    ImageQuery::Extent(axis) => layout.extent[usize::from(axis)] as u64,
                    ImageQuery::ChannelOrder => layout.format.order as u64,
                    ImageQuery::ChannelType => layout.format.channel_type as u64,
                    ImageQuery::Levels => layout.levels.into(),
                })
            }
        }
    }

    pub(super) fn image_layout(&self, mapping: &Mapping) -> Option<&'a ImageLayout> {
        let launch = self.run.launch;
        let Origin::Parameter(index) = launch.allocations[mapping.id].origin else { return None };
        match &launch.arguments[index] {
            Argument::Image { layout, .. } => Some(layout),
            _ => None,
        }
    }
}
