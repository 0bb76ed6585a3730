//! Tests of the `refcl` command, each in a folder of its own.

mod accuracy;
mod advice;
mod arrays;
mod build;
mod capture;
mod clock;
mod compare;
mod debugger;
mod device_queues;
mod dumps;
mod following;
mod gate;
mod grade;
mod host;
mod install;
mod launch;
mod legal;
mod lesson;
mod limits;
mod locate;
mod mipmaps;
mod named_barriers;
mod options;
mod outputs;
mod page;
mod probing;
mod profiles;
mod repeatable;
mod results;
mod run;
mod sim;
mod spirv;
mod spirv_instructions;
mod stats;
mod stored;
mod trace;
mod trials;
mod verdict;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use refcl_tests::Finished;

const REFCL: &str = env!("CARGO_BIN_EXE_refcl");

struct Folder(tempfile::TempDir);

impl Folder {
    /// Its path has a space in it, as users' paths do.
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("refcl test").tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// Holds `k.cl`, and `k.toml` with `rest` from its third line on.
    fn with_launch(source: &str, rest: &str) -> Self {
        let launch = format!("version = 2\nsource = 'k.cl'\n{rest}");
        Self::with(&[("k.cl", source), ("k.toml", &launch)])
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The sorted names of the files with this ending.
    fn list(&self, folder: &str, ending: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name.ends_with(ending));
        names.sort();
        names
    }

    /// Splits `arguments` as a shell would. Scripts find the command in `$UNDER_TEST`.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(REFCL);
        command.current_dir(self.0.path()).args(shlex::split(arguments).unwrap());
        command.env("REFCL_DRIVER", refcl_tests::driver()).env("UNDER_TEST", REFCL);
        command
    }

    fn refcl(&self, arguments: &str) -> Finished {
        refcl_tests::run(&mut self.command(arguments))
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
