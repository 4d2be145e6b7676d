//! Steps that send an HTTP request for each row.

use decant_ir::{ActionKind, Expr, Prim, Type};

use super::effects::texts;
use crate::convert::number;
use crate::jobs::act::{self, Act};
use crate::rows::Value;
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::steps::Converter;
use crate::{Result, unsupported};

const COSMETIC: &[&str] = &[
    "url",
    "urlField",
    "methodFieldName",
    "bodyField",
    "preemptive",
    "httpPassword",
    "closeIdleConnectionsTime",
    "connectionTimeout",
    "trustStorePassword",
    "keyStorePassword",
    "parameters",
];
const DOC: &str = "One request after the other, from the driver. Certificates are always verified. Not: key stores.";

pub const CONVERTERS: &[Converter] = &[
    Converter { kinds: &["Rest"], convert: rest, cosmetic: COSMETIC, doc: DOC },
    Converter { kinds: &["HTTP"], convert: get, cosmetic: COSMETIC, doc: DOC },
    Converter { kinds: &["HTTPPOST"], convert: post, cosmetic: COSMETIC, doc: DOC },
];

/// Names and values in turn, from the lines of a grid.
fn pairs(
    step: &Step<'_>,
    edit: &mut Edit<'_, '_>,
    lines: &[Settings<'_>],
    [name, field]: [&str; 2],
) -> Result<Vec<Expr>> {
    let pair = |line: &Settings<'_>| Ok([step.expanded(line.get(name)), edit.string(line.get(field))?]);
    Ok(lines.iter().map(pair).collect::<Result<Vec<_>>>()?.concat())
}

/// Adds the header, unless the step gives it.
fn with_content_type(mut headers: Vec<Expr>, content_type: Expr) -> Vec<Expr> {
    if !headers
        .iter()
        .step_by(2)
        .any(|name| name.as_text().is_some_and(|name| name.eq_ignore_ascii_case("Content-Type")))
    {
        headers.extend([Expr::text("Content-Type"), content_type]);
    }
    headers
}

fn request(step: &Step<'_>, edit: &mut Edit<'_, '_>) -> Result<Act> {
    let url = if step.flag("urlInField") { edit.string(step.get("urlField"))? } else { step.expand("url") };
    let timeout = step.number("socketTimeout").filter(|millis| *millis > 0);
    let (user, password) = (step.expand("httpLogin"), act::password(step, "httpPassword"));
    Ok(Act::new(ActionKind::Request, [url])
        .with("password", step.given("httpLogin").and(Some(password)))
        .with("user", user)
        .with("proxy", act::proxy(step, "proxyHost", "proxyPort"))
        .with("timeout", timeout.map(|millis| number(millis as f64 / 1000.0))))
}

fn send(step: &Step<'_>, mut edit: Edit<'_, '_>, request: Act, error_code: &'static str) -> Result<()> {
    step.error_code.set(error_code);
    let part = texts(step, &mut edit, "response", request);
    let whole = |index| part(index).apply(Prim::Parse, Type::Int64);
    let settings = ["result/name", "result/code", "result/response_time", "result/response_header"];
    for (setting, value) in settings.into_iter().zip([part(0), whole(1), whole(2), part(3)]) {
        step.given(setting).into_iter().for_each(|name| edit.add(name, Value::plain(value.clone())));
    }
    step.give(edit.finish())
}

fn rest(step: &Step<'_>) -> Result<()> {
    if !step.all("matrixParameters/matrixParameter").is_empty() {
        return Err(unsupported("matrix parameters"));
    }
    let mut edit = step.edit(step.input()?);
    let name = step.get("method");
    let method =
        if step.flag("dynamicMethod") { edit.string(step.get("methodFieldName"))? } else { step.expand("method") };
    let media = match step.get("applicationType") {
        "XML" => "application/xml",
        "JSON" => "application/json",
        "OCTET STREAM" => "application/octet-stream",
        "XHTML" => "application/xhtml+xml",
        "FORM URLENCODED" => "application/x-www-form-urlencoded",
        "ATOM XML" => "application/atom+xml",
        "SVG XML" => "application/svg+xml",
        "TEXT XML" => "text/xml",
        _ => "text/plain",
    };
    let mut headers = pairs(step, &mut edit, &step.all("headers/header"), ["name", "field"])?;
    let mut call = request(step, &mut edit)?.with("method", method);
    if ["POST", "PUT", "PATCH"].contains(&name) {
        headers = with_content_type(headers, Expr::text(media));
        call = call.with("body", step.given("bodyField").map(|field| edit.string(field)).transpose()?);
    }
    if ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&name) {
        call = call.list("query", pairs(step, &mut edit, &step.all("parameters/parameter"), ["name", "field"])?);
    }
    send(step, edit, call.list("headers", headers), "Rest001")
}

fn get(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let call = request(step, &mut edit)?
        .list("query", pairs(step, &mut edit, &step.all("lookup/arg"), ["parameter", "name"])?)
        .list("headers", pairs(step, &mut edit, &step.all("lookup/header"), ["parameter", "name"])?)
        .with("encoding", step.text(step.given("encoding").unwrap_or("ISO-8859-1")))
        .on("fail_unauthorized", true);
    send(step, edit, call, "HTTP001")
}

fn post(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (headers, fields): (Vec<_>, Vec<_>) = step.all("lookup/arg").into_iter().partition(|arg| arg.flag("header"));
    let xml = step.given("encoding").map_or("text/xml".to_owned(), |encoding| format!("text/xml; {encoding}"));
    let headers = with_content_type(pairs(step, &mut edit, &headers, ["parameter", "name"])?, step.expanded(&xml));
    // Each kind of content replaces the one before.
    let fields = pairs(step, &mut edit, &fields, ["parameter", "name"])?;
    let form =
        Some(pairs(step, &mut edit, &step.all("lookup/query"), ["parameter", "name"])?).filter(|form| !form.is_empty());
    let call = request(step, &mut edit)?.word("method", "POST").list("headers", headers);
    let call = match (step.given("requestEntity"), step.flag("postafile")) {
        (Some(field), true) => call.with("body_file", edit.string(field)?),
        (Some(field), false) => call.with("body", edit.string(field)?).with("body_encoding", step.expand("encoding")),
        (None, _) => call.list("form", form.unwrap_or(fields)),
    };
    send(step, edit, call.word("encoding", "ISO-8859-1").on("fail_unauthorized", true), "HTTPPOST001")
}
