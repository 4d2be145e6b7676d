//! Filter Rows, on fields whose types are not known until the job runs.

use decant_ir::{Comparison, Expr, Map, OnError, OpKind, Output, Port, Script, Type, Value};
use decant_source::canvas::{Canvas, unsupported};
use decant_source::xml::Element;

use crate::transformation::{field, only};
use crate::{Result, items};

/// The masks with which a constant prints as Rust prints it.
const PLAIN_MASKS: [&str; 3] = ["", "####0;-####0", "####0.0#########;-####0.0#########"];

pub fn has_targets(step: &Element<'_>) -> bool {
    !step.child_text("send_true_to").is_empty() && !step.child_text("send_false_to").is_empty()
}

/// Adds the fields that the condition tests.
pub fn fields<'e>(condition: &'e Element<'_>, names: &mut Vec<&'e str>) {
    names.push(condition.child_text("leftvalue"));
    items(condition, "conditions", "condition").for_each(|inner| fields(inner, names));
}

pub fn convert(canvas: &mut Canvas, step: &Element<'_>, input: &Port) -> Result<Vec<Port>> {
    only(step, &[], if has_targets(step) { &["send_true_to", "send_false_to"] } else { &["send_true_to"] })?;
    let root = items(step, "compare", "condition").next().ok_or_else(|| unsupported("no condition"))?;
    let test = condition(canvas, root, input)?;
    let holds = canvas.ids.column_for("holds", &test);
    let mut routes = vec![(step.child_text("send_true_to"), holds.expr())];
    routes.extend(has_targets(step).then(|| (step.child_text("send_false_to"), holds.expr().negated())));
    let route = |(target, when): (&str, Expr)| {
        let port = canvas.port(if target.is_empty() { &input.name } else { target }, input.columns.clone(), input.open);
        (port, Output { when, values: input.columns.iter().map(|column| column.expr()).collect() })
    };
    let (ports, outputs): (Vec<Port>, Vec<Output>) = routes.into_iter().map(route).unzip();
    let script = Script { state: Vec::new(), body: vec![decant_ir::Stmt::Assign(holds, test)] };
    canvas.emit(OpKind::Map(Map { script, outputs, on_error: OnError::Fail }), std::slice::from_ref(input), &ports);
    Ok(ports)
}

/// Conditions fold from left to right, with no precedence.
fn condition(canvas: &mut Canvas, element: &Element<'_>, input: &Port) -> Result<Expr> {
    let mut inner = items(element, "conditions", "condition");
    let mut result = match inner.next() {
        Some(first) => condition(canvas, first, input)?,
        None => test(canvas, element, field(input, element.child_text("leftvalue"))?.expr())?,
    };
    for next in inner {
        let other = condition(canvas, next, input)?;
        result = match next.child_text("operator") {
            "AND" => result.and(other),
            "OR" => result.or(other),
            "AND NOT" => result.and(other.negated()),
            "OR NOT" => result.or(other.negated()),
            operator => return Err(unsupported(format_args!("the operator `{operator}`"))),
        };
    }
    Ok(if element.child_text("negated") == "Y" { result.negated() } else { result })
}

/// Empty text counts as null, and null is less than everything.
fn test(canvas: &mut Canvas, element: &Element<'_>, left: Expr) -> Result<Expr> {
    let is_null = left.clone().into_text().or_else(Expr::text("")).compare(Comparison::Eq, Expr::text(""));
    let comparison = match element.child_text("function") {
        "IS NULL" => return Ok(is_null),
        "IS NOT NULL" => return Ok(is_null.negated()),
        "=" => Comparison::Eq,
        "<>" => Comparison::Ne,
        other => Comparison::from_symbol(other).ok_or_else(|| unsupported(format_args!("the function {other}")))?,
    };
    if matches!(comparison, Comparison::Lt | Comparison::Le) {
        canvas.assume("null is less than a value, as in release 10. In release 9 such a row fails the condition");
    }
    let value = element.child("value").filter(|_| element.child_text("rightvalue").is_empty());
    let (text, number) = constant(canvas, value.ok_or_else(|| unsupported("a comparison of two fields"))?)?;
    // The constant takes the type of the field, and only the conversion that fits the field gives a value.
    let as_text = left.clone().convert(Type::Text).compare(comparison, text);
    let as_number = number.map(|number| Expr::constant(Value::Float(number), Type::Float64));
    let as_number = as_number.map(|number| left.convert(Type::Float64).compare(comparison, number));
    let origin =
        format!("{}: the comparison is not converted for this type", canvas.origin(element.child_text("leftvalue")));
    let outcome = as_number.into_iter().fold(as_text, Expr::or_else).required(&origin.into());
    Ok(Expr::choose(is_null, Expr::bool(comparison.holds(std::cmp::Ordering::Less)), outcome))
}

/// The constant as text, and as a number if it is one.
fn constant(canvas: &Canvas, value: &Element<'_>) -> Result<(Expr, Option<f64>)> {
    let (kind, text) = (value.child_text("type"), value.child_text("text"));
    let whole = text.parse::<i32>().ok().filter(|whole| whole.to_string() == text).map(f64::from);
    let fraction = text.parse::<f64>().ok().filter(|number| (1e-3..1e7).contains(&number.abs()) && text.len() < 11);
    let is_plain = PLAIN_MASKS.contains(&value.child_text("mask")) && value.child_text("length") == "-1";
    match (kind, whole, fraction) {
        _ if text.is_empty() || value.child_text("isnull") == "Y" => Err(unsupported("a comparison with null")),
        ("String", ..) => Ok((canvas.redactor.value(text), whole)),
        ("Integer", Some(_), _) if is_plain => Ok((Expr::text(text), whole)),
        ("Number", _, Some(number)) if is_plain => Ok((Expr::text(format!("{number:?}")), fraction)),
        _ => Err(unsupported(format_args!("this constant of the type {kind}"))),
    }
}
