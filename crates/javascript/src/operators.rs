//! JavaScript's operators.

use decant_ir::{Arith, Comparison, Expr, MathFunction, Prim, Type};

use crate::ast::Ex;
use crate::library::JS;
use crate::terms::{Terms, number};
use crate::{Compiler, Js, Kind, Result, Value, unsupported};

impl Compiler<'_> {
    pub(crate) fn unary(operator: &str, operand: &Value) -> Result<Value> {
        let value = operand.number()?;
        Ok(Value::of_number(match operator {
            "+" => value,
            "-" => value.times(-1),
            "~" => Expr::int(-1).minus(int32(&value)),
            _ => return Err(unsupported(format_args!("`{operator}`"))),
        }))
    }

    pub(crate) fn type_of(&mut self, operand: &Ex) -> Result<Value> {
        let name = match self.probed(operand)? {
            Js::Value(value) => {
                let names = [(Kind::Text, "string"), (Kind::Number, "number"), (Kind::Bool, "boolean")];
                let primitive = names.into_iter().fold(Expr::text("object"), |other, (kind, name)| {
                    Expr::choose(value.is(|found| found == kind), Expr::text(name), other)
                });
                let defined = Expr::choose(value.is_object(), Expr::text("object"), primitive);
                Expr::choose(value.is_undefined(), Expr::text("undefined"), defined)
            }
            Js::Path(path) => return Err(unsupported(format_args!("`typeof {path}`"))),
            _ => Expr::text("object"),
        };
        Ok(Value::of_text(name))
    }

    pub(crate) fn binary(&mut self, operator: &str, left: &Js, right: &Js) -> Result<Value> {
        let a = self.plain(left)?;
        if operator == "in" {
            return self.has_member(right, &a).map(Value::of_bool);
        }
        let b = self.plain(right)?;
        let arith = |operator| Ok(Value::of_number(a.number()?.computed(operator, b.number()?)));
        let bits = |prim| Ok(Value::of_number(int32(&a.number()?).with(prim, [int32(&b.number()?)], Type::Int32)));
        let is_simple = |value: &Value| value.parts.len() < 2 && value.is_absent().as_bool() == Some(false);
        match operator {
            "-" => return arith(Arith::Subtract),
            "*" => return arith(Arith::Multiply),
            "/" => return arith(Arith::Divide),
            "%" => return arith(Arith::Remainder),
            "&" => return bits(Prim::BitAnd),
            "|" => return bits(Prim::BitOr),
            "^" => return bits(Prim::BitXor),
            "<<" | ">>" | ">>>" => return Ok(Value::of_number(shifted(operator, &a.number()?, &b.number()?))),
            _ => {}
        }
        // The others look at a value several times, unless its kind is certain.
        let is_text = operator == "+" && a.is_textual(false).or(b.is_textual(false)).as_bool() == Some(true);
        let (a, b) = if is_text || (is_simple(&a) && is_simple(&b)) { (a, b) } else { (self.held(a), self.held(b)) };
        Ok(Value::of_bool(match (operator, Comparison::from_symbol(operator)) {
            ("+", _) => return sum(&a, &b),
            ("==", _) => a.is_equal(&b)?,
            ("!=", _) => a.is_equal(&b)?.negated(),
            ("===", _) => a.is_identical(&b),
            ("!==", _) => a.is_identical(&b).negated(),
            (_, Some(comparison)) => {
                let textual = a.is_textual(true).and(b.is_textual(true));
                let by_text = || Ok(a.text()?.test(comparison, b.text()?));
                lazily(&textual, by_text, || Ok(a.number()?.test(comparison, b.number()?)))?
            }
            _ => return Err(unsupported(format_args!("`{operator}`"))),
        }))
    }
}

/// A choice that does not build a side which is never taken.
fn lazily(condition: &Expr, then: impl Fn() -> Result<Expr>, otherwise: impl Fn() -> Result<Expr>) -> Result<Expr> {
    match condition.as_bool() {
        Some(true) => then(),
        Some(false) => otherwise(),
        None => Ok(Expr::choose(condition.clone(), then()?, otherwise()?)),
    }
}

