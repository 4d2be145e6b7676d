//! The steps that read JSON, XML and other documents.

use std::sync::LazyLock;

use decant_ir::{
    Col, Comparison, Document, EventFact, Expr, Field, Format, OnError, OpKind, Read, Source, Type, XmlValue,
};
use regex::Regex;

use super::cells::{self, Cell, Extra, Holds, Reader};
use super::listing::{Files, encoding, local_path, skip_list};
use crate::convert::{integer, trimmed};
use crate::meta::{Meta, Trim};
use crate::rows::{Value, same_name};
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["JsonInput"],
        convert: json,
        cosmetic: &[],
        doc: "Paths of names, indexes, `*`, `..` and `[?(@.a=='b')]`. Not from a URL. Text that is not strict JSON fails.",
    },
    Converter {
        kinds: &["getXMLData"],
        convert: xml,
        cosmetic: &["encoding", "prunePath"],
        doc: "XPath 1.0. Not from a URL, with tokens or with validation. External entities are never loaded.",
    },
    Converter {
        kinds: &["XMLInputStream"],
        convert: events,
        cosmetic: &["encoding", "addResultFile"],
        doc: "A text is one row, however long it is.",
    },
    Converter { kinds: &["LoadFileInput"], convert: whole, cosmetic: &[], doc: "The files are read on the driver." },
    Converter {
        kinds: &["PropertyInput"],
        convert: properties,
        cosmetic: &["encoding", "isaddresult", "section", "ini_section_field"],
        doc: "Not INI files, or variables in values. The rows come in the order of the file.",
    },
    Converter {
        kinds: &["XBaseInput"],
        convert: dbase,
        cosmetic: &["accept_field", "accept_stepname", "field_rownr", "include_field"],
        doc: "One file, without memo columns, a limit, row numbers or its name as a field.",
    },
];

