//! Components that raise messages, and those that catch them.
//!
//! A catcher's subjob runs at once for each message, which reaches it in job variables.

use decant_ir::{ActionKind, Expr, Failure, FailureKind, Handler, Prim, Scope, Stmt, Type, Variable};
use decant_java::JType;

use super::{Converter, Role};
use crate::Result;
use crate::lowering::Lowering;
use crate::settings::value_of;
use crate::step::Step;

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tDie",
        role: Role::Starts,
        convert: die,
        doc: "With its code, and the option to end the whole run.",
    },
    Converter { name: "tWarn", role: Role::Starts, convert: warn, doc: "Writes to the job's log." },
    Converter { name: "tAssert", role: Role::Starts, convert: assert, doc: "In full." },
    Converter {
        name: "tLogCatcher",
        role: Role::Catcher,
        convert: catch,
        doc: "Messages of tDie and tWarn, and errors. An error's text is not Java's.",
    },
    Converter { name: "tAssertCatcher", role: Role::Catcher, convert: catch, doc: "Results of tAssert, and errors." },
];

/// Hands a message to each catcher of this kind that has the option on.
fn notify(job: &Lowering<'_>, kind: &str, option: &str, message: &[(&str, Expr)]) -> Vec<Stmt> {
    let mut stmts = Vec::new();
    for (index, node) in job.graph.nodes.iter().enumerate() {
        if node.active && node.kind == kind && value_of(node.element, option) == Some("true") {
            stmts.extend(
                message.iter().map(|(name, value)| Stmt::set_global(format!("{}.{name}", node.name), value.clone())),
            );
            stmts.push(Stmt::Run(job.subjob_task(index)));
        }
    }
    stmts
}

/// Sends errors to the catchers that want them.
pub fn catchers(job: &Lowering<'_>) {
    let [origin, text] =
        ["error_component", "error_message"].map(|name| Expr::variable(Variable::Builtin(name), Type::Text));
    let logged = [
        ("type", Expr::text("Java Exception")),
        ("origin", origin.clone()),
        ("priority", Expr::int(6)),
        ("message", text.clone()),
        ("code", Expr::int(1)),
    ];
    let asserted = [
        ("origin", origin),
        ("status", Expr::text("Failed")),
        ("substatus", Expr::text("Job execution error")),
        ("description", text),
    ];
    let mut body = notify(job, "tLogCatcher", "CATCH_JAVA_EXCEPTION", &logged);
    body.extend(notify(job, "tAssertCatcher", "CATCH_JAVA_EXCEPTION", &asserted));
    if !body.is_empty() {
        job.job.borrow_mut().handlers.push(Handler { scope: Scope::Errors, body });
    }
}

fn catch(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&[
        "CATCH_JAVA_EXCEPTION",
        "CATCH_TDIE",
        "CATCH_TWARN",
        "CATCH_TACTIONFAILURE",
        "CATCH_TASSERT",
    ]);
    step.refuse_if_on(&["GET_ORIGINAL_EXCEPTION"])?;
    let fields = [
        ("pid", "pid"),
        ("root_pid", "rootPid"),
        ("father_pid", "fatherPid"),
        ("project", "projectName"),
        ("job", "jobName"),
        ("context", "contextStr"),
    ];
    let fields = fields.map(|(column, field)| (column, step.job_field(field)));
    let name = step.node.name.clone();
    let sent = |column: &str, ty| Expr::global(Expr::text(format!("{name}.{column}")), ty);
    let rows = step.single_row(|column| match column {
        "moment" => Some(Expr::prim(Prim::Now, [], Type::Timestamp)),
        "language" => Some(Expr::text("java")),
        "priority" | "code" => Some(sent(column, Type::Int32).known_present()),
        "type" | "origin" | "message" | "status" | "substatus" | "description" => Some(sent(column, Type::Text)),
        _ => fields.iter().find(|(found, _)| *found == column).map(|(_, value)| value.clone()),
    })?;
    step.title(4, "record message");
    step.give(&rows);
    Ok(())
}

/// Tells the log catchers, and sets the component's variables. Gives the statements, the message and the code.
fn message(step: &mut Step<'_, '_>, option: &str, variables: [&'static str; 4]) -> Result<(Vec<Stmt>, Expr, Expr)> {
    let mut setting = |name, ty, default| step.expr(name, step.settings.get(name).unwrap_or(default), ty);
    let (text, code, priority) = (
        setting("MESSAGE", JType::String, "\"\"")?,
        setting("CODE", JType::INT, "4")?,
        setting("PRIORITY", JType::INT, "5")?,
    );
    let (kind, origin) = (Expr::text(step.node.kind), Expr::text(step.node.name.clone()));
    let sent = [
        ("type", kind),
        ("origin", origin),
        ("priority", priority.clone()),
        ("message", text.clone()),
        ("code", code.clone()),
    ];
    let mut stmts = notify(step.job, "tLogCatcher", option, &sent);
    let values = [text.clone(), text.clone(), code.clone(), priority];
    stmts.extend(variables.into_iter().zip(values).filter_map(|(name, value)| step.publish(name, value)));
    Ok((stmts, text, code))
}

fn die(step: &mut Step<'_, '_>) -> Result<()> {
    let (mut stmts, message, code) =
        message(step, "CATCH_TDIE", ["DIE_MESSAGE", "DIE_MESSAGES", "DIE_CODE", "DIE_PRIORITY"])?;
    let kind = if step.settings.is_on("EXIT_JVM") { FailureKind::Halt(code) } else { FailureKind::Abort(code) };
    stmts.push(Stmt::Fail(Failure { origin: step.node.name.clone(), message, kind }));
    step.title(0, "abort");
    step.act(stmts)
}

fn warn(step: &mut Step<'_, '_>) -> Result<()> {
    let (stmts, message, _) =
        message(step, "CATCH_TWARN", ["WARN_MESSAGE", "WARN_MESSAGES", "WARN_CODE", "WARN_PRIORITY"])?;
    step.title(0, "warn");
    step.act([Stmt::action(ActionKind::Log, [message], None)].into_iter().chain(stmts).collect())
}

fn assert(step: &mut Step<'_, '_>) -> Result<()> {
    let holds = step.expr("EXPRESSION", step.settings.raw("EXPRESSION"), JType::BOOLEAN)?;
    let description = step.expr("DESCRIPTION", step.settings.get("DESCRIPTION").unwrap_or("null"), JType::String)?;
    let outcome = step.job.ids.column("holds", Type::Bool, false);
    let either = |good, bad| Expr::choose(outcome.expr(), Expr::text(good), Expr::text(bad));
    let sent = [
        ("origin", Expr::text(step.node.name.clone())),
        ("status", either("Ok", "Failed")),
        ("substatus", either("--", "Test logically failed")),
        ("description", description),
    ];
    let mut stmts = notify(step.job, "tAssertCatcher", "CATCH_TASSERT", &sent);
    if !stmts.is_empty() {
        stmts.insert(0, Stmt::Assign(outcome, holds));
    }
    step.act(stmts)
}
