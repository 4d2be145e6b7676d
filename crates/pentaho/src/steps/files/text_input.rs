//! The steps that read lines of text: CSV File Input, Text File Input and Fixed File Input.

use decant_ir::{
    AfterQuote, Col, Comparison, Content, Expr, Field, File, Format, Layout, LineEnds, LineFilter, Packing, Quoting,
    Source, TextOptions, TextSource, Type,
};

use super::cells::{self, Cell, Extra, Holds, Reader, count, joined, tolerated};
use super::listing::{Files, encoding, local_path};
use crate::convert::only_if;
use crate::meta::size;
use crate::rows::Lazy;
use crate::settings::Settings;
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["CsvInput"],
        convert: csv,
        cosmetic: &["parallel", "format"],
        doc: "With lazy conversion, a text writer copies a field's text as Kettle does, but a bad value fails here, even if no step reads it.",
    },
    Converter {
        kinds: &["TextFileInput", "OldTextFileInput"],
        convert: text,
        cosmetic: &[
            "nr_wraps",
            "nr_lines_per_page",
            "nr_lines_doc_header",
            "enclosure_breaks",
            "bad_line_files_extension",
            "error_line_files_extension",
            "line_number_files_extension",
        ],
        doc: "Not wrapped or paged lines, escape characters or widths in bytes. Files of bad lines are not written.",
    },
    Converter {
        kinds: &["FixedInput"],
        convert: fixed,
        cosmetic: &["parallel", "lazy_conversion", "line_width", "file_type"],
        doc: "The file is read on the driver.",
    },
];

fn source(step: &Step<'_>, files: &Files, layout: Layout, options: TextOptions) -> TextSource {
    TextSource {
        content: Content::File(File { path: files.path.clone(), encoding: encoding(step) }),
        layout,
        row_separator: Expr::text("\n"),
        header: Expr::int(i32::from(step.flag("header"))),
        footer: Expr::int(0),
        limit: None,
        skip_empty_rows: false,
        check_field_count: false,
        missing_ok: files.missing_ok,
        options: TextOptions { marked: true, empty_is_null: true, ..options },
    }
}

fn delimited(step: &Step<'_>, after_quote: AfterQuote) -> Result<Layout> {
    let quote = step.expand("enclosure");
    if quote.as_text().is_some_and(|quote| quote.chars().count() > 1) {
        return Err(unsupported("an enclosure of several characters"));
    }
    let quoting = step.given("enclosure").map(|_| Quoting { after_quote, ..Quoting::new(quote.clone(), quote) });
    Ok(Layout::Delimited { separator: step.expand("separator"), quoting })
}

fn own_file(step: &Step<'_>) -> Result<Files> {
    Ok(Files::one(local_path(step, step.given("filename").ok_or_else(|| invalid("it names no file"))?)?))
}

/// A field for the number of each row in its file, which the source then gives.
fn numbered(step: &Step<'_>, name: &'static str, fields: &mut Vec<Field>) -> Extra {
    let column = step.column("line_number", Type::Int64);
    fields.push(Field::new(column.clone()));
    Extra { holds: Holds::Value(column.expr()), ..Extra::number(name) }
}

