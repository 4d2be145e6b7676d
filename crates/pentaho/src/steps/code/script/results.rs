//! How Kettle reads a variable back into a field.

use decant_ir::{Expr, Name, Prim, Type};
use decant_java::JType;
use decant_javascript::terms::{Terms, first_of};
use decant_javascript::{Kind, Value};

use crate::Result;
use crate::convert::known;
use crate::meta::Meta;

/// A value that has no form in the type fails the row.
pub fn read_back(value: &Value, to: Type, origin: &Name) -> Result<Expr> {
    if to == Type::Text {
        return Ok(value.text_or_null()?.or_use(Expr::text("undefined").only_if(value.is_undefined())));
    }
    let (mut parts, mut is_total) = (Vec::new(), true);
    for (kind, expr) in &value.resolved().parts {
        let from_text =
            |ty| if *kind == Kind::JAVA_TEXT { expr.edited(Prim::Trim, []) } else { expr.clone() }.parsed(ty);
        let (converted, always) = match (*kind, to) {
            (Kind::Number, Type::Int64) => (expr.long(), true),
            (Kind::Number, Type::Timestamp) => (expr.with(Prim::Round, [], Type::Int64).instant(), true),
            (Kind::Number, Type::BigDecimal) => (known(expr.clone(), &Meta::default(), to, origin)?, true),
            (Kind::Java(JType::BigDecimal), Type::Float64) => (expr.float(), true),
            _ if kind.ty() == to => (expr.clone(), true),
            (Kind::Text | Kind::JAVA_TEXT, Type::Int64) | (Kind::JAVA_TEXT, Type::Float64 | Type::BigDecimal) => {
                (from_text(to), false)
            }
            (Kind::Text, Type::BigDecimal) => (from_text(Type::Int64).convert(to), false),
            (Kind::Text, Type::Timestamp) => {
                (from_text(Type::Float64).with(Prim::Round, [], Type::Int64).instant(), false)
            }
            (Kind::JAVA_TEXT, Type::Timestamp) => (expr.date("yyyy/MM/dd HH:mm:ss.SSS"), false),
            _ => (Expr::null(to), false),
        };
        is_total &= always;
        parts.push(converted);
    }
    let result = first_of(parts, to);
    Ok(if is_total { result } else { result.required(origin).only_if(value.is_absent().negated()) })
}
