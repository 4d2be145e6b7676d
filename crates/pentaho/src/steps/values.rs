//! Steps that replace or map the values of fields.

use decant_ir::{Comparison, Expr, Prim, Type};

use super::Converter;
use crate::convert::{is_null, key, number, only_if};
use crate::meta::{Meta, type_named};
use crate::rows::Value;
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["IfNull"],
        convert: if_null,
        cosmetic: &["fields", "valuetypes", "replaceAllByValue", "replaceAllMask", "setEmptyStringAll"],
        doc: "For all fields, or by type, only where the fields are known.",
    },
    Converter { kinds: &["NullIf"], convert: null_if, cosmetic: &[], doc: "" },
    Converter { kinds: &["SetValueConstant"], convert: set_constant, cosmetic: &[], doc: "" },
    Converter { kinds: &["SetValueField"], convert: set_field, cosmetic: &[], doc: "" },
    Converter { kinds: &["ValueMapper"], convert: map, cosmetic: &[], doc: "" },
    Converter { kinds: &["NumberRange"], convert: range, cosmetic: &[], doc: "" },
    Converter {
        kinds: &["CheckSum"],
        convert: checksum,
        cosmetic: &["compatibilityMode", "oldChecksumBehaviour"],
        doc: "CRC32, and MD5, SHA-1 and SHA-256 in hexadecimal.",
    },
];

/// A text of the settings in the type of a field.
fn typed_like(step: &Step<'_>, text: Expr, mask: &'static str, model: &Value, name: &str) -> Result<Expr> {
    let is_text = model.expr.ty() == Type::Text;
    let meta = Meta { mask: if mask.is_empty() && !is_text { model.meta.mask } else { mask }, ..model.meta.clone() };
    step.convert_like(&Value { expr: text, meta }, model, name)
}

fn if_null(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (by_field, by_type) = (step.flag("selectFields"), step.flag("selectValuesType"));
    let replace = |edit: &mut Edit<'_, '_>,
                   name: &str,
                   rule: Settings<'_>,
                   [text, mask, empty]: [&str; 3],
                   only: Option<Type>| {
        let (value, text) = (
            edit.get(name)?,
            if rule.flag(empty) {
                Expr::text("")
            } else {
                rule.given(text).map_or_else(|| Expr::null(Type::Text), |text| step.expanded(text))
            },
        );
        let mut fallback = typed_like(step, text, rule.get(mask), &value, name)?;
        match only {
            Some(ty) if value.expr.ty() == Type::Unknown => {
                fallback = only_if(crate::convert::turns_out(&value.expr, ty), fallback)
            }
            Some(ty) if value.expr.ty() != ty => return Ok(()),
            _ => {}
        }
        edit.set(name, value.with(key(value.expr.clone(), false).or_else(fallback)))
    };
    if by_field {
        step.all("fields/field").into_iter().try_for_each(|field| {
            replace(&mut edit, field.get("name"), field, ["value", "mask", "set_empty_string"], None)
        })?;
        return step.give(edit.finish());
    }
    if edit.input.open.is_some() {
        return Err(unsupported("all fields of rows whose fields only the run knows"));
    }
    for (name, value) in edit.fields.clone() {
        if !by_type {
            replace(
                &mut edit,
                &name,
                step.settings,
                ["replaceAllByValue", "replaceAllMask", "setEmptyStringAll"],
                None,
            )?;
        }
        for rule in step.all("valuetypes/valuetype").into_iter().filter(|_| by_type) {
            let only = type_named(rule.get("name"))?.filter(|ty| [*ty, Type::Unknown].contains(&value.expr.ty()));
            only.map_or(Ok(()), |_| replace(&mut edit, &name, rule, ["value", "mask", "set_type_empty_string"], only))?;
        }
    }
    step.give(edit.finish())
}

fn null_if(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    for field in step.all("fields/field") {
        let (name, value) = (field.get("name"), edit.get(field.get("name"))?);
        let text =
            Value { expr: step.text(field.get("value")), meta: Meta { mask: value.meta.mask, ..Meta::default() } };
        let differs = step.compared(&value, Comparison::Ne, &text)?;
        edit.set(name, value.with(only_if(differs, value.expr.clone())))?;
    }
    step.give(edit.finish())
}

fn set_constant(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let has_variables = step.flag("usevar");
    for field in step.all("fields/field") {
        let (name, value) = (field.get("name"), edit.get(field.get("name"))?);
        let text = match field.get("value") {
            _ if field.flag("set_empty_string") => Expr::text(""),
            "" => Expr::null(Type::Text),
            text if has_variables => step.expanded(text),
            text => step.reading.setting(name, text),
        };
        edit.set(name, value.with(typed_like(step, text, field.get("mask"), &value, name)?))?;
    }
    step.give(edit.finish())
}

