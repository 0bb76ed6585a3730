//! Reads a course when the site is built, so that a mistake in it stops the build.

use refcl::Profile;
use refcl_course::{Course, Folder, Grader};
use refcl_launch::{Description, Mistake};
use serde::{Deserialize, Serialize};

use crate::files::NamedFolder;
use crate::mistake;

#[derive(Deserialize)]
pub struct Request {
    /// None stands for the course that refcl ships.
    folder: Option<NamedFolder>,
}

#[derive(Serialize)]
pub struct Catalog {
    lessons: Vec<Lesson>,
    exercises: Vec<Exercise>,
}

#[derive(Serialize)]
struct Lesson {
    #[serde(flatten)]
    folder: NamedFolder,
    title: String,
    text: String,
    launches: Vec<LaunchName>,
}

#[derive(Serialize)]
struct Exercise {
    #[serde(flatten)]
    folder: NamedFolder,
    title: String,
    text: String,
    starter: String,
    rules: Vec<String>,
    inputs: Vec<LaunchName>,
}

#[derive(Serialize)]
struct LaunchName {
    name: String,
    file: String,
}

impl Request {
    pub fn answer(self) -> Result<Catalog, Mistake> {
        let folder = self.folder.map_or_else(Folder::shipped, |it| it.to_folder());
        let Course { lessons, exercises, .. } = Course::read(&folder)?;
        Ok(Catalog {
            lessons: lessons.into_iter().map(Lesson::of).collect::<Result<_, _>>()?,
            exercises: exercises.into_iter().map(Exercise::of).collect::<Result<_, _>>()?,
        })
    }
}

impl Lesson {
    fn of(lesson: refcl_course::Lesson) -> Result<Self, Mistake> {
        let folder = bundled(&lesson.folder)?;
        lesson.launches.iter().try_for_each(|it| check_device(&it.file, &it.description))?;
        let launches = lesson.launches.into_iter();
        let launches = launches.map(|it| LaunchName { name: it.name, file: it.file }).collect();
        Ok(Self { folder, title: lesson.title, text: lesson.text, launches })
    }
}

impl Exercise {
    fn of(exercise: refcl_course::Exercise) -> Result<Self, Mistake> {
        exercise.inputs.iter().try_for_each(|it| check_device(&it.file, &it.description))?;
        Grader::new(&exercise)?;
        let (folder, rules) = (bundled(&exercise.folder)?, exercise.rules());
        let refcl_course::Exercise { title, task, starter, inputs, .. } = exercise;
        let inputs = inputs.into_iter().map(|it| LaunchName { name: it.name, file: it.file });
        Ok(Self { folder, title, text: task, starter, rules, inputs: inputs.collect() })
    }
}

fn check_device(file: &str, description: &Description) -> Result<(), Mistake> {
    match description.device.as_ref().filter(|name| Profile::named(name).is_err()) {
        Some(name) => Err(mistake(
            file,
            format!("the playground has only refcl's own device profiles, and not '{name}'"),
        )),
        None => Ok(()),
    }
}

/// The page gets each lesson's or exercise's folder alone, so it must need no file outside.
fn bundled(folder: &Folder) -> Result<NamedFolder, Mistake> {
    let files = folder.contents()?.into_iter().collect();
    let bundled = NamedFolder { name: folder.name().into(), files };
    Course::read(&bundled.to_folder())?;
    Ok(bundled)
}
