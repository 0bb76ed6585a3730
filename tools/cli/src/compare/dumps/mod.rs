//! A launch's memory as files, for a simulator or a board with no driver here: `refcl export` writes
//! them, and `compare --results` reads the dumps that come back. `docs/formats.md` has the format.

mod hex;

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use refcl_checks::{Mark, OutputFormat};
use refcl_launch::{Binding, Launch, Storage, Value};
use serde::Deserialize;
use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use super::guards::{Guarded, StrayWrite, name_of};
use crate::flags::Variables;
use crate::launch::{Reader, launch_files};

const VERSION: u32 = 1;
const MANIFEST: &str = "manifest.json";
const FORMAT: OutputFormat =
    OutputFormat { noun: "manifest", mark: Mark::Keys(&["version", "memories", "word_bytes"]) };
const MOST_WORD_BYTES: u32 = 1024;
const MOST_GUARD_BYTES: u32 = 1 << 20;

/// Write launches' memory as raw and $readmemh files, for a simulator or a board
///
/// Each launch gets a folder with a manifest. Put the memory as the device left it beside each
/// NAME.bin and NAME.hex, as NAME.out.bin or NAME.out.hex, and judge it with `compare --results`.
#[derive(clap::Args)]
#[command(after_help = "Example:
  refcl export runs -o dumps --word-bytes 8
  refcl compare runs --results dumps")]
pub struct Export {
    /// Folders from `refcl run --capture`, or launch files
    #[arg(required = true, value_name = "LAUNCH")]
    launches: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The width of a word in the $readmemh files
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=MOST_WORD_BYTES as i64))]
    word_bytes: u32,
    /// The guard before and after each memory, which shows stray writes
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = clap::value_parser!(u32).range(..=MOST_GUARD_BYTES as i64))]
    guard_bytes: u32,
}

/// What reading the dumps needs of a manifest.
#[derive(Deserialize)]
struct Manifest {
    #[serde(flatten)]
    layout: Layout,
    inputs_hash: String,
}

#[derive(Clone, Copy, Deserialize)]
struct Layout {
    version: u32,
    word_bytes: u32,
    guard_bytes: u32,
}

impl Layout {
    /// The guard after a memory also fills up its last word.
    fn guarded(self, launch: &Launch) -> Guarded<'_> {
        let (word, guard) = (self.word_bytes as usize, self.guard_bytes as usize);
        let sizes = |it: &Storage| [guard, it.len().next_multiple_of(word) - it.len() + guard];
        Guarded::new(launch, launch.storages.iter().map(sizes).collect())
    }
}

fn folder_of(folder: &Path, launch_file: &Path) -> PathBuf {
    folder.join(launch_file.file_stem().unwrap_or_default())
}

/// Two launch files of one name would share a folder.
pub fn check_names(files: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for file in files {
        if let Some(other) = seen.insert(file.file_stem(), file).filter(|&other| other != file) {
            bail!(
                "{} and {} have one name, so give each a folder of its own",
                other.display(),
                file.display()
            );
        }
    }
    Ok(())
}

