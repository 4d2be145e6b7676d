//! Steps that read and set variables.

use decant_ir::{Arith, Comparison, Expr, Prim, Stmt, Type};

use crate::convert::turns_out;
use crate::jobs::{act, results};
use crate::meta::Meta;
use crate::rows::{Value, same_name};
use crate::settings::Xml;
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["GetVariable"],
        convert: get,
        cosmetic: &[],
        doc: "A field without a length has that of the longest value. A text file without a field list is padded to it \
              only where it follows at once.",
    },
    Converter {
        kinds: &["SetVariable"],
        convert: set,
        cosmetic: &[],
        doc: "The variables are set when the transformation's rows are through. The scope JVM is that of the root job.",
    },
];

/// The steps that the hops from this one lead to, at any distance.
fn downstream(step: &Step<'_>) -> Vec<Xml> {
    let hops = || step.document.element.all("order").flat_map(|order| order.all("hop"));
    let (mut names, mut index) = (step.targets.clone(), 0);
    while let Some(name) = names.get(index).copied() {
        for hop in hops().filter(|hop| hop.child_text("from") == name && hop.child_text("enabled") != "N") {
            names.extend(Some(hop.child_text("to")).filter(|to| !names.contains(to)));
        }
        index += 1;
    }
    step.document
        .element
        .all("step")
        .filter(|other| names.iter().any(|name| same_name(name, other.child_text("name"))))
        .collect()
}

/// Whether the step pads each text to the length that its field has in the stream.
fn pads(step: Xml) -> bool {
    step.child_text("type") == "TextFileOutput"
        && step.child("fields").is_none_or(|fields| fields.children.is_empty())
        && step.child("file").is_none_or(|file| file.child_text("fast_dump") != "Y")
}

fn get(step: &Step<'_>) -> Result<()> {
    let fields = step.all("fields/field");
    let texts: Vec<Expr> = fields.iter().map(|field| step.expanded(field.get("variable"))).collect();
    let known: Option<Vec<usize>> = texts.iter().map(|text| Some(text.as_text()?.encode_utf16().count())).collect();
    let longest = known.and_then(|lengths| u32::try_from(lengths.into_iter().max()?).ok());
    let later = if longest.is_none() && texts.len() > 1 { downstream(step) } else { Vec::new() };
    let mut edit = step.edit(step.input_or_one_row()?);
    for (field, text) in fields.iter().zip(&texts) {
        let (name, (ty, mut meta)) = (field.get("name"), Meta::declared(*field)?);
        let source = Value { expr: text.clone(), meta: Meta { length: None, ..meta.clone() } };
        let mut value =
            if field.get("variable").is_empty() { Expr::null(ty) } else { step.convert(&source, ty, name)? };
        if meta.length.is_none() && ty == Type::Text && later.iter().copied().any(pads) {
            if later.len() > 1 {
                return Err(unsupported(
                    "fields without a length, on their way to a text file that pads them to the longest value",
                ));
            }
            value = padded(value, &texts);
        }
        let is_bare_number = meta.length.is_none() && meta.mask.is_empty() && (ty.is_integer() || ty.is_float());
        if is_bare_number
            && later.iter().any(|other| ["TextFileOutput", "ConcatFields"].contains(&other.child_text("type")))
        {
            let message = format!(
                "As text, Kettle fills `{name}` with zeros to the length of the step's longest value. Give it a mask."
            );
            step.review("number-length", &message);
        }
        meta.length = meta.length.or(longest).or(is_bare_number.then_some(1));
        edit.add(name, Value { expr: value, meta });
    }
    step.give(edit.finish())
}

/// With blanks up to the length of the longest of the texts.
fn padded(value: Expr, texts: &[Expr]) -> Expr {
    let length = |text: &Expr| text.clone().apply(Prim::Length, Type::Int32);
    texts.iter().filter(|text| **text != value).fold(value.clone(), |value, other| {
        let missing = length(other).arith(Arith::Subtract, length(&value));
        let blanks = Expr::choose(missing.clone().compare(Comparison::Gt, Expr::int(0)), missing, Expr::int(0));
        Expr::concat([value, Expr::prim(Prim::Repeat, [Expr::text(" "), blanks], Type::Text)])
    })
}

/// As old versions wrote values: numbers as Java does, and dates whatever their mask.
fn unformatted(step: &Step<'_>, value: &Value) -> Result<Expr> {
    let expr = value.expr.clone();
    Ok(match expr.ty() {
        Type::Int64 | Type::Float64 => expr.into_text(),
        Type::Timestamp if !value.meta.nanoseconds => step.string(&Value::plain(expr))?,
        Type::Unknown => {
            let as_number = expr.clone().convert(Type::Float64).into_text();
            Expr::choose(turns_out(&expr, Type::Float64), as_number, step.string(&Value::plain(expr))?)
        }
        _ => step.string(value)?,
    })
}

fn set(step: &Step<'_>) -> Result<()> {
    let (mut rows, fields, formats) = (step.input()?, step.all("fields/field"), step.flag("use_formatting"));
    let key = |what: &str| format!("{}: {}", step.name, step.reading.redactor.redact(what));
    let mut texts = Vec::new();
    let (mut from_row, mut defaults) = (Vec::new(), Vec::new());
    for field in &fields {
        let name = field.get("variable_name");
        // Kettle looks for the field only when a row comes.
        let text = match step.value(&mut rows, field.get("field_name")) {
            Ok(value) if formats => step.string(&value)?,
            Ok(value) => unformatted(step, &value)?,
            Err(_) if field.given("default_value").is_some() => Expr::null(Type::Text).required(&step.origin(name)),
            Err(gap) => return Err(gap),
        };
        texts.push((name.to_owned(), text));
        let callers = match field.get("variable_type") {
            "PARENT_JOB" => 1,
            "GP_JOB" => 2,
            _ => -1,
        };
        let set = |value| act::set_variable(step.text(name), value, callers);
        from_row.push(set(Expr::global(Expr::text(key(name)), Type::Text).or_else(Expr::text(""))));
        defaults
            .extend(field.given("default_value").map(|text| set(crate::jobs::calls::named_value(step, name, text))));
    }
    // The other steps are to see the old values, so the new ones wait in job variables.
    let counted = format!("{} rows", step.name);
    results::each_row(step, rows.clone(), texts, |texts, position| {
        let kept =
            fields.iter().zip(texts).map(|(field, text)| Stmt::set_global(key(field.get("variable_name")), text));
        let first = Stmt::when(position.clone().compare(Comparison::Eq, Expr::int(1)), kept.collect());
        Ok(vec![first, Stmt::set_global(counted.as_str(), position)])
    })?;
    let count = Expr::global(Expr::text(counted), Type::Int32).or_else(Expr::int(0));
    let too_many = Stmt::fail(&step.name, Expr::text("only one row may set variables"));
    step.after([
        Stmt::If {
            condition: count.clone().compare(Comparison::Gt, Expr::int(0)),
            then: from_row,
            otherwise: defaults,
        },
        Stmt::when(count.compare(Comparison::Gt, Expr::int(1)), vec![too_many]),
    ]);
    step.give(rows)
}
