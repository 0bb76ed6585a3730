//! Where a launch file and all that it names are read from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use refcl_ir::TranslationUnit;

/// The most bytes in a launch file or a source.
const MAX_TEXT_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Files {
    #[default]
    Disk,
    /// These files and no others, by paths that have no `.` or `..` in them.
    Memory(Arc<BTreeMap<PathBuf, Arc<[u8]>>>),
}

impl Files {
    pub fn in_memory<P: AsRef<Path>, B: AsRef<[u8]>>(
        files: impl IntoIterator<Item = (P, B)>,
    ) -> Self {
        let file = |(path, bytes): (P, B)| (direct(path.as_ref()), bytes.as_ref().into());
        Self::Memory(Arc::new(files.into_iter().map(file).collect()))
    }

    /// Whether there is a plain file at the path.
    pub fn has(&self, path: &Path) -> bool {
        match self {
            Self::Disk => path.is_file(),
            Self::Memory(files) => files.contains_key(&direct(path)),
        }
    }

    /// Also gives the file's size, which is 0 for a pipe.
    pub(crate) fn open(&self, path: &Path) -> io::Result<(Box<dyn Read>, u64)> {
        match self {
            Self::Disk => {
                let file = File::open(path)?;
                let size = file.metadata()?.len();
                Ok((Box::new(file), size))
            }
            Self::Memory(files) => match files.get(&direct(path)) {
                Some(bytes) => Ok((Box::new(Cursor::new(bytes.clone())), bytes.len() as u64)),
                None => Err(io::Error::new(ErrorKind::NotFound, "there is no such file")),
            },
        }
    }

    pub fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.0.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_TEXT_BYTES {
            let limit = MAX_TEXT_BYTES >> 20;
            return Err(io::Error::other(format!("the file exceeds the limit of {limit} MiB")));
        }
        Ok(bytes)
    }

    pub fn text(&self, path: &Path) -> io::Result<String> {
        text_of(&self.bytes(path)?)
    }

    /// Reads a program in any form, or says why it cannot be read.
    pub fn program(&self, path: &Path) -> Result<Vec<u8>, String> {
        self.bytes(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
    }

    pub(crate) fn source(&self, path: &Path) -> Result<Arc<str>, String> {
        Ok(String::from_utf8_lossy(&self.program(path)?).into())
    }

    /// Reads OpenCL C or SPIR-V.
    pub fn unit(&self, path: &Path) -> Result<TranslationUnit, String> {
        let (name, bytes) = (path.display().to_string(), self.program(path)?);
        let unit = TranslationUnit { name, ..TranslationUnit::default() };
        Ok(match refcl_spirv::is_spirv(&bytes) || path.extension().is_some_and(|it| it == "spv") {
            true => TranslationUnit { intermediate: Some(bytes[..].into()), ..unit },
            false => TranslationUnit { text: String::from_utf8_lossy(&bytes).into(), ..unit },
        })
    }
}

/// A file's contents as text: with no byte-order mark, and with `\n` at the end of each line.
pub fn text_of(bytes: &[u8]) -> io::Result<String> {
    if bytes.contains(&0) {
        let cause = "the file is binary, or is in UTF-16; save it as plain text in UTF-8";
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    let text = String::from_utf8_lossy(bytes);
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Resolves `.` and `..` by the names alone, since memory has no links.
fn direct(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for component in path.components().filter(|it| *it != Component::CurDir) {
        match component == Component::ParentDir && direct.file_name().is_some() {
            true => _ = direct.pop(),
            false => direct.push(component),
        }
    }
    direct
}
