//! The device that refcl stands in for. Every device query and every limit comes from here, and
//! nothing here depends on the host.

use std::collections::BTreeMap;
use std::sync::Arc;

use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_builtins::collective::MAX_SUB_GROUP_SIZE;
use refcl_builtins::types::{FloatMode, FloatModes, PerFloat, Rounding, ScalarType};
use refcl_frontend::Target;
use serde::{Deserialize, Serialize};

use crate::profile_keys::{FloatKeys, native_key, opencl_key, optional_rounding_key, without_key};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    #[serde(rename = "type")]
    pub device_type: DeviceType,
    #[serde(rename = "opencl", with = "opencl_key")]
    pub version: Version,
    /// Whether this is an `EMBEDDED_PROFILE` device.
    pub embedded: bool,
    #[serde(rename = "without", with = "without_key")]
    pub capabilities: Capabilities,
    #[serde(rename = "float", with = "FloatKeys")]
    pub float_mode: FloatMode,
    /// Whether `a * b + c` becomes `fma` where `FP_CONTRACT` allows.
    pub contract: bool,
    pub half: TypeArithmetic,
    pub double: TypeArithmetic,
    /// What the device promises of its `native_` functions, by their names without that prefix.
    /// refcl's own are correctly rounded whatever this says.
    #[serde(with = "native_key")]
    pub native: BTreeMap<String, NativeBound>,
    /// OpenCL C that comes before every source, and models the device's own builtins.
    pub prelude: Option<Arc<str>>,
    /// Programs size their work by this. It has no bearing on how many threads run a launch.
    pub compute_units: u32,
    pub sub_group_size: u32,
    /// Whether the device promises that the work-items of a sub-group run in step.
    pub lock_step: bool,
    /// Whether local memory, or private variables, start as zeros that a kernel may count on. A
    /// context can ask for this through `cl_khr_initialize_memory`.
    pub zeroes_local_memory: bool,
    pub zeroes_private_memory: bool,
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// What the offset of a sub-buffer must be a multiple of.
    pub base_alignment_bytes: u32,
    /// The most bytes in one program-scope variable.
    pub global_variable_bytes: usize,
    pub local_memory_bytes: u64,
    pub constant_buffer_bytes: u64,
    pub max_constant_arguments: u32,
    /// The most bytes in all the arguments of one kernel.
    pub parameter_bytes: usize,
    pub printf_buffer_bytes: usize,
    pub max_pipe_arguments: u32,
    pub pipe_packet_bytes: u32,
    /// The unit in which global memory is fetched.
    pub cache_line_bytes: u32,
    /// The number of four-byte banks of local memory.
    pub local_memory_banks: u32,
    pub images: ImageLimits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

/// The arithmetic of `half` or `double`. What is None is as for `float`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeArithmetic {
    #[serde(with = "optional_rounding_key", skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Rounding>,
    pub flush_subnormals: bool,
    pub contract: Option<bool>,
}

/// A result is within the bound if its error is within either of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NativeBound {
    pub ulps: f64,
    pub absolute: f64,
}

/// Sizes are in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImageLimits {
    /// The width and height of 1D and 2D images.
    pub side_2d: usize,
    pub side_3d: usize,
    pub buffer_width: usize,
    pub layers: usize,
    pub read_arguments: u32,
    pub write_arguments: u32,
    pub samplers: u32,
    /// What the row pitch of a 2D image in a buffer must be a multiple of.
    pub pitch_alignment: u32,
    /// Likewise its address, if the buffer is the host's memory.
    pub base_alignment: u32,
    /// The fractional bits of a linear filter's weights on the device. refcl's own filter keeps
    /// all of them whatever this says.
    pub filter_bits: Option<u32>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "refcl".into(),
            vendor: "refcl".into(),
            vendor_id: 0,
            device_type: DeviceType::Gpu,
            version: Version::V3_1,
            embedded: false,
            capabilities: Capabilities::ALL,
            float_mode: FloatMode::default(),
            contract: false,
            half: TypeArithmetic::default(),
            double: TypeArithmetic::default(),
            native: BTreeMap::new(),
            prelude: None,
            compute_units: 16,
            sub_group_size: 32,
            lock_step: false,
            zeroes_local_memory: false,
            zeroes_private_memory: false,
            max_work_group_size: 1024,
            max_work_item_sizes: [1024; 3],
            global_memory_bytes: 4 << 30,
            max_allocation_bytes: 1 << 30,
            base_alignment_bytes: 128,
            global_variable_bytes: 16 << 20,
            local_memory_bytes: 64 << 10,
            constant_buffer_bytes: 4 << 20,
            max_constant_arguments: 64,
            parameter_bytes: 4096,
            printf_buffer_bytes: 16 << 20,
            max_pipe_arguments: 16,
            pipe_packet_bytes: 1024,
            cache_line_bytes: 128,
            local_memory_banks: 32,
            images: ImageLimits {
                side_2d: 16384,
                side_3d: 2048,
                buffer_width: 1 << 26,
                layers: 2048,
                read_arguments: 128,
                write_arguments: 64,
                samplers: 16,
                pitch_alignment: 1,
                base_alignment: 1,
                filter_bits: None,
            },
        }
    }
}

impl Default for ImageLimits {
    fn default() -> Self {
        Profile::default().images
    }
}

impl Profile {
    /// How basic arithmetic in `ty` rounds, and whether it flushes subnormals.
    pub fn arithmetic(&self, ty: ScalarType) -> (Rounding, bool) {
        let mode = self.float_modes().of(ty).unwrap_or_default();
        (mode.rounding, mode.flush_subnormals)
    }

    /// Whether `a * b + c` in `ty` becomes `fma` where `FP_CONTRACT` allows.
    pub fn contracts(&self, ty: ScalarType) -> bool {
        self.contraction().of(ty).unwrap_or(false)
    }

    /// `name` is that of a `native_` function without the prefix, such as `exp` or `divide`.
    pub fn native_bound(&self, name: &str) -> Option<NativeBound> {
        self.native.get(name).copied()
    }

    /// The sub-group sizes that a kernel may require, from the least.
    pub fn sub_group_sizes(&self) -> Vec<u32> {
        let may_choose = self.capabilities.has(Capability::RequiredSubgroupSize);
        let is_offered = |&size: &u32| {
            size == self.sub_group_size || may_choose && size as usize <= self.max_work_group_size
        };
        (0..=MAX_SUB_GROUP_SIZE.ilog2()).map(|power| 1 << power).filter(is_offered).collect()
    }

    fn float_modes(&self) -> FloatModes {
        let mode = |own: TypeArithmetic| FloatMode {
            rounding: own.rounding.unwrap_or(self.float_mode.rounding),
            flush_subnormals: own.flush_subnormals,
        };
        PerFloat { half: mode(self.half), float: self.float_mode, double: mode(self.double) }
    }

    fn contraction(&self) -> PerFloat<bool> {
        let [half, double] =
            [self.half, self.double].map(|it| it.contract.unwrap_or(self.contract));
        PerFloat { half, float: self.contract, double }
    }

    pub(crate) fn target(&self) -> Target {
        Target {
            version: self.version,
            capabilities: self.capabilities,
            embedded_profile: self.embedded,
            float_mode: self.float_modes(),
            contract: self.contraction(),
            prelude: self.prelude.clone(),
            ..Target::default()
        }
    }
}
