//! The syntax of OpenFormula, as libformula reads it.

use crate::Result;

#[derive(Debug, PartialEq)]
pub enum Formula {
    /// As it is written.
    Number(String),
    Text(String),
    Field(String),
    /// An operator is a call too. Names are in upper case.
    Call(String, Vec<Formula>),
}

/// From the loosest to the tightest. A sign binds tighter still: `-2^2` is 4.
const LEVELS: [&[&str]; 5] = [&["<=", ">=", "<>", "=", "<", ">"], &["&"], &["+", "-"], &["*", "/"], &["^"]];
const DEEPEST: usize = 150;

pub fn parse(text: &str) -> Result<Formula> {
    let mut parser = Parser { rest: text, depth: 0 };
    parser.eat("=");
    let formula = parser.level(0).filter(|_| parser.rest.trim().is_empty());
    formula.ok_or_else(|| {
        let place = text[..text.len() - parser.rest.len()].chars().count() + 1;
        super::invalid(format_args!("it cannot be read at character {place}"))
    })
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (run, rest) = self.rest.split_at(self.rest.find(|letter| !belongs(letter)).unwrap_or(self.rest.len()));
        self.rest = rest;
        run
    }

    fn level(&mut self, level: usize) -> Option<Formula> {
        let Some(operators) = LEVELS.get(level) else {
            let operand = self.operand()?;
            let hundred = Formula::Number("100".into());
            return Some(if self.eat("%") { Formula::Call("/".into(), vec![operand, hundred]) } else { operand });
        };
        let (mut left, depth) = (self.level(level + 1)?, self.depth);
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            self.depth += 1;
            left = Formula::Call((*operator).into(), vec![left, self.level(level + 1)?]);
        }
        self.depth = depth;
        Some(left)
    }

    fn operand(&mut self) -> Option<Formula> {
        self.depth += 1;
        let operand = if self.depth > DEEPEST { None } else { self.nested() };
        self.depth -= 1;
        operand
    }

    fn nested(&mut self) -> Option<Formula> {
        if self.eat("-") {
            return Some(match self.operand()? {
                Formula::Number(digits) if !digits.starts_with('-') => Formula::Number(format!("-{digits}")),
                other => Formula::Call("*".into(), vec![Formula::Number("-1".into()), other]),
            });
        }
        if self.eat("+") {
            return self.operand();
        }
        if self.eat("(") {
            return self.level(0).filter(|_| self.eat(")"));
        }
        if self.eat("\"") {
            return self.quoted().map(Formula::Text);
        }
        if self.eat("[") {
            let name = if self.rest.starts_with('"') && self.eat("\"") {
                self.quoted()?
            } else {
                self.run(|letter| letter != ']').into()
            };
            return self.eat("]").then_some(Formula::Field(name));
        }
        self.rest = self.rest.trim_start();
        let word = self.run(|letter| letter.is_alphanumeric() || "._".contains(letter));
        if word.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') {
            return word.parse::<f64>().is_ok().then(|| Formula::Number(word.into()));
        }
        let mut arguments = Vec::new();
        (!word.is_empty() && self.eat("(")).then_some(())?;
        while !self.eat(")") {
            (arguments.is_empty() || self.eat(";")).then_some(())?;
            arguments.push(self.level(0)?);
        }
        Some(Formula::Call(word.to_uppercase(), arguments))
    }

    /// After the opening quote. Two quotes stand for one.
    fn quoted(&mut self) -> Option<String> {
        let mut text = String::new();
        loop {
            text.push_str(self.run(|letter| letter != '"'));
            self.rest = self.rest.strip_prefix('"')?;
            let Some(rest) = self.rest.strip_prefix('"') else { return Some(text) };
            self.rest = rest;
            text.push('"');
        }
    }
}
