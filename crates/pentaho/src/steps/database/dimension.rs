//! Steps that give rows the surrogate key of a dimension.

use decant_ir::{
    Dialect, Expr, Keyed, OpKind, Prim, Stored, TableColumn, TableWrite, Type, Variable, Versions, WriteMode,
};

use super::Table;
use super::lookup::{Found, Search, Test};
use super::output::column;
use crate::convert::integer;
use crate::meta::{Meta, type_named};
use crate::rows::{Field, Rows, Value, same_name};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["DimensionLookup"],
        convert: dimension,
        cosmetic: &["useBatch", "use_autoinc", "preload_cache"],
        doc: "Values are compared as the table would hold them. Keys from a sequence keep the database outside.",
    },
    Converter {
        kinds: &["CombinationLookup"],
        convert: combination,
        cosmetic: &["preloadCache", "crcfield", "use_autoinc"],
        doc: "Not with a hash code. Keys from a sequence keep the database outside.",
    },
];

/// The columns of the table, as they are asked for.
struct Layout(Vec<TableColumn>);

impl Layout {
    fn add(&mut self, column: TableColumn) -> Result<usize> {
        if column.name.is_empty() || self.0.iter().any(|known| same_name(&known.name, &column.name)) {
            return Err(invalid(format_args!("it fills the column `{}` twice or not at all", column.name)));
        }
        self.0.push(column);
        Ok(self.0.len() - 1)
    }

    /// One that no field fills.
    fn own(&mut self, step: &Step<'_>, name: &str, ty: Type) -> Result<usize> {
        let column = TableColumn::new(step.reading.redactor.redact(name.trim()), None);
        self.add(TableColumn { stored: Stored::Plain(ty), update: false, ..column })
    }

    /// Starts with the surrogate key and the natural keys.
    fn of_keys(step: &Step<'_>, table: &Table, rows: &mut Rows) -> Result<Layout> {
        let mut layout = Layout(Vec::new());
        layout.own(step, step.get("fields/return/name"), Type::Int64)?;
        layout.0[0].generated = is_generated(step, table);
        let (sequence, dialect) = (step.get("sequence"), table.login.dialect);
        if step.get("fields/return/creation_method") == "sequence"
            && !matches!(dialect, Dialect::MySql | Dialect::Sqlite)
        {
            layout.0[0].sql = Some(step.expanded(&table.login.next_value(step.get("schema"), sequence)?));
        }
        for key in step.all("fields/key") {
            layout.add(TableColumn {
                key: true,
                ..column(step, key.get("lookup"), &step.field(rows, key.get("name"))?)
            })?;
        }
        Ok(layout)
    }
}

fn is_generated(step: &Step<'_>, table: &Table) -> bool {
    step.get("fields/return/creation_method") == "autoinc" && table.login.dialect != Dialect::Oracle
}

fn surrogate(step: &Step<'_>, rows: &Rows, length: u32) -> Field {
    let name = step.given("fields/return/rename").unwrap_or(step.get("fields/return/name"));
    let meta = Meta { length: Some(length), precision: Some(0), ..Meta::of(Type::Int64) };
    step.new_field(&rows.free_name(name), Type::Int64, meta)
}

fn load(step: &Step<'_>, table: &Table, rows: &Rows, layout: Layout, keyed: Keyed, key: Field) -> Rows {
    let write = TableWrite { mode: WriteMode::Keyed(Box::new(keyed)), ..table.write(step, layout.0) };
    let reason = step.new_field("refusal", Type::Text, Meta::default());
    let [keyed, refused] = [key, reason].map(|added| step.continued(rows, [added]));
    step.emit(OpKind::WriteTable(write), &[rows], &[&keyed, &refused]);
    keyed
}

fn combination(step: &Step<'_>) -> Result<()> {
    if step.flag("crc") {
        return Err(unsupported("a hash code of the keys"));
    }
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let mut layout = Layout::of_keys(step, &table, &mut rows)?;
    let stamp = step.given("last_update_field").map(|name| layout.own(step, name, Type::Timestamp)).transpose()?;
    let replaced: Vec<_> =
        layout.0.iter().filter_map(|column| column.source.clone()).filter(|_| step.flag("replace")).collect();
    let key = surrogate(step, &rows, 10);
    let keyed = Keyed { surrogate: 0, result: key.column.clone(), inserted_at: Vec::from_iter(stamp), versions: None };
    let mut edit = step.edit(load(step, &table, &rows, layout, keyed, key));
    edit.drop_columns(&replaced);
    step.give(edit.finish())
}

fn instant(text: String) -> Expr {
    let [text, mask, syntax] = [&text, "yyyy-MM-dd HH:mm:ss.SSS", "whole"].map(Expr::text);
    Expr::prim(Prim::ParseDate, [text, mask, syntax, Expr::bool(true)], Type::Timestamp)
}

fn date_of(step: &Step<'_>, rows: &mut Rows, name: &str) -> Result<Expr> {
    step.convert(&step.value(rows, name)?, Type::Timestamp, name)
}

