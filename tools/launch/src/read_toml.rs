//! Reads TOML launch files. It walks the parsed document itself, which keeps each value's line and
//! the exact text of each number.

use std::path::{Path, PathBuf};

use refcl_builtins::image::{Addressing, Filter, ImageFormat, LevelChoice, Sampler};
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Number, TranslationUnit};
use refcl_spirv::constant_size;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::data::Data;
use crate::description::{Description, ElementType, Entry, ImageEntry, Length, Problem};
use crate::names::Named;
use crate::{Files, Print, Sizes, Tolerance, VERSION, data_file};

type Result<T> = std::result::Result<T, Problem>;

const UNIT_KEYS: &[&str] = &["source", "options", "headers", "constants"];
const LAUNCH_KEYS: &[&str] = &[
    "version",
    "kernel",
    "global",
    "local",
    "offset",
    "device",
    "seed",
    "arguments",
    "buffers",
    "variables",
    "link",
    "incomplete",
];
const DATA_KEYS: &[&str] = &["values", "fill", "range", "random", "seed", "file"];
const MEMORY_KEYS: &[&str] = &[
    "type", "count", "size", "within", "at", "access", "expect", "ulps", "absolute", "relative",
    "print",
];
const IMAGE_KEYS: &[&str] = &["extent", "channels", "channel_type", "pitch", "levels"];
const SAMPLER_KEYS: &[&str] =
    &["normalized", "addressing", "filter", "mip_filter", "lod_min", "lod_max"];

struct File<'a> {
    text: &'a str,
    files: &'a Files,
    folder: &'a Path,
    is_capture: bool,
}

/// A value, with what it takes to say where it is.
#[derive(Clone, Copy)]
struct Node<'a> {
    file: &'a File<'a>,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub(crate) fn read(text: &str, files: &Files, folder: &Path) -> Result<Description> {
    let table = DeTable::parse(text).map_err(|error| {
        (line_at(text, error.span().map_or(0, |span| span.start)), error.message().to_owned())
    })?;
    let value = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let source = value.get_ref().as_table().and_then(|it| it.get("source")?.get_ref().as_str());
    let is_capture = source.is_some_and(|it| data_file::has_such_a_name(it.as_ref()));
    let root =
        Node { file: &File { text, files, folder, is_capture }, key: "the file", value: &value };

    let version =
        root.get("version").ok_or((1, format!("the file needs 'version = {VERSION}'")))?;
    if !(1..=VERSION).contains(&version.whole()?) {
        return Err(version.problem(format!("this refcl reads only versions 1 to {VERSION}")));
    }
    root.allow_keys(&[UNIT_KEYS, LAUNCH_KEYS])?;
    if let Some(reason) = root.get("incomplete") {
        return Err(reason.problem(format!("the launch cannot be replayed: {}", reason.text()?)));
    }
    let mut units = vec![root.unit()?];
    for linked in root.get("link").map(Node::items).unwrap_or_default() {
        linked.allow_keys(&[UNIT_KEYS])?;
        units.push(linked.unit()?);
    }
    let mut device = root.optional("device", Node::device)?;
    if version.whole::<u64>()? == 1 {
        if device.as_deref().is_none_or(|name| name == "default") {
            device = Some("opencl30".into());
        }
        for unit in &mut units {
            unit.options = refcl_frontend::options_of_version_1(&unit.options);
        }
    }
    let entries = |key| -> Result<Vec<Entry>> {
        let members = root.optional(key, Node::members)?.unwrap_or_default();
        members.into_iter().map(Node::entry).collect()
    };
    let line_of = |key| root.get(key).map_or(1, Node::line);
    Ok(Description {
        units,
        device,
        seed: root.optional("seed", Node::whole)?,
        is_capture,
        path: PathBuf::new(),
        kernel: root.optional("kernel", Node::text)?.map(Into::into),
        kernel_line: line_of("kernel"),
        sizes: Sizes {
            global: root.required("global")?.sizes()?,
            local: root.optional("local", Node::sizes)?,
            offset: root.optional("offset", Node::sizes)?,
        },
        sizes_line: root.get("local").map_or_else(|| line_of("global"), Node::line),
        arguments: entries("arguments")?,
        arguments_line: line_of("arguments"),
        buffers: entries("buffers")?,
        variables: entries("variables")?,
    })
}

