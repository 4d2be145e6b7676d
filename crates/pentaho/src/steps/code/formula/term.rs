//! The values of a formula, and libformula's conversions between them. Null is "not available", and spreads.

use decant_ir::{Comparison, Expr, Name, Prim, Type};
use decant_javascript::terms::{Terms, cases};

use super::unsupported;
use crate::Result;
use crate::steps::code::library::{KETTLE, serial_millis};

/// All numbers are decimals to libformula. They are kept in a cheaper form for as long as that is exact.
#[derive(Clone)]
pub enum Term {
    /// A field as it is.
    Field(Expr),
    /// A result: text, truth value, date, whole number or decimal.
    Plain(Expr),
    /// A decimal that may have more digits than an engine's own decimals hold.
    Long(Expr),
    /// A quotient of whole numbers, whose divisor is not zero.
    Ratio(Expr, Expr),
    /// The result of `IF`, whose sides need not have one type.
    Choice(Expr, Box<Term>, Box<Term>),
}

/// Null where the condition is.
pub fn picked(condition: &Expr, then: Expr, otherwise: Expr) -> Expr {
    match condition.nullable() {
        true => Expr::choose(condition.clone(), then, otherwise.only_if(condition.not())),
        false => Expr::choose(condition.clone(), then, otherwise),
    }
}

/// In 40 places, without zeros at the end.
pub fn quotient(dividend: &Expr, divisor: &Expr) -> Expr {
    let ty = Type::BigDecimal;
    let exact = dividend.with(Prim::DivideRounded, [divisor.clone(), Expr::int(40), Expr::text("HALF_UP")], ty);
    exact.with(Prim::StripZeros, [], ty).edited(Prim::PlainText, []).parsed(ty)
}

impl Term {
    /// Converts each value that it can be.
    pub fn each(&self, convert: &mut dyn FnMut(&Term, &Expr) -> Result<Expr>) -> Result<Expr> {
        match self {
            Term::Field(expr) | Term::Plain(expr) | Term::Long(expr) => convert(self, expr),
            Term::Ratio(a, b) => {
                convert(self, &quotient(&a.clone().convert(Type::BigDecimal), &b.clone().convert(Type::BigDecimal)))
            }
            Term::Choice(condition, then, otherwise) => {
                Ok(picked(condition, then.each(convert)?, otherwise.each(convert)?))
            }
        }
    }

