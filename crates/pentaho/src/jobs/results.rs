//! The result rows, which pass from entry to entry in one store.

use std::cell::{Cell, RefCell};

use decant_ir::{ActionKind, Arith, Expr, Flow, OnError, OpKind, Read, Script, Source, Stmt, Type};

use super::layout;
use crate::Result;
use crate::meta::Meta;
use crate::project::Document;
use crate::reading::Part;
use crate::rows::{Field, Rows, same_name};
use crate::step::Step;

pub const RESULT: &str = "result";

#[derive(Clone, Copy, Default)]
pub struct RowUse {
    pub reads: bool,
    pub fills: bool,
}

impl RowUse {
    pub const READS: RowUse = RowUse { reads: true, fills: false };

    /// What running the document can do with the rows, in the documents that it runs too.
    pub fn of<'a>(caller: &Part<'a>, document: &'a Document) -> RowUse {
        let (mut found, mut documents, mut index) = (RowUse::default(), vec![document], 0);
        while let Some(document) = documents.get(index).copied() {
            for element in document.element.all("step").chain(super::entries(document.element)) {
                let is_on = |name: &str| element.child_text(name) == "Y";
                let kind = element.child_text("type");
                found.fills |= kind == "RowsToResult" || is_on("add_rows_result") || is_on("clear_rows");
                found.reads |=
                    kind == "RowsFromResult" || is_on("exec_per_row") || element.child_text("valuetype") == "field";
                let is_new = |child: &&Document| !documents.iter().any(|known| std::ptr::eq(*known, *child));
                let child = document.is_job().then(|| layout::child(caller, document, element)).flatten();
                documents.extend(child.filter(is_new));
            }
            index += 1;
        }
        found
    }
}

/// `row` is the position of the only row to copy.
pub fn copy(from: &str, to: &str, row: Option<Expr>) -> Stmt {
    Stmt::action(ActionKind::CopyStore, [Expr::text(from), Expr::text(to)].into_iter().chain(row), None)
}

/// The name of a store that only this step or entry uses.
pub fn own_store(part: &Part<'_>, what: &str) -> String {
    format!("{what} {} in {}", part.name, part.reading.document.header.name)
}

/// The rows of a store, of which these fields are known.
pub fn stored(step: &Step<'_>, name: &str, fields: Vec<Field>, open: bool) -> Rows {
    let known = fields.iter().map(|field| decant_ir::Field::new(field.column.clone())).collect();
    step.read(
        Read { source: Source::Store { name: name.into() }, fields: known, on_error: OnError::Fail },
        &[],
        fields,
        open,
    )
}

/// The result rows that reach a step or an entry. `guessed` are fields that they have, in case they cannot be traced.
pub fn incoming(step: &Step<'_>, guessed: Vec<Field>) -> Rows {
    let (mut fields, open) = layout::of(step).unwrap_or((Vec::new(), true));
    for field in guessed.into_iter().filter(|_| open) {
        if !fields.iter().any(|known| same_name(&known.column.name, &field.column.name)) {
            fields.push(field);
        }
    }
    stored(step, RESULT, fields, open)
}

/// The flow that an entry makes, as if it were a step.
pub fn flow(entry: &Part<'_>, make: impl FnOnce(&Step<'_>) -> Result<()>) -> Result<Stmt> {
    let step = Step {
        part: entry.clone(),
        inputs: RefCell::default(),
        targets: Vec::new(),
        error_hop: None,
        is_awaited: false,
        caller: None,
        error_code: Cell::new(""),
        given: RefCell::default(),
    };
    let made = make(&step);
    let ops = entry.reading.flow.take().ops;
    made.map(|()| Stmt::Flow(Flow { ops }))
}

/// Runs statements for one row after the other. They are given these texts of the row, and the row's position.
pub fn each_row(
    step: &Step<'_>,
    rows: Rows,
    texts: Vec<(String, Expr)>,
    body: impl FnOnce(Vec<Expr>, Expr) -> Result<Vec<Stmt>>,
) -> Result<()> {
    let count = texts.len();
    let mut edit = step.edit(rows);
    texts.into_iter().for_each(|(name, text)| edit.add(&format!("{name} text"), crate::rows::Value::plain(text)));
    let rows = edit.finish();
    let texts = rows.fields[rows.fields.len() - count..].iter().map(|field| field.column.expr()).collect();
    let position = step.reading.ids.column("position", Type::Int32, false);
    let mut script = Script { state: Vec::new(), body: body(texts, position.expr())? };
    let mut counts = false;
    Stmt::walk_exprs(&script.body, &mut |expr| expr.each_column(&mut |column| counts |= *column == position));
    if counts {
        script.body.insert(0, Stmt::Assign(position.clone(), position.expr().arith(Arith::Add, Expr::int(1))));
        script.state.push((position, Expr::int(0)));
    }
    step.emit(OpKind::Each(script), &[&rows], &[]);
    Ok(())
}

/// [`each_row`] of the result rows, with the texts of these fields.
pub fn each_result(
    entry: &Part<'_>,
    names: &[&str],
    body: impl FnOnce(Vec<Expr>, Expr) -> Result<Vec<Stmt>>,
) -> Result<Stmt> {
    flow(entry, |step| {
        let fields = names.iter().map(|name| step.new_field(name, Type::Unknown, Meta::default())).collect();
        let mut rows = incoming(step, fields);
        let text = |name: &&str| Ok((name.to_string(), step.string(&step.value(&mut rows, name)?)?));
        let texts = names.iter().map(text).collect::<Result<_>>()?;
        each_row(step, rows, texts, body)
    })
}
