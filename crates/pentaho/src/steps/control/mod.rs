//! Steps: control.

use super::Converter;

pub const FAMILY: &[&[Converter]] = &[];
