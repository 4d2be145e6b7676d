//! The types of ports, and what becomes of a value that enters one.

use std::sync::{Arc, LazyLock};

use decant_ir::{Arith, Comparison, Expr, Function, Ids, Module, Name, Prim, Stmt, Type, Value};
use decant_source::canvas::unsupported;
use decant_source::xml::Element;

use crate::Result;
use crate::language::coerced;

const MODULE: &str = "PowerCenter";

pub fn number(value: f64) -> Expr {
    Expr::constant(Value::Float(value), Type::Float64)
}

fn function(name: &str, parameters: &[(&str, Type)], body: fn(&[Expr]) -> Expr) -> Arc<Function> {
    let ids = Ids::default();
    let parameters: Vec<_> = parameters.iter().map(|(name, ty)| ids.column(*name, *ty, true)).collect();
    let result = body(&parameters.iter().map(|parameter| parameter.expr()).collect::<Vec<_>>());
    Arc::new(Function::new(MODULE.into(), name.into(), parameters, result.ty(), vec![Stmt::Return(result)], &ids))
}

static CUT: LazyLock<Arc<Function>> = LazyLock::new(|| {
    function("cut", &[("text", Type::Text), ("precision", Type::Int32)], |given| {
        Expr::prim(Prim::Substring, [given[0].clone(), Expr::int(0), given[1].clone()], Type::Text)
            .or_else(given[0].clone())
    })
});

/// Rounds halves away from zero, and fails the row beyond the limit.
static WHOLE: LazyLock<Arc<Function>> = LazyLock::new(|| {
    function("whole", &[("number", Type::Float64), ("limit", Type::Float64)], |given| {
        let (value, limit) = (&given[0], &given[1]);
        let negative = |value: &Expr| number(0.0).arith(Arith::Subtract, value.clone());
        let round = |value: Expr| value.apply(Prim::Round, Type::Int64).convert(Type::Float64);
        let is_negative = value.clone().compare(Comparison::Lt, number(0.0));
        let rounded = Expr::choose(is_negative, negative(&round(negative(value))), round(value.clone()));
        let beyond = rounded.clone().compare(Comparison::Ge, limit.clone());
        let overflows = beyond.or(rounded.clone().compare(Comparison::Lt, negative(limit)));
        Expr::choose(overflows, Expr::null(Type::Float64).required(&"PowerCenter.whole".into()), rounded)
    })
});

/// `||` skips a null, and is null only when both sides are.
pub static JOINED: LazyLock<Arc<Function>> = LazyLock::new(|| {
    function("joined", &[("left", Type::Text), ("right", Type::Text)], |given| {
        Expr::concat(given).or_else(given[0].clone()).or_else(given[1].clone())
    })
});

pub fn module() -> Arc<Module> {
    let functions = vec![CUT.clone(), WHOLE.clone(), JOINED.clone()];
    Arc::new(Module { name: MODULE.into(), description: "PowerCenter's operators and ports.".to_owned(), functions })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// With its precision.
    Text(i32),
    /// With the first number that it cannot hold.
    Integer(f64),
    Double,
}

impl Kind {
    /// Of a port, or of a field of a flat file.
    pub fn of(field: &Element<'_>) -> Result<Kind> {
        Ok(match field.get("DATATYPE") {
            "string" | "nstring" | "text" => Kind::Text(field.get("PRECISION").parse().unwrap_or(i32::MAX)),
            "integer" | "int" => Kind::Integer(2_147_483_648.0),
            "small integer" => Kind::Integer(32_768.0),
            "decimal" | "double" | "number" => Kind::Double,
            other => return Err(unsupported(format_args!("the type {other}, in `{}`", field.get("NAME")))),
        })
    }

    pub fn ty(self) -> Type {
        if matches!(self, Kind::Text(_)) { Type::Text } else { Type::Float64 }
    }

    /// The value as a port of this kind holds it. `from` is the kind that it is known to fit already.
    pub fn entering(self, value: Expr, from: Option<Kind>, origin: &Name) -> Result<Expr> {
        let value = coerced(value, self.ty())?;
        Ok(match (from, self) {
            (Some(Kind::Text(had)), Kind::Text(most)) if had <= most => value,
            (Some(Kind::Integer(had)), Kind::Integer(limit)) if had <= limit => value,
            (_, Kind::Text(most)) => Function::call(&CUT, vec![value, Expr::int(most)], origin),
            (_, Kind::Integer(limit)) => Function::call(&WHOLE, vec![value, number(limit)], origin),
            (_, Kind::Double) => value,
        })
    }
}
