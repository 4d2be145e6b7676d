//! Data Conversion from text to integers and to text, with its error output.

use decant_ir::{Comparison, Expr, Name, OnError, Port, Prim, Script, Stmt, Type};
use decant_source::canvas::{only_defaults, unsupported};
use decant_source::xml::Element;

use crate::Result;
use crate::pipeline::{Step, column_type, passed, properties, setting};

const SOURCE: &str = "SourceInputColumnLineageID";
const CONVERSION_FAILED: i32 = -1_071_607_681;

/// The text, which fails the job if it is longer than the column.
pub fn fitting(text: Expr, column: &Element<'_>, origin: &Name) -> Result<Expr> {
    let refused = |what| unsupported(format_args!("{what}, in `{}`", column.get("name")));
    if column.get("truncationRowDisposition") != "FailComponent" {
        return Err(refused("a truncation that does not fail the component"));
    }
    if column.get("dataType") == "str" && column.get("codePage") != "1252" {
        return Err(refused("a length in bytes"));
    }
    let most = Expr::int(column.get("length").parse().unwrap_or(0));
    let too_long = text.clone().apply(Prim::Length, Type::Int32).compare(Comparison::Gt, most);
    let failure = Expr::null(Type::Text).required(&format!("{origin}: the text would be truncated").into());
    Ok(Expr::choose(too_long, failure, text))
}

pub fn convert(step: &mut Step<'_, '_>, input: &Port) -> Result<Vec<Port>> {
    // What fails the job comes first, in a map of its own, as the second map redirects every failure.
    let (mut checks, mut values, mut redirects) = (Vec::new(), passed(input), false);
    for column in step.columns(false) {
        only_defaults(properties(column), &[("FastParse", "false")], &[SOURCE])?;
        let source = step.find(setting(column, SOURCE).trim_start_matches("#{").trim_end_matches('}'), input)?;
        let (text, origin) = (source.expr(), step.canvas.origin(column.get("name")));
        let value = match (source.ty, column_type(column)) {
            (Type::Text, Type::Text) if column.get("dataType") == "wstr" => {
                checks.push(Stmt::Evaluate(fitting(text.clone(), column, &origin)?));
                text
            }
            (Type::Text, ty) if ty.is_integer() => {
                let parsed = text.clone().apply(Prim::Parse, ty);
                let has_digits =
                    Expr::prim(Prim::Matches, [text.clone(), Expr::text(r"(?s).*\d.*|&[hH].*")], Type::Bool);
                let doubt = Expr::text("only plain digits that fit the type are converted");
                checks.push(Stmt::when(parsed.clone().is_null().and(has_digits), vec![Stmt::fail(&origin, doubt)]));
                step.canvas.assume(
                    "text without a digit, also empty text, is no integer. Text such as `1,234` or `1.5` stops the job, \
                     as SSIS reads it by the locale",
                );
                let strict = Expr::choose(text.is_null(), Expr::null(ty), parsed.clone().required(&origin));
                match column.get("errorRowDisposition") {
                    "IgnoreFailure" => parsed,
                    "RedirectRow" => {
                        redirects = true;
                        strict
                    }
                    _ => {
                        checks.push(Stmt::Evaluate(strict));
                        parsed
                    }
                }
            }
            _ => return Err(unsupported(format_args!("the conversion into `{}`", column.get("name")))),
        };
        values.push(step.declare(column, value));
    }
    let checked = step.canvas.select(input, Script { state: Vec::new(), body: checks }, passed(input), OnError::Fail);
    let reason = step.canvas.ids.column("reason", Type::Text, false);
    let on_error = if redirects { OnError::Reject(reason) } else { OnError::Fail };
    let mut outputs = step.canvas.select(&checked[0], Script::default(), values, on_error);
    if let Some(failed) = outputs.get_mut(1) {
        // `ErrorColumn` is left out: SSIS numbers the columns when it loads the package.
        let mut values = passed(input);
        let codes = step.columns(true).filter(|column| column.get("specialFlags") == "1");
        values.extend(codes.map(|column| step.declare(column, Expr::int(CONVERSION_FAILED))));
        *failed = step.canvas.select(failed, Script::default(), values, OnError::Fail).remove(0);
    }
    Ok(outputs)
}
