//! Which expressions and functions can be spelt as Spark columns.

use decant_ir::{Arith, Col, Expr, Function, Node, Prim, Type};

use crate::library::Library;

pub fn is_fixed(expr: &Expr, is_value: &dyn Fn(&Col) -> bool) -> bool {
    let reads_a_row =
        expr.reads_columns() && expr.any(&|part| part.as_column().is_some_and(|column| !is_value(column)));
    !expr.volatile() && !reads_a_row
}

pub fn is_native(expr: &Expr, is_value: &dyn Fn(&Col) -> bool, library: &Library) -> bool {
    // Spark gives a column one type, so only what keeps the type of a column may be of unknown type.
    let keeps_type = matches!(
        expr.node(),
        Node::Prim(Prim::Key | Prim::Like | Prim::Arith(_) | Prim::If | Prim::Coalesce | Prim::Require, _)
    );
    if expr.ty() == Type::Unknown && expr.as_column().is_none() && !keeps_type && !expr.is_null_constant() {
        return false;
    }
    if expr.is_leaf() || (expr.pure() && is_fixed(expr, is_value)) {
        return true;
    }
    let arguments = expr.arguments();
    let spelt = match expr.node() {
        Node::Prim(
            Prim::StripZeros | Prim::DivideDigits | Prim::DivideRounded | Prim::PathPart | Prim::Sequence,
            _,
        ) => false,
        Node::Prim(Prim::Arith(Arith::Divide | Arith::Remainder), _) => expr.ty() != Type::BigDecimal,
        Node::Prim(Prim::Convert, _) => !(arguments[0].ty().is_float() && expr.ty() == Type::BigDecimal),
        Node::Prim(Prim::LimitScale, _) => false,
        // Spark's JSON loses the order of keys, and its paths have no escapes.
        Node::Prim(Prim::Json, _) => {
            arguments[1].as_text() != Some("json")
                && arguments[2].as_text().is_some_and(|key| !key.contains(['"', '?']))
        }
        Node::Prim(Prim::Rescale, _) => {
            arguments[2].as_text() == Some("HALF_UP")
                && arguments[1].as_int().is_some_and(|places| (0..=38).contains(&places))
        }
        Node::Prim(Prim::RegexReplaceFirst, _) => arguments[2].as_text().is_some_and(|new| !new.contains("$0")),
        Node::Call { function, .. } => library.signature(function).is_some(),
        _ => true,
    };
    let fits = |(index, argument): (usize, &Expr)| match is_option(expr, index, library) {
        true => is_fixed(argument, is_value),
        false => is_native(argument, is_value, library),
    };
    spelt && arguments.iter().enumerate().all(fits)
}

/// Whether the column spelling takes this argument as a Python value.
pub fn is_option(expr: &Expr, index: usize, library: &Library) -> bool {
    match expr.node() {
        Node::Prim(prim, _) => prim.first_option().is_some_and(|first| index >= first),
        Node::Call { function, .. } => {
            library.signature(function).is_some_and(|found| found.values.contains(&function.parameters[index]))
        }
        _ => false,
    }
}

/// How a function is called on columns.
#[derive(Debug)]
pub struct Signature {
    /// The parameters and lets that are Python values, such as a date mask. All others are columns.
    pub values: Vec<Col>,
}

impl Signature {
    /// `None` if the function has no column spelling. The library must know those that it calls.
    pub fn of(function: &Function, library: &Library) -> Option<Signature> {
        let formula = function.formula.as_ref()?;
        let mut values: Vec<Col> = Vec::new();
        let lets = formula.lets.iter().rev().map(|(local, value)| (Some(local), value));
        for (local, expr) in [(None, &formula.result)].into_iter().chain(lets) {
            let is_value = local.is_some_and(|local| values.contains(local));
            let mut add = |option: &Expr| option.each_column(&mut |column| values.push(column.clone()));
            if is_value {
                add(expr);
            }
            expr.visit(&mut |part| {
                part.arguments()
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| is_option(part, *index, library))
                    .for_each(|(_, option)| add(option));
            });
        }
        let is_value = |column: &Col| values.contains(column);
        let mut exprs =
            formula.lets.iter().filter(|(local, _)| !is_value(local)).map(|(_, value)| value).chain([&formula.result]);
        // A let is a column expression that is written out wherever it is read, so it may not be random.
        let repeatable = formula.lets.iter().all(|(_, value)| !value.volatile());
        (repeatable && exprs.all(|expr| is_native(expr, &is_value, library))).then_some(Signature { values })
    }
}
