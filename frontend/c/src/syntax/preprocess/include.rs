//! Finding, opening and reading files.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::directive::Conditional;
use super::{MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES, Preprocessor};
use crate::Source;
use crate::source::Location;
use crate::syntax::Fatal;
use crate::syntax::lexer::{self, Lexer, Token, TokenKind};

pub struct OpenFile {
    path: PathBuf,
    lexer: Lexer,
    upcoming: Option<Token>,
    pub conditionals: Vec<Conditional>,
}

pub enum Header<'a> {
    Embedded(Source<'a>),
    OnDisk(PathBuf),
}

impl<'a> Preprocessor<'a> {
    pub(super) fn open(&mut self, source: Source, from: Option<Location>) -> Result<(), Fatal> {
        let sources = &mut self.tables.sources;
        if sources.size() as usize + source.bytes.len() > MAX_SOURCE_BYTES {
            sources.add_file(source.name, "".into(), from);
            return Err(self.too_large(from.unwrap_or_default()));
        }
        let text = lexer::decode(source.bytes);
        let mut lexer = Lexer::new(&text, sources.size());
        sources.add_file(source.name, text.into(), from);
        let upcoming = lexer.next(&mut self.tables.names);
        self.files.push(OpenFile {
            path: source.name.into(),
            lexer,
            upcoming,
            conditionals: vec![],
        });
        Ok(())
    }

    pub(super) fn peek_in_file(&self) -> Option<Token> {
        self.files.last()?.upcoming
    }

    /// The next token of the innermost file, with no regard to directives.
    pub(super) fn next_in_file(&mut self) -> Result<Option<Token>, Fatal> {
        let Some(file) = self.files.last_mut() else { return Ok(None) };
        match std::mem::replace(&mut file.upcoming, file.lexer.next(&mut self.tables.names)) {
            Some(Token { kind: TokenKind::UnclosedComment, location, .. }) => {
                Err(self.tables.fatal(location, "the comment is never closed with '*/'"))
            }
            token => Ok(token),
        }
    }

    pub(super) fn include(&mut self, directive: Token, line: Vec<Token>) -> Result<(), Fatal> {
        let location = line.first().unwrap_or(&directive).location;
        let operand = location.to(line.last().unwrap_or(&directive).location);
        let Some(name) = self.header_name(line)? else {
            return Err(self
                .tables
                .fatal(location, "expected \"FILE\" or <FILE> after '#include'"));
        };
        if self.tables.sources.is_in_prelude(location) {
            // A capture saves the prelude's text, which must be all of it.
            return Err(self.tables.fatal(location, "a prelude cannot include a file"));
        }
        if self.files.len() > MAX_INCLUDE_DEPTH {
            let message = format!("'#include' nests deeper than the limit of {MAX_INCLUDE_DEPTH}");
            return Err(self.tables.fatal(location, message));
        }
        let Some(header) = self.find_header(&name) else {
            return Err(self.tables.fatal(location, format!("'{name}' file not found")));
        };
        let file = identity(match &header {
            Header::Embedded(source) => source.name.as_ref(),
            Header::OnDisk(path) => path,
        });
        let inclusion =
            (!self.included_once.contains(&file)).then(|| self.tables.sources.inclusion_count());
        match header {
            _ if inclusion.is_none() => {}
            Header::Embedded(source) => self.open(source, Some(location))?,
            Header::OnDisk(path) => {
                let bytes = read_bounded(&path).map_err(|error| {
                    self.tables.fatal(location, format!("cannot read '{name}': {error}"))
                })?;
                self.open(Source { name: &path.to_string_lossy(), bytes: &bytes }, Some(location))?;
            }
        }
        self.tables.sources.includes.note_include(name, operand, file, inclusion);
        Ok(())
    }

    /// The answer of `__has_include`.
    pub(super) fn has_header(&mut self, name: String) -> bool {
        let is_found = self.find_header(&name).is_some();
        self.tables.sources.includes.note_question(name, is_found);
        is_found
    }

    /// The name that `"name"` or `<name>` gives, or a macro that expands to one of them.
    pub(super) fn header_name(&mut self, mut tokens: Vec<Token>) -> Result<Option<String>, Fatal> {
        if tokens.first().is_some_and(|first| first.kind == TokenKind::Identifier) {
            tokens = self.expand_all(tokens)?;
        }
        let close = tokens.iter().position(|token| token.kind == TokenKind::Greater);
        Ok(match (tokens.first().map(|first| first.kind), close) {
            (Some(TokenKind::String), _) => Some(self.spelling(tokens[0]).trim_matches('"').into()),
            (Some(TokenKind::Less), Some(close)) => Some(self.spell(&tokens[1..close])?),
            _ => None,
        })
    }

    /// Looks among the embedded headers, beside the including file, in the `-I` folders, and in
    /// the current folder.
    fn find_header(&self, name: &str) -> Option<Header<'a>> {
        let beside = self.files.last()?.path.parent().unwrap_or(Path::new("")).join(name);
        let embedded = |path: &Path| {
            let path = normalize(path);
            self.environment.headers.iter().find(|header| normalize(header.name.as_ref()) == path)
        };
        if let Some(&header) = embedded(&beside).or_else(|| embedded(name.as_ref())) {
            return Some(Header::Embedded(header));
        }
        if self.environment.options.embedded_headers_only {
            return None;
        }
        let in_folders = self.environment.options.include_folders.iter().map(|it| it.join(name));
        let mut candidates = [beside].into_iter().chain(in_folders).chain([name.into()]);
        // Only plain files: reading a pipe or a device might never end.
        candidates.find(|path| path.is_file()).map(Header::OnDisk)
    }

    pub(super) fn include_this_file_once(&mut self) {
        self.included_once.extend(self.files.last().map(|file| identity(&file.path)));
    }
}

fn read_bounded(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What all the names of one file have in common. An embedded header has only its name.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// Resolves `.` and `..` in the name of an embedded header, which has no folders to ask.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
