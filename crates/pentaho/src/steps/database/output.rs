//! Steps that write rows to a table.

use decant_ir::{Comparison, Expr, OpKind, Prepare, Stored, TableColumn, TableWrite, Type, WriteMode};

use super::Table;
use super::commands::for_each_row;
use super::lookup::{Found, Search, Test};
use crate::meta::Meta;
use crate::rows::{Field, Rows, Value, same_name};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["TableOutput"],
        convert: table_output,
        cosmetic: &[
            "partitioning_monthly",
            "partitioning_daily",
            "partitioning_field",
            "tablename_in_table",
            "tablename_field",
            "return_field",
        ],
        doc: "All rows are written or none, whatever the commit size. Not with a table for each row. A generated key is that of the DDL, or else the table's first column.",
    },
    Converter {
        kinds: &[
            "PGBulkLoader",
            "VerticaBulkLoader",
            "MySQLBulkLoader",
            "OraBulkLoader",
            "MonetDBBulkLoader",
            "InfobrightOutput",
        ],
        convert: bulk_load,
        cosmetic: &[
            "PsqlPath",
            "enclosure",
            "delimiter",
            "stop_on_error",
            "direct",
            "stream_name",
            "exceptions_filename",
            "rejected_data_filename",
            "encoding",
            "escape_char",
            "fifo_file_name",
            "bulk_size",
            "local",
            "field_format_ok",
            "sqlldr",
            "load_method",
            "control_file",
            "data_file",
            "log_file",
            "bad_file",
            "discard_file",
            "direct_path",
            "erase_files",
            "bind_size",
            "read_size",
            "errors",
            "parallel",
            "data_format",
            "charset",
            "debug_file",
            "fail_on_error",
            "fail_on_warning",
        ],
        doc: "As TableOutput, without the loader's program. A row that the table refuses fails the job.",
    },
    Converter {
        kinds: &["InsertUpdate"],
        convert: insert_update,
        cosmetic: &[],
        doc: "Only with keys that test for equality.",
    },
    Converter {
        kinds: &["Update"],
        convert: update,
        cosmetic: &[],
        doc: "With a key that does not test for equality, a statement runs for each row.",
    },
    Converter { kinds: &["Delete"], convert: delete, cosmetic: &[], doc: "As Update." },
    Converter {
        kinds: &["SynchronizeAfterMerge"],
        convert: synchronize,
        cosmetic: &["tablename_field"],
        doc: "First the deletes, then the updates, then the inserts. Not with a table for each row, a lookup or an error hop.",
    },
];

/// The table's column of this name, as the field is bound to it.
pub(super) fn column(step: &Step<'_>, name: &str, field: &Field) -> TableColumn {
    let (ty, precision) = (field.column.ty, field.meta.precision);
    let stored = match ty {
        Type::BigDecimal => Stored::Plain(Type::WIDE_DECIMAL),
        Type::Timestamp if precision == Some(1) && !field.meta.nanoseconds => Stored::Date,
        _ => Stored::Plain(Type::Unknown),
    };
    let named = TableColumn::new(step.reading.redactor.redact(name.trim()), Some(field.column.clone()));
    TableColumn { stored, places: precision.filter(|_| matches!(ty, Type::Float64 | Type::Unknown)), ..named }
}

/// Emits the write. The rows that the table takes go on, and those that it refuses go to the error hop.
fn pass(step: &Step<'_>, rows: &Rows, mut write: TableWrite, code: &'static str) -> Result<()> {
    write.strict &= step.error_hop.is_none();
    if !step.must_finish() && step.error_hop.is_none() {
        step.emit(OpKind::WriteTable(write), &[rows], &[]);
        return Ok(());
    }
    let key = write.generated_key.clone().map(|column| Field { column, meta: Meta::of(Type::Int64) });
    let reason = step.new_field("refusal", Type::Text, Meta::default());
    let [taken, refused] = [step.continued(rows, key), step.continued(rows, [reason.clone()])];
    let is_ignored = !write.strict && step.error_hop.is_none();
    step.emit(OpKind::WriteTable(write), &[rows], &[&taken, &refused]);
    step.describes_errors();
    step.reject(refused, [reason.column.expr(), Expr::null(Type::Text), Expr::text(code)], &[reason.column]);
    if step.is_last() { Ok(()) } else { step.give(if is_ignored { rows.clone() } else { taken }) }
}