static JSON_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let bracket = r#"\[(?:'[^',]*'|"[^",]*"|-?\d+|\*|\?\(\s*@\.\w+\s*==\s*'[^']*'\s*\))\]"#;
    Regex::new(&format!(r"^[$@](?:\.{{0,2}}{bracket}|\.\.?[^.\[\]() ]+)*$")).expect("the pattern is valid")
});
static XPATH_CALL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"]*"|([A-Za-z][\w-]*)\s*\("#).expect("the pattern is valid"));

/// The functions, node tests and operators of XPath 1.0 that may stand before a bracket.
const XPATH_NAMES: &str = "last position count local-name namespace-uri name string concat starts-with contains \
    substring-before substring-after substring string-length normalize-space translate boolean not true false lang \
    number sum floor ceiling round text node comment processing-instruction and or div mod";

/// The files of the list or of a field, or the texts of a field. `field` is the setting that names that.
fn reader<'s, 'a>(step: &'s Step<'a>, field: &str, holds_paths: bool) -> Result<(Reader<'s, 'a>, Document)> {
    let (name, extras) = (step.get(field), Extra::usual(step, 250));
    let (needs_one, skip_empty) = (!step.flag_or("doNotFailIfNoFile", true), step.flag("IsIgnoreEmptyFile"));
    let is_url = step.flag("readurl");
    let files = if !step.flag("IsInFields") && !step.flag("filefield") {
        Files::listed(step, &extras, needs_one)?
    } else if is_url && !holds_paths {
        return Err(unsupported("a document from a URL"));
    } else {
        skip_list(step);
        let files = Files::in_field(step, step.input()?, name, true)?;
        if let Some(column) = files.path.as_column().filter(|_| !holds_paths).cloned() {
            return Ok((Reader::new(step, files, extras), Document::Column(column)));
        }
        files.described(step, &extras)
    };
    let document = files.document(skip_empty);
    Ok((Reader::new(step, files, extras), document))
}

/// Adds a field for each cell, which `convert` makes of its text.
fn convert_all<'s, 'a>(
    step: &'s Step<'a>,
    mut edit: Edit<'s, 'a>,
    cells: &[Cell<'_>],
    raw: &[Col],
    convert: impl Fn(&Cell<'_>, Value) -> Result<Expr>,
) -> Result<Edit<'s, 'a>> {
    for (cell, raw) in cells.iter().zip(raw) {
        cells::add(step, &mut edit, cell, raw, convert(cell, cell.text(raw))?);
    }
    Ok(edit)
}

fn raw(step: &Step<'_>, cells: &[Cell<'_>]) -> (Vec<Field>, Vec<Col>) {
    cells.iter().map(|cell| cell.raw(step)).map(|field| (field.clone(), field.column)).unzip()
}

fn json_path(step: &Step<'_>, path: &str) -> Result<Expr> {
    let (path, expanded) = (path.trim(), step.expanded(path.trim()));
    let whole = if path.starts_with(['$', '@']) { path.to_owned() } else { format!("$.{path}") };
    // After a descent, Kettle's library applies an index only at the end of a path.
    let skips_index = whole.split("..[").skip(1).any(|rest| !rest.starts_with(['*', '\'', '"']));
    if expanded.as_text().is_some() && (skips_index || !JSON_PATH.is_match(&whole)) {
        return Err(unsupported(format_args!("the JSONPath `{path}`")));
    }
    Ok(expanded)
}

fn json(step: &Step<'_>) -> Result<()> {
    step.error_code.set("JsonInput001");
    let cells = Cell::all(step)?;
    let format = Format::JsonColumns {
        paths: cells.iter().map(|cell| json_path(step, cell.settings.get("path"))).collect::<Result<_>>()?,
        absent_is_null: step.flag_or("defaultPathLeafToNull", true),
        required: !step.flag("ignoreMissingPath"),
        skip_null_records: !step.flag("includeNulls"),
    };
    let ((reader, document), (fields, raw)) = (reader(step, "valueField", step.flag("IsAFile"))?, raw(step, &cells));
    let mut edit = match (&reader.files.rows, &document) {
        (Some(input), Document::Column(_)) if step.error_hop.is_some() => {
            let reason = step.new_field("error_text", Type::Text, Meta::default());
            let good = step.continued(input, reader.fields(&fields).split_off(input.fields.len()));
            let (bad, on_error) = (step.continued(&good, [reason.clone()]), OnError::Reject(reason.column.clone()));
            step.emit(
                OpKind::Read(Read { source: Source::Document { document, format }, fields, on_error }),
                &[input],
                &[&good, &bad],
            );
            let helpers: Vec<Col> = raw.iter().cloned().chain([reason.column.clone()]).collect();
            step.describes_errors();
            step.reject(
                bad,
                [reason.column.expr(), step.text(step.get("valueField")), Expr::text("JsonInput001")],
                &helpers,
            );
            reader.edit(good)
        }
        _ => reader.start(Source::Document { document, format }, &fields),
    };
    if step.flag("removeSourceField") && step.flag("IsInFields") {
        edit.remove(step.get("valueField"))?;
    }
    let edit = convert_all(step, edit, &cells, &raw, |cell, text| step.parsed(&text, cell.ty, ["", ""], cell.name))?;
    reader.finish(edit, Expr::bool(true))
}

fn xpath(step: &Step<'_>, path: &str) -> Result<Expr> {
    let called = XPATH_CALL.captures_iter(path).filter_map(|found| found.get(1));
    match called.map(|name| name.as_str()).find(|name| !XPATH_NAMES.split_whitespace().any(|known| known == *name)) {
        Some(name) => Err(unsupported(format_args!("the XPath function {name}"))),
        None if path.is_empty() => Err(invalid("an XPath is empty")),
        None if path.contains("@_") && step.flag("usetoken") => Err(unsupported("a token in an XPath")),
        None => Ok(step.expanded(path)),
    }
}

/// A value is trimmed as it is read, and its field does not remember that.
fn untrimmed<'a>(step: &Step<'a>) -> Result<Vec<Cell<'a>>> {
    let mut cells = Cell::all(step)?;
    cells.iter_mut().for_each(|cell| cell.meta.trim = Trim::None);
    Ok(cells)
}

