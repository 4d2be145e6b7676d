//! From text to the syntax tree, by way of tree-sitter.

use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

use crate::ast::{Class, Declaration, Ex, Method, St};
use crate::{Primitive, Result, invalid};

/// Deeper code is refused, so that no later stage can run out of stack.
const DEEPEST: usize = 1500;

const OPERATORS: [&str; 21] =
    ["+", "-", "*", "/", "%", "&&", "||", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "<<", ">>", ">>>", "!", "~"];

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_java::LANGUAGE.into()).expect("the grammar fits this tree-sitter");
        parser
    });
}

fn tree(source: &str) -> Result<Tree> {
    PARSER.with_borrow_mut(|parser| parser.parse(source, None)).ok_or_else(|| invalid("it cannot be parsed"))
}

/// Parses `code` between `before` and `after`, and reads the first construct.
fn fragment<T>(
    before: &str,
    code: &str,
    after: &str,
    read: impl FnOnce(&Source<'_>, Node<'_>) -> Option<T>,
) -> Result<T> {
    let source = format!("{before}{code}\n{after}");
    let tree = tree(&source)?;
    let mut node = tree.root_node();
    if node.has_error() {
        while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
            node = child;
        }
        return Err(invalid(format_args!("there is a syntax error in its line {}", node.start_position().row + 1)));
    }
    let reader = Source { text: &source, depth: 0.into() };
    match parts(node).filter(|part| reader.text(*part) != ";").collect::<Vec<_>>().as_slice() {
        [only] => read(&reader, *only).ok_or_else(|| invalid("it is not of the form that the setting takes")),
        _ => Err(invalid("it holds more than the setting takes")),
    }
}

/// A trailing semicolon does no harm, as tools paste the text into a statement.
pub fn expression(code: &str) -> Result<Ex> {
    trivial(code.trim()).map_or_else(
        || {
            fragment("_x = ", code, ";", |source, statement| {
                Some(source.expression(parts(statement).next()?.child_by_field_name("right")?))
            })
        },
        Ok,
    )
}

/// Most settings are a bare column, number or text, for which the parser need not start.
fn trivial(code: &str) -> Option<Ex> {
    let is_name = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphabetic())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    if let Some((owner, name)) = code.split_once('.').filter(|(owner, name)| is_name(owner) && is_name(name)) {
        return Some(Ex::Field(Box::new(Ex::Name(owner.into())), name.into()));
    }
    if code.len() < 9 && code.bytes().all(|byte| byte.is_ascii_digit()) {
        return integer(code);
    }
    let inner = code.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'))?;
    unescaped(inner).map(Ex::Text)
}

pub fn statements(code: &str) -> Result<Vec<St>> {
    fragment("{", code, "}", |source, block| Some(source.block(block)))
}

/// The classes of a file. A method with a syntax error costs only itself.
pub fn classes(code: &str) -> Result<Vec<Class>> {
    let tree = tree(code)?;
    let source = Source { text: code, depth: 0.into() };
    let declarations = parts(tree.root_node()).filter(|node| node.kind() == "class_declaration");
    Ok(declarations.filter_map(|node| source.class(node)).collect())
}

/// The named children, without comments.
fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let children: Vec<Node<'_>> = node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect();
    children.into_iter()
}

fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn construct(node: Node<'_>) -> String {
    format!("`{}`", node.kind().trim_end_matches("_statement").trim_end_matches("_expression").replace('_', " "))
}

struct Source<'a> {
    text: &'a str,
    depth: std::cell::Cell<usize>,
}

