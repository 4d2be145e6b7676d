//! The steps that read and write workbooks.

use decant_ir::{
    BadCells, Existing, ExistingSheet, Expr, Field, FileFact, Format, Layout, Sheet, SheetRange, Sheets, Source, Type,
    WithoutRows, Write,
};

use super::cells::{self, Cell, Extra, Holds, Reader};
use super::forms::default_forms;
use super::listing::{Files, local_path};
use super::targets;
use crate::convert::trimmed;
use crate::meta::{Trim, size};
use crate::rows::{Rows, Value};
use crate::settings::Settings;
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["ExcelInput"],
        convert: input,
        cosmetic: &[
            "encoding",
            "spreadsheet_type",
            "bad_line_files_extension",
            "error_line_files_extension",
            "line_number_files_extension",
        ],
        doc: "xls, xlsx and ods, read on the driver. Not with a password. Formatted but empty rows at the end give no rows.",
    },
    Converter {
        kinds: &["ExcelOutput"],
        convert: output,
        cosmetic: &[
            "encoding",
            "custom",
            "password",
            "nullisblank",
            "usetempfiles",
            "tempdirectory",
            "create_parent_folder",
            "template",
        ],
        doc: "Values and number formats, but no fonts or colours. Not with a template or split files.",
    },
    Converter {
        kinds: &["TypeExitExcelWriterStep"],
        convert: writer,
        cosmetic: &[
            "password",
            "protected_by",
            "stream_data",
            "create_parent",
            "retain_null_values",
            "forceFormulaRecalculation",
            "leaveExistingStylesUnchanged",
            "template",
        ],
        doc: "Not with formulas, template sheets, split files, or rows that push others down.",
    },
];

fn ranges(step: &Step<'_>) -> Vec<SheetRange> {
    let header = u32::from(step.flag("header"));
    let range = |sheet: Settings<'_>| SheetRange {
        sheet: sheet.given("name").map(|name| step.reading.redactor.redact(name).into()),
        row: size(sheet, "startrow").unwrap_or(0) + header,
        column: size(sheet, "startcol").unwrap_or(0),
    };
    let mut ranges: Vec<SheetRange> = step.all("sheets/sheet").into_iter().map(range).collect();
    if ranges.len() > 1 {
        ranges.retain(|range| range.sheet.is_some());
    }
    if ranges.is_empty() { vec![SheetRange { sheet: None, row: header, column: 0 }] } else { ranges }
}

fn input(step: &Step<'_>) -> Result<()> {
    if step.get("password").trim().len() > "Encrypted".len() {
        return Err(unsupported("a workbook with a password"));
    }
    let (mut cells, ranges) = (Cell::all(step)?, ranges(step));
    let mut fields = Vec::new();
    for cell in &mut cells {
        let trim = std::mem::take(&mut cell.meta.trim);
        let mut field = Field::new(step.column(cell.name, cell.ty));
        field.trim = trim == Trim::Both || (trim != Trim::None && cell.ty != Type::Text);
        field.format = (!cell.meta.mask.is_empty()).then(|| step.text(&cell.meta.mask_for(cell.ty)));
        let [point, grouping] = cell.meta.symbols();
        field.separators = (point != "." || grouping != ",").then(|| (Expr::text(grouping), Expr::text(point)));
        fields.push(field);
    }
    let [sheet, row] = [("sheet_name", Type::Text), ("sheet_row", Type::Int64)].map(|(name, ty)| step.column(name, ty));
    let own = |path, column: &decant_ir::Col, length| {
        Some(Extra { name: step.given(path)?, length: Some(length), holds: Holds::Value(column.expr()) })
    };
    let placed: Vec<Extra> =
        [own("sheetfield", &sheet, 250), own("sheetrownumfield", &row, 10)].into_iter().flatten().collect();
    let sheets = Sheets {
        ranges,
        skip_empty_rows: step.flag_or("noempty", true),
        stop_at_empty_row: step.flag_or("stoponempty", true),
        strict: step.flag("strict_types"),
        bad_cells: match (step.flag("error_ignored"), step.flag("error_line_skipped")) {
            (false, _) => BadCells::Fail,
            (true, false) => BadCells::Null,
            (true, true) => BadCells::DropRow,
        },
        placed: !placed.is_empty(),
        forms: default_forms(),
    };
    fields.extend([sheet, row].into_iter().filter(|_| sheets.placed).map(Field::new));
    let named = step.given("filefield").map(|name| Extra::of_file(name, FileFact::Path, Some(250)));
    let extras = named.into_iter().chain(placed).chain(step.given("rownumfield").map(Extra::number));
    let extras: Vec<Extra> = extras.chain(Extra::additional(step)).collect();
    let reader = Reader::new(step, Files::accepted(step, &extras)?, extras);
    let is_one_sheet = reader.files.rows.is_none() && matches!(&sheets.ranges[..], [only] if only.sheet.is_some());
    if !is_one_sheet && cells.iter().any(|cell| cell.settings.flag("repeat")) {
        return Err(unsupported("repeated values over several sheets"));
    }
    let source = Source::Document { document: reader.files.document(false), format: Format::Sheets(sheets) };
    let mut edit = reader.start(source, &fields);
    for (cell, field) in cells.iter().zip(&fields) {
        let trim = if field.trim { Trim::None } else { Trim::named(cell.settings.get("trim_type")) };
        cells::add(step, &mut edit, cell, &field.column, trimmed(field.column.expr(), trim));
    }
    reader.finish(edit, Expr::bool(true))
}

