//! Shorthands for building expressions. Those on doubles work constants out, as indexes and keys must be known.

use decant_ir::{Arith, Comparison, Expr, MathFunction, Name, Prim, Type, Value};

pub fn number(value: f64) -> Expr {
    Expr::constant(Value::Float(value), Type::Float64)
}

pub fn nan() -> Expr {
    number(f64::NAN)
}

pub fn long(value: i64) -> Expr {
    Expr::constant(Value::Int(value), Type::Int64)
}

/// The value of the first case whose condition holds.
pub fn cases<const N: usize>(cases: [(Expr, Expr); N], otherwise: Expr) -> Expr {
    cases.into_iter().rev().fold(otherwise, |later, (condition, value)| Expr::choose(condition, value, later))
}

/// The first that is not null.
pub fn first_of(values: impl IntoIterator<Item = Expr>, ty: Type) -> Expr {
    values.into_iter().fold(Expr::null(ty), Expr::or_else)
}

/// An expression, or a constant that takes the type of the expression beside it.
pub trait Operand {
    fn beside(self, ty: Type) -> Expr;
}

impl Operand for &Expr {
    fn beside(self, _: Type) -> Expr {
        self.clone()
    }
}

impl Operand for Expr {
    fn beside(self, _: Type) -> Expr {
        self
    }
}

impl Operand for i32 {
    fn beside(self, ty: Type) -> Expr {
        Expr::int(self).convert(ty)
    }
}

impl Operand for f64 {
    fn beside(self, _: Type) -> Expr {
        number(self)
    }
}

impl Operand for &str {
    fn beside(self, _: Type) -> Expr {
        Expr::text(self)
    }
}

pub trait Terms {
    fn expr(&self) -> Expr;

    fn as_float(&self) -> Option<f64> {
        if let Some(Value::Float(value)) = self.expr().value() { Some(*value) } else { None }
    }

    /// The same number as an `Int32`, where it plainly is one.
    fn as_whole(&self) -> Option<Expr> {
        match (self.as_float(), self.expr().as_prim(Prim::Convert)) {
            (Some(value), _) => (f64::from(value as i32) == value).then(|| Expr::int(value as i32)),
            (_, Some([inner])) if inner.ty() == Type::Int32 => Some(inner.clone()),
            _ => None,
        }
    }

    /// Truncated and saturated.
    fn int(&self) -> Expr {
        let constant = self.as_float().map(|value| Expr::int(value as i32));
        constant.or_else(|| self.as_whole()).unwrap_or_else(|| self.expr().convert(Type::Int32))
    }

    fn long(&self) -> Expr {
        let constant = self.as_float().map(|value| long(value as i64));
        constant.unwrap_or_else(|| self.as_whole().unwrap_or_else(|| self.expr()).convert(Type::Int64))
    }

    fn float(&self) -> Expr {
        self.expr().convert(Type::Float64)
    }

    fn test(&self, comparison: Comparison, other: impl Operand) -> Expr {
        let (left, right) = (self.expr(), other.beside(self.expr().ty()));
        match (left.as_float(), right.as_float(), left.as_whole().zip(right.as_whole())) {
            (Some(a), Some(b), _) => {
                Expr::bool(a.partial_cmp(&b).map_or(comparison == Comparison::Ne, |order| comparison.holds(order)))
            }
            (.., Some((left, right))) => left.compare(comparison, right),
            _ => left.compare(comparison, right),
        }
    }

