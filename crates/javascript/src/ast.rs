//! The syntax tree.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ex {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    /// The pattern and its flags.
    Regex(String, String),
    Name(String),
    /// `a.b` is `a["b"]`.
    Member(Box<Ex>, Box<Ex>),
    Call(Box<Ex>, Vec<Ex>),
    New(Box<Ex>, Vec<Ex>),
    Unary(&'static str, Box<Ex>),
    Binary(&'static str, Box<Ex>, Box<Ex>),
    Conditional(Box<Ex>, Box<Ex>, Box<Ex>),
    /// `a += b` is `a = a + b`.
    Assign(Box<Ex>, Box<Ex>),
    /// `a++`: gives the old value of the target, and runs the assignment.
    Postfix(Box<Ex>, Box<Ex>),
    Sequence(Vec<Ex>),
    Array(Vec<Ex>),
    Object(Vec<(String, Ex)>),
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub(crate) enum St {
    Ex(Ex),
    Block(Vec<St>),
    If(Ex, Vec<St>, Vec<St>),
    Loop {
        condition: Ex,
        body: Vec<St>,
        step: Vec<St>,
    },
    /// Over the keys, or with `for each` over the `values`.
    ForIn {
        name: String,
        list: Ex,
        body: Vec<St>,
        values: bool,
    },
    /// A case without a label is the default.
    Switch(Ex, Vec<(Option<Ex>, Vec<St>)>),
    With(Ex, Vec<St>),
    Try {
        body: Vec<St>,
        error: String,
        handler: Vec<St>,
    },
    Break,
    Continue,
    Return(Option<Ex>),
    Throw(Ex),
    Unsupported(String),
}

/// A script, or the body of a function.
#[derive(Debug, Default)]
pub struct Program {
    pub(crate) parameters: Vec<String>,
    pub(crate) body: Vec<St>,
    /// With `var`.
    pub(crate) declared: BTreeSet<String>,
    /// Declared as in `var a = trim(a)`, which only makes sense where the name exists already.
    pub(crate) redeclared: BTreeSet<String>,
    pub(crate) functions: BTreeMap<String, Rc<Program>>,
    /// These two include what its functions do.
    pub(crate) assigned: BTreeSet<String>,
    pub(crate) names: BTreeSet<String>,
    /// The names that stand before a dot or a bracket.
    pub(crate) owners: BTreeSet<String>,
}

impl Program {
    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn takes_member_of(&self, name: &str) -> bool {
        self.owners.contains(name)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }
}

impl Ex {
    pub(crate) fn any(&self, test: &impl Fn(&Ex) -> bool) -> bool {
        test(self)
            || match self {
                Ex::Member(a, b) | Ex::Binary(_, a, b) | Ex::Assign(a, b) | Ex::Postfix(a, b) => {
                    a.any(test) || b.any(test)
                }
                Ex::Call(a, rest) | Ex::New(a, rest) => a.any(test) || rest.iter().any(|ex| ex.any(test)),
                Ex::Unary(_, a) => a.any(test),
                Ex::Conditional(a, b, c) => a.any(test) || b.any(test) || c.any(test),
                Ex::Sequence(all) | Ex::Array(all) => all.iter().any(|ex| ex.any(test)),
                Ex::Object(entries) => entries.iter().any(|(_, ex)| ex.any(test)),
                _ => false,
            }
    }

    pub(crate) fn is_name(&self, name: &str) -> bool {
        matches!(self, Ex::Name(found) if found == name)
    }

    /// The owner, if this is `owner.name`.
    pub(crate) fn owner_of(&self, name: &str) -> Option<&Ex> {
        match self {
            Ex::Member(owner, key) if matches!(&**key, Ex::Text(key) if key == name) => Some(owner),
            _ => None,
        }
    }
}

impl St {
    /// Whether one of the statements passes the test, outside any loop or `switch` among them.
    pub(crate) fn any(sts: &[St], test: &impl Fn(&St) -> bool) -> bool {
        sts.iter().any(|st| match st {
            _ if test(st) => true,
            St::Block(body) | St::With(_, body) => St::any(body, test),
            St::If(_, a, b) | St::Try { body: a, handler: b, .. } => St::any(a, test) || St::any(b, test),
            _ => false,
        })
    }

    pub(crate) fn returns(sts: &[St]) -> bool {
        St::any(sts, &|st| match st {
            St::Switch(_, cases) => cases.iter().any(|(_, body)| St::returns(body)),
            St::Loop { body, .. } | St::ForIn { body, .. } => St::returns(body),
            other => matches!(other, St::Return(_)),
        })
    }
}
