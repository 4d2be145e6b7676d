//! The global functions, constructors and static methods.

use decant_ir::{Comparison, Expr, MathFunction, Prim, Type};

use crate::java::simple_name;
use crate::library::JS;
use crate::terms::{Terms, number};
use crate::{Compiler, Js, Kind, Result, Value, json, unsupported};

const GLOBALS: &str = "String Number Boolean isNaN isFinite parseFloat parseInt unescape encodeURIComponent encodeURI";

impl Compiler<'_> {
    pub(crate) fn global(&mut self, name: &str, arguments: &[Js]) -> Result<Js> {
        if name.contains('.') || ["Array", "Object", "RegExp"].contains(&name) {
            return self.construct(name, arguments);
        }
        let unknown = || unsupported(format_args!("`{name}`"));
        let given = self
            .plains(arguments)
            .map_err(|gap| if GLOBALS.split(' ').any(|known| known == name) { gap } else { unknown() })?;
        let encoded = |text: &Value, kept: &str| {
            Ok::<_, decant_ir::Gap>(Value::of_text(text.text()?.edited(Prim::PercentEncode, [Expr::text(kept)])))
        };
        Ok(Js::Value(match (name, given.as_slice()) {
            ("String", [value]) => Value::of_text(value.text()?),
            ("Number", [value]) => Value::of_number(value.number()?),
            ("Boolean", [value]) => Value::of_bool(value.truth()),
            ("isNaN", [value]) => Value::of_bool(self.held(Value::of_number(value.number()?)).number()?.is_nan()),
            ("isFinite", [value]) => Value::of_bool(value.number()?.math(MathFunction::Abs).below(f64::INFINITY)),
            ("parseFloat", [value]) => Value::of_number(JS.total("parse_float", [&value.text()?])),
            ("parseInt", [value]) => Value::of_number(JS.total("parse_int", [&value.text()?])),
            ("parseInt", [value, base]) => Value::of_number(match base.int()?.as_int() {
                Some(10) => JS.total("parse_decimal", [&value.text()?]),
                Some(16) => {
                    let text = JS.call("trim", [&value.text()?]).replacing(r"\A([+-]?)(?:0[xX])?", "$10x");
                    JS.call("parse_int", [&text]).known_present()
                }
                _ => return Err(unsupported("`parseInt` in a base other than 10 or 16")),
            }),
            ("unescape", [text]) => Value::of_text(text.text()?.edited(Prim::Unescape, [])),
            ("encodeURIComponent", [text]) => encoded(text, "-_.!~*'()")?,
            ("encodeURI", [text]) => encoded(text, "-_.!~*'();/?:@&=+$,#")?,
            _ => return Err(unknown()),
        }))
    }

    pub(crate) fn construct(&mut self, class: &str, arguments: &[Js]) -> Result<Js> {
        Ok(match (class, arguments) {
            ("Object", []) => self.object(Vec::new(), false),
            ("Array", [] | [_, _, ..]) => self.array(arguments.to_vec()),
            ("String" | "Number" | "Boolean", _) => {
                let value = self.global(class, arguments)?;
                self.plain(&value)?.wrapped(None).into()
            }
            ("Date", _) => {
                let arguments = self.plains(arguments)?;
                self.new_date(arguments)?.into()
            }
            ("RegExp", [_] | [_, _]) => {
                let given = self.plains(arguments)?;
                let flags = given.get(1).map_or(Ok(String::new()), |flags| Self::constant(flags, "flag"))?;
                Js::Regex(Self::constant(&given[0], "regular expression")?, flags)
            }
            ("XML", _) => return Err(unsupported("XML (E4X)")),
            _ => match self.calendar_object(simple_name(class).unwrap_or_default(), "", arguments)? {
                Some(object) => object,
                None => self.java_new(class, arguments)?.into(),
            },
        })
    }

    pub(crate) fn static_member(&mut self, path: &str, name: &str) -> Js {
        let constant = match (path, name) {
            ("Math", "PI") => std::f64::consts::PI,
            ("Math", "E") => std::f64::consts::E,
            ("Math", "LN2") => std::f64::consts::LN_2,
            ("Math", "LN10") => std::f64::consts::LN_10,
            ("Number", "MAX_VALUE") => f64::MAX,
            ("Number", "NaN") => f64::NAN,
            _ => return self.java_constant(path, name).map_or_else(|| Js::Path(format!("{path}.{name}")), Js::Value),
        };
        Value::of_number(number(constant)).into()
    }

    pub(crate) fn static_method(&mut self, path: &str, name: &str, arguments: &[Js]) -> Result<Js> {
        let found = match (path, name, arguments) {
            ("Math", ..) => self.math(name, arguments)?,
            ("Date", "now", []) => Some(Value::of_number(Self::now().millis())),
            // Rhino reads many other forms, which fail the row here.
            ("Date", "parse", [text]) => {
                let text = self.plain(text)?.text()?;
                let instant = text.date("yyyy-MM-dd'T'HH:mm:ss.SSSX").only_if(text.matches(".{23}Z"));
                Some(Value::of_number(
                    self.required(instant).millis().float().only_if(text.differs("null")).or_use(f64::NAN),
                ))
            }
            ("Array", "isArray", [Js::Object { is_array, .. }]) => Some(Value::of_bool(Expr::bool(*is_array))),
            ("Array", "isArray", [Js::Value(value)]) => {
                let parsed = value.part_or_null(Kind::Parsed).with(Prim::StartsWith, [Expr::text("j[")], Type::Bool);
                Some(Value::of_bool(parsed.or_use(value.is(|kind| kind == Kind::List))))
            }
            ("JSON", "stringify", [value]) => Some(Value::or_undefined(Kind::Text, self.stringified(value, 0)?)),
            ("JSON", "parse", [text]) => {
                let text = self.plain(text)?.text()?;
                Some(self.parsed_json(self.required(json::ask(&text, "value", Expr::text("")))))
            }
            ("String", "fromCharCode", [code]) => {
                Some(Value::of_text(self.plain(code)?.int()?.edited(Prim::FromCharCode, [])))
            }
            _ if name.starts_with(char::is_uppercase) => return self.construct(&format!("{path}.{name}"), arguments),
            _ => match self.calendar_object(simple_name(path).unwrap_or_default(), name, arguments)? {
                Some(object) => return Ok(object),
                None => self.java_static(path, name, arguments)?,
            },
        };
        let path = path.trim_start_matches("Packages.");
        found.map(Js::Value).ok_or_else(|| unsupported(format_args!("`{path}.{name}`")))
    }

    pub(crate) fn math(&mut self, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        use MathFunction::*;
        let mut given = Vec::new();
        for argument in self.plains(arguments)? {
            let value = Value::of_number(argument.number()?);
            given.push(if matches!(name, "min" | "max") { self.held(value) } else { value }.number()?);
        }
        let functions = [Abs, Floor, Ceil, Sqrt, Exp, Log, Sin, Cos, Tan];
        let function = functions.into_iter().find(|function| Prim::Math(*function).name() == name);
        Ok(Some(Value::of_number(match (name, given.as_slice(), function) {
            (_, [value, ..], Some(function)) => value.math(function),
            ("round", [value, ..], _) => JS.total("round", [value]),
            ("pow", [base, exponent], _) => base.with(Prim::Power, [exponent.clone()], Type::Float64),
            ("random", [], _) => {
                let drawn = Value::of_number(Expr::prim(Prim::Random, [], Type::Float64));
                return Ok(Some(self.copied(&drawn, "random")));
            }
            ("min" | "max", [first, rest @ ..], _) => {
                let (comparison, mut best) =
                    (if name == "min" { Comparison::Le } else { Comparison::Ge }, first.clone());
                for other in rest {
                    let either = Expr::choose(best.test(comparison, other).or(best.is_nan()), best, other.clone());
                    best = self.held(Value::of_number(either)).number()?;
                }
                best
            }
            _ => return Ok(None),
        })))
    }
}