fn csv(step: &Step<'_>) -> Result<()> {
    let (cells, name_field) = (Cell::all(step)?, step.get("filename_field"));
    let files = if step.has_input() {
        step.skip(&["filename"]);
        Files::in_field(step, step.input()?, name_field, false)?
    } else {
        own_file(step)?
    };
    let mut fields: Vec<Field> = cells.iter().map(|cell| cell.raw(step)).collect();
    let mut extras = Vec::new();
    if step.flag("include_filename") && !name_field.is_empty() {
        extras.push(Extra { name: name_field, length: None, holds: Holds::Value(files.path.clone()) });
    }
    extras.extend(step.given("rownum_field").map(|name| numbered(step, name, &mut fields)));
    let options = TextOptions {
        line_ends: LineEnds::Greedy,
        continued: step.flag_or("newline_possible", !step.flag("parallel")),
        numbered: fields.len() > cells.len(),
        ..TextOptions::default()
    };
    let source = source(step, &files, delimited(step, AfterQuote::Kept)?, options);
    let reader = Reader::new(step, files, extras);
    let mut edit = reader.start(Source::Text(source), &fields);

    // A lazy step converts nothing itself, so no row takes its error hop.
    let is_lazy = step.flag("lazy_conversion");
    if is_lazy && step.error_hop.is_some() && cells.iter().any(|cell| cell.ty != Type::Text) {
        step.review(
            "lazy-errors",
            "Bad values take its error hop. With lazy conversion, Kettle fails on them in a later step.",
        );
    }
    let mut steps = step.reading.document.element.children.iter();
    let may_be_copied = is_lazy && steps.any(|other| other.child_text("type") == "TextFileOutput");
    let mut failures = Vec::new();
    for (cell, field) in cells.iter().zip(&fields) {
        let mut value = step.convert(&cell.text(&field.column), cell.ty, cell.name)?;
        if step.error_hop.is_some() && value.fallible() {
            let (bare, fails) = tolerated(&value);
            failures.push((cell.name, edit.local(&format!("{} is bad", cell.name), fails)));
            value = bare;
        }
        if may_be_copied && cell.ty != Type::Text {
            value = edit.local(cell.name, value);
            let lazy = |column: &Col| Lazy {
                column: column.clone(),
                text: Some(field.column.clone()),
                meta: cell.meta.clone(),
            };
            edit.lazy.extend(value.as_column().map(lazy));
        }
        cells::add(step, &mut edit, cell, &field.column, value);
    }
    if failures.is_empty() {
        return reader.finish(edit, Expr::bool(true));
    }
    // The error hop carries the converted row, with null for what is bad.
    reader.add_extras(&mut edit);
    cells::push(&mut edit, "bad_fields", crate::rows::Value::plain(joined(step, &failures, ", ")));
    let rows = edit.finish();
    let bad = rows.fields[rows.fields.len() - 1].column.clone();
    let part = |comparison| (step.edit(rows.clone()), bad.expr().compare(comparison, Expr::text("")));
    let (edit, is_bad) = part(Comparison::Ne);
    step.given.borrow_mut().input = None;
    step.describes_errors();
    step.reject(edit.only(is_bad), [bad.expr(), bad.expr(), Expr::text("CSVINPUT001")], std::slice::from_ref(&bad));
    let (mut edit, is_good) = part(Comparison::Eq);
    edit.fields.pop();
    step.give(edit.only(is_good))
}

fn fixed(step: &Step<'_>) -> Result<()> {
    let mut cells = Cell::all(step)?;
    for meta in cells.iter_mut().map(|cell| &mut cell.meta) {
        // Old versions wrote a missing setting as this word.
        let texts = [&mut meta.mask, &mut meta.point, &mut meta.grouping, &mut meta.currency];
        texts.into_iter().filter(|text| **text == "null").for_each(|text| *text = "");
    }
    let widths = cells.iter().map(|cell| size(cell.settings, "width").ok_or_else(|| invalid("a field has no width")));
    let format = Format::FixedBytes {
        widths: widths.collect::<Result<_>>()?,
        line_ends: step.flag("line_feed"),
        header: step.flag("header"),
        encoding: encoding(step),
    };
    let (reader, fields) =
        (Reader::new(step, own_file(step)?, Vec::new()), Vec::from_iter(cells.iter().map(|cell| cell.raw(step))));
    let mut edit = reader.start(Source::Document { document: reader.files.document(false), format }, &fields);
    for (cell, field) in cells.iter().zip(&fields) {
        let value = step.convert(&cell.text(&field.column), cell.ty, cell.name)?;
        cells::add(step, &mut edit, cell, &field.column, value);
    }
    reader.finish(edit, Expr::bool(true))
}

/// The text of a filter may be in Base64.
fn filter(step: &Step<'_>, filter: Settings<'_>) -> Result<LineFilter> {
    const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if filter.flag("filter_is_last_line") && !filter.flag("filter_is_positive") {
        return Err(unsupported("a filter that ends the file"));
    }
    let text = filter.get("filter_string");
    let decoded = text.strip_prefix("Base64: ").map(|coded| {
        let digits: Vec<usize> = coded.chars().filter_map(|digit| DIGITS.find(digit)).collect();
        let bytes = digits.windows(2).enumerate().filter(|(index, _)| index % 4 != 3);
        let bytes: Vec<u8> =
            bytes.map(|(index, pair)| ((pair[0] << 6 | pair[1]) >> (4 - index % 4 * 2)) as u8).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    });
    let text = step.expanded(decoded.as_deref().unwrap_or(text));
    Ok(LineFilter { text, position: size(filter, "filter_position"), keep: filter.flag("filter_is_positive") })
}

fn layout(step: &Step<'_>, cells: &[Cell<'_>]) -> Result<Layout> {
    if step.flag("line_wrapped") || step.flag("layout_paged") {
        return Err(unsupported("wrapped or paged lines"));
    }
    let positions: Vec<Option<u32>> = cells.iter().map(|cell| size(cell.settings, "position")).collect();
    let is_in_bytes = step.get("length") == "Bytes" && step.get("encoding").starts_with("UTF");
    if !step.get("file/type").eq_ignore_ascii_case("Fixed") {
        return match step.given("escapechar") {
            Some(_) => Err(unsupported("an escape character")),
            None => delimited(step, AfterQuote::Next),
        };
    }
    if is_in_bytes {
        return Err(unsupported("widths in bytes"));
    }
    step.skip(&["separator", "enclosure", "escapechar"]);
    let slices = positions.into_iter().zip(cells).map(|(start, cell)| start.zip(cell.meta.length));
    slices.collect::<Option<_>>().map(Layout::Slices).ok_or_else(|| invalid("a field has no position or no length"))
}

