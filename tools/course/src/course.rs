//! Lessons and exercises in the order in which they are taught.

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use crate::{Exercise, Folder, Lesson, Result};

#[derive(Clone, Debug, Default)]
pub struct Course {
    pub lessons: Vec<Lesson>,
    pub exercises: Vec<Exercise>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    lessons: Vec<Spanned<String>>,
    #[serde(default)]
    exercises: Vec<Spanned<String>>,
}

impl Course {
    pub const FILE: &str = "course.toml";

    pub fn shipped() -> Self {
        Self::read(&Folder::shipped()).expect("a test reads the shipped course")
    }

    /// The folder of one lesson or of one exercise is a course too.
    pub fn read(folder: &Folder) -> Result<Self> {
        if folder.has(Self::FILE) {
            let Manifest { lessons, exercises, .. } = folder.manifest(Self::FILE)?;
            return Ok(Self {
                lessons: read_each(folder, &lessons, Lesson::FILE, Lesson::read)?,
                exercises: read_each(folder, &exercises, Exercise::FILE, Exercise::read)?,
            });
        }
        let lesson = folder.has(Lesson::FILE).then(|| Lesson::read(folder)).transpose()?;
        let exercise = folder.has(Exercise::FILE).then(|| Exercise::read(folder)).transpose()?;
        if lesson.is_none() && exercise.is_none() {
            let cause =
                format!("there is no {}, {} or {} here", Self::FILE, Lesson::FILE, Exercise::FILE);
            return Err(folder.mistake("", cause));
        }
        Ok(Self { lessons: Vec::from_iter(lesson), exercises: Vec::from_iter(exercise) })
    }
}

/// Reads the folders at `paths`, each of which must hold the file `mark`.
fn read_each<T>(
    course: &Folder,
    paths: &[Spanned<String>],
    mark: &str,
    read: fn(&Folder) -> Result<T>,
) -> Result<Vec<T>> {
    let mut folders = Vec::<Folder>::new();
    for path in paths {
        let mistake = |cause: String| {
            course.mistake_at(Course::FILE, path.span().start, format!("'{path}' {cause}"))
        };
        let folder = course.inner(path.get_ref());
        let folder = folder.ok_or_else(|| mistake("is not inside the course's folder".into()))?;
        if !folder.has(mark) {
            return Err(mistake(format!("is not a folder that holds {mark}")));
        } else if folders.iter().any(|earlier| earlier.name() == folder.name()) {
            return Err(mistake("has the name of an earlier folder".into()));
        }
        folders.push(folder);
    }
    folders.iter().map(read).collect()
}
