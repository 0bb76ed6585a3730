//! The child process: opens the driver, then answers each request that arrives on its standard input.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};

use anyhow::{Context as _, Result, bail};
use refcl_builtins::types::Arithmetic;
use refcl_client::{Api, Context, Device, Error, sys};
use refcl_launch::Launch;
use refcl_system::vendors::STAND_IN;
use serde::Serialize;

use super::replay::Replayer;
use super::{Failure, Identity, Request};

#[derive(clap::Args)]
pub struct Serve {
    #[arg(long)]
    library: Option<PathBuf>,
    #[arg(long, default_value = "")]
    name: String,
}

impl Serve {
    pub fn execute(self) -> Result<ExitCode> {
        let (answers, requests) = (refcl_system::take_stdout()?, listen());
        let opened = self.open().map_err(|error| Failure::Refused(format!("{error:#}")));
        send(&answers, &opened.as_ref().map(|(_, identity)| identity))?;
        let Ok((context, _)) = opened else { return Ok(ExitCode::FAILURE) };
        let mut replayer = Replayer::new(&context);
        for request in requests {
            match request {
                Request::Run { launch, has_state } => {
                    answer(&answers, replayer.run(launch, has_state))
                }
                Request::Query(name) => answer(&answers, context.device().bytes(name)),
                Request::PreferredMultiple => answer(&answers, preferred_multiple(&context)),
            }?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn open(&self) -> Result<(Context, Identity)> {
        // A library that exports the whole API needs no loader. The parent registered any other.
        let direct = self.library.as_deref().map(Api::open);
        let api = match &direct {
            Some(Ok(api)) => api,
            Some(Err(cause)) if STAND_IN.is_some() => {
                bail!(
                    "{cause}; this system's loader cannot be held to one library, so name its platform"
                )
            }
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

/// Requests stop coming when the parent has gone, and a kernel that hangs must not outlive it.
fn listen() -> Receiver<Request<Launch>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(request) = rmp_serde::from_read(&mut input) {
            let _ = sender.send(request);
        }
        refcl_system::exit_at_once()
    });
    receiver
}

fn send(mut answers: &File, message: &impl Serialize) -> Result<()> {
    Ok(answers.write_all(&rmp_serde::to_vec(message)?)?)
}

fn answer(answers: &File, result: Result<impl Serialize, Error>) -> Result<()> {
    let failure = |error: Error| match error {
        Error::Call { function: "clWaitForEvents" | "clFinish", .. } => {
            Failure::Crashed(error.to_string())
        }
        _ => Failure::Refused(error.to_string()),
    };
    send(answers, &result.map_err(failure))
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
