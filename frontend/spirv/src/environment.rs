//! What a device accepts in a module: the one table behind its queries and its refusals.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use refcl_builtins::capability::{Capabilities, Capability as Device};
use spirv::Capability::{self, *};
use spirv::{AddressingModel, MemoryModel, Op};

use crate::error::{Result, bail, ensure};
use crate::index::Index;
use crate::toolchains::DRAFT_VARIABLE_CAPABILITY;
use crate::words::Instruction;

/// Of SPIR-V 1.
pub const MINOR_VERSIONS: RangeInclusive<u8> = 0..=6;

/// Capabilities, what a device needs to have them, and the extensions that define them.
type Row = (&'static [Capability], Option<Device>, &'static [&'static CStr]);

const SUPPORTED: &[Row] = &[
    (&[Addresses, Float16Buffer, Int8, Int16, Kernel, Linkage, Vector16], None, &[]),
    (&[UniformDecoration], None, &[c"SPV_KHR_non_semantic_info"]),
    (&[Int64], Some(Device::FeatureInt64), &[]),
    (&[Float16], Some(Device::Fp16), &[]),
    (&[Float64], Some(Device::Fp64), &[]),
    (&[Int64Atomics], Some(Device::Int64BaseAtomics), &[]),
    (&[GenericPointer], Some(Device::FeatureGenericAddressSpace), &[]),
    (
        &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer],
        Some(Device::FeatureImages),
        &[],
    ),
    (&[DeviceEnqueue], Some(Device::FeatureDeviceEnqueue), &[]),
    (&[Pipes], Some(Device::FeaturePipes), &[]),
    (&[ImageReadWrite], Some(Device::FeatureReadWriteImages), &[]),
    (&[ImageMipmap], Some(Device::MipmapImageWrites), &[]),
    (&[NamedBarrier], Some(Device::NamedBarrier), &[]),
    (&[ShaderClockKHR], Some(Device::KernelClock), &[c"SPV_KHR_shader_clock"]),
    (&[Groups], Some(Device::FeatureWorkGroupCollectives), &[]),
    (&[Groups, SubgroupDispatch, GroupNonUniform], Some(Device::Subgroups), &[]),
    (&[GroupNonUniformVote], Some(Device::SubgroupNonUniformVote), &[]),
    (&[GroupNonUniformBallot], Some(Device::SubgroupBallot), &[]),
    (&[GroupNonUniformArithmetic], Some(Device::SubgroupNonUniformArithmetic), &[]),
    (&[GroupNonUniformShuffle], Some(Device::SubgroupShuffle), &[]),
    (&[GroupNonUniformShuffleRelative], Some(Device::SubgroupShuffleRelative), &[]),
    (&[GroupNonUniformClustered], Some(Device::SubgroupClusteredReduce), &[]),
    (&[GroupNonUniformRotateKHR], Some(Device::SubgroupRotate), &[c"SPV_KHR_subgroup_rotate"]),
    (&[SubgroupShuffleINTEL], Some(Device::Subgroups), &[c"SPV_INTEL_subgroups"]),
    (
        &[GroupUniformArithmeticKHR],
        Some(Device::WorkGroupUniformArithmetic),
        &[c"SPV_KHR_uniform_group_instructions"],
    ),
    (&[BitInstructions], Some(Device::ExtendedBitOps), &[c"SPV_KHR_bit_instructions"]),
    (
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
        Some(Device::IntegerDotProduct),
        &[c"SPV_KHR_integer_dot_product"],
    ),
    (
        &[AtomicFloat32AddEXT],
        Some(Device::FeatureFloatGlobalAtomicAdd),
        &[c"SPV_EXT_shader_atomic_float_add"],
    ),
    (&[AtomicFloat64AddEXT], Some(Device::FeatureDoubleGlobalAtomicAdd), &[]),
    (
        &[AtomicFloat32MinMaxEXT],
        Some(Device::FeatureFloatGlobalAtomicMinMax),
        &[c"SPV_EXT_shader_atomic_float_min_max"],
    ),
    (&[AtomicFloat64MinMaxEXT], Some(Device::FeatureDoubleGlobalAtomicMinMax), &[]),
    (
        &[BFloat16ConversionINTEL],
        Some(Device::BFloat16Conversions),
        &[c"SPV_INTEL_bfloat16_conversion"],
    ),
    (&[ExpectAssumeKHR], Some(Device::ExpectAssume), &[c"SPV_KHR_expect_assume"]),
    (&[], Some(Device::SpirvLinkOnce), &[c"SPV_KHR_linkonce_odr"]),
    (&[], Some(Device::SpirvWrapDecorations), &[c"SPV_KHR_no_integer_wrap_decoration"]),
];

/// Compilers declare these freely. Each is a hint, or else all that it adds is types and
/// instructions, which are refused by name where refcl lacks them.
const TOLERATED: &[Capability] = &[
    ArbitraryPrecisionIntegersALTERA,
    ArithmeticFenceEXT,
    CacheControlsINTEL,
    DebugInfoModuleINTEL,
    DotProductInputAll,
    FPFastMathModeINTEL,
    FPGAKernelAttributesINTEL,
    FPGALoopControlsALTERA,
    FPMaxErrorINTEL,
    GlobalVariableHostAccessINTEL,
    IndirectReferencesINTEL,
    KernelAttributesINTEL,
    Matrix,
    MemoryAccessAliasingINTEL,
    OptNoneEXT,
    RegisterLimitsINTEL,
    RuntimeAlignedAttributeALTERA,
    Shader,
    SubgroupBufferBlockIOINTEL,
    UnstructuredLoopControlsINTEL,
    USMStorageClassesALTERA,
    VectorAnyINTEL,
];

/// The answers to a device's queries about SPIR-V.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<&'static CStr>,
    pub instruction_sets: Vec<&'static CStr>,
}

