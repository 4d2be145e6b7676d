//! Steps that change or take apart text.

use decant_ir::{Expr, Prim, Type};

use super::Converter;
use crate::convert::{is_null, key, replaced, trimmed};
use crate::meta::{Meta, Trim};
use crate::rows::Value;
use crate::settings::Settings;
use crate::step::{Edit, Step};
use crate::{Result, library, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter { kinds: &["ReplaceString"], convert: |step| each_field(step, None, replace), cosmetic: &[], doc: "" },
    Converter {
        kinds: &["StringOperations"],
        convert: |step| each_field(step, Some(100), operations),
        cosmetic: &["pad_char", "pad_len"],
        doc: "Of the masks, only CDATA and escaping for SQL.",
    },
    Converter { kinds: &["StringCut"], convert: |step| each_field(step, Some(100), cut), cosmetic: &[], doc: "" },
    Converter { kinds: &["RegexEval"], convert: regex, cosmetic: &["fields"], doc: "Not canonical equivalence." },
    Converter { kinds: &["FieldSplitter"], convert: split, cosmetic: &[], doc: "" },
];

type Change = fn(&Step<'_>, &mut Edit<'_, '_>, Settings<'_>, Expr) -> Result<Expr>;

/// Changes each listed field in place, or into a new one of this length.
fn each_field(step: &Step<'_>, length: Option<u32>, change: Change) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    for field in step.all("fields/field") {
        let name = field.get("in_stream_name");
        let (value, text) = (edit.get(name)?, edit.string(name)?);
        let expr = change(step, &mut edit, field, text)?;
        match field.given("out_stream_name") {
            Some(new) => edit.add(new, Value { expr, meta: Meta { length, ..Meta::default() } }),
            None => edit.set(name, Value { expr, meta: Meta { trim: Trim::None, constant: None, ..value.meta } })?,
        }
    }
    step.give(edit.finish())
}

fn replace(step: &Step<'_>, edit: &mut Edit<'_, '_>, field: Settings<'_>, text: Expr) -> Result<Expr> {
    let (old, is_regex, is_whole) =
        (step.expanded(field.get("replace_string")), field.flag("use_regex"), field.flag("whole_word"));
    let new = match (field.given("replace_field_by_string"), field.get("replace_by_string")) {
        _ if field.flag("set_empty_string") => Expr::text(""),
        (Some(name), _) => edit.string(name)?.or_else(Expr::text("")),
        (None, text) => step.expanded(text),
    };
    let has_case = old.as_text().is_none_or(|old| old.contains(|letter: char| letter.is_ascii_alphabetic()));
    let ignores_case = !field.flag("case_sensitive") && (has_case || is_regex);
    let is_unicode = field.flag("is_unicode");
    let is_plain = new.as_text().is_some_and(|new| !new.contains(['$', '\\']));
    if !is_regex && !is_whole && !ignores_case && is_plain {
        return Ok(Expr::prim(Prim::Replace, [text, old, new], Type::Text));
    }
    let flags = [(ignores_case, "i"), (is_unicode, "U")].map(|(on, flag)| if on { flag } else { "" }).concat();
    let (edge, [open, close]) = (if is_whole { r"\b" } else { "" }, if is_regex { ["", ""] } else { [r"\Q", r"\E"] });
    let start = if flags.is_empty() { format!("{edge}{open}") } else { format!("(?{flags}){edge}{open}") };
    let pattern = Expr::concat([Expr::text(start), old, Expr::text(format!("{close}{edge}"))]);
    Ok(Expr::prim(Prim::RegexReplace, [text, pattern, new], Type::Text))
}

fn operations(step: &Step<'_>, _: &mut Edit<'_, '_>, field: Settings<'_>, text: Expr) -> Result<Expr> {
    let setting = |path| field.get(path).to_lowercase();
    let mut text = trimmed(text, Trim::named(field.get("trim_type")));
    text = match setting("lower_upper").as_str() {
        "lower" => text.apply(Prim::Lower, Type::Text),
        "upper" => text.apply(Prim::Upper, Type::Text),
        _ => text,
    };
    if let side @ ("left" | "right") = setting("padding_type").as_str() {
        let arguments = [
            text,
            step.expanded(field.get("pad_char")),
            step.whole_number(field.get("pad_len"), 0).convert(Type::Int32),
        ];
        text = library::call(if side == "left" { "padLeft" } else { "padRight" }, arguments, &step.name)?;
    }
    if field.flag("init_cap") {
        text = library::call("initCap", [text], &step.name)?;
    }
    text = match setting("mask_xml").as_str() {
        "" | "none" => text,
        "cdata" => replaced(text, r"(?s)\A.+", "<![CDATA[$0]]>"),
        "escapesql" => replaced(text, "'", "''"),
        other => return Err(unsupported(format_args!("the mask {other}"))),
    };
    let removed = [setting("digits"), setting("remove_special_characters")].map(|what| match what.as_str() {
        "digits_only" | "only" => r"\P{Nd}",
        "remove_digits" | "remove" => r"\p{Nd}",
        "cr" => r"\r",
        "lf" => r"\n",
        "crlf" => r"[\r\n]",
        "tab" => r"\t",
        "espace" | "space" => " ",
        _ => "",
    });
    Ok(removed
        .into_iter()
        .filter(|pattern| !pattern.is_empty())
        .fold(text, |text, pattern| replaced(text, pattern, "")))
}

