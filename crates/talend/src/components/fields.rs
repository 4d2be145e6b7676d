//! How Talend's readers and writers turn columns into text and back.

use decant_ir::{DateFormat, DateSyntax, Expr, Field, OnError, OpKind, Read, Source, Type};
use decant_java::{JType, Primitive};

use crate::model::Column;
use crate::rows::{Member, Rows, column_type};
use crate::step::Step;
use crate::{Result, unsupported};

/// What `Date.toString` gives, for a column without a mask.
pub const PLAIN_DATE: &str = "EEE MMM dd HH:mm:ss zzz yyyy";

pub fn date_syntax(mask: &Expr, otherwise: DateSyntax) -> Result<DateSyntax> {
    match mask.as_text() {
        Some("yyyy-MM-dd" | "yyyy-MM-dd HH:mm:ss") => Ok(DateSyntax::Offsets),
        Some(_) => Ok(otherwise),
        None => Err(unsupported("a computed date mask in a schema")),
    }
}

/// The thousands and decimal separators, if the component has its own.
pub fn separators(step: &mut Step<'_, '_>) -> Result<Option<(Expr, Expr)>> {
    step.settings.ignore(&["THOUSANDS_SEPARATOR", "DECIMAL_SEPARATOR"]);
    if !step.settings.is_on("ADVANCED_SEPARATOR") {
        return Ok(None);
    }
    let mut separator = |name| Ok(step.text(name, "\"\"")?.or_else(Expr::text("")));
    Ok(Some((separator("THOUSANDS_SEPARATOR")?, separator("DECIMAL_SEPARATOR")?)))
}

/// The options of a reader that bear on each of its fields.
#[derive(Default)]
pub struct Parsing {
    pub strict_dates: bool,
    pub separators: Option<(Expr, Expr)>,
}

/// Text from a file is never null, but where its column has a default.
pub fn read_field(step: &mut Step<'_, '_>, column: &Column<'_>, parsing: &Parsing) -> Result<Field> {
    let ty = column.ty()?;
    if ty == JType::Bytes {
        return Err(unsupported(format_args!("the binary column `{}` in a text file", column.name)));
    }
    let is_text = matches!(ty, JType::String | JType::Object);
    let empty = step.default_value(column)?;
    let nullable = empty.as_ref().map_or(!is_text && !ty.is_primitive(), Expr::nullable);
    let date = match ty {
        JType::Date => {
            let mask = step.date_mask(column)?.unwrap_or(Expr::text("dd-MM-yyyy"));
            Some(DateFormat { syntax: date_syntax(&mask, DateSyntax::Whole)?, mask, lenient: !parsing.strict_dates })
        }
        _ => None,
    };
    Ok(Field {
        required: ty.is_primitive() && empty.is_none(),
        one_character: ty.primitive() == Some(Primitive::Char),
        separators: parsing.separators.clone().filter(|_| ty.ir().is_number()),
        empty,
        date,
        // A date of blanks is null too.
        ..Field::new(step.job.ids.column(column.name, column_type(ty), nullable || ty == JType::Date))
    })
}

pub fn written_field(step: &mut Step<'_, '_>, member: &Member<'_>, separators: Option<&(Expr, Expr)>) -> Result<Field> {
    let ty = member.column.ty;
    let mask = if member.ty == JType::Date { step.date_mask(&member.declared)? } else { None };
    let date = |mask| DateFormat { mask, syntax: DateSyntax::Whole, lenient: true };
    Ok(Field {
        name: member.declared.name.into(),
        date: (ty == Type::Timestamp).then(|| date(mask.unwrap_or(Expr::text(PLAIN_DATE)))),
        scale: member.declared.precision.filter(|_| member.ty == JType::BigDecimal),
        separators: separators.filter(|_| ty.is_number()).cloned(),
        ..Field::new(member.column.clone())
    })
}

/// Reads the component's schema from a source, and sends the rows that do not parse where Talend would.
pub fn read<'a>(
    step: &mut Step<'_, 'a>,
    source: Source,
    fields: Vec<Field>,
    path: Option<&Expr>,
    die_on_error: bool,
) -> Result<()> {
    let member = |(declared, field): (Column<'a>, &Field)| {
        Ok(Member { declared, column: field.column.clone(), ty: declared.ty()? })
    };
    let members = step.node.schema().into_iter().zip(&fields).map(member).collect::<Result<Vec<_>>>()?;
    let name = step.source_name(path);
    let rows = step.rows(name.clone(), members);
    step.title(1, format!("read {name}"));
    let reject = step.link("REJECT");
    // Talend counts the rows that it reads, good or bad.
    let counted = step.variable("NB_LINE").is_some();
    if reject.is_none() && (die_on_error || !counted) {
        let on_error = if die_on_error { OnError::Fail } else { OnError::Drop };
        step.emit(OpKind::Read(Read { source, fields, on_error }), [], [rows.port.clone()]);
        step.count("NB_LINE", &[&rows]);
        step.give(&rows);
        return Ok(());
    }

    let reason = step.job.ids.column("error", Type::Text, false);
    let unparsed = |member: &Member<'a>| Member {
        column: step.column(member.declared.name, member.ty.boxed()),
        ty: member.ty.boxed(),
        ..member.clone()
    };
    let mut bad = step.rows(step.second_name("REJECT", &name, "rejects"), rows.members.iter().map(unparsed).collect());
    bad.port.columns.push(reason.clone());
    if die_on_error {
        // The first bad row ends the job, so the reject link stays empty.
        step.emit(OpKind::Read(Read { source, fields, on_error: OnError::Fail }), [], [rows.port.clone()]);
        step.emit(OpKind::Values { rows: Vec::new(), times: Expr::int(1) }, [], [bad.port.clone()]);
    } else {
        let read = Read { source, fields, on_error: OnError::Reject(reason.clone()) };
        step.emit(OpKind::Read(read), [], [rows.port.clone(), bad.port.clone()]);
    }
    step.count("NB_LINE", &[&rows, &bad]);
    step.give(&rows);
    if let Some(link) = reject {
        let rejected = with_reason(step, &bad, &step.job.graph.schema(link), Expr::null(Type::Text), reason.expr())?;
        step.reject(&rejected);
    }
    Ok(())
}

/// The rows of a reject link. A primitive column that has no value holds its zero.
pub fn with_reason<'a>(
    step: &mut Step<'_, 'a>,
    bad: &Rows<'a>,
    schema: &[Column<'a>],
    code: Expr,
    message: Expr,
) -> Result<Rows<'a>> {
    let special = |name: &str| match name {
        "errorCode" => Some(code.clone()),
        "errorMessage" => Some(message.clone()),
        _ => {
            let ty = schema.iter().find(|column| column.name == name)?.ty().ok().filter(|ty| ty.is_primitive())?;
            let member = bad.find(name).filter(|member| member.ty == ty.boxed())?;
            Some(member.column.expr().or_else(ty.initial()))
        }
    };
    let values = step.copied_or(bad, schema, special)?;
    let branch = crate::step::Branch { name: bad.port.name.clone(), when: Expr::bool(true), values };
    let rows = step.map(bad, decant_ir::Script::default(), vec![branch], OnError::Fail)?.remove(0);
    step.inexact_text(&rows, "errorMessage");
    Ok(rows)
}
