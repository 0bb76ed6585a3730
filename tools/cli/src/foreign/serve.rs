//! The child process: opens the driver, then runs each launch that arrives on its standard input.

use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use refcl_builtins::types::Arithmetic;
use refcl_client::{Api, Context, Device, Error, sys};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::replay::Replayer;
use super::{Failure, Identity, send};

#[derive(clap::Args)]
pub struct Serve {
    #[arg(long)]
    library: Option<PathBuf>,
    #[arg(long, default_value = "")]
    name: String,
}

impl Serve {
    pub fn execute(self) -> Result<ExitCode> {
        // A kernel that hangs must not outlive the comparison.
        set_parent_process_death_signal(Some(Signal::KILL))?;
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        let opened = self.open().map_err(|error| Failure::Refused(format!("{error:#}")));
        send(&socket, &opened.as_ref().map(|(_, identity)| identity))?;
        let Ok((context, _)) = opened else { return Ok(ExitCode::FAILURE) };
        let (mut replayer, mut requests) = (Replayer::new(context), BufReader::new(&socket));
        while let Ok((launch, has_state)) = rmp_serde::from_read(&mut requests) {
            let results = replayer.run(launch, has_state).map_err(|error| match error {
                Error::Call { function: "clWaitForEvents" | "clFinish", .. } => {
                    Failure::Crashed(error.to_string())
                }
                _ => Failure::Refused(error.to_string()),
            });
            send(&socket, &results)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn open(&self) -> Result<(Context, Identity)> {
        // A library that exports the whole API needs no loader. The parent registered any other.
        let direct = self.library.as_deref().map(Api::open);
        let api = match &direct {
            Some(Ok(api)) => api,
            _ => Api::loader()?,
        };
        let devices = api.devices();
        let titles = devices.iter().map(title).collect::<Result<Vec<_>>>()?;
        let found =
            titles.iter().position(|it| it.to_lowercase().contains(&self.name.to_lowercase()));
        let device = devices[found.with_context(|| match direct {
            Some(Err(cause)) => format!("the loader found no device in it ({cause})"),
            _ if titles.is_empty() => "there is no OpenCL device".into(),
            _ => format!("no device has this in its name; there are:\n  {}", titles.join("\n  ")),
        })?];
        Ok((device.context()?, identify(device)?))
    }
}

fn identify(device: Device) -> Result<Identity> {
    let queries = [
        (Arithmetic::Float, sys::CL_DEVICE_SINGLE_FP_CONFIG),
        (Arithmetic::Double, sys::CL_DEVICE_DOUBLE_FP_CONFIG),
        (Arithmetic::Half, sys::CL_DEVICE_HALF_FP_CONFIG),
    ];
    // A device may refuse the query about a type that it lacks.
    let types_with = |flags| {
        let have = queries.iter().filter(|it| device.number(it.1).unwrap_or(0) & flags != 0);
        have.map(|it| it.0).collect()
    };
    Ok(Identity {
        platform: device.platform_name()?,
        device: device.name()?,
        version: device.driver_version()?,
        types: types_with(u64::MAX),
        subnormals: types_with(sys::CL_FP_DENORM),
    })
}

fn title(device: &Device) -> Result<String> {
    let version = device.platform_text(sys::CL_PLATFORM_VERSION)?;
    Ok(format!("{}: {} ({version})", device.platform_name()?, device.name()?))
}
