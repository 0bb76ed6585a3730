//! The device that refcl stands in for. Every device query and every limit comes from here, and
//! nothing here depends on the host.

use refcl_builtins::capability::{Capabilities, Version};
use refcl_builtins::types::FloatMode;
use refcl_frontend::Target;
use serde::{Deserialize, Serialize};

use crate::profile_file::{FloatKeys, opencl_key, without_key};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub name: String,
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
    /// Programs size their work by this. It has no bearing on how many threads run a launch.
    pub compute_units: u32,
    pub sub_group_size: u32,
    /// Whether the device promises that the work-items of a sub-group run in step.
    pub lock_step: bool,
    pub max_work_group_size: usize,
    pub max_work_item_sizes: [usize; 3],
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The most bytes in one program-scope variable.
    pub global_variable_bytes: usize,
    pub local_memory_bytes: u64,
    pub constant_buffer_bytes: u64,
    pub max_constant_arguments: u32,
    /// The most bytes in all the arguments of one kernel.
    pub parameter_bytes: usize,
    pub printf_buffer_bytes: usize,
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
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            name: "refcl".into(),
            device_type: DeviceType::Gpu,
            version: Version::V3_0,
            embedded: false,
            capabilities: Capabilities::ALL,
            float_mode: FloatMode::default(),
            contract: false,
            compute_units: 16,
            sub_group_size: 32,
            lock_step: false,
            max_work_group_size: 1024,
            max_work_item_sizes: [1024; 3],
            global_memory_bytes: 4 << 30,
            max_allocation_bytes: 1 << 30,
            global_variable_bytes: 16 << 20,
            local_memory_bytes: 64 << 10,
            constant_buffer_bytes: 4 << 20,
            max_constant_arguments: 64,
            parameter_bytes: 4096,
            printf_buffer_bytes: 16 << 20,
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
    pub(crate) fn target(&self) -> Target {
        Target {
            version: self.version,
            capabilities: self.capabilities,
            embedded_profile: self.embedded,
            float_mode: self.float_mode,
            contract: self.contract,
            ..Target::default()
        }
    }
}
