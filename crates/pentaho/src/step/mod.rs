//! A step that is being converted: the rows that reach it, and those that it gives.

mod edit;
mod errors;
mod union;

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use decant_ir::{Expr, Op, OpKind, Stmt, Type};

pub use self::edit::Edit;
use crate::meta::Meta;
use crate::reading::Part;
use crate::rows::{Field, Lazy, Open, Rows, Value, same_name};
use crate::settings::Xml;
use crate::transformation::Caller;
use crate::{Result, invalid};

pub struct Step<'a> {
    pub part: Part<'a>,
    /// The rows of each incoming hop that has not been taken yet, after the name of the step that they come from.
    pub inputs: RefCell<Vec<(&'static str, Rows)>>,
    /// The steps that its hops lead to, but for that of its error hop.
    pub targets: Vec<&'static str>,
    /// How its errors are handled, if they have a hop.
    pub error_hop: Option<Xml>,
    /// Whether a Block Until Steps Finish waits for it.
    pub is_awaited: bool,
    /// What calls its transformation, if that is a mapping.
    pub caller: Option<&'a Caller>,
    /// The code of its errors, for the error hop.
    pub error_code: Cell<&'static str>,
    pub given: RefCell<Given>,
}

#[derive(Default)]
pub struct Given {
    /// The rows that it took as its main input.
    pub input: Option<Rows>,
    pub main: Option<Rows>,
    /// The rows for single hops, each after the name of its target.
    pub targeted: Vec<(&'static str, Rows)>,
    pub rejected: Vec<Rows>,
}

impl<'a> Deref for Step<'a> {
    type Target = Part<'a>;

    fn deref(&self) -> &Part<'a> {
        &self.part
    }
}

