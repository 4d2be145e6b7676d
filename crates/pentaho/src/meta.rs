//! A field's metadata. It flows with the field, and decides its later conversions, comparisons and output.

use decant_ir::{Expr, Type};

use crate::settings::Settings;
use crate::{Result, unsupported};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Trim {
    #[default]
    None,
    Left,
    Right,
    Both,
}

impl Trim {
    pub fn named(name: &str) -> Trim {
        match name.to_ascii_lowercase().as_str() {
            "left" => Trim::Left,
            "right" => Trim::Right,
            "both" => Trim::Both,
            _ => Trim::None,
        }
    }
}

/// Texts are empty, and numbers `None`, where nothing is set.
#[derive(Clone, Debug, Default)]
pub struct Meta {
    pub mask: &'static str,
    pub point: &'static str,
    pub grouping: &'static str,
    pub currency: &'static str,
    pub length: Option<u32>,
    pub precision: Option<u32>,
    pub trim: Trim,
    /// A sort sets these two, and they stay.
    pub ignore_case: bool,
    pub descending: bool,
    pub lenient_date: bool,
    pub lenient_number: bool,
    pub locale: &'static str,
    pub zone: &'static str,
    /// Whether its type is Timestamp rather than Date.
    pub nanoseconds: bool,
    /// The id of the column of a source that it is a copy of.
    pub source: Option<u32>,
    /// What it holds in every row, where that is known.
    pub constant: Option<Expr>,
}

/// `None` for Kettle's own "None".
pub fn type_named(name: &str) -> Result<Option<Type>> {
    Ok(Some(match name.to_ascii_lowercase().as_str() {
        "string" => Type::Text,
        "integer" => Type::Int64,
        "number" => Type::Float64,
        "bignumber" => Type::BigDecimal,
        "date" | "timestamp" => Type::Timestamp,
        "boolean" => Type::Bool,
        "binary" => Type::Bytes,
        "" | "-" | "none" => return Ok(None),
        _ => return Err(unsupported(format_args!("the type {name}"))),
    }))
}

/// Kettle's name for the type.
pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Text => "String",
        Type::Int64 => "Integer",
        Type::Float64 => "Number",
        Type::BigDecimal => "BigNumber",
        Type::Timestamp => "Date",
        Type::Bool => "Boolean",
        Type::Bytes => "Binary",
        _ => "None",
    }
}

/// A length or a precision.
pub fn size(settings: Settings<'_>, path: &str) -> Option<u32> {
    settings.number(path).and_then(|size| u32::try_from(size).ok())
}

impl Meta {
    /// That of a field which a step makes without giving it a mask. Its length then never pads a number.
    pub fn of(ty: Type) -> Meta {
        let mask = match ty {
            Type::Int64 => "####0;-####0",
            Type::Float64 => "####0.0#########;-####0.0#########",
            Type::BigDecimal => "######0.0###################;-######0.0###################",
            _ => "",
        };
        Meta { mask, ..Meta::default() }
    }

    /// From a row of the usual grid of fields. A field without a type is a String.
    pub fn declared(field: Settings<'_>) -> Result<(Type, Meta)> {
        let meta = Meta {
            mask: field.get("format"),
            point: field.get("decimal"),
            grouping: field.get("group"),
            currency: field.get("currency"),
            length: size(field, "length"),
            precision: size(field, "precision"),
            trim: Trim::named(field.given("trim_type").unwrap_or_else(|| field.get("trimtype"))),
            nanoseconds: field.get("type") == "Timestamp",
            ..Meta::default()
        };
        Ok((type_named(field.get("type"))?.unwrap_or(Type::Text), meta))
    }

    /// The mask by which a value of this type is written.
    pub fn mask_for(&self, ty: Type) -> String {
        let zeros = |count: u32| "0".repeat(count as usize);
        let signed = |digits: String| format!(" {digits};-{digits}");
        match (ty, self.length.filter(|length| (1..=400).contains(length)), self.precision) {
            _ if !self.mask.is_empty() => {
                self.mask.replace('¤', if self.currency.is_empty() { "$" } else { self.currency })
            }
            (Type::Timestamp, ..) if self.nanoseconds => "yyyy/MM/dd HH:mm:ss.SSS'000000'".to_owned(),
            (Type::Timestamp, ..) => "yyyy/MM/dd HH:mm:ss.SSS".to_owned(),
            (Type::Int64, Some(length), _) => signed(zeros(length)),
            (Type::Float64 | Type::BigDecimal, Some(length), None) => signed(zeros(length) + ".00"),
            (Type::Float64 | Type::BigDecimal, Some(length), Some(places)) => match length.checked_sub(places) {
                Some(whole) => signed(format!("{}.{}", zeros(whole), zeros(places))),
                None => signed(zeros(length + 1)),
            },
            _ => Meta::of(ty).mask.split(';').next().unwrap_or_default().to_owned(),
        }
    }

    /// The decimal and the grouping symbol.
    pub fn symbols(&self) -> [String; 2] {
        [(self.point, '.'), (self.grouping, ',')].map(|(given, default)| given.chars().next().unwrap_or(default).into())
    }
}
