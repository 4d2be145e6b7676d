//! JSON files as input.

use decant_ir::{Expr, Field, Source};
use decant_java::JType;

use super::fields::{self, Parsing};
use super::{Converter, Role, file_input};
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tFileInputJSON",
    role: Role::Starts,
    convert,
    doc: "By JSONPath with a loop: names, indexes, `*` and `..`. Not: XPath, filters and slices, URLs.",
}];

/// The path from `$`, the document, or from `@`, the current row.
fn path(query: &Expr, root: &str) -> Result<Expr> {
    let query = query.as_text().ok_or_else(|| unsupported("a computed JSONPath"))?.trim();
    if query.contains(['?', '(', ':', ',']) {
        return Err(unsupported("a JSONPath with a filter, a function or a slice"));
    }
    Ok(Expr::text(match query.strip_prefix(['$', '@']) {
        Some(rest) if query.starts_with('$') => format!("{root}{rest}"),
        Some(rest) => format!("@{rest}"),
        None if query.starts_with('[') => format!("@{query}"),
        None => format!("@.{query}"),
    }))
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["USEURL"])?;
    step.settings.ignore(&["JSON_PATH_VERSION", "URLPATH", "LOOP_QUERY", "MAPPING", "MAPPINGXPATH", "USE_NASHORN"]);
    if step.settings.get("READ_BY") != Some("JSONPATH") {
        return Err(unsupported("reading by XPath or without a loop"));
    }
    let root = if step.settings.is_on_by_default("USE_LOOP_AS_ROOT") { "@" } else { "$" };
    let parsing = Parsing { strict_dates: step.settings.is_on("CHECK_DATE"), separators: fields::separators(step)? };
    let mapping = step.settings.table("MAPPING_JSONPATH");
    let (mut fields, mut queries) = (Vec::new(), Vec::new());
    for column in step.node.schema() {
        let query =
            mapping.iter().find(|row| row.get("SCHEMA_COLUMN") == column.name).map_or("", |row| row.get("QUERY"));
        queries.push(path(&step.expr(column.name, query, JType::String)?, root)?);
        let field = fields::read_field(step, &column, &parsing)?;
        fields.push(Field { column: step.column(column.name, column.ty()?), ..field });
    }
    let file = file_input::file(step, "FILENAME")?;
    let (location, die_on_error) = (file.path.clone(), step.settings.is_on("DIE_ON_ERROR"));
    let rows = path(&step.text("JSON_LOOP_QUERY", "")?, "$")?;
    fields::read(
        step,
        Source::Json { file, rows, fields: queries, missing_ok: !die_on_error },
        fields,
        Some(&location),
        die_on_error,
    )
}
