//! The Data Validator.

use decant_ir::{Comparison, Expr, Prim, Stmt, Type};

use super::Converter;
use crate::convert::{is_null, only_if, turns_out};
use crate::meta::{Meta, type_named};
use crate::rows::{Rows, Value};
use crate::settings::Settings;
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["Validator"],
    convert,
    cosmetic: &["validation_name", "concat_separator", "sourcing_step", "sourcing_field", "data_type_verified"],
    doc: "An error without a description of its own is not worded as in Kettle. Not several errors in one row of the error hop.",
}];

/// When a rule is broken, and the description, the field and the code of that error.
type Breach = (Expr, [Expr; 3]);

/// `listed` says whether the value is among those that another step allows.
fn breaches(step: &Step<'_>, rule: Settings<'_>, value: &Value, listed: Option<Expr>) -> Result<Vec<Breach>> {
    let (name, declared) = (rule.get("name"), type_named(rule.get("data_type"))?);
    let meta = Meta {
        mask: rule.get("conversion_mask"),
        point: rule.get("decimal_symbol"),
        grouping: rule.get("grouping_symbol"),
        ..Meta::default()
    };
    let constant = |text: &str| {
        let text = Value { expr: step.expanded(text), meta: meta.clone() };
        Ok(text.with(step.convert(&text, declared.unwrap_or(Type::Text), name)?))
    };
    let (absent, text) = (is_null(&value.expr), step.string(value)?);
    let mut broken = vec![
        (absent.clone().and(Expr::bool(!rule.flag("null_allowed"))), 1),
        (absent.clone().negated().and(Expr::bool(rule.flag("only_null_allowed"))), 15),
    ];
    if let Some(ty) = declared.filter(|_| rule.flag("data_type_verified")) {
        step.expects(value, ty);
        let fits = if value.expr.ty() == Type::Unknown {
            turns_out(&value.expr, ty).or_else(Expr::bool(true))
        } else {
            Expr::bool(value.expr.ty() == ty)
        };
        broken.push((fits.negated(), 4));
    }
    let mut when_present = |test: Expr, code| broken.push((absent.clone().negated().and(test), code));
    for (path, comparison, code) in [("min_length", Comparison::Lt, 3), ("max_length", Comparison::Gt, 2)] {
        if let Some(limit) =
            Some(step.whole_number(rule.get(path), -1)).filter(|limit| limit.as_int().is_none_or(|limit| limit >= 0))
        {
            when_present(
                text.clone().apply(Prim::Length, Type::Int32).convert(Type::Int64).compare(comparison, limit),
                code,
            );
        }
    }
    for (path, comparison, code) in [("min_value", Comparison::Lt, 5), ("max_value", Comparison::Gt, 6)] {
        if let Some(limit) = rule.given(path) {
            when_present(step.compared(value, comparison, &constant(limit)?)?, code);
        }
    }
    let allowed = rule
        .all("allowed_value/value")
        .into_iter()
        .map(|one| step.compared(value, Comparison::Eq, &constant(one.value())?));
    let allowed = allowed.collect::<Result<Vec<_>>>()?;
    if let Some(listed) = listed.or((!allowed.is_empty()).then(|| Expr::any_of(allowed))) {
        when_present(listed.negated(), 7);
    }
    if rule.flag("only_numeric_allowed") && !value.expr.ty().is_number() {
        when_present(Expr::prim(Prim::Matches, [text.clone(), Expr::text(r"\d*")], Type::Bool).negated(), 8);
    }
    let tests = [
        ("start_string", Prim::StartsWith, 9),
        ("end_string", Prim::EndsWith, 10),
        ("start_string_not_allowed", Prim::StartsWith, 11),
        ("end_string_not_allowed", Prim::EndsWith, 12),
        ("regular_expression", Prim::Matches, 13),
        ("regular_expression_not_allowed", Prim::Matches, 14),
    ];
    for (path, prim, code) in tests.into_iter().filter(|(path, ..)| rule.given(path).is_some()) {
        let holds = Expr::prim(prim, [text.clone(), step.expanded(rule.get(path))], Type::Bool);
        when_present(if path.ends_with("not_allowed") { holds } else { holds.negated() }, code);
    }
    if rule.given("error_description").is_none() {
        step.describes_errors();
    }
    let own = |path, default: String| step.expanded(rule.given(path).unwrap_or(&default));
    let breach = |(when, code): (Expr, u8)| {
        (
            when,
            [
                own("error_description", format!("{name} breaks the rule KVD{code:03}")),
                step.text(name),
                own("error_code", format!("KVD{code:03}")),
            ],
        )
    };
    Ok(broken.into_iter().filter(|(when, _)| when.as_bool() != Some(false)).map(breach).collect())
}