fn dimension(step: &Step<'_>) -> Result<()> {
    let (table, mut rows) = (Table::of(step)?, step.input()?);
    let started = Expr::variable(Variable::Builtin("started_at"), Type::Int64).known_present();
    let at = match step.given("fields/date/name") {
        Some(name) => date_of(step, &mut rows, name)?,
        None => started.apply(Prim::FromEpochMillis, Type::Timestamp),
    };
    let alternative = Some(step.get("start_date_alternative")).filter(|_| step.flag("use_start_date_alternative"));
    let open_start = alternative == Some("null") || step.get("start_date_alternative") == "column_value";
    let unknown = i64::from(is_generated(step, &table) && table.login.dialect == Dialect::MySql);
    if !step.flag("update") {
        return look_up(step, &table, rows, at, open_start, unknown);
    }
    let first = instant(format!("{:04}-01-01 00:00:00.000", step.number("min_year").unwrap_or(1900)));
    let [first_start, later_start, closed_end] =
        match (alternative.unwrap_or("none"), step.get("start_date_field_name")) {
            ("sysdate", _) => [at.clone(), at.clone(), Expr::prim(Prim::Now, [], Type::Timestamp)],
            ("null", _) => [(); 3].map(|()| Expr::null(Type::Timestamp)),
            ("column_value", name) => {
                let date = date_of(step, &mut rows, name)?;
                [date.clone(), date.clone(), date]
            }
            ("trans_start", _) => return Err(unsupported("versions that start with the transformation's date range")),
            _ => [first, at.clone(), at.clone()],
        };
    let mut layout = Layout::of_keys(step, &table, &mut rows)?;
    let mut versions = Versions {
        number: layout.own(step, step.get("fields/return/version"), Type::Int64)?,
        start: layout.own(step, step.get("fields/date/from"), Type::Timestamp)?,
        end: layout.own(step, step.get("fields/date/to"), Type::Timestamp)?,
        at,
        first_start,
        later_start,
        closed_end,
        open_end: instant(format!("{:04}-12-31 23:59:59.999", step.number("max_year").unwrap_or(2199))),
        open_start,
        versioned: Vec::new(),
        everywhere: Vec::new(),
        updated_at: Vec::new(),
        is_last: Vec::new(),
        unknown,
        remembers: step.number("cache_size").is_some_and(|size| size >= 0),
    };
    let mut inserted_at = Vec::new();
    for field in step.all("fields/field") {
        let (name, source, kind) = (field.get("lookup"), field.get("name"), field.get("update").to_lowercase());
        match kind.as_str() {
            "lastversion" => versions.is_last.push(layout.own(step, name, Type::Bool)?),
            "dateinserted" | "dateupdated" | "dateinsertedorupdated" => {
                let index = layout.own(step, name, Type::Timestamp)?;
                inserted_at.extend(kind.contains("inserted").then_some(index));
                versions.updated_at.extend(kind.contains("updated").then_some(index));
            }
            _ => {
                let index = layout.add(column(step, name, &step.field(&mut rows, source)?))?;
                match kind.as_str() {
                    "update" => {}
                    "punch through" | "y" => versions.everywhere.push(index),
                    _ => versions.versioned.push(index),
                }
            }
        }
    }
    let key = surrogate(step, &rows, 9);
    let keyed = Keyed { surrogate: 0, result: key.column.clone(), inserted_at, versions: Some(versions) };
    step.give(load(step, &table, &rows, layout, keyed, key))
}

fn look_up(step: &Step<'_>, table: &Table, rows: Rows, at: Expr, open_start: bool, unknown: i64) -> Result<()> {
    step.skip(&["min_year", "max_year", "sequence", "start_date_field_name", "fields/return/version"]);
    let mut edit = step.edit(rows);
    let mut names = Vec::new();
    for key in step.all("fields/key") {
        names.push((key.get("lookup"), edit.position(key.get("name"))?));
    }
    edit.add("valid at", Value::plain(at.required(&step.name)));
    let rows = edit.finish();
    let date = rows.fields[rows.fields.len() - 1].clone();
    let test = |column: &'static str, operator: &str, field: &Field| Test {
        column,
        operator: operator.into(),
        values: vec![field.clone()],
    };
    let mut tests: Vec<Test> = names.iter().map(|(column, index)| test(column, "=", &rows.fields[*index])).collect();
    tests.push(test(step.get("fields/date/from"), if open_start { "NULL OR <=" } else { "<=" }, &date));
    tests.push(test(step.get("fields/date/to"), ">", &date));
    let fields = step.all("fields/field");
    let wanted: Vec<&str> =
        [step.get("fields/return/name")].into_iter().chain(fields.iter().map(|field| field.get("lookup"))).collect();
    let search = Search { table, tests: &tests, wanted: &wanted, order: "", in_memory: false, single: false };
    let Found { mut edit, matched, values } = search.run(step, &rows)?;
    edit.drop_columns(&[date.column]);
    let key = surrogate(step, &rows, 9);
    let found = step.convert(&values[0], Type::Int64, &key.column.name)?;
    edit.add(&key.column.name, key.value().with(Expr::choose(matched, found, integer(unknown))));
    for (field, value) in fields.into_iter().zip(&values[1..]) {
        type_named(field.get("update")).ok().flatten().into_iter().for_each(|ty| step.expects(value, ty));
        edit.add(field.given("name").unwrap_or(field.get("lookup")), value.clone());
    }
    step.give(edit.finish())
}
