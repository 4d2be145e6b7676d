//! Write to Log.

use decant_ir::{Field, Log, LogStyle, OpKind};

use crate::Result;
use crate::step::Step;
use crate::steps::Converter;

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["WriteToLog"],
    convert: log,
    cosmetic: &[],
    doc: "Writes to the job's log, without masks. Levels finer than Basic write nothing.",
}];

fn log(step: &Step<'_>) -> Result<()> {
    let mut rows = step.input()?;
    let named = step.all("fields/field").into_iter().map(|field| step.field(&mut rows, field.get("name")));
    let mut fields = named.collect::<Result<Vec<_>>>()?;
    if fields.is_empty() && rows.open.is_none() {
        fields.clone_from(&rows.fields);
    }
    let fields = fields.into_iter().map(|field| Field::new(field.column)).collect();
    let count = step.number("limitRowsNumber").and_then(|count| u32::try_from(count).ok()).unwrap_or(5);
    let style = LogStyle::Entries {
        message: step.expand("logmessage"),
        show_names: step.flag("displayHeader"),
        limit: step.flag("limitRows").then_some(count.max(1)),
    };
    if ["log_level_basic", "log_level_minimal", "log_level_error"].contains(&step.get("loglevel")) {
        step.emit(OpKind::Log(Log { fields, style }), &[&rows], &[]);
    }
    step.give(rows)
}