impl Source<'_> {
    fn text(&self, node: Node<'_>) -> &str {
        &self.text[node.byte_range()]
    }

    fn field_text(&self, node: Node<'_>, name: &str) -> Option<String> {
        node.child_by_field_name(name).map(|child| self.text(child).split_whitespace().collect())
    }

    fn nested<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        self.depth.set(self.depth.get() + 1);
        let result = (self.depth.get() < DEEPEST).then(read).flatten();
        self.depth.set(self.depth.get() - 1);
        result
    }

    fn expression(&self, node: Node<'_>) -> Ex {
        self.nested(|| self.known_expression(node)).unwrap_or_else(|| Ex::Unsupported(construct(node)))
    }

    fn known_expression(&self, node: Node<'_>) -> Option<Ex> {
        let text = self.text(node);
        let part = |name| node.child_by_field_name(name).map(|child| Box::new(self.expression(child)));
        let all = |list: Node<'_>| parts(list).map(|item| self.expression(item)).collect::<Vec<_>>();
        let arguments = || node.child_by_field_name("arguments").map(all);
        let operator = |spelt: &str| OPERATORS.into_iter().find(|known| *known == spelt);
        Some(match node.kind() {
            "null_literal" => Ex::Null,
            "true" | "false" => Ex::Bool(text == "true"),
            "decimal_integer_literal" | "hex_integer_literal" | "octal_integer_literal" => integer(text)?,
            "decimal_floating_point_literal" => float(text)?,
            "character_literal" => Ex::Char(unescaped(text.get(1..text.len() - 1)?)?.chars().next()?),
            "string_literal" if !text.starts_with("\"\"\"") => Ex::Text(unescaped(text.get(1..text.len() - 1)?)?),
            "identifier" => Ex::Name(text.to_owned()),
            "parenthesized_expression" => self.expression(parts(node).next()?),
            "field_access" => Ex::Field(part("object")?, self.field_text(node, "field")?),
            "method_invocation" => {
                Ex::Call { target: part("object"), name: self.field_text(node, "name")?, arguments: arguments()? }
            }
            "object_creation_expression" if parts(node).all(|child| child.kind() != "class_body") => {
                Ex::New { class: self.field_text(node, "type")?, arguments: arguments()? }
            }
            "array_initializer" => Ex::Items(all(node)),
            "array_creation_expression" => Ex::NewArray {
                ty: self.field_text(node, "type")? + &self.field_text(node, "dimensions")?,
                items: part("value")?,
            },
            "array_access" => Ex::Index(part("array")?, part("index")?),
            "cast_expression" => Ex::Cast(self.field_text(node, "type")?, part("value")?),
            "unary_expression" => Ex::Unary(operator(&self.field_text(node, "operator")?)?, part("operand")?),
            "binary_expression" => {
                Ex::Binary(operator(&self.field_text(node, "operator")?)?, part("left")?, part("right")?)
            }
            "ternary_expression" => Ex::Conditional(part("condition")?, part("consequence")?, part("alternative")?),
            "assignment_expression" => Ex::Assign {
                target: part("left")?,
                operator: operator(self.field_text(node, "operator")?.strip_suffix('=')?),
                value: part("right")?,
            },
            "update_expression" => Ex::Assign {
                target: Box::new(self.expression(parts(node).next()?)),
                operator: Some(if text.starts_with("++") || text.ends_with("++") { "+" } else { "-" }),
                value: Box::new(Ex::Integer(1, Primitive::Int)),
            },
            _ => return None,
        })
    }

    fn block(&self, node: Node<'_>) -> Vec<St> {
        if node.kind() == "block" {
            parts(node).flat_map(|child| self.statement(child)).collect()
        } else {
            self.statement(node)
        }
    }

    fn statement(&self, node: Node<'_>) -> Vec<St> {
        self.nested(|| self.known_statement(node)).unwrap_or_else(|| vec![St::Unsupported(construct(node))])
    }

    fn known_statement(&self, node: Node<'_>) -> Option<Vec<St>> {
        let part = |name| node.child_by_field_name(name).map(|child| self.expression(child));
        let block = |name| node.child_by_field_name(name).map(|child| self.block(child)).unwrap_or_default();
        let operand = || parts(node).next().map(|child| self.expression(child));
        let clauses = |name| {
            let clause = |child: Node<'_>| match child.kind() {
                "local_variable_declaration" => self.statement(child),
                _ => vec![St::Expression(self.expression(child))],
            };
            fields(node, name).into_iter().flat_map(clause).collect::<Vec<_>>()
        };
        Some(vec![match node.kind() {
            ";" => return Some(Vec::new()),
            "local_variable_declaration" => return Some(self.declarations(node)?.into_iter().map(St::Local).collect()),
            "expression_statement" => St::Expression(operand()?),
            "block" => St::Block(self.block(node)),
            "if_statement" => St::If(part("condition")?, block("consequence"), block("alternative")),
            "while_statement" => St::Loop { condition: part("condition")?, body: block("body"), step: Vec::new() },
            "for_statement" => {
                let condition = part("condition").unwrap_or(Ex::Bool(true));
                let repeated = St::Loop { condition, body: block("body"), step: clauses("update") };
                St::Block(clauses("init").into_iter().chain([repeated]).collect())
            }
            "enhanced_for_statement" => St::ForEach {
                ty: self.field_text(node, "type")?,
                name: self.field_text(node, "name")?,
                list: part("value")?,
                body: block("body"),
            },
            "switch_expression" => {
                let cases = parts(node.child_by_field_name("body")?).map(|group| self.case(group));
                St::Switch(part("condition")?, cases.collect::<Option<_>>()?)
            }
            "break_statement" if operand().is_none() => St::Break,
            "continue_statement" if operand().is_none() => St::Continue,
            "return_statement" => St::Return(operand()),
            "throw_statement" => St::Throw(operand()?),
            _ => return None,
        }])
    }

    fn case(&self, group: Node<'_>) -> Option<(Vec<Option<Ex>>, Vec<St>)> {
        let (labels, body): (Vec<_>, Vec<_>) = parts(group).partition(|child| child.kind() == "switch_label");
        let labels = labels.into_iter().map(|label| parts(label).next().map(|value| self.expression(value)));
        let body = body.into_iter().flat_map(|child| self.statement(child));
        (group.kind() == "switch_block_statement_group").then(|| (labels.collect(), body.collect()))
    }

    /// `typed` holds the type and `named` the name, each perhaps with array brackets.
    fn declaration(&self, typed: Node<'_>, named: Node<'_>) -> Option<Declaration> {
        Some(Declaration {
            ty: self.field_text(typed, "type")? + &self.field_text(named, "dimensions").unwrap_or_default(),
            name: self.field_text(named, "name")?,
            value: named.child_by_field_name("value").map(|value| self.expression(value)),
        })
    }

    fn declarations(&self, node: Node<'_>) -> Option<Vec<Declaration>> {
        fields(node, "declarator").into_iter().map(|declarator| self.declaration(node, declarator)).collect()
    }

    fn class(&self, node: Node<'_>) -> Option<Class> {
        let mut class = Class { name: self.field_text(node, "name")?, constants: Vec::new(), methods: Vec::new() };
        for member in parts(node.child_by_field_name("body")?) {
            let modifiers =
                parts(member).find(|child| child.kind() == "modifiers").map_or("", |child| self.text(child));
            let is = |modifier| modifiers.split_whitespace().any(|word| word == modifier);
            match member.kind() {
                "field_declaration" if is("static") && is("final") && !member.has_error() => {
                    class.constants.extend(self.declarations(member).into_iter().flatten());
                }
                "method_declaration" if is("static") => class.methods.extend(self.method(member)),
                _ => {}
            }
        }
        Some(class)
    }

    fn method(&self, node: Node<'_>) -> Option<Method> {
        let parameters = parts(node.child_by_field_name("parameters")?).map(|child| self.declaration(child, child));
        let body = node.child_by_field_name("body")?;
        Some(Method {
            name: self.field_text(node, "name")?,
            parameters: parameters.collect::<Option<_>>()?,
            result: self.field_text(node, "type")?,
            body: if node.has_error() { vec![St::Unsupported("a syntax error".into())] } else { self.block(body) },
        })
    }
}

