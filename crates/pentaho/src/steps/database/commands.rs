//! Steps that execute SQL.

use decant_ir::{Expr, OpKind, Prim, Script, Stmt, Type};

use super::{Login, connection};
use crate::convert::turns_out;
use crate::reading::Part;
use crate::rows::{Rows, Value};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["ExecSQL"],
        convert: execute,
        cosmetic: &[],
        doc: "Not with an error hop, or with counts of rows that go on to another step.",
    },
    Converter {
        kinds: &["ExecSQLRow"],
        convert: execute_field,
        cosmetic: &[],
        doc: "Keeps its database outside. One statement for each row, and not from a file. Else as ExecSQL.",
    },
];

fn parts(text: &str, whole: bool) -> Vec<String> {
    let text = text.replace("\r\n", "\n");
    if whole { vec![text.trim().to_owned()] } else { decant_sql::split(&text).into_iter().map(str::to_owned).collect() }
}

/// Executes a script: statement by statement, unless it is sent `whole`.
pub fn script(part: &Part<'_>, login: Login, text: &str, whole: bool, has_variables: bool) -> Vec<Stmt> {
    let value = |text: &str| if has_variables { part.expanded(text) } else { part.text(text) };
    parts(text, whole).iter().map(|text| login.execute(&part.name, value(text), Vec::new())).collect()
}

/// Runs the statements for each row, which then goes on.
pub(super) fn for_each_row(step: &Step<'_>, rows: Rows, body: Vec<Stmt>) -> Result<()> {
    if step.error_hop.is_some() {
        return Err(unsupported("an error hop for SQL that runs for each row"));
    }
    if !step.must_finish() {
        step.emit(OpKind::Each(Script { state: Vec::new(), body }), &[&rows], &[]);
        return Ok(());
    }
    let mut edit = step.edit(rows);
    edit.script.body = body;
    step.give(edit.finish())
}

fn refuse_counts(step: &Step<'_>) -> Result<()> {
    let counts = ["insert_field", "update_field", "delete_field", "read_field"].map(|count| step.given(count));
    if counts.iter().any(Option::is_some) && !step.is_last() {
        return Err(unsupported("counts of the rows that its SQL changes"));
    }
    Ok(())
}

/// The text that takes the place of a `?`.
fn spliced(step: &Step<'_>, value: &Value) -> Result<Expr> {
    let plain = step.string(value)?.or_else(Expr::text(""));
    let doubled = Expr::prim(Prim::Replace, [plain.clone(), Expr::text("'"), Expr::text("''")], Type::Text);
    let quoted = Expr::concat([Expr::text("'"), doubled, Expr::text("'")]);
    Ok(match value.expr.ty() {
        _ if !step.flag("quoteString") => plain,
        Type::Text => quoted,
        Type::Unknown => Expr::choose(turns_out(&value.expr, Type::Text), quoted, plain),
        _ => plain,
    })
}

fn execute(step: &Step<'_>) -> Result<()> {
    let (login, text) = (connection(step, step.get("connection"))?, step.get("sql"));
    let (whole, has_variables) = (step.flag("single_statement"), step.flag("replace_variables"));
    refuse_counts(step)?;
    if !step.flag("execute_each_row") {
        step.skip(&["arguments", "set_params", "quoteString"]);
        step.before(script(step, login, text, whole, has_variables));
        return if step.is_last() {
            Ok(())
        } else {
            step.give(step.constant_rows(Vec::new(), vec![Vec::new()], Expr::int(1)))
        };
    }
    let mut rows = step.input()?;
    let arguments =
        step.all("arguments/argument").into_iter().map(|argument| step.value(&mut rows, argument.get("name")));
    let arguments: Vec<Value> = arguments.collect::<Result<_>>()?;
    let value = |text: &str| if has_variables { step.expanded(text) } else { step.text(text) };
    let (mut body, mut unused) = (Vec::new(), arguments.iter());
    step.skip(&["quoteString"]);
    for statement in parts(text, whole) {
        if step.flag("set_params") {
            let parameters = arguments.iter().map(|argument| argument.expr.clone()).collect();
            body.push(login.execute(&step.name, value(&statement), parameters));
            continue;
        }
        let mut pieces = Vec::new();
        for (index, piece) in statement.split('?').enumerate() {
            if index > 0 {
                pieces.push(spliced(
                    step,
                    unused.next().ok_or_else(|| invalid("its SQL has more `?`s than arguments"))?,
                )?);
            }
            pieces.push(value(piece));
        }
        body.push(login.execute(&step.name, Expr::concat(pieces), Vec::new()));
    }
    for_each_row(step, rows, body)
}

fn execute_field(step: &Step<'_>) -> Result<()> {
    if step.flag("sqlFromfile") || !step.flag_or("sendOneStatement", true) {
        return Err(unsupported("a script, or SQL from a file"));
    }
    refuse_counts(step)?;
    let (login, mut rows) = (connection(step, step.get("connection"))?, step.input()?);
    let text = step.string(&step.value(&mut rows, step.get("sql_field"))?)?;
    for_each_row(step, rows, vec![login.execute(&step.name, text.required(&step.name), Vec::new())])
}
