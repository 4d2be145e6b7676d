//! The rows on a link, as Talend's Java sees them.

use std::borrow::Cow;

use decant_ir::{Col, Expr, Port, Type};
use decant_java::{JType, Place, Typed};

use crate::model::Column;
use crate::{Result, invalid};

/// A field of a row's Java class, and the IR column that holds it.
#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub declared: Column<'a>,
    pub column: Col,
    pub ty: JType,
}

impl Member<'_> {
    pub fn value(&self) -> Typed {
        Typed::new(self.column.expr(), self.ty)
    }
}

#[derive(Clone, Debug)]
pub struct Rows<'a> {
    pub port: Port,
    /// The port may hold further columns, which the link does not show.
    pub members: Vec<Member<'a>>,
}

/// Names and what they stand for, as in `row1.id`.
pub type Names<'a> = Vec<(Cow<'a, str>, Place)>;

impl<'a> Rows<'a> {
    pub fn find(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.declared.name == name)
    }

    pub fn member(&self, name: &str) -> Result<&Member<'a>> {
        self.find(name).ok_or_else(|| invalid(format_args!("its input has no column `{name}`")))
    }

    pub fn names(&self) -> Names<'a> {
        self.members.iter().map(|member| (member.declared.name.into(), Place::Value(member.value()))).collect()
    }

    /// Each member with its own value, to be passed on.
    pub fn values(&self) -> Vec<(Column<'a>, Expr)> {
        self.members.iter().map(|member| (member.declared, member.column.expr())).collect()
    }

    /// The same members on another port.
    pub fn on(&self, port: Port) -> Rows<'a> {
        Rows { port, members: self.members.clone() }
    }
}

/// The IR type of a column that has no value to go by. An Object then holds text, as it does when read from a file.
pub fn column_type(ty: JType) -> Type {
    if ty == JType::Object { Type::Text } else { ty.ir() }
}

/// What Talend puts in a column that has no expression.
pub fn blank(ty: JType) -> Expr {
    if ty == JType::CHAR { Expr::text(" ") } else { ty.initial().convert(column_type(ty)) }
}