impl Environment {
    pub fn of(device: Capabilities) -> Self {
        let mut environment = Self { instruction_sets: vec![c"OpenCL.std"], ..Self::default() };
        if device.has(Device::SpirvDebugInfo) {
            environment.instruction_sets.push(c"OpenCL.DebugInfo.100");
        }
        let rows = SUPPORTED.iter().filter(|row| row.1.is_none_or(|needed| device.has(needed)));
        for &(capabilities, _, extensions) in rows {
            environment.capabilities.extend(capabilities.iter().map(|&it| it as u32));
            environment.extensions.extend(extensions);
        }
        environment.capabilities.sort_unstable();
        environment.capabilities.dedup();
        environment
    }
}

pub fn check(index: &Index, device: Capabilities) -> Result<()> {
    let accepted = Environment::of(device).capabilities;
    // The model comes last, and tells best what a foreign module is for.
    index.requirements.iter().rev().try_for_each(|&inst| {
        match inst.op {
            Op::MemoryModel => check_model(inst),
            _ => check_capability(inst, &accepted, device),
        }
        .map_err(inst.blame())
    })
}

fn check_model(inst: Instruction) -> Result<()> {
    let [addressing, memory] = inst.first()?;
    ensure!(
        addressing != AddressingModel::Physical32 as u32,
        "the module has pointers of 32 bits, and the device of 64; compile it for spir64 or spirv64"
    );
    let is_opencl =
        addressing == AddressingModel::Physical64 as u32 && memory == MemoryModel::OpenCL as u32;
    ensure!(is_opencl, "the module is not for OpenCL; it may be a shader, as for Vulkan");
    Ok(())
}

fn check_capability(inst: Instruction, accepted: &[u32], device: Capabilities) -> Result<()> {
    let [number] = inst.first()?;
    let draft = (number == DRAFT_VARIABLE_CAPABILITY).then_some(GlobalVariableHostAccessINTEL);
    let Some(capability) = Capability::from_u32(number).or(draft) else {
        bail!("the module needs capability {number}, which refcl does not know")
    };
    let row = SUPPORTED.iter().find(|row| row.0.contains(&capability));
    match (capability, row.and_then(|row| row.1)) {
        _ if accepted.contains(&number) || TOLERATED.contains(&capability) => Ok(()),
        // Compilers declare it for reads too. A write is then refused as a builtin.
        (ImageMipmap, _) if device.has(Device::MipmapImage) => Ok(()),
        (FunctionPointersINTEL, _) => {
            bail!("the module has function pointers or virtual calls, which OpenCL does not allow")
        }
        (_, Some(needed)) => {
            bail!("{capability:?} needs {}, which the device's profile lacks", needed.name())
        }
        _ => bail!("the module needs the capability {capability:?}, which refcl does not have"),
    }
}
