//! What every reader needs: the files of an export, XML with line numbers, and the redactor.

pub mod canvas;
pub mod outline;
mod properties;
mod redact;
pub mod xml;

use std::fmt;
use std::sync::Arc;

use decant_ir::{Job, JobHeader, Module, Name};

pub use properties::properties;
pub use redact::{Redactor, is_secret_name};

/// The bytes of a file, fetched when they are needed. The command line supplies them, as it alone does I/O.
pub trait Content: Send + Sync {
    /// At most the first `limit` bytes.
    fn read(&self, limit: u64) -> std::io::Result<Vec<u8>>;
}

impl Content for Vec<u8> {
    fn read(&self, limit: u64) -> std::io::Result<Vec<u8>> {
        Ok(self.iter().copied().take(usize::try_from(limit).unwrap_or(usize::MAX)).collect())
    }
}

/// No job comes near this size; a file that does is refused before it can exhaust the memory.
const LARGEST_FILE: u64 = 1 << 30;

/// Enough of a file to hold its root element, after a declaration and a licence comment.
const HEAD: u64 = 4096;

/// A file of an export, however deep in folders and zips it lay.
pub struct SourceFile {
    /// Which of the exports on the command line holds it.
    pub export: usize,
    /// The path inside that export, with forward slashes.
    pub path: Name,
    /// The local name of its root element, if it starts as XML does.
    pub root: Option<String>,
    pub is_zip: bool,
    content: Box<dyn Content>,
}

impl SourceFile {
    pub fn new(export: usize, path: Name, content: Box<dyn Content>) -> Result<SourceFile, Problem> {
        let head = content.read(HEAD).map_err(|error| Problem::new(&path, error))?;
        Ok(SourceFile {
            export,
            path,
            root: xml::root_name(&xml::decode(&head)),
            is_zip: head.starts_with(b"PK\x03\x04"),
            content,
        })
    }

    pub fn has_root(&self, name: &str) -> bool {
        self.root.as_deref() == Some(name)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
    }

    /// The path without its extension.
    pub fn stem(&self) -> &str {
        let extension = self.name().rfind('.').map_or(0, |dot| self.name().len() - dot);
        &self.path[..self.path.len() - extension]
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Problem> {
        match self.content.read(LARGEST_FILE) {
            Ok(bytes) if bytes.len() as u64 == LARGEST_FILE => Err(Problem::new(&self.path, "larger than 1 GiB")),
            read => read.map_err(|error| Problem::new(&self.path, error)),
        }
    }

    pub fn text(&self) -> Result<String, Problem> {
        Ok(xml::decode(&self.bytes()?).into_owned())
    }

    /// Parses the file and hands its root element to `read`.
    pub fn xml<T>(&self, read: impl FnOnce(&xml::Element<'_>) -> T) -> Result<T, Problem> {
        self.parsed(&xml::decode(&self.bytes()?)).map(|root| read(&root))
    }

    /// For documents that refer to one another: the tree is kept until the process ends, so that none is parsed twice.
    pub fn kept_xml(&self) -> Result<&'static xml::Element<'static>, Problem> {
        Ok(Box::leak(Box::new(self.parsed(self.text()?.leak())?)))
    }

    fn parsed<'a>(&self, text: &'a str) -> Result<xml::Element<'a>, Problem> {
        xml::parse(text).map_err(|error| Problem { line: Some(error.line), ..Problem::new(&self.path, error) })
    }
}

/// Why a file could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: Name,
    pub line: Option<u32>,
    pub message: String,
}

impl Problem {
    pub fn new(file: &str, cause: impl fmt::Display) -> Problem {
        Problem { file: file.into(), line: None, message: Redactor::default().redact(&cause.to_string()) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}: {}", self.file, self.message),
            None => write!(out, "{}: {}", self.file, self.message),
        }
    }
}

/// Reads one job. Jobs are read in parallel, each only once.
pub type JobReader<'a> = Box<dyn Fn() -> Result<Job, Problem> + Send + Sync + 'a>;

/// What a reader found among the files of the exports.
#[derive(Default)]
pub struct Found<'a> {
    pub jobs: Vec<(JobHeader, JobReader<'a>)>,
    /// The function libraries that the jobs may call.
    pub modules: Vec<Arc<Module>>,
    pub problems: Vec<Problem>,
}
