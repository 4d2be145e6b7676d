//! Steps that hold code: JavaScript, formulas and Java expressions.

mod formula;
mod java;
mod library;
mod script;

use std::sync::Arc;

use decant_ir::Module;
use decant_javascript::library::JS;

use super::Converter;
use crate::meta::{Meta, size, type_named};
use crate::rows::Value;
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::{Result, invalid};

pub const FAMILY: &[&[Converter]] = &[script::CONVERTERS, formula::CONVERTERS, java::CONVERTERS];

pub fn modules() -> Vec<Arc<Module>> {
    vec![JS.module(), library::KETTLE.module()]
}

/// Flags the step, and keeps its code for the person who reviews it.
fn hand_written(step: &Step<'_>, language: &str, code: &[&str]) {
    let message = format!("Its {language} was translated by rule. Read the translation beside the original.");
    step.review("hand-written-code", &message);
    let shown = code.iter().map(|code| step.reading.redactor.redact(code.trim())).filter(|code| !code.is_empty());
    step.component(|component| component.original.extend(shown));
}

/// The grid that Formula and Janino share. `compute` is given a line's code, its field and the type that it must give.
fn computed_fields(
    step: &Step<'_>,
    compute: &mut dyn FnMut(&mut Edit<'_, '_>, &'static str, &str, decant_ir::Type) -> Result<decant_ir::Expr>,
) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    for line in step.all("formula") {
        let name = line.given("field_name").ok_or_else(|| invalid("a formula has no field name"))?;
        let replaced = line.given("replace_field").map(|field| edit.get(field)).transpose()?;
        let declared = type_named(line.get("value_type"))?;
        let own = replaced.as_ref().map(|field| field.expr.ty()).filter(|ty| *ty != decant_ir::Type::Unknown);
        let ty = own.or(declared).ok_or_else(|| invalid(format_args!("the field `{name}` has no type")))?;
        let expr = compute(&mut edit, line.get("formula_string"), name, ty)
            .map_err(|gap| decant_ir::Gap::new(gap.code, format!("In `{name}`: {}", gap.message)))?;
        let meta = sized(replaced.map_or_else(|| Meta::of(ty), |field| field.meta), line, "value_");
        match line.given("replace_field") {
            Some(field) => edit.set(field, Value { expr, meta })?,
            None => edit.add(name, Value { expr, meta }),
        }
    }
    step.give(edit.finish())
}

/// The metadata of a computed field, with the length and precision that its line gives.
fn sized(meta: Meta, line: Settings<'_>, prefix: &str) -> Meta {
    let [length, precision] = ["length", "precision"].map(|name| size(line, &format!("{prefix}{name}")));
    Meta { length, precision, source: None, ..meta }
}
