//! tDBOutput, and the components that are special cases of it.

use decant_ir::{Dialect, Expr, OpKind, Outcome, Prepare, TableColumn, TableWrite, Type, WriteMode};

use decant_java::JType;

use super::connection::{Login, login, login_as};
use super::types::table_column;
use crate::components::fields::with_reason;
use crate::rows::Rows;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

/// How the rows travel, which does not change what arrives.
const TRANSPORT: &[&str] = &[
    "COMMIT_EVERY",
    "USE_BATCH_SIZE",
    "USE_BATCH",
    "USE_BATCH_AND_USE_CONN",
    "BATCH_SIZE",
    "EXTENDINSERT",
    "NB_ROWS_PER_INSERT",
    "SAVE_POINT",
    "ENABLE_DEBUG_MODE",
    "PARALLELIZE",
    "USE_HINT_OPTIONS",
    "HINT_OPTIONS",
    "USE_TIMESTAMP_FOR_DATE_TYPE",
    "TRIM_CHAR",
    "IDENTITY_INSERT",
    "IDENTITY_FIELD",
    "START_VALUE",
    "STEP",
    "ALTERNATE_SCHEMA",
    "SPATIAL_INDEX",
    "GEOMETRY_COLUMNS",
    "DUPLICATED_KEYS",
    "CLEAR_TABLE",
    "REUSE_STORAGE",
    "CONVERT_COLUMN_TABLE_TO_UPPERCASE",
    "USE_TRANSACTION",
];

pub fn preparation(step: &Step<'_, '_>, setting: &str) -> Result<Prepare> {
    Ok(match step.settings.get(setting) {
        None | Some("NONE") if step.settings.is_on("CLEAR_TABLE") => Prepare::Clear,
        None | Some("NONE") => Prepare::Nothing,
        Some("CREATE" | "CREATE_TABLE") => Prepare::Create,
        Some("CREATE_IF_NOT_EXISTS" | "CREATE_IF_NOT_EXIST") => Prepare::CreateMissing,
        Some("DROP_CREATE" | "DROP_IF_EXISTS_AND_CREATE" | "DROP_IF_EXIST_CREATE") => Prepare::Replace,
        Some("CLEAR") => Prepare::Clear,
        Some("TRUNCATE" | "TRUNCATE_REUSE_STORAGE") => Prepare::Truncate,
        Some(other) => return Err(unsupported(format_args!("the table action {other}"))),
    })
}

/// An insert that a refused row fails. The component's task is named after the table.
pub fn target(
    step: &mut Step<'_, '_>,
    login: Login,
    columns: Vec<TableColumn>,
    prepare: Prepare,
) -> Result<TableWrite> {
    let schema =
        if step.settings.is_on("USE_ALTERNATE_SCHEMA") { step.text("ALTERNATE_SCHEMA", "")? } else { login.schema };
    let table = step.text("TABLE", "")?;
    if columns.is_empty() || table.as_text() == Some("") {
        return Err(invalid("it has no table or no columns"));
    }
    step.title(3, format!("load {}", table.as_text().unwrap_or("table")));
    let (mode, counts) = (WriteMode::Insert, Vec::new());
    Ok(TableWrite { prepare, mode, counts, ..TableWrite::new(login.id, schema, table, columns) })
}

fn columns(rows: &Rows<'_>, dialect: Dialect) -> Result<Vec<TableColumn>> {
    rows.members.iter().map(|member| table_column(&member.declared, Some(member.column.clone()), dialect)).collect()
}

