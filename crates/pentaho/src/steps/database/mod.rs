//! Steps that read and write databases.

mod commands;
mod connection;
mod dimension;
mod input;
mod lookup;
mod output;
mod table;

use super::Converter;

pub use commands::script;
pub use connection::{Login, connection};
pub use input::sequence;
pub use table::Table;

pub const FAMILY: &[&[Converter]] =
    &[input::CONVERTERS, output::CONVERTERS, lookup::CONVERTERS, dimension::CONVERTERS, commands::CONVERTERS];