/// `grid` gives the path of the listed fields, and their settings for the column and the field.
/// `key` names a field for the generated key.
fn insert(
    step: &Step<'_>,
    grid: Option<[&str; 3]>,
    key: Option<&str>,
    change: impl FnOnce(&mut TableWrite),
) -> Result<()> {
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let mut columns = Vec::new();
    match grid {
        None => columns.extend(rows.fields.iter().map(|field| column(step, &field.column.name, field))),
        Some([path, name, source]) => {
            for listed in step.all(path) {
                let mut column = column(step, listed.get(name), &step.field(&mut rows, listed.get(source))?);
                if listed.get("date_mask") == "DATE" {
                    column.stored = Stored::Date;
                }
                columns.push(column);
            }
        }
    }
    let all_columns = grid.is_none() && rows.open.is_some();
    if columns.is_empty() && !all_columns {
        return Err(invalid("it writes no field"));
    }
    let mut write = TableWrite { all_columns, ..table.write(step, columns) };
    change(&mut write);
    write.generated_key = key.map(|name| step.column(&rows.free_name(name), Type::Int64));
    pass(step, &rows, write, "TOP001")
}

fn table_output(step: &Step<'_>) -> Result<()> {
    if step.flag("tablename_in_field") || step.flag("partitioning_enabled") {
        return Err(unsupported("a table that each row chooses"));
    }
    let key = step.given("return_field").filter(|_| step.flag("return_keys") && !step.is_last());
    if key.is_some() && (step.error_hop.is_some() || step.flag("ignore_errors")) {
        return Err(unsupported("generated keys, for rows that may be refused"));
    }
    step.skip(&["return_keys"]);
    step.skip(&["fields"]);
    let grid = step.flag("specify_fields").then_some(["fields/field", "column_name", "stream_name"]);
    insert(step, grid, key, |write| {
        write.prepare = if step.flag("truncate") { Prepare::Truncate } else { Prepare::Nothing };
        write.strict = !step.flag("ignore_errors");
    })
}

fn bulk_load(step: &Step<'_>) -> Result<()> {
    if step.flag("replace") || step.flag("ignore") || step.given("dbname_override").is_some() {
        return Err(unsupported("a load that replaces or skips duplicates, or goes to another database"));
    }
    step.skip(&["fields", "abort_on_error"]);
    let grid = match step.get("type") {
        // These loaders keep the table's column under `stream_name`.
        _ if step.child("mapping").is_some() => Some(["mapping", "stream_name", "field_name"]),
        _ => step.flag("specify_fields").then_some(["fields/field", "column_name", "stream_name"]),
    };
    let empties =
        step.flag("truncate") | ["TRUNCATE", "REPLACE"].contains(&step.get("load_action").to_uppercase().as_str());
    insert(step, grid, None, |write| write.prepare = if empties { Prepare::Truncate } else { Prepare::Nothing })
}

/// The grid of values: each column with whether it is updated.
fn values(step: &Step<'_>, rows: &mut Rows) -> Result<Vec<TableColumn>> {
    let read = |value: crate::settings::Settings<'_>| {
        let field = step.field(rows, value.given("rename").unwrap_or(value.get("name")))?;
        Ok(TableColumn { update: value.flag_or("update", true), ..column(step, value.get("name"), &field) })
    };
    step.all("lookup/value").into_iter().map(read).collect()
}

/// Keys only find rows, and values only fill them. A column that is both is listed once, where that means the same.
fn keyed(
    step: &Step<'_>,
    table: &Table,
    tests: &[Test],
    mut values: Vec<TableColumn>,
    mode: WriteMode,
) -> Result<TableWrite> {
    if tests.is_empty() {
        return Err(invalid("it has no key"));
    }
    if !tests.iter().all(Test::is_equality) {
        return Err(unsupported("a key that does not test for equality"));
    }
    let mut columns = Vec::new();
    for test in tests {
        let mut key =
            TableColumn { key: true, null_matches: test.operator != "=", ..column(step, test.column, &test.values[0]) };
        let namesake = values.iter().position(|value| same_name(&value.name, &key.name));
        match namesake.filter(|index| values[*index].source == key.source) {
            // The update may change the case of such a key.
            Some(index)
                if values[index].update
                    && mode != WriteMode::InsertMissing
                    && table.login.ignores_case()
                    && test.values[0].column.ty == Type::Text =>
            {
                values[index].insert = false;
            }
            Some(_) if values.len() == 1 && mode == WriteMode::Update => {}
            Some(index) => _ = values.remove(index),
            None => key.insert = !matches!(mode, WriteMode::Upsert | WriteMode::InsertMissing),
        }
        if namesake.is_some_and(|index| {
            values.get(index).is_some_and(|value| same_name(&value.name, &key.name) && value.source != key.source)
        }) {
            let message = format!(
                "It finds rows by `{}` and writes another value to that column. In Kettle later rows meet the changed \
                 key, and here they meet the table as it was. Check that no row relies on that.",
                key.name
            );
            step.review("key-changes", &message);
        }
        columns.push(key);
    }
    Ok(TableWrite { mode, ..table.write(step, [columns, values].concat()) })
}

