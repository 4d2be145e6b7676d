//! The converters of steps, in families.

mod calculator;
pub mod code;
mod constants;
pub mod control;
pub mod database;
pub mod files;
mod group;
mod injection;
mod joins;
mod mapping;
mod mongo;
mod order;
mod reshape;
mod route;
mod select;
mod strings;
pub mod switches;
mod validator;
mod values;

use std::sync::Arc;

use decant_ir::Module;

use crate::Result;
use crate::step::Step;

pub struct Converter {
    /// The types of step that it takes.
    pub kinds: &'static [&'static str],
    pub convert: fn(&Step<'_>) -> Result<()>,
    /// The settings that have no bearing on the rows, wherever in the step they stand.
    pub cosmetic: &'static [&'static str],
    /// Its limits, for the table of steps.
    pub doc: &'static str,
}

/// Each family lists the converters of its files.
const FAMILIES: &[&[&[Converter]]] = &[
    &[
        calculator::CONVERTERS,
        constants::CONVERTERS,
        group::CONVERTERS,
        injection::CONVERTERS,
        joins::CONVERTERS,
        mapping::CONVERTERS,
        mongo::CONVERTERS,
        order::CONVERTERS,
        reshape::CONVERTERS,
        route::CONVERTERS,
        select::CONVERTERS,
        strings::CONVERTERS,
        validator::CONVERTERS,
        values::CONVERTERS,
    ],
    files::FAMILY,
    database::FAMILY,
    code::FAMILY,
    control::FAMILY,
];

fn all() -> impl Iterator<Item = &'static Converter> {
    FAMILIES.iter().copied().flatten().copied().flatten()
}

pub fn converter(kind: &str) -> Option<&'static Converter> {
    all().find(|converter| converter.kinds.contains(&kind))
}

/// The function libraries that the families have of their own.
pub fn modules() -> Vec<Arc<Module>> {
    [code::modules(), files::modules()].concat()
}

/// The tables of steps and of job entries, in Markdown.
pub fn support_matrix() -> String {
    let table = |title: &str, mut rows: Vec<(&[&str], &str)>| {
        rows.sort_by_key(|(kinds, _)| kinds[0].to_lowercase());
        let rows: String = rows.iter().map(|(kinds, doc)| format!("| {} | {doc} |\n", kinds.join(", "))).collect();
        format!("| {title} | Notes and limits |\n|---|---|\n{rows}")
    };
    table("Step", all().map(|converter| (converter.kinds, converter.doc)).collect())
        + "\n"
        + &table("Job entry", crate::jobs::documented())
}
