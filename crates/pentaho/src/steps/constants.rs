//! Rows and fields that come from the step's own settings.

use decant_ir::{Arith, Comparison, Expr, OpKind, Prim, Type};

use super::Converter;
use crate::convert::{integer, number};
use crate::meta::Meta;
use crate::rows::{Value, free_name, same_name};
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter { kinds: &["Constant"], convert: constant, cosmetic: &[], doc: "" },
    Converter { kinds: &["DataGrid"], convert: grid, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["RowGenerator"],
        convert: generator,
        cosmetic: &["interval_in_ms", "row_time_field", "last_time_field"],
        doc: "Not one that never ends.",
    },
    Converter {
        kinds: &["Sequence"],
        convert: sequence,
        cosmetic: &["connection", "schema", "seqname", "use_counter"],
        doc: "Steps that share a counter race in Kettle. Here they draw one after the other, and are flagged.",
    },
    Converter { kinds: &["RandomValue"], convert: random, cosmetic: &[], doc: "Numbers, integers, strings and UUIDs." },
];

/// A text as the value of a field in the usual grid.
fn cell(step: &Step<'_>, field: Settings<'_>, text: &str) -> Result<Value> {
    let ((ty, meta), name) = (Meta::declared(field)?, field.get("name"));
    let expr = match (text, ty) {
        (_, Type::Text) if field.flag("set_empty_string") => Expr::text(""),
        ("", _) => Expr::null(ty),
        (_, Type::Text) => step.reading.setting(name, text),
        _ => step.convert(&Value { expr: step.text(text), meta: meta.clone() }, ty, name)?,
    };
    Ok(Value { expr, meta })
}

/// Constant and Generate Rows read a date leniently, and a number as far as it goes.
fn constants(step: &Step<'_>) -> Result<Vec<(&'static str, Value)>> {
    let value = |field: Settings<'_>| {
        let ((ty, meta), text) = (Meta::declared(field)?, field.get("nullif"));
        if text.is_empty() || ty == Type::Text {
            return Ok((field.get("name"), cell(step, field, text)?));
        }
        let is_lenient = step.get("type") == "Constant";
        let mask = if ty.is_number() && ty != Type::Float64 { "0" } else { meta.mask };
        let reading = Meta {
            mask: if is_lenient { mask } else { meta.mask },
            lenient_date: is_lenient,
            lenient_number: is_lenient && ty == Type::Float64,
            ..meta.clone()
        };
        let expr = step.convert(&Value { expr: step.text(text), meta: reading }, ty, field.get("name"))?;
        Ok((
            field.get("name"),
            Value { expr, meta: if is_lenient { Meta { point: "", grouping: "", ..meta } } else { meta } },
        ))
    };
    step.all("fields/field").into_iter().filter(|field| field.given("name").is_some()).map(value).collect()
}

fn constant(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    constants(step)?.into_iter().for_each(|(name, value)| edit.add(name, value));
    step.give(edit.finish())
}

fn give_rows(step: &Step<'_>, names: Vec<(&str, Type, Meta)>, rows: Vec<Vec<Expr>>, times: Expr) -> Result<()> {
    let mut fields: Vec<crate::rows::Field> = Vec::new();
    for (index, (name, ty, meta)) in names.into_iter().enumerate() {
        let name = free_name(name, |name| fields.iter().any(|field| same_name(&field.column.name, name)));
        let mut field = step.new_field(&name, ty, meta);
        field.meta.constant =
            Some(&rows).filter(|rows| rows.len() == 1).map(|rows| rows[0][index].clone()).filter(Expr::pure);
        fields.push(field);
    }
    step.give(step.constant_rows(fields, rows, times))
}

fn generator(step: &Step<'_>) -> Result<()> {
    if step.flag("never_ending") {
        return Err(unsupported("rows without end"));
    }
    let values = constants(step)?;
    let times = step.whole_number(step.get("limit"), 0).convert(Type::Int32);
    let row = values.iter().map(|(_, value)| value.expr.clone()).collect();
    give_rows(
        step,
        values.into_iter().map(|(name, value)| (name, value.expr.ty(), value.meta)).collect(),
        vec![row],
        times,
    )
}

