//! The two spellings of an expression: as plain Python, and as a Spark column.

mod columns;
mod native;
mod values;

use std::collections::BTreeMap;

use decant_ir::{Col, Expr, Name, Type};
pub use native::Signature;

use crate::library::Library;
use crate::python::Py;

/// What the names in an expression stand for.
#[derive(Clone)]
pub struct Speller<'a> {
    pub library: &'a Library,
    /// The module being written, whose own functions need no prefix.
    pub module: Option<&'a str>,
    /// The attribute of each of the job's parameters.
    pub parameters: &'a BTreeMap<Name, String>,
    /// Columns and locals that are Python values, by id.
    pub values: BTreeMap<u32, Py>,
    /// Those that are Spark columns.
    pub columns: BTreeMap<u32, Py>,
    /// The DataFrame that has those, whose schema tells the types that are not known yet.
    pub rows: Option<Py>,
}

impl Speller<'_> {
    /// Whether it is the same for all rows, and so can be computed on the driver.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        native::is_fixed(expr, &|column: &Col| self.values.contains_key(&column.id))
    }

    /// Whether it can be spelt as a column.
    pub fn is_native(&self, expr: &Expr) -> bool {
        native::is_native(expr, &|column: &Col| self.values.contains_key(&column.id), self.library)
    }
}

/// As the runtime calls it.
pub fn type_name(ty: Type) -> String {
    match ty {
        Type::Bool => "boolean",
        Type::Int8 => "byte",
        Type::Int16 => "short",
        Type::Int32 => "int",
        Type::Int64 => "long",
        Type::Float32 => "float",
        Type::Float64 => "double",
        Type::BigDecimal => "bigdecimal",
        Type::Text | Type::Unknown => "string",
        Type::Timestamp => "timestamp",
        Type::Bytes => "binary",
        Type::Decimal { precision, scale } => return format!("decimal({precision},{scale})"),
        Type::List(item) => return format!("array<{}>", type_name(*item)),
    }
    .to_owned()
}

/// The class of its Python values.
pub fn python_class(ty: Type) -> Option<&'static str> {
    Some(match ty {
        Type::Bool => "bool",
        Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => "int",
        Type::Float32 | Type::Float64 => "float",
        Type::BigDecimal | Type::Decimal { .. } => "Decimal",
        Type::Text => "str",
        Type::Timestamp => "datetime",
        Type::Bytes => "bytes",
        Type::List(_) | Type::Unknown => return None,
    })
}

pub fn annotation(ty: Type) -> String {
    match (ty, python_class(ty)) {
        (_, Some(class)) => format!("{class} | None"),
        (Type::List(_), _) => "list[Any] | None".to_owned(),
        _ => "Any".to_owned(),
    }
}

/// The runtime's object for the arithmetic of a type, in both spellings.
fn numbers(ty: Type) -> &'static str {
    match ty {
        Type::Int8 => "int8",
        Type::Int16 => "int16",
        Type::Int32 => "int32",
        Type::Int64 => "int64",
        Type::Float32 => "float32",
        Type::Float64 => "float64",
        _ => "big",
    }
}

/// The arguments without those at the end that are at their default in the runtime.
fn without_defaults(prim: decant_ir::Prim, arguments: &[Expr]) -> &[Expr] {
    use decant_ir::Prim;
    match (prim, arguments) {
        (Prim::IndexOf, [kept @ .., from]) if from.as_int() == Some(0) => kept,
        (Prim::ParseNumber, [_, mask, point, grouping, lenient]) => {
            let defaults = [
                (mask, Expr::text("")),
                (point, Expr::text(".")),
                (grouping, Expr::text(",")),
                (lenient, Expr::bool(false)),
            ];
            &arguments[..5 - defaults.iter().rev().take_while(|(given, default)| *given == default).count()]
        }
        (Prim::Like, [kept @ .., exact]) if exact.as_bool() == Some(true) => kept,
        (Prim::FormatDate, [kept @ .., zone]) if zone.as_text() == Some("") => kept,
        (Prim::ParseDate, [kept @ .., syntax, lenient]) if lenient.as_bool() == Some(true) => {
            if syntax.as_text() == Some("prefix") { kept } else { &arguments[..3] }
        }
        _ => arguments,
    }
}