fn insert_update(step: &Step<'_>) -> Result<()> {
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let (tests, values) = (Test::all(step, &mut rows)?, values(step, &mut rows)?);
    if values.is_empty() {
        return Err(invalid("it writes no field"));
    }
    let updates = !step.flag("update_bypassed") && values.iter().any(|value| value.update);
    let write =
        keyed(step, &table, &tests, values, if updates { WriteMode::Upsert } else { WriteMode::InsertMissing })?;
    pass(step, &rows, write, "ISU001")
}

/// Runs a statement for each row, with the tests as its condition.
fn row_by_row(
    step: &Step<'_>,
    table: &Table,
    rows: Rows,
    head: &str,
    mut parameters: Vec<Expr>,
    tests: &[Test],
) -> Result<()> {
    let mut conditions = Vec::new();
    for test in tests {
        let name = table.login.quoted(test.column);
        conditions.push(match test.operator.as_str() {
            "= ~NULL" => format!("({name} = ? OR ({name} IS NULL AND COALESCE(?, {name}) IS NULL))"),
            "BETWEEN" => format!("{name} BETWEEN ? AND ?"),
            operator @ ("IS NULL" | "IS NOT NULL") => format!("{name} {operator}"),
            operator @ ("=" | "<>" | "<" | "<=" | ">" | ">=" | "LIKE") => format!("{name} {operator} ?"),
            other => return Err(invalid(format_args!("`{other}` is no comparison"))),
        });
        let times = if test.operator == "= ~NULL" { 2 } else { 1 };
        parameters.extend(test.values.iter().flat_map(|field| vec![field.column.expr(); times]));
    }
    let text = step.expanded(&format!("{head} WHERE {}", conditions.join(" AND ")));
    for_each_row(step, rows, vec![table.login.execute(&step.name, text, parameters)])
}

fn update(step: &Step<'_>) -> Result<()> {
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let (tests, values) = (Test::all(step, &mut rows)?, values(step, &mut rows)?);
    let (skips, ignores) = (step.flag("skip_lookup"), step.flag("error_ignored"));
    let flag = step.given("ignore_flag_field").filter(|_| !step.is_last());
    let is_plain = tests.iter().all(Test::is_equality);
    let must_match = !skips && !ignores;
    if flag.is_some() || (must_match && !is_plain) {
        let search = Search { table: &table, tests: &tests, wanted: &[], order: "", in_memory: false, single: false };
        let Found { mut edit, matched, .. } = search.run(step, &rows)?;
        if must_match && !is_plain {
            let missing = decant_ir::Stmt::fail(&step.name, Expr::text("the table has no row with this key"));
            edit.script.body.push(decant_ir::Stmt::when(matched.clone().negated(), vec![missing]));
        }
        flag.into_iter().for_each(|name| edit.add(name, Value::plain(matched.clone().or(Expr::bool(skips)))));
        rows = edit.finish();
    }
    if is_plain {
        let write = TableWrite { must_match, ..keyed(step, &table, &tests, values, WriteMode::Update)? };
        return pass(step, &rows, write, "UPD001");
    }
    let changes: Vec<String> = values.iter().map(|value| format!("{} = ?", table.login.quoted(&value.name))).collect();
    let parameters = values.iter().filter_map(|value| Some(value.source.as_ref()?.expr())).collect();
    row_by_row(step, &table, rows, &format!("UPDATE {} SET {}", table.spelt(), changes.join(", ")), parameters, &tests)
}

fn delete(step: &Step<'_>) -> Result<()> {
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let tests = Test::all(step, &mut rows)?;
    if tests.iter().all(Test::is_equality) {
        return pass(step, &rows, keyed(step, &table, &tests, Vec::new(), WriteMode::Delete)?, "DEL001");
    }
    row_by_row(step, &table, rows, &format!("DELETE FROM {}", table.spelt()), Vec::new(), &tests)
}

fn synchronize(step: &Step<'_>) -> Result<()> {
    if step.flag("tablename_in_field") || step.flag("perform_lookup") || step.error_hop.is_some() {
        return Err(unsupported("a table that each row chooses, a lookup or an error hop"));
    }
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let (tests, values) = (Test::all(step, &mut rows)?, values(step, &mut rows)?);
    let mut edit = step.edit(rows);
    let order = edit.string(step.get("operation_order_field"))?.required(&step.name);
    let (order, rows) = (edit.local("operation", order), edit.input.clone());
    let orders = ["order_delete", "order_update", "order_insert"]
        .map(|name| order.clone().compare(Comparison::Eq, step.expand(name)));
    let writes = [
        keyed(step, &table, &tests, Vec::new(), WriteMode::Delete)?,
        keyed(step, &table, &tests, values.clone(), WriteMode::Update)?,
        table.write(step, values),
    ];
    for (share, write) in edit.route(orders.into()).iter().zip(writes) {
        let reason = step.new_field("refusal", Type::Text, Meta::default());
        step.emit(OpKind::WriteTable(write), &[share], &[&step.continued(share, []), &step.continued(share, [reason])]);
    }
    if step.is_last() { Ok(()) } else { step.give(rows) }
}
