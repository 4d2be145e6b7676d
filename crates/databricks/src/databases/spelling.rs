//! Connections, SQL and tables, as the runtime takes them.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use decant_ir::{
    Command, CommandKind, ConnectionId, Conventions, Dimension, Expr, Flow, OpKind, Prepare, Prim, Source, Sql, Stmt,
    Stored, TableColumn, TableWrite, WriteMode,
};
use decant_sql::Part;
use serde_json::json;

use super::{Placement, holes, parts};
use crate::fields::Options;
use crate::job::JobWriter;
use crate::python::{Lines, Prec, Py};
use crate::spell::{Speller, type_name};

/// A text of several lines, as one literal for each.
fn lines(text: &str) -> Py {
    let literals: Vec<String> = text.split_inclusive('\n').map(|line| Py::text(line).to_string()).collect();
    if literals.len() > 1 { Py::atom(literals.join(" ")) } else { Py::text(text) }
}

/// The text as it is, with a numbered marker for each value.
fn template(text: &Expr) -> String {
    let (mut template, mut numbers) = (String::new(), 0..);
    for part in parts(text) {
        match part.as_text() {
            Some(text) => template += &text.replace('{', "{{").replace('}', "}}"),
            None => _ = write!(template, "{{v{}}}", numbers.next().unwrap_or_default()),
        }
    }
    template
}

fn stored_name(stored: Stored) -> String {
    match stored {
        Stored::Plain(ty) => type_name(ty),
        Stored::Date => "date".to_owned(),
        Stored::Text { length, padded } => format!("{}({length})", if padded { "char" } else { "varchar" }),
    }
}

