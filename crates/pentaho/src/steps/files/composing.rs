//! The steps that make JSON and XML of rows.

use decant_ir::{
    Aggregate, Arith, Col, Comparison, Composition, Existing, Expr, Field, Grouping, Layout, Measure, Name, OnError,
    OpKind, Read, Reduction, Source, Type, WithoutRows, XmlChild,
};

use super::forms::{default_forms, overridden};
use super::targets;
use crate::convert::{integer, is_null, only_if};
use crate::meta::{Meta, Trim};
use crate::rows::{Rows, Value};
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["JsonOutput"],
        convert: json,
        cosmetic: &["addtoresult", "AddToResult", "create_parent_folder"],
        doc: "Not in compatibility mode, or with a variable as the size of a block.",
    },
    Converter {
        kinds: &["XMLOutput"],
        convert: xml_file,
        cosmetic: &["nullif"],
        doc: "Not Zip, split files or servlets.",
    },
    Converter {
        kinds: &["AddXML"],
        convert: xml_field,
        cosmetic: &[],
        doc: "Characters outside the encoding are not escaped.",
    },
];

/// Adds the values as helpers, and then what `compose` makes of their columns. Gives an edit of the rows as they
/// were, and the text.
fn composed<'s, 'a>(
    step: &'s Step<'a>,
    mut edit: Edit<'s, 'a>,
    values: Vec<Expr>,
    compose: impl FnOnce(Vec<Col>) -> Composition,
) -> (Edit<'s, 'a>, Expr) {
    let known = edit.fields.len();
    let mut places = Vec::new();
    for value in values {
        places.push(edit.fields.iter().position(|(_, own)| own.expr == value).unwrap_or_else(|| {
            super::cells::push(&mut edit, "member_text", Value::plain(value));
            edit.fields.len() - 1
        }));
    }
    let rows = edit.finish();
    let source = Source::Composed(compose(places.into_iter().map(|place| rows.fields[place].column.clone()).collect()));
    let text = step.new_field("composed_text", Type::Text, Meta::default());
    let (read, made) = (
        Read { source, fields: vec![Field::new(text.column.clone())], on_error: OnError::Fail },
        step.continued(&rows, [text.clone()]),
    );
    step.emit(OpKind::Read(read), &[&rows], &[&made]);
    let mut edit = step.edit(made);
    edit.fields.truncate(known);
    (edit, text.column.expr())
}

/// A row for each block of `size` rows, or for all, with the objects and the block's number from 0. A full block has
/// the fields of its last row, and any other has nulls.
fn blocks<'s, 'a>(step: &'s Step<'a>, mut edit: Edit<'s, 'a>, object: Expr, size: i64) -> (Edit<'s, 'a>, Expr, Expr) {
    let known = edit.fields.len();
    edit.closes = true;
    edit.add("json_object", Value::plain(object));
    let mut rows = edit.finish();
    if size > 0 {
        let (numbered, place) = step.numbered(&rows);
        let mut edit = step.edit(numbered);
        edit.fields.pop();
        edit.add(
            "json_block",
            Value::plain(place.arith(Arith::Subtract, integer(1)).arith(Arith::Divide, integer(size))),
        );
        rows = edit.finish();
    }
    let measure = |name: &str, ty, function, argument| Measure { column: step.column(name, ty), function, argument };
    let join = Reduction::Join { separator: Expr::text(","), distinct: false };
    let mut measures = vec![measure("json_objects", Type::Text, join, rows.fields[known].column.expr())];
    if size > 0 {
        measures.push(measure("json_rows", Type::Int64, Reduction::Count, rows.fields[known].column.expr()));
        let last =
            |column: &Col| measure(&column.name, column.ty, Reduction::Last { skip_nulls: false }, column.expr());
        measures.extend(rows.fields[..known].iter().map(|field| last(&field.column)));
    }
    let keys: Vec<Col> = rows.columns().split_off(known + 1);
    let columns: Vec<Col> = measures.iter().map(|measure| measure.column.clone()).collect();
    let fields =
        keys.iter().chain(&columns).map(|column| crate::rows::Field { column: column.clone(), meta: Meta::default() });
    let (grouped, number) = (step.new_rows(fields.collect()), keys.first().map_or_else(|| integer(0), Col::expr));
    let grouping = if size > 0 { Grouping::Adjacent } else { Grouping::Unordered };
    step.emit(OpKind::Aggregate(Aggregate { keys, grouping, measures }), &[&rows], &[&grouped]);
    let mut edit = step.edit(grouped);
    let carried = |(index, field): (usize, &crate::rows::Field)| {
        let value = match columns.get(index + 2) {
            Some(last) => only_if(columns[1].expr().compare(Comparison::Eq, integer(size)), last.expr()),
            None => Expr::null(if field.column.ty == Type::Unknown { Type::Text } else { field.column.ty }),
        };
        (field.column.name.to_string(), field.value().with(value))
    };
    edit.fields = rows.fields[..known].iter().enumerate().map(carried).collect();
    (edit, columns[0].expr(), number)
}

