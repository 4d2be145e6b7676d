//! The rules by which expressions are simplified as they are built.
//!
//! They exist so that generated code reads well; engines do their own optimising. No rule changes a value or
//! whether a row fails.

use crate::expr::Traits;
use crate::{Arith, Comparison, Expr, Node, Prim, Type, Value};

pub(crate) fn apply(prim: Prim, mut arguments: Vec<Expr>, ty: Type) -> Expr {
    if prim == Prim::Concat {
        arguments = joined(arguments);
    }
    if let Some(simpler) = logic(prim, &mut arguments, ty).or_else(|| constant(prim, &arguments, ty)) {
        return simpler;
    }
    let total = is_total(prim, &arguments, ty);
    // One `Require` around a chain of null-passing steps fails the same rows as one around each operand.
    if prim.is_strict() && total && !arguments.iter().any(Expr::nullable) {
        let origin = arguments.iter().find_map(|argument| argument.as_prim(Prim::Require)).map(|found| &found[1]);
        if let Some(origin) = origin.cloned() {
            let inner = apply(prim, arguments.iter().map(unrequired).collect(), ty);
            return apply(Prim::Require, vec![inner, origin], ty);
        }
    }
    let nullable = match prim {
        Prim::If => arguments[1].nullable() || arguments[2].nullable(),
        Prim::Coalesce => arguments.iter().all(Expr::nullable),
        Prim::Then => arguments[1].nullable(),
        Prim::IsNull | Prim::Require | Prim::Same | Prim::MakeList => false,
        _ => !total || arguments.iter().any(Expr::nullable),
    };
    let mut traits = Traits::of(&arguments);
    traits.fallible |= prim == Prim::Require;
    traits.volatile |= matches!(prim, Prim::Random | Prim::Sequence);
    Expr::new(Node::Prim(prim, arguments), ty, nullable, traits)
}

/// Whether the primitive has an answer for all arguments that are not null.
fn is_total(prim: Prim, arguments: &[Expr], ty: Type) -> bool {
    use Prim::*;
    match prim {
        Arith(self::Arith::Divide | self::Arith::Remainder) => {
            ty.is_float() || arguments[1].as_int().is_some_and(|divisor| divisor != 0)
        }
        Key | Like | ParseNumber | DivideDigits | RegexGroup | RegexFind | ParseDigits | Json => false,
        Convert if arguments[0].ty() == Type::Unknown => false,
        Convert => !(arguments[0].ty().is_float() && ty == Type::BigDecimal),
        Rescale => arguments[2].as_text().is_some_and(|mode| mode != "UNNECESSARY"),
        Parse | ParseHex | ParseDate | DivideRounded | Substring | SubstringFrom | Item | Global | ParameterText => {
            false
        }
        _ => true,
    }
}

/// Takes off the `Require`s whose failure would come out of `expr` as null.
fn unrequired(expr: &Expr) -> Expr {
    match expr.node() {
        Node::Prim(Prim::Require, arguments) => arguments[0].clone(),
        Node::Prim(prim, arguments) if prim.is_strict() && expr.fallible() => {
            apply(*prim, arguments.iter().map(unrequired).collect(), expr.ty())
        }
        _ => expr.clone(),
    }
}

/// Flattens nested concatenations and joins neighbouring constants.
fn joined(parts: Vec<Expr>) -> Vec<Expr> {
    let mut flat: Vec<Expr> = Vec::with_capacity(parts.len());
    for part in &parts {
        for piece in part.as_prim(Prim::Concat).unwrap_or(std::slice::from_ref(part)) {
            match (flat.last().and_then(Expr::as_text), piece.as_text()) {
                (_, Some("")) => {}
                (Some(left), Some(right)) => {
                    let both = Expr::text(format!("{left}{right}"));
                    flat.pop();
                    flat.push(both);
                }
                _ => flat.push(piece.clone()),
            }
        }
    }
    flat
}

