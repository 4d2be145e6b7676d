//! tSchemaComplianceCheck.

use decant_ir::{Arith, Comparison, Expr, OnError, Prim, Script, Stmt, Type};
use decant_java::{JType, Primitive, Typed};

use super::{Converter, Role};
use crate::model::{Column, java_type};
use crate::rows::Member;
use crate::step::{Branch, Step};
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tSchemaComplianceCheck",
    role: Role::Rows,
    convert,
    doc: "All three modes, with Talend's codes and messages, and cutting of long text. Not: lengths in bytes.",
}];

/// When a value breaks a rule, with Talend's code and words for it.
struct Breach(Expr, i32, &'static str);

fn length(text: Expr) -> Expr {
    text.apply(Prim::Length, Type::Int32)
}

/// The rules for one column. `wanted` says what it should be like.
fn breaches(
    step: &mut Step<'_, '_>,
    member: &Member<'_>,
    wanted: &Column<'_>,
    empty_is_null: bool,
) -> Result<Vec<Breach>> {
    let value = member.column.expr();
    let is_text = matches!(member.ty, JType::String | JType::Object) && value.ty() == Type::Text;
    let empty = if is_text && empty_is_null {
        value.clone().compare(Comparison::Eq, Expr::text(""))
    } else {
        Expr::bool(false)
    };
    let absent = value.clone().is_null().or(empty);
    let checked = if wanted.nullable { absent.clone() } else { value.clone().is_null() }.negated();
    let mut found = Vec::new();
    if !wanted.nullable {
        found.push(Breach(absent, 4, "empty or null"));
    }
    let ty = java_type(wanted.type_id, true).unwrap_or(JType::Object);
    let wrong_date = "wrong DATE pattern or wrong DATE data";
    match ty {
        JType::Date if wanted.pattern.is_empty() => found.push(Breach(Expr::bool(true), 2, "Date format not defined")),
        JType::Date if is_text => {
            let mask = step.date_mask(wanted)?.unwrap_or(Expr::text(""));
            let fits = if step.settings.is_on("FAST_DATE_CHECK") {
                let syntax = Expr::text(super::fields::date_syntax(&mask, decant_ir::DateSyntax::Prefix)?.name());
                Expr::prim(Prim::ParseDate, [value.clone(), mask, syntax, Expr::bool(false)], Type::Timestamp)
                    .is_null()
                    .negated()
            } else {
                let arguments = [Typed::string(value.clone()), Typed::string(mask), Typed::boolean(Expr::bool(false))];
                let exact = usize::from(step.settings.is_on("STRICT_DATE_CHECK"));
                step.routine("TalendDate", "isDate", &arguments[..3 - exact], wanted.name)?
            };
            found.push(Breach(checked.clone().and(fits.negated()), 2, wrong_date));
        }
        JType::Date if member.ty == JType::Date => {
            found.push(Breach(Expr::bool(member.declared.pattern != wanted.pattern), 2, wrong_date))
        }
        JType::Date => found.push(Breach(
            Expr::bool(true),
            2,
            "The TYPE of inputting data is error. (one of OBJECT, STRING, DATE)",
        )),
        _ if is_text => {
            let wrong = match ty.primitive() {
                Some(Primitive::Boolean) => {
                    Expr::prim(Prim::Matches, [value.clone(), Expr::text("true|false")], Type::Bool).negated()
                }
                Some(Primitive::Char) => length(value.clone()).compare(Comparison::Ne, Expr::int(1)),
                _ if ty.ir().is_number() => value.clone().apply(Prim::Parse, ty.ir()).is_null(),
                _ => Expr::bool(false),
            };
            found.push(Breach(checked.clone().and(wrong), 2, "wrong type"));
        }
        _ => {}
    }
    let has_length = (member.ty == JType::String && !step.settings.is_on("SUB_STRING")) || value.ty() == Type::Int32;
    if let Some(most) = wanted.length.filter(|most| *most > 0 && has_length) {
        found.push(Breach(
            checked.and(length(value.clone().into_text()).compare(Comparison::Gt, Expr::int(most))),
            8,
            "exceed max length",
        ));
    }
    if let Some(places) = wanted.precision.filter(|_| ty == JType::BigDecimal) {
        let text = if value.ty() == Type::BigDecimal {
            value.clone().apply(Prim::PlainText, Type::Text)
        } else {
            value.clone().into_text()
        };
        let digits = |dropped: &str| {
            length(Expr::prim(Prim::RegexReplace, [text.clone(), Expr::text(dropped), Expr::text("")], Type::Text))
        };
        let too_fine = digits(r"^[^.]*\.?|0+$").compare(Comparison::Gt, Expr::int(places));
        let too_large = digits(r"^-?0*|\..*").compare(Comparison::Gt, Expr::int(wanted.length.unwrap_or(0) - places));
        let present = value.is_null().negated();
        found.push(Breach(present.clone().and(too_fine.clone()), 8, "precision Non-matches"));
        found.push(Breach(
            present.and(too_fine.negated()).and(too_large),
            8,
            "invalid Length setting is unsuitable for Precision",
        ));
    }
    Ok(found)
}

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["CHECK_STRING_BY_BYTE_LENGTH"])?;
    step.settings.ignore(&[
        "CUSTOMER",
        "EMPTY_IS_NULL",
        "IGNORE_TIMEZONE",
        "FAST_DATE_CHECK",
        "STRICT_DATE_CHECK",
        "CHARSET",
        "SUB_STRING",
        "CHECK_ALL",
    ]);
    let (input, custom) = (step.input()?, step.settings.table("CHECKCOLS"));
    let wanted: Vec<Column<'_>> = if step.settings.is_on("CHECK_ANOTHER") {
        step.node.schema_of("OTHER")
    } else if step.settings.is_on("CHECK_ALL") {
        step.node.schema()
    } else {
        let listed = step.node.schema().into_iter().zip(&custom).map(|(column, row)| Column {
            length: column.length.filter(|_| row.is_on("MAX_LENGTH")),
            pattern: row.get("DATEPATTERN"),
            ..Column::new(column.name, row.get("SELECTED_TYPE"), row.is_on("NULLABLE"))
        });
        listed.collect()
    };
    let (all_empty, empty_listed) =
        (step.settings.is_on("ALL_EMPTY_ARE_NULL"), step.settings.table("EMPTY_NULL_TABLE"));

    let (mut script, mut cut) = (Script::default(), Vec::new());
    let (mut codes, mut messages) = (Vec::new(), Vec::new());
    for (member, wanted) in input.members.iter().zip(&wanted) {
        let name = member.declared.name;
        let empty_is_null =
            all_empty || empty_listed.iter().any(|row| row.get("SCHEMA_COLUMN") == name && row.is_on("EMPTY_NULL"));
        let mut found = breaches(step, member, wanted, empty_is_null)?;
        found.retain(|breach| breach.0.as_bool() != Some(false));
        if let Some(most) = wanted.length.filter(|most| *most > 0 && step.settings.is_on("SUB_STRING")) {
            match member.ty {
                JType::String => cut.push((
                    name,
                    step.routine("StringHandling", "LEFT", &[member.value(), Typed::int(Expr::int(most))], name)?,
                )),
                ty if ty.ir() == Type::Int32 => return Err(unsupported("cutting a number to its length")),
                _ => {}
            }
        }
        if found.is_empty() {
            continue;
        }
        let mut local = |what: &str, value: Expr| {
            let local = step.job.ids.column_for(format!("{name} {what}"), &value);
            script.body.push(Stmt::Assign(local.clone(), value));
            local.expr()
        };
        let tests: Vec<Expr> = found.iter().map(|breach| local("breach", breach.0.clone())).collect();
        let each_code = tests
            .iter()
            .zip(&found)
            .map(|(test, breach)| Expr::choose(test.clone(), Expr::int(breach.1), Expr::int(0)));
        let code = local("code", each_code.reduce(|sum, code| sum.arith(Arith::Add, code)).unwrap_or(Expr::int(0)));
        let words = tests
            .iter()
            .zip(&found)
            .map(|(test, breach)| Expr::choose(test.clone(), Expr::text(format!("|{}", breach.2)), Expr::text("")));
        let start = Expr::text(format!(";{}:", name.replace('$', "\\$")));
        messages.push(Expr::prim(
            Prim::RegexReplaceFirst,
            [Expr::concat(words.collect::<Vec<_>>()), Expr::text(r"\|"), start],
            Type::Text,
        ));
        codes.push(code);
    }

    let fails = Expr::any_of(codes.iter().map(|code| code.clone().compare(Comparison::Gt, Expr::int(0))));
    let shortened = |name: &str| cut.iter().find(|(column, _)| *column == name).map(|(_, value)| value.clone());
    let values = step.copied_or(&input, &step.node.schema(), shortened)?;
    let mut branches = vec![Branch { name: step.output_name(&input.port.name), when: fails.clone().negated(), values }];
    if let Some(link) = step.link("REJECT") {
        // The code is that of the one column in breach, or 16 for several.
        let digits = Expr::concat(
            codes
                .iter()
                .map(|code| {
                    Expr::choose(
                        code.clone().compare(Comparison::Gt, Expr::int(0)),
                        Expr::concat([Expr::text(";"), code.clone().into_text()]),
                        Expr::text(""),
                    )
                })
                .collect::<Vec<_>>(),
        );
        let rest = |text: Expr| Expr::prim(Prim::SubstringFrom, [text, Expr::int(1)], Type::Text);
        let code = Expr::prim(Prim::RegexReplace, [rest(digits), Expr::text(".*;.*"), Expr::text("16")], Type::Text);
        let message = rest(Expr::concat(messages));
        let special = |name: &str| match name {
            "errorCode" => Some(code.clone()),
            "errorMessage" => Some(message.clone()),
            _ => shortened(name),
        };
        let values = step.copied_or(&input, &step.job.graph.schema(link), special)?;
        branches.push(Branch { name: step.second_name("REJECT", &input.port.name, "rejects"), when: fails, values });
    }
    let outputs = step.map(&input, script, branches, OnError::Fail)?;
    step.give(&outputs[0]);
    outputs.iter().skip(1).for_each(|rejects| step.reject(rejects));
    Ok(())
}
