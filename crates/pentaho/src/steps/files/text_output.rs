//! Text File Output, and Concat Fields, which makes the same line in a field.

use decant_ir::{Comparison, Existing, Expr, Layout, OpKind, Packing, Prim, Quoted, Quoting, Read, Source, Type};

use super::forms::{call, default_forms, overridden, written};
use super::targets::{self, opens_late};
use crate::convert::key;
use crate::meta::{Meta, size};
use crate::rows::Value;
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["TextFileOutput", "TextFileOutputLegacy"],
        convert: file,
        cosmetic: &["create_parent_folder"],
        doc: "Not split files, servlets or commands. Lazy fields that have passed a sort, join or group are written by their masks, and flagged.",
    },
    Converter {
        kinds: &["ConcatFields"],
        convert: concat,
        cosmetic: &["file", "format", "encoding", "compression", "create_parent_folder"],
        doc: "Not with a header, a footer or an ending line.",
    },
];

/// A field of the line.
struct Part {
    heading: String,
    value: Value,
    text: Expr,
}

/// Those of the grid, or else all known fields.
fn parts(step: &Step<'_>, edit: &mut Edit<'_, '_>) -> Result<Vec<Part>> {
    let mut values = Vec::new();
    for field in step.all("fields/field") {
        let value = edit.get(field.get("name"))?;
        let value = Value { meta: overridden(&value.meta, field), ..value };
        values.push((field.get("name").to_owned(), value, Some(field)));
    }
    if values.is_empty() {
        values.extend(edit.fields.iter().map(|(name, value)| (name.clone(), value.clone(), None)));
    }
    values
        .into_iter()
        .map(|(heading, value, field)| {
            let text = copied(step, edit, &value);
            let text = text.map_or_else(|| value.clone(), Value::plain);
            Ok(Part { text: written(step, &text, field)?, heading, value })
        })
        .collect()
}

/// The text that was read, if the field is lazy and its format is still the same.
fn copied(step: &Step<'_>, edit: &Edit<'_, '_>, value: &Value) -> Option<Expr> {
    let lazy = edit.lazy.iter().find(|lazy| value.expr.as_column() == Some(&lazy.column))?;
    if !lazy.fits(&value.meta) && !step.flag("file/fast_dump") {
        return None;
    }
    if lazy.text.is_none() {
        let message = "Kettle may copy the text of lazy fields as it was read. Here they are written by their masks. \
                       Compare one file.";
        step.review("lazy-text", message);
    }
    lazy.text.as_ref().map(decant_ir::Col::expr)
}

/// Whether the field comes from a database, which gives it a length.
fn is_queried(step: &Step<'_>, value: &Value) -> bool {
    step.reading.flow.borrow().ops.iter().any(|op| match &op.kind {
        OpKind::Read(Read { source: Source::Query(_), fields, .. }) => {
            fields.iter().any(|field| Some(field.column.id) == value.meta.source)
        }
        _ => false,
    })
}

/// Which values are quoted, if any can be.
fn quoted(step: &Step<'_>) -> Option<Quoted> {
    let (is_forced, is_padded) = (step.flag("enclosure_forced"), step.flag("file/pad"));
    let when_needed = (!step.flag_or("enclosure_fix_disabled", true)).then_some(Quoted::Needed);
    step.given("enclosure").and(if is_forced && !is_padded { Some(Quoted::Filled) } else { when_needed })
}

/// Forced quotes go around the headings of Strings alone.
fn heading(step: &Step<'_>, part: &Part) -> Result<String> {
    let quote = step.get("enclosure");
    let is_forced = step.flag("enclosure_forced") && !quote.is_empty() && quoted(step) != Some(Quoted::Needed);
    if !is_forced || !step.flag("header") {
        return Ok(part.heading.clone());
    }
    let is_text = match part.value.expr.ty() {
        Type::Unknown => step
            .all("fields/field")
            .iter()
            .any(|field| field.get("name") == part.heading && field.get("type") == "String"),
        ty => ty == Type::Text,
    };
    let quote = step
        .expanded(quote)
        .as_text()
        .map(str::to_owned)
        .ok_or_else(|| unsupported("a variable as a forced enclosure"))?;
    Ok(if is_text { format!("{quote}{}{quote}", part.heading) } else { part.heading.clone() })
}

