//! The syntax tree, with no more detail than the compiler needs.

use crate::Primitive;

#[derive(Clone, Debug)]
pub enum Ex {
    Null,
    Bool(bool),
    Integer(i64, Primitive),
    Float(f64, Primitive),
    Char(char),
    Text(String),
    Name(String),
    Field(Box<Ex>, String),
    Call {
        target: Option<Box<Ex>>,
        name: String,
        arguments: Vec<Ex>,
    },
    New {
        class: String,
        arguments: Vec<Ex>,
    },
    /// `{a, b}`, whose type comes from where it stands.
    Items(Vec<Ex>),
    NewArray {
        ty: String,
        items: Box<Ex>,
    },
    Index(Box<Ex>, Box<Ex>),
    Cast(String, Box<Ex>),
    Unary(&'static str, Box<Ex>),
    Binary(&'static str, Box<Ex>, Box<Ex>),
    Conditional(Box<Ex>, Box<Ex>, Box<Ex>),
    /// `x += 1` and `x++` have an operator.
    Assign {
        target: Box<Ex>,
        operator: Option<&'static str>,
        value: Box<Ex>,
    },
    /// Names the construct.
    Unsupported(String),
}

impl Ex {
    /// The names of `a.b.c`.
    pub fn path(&self) -> Option<Vec<&str>> {
        match self {
            Ex::Name(name) => Some(vec![name]),
            Ex::Field(owner, name) => {
                let mut path = owner.path()?;
                path.push(name);
                Some(path)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum St {
    Expression(Ex),
    Local(Declaration),
    Block(Vec<St>),
    If(Ex, Vec<St>, Vec<St>),
    Loop {
        condition: Ex,
        body: Vec<St>,
        step: Vec<St>,
    },
    ForEach {
        ty: String,
        name: String,
        list: Ex,
        body: Vec<St>,
    },
    /// Each case with its labels; `None` is `default`.
    Switch(Ex, Vec<(Vec<Option<Ex>>, Vec<St>)>),
    Break,
    Continue,
    Return(Option<Ex>),
    Throw(Ex),
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub ty: String,
    pub name: String,
    pub value: Option<Ex>,
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    /// The `static final` fields.
    pub constants: Vec<Declaration>,
    pub methods: Vec<Method>,
}

/// A static method.
#[derive(Debug)]
pub struct Method {
    pub name: String,
    pub parameters: Vec<Declaration>,
    pub result: String,
    pub body: Vec<St>,
}
