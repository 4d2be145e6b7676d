//! Calls of Java from a script, which the Java compiler translates.

use decant_ir::{Expr, Prim, Type};
use decant_java::{Classes, JType, Outcome, Primitive, Typed};

use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, calendars, unsupported};

const BASE64: &str = "org.apache.commons.codec.binary.Base64";

/// The name of one of Java's own classes.
pub(crate) fn simple_name(path: &str) -> Option<&str> {
    path.trim_start_matches("Packages.").strip_prefix("java.")?.rsplit('.').next()
}

/// The value as Rhino hands it to Java, where a number becomes a `number`.
fn argument(value: &Value, number: JType) -> Result<Typed> {
    let is = |test: &dyn Fn(Kind) -> bool| !value.parts.is_empty() && value.parts.iter().all(|(kind, _)| test(*kind));
    Ok(match value.parts.as_slice() {
        [] => Typed::new(Expr::null(Type::Unknown), JType::Null),
        [(Kind::Java(ty), expr)] => Typed::new(expr.clone(), *ty),
        [(Kind::Bool, expr)] => Typed::new(expr.clone(), JType::BOOLEAN.boxed()),
        _ if number != JType::String && is(&|kind| kind == Kind::Number) => {
            let value = value.number_or_null()?;
            Typed::new(if number == JType::INT { value.int() } else { value.convert(number.ir()) }, number.boxed())
        }
        _ if is(&|kind| kind.ty() == Type::Timestamp) => Typed::new(value.date(), JType::Date),
        [(Kind::Unknown, field)] if number == JType::Date => Typed::new(field.clone().convert(Type::Timestamp), number),
        _ => Typed::string(value.text_or_null()?),
    })
}

fn result(value: Typed) -> Value {
    let wrapped = !value.ty.is_primitive();
    let plain = match value.ty.primitive() {
        None => return Value::new(Kind::Java(value.ty), value.expr),
        Some(Primitive::Boolean) => Value::of_bool(value.expr),
        Some(Primitive::Char) => Value::of_number(value.expr.with(Prim::CharCode, [], Type::Int32)),
        Some(_) => Value::of_number(value.expr),
    };
    if wrapped { plain.wrapped(None) } else { plain }
}

type Call<'c> = &'c dyn Fn(&mut decant_java::Compiler<'_>, &[Typed]) -> Result<Typed>;

impl Compiler<'_> {
    /// Tries the overloads in the order in which Rhino prefers them.
    fn java(&mut self, arguments: &[Js], call: Call<'_>) -> Result<Option<Value>> {
        let (arguments, classes) = (self.plains(arguments)?, Classes::default());
        let arguments: Vec<Value> = arguments.into_iter().map(|argument| self.held(argument)).collect();
        let mut java = decant_java::Compiler::new(self.ids, &classes, None, self.redactor, self.origin.clone());
        for number in [JType::DOUBLE, JType::LONG, JType::INT, JType::String, JType::Date] {
            let typed = arguments.iter().map(|value| argument(value, number)).collect::<Result<Vec<_>>>()?;
            if let Ok(value) = call(&mut java, &typed) {
                return Ok(Some(result(value)));
            }
        }
        Ok(None)
    }

    pub(crate) fn java_method(&mut self, ty: JType, this: &Expr, name: &str, given: &[Js]) -> Result<Option<Value>> {
        match (ty, name, given) {
            (_, _, [Js::Regex(..), ..]) => Ok(None),
            (JType::String, "getBytes", []) => {
                Ok(Some(Value::new(Kind::Java(JType::Bytes), this.with(Prim::ToBytes, [], Type::Bytes))))
            }
            _ => self.java(given, &|java, typed| java.method_call(&Typed::new(this.clone(), ty), name, typed)),
        }
    }

    pub(crate) fn java_constant(&self, path: &str, name: &str) -> Option<Value> {
        let classes = Classes::default();
        let java = decant_java::Compiler::new(self.ids, &classes, None, self.redactor, self.origin.clone());
        let class = simple_name(path)?;
        java.constant(class, name).map(result).or_else(|| calendars::constant(class, name))
    }

    fn bytes(&self, js: &[Js]) -> Option<Expr> {
        let [Js::Value(value)] = js else { return None };
        Some(self.required(value.part(Kind::Java(JType::Bytes))?.clone()))
    }

    pub(crate) fn java_static(&mut self, path: &str, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        if let Some(bytes) = self.bytes(arguments).filter(|_| path.trim_start_matches("Packages.") == BASE64) {
            let prim = match name {
                "encodeBase64" => Prim::ToBase64,
                "decodeBase64" => Prim::FromBase64,
                _ => return Ok(None),
            };
            return Ok(Some(Value::new(Kind::Java(JType::Bytes), bytes.with(prim, [], Type::Bytes))));
        }
        let Some(class) = simple_name(path) else { return Ok(None) };
        self.java(arguments, &|java, typed| match java.static_call(class, name, typed)? {
            Outcome::Value(value) => Ok(value),
            Outcome::Effect(_) => Err(unsupported(name)),
        })
    }

    pub(crate) fn java_new(&mut self, path: &str, arguments: &[Js]) -> Result<Value> {
        let path = path.trim_start_matches("Packages.");
        let unknown = || unsupported(format_args!("`new {path}`"));
        let ty = simple_name(path).and_then(|_| JType::named(path).ok()).ok_or_else(unknown)?;
        match self.bytes(arguments).filter(|_| ty == JType::String) {
            Some(bytes) => Ok(Value::new(Kind::JAVA_TEXT, bytes.edited(Prim::FromBytes, []))),
            None => self
                .java(calendars::without_locale(arguments), &|java, typed| java.construct(ty, typed))?
                .ok_or_else(unknown),
        }
    }
}
