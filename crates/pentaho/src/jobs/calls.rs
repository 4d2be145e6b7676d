//! Entries that run a transformation or a job.

use decant_ir::{ActionKind, Call, Expr, Name, Sharing, Stmt};

use super::Converter;
use super::results::{self, RESULT, RowUse};
use super::walk::Work;
use crate::project::{Document, Wanted};
use crate::reading::Part;
use crate::settings::Xml;
use crate::{Result, unsupported};

pub(super) const ENTRIES: &[Converter] = &[Converter {
    kinds: &["TRANS", "JOB"],
    convert: run,
    cosmetic: &[
        "logfile",
        "logext",
        "add_date",
        "add_time",
        "set_logfile",
        "set_append_logfile",
        "create_parent_folder",
        "force_separate_logging",
        "logging_remote_work",
        "clear_files",
        "wait_until_finished",
        "follow_abort_remote",
        "expand_remote_job",
        "pass_export",
        "run_configuration",
        "slave_server_name",
        "cluster",
        "params_from_previous",
    ],
    doc: "With parameters, variables, arguments and result rows, also once for each row. The child runs in the caller's \
          session and logs to the run's log, whatever server or log file the entry names. Not: result rows as arguments.",
}];

/// The variable that stands for a command line argument, from 1.
pub fn argument(number: usize) -> String {
    format!("Argument.{number}")
}

fn mentions(element: Xml, text: &str) -> bool {
    (element.text.len() >= text.len() && element.text.contains(text))
        || element.children.iter().any(|child| mentions(child, text))
}

/// The parameters that the document declares.
pub fn declared(part: &Part<'_>, document: &Document) -> Vec<Name> {
    document.parameters().map(|one| part.reading.redactor.redact(one.child_text("name")).into()).collect()
}

/// A call that passes on the variables. `own` are the parameters that the child does not inherit.
pub fn call(part: &Part<'_>, child: &Document, arguments: Vec<(Name, Expr)>, mut sharing: Sharing) -> Call {
    sharing
        .own
        .retain(|name| sharing.forward || !arguments.iter().any(|(bound, value)| bound == name && is_filled(value)));
    sharing.forward &= !sharing.own.is_empty();
    let (component, job, sharing) = (part.name.clone(), child.header.id.clone(), Some(sharing));
    Call { component, job, environment: None, inherit: false, sharing, arguments, fail_with_child: true, result: None }
}

fn is_filled(value: &Expr) -> bool {
    value.as_text().is_some_and(|text| !text.is_empty())
}

/// A value for a variable of this name, which may tell that it is a secret.
pub fn named_value(part: &Part<'_>, name: &str, text: &str) -> Expr {
    if text.contains("${") || text.contains("%%") { part.expanded(text) } else { part.reading.setting(name, text) }
}

fn run(entry: &Part<'_>) -> Result<Work> {
    let is_job = entry.get("type") == "JOB";
    let child = entry.referenced(if is_job { Wanted::Job } else { Wanted::Transformation })?;
    let (per_row, clears) = (entry.flag("exec_per_row"), entry.flag("clear_rows"));
    let uses = RowUse::of(entry, child);
    if entry.flag("arg_from_previous") && per_row && (is_job || mentions(child.element, "command line argument")) {
        return Err(unsupported("result rows as command line arguments"));
    }
    if !is_job && mentions(child.element, "Internal.Job.") {
        for name in ["Name", "Filename.Directory", "Filename.Name", "Repository.Directory"] {
            entry.variable(&format!("Internal.Job.{name}"));
        }
    }

    let declared = declared(entry, child);
    let (mut arguments, mut fields) = (Vec::new(), Vec::new());
    for parameter in entry.all("parameters/parameter") {
        let (written, field, value) =
            (parameter.get("name"), parameter.get("stream_name").trim(), parameter.get("value"));
        let name: Name = entry.reading.redactor.redact(written).into();
        // A job takes only what it declares, and prefers the field. A transformation prefers the value.
        let is_of_field = !field.is_empty() && (is_job || value.trim().is_empty());
        match is_of_field {
            _ if name.is_empty() || (is_job && !declared.contains(&name)) => {}
            true if per_row => fields.push((name, field)),
            true => arguments.push((name, Expr::text(""))),
            false => arguments.push((name, named_value(entry, written, value))),
        }
    }
    let given: Vec<&str> = (0..10).map_while(|index| entry.given(&format!("argument{index}"))).collect();
    arguments.extend(given.iter().zip(1..).map(|(text, number)| (argument(number).into(), entry.expanded(text))));

    let passes_all = entry.flag_or("parameters/pass_all_parameters", true);
    let is_bound =
        |name: &Name| arguments.iter().map(|one| &one.0).chain(fields.iter().map(|one| &one.0)).any(|own| own == name);
    let own = declared.iter().filter(|name| is_job || !(passes_all || is_bound(name))).cloned().collect();
    let sharing = Sharing { own, forward: is_job && passes_all, as_part: false, fills_stores: uses.fills };
    let run = |arguments| Stmt::Call(call(entry, child, arguments, sharing));
    let clear = clears.then(|| Stmt::action(ActionKind::ClearStore, [Expr::text(RESULT)], None));
    if !per_row {
        return Ok(Work {
            rows: RowUse { fills: uses.fills || clears, ..uses },
            ..Work::of(clear.into_iter().chain([run(arguments)]))
        });
    }
    let all = results::own_store(entry, "rows for");
    let names: Vec<&str> = fields.iter().map(|(_, field)| *field).collect();
    let each = results::each_result(entry, &names, |texts, position| {
        arguments.extend(fields.iter().map(|(name, _)| name.clone()).zip(texts));
        Ok(vec![results::copy(&all, RESULT, Some(position)), run(arguments)])
    })?;
    Ok(Work { rows: RowUse { reads: true, fills: true }, ..Work::of([results::copy(RESULT, &all, None), each]) })
}
