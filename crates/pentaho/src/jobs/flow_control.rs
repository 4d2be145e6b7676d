//! Entries that start, end, log, wait and set variables.

use decant_ir::{ActionKind, Arith, Expr, Failure, FailureKind, Stmt};

use super::Converter;
use super::act::{self, Act};
use super::calls::named_value;
use super::walk::Work;
use crate::Result;
use crate::convert::integer;
use crate::reading::Part;

pub(super) const ENTRIES: &[Converter] = &[
    Converter {
        kinds: &["SPECIAL"],
        convert: special,
        cosmetic: &[
            "start",
            "dummy",
            "interval",
            "intervalSeconds",
            "intervalMinutes",
            "hour",
            "minutes",
            "weekDay",
            "DayOfMonth",
        ],
        doc: "Start and Dummy. Parallel branches run one after the other. The job runs once: its schedule is a setting.",
    },
    Converter { kinds: &["SUCCESS"], convert: |_| Ok(Work::default()), cosmetic: &[], doc: "" },
    Converter { kinds: &["ABORT"], convert: abort, cosmetic: &[], doc: "" },
    Converter { kinds: &["WRITE_TO_LOG", "MSGBOX_INFO"], convert: log, cosmetic: &[], doc: "Writes to the run's log." },
    Converter { kinds: &["DELAY"], convert: delay, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["SET_VARIABLES"],
        convert: set_variables,
        cosmetic: &[],
        doc: "Also from a properties file. The scope JVM is that of the root job.",
    },
];

fn special(entry: &Part<'_>) -> Result<Work> {
    let (repeats, is_scheduled) = (entry.flag("repeat"), entry.number("schedulerType").unwrap_or(0) != 0);
    if entry.flag("start") && (repeats || is_scheduled) {
        let message = "The original waits for a time or repeats. This job runs once, at once: give it a schedule \
                       under `workflows.schedules` in decant.toml.";
        entry.partial("schedule", message);
    }
    Ok(Work::default())
}

fn abort(entry: &Part<'_>) -> Result<Work> {
    let message = entry.expanded(entry.given("message").unwrap_or("the job is aborted"));
    Ok(Work::of([Stmt::Fail(Failure { origin: entry.name.clone(), message, kind: FailureKind::Abort(Expr::int(1)) })]))
}

fn log(entry: &Part<'_>) -> Result<Work> {
    let parts = ["logsubject", "titremessage", "logmessage", "bodymessage"].map(|setting| entry.given(setting));
    let message = entry.expanded(&parts.into_iter().flatten().collect::<Vec<_>>().join(": "));
    // A log is no place for the value of a variable that holds a secret.
    let message = message.rewrite(&mut |part| match part.node() {
        decant_ir::Node::Variable(decant_ir::Variable::Secret(_)) => Some(Expr::text("***")),
        decant_ir::Node::Variable(decant_ir::Variable::Parameter(name)) if decant_source::is_secret_name(name) => {
            Some(Expr::text("***"))
        }
        _ => None,
    });
    Ok(Work::of([Stmt::action(ActionKind::Log, [message], None)]))
}

fn delay(entry: &Part<'_>) -> Result<Work> {
    let unit = match entry.number("scaletime") {
        Some(0) => 1,
        Some(1) => 60,
        _ => 3600,
    };
    let seconds = entry.whole_number(entry.get("maximumTimeout"), 0).arith(Arith::Multiply, integer(unit));
    Ok(Work::of([Stmt::action(ActionKind::Sleep, [seconds], None)]))
}

fn set_variables(entry: &Part<'_>) -> Result<Work> {
    let callers = |scope: &str| match scope {
        "CURRENT_JOB" => 0,
        "PARENT_JOB" => 1,
        _ => -1,
    };
    let (expands, file_scope) = (entry.flag("replacevars"), callers(entry.get("file_variable_type")));
    let mut body = Vec::new();
    if let Some(file) = entry.given("filename") {
        let load = Act::new(ActionKind::LoadVariables, [act::path(entry, file)?]);
        body.push(load.with("callers", (file_scope != 0).then(|| Expr::int(file_scope))).on("expand", expands).done());
    }
    for field in entry.all("fields/field") {
        let (name, text) = (field.get("variable_name"), field.get("variable_value"));
        let value = match text {
            "" => Expr::null(decant_ir::Type::Text),
            _ if expands => named_value(entry, name, text),
            _ => entry.reading.setting(name, text),
        };
        let name = if expands { entry.expanded(name) } else { entry.text(name) };
        body.push(act::set_variable(name, value, callers(field.get("variable_type"))));
    }
    Ok(Work::of(body))
}
