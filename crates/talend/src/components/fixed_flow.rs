//! Rows that are written out in the job.

use decant_ir::{Content, Expr, Field, Layout, Source, TextSource, Type};
use decant_source::is_secret_name;

use super::fields::{self, Parsing};
use super::{Converter, Role};
use crate::model::Column;
use crate::rows::{Rows, blank};
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tRowGenerator",
        role: Role::Starts,
        convert: generate,
        doc: "Expressions, and lists to pick from. Random values are random here too. Not: the routine TalendDataGenerator.",
    },
    Converter {
        name: "tFixedFlowInput",
        role: Role::Starts,
        convert,
        doc: "Single values, a table of expressions, or inline text. Not: inline text that is repeated more than 100 times.",
    },
];

fn cell(step: &mut Step<'_, '_>, column: &Column<'_>, code: &str) -> Result<Expr> {
    if code.is_empty() {
        Ok(step.default_value(column)?.unwrap_or(blank(column.ty()?)))
    } else {
        step.column_value(column, code)
    }
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&[
        "USE_SINGLEMODE",
        "USE_INTABLE",
        "VALUES",
        "INTABLE",
        "ROWSEPARATOR",
        "FIELDSEPARATOR",
        "INLINECONTENT",
    ]);
    let (schema, times) = (step.node.schema(), step.int("NB_ROWS", "1")?);
    if step.settings.is_on("USE_INLINECONTENT") {
        let times = times.as_int().filter(|times| (1..=100).contains(times));
        return inline(
            step,
            &schema,
            times.ok_or_else(|| unsupported("inline content with a computed or large count"))?,
        );
    }
    let rows = if step.settings.is_on("USE_INTABLE") {
        let mut rows = Vec::new();
        for row in step.settings.table("INTABLE") {
            rows.push(schema.iter().map(|column| cell(step, column, row.get(column.name))).collect::<Result<_>>()?);
        }
        step.constant_rows(&schema, rows, times)?
    } else {
        let table = step.settings.table("VALUES");
        let code = |name| table.iter().find(|row| row.get("SCHEMA_COLUMN") == name).map_or("", |row| row.get("VALUE"));
        let values = schema.iter().map(|column| cell(step, column, code(column.name))).collect::<Result<Vec<_>>>()?;
        repeated(step, &schema, values, times)?
    };
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

/// The values are computed anew for each row.
fn repeated<'a>(step: &mut Step<'_, 'a>, schema: &[Column<'a>], values: Vec<Expr>, times: Expr) -> Result<Rows<'a>> {
    if !values.iter().any(Expr::volatile) || times.as_int() == Some(1) {
        return step.constant_rows(schema, vec![values], times);
    }
    let empty = step.constant_rows(&[], vec![Vec::new()], times)?;
    step.select(&empty, Expr::bool(true), schema.iter().copied().zip(values).collect())
}

fn generate(step: &mut Step<'_, '_>) -> Result<()> {
    let (schema, times) = (step.node.schema(), step.int("NB_ROWS", "100")?);
    let mut values = Vec::new();
    for (column, row) in schema.iter().zip(step.settings.table("VALUES")) {
        // Talend takes a text with a comma and no parenthesis for a list, even if the comma is inside quotes.
        let (code, ty) = (row.get("ARRAY"), column.ty()?);
        let list = format!("(new {ty}[] {{{code}}})");
        let picked = format!("{list}[(int) (Math.random() * {list}.length)]");
        values.push(step.column_value(column, if code.contains(',') && !code.contains('(') { &picked } else { code })?);
    }
    values.extend(schema[values.len()..].iter().map(|column| column.ty().map(blank)).collect::<Result<Vec<_>>>()?);
    let rows = repeated(step, &schema, values, times)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

fn inline(step: &mut Step<'_, '_>, schema: &[Column<'_>], times: i64) -> Result<()> {
    let mut fields = Vec::new();
    for column in schema {
        let (field, ty) = (fields::read_field(step, column, &Parsing::default())?, column.ty()?);
        // Unlike a file, inline text gives null for an empty String and zero for an empty primitive.
        let empty =
            field.empty.clone().or_else(|| (ty.is_primitive() || field.column.ty == Type::Text).then(|| blank(ty)));
        fields.push(Field { column: step.column(column.name, ty), empty, required: false, ..field });
    }
    let (text, separator) = (step.settings.raw("INLINECONTENT"), step.text("FIELDSEPARATOR", "\";\"")?);
    let content =
        without_secrets(step, text, separator.as_text().filter(|text| !text.is_empty()).unwrap_or(";"), schema);
    let row_separator = step.text("ROWSEPARATOR", r#""\n""#)?;
    let repeated = (1..times).flat_map(|_| [row_separator.clone(), content.clone()]);
    let source = TextSource {
        content: Content::Inline(Expr::concat([content.clone()].into_iter().chain(repeated).collect::<Vec<_>>())),
        layout: Layout::Delimited { separator, quoting: None },
        row_separator,
        header: Expr::int(0),
        footer: Expr::int(0),
        limit: None,
        skip_empty_rows: true,
        check_field_count: false,
        missing_ok: false,
        options: Default::default(),
    };
    fields::read(step, Source::Text(source), fields, None, true)
}

/// A cell is a secret if its column has a telling name, or if it is the value beside a key that has one.
fn without_secrets(step: &Step<'_, '_>, text: &str, separator: &str, schema: &[Column<'_>]) -> Expr {
    let mut parts = Vec::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        let cells: Vec<&str> = content.split(separator).collect();
        for (index, cell) in cells.iter().enumerate() {
            let beside_key = index == 1 && cells.len() == 2 && is_secret_name(cells[0]);
            if beside_key || schema.get(index).is_some_and(|column| is_secret_name(column.name)) {
                step.job.redactor.learn(cell);
            }
            parts.extend([Expr::text(if index == 0 { "" } else { separator }), step.job.redactor.value(cell)]);
        }
        parts.push(Expr::text(&line[content.len()..]));
    }
    Expr::concat(parts)
}
