//! Values that are only known when a row runs, and JavaScript's conversions of them.

use decant_ir::{Expr, Prim, Type};
use decant_java::JType;

use crate::library::JS;
use crate::terms::{Terms, first_of, nan, number};
use crate::{Result, unsupported};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Number,
    Text,
    /// JavaScript's own date.
    Date,
    /// An array of texts, in which null stands for `undefined`.
    List,
    /// Any value but `null` that `JSON.parse` gave, held as [`Prim::Json`] tags it.
    Parsed,
    /// The same, where it is an object or an array.
    Json,
    /// A Java object in Rhino's wrapper. It acts as its `toString`, even where it is a date.
    Java(JType),
    /// A `java.sql.Timestamp`, which prints in its own way.
    SqlTimestamp,
    /// A Java date that a host's function gave without a wrapper. As a number it is NaN.
    BareDate,
    /// A `java.util.Calendar`, held as its instant.
    Calendar,
    /// A field whose type only the run knows: text, number, truth value or Java date.
    Unknown,
}

impl Kind {
    pub const JAVA_TEXT: Kind = Kind::Java(JType::String);
    pub const JAVA_TEXTS: Kind = Kind::Java(JType::STRINGS);
    pub const JAVA_DATE: Kind = Kind::Java(JType::Date);

    pub fn ty(self) -> Type {
        match self {
            Kind::Bool => Type::Bool,
            Kind::Number => Type::Float64,
            Kind::Text | Kind::Parsed | Kind::Json => Type::Text,
            Kind::Date | Kind::SqlTimestamp | Kind::BareDate | Kind::Calendar => Type::Timestamp,
            Kind::List => JType::STRINGS.ir(),
            Kind::Java(ty) => ty.ir(),
            Kind::Unknown => Type::Unknown,
        }
    }

    pub(crate) fn is_primitive(self) -> bool {
        matches!(self, Kind::Bool | Kind::Number | Kind::Text)
    }
}

/// The identity of a value that is no object, and that of an object which equals no other.
const PRIMITIVE: i32 = 0;
pub(crate) const ANONYMOUS: i32 = -1;

#[derive(Clone, Debug)]
pub struct Value {
    /// An expression for each kind that it can have. At most one is not null.
    pub parts: Vec<(Kind, Expr)>,
    /// Whether it can be `null`.
    pub nullable: bool,
    pub(crate) undefined: Expr,
    /// Tells objects apart. A text, number or truth value that has one is in a wrapper.
    pub(crate) identity: Expr,
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        let same = |((a, x), (b, y)): (&(Kind, Expr), &(Kind, Expr))| {
            // NaN is not equal to itself, yet it is the same value.
            let both_nan = [x, y].iter().all(|side| side.as_float().is_some_and(f64::is_nan));
            a == b && x.nullable() == y.nullable() && (x == y || both_nan)
        };
        (self.nullable, &self.undefined, &self.identity) == (other.nullable, &other.undefined, &other.identity)
            && self.parts.len() == other.parts.len()
            && self.parts.iter().zip(&other.parts).all(same)
    }
}

impl Value {
    /// `null` where the expression is null.
    pub fn new(kind: Kind, expr: Expr) -> Value {
        let identity = Expr::int(if kind.is_primitive() { PRIMITIVE } else { ANONYMOUS });
        Value { nullable: expr.nullable(), identity, ..Value::one_of([(kind, expr)]) }
    }

    /// A primitive value, given that one of the parts is not null.
    pub(crate) fn one_of(parts: impl IntoIterator<Item = (Kind, Expr)>) -> Value {
        let parts = parts.into_iter().filter(|(_, expr)| !expr.is_null_constant()).collect();
        Value { parts, nullable: false, undefined: Expr::bool(false), identity: Expr::int(PRIMITIVE) }
    }

    pub fn null() -> Value {
        Value { nullable: true, ..Value::one_of([]) }
    }

    pub fn undefined() -> Value {
        Value { undefined: Expr::bool(true), ..Value::one_of([]) }
    }

    pub fn of_text(text: Expr) -> Value {
        Value::new(Kind::Text, text)
    }

    pub fn of_number(value: Expr) -> Value {
        Value::new(Kind::Number, value.float())
    }

    pub fn of_bool(value: Expr) -> Value {
        Value::new(Kind::Bool, value)
    }

    /// `undefined` where the expression is null.
    pub(crate) fn or_undefined(kind: Kind, expr: Expr) -> Value {
        Value { nullable: false, undefined: expr.absent(), ..Value::new(kind, expr) }
    }

    /// As an object, such as `new String(text)`. Those with the same number are the same object.
    #[must_use]
    pub fn wrapped(self, number: Option<u16>) -> Value {
        Value { identity: Expr::int(number.map_or(ANONYMOUS, |number| i32::from(number) + 1)), ..self }
    }

    pub fn part(&self, kind: Kind) -> Option<&Expr> {
        self.parts.iter().find(|(found, _)| *found == kind).map(|(_, expr)| expr)
    }

