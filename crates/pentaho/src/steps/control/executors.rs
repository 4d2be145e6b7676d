//! Steps that run a transformation or a job for each row.

use decant_ir::{ActionKind, Arith, Call, Comparison, Expr, Name, OpKind, Prim, Sharing, Stmt, Type};

use super::results::declared_fields;
use crate::convert::{integer, trimmed};
use crate::jobs::act::Act;
use crate::jobs::calls;
use crate::jobs::results::{self, RESULT, RowUse};
use crate::meta::Trim;
use crate::project::{Document, Wanted};
use crate::rows::{Rows, Value, same_name};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["TransExecutor", "JobExecutor"],
    convert,
    cosmetic: &["group_field", "group_time", "result_rows_field", "result_files_file_name_field"],
    doc: "Runs the child once for each row, and gives its outcome and its result rows. Not: groups of rows, result \
          files, the log's text, and a child that reads the row where the step has hops.",
}];

const COUNTS: [&str; 8] = [
    "lines_read",
    "lines_written",
    "lines_input",
    "lines_output",
    "lines_rejected",
    "lines_updated",
    "lines_deleted",
    "files_retrieved",
];

/// The value of each variable that the step binds: its field's, or where that is blank the one that is written.
fn bindings(step: &Step<'_>, rows: &mut Rows) -> Result<Vec<(String, Expr)>> {
    let mut all = Vec::new();
    for binding in step.all("parameters/variablemapping").into_iter().filter(|one| one.given("variable").is_some()) {
        let name = binding.get("variable");
        let written = calls::named_value(step, name, binding.get("input"));
        let value = match binding.given("field").and_then(|field| step.value(rows, field).ok()) {
            Some(field) if written.as_text() == Some("") => step.string(&field)?,
            Some(field) => {
                let text = step.string(&field)?;
                Expr::choose(trimmed(text.clone(), Trim::Both).compare(Comparison::Ne, Expr::text("")), text, written)
            }
            None => written,
        };
        all.push((step.reading.redactor.redact(name), value));
    }
    Ok(all)
}

fn call(step: &Step<'_>, child: &Document, arguments: Vec<(Name, Expr)>) -> Call {
    // A blank value selects the child's default here, rather than the caller's variable.
    let inherits = step.flag_or("parameters/inherit_all_vars", true);
    let own = calls::declared(step, child).into_iter();
    let own = own.filter(|name| !inherits || arguments.iter().any(|(bound, _)| bound == name)).collect();
    let sharing = Sharing { own, as_part: !child.is_job(), ..Sharing::default() };
    Call { fail_with_child: false, ..calls::call(step, child, arguments, sharing) }
}

fn convert(step: &Step<'_>) -> Result<()> {
    let child =
        step.referenced(if step.get("type") == "JobExecutor" { Wanted::Job } else { Wanted::Transformation })?;
    let target = |setting: &str| step.given(setting).filter(|name| step.targets.iter().any(|hop| same_name(hop, name)));
    let settings = ["execution_result_target_step", "result_rows_target_step", "executors_output_step"];
    let [outcomes, returned, copies] = settings.map(target);
    if step.number("group_size") != Some(1) || target("result_files_target_step").is_some() {
        return Err(unsupported("groups of rows, or result files"));
    }
    let (mut rows, uses) = (step.input()?, RowUse::of(step, child));
    let [own, saved, gathered] = ["rows for", "rows before", "rows from"].map(|what| results::own_store(step, what));
    let values = bindings(step, &mut rows)?;
    let names: Vec<Name> = values.iter().map(|(name, _)| name.as_str().into()).collect();
    // The child has result rows of its own.
    let apart = |position: Option<Expr>, run: Vec<Stmt>| match uses.reads || uses.fills {
        true => [
            vec![results::copy(RESULT, &saved, None), results::copy(&own, RESULT, position)],
            run,
            vec![results::copy(&saved, RESULT, None)],
        ]
        .concat(),
        false => run,
    };
    let outcome_fields =
        ["time", "result", "errors"].into_iter().chain(COUNTS).chain(["exit_status", "log_text", "log_channelid"]);
    let outcome_fields: Vec<(&str, &str)> =
        outcome_fields.filter_map(|what| Some((what, step.given(&format!("execution_{what}_field"))?))).collect();
    copies.into_iter().for_each(|target| step.give_to(target, rows.clone()));
    if outcomes.is_none() && returned.is_none() {
        if uses.reads {
            step.emit(OpKind::Store { name: own.as_str().into(), replace: true }, &[&rows], &[]);
        }
        return results::each_row(step, rows, values, |texts, position| {
            let run = Stmt::Call(call(step, child, names.into_iter().zip(texts).collect()));
            Ok(apart(uses.reads.then_some(position), vec![run]))
        });
    }
    if uses.reads {
        return Err(unsupported("a child that reads the row, together with hops for its results"));
    }

    let mut edit = step.edit(rows);
    let now = || Expr::prim(Prim::Now, [], Type::Timestamp).apply(Prim::EpochMillis, Type::Int64);
    let (started, code) = (edit.local("started", now()), step.reading.ids.column("exit code", Type::Int32, false));
    let arguments = names.into_iter().zip(values.into_iter().map(|(_, value)| value)).collect();
    let mut run = vec![Stmt::Call(Call { result: Some(code.clone()), ..call(step, child, arguments) })];
    if returned.is_some() && uses.fills {
        run.push(Act::new(ActionKind::CopyStore, [RESULT, &gathered].map(Expr::text)).on("append", true).done());
    }
    edit.script.body.extend(apart(None, run));
    (edit.fields, edit.closes) = (Vec::new(), true);
    let succeeded = code.expr().compare(Comparison::Eq, Expr::int(0));
    for (what, name) in outcome_fields {
        let value = match what {
            "time" => now().arith(Arith::Subtract, started.clone()),
            "result" => succeeded.clone(),
            "errors" => Expr::choose(succeeded.clone(), integer(0), integer(1)),
            "log_text" | "log_channelid" => Expr::text(""),
            _ => integer(0),
        };
        edit.add(name, Value::plain(value));
    }
    let rows = edit.finish();
    if let Some(target) = outcomes {
        let message =
            "The child's log is not in these rows, and its counts of lines are 0. Check that nothing relies on them.";
        step.partial("execution-log", message);
        step.give_to(target, rows);
    }
    if let Some(target) = returned {
        step.give_to(target, results::stored(step, &gathered, declared_fields(step, "result_rows_field")?, true));
        step.before([Stmt::action(ActionKind::ClearStore, [Expr::text(gathered)], None)]);
    }
    Ok(())
}
