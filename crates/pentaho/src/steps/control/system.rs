//! The step that gives the time, the arguments and other facts about the run.

use decant_ir::{Arith, Expr, Prim, Type, Variable};

use crate::convert::integer;
use crate::jobs::calls::argument;
use crate::meta::Meta;
use crate::rows::Value;
use crate::settings::Xml;
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["SystemInfo"],
    convert,
    cosmetic: &[],
    doc: "Times, names and the host. Command line argument 1 is the parameter `Argument.1`. Not: facts about Kettle and \
          the JVM, the previous result, and batch ids and date ranges that come from a log table.",
}];

/// Kettle's earliest date, at which a date range starts.
const EARLIEST: i64 = -2_208_992_400_000;

fn convert(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input_or_one_row()?);
    for field in step.all("fields/field") {
        let mut value = Value::plain(fact(step, field.get("type"))?);
        if value.expr.ty() == Type::Int64 {
            value.meta = Meta { length: Some(10), precision: Some(0), ..value.meta };
        }
        edit.add(field.get("name"), value);
    }
    step.give(edit.finish())
}

/// Whether the runs of a transformation or a job are numbered and dated by a table.
fn has_log_table(document: Xml) -> bool {
    let logs = [document.child("info").and_then(|info| info.child("log")), Some(document)];
    let tables = logs
        .into_iter()
        .flatten()
        .flat_map(|log| [log].into_iter().chain(log.all("trans-log-table")).chain(log.all("job-log-table")));
    let bounds = document.child("info").and_then(|info| info.child("maxdate"));
    tables
        .chain(bounds)
        .any(|table| !table.child_text("table").is_empty() && !table.child_text("connection").is_empty())
}

fn fact(step: &Step<'_>, kind: &str) -> Result<Expr> {
    let instant = |millis: Expr| millis.apply(Prim::FromEpochMillis, Type::Timestamp);
    let started = instant(Expr::variable(Variable::Builtin("started_at"), Type::Int64));
    let mut jobs = step.reading.project.documents.iter().map(|document| document.element);
    let is_logged = match kind {
        "batch ID" | "start date range" | "end date range" => has_log_table(step.document.element),
        "job batch ID" => jobs.any(|job| job.child_text("pass_batchid") == "Y" && has_log_table(job)),
        _ => false,
    };
    if is_logged {
        return Err(unsupported(format_args!("the {kind} of a log table")));
    }
    Ok(match kind {
        "system date (variable)" => Expr::prim(Prim::Now, [], Type::Timestamp),
        "system date (fixed)" | "end date range" => started,
        "start date range" => instant(integer(EARLIEST)),
        "batch ID" | "job batch ID" | "copy of step" => integer(0),
        "transformation name" => step.text(&step.document.header.name),
        "transformation file name" => step.text(&format!("/{}", step.document.header.file)),
        "User modified" => step.text(step.document.about().child_text("modified_user")),
        "Hostname" | "Hostname real" => Expr::variable(Variable::Builtin("host"), Type::Text),
        _ => match kind.strip_prefix("command line argument ").and_then(|number| number.parse().ok()) {
            Some(number) => step.variable(&argument(number)),
            None => return bound(step, kind, started)?.ok_or_else(|| unsupported(format_args!("the fact `{kind}`"))),
        },
    })
}

/// The first or the last instant of a period, such as `last month end`.
fn bound(step: &Step<'_>, kind: &str, now: Expr) -> Result<Option<Expr>> {
    let (shift, unit, side) = match kind.split(' ').collect::<Vec<_>>()[..] {
        ["yesterday", side] => (-1, "day", side),
        ["today", side] => (0, "day", side),
        ["tomorrow", side] => (1, "day", side),
        ["last" | "prev", unit, side] => (-1, unit, side),
        ["this", unit, side] => (0, unit, side),
        ["next", unit, side] => (1, unit, side),
        _ => return Ok(None),
    };
    let (mask, prim, size) = match unit {
        "day" => ("yyyy-MM-dd", Prim::AddDays, 1),
        "month" => ("yyyy-MM", Prim::AddMonths, 1),
        "year" => ("yyyy", Prim::AddMonths, 12),
        _ => return Ok(None),
    };
    let text = Expr::prim(Prim::FormatDate, [now, Expr::text(mask), Expr::text("")], Type::Text);
    let first = step.convert(&Value { expr: text, meta: Meta { mask, ..Meta::default() } }, Type::Timestamp, kind)?;
    let after = |periods: i32| match periods {
        0 => first.clone(),
        _ => Expr::prim(prim, [first.clone(), Expr::int(periods * size)], Type::Timestamp),
    };
    let last = after(shift + 1).apply(Prim::EpochMillis, Type::Int64).arith(Arith::Subtract, integer(1));
    Ok(match side {
        "start" => Some(after(shift)),
        "end" => Some(last.apply(Prim::FromEpochMillis, Type::Timestamp)),
        _ => None,
    })
}
