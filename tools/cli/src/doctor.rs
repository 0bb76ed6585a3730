//! `refcl doctor`: says why a program that is started from here would not see refcl.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use refcl::internal::VENDOR_VARIABLES;
use refcl_client::Api;

use crate::install::SYSTEM_VENDORS;
use crate::{FAULT_FOUND, driver};

/// Gives what is so, or what is wrong.
type Check = fn() -> Result<String>;

pub fn execute() -> Result<ExitCode> {
    let checks: [(&str, Check); 5] = [
        ("driver", || Ok(driver::library()?.display().to_string())),
        ("settings", || Ok(refcl::Settings::from_environment().map(|_| "all understood".into())?)),
        ("loader", || Ok(Api::loader().map(|_| "libOpenCL.so.1 opens".into())?)),
        ("registration", registration),
        ("platforms", platforms),
    ];
    let mut is_healthy = true;
    for (name, check) in checks {
        let outcome = check();
        is_healthy &= outcome.is_ok();
        match outcome {
            Ok(fact) => writeln!(io::stdout(), "ok       {name}: {fact}")?,
            Err(cause) => writeln!(io::stdout(), "problem  {name}: {cause:#}")?,
        }
    }
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::from(FAULT_FOUND) })
}

/// Follows the loader's search as far as a refcl library.
fn registration() -> Result<String> {
    let chosen = VENDOR_VARIABLES
        .into_iter()
        .find_map(|name| Some((name, env::var_os(name).filter(|it| !it.is_empty())?)));
    let (place, reason) = match chosen {
        Some((name, value)) => (PathBuf::from(value), format!(", where {name} sends the loader")),
        None => (PathBuf::from(SYSTEM_VENDORS), String::new()),
    };
    let is_ours = |library: &PathBuf| library.ends_with(driver::FILE_NAME);
    let library = libraries_in(&place).into_iter().find(is_ours).ok_or_else(|| {
        let ignored = match env::var_os("OCL_ICD_FILENAMES").filter(|it| !it.is_empty()) {
            Some(_) => " Debian's loader ignores OCL_ICD_FILENAMES.",
            None => "",
        };
        anyhow!(
            "refcl is not in {}{reason}.{ignored} Start the program with `refcl run -- PROGRAM`, or run `refcl install`",
            place.display()
        )
    })?;
    ensure!(
        library.is_relative() || library.exists(),
        "{} names {}, which is gone: run `refcl install` again",
        place.display(),
        library.display()
    );
    let Some(flaw) = flaw_for_khronos() else {
        return Ok(format!("{}{reason}", library.display()));
    };
    let advice = "Use `export OCL_ICD_VENDORS=$(refcl driver)`";
    // A program may bring a loader of its own, so this is said even if the system's is content.
    ensure!(platforms().is_ok(), "{flaw}. {advice}");
    Ok(format!(
        "{}{reason}. But {flaw}, and Intel's and other wheels bring it. {advice}",
        library.display()
    ))
}

/// Why the Khronos loader would miss what ocl-icd finds.
fn flaw_for_khronos() -> Option<&'static str> {
    match VENDOR_VARIABLES.map(env::var_os) {
        [Some(place), _] if !Path::new(&place).is_dir() => {
            Some("OCL_ICD_VENDORS does not name a folder, which the Khronos loader needs")
        }
        [None, Some(place)] if !place.is_empty() => {
            Some("OPENCL_VENDOR_PATH is ignored by the Khronos loader")
        }
        _ => None,
    }
}

/// For a folder of `.icd` files, one such file, or a library.
fn libraries_in(place: &Path) -> Vec<PathBuf> {
    let is_registration = |path: &Path| path.extension().is_some_and(|it| it == "icd");
    match fs::read_dir(place) {
        Ok(entries) => {
            let files =
                entries.flatten().map(|entry| entry.path()).filter(|it| is_registration(it));
            files.flat_map(|file| libraries_in(&file)).collect()
        }
        Err(_) if is_registration(place) => {
            fs::read_to_string(place).iter().map(|it| it.trim().into()).collect()
        }
        Err(_) => vec![place.into()],
    }
}

fn platforms() -> Result<String> {
    let devices = Api::loader().ok().context("there is no loader to ask")?.devices();
    let mut names = devices.iter().map(|it| it.platform_name()).collect::<Result<Vec<_>, _>>()?;
    names.dedup();
    let seen = if names.is_empty() { "none".into() } else { names.join(", ") };
    match names.iter().position(|name| name == "refcl") {
        Some(0) => Ok(seen),
        Some(_) => Ok(format!("{seen}. A program that takes the first needs `refcl run`")),
        None => Err(anyhow!("the loader finds {seen}")),
    }
}
