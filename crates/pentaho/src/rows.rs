//! The rows on a hop.

use decant_ir::{Col, Expr, Name, Port, SortKey};

use crate::meta::{Meta, Trim};

/// An expression with the metadata by which Kettle converts and compares it.
#[derive(Clone, Debug)]
pub struct Value {
    pub expr: Expr,
    pub meta: Meta,
}

impl Value {
    /// With the metadata that its type has by default.
    pub fn plain(expr: Expr) -> Value {
        Value { meta: Meta::of(expr.ty()), expr }
    }

    /// Another value with the same metadata.
    #[must_use]
    pub fn with(&self, expr: Expr) -> Value {
        Value { expr, meta: Meta { constant: None, ..self.meta.clone() } }
    }

    /// What it is in every row if that is known, for a place that needs it before any row.
    pub fn fixed(&self) -> Expr {
        self.meta.constant.clone().unwrap_or_else(|| self.expr.clone())
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub column: Col,
    pub meta: Meta,
}

impl Field {
    pub fn value(&self) -> Value {
        Value { expr: self.column.expr(), meta: self.meta.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Rows {
    /// That of the port.
    pub id: u32,
    pub name: Name,
    pub fields: Vec<Field>,
    /// Where there are further fields, which only the run knows.
    pub open: Option<Open>,
    /// The keys that they are known to be sorted by.
    pub sorted: Vec<SortKey>,
    /// Straight after a sort: the port of the same rows before it.
    pub unsorted: Option<u32>,
    pub lazy: Vec<Lazy>,
}

/// A field that Kettle still holds as the text of its file. A text writer may copy that, whatever the mask says.
#[derive(Clone, Debug)]
pub struct Lazy {
    pub column: Col,
    /// The text, beside the fields. Only maps carry it along.
    pub text: Option<Col>,
    /// As it was read.
    pub meta: Meta,
}

impl Lazy {
    /// Whether Kettle takes the format that the field has now for the one that it was read in.
    pub fn fits(&self, now: &Meta) -> bool {
        let symbols = |meta: &Meta| (meta.point, meta.grouping);
        let is_plain = !now.mask.is_empty() && !now.grouping.is_empty() && (now.length, now.precision) == (None, None);
        now.trim == Trim::None
            && now.mask == self.meta.mask
            && (!self.column.ty.is_number() || (is_plain && symbols(now) == symbols(&self.meta)))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Open {
    /// The ports of the sources that the further fields come from.
    pub sources: Vec<u32>,
    /// Names that are known to be none of them.
    pub gone: Vec<Name>,
}

/// Names resolve without case.
pub fn same_name(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right) || (!left.is_ascii() && left.to_lowercase() == right.to_lowercase())
}

/// A new field whose name is taken gets `_1`, or the next free number.
pub fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (1..).map(|number| format!("{wanted}_{number}"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

impl Rows {
    pub fn port(&self) -> Port {
        Port { id: self.id, name: self.name.clone(), columns: self.columns(), open: self.open.is_some() }
    }

    pub fn columns(&self) -> Vec<Col> {
        self.fields.iter().map(|field| field.column.clone()).collect()
    }

    /// Among the fields that are known so far.
    pub fn find(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| same_name(&field.column.name, name))
    }

    pub fn free_name(&self, wanted: &str) -> String {
        free_name(wanted, |name| self.find(name).is_some())
    }
}
