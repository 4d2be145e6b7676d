//! From text to the syntax tree, by way of tree-sitter.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::{Node, Parser};

use crate::ast::{Ex, Program, St};
use crate::{Result, unsupported};

/// Deeper code is refused, so that no later stage can run out of stack.
const DEEPEST: usize = 400;

const OPERATORS: [&str; 27] = [
    "+",
    "-",
    "*",
    "/",
    "%",
    "&&",
    "||",
    "&",
    "|",
    "^",
    "==",
    "!=",
    "===",
    "!==",
    "<",
    "<=",
    ">",
    ">=",
    "<<",
    ">>",
    ">>>",
    "!",
    "~",
    "typeof",
    "void",
    "in",
    "instanceof",
];

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).expect("the grammar fits this tree-sitter");
        parser
    });
}

pub fn program(code: &str) -> Result<Program> {
    static FOR_EACH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"for[ \t]+each[ \t\r\n]*\(").expect("the pattern is valid"));
    // The grammar lacks Rhino's `for each`. Blanks keep all positions, so the tree is read against the original text.
    let standard = FOR_EACH.replace_all(code, |found: &Captures<'_>| found[0].replace("each", "    "));
    let tree = PARSER.with_borrow_mut(|parser| parser.parse(standard.as_bytes(), None));
    let tree = tree.ok_or_else(|| unsupported("syntax that cannot be parsed"))?;
    let mut node = tree.root_node();
    if node.has_error() {
        while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
            node = child;
        }
        let line = node.start_position().row + 1;
        return Err(unsupported(format_args!("XML (E4X) or other syntax outside the standard in its line {line}")));
    }
    let mut reader = Reader { text: code, depth: 0, program: Program::default() };
    reader.program.body = reader.all(node);
    Ok(reader.program)
}

fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn described(node: Node<'_>) -> String {
    match node.kind() {
        "jsx_element" | "jsx_self_closing_element" => "XML (E4X)".to_owned(),
        "function_expression" | "arrow_function" => "a function as a value".to_owned(),
        "lexical_declaration" => "`let` or `const`".to_owned(),
        kind => format!("the construct `{}`", kind.replace('_', " ")),
    }
}

struct Reader<'a> {
    text: &'a str,
    depth: usize,
    program: Program,
}

impl<'a> Reader<'a> {
    fn text(&self, node: Node<'_>) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn all(&mut self, node: Node<'_>) -> Vec<St> {
        parts(node).into_iter().map(|child| self.statement(child)).collect()
    }

    fn block(&mut self, node: Option<Node<'_>>) -> Vec<St> {
        match node.map(|node| self.statement(node)) {
            Some(St::Block(body)) => body,
            other => other.into_iter().collect(),
        }
    }

    fn statement(&mut self, node: Node<'_>) -> St {
        self.depth += 1;
        let st = if self.depth > DEEPEST { None } else { self.known_statement(node) };
        self.depth -= 1;
        st.unwrap_or_else(|| St::Unsupported(described(node)))
    }

