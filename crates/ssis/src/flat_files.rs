//! Delimited flat files without a text qualifier. Their layout is on the connection manager.

use decant_ir::{
    Comparison, Content, Existing, Expr, Field, File, Layout, OnError, OpKind, Port, Prim, Read, Script, Source,
    TextSource, Type, Write,
};
use decant_source::canvas::{only_defaults, unsupported};
use decant_source::xml::Element;

use crate::conversion::fitting;
use crate::pipeline::{Step, column_type, properties, setting};
use crate::{Result, is_plain, items, property};

const DEFAULTS: [(&str, &str); 4] = [
    ("DTS:Format", "Delimited"),
    ("DTS:TextQualifier", "_x003C_none_x003E_"),
    ("DTS:TextQualifier", "<none>"),
    ("DTS:HeaderRowsToSkip", "0"),
];
const HANDLED: [&str; 5] =
    ["DTS:CodePage", "DTS:ColumnNamesInFirstDataRow", "DTS:ConnectionString", "DTS:HeaderRowDelimiter", "DTS:LocaleID"];

struct Format<'e> {
    file: File,
    names: Vec<&'e str>,
    separator: String,
    row_separator: String,
    header: bool,
}

/// `_x002C_` is a comma.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split("_x");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let code = piece.split_once('_').and_then(|(hex, rest)| Some((u32::from_str_radix(hex, 16).ok()?, rest)));
        match code.and_then(|(code, rest)| Some((char::from_u32(code)?, rest))) {
            Some((letter, rest)) => format!("{done}{letter}{rest}"),
            None => format!("{done}_x{piece}"),
        }
    })
}

fn format<'s>(step: &Step<'s, '_>) -> Result<Format<'s>> {
    let wanted = items(step.component, "connection").next().map(|one| one.get("connectionManagerRefId"));
    let manager = items(step.package, "ConnectionManager").find(|one| Some(property(one, "refId")) == wanted);
    let manager = manager.ok_or_else(|| unsupported("a connection of the project"))?;
    is_plain(manager)?;
    let own = manager.child("ObjectData").and_then(|data| data.child("ConnectionManager"));
    let own = own.ok_or_else(|| unsupported("a connection without settings"))?;
    only_defaults(own.attributes(), &DEFAULTS, &HANDLED)?;
    let encoding = match property(own, "CodePage") {
        "1252" => "windows-1252",
        "65001" => "UTF-8",
        other => return Err(unsupported(format_args!("the code page {other}"))),
    };
    // Each column has its own delimiter, and that of the last ends the row.
    let columns: Vec<&Element<'_>> = items(own, "FlatFileColumn").collect();
    let mut delimiters: Vec<String> = columns.iter().map(|one| unescaped(property(one, "ColumnDelimiter"))).collect();
    let row_separator = delimiters.pop().filter(|last| !last.is_empty());
    let row_separator = row_separator.filter(|_| delimiters.iter().all(|one| !one.is_empty() && *one == delimiters[0]));
    let path = step.canvas.redactor.value(property(own, "ConnectionString"));
    Ok(Format {
        file: File { path, encoding: Expr::text(encoding) },
        names: columns.iter().map(|column| property(column, "ObjectName")).collect(),
        row_separator: row_separator.ok_or_else(|| unsupported("several delimiters, or none"))?,
        separator: delimiters.pop().unwrap_or_else(|| ",".to_owned()),
        header: property(own, "ColumnNamesInFirstDataRow") == "True",
    })
}

/// The position in the file of the column that this one is mapped to.
fn position(step: &Step<'_, '_>, format: &Format<'_>, column: &Element<'_>) -> Result<usize> {
    let ends = items(step.component, "input").chain(items(step.component, "output"));
    let mut externals = ends.flat_map(|end| items(end, "externalMetadataColumn"));
    let external = externals.find(|external| external.get("refId") == column.get("externalMetadataColumnId"));
    let position = external.and_then(|external| format.names.iter().position(|name| *name == external.get("name")));
    position.ok_or_else(|| unsupported("a column that its file does not have"))
}

pub fn source(step: &mut Step<'_, '_>) -> Result<Vec<Port>> {
    let format = format(step)?;
    let line = step.canvas.ids.column("line", Type::Text, false);
    // Surplus fields stay in the last column, with their delimiters.
    let (separator, count) = (Expr::text(format!(r"\Q{}\E", format.separator)), Expr::int(format.names.len() as i32));
    let fields = Expr::prim(Prim::Split, [line.expr(), separator, count], Type::List(&Type::Text));
    let mut values = Vec::new();
    for column in step.columns(false) {
        only_defaults(properties(column), &[("FastParse", "false"), ("UseBinaryFormat", "false")], &[])?;
        if column_type(column) != Type::Text {
            return Err(unsupported(format_args!("the type of `{}`", column.get("name"))));
        }
        let at = Expr::int(position(step, &format, column)? as i32);
        let text = Expr::prim(Prim::Item, [fields.clone(), at], Type::Text);
        let text = match setting(step.component, "RetainNulls") {
            "true" => Expr::choose(text.clone().compare(Comparison::Ne, Expr::text("")), text, Expr::null(Type::Text)),
            _ => text.or_else(Expr::text("")),
        };
        let value = fitting(text, column, &step.canvas.origin(column.get("name")))?;
        values.push(step.declare(column, value));
    }
    let source = Source::Text(TextSource {
        content: Content::File(format.file),
        layout: Layout::WholeLine,
        row_separator: Expr::text(format.row_separator),
        header: Expr::int(format.header.into()),
        footer: Expr::int(0),
        limit: None,
        skip_empty_rows: false,
        check_field_count: false,
        missing_ok: false,
        options: Default::default(),
    });
    let lines = step.canvas.port(step.component.get("name"), vec![line.clone()], false);
    let read = Read { source, fields: vec![Field::new(line)], on_error: OnError::Fail };
    step.canvas.emit(OpKind::Read(read), &[], std::slice::from_ref(&lines));
    step.canvas.assume("a missing field is an empty one, and a blank line is a row");
    Ok(step.canvas.select(&lines, Script::default(), values, OnError::Fail))
}

pub fn destination(step: &mut Step<'_, '_>, input: &Port) -> Result<Vec<Port>> {
    let format = format(step)?;
    let overwrites = setting(step.component, "Overwrite") == "true";
    if format.header && !overwrites {
        return Err(unsupported("a header that is appended on each run"));
    }
    let mut cells = vec![Expr::null(Type::Text); format.names.len()];
    for column in items(step.component, "input").flat_map(|input| items(input, "inputColumn")) {
        cells[position(step, &format, column)?] = step.find(column.get("lineageId"), input)?.expr();
    }
    let values = format.names.iter().zip(cells).map(|(name, cell)| step.canvas.column(name, cell, input)).collect();
    let rows = step.canvas.select(input, Script::default(), values, OnError::Fail);
    let write = Write {
        file: format.file,
        layout: Layout::Delimited { separator: Expr::text(format.separator), quoting: None },
        fields: rows[0].columns.iter().cloned().map(Field::new).collect(),
        row_separator: Expr::text(format.row_separator),
        header: format.header,
        existing: if overwrites { Existing::Replace } else { Existing::Append },
        create_folder: false,
        delete_if_empty: false,
        options: Default::default(),
    };
    step.canvas.emit(OpKind::Write(write), &rows, &[]);
    step.canvas.assume("the types and widths that the file's columns declare do not change what is written");
    Ok(Vec::new())
}
