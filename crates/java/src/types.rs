//! Java's static types, and the conversions between them.

use decant_ir::{Expr, Name, Prim, Type, Value};

use crate::{Result, invalid, unsupported};

/// In the order in which they widen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Primitive {
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
}

/// Each primitive with its keyword, its box, and the type that holds it. A character is a text of one.
const PRIMITIVES: [(Primitive, &str, &str, Type); 8] = [
    (Primitive::Boolean, "boolean", "Boolean", Type::Bool),
    (Primitive::Byte, "byte", "Byte", Type::Int8),
    (Primitive::Short, "short", "Short", Type::Int16),
    (Primitive::Char, "char", "Character", Type::Text),
    (Primitive::Int, "int", "Integer", Type::Int32),
    (Primitive::Long, "long", "Long", Type::Int64),
    (Primitive::Float, "float", "Float", Type::Float32),
    (Primitive::Double, "double", "Double", Type::Float64),
];

impl Primitive {
    pub fn ir(self) -> Type {
        PRIMITIVES[self as usize].3
    }

    pub fn keyword(self) -> &'static str {
        PRIMITIVES[self as usize].1
    }

    pub fn from_keyword(keyword: &str) -> Option<Primitive> {
        PRIMITIVES.iter().find(|entry| entry.1 == keyword).map(|entry| entry.0)
    }

    fn widens_to(self, other: Primitive) -> bool {
        self == other || (self != Primitive::Boolean && self < other && other != Primitive::Char)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JType {
    Primitive(Primitive),
    Boxed(Primitive),
    String,
    BigDecimal,
    Date,
    Bytes,
    Array(&'static JType),
    /// Keeps the IR type of what it was given, where that is known.
    Object,
    /// The type of the literal `null`.
    Null,
    /// These three are held as the text of their mask or name.
    DateFormat,
    DecimalFormat,
    RoundingMode,
}

impl JType {
    pub const BOOLEAN: JType = JType::Primitive(Primitive::Boolean);
    pub const CHAR: JType = JType::Primitive(Primitive::Char);
    pub const INT: JType = JType::Primitive(Primitive::Int);
    pub const LONG: JType = JType::Primitive(Primitive::Long);
    pub const DOUBLE: JType = JType::Primitive(Primitive::Double);
    pub const STRINGS: JType = JType::Array(&JType::String);

    /// By its name in source code, qualified or not.
    pub fn named(name: &str) -> Result<JType> {
        static ITEMS: [JType; 5] =
            [JType::String, JType::INT, JType::LONG, JType::DOUBLE, JType::Boxed(Primitive::Int)];
        let simple = ["java.lang.", "java.util.", "java.math.", "java.text."]
            .iter()
            .find_map(|package| name.strip_prefix(package))
            .unwrap_or(name);
        let found = match simple {
            "String" => Some(JType::String),
            "BigDecimal" => Some(JType::BigDecimal),
            "Date" => Some(JType::Date),
            "byte[]" => Some(JType::Bytes),
            "Object" => Some(JType::Object),
            "SimpleDateFormat" | "DateFormat" => Some(JType::DateFormat),
            "DecimalFormat" => Some(JType::DecimalFormat),
            "RoundingMode" => Some(JType::RoundingMode),
            _ => match simple.strip_suffix("[]").map(JType::named) {
                Some(item) => ITEMS.iter().find(|known| Ok(**known) == item).map(JType::Array),
                None => PRIMITIVES.iter().find_map(|&(primitive, keyword, boxed, _)| {
                    (keyword == simple)
                        .then_some(JType::Primitive(primitive))
                        .or((boxed == simple).then_some(JType::Boxed(primitive)))
                }),
            },
        };
        found.ok_or_else(|| unsupported(format_args!("the type `{name}`")))
    }

    pub fn ir(self) -> Type {
        match self {
            JType::Primitive(primitive) | JType::Boxed(primitive) => primitive.ir(),
            JType::String | JType::DateFormat | JType::DecimalFormat | JType::RoundingMode => Type::Text,
            JType::BigDecimal => Type::BigDecimal,
            JType::Date => Type::Timestamp,
            JType::Bytes => Type::Bytes,
            JType::Array(item) => item.ir().list().unwrap_or(Type::Unknown),
            JType::Object | JType::Null => Type::Unknown,
        }
    }

    /// The primitive that it is or boxes.
    pub fn primitive(self) -> Option<Primitive> {
        if let JType::Primitive(primitive) | JType::Boxed(primitive) = self { Some(primitive) } else { None }
    }

    pub fn is_primitive(self) -> bool {
        matches!(self, JType::Primitive(_))
    }

    pub fn boxed(self) -> JType {
        self.primitive().map_or(self, JType::Boxed)
    }

    /// The primitive, if arithmetic applies to it.
    pub(crate) fn numeric(self) -> Option<Primitive> {
        self.primitive().filter(|primitive| *primitive != Primitive::Boolean)
    }

    /// What a field of this type holds before it is assigned.
    pub fn initial(self) -> Expr {
        let value = match self {
            JType::Primitive(Primitive::Boolean) => Value::Bool(false),
            JType::Primitive(Primitive::Char) => Value::Text("\0".into()),
            JType::Primitive(Primitive::Float | Primitive::Double) => Value::Float(0.0),
            JType::Primitive(_) => Value::Int(0),
            _ => Value::Null,
        };
        Expr::constant(value, self.ir())
    }

    /// How far a value of this type is from fitting `to`, for choosing among overloads. `None` if it does not fit.
    pub(crate) fn distance(self, to: JType) -> Option<u32> {
        match (self, to) {
            _ if self == to => Some(0),
            (JType::Null, _) => (!to.is_primitive()).then_some(1),
            (_, JType::Object) => Some(100),
            (JType::Primitive(from), JType::Primitive(to)) => from.widens_to(to).then(|| to as u32 - from as u32),
            (JType::Boxed(from), JType::Primitive(to)) => from.widens_to(to).then(|| 20 + to as u32 - from as u32),
            (JType::Primitive(from), JType::Boxed(to)) => (from == to).then_some(20),
            _ => None,
        }
    }
}

impl std::fmt::Display for JType {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            JType::Primitive(primitive) => out.write_str(primitive.keyword()),
            JType::Boxed(primitive) => out.write_str(PRIMITIVES[*primitive as usize].2),
            JType::Array(item) => write!(out, "{item}[]"),
            other => write!(out, "{other:?}"),
        }
    }
}

