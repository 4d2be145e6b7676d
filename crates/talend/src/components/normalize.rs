//! tNormalize and tDenormalize.

use decant_ir::{Aggregate, Comparison, Expr, Grouping, Measure, OpKind, Prim, Reduction, Type};
use decant_java::JType;

use super::{Converter, Role};
use crate::rows::Rows;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tNormalize",
        role: Role::Rows,
        convert: normalize,
        doc: "By a regular expression or as CSV, with trimming and removal of repeats.",
    },
    Converter {
        name: "tDenormalize",
        role: Role::Rows,
        convert: denormalize,
        doc: "Into text, with or without repeats. Groups come in the order of their first rows, not in hash order.",
    },
];

fn normalize(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["ESCAPE_CHAR", "TEXT_ENCLOSURE"]);
    let input = step.own_rows()?;
    let member = input.member(step.settings.raw("NORMALIZE_COLUMN"))?;
    let (text, separator) = (
        member.value().assign(JType::String, &step.origin(member.declared.name))?,
        step.text("ITEMSEPARATOR", "\",\"")?,
    );
    let (texts, discard) = (JType::STRINGS.ir(), step.settings.is_on("DISCARD_TRAILING_EMPTY_STR"));
    let items = if step.settings.is_on("CSV_OPTION") {
        if discard {
            return Err(unsupported("CSV mode together with discarding trailing items"));
        }
        let quote = step.quote("TEXT_ENCLOSURE")?;
        let escape =
            if step.settings.raw("ESCAPE_CHAR") == "ESCAPE_MODE_BACKSLASH" { Expr::text("\\") } else { quote.clone() };
        Expr::prim(Prim::SplitQuoted, [text.clone(), separator, quote, escape], texts)
    } else {
        Expr::prim(Prim::Split, [text.clone(), separator, Expr::int(if discard { 0 } else { -1 })], texts)
    };
    let items = items.or_else(Expr::prim(Prim::MakeList, [Expr::null(Type::Text)], texts));
    let present = if discard {
        step.extended(
            &input,
            text.clone().compare(Comparison::Ne, Expr::text("")).or_else(Expr::bool(true)),
            Vec::new(),
        )
    } else {
        input.clone()
    };
    let item = step.job.ids.column("item", Type::Text, text.nullable());
    let exploded = step.following(&present, std::slice::from_ref(&item));
    step.emit(OpKind::Explode { list: items, item: item.clone() }, [present.port], [exploded.port.clone()]);

    let value = if step.settings.is_on("TRIM") { item.expr().apply(Prim::Trim, Type::Text) } else { item.expr() };
    let values =
        step.copied_or(&input, &step.node.schema(), |name| (name == member.declared.name).then(|| value.clone()))?;
    let mut rows = step.select(&exploded, Expr::bool(true), values)?;
    step.count("NB_LINE", &[&rows]);
    if step.settings.is_on("DEDUPLICATE") {
        let (first, repeats) = (step.following(&rows, &[]), step.following(&rows, &[]));
        let keys = rows.port.columns.iter().map(|column| column.expr()).collect();
        step.emit(OpKind::Deduplicate { keys, only_second: false }, [rows.port], [first.port.clone(), repeats.port]);
        rows = first;
    }
    step.give(&rows);
    Ok(())
}

fn denormalize(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input()?;
    if step.settings.table("GROUPS").len() + step.settings.get("DELIMITER").iter().count() > 0 {
        return Err(unsupported("the settings of a release before 2.4"));
    }
    let (joined, null) =
        (step.settings.table("DENORMALIZE_COLUMNS"), if step.settings.is_on("NULL_AS_EMPTY") { "" } else { "null" });
    let (mut keys, mut measures) = (Vec::new(), Vec::new());
    for member in &input.members {
        let Some(row) = joined.iter().find(|row| row.get("INPUT_COLUMN") == member.declared.name) else {
            keys.push(member.column.clone());
            continue;
        };
        let text = match (member.ty, step.date_mask(&member.declared)) {
            (JType::Date, Ok(Some(mask))) => {
                Expr::prim(Prim::FormatDate, [member.column.expr(), mask, Expr::text("")], Type::Text)
            }
            _ => member.value().text_or_null()?,
        };
        let separator = step.typed("DELIMITER", row.get("DELIMITER"))?.text()?;
        let (column, function) = (
            step.job.ids.column(member.declared.name, Type::Text, false),
            Reduction::Join { separator, distinct: row.is_on("MERGE") },
        );
        measures.push(Measure { column, function, argument: text.or_else(Expr::text(null)) });
    }
    let columns = keys.iter().chain(measures.iter().map(|measure| &measure.column)).cloned().collect();
    let groups = Rows { port: step.port(input.port.name.clone(), columns), members: Vec::new() };
    let lists =
        |name: &str| measures.iter().find(|measure| &*measure.column.name == name).map(|measure| measure.column.expr());
    let values = step.copied_or(&input, &step.node.schema(), lists)?;
    if let Some((column, _)) =
        values.iter().find(|(column, value)| column.ty().is_ok_and(|ty| crate::rows::column_type(ty) != value.ty()))
    {
        return Err(unsupported(format_args!("a list in the column `{}`, which is no text", column.name)));
    }
    step.emit(
        OpKind::Aggregate(Aggregate { keys, grouping: Grouping::Unordered, measures }),
        [input.port],
        [groups.port.clone()],
    );
    let rows = step.select(&groups, Expr::bool(true), values)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
