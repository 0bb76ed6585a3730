//! What a device says of its arithmetic, which decides what the specification asks of it.

use refcl_builtins::types::Arithmetic;
use refcl_client::sys;

use crate::foreign::{Driver, Failure, Identity};

pub struct Promises {
    pub embedded: bool,
    /// The floating-point types that it has.
    pub types: Vec<Arithmetic>,
    /// Those of them in which it keeps subnormals.
    pub subnormals: Vec<Arithmetic>,
    pub rounds_toward_zero: Vec<Arithmetic>,
    /// Only `float`, and only in the embedded profile, may lack infinities and NaNs.
    pub has_float_infinities: bool,
    /// Only the embedded profile may lack 64-bit integers.
    pub has_long: bool,
}

impl Promises {
    pub fn of(driver: &mut Driver) -> Result<Self, Failure> {
        let Identity { embedded, types, subnormals, rounds_toward_zero, .. } =
            driver.identity.clone();
        let float_config = driver.number(sys::CL_DEVICE_SINGLE_FP_CONFIG)?.unwrap_or_default();
        let has_float_infinities = !embedded || float_config & sys::CL_FP_INF_NAN != 0;
        let means_long = |name: &String| name == "cles_khr_int64" || name == "__opencl_c_int64";
        let has_long = !embedded || driver.extensions_and_features()?.iter().any(means_long);
        Ok(Self { embedded, types, subnormals, rounds_toward_zero, has_float_infinities, has_long })
    }
}
