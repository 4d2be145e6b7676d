//! The transformation language: ports, literals, operators, `IIF` and `ISNULL`.

use decant_ir::{Arith, Comparison, Expr, Function, Name, Type};
use decant_source::Redactor;
use decant_source::canvas::unsupported;

use crate::Result;
use crate::ports::{JOINED, number};

/// From the loosest binding to the tightest. `NOT` binds tighter than all.
const LEVELS: [&[&str]; 7] =
    [&["OR"], &["AND"], &["=", "<>", "!=", "^="], &["<=", ">=", "<", ">"], &["||"], &["+", "-"], &["*", "/"]];

/// A deeper or larger expression is refused, so that no later stage can run out of stack or time.
const DEEPEST: usize = 100;
const LARGEST: u32 = 2000;

/// The value in this type. There are no truth values: true is 1, and any number but 0 is true.
pub fn coerced(value: Expr, ty: Type) -> Result<Expr> {
    Ok(match (value.ty(), ty) {
        (from, to) if from == to => value,
        _ if value.is_null_constant() => Expr::null(ty),
        (Type::Float64, Type::Bool) => value.compare(Comparison::Ne, number(0.0)),
        (Type::Bool, Type::Float64) => {
            Expr::choose(value.clone(), number(1.0), Expr::choose(value.negated(), number(0.0), Expr::null(ty)))
        }
        _ => return Err(unsupported("a conversion between text, numbers and dates")),
    })
}

/// What a variable port starts with, and what `IIF` gives without a third argument.
pub fn initial(ty: Type) -> Expr {
    if ty == Type::Text { Expr::text("") } else { number(0.0) }
}

/// Both as text if either is, else as numbers.
fn alike(left: Expr, right: Expr) -> Result<(Expr, Expr)> {
    let ty = if [left.ty(), right.ty()].contains(&Type::Text) { Type::Text } else { Type::Float64 };
    Ok((coerced(left, ty)?, coerced(right, ty)?))
}

fn tokens(mut code: &str) -> Result<Vec<&str>> {
    let mut tokens = Vec::new();
    let is_word = |letter: char| letter.is_alphanumeric() || "_.$#@".contains(letter);
    while let Some(first) = code.chars().next() {
        let is_comment = code.starts_with("--") || code.starts_with("//");
        let length = match first {
            _ if is_comment => code.find(['\r', '\n']).unwrap_or(code.len()),
            '\'' => code[1..].find('\'').ok_or_else(|| unsupported("a text without its closing quote"))? + 2,
            _ if is_word(first) => code.find(|letter| !is_word(letter)).unwrap_or(code.len()),
            _ if ["<>", "!=", "^=", "<=", ">=", "||"].iter().any(|pair| code.starts_with(pair)) => 2,
            _ => first.len_utf8(),
        };
        tokens.extend((!is_comment && !first.is_whitespace()).then(|| &code[..length]));
        code = &code[length..];
    }
    Ok(tokens)
}

pub struct Scope<'a> {
    pub ports: &'a [(&'a str, Expr)],
    pub redactor: &'a Redactor,
    pub origin: Name,
}

struct Parser<'a> {
    scope: &'a Scope<'a>,
    tokens: std::iter::Peekable<std::vec::IntoIter<&'a str>>,
    depth: usize,
}

pub fn compile(code: &str, scope: &Scope<'_>) -> Result<Expr> {
    let mut parser = Parser { scope, tokens: tokens(code)?.into_iter().peekable(), depth: 0 };
    let value = parser.binary(0)?;
    parser.tokens.next().map_or(Ok(value), |token| Err(unexpected(token)))
}

fn unexpected(token: &str) -> decant_ir::Gap {
    unsupported(format_args!("`{}` in an expression", if token.starts_with('\'') { "'...'" } else { token }))
}

