//! A device: the settings that its programs are built and run with.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl_checks::{Checks, Mark, OutputFormat, Reporter, source_name};
use refcl_explain::debugger::Client;
use refcl_explain::{Explainer, Model, Page};
use refcl_frontend::Marks;

use crate::capture::Capture;
use crate::program::Loaded;
use crate::{Error, Kernel, Profile, Settings};

/// Clones are the same device.
#[derive(Clone, Debug)]
pub struct Device {
    settings: Arc<Settings>,
    state: Arc<State>,
}

#[derive(Debug)]
struct State {
    reporter: Reporter,
    capture: Option<Capture>,
    explainer: Option<Explainer>,
    /// By the program's fingerprint and the kernel's place in it, if only the first are to be checked.
    launches: Mutex<HashMap<(u64, usize), u64>>,
    /// The programs whose coverage is counted.
    covered: Mutex<Vec<Weak<Loaded>>>,
    marks_leeway: bool,
}

impl Device {
    pub fn new(settings: Settings) -> Self {
        Self::assemble(Self::state(&settings, None), settings)
    }

    /// A device whose launches run in the debugger, and stop for `client`.
    pub fn with_debugger(mut settings: Settings, client: impl Client + 'static) -> Self {
        settings.explain.debug = true;
        Self::assemble(Self::state(&settings, Some(Box::new(client))), settings)
    }

    /// The same kind of device with no checks, whose programs say where others have
    /// [leeway](refcl_ir::Leeway).
    #[doc(hidden)]
    pub fn marking_leeway(&self) -> Self {
        let Settings { profile, threads, step_limit, build_options, .. } = self.settings().clone();
        let settings = Settings {
            profile,
            threads,
            step_limit,
            build_options,
            print_findings: false,
            ..Settings::default()
        };
        Self::assemble(State { marks_leeway: true, ..Self::state(&settings, None) }, settings)
    }

    /// The same device, with the same reports and captures, but it also zeroes these kinds of memory.
    #[doc(hidden)]
    pub fn zeroing(&self, local: bool, private: bool) -> Self {
        let mut device = self.clone();
        if local || private {
            let profile = &mut Arc::make_mut(&mut device.settings).profile;
            profile.zeroes_local_memory |= local;
            profile.zeroes_private_memory |= private;
        }
        device
    }

    fn assemble(state: State, settings: Settings) -> Self {
        Self { settings: Arc::new(settings), state: Arc::new(state) }
    }

    /// The remarks that its programs are compiled with.
    pub(crate) fn marks(&self) -> Marks {
        match self.checks_kernels() {
            _ if self.state.marks_leeway => Marks::Leeway,
            true => Marks::Checks,
            false => Marks::None,
        }
    }

    fn state(settings: &Settings, client: Option<Box<dyn Client>>) -> State {
        let Settings { reports, print_findings, suppressions, baseline, kernels, journal, .. } =
            settings.clone();
        let model = Model {
            sub_group_size: settings.profile.sub_group_size,
            line_bytes: settings.profile.cache_line_bytes,
            banks: settings.profile.local_memory_banks,
        };
        State {
            explainer: Explainer::new(&settings.explain, model, client),
            capture: settings.capture.clone().map(Capture::new),
            reporter: Reporter::new(
                reports,
                journal,
                print_findings,
                suppressions,
                baseline,
                kernels,
            ),
            launches: Mutex::default(),
            covered: Mutex::default(),
            marks_leeway: false,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    #[doc(hidden)]
    pub fn reporter(&self) -> &Reporter {
        &self.state.reporter
    }

    pub(crate) fn capture(&self) -> Option<&Capture> {
        self.state.capture.as_ref()
    }

    /// What explains the launches of a kernel of this name, if anything does.
    pub(crate) fn explainer(&self, kernel: &str) -> Option<&Explainer> {
        self.state.explainer.as_ref().filter(|_| self.reporter().watches(kernel))
    }

    /// The file that its launches are shown in, if there is one.
    pub(crate) fn page(&self) -> Option<&Page> {
        self.state.explainer.as_ref()?.page()
    }

    /// Shows a build that failed on the page, which would else only say that nothing ran.
    pub(crate) fn show_failed_build(&self, failure: &Error) {
        if let Some(Err(problem)) = self.page().map(|page| page.add_refusal(&failure.message)) {
            self.reporter().cannot_write(&problem);
        }
    }

    /// The checks that a kernel of this name runs under.
    #[doc(hidden)]
    pub fn checks(&self, kernel: &str) -> Checks {
        let Settings { check_nan, ref profile, .. } = *self.settings;
        let (standard, lock_step) = (self.checks_kernels(), profile.lock_step);
        match self.reporter().watches(kernel) {
            true => Checks {
                standard,
                lock_step,
                non_finite: check_nan,
                unwritten_memory: false,
                zeroed_local: profile.zeroes_local_memory,
            },
            false => Checks::default(),
        }
    }

    /// Whether the standard checks are on, for the kernels that are not left out.
    #[doc(hidden)]
    pub fn checks_kernels(&self) -> bool {
        self.settings.check || self.settings.explain.needs_checks()
    }

    /// Counts a launch, and gives the checks that it runs under.
    pub(crate) fn checks_for_launch(&self, kernel: &Kernel) -> Checks {
        let is_past_first = self.settings.check_first.is_some_and(|first| {
            let key = (kernel.program.0.fingerprint, kernel.index);
            *self.state.launches.lock().entry(key).and_modify(|it| *it += 1).or_insert(1) > first
        });
        if is_past_first { Checks::default() } else { self.checks(kernel.name()) }
    }

    /// The name for a source that is given as text, which is saved under it if that was asked for.
    #[doc(hidden)]
    pub fn name_source(&self, text: &[u8]) -> String {
        let mut name = source_name(text);
        if refcl_spirv::is_spirv(text) {
            name = name.replace(".cl", ".spv");
        }
        if let Some(folder) = &self.settings.saved_sources {
            let path = folder.join(&name);
            // The name is the text's own, so a file that has it already has the text.
            let format = OutputFormat { noun: "source", mark: Mark::StartsWith(b"") };
            let _ = std::fs::create_dir_all(folder);
            let saved = format
                .open(&path)
                .and_then(|mut it| if it.size() == 0 { it.replace(text) } else { Ok(()) });
            match saved {
                Ok(()) => name = path.display().to_string(),
                Err(problem) => _ = self.reporter().cannot_write(&problem),
            }
        }
        self.reporter().note_source(&name);
        name
    }

    pub(crate) fn note_covered(&self, program: &Arc<Loaded>) {
        let mut covered = self.state.covered.lock();
        if covered.len() == covered.capacity() {
            covered.retain(|it| it.strong_count() > 0);
        }
        covered.push(Arc::downgrade(program));
    }

    /// Brings the coverage file up to date. A program does so too when it is dropped.
    pub fn write_coverage(&self) {
        let covered = self.state.covered.try_lock().map(|it| it.clone()).unwrap_or_default();
        covered.iter().filter_map(Weak::upgrade).for_each(|program| program.write_coverage());
    }

    pub fn profile(&self) -> &Profile {
        &self.settings.profile
    }
}
