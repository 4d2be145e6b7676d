//! From the cells that a source gives to the fields of a step: conversions, and what is added after them.

use decant_ir::{Col, Comparison, DateFormat, DateSyntax, Expr, FileFact, OnError, Prim, Read, Source, Stmt, Type};

use super::listing::Files;
use crate::convert::{integer, is_null};
use crate::meta::Meta;
use crate::rows::{Field, Rows, Value, free_name};
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::{Result, invalid};

/// A row of a reader's grid.
pub struct Cell<'a> {
    pub name: &'static str,
    pub ty: Type,
    pub meta: Meta,
    pub settings: Settings<'a>,
}

impl<'a> Cell<'a> {
    /// There must be one at least.
    pub fn all(step: &Step<'a>) -> Result<Vec<Cell<'a>>> {
        Some(Cell::any(step)?).filter(|cells| !cells.is_empty()).ok_or_else(|| invalid("it lists no fields"))
    }

    pub fn any(step: &Step<'a>) -> Result<Vec<Cell<'a>>> {
        let cell = |settings: Settings<'a>| {
            let (ty, meta) = Meta::declared(settings)?;
            Ok(Cell { name: settings.get("name"), ty, meta, settings })
        };
        step.settings.all("fields/field").into_iter().map(cell).collect()
    }

    /// The text that is read for it.
    pub fn raw(&self, step: &Step<'_>) -> decant_ir::Field {
        let mut field = decant_ir::Field::new(step.column(self.name, Type::Text));
        if self.ty == Type::Timestamp {
            let mask = step.text(&self.meta.mask_for(self.ty));
            (field.likely, field.date) =
                (Some(self.ty), Some(DateFormat { mask, syntax: DateSyntax::Whole, lenient: true }));
        }
        field
    }

    /// A text as this cell's, to be converted.
    pub fn text(&self, raw: &Col) -> Value {
        Value { expr: raw.expr(), meta: Meta { source: Some(raw.id), ..self.meta.clone() } }
    }
}

/// A field that a reader adds after those of its grid.
pub struct Extra {
    pub name: &'static str,
    pub length: Option<u32>,
    pub holds: Holds,
}

pub enum Holds {
    Fact(FileFact),
    /// The number of the row among all that the step gives.
    Number,
    Value(Expr),
}

impl Extra {
    pub fn of_file(name: &'static str, fact: FileFact, length: Option<u32>) -> Extra {
        Extra { name, length, holds: Holds::Fact(fact) }
    }

    pub fn number(name: &'static str) -> Extra {
        Extra { name, length: Some(10), holds: Holds::Number }
    }

    pub fn number_if(step: &Step<'_>, flag: &str, name: &str) -> Option<Extra> {
        step.given(name).filter(|_| step.flag(flag)).or_else(|| step.flag(flag).then_some("")).map(Extra::number)
    }

    pub fn fact(&self) -> Option<FileFact> {
        if let Holds::Fact(fact) = self.holds { Some(fact) } else { None }
    }

    /// The usual ones: the file's name, the row's number, and those of the tab of additional fields.
    pub fn usual(step: &Step<'_>, name_length: u32) -> Vec<Extra> {
        let name = step.given("include_field").filter(|_| step.flag("include"));
        let name = name.map(|name| Extra::of_file(name, FileFact::Path, Some(name_length)));
        name.into_iter()
            .chain(Extra::number_if(step, "rownum", "rownum_field"))
            .chain(Extra::additional(step))
            .collect()
    }

    pub fn additional(step: &Step<'_>) -> impl Iterator<Item = Extra> {
        [
            ("shortFileFieldName", FileFact::Name, Some(100)),
            ("extensionFieldName", FileFact::Extension, Some(100)),
            ("pathFieldName", FileFact::Folder, Some(100)),
            ("sizeFieldName", FileFact::Size, Some(9)),
            ("hiddenFieldName", FileFact::Hidden, None),
            ("lastModificationTimeFieldName", FileFact::Modified, None),
            ("uriNameFieldName", FileFact::Uri, Some(100)),
            ("rootUriNameFieldName", FileFact::RootUri, Some(100)),
        ]
        .into_iter()
        .filter_map(|(path, fact, length)| Some(Extra::of_file(step.given(path)?, fact, length)))
    }
}

pub struct Reader<'s, 'a> {
    step: &'s Step<'a>,
    pub files: Files,
    pub extras: Vec<Extra>,
    /// The most rows that the step gives.
    pub limit: Option<i64>,
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn new(step: &'s Step<'a>, files: Files, extras: Vec<Extra>) -> Reader<'s, 'a> {
        Reader { step, files, extras, limit: step.number("limit").filter(|limit| *limit > 0) }
    }

    /// The rows of the source, with the fields that it carries from its input.
    pub fn fields(&self, fields: &[decant_ir::Field]) -> Vec<Field> {
        let own = fields.iter().map(|field| Field { column: field.column.clone(), meta: Meta::default() });
        self.files.rows.iter().flat_map(|rows| rows.fields.clone()).chain(own).collect()
    }

