//! Runs cases on another OpenCL implementation. That happens in a child process, which may crash
//! or hang, and the cases share one program, since a build is slow.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use refcl_client::{Api, Context, Program, Range};
use wait_timeout::ChildExt;

use crate::case::{Argument, PRELUDE, WORD};
use crate::{Case, Results};

const TIME_LIMIT_FOR_EACH_CASE: Duration = Duration::from_secs(300);
const CASES_FILE: &str = "cases";
/// Put before the folder that the child is to [`serve`].
pub const SERVE_FLAG: &str = "--serve";

/// A case has no results if the peer crashed or hung on it. No case may be an extended one.
pub fn run(platform: &str, cases: &[Case]) -> Result<Vec<Option<Results>>> {
    let mut results = Vec::new();
    while results.len() < cases.len() {
        let (folder, rest) = (tempfile::tempdir()?, &cases[results.len()..]);
        fs::write(folder.path().join(CASES_FILE), rmp_serde::to_vec(&(platform, rest))?)?;
        let mut child = Command::new(std::env::current_exe()?)
            .arg(SERVE_FLAG)
            .arg(folder.path())
            .env("POCL_CACHE_DIR", folder.path())
            .stderr(Stdio::piped())
            .spawn()?;
        let read = |case: &Case| {
            rmp_serde::from_slice::<Results>(&fs::read(folder.path().join(case.name())).ok()?).ok()
        };
        let mut finished = 0;
        while child.wait_timeout(TIME_LIMIT_FOR_EACH_CASE)?.is_none() {
            let now = rest.iter().map_while(read).count();
            if std::mem::replace(&mut finished, now) == now {
                child.kill()?;
            }
        }
        let output = child.wait_with_output()?;
        ensure!(output.status.code() != Some(1), "{}", String::from_utf8_lossy(&output.stderr));
        results.extend(rest.iter().map_while(read).map(Some));
        if results.len() < cases.len() {
            results.push(None);
        }
    }
    Ok(results)
}

/// The child's side: leaves a file of results in `folder` after each case.
pub fn serve(folder: &Path) -> Result<()> {
    let (platform, cases): (String, Vec<Case>) =
        rmp_serde::from_slice(&fs::read(folder.join(CASES_FILE))?)?;
    let mut devices = Api::loader()?.devices().into_iter();
    let device = devices.find(|it| it.platform_name().is_ok_and(|name| name.contains(&platform)));
    let context = device.context(format!("no platform has '{platform}' in its name"))?.context()?;
    let source = PRELUDE.to_owned() + &cases.iter().map(Case::definitions).collect::<String>();
    let program = context.build(source.as_bytes(), &cases[0].options())?;
    for case in &cases {
        fs::write(
            folder.join(case.name()),
            rmp_serde::to_vec(&launch(&context, &program, case)?)?,
        )?;
    }
    Ok(())
}

fn launch(context: &Context, program: &Program, case: &Case) -> Result<Results> {
    let contents = case.contents();
    // The API has no empty buffers.
    let buffers = contents.iter().map(|it| context.buffer(if it.is_empty() { &[0] } else { it }));
    let mut buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    for (index, argument) in case.arguments.iter().enumerate() {
        if let Argument::Part { pool, start, words, .. } = *argument {
            buffers[index] = context.sub_buffer(&buffers[pool], WORD * start, WORD * words)?;
        }
    }
    let arguments = case.arguments.iter().enumerate().filter_map(|(index, argument)| {
        Some(match *argument {
            Argument::Value(_) => refcl_client::Argument::Bytes(&contents[index]),
            Argument::Local { bytes } => refcl_client::Argument::Local { bytes },
            Argument::Pool { .. } => return None,
            _ => refcl_client::Argument::Buffer(&buffers[index]),
        })
    });
    let range = Range { global: &case.global, local: &case.local, offset: &case.offset };
    context.launch(
        &context.kernel(program, &case.name())?,
        range,
        &arguments.collect::<Vec<_>>(),
    )?;
    Ok(case.results(|index| context.read(&buffers[index]))?)
}
