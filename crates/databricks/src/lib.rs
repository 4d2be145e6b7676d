//! Writes the IR as a Databricks project: a bundle, a Python package with a module for each job, and notebooks.

mod databases;
mod fields;
mod flow;
mod job;
mod library;
mod project;
mod python;
mod spell;
mod statements;

pub use databases::{Database, DatabaseSettings, Databases, Placement, uses as database_uses};
pub use job::WrittenJob;
pub use project::{ADDED_JOBS, Project, Settings, Workflows};

/// A file of the generated project.
#[derive(Debug)]
pub struct OutputFile {
    /// From the project's root, with forward slashes.
    pub path: String,
    pub text: String,
}

impl OutputFile {
    fn new(path: impl Into<String>, text: impl Into<String>) -> OutputFile {
        OutputFile { path: path.into(), text: text.into() }
    }
}
