//! What `refcl lesson` and `refcl grade` share: finding a folder by its name or its path, and handing
//! out its files.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PathBufValueParser, PossibleValue, TypedValueParser};
use refcl_course::{Course, Folder};
use refcl_ir::printable;

use crate::say;

#[derive(Clone, Copy)]
pub enum Material {
    Lesson,
    Exercise,
}

impl Material {
    fn noun(self) -> &'static str {
        match self {
            Self::Lesson => "lesson",
            Self::Exercise => "exercise",
        }
    }

    /// The folder and the title of each one in a course.
    fn all_in(self, course: Course) -> Vec<(Folder, String)> {
        match self {
            Self::Lesson => course.lessons.into_iter().map(|it| (it.folder, it.title)).collect(),
            Self::Exercise => {
                course.exercises.into_iter().map(|it| (it.folder, it.title)).collect()
            }
        }
    }

    /// Prints the names and the titles of those that are built in.
    pub fn list(self) -> io::Result<()> {
        self.all_in(Course::shipped())
            .iter()
            .try_for_each(|(folder, title)| writeln!(io::stdout(), "{:<16}{title}", folder.name()))
    }

    /// The one that is built in under this name, or else the folder at this path, which must hold the
    /// file `mark`.
    pub fn find(self, name: &Path, mark: &str) -> Result<Folder> {
        let (noun, shown) = (self.noun(), name.display());
        let shipped = self.all_in(Course::shipped());
        if let Some((folder, _)) = shipped.iter().find(|it| it.0.name() == name.as_os_str()) {
            if name.join(mark).is_file() {
                say(format_args!(
                    "refcl: this is the built-in {noun}; for your folder, write ./{shown}\n"
                ));
            }
            return Ok(folder.clone());
        } else if !name.is_dir() {
            let names = Vec::from_iter(shipped.iter().map(|it| it.0.name())).join(", ");
            bail!("'{shown}' is neither a folder nor a built-in {noun}; those are {names}");
        }
        let folder = Folder::on_disk(name);
        if !name.join(mark).is_file() && name.join(Course::FILE).is_file() {
            let inside = self.all_in(Course::read(&folder)?);
            let names = printable(&Vec::from_iter(inside.iter().map(|it| it.0.name())).join(", "));
            bail!("{shown} is a whole course; give the folder of one {noun} in it: {names}");
        }
        Ok(folder)
    }
}

/// Takes any path, and offers the built-in names to the help and to a shell's completion.
impl TypedValueParser for Material {
    type Value = PathBuf;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<PathBuf, clap::Error> {
        PathBufValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let shipped = self.all_in(Course::shipped()).into_iter();
        Some(Box::new(shipped.map(|(folder, _)| PossibleValue::new(folder.name().to_owned()))))
    }
}

/// Writes all the files or, if one is there already, none: it may hold a student's work. `flag` takes
/// another place for them.
pub fn hand_out(files: &[(PathBuf, &[u8])], flag: &str) -> Result<()> {
    for (path, _) in files {
        ensure!(
            !path.exists(),
            "{} exists already; give another name after {flag}",
            path.display()
        );
    }
    files.iter().try_for_each(|(path, bytes)| {
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let written = made.and_then(|()| File::create_new(path)?.write_all(bytes));
        written.with_context(|| format!("cannot write {}", path.display()))
    })
}

/// Copies a folder's files into each of `places`.
pub fn copy(folder: &Folder, places: &[&Path]) -> Result<()> {
    let contents = folder.contents()?;
    let files = places
        .iter()
        .flat_map(|place| contents.iter().map(move |(name, bytes)| (place.join(name), &bytes[..])));
    hand_out(&Vec::from_iter(files), "--copy")
}

/// A path as a word of a command, which is taken for neither a built-in name nor a flag.
pub fn as_argument(path: &Path) -> Result<String> {
    let is_bare = path.is_relative() && !path.starts_with(".") && !path.starts_with("..");
    let path = if is_bare { &Path::new(".").join(path) } else { path };
    Ok(shlex::try_quote(&path.to_string_lossy())?.into())
}
