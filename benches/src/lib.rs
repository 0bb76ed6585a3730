//! The kernels that refcl is timed on: one for each kind of work.
//!
//! Each is `kernel void k(in, out)`, where `in` holds random data and `out` starts as zeros.

/// The size of the input and of the output.
pub const BUFFER_BYTES: usize = 32 << 20;
/// The width and the height of an input image, which has four 8-bit channels.
pub const IMAGE_SIDE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    /// Any bits in, and exact results out.
    Integers,
    /// From 0 to 1 in, and results out that may differ a little between drivers.
    Floats,
    /// An image in, and floats out.
    Image,
}

#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub name: &'static str,
    pub source: &'static str,
    pub data: Data,
    pub global: &'static [usize],
    pub local: &'static [usize],
}

macro_rules! workloads {
    ($($name:literal: $data:ident, $global:expr, $local:expr;)*) => {
        &[$(Workload {
            name: $name,
            source: include_str!(concat!("../kernels/", $name, ".cl")),
            data: Data::$data,
            global: &$global,
            local: &$local,
        },)*]
    };
}

pub const WORKLOADS: &[Workload] = workloads! {
    "stream": Floats, [1 << 22], [256];
    "stencil": Floats, [2048, 1024], [16, 16];
    "gemm": Floats, [128, 128], [8, 8];
    "scan": Integers, [1 << 21], [128];
    "collatz": Integers, [1 << 17], [64];
    "waves": Floats, [1 << 19], [256];
    "doubles": Floats, [1 << 18], [256];
    "pixels": Integers, [1 << 22], [256];
    "mix64": Integers, [1 << 19], [64];
    "particles": Floats, [1 << 19], [128];
    "calls": Floats, [1 << 19], [128];
    "search": Integers, [1 << 18], [64];
    "rows": Floats, [1 << 12], [64];
    "tally": Integers, [1 << 17], [64];
    "sample": Image, [1024, 512], [16, 16];
    "filter": Floats, [1 << 20], [128];
    "staging": Integers, [1 << 18], [128];
    "functor": Floats, [1 << 19], [128];
    "prefix": Integers, [1 << 12], [64];
    "fields": Floats, [1 << 20], [128];
    "wide": Floats, [1 << 18], [64];
    "swaps": Integers, [1 << 19], [64];
    "trails": Integers, [1 << 20], [128];
    "boxes": Integers, [32], [16];
    "relay": Integers, [24], [24];
    "serial": Integers, [1], [1];
};

impl Workload {
    pub fn input(&self) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(0);
        let word =
            || if self.data == Data::Floats { random.f32().to_bits() } else { random.u32(..) };
        let bytes =
            if self.data == Data::Image { IMAGE_SIDE * IMAGE_SIDE * 4 } else { BUFFER_BYTES };
        std::iter::repeat_with(word).take(bytes / 4).flat_map(u32::to_le_bytes).collect()
    }

    /// About a 256th of the range, for a driver as slow as Oclgrind.
    pub fn small_global(&self) -> Vec<usize> {
        let factor = if self.global.len() == 1 { 256 } else { 16 };
        self.global
            .iter()
            .zip(self.local)
            .map(|(&global, &local)| (global / factor).max(local))
            .collect()
    }
}