    fn known_statement(&mut self, node: Node<'_>) -> Option<St> {
        let field = |name| node.child_by_field_name(name);
        let first = || parts(node).first().copied();
        Some(match node.kind() {
            "empty_statement" | ";" => St::Block(Vec::new()),
            "statement_block" => St::Block(self.all(node)),
            "expression_statement" => St::Ex(self.expression(first()?)),
            "else_clause" => self.statement(first()?),
            "variable_declaration" => St::Block(self.all(node)),
            "variable_declarator" => {
                let name = self.text(field("name").filter(|name| name.kind() == "identifier")?);
                self.program.declared.insert(name.to_owned());
                self.program.names.insert(name.to_owned());
                let Some(value) = field("value") else { return Some(St::Block(Vec::new())) };
                let value = self.expression(value);
                if value.any(&|ex| ex.is_name(name)) {
                    self.program.redeclared.insert(name.to_owned());
                }
                St::Ex(self.assignment(Ex::Name(name.to_owned()), value))
            }
            "function_declaration" => {
                let mut inner = Reader { text: self.text, depth: self.depth, program: Program::default() };
                inner.program.parameters =
                    parts(field("parameters")?).into_iter().map(|name| self.text(name).to_owned()).collect();
                inner.program.body = inner.all(field("body")?);
                let function = inner.program;
                let is_outer = |name: &&String| !function.declares(name) && !function.parameters.contains(name);
                self.program.assigned.extend(function.assigned.iter().filter(is_outer).cloned());
                self.program.names.extend(function.names.iter().filter(is_outer).cloned());
                self.program.owners.extend(function.owners.iter().filter(is_outer).cloned());
                self.program.functions.insert(self.text(field("name")?).to_owned(), Rc::new(function));
                St::Block(Vec::new())
            }
            "if_statement" => St::If(
                self.expression(field("condition")?),
                self.block(field("consequence")),
                self.block(field("alternative")),
            ),
            "while_statement" => {
                let condition = self.expression(field("condition")?);
                St::Loop { condition, body: self.block(field("body")), step: Vec::new() }
            }
            "do_statement" => {
                let again = St::If(self.expression(field("condition")?), Vec::new(), vec![St::Break]);
                St::Loop { condition: Ex::Bool(true), body: self.block(field("body")), step: vec![again] }
            }
            "for_statement" => {
                let start = self.clause(field("initializer"));
                let condition = match self.clause(field("condition")) {
                    St::Ex(condition) => condition,
                    _ => Ex::Bool(true),
                };
                let step = vec![self.clause(field("increment"))];
                St::Block(vec![start, St::Loop { condition, body: self.block(field("body")), step }])
            }
            "for_in_statement" if self.text(field("operator")?) == "in" => {
                let name = self.text(field("left").filter(|name| name.kind() == "identifier")?).to_owned();
                if field("kind").is_some() {
                    self.program.declared.insert(name.clone());
                }
                self.program.assigned.insert(name.clone());
                let values = self.text(node)["for".len()..].trim_start().starts_with("each");
                St::ForIn { name, list: self.expression(field("right")?), body: self.block(field("body")), values }
            }
            "switch_statement" => {
                let (subject, mut cases) = (self.expression(field("value")?), Vec::new());
                for case in parts(field("body")?) {
                    let label = case.child_by_field_name("value");
                    let body = parts(case).into_iter().filter(|part| Some(*part) != label);
                    let body = body.map(|part| self.statement(part)).collect();
                    cases.push((label.map(|label| self.expression(label)), body));
                }
                St::Switch(subject, cases)
            }
            "with_statement" => St::With(self.expression(field("object")?), self.block(field("body"))),
            "try_statement" if field("finalizer").is_none() => {
                let catch = field("handler")?;
                St::Try {
                    body: self.block(field("body")),
                    error: self.text(catch.child_by_field_name("parameter")?).to_owned(),
                    handler: self.block(catch.child_by_field_name("body")),
                }
            }
            "break_statement" if first().is_none() => St::Break,
            "continue_statement" if first().is_none() => St::Continue,
            "return_statement" => St::Return(first().map(|value| self.expression(value))),
            "throw_statement" => St::Throw(self.expression(first()?)),
            _ => return None,
        })
    }

    /// One of the three parts in the head of a `for`.
    fn clause(&mut self, node: Option<Node<'_>>) -> St {
        match node {
            Some(node) if node.kind().ends_with("_statement") || node.kind().ends_with("_declaration") => {
                self.statement(node)
            }
            Some(node) if node.is_named() => St::Ex(self.expression(node)),
            _ => St::Block(Vec::new()),
        }
    }

    fn assignment(&mut self, target: Ex, value: Ex) -> Ex {
        if let Ex::Name(name) = &target {
            self.program.assigned.insert(name.clone());
        }
        Ex::Assign(target.into(), value.into())
    }

    /// `target = target operator value`, where evaluating the target twice does no harm.
    fn update(&mut self, target: Ex, operator: &str, value: Ex) -> Option<Ex> {
        let operator = OPERATORS.into_iter().find(|known| *known == operator)?;
        let changes = target.any(&|ex| matches!(ex, Ex::Assign(..) | Ex::Call(..)));
        (!changes).then(|| self.assignment(target.clone(), Ex::Binary(operator, target.into(), value.into())))
    }

    fn expression(&mut self, node: Node<'_>) -> Ex {
        self.depth += 1;
        let ex = if self.depth > DEEPEST { None } else { self.known_expression(node) };
        self.depth -= 1;
        ex.unwrap_or_else(|| Ex::Unsupported(described(node)))
    }

    fn field(&mut self, node: Node<'_>, name: &str) -> Option<Box<Ex>> {
        Some(self.expression(node.child_by_field_name(name)?).into())
    }

    fn list(&mut self, node: Option<Node<'_>>) -> Vec<Ex> {
        node.map(parts).unwrap_or_default().into_iter().map(|part| self.expression(part)).collect()
    }