fn set_field(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    for field in step.all("fields/field") {
        let (name, new) = (field.get("name"), edit.get(field.get("replaceby"))?);
        // Kettle converts nothing, so the field has the other's type from here on.
        let old = edit.get(name)?;
        edit.set(name, if old.expr.ty() == new.expr.ty() { old.with(new.expr) } else { new })?;
    }
    step.give(edit.finish())
}

fn map(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (name, target) = (step.get("field_to_use"), step.given("target_field"));
    let value = edit.get(name)?;
    // A number is looked up as old versions showed it, which is without its padding.
    let shown = Value { meta: Meta { length: None, ..value.meta.clone() }, ..value.clone() };
    let text = edit.local(name, step.string(&shown)?);
    let pairs: Vec<(&str, &str)> =
        step.all("fields/field").iter().map(|pair| (pair.get("source_value"), pair.get("target_value"))).collect();
    let result = |text: &str| if text.is_empty() { Expr::null(Type::Text) } else { step.text(text) };
    let default = step.given("non_match_default").map(|text| step.expanded(text));
    let unmatched =
        default.clone().unwrap_or_else(|| if target.is_some() { Expr::null(Type::Text) } else { text.clone() });
    // Earlier pairs are tested last, as the last of a source wins.
    let mut mapped = pairs.iter().filter(|(from, _)| !from.is_empty()).fold(unmatched, |others, (from, to)| {
        let to = if to.is_empty() { Expr::text("") } else { result(to) };
        Expr::choose(text.clone().compare(Comparison::Eq, step.text(from)), to, others)
    });
    let for_null = pairs.iter().find(|(from, _)| from.is_empty()).map(|(_, to)| result(to));
    if for_null.is_some() || default.is_some() {
        let unchanged = if target.is_some() { Expr::null(Type::Text) } else { text.clone() };
        mapped = Expr::choose(is_null(&text), for_null.unwrap_or(unchanged), mapped);
    }
    if let Some(target) = target {
        let longest = pairs
            .iter()
            .map(|(_, to)| *to)
            .chain(step.given("non_match_default"))
            .map(|text| text.encode_utf16().count() as u32)
            .max();
        edit.add(
            target,
            Value { expr: mapped, meta: Meta { length: longest.filter(|length| *length > 0), ..Meta::default() } },
        );
    } else {
        edit.set(name, value.with(typed_like(step, mapped, "", &value, name)?))?;
    }
    step.give(edit.finish())
}

fn range(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let name = step.get("inputField");
    let value = step.convert(&edit.get(name)?, Type::Float64, name)?;
    let value = edit.local(name, value);
    let fallback = step.given("fallBackValue").map_or_else(|| Expr::null(Type::Text), |text| step.text(text));
    let chosen = step.all("rules/rule").into_iter().rev().fold(fallback, |others, rule| {
        let test = |path, comparison| {
            rule.get(path)
                .parse()
                .ok()
                .filter(|bound: &f64| bound.abs() < f64::MAX)
                .map(|bound| value.clone().compare(comparison, number(bound)))
        };
        let tests: Vec<Expr> =
            [test("lower_bound", Comparison::Ge), test("upper_bound", Comparison::Lt)].into_iter().flatten().collect();
        let within = if tests.is_empty() { value.clone().is_null().negated() } else { Expr::all(tests) };
        Expr::choose(within, step.text(rule.get("value")), others)
    });
    edit.add(step.get("outputField"), Value { expr: chosen, meta: Meta { length: Some(255), ..Meta::default() } });
    step.give(edit.finish())
}

fn checksum(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let algorithm = step.get("checksumtype");
    let is_hex = step.get("resultType") == "hexadecimal" && !step.flag("compatibilityMode");
    let names: Vec<&str> = step.all("fields/field").iter().map(|field| field.get("name")).collect();
    if names.is_empty() || !(algorithm == "CRC32" || (is_hex && ["MD5", "SHA-1", "SHA-256"].contains(&algorithm))) {
        return Err(unsupported("this kind of checksum"));
    }
    let is_old = step.flag_or("oldChecksumBehaviour", true);
    // The old behaviour takes Java's own text of each value.
    let part = |name: &&str| {
        let value = edit.get(name)?;
        if is_old && value.expr.ty() == Type::Unknown {
            return Err(unsupported("the old checksum of a field whose type only the run knows"));
        }
        Ok(if is_old {
            value.expr.into_text().or_else(Expr::text("null"))
        } else {
            step.string(&value)?.or_else(Expr::text(""))
        })
    };
    let hex = Expr::prim(
        Prim::Digest,
        [Expr::concat(names.iter().map(part).collect::<Result<Vec<_>>>()?), Expr::text(algorithm)],
        Type::Text,
    );
    let hex = edit.local("digest", hex);
    let value = if algorithm == "CRC32" { crate::library::call("unsignedHex", [hex], &step.name)? } else { hex };
    edit.add(step.get("resultfieldName"), Value::plain(value));
    step.give(edit.finish())
}
