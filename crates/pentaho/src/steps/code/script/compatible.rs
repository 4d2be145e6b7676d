//! Compatibility mode, in which a field is one of Kettle's old `Value` objects. Most methods change it in place.
//!
//! The object's key names a variable that is `undefined` for as long as the object holds what it started as.

use decant_ir::{Expr, Prim, Type};
use decant_java::JType;
use decant_javascript::library::Library;
use decant_javascript::terms::{Terms, long, number};
use decant_javascript::{Compiler, Js, Kind, Value, unsupported};

use super::scope::Scope;
use crate::Result;
use crate::convert::{KINDS, key, turns_out};
use crate::steps::code::library::{KETTLE, leading_number};

pub const CLASS: &str = "Value";
const DATE_MASK: &str = "yyyy/MM/dd HH:mm:ss.SSS";

const GETTERS: [Type; 5] = [Type::Text, Type::Int64, Type::Float64, Type::Timestamp, Type::Bool];

fn getter(to: Type) -> String {
    format!("get{}", crate::meta::type_name(to))
}

/// The getters, for a field whose type only the run knows.
pub fn define_getters(library: &mut Library) {
    for to in GETTERS {
        library.define(&getter(to), [("value", Type::Unknown)], |_, _, [value]| {
            KINDS.iter().rev().fold(Expr::null(to), |others, (_, from)| {
                // A field that is empty counts as null.
                let own = got(&key(value.clone().convert(*from), false), to).unwrap_or(Expr::null(to));
                if own.is_null_constant() { others } else { Expr::choose(turns_out(&value, *from), own, others) }
            })
        });
    }
}

/// As the getter for the type gives it, but null for null.
fn got(value: &Expr, to: Type) -> Result<Expr> {
    let or_zero = |number: Expr| number.or_use(0).only_if(value.present());
    Ok(match (value.ty(), to) {
        (from, _) if from == to => value.clone(),
        (Type::Unknown, _) if GETTERS.contains(&to) => KETTLE.call(&getter(to), [value]),
        (Type::Unknown, _) => value.clone().convert(to),
        (Type::Timestamp, Type::Text) => value.formatted(DATE_MASK),
        (Type::Bool, Type::Text) => Expr::choose(value.clone(), Expr::text("Y"), Expr::text("N").only_if(value.not())),
        (from, Type::Text) if from.is_number() => value.clone().into_text(),
        (Type::Text, Type::Int64) => or_zero(value.replacing(r"\A\s+", "").parsed(to)),
        (Type::Text, Type::Float64) => or_zero(value.parsed(to)),
        (Type::Text, Type::Timestamp) => value.date(DATE_MASK),
        (Type::Text, Type::Bool) => value.edited(Prim::Lower, []).matches("y|yes|true|1"),
        (Type::Float64, Type::Int64) => value.with(Prim::Round, [], to),
        (Type::Timestamp, Type::Int64 | Type::Float64) => value.millis().convert(to),
        (from, Type::Timestamp) if from.is_number() => value.long().instant(),
        (from, Type::Bool) if from.is_number() => value.differs(0),
        (Type::Bool, Type::Int64 | Type::Float64) => or_zero(Expr::int(1).convert(to).only_if(value.clone())),
        (from, _) if from.is_number() && to.is_number() && !(from.is_float() && to == Type::BigDecimal) => {
            value.clone().convert(to)
        }
        (from, _) => return Err(unsupported(format_args!("a `Value` of {from:?} as {to:?}"))),
    })
}

/// What `toString` gives: padded to the field's length, and a number behind a blank for its sign.
fn shown(value: &Expr, length: Option<u32>) -> Result<Expr> {
    let length = length.filter(|length| *length > 0).map(|length| length.min(16_384) as usize);
    let masked = |digits: String| value.edited(Prim::FormatNumber, [Expr::text(format!(" {digits};-{digits}"))]);
    let blanks = " ".repeat(length.unwrap_or(0));
    Ok(match (value.ty(), length) {
        (Type::Text, Some(length)) => Expr::concat([value.or_use(""), Expr::text(blanks)]).piece(0, length as i32),
        (Type::Text | Type::Bool, _) => value.clone().into_text().or_use(""),
        (Type::Timestamp, _) => value.formatted(DATE_MASK).or_use(""),
        (Type::Int64, _) => masked("0".repeat(length.unwrap_or(1))).or_use(&*blanks),
        (Type::Float64, None) => masked("0.0########".to_owned()).or_use(""),
        (Type::Unknown, _) => {
            return Err(unsupported("a `Value` as text, padded to a length that only the database knows"));
        }
        _ => return Err(unsupported("a `Value` of a number with a length as text")),
    })
}

