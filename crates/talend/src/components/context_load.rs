//! Loading context variables from rows, and the settings of the job as a whole.

use decant_ir::{
    ActionKind, Col, Component, Connection, ConnectionId, Content, Dialect, Expr, Field, File, Flow, Layout, Name,
    OnError, Op, OpKind, Port, Prim, Read, Script, Source, Sql, Status, Stmt, TextSource, Type,
};
use decant_java::{Compiler, JType};

use super::{Converter, Role};
use crate::lowering::Lowering;
use crate::scope::Scope;
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tContextLoad",
    role: Role::Rows,
    convert,
    doc: "Rows of keys and values, also as the job's implicit load from a file, PostgreSQL or MySQL. Not: printing the operations, the messages about new and missing keys.",
}];

/// Keys are trimmed, and one that starts as a comment is skipped.
fn load(key: Expr, value: Expr) -> Vec<Stmt> {
    let key = key.apply(Prim::Trim, Type::Text);
    let counts =
        Expr::prim(Prim::Matches, [key.clone(), Expr::text("(?s)[^#!].*")], Type::Bool).or_else(Expr::bool(false));
    vec![Stmt::when(counts, vec![Stmt::action(ActionKind::LoadParameter, [key, value], None)])]
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input()?;
    let [key, value, ..] = input.members.as_slice() else { return Err(invalid("its input needs two columns")) };
    let settings = &step.settings;
    settings.ignore(&["DISABLE_ERROR", "DISABLE_WARNINGS", "DISABLE_INFO"]);
    let levels = ["LOAD_NEW_VARIABLE", "NOT_LOAD_OLD_VARIABLE"].map(|name| settings.raw(name));
    let is_shown = |level: &&str| {
        [("Error", "DISABLE_ERROR"), ("Warning", "DISABLE_WARNINGS"), ("Info", "DISABLE_INFO")]
            .iter()
            .any(|(name, off)| name == level && !settings.is_on(off))
    };
    if settings.is_on("DIEONERROR") && levels.iter().filter(|level| is_shown(level)).any(|level| *level == "Error") {
        return Err(unsupported("failing on a new or missing key"));
    }
    if settings.is_on("PRINT_OPERATIONS") | levels.iter().any(is_shown) {
        step.partial(
            "console-messages",
            "The messages about the keys that it loads are not printed, as their values may be secrets.",
        );
    }
    step.title(3, "load context");
    step.count("NB_LINE", &[&input]);
    step.act(load(key.value().text_or_null()?, value.value().text_or_null()?))
}

/// Converts the job's own settings that make it do more than its components say. Each counts as a component.
pub fn job_settings(job: &Lowering<'_>) {
    let Some(element) = job.root.child("parameters") else { return };
    let settings = Settings::of(element);
    let from_table =
        settings.is_on("FROM_DATABASE_FLAG_IMPLICIT_CONTEXT") && settings.get("DB_TYPE_IMPLICIT_CONTEXT").is_some();
    if settings.is_on("IMPLICIT_TCONTEXTLOAD") && (from_table || settings.is_on("FROM_FILE_FLAG_IMPLICIT_CONTEXT")) {
        let mut component = Component::new("Implicit context load", "implicit tContextLoad", element.line);
        let body = implicit_load(job, &settings, &component.name).unwrap_or_else(|gap| {
            component.refuse(Status::Manual, gap);
            vec![Stmt::Placeholder(component.name.clone())]
        });
        let task = job.add_task("load context".into(), component.name.clone());
        let mut job = job.job.borrow_mut();
        job.tasks[task.0].body = body;
        job.starts.push(task);
        job.components.push(component);
    }
    let kept = ["ON_FILES_FLAG", "ON_DATABASE_FLAG"].iter().any(|name| settings.is_on(name));
    if kept
        && ["ON_STATCATCHER_FLAG", "ON_LOGCATCHER_FLAG", "ON_METERCATCHER_FLAG"].iter().any(|name| settings.is_on(name))
    {
        let mut component = Component::new("Stats & Logs", "job statistics", element.line);
        component.partial(
            "job-statistics",
            "The job's statistics and logs are not written to Talend's files or tables. Use the run history instead.",
        );
        job.job.borrow_mut().components.push(component);
    }
}

