//! What Java in a Talend job can name: rows, `context`, `globalMap` and a few fields of the job's class.

use decant_ir::{ActionKind, Expr, Prim, Stmt, Type, Variable};
use decant_java::{Compiler, Host, JType, Outcome, Place, Typed};

use crate::lowering::Lowering;
use crate::rows::Names;
use crate::{Result, invalid, unsupported};

pub struct Scope<'s, 'a> {
    pub job: &'s Lowering<'a>,
    pub component: &'s str,
    /// Rows by the name of their link, and `Var`. Later ones hide earlier ones.
    pub objects: &'s [(&'a str, Names<'a>)],
}

fn builtin(name: &'static str) -> Expr {
    Expr::variable(Variable::Builtin(name), Type::Text)
}

impl Scope<'_, '_> {
    pub fn job_field(&self, name: &str) -> Option<Expr> {
        let item = self.job.item;
        Some(match name {
            "jobName" => Expr::text(item.label.as_str()),
            "jobVersion" => Expr::text(item.version.iter().map(u32::to_string).collect::<Vec<_>>().join(".")),
            "projectName" => Expr::text(self.job.project.name.as_str()),
            "currentComponent" => Expr::text(self.component),
            "contextStr" => builtin("environment"),
            "pid" => builtin("pid"),
            "rootPid" => builtin("root_pid"),
            "fatherPid" => builtin("father_pid"),
            "utf8Charset" => Expr::text("UTF-8"),
            _ => return None,
        })
    }
}

impl Host for Scope<'_, '_> {
    fn place(&self, path: &[&str]) -> Option<Result<Place>> {
        match *path {
            [name] => {
                self.job.shared_local(name).or_else(|| Some(Place::Value(Typed::string(self.job_field(name)?)))).map(Ok)
            }
            ["context", name] => {
                let contexts = &self.job.contexts;
                let index = contexts.parameters.iter().position(|parameter| &*parameter.name == name);
                let place = index.map(|index| Place::Parameter(name.into(), contexts.types[index]));
                Some(place.ok_or_else(|| invalid(format_args!("the job has no context variable `{name}`"))))
            }
            [owner, name] => match self.objects.iter().rev().find(|(found, _)| *found == owner) {
                Some((_, names)) => {
                    let place = names.iter().find(|(found, _)| *found == name).map(|(_, place)| place.clone());
                    Some(place.ok_or_else(|| invalid(format_args!("`{owner}` has no column `{name}`"))))
                }
                None => self.job.outer_row(owner, name),
            },
            _ => None,
        }
    }

    fn call(
        &self,
        compiler: &mut Compiler<'_>,
        owner: &str,
        method: &str,
        arguments: &[Typed],
    ) -> Option<Result<Outcome>> {
        let origin = compiler.origin.clone();
        let text = |argument: &Typed| argument.assign(JType::String, &origin);
        let global = |key: &Typed| Ok(Expr::global(text(key)?, Type::Unknown));
        let value = |expr, ty| Outcome::Value(Typed::new(expr, ty));
        let effect = |stmt| Outcome::Effect(vec![stmt]);
        let outcome = || {
            Ok(Some(match (owner, method, arguments) {
                ("globalMap", "get", [key]) => value(global(key)?, JType::Object),
                ("globalMap", "getOrDefault", [key, fallback]) => {
                    value(global(key)?.or_else(fallback.expr.clone().convert(Type::Unknown)), JType::Object)
                }
                ("globalMap", "put", [key, new]) => {
                    effect(Stmt::SetGlobal { key: text(key)?, value: new.expr.clone() })
                }
                ("globalMap", "remove", [key]) => {
                    effect(Stmt::SetGlobal { key: text(key)?, value: Expr::null(Type::Unknown) })
                }
                ("context", "getProperty", [name]) => {
                    value(text(name)?.apply(Prim::ParameterText, Type::Text), JType::String)
                }
                ("context", _, []) => {
                    let getter = method.strip_prefix("get").unwrap_or_default();
                    let names = self.job.contexts.parameters.iter().map(|parameter| &*parameter.name);
                    let mut found = names.filter(|name| name.eq_ignore_ascii_case(getter));
                    match found.next().and_then(|name| self.place(&["context", name])).transpose()? {
                        Some(Place::Parameter(name, ty)) => {
                            value(Expr::variable(Variable::Parameter(name), ty.ir()), ty)
                        }
                        _ => return Ok(None),
                    }
                }
                ("log", "trace" | "debug" | "info" | "warn" | "error" | "fatal", [message]) => {
                    effect(Stmt::action(ActionKind::Log, [message.text()?], None))
                }
                ("Numeric", "sequence", [name, start, step]) => {
                    let arguments =
                        [text(name)?, start.assign(JType::INT, &origin)?, step.assign(JType::INT, &origin)?];
                    value(Expr::prim(Prim::Sequence, arguments, Type::Int32), JType::INT.boxed())
                }
                ("Numeric", "resetSequence", [name, start]) => effect(Stmt::action(
                    ActionKind::ResetSequence,
                    [text(name)?, start.assign(JType::INT, &origin)?],
                    None,
                )),
                ("Numeric", "removeSequence", [name]) => {
                    effect(Stmt::action(ActionKind::ResetSequence, [text(name)?], None))
                }
                // These take any object, so they cannot be functions of one type.
                ("Relational", "ISNULL", [any]) => value(any.expr.clone().is_null(), JType::BOOLEAN),
                ("Relational", "isNull", [any]) => {
                    value(Expr::choose(any.expr.clone().is_null(), Expr::int(1), Expr::int(0)), JType::INT)
                }
                ("TalendString", "unionString", [separator, rest @ ..]) => {
                    value(Compiler::joined(&separator.text()?, rest)?, JType::String)
                }
                ("TalendDate", "parseDateLocale" | "formatDateLocale", [.., locale]) => {
                    let english = locale
                        .expr
                        .as_text()
                        .is_some_and(|code| ["en", "us", "en_us"].contains(&code.to_lowercase().as_str()));
                    return if english {
                        Ok(None)
                    } else {
                        Err(unsupported(format_args!("`TalendDate.{method}` in a language other than English")))
                    };
                }
                _ => return Ok(None),
            }))
        };
        let outcome = outcome().transpose();
        if owner == "TalendDate"
            && method.starts_with("parseDate")
            && let Some(mask) = arguments.first().and_then(|mask| mask.expr.as_text())
            && mask.split('\'').step_by(2).any(|letters| letters.contains(['z', 'Z']))
        {
            let message = "Talend shows a date that it parsed with a zone in that zone; here it is the same instant, \
                           shown in the project's zone. Check the places that turn it into text.";
            compiler.flag("date-zone", message);
        }
        outcome
    }
}