fn integer(text: &str) -> Option<Ex> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let (digits, kind) = text.strip_suffix('l').map_or((&*text, Primitive::Int), |digits| (digits, Primitive::Long));
    let bits = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value =
        if kind == Primitive::Int { i64::from(u32::try_from(bits.ok()?).ok()? as i32) } else { bits.ok()? as i64 };
    Some(Ex::Integer(value, kind))
}

fn float(text: &str) -> Option<Ex> {
    let text = text.replace('_', "").to_ascii_lowercase();
    Some(match text.strip_suffix('f') {
        Some(digits) => Ex::Float(digits.parse::<f32>().ok()?.into(), Primitive::Float),
        None => Ex::Float(text.trim_end_matches('d').parse().ok()?, Primitive::Double),
    })
}

/// The text of a literal, without its quotes. `None` when an escape is not Java's.
pub fn unescaped(literal: &str) -> Option<String> {
    if !literal.contains('\\') {
        return Some(literal.to_owned());
    }
    let mut units: Vec<u16> = Vec::with_capacity(literal.len());
    let mut letters = literal.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            units.extend(letter.encode_utf16(&mut [0; 2]).iter());
            continue;
        }
        units.push(match letters.next()? {
            'n' => 10,
            't' => 9,
            'r' => 13,
            'b' => 8,
            'f' => 12,
            's' => 32,
            'u' => u16::from_str_radix(&letters.by_ref().take(4).collect::<String>(), 16).ok()?,
            first @ '0'..='7' => {
                let more = std::iter::from_fn(|| letters.next_if(|digit| digit.is_digit(8)));
                let digits: String = [first].into_iter().chain(more.take(if first < '4' { 2 } else { 1 })).collect();
                u16::from_str_radix(&digits, 8).ok()?
            }
            plain @ ('\\' | '"' | '\'') => plain as u16,
            _ => return None,
        });
    }
    String::from_utf16(&units).ok()
}
