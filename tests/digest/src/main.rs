//! Prints the digest.

use anyhow::{Result, bail};
use clap::Parser;
use refcl::Settings;
use refcl_digest::{Entry, hard_cases, kernel_files, roundings};
use refcl_random::variants::{self, Variant};
use refcl_random::{generate, generate_modelled};

/// Print a digest of many results, which must be the same on every host
///
/// REFCL_SIMD and REFCL_THREADS apply.
#[derive(Parser)]
struct Flags {
    /// 20 random kernels and not 500, and a sixteenth of the hard cases
    #[arg(long)]
    quick: bool,
    /// Print a line for each kernel, to find the one that differs
    #[arg(long)]
    each: bool,
}

fn main() -> Result<()> {
    let Flags { quick, each } = Flags::parse();
    let Settings { threads, simd, .. } = Settings::from_environment()?;
    let host = Settings { threads, simd, ..Settings::default() };
    let (seeds, searches) = if quick { (10, 64) } else { (250, 1024) };
    let part = |name, entries: Vec<Entry>| {
        entries.iter().filter(|_| each).for_each(|entry| println!("  {entry}"));
        let sum = Entry::sum(name, &entries);
        println!("{sum}");
        sum
    };
    let parts = [
        part("kernel files", kernel_files(&host).collect()),
        part("random kernels", random_kernels(&host, seeds)?),
        part("functions' hard cases", hard_cases(&host, searches).collect()),
        part("operations with their rounding modes", roundings(&host, searches).collect()),
    ];
    println!("{}", Entry::sum("parts", &parts));
    Ok(())
}

/// Two for each seed.
fn random_kernels(host: &Settings, seeds: u64) -> Result<Vec<Entry>> {
    let cases = (0..seeds).flat_map(|seed| [generate(seed), generate_modelled(seed)]);
    let entries = cases.map(|case| {
        let usual = Variant::Default.settings(case.seed);
        let settings = Settings { threads: host.threads, simd: host.simd, ..usual };
        match variants::run(&case, settings)? {
            (results, None) => Ok(Entry::new(case.name(), &rmp_serde::to_vec(&results)?)),
            (_, Some(finding)) => bail!("{}: {finding}", case.name()),
        }
    });
    entries.collect()
}
