//! Writes launches into a folder that several processes may share.
//!
//! Data and sources are [named by their contents](crate::data_file), so equal ones are stored once.
//! Every file is written under a temporary name and then given its own, never in place of another.
//! A launch file comes after all that it refers to, so a killed program leaves only whole launches.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use refcl_builtins::image::{ImageLayout, LevelChoice, Sampler};
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::TranslationUnit;
use tempfile::NamedTempFile;

use crate::names::Named;
use crate::{Binding, Element, Launch, Memory, Number, VERSION, Value, data_file, npy};

/// How much of a kernel's name goes into a file's.
const MAX_NAME_CHARACTERS: usize = 48;

#[derive(Debug)]
pub struct Recorder {
    folder: PathBuf,
    last_number: AtomicU64,
}

/// What a replay depends on besides the launch itself.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    /// The text of the device's profile, unless it is the default.
    pub profile: Option<String>,
    pub seed: Option<u64>,
    /// Why the launch cannot be replayed, if it cannot.
    pub incomplete: Option<String>,
}

fn quoted(text: &str) -> String {
    // The library would give text with a line break three quotes, which a key cannot have.
    toml::Value::from(text.replace('\n', " ")).to_string()
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare && !name.is_empty() { name.into() } else { quoted(name) }
}

fn table(pairs: &[String]) -> String {
    format!("{{ {} }}", pairs.join(", "))
}

fn word(key: &str, value: impl Named) -> String {
    format!("{key} = \"{}\"", value.word())
}

fn literal(number: Number) -> String {
    if number.to_f64().is_nan() { number.hexadecimal() } else { number.to_string() }
}

/// The type to store a buffer as, if its element's own will do.
fn stored_type(element: &Element, size: usize) -> Option<Arithmetic> {
    let ty = element.component().unwrap_or(Element::BYTE);
    size.is_multiple_of(ty.scalar_type().bytes()).then_some(ty)
}

fn is_packed(ImageLayout { extent, pitch, .. }: &ImageLayout) -> bool {
    pitch[1] == pitch[0] * extent[0] && pitch[2] == pitch[1] * extent[1]
}

fn sampler_pairs(Sampler { normalized, addressing, filter, levels }: Sampler) -> Vec<String> {
    let mut pairs = vec![
        format!("normalized = {normalized}"),
        word("addressing", addressing),
        word("filter", filter),
    ];
    if levels != LevelChoice::DEFAULT {
        let [lower, upper] = levels.limits();
        pairs.push(word("mip_filter", levels.filter()));
        pairs.push(format!("lod_min = {lower}, lod_max = {upper}"));
    }
    pairs
}

