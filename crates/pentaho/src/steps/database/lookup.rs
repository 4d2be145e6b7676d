//! Looking rows up in a table, as a join with it.

use decant_ir::{Col, Comparison, Dialect, Expr, Keep, Lookup, OpKind, Prim, Sql, Stmt, Type};

use super::Table;
use super::input::query;
use crate::convert::{key, replaced, turns_out};
use crate::meta::{Meta, type_named};
use crate::rows::{Field, Rows, Value, same_name};
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["DBLookup"],
    convert: look_up,
    cosmetic: &[],
    doc: "Reads the table once and joins it. Text compares as under the product's default collation, but for accents.",
}];

/// A test of a table's column, against none, one or two values of the row.
pub struct Test {
    pub column: &'static str,
    pub operator: String,
    pub values: Vec<Field>,
}

impl Test {
    /// From the usual grid of keys.
    pub fn all(step: &Step<'_>, rows: &mut Rows) -> Result<Vec<Test>> {
        let read = |key: Settings<'_>| {
            let operator = key.given("condition").unwrap_or("=").trim().to_uppercase();
            let names = [key.get("name"), key.get("name2")];
            let count = match operator.as_str() {
                "IS NULL" | "IS NOT NULL" => 0,
                "BETWEEN" => 2,
                _ => 1,
            };
            let values = names[..count].iter().map(|name| step.field(rows, name)).collect::<Result<_>>()?;
            Ok(Test { column: key.get("field").trim(), operator, values })
        };
        step.all("lookup/key").into_iter().map(read).collect()
    }

    pub fn is_equality(&self) -> bool {
        ["=", "= ~NULL"].contains(&self.operator.as_str())
    }
}

/// What is looked up, and how.
pub struct Search<'s> {
    pub table: &'s Table,
    pub tests: &'s [Test],
    /// The table's columns that a match gives.
    pub wanted: &'s [&'static str],
    pub order: &'s str,
    /// Whether Kettle compares the values itself, rather than the database.
    pub in_memory: bool,
    /// Whether a second match fails the row.
    pub single: bool,
}

/// The rows after a search, with nothing added yet.
pub struct Found<'s, 'a> {
    pub edit: Edit<'s, 'a>,
    pub matched: Expr,
    pub values: Vec<Value>,
}

/// The conversions that a comparison needs leave no value rather than fail, as they also see rows that do not match.
fn lenient(mut expr: Expr) -> Expr {
    while expr.any(&|part| part.as_prim(Prim::Require).is_some()) {
        expr = expr.rewrite(&mut |part| part.as_prim(Prim::Require).map(|arguments| arguments[0].clone()));
    }
    expr
}

