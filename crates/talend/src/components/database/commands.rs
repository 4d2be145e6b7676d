//! Components that send statements, and those that end a transaction.

use decant_ir::{Command, CommandKind, Dialect, Expr, Stmt};
use decant_java::JType;

use super::connection::{Login, existing, login};
use crate::step::Step;
use crate::{Result, unsupported};

fn command(step: &Step<'_, '_>, login: &Login, kind: CommandKind) -> Stmt {
    Stmt::Database(Command { component: step.node.name.clone(), connection: login.id, kind })
}

fn send(step: &mut Step<'_, '_>, login: &Login, text: Expr, parameters: Vec<Expr>, strict: bool) -> Result<()> {
    if let Ok(input) = step.input() {
        let message =
            "It sends a statement for each row, which is slow, on Delta above all. Prefer one write of all rows.";
        step.flag("statement-per-row", message);
        step.count("NB_LINE", &[&input]);
    }
    let published = step.publish("QUERY", text.clone());
    let execute = command(step, login, CommandKind::Execute { text, parameters, strict });
    step.act(published.into_iter().chain([execute]).collect())
}

pub fn row(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["TABLE", "RECORD_SET_COLUMN", "COMMIT_EVERY", "IDENTITY_INSERT"]);
    let login = login(step)?;
    step.refuse_if_on(&["PROPAGATE_RECORD_SET"])?;
    if step.settings.get("USE_NB_LINE").is_some_and(|count| count != "NONE") {
        return Err(unsupported("a count of the rows that the statement changes"));
    }
    let mut listed = step.settings.table("SET_PREPAREDSTATEMENT_PARAMETERS");
    if !step.settings.is_on("USE_PREPAREDSTATEMENT") {
        listed.clear();
    }
    listed.sort_by_key(|row| row.get("PARAMETER_INDEX").parse::<u32>().ok());
    let mut parameters = Vec::new();
    for (row, index) in listed.iter().zip(1..) {
        if row.get("PARAMETER_INDEX").parse() != Ok(index) {
            return Err(unsupported("parameters that are not numbered 1, 2, 3"));
        }
        parameters.push(step.typed("PARAMETER_VALUE", row.get("PARAMETER_VALUE"))?.expr);
    }
    let text = step.expr("QUERY", step.settings.raw("QUERY"), JType::String)?.or_else(Expr::text("null"));
    step.title(1, "run SQL");
    let strict = step.settings.is_on("DIE_ON_ERROR");
    send(step, &login, text, parameters, strict)
}

pub fn procedure(step: &mut Step<'_, '_>) -> Result<()> {
    let login = login(step)?;
    let pin = format!("{} calls a stored procedure", step.node.name);
    step.job.job.borrow_mut().connections[login.id.0].pins.push(pin);
    step.refuse_if_on(&["IS_FUNCTION"])?;
    step.settings.ignore(&["RETURN", "RETURN_BDTYPE"]);
    let mut parameters = Vec::new();
    for row in step.settings.table("SP_ARGS") {
        if row.get("TYPE") != "IN" {
            return Err(unsupported("an argument that the procedure gives back"));
        }
        parameters.push(step.input()?.member(row.get("COLUMN"))?.column.expr());
    }
    let (name, markers) =
        (step.text("SP_NAME", "")?.or_else(Expr::text("null")), vec!["?"; parameters.len()].join(", "));
    let (start, end) = match login.dialect {
        Dialect::SqlServer => ("EXEC ", format!(" {markers}")),
        _ => ("CALL ", format!("({markers})")),
    };
    step.title(1, format!("call {}", name.as_text().unwrap_or("procedure")));
    send(step, &login, Expr::concat([Expr::text(start), name, Expr::text(end)]), parameters, true)
}

fn end(step: &mut Step<'_, '_>, title: &str, kind: Option<CommandKind>) -> Result<()> {
    let opener = step.settings.raw("CONNECTION");
    // Talend passes over a connection that nothing opens. One inside a joblet has the joblet's name before its own.
    if !step.job.graph.nodes.iter().any(|node| node.active && opener.starts_with(&*node.name)) {
        step.settings.ignore(&["CLOSE"]);
        return step.act(Vec::new());
    }
    let login = existing(step, "CONNECTION")?;
    let close = (kind.is_none() || step.settings.is_on_by_default("CLOSE")).then_some(CommandKind::Close);
    if !step.inputs.is_empty() && (close.is_some() || !matches!(kind, Some(CommandKind::Commit))) {
        return Err(unsupported("closing or rolling back at each row"));
    }
    step.title(1, title);
    step.act(kind.into_iter().chain(close).map(|kind| command(step, &login, kind)).collect())
}

pub fn commit(step: &mut Step<'_, '_>) -> Result<()> {
    end(step, "commit", Some(CommandKind::Commit))
}

pub fn rollback(step: &mut Step<'_, '_>) -> Result<()> {
    end(step, "roll back", Some(CommandKind::Rollback))
}

pub fn close(step: &mut Step<'_, '_>) -> Result<()> {
    end(step, "disconnect", None)
}
