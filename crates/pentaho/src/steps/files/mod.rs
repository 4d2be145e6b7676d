//! Steps that read and write files and documents.

mod cells;
mod composing;
mod documents;
mod forms;
mod listing;
mod log;
mod sheets;
mod targets;
mod text_input;
mod text_output;

use super::Converter;

pub use self::forms::modules;

pub const FAMILY: &[&[Converter]] = &[
    text_input::CONVERTERS,
    text_output::CONVERTERS,
    listing::CONVERTERS,
    documents::CONVERTERS,
    sheets::CONVERTERS,
    composing::CONVERTERS,
    log::CONVERTERS,
];
