//! The static members and constructors of Java's own classes, and the primitives that a tool's library may call.

use decant_ir::{Arith, Comparison, Expr, Failure, FailureKind, MathFunction, Prim, Stmt, Stream, Type, Value};

use crate::methods::{ROUNDING_MODES, WHITESPACE, signature};
use crate::{Compiler, JType, Outcome, Primitive, Result, Trust, Typed, unsupported};

fn double(value: f64) -> Expr {
    Expr::constant(Value::Float(value), Type::Float64)
}

impl Compiler<'_> {
    pub fn constant(&self, class: &str, name: &str) -> Option<Typed> {
        let long = |value| Typed::new(Expr::constant(Value::Int(value), Type::Int64), JType::LONG);
        let real = |value| Typed::new(double(value), JType::DOUBLE);
        let decimal = |value| Typed::new(Expr::int(value).convert(Type::BigDecimal), JType::BigDecimal);
        let mode = |name| ROUNDING_MODES.iter().position(|mode| *mode == name);
        Some(match (class, name) {
            ("Integer", "MAX_VALUE") => Typed::int(Expr::int(i32::MAX)),
            ("Integer", "MIN_VALUE") => Typed::int(Expr::int(i32::MIN)),
            ("Long", "MAX_VALUE") => long(i64::MAX),
            ("Long", "MIN_VALUE") => long(i64::MIN),
            ("Double", "MAX_VALUE") => real(f64::MAX),
            ("Double", "NaN") => real(f64::NAN),
            ("Math", "PI") => real(std::f64::consts::PI),
            ("Math", "E") => real(std::f64::consts::E),
            ("Boolean", "TRUE" | "FALSE") => Typed::new(Expr::bool(name == "TRUE"), JType::BOOLEAN.boxed()),
            ("BigDecimal", "ZERO") => decimal(0),
            ("BigDecimal", "ONE") => decimal(1),
            ("BigDecimal", "TEN") => decimal(10),
            ("BigDecimal", _) => Typed::int(Expr::int(mode(name.strip_prefix("ROUND_")?)? as i32)),
            ("RoundingMode", _) => Typed::new(Expr::text(ROUNDING_MODES[mode(name)?]), JType::RoundingMode),
            ("File", "separator") => Typed::string(Expr::text("/")),
            _ => return self.classes.constant(class, name),
        })
    }

    pub fn construct(&mut self, ty: JType, arguments: &[Typed]) -> Result<Typed> {
        let expr = match (ty, arguments) {
            (JType::Boxed(_), [value]) => self.value_of(ty, value)?,
            (JType::String, []) => Expr::text(""),
            (JType::String, [text]) if text.ty == JType::String => self.given(text, ty)?,
            (JType::BigDecimal, [text]) if text.ty == JType::String => self.parsed(text, ty)?,
            (JType::BigDecimal, [number]) if number.ty.numeric().is_some() => {
                let wide = if number.expr.ty().is_float() { JType::DOUBLE } else { JType::LONG };
                self.present(number.cast(wide, &self.origin)?.convert(Type::BigDecimal))
            }
            (JType::Date, []) => Expr::prim(Prim::Now, [], Type::Timestamp),
            (JType::Date, [millis]) if millis.ty.numeric().is_some() => {
                self.given(millis, JType::LONG)?.apply(Prim::FromEpochMillis, Type::Timestamp)
            }
            (JType::DateFormat, [mask]) => self.date_mask(mask)?,
            (JType::DecimalFormat, [mask]) => self.number_mask(mask)?,
            _ => return Err(unsupported(signature("new", &ty.to_string(), arguments).replacen('.', " ", 1))),
        };
        Ok(Typed::new(expr, ty))
    }

    fn parsed(&self, text: &Typed, ty: JType) -> Result<Expr> {
        if ty.primitive() == Some(Primitive::Boolean) {
            let folded = text.assign(JType::String, &self.origin)?.apply(Prim::FoldCase, Type::Text);
            return Ok(folded.same(Expr::text("true")));
        }
        Ok(self.present(self.given(text, JType::String)?.apply(Prim::Parse, ty.ir())))
    }

    /// `Integer.valueOf` and its kin.
    fn value_of(&self, boxed: JType, value: &Typed) -> Result<Expr> {
        match boxed.primitive().filter(|_| value.ty != JType::String) {
            Some(primitive) => value.cast(JType::Primitive(primitive), &self.origin),
            None => self.parsed(value, boxed),
        }
    }

    pub fn static_call(&mut self, owner: &str, name: &str, arguments: &[Typed]) -> Result<Outcome> {
        if let Some(call) = self.classes.call(owner, name, arguments, &self.origin) {
            let (value, flags) = call?;
            self.flags.extend_from_slice(flags);
            return Ok(Outcome::Value(value));
        }
        if let Some(effect) = self.effect(owner, name, arguments)? {
            return Ok(Outcome::Effect(vec![effect]));
        }
        let found = match (owner, JType::named(owner)) {
            ("Math", _) => self.math(name, arguments)?,
            ("Primitive", _) if self.trust == Trust::Library => self.primitive(name, arguments)?,
            (_, Ok(boxed @ JType::Boxed(primitive))) => self.boxed_static(boxed, primitive, name, arguments)?,
            _ => self.other_static(owner, name, arguments)?,
        };
        found.map(Outcome::Value).ok_or_else(|| unsupported(signature(owner, name, arguments)))
    }

    fn effect(&mut self, owner: &str, name: &str, arguments: &[Typed]) -> Result<Option<Stmt>> {
        let stream = if owner == "System.err" { Stream::Error } else { Stream::Output };
        let print = |text, newline| Stmt::Print { text, stream, newline };
        Ok(Some(match (owner, name, arguments) {
            ("System.out" | "System.err", "println", []) => print(Expr::text(""), true),
            ("System.out" | "System.err", "println" | "print", [value]) => print(value.text()?, name == "println"),
            ("System.out" | "System.err", "printf" | "format", [mask, rest @ ..]) => {
                print(self.format(mask, rest)?, false)
            }
            ("System", "exit", [code]) => Stmt::Fail(Failure {
                origin: self.origin.clone(),
                message: Expr::text("System.exit"),
                kind: FailureKind::Halt(self.given(code, JType::INT)?),
            }),
            ("Thread", "sleep", [millis]) => {
                let seconds = self.given(millis, JType::DOUBLE)?.arith(Arith::Divide, double(1000.0));
                Stmt::action(decant_ir::ActionKind::Sleep, [seconds], None)
            }
            _ => return Ok(None),
        }))
    }

    fn other_static(&mut self, owner: &str, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        Ok(Some(match (owner, name, arguments) {
            ("String", "valueOf", [value]) | ("Objects", "toString", [value]) => Typed::string(value.text()?),
            ("String", "format", [mask, rest @ ..]) => Typed::string(self.format(mask, rest)?),
            ("String", "join", [separator, parts @ ..]) if parts.iter().all(|part| part.ty == JType::String) => {
                Typed::string(Self::joined(&self.given(separator, JType::String)?, parts)?)
            }
            ("Objects", "equals", [left, right]) => Typed::boolean(self.equal(left, right)?),
            ("Objects", "isNull", [value]) => Typed::boolean(value.expr.clone().is_null()),
            ("Objects", "nonNull", [value]) => Typed::boolean(value.expr.clone().is_null().negated()),
            ("BigDecimal", "valueOf", [number]) if number.expr.ty().is_float() => {
                let text = Typed::string(self.given(number, JType::DOUBLE)?.into_text());
                Typed::new(self.parsed(&text, JType::BigDecimal)?, JType::BigDecimal)
            }
            ("BigDecimal", "valueOf", [_]) => self.construct(JType::BigDecimal, arguments)?,
            ("System", "currentTimeMillis", []) => Typed::new(
                Expr::prim(Prim::Now, [], Type::Timestamp).apply(Prim::EpochMillis, Type::Int64),
                JType::LONG,
            ),
            ("System", "lineSeparator", []) => Typed::string(Expr::text("\n")),
            ("System", "getProperty", [key]) if key.expr.as_text() == Some("line.separator") => {
                Typed::string(Expr::text("\n"))
            }
            ("System", "getProperty", [key]) if key.expr.as_text() == Some("file.separator") => {
                Typed::string(Expr::text("/"))
            }
            _ => return Ok(None),
        }))
    }

    /// The values as text, with a separator between them.
    pub fn joined(separator: &Expr, values: &[Typed]) -> Result<Expr> {
        let mut parts = Vec::new();
        for value in values {
            parts.extend([Self::repeatable(separator.clone())?, value.text()?]);
        }
        Ok(Expr::concat(parts.get(1..).unwrap_or_default()))
    }

    fn boxed_static(
        &self,
        boxed: JType,
        primitive: Primitive,
        name: &str,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        let plain = JType::Primitive(primitive);
        let is = |letter, class: &str| {
            Ok(Typed::boolean(Expr::prim(Prim::Matches, [self.given(letter, plain)?, Expr::text(class)], Type::Bool)))
        };
        Ok(Some(match (primitive, name, arguments) {
            (_, "valueOf", [value]) => Typed::new(self.value_of(boxed, value)?, boxed),
            (_, _, [text])
                if name.strip_prefix("parse").is_some_and(|ty| ty.eq_ignore_ascii_case(primitive.keyword())) =>
            {
                Typed::new(self.parsed(text, boxed)?, plain)
            }
            (Primitive::Int, "parseInt" | "valueOf", [text, radix]) if radix.expr.as_int() == Some(16) => {
                Typed::int(self.present(self.given(text, JType::String)?.apply(Prim::ParseHex, Type::Int32)))
            }
            (Primitive::Int, "toHexString", [value]) => {
                Typed::string(self.given(value, plain)?.apply(Prim::ToHex, Type::Text))
            }
            (_, "toString", [value]) => Typed::string(self.given(value, plain)?.into_text()),
            (_, "compare", [left, right]) => Self::ordering(self.given(left, plain)?, self.given(right, plain)?),
            (Primitive::Float | Primitive::Double, "isNaN", [value]) => Self::is_nan(self.given(value, plain)?)?,
            (Primitive::Char, "isDigit", [letter]) => is(letter, r"\p{Nd}")?,
            (Primitive::Char, "isLetter", [letter]) => is(letter, r"\p{L}")?,
            (Primitive::Char, "isLetterOrDigit", [letter]) => is(letter, r"[\p{L}\p{Nd}]")?,
            (Primitive::Char, "isWhitespace", [letter]) => is(letter, WHITESPACE)?,
            _ => return Ok(None),
        }))
    }

    fn math(&self, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        use MathFunction::*;
        let real = |expr| Typed::new(expr, JType::DOUBLE);
        let function = [Floor, Ceil, Sqrt, Exp, Log, Log10, Sin, Cos, Tan]
            .into_iter()
            .map(Prim::Math)
            .find(|prim| prim.name() == name);
        Ok(Some(match (name, arguments, function) {
            (_, [value], Some(prim)) => real(self.given(value, JType::DOUBLE)?.apply(prim, Type::Float64)),
            ("random", [], _) => real(Expr::prim(Prim::Random, [], Type::Float64)),
            ("pow", [base, exponent], _) => real(Expr::prim(
                Prim::Power,
                [self.given(base, JType::DOUBLE)?, self.given(exponent, JType::DOUBLE)?],
                Type::Float64,
            )),
            ("round", [value], _) => {
                let rounded = self.given(value, JType::DOUBLE)?.apply(Prim::Round, Type::Int64);
                match value.ty.primitive() {
                    Some(Primitive::Double) => Typed::new(rounded, JType::LONG),
                    // All other numbers take the overload for `float`, whose result saturates at `int`.
                    _ => {
                        let single = self.given(value, JType::Primitive(Primitive::Float))?.convert(Type::Float64);
                        Typed::int(single.apply(Prim::Round, Type::Int64).convert(Type::Float64).convert(Type::Int32))
                    }
                }
            }
            ("abs", [value], _) => {
                let (value, _, ty) = self.promoted(value, value)?;
                if ty.ir().is_float() {
                    Typed::new(value.convert(Type::Float64).apply(Prim::Math(Abs), Type::Float64).convert(ty.ir()), ty)
                } else {
                    let (value, zero) = (Self::repeatable(value)?, Expr::int(0).convert(ty.ir()));
                    let negative = value.clone().compare(Comparison::Lt, zero.clone());
                    Typed::new(Expr::choose(negative, zero.arith(Arith::Subtract, value.clone()), value), ty)
                }
            }
            ("min" | "max", [left, right], _) => {
                let (left, right, ty) = self.promoted(left, right)?;
                let (left, right) = (Self::repeatable(left)?, Self::repeatable(right)?);
                let mut takes_left =
                    left.clone().compare(if name == "min" { Comparison::Le } else { Comparison::Ge }, right.clone());
                if ty.ir().is_float() {
                    takes_left = takes_left.or(Self::is_nan(left.clone())?.expr);
                }
                Typed::new(Expr::choose(takes_left, left, right), ty)
            }
            _ => return Ok(None),
        }))
    }

    /// `Primitive.name(...)`: an IR primitive as it is, passing null on. `Primitive.require` fails on null.
    fn primitive(&self, name: &str, arguments: &[Typed]) -> Result<Option<Typed>> {
        let exprs: Vec<Expr> = arguments.iter().map(|argument| argument.expr.clone()).collect();
        let (prim, ty) = match (name, arguments) {
            ("require", [value]) => return Ok(Some(Typed::new(self.present(value.expr.clone()), value.ty))),
            ("parseDate", _) => (Prim::ParseDate, JType::Date),
            ("formatDate", _) => (Prim::FormatDate, JType::String),
            ("datePart", _) => (Prim::DatePart, JType::INT.boxed()),
            ("addMonths", _) => (Prim::AddMonths, JType::Date),
            ("addDays", _) => (Prim::AddDays, JType::Date),
            ("translate", _) => (Prim::Translate, JType::String),
            _ => return Ok(None),
        };
        Ok(Some(Typed::new(Expr::prim(prim, exprs, ty.ir()), ty)))
    }
}