fn implicit_load(job: &Lowering<'_>, settings: &Settings<'_>, name: &Name) -> Result<Vec<Stmt>> {
    let scope = Scope { job, component: name, objects: &[] };
    let mut java = Compiler::new(&job.ids, &job.project.routines, Some(&scope), &job.redactor, name.clone());
    if !settings.is_on("FROM_FILE_FLAG_IMPLICIT_CONTEXT") {
        let [key, value] = ["key", "value"].map(|name| job.ids.column(name, Type::Text, true));
        let source = context_table(job, settings, name, &mut java)?;
        return Ok(loading(job, name, source, load(key.expr(), value.expr()), vec![key, value]));
    }
    let path = java.expression_as(settings.raw("IMPLICIT_TCONTEXTLOAD_FILE"), JType::String)?;
    let separator = java.expression_as(settings.get("FIELDSEPARATOR").unwrap_or("\";\""), JType::String)?;
    let line = job.ids.column("line", Type::Text, false);
    // Only the first separator counts: the value may hold more.
    let parts = Expr::prim(
        Prim::Split,
        [line.expr(), Expr::concat([Expr::text(r"\Q"), separator, Expr::text(r"\E")]), Expr::int(2)],
        JType::STRINGS.ir(),
    );
    let part = |index| Expr::prim(Prim::Item, [parts.clone(), Expr::int(index)], Type::Text);
    let body = vec![Stmt::when(part(1).is_null().negated(), load(part(0), part(1)))];
    let source = Source::Text(TextSource {
        content: Content::File(File { path, encoding: Expr::text("UTF-8") }),
        layout: Layout::WholeLine,
        row_separator: Expr::text("\n"),
        header: Expr::int(0),
        footer: Expr::int(0),
        limit: None,
        skip_empty_rows: true,
        check_field_count: false,
        missing_ok: !settings.is_on("ERROR_IF_NO_FILE"),
        options: Default::default(),
    });
    Ok(loading(job, name, source, body, vec![line]))
}

fn context_table(job: &Lowering<'_>, settings: &Settings<'_>, name: &Name, java: &mut Compiler<'_>) -> Result<Source> {
    let (dialect, quote) = match super::database::family(settings.raw("DB_TYPE_IMPLICIT_CONTEXT")) {
        Some((dialect @ Dialect::Postgres, _)) => (dialect, "\""),
        Some((dialect @ Dialect::MySql, _)) => (dialect, "`"),
        _ => return Err(unsupported("a context that is loaded from a database other than PostgreSQL or MySQL")),
    };
    let mut text = |name: &str| {
        let code = settings.get(&format!("{name}_IMPLICIT_CONTEXT")).unwrap_or("\"\"");
        java.expression_as(code, JType::String)
    };
    let (host, user) = (text("HOST")?, text("USER")?);
    let password = super::database::secret_for(&job.job.borrow(), &user, &host);
    let login = Connection::new(name.clone(), dialect, host, text("DBNAME")?);
    let connection = Connection { port: text("PORT")?, options: text("PROPERTIES")?, user, password, ..login };
    let quoted = |name: Expr| Expr::concat([Expr::text(quote), name.or_else(Expr::text("null")), Expr::text(quote)]);
    let mut query = vec![Expr::text(format!("SELECT {quote}key{quote}, {quote}value{quote} FROM "))];
    let (schema, condition) = (text("SCHEMA_DB")?, text("QUERY_CONDITION")?);
    if dialect == Dialect::Postgres && schema.as_text() != Some("") {
        query.extend([quoted(schema), Expr::text(".")]);
    }
    query.push(quoted(text("DBTABLE")?));
    if condition.as_text().is_none_or(|text| !text.trim().is_empty()) {
        query.extend([Expr::text(" WHERE "), condition.or_else(Expr::text("null"))]);
    }
    let connections = &mut job.job.borrow_mut().connections;
    connections.push(connection);
    Ok(Source::Query(Sql::new(ConnectionId(connections.len() - 1), Expr::concat(query))))
}

fn loading(job: &Lowering<'_>, name: &Name, source: Source, body: Vec<Stmt>, columns: Vec<Col>) -> Vec<Stmt> {
    let read = OpKind::Read(Read {
        source,
        fields: columns.iter().cloned().map(Field::new).collect(),
        on_error: OnError::Drop,
    });
    let port = Port { id: job.ids.fresh(), name: "context".into(), columns, open: false };
    let op = |kind, inputs, outputs| Op { component: name.clone(), kind, inputs, outputs };
    let ops = vec![
        op(read, Vec::new(), vec![port.clone()]),
        op(OpKind::Each(Script { state: Vec::new(), body }), vec![port], Vec::new()),
    ];
    vec![Stmt::Flow(Flow { ops })]
}
