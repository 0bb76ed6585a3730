//! The effects that are neither loads, stores nor atomics.
//!
//! They are rare, so they go one lane at a time and read their operands by [`crate::Column`].

use std::ops::{ControlFlow, Range};

use refcl_builtins::printf::{self, PrintfType};
use refcl_ir::{Assertion, Op, ProbeId};
use refcl_simd::CHUNK;
use smallvec::SmallVec;

use super::Machine;
use crate::bytecode::{Effect, Place, Request, copied_word};
use crate::{Column, Direction, FaultKind, Fence, Probe};

/// Large copies go through a buffer of this size.
const COPY_PIECE: u64 = 4096;

/// One side of one lane's copy.
#[derive(Clone, Default)]
struct Stretch {
    allocation: u64,
    offset: u64,
    /// The bytes after the offset that go ahead.
    inside: Range<u64>,
}

impl Machine<'_> {
    pub(super) fn effect(&mut self, effect: &Effect) -> ControlFlow<()> {
        match effect.op {
            Op::Barrier(team) => self.barrier(effect, team),
            Op::Collective { op, team, whole_team } => {
                self.collective(effect, op, team, whole_team)
            }
            Op::Fence => self.fence(effect),
            Op::Copy { size, align } | Op::Clear { size, align } => self.copy(effect, size, align),
            Op::ImageRead { pixel, sampled } => self.read_image(effect, pixel, sampled),
            Op::ImageWrite(pixel) => self.write_image(effect, pixel),
            Op::Printf(ref types) => self.printf(effect, types),
            Op::Assert(ref assertion) => self.assert(effect, assertion),
            Op::Probe(id) => self.probe(effect, id)?,
            ref other => unreachable!("{other:?} is not compiled to an effect"),
        }
        ControlFlow::Continue(())
    }

    fn probe(&mut self, effect: &Effect, id: ProbeId) -> ControlFlow<()> {
        let mut operands = SmallVec::<[Column; 8]>::new();
        effect.args.iter().for_each(|&arg| operands.push(self.values.column(arg)));
        let mut probe = Probe {
            id,
            site: effect.site,
            mask: &self.mask,
            operands: &operands,
            results: Vec::new(),
            capacity: self.offsets.len(),
        };
        self.observers
            .iter_mut()
            .try_for_each(|observer| observer.probe(&mut probe, &self.memory))?;
        let rows = probe.results;
        drop(operands);
        // Like any step, this may overwrite a result in inactive lanes.
        for &result in &effect.results[rows.len()..] {
            self.values.fill(result, 0..self.run.plan.capacity(), 0);
        }
        for (&result, lanes) in effect.results.iter().zip(rows) {
            for (chunk, active) in self.mask.chunks() {
                self.values.set_chunk(result, chunk, active, &lanes[chunk * CHUNK..]);
            }
        }
        ControlFlow::Continue(())
    }

    fn fence(&mut self, effect: &Effect) {
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        let [flags, order, scope] =
            [0, 1, 2].map(|operand| self.values.column(effect.args[operand]));
        let fence = Fence { site: effect.site, mask: &self.mask, flags, order, scope };
        self.observers.iter_mut().for_each(|observer| observer.fence(&fence));
    }

    fn assert(&mut self, effect: &Effect, assertion: &Assertion) {
        let failing = match effect.args[0].place {
            Place::Scalar(holds) if self.values[holds] != 0 => return,
            Place::Scalar(_) => self.mask,
            Place::Lanes(holds) => {
                self.values.registers.lanes_where(holds, &self.mask, |holds: u8| holds == 0)
            }
        };
        if let Some(first) = self.earliest(&failing) {
            let detail = effect.args.get(1).map_or(0, |&detail| self.values.get(detail, first));
            self.fault(
                effect.site,
                first,
                failing.count(),
                FaultKind::Assertion { assertion: assertion.clone(), detail },
            );
        }
    }

    /// Checks and announces one side of a copy: 0 is the destination, and 1 the source.
    fn admit_side(&mut self, effect: &Effect, side: usize, bytes: u64, align: u32) -> Vec<Stretch> {
        let kernel = self.run.launch.kernel;
        let targets =
            kernel.analysis().pointers.of(kernel.function().insts[effect.inst].args[side]);
        let request = Request {
            inst: effect.inst,
            site: effect.site,
            direction: [Direction::Write, Direction::Read][side],
            bytes,
            component_bytes: copied_word(bytes, align).bytes() as u64,
            align,
            is_bare_address: targets.is_bare_address(),
        };
        let (allocation, offset) = (effect.args[2 * side], effect.args[2 * side + 1]);
        self.mask.lanes().for_each(|lane| self.offsets[lane] = self.values.get(offset, lane));
        let mut stretches = vec![Stretch::default(); self.shape.lanes()];
        self.for_each_allocation(allocation, |machine, guess, lanes| {
            machine.admit(request, guess, lanes, |machine, mapping, lanes, admitted| {
                machine.announce(request, mapping, lanes, admitted, &[]);
                for lane in lanes.lanes() {
                    let offset = machine.offsets[lane];
                    let inside = if admitted.contains(lane) {
                        0..bytes
                    } else {
                        request.part_inside(mapping, offset)
                    };
                    stretches[lane] =
                        Stretch { allocation: mapping.id.as_u32().into(), offset, inside };
                }
            });
        });
        stretches
    }

    /// A clear is a copy with no source, and what is out of bounds in a source reads as zeros.
    fn copy(&mut self, effect: &Effect, bytes: u64, align: u32) {
        if bytes == 0 {
            return;
        }
        let has_source = matches!(effect.op, Op::Copy { .. });
        let sources =
            if has_source { self.admit_side(effect, 1, bytes, align) } else { Vec::new() };
        let destinations = self.admit_side(effect, 0, bytes, align);

        let mut buffer = vec![0; bytes.min(COPY_PIECE) as usize];
        for lane in self.mask.lanes() {
            let (from, to) = (sources.get(lane).cloned().unwrap_or_default(), &destinations[lane]);
            let [source, destination] = [&from, to].map(|it| self.run.map.at(it.allocation));
            for start in to.inside.clone().step_by(COPY_PIECE as usize) {
                let end = to.inside.end.min(start + COPY_PIECE);
                let piece = &mut buffer[..(end - start) as usize];
                let [first, last] =
                    [from.inside.start, from.inside.end].map(|it| it.clamp(start, end));
                if (first, last) != (start, end) {
                    piece.fill(0);
                }
                if first < last {
                    let read = &mut piece[(first - start) as usize..(last - start) as usize];
                    self.memory.read_bytes(source, lane, from.offset.wrapping_add(first), read);
                }
                self.memory.write_bytes(destination, lane, to.offset.wrapping_add(start), piece);
                self.changes += u64::from(destination.is_shared());
            }
        }
    }

    fn printf(&mut self, effect: &Effect, types: &[PrintfType]) {
        self.take_turn();
        let mask = self.mask;
        for lane in self.shuffled(&mask).unwrap_or_else(|| mask.lanes().collect()) {
            let outcome = self.print_for(effect, types, lane);
            self.values.set(
                effect.results[0],
                lane,
                if outcome.is_ok() { 0 } else { u32::MAX.into() },
            );
            self.changes += u64::from(outcome.is_ok());
            if let Err(problem) = outcome {
                self.fault(effect.site, lane, 1, FaultKind::Printf { problem });
            }
        }
    }

    fn print_for(&self, effect: &Effect, types: &[PrintfType], lane: usize) -> Result<(), String> {
        let operands: Vec<u64> =
            effect.args.iter().map(|&arg| self.values.get(arg, lane)).collect();
        let mut read_string = |address| self.memory.read_string(lane, address);
        let format = read_string(operands[0]).ok_or("the format is not a string")?;
        let mut text = Vec::new();
        printf::format(&format, types, &operands[1..], &mut read_string, &mut text)
            .map_err(|error| error.to_string())?;
        let (mut printed, limit) = (self.run.printed.lock(), self.run.launch.settings.printf_limit);
        if printed.len() + text.len() > limit {
            return Err(format!("the launch has printed the {limit} bytes that it may"));
        }
        printed.extend(text);
        Ok(())
    }
}
