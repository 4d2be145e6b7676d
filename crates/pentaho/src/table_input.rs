//! Table Input, which holds nothing but SQL.

use decant_ir::{Col, Connection, ConnectionId, Dialect, Expr, Field, OnError, OpKind, Port, Read, Source, Sql};
use decant_source::Redactor;
use decant_source::canvas::{Canvas, unsupported};
use decant_source::xml::Element;

use crate::transformation::only;
use crate::{Result, items};

fn has_variable(text: &str) -> bool {
    text.contains("${") || text.contains("%%")
}

fn connection(canvas: &mut Canvas, element: &Element<'_>) -> Result<Connection> {
    let dialect = match (element.child_text("type"), element.child_text("access")) {
        ("POSTGRESQL", "Native") => Dialect::Postgres,
        ("MYSQL" | "MARIADB", "Native") => Dialect::MySql,
        ("MSSQL" | "MSSQLNATIVE", "Native") => Dialect::SqlServer,
        (kind, access) => return Err(unsupported(format_args!("a {kind} connection with {access} access"))),
    };
    let changes_results = |attribute: &&Element<'_>| {
        let code = attribute.child_text("code");
        let is_tuning = ["defaultFetchSize", "useCursorFetch"].iter().any(|option| code.ends_with(option));
        let matters = ["EXTRA_OPTION", "SQL_CONNECT", "PREFERRED_SCHEMA"].iter().any(|start| code.starts_with(start));
        matters && !is_tuning && !attribute.child_text("attribute").is_empty()
    };
    if let Some(attribute) = items(element, "attributes", "attribute").find(changes_results) {
        return Err(unsupported(format_args!("the connection's {}", attribute.child_text("code"))));
    }
    let texts = ["server", "port", "database", "username"].map(|name| element.child_text(name));
    if texts.into_iter().any(has_variable) {
        return Err(unsupported("a variable in its connection"));
    }
    let [host, port, database, user] = texts.map(|text| canvas.redactor.value(text));
    let password = match element.child_text("password").trim() {
        "" | "Encrypted" => Expr::text(""),
        _ => Redactor::reference(&format!("{}.password", element.child_text("name"))),
    };
    Ok(Connection { port, user, password, ..Connection::new(canvas.current().name.clone(), dialect, host, database) })
}

/// `used` are the fields that later steps name. The rows have whatever else the query gives, too.
pub fn convert(canvas: &mut Canvas, document: &Element<'_>, step: &Element<'_>, used: Vec<Col>) -> Result<Vec<Port>> {
    let handled = ["connection", "sql", "variables_active", "lazy_conversion_active", "cached_row_meta_active"];
    only(step, &[("limit", "0"), ("execute_each_row", "N")], &handled)?;
    if step.child_text("variables_active") == "Y" && has_variable(step.child_text("sql")) {
        return Err(unsupported("a variable in its SQL"));
    }
    let named = document.all("connection").find(|one| one.child_text("name") == step.child_text("connection"));
    let connection = connection(canvas, named.ok_or_else(|| unsupported("a shared connection"))?)?;
    let sql = Sql {
        connection: ConnectionId(canvas.job.connections.len()),
        text: canvas.redactor.value(step.child_text("sql")),
    };
    canvas.job.connections.push(connection);
    let fields = used.iter().cloned().map(Field::new).collect();
    let rows = vec![canvas.port(step.child_text("name"), used, true)];
    canvas.emit(OpKind::Read(Read { source: Source::Query(sql), fields, on_error: OnError::Fail }), &[], &rows);
    Ok(rows)
}
