//! Python source: expressions that know their precedence, indented lines, safe names, and Ruff's layout.

mod code;
mod imports;
mod names;

pub use code::{Lines, Prec, Py};
pub use imports::{Imports, mentions};
pub use names::{Namer, snake};

/// Lays the source out as `ruff format` does, which also proves that it parses.
pub fn formatted(source: &str) -> Result<String, String> {
    let width = LINE_LENGTH.try_into().map_err(|_| "the line length is out of range")?;
    let options = ruff_python_formatter::PyFormatOptions::default().with_line_width(width);
    match ruff_python_formatter::format_module_source(source, options) {
        Ok(printed) => Ok(printed.into_code()),
        Err(error) => Err(format!("the generated Python is not valid: {error}")),
    }
}

pub const LINE_LENGTH: u16 = 120;