impl Recorder {
    /// Creates the folder. New launches are numbered after those that it holds.
    pub fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder.join(data_file::FOLDER))?;
        let number = |entry: io::Result<fs::DirEntry>| {
            entry.ok()?.file_name().to_str()?.split_once('-')?.0.parse::<u32>().ok()
        };
        let last = fs::read_dir(folder)?.filter_map(number).max().unwrap_or(0);
        Ok(Self { folder: std::path::absolute(folder)?, last_number: AtomicU64::new(last.into()) })
    }

    pub fn record(&self, launch: &Launch, conditions: &Conditions) -> io::Result<()> {
        let mut file = self.temporary(&[self.text(launch, conditions)?.as_bytes()])?;
        let kernel: String = launch.kernel.chars().take(MAX_NAME_CHARACTERS).collect();
        let kernel = kernel.replace(|c: char| !c.is_alphanumeric(), "_");
        loop {
            let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
            match file.persist_noclobber(self.folder.join(format!("{number:06}-{kernel}.toml"))) {
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                result => return result.map(drop).map_err(Into::into),
            }
        }
    }

    fn text(&self, launch: &Launch, conditions: &Conditions) -> io::Result<String> {
        let mut lines = vec![format!("version = {VERSION}")];
        lines.extend(conditions.incomplete.iter().map(|it| format!("incomplete = {}", quoted(it))));
        if let Some(profile) = &conditions.profile {
            lines.push(format!("device = {}", self.store("toml", &[profile.as_bytes()])?));
        }
        lines.extend(conditions.seed.map(|seed| format!("seed = {seed}")));
        let mut units = launch.units.iter();
        lines.extend(units.next().map(|unit| self.unit(unit)).transpose()?);
        lines.push(format!("kernel = {}", quoted(&launch.kernel)));
        lines.push(format!("global = {:?}", launch.sizes.global));
        lines.extend(launch.sizes.local.iter().map(|local| format!("local = {local:?}")));
        lines.extend(launch.sizes.offset.iter().map(|offset| format!("offset = {offset:?}")));
        for unit in units {
            lines.push(format!("\n[[link]]\n{}", self.unit(unit)?));
        }
        for (index, bytes) in launch.storages.iter().enumerate() {
            let user = launch.memories().find(|(_, memory)| memory.storage == index);
            if let Some((binding, _)) = user.filter(|(_, memory)| !launch.is_alone(memory)) {
                let ty = stored_type(&binding.element, bytes.len()).unwrap_or(Element::BYTE);
                let ty = if ty == Arithmetic::Bool { Element::BYTE } else { ty };
                let file = self.array(ty, &[bytes.len() / ty.scalar_type().bytes()], bytes)?;
                lines.push(format!(
                    "\n[buffers.shared{index}]\n{}\nfile = {file}",
                    word("type", ty)
                ));
            }
        }
        for (title, bindings) in
            [("arguments", &launch.arguments), ("variables", &launch.variables)]
        {
            lines.extend((!bindings.is_empty()).then(|| format!("\n[{title}]")));
            for binding in bindings {
                lines.push(format!("{} = {}", key(&binding.name), self.binding(launch, binding)?));
            }
        }
        Ok(lines.join("\n") + "\n")
    }

    fn unit(&self, unit: &TranslationUnit) -> io::Result<String> {
        let source = match &unit.intermediate {
            Some(module) => self.store("spv", &[&module.bytes])?,
            None => self.store("cl", &[unit.text.as_bytes()])?,
        };
        let mut lines = vec![format!("source = {source}")];
        let constants = unit.intermediate.iter().flat_map(|module| &module.constants);
        lines.extend(constants.map(|(number, bits)| format!("constants.{number} = {bits:#x}")));
        lines.extend(
            (!unit.options.is_empty())
                .then(|| format!("options = {}", toml::Value::from(&*unit.options))),
        );
        for (name, text) in &unit.headers {
            lines.push(format!("headers.{} = {}", key(name), self.store("h", &[text.as_bytes()])?));
        }
        Ok(lines.join("\n"))
    }

    fn binding(
        &self,
        launch: &Launch,
        Binding { element, value, .. }: &Binding,
    ) -> io::Result<String> {
        Ok(match value {
            Value::Bytes(bytes) => by_value(element, bytes),
            Value::Null => quoted("null"),
            Value::Local { bytes } => table(&[format!("size = {bytes}")]),
            Value::Sampler(sampler) => table(&sampler_pairs(*sampler)),
            Value::Memory(memory) => table(&self.memory(launch, element, memory)?),
        })
    }

    fn memory(
        &self,
        launch: &Launch,
        element: &Element,
        memory: &Memory,
    ) -> io::Result<Vec<String>> {
        let (mut pairs, size) = (Vec::new(), memory.range.len());
        let own_type = stored_type(element, size);
        pairs.extend(own_type.is_none().then(|| word("type", Element::BYTE)));
        let ty = own_type.unwrap_or(Element::BYTE);
        let number = ty.scalar_type().bytes();
        let mut shape = match (own_type, size.is_multiple_of(element.size())) {
            (Some(_), true) => vec![size / element.size(), element.size() / number],
            _ => vec![size / number, 1],
        };
        if let Some(image) = &memory.image {
            let extent = &image.extent[..image.kind.coordinates()];
            pairs.push(format!("extent = {extent:?}"));
            pairs.push(word("channels", image.format.order));
            pairs.push(word("channel_type", image.format.channel_type));
            if image.levels > 1 {
                pairs.push(format!("levels = {}", image.levels));
            } else if is_packed(image) {
                shape.splice(..1, extent.iter().rev().copied());
            } else {
                pairs.push(format!("pitch = {:?}", &image.pitch[1..]));
            }
        }
        shape.pop_if(|last| *last == 1);
        if launch.is_alone(memory) {
            pairs.push(format!(
                "file = {}",
                self.array(ty, &shape, memory.bytes(&launch.storages))?
            ));
        } else {
            let (storage, start) = (memory.storage, memory.range.start);
            pairs.push(format!("within = \"shared{storage}\", at = {start}, size = {size}"));
        }
        if let Some(expected) = &memory.expected {
            pairs.push(format!("expect = {}", self.array(ty, &shape, expected)?));
        }
        if memory.permission != Permission::ReadWrite {
            pairs.push(word("access", memory.permission));
        }
        Ok(pairs)
    }

    fn array(&self, ty: Arithmetic, shape: &[usize], bytes: &[u8]) -> io::Result<String> {
        self.store("npy", &[&npy::header(ty, shape)?, bytes])
    }

    /// Gives the file's path from the folder, in quotes.
    fn store(&self, extension: &str, parts: &[&[u8]]) -> io::Result<String> {
        for name in data_file::names(parts, extension) {
            let path = self.folder.join(&name);
            if !path.exists() {
                match self.temporary(parts)?.persist_noclobber(&path) {
                    Ok(_) => return Ok(quoted(&name)),
                    Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {}
                    Err(failure) => return Err(failure.error),
                }
            }
            // A file that was edited since it got this name stays as it is, and is passed over.
            if data_file::is_as_named(&crate::Files::Disk, &path).unwrap_or(false) {
                return Ok(quoted(&name));
            }
        }
        Err(io::Error::other("every name for a data file is taken"))
    }

    fn temporary(&self, parts: &[&[u8]]) -> io::Result<NamedTempFile> {
        // Unlike `tempfile`'s own, this file gets the permissions that any other would.
        let mut file = tempfile::Builder::new().make_in(&self.folder, |it| File::create_new(it))?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        Ok(file)
    }
}

/// As numbers where they account for every byte that is set, and else as bytes.
fn by_value(element: &Element, bytes: &[u8]) -> String {
    let (mut numbers, mut rebuilt) = (Vec::new(), vec![0; bytes.len()]);
    for slot in element.slots(bytes.len()) {
        let number = slot.read(bytes);
        number.write(&mut rebuilt[slot.offset..]);
        numbers.push(literal(number));
    }
    let has_bool = element.slots(bytes.len()).any(|slot| slot.ty == Arithmetic::Bool);
    match &numbers[..] {
        _ if rebuilt != bytes || has_bool => {
            table(&[word("type", Element::BYTE), format!("values = {bytes:?}")])
        }
        [number] => number.clone(),
        _ => format!("[{}]", numbers.join(", ")),
    }
}
