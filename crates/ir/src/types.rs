//! Types and constant values.

use crate::Name;

/// The type of a column or an expression. Whether it can be null is tracked beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    /// A decimal in which each value has its own scale: `1.0` and `1.00` print differently.
    BigDecimal,
    /// A decimal with one scale for the whole column, as in SQL.
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// Counted and indexed in UTF-16 code units.
    Text,
    /// An instant, shown in the project's time zone.
    Timestamp,
    Bytes,
    List(&'static Type),
    /// Not known until the job runs.
    Unknown,
}

impl Type {
    /// The widest fixed decimal in which values of [`Type::BigDecimal`] are compared and summed.
    pub const WIDE_DECIMAL: Type = Type::Decimal { precision: 38, scale: 18 };

    /// A list of this type. There are no lists of lists or of fixed decimals.
    pub fn list(self) -> Option<Type> {
        use Type::*;
        static ITEMS: [Type; 11] =
            [Bool, Int8, Int16, Int32, Int64, Float32, Float64, BigDecimal, Text, Timestamp, Unknown];
        ITEMS.iter().find(|item| **item == self).map(List)
    }

    /// The width of an integer type.
    pub fn bits(self) -> Option<u32> {
        match self {
            Type::Int8 => Some(8),
            Type::Int16 => Some(16),
            Type::Int32 => Some(32),
            Type::Int64 => Some(64),
            _ => None,
        }
    }

    pub fn is_integer(self) -> bool {
        self.bits().is_some()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::Float32 | Type::Float64)
    }

    pub fn is_number(self) -> bool {
        self.is_integer() || self.is_float() || matches!(self, Type::BigDecimal | Type::Decimal { .. })
    }
}

/// A constant. A decimal is held as its text.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Name),
}
