//! Kettle's conversions between types, which go by the metadata of the value that is converted.

use decant_ir::{Comparison, Expr, Name, Prim, Type};

use crate::meta::{Meta, Trim, type_name};
use crate::reading::Part;
use crate::rows::Value;
use crate::{Result, invalid, library, unsupported};

/// The types that a value of unknown type may turn out to have, each with what [`Prim::Kind`] calls it.
pub const KINDS: [(&str, Type); 6] = [
    ("text", Type::Text),
    ("integer", Type::Int64),
    ("float", Type::Float64),
    ("decimal", Type::BigDecimal),
    ("timestamp", Type::Timestamp),
    ("boolean", Type::Bool),
];

pub fn integer(value: i64) -> Expr {
    Expr::constant(decant_ir::Value::Int(value), Type::Int64)
}

pub fn number(value: f64) -> Expr {
    Expr::constant(decant_ir::Value::Float(value), Type::Float64)
}

/// `then` where the condition holds, else null.
pub fn only_if(condition: Expr, then: Expr) -> Expr {
    let ty = then.ty();
    Expr::choose(condition, then, Expr::null(ty))
}

/// Whether a value of unknown type turns out to be of this one.
pub fn turns_out(value: &Expr, ty: Type) -> Expr {
    let kind = KINDS.iter().find(|(_, known)| *known == ty).map_or("bytes", |(kind, _)| kind);
    value.clone().apply(Prim::Kind, Type::Text).compare(Comparison::Eq, Expr::text(kind))
}

/// The value with empty text as null, which is how Kettle compares it.
pub fn key(value: Expr, ignore_case: bool) -> Expr {
    let ty = value.ty();
    Expr::prim(Prim::Key, [value, Expr::bool(ignore_case)], ty)
}

/// Empty text counts as null.
pub fn is_null(value: &Expr) -> Expr {
    key(value.clone(), false).is_null()
}

pub fn replaced(text: Expr, pattern: &str, replacement: &str) -> Expr {
    Expr::prim(Prim::RegexReplace, [text, Expr::text(pattern), Expr::text(replacement)], Type::Text)
}

pub fn trimmed(text: Expr, trim: Trim) -> Expr {
    match trim {
        Trim::None => text,
        Trim::Left => replaced(text, r"\A\s+", ""),
        Trim::Right => replaced(text, r"\s+\z", ""),
        Trim::Both => text.apply(Prim::Trim, Type::Text),
    }
}

fn date_mask(meta: &Meta) -> Result<Expr> {
    let mask = meta.mask_for(Type::Timestamp);
    decant_java::check_date_mask(&mask).map_err(|_| invalid(format_args!("`{mask}` is no date mask")))?;
    let has_words = mask.contains("MMM") || mask.split('\'').step_by(2).any(|part| part.contains('E'));
    if has_words && !meta.locale.is_empty() && !meta.locale.to_lowercase().starts_with("en") {
        return Err(unsupported(format_args!("names of months or days in the locale {}", meta.locale)));
    }
    // A Timestamp's fraction is a true one, of which milliseconds are kept.
    Ok(Expr::text(mask.replace("SSSSSSSSS", "SSS'000000'")))
}

fn to_text(value: Expr, meta: &Meta) -> Result<Expr> {
    Ok(match value.ty() {
        Type::Text => trimmed(value, meta.trim),
        Type::Bool => {
            let [yes, no] = if meta.length >= Some(3) { ["true", "false"] } else { ["Y", "N"] }.map(Expr::text);
            Expr::choose(value.clone(), yes, only_if(value.negated(), no))
        }
        Type::Timestamp => Expr::prim(Prim::FormatDate, [value, date_mask(meta)?, Expr::text(meta.zone)], Type::Text),
        Type::Bytes => return Err(unsupported("a Binary field as text")),
        ty => {
            let mask = meta.mask_for(ty);
            if ty == Type::Int64 && ["#", "0", "#;-#", "####0", "####0;-####0"].contains(&mask.as_str()) {
                return Ok(value.into_text());
            }
            let (text, symbols) =
                (Expr::prim(Prim::FormatNumber, [value, Expr::text(mask)], Type::Text), meta.symbols().concat());
            if symbols == ".," {
                text
            } else {
                Expr::prim(Prim::Translate, [text, Expr::text(".,"), Expr::text(symbols)], Type::Text)
            }
        }
    })
}