/// `expr` as it reads in a place where `condition` is known to be `outcome`.
pub(crate) fn assuming(expr: &Expr, condition: &Expr, outcome: bool) -> Expr {
    match condition.node() {
        _ if expr.value().is_some() => expr.clone(),
        Node::Prim(Prim::Not, inner) if !inner[0].nullable() => assuming(expr, &inner[0], !outcome),
        Node::Prim(Prim::And, both) if outcome => assuming(&assuming(expr, &both[0], true), &both[1], true),
        Node::Prim(Prim::Or, both) if !outcome => assuming(&assuming(expr, &both[0], false), &both[1], false),
        Node::Prim(Prim::IsNull, subject) if !outcome && !subject[0].volatile() => {
            expr.rewrite(&mut |part| (*part == subject[0]).then(|| part.known_present()))
        }
        _ => expr.clone(),
    }
}

fn logic(prim: Prim, arguments: &mut [Expr], ty: Type) -> Option<Expr> {
    match (prim, arguments) {
        (Prim::If, [condition, then, otherwise]) => {
            if let Some(value) = condition.value() {
                return Some(if *value == Value::Bool(true) { then.clone() } else { otherwise.clone() });
            }
            *then = assuming(then, condition, true);
            *otherwise = assuming(otherwise, condition, false);
            choice(condition, then, otherwise)
        }
        (Prim::And | Prim::Or, [left, right]) => {
            let neutral = prim == Prim::And;
            if !left.nullable() {
                *right = assuming(right, left, neutral);
            }
            match (left.as_bool(), right.as_bool()) {
                (Some(value), _) => Some(if value == neutral { right.clone() } else { left.clone() }),
                (_, Some(value)) if value == neutral => Some(left.clone()),
                (_, Some(_)) if left.pure() => Some(right.clone()),
                _ => None,
            }
        }
        (Prim::Not, [inner]) => match inner.node() {
            Node::Prim(Prim::Not, twice) => Some(twice[0].clone()),
            Node::Prim(Prim::Compare(comparison @ (Comparison::Eq | Comparison::Ne)), sides) => {
                let opposite = if *comparison == Comparison::Eq { Comparison::Ne } else { Comparison::Eq };
                Some(Expr::prim(Prim::Compare(opposite), sides.clone(), Type::Bool))
            }
            _ => None,
        },
        (Prim::IsNull, [inner]) if inner.is_null_constant() => Some(Expr::bool(true)),
        (Prim::IsNull, [inner]) if !inner.nullable() && inner.pure() => Some(Expr::bool(false)),
        (Prim::Coalesce, [first, second]) if first.is_null_constant() => Some(second.clone()),
        (Prim::Coalesce, [first, second]) if !first.nullable() || second.is_null_constant() => Some(first.clone()),
        (Prim::Require, [value, _]) if !value.nullable() => Some(value.clone()),
        (Prim::Require, [value, _]) => {
            *value = unrequired(value);
            None
        }
        (Prim::Then, [first, value]) if first.pure() => Some(value.clone()),
        (Prim::Same, [value, null] | [null, value]) if null.is_null_constant() => Some(value.clone().is_null()),
        (Prim::Same, [left, right]) if !left.nullable() && !right.nullable() => {
            let by_value = !left.ty().is_float() && ![Type::BigDecimal, Type::Unknown].contains(&left.ty());
            by_value.then(|| left.clone().compare(Comparison::Eq, right.clone()))
        }
        (Prim::Compare(comparison), [left, right]) => comparison_of(comparison, left, right),
        (Prim::Convert, [value]) if value.ty() == ty => Some(value.clone()),
        (Prim::Convert, [value]) if value.ty() == Type::Unknown => match value.node() {
            Node::Prim(Prim::Global, key) => Some(Expr::global(key[0].clone(), ty)),
            Node::Prim(Prim::Convert, inner) if inner[0].ty() == ty => Some(inner[0].clone()),
            _ => None,
        },
        (Prim::Key, [value, _]) if ![Type::Text, Type::Unknown].contains(&value.ty()) => Some(value.clone()),
        (Prim::ToText, [value]) if value.ty() == Type::Text => Some(value.clone()),
        (Prim::ConcatLists, [empty, other]) if empty.as_prim(Prim::MakeList).is_some_and(<[Expr]>::is_empty) => {
            Some(other.clone())
        }
        (Prim::Join, [empty, _]) if empty.as_prim(Prim::MakeList).is_some_and(<[Expr]>::is_empty) => {
            Some(Expr::text(""))
        }
        (Prim::Size, [list]) if list.pure() => Some(Expr::int(list.as_prim(Prim::MakeList)?.len().try_into().ok()?)),
        (Prim::Item, [list, index]) if list.pure() => {
            list.as_prim(Prim::MakeList)?.get(usize::try_from(index.as_int()?).ok()?).cloned()
        }
        (Prim::Concat, []) => Some(Expr::text("")),
        (Prim::Concat, [only]) => Some(only.clone()),
        _ => None,
    }
}