    /// Reads the source, and starts a map that has just the fields that the step passes on.
    pub fn start(&self, source: Source, fields: &[decant_ir::Field]) -> Edit<'s, 'a> {
        let read = Read { source, fields: fields.to_vec(), on_error: OnError::Fail };
        self.edit(self.step.read(read, &Vec::from_iter(&self.files.rows), self.fields(fields), false))
    }

    pub fn start_from_files(&self) -> Result<Edit<'s, 'a>> {
        Ok(self.edit(self.files.rows.clone().ok_or_else(|| invalid("it names no file"))?))
    }

    pub fn edit(&self, rows: Rows) -> Edit<'s, 'a> {
        let mut edit = self.step.edit(rows);
        edit.fields.truncate(self.files.kept);
        edit
    }

    /// Adds the extras. Gives the position of the row's number, which is not there yet.
    pub fn add_extras(&self, edit: &mut Edit<'_, '_>) -> Option<usize> {
        let mut position = None;
        for extra in &self.extras {
            let expr = match &extra.holds {
                Holds::Value(value) => value.clone(),
                Holds::Fact(fact) => match self.files.facts.iter().find(|(own, _)| own == fact) {
                    Some((_, column)) => column.expr(),
                    None => Expr::null(super::listing::fact_type(*fact)),
                },
                Holds::Number => {
                    position = Some(edit.fields.len());
                    Expr::null(Type::Int64)
                }
            };
            push(edit, extra.name, Value { meta: Meta { length: extra.length, ..Meta::of(expr.ty()) }, expr });
        }
        position
    }

    /// Gives the rows for which the condition holds, with the extras.
    pub fn finish(&self, mut edit: Edit<'_, '_>, condition: Expr) -> Result<()> {
        let position = self.add_extras(&mut edit);
        let rows = edit.only(condition);
        if position.is_none() && self.limit.is_none() {
            return self.step.give(rows);
        }
        let (rows, place) = self.step.numbered(&rows);
        let mut edit = self.step.edit(rows);
        edit.fields.pop();
        if let Some(position) = position {
            edit.fields[position].1 = edit.fields[position].1.with(place.clone());
        }
        self.step
            .give(edit.only(self.limit.map_or(Expr::bool(true), |limit| place.compare(Comparison::Le, integer(limit)))))
    }
}

/// Adds a field whose value nothing else in the map reads.
pub fn push(edit: &mut Edit<'_, '_>, name: &str, value: Value) {
    edit.fields.push((free_name(name, |name| edit.has(name)), value));
}

/// Adds the cell's field. Where the grid says so, an empty value repeats the one before.
pub fn add(step: &Step<'_>, edit: &mut Edit<'_, '_>, cell: &Cell<'_>, raw: &Col, mut expr: Expr) {
    if cell.settings.flag("repeat") {
        let (value, last) = (edit.local(cell.name, expr), step.column(&format!("last {}", cell.name), cell.ty));
        edit.script.state.push((last.clone(), Expr::null(cell.ty)));
        let is_empty = if step.get("type") == "TextFileInput" { value.clone().is_null() } else { is_null(&value) };
        edit.script.body.push(Stmt::Assign(last.clone(), Expr::choose(is_empty, last.expr(), value)));
        expr = last.expr();
    }
    push(edit, cell.name, Value { expr, meta: Meta { source: Some(raw.id), ..cell.meta.clone() } });
}

/// The value with null where it would fail the row, and whether it would.
pub fn tolerated(value: &Expr) -> (Expr, Expr) {
    fn bare(value: &Expr) -> Expr {
        value.rewrite(&mut |part| part.as_prim(Prim::Require).map(|inner| bare(&inner[0])))
    }
    fn fails(value: &Expr) -> Expr {
        match (value.as_prim(Prim::Require), value.as_prim(Prim::If)) {
            _ if !value.fallible() => Expr::bool(false),
            (Some(inner), _) => bare(&inner[0]).is_null(),
            (_, Some([condition, then, otherwise])) => Expr::choose(condition.clone(), fails(then), fails(otherwise)),
            _ => Expr::any_of(value.arguments().iter().map(fails)),
        }
    }
    (bare(value), fails(value))
}

/// How many of the conditions hold.
pub fn count(failures: &[(&str, Expr)]) -> Expr {
    let ones = failures.iter().map(|(_, fails)| Expr::choose(fails.clone(), integer(1), integer(0)));
    ones.reduce(|sum, one| sum.arith(decant_ir::Arith::Add, one)).unwrap_or_else(|| integer(0))
}

/// The texts whose conditions hold, with the separator between them.
pub fn joined(step: &Step<'_>, failures: &[(&str, Expr)], separator: &str) -> Expr {
    let part = |(text, fails): &(&str, Expr)| {
        Expr::choose(fails.clone(), step.text(&format!("{separator}{text}")), Expr::text(""))
    };
    let all = Expr::concat(failures.iter().map(part).chain([Expr::text("")]).collect::<Vec<_>>());
    crate::convert::replaced(all, &format!(r"\A{separator}"), "")
}
