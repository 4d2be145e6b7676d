//! Steps: files.

use std::sync::Arc;

use decant_ir::Module;

use super::Converter;

pub const FAMILY: &[&[Converter]] = &[];

pub fn modules() -> Vec<Arc<Module>> {
    Vec::new()
}