impl Search<'_> {
    fn ignores_case(&self) -> bool {
        self.table.login.ignores_case() && !self.in_memory
    }

    /// Equal for the values that the database takes for equal.
    fn key(&self, step: &Step<'_>, value: &Value) -> Result<Expr> {
        let trimmed = |text: Expr| replaced(text, r" +\z", "");
        let expr = match value.expr.ty() {
            _ if self.in_memory || self.table.login.dialect != Dialect::SqlServer => value.expr.clone(),
            Type::Text => trimmed(value.expr.clone()),
            Type::Unknown => {
                let text = Value::plain(trimmed(value.expr.clone().convert(Type::Text)));
                Expr::choose(
                    turns_out(&value.expr, Type::Text),
                    lenient(step.convert_like(&text, value, "key")?),
                    value.expr.clone(),
                )
            }
            _ => value.expr.clone(),
        };
        Ok(if matches!(expr.ty(), Type::Text | Type::Unknown) { key(expr, self.ignores_case()) } else { expr })
    }

    fn holds(&self, step: &Step<'_>, test: &Test, column: &Value) -> Result<Expr> {
        let column = Value { meta: Meta { ignore_case: self.ignores_case(), ..column.meta.clone() }, ..column.clone() };
        let compared = |comparison, index: usize| {
            let value = test.values[index].value();
            if self.in_memory {
                return step.compared(&column, comparison, &value);
            }
            step.comparable(&column, &value).map(|(own, given)| own.compare(comparison, given))
        };
        Ok(lenient(match test.operator.as_str() {
            "IS NULL" => column.expr.clone().is_null(),
            "IS NOT NULL" => column.expr.clone().is_null().negated(),
            "<>" => compared(Comparison::Ne, 0)?,
            "<" => compared(Comparison::Lt, 0)?,
            "<=" => compared(Comparison::Le, 0)?,
            "NULL OR <=" => column.expr.clone().is_null().or(compared(Comparison::Le, 0)?),
            ">" => compared(Comparison::Gt, 0)?,
            ">=" => compared(Comparison::Ge, 0)?,
            "BETWEEN" => compared(Comparison::Ge, 0)?.and(compared(Comparison::Le, 1)?),
            "LIKE" => {
                let text = |value: &Value| step.string(value).map(|text| key(text, self.ignores_case()));
                let escaped = replaced(text(&test.values[0].value())?, r"[\p{Punct}&&[^%_]]", r"\\$0");
                let pattern = Expr::concat([Expr::text("(?s)"), replaced(replaced(escaped, "%", ".*"), "_", ".")]);
                Expr::prim(Prim::Matches, [text(&column)?, pattern], Type::Bool)
            }
            other => return Err(invalid(format_args!("`{other}` is no comparison"))),
        }))
    }

    /// The table's columns of these names, each once.
    fn reference(&self, step: &Step<'_>) -> (Vec<&'static str>, Rows) {
        let mut names: Vec<&'static str> = Vec::new();
        for name in self.tests.iter().map(|test| test.column).chain(self.wanted.iter().copied()) {
            names.extend((!names.iter().any(|known| same_name(known, name))).then_some(name));
        }
        let list: Vec<String> = names.iter().map(|name| self.table.login.quoted(name)).collect();
        let order = if self.order.is_empty() { String::new() } else { format!(" ORDER BY {}", self.order) };
        let text = step.expanded(&format!("SELECT {} FROM {}{order}", list.join(", "), self.table.spelt()));
        let titles: Vec<String> = names.iter().map(|name| name.trim_matches(['"', '`', '[', ']']).to_owned()).collect();
        (names, query(step, Sql::new(self.table.login.id, text), None, Some(&titles)))
    }

    pub fn run<'s, 'a>(&self, step: &'s Step<'a>, input: &Rows) -> Result<Found<'s, 'a>> {
        self.table.flag_race(step);
        let (names, mut reference) = self.reference(step);
        let place = |name: &str| names.iter().position(|known| same_name(known, name)).unwrap_or_default();
        if self.single {
            reference = step.numbered(&reference).0;
        }
        let mut keys = Vec::new();
        for test in self.tests.iter().filter(|test| test.is_equality()) {
            let (own, column) = (test.values[0].value(), reference.fields[place(test.column)].value());
            step.expects(&column, own.expr.ty());
            keys.push((self.key(step, &own)?, self.key(step, &column)?));
        }
        let mut helpers: Vec<Col> = Vec::new();
        let mut join = |rows: &Rows, keep| -> Result<(Rows, Vec<Field>, Field)> {
            let copy = |field: &Field| {
                step.new_field(&format!("found {}", field.column.name), field.column.ty, field.meta.clone())
            };
            let taken: Vec<Field> = reference.fields.iter().map(copy).collect();
            let others = self.tests.iter().filter(|test| !test.is_equality());
            let conditions = others.map(|test| self.holds(step, test, &taken[place(test.column)].value()));
            let matched = step.new_field("is found", Type::Bool, Meta::default());
            let lookup = Lookup {
                keys: keys.clone(),
                null_keys_match: self.in_memory,
                when: Expr::bool(true),
                condition: Expr::all(conditions.collect::<Result<Vec<_>>>()?),
                keep,
                take: taken
                    .iter()
                    .zip(&reference.fields)
                    .map(|(new, old)| (new.column.clone(), old.column.clone()))
                    .collect(),
                matched: Some(matched.column.clone()),
            };
            let joined = step.continued(rows, taken.iter().chain([&matched]).cloned());
            helpers.extend(taken.iter().chain([&matched]).map(|field| field.column.clone()));
            step.emit(OpKind::Lookup(lookup), &[rows, &reference], &[&joined]);
            Ok((joined, taken, matched))
        };
        let (mut rows, taken, matched) = join(input, Keep::First)?;
        let mut checks = Vec::new();
        if self.single {
            let last;
            (rows, last, _) = join(&rows, Keep::Last)?;
            let differ = taken[names.len()].column.expr().same(last[names.len()].column.expr()).negated();
            checks.push(Stmt::when(
                differ,
                vec![Stmt::fail(&step.name, Expr::text("more than one row of the table matches"))],
            ));
        }
        let mut edit = step.edit(rows);
        edit.drop_columns(&helpers);
        edit.script.body = checks;
        let values = self.wanted.iter().map(|name| taken[place(name)].value()).collect();
        Ok(Found { edit, matched: matched.column.expr().known_present(), values })
    }
}

fn look_up(step: &Step<'_>) -> Result<()> {
    let (table, mut input) = (Table::of(step)?, step.input()?);
    let (tests, returned) = (Test::all(step, &mut input)?, step.all("lookup/value"));
    let wanted: Vec<&str> = returned.iter().map(|value| value.get("name").trim()).collect();
    if tests.is_empty() && wanted.is_empty() {
        return Err(invalid("it has neither keys nor values"));
    }
    let in_memory =
        (step.flag("cache") & step.flag("cache_load_all")) && !tests.iter().any(|test| test.operator == "LIKE");
    let (order, single) = (step.get("lookup/orderby").trim(), step.flag("lookup/fail_on_multiple") && !in_memory);
    let search = Search { table: &table, tests: &tests, wanted: &wanted, order, in_memory, single };
    let Found { mut edit, matched, values } = search.run(step, &input)?;
    let switch = "KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI";
    let takes_declared = step.reading.project.property(step.document, "kettle.properties", switch) == Some("Y");
    for (setting, mut value) in returned.into_iter().zip(values) {
        let name = setting.given("rename").unwrap_or(setting.get("name"));
        match type_named(setting.get("type"))? {
            Some(ty) if takes_declared => value = Value::plain(step.convert(&value, ty, name)?),
            Some(ty) => step.expects(&value, ty),
            None => {}
        }
        if let Some(default) = setting.given("default") {
            let default = step.convert_like(&Value::plain(step.text(default)), &value, name)?;
            value = value.with(Expr::choose(matched.clone(), value.expr.clone(), default));
        }
        edit.add(name, value);
    }
    if step.flag("lookup/eat_row_on_failure") {
        return step.give(edit.only(matched));
    }
    if step.error_hop.is_none() {
        return step.give(edit.finish());
    }
    let added = edit.fields.len() - input.fields.len();
    let [found, missing] = <[Rows; 2]>::try_from(edit.route(vec![matched.clone(), matched.negated()]))
        .map_err(|_| invalid("a route is missing"))?;
    let why = [Expr::text("No lookup found"), Expr::null(Type::Text), Expr::text("DBL001")];
    step.reject(missing.clone(), why, &missing.columns()[missing.fields.len() - added..]);
    step.give(found)
}