fn convert(step: &Step<'_>) -> Result<()> {
    let rules = step.all("validator_field");
    let mut sources: Vec<(&str, Rows)> = Vec::new();
    for from in rules.iter().filter(|rule| rule.flag("is_sourcing_values")).map(|rule| rule.get("sourcing_step")) {
        sources.extend(step.info(from).ok().map(|rows| (from, rows)));
    }
    let mut rows = step.input()?;
    let values = rules.iter().map(|rule| step.value(&mut rows, rule.get("name"))).collect::<Result<Vec<_>>>()?;
    let (width, mut all) = (rows.fields.len(), Vec::new());
    for (rule, value) in rules.iter().zip(&values) {
        let source =
            sources.iter_mut().find(|(from, _)| rule.flag("is_sourcing_values") && *from == rule.get("sourcing_step"));
        let mut listed = None;
        if let Some((_, source)) = source {
            let allowed = step.value(source, rule.get("sourcing_field"))?;
            let keys = vec![(step.string(value)?, step.string(&allowed)?)];
            let (looked_up, found) = step.look_up(&rows, source, keys, &[]);
            (rows, listed) = (looked_up, Some(found));
        }
        all.extend(breaches(step, *rule, value, listed)?);
    }
    let mut edit = step.edit(rows);
    edit.fields.truncate(width);
    let reports_all = step.flag("validate_all");
    if step.error_hop.is_none() {
        edit.script
            .body
            .extend(all.into_iter().map(|(when, [why, ..])| Stmt::when(when, vec![Stmt::fail(&step.name, why)])));
        step.skip(&["concat_errors"]);
        return step.give(edit.finish());
    }
    if reports_all && step.flag("concat_errors") {
        return Err(unsupported("several errors in one row"));
    }
    // The numbers of the rules that a row breaks, each after a comma.
    let number = |index: usize| Expr::text(format!(",{index}"));
    let broken = match reports_all {
        true => Expr::concat(
            all.iter()
                .enumerate()
                .map(|(index, (when, _))| Expr::choose(when.clone(), number(index), Expr::text("")))
                .collect::<Vec<_>>(),
        ),
        false => all
            .iter()
            .enumerate()
            .rev()
            .fold(Expr::text(""), |others, (index, (when, _))| Expr::choose(when.clone(), number(index), others)),
    };
    edit.add("broken_rules", Value::plain(broken));
    let is_valid = edit.fields[width].1.expr.clone().compare(Comparison::Eq, Expr::text(""));
    let mut both = edit.route(vec![is_valid.clone(), is_valid.negated()]);
    let (invalid, mut valid) = (both.remove(1), step.edit(both.remove(0)));
    let numbers = crate::convert::replaced(invalid.fields[width].column.expr(), r"\A,", "");
    let (each, which, _) = step.exploded(
        &invalid,
        Expr::prim(Prim::Split, [numbers, Expr::text(","), Expr::int(0)], Type::List(&Type::Text)),
        false,
    );
    let why = [0, 1, 2].map(|part| {
        let is = |index: usize| which.clone().compare(Comparison::Eq, Expr::text(index.to_string()));
        let texts = all.iter().enumerate().map(|(index, (_, why))| only_if(is(index), why[part].clone()));
        texts.rev().fold(Expr::null(Type::Text), |others, text| text.or_else(others))
    });
    step.reject(each.input.clone(), why, &each.input.columns()[width..]);
    valid.fields.pop();
    step.give(valid.finish())
}