/// Gives each column its part in the write.
fn assign_roles(step: &Step<'_, '_>, rows: &Rows<'_>, write: &mut TableWrite) -> Result<()> {
    let settings = &step.settings;
    let (options, null_matches) = (settings.table("FIELD_OPTIONS"), settings.is_on("SUPPORT_NULL_WHERE"));
    let uses_options = settings.is_on("USE_FIELD_OPTIONS");
    let identity = settings.is_on("SPECIFY_IDENTITY_FIELD").then(|| settings.raw("IDENTITY_FIELD"));
    if identity.is_some() && ["START_VALUE", "STEP"].iter().any(|name| settings.get(name) != Some("1")) {
        return Err(unsupported("an identity that does not count 1, 2, 3"));
    }
    for (column, member) in write.columns.iter_mut().zip(&rows.members) {
        let name = member.declared.name;
        if let Some(row) = options.iter().find(|row| uses_options && row.get("SCHEMA_COLUMN") == name) {
            column.key = row.is_on(if write.mode == WriteMode::Delete { "DELETE_KEY" } else { "UPDATE_KEY" });
            (column.insert, column.update) = (row.is_on("INSERTABLE"), row.is_on("UPDATABLE"));
        }
        column.key &= write.mode != WriteMode::Insert;
        column.null_matches = column.key && null_matches && member.column.nullable;
        column.generated = identity == Some(name) && !settings.is_on("IDENTITY_INSERT");
        if settings.is_on("CONVERT_COLUMN_TABLE_TO_LOWERCASE") {
            column.name = column.name.to_lowercase().into();
        }
    }
    if write.mode != WriteMode::Insert && !write.columns.iter().any(|column| column.key) {
        return Err(invalid("its action needs a key, and its schema has none"));
    }
    Ok(())
}

/// Columns whose value is SQL, such as the next number of a sequence.
fn add_columns(step: &mut Step<'_, '_>, rows: &Rows<'_>, write: &mut TableWrite) -> Result<()> {
    for row in step.settings.table("ADD_COLS") {
        let [name, sql] = ["NAME", "SQL"].map(|cell| step.expr("ADD_COLS", row.get(cell), JType::String));
        let (name, sql, beside) = (name?, sql?, rows.member(row.get("REFCOL"))?);
        let (Some(name), Some(markers)) = (name.as_text(), sql.as_text().map(|sql| sql.matches('?').count())) else {
            return Err(unsupported("an additional column that is computed"));
        };
        let index = write.columns.iter().position(|column| column.source.as_ref() == Some(&beside.column));
        let (index, replaces) =
            (index.ok_or_else(|| unsupported("two columns in the place of one"))?, row.get("POS") == "REPLACE");
        if markers > usize::from(replaces) || (replaces && write.columns[index].key) {
            return Err(unsupported("an additional column that is a key or has several markers"));
        }
        let is_default = sql.as_text().is_some_and(|sql| sql.trim().eq_ignore_ascii_case("default"));
        let added = TableColumn {
            name: name.into(),
            source: (markers > 0).then(|| beside.column.clone()),
            sql: (!is_default).then_some(sql),
            insert: !is_default,
            update: !is_default,
            ..write.columns[index].clone()
        };
        if replaces {
            write.columns[index] = added;
        } else {
            let native = row
                .get("DATATYPE")
                .replace(|letter: char| !letter.is_ascii_alphanumeric() && !" (,)".contains(letter), "");
            let added = TableColumn { native, primary: false, required: false, key: false, ..added };
            write.columns.insert(index + usize::from(row.get("POS") == "AFTER"), added);
        }
    }
    Ok(())
}