fn json(step: &Step<'_>) -> Result<()> {
    let size = step.given("nrRowsInBloc").map_or(Some(0), |_| step.number("nrRowsInBloc"));
    let size = size.filter(|_| !step.flag("compatibility_mode"));
    let size = size.ok_or_else(|| unsupported("compatibility mode, or a variable as the size of a block"))?.max(0);
    let operation = step.get("operation_type");
    let (to_file, to_field) = (["writetofile", "both"].contains(&operation), operation != "writetofile");
    let (mut edit, mut members, mut values) = (step.edit(step.input()?), Vec::new(), Vec::new());
    for field in step.all("fields/field") {
        let value = edit.get(field.get("name"))?;
        let ty = value.expr.ty();
        let date = (ty == Type::Unknown).then(|| step.text(&value.meta.mask_for(Type::Timestamp)));
        members.push((step.expanded(field.get("element")), date));
        values.push(if matches!(ty, Type::Text | Type::Timestamp | Type::Bytes) {
            step.string(&value)?
        } else {
            value.expr
        });
    }
    let passed = edit.input.clone();
    if to_field && size > 1 && passed.open.is_some() {
        return Err(unsupported("blocks of rows whose fields only the run knows"));
    }
    let (edit, object) = composed(step, edit, values, |columns| {
        let member = |(column, (key, format))| (key, Field { format, ..Field::new(column) });
        Composition::JsonObject(columns.into_iter().zip(members).map(member).collect())
    });
    let (mut edit, objects, number) =
        if size == 1 && !to_file { (edit, object, integer(0)) } else { blocks(step, edit, object, size) };
    let key = step.expanded(&step.get("jsonBloc").replace('\\', r"\\").replace('"', "\\\"").replace('/', r"\/"));
    let text = Expr::concat([Expr::text("{\""), key, Expr::text("\":["), objects, Expr::text("]}")]);
    let target = step.given("outputValue");
    if to_file {
        let stem = targets::stem(step, targets::own_name(step)?)?;
        let path = targets::extended(
            step,
            if size > 0 { Expr::concat([stem, Expr::text("_"), number.into_text()]) } else { stem },
        );
        let named = (size > 0).then(|| ("written_path".to_owned(), path.clone()));
        let values = [("json".to_owned(), text.clone())].into_iter().chain(named).collect();
        let (rows, mut fields) = targets::selected(step, step.edit(edit.input.clone()), values, false);
        let path = fields.pop_if(|_| size > 0).map_or(path, |named| named.column.expr());
        let mut write = targets::plain(step, path, Layout::WholeLine, fields);
        write.row_separator = Expr::text("");
        write.existing = if step.flag("file/append") { Existing::Append } else { Existing::Replace };
        targets::write(step, write, &rows, passed)?;
    } else {
        step.skip(&["file", "encoding"]);
    }
    if !to_field {
        return Ok(());
    }
    edit.add(target.ok_or_else(|| invalid("it names no output field"))?, Value::plain(text));
    step.give(edit.finish())
}

/// It goes into the document as it is.
fn xml_name(step: &Step<'_>, name: &str) -> Result<Name> {
    let is_plain = !name.is_empty() && !name.contains(['<', '>', '&', '"']);
    is_plain
        .then(|| step.reading.redactor.redact(name).into())
        .ok_or_else(|| invalid(format_args!("`{name}` is no name in XML")))
}

