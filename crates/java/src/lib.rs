//! A typed compiler from Java to the IR.
//!
//! It takes the Java that people write into ETL tools: expressions, blocks of statements, and classes of static
//! methods. What it does not know it refuses by name, with a [`Gap`](decant_ir::Gap).

mod ast;
mod classes;
mod compiler;
mod format;
mod masks;
mod methods;
mod operators;
mod parse;
mod statements;
mod statics;
mod types;

pub use classes::{Classes, Trust};
pub use compiler::{Compiler, Host, Outcome, Place};
pub use masks::check_date_mask;
pub use parse::unescaped;
pub use types::{JType, Primitive, Typed};

pub type Result<T> = std::result::Result<T, decant_ir::Gap>;

/// Valid Java, but not Java that decant translates.
fn unsupported(what: impl std::fmt::Display) -> decant_ir::Gap {
    decant_ir::Gap::new("java-unsupported", format!("Its Java uses {what}, which is not translated."))
}

/// Not Java that would compile.
fn invalid(why: impl std::fmt::Display) -> decant_ir::Gap {
    decant_ir::Gap::new("java-invalid", format!("Its Java does not compile: {why}."))
}
