//! Times refcl beside each installed OpenCL driver in one run, and compares their outputs.

mod measure;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use refcl_benches::{Data, WORKLOADS};

use self::measure::Measurement;

const VENDORS: &str = "/etc/OpenCL/vendors";
/// Oclgrind does not register itself.
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const FLOAT_TOLERANCE: f32 = 1e-3;

/// Prints refcl's times, and each peer's time over refcl's: above 1, refcl is faster.
#[derive(Parser)]
struct Arguments {
    /// Driver libraries to compare with, besides the registered ones
    peers: Vec<PathBuf>,
    /// Use small ranges, and include Oclgrind
    #[arg(long)]
    small: bool,
    /// Only the rows whose name contains this
    #[arg(long, default_value = "")]
    only: String,
    /// Measure one row on the loader's first device, and write the result to standard output
    #[arg(long, hide = true)]
    measure: Option<String>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Arguments::parse();
    if let Some(row) = &arguments.measure {
        rmp_serde::encode::write(
            &mut std::io::stdout().lock(),
            &measure::row(row, arguments.small)?,
        )?;
        return Ok(ExitCode::SUCCESS);
    }

    let ours = std::env::current_exe()?.with_file_name("librefcl_icd.so");
    let peers = peers(&arguments);
    print!("{:14}{:>12}", "", "refcl ms");
    peers.iter().for_each(|peer| print!("{:>26}", peer.file_name().unwrap_or_default().display()));
    println!();

    let (mut ratios, mut all_agree) = (vec![Vec::new(); peers.len()], true);
    let kernels = WORKLOADS.iter().map(|each| (each.name, Some(each.data)));
    let rows = kernels.chain([(measure::FIRST_RESULT, None), (measure::EMPTY_LAUNCH, None)]);
    for (name, data) in rows.filter(|(name, _)| name.contains(&arguments.only)) {
        let reference = measure_in_child(&ours, name, arguments.small)?;
        print!("{name:14}{:12.3}", reference.seconds * 1e3);
        for (peer, ratios) in peers.iter().zip(&mut ratios) {
            let Ok(theirs) = measure_in_child(peer, name, arguments.small) else {
                print!("{:>26}", "failed");
                continue;
            };
            let (ratio, agrees) =
                (theirs.seconds / reference.seconds, agree(&reference, &theirs, data));
            print!(
                "{:>26}",
                format!("{}{ratio:.2}", if agrees { "" } else { "(output differs) " })
            );
            ratios.extend(data.map(|_| ratio));
            all_agree &= agrees;
        }
        println!();
    }
    print!("{:26}", "geometric mean, kernels");
    let mean = |ratios: &Vec<f64>| ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    ratios.iter().for_each(|ratios| print!("{:26.2}", mean(ratios)));
    println!();
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn peers(arguments: &Arguments) -> Vec<PathBuf> {
    let files = std::fs::read_dir(VENDORS).into_iter().flatten().flatten();
    let registered = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let mut peers: Vec<PathBuf> =
        registered.filter(|line| !line.contains("refcl")).map(|line| line.trim().into()).collect();
    peers.sort();
    peers.extend(Some(PathBuf::from(OCLGRIND)).filter(|path| arguments.small && path.exists()));
    peers.extend(arguments.peers.iter().cloned());
    peers
}

/// A process of its own keeps each driver from the others, and gives PoCL an empty cache.
fn measure_in_child(driver: &Path, row: &str, small: bool) -> Result<Measurement, Box<dyn Error>> {
    let (vendors, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let mut child = Command::new(std::env::current_exe()?);
    refcl_client::select_driver(driver, vendors.path(), &mut child)?;
    let output = child
        .args(["--measure", row])
        .args(small.then_some("--small"))
        .env("POCL_CACHE_DIR", cache.path())
        .stderr(Stdio::inherit())
        .output()?;
    rmp_serde::from_slice(&output.stdout)
        .map_err(|_| format!("{} gave no result for {row}", driver.display()).into())
}

fn agree(ours: &Measurement, theirs: &Measurement, data: Option<Data>) -> bool {
    let is_close = |(&a, &b): (&u32, &u32)| {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        a == b
            || data != Some(Data::Integers) && (x - y).abs() <= FLOAT_TOLERANCE * x.abs().max(1.0)
    };
    ours.output.len() == theirs.output.len() && ours.output.iter().zip(&theirs.output).all(is_close)
}