fn file(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let parts = parts(step, &mut edit)?;
    let is_named_by_rows = step.flag("fileNameInField");
    let name = match step.get("fileNameField") {
        field if is_named_by_rows => key(edit.string(field)?, false).required(&step.origin(field)),
        _ => targets::own_name(step)?,
    };
    let packing = match step.get("compression") {
        "" | "None" => step.flag("file/zipped").then_some(Packing::Zip),
        "Zip" => Some(Packing::Zip),
        "GZip" => Some(Packing::Gzip),
        other => return Err(unsupported(format_args!("the compression {other}"))),
    };
    if packing == Some(Packing::Zip) && step.flag("file/append") {
        return Err(unsupported("appending to a Zip file"));
    }
    let stem = targets::stem(step, name)?;
    let mut path = match packing {
        Some(Packing::Zip) => Expr::concat([stem, Expr::text(".zip")]),
        Some(Packing::Gzip) => Expr::concat([targets::extended(step, stem), Expr::text(".gz")]),
        None => targets::extended(step, stem),
    };

    // The grid's metadata stays with the rows.
    let mut passed = edit.input.clone();
    for field in &mut passed.fields {
        let part = parts.iter().rfind(|part| part.value.expr.as_column() == Some(&field.column));
        field.meta = part.map_or(&field.meta, |part| &part.value.meta).clone();
    }
    let is_padded = |part: &Part| part.value.expr.ty() == Type::Text && part.value.meta.length > Some(0);
    if !step.is_last() && step.child("fields/field").is_some() && parts.iter().any(is_padded) {
        let message =
            "Kettle's later steps may see the Strings of its grid padded to their lengths. Here only files pad them.";
        step.review("padding-passed-on", message);
    }
    let has_others = step.all("fields/field").is_empty() && edit.input.open.is_some();
    let named = is_named_by_rows.then(|| ("written_path".to_owned(), path.clone()));
    let texts = parts.iter().map(|part| (part.heading.clone(), part.text.clone())).chain(named).collect();
    let (rows, mut fields) = targets::selected(step, edit, texts, has_others);
    if has_others || (step.child("fields/field").is_none() && parts.iter().any(|part| is_queried(step, &part.value))) {
        let message = "It lists no fields. Kettle pads and formats some of them by the lengths that their source \
                       reports when the job runs; here they take the default masks. Compare one file.";
        step.review("unknown-lengths", message);
    }
    if let Some(named) = fields.pop_if(|_| is_named_by_rows) {
        path = named.column.expr();
    }
    for (field, part) in fields.iter_mut().zip(&parts) {
        field.name = step.reading.redactor.redact(&heading(step, part)?).into();
    }

    let quote = step.expand("enclosure");
    let quoting = quoted(step).map(|quoted| Quoting { quoted, ..Quoting::new(quote.clone(), quote) });
    let mut write =
        targets::plain(step, path, Layout::Delimited { separator: step.expand("separator"), quoting }, fields);
    write.row_separator = Expr::text(match step.get("format").to_ascii_lowercase().as_str() {
        "dos" => "\r\n",
        "cr" => "\r",
        "none" => "",
        _ => "\n",
    });
    write.existing = if step.flag("file/append") { Existing::Append } else { Existing::Replace };
    // A file that is appended to gets a header only if it is missing at the first row, and it may be opened before.
    write.header = step.flag("header") && (!step.flag("file/append") || opens_late(step) || is_named_by_rows);
    write.options.footer = step.flag("footer");
    write.options.closing =
        step.given("endedLine").filter(|line| !line.trim().is_empty()).map(|line| step.expanded(line));
    write.options.others = has_others.then(default_forms);
    write.options.packing = packing;
    write.options.entry_suffix = (packing == Some(Packing::Zip)).then(|| targets::extended(step, Expr::text("")));
    if write.options.closing.is_some() {
        write.options.without_rows = decant_ir::WithoutRows::EmptyFile;
    }
    targets::write(step, write, &rows, passed)
}

fn concat(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    if step.flag("header") || step.flag("footer") || step.given("endedLine").is_some() {
        return Err(unsupported("a header, a footer or an ending line"));
    }
    if step.all("fields/field").is_empty() && edit.input.open.is_some() {
        return Err(unsupported("all fields of rows whose fields only the run knows"));
    }
    let parts = parts(step, &mut edit)?;
    let (separator, quote) = (step.expand("separator"), step.expand("enclosure"));
    let mut pieces = Vec::new();
    for part in &parts {
        pieces.extend((!pieces.is_empty()).then(|| separator.clone()));
        let text = part.text.clone();
        pieces.push(match quoted(step).filter(|_| !step.flag("file/fast_dump")) {
            Some(Quoted::Needed) => {
                let special = if step.given("separator").is_some() { &separator } else { &quote };
                call(step, "enclosed", &[text, special.clone(), quote.clone()])?
            }
            Some(_) => {
                let doubled = Expr::concat([quote.clone(), quote.clone()]);
                let inside = Expr::prim(Prim::Replace, [text.clone(), quote.clone(), doubled], Type::Text);
                let is_filled = text.compare(Comparison::Ne, Expr::text(""));
                Expr::choose(is_filled, Expr::concat([quote.clone(), inside, quote.clone()]), Expr::text(""))
            }
            None => text.or_else(Expr::text("")),
        });
    }
    if step.flag("ConcatFields/removeSelectedFields") {
        edit.fields.retain(|(name, _)| !parts.iter().any(|part| crate::rows::same_name(&part.heading, name)));
    }
    let target = step.given("ConcatFields/targetFieldName").ok_or_else(|| invalid("it names no target field"))?;
    let meta = Meta { length: size(step.settings, "ConcatFields/targetFieldLength"), ..Meta::default() };
    edit.add(target, Value { expr: Expr::concat(pieces), meta });
    step.give(edit.finish())
}
