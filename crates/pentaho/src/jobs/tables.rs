//! Entries that run SQL and test tables.

use decant_ir::{ActionKind, Comparison, Dialect, Expr, OnError, OpKind, Read, Source, Sql, Stmt, Type};

use super::Converter;
use super::act::{self, Act, TEXTS};
use super::results::{self, RESULT, RowUse};
use super::walk::Work;
use crate::meta::Meta;
use crate::reading::Part;
use crate::rows::{Field, Rows};
use crate::step::Step;
use crate::steps::database::{Login, Table, connection, script};
use crate::{Result, invalid, unsupported};

pub(super) const ENTRIES: &[Converter] = &[
    Converter {
        kinds: &["SQL"],
        convert: run,
        cosmetic: &["sql", "sqlfilename"],
        doc: "SQL from a file is read when the job runs, and keeps its database outside.",
    },
    Converter {
        kinds: &["TRUNCATE_TABLES"],
        convert: truncate,
        cosmetic: &[],
        doc: "Not: tables from the result rows.",
    },
    Converter {
        kinds: &["TABLE_EXISTS"],
        convert: exists,
        cosmetic: &[],
        doc: "False also for a table that cannot be read.",
    },
    Converter {
        kinds: &["CHECK_DB_CONNECTIONS"],
        convert: reachable,
        cosmetic: &["waitfor", "waittime"],
        doc: "Does not hold the connections.",
    },
    Converter {
        kinds: &["EVAL_TABLE_CONTENT"],
        convert: count,
        cosmetic: &["schemaname", "tablename", "custom_sql", "is_usevars", "add_rows_result", "clear_result_rows"],
        doc: "",
    },
];

fn login(entry: &Part<'_>) -> Result<Login> {
    connection(entry, entry.get("connection"))
}

fn run(entry: &Part<'_>) -> Result<Work> {
    let (login, whole, expands) =
        (login(entry)?, entry.flag("sendOneStatement"), entry.flag("useVariableSubstitution"));
    if !entry.flag("sqlfromfile") {
        let text = Some(entry.get("sql")).filter(|text| !text.trim().is_empty());
        return Ok(Work::of(text.into_iter().flat_map(|text| script(entry, login, text, whole, expands))));
    }
    let ids = &entry.reading.ids;
    let (all, one) = (ids.column("statements", TEXTS, false), ids.column("statement", Type::Text, false));
    let read = Act::new(ActionKind::ReadStatements, [act::path(entry, entry.get("sqlfilename"))?]);
    let body = vec![login.execute(&entry.name, one.expr(), Vec::new())];
    Ok(Work::of([
        read.on("whole", whole).on("expand", expands).giving(&all),
        Stmt::ForEach { item: one, list: all.expr(), body },
    ]))
}

fn truncate(entry: &Part<'_>) -> Result<Work> {
    if entry.flag("arg_from_previous") {
        return Err(unsupported("tables from the result rows"));
    }
    let (login, mut body) = (login(entry)?, Vec::new());
    for line in entry.all("fields/field") {
        let table = Table::new(login, line.get("schemaname"), line.get("name"))?.spelt();
        let verb =
            if matches!(login.dialect, Dialect::Sqlite | Dialect::Db2) { "DELETE FROM" } else { "TRUNCATE TABLE" };
        body.push(login.execute(&entry.name, entry.expanded(&format!("{verb} {table}")), Vec::new()));
    }
    Ok(Work::of(body))
}

/// The rows of a query. Without fields they are open.
fn query(step: &Step<'_>, login: Login, text: Expr, fields: Vec<Field>) -> Rows {
    let known: Vec<_> = fields.iter().map(|field| decant_ir::Field::new(field.column.clone())).collect();
    let is_open = known.is_empty();
    let read = Read { source: Source::Query(Sql::new(login.id, text)), fields: known, on_error: OnError::Fail };
    step.read(read, &[], fields, is_open)
}

fn count_key(entry: &Part<'_>) -> String {
    format!("{} rows", entry.name)
}

/// Runs a query, which fails if the database refuses it.
fn probe(entry: &Part<'_>, login: Login, text: &str) -> Result<Stmt> {
    results::flow(entry, |step| {
        let rows =
            query(step, login, entry.expanded(text), vec![step.new_field("one", Type::Unknown, Meta::default())]);
        step.emit(OpKind::Count { key: count_key(entry).into() }, &[&rows], &[]);
        Ok(())
    })
}

fn table(entry: &Part<'_>, login: Login) -> Result<String> {
    Ok(Table::new(login, entry.get("schemaname"), entry.get("tablename"))?.spelt())
}

fn exists(entry: &Part<'_>) -> Result<Work> {
    let login = login(entry)?;
    Ok(Work::of([probe(entry, login, &format!("SELECT 1 AS one FROM {} WHERE 1 = 0", table(entry, login)?))?]))
}

fn reachable(entry: &Part<'_>) -> Result<Work> {
    let mut body = Vec::new();
    for name in entry.all("connections/connection").into_iter().filter_map(|line| line.given("name")) {
        let login = connection(entry, name)?;
        let from = match login.dialect {
            Dialect::Oracle => " FROM dual",
            Dialect::Db2 => " FROM sysibm.sysdummy1",
            _ => "",
        };
        body.push(probe(entry, login, &format!("SELECT 1 AS one{from}"))?);
    }
    Ok(Work::of(body))
}

fn count(entry: &Part<'_>) -> Result<Work> {
    let (login, key, is_custom) = (login(entry)?, count_key(entry), entry.flag("is_custom_sql"));
    let [clears, adds] = ["clear_result_rows", "add_rows_result"].map(|setting| is_custom && entry.flag(setting));
    let flow = results::flow(entry, |step| {
        if is_custom {
            let text = entry.given("custom_sql").ok_or_else(|| invalid("it has no SQL"))?;
            let text = if entry.flag("is_usevars") { entry.expanded(text) } else { entry.text(text) };
            let rows = query(step, login, text, Vec::new());
            step.emit(OpKind::Count { key: key.as_str().into() }, &[&rows], &[]);
            adds.then(|| step.emit(OpKind::Store { name: RESULT.into(), replace: false }, &[&rows], &[]));
            return Ok(());
        }
        let text = entry.expanded(&format!("SELECT COUNT(*) AS row_count FROM {}", table(entry, login)?));
        let field = step.new_field("row_count", Type::Int64, Meta::default());
        let rows = query(step, login, text, vec![field.clone()]);
        results::each_row(step, rows, Vec::new(), |_, _| Ok(vec![Stmt::set_global(key.as_str(), field.column.expr())]))
    })?;
    let comparison = match entry.get("success_condition").trim_start_matches("rows_count_") {
        "different" => Comparison::Ne,
        "smaller" => Comparison::Lt,
        "smaller_equal" => Comparison::Le,
        "greater" => Comparison::Gt,
        "greater_equal" => Comparison::Ge,
        _ => Comparison::Eq,
    };
    let test =
        Expr::global(Expr::text(key), Type::Int64).compare(comparison, entry.whole_number(entry.get("limit"), 0));
    let clear = clears.then(|| Stmt::action(ActionKind::ClearStore, [Expr::text(RESULT)], None));
    Ok(Work {
        rows: RowUse { reads: false, fills: clears || adds },
        ..Work::testing(clear.into_iter().chain([flow]), test)
    })
}
