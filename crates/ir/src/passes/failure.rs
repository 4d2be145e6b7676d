//! Derives, from the expressions of a map, the condition under which a row fails.
//!
//! A target that cannot catch a failure needs this to drop or reject such rows.

use super::fold::Folded;
use crate::{Expr, Name, Node, Prim, Type};

/// Takes every failure out of the map, and gives an expression for the origin of a row's first one, or null.
///
/// `None` when a failure hides in a function that has no formula.
pub fn separate(folded: &mut Folded) -> Option<Expr> {
    let mut failures = Vec::new();
    for (_, value) in &mut folded.lets {
        *value = without_failures(value, &Expr::bool(true), &mut failures)?;
    }
    for output in &mut folded.outputs {
        output.when = without_failures(&output.when, &Expr::bool(true), &mut failures)?;
        for value in &mut output.values {
            *value = without_failures(value, &output.when, &mut failures)?;
        }
    }
    let first = |later, (condition, origin): (Expr, Name)| Expr::choose(condition, Expr::text(origin), later);
    Some(failures.into_iter().rev().fold(Expr::null(Type::Text), first))
}

/// The expression without its failures, and the condition under which it had one.
pub fn caught(expr: &Expr) -> Option<(Expr, Expr)> {
    let mut failures = Vec::new();
    let value = without_failures(expr, &Expr::bool(true), &mut failures)?;
    Some((value, Expr::any_of(failures.into_iter().map(|(condition, _)| condition))))
}

fn without_failures(expr: &Expr, guard: &Expr, failures: &mut Vec<(Expr, Name)>) -> Option<Expr> {
    if !expr.fallible() {
        return Some(expr.clone());
    }
    if let Node::Call { function, arguments, origin } = expr.node() {
        let arguments = map_guarded(expr, guard, |part, guard| without_failures(part, guard, failures))
            .unwrap_or_else(|| arguments.clone());
        return without_failures(&function.expand(&arguments, origin)?, guard, failures);
    }
    let parts = map_guarded(expr, guard, |part, guard| without_failures(part, guard, failures))?;
    match expr.node() {
        Node::Prim(Prim::Require, _) => {
            failures.push((guard.clone().and(parts[0].clone().is_null()), parts[1].as_text()?.into()));
            Some(parts[0].clone())
        }
        Node::Prim(prim, _) => Some(Expr::prim(*prim, parts, expr.ty())),
        _ => None,
    }
}

/// Rewrites the arguments of `expr`, telling `rewrite` the condition under which each is evaluated.
pub fn map_guarded(
    expr: &Expr,
    guard: &Expr,
    mut rewrite: impl FnMut(&Expr, &Expr) -> Option<Expr>,
) -> Option<Vec<Expr>> {
    let mut parts: Vec<Expr> = Vec::new();
    for argument in expr.arguments() {
        let holds = |default| parts[0].clone().or_else(Expr::bool(default));
        let reached = match (expr.node(), parts.len()) {
            (Node::Prim(Prim::If, _), 1) => holds(false),
            (Node::Prim(Prim::And, _), 1) => holds(true),
            (Node::Prim(Prim::If, _), 2) | (Node::Prim(Prim::Or, _), 1) => holds(false).negated(),
            (Node::Prim(Prim::Coalesce, _), _) => Expr::all(parts.iter().cloned().map(Expr::is_null)),
            _ => Expr::bool(true),
        };
        parts.push(rewrite(argument, &guard.clone().and(reached))?);
    }
    Some(parts)
}