fn cut(step: &Step<'_>, _: &mut Edit<'_, '_>, field: Settings<'_>, text: Expr) -> Result<Expr> {
    let [from, to] = ["cut_from", "cut_to"].map(|path| step.whole_number(field.get(path), 0).convert(Type::Int32));
    library::call("cut", [text, from, to], &step.name)
}

/// A part of a text as the value of a field in the usual grid.
fn part(step: &Step<'_>, field: Settings<'_>, text: Expr) -> Result<Value> {
    let (ty, meta) = Meta::declared(field)?;
    let expr = step.parsed(
        &Value { expr: text, meta: meta.clone() },
        ty,
        [field.get("nullif"), field.get("ifnull")],
        field.get("name"),
    )?;
    Ok(Value { expr, meta: Meta { trim: Trim::None, ..meta } })
}

fn regex(step: &Step<'_>) -> Result<()> {
    step.error_code.set("REGEX001");
    if step.flag("canoneq") {
        return Err(unsupported("canonical equivalence"));
    }
    let mut edit = step.edit(step.input()?);
    let options = [
        ("caseinsensitive", "i"),
        ("comment", "x"),
        ("dotall", "s"),
        ("multiline", "m"),
        ("unicode", "u"),
        ("unix", "d"),
    ];
    let flags: String = options.into_iter().filter(|(path, _)| step.flag(path)).map(|(_, flag)| flag).collect();
    let written = if step.flag("usevar") { step.expand("script") } else { step.text(step.get("script")) };
    // A comment may end the pattern.
    let [start, end] = [
        if flags.is_empty() { flags.clone() } else { format!("(?{flags})") },
        if flags.contains('x') { "\n" } else { "" }.to_owned(),
    ];
    let pattern = Expr::concat([Expr::text(start), written, Expr::text(end)]);
    let text = key(edit.string(step.get("matcher"))?, false);
    let (text, replaces) = (edit.local("subject", text), step.flag("replacefields"));
    let put = |edit: &mut Edit<'_, '_>, name: &str, value: Value| match edit.has(name) && replaces {
        true => edit.set(name, value),
        false => {
            edit.add(name, value);
            Ok(())
        }
    };
    if let Some(name) = step.given("resultfieldname") {
        let matches = Expr::prim(Prim::Matches, [text.clone(), pattern.clone()], Type::Bool).or_else(Expr::bool(false));
        put(&mut edit, name, Value::plain(matches))?;
    }
    for (field, group) in step.all("fields/field").into_iter().zip(1..).filter(|_| step.flag("allowcapturegroups")) {
        let name = field.get("name");
        let mut found = Expr::prim(Prim::RegexGroup, [text.clone(), pattern.clone(), Expr::int(group)], Type::Text);
        // A field that is replaced keeps its value where the group has none.
        if replaces && (edit.has(name) || name == step.get("matcher")) {
            found = found.or_else(edit.string(name)?);
        }
        let mut value = part(step, field, edit.local(name, found))?;
        if field.given("ifnull").is_some() {
            value.expr = crate::convert::only_if(is_null(&text).negated(), value.expr);
        }
        put(&mut edit, name, value)?;
    }
    step.give(edit.finish())
}

fn split(step: &Step<'_>) -> Result<()> {
    let mut edit = step.edit(step.input()?);
    let (name, fields) = (step.get("splitfield"), step.all("fields/field"));
    if fields.first().is_some_and(|first| first.given("id").is_some()) {
        return Err(unsupported("parts that are found by an id"));
    }
    let mut pattern = vec![Expr::text(r"\Q"), step.expand("delimiter"), Expr::text(r"\E")];
    if let Some(quote) = step.given("enclosure") {
        // Only where an even number of enclosures follows.
        let quote = format!(r"\Q{quote}\E");
        pattern.push(step.expanded(&format!(
            r"(?=(?s:(?:(?!{quote}).)*+(?:{quote}(?:(?!{quote}).)*+{quote}(?:(?!{quote}).)*+)*+)\z)"
        )));
    }
    let parts =
        Expr::prim(Prim::Split, [edit.string(name)?, Expr::concat(pattern), Expr::int(-1)], Type::List(&Type::Text));
    let (parts, place) = (edit.local("parts", parts), edit.position(name)?);
    edit.remove(name)?;
    let later = edit.fields.len() - place;
    for (field, index) in fields.into_iter().zip(0..) {
        let text = key(Expr::prim(Prim::Item, [parts.clone(), Expr::int(index)], Type::Text), false);
        let value = part(step, field, edit.local(field.get("name"), text))?;
        edit.add(field.get("name"), value);
    }
    edit.fields[place..].rotate_left(later);
    step.give(edit.finish())
}
