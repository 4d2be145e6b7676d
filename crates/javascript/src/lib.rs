//! A compiler from JavaScript, as the Rhino engine runs it, to the IR.
//!
//! It follows the script statement by statement and knows, at each point, which kinds of value a variable can hold.
//! Each kind has an expression of its own, so every coercion is decided here and the result needs no dynamic type.
//! What it does not know it refuses by name, with a [`Gap`](decant_ir::Gap).

mod ast;
mod calendars;
mod compiler;
mod dates;
mod globals;
mod java;
mod json;
pub mod library;
mod loops;
mod methods;
mod objects;
mod operators;
mod parse;
mod regexes;
mod scope;
mod statements;
pub mod terms;
mod value;

pub use ast::Program;
pub use compiler::{Compiler, Host, Js};
pub use parse::program;
pub use value::{Kind, Value};

pub type Result<T> = std::result::Result<T, decant_ir::Gap>;

/// Valid JavaScript, but not JavaScript that decant translates.
pub fn unsupported(what: impl std::fmt::Display) -> decant_ir::Gap {
    decant_ir::Gap::new("javascript-unsupported", format!("Its JavaScript uses {what}, which is not translated."))
}

/// JavaScript that fails whatever the row.
pub fn invalid(why: impl std::fmt::Display) -> decant_ir::Gap {
    decant_ir::Gap::new("javascript-invalid", format!("Its JavaScript cannot run: {why}."))
}