fn lines(step: &Step<'_>, flag: &str, count: &str) -> i32 {
    let count = step.number(count).and_then(|count| i32::try_from(count).ok()).unwrap_or(1);
    if step.flag(flag) { count.max(1) } else { 0 }
}

fn text(step: &Step<'_>) -> Result<()> {
    let mut cells = Cell::any(step)?;
    let (is_lenient, locale) = (step.flag_or("date_format_lenient", true), step.get("date_format_locale"));
    cells.iter_mut().for_each(|cell| (cell.meta.lenient_date, cell.meta.locale) = (is_lenient, locale));
    let mut fields: Vec<Field> = cells.iter().map(|cell| cell.raw(step)).collect();
    // Without fields it still gives a row for each line.
    fields.extend(cells.is_empty().then(|| Field::new(step.column("first_cell", Type::Text))));
    let in_file = fields.len();
    let mut extras = Extra::usual(step, 100);
    let files = Files::accepted(step, &extras)?;
    let by_file = step.flag("rownumByFile");
    for extra in extras.iter_mut().filter(|extra| by_file && matches!(extra.holds, Holds::Number)) {
        *extra = numbered(step, extra.name, &mut fields);
    }
    let blanks = |cell: &Cell<'_>| [cell.settings.get("nullif"), cell.settings.get("ifnull")];
    let options = TextOptions {
        line_ends: match step.get("format").to_ascii_lowercase().as_str() {
            "dos" => LineEnds::Pairs,
            "unix" => LineEnds::Single,
            _ => LineEnds::Any,
        },
        filled_header: step.flag("noempty") && step.flag("header"),
        blank_is_empty: cells.iter().all(|cell| blanks(cell)[0].is_empty()),
        filters: step.all("filters/filter").into_iter().map(|one| filter(step, one)).collect::<Result<_>>()?,
        packing: match step.get("file/compression") {
            "" | "None" => step.flag("file/zipped").then_some(Packing::Zip),
            "Zip" => Some(Packing::Zip),
            "GZip" => Some(Packing::Gzip),
            other => return Err(unsupported(format_args!("the compression {other}"))),
        },
        numbered: fields.len() > in_file,
        ..TextOptions::default()
    };
    let (is_tidy, header) = (options.blank_is_empty, lines(step, "header", "nr_headerlines"));
    let source = TextSource {
        header: Expr::int(header),
        footer: Expr::int(lines(step, "footer", "nr_footerlines")),
        skip_empty_rows: step.flag("noempty"),
        ..source(step, &files, layout(step, &cells)?, options)
    };
    let mut reader = Reader::new(step, files, extras);
    // The limit counts the lines of the header too.
    reader.limit = reader.limit.map(|limit| (limit - i64::from(header)).max(1));
    let mut edit = reader.start(Source::Text(source), &fields);

    let mut failures = Vec::new();
    for (cell, field) in cells.iter().zip(&fields) {
        let raw = cell.text(&field.column);
        let mut value = match blanks(cell) {
            ["", ""] if is_tidy => step.convert(&raw, cell.ty, cell.name)?,
            [null, ""] if !null.is_empty() && cell.ty == Type::Text => only_if(
                raw.expr.clone().compare(Comparison::Ne, step.text(null)),
                step.parsed(&raw, cell.ty, [null, ""], cell.name)?,
            ),
            blanks => step.parsed(&raw, cell.ty, blanks, cell.name)?,
        };
        if step.flag("error_ignored") && value.fallible() {
            let (bare, fails) = tolerated(&value);
            failures.push((cell.name, fails));
            value = bare;
        }
        cells::add(step, &mut edit, cell, &field.column, value);
    }
    let [counted, named, described] = ["error_count_field", "error_fields_field", "error_text_field"]
        .map(|path| step.given(path).filter(|_| step.flag("error_ignored")));
    let told = [
        (counted, count(&failures)),
        (named, joined(step, &failures, "\t")),
        (described, joined(step, &failures, "\n")),
    ];
    let told = told
        .into_iter()
        .filter_map(|(name, value)| Some(Extra { name: name?, length: None, holds: Holds::Value(value) }));
    reader.extras.splice(0..0, told);
    if described.is_some() {
        step.review(
            "error-text",
            "Its error text names the bad fields, but not in Kettle's words. Check that nothing relies on it.",
        );
    }
    let skipped = failures.into_iter().map(|(_, fails)| fails).filter(|_| step.flag("error_line_skipped"));
    step.skip(&["error_line_skipped"]);
    reader.finish(edit, Expr::any_of(skipped).negated())
}