    fn equals(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Eq, other)
    }

    fn differs(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Ne, other)
    }

    fn below(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Lt, other)
    }

    fn above(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Gt, other)
    }

    fn at_most(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Le, other)
    }

    fn at_least(&self, other: impl Operand) -> Expr {
        self.test(Comparison::Ge, other)
    }

    fn is_nan(&self) -> Expr {
        self.differs(self.expr())
    }

    fn computed(&self, operator: Arith, other: impl Operand) -> Expr {
        let (left, right) = (self.expr(), other.beside(self.expr().ty()));
        match (left.as_float(), right.as_float(), operator) {
            (Some(a), Some(b), Arith::Add) => number(a + b),
            (Some(a), Some(b), Arith::Subtract) => number(a - b),
            (Some(a), Some(b), Arith::Divide) => number(a / b),
            (Some(a), Some(b), Arith::Remainder) => number(a % b),
            (_, Some(b), Arith::Subtract) if b < 0.0 => left.arith(Arith::Add, number(-b)),
            (.., Arith::Add | Arith::Subtract) if right.as_int() == Some(0) => left,
            _ => left.arith(operator, right),
        }
    }

    fn plus(&self, other: impl Operand) -> Expr {
        self.computed(Arith::Add, other)
    }

    fn minus(&self, other: impl Operand) -> Expr {
        self.computed(Arith::Subtract, other)
    }

    fn times(&self, other: impl Operand) -> Expr {
        self.computed(Arith::Multiply, other)
    }

    fn over(&self, other: impl Operand) -> Expr {
        self.computed(Arith::Divide, other)
    }

    fn modulo(&self, other: impl Operand) -> Expr {
        self.computed(Arith::Remainder, other)
    }

    fn least(&self, other: impl Operand) -> Expr {
        let other = other.beside(self.expr().ty());
        Expr::choose(self.above(&other), other, self.expr())
    }

    fn greatest(&self, other: impl Operand) -> Expr {
        let other = other.beside(self.expr().ty());
        Expr::choose(self.below(&other), other, self.expr())
    }

    fn math(&self, function: MathFunction) -> Expr {
        match (self.as_whole(), function) {
            (Some(_), MathFunction::Floor | MathFunction::Ceil) => self.expr(),
            _ => self.expr().apply(Prim::Math(function), Type::Float64),
        }
    }

    fn absent(&self) -> Expr {
        self.expr().is_null()
    }

    fn present(&self) -> Expr {
        self.absent().negated()
    }

    fn not(&self) -> Expr {
        self.expr().negated()
    }

    fn or_use(&self, fallback: impl Operand) -> Expr {
        self.expr().or_else(fallback.beside(self.expr().ty()))
    }

    /// Null unless the condition holds.
    fn only_if(&self, condition: Expr) -> Expr {
        Expr::choose(condition, self.expr(), Expr::null(self.expr().ty()))
    }

    /// The value, but a failure of the row where the condition holds.
    fn failing_if(&self, condition: Expr, origin: &Name) -> Expr {
        let check = Expr::int(0).only_if(condition.or_else(Expr::bool(false)).negated()).required(origin);
        Expr::prim(Prim::Then, [check, self.expr()], self.expr().ty())
    }

    /// A primitive with this as its first argument.
    fn with<const N: usize>(&self, prim: Prim, others: [Expr; N], ty: Type) -> Expr {
        Expr::prim(prim, [self.expr()].into_iter().chain(others).collect::<Vec<_>>(), ty)
    }

    /// The same, where it gives text.
    fn edited<const N: usize>(&self, prim: Prim, others: [Expr; N]) -> Expr {
        self.with(prim, others, Type::Text)
    }

    fn length(&self) -> Expr {
        self.with(Prim::Length, [], Type::Int32)
    }

    /// For bounds that are known to lie within the text.
    fn piece(&self, begin: impl Operand, end: impl Operand) -> Expr {
        let piece = self.edited(Prim::Substring, [begin.beside(Type::Int32), end.beside(Type::Int32)]);
        if piece.arguments().iter().any(Expr::nullable) { piece } else { piece.known_present() }
    }

    fn index_of(&self, part: &Expr, from: impl Operand) -> Expr {
        self.with(Prim::IndexOf, [part.clone(), from.beside(Type::Int32)], Type::Int32)
    }

    fn matches(&self, pattern: impl Operand) -> Expr {
        self.with(Prim::Matches, [pattern.beside(Type::Text)], Type::Bool)
    }

    fn replacing(&self, pattern: impl Operand, new: impl Operand) -> Expr {
        self.edited(Prim::RegexReplace, [pattern.beside(Type::Text), new.beside(Type::Text)])
    }

    fn group(&self, pattern: impl Operand, group: i32) -> Expr {
        self.edited(Prim::RegexFind, [pattern.beside(Type::Text), Expr::int(group)])
    }

    fn parsed(&self, ty: Type) -> Expr {
        self.with(Prim::Parse, [], ty)
    }

    fn part(&self, part: &str) -> Expr {
        self.with(Prim::DatePart, [Expr::text(part)], Type::Int32)
    }

    fn formatted(&self, mask: impl Operand) -> Expr {
        self.edited(Prim::FormatDate, [mask.beside(Type::Text), Expr::text("")])
    }

    /// As a lenient `SimpleDateFormat` reads the text.
    fn date(&self, mask: impl Operand) -> Expr {
        self.with(Prim::ParseDate, [mask.beside(Type::Text), Expr::text("prefix"), Expr::bool(true)], Type::Timestamp)
    }

    fn millis(&self) -> Expr {
        self.with(Prim::EpochMillis, [], Type::Int64)
    }

    /// The milliseconds that a clock in the project's time zone shows.
    fn clock(&self) -> Expr {
        self.with(Prim::ClockMillis, [], Type::Float64)
    }

    fn on_clock(&self) -> Expr {
        self.with(Prim::FromClockMillis, [], Type::Timestamp)
    }

    fn instant(&self) -> Expr {
        self.with(Prim::FromEpochMillis, [], Type::Timestamp)
    }

    fn plus_days(&self, days: impl Operand) -> Expr {
        self.with(Prim::AddDays, [days.beside(Type::Int32)], Type::Timestamp)
    }

    fn plus_months(&self, months: impl Operand) -> Expr {
        self.with(Prim::AddMonths, [months.beside(Type::Int32)], Type::Timestamp)
    }
}

impl Terms for Expr {
    fn expr(&self) -> Expr {
        self.clone()
    }
}
