//! Files as they travel between the page and the module.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use refcl_course::Folder;
use refcl_launch::Files;
use serde::{Deserialize, Serialize};

/// By their paths within a folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents(BTreeMap<String, Content>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Binary { base64: Bytes },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Bytes(Vec<u8>);

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl FromIterator<(String, Vec<u8>)> for Contents {
    fn from_iter<T: IntoIterator<Item = (String, Vec<u8>)>>(files: T) -> Self {
        let content = |bytes| match String::from_utf8(bytes) {
            Ok(text) => Content::Text(text),
            Err(not_text) => Content::Binary { base64: Bytes(not_text.into_bytes()) },
        };
        Self(files.into_iter().map(|(path, bytes)| (path, content(bytes))).collect())
    }
}

impl Contents {
    fn bytes(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(path, content)| match content {
            Content::Text(text) => (path.as_str(), text.as_bytes()),
            Content::Binary { base64 } => (path.as_str(), &base64.0[..]),
        })
    }

    pub fn to_files(&self) -> Files {
        Files::in_memory(self.bytes())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedFolder {
    pub name: String,
    pub files: Contents,
}

impl NamedFolder {
    pub fn to_folder(&self) -> Folder {
        Folder::in_memory(&self.name, self.files.bytes())
    }
}