fn xml_file(step: &Step<'_>) -> Result<()> {
    if step.flag("file/zipped") {
        return Err(unsupported("a Zip file"));
    }
    let (mut edit, grid) = (step.edit(step.input()?), step.all("fields/field"));
    let (mut values, mut attributes) = (Vec::new(), Vec::new());
    for field in &grid {
        let value = edit.get(field.get("name"))?;
        let meta = Meta { mask: field.get("format"), trim: value.meta.trim, ..overridden(&value.meta, *field) };
        let name = xml_name(step, field.given("element").unwrap_or(field.get("name")))?;
        attributes.extend((field.get("content_type") == "Attribute").then(|| name.clone()));
        values.push((name.to_string(), step.string(&Value { meta, ..value })?));
    }
    for (name, value) in edit.fields.iter().filter(|_| grid.is_empty()) {
        values.push((xml_name(step, name)?.to_string(), step.string(value)?));
    }
    let passed: Rows = edit.input.clone();
    let has_others = grid.is_empty() && passed.open.is_some();
    let (rows, fields) = targets::selected(step, edit, values, has_others);
    let layout = Layout::Elements {
        root: xml_name(step, step.get("xml_main_element"))?,
        row: xml_name(step, step.get("xml_repeat_element"))?,
        namespace: step.given("name_space").map(|name| step.reading.redactor.redact(name).into()),
        attributes,
        omit_empty: step.flag("file/omit_null_values") && !grid.is_empty(),
    };
    let mut write = targets::plain(step, targets::path(step)?, layout, fields);
    write.options.others = has_others.then(default_forms);
    if write.options.without_rows == WithoutRows::EmptyFile {
        write.options.without_rows = WithoutRows::Header;
    }
    targets::write(step, write, &rows, passed)
}

/// Numbers take the grid's mask or else Java's own, and dates the grid's or else their own.
fn xml_text(step: &Step<'_>, value: &Value, field: crate::settings::Settings<'_>) -> Result<Expr> {
    const JAVA_DEFAULT: &str = "#,##0.###";
    let given = overridden(&value.meta, field);
    let as_number = Meta { mask: field.given("format").unwrap_or(JAVA_DEFAULT), trim: Trim::None, ..given.clone() };
    let own = Meta { mask: given.mask, ..value.meta.clone() };
    let meta = if value.expr.ty().is_number() || (value.expr.ty() == Type::Unknown && given.mask.is_empty()) {
        as_number
    } else {
        own
    };
    let text = step.string(&Value { meta, ..value.clone() })?;
    let null = if step.flag("file/omitNullValues") { Expr::null(Type::Text) } else { step.text(field.get("nullif")) };
    field.skip(&["nullif"]);
    Ok(Expr::choose(is_null(&value.expr), null, text))
}

fn xml_field(step: &Step<'_>) -> Result<()> {
    let (mut edit, mut values, mut places) = (step.edit(step.input()?), Vec::new(), Vec::new());
    for field in step.all("fields/field") {
        values.push(xml_text(step, &edit.get(field.get("name"))?, field)?);
        let (name, parent) =
            (xml_name(step, field.given("element").unwrap_or(field.get("name")))?, field.get("attributeParentName"));
        places.push((name, field.flag("attribute").then_some(parent)));
    }
    let root = xml_name(step, step.get("xml_repeat_element"))?;
    let (mut edit, element) = composed(step, edit, values, |columns| {
        let (mut attributes, mut children) = (Vec::new(), Vec::<XmlChild>::new());
        for (value, (name, parent)) in columns.into_iter().zip(places) {
            let Some(parent) = parent else {
                children.push(XmlChild { name, value, attributes: Vec::new() });
                continue;
            };
            let owner = children.iter_mut().find(|child| &*child.name == parent && child.name != root);
            let all = owner.map_or(&mut attributes, |child| &mut child.attributes);
            // A DOM keeps attributes in the order of their names.
            all.retain(|(earlier, _)| *earlier != name);
            all.insert(all.partition_point(|(earlier, _)| *earlier < name), (name, value));
        }
        Composition::XmlElement { name: root, attributes, children }
    });
    let declaration = format!(r#"<?xml version="1.0" encoding="{}"?>"#, step.given("encoding").unwrap_or("UTF-8"));
    let declaration = step.text(if step.flag("file/omitXMLheader") { "" } else { &declaration });
    let target = step.given("valueName").ok_or_else(|| invalid("it names no output field"))?;
    edit.add(target, Value::plain(Expr::concat([declaration, element])));
    step.give(edit.finish())
}
