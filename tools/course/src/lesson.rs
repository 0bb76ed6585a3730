//! A lesson: a text, and the launches that it talks about.

use std::path::Path;

use refcl::{Device, Program, Settings};
use refcl_launch::Description;

use crate::{Course, Exercise, Folder, Result};

#[derive(Clone, Debug)]
pub struct Lesson {
    pub folder: Folder,
    pub name: String,
    pub title: String,
    /// The title, then paragraphs.
    pub text: String,
    /// The flawed ones come first. It is never empty.
    pub launches: Vec<LessonLaunch>,
}

#[derive(Clone, Debug)]
pub struct LessonLaunch {
    /// The file's name without its ending.
    pub name: String,
    pub file: String,
    /// What the file says.
    pub text: String,
    pub description: Description,
}

impl Lesson {
    pub const FILE: &str = "lesson.txt";
    /// The folder in which a copy keeps the files as they were handed out.
    pub const ORIGINAL: &str = ".original";

    pub fn read(folder: &Folder) -> Result<Self> {
        let (title, text) = folder.prose(Self::FILE)?;
        let mut files = folder.list(1)?;
        files.retain(|it| it.ends_with(".toml") && it != Exercise::FILE && it != Course::FILE);
        let launches = files.iter().map(|file| LessonLaunch::read(folder, file));
        let mut launches = launches.collect::<Result<Vec<_>>>()?;
        launches.sort_by_key(|launch| (!launch.is_flawed(), launch.name.clone()));
        if launches.is_empty() {
            let cause =
                "a lesson needs launch files beside this, such as flawed.toml and fixed.toml";
            return Err(folder.mistake(Self::FILE, cause));
        }
        Ok(Self { folder: folder.clone(), name: folder.name().into(), title, text, launches })
    }

    /// In a copy, the first launch whose file or kernel is no longer as it was handed out.
    ///
    /// A lesson's kernels share a source, so they are compared as compiled. A change to a function or
    /// a macro then counts for the kernels that use it, and a change to a comment for none.
    pub fn edited_launch(&self) -> Option<usize> {
        let original = Self::read(&self.folder.inner(Self::ORIGINAL)?).ok()?;
        self.launches.iter().position(|launch| {
            let before = original.launches.iter().find(|it| it.file == launch.file);
            before.is_none_or(|it| it.text != launch.text || it.code() != launch.code())
        })
    }
}

impl LessonLaunch {
    fn read(folder: &Folder, file: &str) -> Result<Self> {
        Ok(Self {
            name: Path::new(file).with_extension("").display().to_string(),
            file: file.into(),
            text: folder.text(file)?,
            description: folder.description(file)?,
        })
    }

    /// Whether it is meant to go wrong.
    pub fn is_flawed(&self) -> bool {
        self.name.starts_with("flawed")
    }

    /// Its kernel's instructions, with every call inlined and every access kept.
    fn code(&self) -> Option<String> {
        let device = Device::new(Settings { optimize: false, ..Settings::default() });
        let description = &self.description;
        let program =
            Program::from_units(&device, &description.units, description.folder()).ok()?;
        let kernel = match description.kernel() {
            Some(name) => program.kernel(name).ok(),
            None => program.kernels().next(),
        };
        Some(kernel?.prepared().ok()?.function().to_string())
    }
}