/// The format's own structure.
impl Node<'_> {
    fn unit(self) -> Result<TranslationUnit> {
        let source = self.required("source")?;
        let mut unit =
            self.file.files.unit(&source.path()?).map_err(|cause| source.problem(cause))?;
        unit.options = self.optional("options", Node::text)?.unwrap_or_default().into();
        for header in self.optional("headers", Node::members)?.unwrap_or_default() {
            let text =
                self.file.files.source(&header.path()?).map_err(|cause| header.problem(cause))?;
            unit.headers.insert(header.key.into(), text);
        }
        for constant in self.optional("constants", Node::members)?.unwrap_or_default() {
            let Some(module) = &mut unit.intermediate else {
                return Err(constant.problem("only SPIR-V has specialisation constants"));
            };
            module.constants.extend([constant.specialisation(&module.bytes)?]);
        }
        Ok(unit)
    }

    /// The number of a specialisation constant, and its bits. A whole number gives them as they are.
    fn specialisation(self, module: &[u8]) -> Result<(u32, u64)> {
        let number = self.key.parse().ok();
        let Some((number, size)) = number.zip(number.and_then(|it| constant_size(module, it)))
        else {
            return Err(
                self.problem(format!("the module has no constant with the SpecId {}", self.key))
            );
        };
        let text = self.number()?;
        let ty = match (self.value.get_ref().is_float(), text.starts_with('-'), size) {
            (true, _, 2) => Arithmetic::Half,
            (true, _, 4) => Arithmetic::Float,
            (true, _, 8) => Arithmetic::Double,
            (_, true, 1) => Arithmetic::Char,
            (_, true, 2) => Arithmetic::Short,
            (_, true, 4) => Arithmetic::Int,
            (_, true, _) => Arithmetic::Long,
            (_, _, 1) => Arithmetic::UChar,
            (_, _, 2) => Arithmetic::UShort,
            (_, _, 4) => Arithmetic::UInt,
            _ => Arithmetic::ULong,
        };
        Ok((number, Number::parse(ty, &text).map_err(|cause| self.problem(cause))?.bits))
    }

    fn device(self) -> Result<String> {
        match self.text()? {
            file if file.contains('.') => Ok(self.path()?.display().to_string()),
            name => Ok(name.into()),
        }
    }

    fn entry(self) -> Result<Entry> {
        let entry = Entry { line: self.line(), name: Some(self.key.into()), ..Entry::default() };
        if self.value.get_ref().as_str() == Some("null") {
            return Ok(Entry { is_null: true, ..entry });
        } else if !self.value.get_ref().is_table() {
            return Ok(Entry { data: self.data()?, ..entry });
        } else if self.has_any(SAMPLER_KEYS) {
            return Ok(Entry { sampler: Some(self.sampler()?), ..entry });
        }
        self.allow_keys(&[DATA_KEYS, MEMORY_KEYS, IMAGE_KEYS])?;
        let length =
            match (self.optional("count", Node::whole)?, self.optional("size", Node::whole)?) {
                (Some(_), Some(_)) => return Err(self.problem("give 'count' or 'size', not both")),
                (count, size) => count.map(Length::Elements).or(size.map(Length::Bytes)),
            };
        let within = match self.optional("at", Node::whole)? {
            Some(offset) => Some((self.required("within")?.text()?.into(), offset)),
            None => self.optional("within", Node::text)?.map(|name| (name.into(), 0)),
        };
        Ok(Entry {
            ty: self
                .optional("type", Node::named)?
                .map_or(ElementType::Declared, ElementType::Given),
            length,
            data: self.data()?,
            within,
            permission: self.optional("access", Node::named)?,
            image: self.has_any(IMAGE_KEYS).then(|| self.image()).transpose()?,
            expected: self.optional("expect", Node::expectation)?,
            tolerance: Tolerance::of_parts(
                self.optional("ulps", Node::whole)?,
                self.optional("absolute", Node::real)?,
                self.optional("relative", Node::real)?,
            ),
            print: match self.optional("print", Node::flag)? {
                None => Print::Summary,
                Some(true) => Print::All,
                Some(false) => Print::Never,
            },
            ..entry
        })
    }

    fn expectation(self) -> Result<Data> {
        if self.value.get_ref().is_table() {
            self.allow_keys(&[DATA_KEYS])?;
        }
        self.data()?.ok_or_else(|| self.problem("'expect' gives no values"))
    }

    /// A path, some numbers, or a table that may have one of the keys that give data.
    fn data(self) -> Result<Option<Data>> {
        match self.value.get_ref() {
            DeValue::String(_) => return Ok(Some(self.array()?)),
            DeValue::Table(_) => {}
            _ => return Ok(Some(Data::Values(self.numbers()?))),
        }
        let mut given = Vec::new();
        for node in self.members()? {
            given.push(match node.key {
                "values" => Data::Values(node.numbers()?),
                "fill" => Data::Fill(node.number()?),
                "file" => node.array()?,
                "range" => {
                    let mut numbers = node.numbers()?;
                    numbers.extend((numbers.len() == 2).then(|| "1".into()));
                    let [start, stop, step] = (numbers.try_into())
                        .map_err(|_| node.expected("[start, stop] or [start, stop, step]"))?;
                    Data::Range { start, stop, step, includes_stop: false }
                }
                "random" => {
                    let bounds = node.numbers()?.try_into();
                    let [low, high] = bounds.map_err(|_| node.expected("[low, high]"))?;
                    Data::Random { low, high, seed: self.required("seed")?.whole()? }
                }
                _ => continue,
            });
        }
        if given.len() > 1 {
            return Err(self.problem("give only one of values, fill, range, random and file"));
        }
        Ok(given.pop())
    }

    fn array(self) -> Result<Data> {
        Ok(Data::File(self.file.files.clone(), self.path()?))
    }

    fn image(self) -> Result<ImageEntry> {
        Ok(ImageEntry {
            format: ImageFormat {
                order: self.required("channels")?.named()?,
                channel_type: self.required("channel_type")?.named()?,
            },
            extent: self.required("extent")?.sizes()?,
            pitch: self.optional("pitch", Node::sizes)?.unwrap_or_default(),
            levels: self.optional("levels", Node::whole)?.unwrap_or(1),
        })
    }

    fn sampler(self) -> Result<Sampler> {
        self.allow_keys(&[SAMPLER_KEYS])?;
        let limit =
            |key, default| Ok(self.optional(key, Node::real)?.map_or(default, |it| it as f32));
        let limits = [limit("lod_min", 0.0)?, limit("lod_max", f32::MAX)?];
        let mip_filter = self.optional("mip_filter", Node::named)?.unwrap_or(Filter::Nearest);
        Ok(Sampler {
            levels: LevelChoice::new(mip_filter, limits),
            normalized: self.optional("normalized", Node::flag)?.unwrap_or(false),
            addressing: self.optional("addressing", Node::named)?.unwrap_or(Addressing::None),
            filter: self.optional("filter", Node::named)?.unwrap_or(Filter::Nearest),
        })
    }
}

