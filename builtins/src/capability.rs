//! The one table of what a device can do. Device queries, feature macros and the set of builtins
//! all come from it, so they cannot disagree.

use serde::{Deserialize, Serialize};

/// An OpenCL or OpenCL C version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Version {
    V1_0 = 100,
    V1_1 = 110,
    V1_2 = 120,
    V2_0 = 200,
    V3_0 = 300,
    V3_1 = 310,
}

macro_rules! capabilities {
    ($($variant:ident = $name:literal,)*) => {
        /// An extension, or an optional feature of OpenCL C.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Capability {
            $($variant,)*
        }

        impl Capability {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name in device queries, which is also the name of its macro.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

capabilities! {
    Icd = "cl_khr_icd",
    CreateCommandQueue = "cl_khr_create_command_queue",
    ExtendedVersioning = "cl_khr_extended_versioning",
    SuggestedLocalWorkSize = "cl_khr_suggested_local_work_size",
    DeviceUuid = "cl_khr_device_uuid",
    ByteAddressableStore = "cl_khr_byte_addressable_store",
    GlobalInt32BaseAtomics = "cl_khr_global_int32_base_atomics",
    GlobalInt32ExtendedAtomics = "cl_khr_global_int32_extended_atomics",
    LocalInt32BaseAtomics = "cl_khr_local_int32_base_atomics",
    LocalInt32ExtendedAtomics = "cl_khr_local_int32_extended_atomics",
    Int64BaseAtomics = "cl_khr_int64_base_atomics",
    Int64ExtendedAtomics = "cl_khr_int64_extended_atomics",
    Fp16 = "cl_khr_fp16",
    Fp64 = "cl_khr_fp64",
    Image3dWrites = "cl_khr_3d_image_writes",
    DepthImages = "cl_khr_depth_images",
    Image2dFromBuffer = "cl_khr_image2d_from_buffer",
    ExtendedBitOps = "cl_khr_extended_bit_ops",
    IntegerDotProduct = "cl_khr_integer_dot_product",
    Subgroups = "cl_khr_subgroups",
    SubgroupExtendedTypes = "cl_khr_subgroup_extended_types",
    SubgroupNonUniformVote = "cl_khr_subgroup_non_uniform_vote",
    SubgroupBallot = "cl_khr_subgroup_ballot",
    SubgroupNonUniformArithmetic = "cl_khr_subgroup_non_uniform_arithmetic",
    SubgroupShuffle = "cl_khr_subgroup_shuffle",
    SubgroupShuffleRelative = "cl_khr_subgroup_shuffle_relative",
    SubgroupClusteredReduce = "cl_khr_subgroup_clustered_reduce",
    SubgroupRotate = "cl_khr_subgroup_rotate",
    WorkGroupUniformArithmetic = "cl_khr_work_group_uniform_arithmetic",
    FloatAtomics = "cl_ext_float_atomics",
    BufferDeviceAddress = "cl_ext_buffer_device_address",
    UnifiedSharedMemory = "cl_intel_unified_shared_memory",
    RequiredSubgroupSize = "cl_intel_required_subgroup_size",
    IlProgram = "cl_khr_il_program",
    SpirvQueries = "cl_khr_spirv_queries",
    SpirvDebugInfo = "cl_khr_spirv_extended_debug_info",
    SpirvLinkOnce = "cl_khr_spirv_linkonce_odr",
    SpirvWrapDecorations = "cl_khr_spirv_no_integer_wrap_decoration",
    ExpectAssume = "cl_khr_expect_assume",
    BFloat16Conversions = "cl_intel_bfloat16_conversions",
    SmallFloatConversions = "cl_refcl_small_float_conversions",
    CommandBuffer = "cl_khr_command_buffer",
    MutableDispatch = "cl_khr_command_buffer_mutable_dispatch",
    Semaphore = "cl_khr_semaphore",
    ImmutableMemory = "cl_ext_immutable_memory_objects",
    ImageRequirements = "cl_ext_image_requirements_info",
    ImageFromBuffer = "cl_ext_image_from_buffer",
    SrgbImageWrites = "cl_khr_srgb_image_writes",
    InitializeMemory = "cl_khr_initialize_memory",
    PriorityHints = "cl_khr_priority_hints",
    ThrottleHints = "cl_khr_throttle_hints",
    ExtendedAsyncCopies = "cl_khr_extended_async_copies",
    AsyncCopyFence = "cl_khr_async_work_group_copy_fence",
    MipmapImage = "cl_khr_mipmap_image",
    MipmapImageWrites = "cl_khr_mipmap_image_writes",
    RawImages = "cl_ext_image_raw10_raw12",
    KernelClock = "cl_khr_kernel_clock",
    NamedBarrier = "cl_khr_subgroup_named_barrier",

    FeatureImage3dWrites = "__opencl_c_3d_image_writes",
    FeatureAtomicOrderAcqRel = "__opencl_c_atomic_order_acq_rel",
    FeatureAtomicOrderSeqCst = "__opencl_c_atomic_order_seq_cst",
    FeatureAtomicScopeDevice = "__opencl_c_atomic_scope_device",
    FeatureAtomicScopeAllDevices = "__opencl_c_atomic_scope_all_devices",
    FeatureDeviceEnqueue = "__opencl_c_device_enqueue",
    FeatureFp64 = "__opencl_c_fp64",
    FeatureGenericAddressSpace = "__opencl_c_generic_address_space",
    FeatureImages = "__opencl_c_images",
    FeatureInt64 = "__opencl_c_int64",
    FeaturePipes = "__opencl_c_pipes",
    FeatureProgramScopeGlobals = "__opencl_c_program_scope_global_variables",
    FeatureReadWriteImages = "__opencl_c_read_write_images",
    FeatureSubgroups = "__opencl_c_subgroups",
    FeatureWorkGroupCollectives = "__opencl_c_work_group_collective_functions",
    FeatureDotProduct4x8 = "__opencl_c_integer_dot_product_input_4x8bit",
    FeatureDotProduct4x8Packed = "__opencl_c_integer_dot_product_input_4x8bit_packed",
    FeatureFloatGlobalAtomicAdd = "__opencl_c_ext_fp32_global_atomic_add",
    FeatureFloatLocalAtomicAdd = "__opencl_c_ext_fp32_local_atomic_add",
    FeatureFloatGlobalAtomicMinMax = "__opencl_c_ext_fp32_global_atomic_min_max",
    FeatureFloatLocalAtomicMinMax = "__opencl_c_ext_fp32_local_atomic_min_max",
    FeatureDoubleGlobalAtomicAdd = "__opencl_c_ext_fp64_global_atomic_add",
    FeatureDoubleLocalAtomicAdd = "__opencl_c_ext_fp64_local_atomic_add",
    FeatureDoubleGlobalAtomicMinMax = "__opencl_c_ext_fp64_global_atomic_min_max",
    FeatureDoubleLocalAtomicMinMax = "__opencl_c_ext_fp64_local_atomic_min_max",
    FeatureRawImages = "__opencl_c_ext_image_raw10_raw12",
    FeatureDeviceClock = "__opencl_c_kernel_clock_scope_device",
    FeatureWorkGroupClock = "__opencl_c_kernel_clock_scope_work_group",
    FeatureSubGroupClock = "__opencl_c_kernel_clock_scope_sub_group",
}

impl Capability {
    /// What was optional in OpenCL 3.0, and every device of 3.1 has.
    pub const REQUIRED_BY_3_1: &[Self] = &[
        Self::IlProgram,
        Self::SpirvQueries,
        Self::FeatureSubgroups,
        Self::DeviceUuid,
        Self::ExtendedBitOps,
        Self::IntegerDotProduct,
        Self::SubgroupExtendedTypes,
        Self::SubgroupRotate,
        Self::SubgroupShuffle,
        Self::SubgroupShuffleRelative,
        Self::SuggestedLocalWorkSize,
    ];

    pub fn is_extension(self) -> bool {
        self.name().starts_with("cl_")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|capability| capability.name() == name)
    }
}

/// A set of capabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Capabilities(u128);

impl Capabilities {
    pub const ALL: Self = Self((1 << Capability::ALL.len()) - 1);

    pub const fn has(self, capability: Capability) -> bool {
        self.0 >> capability as u32 & 1 != 0
    }

    #[must_use]
    pub const fn without(self, capability: Capability) -> Self {
        Self(self.0 & !(1 << capability as u32))
    }

    pub fn iter(self) -> impl Iterator<Item = Capability> {
        Capability::ALL.iter().copied().filter(move |&capability| self.has(capability))
    }
}

/// The language that one program is compiled as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub version: Version,
    pub capabilities: Capabilities,
}
