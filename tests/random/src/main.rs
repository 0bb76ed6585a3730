//! Runs a range of seeds, and reduces those that fail.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use refcl::Settings;
use refcl_random::variants::{self, FailureKind, Variant};
use refcl_random::{Case, Results, generate, generate_modelled, peer, reduce};

const CASES_IN_PEER_PROGRAM: usize = 20;

/// Check that random kernels give the same results however they are run
#[derive(Parser)]
struct Flags {
    /// The number of seeds
    #[arg(default_value_t = 1000)]
    count: u64,
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    from: u64,
    /// Make only this kind of kernel from each seed, and not one of each
    #[arg(long)]
    kind: Option<Kind>,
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

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Much of the language; the ways of running them are held against each other
    Mixed,
    /// Loops, waits and pointers in memory; each way of running them is held against a model
    Modelled,
}

impl Kind {
    fn generate(self, seed: u64) -> Case {
        match self {
            Self::Mixed => generate(seed),
            Self::Modelled => generate_modelled(seed),
        }
    }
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
    let kinds = flags.kind.as_ref().map_or(Kind::value_variants(), std::slice::from_ref);
    let seeds = (flags.from..).take(flags.count as usize);
    let cases = seeds.flat_map(|seed| kinds.iter().map(move |kind| kind.generate(seed)));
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
            let Err(failure) = variants::compare(&case, &Variant::ALL) else {
                tally.agree += 1;
                continue;
            };
            tally.fail += 1;
            println!("{}: {failure}", case.name());
            if failure.kind == FailureKind::Hang {
                continue;
            }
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
                    println!("{}: the peer crashed or hung", case.name());
                    continue;
                };
                let Some(difference) = difference(case, &theirs) else {
                    tally.agree += 1;
                    continue;
                };
                tally.fail += 1;
                println!("{}: {difference}", case.name());
                self.keep_reduced(case.clone(), |case| {
                    reference(case).is_ok_and(|ours| {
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
        let settings = Settings { capture, ..Variant::Default.settings(case.seed) };
        if let Err(error) = variants::run(&case, settings) {
            println!("{error}");
        }
    }
}

fn difference(case: &Case, theirs: &Results) -> Option<String> {
    match reference(case) {
        Ok(ours) => ours.difference(theirs).map(|it| format!("on the peer, {it}")),
        Err(failure) => Some(failure.to_string()),
    }
}

/// What a peer is held against. Where that is the model, the peer also puts it to the test.
fn reference(case: &Case) -> Result<Results, variants::Failure> {
    case.modelled_results().map_or_else(|| Variant::Default.run(case), Ok)
}
