//! The child process: opens the driver, then answers each request that arrives on its standard input.

use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use refcl_builtins::types::Arithmetic;
use refcl_client::{Api, Context, Device, Error, sys};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::Serialize;

use super::replay::Replayer;
use super::{Failure, Identity, Request, send};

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
        let (mut replayer, mut requests) = (Replayer::new(&context), BufReader::new(&socket));
        while let Ok(request) = rmp_serde::from_read(&mut requests) {
            match request {
                Request::Run { launch, has_state } => {
                    answer(&socket, replayer.run(launch, has_state))
                }
                Request::Query(name) => answer(&socket, context.device().bytes(name)),
                Request::PreferredMultiple => answer(&socket, preferred_multiple(&context)),
            }?;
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

fn answer(socket: &UnixStream, result: Result<impl Serialize, Error>) -> Result<()> {
    let failure = |error: Error| match error {
        Error::Call { function: "clWaitForEvents" | "clFinish", .. } => {
            Failure::Crashed(error.to_string())
        }
        _ => Failure::Refused(error.to_string()),
    };
    send(socket, &result.map_err(failure))
}

fn preferred_multiple(context: &Context) -> Result<usize, Error> {
    let program =
        context.build(b"kernel void k(global int *a) { a[get_global_id(0)] = 1; }", "")?;
    context.preferred_multiple(&context.kernel(&program, "k")?)
}

fn identify(device: Device) -> Result<Identity> {
    let queries = [
        (Arithmetic::Float, sys::CL_DEVICE_SINGLE_FP_CONFIG),
        (Arithmetic::Double, sys::CL_DEVICE_DOUBLE_FP_CONFIG),
        (Arithmetic::Half, sys::CL_DEVICE_HALF_FP_CONFIG),
    ];
    // A device may refuse the query about a type that it lacks.
    let configs = queries.map(|(ty, query)| (ty, device.number(query).unwrap_or(0)));
    let types_where = |test: fn(u64) -> bool| {
        configs.iter().filter(|it| it.1 != 0 && test(it.1)).map(|it| it.0).collect()
    };
    let mut identity = Identity {
        platform: device.platform_name()?,
        device: device.name()?,
        version: device.driver_version()?,
        types: types_where(|_| true),
        subnormals: types_where(|config| config & sys::CL_FP_DENORM != 0),
        rounds_toward_zero: types_where(|config| config & sys::CL_FP_ROUND_TO_NEAREST == 0),
        embedded: device.text(sys::CL_DEVICE_PROFILE)? == "EMBEDDED_PROFILE",
        sub_group_size: None,
        obeys_required_sub_group_size: (device.text(sys::CL_DEVICE_EXTENSIONS)?.split(' '))
            .any(|name| name == refcl::Capability::RequiredSubgroupSize.name()),
    };
    // refcl answers this with its sub-group size, so it needs no launch, which a run would count.
    if identity.is_refcl() {
        let size = device.number(sys::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?;
        identity.sub_group_size = size.try_into().ok();
    }
    Ok(identity)
}

fn title(device: &Device) -> Result<String> {
    let version = device.platform_text(sys::CL_PLATFORM_VERSION)?;
    Ok(format!("{}: {} ({version})", device.platform_name()?, device.name()?))
}