fn sheet(step: &Step<'_>, binary: bool) -> Sheet {
    Sheet {
        name: step.expanded(step.given("file/sheetname").unwrap_or("Sheet1")),
        binary,
        row: 0,
        column: 0,
        template: None,
        existing: ExistingSheet::Replace,
        header_once: false,
        activate: false,
        fit_columns: step.flag("file/autosizecolums") | step.flag("file/autosizecolumns"),
    }
}

/// The rows to write, how to, and the rows to pass on. `as_text` says which values are written as their text, and
/// `format` gives the format of those that the grid gives none.
fn cells_of(
    step: &Step<'_>,
    sheet: Sheet,
    as_text: fn(&Value) -> bool,
    format: fn(Type) -> Option<&'static str>,
) -> Result<(Rows, Write, Rows)> {
    let (mut edit, grid) = (step.edit(step.input()?), step.all("fields/field"));
    let mut values = Vec::new();
    for field in &grid {
        field.skip(&["type"]);
        if field.flag("formula") {
            return Err(unsupported("a field that holds formulas"));
        }
        values.push((field.given("title").unwrap_or(field.get("name")).to_owned(), edit.get(field.get("name"))?));
    }
    if grid.is_empty() {
        values.clone_from(&edit.fields);
    }
    let passed = edit.input.clone();
    let cell = |(heading, value): (String, Value)| {
        Ok((heading, if as_text(&value) { step.string(&value)? } else { value.expr }))
    };
    let values = values.into_iter().map(cell).collect::<Result<Vec<_>>>()?;
    let has_others = grid.is_empty() && passed.open.is_some();
    let (rows, mut fields) = targets::selected(step, edit, values, has_others);
    for (index, field) in fields.iter_mut().enumerate() {
        let given = grid.get(index).and_then(|field| field.given("format"));
        field.format =
            given.or(format(field.column.ty)).filter(|_| field.column.ty != Type::Text).map(|mask| step.text(mask));
    }
    let mut write = targets::plain(step, targets::path(step)?, Layout::Sheet(sheet), fields);
    write.file.encoding = Expr::text("UTF-8");
    (write.header, write.options.footer) = (step.flag("header"), step.flag("footer"));
    write.options.others = has_others.then(default_forms);
    if write.options.without_rows == WithoutRows::EmptyFile && !grid.is_empty() {
        write.options.without_rows = WithoutRows::Header;
    }
    Ok((rows, write, passed))
}

fn is_text(value: &Value) -> bool {
    value.expr.ty() == Type::Text || (value.expr.ty() == Type::Timestamp && value.meta.nanoseconds)
}

fn keeps_values_only(step: &Step<'_>) {
    step.partial("styles-lost", "What is already in the xls file keeps its values, but not its formats or formulas.");
}

fn output(step: &Step<'_>) -> Result<()> {
    if step.flag("template/enabled") {
        return Err(unsupported("a template"));
    }
    let format =
        |ty: Type| if ty == Type::Timestamp { Some("m/d/yy h:mm") } else { ty.is_number().then_some("###,###.00") };
    let (rows, mut write, passed) =
        cells_of(step, sheet(step, true), |value| is_text(value) || value.expr.ty() == Type::Bool, format)?;
    if step.flag("append") {
        write.existing = Existing::Append;
        keeps_values_only(step);
    }
    targets::write(step, write, &rows, passed)
}

/// The row and the column, from 0, of a name such as `B5`.
fn cell_named(name: &str) -> Option<(u32, u32)> {
    let name = name.replace('$', "").to_ascii_uppercase();
    let (letters, digits) =
        name.split_at(name.find(|letter: char| !letter.is_ascii_uppercase()).filter(|at| (1..=3).contains(at))?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column - 1))
}

fn writer(step: &Step<'_>) -> Result<()> {
    let start = step.given("startingCell").unwrap_or("A1");
    let (row, column) = cell_named(start).ok_or_else(|| unsupported(format_args!("the starting cell `{start}`")))?;
    let (keeps_file, keeps_sheet) =
        (step.get("file/if_file_exists") == "reuse", step.get("file/if_sheet_exists") == "reuse");
    let template = step
        .flag("template/enabled")
        .then(|| step.given("template/filename").ok_or_else(|| invalid("it names no template")));
    let template = template.map(|name| local_path(step, name?)).transpose()?;
    let (has_old, appends) = (keeps_file || template.is_some(), step.flag("appendLines"));
    let is_moved = ["appendOffset", "appendEmpty"].map(|path| step.number(path).unwrap_or(0)) != [0, 0];
    let pushes = step.get("rowWritingMethod") == "push" && !appends;
    if step.flag("template/sheet_enabled") || (has_old && keeps_sheet && (pushes || is_moved)) {
        return Err(unsupported("a template sheet, or rows that are written among others"));
    }
    let sheet = Sheet {
        row,
        column,
        template,
        existing: match (keeps_sheet, appends) {
            (false, _) => ExistingSheet::Replace,
            (true, false) => ExistingSheet::Overwrite,
            (true, true) => ExistingSheet::Append,
        },
        header_once: step.flag("appendOmitHeader"),
        activate: step.flag("makeSheetActive"),
        ..sheet(step, !step.get("file/extention").eq_ignore_ascii_case("xlsx"))
    };
    if sheet.binary && has_old {
        keeps_values_only(step);
    }
    let (rows, mut write, passed) = cells_of(step, sheet, is_text, |_| None)?;
    write.existing = if keeps_file { Existing::Append } else { Existing::Replace };
    targets::write(step, write, &rows, passed)
}
