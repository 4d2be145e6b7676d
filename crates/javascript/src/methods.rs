//! The methods of texts, numbers, arrays and regular expressions.

use decant_ir::{Expr, MathFunction, Prim, Type};

use crate::library::JS;
use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, regexes, unsupported};

impl Compiler<'_> {
    pub(crate) fn method(&mut self, owner: &Js, name: &str, arguments: &[Js]) -> Result<Js> {
        let found = match (owner, name, arguments) {
            (Js::Path(path), ..) => return self.static_method(path, name, arguments),
            (Js::Host(..), ..) => self.host.method(self, owner, name, arguments)?,
            (Js::Value(value), ..) => self.method_of_value(value, name, arguments)?.map(Js::Value),
            (Js::Object { key, is_array: true }, "join", _) => {
                let separator = self.separator(arguments)?;
                Some(Value::of_text(self.joined_items(key, &separator)?).into())
            }
            (Js::Regex(source, flags), "test", [text]) if !flags.contains('g') => {
                let pattern = regexes::pattern(source, flags)?.java;
                Some(Value::of_bool(self.plain(text)?.text()?.group(&*pattern, 0).present()).into())
            }
            (Js::Regex(source, flags), "exec", [text]) if !flags.contains('g') => {
                let text = self.plain(text)?.text()?;
                Some(self.matched(text, &regexes::pattern(source, flags)?)?.into())
            }
            _ => None,
        };
        found.ok_or_else(|| unsupported(format_args!("the method `{name}`")))
    }

    /// A value of a kind that lacks the method fails the row.
    fn method_of_value(&mut self, owner: &Value, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        if name == "toString" && arguments.is_empty() {
            return Ok(Some(Value::of_text(self.required(owner.text_or_null()?))));
        }
        let owner = if owner.parts.len() > 1 { self.held(owner.clone()) } else { owner.clone() };
        let mut able = Vec::new();
        for (kind, this) in owner.resolved().parts {
            let trial = |compiler: &mut Self| compiler.method_of(kind, &this.known_present(), name, arguments);
            able.extend(self.path(trial)?.1.map(|_| (kind, this.clone())));
        }
        self.dispatched(&able, name, arguments)
    }

    fn dispatched(&mut self, able: &[(Kind, Expr)], name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        let result = match able {
            [] => return Ok(None),
            [(kind, this)] => return self.method_of(*kind, &self.required(this.clone()), name, arguments),
            [first, rest @ ..] => self.either(&first.1.present(), &mut |this, holds| {
                let first = [(first.0, first.1.known_present())];
                let result = this.dispatched(if holds { &first } else { rest }, name, arguments)?;
                Ok(result.unwrap_or_else(Value::undefined).into())
            })?,
        };
        self.plain(&result).map(Some)
    }

    fn method_of(&mut self, kind: Kind, this: &Expr, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        match kind {
            Kind::Text => self.text_method(this, name, arguments),
            Kind::Number if matches!(arguments, [Js::Regex(..), ..]) => Ok(None),
            Kind::Number => self.number_method(this, name, arguments),
            Kind::List => self.list_method(this, name, arguments),
            Kind::Date => Ok(crate::dates::method(this, name).filter(|_| arguments.is_empty())),
            Kind::Calendar => crate::calendars::method(this, name, &self.plains(arguments)?),
            Kind::Bool | Kind::Parsed | Kind::Json | Kind::Unknown => Ok(None),
            Kind::SqlTimestamp | Kind::BareDate => self.method_of(Kind::JAVA_DATE, this, name, arguments),
            // A Java text has JavaScript's methods too, behind its own.
            Kind::Java(ty) => match self.java_method(ty, this, name, arguments)? {
                None if kind == Kind::JAVA_TEXT && !["replace", "split", "substring", "indexOf"].contains(&name) => {
                    self.text_method(this, name, arguments)
                }
                found => Ok(found),
            },
        }
    }

    fn separator(&mut self, arguments: &[Js]) -> Result<Expr> {
        arguments.first().map_or(Ok(Expr::text(",")), |separator| self.plain(separator)?.text())
    }

    fn list_method(&mut self, this: &Expr, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        Ok(match name {
            "join" => Some(Value::of_text(this.edited(Prim::Join, [self.separator(arguments)?]))),
            _ => None,
        })
    }

    fn number_method(&mut self, this: &Expr, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        Ok(Some(match (name, self.plains(arguments)?.as_slice()) {
            ("valueOf" | "doubleValue", []) => Value::of_number(this.clone()),
            ("intValue", []) => Value::of_number(this.int()),
            ("longValue", []) => Value::of_number(this.long()),
            ("toFixed", places @ ([] | [_])) => {
                let places = places.first().map_or(Ok(Expr::int(0)), Value::int)?.as_int();
                let places = places.filter(|places| (0..=20).contains(places));
                let places = places.ok_or_else(|| unsupported("`toFixed` with a computed number of places"))?;
                let this = self.held(Value::of_number(this.clone())).number()?;
                let mask = format!("0.{}", "0".repeat(places as usize));
                // The mask rounds an exact tie to even, and JavaScript away from zero. Only a binary fraction is one.
                let halves = this.times(2f64.powi(places as i32 + 1)).modulo(2).math(MathFunction::Abs);
                let nudged = Expr::choose(halves.equals(1), this.times(1.0 + 2.0 * f64::EPSILON), this.plus(0));
                let fixed = nudged.edited(Prim::FormatNumber, [Expr::text(mask.trim_end_matches('.'))]);
                let is_plain = this.math(MathFunction::Abs).below(1e21);
                Value::of_text(Expr::choose(is_plain, fixed, this.edited(Prim::ShortestText, [])))
            }
            _ => return Ok(None),
        }))
    }

    /// What `match` gives without the flag `g`: the match and its groups, or null.
    fn matched(&mut self, text: Expr, pattern: &regexes::Pattern) -> Result<Value> {
        let text = self.held(Value::of_text(text)).text()?;
        let groups: Vec<Expr> = (0..=pattern.groups).map(|group| text.group(&*pattern.java, group as i32)).collect();
        let found = groups[0].present();
        Ok(Value::new(Kind::List, crate::objects::list_of(groups).only_if(found)))
    }

    fn pattern_method(
        &mut self,
        this: &Expr,
        name: &str,
        pattern: &regexes::Pattern,
        rest: &[Value],
    ) -> Result<Option<Value>> {
        let java = Expr::text(pattern.java.as_str());
        Ok(Some(match (name, rest) {
            ("replace", [new]) => {
                let new = Expr::text(regexes::replacement(&Self::constant(new, "replacement")?, pattern.groups)?);
                let prim = if pattern.is_global { Prim::RegexReplace } else { Prim::RegexReplaceFirst };
                Value::of_text(this.edited(prim, [java, new]))
            }
            ("match", []) if !pattern.is_global => self.matched(this.clone(), pattern)?,
            ("search", []) => {
                let before = this.group(&*format!(r"\A(?s:.*?)(?={})", pattern.java), 0);
                Value::of_number(before.length().or_use(-1))
            }
            ("split", []) if pattern.groups == 0 => {
                Value::new(Kind::List, this.with(Prim::Split, [java, Expr::int(-1)], Kind::List.ty()))
            }
            _ => return Ok(None),
        }))
    }

    fn text_method(&mut self, this: &Expr, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        if let [Js::Regex(source, flags), rest @ ..] = arguments {
            let rest = self.plains(rest)?;
            return self.pattern_method(this, name, &regexes::pattern(source, flags)?, &rest);
        }
        let given = self.plains(arguments)?;
        let folded = |text: &Expr| text.edited(Prim::FoldCase, []);
        let cut = |function: &str, begin: &Value, end: &[Value]| {
            let end = match end.first() {
                Some(end) => Expr::choose(end.is_undefined(), Expr::int(i32::MAX), end.int()?),
                None => Expr::int(i32::MAX),
            };
            Ok::<_, decant_ir::Gap>(Value::of_text(JS.total(function, [this, &begin.int()?, &end])))
        };
        Ok(Some(match (name, given.as_slice()) {
            ("substring" | "substr" | "slice", [begin, end @ ..]) => cut(name, begin, end)?,
            ("charAt", [at]) => {
                let at = at.int()?;
                Value::of_text(this.edited(Prim::Substring, [at.clone(), at.plus(1)]).or_use(""))
            }
            ("charCodeAt", [at]) => {
                let letter = this.edited(Prim::Substring, [at.int()?, at.int()?.plus(1)]);
                Value::of_number(letter.with(Prim::CharCode, [], Type::Int32).float().or_use(f64::NAN))
            }
            ("indexOf", [part]) => Value::of_number(this.index_of(&part.text()?, 0)),
            ("indexOf", [part, from]) => Value::of_number(this.index_of(&part.text()?, from.int()?)),
            ("lastIndexOf", [part]) => Value::of_number(this.with(Prim::LastIndexOf, [part.text()?], Type::Int32)),
            ("toUpperCase" | "toLocaleUpperCase", []) => Value::of_text(this.edited(Prim::Upper, [])),
            ("toLowerCase" | "toLocaleLowerCase", []) => Value::of_text(this.edited(Prim::Lower, [])),
            ("trim", []) => Value::of_text(JS.total("trim", [this])),
            ("valueOf", []) => Value::of_text(this.clone()),
            ("equals", [other]) => Value::of_bool(this.equals(other.text()?)),
            ("equalsIgnoreCase", [other]) => Value::of_bool(folded(this).equals(folded(&other.text()?))),
            ("concat", _) => {
                let parts = [Ok(this.clone())].into_iter().chain(given.iter().map(Value::text));
                Value::of_text(Expr::concat(parts.collect::<Result<Vec<_>>>()?))
            }
            ("replace", [old, new]) => Value::of_text(JS.total("replace", [this, &old.text()?, &new.text()?])),
            ("match" | "search", [pattern]) => {
                let pattern = regexes::pattern(&Self::constant(pattern, "regular expression")?, "")?;
                return self.pattern_method(this, name, &pattern, &[]);
            }
            ("split", [separator]) => {
                let separator = separator.text()?;
                let pattern = match separator.as_text() {
                    Some("") => return Err(unsupported("`split` into characters")),
                    Some(text) => Expr::text(regex::escape(text)),
                    None => self.required(JS.call("quoted", [&separator]).only_if(separator.differs(""))),
                };
                Value::new(Kind::List, this.with(Prim::Split, [pattern, Expr::int(-1)], Kind::List.ty()))
            }
            _ => return Ok(None),
        }))
    }
}
