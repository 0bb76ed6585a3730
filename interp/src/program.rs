//! A module whose variables have been given memory, and its kernels.
//!
//! A kernel is analysed once, and compiled for each plan that a launch has. Bytecode relies on nothing
//! of a launch but its plan, so launches with equal plans share it.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use parking_lot::Mutex;
use refcl_builtins::eval::Backend;
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{AddressSpace, FloatMode};
use refcl_ir::analysis::{Cfg, Dominators, Pointers};
use refcl_ir::{Function, GlobalId, KernelParameter, Linkage, Module, ParameterKind, Site, Slot};
use refcl_simd::{LaneOp, MAX_LANES};

use crate::analysis::Analysis;
use crate::bytecode::Code;
use crate::plan::Plan;
use crate::{NdRange, Origin, OutOfMemory, Settings, View};

/// A kernel keeps the bytecode of this many shapes of launch.
const REMEMBERED_PLANS: usize = 32;

#[derive(Debug)]
pub struct Program {
    module: Arc<Module>,
    variables: SecondaryMap<GlobalId, Option<View>>,
}

impl Program {
    /// Allocates and initialises the program-scope variables of a verified, linked module.
    pub fn load(module: Arc<Module>) -> Result<Arc<Self>, OutOfMemory> {
        let mut variables: SecondaryMap<GlobalId, Option<View>> = SecondaryMap::new();
        for (id, global) in &module.globals {
            if global.space != AddressSpace::Local && global.linkage != Linkage::Imported {
                let view = View::allocate(global.size as usize)?;
                view.write(0, &global.contents);
                variables[id] = Some(view);
            }
        }
        for (id, view) in variables.iter().filter_map(|(id, view)| Some((id, view.as_ref()?))) {
            for relocation in &module.globals[id].relocations {
                let target = variables[relocation.target].as_ref().map_or(0, View::address);
                let address = target.wrapping_add_signed(relocation.addend);
                view.write(relocation.offset as usize, &address.to_le_bytes());
            }
        }
        Ok(Arc::new(Self { module, variables }))
    }

    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// The memory of a variable in the global or the constant space.
    pub fn variable(&self, id: GlobalId) -> Option<&View> {
        self.variables[id].as_ref()
    }
}

/// A kernel that is ready to launch. It keeps the bytecode of its launches, so make it once.
pub struct Kernel {
    program: Arc<Program>,
    function: Function,
    analysis: Analysis,
    /// The most recently compiled comes last.
    compiled: Mutex<Vec<(Plan, Arc<Code>)>>,
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "kernel {}", self.function.name)
    }
}

impl Kernel {
    /// `function` is what [`refcl_ir::passes::prepare`] made, perhaps with probes added.
    pub fn new(program: Arc<Program>, mut function: Function) -> Self {
        function.drop_remarks();
        let analysis = Analysis::new(&program.module, &mut function);
        Self { program, function, analysis, compiled: Mutex::default() }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The size of the local variables that it uses, without its arguments.
    pub fn local_bytes(&self) -> u64 {
        let sizes = self.analysis.layout.allocations.values().map(|entry| match *entry {
            (Origin::Global(id), AddressSpace::Local) => self.program.module.globals[id].size,
            _ => 0,
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// The size of one work-item's variables that are not in registers.
    pub fn private_bytes(&self) -> u64 {
        self.analysis.private.bytes
    }

    /// Whether two private variables use some of the same memory. If so, they belong to different
    /// calls, and a work-item that uses one has left the call of the other.
    pub fn share_memory(&self, slots: [Slot; 2]) -> bool {
        let [a, b] = slots.map(|slot| {
            let start = self.analysis.private.slots[slot].start;
            start..start.saturating_add(self.function.slots[slot].size)
        });
        a.start < b.end && b.start < a.end
    }

    /// Whether it has a loop that looks like a wait for others.
    pub fn polls(&self) -> bool {
        self.analysis.waits.any_polls
    }

    /// Whether the loop that a fault names by this site is such a one.
    pub fn polls_at(&self, site: Site) -> bool {
        self.analysis.waits.polls_at(&self.function, &self.analysis.control, site)
    }

    /// Of [`Self::function`].
    pub fn control_flow(&self) -> (&Cfg, &Dominators) {
        (&self.analysis.control.cfg, &self.analysis.control.dominators)
    }

    pub fn pointers(&self) -> &Pointers {
        &self.analysis.pointers
    }

    /// The text of its bytecode for a launch of 256 groups in a row, of the size that it requires or
    /// else of 64 work-items.
    pub fn bytecode(&self, settings: &Settings) -> Result<String, OutOfMemory> {
        let required = self.function.kernel.as_ref().and_then(|it| it.required_group_size);
        let fits = |size: &[u32; 3]| {
            size.iter().fold(1, |all: u32, &it| all.saturating_mul(it)) <= MAX_LANES as u32
        };
        let local = required.filter(fits).unwrap_or([64, 1, 1]);
        let global = [256 * local[0], local[1], local[2]].map(u64::from);
        let range = NdRange { dimensions: 3, offset: [0; 3], global, local };
        let plan = Plan::new(self, &range, settings, self.local_bytes(), settings.batch_lanes);
        Ok(self.code(&plan)?.to_string())
    }

    pub(crate) fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    pub(crate) fn parameters(&self) -> &[KernelParameter] {
        self.function.kernel_parameters()
    }

    pub(crate) fn takes_numbers(&self, parameter: usize) -> bool {
        matches!(self.parameters()[parameter].kind, ParameterKind::Numbers { .. })
    }

    pub(crate) fn code(&self, plan: &Plan) -> Result<Arc<Code>, OutOfMemory> {
        let mut compiled = self.compiled.lock();
        if let Some((_, code)) = compiled.iter().rfind(|(known, _)| known == plan) {
            return Ok(code.clone());
        }
        let code = crate::compile::compile(self, plan).ok_or(OutOfMemory(u32::MAX as usize))?;
        if compiled.len() == REMEMBERED_PLANS {
            compiled.remove(0);
        }
        let code = Arc::new(code);
        compiled.push((*plan, code.clone()));
        Ok(code)
    }

    /// The loops compute floats with the processor, in its default mode.
    pub(crate) fn has_loop_for(&self, plan: &Plan, op: LaneOp) -> bool {
        let computes_floats = match op {
            LaneOp::Scalar(op) | LaneOp::Fused { outer: op, .. } => !matches!(
                op,
                ScalarOp::Int(..) | ScalarOp::IntToInt { .. } | ScalarOp::Bitcast { .. }
            ),
            LaneOp::Estimate(..) => true,
            _ => false,
        };
        let modes = self.program.module.float_mode;
        let has_default_mode = |ty| modes.of(ty).is_none_or(|mode| mode == FloatMode::default());
        let has_default_modes = match op {
            LaneOp::Scalar(op) | LaneOp::Fused { outer: op, .. } => {
                op.operand_types().into_iter().chain([op.result_type()]).all(has_default_mode)
            }
            LaneOp::Estimate(_, ty) => has_default_mode(ty),
            _ => true,
        };
        let is_default = plan.backend == Backend::Host && has_default_modes;
        (is_default || !computes_floats) && op.is_vectorised(plan.isa)
    }
}
