//! The host program of a kernel-file test. A driver reads its settings once, so each run needs a
//! process of its own.
//!
//! `kernel-file-host FILE.cl RESULTS [OPTIONS]` leaves `out` or `log` in the folder RESULTS. If that
//! folder holds a `module.spv`, it is run in place of the source.

use std::path::Path;

use refcl_tests::client::{Argument, Error, Range};
use refcl_tests::kernel_file::KernelFile;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, results, options @ ..] = &arguments[..] else {
        return Err("usage: kernel-file-host FILE.cl RESULTS [OPTIONS]".into());
    };
    let (file, results) = (KernelFile::read(Path::new(path)), Path::new(results));
    let context = refcl_tests::selected_device().context()?;
    let options = format!("{} {}", file.options, options.join(" "));
    let program = match std::fs::read(results.join("module.spv")) {
        Ok(module) => context.spirv(&module, &[])?,
        Err(_) => context.source(&file.source)?,
    };
    let program = match context.build_program(program, &options) {
        Err(Error::Build { log }) => return Ok(std::fs::write(results.join("log"), log)?),
        built => built?,
    };
    let kernel = context.kernel(&program, "k")?;
    let out = context.buffer(&vec![0; 4 * file.words])?;
    let range = Range { global: &file.global, local: &file.local, offset: &file.offset };
    match context.launch(&kernel, range, &[Argument::Buffer(&out)]) {
        // Some findings end the launch.
        Err(Error::Call { function: "clWaitForEvents", .. })
            if !file.expected.findings.is_empty() && file.expected.words.is_empty() => {}
        launched => {
            launched?;
            std::fs::write(results.join("out"), context.read(&out)?)?;
        }
    }
    Ok(())
}