fn convert(step: &Step<'_>, cell: &Cell<'_>, text: Value) -> Result<Expr> {
    let text = text.with(trimmed(text.expr.clone(), Trim::named(cell.settings.get("trim_type"))));
    step.convert(&text, cell.ty, cell.name)
}

fn xml(step: &Step<'_>) -> Result<()> {
    step.error_code.set("GetXMLData001");
    step.skip(&["usetoken"]);
    let cells = untrimmed(step)?;
    let value = |cell: &Cell<'_>| {
        let mut path = cell.settings.get("xpath").to_owned();
        let last = path.rfind('/').map_or(0, |slash| slash + 1);
        if cell.settings.get("element_type").starts_with("attribut") && !path[last..].starts_with('@') {
            path.insert(last, '@');
        }
        Ok(XmlValue { path: xpath(step, &path)?, markup: cell.settings.get("result_type") == "singlenode" })
    };
    let rows = step.get("loopxpath");
    if rows.rsplit('/').next().is_some_and(|last| last.starts_with('@') || last.ends_with("()") || last.is_empty()) {
        return Err(unsupported("a loop over nodes that are not elements"));
    }
    let format = Format::Xml {
        rows: xpath(step, rows)?,
        values: cells.iter().map(value).collect::<Result<_>>()?,
        ignore_default_namespace: step.flag("namespaceaware"),
        ignore_comments: step.flag("ignorecomments"),
    };
    let ((reader, document), (fields, raw)) = (reader(step, "XmlField", step.flag("IsAFile"))?, raw(step, &cells));
    let edit = reader.start(Source::Document { document, format }, &fields);
    reader.finish(convert_all(step, edit, &cells, &raw, |cell, text| convert(step, cell, text))?, Expr::bool(true))
}

fn whole(step: &Step<'_>) -> Result<()> {
    let cells = untrimmed(step)?;
    if let Some(cell) = cells.iter().find(|cell| cell.settings.get("element_type") == "size") {
        return Err(unsupported(format_args!("the size of the file as the field {}", cell.name)));
    }
    let field = |cell: &Cell<'_>| match cell.ty {
        Type::Bytes => Field::new(step.column(cell.name, cell.ty)),
        _ => cell.raw(step),
    };
    let (fields, raw): (Vec<Field>, Vec<Col>) =
        cells.iter().map(field).map(|field| (field.clone(), field.column)).unzip();
    let (reader, document) = reader(step, "DynamicFilenameField", true)?;
    let edit = reader.start(Source::Document { document, format: Format::Whole { encoding: encoding(step) } }, &fields);
    let converted =
        |cell: &Cell<'_>, text: Value| if cell.ty == Type::Bytes { Ok(text.expr) } else { convert(step, cell, text) };
    reader.finish(convert_all(step, edit, &cells, &raw, converted)?, Expr::bool(true))
}

fn properties(step: &Step<'_>) -> Result<()> {
    if step.get("file_type") == "ini" || step.flag("resolvevaluevariable") {
        return Err(unsupported("an INI file, or variables in the values"));
    }
    let cells = untrimmed(step)?;
    let fields = ["key", "value"].map(|name| Field::new(step.column(name, Type::Text)));
    let raw = cells.iter().map(|cell| fields[usize::from(cell.settings.get("column") != "key")].column.clone());
    let (reader, document) = reader(step, "filename_Field", true)?;
    let edit = reader.start(Source::Document { document, format: Format::Properties }, &fields);
    let edit = convert_all(step, edit, &cells, &raw.collect::<Vec<_>>(), |cell, text| convert(step, cell, text))?;
    reader.finish(edit, Expr::bool(true))
}

