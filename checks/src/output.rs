//! The one way in which refcl writes a file that the user has named.
//!
//! A slip such as `--sarif launch.toml` must not cost an input. So each [`OutputFormat`] says how
//! its files are recognised, and a file that holds anything else is left alone. An empty file holds
//! nothing to lose. Nor does a *stream*, which is only ever added to: a pipe, a device, or
//! whatever standard output has been sent to.
//!
//! Many processes may share a file. Each holds a lock on it from the look to the last write. On
//! Windows that shuts out every other handle, so all is done through the one that has the lock.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Clone, Copy, Debug)]
pub struct OutputFormat {
    /// What messages call such a file, with no article.
    pub noun: &'static str,
    pub mark: Mark,
}

/// How a file shows that it is of a format.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    StartsWith(&'static [u8]),
    /// Its first JSON object has these keys, among others.
    Keys(&'static [&'static str]),
    /// It is one line, with this in it.
    LineWith(&'static str),
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write the {noun} {}: {cause}", path.display())]
pub struct OutputError {
    noun: &'static str,
    path: PathBuf,
    pub cause: io::Error,
}

/// An open file that may be written. Other processes wait until it is dropped.
#[derive(Debug)]
pub struct Output {
    format: OutputFormat,
    path: PathBuf,
    file: File,
    is_stream: bool,
    is_locked: bool,
}

/// Lines that were added to a file, which may be taken back.
#[derive(Debug)]
pub(crate) struct Added {
    offset: u64,
    text: Vec<u8>,
}

impl OutputFormat {
    /// Creates the file if there is none.
    pub fn open(self, path: &Path) -> Result<Output, OutputError> {
        let open = || {
            let is_stream = is_stream(path);
            let mut options = File::options();
            options.read(!is_stream).write(true).append(is_stream).create(true);
            let mut file = standard_stream(path).unwrap_or_else(|| options.open(path))?;
            let is_locked = !is_stream && file.lock().is_ok();
            if !is_stream && !is_locked {
                // Some network file systems have no locks, and appending does without.
                file = options.append(true).open(path)?;
            }
            let output = Output { format: self, path: path.into(), file, is_stream, is_locked };
            if !is_stream {
                self.mark.check(&output.file)?;
            }
            Ok(output)
        };
        open().map_err(|cause| self.error(path, cause))
    }

    /// Fails if there is a file of another kind. It is for one that is replaced by renaming.
    pub fn check(self, path: &Path) -> Result<(), OutputError> {
        let checked = match path.is_file() {
            true => File::open(path).and_then(|file| self.mark.check(&file)),
            false if path.exists() => Err(foreign()),
            false => Ok(()),
        };
        checked.map_err(|cause| self.error(path, cause))
    }

    fn error(self, path: &Path, cause: io::Error) -> OutputError {
        OutputError { noun: self.noun, path: path.into(), cause }
    }
}

impl Mark {
    fn check(self, file: &File) -> io::Result<()> {
        const LONGEST_LINE: u64 = 4096;
        let mut reader = BufReader::new(file);
        if reader.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
            reader.consume('\u{feff}'.len_utf8());
        }
        while reader.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            reader.consume(1);
        }
        let start = reader.fill_buf()?;
        let fits = match self {
            _ if start.is_empty() => true,
            Self::StartsWith(bytes) => start.starts_with(bytes),
            Self::Keys(keys) => {
                let mut json = serde_json::Deserializer::from_reader(reader);
                BTreeMap::<String, IgnoredAny>::deserialize(&mut json)
                    .is_ok_and(|object| keys.iter().all(|&key| object.contains_key(key)))
            }
            Self::LineWith(word) => io::read_to_string(reader.take(LONGEST_LINE))
                .is_ok_and(|text| text.trim().lines().count() == 1 && text.contains(word)),
        };
        if fits { Ok(()) } else { Err(foreign()) }
    }
}

fn foreign() -> io::Error {
    io::Error::new(ErrorKind::AlreadyExists, "it is a file of another kind, so it is left alone")
}

impl Output {
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// 0 for a stream.
    pub fn size(&self) -> u64 {
        self.file.metadata().ok().filter(|_| !self.is_stream).map_or(0, |it| it.len())
    }

    /// Adds whole lines in one write, or else nothing.
    pub fn append(&mut self, lines: &[u8]) -> Result<(), OutputError> {
        let size = self.size();
        let written = self.end_last_line(size).and_then(|()| self.file.write_all(lines));
        if written.is_err() && self.is_locked {
            // Half a line would make the file unreadable. The first error is the one to tell.
            let _ = self.file.set_len(size);
        }
        self.named(written)
    }

