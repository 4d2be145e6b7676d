//! Expressions as Spark columns: by Spark's own functions where they mean the same, else by the runtime's.

use decant_ir::{Arith, Comparison, Expr, MathFunction, Node, Prim, Type, Value};

use super::native::is_option;
use super::{Speller, numbers, type_name, without_defaults};
use crate::python::{Prec, Py};

fn cast(column: &Py, ty: Type) -> Py {
    column.method("cast", [Py::text(&type_name(ty).replace("bigdecimal", "string"))])
}

/// Whether Spark gives a Python value of this type the same type by itself.
fn is_inferred(ty: Type) -> bool {
    matches!(ty, Type::Text | Type::Bool | Type::Int32 | Type::Float64)
}

impl Speller<'_> {
    /// The expression must be [native](Speller::is_native).
    pub fn column(&self, expr: &Expr) -> Py {
        if expr.pure() && self.is_fixed(expr) {
            let value = self.value(expr);
            return match expr.nullable() || !is_inferred(expr.ty()) {
                true => Py::call("C.literal", [value, Py::text(&type_name(expr.ty()))]),
                false => Py::call("F.lit", [value]),
            };
        }
        match expr.node() {
            Node::Prim(prim, arguments) => self.prim_column(expr, *prim, without_defaults(*prim, arguments)),
            Node::Call { function, arguments, .. } => {
                let argument = |(index, argument)| {
                    if is_option(expr, index, self.library) { self.value(argument) } else { self.column(argument) }
                };
                Py::call(
                    &self.library.reference(function, self.module, false),
                    arguments.iter().enumerate().map(argument),
                )
            }
            Node::Column(column) => self.columns[&column.id].clone(),
            Node::Const(_) | Node::Variable(_) => self.value(expr),
        }
    }

    /// For a place where a bare constant will do.
    pub fn operand(&self, expr: &Expr) -> Py {
        if expr.value().is_some() && !expr.nullable() && is_inferred(expr.ty()) {
            self.value(expr)
        } else {
            self.column(expr)
        }
    }

    /// The same, where the type of a number does not matter.
    fn loose_operand(&self, expr: &Expr) -> Py {
        match expr.value() {
            Some(Value::Int(_) | Value::Float(_)) => self.value(expr),
            Some(Value::Text(_)) if expr.ty() == Type::BigDecimal => expr.as_text().map_or_else(Py::none, Py::text),
            _ => self.operand(expr),
        }
    }

    /// A value by which Spark orders as the IR does.
    pub fn comparable(&self, expr: &Expr) -> Py {
        if expr.ty() == Type::BigDecimal {
            Py::call("C.big.value", [self.loose_operand(expr)])
        } else {
            self.column(expr)
        }
    }

    fn prim_column(&self, expr: &Expr, prim: Prim, arguments: &[Expr]) -> Py {
        let of = |index: usize| self.column(&arguments[index]);
        let spark = |name: &str| Py::call(&format!("F.{name}"), arguments.iter().map(|argument| self.column(argument)));
        let method = |name: &str| of(0).method(name, arguments[1..].iter().map(|argument| self.operand(argument)));
        let runtime = |name: &str| {
            let argument = |(index, argument)| match prim {
                _ if is_option(expr, index, self.library) => self.value(argument),
                Prim::Arith(_) => self.loose_operand(argument),
                _ => self.operand(argument),
            };
            Py::call(&format!("C.{name}"), arguments.iter().enumerate().map(argument))
        };
        // These ask the DataFrame for the types of its columns.
        let by_schema = |name: &str, first: Vec<Py>| {
            let options = arguments[first.len()..].iter().map(|option| self.value(option));
            Py::call(&format!("C.{name}"), self.rows.iter().cloned().chain(first).chain(options))
        };
        match prim {
            Prim::If => self.when(expr),
            Prim::Key => {
                let rows =
                    self.rows.clone().filter(|_| expr.ty() == Type::Unknown).map(|rows| Py::keyword("rows", rows));
                let case = (arguments[1].as_bool() == Some(true)).then(|| Py::keyword("ignore_case", Py::bool(true)));
                Py::call("C.key", [of(0)].into_iter().chain(rows).chain(case))
            }
            Prim::Like if arguments[1].ty() == Type::BigDecimal => {
                by_schema("like", vec![of(0), self.comparable(&arguments[1])])
            }
            Prim::Like => by_schema("like", vec![of(0), self.operand(&arguments[1])]),
            Prim::Arith(_) if expr.ty() == Type::Unknown => {
                by_schema(&format!("unknown.{}", prim.name()), vec![of(0), of(1)])
            }
            Prim::FormatNumber if arguments[0].ty() == Type::BigDecimal => {
                Py::call("C.format_number", [self.comparable(&arguments[0]), self.value(&arguments[1])])
            }
            Prim::ParseNumber => runtime(&format!("{}.parse_masked", numbers(expr.ty()))),
            Prim::And => of(0).binary("&", Prec::BitAnd, &of(1)),
            Prim::Or => of(0).binary("|", Prec::BitOr, &of(1)),
            Prim::Not => match arguments[0].as_prim(Prim::IsNull) {
                Some(inner) => self.column(&inner[0]).method("isNotNull", []),
                None => of(0).prefixed("~", Prec::Unary),
            },
            Prim::IsNull => method("isNull"),
            Prim::Require => runtime("required"),
            Prim::Same if arguments[0].value().is_some() => of(1).method("eqNullSafe", [self.operand(&arguments[0])]),
            Prim::Same => method("eqNullSafe"),
            Prim::Compare(comparison) => self.comparison(comparison, &arguments[0], &arguments[1]),
            Prim::Order => Py::call("C.order", arguments.iter().map(|side| self.comparable(side))),
            Prim::Arith(operator @ (Arith::Add | Arith::Subtract | Arith::Multiply))
                if expr.ty().is_float() || matches!(expr.ty(), Type::Decimal { .. }) =>
            {
                let (symbol, prec) = match operator {
                    Arith::Add => ("+", Prec::Sum),
                    Arith::Subtract => ("-", Prec::Sum),
                    _ => ("*", Prec::Product),
                };
                let result = of(0).binary(symbol, prec, &self.operand(&arguments[1]));
                if expr.ty().is_float() { result } else { cast(&result, expr.ty()) }
            }
            Prim::Arith(_) | Prim::Parse => runtime(&format!("{}.{}", numbers(expr.ty()), prim.name())),
            Prim::BitAnd => method("bitwiseAND"),
            Prim::BitOr => method("bitwiseOR"),
            Prim::BitXor => method("bitwiseXOR"),
            Prim::Convert => self.converted_column(&arguments[0], expr.ty()),
            Prim::ToText => match arguments[0].ty() {
                Type::BigDecimal => runtime("big.to_text"),
                Type::Timestamp => Py::call("C.format_date", [of(0), Py::text("EEE MMM dd HH:mm:ss zzz yyyy")]),
                _ => cast(&of(0), Type::Text),
            },
            Prim::Math(MathFunction::Floor | MathFunction::Ceil | MathFunction::Log | MathFunction::Log10) => {
                runtime(&prim.name())
            }
            Prim::Math(_) | Prim::Coalesce | Prim::Concat | Prim::Upper | Prim::Lower | Prim::Repeat | Prim::Size => {
                spark(&prim.name())
            }
            Prim::Power => spark("pow"),
            Prim::Round => runtime("round_"),
            Prim::Contains => method("contains"),
            Prim::StartsWith => method("startswith"),
            Prim::EndsWith => method("endswith"),
            Prim::Translate => Py::call("F.translate", [of(0), self.value(&arguments[1]), self.value(&arguments[2])]),
            Prim::MakeList => spark("array"),
            Prim::ConcatLists => spark("concat"),
            Prim::EpochMillis => spark("unix_millis"),
            Prim::FromEpochMillis => spark("timestamp_millis"),
            Prim::Random => spark("rand"),
            Prim::DatePart => match arguments[1].as_text() {
                Some(part @ ("year" | "month" | "hour" | "minute" | "second")) => {
                    Py::call(&format!("F.{part}"), [of(0)])
                }
                Some("day") => Py::call("F.dayofmonth", [of(0)]),
                Some("weekday") => Py::call("F.dayofweek", [of(0)]),
                Some("day_of_year") => Py::call("F.dayofyear", [of(0)]),
                _ => runtime("date_part"),
            },
            Prim::Global | Prim::ParameterText => {
                Py::call("C.literal", [self.value(expr), Py::text(&type_name(expr.ty()))])
            }
            _ => runtime(&prim.name()),
        }
    }

    fn when(&self, mut expr: &Expr) -> Py {
        let mut chain = Py::atom("F");
        while let Some([condition, then, otherwise]) = expr.as_prim(Prim::If) {
            chain = chain.method("when", [self.column(condition), self.operand(then)]);
            expr = otherwise;
        }
        if expr.is_null_constant() { chain } else { chain.method("otherwise", [self.operand(expr)]) }
    }

    fn comparison(&self, comparison: Comparison, left: &Expr, right: &Expr) -> Py {
        use Comparison::*;
        if left.value().is_some() && right.value().is_none() {
            let mirrored = [(Lt, Gt), (Le, Ge), (Gt, Lt), (Ge, Le)].into_iter().find(|(from, _)| *from == comparison);
            return self.comparison(mirrored.map_or(comparison, |(_, to)| to), right, left);
        }
        // Spark takes NaN for the greatest number, which only shows where one could be on the greater side.
        let is_number = matches!(right.value(), Some(Value::Float(value)) if !value.is_nan());
        if left.ty().is_float() && (!is_number || matches!(comparison, Gt | Ge)) {
            return Py::call("C.ieee", [self.column(left), Py::text(comparison.symbol()), self.loose_operand(right)]);
        }
        let right = if left.ty() == Type::BigDecimal { self.comparable(right) } else { self.loose_operand(right) };
        self.comparable(left).binary(comparison.symbol(), Prec::Compare, &right)
    }

    fn converted_column(&self, from: &Expr, to: Type) -> Py {
        let by = |function: &str| Py::call(&format!("C.{}.{function}", numbers(to)), [self.column(from)]);
        if let Some([narrow]) = from.as_prim(Prim::Convert)
            && narrow.ty().is_integer()
            && from.ty() == Type::Int64
        {
            return self.converted_column(narrow, to);
        }
        match from.ty() {
            Type::Unknown => Py::call("C.as_type", [self.column(from), Py::text(&type_name(to))]),
            _ if !to.is_integer() => cast(&self.column(from), to),
            narrow if narrow.is_integer() && narrow.bits() <= to.bits() => cast(&self.column(from), to),
            Type::Float32 | Type::Float64 => by("of_float"),
            Type::BigDecimal | Type::Decimal { .. } => by("of_decimal"),
            _ => by("wrap"),
        }
    }
}
