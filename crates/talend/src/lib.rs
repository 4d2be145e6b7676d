//! Reads Talend exports into the IR.
//!
//! Talend generates Java from a job, so "the same rows" means what that Java would do. [`project`] finds the jobs,
//! [`subjobs`] turns their triggers and loops into tasks, and each file in [`components`] converts one family of
//! components.

mod components;
mod context;
mod lowering;
mod model;
mod project;
mod rows;
mod scope;
mod settings;
mod step;
mod subjobs;

use std::sync::{Arc, LazyLock};

use decant_ir::Gap;
use decant_java::{Classes, Trust};
use decant_source::canvas::unsupported;

pub use components::support_matrix;
pub use project::find;

type Result<T> = std::result::Result<T, Gap>;

/// Talend's system routines, defined on top of the primitives.
static LIBRARY: LazyLock<Arc<Classes>> = LazyLock::new(|| {
    let sources =
        [include_str!("library/dates.java"), include_str!("library/numbers.java"), include_str!("library/text.java")];
    Arc::new(Classes::compile(&sources, Trust::Library, None, |class| class.into()))
});

/// Talend itself could not have built or run this.
fn invalid(why: impl std::fmt::Display) -> Gap {
    Gap::new("source-invalid", format!("Talend would not run it as it is: {why}."))
}