    /// All that it holds, which is nothing for a stream.
    pub(crate) fn read(&mut self) -> io::Result<String> {
        if self.is_stream {
            return Ok(String::new());
        }
        self.file.rewind().and_then(|()| io::read_to_string(&self.file))
    }

    /// A stream keeps what it has.
    pub fn replace(&mut self, contents: &[u8]) -> Result<(), OutputError> {
        let empty = |mut file: &File| file.set_len(0).and_then(|()| file.rewind());
        let emptied = if self.is_stream { Ok(()) } else { empty(&self.file) };
        let written = emptied.and_then(|()| self.file.write_all(contents));
        self.named(written)
    }

    /// Whether [`Self::append_for_now`] may be used.
    pub(crate) fn can_take_back(&self) -> bool {
        self.is_locked
    }

    pub(crate) fn append_for_now(&mut self, lines: &[u8]) -> Result<Added, OutputError> {
        self.append(lines)?;
        Ok(Added { offset: self.size().saturating_sub(lines.len() as u64), text: lines.into() })
    }

    /// Appends `lines` and takes back `earlier`, in such an order that a process that is killed
    /// meanwhile loses neither.
    ///
    /// Earlier lines that still end the file are written over, and leave no trace. One that other
    /// writers have added to turns into spaces before the next line, which JSON allows.
    pub(crate) fn supersede(&mut self, earlier: &[Added], lines: &[u8]) -> Result<(), OutputError> {
        if earlier.is_empty() || !self.is_locked {
            return self.append(lines);
        }
        let supersede = || {
            let file = &self.file;
            let at = |offset| { file }.seek(SeekFrom::Start(offset)).map(|_| file);
            let is_still_there = |added: &&Added| {
                let mut found = vec![0; added.text.len()];
                at(added.offset).and_then(|mut it| it.read_exact(&mut found)).is_ok()
                    && found == added.text
            };
            let mut earlier: Vec<_> = earlier.iter().filter(is_still_there).collect();
            let (size, mut end) = (self.size(), self.size());
            while let Some(last) = earlier.pop_if(|it| it.offset + it.text.len() as u64 == end) {
                end = last.offset;
            }
            let mut padded = lines.to_vec();
            padded.resize(lines.len().max((size - end) as usize), b' ');
            at(end)?.write_all(&padded)?;
            file.set_len(end + lines.len() as u64)?;
            earlier.iter().try_for_each(|it| at(it.offset)?.write_all(&vec![b' '; it.text.len()]))
        };
        self.named(supersede())
    }

    /// Goes to the end. An editor may have saved the file with no end to its last line.
    fn end_last_line(&mut self, size: u64) -> io::Result<()> {
        let mut last = *b"\n";
        if size > 0 {
            self.file.seek(SeekFrom::Start(size - 1))?;
            self.file.read_exact(&mut last)?;
        } else if !self.is_stream {
            self.file.rewind()?;
        }
        if last[0].is_ascii_whitespace() { Ok(()) } else { self.file.write_all(b"\n") }
    }

    fn named(&self, result: io::Result<()>) -> Result<(), OutputError> {
        result.map_err(|cause| self.format.error(&self.path, cause))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_locked {
            // Closing is not enough if the host program has forked meanwhile.
            let _ = self.file.unlock();
        }
    }
}

fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    descriptors.iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|it| !it.is_file())
}

/// Opening these by name would give a position of our own in a file that they were sent to, and
/// the program's next words would land on ours.
#[cfg(unix)]
fn standard_stream(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;
    let descriptor = match path.to_str()? {
        "/dev/stdout" => io::stdout().as_fd().try_clone_to_owned(),
        "/dev/stderr" => io::stderr().as_fd().try_clone_to_owned(),
        _ => return None,
    };
    Some(descriptor.map(File::from))
}

#[cfg(not(unix))]
fn standard_stream(_: &Path) -> Option<io::Result<File>> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: OutputFormat = OutputFormat { noun: "log", mark: Mark::Keys(&["n"]) };

    #[test]
    fn lines_that_are_taken_back_leave_the_others_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let open = || LOG.open(file.path()).unwrap();
        let buried = open().append_for_now(b"{\"n\":1}\n").unwrap();
        open().append(b"{\"n\":2}\n").unwrap();
        let last = open().append_for_now(b"{\"n\":33333}\n").unwrap();
        open().supersede(&[buried, last], b"{\"n\":4}\n").unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "        {\"n\":2}\n{\"n\":4}\n");
    }

    #[test]
    fn a_file_is_recognised_however_it_was_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}\r\n{\"n\": 1}").unwrap();
        LOG.open(file.path()).unwrap().append(b"{\"n\":2}\n").unwrap();
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "\u{feff}\r\n{\"n\": 1}\n{\"n\":2}\n");
    }
}
