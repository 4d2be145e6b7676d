//! Text files as input.

use decant_ir::{Content, Expr, Field, File, Layout, Quoting, Side, Source, TextSource, Width};
use decant_java::JType;

use super::fields::{self, Parsing};
use super::{Converter, Role};
use crate::settings::Row;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tFileInputDelimited",
        role: Role::Starts,
        convert: delimited,
        doc: "Plain and CSV mode, header, footer, limit, trimming, separators, rejects. Not: zip files, random rows, decoding of octal and hexadecimal numbers, dynamic schemas.",
    },
    Converter {
        name: "tFileInputPositional",
        role: Role::Starts,
        convert: positional,
        doc: "A pattern of widths or the table of formats, with the options of tFileInputDelimited. Not: widths in bytes, records without a separator.",
    },
    Converter { name: "tFileInputFullRow", role: Role::Starts, convert: full_row, doc: "Not: random rows." },
];

pub fn file(step: &mut Step<'_, '_>, setting: &str) -> Result<File> {
    Ok(File { path: step.text(setting, "")?, encoding: step.text("ENCODING", "\"ISO-8859-15\"")? })
}

pub fn side(code: &str) -> Side {
    match code {
        "'R'" => Side::Right,
        "'C'" | "'M'" => Side::Centre,
        _ => Side::Left,
    }
}

/// The field separator and, in CSV mode, the quotes and that mode's own row separator.
pub fn delimited_layout(step: &mut Step<'_, '_>) -> Result<(Layout, Expr)> {
    step.settings.ignore(&["ESCAPE_CHAR", "TEXT_ENCLOSURE", "CSVROWSEPARATOR", "ROWSEPARATOR"]);
    let mut separator = step.text("FIELDSEPARATOR", "\";\"")?;
    if !step.settings.is_on("CSV_OPTION") {
        return Ok((Layout::Delimited { separator, quoting: None }, step.text("ROWSEPARATOR", r#""\n""#)?));
    }
    if separator.as_text().is_none_or(|text| text.len() != 1) {
        separator = step.routine(
            "StringHandling",
            "LEFT",
            &[decant_java::Typed::string(separator), decant_java::Typed::int(Expr::int(1))],
            "FIELDSEPARATOR",
        )?;
    }
    let quoting = Some(Quoting::new(step.quote("TEXT_ENCLOSURE")?, step.quote("ESCAPE_CHAR")?));
    let rows = if step.settings.get("CSVROWSEPARATOR").is_some() { "CSVROWSEPARATOR" } else { "ROWSEPARATOR" };
    Ok((Layout::Delimited { separator, quoting }, step.text(rows, r#""\n""#)?))
}

fn read(
    step: &mut Step<'_, '_>,
    layout: Layout,
    row_separator: Expr,
    fields: Vec<Field>,
    die_on_error: bool,
) -> Result<()> {
    step.refuse_if_on(&["UNCOMPRESS", "RANDOM", "USE_EXISTING_DYNAMIC", "USE_BYTE"])?;
    step.settings.ignore(&["NB_RANDOM", "TEMP_DIR", "SPLITRECORD", "DYNAMIC", "FILENAMETEXT"]);
    if row_separator.as_text() == Some("") {
        return Err(unsupported("an empty row separator"));
    }
    let file = file(step, "FILENAME")?;
    let path = file.path.clone();
    let source = TextSource {
        content: Content::File(file),
        layout,
        row_separator,
        header: step.int("HEADER", "0")?,
        footer: step.int("FOOTER", "0")?,
        limit: step.settings.get("LIMIT").map(|_| step.int("LIMIT", "")).transpose()?,
        skip_empty_rows: step.settings.is_on("REMOVE_EMPTY_ROW"),
        check_field_count: step.settings.is_on("CHECK_FIELDS_NUM"),
        missing_ok: !die_on_error,
        options: Default::default(),
    };
    fields::read(step, Source::Text(source), fields, Some(&path), die_on_error)
}

fn parsed_fields(step: &mut Step<'_, '_>) -> Result<Vec<Field>> {
    let strict_dates = step.settings.is_on("CHECK_DATE") | step.settings.is_on("CHECK_FIELDS_NUM");
    let parsing = Parsing { strict_dates, separators: fields::separators(step)? };
    let (trim_all, trims) = (step.settings.is_on_by_default("TRIMALL"), step.settings.table("TRIMSELECT"));
    let schema = step.node.schema();
    let field = |(index, column)| {
        let trim = trim_all || trims.get(index).is_some_and(|row: &Row<'_>| row.is_on("TRIM"));
        Ok(Field { trim, ..fields::read_field(step, column, &parsing)? })
    };
    schema.iter().enumerate().map(field).collect()
}

fn delimited(step: &mut Step<'_, '_>) -> Result<()> {
    if step.settings.table("DECODE_COLS").iter().any(|row| row.is_on("DECODE")) & step.settings.is_on("ENABLE_DECODE") {
        return Err(unsupported("the option ENABLE_DECODE"));
    }
    let (layout, row_separator) = delimited_layout(step)?;
    let fields = parsed_fields(step)?;
    let die_on_error = step.settings.is_on("DIE_ON_ERROR");
    read(step, layout, row_separator, fields, die_on_error)
}

fn positional(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["PATTERN", "PROCESS_LONG_ROW"]);
    if step.settings.get("PATTERN_UNITS").is_some_and(|units| units != "SYMBOLS") {
        return Err(unsupported("widths that are not counted in characters"));
    }
    let mut fields = parsed_fields(step)?;
    let formats = step.settings.table("FORMATS");
    let mut widths = Vec::new();
    if step.settings.is_on("ADVANCED_OPTION") {
        for row in &formats {
            let size =
                (row.get("SIZE") != "*").then(|| step.expr("FORMATS", row.get("SIZE"), JType::INT)).transpose()?;
            let padding = Some(step.expr("FORMATS", row.get("PADDING_CHAR"), JType::CHAR)?);
            widths.push(Width { size, padding, align: side(row.get("ALIGN")), keep: None });
        }
    } else {
        let pattern = step.text("PATTERN", "")?;
        for size in pattern.as_text().ok_or_else(|| unsupported("a computed pattern"))?.split(',').map(str::trim) {
            let size = (size != "*")
                .then(|| size.parse().map(Expr::int).map_err(|_| invalid("its pattern holds no widths")))
                .transpose()?;
            widths.push(Width { size, padding: None, align: Side::Left, keep: None });
        }
    }
    let nothing = Width { size: Some(Expr::int(0)), padding: None, align: Side::Left, keep: None };
    fields
        .iter_mut()
        .zip(widths.into_iter().chain(std::iter::repeat(nothing)))
        .for_each(|(field, width)| field.width = Some(width));
    let row_separator = step.text("ROWSEPARATOR", r#""\n""#)?;
    let die_on_error = step.settings.is_on("DIE_ON_ERROR");
    read(step, Layout::Fixed, row_separator, fields, die_on_error)
}

fn full_row(step: &mut Step<'_, '_>) -> Result<()> {
    let schema = step.node.schema();
    let [column] = schema.as_slice() else { return Err(unsupported("a schema of more than one column")) };
    let field = fields::read_field(step, column, &Parsing::default())?;
    let row_separator = step.text("ROWSEPARATOR", r#""\n""#)?;
    // It has no handling of a missing file, whatever the box says.
    step.settings.ignore(&["DIE_ON_ERROR"]);
    read(step, Layout::WholeLine, row_separator, vec![field], true)
}
