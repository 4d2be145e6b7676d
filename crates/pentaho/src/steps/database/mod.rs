//! Steps: database.

use super::Converter;

pub const FAMILY: &[&[Converter]] = &[];
