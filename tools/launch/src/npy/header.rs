//! The header of a `.npy` file, which is a Python dictionary. `npyz` cannot read it for us, as it
//! refuses fields that have titles, and PyOpenCL's vectors have them.

use py_literal::Value;

pub const MAX_HEADER_BYTES: usize = 1 << 16;
/// The time that parsing a header takes doubles with each level of brackets.
const MAX_HEADER_DEPTH: i32 = 12;

pub struct Header {
    pub item: ItemType,
    pub shape: Vec<usize>,
    pub is_fortran_order: bool,
}

/// A `dtype`.
pub enum ItemType {
    /// `name` is such as `<f4`: the byte order, the kind and the size.
    Plain { name: String, size: usize },
    /// Each field starts where the one before ends. Padding is a field with no name.
    Record { fields: Vec<Field>, size: usize },
}

pub struct Field {
    pub name: String,
    pub ty: ItemType,
    /// The number of items, which is 1 unless it is a sub-array.
    pub count: usize,
}

impl Header {
    /// Also gives the bytes that follow the header.
    pub fn split(file: &[u8]) -> Result<(Self, &[u8]), String> {
        let (length, rest) = match file.strip_prefix(b"\x93NUMPY") {
            Some([1, _, a, b, rest @ ..]) => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
            Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
            _ => return Err("not a .npy file".into()),
        };
        let (text, data) = rest.split_at_checked(length as usize).ok_or("its header is cut off")?;
        Ok((Self::parse(text)?, data))
    }

    pub fn parse(text: &[u8]) -> Result<Self, String> {
        check_limits(text)?;
        let dictionary = String::from_utf8_lossy(text).trim_end().parse::<Value>().ok();
        let header = dictionary.as_ref().and_then(Self::of);
        Ok(header.ok_or("its header does not describe an array of numbers or of records")?)
    }

    fn of(dictionary: &Value) -> Option<Self> {
        let entries = dictionary.as_dict()?;
        let get = |key: &str| {
            Some(&entries.iter().find(|it| it.0.as_string().is_some_and(|it| it == key))?.1)
        };
        Some(Self {
            item: ItemType::of(get("descr")?)?,
            shape: extents(get("shape")?)?,
            is_fortran_order: get("fortran_order")?.as_boolean()?,
        })
    }
}

impl ItemType {
    fn of(description: &Value) -> Option<Self> {
        if let Value::String(name) = description {
            let size = name.parse::<npyz::TypeStr>().ok()?.num_bytes()?;
            return Some(Self::Plain { name: name.clone(), size });
        }
        let fields = description.as_list()?.iter().map(Field::of).collect::<Option<Vec<_>>>()?;
        let size = (fields.iter())
            .try_fold(0usize, |size, it| size.checked_add(it.count.checked_mul(it.ty.size())?))?;
        Some(Self::Record { fields, size })
    }

    pub fn size(&self) -> usize {
        match *self {
            Self::Plain { size, .. } | Self::Record { size, .. } => size,
        }
    }
}

impl Field {
    /// From `(name, type)` or `(name, type, shape)`, where `name` may be `(title, name)`.
    fn of(description: &Value) -> Option<Self> {
        let (name, ty, shape) = match &description.as_tuple()?[..] {
            [name, ty] => (name, ty, Vec::new()),
            [name, ty, shape] => (name, ty, extents(shape)?),
            _ => return None,
        };
        let name = name.as_tuple().map_or(Some(name), |titled| titled.last())?.as_string()?.clone();
        let count = shape.into_iter().try_fold(1, usize::checked_mul)?;
        Some(Self { name, ty: ItemType::of(ty)?, count })
    }
}

fn extents(shape: &Value) -> Option<Vec<usize>> {
    let extents = shape.as_tuple().or(shape.as_list())?;
    extents.iter().map(|extent| extent.as_integer()?.try_into().ok()).collect()
}

fn check_limits(text: &[u8]) -> Result<(), String> {
    let mut depth = 0;
    let is_deep = text.iter().any(|byte| {
        depth += i32::from(b"([{".contains(byte)) - i32::from(depth > 0 && b")]}".contains(byte));
        depth > MAX_HEADER_DEPTH
    });
    if is_deep || text.len() > MAX_HEADER_BYTES {
        return Err(format!(
            "its header is over the limit of {MAX_HEADER_BYTES} bytes or {MAX_HEADER_DEPTH} levels"
        ));
    }
    Ok(())
}