    pub(crate) fn part_or_null(&self, kind: Kind) -> Expr {
        self.part(kind).cloned().unwrap_or_else(|| Expr::null(kind.ty()))
    }

    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().map(|(_, expr)| expr).chain([&self.undefined, &self.identity])
    }

    /// Its one expression, if it always is of this kind.
    pub fn only(&self, kind: Kind) -> Option<&Expr> {
        self.part(kind).filter(|_| self.parts.len() == 1 && self.is_absent().as_bool() == Some(false))
    }

    /// With the kinds that a parsed value or a field of unknown type can have, in place of that.
    #[must_use]
    pub fn resolved(&self) -> Value {
        self.typed().untagged()
    }

    pub(crate) fn untagged(&self) -> Value {
        let Some(tagged) = self.part(Kind::Parsed) else { return self.clone() };
        let mut parts = self.parts.clone();
        parts.retain(|(kind, _)| *kind != Kind::Parsed);
        for (kind, expr) in crate::json::untagged(tagged) {
            match parts.iter_mut().find(|(found, _)| *found == kind) {
                Some((_, own)) => *own = own.or_use(expr),
                None => parts.push((kind, expr)),
            }
        }
        Value { parts, ..self.clone() }
    }

    /// As a variable can hold it: without a part of unknown type.
    pub(crate) fn typed(&self) -> Value {
        let Some(field) = self.part(Kind::Unknown) else { return self.clone() };
        let kinds = [Kind::Text, Kind::Number, Kind::Bool, Kind::JAVA_DATE];
        Value { parts: kinds.map(|kind| (kind, field.clone().convert(kind.ty()))).into(), ..self.clone() }
    }

    /// Whether it is `null` or `undefined`.
    pub fn is_absent(&self) -> Expr {
        let is_defined = !self.nullable && self.undefined.as_bool() == Some(false);
        if is_defined { Expr::bool(false) } else { Expr::all(self.parts.iter().map(|(_, expr)| expr.absent())) }
    }

    pub fn is_undefined(&self) -> Expr {
        if self.nullable { self.undefined.clone() } else { self.is_absent() }
    }

    pub fn is_null(&self) -> Expr {
        if self.nullable { self.undefined.not().and(self.is_absent()) } else { Expr::bool(false) }
    }

    pub(crate) fn is_object(&self) -> Expr {
        self.identity.differs(PRIMITIVE)
    }

    /// Whether it is of a kind that passes the test.
    pub fn is(&self, test: impl Fn(Kind) -> bool) -> Expr {
        if self.part(Kind::Parsed).is_some() {
            return self.untagged().is(test);
        }
        match self.parts.iter().all(|(kind, _)| test(*kind)) {
            true => self.is_absent().negated(),
            false => Expr::any_of(self.parts.iter().filter(|(kind, _)| test(*kind)).map(|(_, expr)| expr.present())),
        }
    }

    /// Whether it turns into text where a primitive is needed. A date does so unless a number is preferred.
    pub(crate) fn is_textual(&self, prefers_number: bool) -> Expr {
        match self.part(Kind::Unknown) {
            Some(field) => JS.call("is_textual", [field]),
            None => self.is(|kind| match kind {
                Kind::Bool | Kind::Number | Kind::BareDate => false,
                Kind::Date => !prefers_number,
                _ => true,
            }),
        }
    }

    /// The first of the parts, each converted by a function that passes null on.
    pub fn merged(&self, ty: Type, convert: impl Fn(Kind, &Expr) -> Result<Expr>) -> Result<Expr> {
        let parts = self.parts.iter().map(|(kind, expr)| convert(*kind, expr)).collect::<Result<Vec<_>>>()?;
        let first = first_of(parts, ty);
        Ok(if self.is_absent().as_bool() == Some(false) { first.known_present() } else { first })
    }

    /// Null where it is `null` or `undefined`.
    pub fn text_or_null(&self) -> Result<Expr> {
        self.merged(Type::Text, |kind, expr| {
            Ok(match kind {
                Kind::Number => match expr.as_whole() {
                    Some(whole) => whole.into_text(),
                    None => expr.edited(Prim::ShortestText, []),
                },
                Kind::Date => expr.formatted("EEE MMM dd yyyy HH:mm:ss 'GMT'Z (zzz)"),
                Kind::SqlTimestamp => {
                    expr.formatted("yyyy-MM-dd HH:mm:ss.SSS").replacing(r"(?<=\.\d)00$|(?<=\.\d\d)0$", "")
                }
                Kind::List => expr.edited(Prim::Join, [Expr::text(",")]),
                Kind::Parsed | Kind::Json => expr.edited(Prim::Json, [Expr::text("text"), Expr::text("")]),
                Kind::Java(JType::DateFormat) => {
                    let hash = expr.with(Prim::HashText, [], Type::Int32).edited(Prim::ToHex, []);
                    Expr::concat([Expr::text("java.text.SimpleDateFormat@"), hash])
                }
                Kind::Calendar => return Err(unsupported("a `Calendar` as text")),
                Kind::Unknown => JS.total("as_text", [expr]),
                Kind::Java(ty) if !matches!(ty, JType::String | JType::Date | JType::BigDecimal) => {
                    return Err(unsupported(format_args!("a Java {ty} as text")));
                }
                _ => expr.clone().into_text(),
            })
        })
    }

    pub fn text(&self) -> Result<Expr> {
        let absent = match self.nullable {
            true => Expr::choose(self.undefined.clone(), Expr::text("undefined"), Expr::text("null")),
            false => Expr::text("undefined"),
        };
        Ok(self.text_or_null()?.or_else(absent))
    }

    /// Null where it is `null` or `undefined`.
    pub fn number_or_null(&self) -> Result<Expr> {
        self.untagged().merged(Type::Float64, |kind, expr| {
            Ok(match kind {
                Kind::Number | Kind::Java(JType::BigDecimal) => expr.float(),
                Kind::Bool => Expr::choose(expr.clone(), number(1.0), number(0.0)).only_if(expr.present()),
                Kind::Date => expr.millis().float(),
                Kind::Unknown => JS.total("as_number", [expr]),
                Kind::Text | Kind::JAVA_TEXT | Kind::List | Kind::Json => {
                    let text = Value::new(kind, expr.clone()).text_or_null()?;
                    text.as_text().and_then(plain_number).map_or_else(|| JS.total("number", [&text]), number)
                }
                _ => nan().only_if(expr.present()),
            })
        })
    }

    pub fn number(&self) -> Result<Expr> {
        let absent = if self.nullable { Expr::choose(self.undefined.clone(), nan(), number(0.0)) } else { nan() };
        Ok(self.number_or_null()?.or_else(absent))
    }

    /// As an index or a count.
    pub fn int(&self) -> Result<Expr> {
        Ok(self.number()?.int())
    }

    /// Null where it is no date.
    pub fn date(&self) -> Expr {
        let dates = self.resolved().parts.into_iter().filter(|(kind, _)| kind.ty() == Type::Timestamp);
        first_of(dates.map(|(_, date)| date), Type::Timestamp)
    }

    /// An object is true, even one that wraps `false`.
    pub fn truth(&self) -> Expr {
        let holds = self.parts.iter().map(|(kind, expr)| match kind {
            Kind::Bool => expr.clone(),
            Kind::Number => expr.differs(0).and(expr.is_nan().negated()),
            Kind::Text => expr.differs(""),
            Kind::Parsed => expr.matches(r"s|bfalse|n-?0(?:\.0*)?").negated(),
            _ => expr.present(),
        });
        let plain = Expr::any_of(holds.map(|holds| holds.or_else(Expr::bool(false))));
        Expr::choose(self.is_object(), self.is_absent().negated(), plain)
    }

    pub fn choose(condition: &Expr, then: &Value, otherwise: &Value) -> Value {
        if let Some(holds) = condition.as_bool() {
            return if holds { then } else { otherwise }.clone();
        }
        then.combined(otherwise, &mut |_, a, b| Expr::choose(condition.clone(), a, b))
    }

    /// A value that can be either of the two. `join` is given each pair of expressions, and the name of their role.
    pub(crate) fn combined(&self, other: &Value, join: &mut dyn FnMut(Role, Expr, Expr) -> Expr) -> Value {
        let (a, b) = (self.typed(), other.typed());
        let kinds = a.parts.iter().chain(b.parts.iter().filter(|(kind, _)| a.part(*kind).is_none()));
        let parts = kinds.map(|&(kind, _)| (kind, join(Role::Part(kind), a.part_or_null(kind), b.part_or_null(kind))));
        Value {
            parts: parts.collect(),
            nullable: a.nullable || b.nullable,
            undefined: join(Role::Undefined, a.undefined.clone(), b.undefined.clone()),
            // The identity of `null` and `undefined` is never looked at.
            identity: match (a.parts.is_empty(), b.parts.is_empty()) {
                (true, _) if b.identity.value().is_some() => b.identity,
                (_, true) if a.identity.value().is_some() => a.identity,
                _ => join(Role::Identity, a.identity, b.identity),
            },
        }
    }

    /// With each of its expressions replaced.
    pub(crate) fn mapped(&self, replace: &mut dyn FnMut(Role, &Expr) -> Expr) -> Value {
        Value {
            parts: self.parts.iter().map(|(kind, expr)| (*kind, replace(Role::Part(*kind), expr))).collect(),
            nullable: self.nullable,
            undefined: replace(Role::Undefined, &self.undefined),
            identity: replace(Role::Identity, &self.identity),
        }
    }
}

/// What one of a value's expressions tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Part(Kind),
    Undefined,
    Identity,
}

/// The number of a text, where that is simple to tell.
fn plain_number(text: &str) -> Option<f64> {
    match text.trim_matches(' ') {
        "" => Some(0.0),
        text if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte)) => {
            text.parse().ok().or(Some(f64::NAN))
        }
        text if !text.contains(|letter: char| letter.is_ascii_digit() || letter == 'I') => {
            text.contains(|letter: char| letter.is_ascii_graphic()).then_some(f64::NAN)
        }
        _ => None,
    }
}
