//! Steps whose rows come from SQL.

use decant_ir::{Dialect, Expr, Feed, OnError, Read, Source, Sql, Type};
use decant_sql::Piece;

use super::table::flag_race;
use super::{Login, Table, connection};
use crate::meta::{Meta, type_named};
use crate::rows::{Field, Rows, Value, free_name, same_name};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["TableInput"],
        convert: table_input,
        cosmetic: &["lazy_conversion_active", "cached_row_meta_active", "row-meta"],
        doc: "The columns take the types that the database gives, without their lengths. A TIME column is text.",
    },
    Converter {
        kinds: &["DBJoin"],
        convert: join,
        cosmetic: &["type"],
        doc: "The query runs once for each distinct set of parameters.",
    },
    Converter {
        kinds: &["DBProc"],
        convert: procedure,
        cosmetic: &["auto_commit", "type"],
        doc: "Keeps its database outside. Not with OUT arguments.",
    },
];

/// The names of the query's columns, if its text tells them.
fn column_names(login: Login, text: &Expr) -> Option<Vec<String>> {
    let names = decant_sql::columns(login.dialect, &Piece::all(text))?;
    let named = |(name, place): (String, usize)| if name.is_empty() { format!("Field{place}") } else { name };
    Some(names.into_iter().zip(1..).map(named).collect())
}

/// Emits a query. Without `names` for its columns, its rows are open.
pub(super) fn query(step: &Step<'_>, sql: Sql, input: Option<&Rows>, names: Option<&[String]>) -> Rows {
    let carried = input.filter(|_| matches!(sql.feed, Feed::Joined { .. }));
    let mut fields: Vec<Field> = carried.map(|rows| rows.fields.clone()).unwrap_or_default();
    let mut own = Vec::new();
    for name in names.unwrap_or_default() {
        let name = free_name(name, |name| fields.iter().any(|field| same_name(&field.column.name, name)));
        fields.push(step.new_field(&name, Type::Unknown, Meta::default()));
        own.push(decant_ir::Field::new(fields[fields.len() - 1].column.clone()));
    }
    let read = Read { source: Source::Query(sql), fields: own, on_error: OnError::Fail };
    let mut rows = step.read(read, input.as_slice(), fields, names.is_none());
    if carried.is_none() && names.is_some() {
        rows.open = None;
        let mut flow = step.reading.flow.borrow_mut();
        flow.ops.last_mut().into_iter().for_each(|op| op.outputs[0].open = false);
    }
    if let Some((own, before)) =
        rows.open.as_mut().zip(carried.and_then(|rows| rows.open.as_ref()).filter(|_| names.is_none()))
    {
        own.sources.extend(&before.sources);
    }
    rows
}

fn statement(step: &Step<'_>, variables: &str) -> Result<(Login, Expr)> {
    let (login, text) = (connection(step, step.get("connection"))?, step.get("sql").replace("\r\n", "\n"));
    match text.trim() {
        "" => Err(invalid("it has no SQL")),
        text => Ok((login, if step.flag(variables) { step.expanded(text) } else { step.text(text) })),
    }
}

fn limit(step: &Step<'_>, setting: &str) -> Option<Expr> {
    Some(step.whole_number(step.get(setting), 0)).filter(|limit| limit.as_int().is_none_or(|limit| limit > 0))
}

fn flag_tables_of(step: &Step<'_>) {
    let words = || step.get("sql").split(|letter: char| !letter.is_alphanumeric() && !"_${}".contains(letter));
    flag_race(step, |table| words().any(|word| same_name(word, table)));
}

fn table_input(step: &Step<'_>) -> Result<()> {
    let (login, text) = statement(step, "variables_active")?;
    let is_step =
        |name: &&str| step.document.element.all("step").any(|other| same_name(other.child_text("name"), name));
    let input = step.given("lookup").filter(is_step).map(|from| step.info(from)).transpose()?;
    let feed = match (&input, step.flag("execute_each_row")) {
        (None, _) => Feed::Variables,
        (Some(_), false) => Feed::AllRows,
        (Some(_), true) => Feed::EachRow,
    };
    if feed == Feed::EachRow {
        flag_tables_of(step);
    }
    let names = column_names(login, &text);
    let sql = Sql { feed, limit: limit(step, "limit"), ..Sql::new(login.id, text) };
    let rows = query(step, sql, input.as_ref(), names.as_deref());
    // For each of no rows, the query does not run at all.
    step.give(if input.is_none() && step.flag("execute_each_row") {
        step.edit(rows).only(Expr::bool(false))
    } else {
        rows
    })
}