impl JobWriter<'_> {
    fn is_outside(&self, id: ConnectionId) -> bool {
        self.project.databases.of(self.job, id).placement == Placement::Outside
    }

    /// A call of the module's function that gives this connection.
    pub fn connection(&self, id: ConnectionId) -> Py {
        let (connection, database) = (&self.job.connections[id.0], self.project.databases.of(self.job, id));
        let (speller, empty) = (self.speller(), Expr::text(""));
        let login = Options::after(
            &speller,
            [&connection.host, &connection.port, &connection.user].map(|value| speller.value(value)),
        )
        .unless("password", &connection.password, &empty)
        .flag("is_service", connection.is_service)
        .unless("options", &connection.options, &empty)
        .value("address", connection.address.as_ref())
        .value("setup", connection.setup.as_ref())
        .call("Login");
        let Conventions { untyped, empty_is_null, bare_names, yes_no } = connection.conventions;
        let conventions = Options::after(&speller, [])
            .flag("untyped", untyped)
            .flag("empty_is_null", empty_is_null)
            .flag("bare_names", bare_names)
            .flag("yes_no", yes_no)
            .call("Conventions");
        let first = [Py::atom("job"), Py::atom(format!("databases.{}", database.constant))];
        let session = connection.session.as_ref();
        let call = Options::after(&speller, first)
            .unless("name", &connection.database, &Expr::text(database.origin.0[2].as_str()))
            .value("schema", connection.schema.as_ref())
            .with("login", self.is_outside(id).then(|| Py::lambda(&login)))
            .with("conventions", (connection.conventions != Conventions::default()).then_some(conventions))
            .value("session", session.map(|session| &session.name))
            .flag("shared", session.is_some_and(|session| session.shared))
            .flag("transaction", session.is_some_and(|session| !session.auto_commit))
            .call("connect");
        let mut known = self.connections.borrow_mut();
        let function = known.entry(call.to_string()).or_insert_with(|| {
            let function = self.names.borrow_mut().fresh(&format!("{} connection", database.key));
            self.functions.borrow_mut().block(
                format_args!("def {function}(job: Job[Context]) -> Connection"),
                |code| {
                    code.docstring(&format!("The connection of {}.", connection.component));
                    code.line(format_args!("return {call}"));
                },
            );
            function
        });
        Py::call(function, [Py::atom("job")])
    }

    /// For the preflight: the module's connections, and the files whose paths are known before the job runs.
    pub fn needs(&self) -> Vec<Py> {
        let is_computed =
            |part: &Expr| !part.pure() || part.as_prim(Prim::Global).is_some() || part.as_prim(Prim::Now).is_some();
        let ops = || self.job.flows().into_iter().flat_map(|flow| &flow.ops);
        let is_written =
            |path: &Expr| ops().any(|op| matches!(&op.kind, OpKind::Write(write) if write.file.path == *path));
        let paths = ops().filter_map(|op| match &op.kind {
            OpKind::Read(read) if !matches!(read.source, Source::Query(_)) => op.exprs().first().copied(),
            _ => None,
        });
        let known = paths.filter(|path| !path.any(&is_computed) && !is_written(path));
        let paths: BTreeSet<String> = known.map(|path| self.speller().value(path).to_string()).collect();
        let inputs = Py::atom(format!("lambda job: {}", Py::list(paths.iter().map(Py::atom))));
        let connections = self.connections.borrow();
        let connections =
            (!connections.is_empty()).then(|| Py::keyword("connections", Py::list(connections.values().map(Py::atom))));
        connections.into_iter().chain((!paths.is_empty()).then(|| Py::keyword("inputs", inputs))).collect()
    }

    /// `called` says what the SQL is for, to name it by.
    pub fn sql(&self, speller: &Speller<'_>, id: ConnectionId, text: &Expr, called: &str) -> Py {
        let values: Vec<Py> = holes(text).map(|hole| speller.value(hole)).collect();
        let keyword = |index: usize| Py::keyword(&format!("v{index}"), values[index].clone());
        let translated = self.project.databases.translation(self.job, id, text);
        let (texts, bound): (Vec<Py>, Vec<usize>) = match translated {
            Ok(statements) if !self.is_outside(id) => {
                let part = |part: &Part| match part {
                    Part::Text(text) => lines(text),
                    Part::Spliced(index) => Py::call("str", [values[*index].clone()]),
                };
                let whole =
                    |parts: &[Part]| parts.iter().map(part).reduce(|left, right| left.binary("+", Prec::Sum, &right));
                let bound: BTreeSet<usize> = statements.iter().flat_map(|one| one.bound.clone()).collect();
                (statements.iter().filter_map(|one| whole(&one.parts)).collect(), bound.into_iter().collect())
            }
            translated => {
                let part = |part: &Part| match part {
                    Part::Text(text) => json!(text),
                    Part::Spliced(index) => json!(index),
                };
                let local = match translated {
                    Ok(statements) => {
                        statements.iter().map(|one| one.parts.iter().map(part).collect::<serde_json::Value>()).collect()
                    }
                    Err(beyond) => json!(beyond),
                };
                self.local_sql.borrow_mut().insert(template(text), local);
                (vec![lines(&template(text))], (0..values.len()).collect())
            }
        };
        let is_long = |text: &Py| text.to_string().len() > 70 && !crate::python::mentions(&text.to_string(), "str");
        let texts = texts
            .into_iter()
            .map(|text| if is_long(&text) { self.constant(&format!("{called} sql"), text) } else { text });
        Py::call("Sql", texts.chain(bound.into_iter().map(keyword)))
    }

    pub fn command(&self, speller: &Speller<'_>, command: &Command, code: &mut Lines) {
        let connection = self.connection(command.connection);
        code.line(match &command.kind {
            CommandKind::Commit => connection.method("commit", []),
            CommandKind::Rollback => connection.method("rollback", []),
            CommandKind::Close => connection.method("close", []),
            CommandKind::Execute { text, parameters, strict } => {
                let sql = self.sql(speller, command.connection, text, &command.component);
                let first = [Py::atom("job"), Py::text(&command.component), connection, sql];
                let arguments = first.into_iter().chain(parameters.iter().map(|value| speller.value(value)));
                Options::after(speller, arguments.collect::<Vec<_>>())
                    .with("strict", (!strict).then(|| Py::bool(false)))
                    .call("run_sql")
            }
        });
    }

    /// Whether the flow may change what the query reads, before Spark has read it.
    pub fn is_changed_by(&self, sql: &Sql, flow: &Flow) -> bool {
        let same = |other: ConnectionId| {
            std::ptr::eq(
                self.project.databases.of(self.job, other),
                self.project.databases.of(self.job, sql.connection),
            )
        };
        let names = |table: &str| {
            parts(&sql.text).iter().any(|part| part.as_text().is_none_or(|text| text.to_lowercase().contains(table)))
        };
        !self.is_outside(sql.connection)
            && flow.ops.iter().any(|op| match &op.kind {
                OpKind::WriteTable(write) => {
                    same(write.connection)
                        && write.table.as_text().is_none_or(|table| {
                            names(
                                table
                                    .to_lowercase()
                                    .rsplit('.')
                                    .next()
                                    .unwrap_or_default()
                                    .trim_matches(['"', '`', '[', ']']),
                            )
                        })
                }
                OpKind::Map(map) => Stmt::any(&map.script.body, |stmt| matches!(stmt, Stmt::Database(_))),
                _ => false,
            })
    }

    /// `source` gives the name of a column in the rows.
    pub fn target(&self, write: &TableWrite, source: &dyn Fn(&decant_ir::Col) -> String) -> (Py, Option<Py>) {
        let speller = self.speller();
        let creates = matches!(write.prepare, Prepare::Create | Prepare::CreateMissing | Prepare::Replace);
        let column = |column: &TableColumn| {
            let stored = match column.stored {
                Stored::Text { .. } if !creates => "string".to_owned(),
                stored => stored_name(stored),
            };
            let off = |on: bool| (!on).then(|| Py::bool(false));
            Options::after(
                &speller,
                [Py::text(&column.name)]
                    .into_iter()
                    .chain((stored != "string").then(|| Py::text(&stored)))
                    .collect::<Vec<_>>(),
            )
            .with(
                "source",
                column.source.as_ref().map(source).filter(|from| **from != *column.name).map(|from| Py::text(&from)),
            )
            .with("places", column.places.map(Py::number))
            .value("sql", column.sql.as_ref())
            .with("native", (creates && self.is_outside(write.connection)).then(|| Py::text(&column.native)))
            .flag("primary", creates && column.primary)
            .flag("required", creates && column.required && !column.primary)
            .flag("generated", column.generated)
            .flag("key", column.key)
            .flag("null_matches", column.null_matches)
            .with("insert", off(column.insert))
            .with("update", off(column.update))
            .call("TableColumn")
        };
        let called = format!("{} columns", write.table.as_text().unwrap_or("table"));
        let columns = Py::list(write.columns.iter().map(column));
        let columns = if write.columns.is_empty() { columns } else { self.constant(&called, columns) };
        let table = match (write.schema.as_text().map(str::trim), write.table.as_text()) {
            (Some(""), Some(table)) => Py::text(table),
            (Some(schema), Some(table)) => Py::text(&format!("{schema}.{table}")),
            _ => Py::call("table_name", [speller.value(&write.schema), speller.value(&write.table)]),
        };
        let (mode, dimension) = match &write.mode {
            WriteMode::Insert | WriteMode::Keyed(_) => ("insert", None),
            WriteMode::Update => ("update", None),
            WriteMode::Upsert => ("upsert", None),
            WriteMode::InsertMissing => ("insert_missing", None),
            WriteMode::Delete => ("delete", None),
            WriteMode::Dimension(dimension) => ("insert", Some(spelt_dimension(&speller, write, dimension, source))),
        };
        let target = Options::after(&speller, [table, columns])
            .word("mode", mode, "insert")
            .word("prepare", &crate::python::snake(&format!("{:?}", write.prepare)), "nothing")
            .with("strict", (!write.strict).then(|| Py::bool(false)))
            .flag("all_columns", write.all_columns)
            .flag("must_match", write.must_match)
            .call("Target");
        (target, dimension)
    }
}

fn spelt_dimension(
    speller: &Speller<'_>,
    write: &TableWrite,
    dimension: &Dimension,
    source: &dyn Fn(&decant_ir::Col) -> String,
) -> Py {
    let name = |index: usize| Py::text(&write.columns[index].name);
    let names = |indexes: &[usize]| (!indexes.is_empty()).then(|| Py::list(indexes.iter().copied().map(name)));
    let previous = dimension.previous.iter().map(|(current, kept)| (&write.columns[*current].name, name(*kept)));
    Options::after(speller, [])
        .with("surrogate", dimension.surrogate.map(name))
        .with("overwrite", names(&dimension.overwrite))
        .flag("only_current", dimension.only_current)
        .with("versioned", names(&dimension.versioned))
        .with("start", dimension.start.map(name))
        .with("changed_at", dimension.changed_at.as_ref().map(|column| Py::text(&source(column))))
        .with("end", dimension.end.map(name))
        .value("open_end", dimension.open_end.as_ref())
        .with("active", dimension.active.map(name))
        .with("version", dimension.version.map(name))
        .with("previous", (!dimension.previous.is_empty()).then(|| Py::dict(previous)))
        .call("Dimension")
}
