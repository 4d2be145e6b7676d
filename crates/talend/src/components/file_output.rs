//! Text files as output.

use decant_ir::{Existing, Expr, Field, Layout, OpKind, Width, Write};
use decant_java::JType;

use super::file_input::{delimited_layout, file, side};
use super::{Converter, Role, fields};
use crate::rows::Rows;
use crate::step::Step;
use crate::{Result, invalid};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tFileOutputDelimited",
        role: Role::Rows,
        convert: delimited,
        doc: "One file, in row order, plain or CSV, with header, append and separators. Not: streams, zip files, splitting.",
    },
    Converter {
        name: "tFileOutputPositional",
        role: Role::Rows,
        convert: positional,
        doc: "Size, padding, alignment and what to keep. Not: streams, zip files, widths in bytes.",
    },
];

fn written<'a>(step: &mut Step<'_, 'a>) -> Result<(Rows<'a>, Vec<Field>)> {
    let (rows, separators) = (step.own_rows()?, fields::separators(step)?);
    let fields = rows
        .members
        .iter()
        .map(|member| fields::written_field(step, member, separators.as_ref()))
        .collect::<Result<_>>()?;
    Ok((rows, fields))
}

fn write<'a>(
    step: &mut Step<'_, 'a>,
    rows: &Rows<'a>,
    layout: Layout,
    row_separator: Expr,
    fields: Vec<Field>,
) -> Result<()> {
    step.refuse_if_on(&["USESTREAM", "COMPRESS", "SPLIT", "USE_BYTE", "USE_EXISTING_DYNAMIC"])?;
    step.settings.ignore(&[
        "STREAMNAME",
        "SPLIT_EVERY",
        "FLUSHONROW",
        "FLUSHONROW_NUM",
        "ROW_MODE",
        "OS_LINE_SEPARATOR_AS_ROW_SEPARATOR",
        "DYNAMIC",
    ]);
    let file = file(step, "FILENAME")?;
    let subject = step.subject(Some(&file.path)).unwrap_or_else(|| rows.port.name.clone());
    step.title(3, format!("write {subject}"));
    let published = step.publish("FILE_NAME", file.path.clone());
    step.before(published.into_iter().collect());
    let existing = match (step.settings.is_on("APPEND"), step.settings.is_on("FILE_EXIST_EXCEPTION")) {
        (true, _) => Existing::Append,
        (false, true) => Existing::Fail,
        (false, false) => Existing::Replace,
    };
    let write = Write {
        file,
        layout,
        fields,
        row_separator,
        header: step.settings.is_on("INCLUDEHEADER"),
        existing,
        create_folder: step.settings.is_on_by_default("CREATE"),
        delete_if_empty: step.settings.is_on("DELETE_EMPTYFILE"),
        options: Default::default(),
    };
    step.emit(OpKind::Write(write), [rows.port.clone()], []);
    step.count("NB_LINE", &[rows]);
    step.pass_on(rows);
    Ok(())
}

fn delimited(step: &mut Step<'_, '_>) -> Result<()> {
    let (rows, fields) = written(step)?;
    let (layout, row_separator) = delimited_layout(step)?;
    write(step, &rows, layout, row_separator, fields)
}

fn positional(step: &mut Step<'_, '_>) -> Result<()> {
    let (rows, mut fields) = written(step)?;
    let formats = step.settings.table("FORMATS");
    if formats.len() < fields.len() {
        return Err(invalid("a column has no format"));
    }
    for (field, row) in fields.iter_mut().zip(&formats) {
        field.width = Some(Width {
            size: Some(step.expr("FORMATS", row.get("SIZE"), JType::INT)?),
            padding: Some(step.expr("FORMATS", row.get("PADDING_CHAR"), JType::CHAR)?),
            align: side(row.get("ALIGN")),
            keep: Some(row.get("KEEP")).filter(|keep| *keep != "'A'").map(side),
        });
    }
    let row_separator = step.text("ROWSEPARATOR", r#""\n""#)?;
    write(step, &rows, Layout::Fixed, row_separator, fields)
}
