//! Ruff's layout. Formatting is most of the cost of a conversion, so Ruff is not shown what it would leave as it is:
//! runs of comments and short statements, and short items of a bracket that must take a line for each.

use std::fmt::Write as _;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::LINE_LENGTH;

const WIDTH: usize = LINE_LENGTH as usize;
/// Followed by a number, it stands for lines that were set aside.
const MARK: &str = "_set_aside_";

/// Lays the source out as `ruff format` does, which also shows that it parses.
pub fn formatted(source: &str) -> Result<String, String> {
    if memmem::find(source.as_bytes(), MARK.as_bytes()).is_some() {
        return by_ruff(source);
    }
    let outline = Outline::of(source);
    outline.restored(&by_ruff(&outline.text)?).map_or_else(|| by_ruff(source), Ok)
}

fn by_ruff(source: &str) -> Result<String, String> {
    let width = LINE_LENGTH.try_into().map_err(|_| "the line length is out of range")?;
    let options = ruff_python_formatter::PyFormatOptions::default().with_line_width(width);
    match ruff_python_formatter::format_module_source(source, options) {
        Ok(printed) => Ok(printed.into_code()),
        Err(error) => Err(format!("the generated Python is not valid: {error}")),
    }
}

/// Whether Ruff would leave the code as it is, on a line of its own. It respells quotes, powers and slices.
fn is_settled(code: &str, indent: usize) -> bool {
    static RESPELT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^ -~]|\\|\*\*|,\)|"""|\[.*:"#));
    indent + code.len() < WIDTH && !RESPELT.is_match(code.as_bytes())
}

/// The same for a line. It must be a simple statement without outer parentheses, and no import.
fn is_settled_statement(line: &str) -> bool {
    static OTHER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^ *([@("]|$|from |import |(return|assert) \()|= \(|#|:$"#));
    is_settled(line, 0) && !OTHER.is_match(line.as_bytes())
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

/// Source in which marks stand for runs of lines.
#[derive(Default)]
struct Outline<'a> {
    text: String,
    /// Each with what ends its lines.
    runs: Vec<(Vec<&'a str>, &'static str)>,
}

impl<'a> Outline<'a> {
    fn of(source: &'a str) -> Outline<'a> {
        let (mut outline, mut lines, mut in_docstring) = (Outline::default(), source.lines().peekable(), false);
        let indent_of = |line: &str| line.bytes().take_while(|byte| *byte == b' ').count();
        while let Some(line) = lines.next() {
            let indent = indent_of(line);
            let is_comment = line[indent..].starts_with('#');
            if !in_docstring && (is_comment || is_settled_statement(line)) {
                let goes_on = |next: &&str| {
                    indent_of(next) == indent
                        && if is_comment { next[indent..].starts_with('#') } else { is_settled_statement(next) }
                };
                let run = [line].into_iter().chain(std::iter::from_fn(|| lines.next_if(goes_on)));
                outline.text.extend([&line[..indent], if is_comment { "# " } else { "" }]);
                outline.mark(run.map(str::trim).collect(), "\n");
            } else if in_docstring || line.contains("\"\"\"") {
                in_docstring ^= line.matches("\"\"\"").count() % 2 == 1;
                outline.text += line;
            } else if line[indent..].starts_with("def ") {
                outline.text += line;
            } else {
                outline.code(line, indent);
            }
            outline.text.push('\n');
        }
        outline
    }

    fn mark(&mut self, run: Vec<&'a str>, end: &'static str) {
        _ = write!(self.text, "{MARK}{}", self.runs.len());
        self.runs.push((run, end));
    }

    /// Adds code that will start at about this indent.
    fn code(&mut self, mut code: &'a str, indent: usize) {
        while let Some((open, items, close)) = Some(code).filter(|code| code.len() > WIDTH).and_then(first_bracket) {
            self.text += &code[..=open];
            let inside = &code[open + 1..close];
            // A chain of calls may get parentheses, and so one more level.
            let inner = indent + if close + 1 == code.len() && !code.starts_with('.') { 4 } else { 8 };
            // Commas also part the names of a lambda or a loop.
            let is_listing = || !items.iter().any(|item| item.starts_with("lambda ") || item.contains(" for "));
            if items.len() > 1 && inside.len() > WIDTH && inside.chars().count() > WIDTH && is_listing() {
                // A tuple of one mark would stay on its line.
                let is_tuple =
                    code[open..].starts_with('(') && !code[..open].ends_with(|end: char| end.is_alphanumeric());
                for items in <[_; 2]>::from(items.split_at(usize::from(is_tuple))) {
                    self.items(items, code[open..].starts_with('{'), inner);
                }
            } else {
                self.code(inside, inner);
            }
            self.text += &code[close..=close];
            code = &code[close + 1..];
        }
        self.text += code;
    }

    /// The last comma makes Ruff give each its line.
    fn items(&mut self, items: &[&'a str], in_braces: bool, indent: usize) {
        let judged: Vec<(&str, bool)> = items.iter().map(|item| (*item, is_settled(item, indent))).collect();
        for run in judged.chunk_by(|left, right| left.1 && right.1) {
            let (first, is_settled) = run[0];
            if is_settled {
                self.mark(run.iter().map(|(item, _)| *item).collect(), ",\n");
                let is_named =
                    first.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_').starts_with('=');
                self.text += if is_named {
                    "=0"
                } else if in_braces && first.contains("\": ") {
                    ": 0"
                } else {
                    ""
                };
            } else {
                self.code(first, indent);
            }
            self.text += ", ";
        }
    }

    /// `None` if a run turns out to stand too far to the right.
    fn restored(&self, formatted: &str) -> Option<String> {
        let (mut text, mut done) = (String::with_capacity(4 * formatted.len()), 0);
        for (at, (run, end)) in memmem::find_iter(formatted.as_bytes(), MARK).zip(&self.runs) {
            let start = formatted[..at].rfind('\n').map_or(0, |before| before + 1);
            let indent = &formatted[start..at];
            let indent = indent.strip_suffix("# ").unwrap_or(indent);
            let fits = |one: &&str| *end == "\n" || indent.len() + one.len() < WIDTH;
            if !indent.trim().is_empty() || !run.iter().all(fits) {
                return None;
            }
            text += &formatted[done..start];
            run.iter().for_each(|one| text.extend([indent, one, end]));
            done = at + formatted[at..].find('\n')? + 1;
        }
        Some(text + &formatted[done..])
    }
}

/// Where the first bracket opens, its items, and where it closes.
fn first_bracket(code: &str) -> Option<(usize, Vec<&str>, usize)> {
    let (mut bytes, mut depth, mut open, mut start, mut items) = (code.bytes().enumerate(), 0, 0, 0, Vec::new());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'#' | b'\'' => return None,
            b'"' => loop {
                match bytes.next()?.1 {
                    b'"' => break,
                    b'\\' => _ = bytes.next(),
                    _ => {}
                }
            },
            b'(' | b'[' | b'{' => {
                if depth == 0 {
                    (open, start) = (at, at + 1);
                }
                depth += 1;
            }
            b',' | b')' | b']' | b'}' if depth == 1 => {
                items.extend(Some(code[start..at].trim()).filter(|item| !item.is_empty()));
                start = at + 1;
                if byte != b',' {
                    return Some((open, items, at));
                }
            }
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_what_ruff_gives() {
        let many = |item: &str| (0..30).map(|n| item.replace('N', &n.to_string())).collect::<Vec<_>>().join(", ");
        let long = format!("f({})", many("\"a, (b\""));
        let source = format!(
            "A = [{}, {long}, ({}), \"\\\"\"]\ndef f(rows):\n    \"\"\"x\n    # y\n    \"\"\"\n    # one\n    # \n    \
             return rows.select(1, {}).filter({{{}}}).map(lambda a, b: {long})\n",
            many("Field(\"cN\", N)"),
            many("name_N"),
            many("kN=N"),
            many("\"kN\": N"),
        );
        let outline = Outline::of(&source);
        assert!(outline.text.len() < source.len() / 3, "{}", outline.text);
        assert_eq!(by_ruff(&outline.text).ok().and_then(|text| outline.restored(&text)), by_ruff(&source).ok());
    }
}
