//! `refcl profile`: writes the profile of another driver's device, or checks one against it.

mod arithmetic;
mod capabilities;
mod disagreements;
mod draft;
mod limits;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
pub use disagreements::disagreements;
use draft::Draft;
use refcl::Profile;
use refcl::internal::PROFILE_VERSION;
use refcl_checks::{Mark, OutputFormat};
use refcl_client::sys;

use crate::foreign::{Driver, Failure, TimeLimit};
use crate::{FAULT_FOUND, NOT_DONE, say};

const HEADING: &str = "# A device profile, written by `refcl profile`";
const PROFILE: OutputFormat =
    OutputFormat { noun: "profile", mark: Mark::StartsWith(HEADING.as_bytes()) };

/// Write a profile that makes refcl stand in for another driver's device
///
/// The exit status is 2 if part of the device could not be probed; the profile then says which.
/// With --check it is 1 if the profile and the device disagree.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  refcl profile --from nvidia -o gpu.toml
  refcl run --device gpu.toml --capture runs -- ./app
  refcl profile --from nvidia --check wide32")]
pub struct WriteProfile {
    /// The path of a driver's library, or part of the name of a platform or a device
    #[arg(long, value_name = "DRIVER")]
    from: String,
    /// Write the profile to this file, instead of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write nothing, and say where this profile and the device disagree
    #[arg(long, value_name = "PROFILE", conflicts_with = "output")]
    check: Option<String>,
    #[command(flatten)]
    time_limit: TimeLimit,
}

impl WriteProfile {
    pub fn execute(self) -> Result<ExitCode> {
        if let Some(name) = &self.check {
            let profile = Profile::named(name).map_err(|cause| anyhow!("{name}: {cause}"))?;
            let sentences = disagreements(&profile, &self.open()?.identity);
            sentences.iter().try_for_each(|sentence| writeln!(io::stdout(), "{sentence}"))?;
            return Ok(if sentences.is_empty() { ExitCode::SUCCESS } else { FAULT_FOUND.into() });
        }
        let draft = describe(&mut self.open()?).context("cannot query the device")?;
        let text = format!("{HEADING}\n{}", draft.text);
        Profile::from_toml(&text, Path::new(""))
            .map_err(|cause| anyhow!("the device's answers make no profile: {cause}\n{text}"))?;
        match &self.output {
            Some(path) => PROFILE.open(path)?.replace(text.as_bytes())?,
            None => io::stdout().write_all(text.as_bytes())?,
        }
        draft.gaps.iter().for_each(|gap| say(format_args!("refcl: warning: {gap}\n")));
        Ok(if draft.gaps.is_empty() { ExitCode::SUCCESS } else { NOT_DONE.into() })
    }

    fn open(&self) -> Result<Driver> {
        Driver::open(&self.from, &self.time_limit)
    }
}

fn describe(driver: &mut Driver) -> Result<Draft, Failure> {
    let mut draft = Draft::default();
    draft.comment(format_args!("for {}.", driver.identity));
    draft.text += &format!("version = {PROFILE_VERSION}\n");
    identity(driver, &mut draft)?;
    let has_images = capabilities::write(driver, &mut draft)?;
    limits::write(driver, &mut draft)?;
    arithmetic::write(driver, &mut draft);
    if has_images {
        limits::write_for_images(driver, &mut draft)?;
    }
    Ok(draft)
}

fn identity(driver: &mut Driver, draft: &mut Draft) -> Result<(), Failure> {
    draft.key("name", driver.text(sys::CL_DEVICE_NAME)?);
    draft.key("vendor", driver.text(sys::CL_DEVICE_VENDOR)?);
    draft.key("vendor_id", driver.number(sys::CL_DEVICE_VENDOR_ID)?.unwrap_or(0) as u32);
    let type_bits = driver.number(sys::CL_DEVICE_TYPE)?.unwrap_or(0);
    let types = [(sys::CL_DEVICE_TYPE_GPU, "gpu"), (sys::CL_DEVICE_TYPE_CPU, "cpu")];
    draft.key(
        "type",
        types.iter().find(|it| type_bits & it.0 != 0).map_or("accelerator", |it| it.1),
    );
    let (reported, names) =
        (driver.text(sys::CL_DEVICE_VERSION)?, driver.extensions_and_features()?);
    let is_listed = |it: &refcl::Capability| names.iter().any(|name| name == it.name());
    let has_all_of_3_1 = refcl::Capability::REQUIRED_BY_3_1.iter().all(is_listed);
    let version = match driver.major_version()? {
        ..=1 => "1.2",
        3.. if has_all_of_3_1 && !reported.starts_with("OpenCL 3.0") => "3.1",
        _ => "3.0",
    };
    if !reported.starts_with(&format!("OpenCL {version}")) {
        draft.comment_on_stand_in(reported);
    }
    draft.key("opencl", version);
    draft.key("embedded", driver.identity.embedded);
    Ok(())
}