fn from_text(text: Expr, meta: &Meta, to: Type, origin: &Name) -> Result<Expr> {
    let text = trimmed(text, meta.trim);
    let is_given = text.clone().compare(Comparison::Ne, Expr::text(""));
    let parsed = match to {
        Type::Bool => {
            let yes = Expr::prim(Prim::Matches, [text.apply(Prim::Lower, Type::Text), Expr::text("y|yes|true|1")], to);
            return Ok(only_if(is_given, yes));
        }
        Type::Timestamp => {
            let mask = date_mask(meta)?.as_text().unwrap_or_default().replace("'000000'", "");
            let mut text = text;
            if meta.nanoseconds && mask.contains("ss.SSS") {
                text = replaced(text, r"(:\d\d\.\d{3})\d+", "$1");
            }
            if !meta.zone.is_empty() {
                return Err(unsupported("a time zone for reading dates"));
            }
            Expr::prim(
                Prim::ParseDate,
                [text, Expr::text(mask), Expr::text("prefix"), Expr::bool(meta.lenient_date)],
                to,
            )
        }
        Type::Bytes => return Err(unsupported("text as a Binary field")),
        _ => {
            let [point, grouping] = meta.symbols().map(Expr::text);
            let mask = Expr::text(meta.mask_for(Type::Text));
            let parsed = Expr::prim(
                Prim::ParseNumber,
                [text.clone(), mask, point, grouping, Expr::bool(meta.lenient_number)],
                to,
            );
            if to == Type::BigDecimal { parsed.or_else(text.apply(Prim::Parse, to)) } else { parsed }
        }
    };
    Ok(only_if(is_given, parsed.required(origin)))
}

/// A value of known type in another. It fails the row where Kettle does.
pub fn known(value: Expr, meta: &Meta, to: Type, origin: &Name) -> Result<Expr> {
    let millis = |value: Expr| value.apply(Prim::EpochMillis, Type::Int64);
    Ok(match (value.ty(), to) {
        _ if value.is_null_constant() => Expr::null(to),
        (_, Type::Text) => to_text(value, meta)?,
        (from, _) if from == to => value,
        (Type::Text, _) => from_text(value, meta, to, origin)?,
        (Type::Float64, Type::Int64) => value.apply(Prim::Round, to),
        (Type::Float64, Type::BigDecimal) => {
            only_if(value.clone().is_null().negated(), value.into_text().apply(Prim::Parse, to).required(origin))
        }
        (from, _) if from.is_number() && to.is_number() => value.convert(to),
        (from, Type::Timestamp) if from.is_number() => value.convert(Type::Int64).apply(Prim::FromEpochMillis, to),
        (from, Type::Bool) if from.is_number() => value.convert(Type::Int64).compare(Comparison::Ne, integer(0)),
        (Type::Timestamp, _) if to.is_number() => millis(value).convert(to),
        (Type::Bool, _) if to.is_number() => {
            Expr::choose(value.clone(), integer(1), only_if(value.negated(), integer(0))).convert(to)
        }
        (from, _) => return Err(invalid(format_args!("a {} cannot become a {}", type_name(from), type_name(to)))),
    })
}

