//! tReplace.

use decant_ir::Expr;
use decant_java::{JType, Typed};

use super::{Converter, Role};
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tReplace",
    role: Role::Rows,
    convert,
    doc: "Simple and advanced mode, literal or by regular expression. Not: glob patterns.",
}];

/// A pattern or a replacement. Talend makes text of anything but `null`.
fn text(step: &mut Step<'_, '_>, column: &str, code: &str) -> Result<Expr> {
    let value = step.typed(column, code)?;
    if value.ty == JType::Null { value.text_or_null() } else { value.text() }
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let mut input = step.input()?;
    let (simple, advanced) = (step.settings.table("SUBSTITUTIONS"), step.settings.table("ADVANCED_SUBST"));
    let strict = step.settings.is_on("STRICT_MATCH");
    let simple = simple
        .iter()
        .filter(|_| step.settings.is_on_by_default("SIMPLE_MODE"))
        .map(|row| (row, "SEARCH_PATTERN", "REPLACE_STRING"));
    let advanced = advanced
        .iter()
        .filter(|_| step.settings.is_on("ADVANCED_MODE"))
        .map(|row| (row, "SEARCH_COLUMN", "REPLACE_COLUMN"));
    let rules: Vec<_> = simple.chain(advanced).collect();
    step.settings.ignore(&["SIMPLE_MODE", "ADVANCED_MODE"]);

    let mut values = input.values();
    for (row, search, replacement) in rules {
        if row.is_on("USE_GLOB") || !row.get("SEARCH_REPLACE").is_empty() {
            return Err(unsupported("a glob pattern, or the settings of a release before 2.4"));
        }
        if row.get(replacement).is_empty() {
            continue;
        }
        let name = input.member(row.get("INPUT_COLUMN"))?.declared.name;
        // Each rule changes the row in place, so later ones see its result.
        let current = |(column, value): &(crate::model::Column<'_>, Expr)| {
            column.ty().map(|ty| decant_java::Place::Value(Typed::new(value.clone(), ty)))
        };
        let names = values.iter().map(|entry| Ok((entry.0.name.into(), current(entry)?))).collect::<Result<_>>()?;
        step.objects.push((step.inputs[0].0.label, names));
        let (mut pattern, new) = (text(step, name, row.get(search))?, text(step, name, row.get(replacement))?);
        step.objects.pop();
        let Some((_, value)) = values.iter_mut().find(|(column, _)| column.name == name) else { continue };
        let (whole, exact_case, is_simple) =
            (row.is_on("WHOLE_WORD"), row.is_on("CASE_SENSITIVE"), search == "SEARCH_PATTERN");
        let old = Typed::new(value.clone(), input.member(name)?.ty);
        *value = if is_simple && strict {
            let has_case = pattern.as_text().is_none_or(|text| text.chars().any(char::is_alphabetic));
            let flags = [whole, exact_case || !has_case].map(|flag| Typed::boolean(Expr::bool(flag)));
            let arguments: Vec<Typed> =
                [old, Typed::string(pattern), Typed::string(new)].into_iter().chain(flags).collect();
            step.routine("StringUtils", "replaceAllStrictly", &arguments, name)?
        } else {
            if is_simple {
                let [flag, start, end] =
                    [if exact_case { "" } else { "(?i)" }, if whole { "^" } else { "" }, if whole { "$" } else { "" }]
                        .map(Expr::text);
                pattern = Expr::concat([flag, start, pattern, end]);
            }
            step.routine("StringUtils", "replaceAll", &[old, Typed::string(pattern), Typed::string(new)], name)?
        };
        // A long chain of rules would repeat its start in every step, so it is cut into several maps.
        if value.size() > LONGEST_CHAIN {
            input = step.select(&input, Expr::bool(true), values)?;
            values = input.values();
        }
    }
    let by_name = |name: &str| values.iter().find(|(column, _)| column.name == name).map(|(_, value)| value.clone());
    let values = step.copied_or(&input, &step.node.schema(), by_name)?;
    let rows = step.select(&input, Expr::bool(true), values)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

const LONGEST_CHAIN: u32 = 40;
