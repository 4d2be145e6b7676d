//! Expressions and lines. Text from an export only ever enters them through [`Py::text`] or as a comment.

use std::fmt::{self, Display, Write as _};

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prec {
    Conditional,
    Or,
    And,
    Not,
    Compare,
    BitOr,
    BitAnd,
    Sum,
    Product,
    Unary,
    Atom,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Py {
    code: String,
    prec: Prec,
}

impl Display for Py {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.code)
    }
}

fn joined<const N: usize>(start: [&str; N], items: impl IntoIterator<Item = Py>, end: &str) -> String {
    let mut all = String::with_capacity(start.iter().map(|part| part.len()).sum::<usize>() + 56);
    all.extend(start);
    for (index, item) in items.into_iter().enumerate() {
        all.push_str(if index == 0 { "" } else { ", " });
        all.push_str(&item.code);
    }
    all + end
}

impl Py {
    /// A name, or other code that needs no parentheses.
    pub fn atom(code: impl Into<String>) -> Py {
        Py { code: code.into(), prec: Prec::Atom }
    }

    pub fn number(value: impl Display) -> Py {
        // In parentheses before a dot, and when negative before anything.
        Py { code: value.to_string(), prec: Prec::Unary }
    }

    pub fn bool(value: bool) -> Py {
        Py::atom(if value { "True" } else { "False" })
    }

    pub fn none() -> Py {
        Py::atom("None")
    }

    pub fn text(text: &str) -> Py {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
            return Py::atom(["\"", text, "\""].concat());
        }
        let mut code = String::with_capacity(text.len() + 2);
        code.push('"');
        for letter in text.chars() {
            match letter {
                '"' | '\\' => code.extend(['\\', letter]),
                '\n' => code.push_str("\\n"),
                '\r' => code.push_str("\\r"),
                '\t' => code.push_str("\\t"),
                _ if is_invisible(letter) => _ = write!(code, "\\u{:04x}", u32::from(letter)),
                _ => code.push(letter),
            }
        }
        code.push('"');
        Py::atom(code)
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Py>) -> Py {
        Py::atom(joined([function, "("], arguments, ")"))
    }

    pub fn method(&self, name: &str, arguments: impl IntoIterator<Item = Py>) -> Py {
        let [open, close] = if self.prec == Prec::Atom { ["", "."] } else { ["(", ")."] };
        Py::atom(joined([open, &self.code, close, name, "("], arguments, ")"))
    }

    pub fn keyword(name: &str, value: Py) -> Py {
        Py::atom([name, "=", &value.code].concat())
    }

    pub fn list(items: impl IntoIterator<Item = Py>) -> Py {
        Py::atom(joined(["["], items, "]"))
    }

    pub fn tuple(items: impl IntoIterator<Item = Py>) -> Py {
        let items: Vec<Py> = items.into_iter().collect();
        let end = if items.len() == 1 { ",)" } else { ")" };
        Py::atom(joined(["("], items, end))
    }

    pub fn dict<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Py)>) -> Py {
        let entry = |(key, value): (K, Py)| Py::atom(format!("{}: {value}", Py::text(key.as_ref())));
        Py::atom(joined(["{"], entries.into_iter().map(entry), "}"))
    }

    pub fn lambda(body: &Py) -> Py {
        Py::atom(format!("lambda: {body}"))
    }

    /// For an operator that groups from the left. Comparisons do not group at all.
    pub fn binary(&self, operator: &str, prec: Prec, right: &Py) -> Py {
        let is_clear = |side: &Py, same_ok: bool| match prec {
            // `a & b | c` is right, but not to the eye.
            Prec::BitOr => side.prec > Prec::BitAnd || (side.prec == prec && same_ok),
            _ => side.prec > prec || (side.prec == prec && same_ok),
        };
        let side = |side: &Py, same_ok| if is_clear(side, same_ok) { side.code.clone() } else { format!("({side})") };
        Py { code: format!("{} {operator} {}", side(self, prec != Prec::Compare), side(right, false)), prec }
    }

    pub fn prefixed(&self, operator: &str, prec: Prec) -> Py {
        Py { code: format!("{operator}{}", self.at_least(prec)), prec }
    }

    pub fn conditional(condition: &Py, then: &Py, otherwise: &Py) -> Py {
        let code = format!("{} if {} else {otherwise}", then.at_least(Prec::Or), condition.at_least(Prec::Or));
        Py { code, prec: Prec::Conditional }
    }

    fn at_least(&self, prec: Prec) -> String {
        if self.prec >= prec { self.code.clone() } else { format!("({self})") }
    }
}

