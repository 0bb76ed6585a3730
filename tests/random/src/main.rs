//! Runs a range of seeds, and reduces those that fail.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use refcl::Settings;
use refcl_random::variants::{self, Variant};
use refcl_random::{Case, Results, generate, peer, reduce};

const CASES_IN_PEER_PROGRAM: usize = 20;

/// Check that random kernels give the same results however they are run
#[derive(Parser)]
struct Flags {
    /// The number of seeds
    #[arg(default_value_t = 1000)]
    count: u64,
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    from: u64,
    /// Compare with the platform that has this in its name, and not with refcl's other settings
    #[arg(long, value_name = "NAME")]
    peer: Option<String>,
    /// Shrink each kernel that fails, and leave its launch file in this folder
    #[arg(long, value_name = "FOLDER")]
    reduce: Option<PathBuf>,
    /// Only print the kernels
    #[arg(long)]
    print: bool,
    #[arg(long, hide = true)]
    serve: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    agree: u64,
    fail: u64,
    /// Those that the peer crashed or hung on.
    unanswered: u64,
}

fn main() -> Result<ExitCode> {
    let flags = Flags::parse();
    let cases = (flags.from..).take(flags.count as usize).map(generate);
    if let Some(folder) = &flags.serve {
        return peer::serve(folder).map(|()| ExitCode::SUCCESS);
    }
    if flags.print {
        cases.for_each(|case| print!("{}", case.source()));
        return Ok(ExitCode::SUCCESS);
    }
    let Tally { agree, fail, unanswered } = match &flags.peer {
        Some(platform) => flags.against_peer(platform, cases)?,
        None => flags.against_variants(cases),
    };
    println!("{agree} agree, {fail} fail, {unanswered} have no answer from a peer");
    Ok(ExitCode::from(u8::from(fail > 0)))
}

impl Flags {
    fn against_variants(&self, cases: impl Iterator<Item = Case>) -> Tally {
        let mut tally = Tally::default();
        for case in cases {
            let Err(failure) = variants::compare(&case, &Variant::COMPARED) else {
                tally.agree += 1;
                continue;
            };
            tally.fail += 1;
            println!("seed {}: {failure}", case.seed);
            self.keep_reduced(case, |case| {
                variants::compare(case, &[failure.variant])
                    .is_err_and(|it| (it.variant, it.kind) == (failure.variant, failure.kind))
            });
        }
        tally
    }

    fn against_peer(&self, platform: &str, cases: impl Iterator<Item = Case>) -> Result<Tally> {
        let mut tally = Tally::default();
        let cases: Vec<_> = cases.filter(|case| !case.is_extended).collect();
        for cases in cases.chunks(CASES_IN_PEER_PROGRAM) {
            for (case, theirs) in cases.iter().zip(peer::run(platform, cases)?) {
                let Some(theirs) = theirs else {
                    tally.unanswered += 1;
                    println!("seed {}: the peer crashed or hung", case.seed);
                    continue;
                };
                let Some(difference) = difference(case, &theirs) else {
                    tally.agree += 1;
                    continue;
                };
                tally.fail += 1;
                println!("seed {}: {difference}", case.seed);
                self.keep_reduced(case.clone(), |case| {
                    Variant::Default.run(case).is_ok_and(|ours| {
                        let theirs = peer::run(platform, std::slice::from_ref(case));
                        matches!(theirs.as_deref(), Ok([Some(theirs)]) if *theirs != ours)
                    })
                });
            }
        }
        Ok(tally)
    }

    fn keep_reduced(&self, case: Case, still_fails: impl FnMut(&Case) -> bool) {
        let Some(folder) = &self.reduce else { return };
        let case = reduce(case, still_fails);
        print!("{}", case.source());
        let capture = Some(folder.join(case.name()));
        if let Err(error) = variants::run(&case, Settings { capture, ..Settings::default() }) {
            println!("{error}");
        }
    }
}

fn difference(case: &Case, theirs: &Results) -> Option<String> {
    match Variant::Default.run(case) {
        Ok(ours) => ours.difference(theirs).map(|it| format!("on the peer, {it}")),
        Err(failure) => Some(failure.to_string()),
    }
}
