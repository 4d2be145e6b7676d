//! What the steps that write files have in common.

use decant_ir::{Existing, Expr, Field, File, Layout, OpKind, Prim, Type, WithoutRows, Write, WriteOptions};

use super::listing::{encoding, local_path};
use crate::rows::{Rows, Value, free_name, same_name};
use crate::step::{Edit, Step};
use crate::{Result, invalid, unsupported};

/// The name without its extension, with the date parts.
pub fn stem(step: &Step<'_>, name: Expr) -> Result<Expr> {
    if step.flag("file/servlet_output") || step.flag("file/is_command") {
        return Err(unsupported("output to a servlet or a command"));
    }
    if !["", "0"].contains(&step.get("file/splitevery").trim()) {
        return Err(unsupported("a new file after a number of rows"));
    }
    let now = |mask: Expr| {
        Expr::prim(Prim::FormatDate, [Expr::prim(Prim::Now, [], Type::Timestamp), mask, Expr::text("")], Type::Text)
    };
    let mut parts = vec![name];
    let (has_date, has_time) = (step.flag("file/add_date"), step.flag("file/add_time"));
    match step.given("file/date_time_format").filter(|_| step.flag("file/SpecifyFormat")) {
        Some(mask) => parts.push(now(step.text(mask))),
        None if has_date && has_time => parts.extend([Expr::text("_"), now(Expr::text("yyyyMMdd_HHmmss"))]),
        None if has_date || has_time => {
            parts.extend([Expr::text("_"), now(Expr::text(if has_date { "yyyyMMdd" } else { "HHmmss" }))]);
        }
        None => _ = step.flag("file/SpecifyFormat"),
    }
    // These are the number of the step's copy and the name of its partition.
    parts.extend(step.flag("file/split").then(|| Expr::text("_0")));
    parts.extend(step.flag("file/haspartno").then(|| Expr::text("_null")));
    Ok(Expr::concat(parts))
}

pub fn extended(step: &Step<'_>, stem: Expr) -> Expr {
    match step.given("file/extention") {
        Some(extension) => Expr::concat([stem, Expr::text("."), step.expanded(extension)]),
        None => stem,
    }
}

pub fn own_name(step: &Step<'_>) -> Result<Expr> {
    local_path(step, step.given("file/name").ok_or_else(|| invalid("it names no file"))?)
}

pub fn path(step: &Step<'_>) -> Result<Expr> {
    Ok(extended(step, stem(step, own_name(step)?)?))
}

/// Whether the file is opened with the first row, rather than at the start.
pub fn opens_late(step: &Step<'_>) -> bool {
    ["file/do_not_open_new_file_init", "file/do_not_open_newfile_init", "file/DoNotOpenNewFileInit"]
        .iter()
        .any(|path| step.flag(path))
}

/// A file that is replaced, and gets no header.
pub fn plain(step: &Step<'_>, path: Expr, layout: Layout, fields: Vec<Field>) -> Write {
    let without_rows = if opens_late(step) { WithoutRows::Nothing } else { WithoutRows::EmptyFile };
    Write {
        file: File { path, encoding: encoding(step) },
        layout,
        fields,
        row_separator: Expr::text("\n"),
        header: false,
        existing: Existing::Replace,
        // A folder that the old machine had may not exist yet where the job now runs.
        create_folder: true,
        delete_if_empty: false,
        options: WriteOptions { without_rows, ..WriteOptions::default() },
    }
}

/// The rows with just these values, and a field for each under its heading. Headings may repeat. With `others`, the
/// undeclared fields of open rows stay.
pub fn selected(
    step: &Step<'_>,
    mut edit: Edit<'_, '_>,
    values: Vec<(String, Expr)>,
    others: bool,
) -> (Rows, Vec<Field>) {
    edit.fields.clear();
    edit.closes = !others;
    edit.input.name = step.new_rows(Vec::new()).name;
    for (heading, value) in &values {
        let name = free_name(heading, |name| edit.fields.iter().any(|(taken, _)| same_name(taken, name)));
        edit.fields.push((name, Value::plain(value.clone())));
    }
    let rows = edit.finish();
    let titled = |(field, (heading, _)): (&crate::rows::Field, &(String, Expr))| Field {
        name: step.reading.redactor.redact(heading).into(),
        ..Field::new(field.column.clone())
    };
    let fields = rows.fields.iter().zip(&values).map(titled).collect();
    (rows, fields)
}

/// Writes `written`, and gives `passed` to the steps that follow.
pub fn write(step: &Step<'_>, write: Write, written: &Rows, passed: Rows) -> Result<()> {
    step.emit(OpKind::Write(write), &[written], &[]);
    if step.is_awaited {
        let message = "Another step waits for it, but its file appears only when the transformation ends. Check that \
                       no step of this transformation reads the file.";
        step.review("file-awaited", message);
    }
    if step.is_last() { Ok(()) } else { step.give(passed) }
}
