//! Expressions as plain Python.

use decant_ir::{Comparison, Expr, MathFunction, Node, Prim, Type, Value, Variable};

use super::{Speller, numbers, python_class, without_defaults};
use crate::python::{Prec, Py};

pub fn constant(value: &Value, ty: Type) -> Py {
    match (value, ty) {
        (Value::Null, _) => Py::none(),
        (Value::Bool(value), _) => Py::bool(*value),
        (Value::Int(value), _) => Py::number(value),
        (Value::Float(value), _) if !value.is_finite() => Py::call("float", [Py::text(&value.to_string())]),
        (Value::Float(value), _) => Py::number(format_args!("{value:?}")),
        (Value::Text(text), Type::Text | Type::Unknown) => Py::text(text),
        (Value::Text(digits), _) => Py::call("Decimal", [Py::text(digits)]),
    }
}

/// The `x` of `String.valueOf(x)`.
fn shown_as_text(expr: &Expr) -> Option<&Expr> {
    let [text, fallback] = expr.as_prim(Prim::Coalesce)? else { return None };
    let inner = text.as_prim(Prim::ToText).map_or(text, |inner| &inner[0]);
    (fallback.as_text() == Some("null") && inner.ty() != Type::Float32).then_some(inner)
}

/// The name of a parameter that reads as `${name}` while it has no value.
fn substituted(expr: &Expr) -> Option<&str> {
    let [value, fallback] = expr.as_prim(Prim::Coalesce)? else { return None };
    let name = fallback.as_text()?.strip_prefix("${")?.strip_suffix('}')?;
    matches!(value.node(), Node::Variable(Variable::Parameter(own)) if **own == *name).then_some(name)
}

/// Whether a type checker can see that it is not None, so that Python's own operators apply.
fn is_certain(expr: &Expr) -> bool {
    match expr.node() {
        Node::Const(value) => *value != Value::Null,
        Node::Variable(variable) => !matches!(variable, Variable::Parameter(_)),
        Node::Prim(Prim::Require, _) => true,
        Node::Prim(Prim::Concat, parts) => parts.iter().all(is_certain),
        _ => shown_as_text(expr).is_some() || substituted(expr).is_some(),
    }
}