fn choice(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Expr> {
    if then == otherwise && condition.pure() {
        return Some(if then.nullable() { then.clone() } else { otherwise.clone() });
    }
    // A truth value that is only changed in some rows stays a choice, in which a target can see the value carried on.
    let two_valued = !condition.nullable() && !may_stay(then) && !may_stay(otherwise);
    match (then.as_bool(), otherwise.as_bool()) {
        (Some(true), _) if two_valued => return Some(condition.clone().or(otherwise.clone())),
        (Some(false), _) if two_valued => return Some(condition.clone().negated().and(otherwise.clone())),
        (_, Some(false)) if two_valued => return Some(condition.clone().and(then.clone())),
        _ => {}
    }
    let (subject, absent, present) = match condition.as_prim(Prim::Not) {
        Some([inner]) => (inner.as_prim(Prim::IsNull)?, otherwise, then),
        _ => (condition.as_prim(Prim::IsNull)?, then, otherwise),
    };
    let subject = subject.first().filter(|subject| subject.pure() && subject.nullable())?;
    if present == subject {
        return Some(subject.clone().or_else(absent.clone()));
    }
    // `x == null ? null : f(x)` is `f(x)` when `f` passes null on.
    (absent.is_null_constant() && present.pure() && passes_null(present, subject)).then(|| forget(present, subject))
}

fn may_stay(expr: &Expr) -> bool {
    let in_a_branch = expr.as_prim(Prim::If).is_some_and(|parts| parts[1..].iter().any(may_stay));
    expr.ty() == Type::Bool && expr.nullable() && (expr.as_column().is_some() || in_a_branch)
}

fn passes_null(expr: &Expr, subject: &Expr) -> bool {
    expr == subject
        || matches!(expr.node(), Node::Prim(prim, parts) if prim.is_strict() && parts.iter().any(|part| passes_null(part, subject)))
}

/// Undoes [`assuming`]: `subject` may be null again.
fn forget(expr: &Expr, subject: &Expr) -> Expr {
    match expr.node() {
        _ if expr == subject => subject.clone(),
        Node::Prim(prim, parts) => apply(*prim, parts.iter().map(|part| forget(part, subject)).collect(), expr.ty()),
        _ => expr.clone(),
    }
}

fn comparison_of(comparison: Comparison, left: &Expr, right: &Expr) -> Option<Expr> {
    match (left.node(), right.value(), comparison) {
        (Node::Prim(Prim::CompareText, sides), Some(Value::Int(0)), _) => {
            Some(sides[0].clone().compare(comparison, sides[1].clone()))
        }
        (Node::Prim(Prim::Order, sides), Some(Value::Int(0)), _) if !sides[0].ty().is_float() => {
            Some(sides[0].clone().compare(comparison, sides[1].clone()))
        }
        (Node::Prim(Prim::Length, text), Some(Value::Int(0)), Comparison::Eq | Comparison::Ne | Comparison::Gt) => {
            let comparison = if comparison == Comparison::Eq { comparison } else { Comparison::Ne };
            Some(text[0].clone().compare(comparison, Expr::text("")))
        }
        (_, Some(Value::Bool(value)), Comparison::Eq | Comparison::Ne) => {
            Some(if *value == (comparison == Comparison::Eq) { left.clone() } else { left.clone().negated() })
        }
        _ => None,
    }
}

fn wrapped(value: i64, ty: Type) -> Option<Value> {
    let unused = 64 - ty.bits()?;
    Some(Value::Int(value << unused >> unused))
}

/// Works out a primitive whose arguments are all constants, where that is simple to do exactly.
fn constant(prim: Prim, arguments: &[Expr], ty: Type) -> Option<Expr> {
    use Value::{Bool, Float, Int, Text};
    if prim.is_strict() && arguments.iter().any(Expr::is_null_constant) && arguments.iter().all(Expr::pure) {
        return Some(Expr::null(ty));
    }
    let values: Vec<&Value> = arguments.iter().map(Expr::value).collect::<Option<_>>()?;
    let text = |text: String| Text(text.into());
    let float = |value: f64| Float(if ty == Type::Float32 { f64::from(value as f32) } else { value });
    let value = match (prim, values.as_slice()) {
        (Prim::Not, [Bool(value)]) => Bool(!value),
        (Prim::Compare(test), [Int(left), Int(right)]) => Bool(test.holds(left.cmp(right))),
        (Prim::Compare(test), [Text(left), Text(right)]) if arguments[0].ty() == Type::Text => {
            Bool(test.holds(left.encode_utf16().cmp(right.encode_utf16())))
        }
        (Prim::Arith(operator), [Int(left), Int(right)]) => {
            let exact = match operator {
                Arith::Add => left.wrapping_add(*right),
                Arith::Subtract => left.wrapping_sub(*right),
                Arith::Multiply => left.wrapping_mul(*right),
                Arith::Divide => left.checked_div(*right)?,
                Arith::Remainder => left.checked_rem(*right)?,
            };
            wrapped(exact, ty)?
        }
        (Prim::Arith(Arith::Multiply), [Float(left), Float(right)]) => float(left * right),
        (Prim::Convert, [Int(value)]) if ty == Type::Float32 => Float(f64::from(*value as f32)),
        (Prim::Convert, [Int(value)]) if ty == Type::Float64 => Float(*value as f64),
        (Prim::Convert, [Int(value)]) if ty == Type::BigDecimal => text(value.to_string()),
        (Prim::Convert, [Int(value)]) => wrapped(*value, ty)?,
        (Prim::Convert, [Float(value)]) if ty.is_float() => float(*value),
        (Prim::ToText, [Int(value)]) => text(value.to_string()),
        (Prim::ToText, [Float(value)]) if *value == 0.0 || (1e-3..1e7).contains(&value.abs()) => {
            text(if arguments[0].ty() == Type::Float32 { format!("{:?}", *value as f32) } else { format!("{value:?}") })
        }
        (Prim::ShortestText, [Float(value)]) if (1e-6..1e21).contains(&value.abs()) => text(value.to_string()),
        (Prim::ToJson, [Text(value)]) if !value.contains(|letter| letter < ' ') => {
            text(format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")))
        }
        (Prim::ToText, [Bool(value)]) => text(value.to_string()),
        (Prim::Parse, [Text(digits)]) if ty.is_integer() => {
            let parsed = digits.parse().ok()?;
            wrapped(parsed, ty).filter(|value| *value == Int(parsed))?
        }
        (Prim::Parse, [Text(digits)]) if is_plain_number(digits) => match ty {
            Type::Float32 => Float(digits.parse::<f32>().ok()?.into()),
            Type::Float64 => Float(digits.parse().ok()?),
            _ => Text(digits.clone()),
        },
        (Prim::ParseNumber, [Text(digits), Text(mask), Text(point), ..])
            if is_plain_number(digits)
                && mask.chars().all(|letter| "#0,.;-".contains(letter))
                && (&**point == "." || !digits.contains('.')) =>
        {
            match ty {
                Type::Int64 => Int(digits.parse().ok()?),
                Type::Float64 => Float(digits.parse().ok()?),
                _ => Text(digits.clone()),
            }
        }
        (Prim::Key, [Text(value), Bool(false)]) => {
            if value.is_empty() {
                Value::Null
            } else {
                Text(value.clone())
            }
        }
        (Prim::Key, [Text(value), Bool(true)]) if value.is_ascii() && !value.is_empty() => text(value.to_lowercase()),
        (Prim::Length, [Text(value)]) => Int(value.encode_utf16().count() as i64),
        (Prim::Upper, [Text(value)]) => text(value.to_uppercase()),
        (Prim::Lower, [Text(value)]) => text(value.to_lowercase()),
        (Prim::FoldCase, [Text(value)]) if value.is_ascii() => text(value.to_lowercase()),
        (Prim::Trim, [Text(value)]) => text(value.trim_matches(|letter| letter <= ' ').to_owned()),
        (Prim::Replace, [Text(value), Text(old), Text(new)]) => text(value.replace(&**old, new)),
        (Prim::Contains, [Text(value), Text(part)]) => Bool(value.contains(&**part)),
        (Prim::Matches, [Text(value), Text(names)]) if names.chars().all(|c| c.is_ascii_alphabetic() || c == '|') => {
            Bool(names.split('|').any(|name| name == &**value))
        }
        (Prim::CharCode, [Text(value)]) => Int(value.encode_utf16().next()?.into()),
        (Prim::Substring, [Text(value), Int(begin), Int(end)]) if value.is_ascii() => {
            text(value.get(usize::try_from(*begin).ok()?..usize::try_from(*end).ok()?)?.to_owned())
        }
        _ => return None,
    };
    Some(Expr::constant(value, ty))
}

/// Whether the text is a decimal that every reader of numbers takes, and prints back, the same way.
fn is_plain_number(text: &str) -> bool {
    let text =
        text.strip_prefix('-').filter(|rest| rest.contains(|digit| ('1'..='9').contains(&digit))).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    digits(whole) && digits(fraction) && (whole == "0" || !whole.starts_with('0'))
}

#[cfg(test)]
mod tests {
    use crate::{Arith, Comparison, Expr, Ids, Prim, Type};

    fn nullable(name: &str, ty: Type) -> Expr {
        Ids::after(name.len() as u32).column(name, ty, true).expr()
    }

    #[test]
    fn a_chain_of_steps_needs_one_require() {
        let origin = "map.code".into();
        let trimmed = nullable("s", Type::Text).required(&origin).apply(Prim::Trim, Type::Text);
        let parsed = trimmed.apply(Prim::Parse, Type::Int32).required(&origin);
        assert_eq!(parsed.arith(Arith::Add, Expr::int(1)).to_string(), "require(add(parse(trim(s#1)), 1))");
    }

    #[test]
    fn a_null_that_is_a_value_does_not_become_a_failure() {
        let sum = nullable("a", Type::Int32).required(&"x".into()).arith(Arith::Add, nullable("bb", Type::Int32));
        assert_eq!(sum.to_string(), "add(require(a#1), bb#2)");
    }

    #[test]
    fn a_null_guard_removes_the_require_behind_it() {
        let amount = nullable("n", Type::Int32);
        let positive = amount.clone().required(&"x".into()).compare(Comparison::Gt, Expr::int(0));
        assert!(positive.fallible());
        assert!(!amount.is_null().negated().and(positive).fallible());
    }

    #[test]
    fn a_failure_is_not_folded_away() {
        assert!(nullable("n", Type::Int32).required(&"x".into()).is_null().fallible());
    }
}