pub fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["USE_SPATIAL_OPTIONS", "ON_DUPLICATE_KEY_UPDATE", "IGNORE_DATE_OUTOF_RANGE"])?;
    step.settings.ignore(TRANSPORT);
    let (login, rows) = (login(step)?, step.own_rows()?);
    let (columns, prepare) = (columns(&rows, login.dialect)?, preparation(step, "TABLE_ACTION")?);
    let mut write = target(step, login, columns, prepare)?;
    write.strict = step.settings.is_on("DIE_ON_ERROR");
    write.mode = match step.settings.get("DATA_ACTION").unwrap_or("INSERT") {
        "INSERT" => WriteMode::Insert,
        "UPDATE" => WriteMode::Update,
        "INSERT_OR_UPDATE" | "UPDATE_OR_INSERT" => WriteMode::Upsert,
        "INSERT_IF_NOT_EXIST" => WriteMode::InsertMissing,
        "DELETE" => WriteMode::Delete,
        other => return Err(unsupported(format_args!("the data action {other}"))),
    };
    assign_roles(step, &rows, &mut write)?;
    add_columns(step, &rows, &mut write)?;
    let outcomes = [
        (Outcome::Inserted, "NB_LINE_INSERTED"),
        (Outcome::Updated, "NB_LINE_UPDATED"),
        (Outcome::Deleted, "NB_LINE_DELETED"),
        (Outcome::Refused, "NB_LINE_REJECTED"),
    ];
    write.counts = outcomes.into_iter().filter_map(|(outcome, name)| Some((outcome, step.variable(name)?))).collect();
    step.count("NB_LINE", &[&rows]);
    if step.outgoing().next().is_none() {
        step.emit(OpKind::WriteTable(write), [rows.port], []);
        return Ok(());
    }

    let reason = step.job.ids.column("error", Type::Text, false);
    let (taken, mut refused) = (step.following(&rows, &[]), step.following(&rows, std::slice::from_ref(&reason)));
    refused.port.name = step.second_name("REJECT", &rows.port.name, "rejects");
    step.emit(OpKind::WriteTable(write), [rows.port], [taken.port.clone(), refused.port.clone()]);
    step.pass_on(&taken);
    if let Some(link) = step.link("REJECT") {
        let rejected =
            with_reason(step, &refused, &step.job.graph.schema(link), Expr::null(Type::Text), reason.expr())?;
        step.inexact_text(&rejected, "errorCode");
        step.reject(&rejected);
    }
    Ok(())
}

pub fn bulk(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["APPEND", "USE_EXISTING_CLT_FILE"])?;
    let (login, rows) = (login(step)?, step.own_rows()?);
    let action = ["ACTION", "DATA_ACTION", "TABLEACTION"].iter().find_map(|name| step.settings.get(name));
    if let Some(action) = action.filter(|action| !["INSERT", "BULK_INSERT", "APPEND"].contains(action)) {
        return Err(unsupported(format_args!("the data action {action}")));
    }
    step.settings.ignore(&["FILENAME", "DATA", "ROWSEPARATOR", "FIELDSEPARATOR", "CREATE"]);
    step.partial("bulk-file", "The rows are inserted as they are, without the loader's file and its rules for text.");
    let (mut columns, prepare) = (columns(&rows, login.dialect)?, preparation(step, "TABLE_ACTION")?);
    columns.iter_mut().for_each(|column| column.key = false);
    let write = target(step, login, columns, prepare)?;
    step.emit(OpKind::WriteTable(write), [rows.port], []);
    Ok(())
}

/// tCreateTable writes no rows to a table that it prepares.
pub fn create(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["TEMPTABLE"])?;
    let (dialect, setting) = match step.settings.raw("DBTYPE") {
        "MYSQL" => (Dialect::MySql, "CONNECTION_MYSQL"),
        "POSTGRE" => (Dialect::Postgres, "CONNECTION_POSTGRE"),
        "MSSQL" => (Dialect::SqlServer, "CONNECTION_MSSQL"),
        "DBORACLE" => (Dialect::Oracle, "CONNECTION_ORACLE"),
        "DB2" => (Dialect::Db2, "CONNECTION_DB2"),
        "SQLITE" => (Dialect::Sqlite, "CONNECTION_SQLITE"),
        other => return Err(unsupported(format_args!("the database type {other}"))),
    };
    let (login, schema) = (login_as(step, dialect, setting)?, step.node.schema());
    let rows = step.constant_rows(&schema, Vec::new(), Expr::int(1))?;
    let (mut columns, prepare) = (columns(&rows, dialect)?, preparation(step, "TABLEACTION")?);
    columns.iter_mut().for_each(|column| column.key = false);
    let write = target(step, login, columns, prepare)?;
    step.title(4, format!("create {}", write.table.as_text().unwrap_or("table")));
    // The rest are the settings of the other products.
    step.settings.ignore(&step.settings.left_over());
    step.emit(OpKind::WriteTable(write), [rows.port], []);
    Ok(())
}