/// TOML's structure.
impl<'a> Node<'a> {
    fn line(self) -> usize {
        line_at(self.file.text, self.value.span().start)
    }

    fn problem(self, cause: impl ToString) -> Problem {
        (self.line(), cause.to_string())
    }

    fn expected(self, what: &str) -> Problem {
        self.problem(format!("'{}' must be {what}", self.key))
    }

    fn get(self, key: &'a str) -> Option<Self> {
        Some(Self { key, value: self.value.get_ref().as_table()?.get(key)?, ..self })
    }

    fn has_any(self, keys: &[&'static str]) -> bool {
        keys.iter().any(|key| self.get(key).is_some())
    }

    fn required(self, key: &'a str) -> Result<Self> {
        self.get(key).ok_or_else(|| self.problem(format!("{} needs the key '{key}'", self.key)))
    }

    fn optional<T>(self, key: &'a str, read: impl Fn(Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    fn members(self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(table.iter().map(|(key, value)| Self { key: key.get_ref(), value, ..self }).collect())
    }

    fn allow_keys(self, groups: &[&[&str]]) -> Result<()> {
        let known = groups.concat();
        match self.members()?.into_iter().find(|member| !known.contains(&member.key)) {
            None => Ok(()),
            Some(member) => Err(member.problem(format!(
                "unknown key '{}'; the keys here are {}",
                member.key,
                known.join(", ")
            ))),
        }
    }

    /// The values in an array and in the arrays inside it, or else the value itself.
    fn items(self) -> Vec<Self> {
        let (mut items, mut pending) = (Vec::new(), vec![self.value]);
        while let Some(value) = pending.pop() {
            match value.get_ref().as_array() {
                Some(array) => pending.extend(array.iter().rev()),
                None => items.push(Self { value, ..self }),
            }
        }
        items
    }

    fn text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    fn path(self) -> Result<PathBuf> {
        let path = self.file.folder.join(self.text()?);
        let is_recorded = self.file.is_capture && data_file::has_such_a_name(&path);
        // If the file cannot be read, whatever needs it says so.
        if is_recorded && !data_file::is_as_named(self.file.files, &path).unwrap_or(true) {
            return Err(self.problem(format!(
                "{} has changed since it was captured; capture again, or to run with the change, \
                 give the file another name and write that here",
                path.display()
            )));
        }
        Ok(path)
    }

    fn named<T: Named>(self) -> Result<T> {
        T::from_word(self.text()?).map_err(|cause| self.problem(cause))
    }

    fn flag(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    fn whole<T: TryFrom<u64>>(self) -> Result<T> {
        let integer = self.value.get_ref().as_integer();
        let number = integer.and_then(|it| u64::from_str_radix(it.as_str(), it.radix()).ok());
        let number = number.ok_or_else(|| self.expected("a whole number"))?;
        number
            .try_into()
            .map_err(|_| self.problem(format!("{number} is too large for '{}'", self.key)))
    }

    fn real(self) -> Result<f64> {
        let real = self.number()?.parse().ok().filter(|&real| real >= 0.0);
        real.ok_or_else(|| self.expected("a number that is not negative"))
    }

    fn sizes(self) -> Result<Vec<usize>> {
        match self.items() {
            items if (1..=3).contains(&items.len()) => items.into_iter().map(Self::whole).collect(),
            _ => Err(self.expected("one, two or three sizes")),
        }
    }

    fn number(self) -> Result<String> {
        match self.value.get_ref() {
            DeValue::Integer(it) if it.radix() == 10 => Ok(it.as_str().into()),
            DeValue::Integer(_) => Ok(format!("{:#x}", self.whole::<u64>()?)),
            DeValue::Float(it) => Ok(it.as_str().into()),
            DeValue::Boolean(it) => Ok(u8::from(*it).to_string()),
            other => {
                Err(self.problem(format!("expected a number, but found a {}", other.type_str())))
            }
        }
    }

    fn numbers(self) -> Result<Vec<String>> {
        self.items().into_iter().map(Self::number).collect()
    }
}
