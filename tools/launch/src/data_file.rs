//! The files in a capture's `data` folder. Each is named by a hash of its contents, so its name also
//! tells whether it has been edited.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use crate::Files;

pub const FOLDER: &str = "data";
const HASH_DIGITS: usize = 32;

/// The paths that these contents may have, best first: `data/HASH.npy`, `data/HASH-2.npy`, ...
pub fn names(parts: &[&[u8]], extension: &str) -> impl Iterator<Item = String> {
    let mut hash = Xxh3::new();
    parts.iter().for_each(|part| hash.update(part));
    let hash = hash.digest128();
    (1..=u16::MAX).map(move |copy| match copy {
        1 => format!("{FOLDER}/{hash:0HASH_DIGITS$x}.{extension}"),
        _ => format!("{FOLDER}/{hash:0HASH_DIGITS$x}-{copy}.{extension}"),
    })
}

fn hash_in_name(path: &Path) -> Option<u128> {
    let stem = path.file_stem()?.to_str()?;
    let (digits, copy) = stem.split_once('-').unwrap_or((stem, "1"));
    let fits = digits.len() == HASH_DIGITS && copy.parse::<u16>().is_ok();
    u128::from_str_radix(digits, 16).ok().filter(|_| fits)
}

pub fn has_such_a_name(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(FOLDER)) && hash_in_name(path).is_some()
}

/// Whether the file holds what its name stands for. Text may have gained a byte-order mark or
/// other line endings, as it does in version control.
pub fn is_as_named(files: &Files, path: &Path) -> io::Result<bool> {
    // Opening a pipe might never end.
    if *files == Files::Disk && !path.metadata()?.is_file() {
        return Ok(false);
    }
    let (mut file, mut hash) =
        (BufReader::with_capacity(1 << 16, files.open(path)?.0), Xxh3::new());
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hash.update(block);
        file.consume(length);
    }
    let is_named = |hash| hash_in_name(path) == Some(hash);
    let is_same_text = |text: &str| {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        is_named(xxhash_rust::xxh3::xxh3_128(text.as_bytes()))
    };
    let is_text = path.extension().is_some_and(|it| it != "npy" && it != "spv");
    Ok(is_named(hash.digest128())
        || is_text && files.source(path).is_ok_and(|text| is_same_text(&text)))
}
