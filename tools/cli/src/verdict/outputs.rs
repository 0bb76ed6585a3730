//! The files that a run was asked to write.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use refcl::internal::JOURNAL_VARIABLE;
use refcl_checks::{COVERAGE, Output, REPORT, Report, SARIF, merge_coverage};
use refcl_explain::{COUNTS, PAGE, Page, TRACE};

use crate::flags::{Variables, variable};

pub struct Outputs {
    pub report: Option<PathBuf>,
    sarif: Option<PathBuf>,
    coverage: Option<PathBuf>,
    pub page: Option<Page>,
    /// Where the page goes at the end, if that is a stream and so cannot be shared meanwhile.
    page_stream: Option<Output>,
    /// The reader of a pipe would stop if it had no writer for a moment.
    _streams: Vec<Output>,
}

impl Outputs {
    /// Creates them, so that a bad path is an error before anything has run.
    pub fn start(variables: &mut Variables, sarif: Option<PathBuf>, folder: &Path) -> Result<Self> {
        let path = |name| variables.get(name).map(PathBuf::from);
        let (report, mut page) = (path("REFCL_REPORT"), path("REFCL_EXPLAIN"));
        let coverage = path("REFCL_COVERAGE");
        let files = [
            (REPORT, report.clone()),
            (TRACE, path("REFCL_TRACE")),
            (COUNTS, path("REFCL_STATS_JSON")),
            (SARIF, sarif.clone()),
            (PAGE, page.clone()),
            (COVERAGE, coverage.clone()),
        ];
        // An empty baseline would pass for a file of any kind.
        let baseline = path("REFCL_BASELINE").and_then(|it| it.canonicalize().ok());
        let (mut streams, mut taken) = (Vec::new(), HashSet::<PathBuf>::from_iter(baseline));
        for (format, path) in files.iter().filter_map(|(format, it)| Some((format, it.as_ref()?))) {
            match format.open(path)? {
                stream if stream.is_stream() => streams.push(stream),
                _ => ensure!(
                    taken.insert(path.canonicalize()?),
                    "{} is named for two outputs",
                    path.display()
                ),
            }
        }
        // A run around this one has started its own.
        let is_own = |it: &PathBuf| {
            variable(JOURNAL_VARIABLE).and(variable("REFCL_COVERAGE")).as_deref()
                != Some(it.as_os_str())
        };
        let coverage = coverage.filter(is_own);
        coverage.iter().try_for_each(|path| COVERAGE.open(path)?.replace(b""))?;
        for folder in
            ["REFCL_CAPTURE", "REFCL_SAVE_SOURCES"].iter().filter_map(|it| variables.get(it))
        {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let page_stream = page.as_deref().map(|it| PAGE.open(it)).transpose()?;
        let page_stream = page_stream.filter(Output::is_stream);
        if page_stream.is_some() {
            let draft = page.insert(folder.join("page.html"));
            fs::File::create_new(&draft)?;
            refcl_system::files::set_mode(draft, 0o666)?;
            variables.set("REFCL_EXPLAIN", &draft);
        }
        let start = |path: &Path| match variable("REFCL_EXPLAIN") {
            // The page is that of a run around this one, which has started it.
            Some(outer) if outer == path && variable(JOURNAL_VARIABLE).is_some() => {
                Ok(Page::at(path))
            }
            _ => Page::start(path),
        };
        let page = page.as_deref().map(start).transpose()?;
        Ok(Self { report, sarif, coverage, page, page_stream, _streams: streams })
    }

    pub fn finish_coverage(&self) -> Result<()> {
        Ok(self.coverage.iter().try_for_each(|path| merge_coverage(path))?)
    }

    /// Gives the page's path, if it is one to open.
    pub fn finish_page(&mut self) -> Result<Option<&Path>> {
        match (&self.page, &mut self.page_stream) {
            (Some(draft), Some(stream)) => {
                Ok(stream.replace(&fs::read(draft.path())?).map(|()| None)?)
            }
            (page, _) => Ok(page.as_ref().map(Page::path)),
        }
    }

    /// Leaves a SARIF file that holds unless [`Self::write_sarif`] replaces it. A stream gets none.
    pub fn draft_sarif(&self, report: &Report, subject: &Path) -> Result<()> {
        let file = self.sarif.as_deref().map(|path| SARIF.open(path)).transpose()?;
        let Some(mut file) = file.filter(|file| !file.is_stream()) else { return Ok(()) };
        Ok(file.replace(report.to_sarif(subject).as_bytes())?)
    }

    pub fn write_sarif(&self, report: &Report, subject: &Path) -> Result<()> {
        let Some(path) = &self.sarif else { return Ok(()) };
        Ok(SARIF.open(path)?.replace(report.to_sarif(subject).as_bytes())?)
    }
}
