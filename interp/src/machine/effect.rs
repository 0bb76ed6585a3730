//! The effects that are neither loads, stores nor atomics.
//!
//! Most are rare, so they go one lane at a time and read their operands by [`crate::Column`].

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use refcl_builtins::printf::{self, PrintfType};
use refcl_ir::queue::QueueCall;
use refcl_ir::{Assertion, Op, ProbeId};
use refcl_simd::{CHUNK, Mask};
use smallvec::SmallVec;

use super::Machine;
use crate::bytecode::{Effect, Place};
use crate::{Column, FaultKind, Fence, Probe};

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn effect(&mut self, effect: &Effect) -> ControlFlow<()> {
        match effect.op {
            Op::Barrier(_) if self.observers.is_empty() && self.mask == self.all_lanes => {}
            Op::Alarm(_) if !self.values.holds_in_any(effect.args[0], &self.mask) => {}
            Op::Probe(id) | Op::Alarm(id) => self.probe(effect, id)?,
            _ => self.rare_effect(effect),
        }
        ControlFlow::Continue(())
    }

    #[inline(never)]
    fn rare_effect(&mut self, effect: &Effect) {
        match effect.op {
            Op::Barrier(team) => self.barrier(effect, team),
            Op::Collective { op, team, whole_team } => {
                self.collective(effect, op, team, whole_team)
            }
            Op::Fence => self.fence(effect),
            Op::Copy { size, align } | Op::Clear { size, align } => self.copy(effect, size, align),
            Op::ImageRead { pixel, .. } => self.read_image(effect, pixel),
            Op::ImageWrite(pixel) => self.write_image(effect, pixel),
            Op::Clock => self.read_clock(effect),
            Op::Printf(ref types) => self.printf(effect, types),
            Op::Queue(call) => self.queue_call(effect, call),
            Op::Assert(ref assertion) => self.assert(effect, assertion),
            Op::GroupCopy { piece_bytes } => self.copy_for_groups(effect, piece_bytes),
            ref other => unreachable!("{other:?} is not compiled to an effect"),
        }
    }

    #[inline(always)]
    fn probe(&mut self, effect: &Effect, id: ProbeId) -> ControlFlow<()> {
        let mut operands = SmallVec::<[Column; 8]>::new();
        effect.args.iter().for_each(|&arg| operands.push(self.values.column(arg)));
        let mut probe = Probe {
            id,
            site: effect.site,
            mask: &self.mask,
            operands: &operands,
            is_news: true,
            results: Vec::new(),
            capacity: self.offsets.len(),
        };
        let mut is_news = false;
        for observer in self.observers.of_probe(id) {
            probe.is_news = true;
            observer.probe(&mut probe, &self.memory)?;
            is_news |= probe.is_news;
        }
        if is_news {
            self.observers.forget_answers();
        }
        let rows = probe.results;
        drop(operands);
        self.take_results(effect, rows);
        ControlFlow::Continue(())
    }

    fn queue_call(&mut self, effect: &Effect, call: QueueCall) {
        if call.is_ordered() {
            self.take_turn();
        }
        let operands = Vec::from_iter(effect.args.iter().map(|&arg| self.values.column(arg)));
        let mut probe = Probe {
            id: ProbeId::from_u32(0),
            site: effect.site,
            mask: &self.mask,
            operands: &operands,
            is_news: true,
            results: Vec::new(),
            capacity: self.offsets.len(),
        };
        self.observers
            .tell(|it| self.changes += u64::from(it.queue_call(call, &mut probe, &self.memory)));
        self.take_results(effect, probe.results);
    }

    #[inline(always)]
    fn take_results(&mut self, effect: &Effect, rows: Vec<Vec<u64>>) {
        // Like any step, this may overwrite a result in inactive lanes.
        for &result in &effect.results[rows.len()..] {
            self.values.clear(result, &self.mask);
        }
        for (&result, lanes) in effect.results.iter().zip(rows) {
            for (chunk, active) in self.mask.chunks() {
                self.values.set_chunk(result, chunk, active, &lanes[chunk * CHUNK..]);
            }
        }
    }

    fn fence(&mut self, effect: &Effect) {
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        let [flags, order, scope] =
            [0, 1, 2].map(|operand| self.values.column(effect.args[operand]));
        let fence = Fence { site: effect.site, mask: &self.mask, flags, order, scope };
        self.observers.tell(|observer| observer.fence(&fence));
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
                &failing,
                failing.count(),
                FaultKind::Assertion { assertion: assertion.clone(), detail },
            );
        }
    }

    /// The clock counts its own readings, and the iterations of loops in the batches that read it.
    /// They do so in their turns, so it gives the same values on any number of threads.
    fn read_clock(&mut self, effect: &Effect) {
        self.take_turn();
        let ticks = 1 + self.iterations - self.iterations_on_clock;
        self.iterations_on_clock = self.iterations;
        let now = self.run.clock.fetch_add(ticks, Relaxed) + ticks;
        self.mask.lanes().for_each(|lane| self.values.set(effect.results[0], lane, now));
        // A loop that waits for a time to come is not endless.
        self.changes += 1;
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
                self.fault(effect.site, &Mask::from_iter([lane]), 1, FaultKind::Printf { problem });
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
