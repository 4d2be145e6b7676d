//! The functions that Kettle adds to JavaScript, but for those on dates.

use decant_ir::{ActionKind, Expr, MathFunction, Prim, Stmt, Type};
use decant_javascript::terms::{Terms, nan, number};
use decant_javascript::{Compiler, Js, Kind, Value, unsupported};

use super::scope::Scope;
use crate::Result;
use crate::steps::code::library::{KETTLE, leading_number};

const NAMES: &str = "Alert writeToLog println print getVariable getEnvironmentVar setVariable getProcessCount substr \
    replace indexOf trim ltrim rtrim upper lower initCap lpad rpad fillString getDigitsOnly removeDigits removeCRLF \
    isEmpty isNum isDate isRegExp str2RegExp decode str2num num2str abs floor ceil str2date date2str dateAdd dateDiff \
    year month week quarter getDayNumber truncDate isWorkingDay";

/// The mask of a `DecimalFormat` that is given none.
const DEFAULT_MASK: &str = "#,##0.###";

/// The result, but `absent` where one of the values is null, and `undefined` where one is that.
pub fn unless_absent(given: &[Value], absent: Value, result: Value) -> Value {
    let is_undefined = Expr::any_of(given.iter().map(Value::is_undefined));
    let result = Value::choose(&Expr::any_of(given.iter().map(Value::is_null)), &absent, &result);
    Value::choose(&is_undefined, &Value::undefined(), &result)
}

/// The decimal and the grouping symbol of a language.
fn symbols(language: Option<&Value>) -> Result<[&'static str; 2]> {
    match language.map_or(Ok("en".to_owned()), |code| Compiler::constant(code, "locale"))?.to_lowercase().as_str() {
        "en" | "zh" | "ja" | "ko" => Ok([".", ","]),
        "de" | "es" | "it" | "pt" | "nl" | "da" | "tr" | "el" => Ok([",", "."]),
        other => Err(unsupported(format_args!("numbers in the locale `{other}`"))),
    }
}

impl Scope<'_, '_> {
    pub fn added(&self, js: &mut Compiler<'_>, name: &str, arguments: &[Js]) -> Result<Option<Value>> {
        if !NAMES.split(' ').any(|known| known == name) {
            return Ok(None);
        }
        if matches!(name, "Alert" | "println" | "print") {
            // Only Spoon shows an alert, and the console is no part of the rows.
            arguments.iter().for_each(|argument| js.discard(argument));
            return Ok(Some(Value::of_text(Expr::text(""))));
        }
        let given: Vec<Value> = js.plains(arguments)?.into_iter().map(|value| js.held(value)).collect();
        for family in [Self::environment, Self::texts, Self::tests, Self::numbers, Self::dates] {
            if let Some(result) = family(self, js, name, &given)? {
                return Ok(Some(result));
            }
        }
        Err(unsupported(format_args!("`{name}` with {} arguments", given.len())))
    }

