//! Finds out about a device: by its queries, and by small kernels where it has none.

use refcl_builtins::types::{Arithmetic, Permission};
use refcl_client::sys;
use refcl_ir::TranslationUnit;
use refcl_launch::{Binding, Element, Launch, Memory, Sizes, Value};

use super::{Driver, Failure, Request};

/// The extensions that tell how many work-items run in step, each with its query.
const WIDTH_QUERIES: [(&str, sys::cl_device_info); 2] = [
    ("cl_nv_device_attribute_query", sys::CL_DEVICE_WARP_SIZE_NV),
    ("cl_amd_device_attribute_query", sys::CL_DEVICE_WAVEFRONT_WIDTH_AMD),
];

/// Work-groups that are larger than any GPU's sub-groups.
const PROBED_GROUP_SIZES: [u64; 2] = [128, 256];

const SUB_GROUP_PROBE: &str = "
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
kernel void probe(global uint *data) {
    if (get_global_id(0) == 0) *data = get_max_sub_group_size();
}";

impl Driver {
    /// The answer of `clGetDeviceInfo`, or None if the device does not know the query.
    pub fn query(&mut self, name: sys::cl_device_info) -> Result<Option<Vec<u8>>, Failure> {
        match self.ask(&Request::Query(name)) {
            Err(Failure::Refused(_)) => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub fn number(&mut self, name: sys::cl_device_info) -> Result<Option<u64>, Failure> {
        Ok(self.query(name)?.map(|bytes| little_endian(&bytes)))
    }

    pub fn text(&mut self, name: sys::cl_device_info) -> Result<String, Failure> {
        Ok(c_string(&self.query(name)?.unwrap_or_default()))
    }

    /// The major number of its OpenCL version.
    pub fn major_version(&mut self) -> Result<u32, Failure> {
        let version = self.text(sys::CL_DEVICE_VERSION)?;
        Ok(version.split([' ', '.']).nth(1).and_then(|it| it.parse().ok()).unwrap_or(1))
    }

    /// The names of its extensions, and of the optional features of OpenCL C that it lists.
    pub fn extensions_and_features(&mut self) -> Result<Vec<String>, Failure> {
        let extensions = self.text(sys::CL_DEVICE_EXTENSIONS)?;
        let rows = self.query(sys::CL_DEVICE_OPENCL_C_FEATURES)?.unwrap_or_default();
        let features = (rows.chunks_exact(size_of::<sys::cl_name_version>()))
            .map(|row| c_string(&row[size_of::<sys::cl_version>()..]));
        Ok(extensions.split_whitespace().map(Into::into).chain(features).collect())
    }

    /// What the size of a small kernel's work-groups should be a multiple of.
    pub fn preferred_multiple(&mut self) -> Result<u64, Failure> {
        self.ask(&Request::PreferredMultiple)
    }

    /// Runs one work-group of the kernel `probe`, whose one argument is a buffer that holds `data`.
    /// Gives the bits of the buffer's numbers afterwards.
    pub fn probe(
        &mut self,
        (source, options): (&str, &str),
        group_size: usize,
        ty: Arithmetic,
        data: &[u64],
    ) -> Result<Vec<u64>, Failure> {
        let width = ty.scalar_type().bytes();
        let bytes =
            Vec::from_iter(data.iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)));
        let value = Value::Memory(Memory::new(0, 0..bytes.len(), Permission::ReadWrite));
        let launch = Launch {
            units: vec![TranslationUnit {
                name: "probe.cl".into(),
                text: source.into(),
                options: options.into(),
                ..TranslationUnit::default()
            }],
            kernel: "probe".into(),
            sizes: Sizes { global: vec![group_size], local: Some(vec![group_size]), offset: None },
            storages: vec![bytes.into()],
            arguments: vec![Binding { name: "data".into(), element: Element::scalar(ty), value }],
            variables: Vec::new(),
        };
        Ok(self.run(&launch, false)?[0].chunks(width).map(little_endian).collect())
    }

    /// What `get_max_sub_group_size` gives in work-groups of two sizes. None if there is no such
    /// function.
    pub fn probe_sub_groups(&mut self) -> Result<Option<[u64; 2]>, Failure> {
        let names = self.extensions_and_features()?;
        let with_function = ["cl_khr_subgroups", "__opencl_c_subgroups", "cl_intel_subgroups"];
        if !names.iter().any(|name| with_function.contains(&name.as_str())) {
            return Ok(None);
        }
        let options = match self.major_version()? {
            ..=1 => "",
            2 => "-cl-std=CL2.0",
            _ => "-cl-std=CL3.0",
        };
        let most = self.number(sys::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.unwrap_or(1);
        let [first, second] = PROBED_GROUP_SIZES.map(|size| size.min(most).max(1) as usize);
        let mut size_in = |group_size| {
            let results =
                self.probe((SUB_GROUP_PROBE, options), group_size, Arithmetic::UInt, &[0]);
            results.map(|it| it[0])
        };
        Ok(Some([size_in(first)?, size_in(second)?]))
    }

    /// A device that fails here gets its verdict from the launches that it is asked to run.
    pub(super) fn find_sub_group_size(&mut self) -> Option<u32> {
        let size = match self.probe_sub_groups().ok()? {
            Some([first, second]) => (first == second).then_some(first)?,
            None => {
                let names = self.extensions_and_features().ok()?;
                let query =
                    WIDTH_QUERIES.iter().find(|it| names.iter().any(|name| name == it.0))?;
                self.number(query.1).ok()??
            }
        };
        size.try_into().ok().filter(|&size| size > 0)
    }
}

/// Of more than eight bytes, the first eight.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn c_string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}
