//! Entries that compare a variable, a field of the result rows or the size of files.

use decant_ir::{ActionKind, Arith, Comparison, Expr, Prim, Stmt, Type};

use super::Converter;
use super::act::{self, Act};
use super::results::{self, RowUse};
use super::walk::Work;
use crate::convert::{integer, number};
use crate::meta::Meta;
use crate::reading::Part;
use crate::rows::Value;
use crate::{Result, invalid, unsupported};

pub(super) const ENTRIES: &[Converter] = &[
    Converter {
        kinds: &["SIMPLE_EVAL"],
        convert: evaluate,
        cosmetic: &[
            "fieldname",
            "variablename",
            "fieldtype",
            "mask",
            "comparevalue",
            "minvalue",
            "maxvalue",
            "successcondition",
            "successnumbercondition",
            "successbooleancondition",
            "successwhenvarset",
        ],
        doc: "Not: a list that comes from a variable, and a date without a mask.",
    },
    Converter {
        kinds: &["EVAL_FILES_METRICS"],
        convert: measure,
        cosmetic: &["comparevalue", "minvalue", "maxvalue", "scale"],
        doc: "Not: the result files, and paths from the result rows.",
    },
];

fn measure(entry: &Part<'_>) -> Result<Work> {
    if !["", "files"].contains(&entry.get("source_files")) {
        return Err(unsupported("the result files, or paths from the result rows"));
    }
    let (of_bytes, mut body, mut total) = (entry.get("evaluation_type") != "count", Vec::new(), integer(0));
    for field in entry.all("fields/field") {
        let amount = entry.reading.ids.column("amount", Type::Int64, false);
        let measure = Act::new(ActionKind::MeasureFiles, [act::path(entry, field.get("source_filefolder"))?])
            .with("mask", entry.expanded(field.get("wildcard")))
            .on("recursive", field.flag("include_subFolders"));
        body.push(measure.on("bytes", of_bytes).giving(&amount));
        total = total.arith(Arith::Add, amount.expr());
    }
    let scale = ["kbytes", "mbytes", "gbytes"]
        .iter()
        .zip(1..)
        .find(|(name, _)| of_bytes && entry.get("scale").eq_ignore_ascii_case(name));
    let unit = number(1024_f64.powi(scale.map_or(0, |(_, power)| power)));
    let amount = total.convert(Type::Float64).arith(Arith::Divide, unit);
    Ok(Work::testing(
        body,
        ordered(entry, &amount, &|text| Ok(text.apply(Prim::Parse, Type::Float64).required(&entry.name)))?,
    ))
}

fn evaluate(entry: &Part<'_>) -> Result<Work> {
    if entry.get("valuetype") != "variable" {
        return of_field(entry);
    }
    let written = entry.given("variablename").ok_or_else(|| invalid("it names no variable"))?;
    let name = written.trim().trim_start_matches("${").trim_end_matches('}').trim_matches('%');
    let is_unset = || entry.variable(name).is_null();
    if entry.flag("successwhenvarset") {
        return Ok(Work::testing([], is_unset().negated()));
    }
    let is_bare = !written.contains("${") && !written.contains("%%");
    let value = entry.expanded(&if is_bare { format!("${{{written}}}") } else { written.to_owned() });
    let mut test = condition(entry, value)?;
    let is_equality = entry.get("successcondition") == "equal" && entry.get("fieldtype") == "string";
    if is_equality && entry.get("comparevalue").is_empty() {
        let message = "It is true here if the variable is empty or not set. Kettle 9.0 takes it as true for any \
                       variable that is no property of the JVM. Check which is meant.";
        entry.review("empty-comparison", message);
        test = test.or(is_unset());
    }
    Ok(Work::testing([], test))
}

