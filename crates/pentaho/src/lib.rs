//! Reads Pentaho Data Integration (Kettle) exports into the IR.

mod condition;
mod convert;
mod jobs;
mod library;
mod meta;
mod project;
mod reading;
mod rows;
mod settings;
mod step;
mod steps;
mod transformation;

use decant_ir::Gap;
use decant_source::canvas::unsupported;

pub use project::find;
pub use steps::support_matrix;

type Result<T> = std::result::Result<T, Gap>;

/// Kettle itself would fail on this.
fn invalid(why: impl std::fmt::Display) -> Gap {
    Gap::new("source-invalid", format!("Kettle would not run it as it is: {why}."))
}
