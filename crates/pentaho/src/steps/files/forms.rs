//! Values as the text writer shows them.

use std::sync::{Arc, LazyLock};

use decant_ir::{Expr, Module, Prim, TextForms, Type};
use decant_java::{Classes, Trust};

use crate::convert::{KINDS, is_null, turns_out};
use crate::meta::{Meta, Trim, size};
use crate::rows::Value;
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, library};

static TEXT: LazyLock<Classes> =
    LazyLock::new(|| Classes::compile(&[include_str!("files.java")], Trust::Library, None, |class| class.into()));

pub fn modules() -> Vec<Arc<Module>> {
    TEXT.modules(|_| "How Kettle's steps lay out text.".to_owned())
}

/// A call of a function of `files.java`.
pub fn call(step: &Step<'_>, name: &str, arguments: &[Expr]) -> Result<Expr> {
    library::call_in((&TEXT, "KettleText"), name, arguments.iter().cloned(), &step.name)
}

/// Those of a field without metadata.
pub fn default_forms() -> TextForms {
    let mask = |ty| Meta::default().mask_for(ty).into();
    TextForms {
        integer: mask(Type::Int64),
        float: mask(Type::Float64),
        decimal: mask(Type::BigDecimal),
        date: mask(Type::Timestamp),
        booleans: ["N".into(), "Y".into()],
    }
}

/// The metadata that a row of a writer's grid gives a field. Only its mask stays if the row has none.
pub fn overridden(meta: &Meta, field: Settings<'_>) -> Meta {
    field.skip(&["type"]);
    Meta {
        mask: field.given("format").unwrap_or(meta.mask),
        point: field.get("decimal"),
        grouping: field.get("group"),
        currency: field.get("currency"),
        length: size(field, "length"),
        precision: size(field, "precision"),
        trim: Trim::named(field.get("trim_type")),
        ..meta.clone()
    }
}

/// Java's `toString`.
fn dumped(value: Expr, meta: &Meta) -> Expr {
    let date = |mask: &str| Expr::prim(Prim::FormatDate, [value.clone(), Expr::text(mask), Expr::text("")], Type::Text);
    match value.ty() {
        Type::Text => value,
        Type::Timestamp if meta.nanoseconds => {
            crate::convert::replaced(date("yyyy-MM-dd HH:mm:ss.SSS"), r"0{1,2}\z", "")
        }
        Type::Timestamp => date("EEE MMM dd HH:mm:ss zzz yyyy"),
        Type::Unknown => KINDS.iter().fold(Expr::null(Type::Text), |others, (_, ty)| {
            Expr::choose(turns_out(&value, *ty), dumped(value.clone().convert(*ty), meta), others)
        }),
        _ => value.into_text(),
    }
}

/// A field of a line, before any quotes. `field` is its row of the grid, if there is a grid.
pub fn written(step: &Step<'_>, value: &Value, field: Option<Settings<'_>>) -> Result<Expr> {
    let Value { expr, meta } = value;
    let mut text = if step.flag("file/fast_dump") { dumped(expr.clone(), meta) } else { step.string(value)? };
    let may_be_text = matches!(expr.ty(), Type::Text | Type::Unknown) && !step.flag("file/fast_dump");
    if let Some(length) = meta.length.filter(|_| may_be_text).and_then(|length| i32::try_from(length).ok()) {
        // With a grid, a null is padded too.
        let given = step.string(&value.with(expr.clone().convert(Type::Text)))?;
        let given = if field.is_some() { given.or_else(Expr::text("")) } else { given };
        let fitted = call(step, "fitted", &[given, Expr::int(length)])?;
        text = if expr.ty() == Type::Text { fitted } else { Expr::choose(turns_out(expr, Type::Text), fitted, text) };
    }
    Ok(match field.and_then(|field| field.given("nullif")) {
        Some(null) => Expr::choose(is_null(expr), step.text(null), text),
        None => text,
    })
}