fn sum(a: &Value, b: &Value) -> Result<Value> {
    let textual = a.is_textual(false).or(b.is_textual(false));
    // Where neither is a text, the texts that they might have been do not count.
    let numeric = |value: &Value| {
        let mut rest = value.untagged();
        rest.parts.retain(|(kind, _)| matches!(kind, Kind::Bool | Kind::Number | Kind::BareDate | Kind::Unknown));
        rest.number()
    };
    let text = lazily(&textual, || Ok(Expr::concat([a.text()?, b.text()?])), || Ok(Expr::null(Type::Text)))?;
    let total = lazily(&textual, || Ok(Expr::null(Type::Float64)), || Ok(numeric(a)?.plus(numeric(b)?)))?;
    Ok(Value::one_of([(Kind::Text, text), (Kind::Number, total)]))
}

fn int32(value: &Expr) -> Expr {
    value.as_whole().unwrap_or_else(|| JS.total("int32", [value]))
}

fn shifted(operator: &str, value: &Expr, places: &Expr) -> Expr {
    let factor = match places.as_float() {
        Some(places) => number(2f64.powi(places as i32 & 31)),
        None => {
            let places = int32(places).with(Prim::BitAnd, [Expr::int(31)], Type::Int32);
            number(2.0).with(Prim::Power, [places.float()], Type::Float64)
        }
    };
    let value = int32(value);
    let unsigned = value.long().with(Prim::BitAnd, [crate::terms::long(0xFFFF_FFFF)], Type::Int64);
    match operator {
        "<<" => int32(&value.float().times(factor)),
        ">>" => value.float().over(factor).math(MathFunction::Floor),
        _ => unsigned.float().over(factor).math(MathFunction::Floor),
    }
}

impl Value {
    fn is_same_object(&self, other: &Value) -> Expr {
        self.identity.above(0).and(self.identity.equals(&other.identity))
    }

    /// `==`. Two objects are equal only if they are one, whatever they wrap.
    fn is_equal(&self, other: &Value) -> Result<Expr> {
        if self.parts.is_empty() || other.parts.is_empty() {
            return Ok(self.is_absent().and(other.is_absent()));
        }
        for (field, constant) in [(self, other), (other, self)] {
            // Only a text can equal a text that is no number.
            if let (Some(field), Some(text)) = (field.part(Kind::Unknown), constant.only(Kind::Text))
                && constant.number()?.as_float().is_some_and(f64::is_nan)
            {
                return Ok(field.clone().convert(Type::Text).same(text.clone()));
            }
        }
        let both_absent = self.is_absent().and(other.is_absent());
        let java_texts = self.part_or_null(Kind::JAVA_TEXT).equals(other.part_or_null(Kind::JAVA_TEXT));
        let objects =
            || Ok(self.is_same_object(other).or(java_texts.or_use(Expr::bool(false))).or(both_absent.clone()));
        let is_text = |value: &Value| value.parts.iter().all(|(kind, _)| matches!(*kind, Kind::Text | Kind::JAVA_TEXT));
        let textual = |value: &Value| if is_text(value) { Expr::bool(true) } else { value.is_textual(false) };
        let by_text = || Ok(self.text_or_null()?.same(other.text_or_null()?));
        let by_number = || Ok(self.number_or_null()?.equals(other.number_or_null()?).or_use(&both_absent));
        let primitives = || lazily(&textual(self).and(textual(other)), by_text, by_number);
        lazily(&self.is_object().and(other.is_object()), objects, primitives)
    }

    /// `===`.
    pub fn is_identical(&self, other: &Value) -> Expr {
        let (a, b) = (self.untagged(), other.untagged());
        let alike = [Kind::Text, Kind::Number, Kind::Bool]
            .into_iter()
            .filter_map(|kind| Some(a.part(kind)?.equals(b.part(kind)?).or_use(Expr::bool(false))));
        let present = self.is_absent().negated().and(other.is_absent().negated());
        let objects = self.is_same_object(other).and(present);
        let values = Expr::choose(self.is_object().or(other.is_object()), objects, Expr::any_of(alike));
        values.or(self.is_null().and(other.is_null())).or(self.is_undefined().and(other.is_undefined()))
    }
}
