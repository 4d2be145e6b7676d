//! Steps that deal with variables, result rows, other jobs and the world outside.

mod effects;
mod executors;
mod results;
mod system;
mod variables;
mod web;

use super::Converter;

pub const FAMILY: &[&[Converter]] = &[
    variables::CONVERTERS,
    system::CONVERTERS,
    results::CONVERTERS,
    executors::CONVERTERS,
    effects::CONVERTERS,
    web::CONVERTERS,
];
