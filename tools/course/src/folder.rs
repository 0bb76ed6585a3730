//! The files of a lesson, an exercise or a whole course.

use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};
use refcl_launch::{Description, Files, Mistake};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use walkdir::WalkDir;

use crate::{Course, Result};

/// The version of `exercise.toml` and of `course.toml`.
const VERSION: i64 = 1;

static LESSONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/lessons");
static EXERCISES: Dir = include_dir!("$CARGO_MANIFEST_DIR/exercises");

#[derive(Clone, Debug)]
pub struct Folder {
    name: String,
    /// Empty for a folder in memory.
    root: PathBuf,
    files: Files,
}

impl Folder {
    /// The course that comes with refcl.
    pub fn shipped() -> Self {
        let list = (PathBuf::from(Course::FILE), &include_bytes!("../course.toml")[..]);
        let parts = [("lessons", &LESSONS), ("exercises", &EXERCISES)];
        let files = parts.into_iter().flat_map(|(name, part)| {
            let files = part.dirs().flat_map(Dir::files);
            files.map(move |file| (Path::new(name).join(file.path()), file.contents()))
        });
        Self::in_memory("course", files.chain([list]))
    }

    pub fn on_disk(path: &Path) -> Self {
        let name_of = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
        let name = name_of(path).or_else(|| name_of(&path.canonicalize().ok()?));
        Self { name: name.unwrap_or_default(), root: path.into(), files: Files::Disk }
    }

    /// The paths start from the folder.
    pub fn in_memory<P: AsRef<Path>, B: AsRef<[u8]>>(
        name: &str,
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Self {
        Self { name: name.into(), root: PathBuf::new(), files: Files::in_memory(files) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each file that is not hidden, with the path that [`Self::in_memory`] takes.
    pub fn contents(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let read = |file: String| {
            let bytes = self.files.bytes(&self.path(&file));
            Ok((file.clone(), bytes.map_err(|cause| self.mistake(&file, cause))?))
        };
        self.list(usize::MAX)?.into_iter().map(read).collect()
    }

    /// The files that are not hidden and have at most `depth` parts to their path, in order.
    pub(crate) fn list(&self, depth: usize) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        match &self.files {
            Files::Memory(files) => paths.extend(files.keys().cloned()),
            Files::Disk => {
                let walk = WalkDir::new(&self.root).min_depth(1).max_depth(depth).into_iter();
                for entry in walk.filter_entry(|it| !is_hidden(&it.file_name().to_string_lossy())) {
                    let path = entry.map_err(|cause| self.mistake("", cause))?.into_path();
                    let inner = path.strip_prefix(&self.root).unwrap_or(&path);
                    paths.extend(path.is_file().then(|| inner.into()));
                }
            }
        }
        let listed = paths.iter().filter_map(|path| {
            let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
            (parts.len() <= depth && !parts.iter().any(|it| is_hidden(it))).then(|| parts.join("/"))
        });
        let mut listed = Vec::from_iter(listed);
        listed.sort();
        Ok(listed)
    }

    /// None if the path leads out of this folder.
    pub(crate) fn inner(&self, path: &str) -> Option<Self> {
        let parts = Path::new(path).components().filter(|it| *it != Component::CurDir);
        let name = |part| if let Component::Normal(name) = part { Some(name) } else { None };
        let path = parts.map(name).collect::<Option<PathBuf>>()?;
        let name = path.file_name()?.to_string_lossy();
        Some(match &self.files {
            Files::Disk => Self::on_disk(&self.root.join(&path)),
            Files::Memory(files) => {
                let inside =
                    files.iter().filter_map(|it| Some((it.0.strip_prefix(&path).ok()?, it.1)));
                Self::in_memory(&name, inside)
            }
        })
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.files.has(&self.path(file))
    }

    pub(crate) fn mistake(&self, file: &str, cause: impl ToString) -> Mistake {
        Mistake { path: self.path(file), line: None, cause: cause.to_string() }
    }

    /// A mistake at a byte of a file's text.
    pub(crate) fn mistake_at(&self, file: &str, offset: usize, cause: impl ToString) -> Mistake {
        let text = self.text(file).unwrap_or_default();
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Mistake { line: Some(line), ..self.mistake(file, cause) }
    }

    pub(crate) fn text(&self, file: &str) -> Result<String> {
        if !self.has(file) {
            return Err(self.mistake(file, "there is no such file"));
        }
        self.files.text(&self.path(file)).map_err(|cause| self.mistake(file, cause))
    }

    /// The title and the whole text of a file of paragraphs, whose first line is its title.
    pub(crate) fn prose(&self, file: &str) -> Result<(String, String)> {
        let text = self.text(file)?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.mistake(file, "the file is not in UTF-8; save it in that encoding"));
        }
        let lines = Vec::from_iter(text.trim().lines().map(str::trim_end));
        let Some((title, rest)) = lines.split_first() else {
            return Err(self.mistake(file, "the file is empty; its first line is the title"));
        };
        let text = format!("{title}\n\n{}", rest.join("\n").trim_start_matches('\n'));
        Ok((title.to_string(), format!("{}\n", text.trim_end())))
    }

    pub(crate) fn description(&self, file: &str) -> Result<Description> {
        Description::read_from(&self.files, &self.path(file))
    }

    /// Reads a TOML file. Its version is checked first, since a later one may have other keys.
    pub(crate) fn manifest<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<toml::Value>>,
        }
        let text = self.text(file)?;
        let mistake = |error: toml::de::Error| {
            self.mistake_at(file, error.span().map_or(0, |span| span.start), error.message())
        };
        match toml::from_str::<Versioned>(&text).map_err(mistake)?.version {
            None => Err(self.mistake_at(file, 0, format!("the file needs 'version = {VERSION}'"))),
            Some(version) if version.get_ref().as_integer() != Some(VERSION) => {
                let cause = format!("this refcl reads only 'version = {VERSION}'");
                Err(self.mistake_at(file, version.span().start, cause))
            }
            Some(_) => toml::from_str(&text).map_err(mistake),
        }
    }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}