impl Speller<'_> {
    pub fn value(&self, expr: &Expr) -> Py {
        match expr.node() {
            Node::Const(value) => constant(value, expr.ty()),
            Node::Column(column) => self.values[&column.id].clone(),
            Node::Variable(Variable::Parameter(name)) => Py::atom(format!("job.context.{}", self.parameters[name])),
            Node::Variable(Variable::Secret(name)) => Py::call("job.secret", [Py::text(name)]),
            Node::Variable(Variable::Builtin(name)) => Py::atom(
                name.strip_prefix("error_").map_or_else(|| format!("job.{name}"), |part| format!("error.{part}")),
            ),
            Node::Call { function, arguments, .. } => Py::call(
                &self.library.reference(function, self.module, true),
                arguments.iter().map(|argument| self.value(argument)),
            ),
            Node::Prim(prim, arguments) => self.prim_value(expr, *prim, without_defaults(*prim, arguments)),
        }
    }

    /// For a place that takes any value, where a 32-bit float must still print as one.
    pub fn any_value(&self, expr: &Expr) -> Py {
        if expr.ty() == Type::Float32 { Py::call("V.float32.of", [self.value(expr)]) } else { self.value(expr) }
    }

    fn prim_value(&self, expr: &Expr, prim: Prim, arguments: &[Expr]) -> Py {
        let of = |index: usize| self.value(&arguments[index]);
        let all = || arguments.iter().map(|argument| self.value(argument));
        let runtime = |name: &str| Py::call(&format!("V.{name}"), all());
        let of_type = |ty, name: &str| runtime(&format!("{}.{name}", numbers(ty)));
        let present = |index: usize| !arguments[index].nullable();
        match prim {
            Prim::If => Py::conditional(&of(0), &of(1), &of(2)),
            Prim::And if present(0) => of(0).binary("and", Prec::And, &of(1)),
            Prim::Or if present(0) => of(0).binary("or", Prec::Or, &of(1)),
            Prim::And | Prim::Or => Py::call(&format!("V.{}_", prim.name()), [of(0), Py::lambda(&of(1))]),
            Prim::Not => match arguments[0].as_prim(Prim::IsNull) {
                Some(inner) => self.value(&inner[0]).binary("is not", Prec::Compare, &Py::none()),
                None if present(0) => of(0).prefixed("not ", Prec::Not),
                None => runtime("not_"),
            },
            Prim::IsNull => of(0).binary("is", Prec::Compare, &Py::none()),
            Prim::Coalesce if let Some(name) = substituted(expr) => Py::call("job.variable", [Py::text(name)]),
            Prim::ParseNumber => of_type(expr.ty(), "parse_masked"),
            Prim::Arith(_) if expr.ty() == Type::Unknown => runtime(&format!("unknown.{}", prim.name())),
            Prim::Coalesce => match shown_as_text(expr) {
                Some(inner) => Py::call("V.shown", [self.value(inner)]),
                None if arguments[1].pure() => runtime("or_else"),
                None => Py::call("V.or_call", [of(0), Py::lambda(&of(1))]),
            },
            Prim::Require => runtime("required"),
            Prim::Same
                if arguments
                    .iter()
                    .any(|side| side.value().is_some() && (side.ty() == Type::Text || side.ty().is_integer())) =>
            {
                of(0).binary("==", Prec::Compare, &of(1))
            }
            Prim::Compare(comparison) => {
                let is_equality = matches!(comparison, Comparison::Eq | Comparison::Ne);
                let plain = if is_equality { !expr.nullable() } else { arguments.iter().all(is_certain) };
                if plain { of(0).binary(comparison.symbol(), Prec::Compare, &of(1)) } else { runtime(&prim.name()) }
            }
            Prim::Arith(_) | Prim::Parse => of_type(expr.ty(), &prim.name()),
            Prim::Convert => self.converted_value(&arguments[0], expr.ty()),
            Prim::ToText if arguments[0].ty() == Type::Float32 => of_type(Type::Float32, "to_text"),
            Prim::Concat if is_certain(expr) => {
                all().reduce(|left, right| left.binary("+", Prec::Sum, &right)).unwrap_or_else(Py::none)
            }
            Prim::MakeList => Py::list(all()),
            Prim::Math(MathFunction::Abs) | Prim::Round => runtime(&format!("{}_", prim.name())),
            Prim::Sequence => Py::call("job.sequence", all()),
            Prim::Global => Py::call("job.get", all().chain(python_class(expr.ty()).map(Py::atom))),
            Prim::ParameterText => Py::call("job.context.text", all()),
            _ => runtime(&prim.name()),
        }
    }

    fn converted_value(&self, from: &Expr, to: Type) -> Py {
        let by = |function: &str| Py::call(&format!("V.{}.{function}", numbers(to)), [self.value(from)]);
        match (from.ty(), to) {
            (_, Type::Unknown) => self.any_value(from),
            (Type::Unknown, _) if from.as_column().is_some() && python_class(to).is_some() => {
                Py::call("V.as_type", [self.value(from)].into_iter().chain(python_class(to).map(Py::atom)))
            }
            (Type::Unknown, _) => self.value(from),
            (_, Type::Decimal { scale, .. }) => Py::call("V.to_fixed", [self.value(from), Py::number(scale)]),
            (narrow, wide) if narrow.is_integer() && narrow.bits() <= wide.bits() => self.value(from),
            (float, _) if float.is_float() && to.is_integer() => by("of_float"),
            _ if to.is_integer() => by("wrap"),
            _ => by("of"),
        }
    }
}
