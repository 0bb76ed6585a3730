//! Errors: an OpenCL status code, and the rule that was broken.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub status: Status,
    /// The cause in words. For a failed build it is the log.
    pub message: String,
}

/// The discriminants are the error codes of the OpenCL API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    DeviceNotFound = -1,
    MemObjectAllocationFailure = -4,
    OutOfResources = -5,
    OutOfHostMemory = -6,
    ProfilingInfoNotAvailable = -7,
    MemCopyOverlap = -8,
    ImageFormatMismatch = -9,
    ImageFormatNotSupported = -10,
    BuildProgramFailure = -11,
    MisalignedSubBufferOffset = -13,
    ExecStatusErrorForEventsInWaitList = -14,
    CompileProgramFailure = -15,
    LinkProgramFailure = -17,
    DevicePartitionFailed = -18,
    KernelArgInfoNotAvailable = -19,
    InvalidValue = -30,
    InvalidDeviceType = -31,
    InvalidPlatform = -32,
    InvalidDevice = -33,
    InvalidContext = -34,
    InvalidQueueProperties = -35,
    InvalidCommandQueue = -36,
    InvalidHostPtr = -37,
    InvalidMemObject = -38,
    InvalidImageFormatDescriptor = -39,
    InvalidImageSize = -40,
    InvalidSampler = -41,
    InvalidBinary = -42,
    InvalidBuildOptions = -43,
    InvalidProgram = -44,
    InvalidProgramExecutable = -45,
    InvalidKernelName = -46,
    InvalidKernelDefinition = -47,
    InvalidKernel = -48,
    InvalidArgIndex = -49,
    InvalidArgValue = -50,
    InvalidArgSize = -51,
    InvalidKernelArgs = -52,
    InvalidWorkDimension = -53,
    InvalidWorkGroupSize = -54,
    InvalidWorkItemSize = -55,
    InvalidGlobalOffset = -56,
    InvalidEventWaitList = -57,
    InvalidEvent = -58,
    InvalidOperation = -59,
    InvalidBufferSize = -61,
    InvalidMipLevel = -62,
    InvalidGlobalWorkSize = -63,
    InvalidProperty = -64,
    InvalidImageDescriptor = -65,
    InvalidCompilerOptions = -66,
    InvalidLinkerOptions = -67,
    InvalidDevicePartitionCount = -68,
    InvalidPipeSize = -69,
    InvalidDeviceQueue = -70,
    InvalidSpecId = -71,
    PlatformNotFound = -1001,
    InvalidCommandBufferKhr = -1138,
    InvalidSyncPointWaitListKhr = -1139,
    InvalidMutableCommandKhr = -1141,
    InvalidSemaphoreKhr = -1142,
}

impl Status {
    pub const fn code(self) -> i32 {
        self as i32
    }

    #[doc(hidden)]
    pub fn because(self, cause: impl ToString) -> Error {
        Error { status: self, message: cause.to_string() }
    }
}

impl Error {
    /// What a caught panic becomes. The panic has printed its own message.
    #[doc(hidden)]
    pub fn internal() -> Self {
        Status::OutOfResources.because("an internal error in refcl")
    }
}

impl From<refcl_interp::OutOfMemory> for Error {
    fn from(cause: refcl_interp::OutOfMemory) -> Self {
        Status::MemObjectAllocationFailure.because(cause)
    }
}

/// Returns an error with this status and message.
#[doc(hidden)]
#[macro_export]
macro_rules! bail {
    ($status:ident, $($message:tt)+) => {
        return Err($crate::Status::$status.because(format_args!($($message)+)))
    };
}

/// Returns an error with this status and message unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $status:ident, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($status, $($message)+);
        }
    };
}
