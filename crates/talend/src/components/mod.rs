//! The converters, a file for each component or small family.

mod aggregate;
mod catchers;
mod clocks;
mod columns;
mod context_load;
mod convert_type;
mod database;
mod fields;
mod file_input;
mod file_output;
mod file_tools;
mod filter;
mod fixed_flow;
mod hash;
mod java;
mod join;
mod json_input;
mod log_row;
mod loops;
mod map;
mod normalize;
mod order;
mod replace;
mod run_job;
mod schema_check;

pub use catchers::catchers;
pub use context_load::job_settings;
pub use loops::gather_iteration;
pub use map::mapping_shown;

use crate::Result;
use crate::step::Step;

/// How a component takes part in a job.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It can start a subjob.
    Starts,
    /// It only runs when rows reach it.
    Rows,
    /// It runs for each message that it catches.
    Catcher,
}

pub struct Converter {
    pub name: &'static str,
    pub role: Role,
    pub convert: fn(&mut Step<'_, '_>) -> Result<()>,
    /// What is converted and what is not, for the support matrix.
    pub doc: &'static str,
}

const FAMILIES: [&[Converter]; 24] = [
    aggregate::CONVERTERS,
    catchers::CONVERTERS,
    clocks::CONVERTERS,
    columns::CONVERTERS,
    context_load::CONVERTERS,
    convert_type::CONVERTERS,
    database::CONVERTERS,
    file_input::CONVERTERS,
    file_output::CONVERTERS,
    file_tools::CONVERTERS,
    filter::CONVERTERS,
    fixed_flow::CONVERTERS,
    hash::CONVERTERS,
    java::CONVERTERS,
    join::CONVERTERS,
    json_input::CONVERTERS,
    log_row::CONVERTERS,
    loops::CONVERTERS,
    map::CONVERTERS,
    normalize::CONVERTERS,
    order::CONVERTERS,
    replace::CONVERTERS,
    run_job::CONVERTERS,
    schema_check::CONVERTERS,
];

pub fn converter(kind: &str) -> Option<&'static Converter> {
    let kind = database::family(kind).map_or(kind, |(_, general)| general);
    FAMILIES.into_iter().flatten().find(|converter| converter.name == kind)
}

/// Each component that has a converter, with what that covers.
pub fn support_matrix() -> Vec<(&'static str, &'static str)> {
    let mut all: Vec<_> = FAMILIES.into_iter().flatten().map(|converter| (converter.name, converter.doc)).collect();
    all.sort_unstable();
    all
}
