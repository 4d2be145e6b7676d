//! tConvertType.

use decant_ir::{Comparison, DateSyntax, Expr, OnError, Prim, Script, Stmt, Type};
use decant_java::{JType, Primitive};

use super::{Converter, Role, fields};
use crate::model::Column;
use crate::rows::{Member, blank};
use crate::step::{Branch, Step};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tConvertType",
    role: Role::Rows,
    convert,
    doc: "Automatic and listed casts. A row that fails is dropped, rejected or ends the job. Not: lists, bytes, and objects of unknown type.",
}];

/// The converted value, which is null if it fails, and the condition under which null is the right answer.
pub fn cast(step: &mut Step<'_, '_>, value: Expr, from: &Member<'_>, to: &Column<'_>) -> Result<(Expr, Expr)> {
    let target = to.ty()?;
    let absent = value.clone().is_null();
    let is_char = |ty: JType| ty.primitive() == Some(Primitive::Char);
    let converted = match (value.ty(), target.ir()) {
        _ if target == JType::Object || from.ty.boxed() == target.boxed() => value,
        (Type::Bytes, _) | (_, Type::Bytes) => {
            return Err(unsupported(format_args!("a cast of bytes, in `{}`", to.name)));
        }
        (Type::Text, Type::Timestamp) if !is_char(from.ty) => {
            let mask = step
                .date_mask(to)?
                .ok_or_else(|| unsupported(format_args!("the date `{}` without a mask", to.name)))?;
            let syntax = Expr::text(fields::date_syntax(&mask, DateSyntax::Prefix)?.name());
            let empty = value.clone().apply(Prim::Trim, Type::Text).compare(Comparison::Eq, Expr::text(""));
            return Ok((
                Expr::prim(Prim::ParseDate, [value, mask, syntax, Expr::bool(true)], Type::Timestamp),
                absent.or(empty),
            ));
        }
        (Type::Timestamp, Type::Text) if !is_char(target) => {
            let mask = step.date_mask(&from.declared)?.unwrap_or(Expr::text(fields::PLAIN_DATE));
            Expr::prim(Prim::FormatDate, [value, mask, Expr::text("")], Type::Text)
        }
        (Type::Timestamp, Type::Int64) => value.apply(Prim::EpochMillis, Type::Int64),
        (Type::Text, Type::Text) if is_char(target) => Expr::choose(
            value.clone().apply(Prim::Length, Type::Int32).compare(Comparison::Eq, Expr::int(1)),
            value,
            Expr::null(Type::Text),
        ),
        (_, Type::Text) if !is_char(target) => value.into_text(),
        (Type::Text, Type::Bool) if !is_char(from.ty) => {
            let is = |word| value.clone().apply(Prim::FoldCase, Type::Text).compare(Comparison::Eq, Expr::text(word));
            Expr::choose(
                is("true"),
                Expr::bool(true),
                Expr::choose(is("false"), Expr::bool(false), Expr::null(Type::Bool)),
            )
        }
        (Type::Text, ty) if ty.is_number() && is_char(from.ty) => value.apply(Prim::CharCode, Type::Int32).convert(ty),
        (Type::Text, ty) if ty.is_number() => value.apply(Prim::Parse, ty),
        (ty, Type::Text) if ty.is_number() => value.convert(Type::Int32).apply(Prim::FromCharCode, Type::Text),
        (from, to) if from.is_number() && to.is_number() => value.convert(to),
        // Talend has no such cast, and fails even on null.
        (_, ty) => return Ok((Expr::null(ty), Expr::bool(false))),
    };
    Ok((converted, absent))
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input()?;
    let (listed, automatic) = (step.settings.table("MANUALTABLE"), step.settings.is_on("AUTOCAST"));
    let (empty_is_null, die) = (step.settings.is_on("EMPTYTONULL"), step.settings.is_on("DIEONERROR"));
    let reject = step.link("REJECT");
    let (mut script, mut values, mut failures) = (Script::default(), Vec::new(), Vec::new());
    for column in step.node.schema() {
        let source = listed
            .iter()
            .rfind(|row| row.get("OUTPUT_COLUMN") == column.name)
            .map(|row| input.member(row.get("INPUT_COLUMN")));
        let Some(member) = source.transpose()?.or(input.find(column.name).filter(|_| automatic)) else {
            values.push((column, blank(column.ty()?)));
            continue;
        };
        let mut value = member.column.expr();
        if empty_is_null && matches!(member.ty, JType::String | JType::Object) && value.ty() == Type::Text {
            value = Expr::choose(value.clone().compare(Comparison::Eq, Expr::text("")), Expr::null(Type::Text), value);
        }
        let (converted, absent) = cast(step, value.clone(), member, &column)?;
        let ty = column.ty()?;
        let nothing = if ty.is_primitive() { ty.initial() } else { Expr::null(converted.ty()) };
        let can_fail = converted != value
            && (converted.is_null_constant() || cast(step, value.known_present(), member, &column)?.0.nullable());
        let result = if !can_fail {
            converted.or_else(nothing)
        } else if die {
            Expr::choose(absent, nothing, converted.required(&step.origin(column.name)))
        } else {
            let local = step.job.ids.column_for(column.name, &converted);
            script.body.push(Stmt::Assign(local.clone(), converted));
            failures.push((column.name, local.expr().is_null().and(absent.negated())));
            local.expr().or_else(nothing)
        };
        values.push((column, result));
    }
    let fails = Expr::any_of(failures.iter().map(|(_, fails)| fails.clone()));
    let mut branches = vec![Branch {
        name: step.output_name(&input.port.name),
        when: fails.clone().negated(),
        values: values.clone(),
    }];
    if let Some(link) = reject {
        let reasons = failures.iter().map(|(name, fails)| {
            Expr::choose(fails.clone(), Expr::text(format!(";{name}:cannot be converted")), Expr::text(""))
        });
        let message =
            Expr::prim(Prim::SubstringFrom, [Expr::concat(reasons.collect::<Vec<_>>()), Expr::int(1)], Type::Text);
        let special = |name: &str| match name {
            "errorCode" => Some(Expr::text("2")),
            "errorMessage" => Some(message.clone()),
            _ => values.iter().find(|(column, _)| column.name == name).map(|(_, value)| value.clone()),
        };
        let values = step.copied_or(&input, &step.job.graph.schema(link), special)?;
        branches.push(Branch { name: step.second_name("REJECT", &input.port.name, "rejects"), when: fails, values });
    }
    let outputs = step.map(&input, script, branches, OnError::Fail)?;
    step.count("NB_LINE", &[&input]);
    step.give(&outputs[0]);
    if let Some(rejects) = outputs.get(1) {
        step.inexact_text(rejects, "errorMessage");
        step.reject(rejects);
    }
    Ok(())
}
