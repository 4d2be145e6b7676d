//! Python source: expressions that know their precedence, indented lines, safe names, and Ruff's layout.

mod code;
mod imports;
mod layout;
mod names;

pub use code::{Lines, Prec, Py};
pub use imports::{Imports, mentions};
pub use layout::formatted;
pub use names::{Namer, snake};

pub const LINE_LENGTH: u16 = 120;
