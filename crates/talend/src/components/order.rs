//! Components that work on the order of rows.

use decant_ir::{Comparison, Expr, OpKind, Prim, SortKey, Type};
use decant_java::JType;

use super::{Converter, Role};
use crate::rows::Member;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tSortRow",
        role: Role::Rows,
        convert: sort,
        doc: "Stable, with nulls first when ascending. Sorting on disk gives the same order.",
    },
    Converter {
        name: "tUniqRow",
        role: Role::Rows,
        convert: unique,
        doc: "Unique rows and duplicates, with or without case.",
    },
    Converter { name: "tSampleRow", role: Role::Rows, convert: sample, doc: "Fixed and computed ranges." },
];

fn sort(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["EXTERNAL", "TEMPFILE", "CREATEDIR", "EXTERNAL_SORT_BUFFERSIZE"]);
    let input = step.own_rows()?;
    let mut keys = Vec::new();
    for row in step.settings.table("CRITERIA") {
        let member = input.member(row.get("COLNAME"))?;
        let value = member.column.expr();
        let key = match (row.get("SORT"), value.ty()) {
            (_, Type::Text) if row.get("SORT") != "num" || member.ty != JType::String => value,
            ("alpha", Type::Timestamp) => {
                let mask = step.date_mask(&member.declared)?.unwrap_or(Expr::text(super::fields::PLAIN_DATE));
                Expr::prim(Prim::FormatDate, [value, mask, Expr::text("")], Type::Text)
            }
            ("alpha", ty) if ty.is_number() => value.into_text(),
            (_, Type::BigDecimal) => value.convert(Type::WIDE_DECIMAL),
            (_, Type::Text | Type::Bytes) => {
                return Err(unsupported(format_args!("a numeric sort of the text `{}`", member.declared.name)));
            }
            _ => value,
        };
        let descending = row.get("ORDER") == "desc";
        keys.push(SortKey { key, descending, nulls_first: !descending });
    }
    let mut sorted = step.following(&input, &[]);
    sorted.port.name = step.output_name(&input.port.name);
    step.emit(OpKind::Sort(keys), [input.port.clone()], [sorted.port.clone()]);
    step.count("NB_LINE", &[&sorted]);
    step.give(&sorted);
    Ok(())
}

/// A key as Java's `equals` sees it, unless the component is told to compare decimals by value.
pub fn hash_key(step: &Step<'_, '_>, value: Expr) -> Expr {
    let by_value = step.settings.is_on("CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL");
    if by_value && value.ty() == Type::BigDecimal { value.convert(Type::WIDE_DECIMAL) } else { value }
}

fn unique(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&[
        "IS_VIRTUAL_COMPONENT",
        "BUFFER_SIZE",
        "TEMP_DIRECTORY",
        "CHANGE_HASH_AND_EQUALS_FOR_BIGDECIMAL",
    ]);
    let input = step.own_rows()?;
    let key = |(row, member): (&crate::settings::Row<'_>, &Member<'_>)| match member.ty {
        JType::String if !row.is_on("CASE_SENSITIVE") => member.column.expr().apply(Prim::Lower, Type::Text),
        _ => hash_key(step, member.column.expr()),
    };
    let table = step.settings.table("UNIQUE_KEY");
    let keys: Vec<Expr> =
        table.iter().zip(&input.members).filter(|(row, _)| row.is_on("KEY_ATTRIBUTE")).map(key).collect();
    let only_second = step.settings.is_on("ONLY_ONCE_EACH_DUPLICATED_KEY");
    let (first, repeats) = if keys.is_empty() {
        let none = step.link("DUPLICATE").is_some() || step.variable("NB_DUPLICATES").is_some();
        (input.clone(), if none { step.extended(&input, Expr::bool(false), Vec::new()) } else { input })
    } else {
        let (mut first, mut repeats) = (step.following(&input, &[]), step.following(&input, &[]));
        first.port.name = step.output_name(&input.port.name);
        repeats.port.name = step.second_name("DUPLICATE", &input.port.name, "duplicates");
        step.emit(OpKind::Deduplicate { keys, only_second }, [input.port], [first.port.clone(), repeats.port.clone()]);
        (first, repeats)
    };
    if only_second && step.variable("NB_DUPLICATES").is_some() {
        return Err(unsupported("NB_DUPLICATES together with one duplicate of each key"));
    }
    step.count("NB_UNIQUES", &[&first]);
    step.count("NB_DUPLICATES", &[&repeats]);
    step.give(&first);
    step.send(&repeats, |link| link.connector == "DUPLICATE");
    Ok(())
}

fn sample(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["INFO_RANGE"]);
    let input = step.own_rows()?;
    let written = step.settings.raw("RANGE");
    let position = step.job.ids.column("position", Type::Int32, false);
    let wanted = if written.contains(|letter: char| letter.is_ascii_alphabetic()) {
        let ranges = decant_java::Typed::string(step.text("RANGE", "")?);
        step.routine("SampleRow", "isWanted", &[decant_java::Typed::int(position.expr()), ranges], "RANGE")?
    } else {
        let bound = |comparison, digits: &str| {
            let number = digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
            Some(position.expr().compare(comparison, Expr::int(number)))
        };
        let range = |range: &str| match range.split_once("..") {
            Some((first, last)) => Some(bound(Comparison::Ge, first)?.and(bound(Comparison::Le, last)?)),
            None => bound(Comparison::Eq, range),
        };
        Expr::any_of(written.replace('"', "").split([',', '\n']).filter_map(range))
    };
    let numbered = step.following(&input, std::slice::from_ref(&position));
    step.emit(OpKind::Number(position), [input.port.clone()], [numbered.port.clone()]);
    let rows = step.select(&numbered, wanted, input.values())?;
    step.count("NB_LINE", &[&input]);
    step.give(&rows);
    Ok(())
}