/// An expression with its Java type.
#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub ty: JType,
}

impl Typed {
    pub fn new(expr: Expr, ty: JType) -> Typed {
        Typed { expr, ty }
    }

    pub fn string(expr: Expr) -> Typed {
        Typed::new(expr, JType::String)
    }

    pub fn boolean(expr: Expr) -> Typed {
        Typed::new(expr, JType::BOOLEAN)
    }

    pub fn int(expr: Expr) -> Typed {
        Typed::new(expr, JType::INT)
    }

    /// As in an assignment or a call. Unboxing a null fails the row at `origin`.
    pub fn assign(&self, to: JType, origin: &Name) -> Result<Expr> {
        let narrows = self.ty == JType::INT
            && self.expr.as_int().is_some()
            && matches!(to.primitive(), Some(Primitive::Byte | Primitive::Short | Primitive::Char));
        if self.ty.distance(to).is_none() && !narrows {
            return Err(invalid(format_args!("{} is given where {to} is needed", self.ty)));
        }
        self.cast(to, origin)
    }

    /// As in a cast.
    pub fn cast(&self, to: JType, origin: &Name) -> Result<Expr> {
        let expr = self.expr.clone();
        let cast = match (self.ty, self.ty.primitive().zip(to.primitive())) {
            (JType::Null, _) => Expr::null(to.ir()),
            _ if to == JType::Object => expr,
            (JType::Object, _) if [Type::Unknown, to.ir()].contains(&expr.ty()) => expr.convert(to.ir()),
            (from, _) if from.boxed() == to.boxed() => expr,
            (_, Some((from, to))) if from != Primitive::Boolean && to != Primitive::Boolean => {
                let number = if from == Primitive::Char { expr.apply(Prim::CharCode, Type::Int32) } else { expr };
                match to {
                    Primitive::Char => number.convert(Type::Int32).apply(Prim::FromCharCode, Type::Text),
                    _ => number.convert(to.ir()),
                }
            }
            (from, _) => return Err(invalid(format_args!("{from} cannot become {to}"))),
        };
        Ok(if to.is_primitive() { cast.required(origin) } else { cast })
    }

    /// As `String.valueOf` gives it.
    pub fn text(&self) -> Result<Expr> {
        Ok(self.text_or_null()?.or_else(Expr::text("null")))
    }

    /// As `toString` gives it, and null for null.
    pub fn text_or_null(&self) -> Result<Expr> {
        match self.ty {
            JType::Bytes | JType::Array(_) | JType::DateFormat | JType::DecimalFormat => {
                Err(unsupported(format_args!("{} as text", self.ty)))
            }
            _ => Ok(self.expr.clone().into_text()),
        }
    }
}
