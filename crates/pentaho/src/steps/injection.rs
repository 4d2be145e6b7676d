//! Metadata injection whose values the export holds. The filled template becomes part of the flow, as a mapping does.

use std::cell::RefCell;

use decant_ir::{Expr, OpKind, Value};
use decant_source::xml::Element;

use super::Converter;
use crate::project::{Document, Wanted};
use crate::rows::same_name;
use crate::settings::Settings;
use crate::step::Step;
use crate::transformation::Caller;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["MetaInject"],
    convert,
    cosmetic: &["source_output_fields", "target_detail"],
    doc: "Values from a Data Grid or constants, into the grids and main settings of the file, table, select and pivot steps.",
}];

/// For some types of step: where a key's value goes, as `KEY=path`. A `*` marks the element that each row makes.
const PLACES: [(&[&str], &str); 7] = [
    (
        &["SelectValues"],
        "FIELD_NAME=fields/*field/name FIELD_RENAME=fields/*field/rename FIELD_LENGTH=fields/*field/length \
         FIELD_PRECISION=fields/*field/precision SELECT_UNSPECIFIED=fields/select_unspecified \
         REMOVE_NAME=fields/*remove/name META_NAME=fields/*meta/name META_RENAME=fields/*meta/rename \
         META_TYPE=fields/*meta/type META_LENGTH=fields/*meta/length META_CONVERSION_MASK=fields/*meta/conversion_mask",
    ),
    (
        &["CsvInput", "TextFileInput"],
        "FIELD_NAME=fields/*field/name FIELD_TYPE=fields/*field/type FIELD_FORMAT=fields/*field/format \
         FIELD_LENGTH=fields/*field/length FIELD_PRECISION=fields/*field/precision FIELD_GROUP=fields/*field/group \
         FIELD_CURRENCY=fields/*field/currency FIELD_DECIMAL=fields/*field/decimal FIELD_NULL_STRING=fields/*field/nullif \
         FIELD_TRIM_TYPE=fields/*field/trim_type DELIMITER=separator SEPARATOR=separator ENCLOSURE=enclosure \
         HEADER_PRESENT=header NR_HEADER_LINES=nr_headerlines ENCODING=encoding FILE_TYPE=file/type FILE_FORMAT=format",
    ),
    (&["CsvInput"], "FILENAME=filename"),
    (
        &["TextFileOutput"],
        "FILENAME=file/name EXTENSION=file/extention SEPARATOR=separator ENCLOSURE=enclosure HEADER=header \
         OUTPUT_FIELDNAME=fields/*field/name OUTPUT_TYPE=fields/*field/type OUTPUT_FORMAT=fields/*field/format \
         OUTPUT_TRIM=fields/*field/trim_type OUTPUT_LENGTH=fields/*field/length OUTPUT_PRECISION=fields/*field/precision",
    ),
    (
        &["TableOutput"],
        "TARGET_SCHEMA=schema TARGET_TABLE=table TRUNCATE_TABLE=truncate SPECIFY_DATABASE_FIELDS=specify_fields \
         DATABASE_FIELDNAME=fields/*field/column_name STREAM_FIELDNAME=fields/*field/stream_name",
    ),
    (&["Normaliser"], "NAME=fields/*field/name VALUE=fields/*field/value NORMALISED=fields/*field/norm"),
    (
        &["Denormaliser"],
        "NAME=fields/*field/field_name KEY_VALUE=fields/*field/key_value TARGET_NAME=fields/*field/target_name \
         TARGET_TYPE=fields/*field/target_type TARGET_FORMAT=fields/*field/target_format \
         TARGET_AGGREGATION=fields/*field/target_aggregation_type",
    ),
];

