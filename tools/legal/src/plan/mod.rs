//! What the observer is to do as the kernel runs.
//!
//! Each loose value has a [`Column`], with a range for each lane. A probe in the kernel runs a
//! list of [`Step`]s for the lanes that reach it, so the engine's control flow serves the ranges too.
//! Writes need no probe: the engine announces them, and [`Plan::writes`] says what each one stores.

mod columns;
mod instrument;

use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::image::PixelType;
use refcl_builtins::op::FloatOp;
use refcl_builtins::types::ScalarType;
use refcl_ir::{Access, Inst, SpanId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::columns::Column;
pub use self::instrument::instrument;
use crate::analysis::{Fork, Place};
use crate::rules::{Edges, Loop, Rule};

#[derive(Default)]
pub struct Plan {
    /// By the probe's id.
    pub probes: Vec<Vec<(Step, SpanId)>>,
    /// The loads whose results are needed, from memory that is loose.
    pub loads: FxHashMap<Inst, Access>,
    /// A write that is not listed stores only exact values.
    pub writes: FxHashMap<Inst, Write>,
    /// Each with the columns of the values that it decides.
    pub forks: Vec<(Fork, Vec<Column>)>,
    /// Where each column's lanes are kept. Columns that are never in use together share a place.
    pub homes: Vec<usize>,
    /// Every write's size is a multiple of this.
    pub cell_bytes: usize,
}

pub enum Step {
    /// Makes single values of an operand of the probe. A pointer has none, and stands as zero.
    Import {
        to: Column,
        operand: Option<(usize, ScalarType)>,
    },
    Copy {
        to: Column,
        from: Column,
    },
    Compute {
        to: Column,
        rule: Rule,
        in_lanes: Option<Loop>,
        operands: SmallVec<[Column; 4]>,
    },
    Loosen(Column, Edges),
    /// Widens the imported results of a load. One that `is_shadowed` is the last before its probe.
    Load {
        results: SmallVec<[Option<Column>; 4]>,
        pointer: Option<Column>,
        is_shadowed: bool,
    },
    /// The next write goes astray, somewhere in these places, if one of these could differ.
    Address {
        operands: SmallVec<[Column; 4]>,
        places: SmallVec<[Place; 1]>,
    },
    /// Gives the probe's result, which the kernel branches on in place of `computed`.
    Branch {
        fork: usize,
        condition: Column,
        computed: usize,
    },
    Join {
        fork: usize,
    },
    /// Widens the imported results of an image read.
    Sample {
        results: [Option<Column>; 4],
        pixel: PixelType,
        image: Column,
        sampler: Option<Column>,
        position: [Column; 3],
        is_real: bool,
    },
    /// Widens the imported result of a collective. `detail` is its second operand.
    Collect {
        result: Column,
        op: CollectiveOp,
        team: Team,
        value: Column,
        detail: Option<Column>,
    },
}

pub enum Write {
    /// None for a component that is exact.
    Values {
        ty: ScalarType,
        columns: SmallVec<[Option<Column>; 4]>,
        has_padding: bool,
    },
    Copy,
    Pixel {
        pixel: PixelType,
        channels: [Column; 4],
    },
    Atomic {
        ty: ScalarType,
        operand: Option<Column>,
        commutes: bool,
    },
    Accumulate {
        op: FloatOp,
        ty: ScalarType,
        term: Column,
    },
}