fn join(step: &Step<'_>) -> Result<()> {
    let ((login, text), mut rows) = (statement(step, "replace_vars")?, step.input()?);
    let parameters =
        step.all("parameter/field").into_iter().map(|field| Ok(step.field(&mut rows, field.get("name"))?.column));
    let feed =
        Feed::Joined { parameters: parameters.collect::<Result<_>>()?, outer: step.flag("outer_join"), acts: false };
    flag_tables_of(step);
    let names = column_names(login, &text);
    let sql = Sql { feed, limit: limit(step, "rowlimit"), ..Sql::new(login.id, text) };
    step.give(query(step, sql, Some(&rows), names.as_deref()))
}

/// Adds to each row the value that the database gives for it.
fn evaluated(
    step: &Step<'_>,
    login: Login,
    rows: &Rows,
    value: &str,
    arguments: Vec<Field>,
    (name, ty): (&str, Type),
) -> Result<Rows> {
    let from = match login.dialect {
        Dialect::Oracle => " FROM dual",
        Dialect::Db2 => " FROM SYSIBM.SYSDUMMY1",
        _ => "",
    };
    let feed =
        Feed::Joined { parameters: arguments.into_iter().map(|field| field.column).collect(), outer: true, acts: true };
    let sql = Sql { feed, ..Sql::new(login.id, step.expanded(&format!("SELECT {value}{from}"))) };
    let mut edit = step.edit(query(step, sql, Some(rows), Some(&[name.to_owned()])));
    let (name, found) = edit.fields[edit.fields.len() - 1].clone();
    edit.set(&name, Value::plain(step.convert(&found, ty, &name)?))?;
    Ok(edit.finish())
}

impl Login {
    /// SQL for the next value of a sequence.
    pub(super) fn next_value(self, schema: &'static str, sequence: &'static str) -> Result<String> {
        let name = Table::new(self, schema, sequence).map_err(|_| invalid("it names no sequence"))?.spelt();
        Ok(match self.dialect {
            Dialect::Postgres | Dialect::Vertica => format!("nextval('{}')", name.replace('\'', "''")),
            Dialect::Oracle | Dialect::Snowflake => format!("{name}.nextval"),
            _ => format!("NEXT VALUE FOR {name}"),
        })
    }
}

/// The Add Sequence step, where it draws from a sequence of the database.
pub fn sequence(step: &Step<'_>) -> Result<()> {
    let login = connection(step, step.get("connection"))?;
    let value = login.next_value(step.get("schema"), step.get("seqname"))?;
    step.skip(&["use_counter", "counter_name", "start_at", "increment_by", "max_value"]);
    step.give(evaluated(step, login, &step.input()?, &value, Vec::new(), (step.get("valuename"), Type::Int64))?)
}

fn procedure(step: &Step<'_>) -> Result<()> {
    let (login, mut rows) = (connection(step, step.get("connection"))?, step.input_or_one_row()?);
    let mut arguments = Vec::new();
    for argument in step.all("lookup/arg") {
        if argument.get("direction").to_uppercase().contains("OUT") {
            return Err(unsupported("an OUT argument"));
        }
        arguments.push(step.field(&mut rows, argument.get("name"))?);
    }
    let (name, markers) = (step.get("procedure").trim(), vec!["?"; arguments.len()].join(", "));
    let call = format!("{name}({markers})");
    let Some(result) = step.given("result/name") else {
        let text = match login.dialect {
            Dialect::SqlServer => format!("EXEC {name} {markers}"),
            Dialect::Postgres => format!("SELECT * FROM {call}"),
            Dialect::Oracle => format!("BEGIN {call}; END;"),
            _ => format!("CALL {call}"),
        };
        let values = arguments.iter().map(|field| field.column.expr()).collect();
        return super::commands::for_each_row(
            step,
            rows,
            vec![login.execute(&step.name, step.expanded(&text), values)],
        );
    };
    let ty = type_named(step.get("result/type"))?.unwrap_or(Type::Text);
    step.give(evaluated(step, login, &rows, &call, arguments, (result, ty))?)
}