impl Part<'_> {
    /// Notes what a column of a source is taken for, so that a trial can give it such values.
    pub fn expects(&self, value: &Value, ty: Type) {
        let is_open = value.expr.ty() == Type::Unknown || (value.expr.ty() == Type::Text && ty == Type::Timestamp);
        if let Some(source) = value.meta.source.filter(|_| is_open && ![Type::Text, Type::Unknown].contains(&ty)) {
            self.reading.flow.borrow_mut().likely.entry(source).or_insert_with(|| (ty, value.meta.mask_for(ty)));
        }
    }

    /// The value in a known type. `field` names it in a failure.
    pub fn convert(&self, value: &Value, to: Type, field: &str) -> Result<Expr> {
        let (Value { expr, meta }, origin) = (value, self.origin(field));
        self.expects(value, to);
        if expr.ty() != Type::Unknown {
            return known(expr.clone(), meta, to, &origin);
        }
        if to == Type::Bytes {
            return Ok(expr.clone().convert(to));
        }
        // The library converts by the default metadata. What other metadata changes comes first.
        let is_for_numbers = meta.mask.split('\'').step_by(2).any(|part| part.contains(['#', '0']));
        let fits = |ty: Type| meta.mask.is_empty() || is_for_numbers == (ty != Type::Timestamp);
        let is_sized = meta.mask.is_empty() && meta.length.is_some_and(|length| (1..=400).contains(&length));
        let is_formatted = to == Type::Text && (is_for_numbers || is_sized) && meta.symbols().concat() == ".,";
        let plain = match is_formatted {
            true => library::formatted(expr.clone(), meta, &origin),
            false => library::converted(expr.clone(), to, &origin),
        };
        let differing = KINDS.iter().rev().filter(|(_, from)| match *from {
            Type::Text => fits(to) || to == Type::Text,
            Type::Timestamp => fits(*from),
            _ => fits(*from) && !is_formatted,
        });
        Ok(differing.fold(plain, |others, (_, from)| {
            let typed = expr.clone().convert(*from);
            let (Ok(own), Ok(default)) =
                [meta, &Meta::default()].map(|meta| known(typed.clone(), meta, to, &origin)).into()
            else {
                return others;
            };
            if own == default { others } else { Expr::choose(turns_out(expr, *from), own, others) }
        }))
    }

    /// Kettle's `getString`.
    pub fn string(&self, value: &Value) -> Result<Expr> {
        self.convert(value, Type::Text, "text")
    }

    /// The value in the type of `model`, which may be known only when the job runs.
    pub fn convert_like(&self, value: &Value, model: &Value, field: &str) -> Result<Expr> {
        self.like(value, model, field, true)
    }

    /// Unless `exact`, a number stays as it is beside one of unknown type.
    fn like(&self, value: &Value, model: &Value, field: &str, exact: bool) -> Result<Expr> {
        if model.expr.ty() != Type::Unknown {
            return if value.expr.ty() == model.expr.ty() {
                Ok(value.expr.clone())
            } else {
                self.convert(value, model.expr.ty(), field)
            };
        }
        self.expects(model, value.expr.ty());
        let mask = date_mask(&value.meta)
            .ok()
            .filter(|_| !value.meta.mask.is_empty() && !value.meta.mask.contains(['#', '0']));
        if mask.is_some() {
            self.expects(model, Type::Timestamp);
        }
        let arguments =
            [model.expr.clone(), value.expr.clone(), mask.unwrap_or_else(|| Expr::text("")), Expr::bool(exact)];
        let like = Expr::prim(Prim::Like, arguments, Type::Unknown);
        Ok(match is_null(&value.expr) {
            absent if absent.as_bool() == Some(true) || value.expr.ty() != Type::Text => like,
            absent => Expr::choose(absent, like.clone(), like.required(&self.origin(field))),
        })
    }

    /// The two as Kettle compares them: in the type of the left, with its case, and with empty text as null.
    pub fn comparable(&self, left: &Value, right: &Value) -> Result<(Expr, Expr)> {
        let (own, its) = match (left.expr.ty(), right.expr.ty()) {
            (Type::Int64, Type::Float64) => (left.expr.clone().convert(Type::Float64), right.expr.clone()),
            (Type::Text, _) => (self.string(left)?, self.string(right)?),
            _ => (left.expr.clone(), self.like(right, left, "comparison", false)?),
        };
        Ok((key(own, left.meta.ignore_case), key(its, left.meta.ignore_case)))
    }

    /// The text of a cell as a value: how Kettle reads files. A cell of `null_if`, or of blanks, is empty, and an empty
    /// one reads as `if_null` where that is given.
    pub fn parsed(&self, cell: &Value, to: Type, [null_if, if_null]: [&str; 2], field: &str) -> Result<Expr> {
        let matches =
            |text: &Expr, pattern: String| Expr::prim(Prim::Matches, [text.clone(), self.text(&pattern)], Type::Bool);
        let is_empty = |text: &Expr| match null_if {
            "" => matches(text, r"\s*".to_owned()),
            _ => matches(text, format!(r"(?i)\Q{null_if}\E *")),
        };
        let mut text = cell.expr.clone();
        if !if_null.is_empty() {
            text = Expr::choose(is_null(&text).or(is_empty(&text)), self.text(if_null), text);
        }
        let value = match to {
            Type::Text if cell.meta.trim == Trim::Both && null_if.is_empty() => return Ok(trimmed(text, Trim::Both)),
            Type::Text => {
                return Ok(Expr::choose(is_empty(&text), Expr::text(""), trimmed(text.clone(), cell.meta.trim)));
            }
            _ => self.convert(&cell.with(text.clone()), to, field)?,
        };
        let is_blank_anyway = cell.meta.trim == Trim::Both && null_if.is_empty();
        Ok(if is_blank_anyway { value } else { only_if(is_empty(&text).negated(), value) })
    }
}
