//! Steps that pass rows and the outcome of a transformation to its job.

use decant_ir::{Comparison, Expr, Failure, FailureKind, OpKind, Stmt, Type};

use crate::Result;
use crate::jobs::results::{self, RESULT};
use crate::meta::{Meta, type_named};
use crate::rows::{Field, same_name};
use crate::step::Step;
use crate::steps::Converter;

pub const CONVERTERS: &[Converter] = &[
    Converter { kinds: &["RowsToResult"], convert: keep, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["RowsFromResult"],
        convert: take,
        cosmetic: &["length", "precision"],
        doc: "The fields are those of the step that makes the rows, which is traced through the jobs of the export.",
    },
    Converter {
        kinds: &["FilesToResult"],
        convert: |step| step.give(step.input()?),
        cosmetic: &["filename_field", "file_type"],
        doc: "Passes its rows on. No converted step or entry reads the result files.",
    },
    Converter {
        kinds: &["Abort"],
        convert: abort,
        cosmetic: &["always_log_rows", "abort_with_error"],
        doc: "The transformation fails when its rows are through, rather than at the row that is too many.",
    },
];

fn keep(step: &Step<'_>) -> Result<()> {
    let rows = step.input()?;
    let is_first = !step
        .reading
        .flow
        .borrow()
        .ops
        .iter()
        .any(|op| matches!(&op.kind, OpKind::Store { name, .. } if **name == *RESULT));
    step.emit(OpKind::Store { name: RESULT.into(), replace: is_first }, &[&rows], &[]);
    step.give(rows)
}

/// The fields of a grid. The rows have the types that they were stored with, of which the grid is only a hint.
pub(super) fn declared_fields(step: &Step<'_>, path: &str) -> Result<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    for line in step.all(path) {
        let (name, hint) = (line.get("name"), type_named(line.get("type"))?);
        if !name.is_empty() && !fields.iter().any(|own| same_name(&own.column.name, name)) {
            let mut field = step.new_field(name, Type::Unknown, Meta::default());
            field.meta.source = Some(field.column.id);
            hint.into_iter().for_each(|ty| step.expects(&field.value(), ty));
            fields.push(field);
        }
    }
    Ok(fields)
}

fn take(step: &Step<'_>) -> Result<()> {
    step.give(results::incoming(step, declared_fields(step, "fields/field")?))
}

fn abort(step: &Step<'_>) -> Result<()> {
    let rows = step.input()?;
    let (most, message) = (step.whole_number(step.get("row_threshold"), -1), step.given("message"));
    let fails =
        step.given("abort_option").map_or(step.flag_or("abort_with_error", true), |how| how == "ABORT_WITH_ERROR");
    let key = format!("{} rows", step.name);
    step.emit(OpKind::Count { key: key.as_str().into() }, &[&rows], &[]);
    let count = Expr::global(Expr::text(key), Type::Int64).or_else(crate::convert::integer(0));
    let floor = crate::convert::integer(0);
    let most = Expr::choose(most.clone().compare(Comparison::Gt, floor.clone()), most, floor);
    let message = step.expanded(message.unwrap_or("too many rows have reached this step"));
    let stop = if fails {
        Stmt::Fail(Failure { origin: step.name.clone(), message, kind: FailureKind::Abort(Expr::int(1)) })
    } else {
        let risk = "The original stops, without an error, wherever its steps then are. Here they all finish.";
        step.review("abort-finishes", risk);
        Stmt::action(decant_ir::ActionKind::Log, [message], None)
    };
    step.after([Stmt::when(count.compare(Comparison::Gt, most), vec![stop])]);
    step.give(rows)
}