fn grid(step: &Step<'_>) -> Result<()> {
    let fields = step.all("fields/field");
    let line = |line: Settings<'_>| {
        let items = line.all("item").into_iter().map(Settings::value).chain(std::iter::repeat(""));
        fields.iter().zip(items).map(|(field, text)| Ok(cell(step, *field, text)?.expr)).collect()
    };
    let rows = step.all("data/line").into_iter().map(line).collect::<Result<_>>()?;
    let names = fields.iter().map(|field| Meta::declared(*field).map(|(ty, meta)| (field.get("name"), ty, meta)));
    give_rows(step, names.collect::<Result<_>>()?, rows, Expr::int(1))
}

fn sequence(step: &Step<'_>) -> Result<()> {
    if step.flag("use_database") {
        return super::database::sequence(step);
    }
    let rows = step.input()?;
    let [start, increment, highest] = [("start_at", 1), ("increment_by", 1), ("max_value", i64::MAX)]
        .map(|(path, default)| step.whole_number(step.get(path), default));
    let counter = |element: crate::settings::Xml| {
        Some(element.child_text("counter_name"))
            .filter(|name| !name.is_empty())
            .unwrap_or(element.child_text("valuename"))
    };
    let shares = |other: &crate::settings::Xml| {
        other.child_text("type") == "Sequence"
            && other.child_text("use_database") != "Y"
            && counter(other) == counter(step.element)
    };
    step.skip(&["counter_name"]);
    let (numbered, place) = step.numbered(&rows);
    let mut edit = step.edit(numbered.clone());
    edit.fields.pop();
    // Each step that shares the counter starts after the numbers that the others have drawn.
    let drawn = |name: &str| step.reading.redactor.redact(&format!("{name} drew"));
    let others = step.document.element.all("step").filter(shares).filter(|other| !std::ptr::eq(*other, step.element));
    let others: Vec<Expr> = others
        .map(|other| Expr::global(Expr::text(drawn(other.child_text("name"))), Type::Int32).or_else(Expr::int(0)))
        .collect();
    if !others.is_empty() {
        step.review("shared-counter", "It shares its counter with another step. In Kettle they race for its numbers; here one takes its turn after the other.");
        step.emit(OpKind::Count { key: drawn(step.own_name()).into() }, &[&numbered], &[]);
    }
    let before = others
        .into_iter()
        .fold(place.arith(Arith::Subtract, integer(1)), |sum, count| sum.arith(Arith::Add, count.convert(Type::Int64)));
    let before = edit.local("drawn", before);
    let span = highest.clone().arith(Arith::Subtract, start.clone());
    let has = |comparison| {
        increment.clone().compare(comparison, integer(0)).and(highest.clone().compare(comparison, start.clone()))
    };
    let period = span.arith(Arith::Divide, increment.clone()).arith(Arith::Add, integer(1));
    let wraps = has(Comparison::Gt)
        .or(has(Comparison::Lt))
        .and(period.clone().compare(Comparison::Lt, integer(i32::MAX.into())));
    let mut offset = Expr::choose(wraps, before.clone().arith(Arith::Remainder, period), before);
    if increment.as_int() != Some(1) {
        offset = offset.arith(Arith::Multiply, increment);
    }
    edit.add(step.get("valuename"), Value::plain(offset.arith(Arith::Add, start)));
    step.give(edit.finish())
}

fn random(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input_or_one_row()?);
    for field in step.all("fields/field") {
        let chance = Expr::prim(Prim::Random, [], Type::Float64);
        let hex = || {
            Expr::prim(
                Prim::Digest,
                [Expr::concat([chance.clone().into_text(), chance.clone().into_text()]), Expr::text("MD5")],
                Type::Text,
            )
        };
        let value = match field.get("type") {
            "random number" => chance,
            "random integer" => chance
                .arith(Arith::Multiply, number(4_294_967_296.0))
                .convert(Type::Int64)
                .arith(Arith::Subtract, integer(1 << 31)),
            "random string" => crate::convert::replaced(hex(), "(.{13}).*", "$1"),
            "random uuid" | "random uuid4" => {
                crate::convert::replaced(hex(), "(.{8})(.{4}).(.{3}).(.{3})", "$1-$2-4$3-a$4-")
            }
            other => return Err(unsupported(format_args!("a {other}"))),
        };
        edit.add(field.get("name"), Value::plain(value));
    }
    step.give(edit.finish())
}
