//! Columns, which have identity: names are only for printing.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::Arc;

use crate::{Expr, Name, Type};

/// A column of a flow, a local variable or a function's parameter. Two are equal when they have the same id.
#[derive(Clone, Debug)]
pub struct Col(Arc<Column>);

#[derive(Debug)]
pub struct Column {
    pub id: u32,
    pub name: Name,
    pub ty: Type,
    pub nullable: bool,
}

impl Col {
    pub fn expr(&self) -> Expr {
        Expr::column(self)
    }
}

impl Deref for Col {
    type Target = Column;

    fn deref(&self) -> &Column {
        &self.0
    }
}

impl PartialEq for Col {
    fn eq(&self, other: &Col) -> bool {
        self.id == other.id
    }
}

/// Hands out ids that are unique within one job or one function.
#[derive(Clone, Debug, Default)]
pub struct Ids(Cell<u32>);

impl Ids {
    /// Continues after the ids that have been [issued](Ids::issued) already.
    pub fn after(issued: u32) -> Ids {
        Ids(Cell::new(issued))
    }

    pub fn issued(&self) -> u32 {
        self.0.get()
    }

    pub fn fresh(&self) -> u32 {
        self.0.replace(self.0.get() + 1)
    }

    pub fn column(&self, name: impl Into<Name>, ty: Type, nullable: bool) -> Col {
        Col(Arc::new(Column { id: self.fresh(), name: name.into(), ty, nullable }))
    }

    /// A column that can hold whatever `value` gives.
    pub fn column_for(&self, name: impl Into<Name>, value: &Expr) -> Col {
        self.column(name, value.ty(), value.nullable())
    }
}