fn of_field(entry: &Part<'_>) -> Result<Work> {
    let name = entry.given("fieldname").ok_or_else(|| invalid("it names no field"))?;
    let name = name.trim_start_matches("${").trim_end_matches('}');
    if name != entry.get("fieldname") {
        return Err(unsupported("a variable for the field's name"));
    }
    let key = format!("{} tests", entry.name);
    let first = results::each_result(entry, &[name], |texts, position| {
        let keep = Stmt::set_global(key.as_str(), texts[0].clone().or_else(Expr::text("")));
        Ok(vec![Stmt::when(position.compare(Comparison::Eq, Expr::int(1)), vec![keep])])
    })?;
    let value = Expr::global(Expr::text(key.as_str()), Type::Text)
        .required(&format!("{}: there are no result rows", entry.name).into());
    let test = condition(entry, value)?;
    Ok(Work { rows: RowUse::READS, ..Work::testing([Stmt::set_global(key, Expr::null(Type::Text)), first], test) })
}

/// The parts of the value to compare with.
fn listed(entry: &Part<'_>) -> Result<impl Iterator<Item = Expr>> {
    match entry.get("comparevalue") {
        list if list.contains("${") => Err(unsupported("a list that comes from a variable")),
        list => Ok(list.trim_end_matches(',').split(',').map(|part| entry.text(part.trim()))),
    }
}

fn condition(entry: &Part<'_>, value: Expr) -> Result<Expr> {
    let typed = |text: Expr, ty: Type| match ty {
        Type::Float64 => Ok(text.apply(Prim::Parse, ty).required(&entry.name)),
        _ => {
            let meta = Meta { mask: entry.get("mask"), lenient_date: true, ..Meta::default() };
            Ok(entry.convert(&Value { expr: text, meta }, ty, "value")?.required(&entry.name))
        }
    };
    let ty = match entry.get("fieldtype") {
        "number" => Type::Float64,
        "datetime" if entry.get("mask").is_empty() => return Err(unsupported("a date without a mask")),
        "datetime" => Type::Timestamp,
        "boolean" if entry.get("successbooleancondition") == "false" => return Ok(typed(value, Type::Bool)?.negated()),
        "boolean" => return typed(value, Type::Bool),
        _ => return of_text(entry, value),
    };
    ordered(entry, &typed(value, ty)?, &|text| typed(text, ty))
}

/// A condition on a number or a date. `typed` reads the texts that it is compared with.
fn ordered(entry: &Part<'_>, value: &Expr, typed: &dyn Fn(Expr) -> Result<Expr>) -> Result<Expr> {
    let is = |comparison, other: Expr| Ok(value.clone().compare(comparison, typed(other)?));
    let in_list = || Ok(Expr::any_of(listed(entry)?.map(|one| is(Comparison::Eq, one)).collect::<Result<Vec<_>>>()?));
    let comparison = match entry.get("successnumbercondition") {
        "different" => Comparison::Ne,
        "smaller" => Comparison::Lt,
        "smallequal" => Comparison::Le,
        "greater" => Comparison::Gt,
        "greaterequal" => Comparison::Ge,
        "between" => {
            let [low, high] = ["minvalue", "maxvalue"].map(|bound| entry.expand(bound));
            let is_range = typed(low.clone())?.compare(Comparison::Lt, typed(high.clone())?);
            return Ok(is_range.and(is(Comparison::Ge, low)?).and(is(Comparison::Le, high)?));
        }
        "inlist" => return in_list(),
        "notinlist" => return in_list().map(Expr::negated),
        _ => Comparison::Eq,
    };
    is(comparison, entry.expand("comparevalue"))
}

fn of_text(entry: &Part<'_>, value: Expr) -> Result<Expr> {
    let (name, other) = (entry.get("successcondition"), entry.expand("comparevalue"));
    let by = |prim| Expr::prim(prim, [value.clone(), other.clone()], Type::Bool);
    let holds = match name.trim_start_matches("not") {
        "contains" => by(Prim::Contains),
        "startswith" | "statwith" => by(Prim::StartsWith),
        "endswith" | "endwith" => by(Prim::EndsWith),
        "regexp" => by(Prim::Matches),
        "inlist" => Expr::any_of(listed(entry)?.map(|one| value.clone().compare(Comparison::Eq, one))),
        _ => by(Prim::Compare(Comparison::Eq)),
    };
    Ok(if name.starts_with("not") || name == "different" { holds.negated() } else { holds })
}