fn events(step: &Step<'_>) -> Result<()> {
    use EventFact::*;
    let length = Some(u32::try_from(step.number("defaultStringLen").unwrap_or(1024)).ok()).flatten();
    let all = [
        ("includeRowNumberField", "rowNumberField", Number, Some(10)),
        ("includeDataTypeNumericField", "dataTypeNumericField", Code, Some(10)),
        ("includeDataTypeDescriptionField", "dataTypeDescriptionField", Kind, Some(25)),
        ("includeXmlLocationLineField", "xmlLocationLineField", Line, Some(10)),
        ("includeXmlLocationColumnField", "xmlLocationColumnField", Column, Some(10)),
        ("includeXmlElementIDField", "xmlElementIDField", Element, Some(10)),
        ("includeXmlParentElementIDField", "xmlParentElementIDField", Parent, Some(10)),
        ("includeXmlElementLevelField", "xmlElementLevelField", Level, Some(10)),
        ("includeXmlPathField", "xmlPathField", Path, Some(1024)),
        ("includeXmlParentPathField", "xmlParentPathField", ParentPath, Some(1024)),
        ("includeXmlDataNameField", "xmlDataNameField", Name, length),
        ("includeXmlDataValueField", "xmlDataValueField", EventFact::Value, length),
    ];
    let (name, source_field) = (step.get("filename"), step.get("sourceFieldName"));
    let files = match step.has_input().then(|| step.input()).transpose()? {
        Some(rows) if step.flag("sourceFromInput") => Files::in_field(step, rows, source_field, true)?,
        Some(rows) if rows.open.is_some() || rows.fields.iter().any(|field| same_name(&field.column.name, name)) => {
            Files::in_field(step, rows, name, true)?
        }
        _ => Files::one(local_path(step, name)?),
    };
    let named = step.given("filenameField").filter(|_| step.flag("includeFilenameField"));
    let mut extras =
        Vec::from_iter(named.map(|name| Extra { name, length: Some(256), holds: Holds::Value(files.path.clone()) }));
    let (mut facts, mut fields) = (Vec::new(), Vec::new());
    for (flag, path, fact, length) in all {
        let (is_wanted, name) = (step.flag(flag), step.get(path));
        if is_wanted || fact == Number {
            let is_text = matches!(fact, Kind | Path | ParentPath | Name | EventFact::Value);
            let column =
                step.column(if is_wanted { name } else { "event" }, if is_text { Type::Text } else { Type::Int64 });
            extras.extend(is_wanted.then(|| Extra { name, length, holds: Holds::Value(column.expr()) }));
            facts.push(fact);
            fields.push(Field::new(column));
        }
    }
    let document = match files.path.as_column().filter(|_| step.flag("sourceFromInput")) {
        Some(column) => Document::Column(column.clone()),
        None => files.document(false),
    };
    let (number, [skipped, limit]) = (fields[0].column.expr(), ["nrRowsToSkip", "rowLimit"].map(|path| step.get(path)));
    let mut wanted = Vec::new();
    if !["", "0"].contains(&skipped) {
        wanted.push(number.clone().compare(Comparison::Gt, step.whole_number(skipped, 0)));
    }
    if !["", "0"].contains(&limit) {
        let limit = step.number("rowLimit").filter(|_| files.rows.is_none());
        let limit = limit.ok_or_else(|| unsupported("a limit that is a variable, or over several documents"))?;
        wanted.push(number.compare(Comparison::Le, integer(limit)));
    }
    let format = Format::XmlEvents { facts, trim: step.flag("enableTrim"), prefixes: step.flag("enableNamespaces") };
    let reader = Reader::new(step, files, extras);
    reader.finish(reader.start(Source::Document { document, format }, &fields), Expr::all(wanted))
}

fn dbase(step: &Step<'_>) -> Result<()> {
    if ["accept_filenames", "add_rownr", "include"].iter().any(|path| step.flag(path)) || step.number("limit") > Some(0)
    {
        return Err(unsupported("file names from a step, a limit, row numbers or the file's name"));
    }
    let document = Files::one(local_path(step, step.get("file_dbf"))?).document(false);
    let format = Format::Dbase { encoding: step.expanded(step.given("charset_name").unwrap_or("ISO-8859-1")) };
    let read = Read { source: Source::Document { document, format }, fields: Vec::new(), on_error: OnError::Fail };
    step.give(step.read(read, &[], Vec::new(), true))
}
