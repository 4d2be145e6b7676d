//! The intermediate representation: what a job means, whichever tool it came from.
//!
//! A [`Job`] is a graph of tasks, which hold statements. One kind of statement is a [`Flow`], a graph of operators
//! over rows. Both levels use the same [`Expr`]. Readers build these, writers print them, and neither knows the other.

mod column;
mod component;
mod database;
pub mod effects;
mod endpoints;
mod expr;
mod flow;
mod function;
mod job;
pub mod passes;
mod prim;
mod print;
mod print_op;
mod script;
mod simplify;
mod stmt;
mod text;
mod types;
pub mod verify;

pub use column::{Col, Ids};
pub use component::{Component, Gap, Review, Status};
pub use database::*;
pub use endpoints::*;
pub use expr::{Expr, Node, Variable};
pub use flow::*;
pub use function::{Function, Module};
pub use job::*;
pub use prim::{Arith, Comparison, MathFunction, Prim};
pub use script::Script;
pub use stmt::*;
pub use text::*;
pub use types::{Type, Value};

/// A name from the export. Cheap to copy.
pub type Name = std::sync::Arc<str>;