fn copy(element: &Element<'static>) -> Element<'static> {
    let mut own = Element::empty(element.line);
    (own.name, own.text, own.children) =
        (element.name, element.text.clone(), element.children.iter().map(copy).collect());
    own
}

/// Sets the text at a path, in the marked element of this `row`. What is missing is made.
fn put(owner: &mut Element<'static>, path: &'static str, row: usize, text: String) {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let (name, index) = first.strip_prefix('*').map_or((first, 0), |name| (name, row));
    while owner.all(name).count() <= index {
        let mut made = Element::empty(owner.line);
        made.name = name;
        owner.children.push(made);
    }
    match owner.children.iter_mut().filter(|child| child.name == name).nth(index) {
        Some(child) if rest.is_empty() => child.text = text.into(),
        Some(child) => put(child, rest, row, text),
        None => {}
    }
}

fn shown(value: &Expr) -> Option<String> {
    Some(match value.value()? {
        Value::Null => String::new(),
        Value::Bool(on) => if *on { "Y" } else { "N" }.to_owned(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        Value::Text(text) => text.to_string(),
    })
}

/// What a field holds in each row, if the rows come straight from the settings of a step.
fn values(step: &Step<'_>, mapping: Settings<'_>) -> Option<Vec<String>> {
    let Some(from) = mapping.given("source_step") else { return Some(vec![mapping.get("source_field").to_owned()]) };
    let (inputs, flow) = (step.inputs.borrow(), step.reading.flow.borrow());
    let rows = &inputs.iter().find(|(name, _)| same_name(name, from))?.1;
    let field = rows.find(mapping.get("source_field"))?;
    let mut port = rows.id;
    loop {
        let op = flow.ops.iter().find(|op| op.outputs.iter().any(|output| output.id == port))?;
        match &op.kind {
            OpKind::Values { rows, times } if times.as_int() == Some(1) => {
                let index = op.outputs[0].columns.iter().position(|column| *column == field.column);
                return rows
                    .iter()
                    .map(|row| shown(index.map(|index| &row[index]).or(field.meta.constant.as_ref())?))
                    .collect();
            }
            OpKind::Map(map) if map.outputs.iter().all(|output| output.when.as_bool() == Some(true)) => {
                port = op.inputs[0].id
            }
            _ => return None,
        }
    }
}

fn convert(step: &Step<'_>) -> Result<()> {
    if step.flag("no_execution") || step.given("target_file").is_some() || step.given("stream_source_step").is_some() {
        return Err(unsupported("a transformation that is written to a file, or rows that stream into the template"));
    }
    let template = step.referenced(Wanted::Transformation)?;
    let (mut filled, mut mappings) = (copy(template.element), step.all("mappings/mapping"));
    let is_constant = |mapping: &Settings<'_>| mapping.given("source_step").is_none();
    mappings.sort_by_key(is_constant);
    for mapping in mappings {
        let (name, key) = (mapping.get("target_step_name"), mapping.get("target_attribute_key"));
        let values =
            values(step, mapping).ok_or_else(|| unsupported("metadata that is known only when the job runs"))?;
        let target = filled.children.iter_mut().find(|child| child.name == "step" && child.child_text("name") == name);
        let Some(target) = target else { continue };
        let places = PLACES.iter().filter(|(kinds, _)| kinds.contains(&target.child_text("type")));
        let path = places
            .flat_map(|(_, places)| places.split(' '))
            .find_map(|place| place.strip_prefix(key)?.strip_prefix('='));
        let path = path.ok_or_else(|| unsupported(format_args!("the injection of {key} into `{name}`")))?;
        // Rows are laid over those that a grid has, and a constant fills all of them.
        let grid = path.split_once("/*").and_then(|(list, rest)| Some((list, rest.split('/').next()?)));
        let count = match grid {
            Some((list, item)) if is_constant(&mapping) => {
                target.child(list).map_or(0, |list| list.all(item).count()).max(1)
            }
            Some(_) => values.len(),
            None => 1,
        };
        values.into_iter().cycle().take(count).enumerate().for_each(|(row, text)| put(target, path, row, text));
    }
    let document = Document {
        header: template.header.clone(),
        element: Box::leak(Box::new(filled)),
        in_repository: template.in_repository,
        calls: Default::default(),
    };
    let caller = Caller { shown: step.get("source_step"), ..step.caller_of(template, RefCell::default())? };
    crate::transformation::add_steps(step.reading, &document, Some(&caller))?;
    let given = caller.outputs.take().into_iter().find(|(name, _)| *name == caller.shown);
    given.map_or(Ok(()), |(_, rows)| step.give(rows))
}
