//! `refcl doctor`: says why a program that is started from here would not see refcl.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use refcl_client::Api;
use refcl_system::{NAMES, Search, vendors};

use crate::{FAULT_FOUND, driver};

/// Gives what is so, or what is wrong.
type Check = fn() -> Result<String>;

pub fn execute() -> Result<ExitCode> {
    let checks: [(&str, Check); 5] = [
        ("driver", || Ok(driver::library()?.display().to_string())),
        ("settings", || Ok(refcl::Settings::from_environment().map(|_| "all understood".into())?)),
        ("loader", || Ok(Api::loader().map(|_| format!("{} opens", NAMES.loader))?)),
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
    let Search { place, variable, libraries, ignored, flaw_for_khronos } = vendors::search();
    let reason = variable.map_or(String::new(), |name| format!(", where {name} sends the loader"));
    let library = libraries.iter().find(|it| it.ends_with(driver::FILE_NAME)).ok_or_else(|| {
        let ignored = ignored.map_or(String::new(), |sentence| format!(" {sentence}"));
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
    let Some(flaw) = flaw_for_khronos else {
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
