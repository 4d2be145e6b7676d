//! The entry whose outcome is the last value of a JavaScript.

use std::sync::LazyLock;

use decant_ir::{Expr, Stmt, Type};
use decant_javascript::{Compiler, Host, Js, Program, Value, program};
use regex::Regex;

use super::walk::{Work, latest_errors, latest_result};
use super::{Converter, act};
use crate::Result;
use crate::reading::Part;

pub(super) const ENTRIES: &[Converter] = &[Converter {
    kinds: &["EVAL"],
    convert,
    cosmetic: &[],
    doc: "With `errors`, `previous_result.getResult()` and the variables of `parent_job`. It must end in an expression, \
          or in an `if` between `true` and `false`. Not: the result rows and the counts of lines. Always flagged.",
}];

/// A name that no script is likely to have.
const OUTCOME: &str = "entry_outcome";

static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    let side = r"\s*\{?\s*(true|false)\s*;?\s*\}?\s*";
    Regex::new(&format!(r"(?s)^if\s*(\(.*\)){side}else{side}$")).expect("the pattern is valid")
});

/// The script with its last statement as an assignment.
fn assigning(code: &str) -> Result<Program> {
    program(code)?;
    let starts = code.rmatch_indices([';', '}', '\n']).map(|(at, _)| at + 1).chain([0]);
    for (head, tail) in starts.take(60).map(|at| (&code[..at], code[at..].trim())) {
        let value = CHOICE.replace(tail, "$1 ? $2 : $3");
        // Any other first letter may go on with the line before.
        let is_statement = tail.starts_with(|first: char| first.is_alphabetic() || first == '!') || head.is_empty();
        let whole = format!("{head}\nvar {OUTCOME} = ({}\n);", value.trim_end_matches(';'));
        if let Some(found) = (is_statement && program(head).is_ok()).then(|| program(&whole).ok()).flatten() {
            return Ok(found);
        }
    }
    Err(decant_javascript::unsupported("a last statement that is no expression"))
}

struct Scope<'p, 'a>(&'p Part<'a>);

impl Host for Scope<'_, '_> {
    fn field(&self, _: &mut Compiler<'_>, name: &str, _: bool) -> Result<Option<Js>> {
        Ok(Some(match name {
            "errors" => Value::of_number(latest_errors().convert(Type::Float64)).into(),
            "parent_job" => Js::Host("Job", String::new()),
            "previous_result" => Js::Host("Result", String::new()),
            "is_windows" => Value::of_bool(Expr::bool(false)).into(),
            "rows" | "exit_status" | "nr" | "files_retrieved" | "_entry_" => {
                return Err(decant_javascript::unsupported(name));
            }
            _ if name.starts_with("lines_") => return Err(decant_javascript::unsupported(name)),
            _ => return Ok(None),
        }))
    }

    fn function(&self, _: &mut Compiler<'_>, _: &str, _: &[Js]) -> Result<Option<Js>> {
        Ok(None)
    }

    fn method(&self, js: &mut Compiler<'_>, object: &Js, name: &str, arguments: &[Js]) -> Result<Option<Js>> {
        let Js::Host(class, _) = object else { return Ok(None) };
        let variable = |name: &Value| Ok(self.0.variable(&Compiler::constant(name, "name of a variable")?));
        let value = match (*class, name, &js.plains(arguments)?[..]) {
            ("Job", "getVariable", [name]) => Value::of_text(variable(name)?).wrapped(None),
            ("Job", "getVariable", [name, default]) => {
                Value::of_text(variable(name)?.or_else(default.text()?)).wrapped(None)
            }
            ("Job", "setVariable", [name, value]) => {
                js.emit(act::set_variable(name.text()?, value.text_or_null()?, 0))?;
                Value::undefined()
            }
            ("Result", "getResult", []) => Value::of_bool(latest_result()),
            ("Result", "getNrErrors", []) => Value::of_number(latest_errors().convert(Type::Float64)),
            _ => return Ok(None),
        };
        Ok(Some(value.into()))
    }

    fn plain(&self, _: &mut Compiler<'_>, _: &Js) -> Result<Value> {
        Err(decant_javascript::unsupported("an object of the engine as a value"))
    }
}

fn convert(entry: &Part<'_>) -> Result<Work> {
    let (code, redactor, scope) = (entry.get("script"), &entry.reading.redactor, Scope(entry));
    redactor.learn_from(code);
    let program = assigning(code)?;
    let mut js = Compiler::new(&entry.reading.ids, &scope, redactor, entry.origin("script"));
    let (script, mut tests) = js.each_row(&program, &mut |js| {
        let outcome = js.get(OUTCOME)?;
        Ok(vec![js.plain(&outcome)?.truth()])
    })?;
    js.flags.iter().for_each(|flag| entry.review(flag.code, &flag.message));
    entry.review(
        "hand-written-code",
        "Its JavaScript was translated by rule. Read the translation beside the original.",
    );
    entry.component(|component| component.original.push(redactor.redact(code.trim())));
    let body = script.state.into_iter().map(|(local, first)| Stmt::Assign(local, first)).chain(script.body);
    let looks_back = program.mentions("errors") || program.mentions("previous_result");
    Ok(Work { looks_back, test: tests.pop(), ..Work::of(body) })
}