    fn environment(&self, js: &mut Compiler<'_>, name: &str, given: &[Value]) -> Result<Option<Value>> {
        let variable = |name: &Value| {
            name.text().map(|name| match name.as_text() {
                Some(name) => self.step.variable(name),
                None => name.edited(Prim::ParameterText, []),
            })
        };
        Ok(Some(match (name, given) {
            ("getVariable", [name, default]) => Value::of_text(variable(name)?.or_use(default.text()?)),
            ("getEnvironmentVar", [name]) => Value::of_text(variable(name)?.or_use("")),
            ("setVariable", [name, value, scope]) => {
                let callers = match Compiler::constant(scope, "scope")?.as_str() {
                    "p" => 1,
                    "g" => 2,
                    "r" | "s" => -1,
                    other => return Err(decant_javascript::invalid(format_args!("`{other}` is no scope"))),
                };
                js.emit(Stmt::action(
                    ActionKind::SetVariable,
                    [name.text()?, value.text()?, Expr::int(callers)],
                    None,
                ))?;
                Value::undefined()
            }
            ("writeToLog", [level @ .., message]) if level.len() < 2 => {
                // Kettle's usual level of logging leaves out the other messages.
                let level = level.first().map_or(Ok("d".to_owned()), |level| Compiler::constant(level, "log level"))?;
                if ["b", "e", "m"].contains(&level.to_lowercase().as_str()) {
                    let log = Stmt::action(ActionKind::Log, [message.text()?], None);
                    js.branch(&message.is_absent(), &mut |js, absent| {
                        if absent { Ok(()) } else { js.emit(log.clone()) }
                    })?;
                }
                Value::undefined()
            }
            ("getProcessCount", [kind]) => {
                match (Compiler::constant(kind, "counter")?.to_lowercase().as_str(), &self.place) {
                    ("r", Some(place)) if self.in_rows.get() => Value::of_number(place.clone()),
                    ("i" | "o" | "u", _) => Value::of_number(number(0.0)),
                    (other, _) => return Err(unsupported(format_args!("the counter `{other}`"))),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// These give null for null, and fail for `undefined`.
    fn texts(&self, js: &mut Compiler<'_>, name: &str, given: &[Value]) -> Result<Option<Value>> {
        let Some((first, rest)) = given.split_first() else { return Ok(None) };
        let text = || Ok::<_, decant_ir::Gap>(first.text_or_null()?.failing_if(first.is_undefined(), &js.origin));
        let rounded = |value: &Value| {
            let value = value.number()?;
            Ok::<_, decant_ir::Gap>(
                value.as_whole().unwrap_or_else(|| value.with(Prim::Round, [], Type::Int64).convert(Type::Int32)),
            )
        };
        let checked = |piece: Expr| js.required(piece).only_if(first.is_null().negated());
        Ok(Some(Value::of_text(match (name, rest) {
            ("substr", [from]) => checked(first.text_or_null()?.edited(Prim::SubstringFrom, [rounded(from)?])),
            ("substr", [from, count]) => {
                let (from, count) = (rounded(from)?, rounded(count)?);
                let piece = KETTLE.call("substr", [&text()?, &from, &count]);
                if from.as_int() == Some(0) { piece } else { checked(piece) }
            }
            ("replace", [pattern, _, ..]) if rest.len().is_multiple_of(2) => {
                let mut text = text()?.only_if(pattern.is_null().negated());
                for pair in rest.chunks(2) {
                    text = text.replacing(pair[0].text()?, pair[1].text()?);
                }
                text
            }
            ("trim", []) => KETTLE.call("trim", [&text()?]),
            ("ltrim", []) => text()?.replacing(r"^\s+", ""),
            ("rtrim", []) => text()?.replacing(r"\s+$", ""),
            ("upper", []) => text()?.edited(Prim::Upper, []),
            ("lower", []) => text()?.edited(Prim::Lower, []),
            ("removeCRLF", []) => text()?.replacing(r"[\r\n]", ""),
            ("initCap", []) => crate::library::call("initCap", [first.text()?], &js.origin)?.known_present(),
            ("getDigitsOnly", []) => first.text()?.replacing(r"\P{Nd}", ""),
            ("removeDigits", []) => first.text()?.replacing(r"\p{Nd}", ""),
            ("fillString", [count]) => text()?.edited(Prim::Repeat, [count.number_or_null()?.int()]),
            ("lpad" | "rpad", [filler, size]) => {
                let padding =
                    KETTLE.call("padding", [&text()?, &filler.text_or_null()?, &size.number_or_null()?.int()]);
                Expr::concat(if name == "lpad" { [padding, text()?] } else { [text()?, padding] })
            }
            ("num2str", options) if options.len() < 3 => {
                let mask =
                    options.first().map_or(Ok(DEFAULT_MASK.to_owned()), |mask| Compiler::constant(mask, "mask"))?;
                let value = first.number_or_null()?;
                let is_whole = value.as_prim(Prim::Convert).is_some_and(|inner| inner[0].ty().is_integer());
                let value = value.failing_if(
                    first.is_undefined().or(if is_whole { Expr::bool(false) } else { value.is_nan() }),
                    &js.origin,
                );
                let text = value.edited(Prim::FormatNumber, [Expr::text(mask)]);
                match symbols(options.get(1))?.concat() {
                    symbols if symbols == ".," => text,
                    symbols => text.edited(Prim::Translate, [Expr::text(".,"), Expr::text(symbols)]),
                }
            }
            _ => return Ok(None),
        })))
    }

    fn tests(&self, js: &mut Compiler<'_>, name: &str, given: &[Value]) -> Result<Option<Value>> {
        let truth = |truth: Expr| unless_absent(given, Value::null(), Value::of_bool(truth));
        Ok(Some(match (name, given) {
            ("isEmpty", [value]) => Value::of_bool(js.required(value.text_or_null()?).equals("")),
            ("isNum", [value]) => truth(value.number()?.is_nan().negated()),
            ("isDate", [value]) => truth(value.date().present()),
            ("isRegExp", [text, patterns @ ..]) if !patterns.is_empty() => {
                let mut found = number(-1.0);
                for (index, pattern) in patterns.iter().enumerate().rev() {
                    found = Expr::choose(text.text()?.matches(pattern.text()?), number(index as f64 + 1.0), found);
                }
                unless_absent(&given[..2], Value::null(), Value::of_number(found))
            }
            ("str2RegExp", [text, pattern]) => {
                let (text, pattern) = (text.text_or_null()?, Compiler::constant(pattern, "regular expression")?);
                let group =
                    |group: i32| text.edited(Prim::RegexGroup, [Expr::text(pattern.as_str()), Expr::int(group)]);
                let groups: Vec<Expr> = (1..=count_groups(&pattern)).map(group).collect();
                let found = text.matches(pattern.as_str()).and(Expr::bool(!groups.is_empty()));
                Value::new(Kind::JAVA_TEXTS, Expr::prim(Prim::MakeList, groups, Kind::JAVA_TEXTS.ty()).only_if(found))
            }
            ("decode", [subject, rest @ ..]) if !rest.is_empty() => {
                let pairs = rest.chunks_exact(2);
                let mut result = pairs.remainder().first().unwrap_or(subject).clone();
                for pair in pairs.rev() {
                    result = Value::choose(&subject.is_identical(&pair[0]), &pair[1], &result);
                }
                unless_absent(&given[..2], Value::null(), result)
            }
            _ => return Ok(None),
        }))
    }

    fn numbers(&self, js: &mut Compiler<'_>, name: &str, given: &[Value]) -> Result<Option<Value>> {
        let result = match (name, given) {
            ("indexOf", [text, part, from @ ..]) if from.len() < 2 => {
                let from =
                    from.first().map_or(Ok(number(0.0)), Value::number_or_null)?.plus(0.5).math(MathFunction::Floor);
                let from = if given.len() == 2 { Expr::int(0) } else { from.int() };
                return Ok(Some(Value::of_number(
                    text.text_or_null()?.index_of(&part.text_or_null()?, from).or_use(-1),
                )));
            }
            ("abs", [value]) => value.number_or_null()?.math(MathFunction::Abs),
            ("floor", [value]) => value.number_or_null()?.math(MathFunction::Floor),
            ("ceil", [value]) => value.number_or_null()?.math(MathFunction::Ceil),
            ("str2num", [value, options @ ..]) if options.len() < 3 => {
                let (mask, text) = match options.first() {
                    Some(mask) => (Compiler::constant(mask, "mask")?, value.text_or_null()?),
                    None => (String::new(), value.text_or_null()?.replacing(r"\A\s+", "")),
                };
                js.required(leading_number(&text, &mask, symbols(options.get(1))?)).only_if(value.is_absent().negated())
            }
            _ => return Ok(None),
        };
        Ok(Some(unless_absent(&given[..1], Value::of_number(nan()), Value::of_number(result.known_present()))))
    }
}

/// The capturing groups of a Java regular expression.
fn count_groups(pattern: &str) -> i32 {
    let (mut count, mut class, mut letters) = (0, None, pattern.char_indices());
    while let Some((at, letter)) = letters.next() {
        let rest = &pattern[at + letter.len_utf8()..];
        match (letter, class) {
            ('\\', _) => _ = letters.next(),
            // A bracket that comes first in a class stands for itself.
            ('[', None) => class = Some(at + 1 + usize::from(rest.starts_with('^'))),
            (']', Some(first)) if at > first => class = None,
            ('(', None) => {
                let is_named = rest.strip_prefix("?<").is_some_and(|name| name.starts_with(char::is_alphabetic));
                count += i32::from(is_named || !rest.starts_with('?'));
            }
            _ => {}
        }
    }
    count
}