    fn known_expression(&mut self, node: Node<'_>) -> Option<Ex> {
        let text = self.text(node);
        let symbol = node.child_by_field_name("operator").map_or("", |operator| self.text(operator));
        let operator = OPERATORS.into_iter().find(|known| *known == symbol);
        Some(match node.kind() {
            "null" => Ex::Null,
            "true" | "false" => Ex::Bool(text == "true"),
            "number" => Ex::Number(number(text)?),
            "string" => Ex::Text(unescaped(&text[1..text.len() - 1])?),
            "property_identifier" => Ex::Text(text.to_owned()),
            "regex" => text[1..].rsplit_once('/').map(|(pattern, flags)| Ex::Regex(pattern.into(), flags.into()))?,
            "identifier" | "undefined" => {
                self.program.names.insert(text.to_owned());
                Ex::Name(text.to_owned())
            }
            "parenthesized_expression" => self.expression(*parts(node).first()?),
            "member_expression" | "subscript_expression" => {
                let owner = self.field(node, "object")?;
                if let Ex::Name(name) = &*owner {
                    self.program.owners.insert(name.clone());
                }
                Ex::Member(owner, self.field(node, "property").or_else(|| self.field(node, "index"))?)
            }
            "call_expression" => {
                Ex::Call(self.field(node, "function")?, self.list(node.child_by_field_name("arguments")))
            }
            "new_expression" => {
                Ex::New(self.field(node, "constructor")?, self.list(node.child_by_field_name("arguments")))
            }
            "unary_expression" => Ex::Unary(operator?, self.field(node, "argument")?),
            "binary_expression" => Ex::Binary(operator?, self.field(node, "left")?, self.field(node, "right")?),
            "ternary_expression" => Ex::Conditional(
                self.field(node, "condition")?,
                self.field(node, "consequence")?,
                self.field(node, "alternative")?,
            ),
            "assignment_expression" => {
                let (target, value) = (self.field(node, "left")?, self.field(node, "right")?);
                self.assignment(*target, *value)
            }
            "augmented_assignment_expression" => {
                let (target, value) = (self.field(node, "left")?, self.field(node, "right")?);
                self.update(*target, symbol.strip_suffix('=')?, *value)?
            }
            "update_expression" => {
                // Subtracting makes a number of any value, where adding might join texts.
                let target = self.field(node, "argument")?;
                let step = Ex::Number(if symbol == "++" { -1.0 } else { 1.0 });
                let assignment = self.update((*target).clone(), "-", step)?;
                if text.starts_with(symbol) { assignment } else { Ex::Postfix(target, assignment.into()) }
            }
            "sequence_expression" => Ex::Sequence(self.list(Some(node))),
            "array" => Ex::Array(self.list(Some(node))),
            "object" => {
                let mut entries = Vec::new();
                for pair in parts(node) {
                    let key = match *self.field(pair, "key")? {
                        Ex::Text(key) => key,
                        Ex::Number(key) => key.to_string(),
                        _ => return None,
                    };
                    entries.push((key, *self.field(pair, "value")?));
                }
                Ex::Object(entries)
            }
            _ => return None,
        })
    }
}

fn number(text: &str) -> Option<f64> {
    let in_base = |digits, base| u64::from_str_radix(digits, base).ok().map(|value| value as f64);
    match text.strip_prefix('0') {
        Some(rest) if rest.starts_with(['x', 'X']) => in_base(&rest[1..], 16),
        Some(rest) => in_base(rest, 8).or_else(|| text.parse().ok()),
        None => text.parse().ok(),
    }
}

fn unescaped(text: &str) -> Option<String> {
    let (mut units, mut letters) = (Vec::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let code = match if letter == '\\' { letters.next() } else { None } {
            None => letter.into(),
            Some('\n') => continue,
            Some('\r') => {
                letters.next_if_eq(&'\n');
                continue;
            }
            Some(escape @ ('u' | 'x' | '0'..='7')) => {
                let (base, most) = match escape {
                    'u' => (16, 4),
                    'x' => (16, 2),
                    _ => (8, if escape < '4' { 2 } else { 1 }),
                };
                let hex = letters.clone().take(most).filter(char::is_ascii_hexdigit).count();
                let more = std::iter::from_fn(|| letters.next_if(|digit| digit.is_digit(base))?.to_digit(base));
                match base == 16 && hex < most {
                    true => escape.into(),
                    false => more.take(most).fold(escape.to_digit(8).unwrap_or(0), |code, digit| code * base + digit),
                }
            }
            Some(escape) => "btnvfr".find(escape).map_or(escape.into(), |index| index as u32 + 8),
        };
        match char::from_u32(code) {
            Some(letter) => units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
            None => units.push(code as u16),
        }
    }
    String::from_utf16(&units).ok()
}