impl<'a> Step<'a> {
    /// As its own transformation calls it.
    pub fn own_name(&self) -> &'static str {
        self.element.child_text("name")
    }

    pub fn has_input(&self) -> bool {
        !self.inputs.borrow().is_empty()
    }

    /// Whether no hop takes its rows on.
    pub fn is_last(&self) -> bool {
        self.targets.is_empty()
    }

    /// Whether later steps rely on its effects being over.
    pub fn must_finish(&self) -> bool {
        self.is_awaited || !self.is_last()
    }

    /// The rows from the step of this name. Take those before the main input.
    pub fn info(&self, from: &str) -> Result<Rows> {
        let mut inputs = self.inputs.borrow_mut();
        let index = inputs.iter().position(|(name, _)| same_name(name, from));
        Ok(inputs.remove(index.ok_or_else(|| invalid(format_args!("no hop comes from `{from}`")))?).1)
    }

    /// The rows of all remaining hops. Without any, there are no rows.
    pub fn input(&self) -> Result<Rows> {
        let inputs: Vec<Rows> = self.inputs.take().into_iter().map(|(_, rows)| rows).collect();
        let rows = if inputs.is_empty() { self.no_rows() } else { self.union(inputs)? };
        self.given.borrow_mut().input = Some(rows.clone());
        Ok(rows)
    }

    /// For a step that makes one row when no hop reaches it.
    pub fn input_or_one_row(&self) -> Result<Rows> {
        if self.has_input() { self.input() } else { Ok(self.constant_rows(Vec::new(), vec![Vec::new()], Expr::int(1))) }
    }

    /// Any field may be asked of them, as no row will ever lack it.
    fn no_rows(&self) -> Rows {
        let source = decant_ir::Source::Store { name: "no rows".into() };
        self.read(
            decant_ir::Read { source, fields: Vec::new(), on_error: decant_ir::OnError::Fail },
            &[],
            Vec::new(),
            true,
        )
    }

    /// A field of the rows. If they are open, this may declare it.
    pub fn field(&self, rows: &mut Rows, name: &str) -> Result<Field> {
        if let Some(field) = rows.find(name) {
            return Ok(field.clone());
        }
        let open =
            rows.open.as_ref().filter(|open| !name.is_empty() && !open.gone.iter().any(|gone| same_name(gone, name)));
        let open = open.ok_or_else(|| invalid(format_args!("its rows have no field `{name}`")))?;
        let column = self.column(name, Type::Unknown);
        // A join gives `id_1` where both its sides have `id`.
        let demanded = match name.strip_suffix("_1").filter(|_| open.sources.len() > 1) {
            Some(stem) => open.sources.iter().map(|source| (*source, self.column(stem, Type::Unknown))).collect(),
            None => Vec::from_iter(open.sources.first().map(|source| (*source, column.clone()))),
        };
        self.reading.flow.borrow_mut().demanded.extend(demanded);
        let field = Field { meta: Meta { source: Some(column.id), ..Meta::default() }, column };
        rows.fields.push(field.clone());
        Ok(field)
    }

    pub fn value(&self, rows: &mut Rows, name: &str) -> Result<Value> {
        self.field(rows, name).map(|field| field.value())
    }

    /// A field with a new column.
    pub fn new_field(&self, name: &str, ty: Type, meta: Meta) -> Field {
        Field { column: self.column(name, ty), meta: Meta { constant: None, ..meta } }
    }

    /// Closed rows on a new port, which some operator must then give.
    pub fn new_rows(&self, fields: Vec<Field>) -> Rows {
        let name = format!("{} rows", self.reading.redactor.redact(self.own_name().trim_end_matches("rows"))).into();
        Rows {
            id: self.reading.ids.fresh(),
            name,
            fields,
            open: None,
            sorted: Vec::new(),
            unsorted: None,
            lazy: Vec::new(),
        }
    }

    /// The same fields in the same order on a new port, followed by the `added` ones.
    pub fn continued(&self, rows: &Rows, added: impl IntoIterator<Item = Field>) -> Rows {
        let fields = rows.fields.iter().cloned().chain(added).collect();
        let lazy = rows.lazy.iter().map(|lazy| Lazy { text: None, ..lazy.clone() }).collect();
        Rows { id: self.reading.ids.fresh(), fields, unsorted: None, lazy, ..rows.clone() }
    }

    /// The rows under another name, before an operator gives them.
    pub fn named(&self, rows: Rows, name: Option<&str>) -> Rows {
        Rows { name: name.map_or(rows.name, |name| self.reading.redactor.redact(name).into()), ..rows }
    }

    pub fn emit(&self, kind: OpKind, inputs: &[&Rows], outputs: &[&Rows]) {
        let [inputs, outputs] = [inputs, outputs].map(|all| all.iter().map(|rows| rows.port()).collect());
        self.emit_between(kind, inputs, outputs);
    }

    fn emit_between(&self, kind: OpKind, inputs: Vec<decant_ir::Port>, outputs: Vec<decant_ir::Port>) {
        self.reading.flow.borrow_mut().ops.push(Op { component: self.name.clone(), kind, inputs, outputs });
    }

    /// Emits a source. `fields` are all of its rows', those that it carries from an input too.
    pub fn read(&self, read: decant_ir::Read, inputs: &[&Rows], mut fields: Vec<Field>, open: bool) -> Rows {
        fields.iter_mut().for_each(|field| _ = field.meta.source.get_or_insert(field.column.id));
        let mut rows = self.new_rows(fields);
        let inherited = inputs.iter().find_map(|input| input.open.clone());
        rows.open = if open { Some(Open { sources: vec![rows.id], gone: Vec::new() }) } else { inherited };
        self.emit(OpKind::Read(read), inputs, &[&rows]);
        rows
    }

    pub fn constant_rows(&self, fields: Vec<Field>, values: Vec<Vec<Expr>>, times: Expr) -> Rows {
        let rows = self.new_rows(fields);
        self.emit(OpKind::Values { rows: values, times }, &[], &[&rows]);
        rows
    }

    /// The rows with each one's position from 1 as a further field, and that as an Integer.
    pub fn numbered(&self, rows: &Rows) -> (Rows, Expr) {
        let place = self.new_field("row_place", Type::Int32, Meta::default());
        let numbered = self.continued(rows, [place.clone()]);
        self.emit(OpKind::Number(place.column.clone()), &[rows], &[&numbered]);
        (numbered, place.column.expr().known_present().convert(Type::Int64))
    }

    /// Starts a map of the rows.
    pub fn edit(&self, rows: Rows) -> Edit<'_, 'a> {
        Edit::new(self, rows)
    }

    /// Statements that run before any row moves.
    pub fn before(&self, stmts: impl IntoIterator<Item = Stmt>) {
        self.reading.flow.borrow_mut().before.extend([Stmt::Origin(self.name.clone())].into_iter().chain(stmts));
    }

    /// Statements that run when all rows are through.
    pub fn after(&self, stmts: impl IntoIterator<Item = Stmt>) {
        self.reading.flow.borrow_mut().after.extend([Stmt::Origin(self.name.clone())].into_iter().chain(stmts));
    }

    /// The rows for its hops. A step that writes need not give any if it is the last.
    pub fn give(&self, rows: Rows) -> Result<()> {
        self.given.borrow_mut().main = Some(rows);
        Ok(())
    }

    /// The rows for the hop to this step alone.
    pub fn give_to(&self, target: &'static str, rows: Rows) {
        self.given.borrow_mut().targeted.push((target, rows));
    }
}