impl Parser<'_> {
    fn take(&mut self, any_of: &[&'static str]) -> Option<&'static str> {
        any_of.iter().copied().find(|wanted| self.tokens.next_if(|token| token.eq_ignore_ascii_case(wanted)).is_some())
    }

    fn binary(&mut self, level: usize) -> Result<Expr> {
        let Some(operators) = LEVELS.get(level) else { return self.nested() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let right = self.binary(level + 1)?;
            left = Some(self.apply(operator, left, right)?)
                .filter(|value| value.size() < LARGEST)
                .ok_or_else(|| unsupported("a very long expression"))?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: Expr, right: Expr) -> Result<Expr> {
        let both = |ty| Ok([coerced(left.clone(), ty)?, coerced(right.clone(), ty)?]);
        let arithmetic = |operator| both(Type::Float64).map(|[left, right]| left.arith(operator, right));
        match operator {
            "OR" => both(Type::Bool).map(|[left, right]| left.or(right)),
            "AND" => both(Type::Bool).map(|[left, right]| left.and(right)),
            "||" => Ok(Function::call(&JOINED, both(Type::Text)?.into(), &self.scope.origin)),
            "+" => arithmetic(Arith::Add),
            "-" => arithmetic(Arith::Subtract),
            "*" => arithmetic(Arith::Multiply),
            "/" if !right.reads_columns() => Err(unsupported("a division by a constant")),
            "/" => {
                let by_zero = coerced(right.clone(), Type::Float64)?.compare(Comparison::Eq, number(0.0));
                let failure = Expr::null(Type::Float64).required(&self.scope.origin);
                Ok(Expr::choose(by_zero, failure, arithmetic(Arith::Divide)?))
            }
            _ => {
                let equality = if operator == "=" { Comparison::Eq } else { Comparison::Ne };
                let (left, right) = alike(left, right)?;
                Ok(left.compare(Comparison::from_symbol(operator).unwrap_or(equality), right))
            }
        }
    }

    fn nested(&mut self) -> Result<Expr> {
        self.depth += 1;
        let value = if self.depth < DEEPEST { self.operand() } else { Err(unsupported("a very deep expression")) };
        self.depth -= 1;
        value
    }

    /// The expressions up to the closing parenthesis.
    fn list(&mut self) -> Result<Vec<Expr>> {
        let mut values = vec![self.binary(0)?];
        while self.take(&[","]).is_some() {
            values.push(self.binary(0)?);
        }
        self.take(&[")"]).map(|_| values).ok_or_else(|| unexpected(self.tokens.next().unwrap_or("(")))
    }

    fn operand(&mut self) -> Result<Expr> {
        let token = self.tokens.next().ok_or_else(|| unsupported("an incomplete expression"))?;
        let word = token.to_uppercase();
        let port = self.scope.ports.iter().find(|(name, _)| name.to_uppercase() == word);
        Ok(match word.as_str() {
            "NOT" => coerced(self.nested()?, Type::Bool)?.negated(),
            "-" => number(0.0).arith(Arith::Subtract, coerced(self.nested()?, Type::Float64)?),
            "(" => <[Expr; 1]>::try_from(self.list()?).map(|[only]| only).map_err(|_| unexpected(","))?,
            "NULL" => Expr::null(Type::Unknown),
            "TRUE" | "FALSE" => Expr::bool(word == "TRUE"),
            "IIF" | "ISNULL" if self.take(&["("]).is_some() => match (word.as_str(), self.list()?.as_slice()) {
                ("ISNULL", [value]) => value.clone().is_null(),
                ("IIF", [condition, then, rest @ ..]) if rest.len() < 2 => {
                    let otherwise = rest.first().cloned().unwrap_or_else(|| initial(then.ty()));
                    let (then, otherwise) = alike(then.clone(), otherwise)?;
                    Expr::choose(coerced(condition.clone(), Type::Bool)?, then, otherwise)
                }
                _ => return Err(unexpected(token)),
            },
            _ if token.starts_with('\'') => self.scope.redactor.value(&token[1..token.len() - 1]),
            _ if token.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
                number(token.parse().map_err(|_| unexpected(token))?)
            }
            _ => port.ok_or_else(|| unexpected(token))?.1.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(code: &str) -> String {
        let ports = [("x", decant_ir::Ids::default().column("x", Type::Float64, true).expr())];
        let scope = Scope { ports: &ports, redactor: &Redactor::default(), origin: "port".into() };
        compile(code, &scope).map_or_else(|gap| gap.message, |value| value.to_string())
    }

    #[test]
    fn a_number_is_a_condition_and_a_comment_ends_with_its_line() {
        assert_eq!(compiled("iif(X, -- a 'note\n 1 + x * 2)"), "if(ne(x#0, 0.0), add(1.0, multiply(x#0, 2.0)), 0.0)");
    }

    #[test]
    fn what_is_unknown_is_refused_by_name() {
        assert_eq!(compiled("LPAD(x, 2)"), "It uses `LPAD` in an expression, which is not converted.");
        assert!(compiled(&"(".repeat(9999)).contains("very deep"));
    }
}