/// What a `Value` holds after it is set to a result.
fn holding(expr: Expr) -> Js {
    let kind = match expr.ty() {
        Type::Text => Kind::JAVA_TEXT,
        Type::Timestamp => Kind::JAVA_DATE,
        Type::Bool => Kind::Bool,
        _ => Kind::Number,
    };
    Value::new(kind, expr).into()
}

impl Scope<'_, '_> {
    pub fn field_value(&self, js: &mut Compiler<'_>, name: &str, field: &crate::rows::Value) -> Result<Js> {
        let object = format!("0.{name}");
        // A text that is the same in all rows may name a locale, which must be known here.
        let known = Some(field.fixed())
            .filter(|text| text.as_text().is_some())
            .map_or_else(|| field.clone(), |text| field.with(text));
        let text = if field.expr.ty() == Type::Text { self.step.string(&known)? } else { field.expr.clone() };
        let held = if text.ty() == Type::Text { key(text, false) } else { text };
        self.originals.borrow_mut().insert(object.clone(), field.with(held));
        js.set(&object, Value::undefined().into());
        Ok(Js::Host(CLASS, object))
    }

    /// Converts whatever the object holds now.
    fn read(
        &self,
        js: &mut Compiler<'_>,
        object: &str,
        ty: Type,
        convert: &dyn Fn(&Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        let (changed, original) = (js.get(object)?, self.originals.borrow()[object].expr.clone());
        let changed = js.plain(&changed)?;
        let now = changed.merged(ty, |_, part| Ok(convert(part)?.only_if(part.present())))?;
        let now = now.or_use(convert(&Expr::null(Type::Text))?.only_if(changed.is_null()));
        Ok(match changed.is_undefined() {
            unchanged if unchanged.as_bool() == Some(false) => now,
            unchanged => Expr::choose(unchanged, convert(&original)?, now),
        })
    }

    fn get(&self, js: &mut Compiler<'_>, object: &str, to: Type) -> Result<Expr> {
        self.read(js, object, to, &|value| if value.is_null_constant() { Ok(Expr::null(to)) } else { got(value, to) })
    }

    /// The object as an output of this type.
    pub fn value_as(&self, js: &mut Compiler<'_>, object: &str, to: Type) -> Result<Expr> {
        let original = self.originals.borrow()[object].clone();
        // The length goes when the type changes.
        let length = |value: &Expr| original.meta.length.filter(|_| value.ty() == original.expr.ty());
        Ok(match to {
            Type::Text => self.read(js, object, to, &|value| shown(value, length(value)))?.known_present(),
            Type::Int64 => self.get(js, object, to)?.or_use(long(0)),
            Type::Float64 => self.get(js, object, to)?.or_use(number(0.0)),
            _ => self.get(js, object, to)?,
        })
    }

    /// The fields that the script has in scope, as their objects end the row. This notes their names.
    pub fn write_back(&self, js: &mut Compiler<'_>) -> Result<Vec<Expr>> {
        let (fields, mut names, mut values) = (self.edit.borrow().fields.clone(), Vec::new(), Vec::new());
        for (name, field) in fields {
            let object = format!("0.{name}");
            if !self.originals.borrow().contains_key(&object) {
                continue;
            }
            let value = match field.expr.ty() {
                Type::Unknown => self.read(js, &object, Type::Unknown, &|value| match value.ty() {
                    Type::Unknown => Ok(value.clone()),
                    _ if value.is_null_constant() => Ok(Expr::null(Type::Unknown)),
                    _ => self.step.convert_like(&crate::rows::Value::plain(value.clone()), &field, &name),
                })?,
                ty => self.get(js, &object, ty)?,
            };
            names.push(name);
            values.push(value);
        }
        *self.written_back.borrow_mut() = names;
        Ok(values)
    }

    pub fn value_method(
        &self,
        js: &mut Compiler<'_>,
        object: &str,
        name: &str,
        arguments: &[Js],
    ) -> Result<Option<Js>> {
        let this = Js::Host(CLASS, object.to_owned());
        Ok(Some(Js::Value(match (name, arguments) {
            ("getString", []) => Value::new(Kind::JAVA_TEXT, self.get(js, object, Type::Text)?),
            ("toString", []) => Value::new(Kind::JAVA_TEXT, self.value_as(js, object, Type::Text)?),
            ("getInteger", []) => Value::of_number(self.value_as(js, object, Type::Int64)?),
            ("getNumber", []) => Value::of_number(self.value_as(js, object, Type::Float64)?),
            ("getBigNumber", []) => Value::new(Kind::Java(JType::BigDecimal), self.get(js, object, Type::BigDecimal)?),
            ("getDate", []) => Value::new(Kind::JAVA_DATE, self.get(js, object, Type::Timestamp)?),
            ("getBoolean", []) => Value::of_bool(self.get(js, object, Type::Bool)?.or_use(Expr::bool(false))),
            ("isNull", []) => {
                let is_null = |value: &Expr| {
                    Ok(if value.ty() == Type::Unknown { key(value.clone(), false) } else { value.clone() }.absent())
                };
                Value::of_bool(self.read(js, object, Type::Bool, &is_null)?.known_present())
            }
            ("Clone" | "clone", []) => {
                let (copy, changed, original) =
                    (js.fresh_key("copy"), js.get(object)?, self.originals.borrow()[object].clone());
                self.originals.borrow_mut().insert(copy.clone(), original);
                js.set(&copy, changed);
                return Ok(Some(Js::Host(CLASS, copy)));
            }
            ("setNull", []) => {
                js.set(object, Value::null().into());
                Value::undefined()
            }
            ("setValue", [Js::Value(new)]) => {
                js.set(object, new.resolved().into());
                Value::undefined()
            }
            _ => {
                let given = js.plains(arguments)?;
                let Some(new) = self.changed(js, object, name, &given)? else { return Ok(None) };
                js.set(object, holding(new));
                return Ok(Some(this));
            }
        })))
    }

    /// What a method leaves in the object.
    fn changed(&self, js: &mut Compiler<'_>, object: &str, name: &str, given: &[Value]) -> Result<Option<Expr>> {
        let takes_date = matches!(name, "dat2str" | "last_day");
        let this = self.get(js, object, if takes_date { Type::Timestamp } else { Type::Text })?;
        let checked = |result: Expr| js.required(result).only_if(this.present());
        let place = |value: &Value| {
            let place = value.int()?;
            place
                .as_int()
                .filter(|place| *place >= 0)
                .map(|_| place)
                .ok_or_else(|| unsupported("a computed place in a `Value`"))
        };
        Ok(Some(match (name, given) {
            ("upper", []) => this.edited(Prim::Upper, []),
            ("lower", []) => this.edited(Prim::Lower, []),
            ("trim", []) => KETTLE.call("trim", [&this]),
            ("substr", [from]) => checked(this.edited(Prim::SubstringFrom, [place(from)?])),
            ("substr", [from, to]) => checked(this.edited(Prim::Substring, [place(from)?, place(to)?])),
            ("leftstr", [count]) => KETTLE.call("substr", [&key(this, false), &Expr::int(0), &place(count)?]),
            ("rightstr", [count]) => KETTLE.call("right", [&key(this, false), &place(count)?]),
            ("replace", [old, new]) => this.edited(Prim::Replace, [old.text_or_null()?, new.text_or_null()?]),
            ("dat2str", [] | [_]) => this.formatted(super::dates::mask(given)?),
            ("str2dat", [_]) => checked(this.date(super::dates::mask(given)?)),
            ("last_day", []) => this.plus_days(Expr::int(1).minus(this.part("day"))).plus_months(1).plus_days(-1),
            ("str2num", options) if options.len() < 5 => {
                let options =
                    options.iter().map(|option| Compiler::constant(option, "mask")).collect::<Result<Vec<_>>>()?;
                let option = |index: usize, default| {
                    options.get(index).filter(|text| !text.is_empty()).map_or(default, String::as_str)
                };
                checked(leading_number(
                    &this,
                    &option(0, "").replace('¤', option(3, "$")),
                    [option(1, "."), option(2, ",")],
                ))
            }
            _ => return Ok(None),
        }))
    }
}