    /// Whether each value that it can be has a type that passes the test.
    pub fn is(&self, test: &dyn Fn(Type) -> bool) -> bool {
        match self {
            Term::Field(expr) | Term::Plain(expr) | Term::Long(expr) => test(expr.ty()),
            Term::Ratio(..) => test(Type::BigDecimal),
            Term::Choice(_, then, otherwise) => then.is(test) && otherwise.is(test),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.is(&Type::is_integer)
    }

    pub fn is_long(&self) -> bool {
        match self {
            Term::Long(_) | Term::Ratio(..) => true,
            Term::Choice(_, then, otherwise) => then.is_long() || otherwise.is_long(),
            _ => false,
        }
    }

    pub fn is_absent(&self) -> Result<Expr> {
        let marks = self.each(&mut |term, expr| {
            Ok(Expr::int(0).only_if(if let Term::Ratio(a, b) = term { a.plus(b) } else { expr.clone() }.present()))
        });
        match self {
            Term::Field(expr) | Term::Plain(expr) => Ok(expr.absent()),
            _ => Ok(marks?.absent()),
        }
    }

    pub fn text(&self) -> Result<Expr> {
        self.each(&mut |term, expr| match (term, expr.ty()) {
            (Term::Plain(_), Type::Bool) => Ok(expr.clone().into_text().edited(Prim::Upper, [])),
            (Term::Plain(_), Type::Timestamp) => Err(unsupported("a computed date as text")),
            (_, Type::Unknown) => Ok(KETTLE.call("java_text", [expr])),
            (_, Type::Bytes) => Err(unsupported("a binary field")),
            _ => Ok(expr.clone().into_text()),
        })
    }

    /// A text that is no number fails the row.
    pub fn decimal(&self, origin: &Name) -> Result<Expr> {
        self.each(&mut |_, expr| {
            let checked = |function| KETTLE.call(function, [expr]).required(origin).only_if(expr.present());
            Ok(match expr.ty() {
                Type::Float64 => expr.clone().into_text().parsed(Type::BigDecimal),
                Type::Bool => picked(expr, Expr::int(1), Expr::int(0)).convert(Type::BigDecimal),
                Type::Timestamp => {
                    let day = Expr::int(86_400_000).convert(Type::BigDecimal);
                    quotient(&serial_millis(expr).long().convert(Type::BigDecimal), &day)
                }
                Type::Text => checked("formula_number"),
                Type::Unknown => checked("formula_decimal"),
                Type::Bytes => return Err(unsupported("a binary field")),
                _ => expr.clone().convert(Type::BigDecimal),
            })
        })
    }

    /// Without its fraction.
    pub fn whole(&self, origin: &Name) -> Result<Expr> {
        self.each(&mut |term, expr| match term {
            Term::Ratio(a, b) => Ok(a.over(b)),
            _ if expr.ty().is_number() => Ok(expr.clone().convert(Type::Int64)),
            _ => Ok(term.decimal(origin)?.convert(Type::Int64)),
        })
    }

    pub fn int(&self, origin: &Name) -> Result<Expr> {
        let whole = self.whole(origin)?;
        Ok(match whole.as_prim(Prim::Convert) {
            Some([narrow]) if narrow.ty() == Type::Int32 => narrow.clone(),
            _ => whole.convert(Type::Int32),
        })
    }

    /// The nearest double. Null for a text that is no number.
    pub fn float(&self) -> Result<Expr> {
        self.each(&mut |term, expr| match (term, expr.ty()) {
            (Term::Ratio(a, b), _) => Ok(a.float().over(b.float())),
            (_, Type::Text) => Ok(KETTLE.call("formula_number", [expr]).float().only_if(expr.matches(r"(?s).*\d.*"))),
            (_, Type::Unknown) => Ok(KETTLE.call("formula_float", [expr])),
            (_, Type::Timestamp) => Ok(serial_millis(expr).over(86_400_000)),
            (_, Type::Bool) => Ok(picked(expr, Expr::int(1), Expr::int(0)).float()),
            (_, Type::Bytes) => Err(unsupported("a binary field")),
            _ => Ok(expr.float()),
        })
    }

    /// A field is true only if it reads `true`. A computed number is true unless it is zero.
    pub fn truth(&self) -> Result<Expr> {
        self.each(&mut |term, expr| match (term, expr.ty()) {
            (_, Type::Bool) => Ok(expr.clone()),
            (Term::Field(_), _) => Ok(term.text()?.edited(Prim::Lower, []).equals("true")),
            (_, ty) if ty.is_number() => Ok(expr.differs(0)),
            _ => Err(unsupported("a computed text or date as a condition")),
        })
    }

    pub fn date(&self, origin: &Name) -> Result<Expr> {
        self.each(&mut |_, expr| match expr.ty() {
            Type::Timestamp => Ok(expr.clone()),
            Type::Unknown => Ok(expr.clone().convert(Type::Timestamp).required(origin).only_if(expr.present())),
            _ => Err(unsupported("a number or a text as a date")),
        })
    }

    /// Two texts compare as texts. Anything else does as numbers, if both are.
    pub fn compared(&self, comparison: Comparison, other: &Term, origin: &Name) -> Result<Expr> {
        let both = |test: &dyn Fn(Type) -> bool| self.is(test) && other.is(test);
        let is_short = |term: &Term| match term {
            Term::Plain(constant) if constant.as_text().is_some_and(|digits| digits.len() < 16) => true,
            _ => term.is(&|ty| ty.is_integer() || ty.is_float()),
        };
        let is_word = |term: &Term| matches!(term, Term::Plain(text) if text.ty() == Type::Text && text.as_text().is_some_and(|text| !text.contains(|letter: char| letter.is_ascii_digit())));
        Ok(match () {
            () if both(&|ty| ty == Type::Text) || is_word(self) || is_word(other) => {
                self.text()?.test(comparison, other.text()?)
            }
            () if both(&|ty| ty == Type::Timestamp) => self.date(origin)?.test(comparison, other.date(origin)?),
            () if both(&Type::is_integer) => self.whole(origin)?.test(comparison, other.whole(origin)?),
            () if both(&Type::is_number) && is_short(self) && is_short(other) => {
                self.float()?.test(comparison, other.float()?)
            }
            () if both(&Type::is_number) => self.decimal(origin)?.test(comparison, other.decimal(origin)?),
            () if self.is(&|ty| ty == Type::Timestamp) != other.is(&|ty| ty == Type::Timestamp)
                && both(&|ty| ty != Type::Unknown && !ty.is_number()) =>
            {
                return Err(unsupported("a comparison of a date with a text"));
            }
            () => {
                let is_text = |term: &Term| {
                    term.each(&mut |_, expr| match expr.ty() {
                        Type::Unknown => Ok(expr.clone().convert(Type::Text).present()),
                        ty => Ok(Expr::bool(ty == Type::Text)),
                    })
                };
                let by_text = self.text().and_then(|text| Ok(text.test(comparison, other.text()?)));
                let by_text = by_text.unwrap_or(Expr::null(Type::Bool));
                let by_number = self.float()?.test(comparison, other.float()?).or_use(&by_text);
                cases([(is_text(self)?.and(is_text(other)?), by_text)], by_number)
            }
        })
    }
}
