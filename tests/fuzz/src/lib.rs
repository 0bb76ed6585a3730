//! The steps that several fuzzers share.

use std::sync::Arc;

use fastrand::Rng;
use refcl_builtins::image::{ChannelOrder, ChannelType, ImageFormat, ImageLayout, Sampler};
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_interp::{Argument, Kernel, Launch, NdRange, Program, Settings, SharedMemory, View};
use refcl_frontend::{Options, Source, Target};
use refcl_ir::passes::{self, Level};
use refcl_ir::{Linkage, Module, ParameterKind};

/// What the runtime gives to the same work.
const STACK_BYTES: usize = 16 << 20;
/// A kernel with a larger variable, or a longer run, would only slow the search.
const MOST_BYTES: u64 = 1 << 16;
const STEP_LIMIT: u64 = 300;

pub fn compile(bytes: &[u8], options: &str) -> Option<Module> {
    let header = Source { name: "header.h", bytes: b"#pragma once\n#define TWICE(x) x, x\n" };
    let (source, options) = (Source { name: "input.cl", bytes }, Options::parse(options).ok()?);
    refcl_frontend::compile(source, &[header], &options, &Target::default()).module
}

/// Takes each kernel through the passes and the engine's compiler, and runs it. Nothing may panic
/// or touch foreign memory on a module that the verifier accepts. `choices` picks the launch.
pub fn run_kernels(module: Module, choices: u64) {
    let run = || {
        let (module, mut random) = (Arc::new(module), Rng::with_seed(choices));
        module.check_complete().ok()?;
        module.globals.values().all(|global| global.size <= MOST_BYTES).then_some(())?;
        let program = Program::load(module.clone()).ok()?;
        for (id, function) in module.functions.iter() {
            if function.kernel.is_some() && function.linkage != Linkage::Imported {
                for level in [Level::Checked, Level::Full] {
                    let prepared = passes::prepare(&module, id, level).ok()?;
                    launch(&Kernel::new(program.clone(), prepared), &mut random);
                }
            }
        }
        Some(())
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).unwrap();
    });
}

fn launch(kernel: &Kernel, random: &mut Rng) -> Option<()> {
    let settings = Settings {
        isa: if random.bool() { refcl_interp::Isa::PORTABLE } else { refcl_interp::Isa::best() },
        batch_lanes: random.choice([None, Some(1), Some(96)])?,
        seed: (random.u8(..8) == 0).then(|| random.u64(..)),
        step_limit: Some(STEP_LIMIT),
        printf_limit: 1 << 12,
        ..Settings::default()
    };
    kernel.bytecode(&settings).ok()?;
    (kernel.private_bytes().max(kernel.local_bytes()) <= MOST_BYTES).then_some(())?;
    let local = random.choice([[1, 1, 1], [7, 1, 1], [64, 1, 1], [8, 5, 1], [3, 4, 3]])?;
    let global = [3, random.u64(1..3), 1];
    let global = std::array::from_fn(|axis| global[axis] * u64::from(local[axis]));
    let range = NdRange { dimensions: 3, offset: [random.u64(..2), 0, 0], global, local };
    let parameters = kernel.function().kernel_parameters().iter();
    let arguments: Vec<_> = parameters.map(|it| argument(it.kind, random)).collect::<Option<_>>()?;
    let shared = SharedMemory::default();
    Launch::new(kernel, range, &arguments, &shared, settings).ok()?.run(&[]).ok().map(drop)
}

fn argument(kind: ParameterKind, random: &mut Rng) -> Option<Argument> {
    let len = random.choice([4, 100, 1024, 5000])?;
    // Small numbers, so that they make sense as sizes and indices.
    let mut bytes = |len| Vec::from_iter((0..len).map(|at| if at % 4 == 0 { random.u8(..40) } else { 0 }));
    let view = |bytes: &[u8]| View::with_contents(bytes).ok();
    Some(match kind {
        ParameterKind::Numbers { element, .. } => Argument::Bytes(bytes(16 * element.bytes())),
        ParameterKind::Aggregate { size, .. } => {
            Argument::Bytes(bytes((size <= MOST_BYTES).then_some(size as usize)?))
        }
        ParameterKind::Pointer(AddressSpace::Local) => Argument::Local { bytes: len },
        ParameterKind::Pointer(_) => {
            Argument::Buffer { view: view(&bytes(len))?, offset: 0, permission: Permission::ReadWrite }
        }
        ParameterKind::Image { kind, depth, .. } => {
            let order = if depth { ChannelOrder::Depth } else { ChannelOrder::R };
            let format = ImageFormat { order, channel_type: ChannelType::Float };
            let extent = std::array::from_fn(|axis| if axis < kind.coordinates() { 4 } else { 1 });
            let layout = ImageLayout { kind, format, extent, pitch: [4, 16, 64], levels: 1 };
            Argument::Image { view: view(&bytes(4 * extent.iter().product::<usize>()))?, layout }
        }
        ParameterKind::Sampler => Argument::Sampler(Sampler::from_bits(random.u32(..64))),
    })
}