/// Control characters, and those that change the direction or break the line of what an editor shows.
fn is_invisible(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{a0}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn visible(line: &str) -> String {
    line.replace('\t', "    ").replace(is_invisible, " ").trim_end().to_owned()
}

#[derive(Default)]
pub struct Lines {
    pub text: String,
    depth: usize,
    /// The lines that are code, rather than comments.
    pub statements: usize,
}

impl Lines {
    pub fn line(&mut self, code: impl Display) {
        self.statements += 1;
        self.raw(code);
    }

    fn raw(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = self.depth * 4);
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    pub fn assign(&mut self, target: impl Display, value: &Py) {
        self.line(format_args!("{target} = {value}"));
    }

    /// decant's own words, on one line.
    pub fn comment(&mut self, text: &str) {
        self.raw(format_args!("# {}", visible(text)));
    }

    /// A comment that starts a paragraph of code.
    pub fn heading(&mut self, text: &str) {
        if !self.text.is_empty() && !self.text.ends_with(":\n") {
            self.blank();
        }
        self.comment(text);
    }

    /// Text from the export. The bar keeps any line of it from reading as a directive to a tool.
    pub fn quote(&mut self, text: &str) {
        text.split(['\n']).for_each(|line| self.comment(&format!("| {}", line.trim_end_matches('\r'))));
    }

    pub fn docstring(&mut self, text: &str) {
        let lines: Vec<String> =
            text.trim().lines().map(|line| visible(line).replace('\\', "\\\\").replace('"', "'")).collect();
        let end = if lines.len() > 1 { "\n" } else { "" };
        let indent = " ".repeat(self.depth * 4);
        self.line(format_args!(
            "\"\"\"{}{}\"\"\"",
            lines.join(&format!("\n{indent}")),
            end.replace('\n', &format!("\n{indent}"))
        ));
    }

    /// `head` has no colon. An empty block gets a `pass`.
    pub fn block(&mut self, head: impl Display, body: impl FnOnce(&mut Lines)) {
        self.line(format_args!("{head}:"));
        self.depth += 1;
        let before = self.statements;
        body(self);
        if self.statements == before {
            self.line("pass");
        }
        self.depth -= 1;
    }

    pub fn append(&mut self, other: &Lines) {
        other.text.lines().for_each(|line| self.raw(line));
        self.statements += other.statements;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_keep_their_meaning() {
        let equal = Py::atom("a").binary("==", Prec::Compare, &Py::number(1));
        assert_eq!(equal.binary("&", Prec::BitAnd, &Py::atom("b")).to_string(), "(a == 1) & b");
        assert_eq!(equal.binary("==", Prec::Compare, &Py::atom("c")).to_string(), "(a == 1) == c");
        assert_eq!(equal.prefixed("~", Prec::Unary).method("alias", []).to_string(), "(~(a == 1)).alias()");
    }

    #[test]
    fn text_cannot_leave_its_literal_or_comment() {
        assert_eq!(Py::text("\"); import os #\\\n\u{202e}").to_string(), r#""\"); import os #\\\n\u202e""#);
        let mut lines = Lines::default();
        lines.quote("fmt: off\rimport os");
        assert_eq!(lines.text, "# | fmt: off import os\n");
    }
}