impl Export {
    pub fn execute(self) -> Result<ExitCode> {
        let (files, mut reader) =
            (launch_files(&self.launches)?, Reader::new(Variables::default()));
        check_names(&files)?;
        let layout = Layout {
            version: VERSION,
            word_bytes: self.word_bytes,
            guard_bytes: self.guard_bytes.next_multiple_of(self.word_bytes),
        };
        for file in &files {
            let (loaded, folder) = (reader.read(file)?, folder_of(&self.output, file));
            let local = &loaded.replay()?.range().local[..loaded.launch.sizes.global.len()];
            write(&folder, &loaded.launch, local, layout)
                .with_context(|| format!("cannot write {}", folder.display()))?;
            writeln!(io::stdout(), "{}", folder.join(MANIFEST).display())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write(folder: &Path, launch: &Launch, local: &[u32], layout: Layout) -> Result<()> {
    fs::create_dir_all(folder)?;
    let is_ours = folder.join(MANIFEST).exists() || folder.read_dir()?.next().is_none();
    ensure!(is_ours, "it holds other files, so it is left alone");
    let hash = inputs_hash(launch, layout);
    if !read_manifest(&folder.join(MANIFEST)).is_ok_and(|it| it.inputs_hash == hash) {
        let mut dumps =
            (0..launch.storages.len()).flat_map(|it| dumps_of(folder, name_of(launch, it)));
        if let Some(dump) = dumps.find(|it| it.exists()) {
            bail!("{} is a dump from other inputs; remove the dumps first", dump.display());
        }
    }
    let mut manifest = FORMAT.open(&folder.join(MANIFEST))?;
    let (guarded, mut memories) = (layout.guarded(launch), Vec::new());
    for (index, storage) in launch.storages.iter().enumerate() {
        let (name, bytes) = (name_of(launch, index), guarded.storage(index));
        let (raw, hex) = (format!("{name}.bin"), format!("{name}.hex"));
        fs::write(folder.join(&raw), &bytes)?;
        fs::write(folder.join(&hex), hex::write(&bytes, layout.word_bytes as usize))?;
        let words = bytes.len() / layout.word_bytes as usize;
        memories.push(json!({ "name": name, "raw": raw, "hex": hex, "words": words, "data_bytes": storage.len() }));
    }
    let (sizes, describe) = (&launch.sizes, |it| describe(it, launch, layout));
    let contents = json!({
        "version": layout.version,
        "kernel": launch.kernel,
        "global": sizes.global,
        "local": local,
        "offset": sizes.offset.clone().unwrap_or(vec![0; local.len()]),
        "word_bytes": layout.word_bytes,
        "guard_bytes": layout.guard_bytes,
        "memories": memories,
        "arguments": Vec::from_iter(launch.arguments.iter().map(describe)),
        "variables": Vec::from_iter(launch.variables.iter().map(describe)),
        "inputs_hash": hash,
    });
    Ok(manifest.replace(format!("{contents:#}\n").as_bytes())?)
}

fn describe(
    Binding { name, value, .. }: &Binding,
    launch: &Launch,
    layout: Layout,
) -> serde_json::Value {
    match value {
        Value::Bytes(bytes) => {
            json!({ "name": name, "kind": "value", "hex": hex::write(bytes, bytes.len().max(1)).trim() })
        }
        Value::Null => json!({ "name": name, "kind": "null" }),
        Value::Local { bytes } => json!({ "name": name, "kind": "local", "bytes": bytes }),
        Value::Sampler(sampler) => {
            json!({ "name": name, "kind": "sampler", "bits": sampler.to_bits() })
        }
        Value::Memory(memory) => json!({
            "name": name,
            "kind": "memory",
            "memory": name_of(launch, memory.storage),
            "offset": layout.guard_bytes as usize + memory.range.start,
            "bytes": memory.range.len(),
            "image": memory.image.map(|it| json!({
                "extent": it.extent,
                "pitch": it.pitch,
                "channel_order": it.format.order as u32,
                "channel_type": it.format.channel_type as u32,
            })),
        }),
    }
}

/// Of all that a simulator is given, which ties its dumps to one launch.
fn inputs_hash(launch: &Launch, layout: Layout) -> String {
    let bindings = launch.arguments.iter().chain(&launch.variables);
    let bindings = Vec::from_iter(bindings.map(|it| describe(it, launch, layout)));
    let sizes = &launch.sizes;
    let mut hasher = Xxh3::new();
    let keys = json!([
        launch.kernel,
        sizes.global,
        sizes.local,
        sizes.offset,
        layout.word_bytes,
        bindings
    ]);
    hasher.update(keys.to_string().as_bytes());
    launch.storages.iter().for_each(|it| hasher.update(it));
    format!("{:032x}", hasher.digest128())
}

fn dumps_of(folder: &Path, memory: &str) -> [PathBuf; 2] {
    ["bin", "hex"].map(|ending| folder.join(format!("{memory}.out.{ending}")))
}

/// What the device left in each storage. One that refcl's run, `computed`, leaves as it was need not
/// come back, and its name is then added to `not_returned`.
pub fn read(
    folder: &Path,
    launch_file: &Path,
    launch: &Launch,
    computed: &[Storage],
    not_returned: &mut Vec<String>,
) -> Result<(Vec<Storage>, Vec<StrayWrite>)> {
    // The folder of a single launch may be named itself.
    let folder = Some(folder_of(folder, launch_file))
        .filter(|it| it.is_dir() || !folder.join(MANIFEST).exists())
        .unwrap_or(folder.into());
    let Manifest { layout, inputs_hash: exported } = read_manifest(&folder.join(MANIFEST))
        .with_context(|| format!("cannot read {}", folder.join(MANIFEST).display()))?;
    ensure!(
        exported == inputs_hash(launch, layout),
        "{} was exported with other inputs or sizes than the launch has now; export it again",
        folder.display()
    );
    let (guarded, mut results) = (layout.guarded(launch), Vec::new());
    for (index, computed) in computed.iter().enumerate() {
        let (name, before) = (name_of(launch, index), guarded.storage(index));
        let [raw, text] = dumps_of(&folder, name);
        let contents =
            |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        results.push(match (raw.exists(), text.exists()) {
            (true, true) => {
                bail!("there are both {} and {}; remove one", raw.display(), text.display())
            }
            (true, false) => {
                let (bytes, size) = (contents(&raw)?, before.len());
                ensure!(
                    bytes.len() == size,
                    "{} has {} bytes, but the memory has {size} with its guards",
                    raw.display(),
                    bytes.len()
                );
                bytes.into()
            }
            (false, true) => {
                let bytes = hex::read(
                    &String::from_utf8_lossy(&contents(&text)?),
                    layout.word_bytes as usize,
                    before.len(),
                );
                bytes.map_err(|cause| anyhow!("{}: {cause}", text.display()))?.into()
            }
            (false, false) => {
                ensure!(
                    *computed == launch.storages[index],
                    "there is neither {} nor {}",
                    raw.display(),
                    text.display()
                );
                not_returned.push(name.into());
                before
            }
        });
    }
    ensure!(not_returned.len() < computed.len(), "{} has no dump", folder.display());
    Ok(guarded.take_apart(results))
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    let manifest: Manifest =
        serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    let Layout { version, word_bytes, guard_bytes } = manifest.layout;
    ensure!(version == VERSION, "this refcl reads only version {VERSION}");
    ensure!(
        (1..=MOST_WORD_BYTES).contains(&word_bytes)
            && guard_bytes.is_multiple_of(word_bytes)
            && guard_bytes <= 2 * MOST_GUARD_BYTES,
        "refcl writes no such 'word_bytes' and 'guard_bytes'"
    );
    Ok(manifest)
}
