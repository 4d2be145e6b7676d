//! Select Values, and the steps that change no field.

use decant_ir::Type;

use super::Converter;
use crate::meta::{Meta, size, type_named};
use crate::rows::{Rows, Value, free_name, same_name};
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["SelectValues"],
        convert: select,
        cosmetic: &["encoding", "storage_type"],
        doc: "Not with unspecified fields on rows whose fields only the run knows.",
    },
    Converter {
        kinds: &["Dummy", "BlockUntilStepsFinish"],
        convert: |step| step.give(step.input()?),
        cosmetic: &["steps"],
        doc: "The steps that are waited for run first.",
    },
];

fn select(step: &Step<'_>) -> Result<()> {
    step.error_code.set("SELECT001");
    let mut edit = step.edit(step.input()?);
    let picked = step.all("fields/field");
    let takes_rest = step.flag("fields/select_unspecified");
    if !picked.is_empty() {
        let mut fields: Vec<(String, Value)> = Vec::new();
        for field in &picked {
            let mut value = edit.get(field.get("name"))?;
            resize(*field, &mut value.meta);
            let own = edit.position(field.get("name"))?;
            let wanted = field.given("rename").unwrap_or(&edit.fields[own].0);
            fields.push((free_name(wanted, |name| fields.iter().any(|(taken, _)| same_name(taken, name))), value));
        }
        if takes_rest && edit.input.open.is_some() {
            return Err(unsupported("unspecified fields of rows whose fields only the run knows"));
        }
        edit.fields.retain(|(name, _)| takes_rest && !picked.iter().any(|field| same_name(field.get("name"), name)));
        edit.fields.sort_by(|left, right| left.0.cmp(&right.0));
        for (name, value) in std::mem::replace(&mut edit.fields, fields) {
            edit.add(&name, value);
        }
        edit.closes = true;
    }
    for field in step.all("fields/remove") {
        edit.remove(field.get("name"))?;
    }
    let mut renames = Vec::new();
    for change in step.all("fields/meta") {
        let name = change.get("name");
        let changed = changed(step, change, edit.get(name)?)?;
        edit.set(name, changed)?;
        renames.extend(change.given("rename").map(|new| (name, new)));
    }
    step.give(renamed(step, edit, &renames)?)
}

/// Renames fields where they stand.
pub fn renamed(step: &Step<'_>, mut edit: crate::step::Edit<'_, '_>, renames: &[(&str, &str)]) -> Result<Rows> {
    // Among fields that only the run knows, one keeps its place if it is either changed or renamed.
    if edit.input.open.is_some() && !edit.closes && !edit.script.body.is_empty() {
        return renamed(step, step.edit(edit.finish()), renames);
    }
    let positions = renames.iter().map(|(old, _)| edit.position(old)).collect::<Result<Vec<_>>>()?;
    for (index, (_, new)) in positions.into_iter().zip(renames) {
        edit.fields[index].0.clear();
        edit.fields[index].0 = free_name(new, |name| edit.has(name));
    }
    Ok(edit.finish())
}

/// -2 leaves a size as it is.
fn resize(field: Settings<'_>, meta: &mut Meta) {
    for (path, own) in [("length", &mut meta.length), ("precision", &mut meta.precision)] {
        if field.number(path).is_some_and(|given| given != -2) {
            *own = size(field, path);
        }
    }
}

/// The new mask converts the value, but the new length does not.
fn changed(step: &Step<'_>, change: Settings<'_>, mut value: Value) -> Result<Value> {
    let meta = &mut value.meta;
    let texts = [
        ("conversion_mask", &mut meta.mask),
        ("decimal_symbol", &mut meta.point),
        ("grouping_symbol", &mut meta.grouping),
        ("currency_symbol", &mut meta.currency),
    ];
    texts.into_iter().for_each(|(path, own)| *own = change.given(path).unwrap_or(own));
    (meta.lenient_date, meta.lenient_number) =
        (change.flag("date_format_lenient"), change.flag("lenient_string_to_number"));
    (meta.locale, meta.zone) = (change.get("date_format_locale"), change.get("date_format_timezone"));
    if let Some(ty) = type_named(change.get("type"))? {
        value.meta.nanoseconds |= change.get("type") == "Timestamp" && value.expr.ty() == Type::Text;
        if ty != value.expr.ty() {
            value = value.with(step.convert(&value, ty, change.get("name"))?);
        }
        value.meta.nanoseconds = change.get("type") == "Timestamp";
    }
    resize(change, &mut value.meta);
    Ok(value)
}
