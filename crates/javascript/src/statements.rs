//! Statements other than loops, and calls of the script's own functions.

use std::rc::Rc;

use decant_ir::passes::failure;
use decant_ir::{Expr, Stmt};

use crate::ast::{Ex, Program, St};
use crate::compiler::Frame;
use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, unsupported};

/// Inside a `switch`, the statements that `break` goes on with.
type OnBreak<'s> = Option<&'s [&'s St]>;

fn followed_by<'s>(first: &'s [St], rest: &[&'s St]) -> Vec<&'s St> {
    first.iter().chain(rest.iter().copied()).collect()
}

impl Compiler<'_> {
    pub(crate) fn block(&mut self, sts: &[St]) -> Result<()> {
        self.sequence(&followed_by(sts, &[]), None)
    }

    /// The IR has no jump out of a function or a `switch`, so what follows a statement that may take one moves into
    /// that statement's branches.
    pub(crate) fn sequence(&mut self, sts: &[&St], on_break: OnBreak<'_>) -> Result<()> {
        for (index, st) in sts.iter().enumerate() {
            if self.ended {
                break;
            }
            if self.has_failed()?.as_bool() != Some(false) {
                return self.unless_failed(&mut |this| this.sequence(&sts[index..], on_break));
            }
            self.fuel = self.fuel.checked_sub(1).ok_or_else(|| unsupported("too many paths"))?;
            let this_one = std::slice::from_ref(*st);
            let breaks = on_break.is_some() && St::any(this_one, &|st| matches!(st, St::Break));
            let is_tried = self.trying.is_some() && matches!(st, St::Ex(Ex::Assign(..)) | St::Block(_));
            if breaks || is_tried || St::returns(this_one) {
                return self.statement(st, &sts[index + 1..], on_break);
            }
            self.statement(st, &[], None)?;
        }
        Ok(())
    }

    /// Compiles the statement, and `rest` on each path that goes on after it.
    fn statement(&mut self, st: &St, rest: &[&St], on_break: OnBreak<'_>) -> Result<()> {
        match st {
            St::Block(body) => self.sequence(&followed_by(body, rest), on_break),
            St::Ex(Ex::Assign(target, value)) if self.trying.is_some() => {
                let js = match self.expression(value)? {
                    Js::Value(value) if value.exprs().any(Expr::fallible) => self.copied(&value, "value").into(),
                    other => other,
                };
                self.share(value);
                self.unless_failed(&mut |this| {
                    this.store(target, js.clone())?;
                    this.sequence(rest, on_break)
                })
            }
            St::Ex(ex) => self.expression(ex).map(|js| self.discard(&js)),
            St::If(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                self.branch(&condition, &mut |this, holds| {
                    this.sequence(&followed_by(if holds { then } else { otherwise }, rest), on_break)
                })
            }
            St::Switch(..) if on_break.is_some() && !rest.is_empty() => {
                Err(unsupported("`return` in a `switch` within a `switch`"))
            }
            St::Switch(subject, cases) => {
                let subject = self.value(subject)?;
                let subject = self.copied(&subject, "subject");
                self.case(&subject, cases, 0, rest)
            }
            St::Break if on_break.is_some() => self.sequence(on_break.unwrap_or_default(), None),
            St::Break | St::Continue => {
                self.go_round();
                self.stmts.push(if matches!(st, St::Break) { Stmt::Break } else { Stmt::Continue });
                self.ended = true;
                Ok(())
            }
            St::Return(value) => {
                let frame = self.frames.last().ok_or_else(|| crate::invalid("`return` stands outside a function"))?;
                let key = frame.key.clone();
                let result = value.as_ref().map_or(Ok(Value::undefined().into()), |value| self.expression(value))?;
                self.set(&key, result);
                Ok(())
            }
            St::Throw(value) => self.throw(value),
            St::Unsupported(construct) => Err(unsupported(construct)),
            _ if St::returns(std::slice::from_ref(st)) || on_break.is_some() => {
                Err(unsupported("`return` or `break` out of a loop, `with` or `try`"))
            }
            St::With(object, body) if object.is_name("Math") => {
                let outer = std::mem::replace(&mut self.with_math, true);
                self.block(body)?;
                self.with_math = outer;
                Ok(())
            }
            St::With(..) => Err(unsupported("`with`")),
            St::Try { body, error, handler } => self.attempt(body, error, handler),
            St::Loop { condition, body, step } => self.repeat(condition, body, step),
            St::ForIn { name, list, body, values } => self.iterate(name, list, body, *values),
        }
    }

    /// Tests the labels from `index` on. A case that falls through repeats the statements of those after it.
    fn case(&mut self, subject: &Value, cases: &[(Option<Ex>, Vec<St>)], index: usize, rest: &[&St]) -> Result<()> {
        let run = |this: &mut Self, from: usize| {
            let sts: Vec<&St> = cases[from..].iter().flat_map(|(_, body)| body).chain([&St::Break]).collect();
            this.sequence(&sts, Some(rest))
        };
        match cases.get(index) {
            None => run(self, cases.iter().position(|(label, _)| label.is_none()).unwrap_or(cases.len())),
            Some((None, _)) => self.case(subject, cases, index + 1, rest),
            Some((Some(label), _)) => {
                let matches = subject.is_identical(&self.value(label)?);
                self.branch(&matches, &mut |this, holds| {
                    if holds { run(this, index) } else { this.case(subject, cases, index + 1, rest) }
                })
            }
        }
    }

    fn throw(&mut self, value: &Ex) -> Result<()> {
        let message = match value {
            Ex::New(class, arguments) if class.is_name("Error") && arguments.len() == 1 => &arguments[0],
            other => other,
        };
        let message = self.value(message)?.text()?;
        match self.trying.clone() {
            Some(key) => _ = self.set(&key, Value::of_bool(Expr::bool(true)).into()),
            None => {
                self.stmts.push(Stmt::fail(&self.origin, message));
                self.ended = true;
            }
        }
        Ok(())
    }

    /// Inside `try`, a failure is a value: it sets a variable, and the statements after it are skipped.
    fn attempt(&mut self, body: &[St], error: &str, handler: &[St]) -> Result<()> {
        let key = self.fresh_key("failed");
        self.set(&key, Value::of_bool(Expr::bool(false)).into());
        let outer = self.trying.replace(key.clone());
        self.block(body)?;
        let failed = self.has_failed()?;
        self.trying = outer;
        self.variables.remove(&key);
        self.branch(&failed, &mut |this, has_failed| {
            if !has_failed {
                return Ok(());
            }
            let key = this.key(error);
            let hidden = this.variables.remove(&key);
            this.set(&key, Js::Path("the error that was caught".to_owned()));
            this.block(handler)?;
            this.variables.remove(&key);
            this.variables.extend(hidden.map(|entry| (key, entry)));
            Ok(())
        })
    }

    pub(crate) fn has_failed(&mut self) -> Result<Expr> {
        let Some(key) = self.trying.clone() else { return Ok(Expr::bool(false)) };
        let failed = self.get(&key)?;
        Ok(self.plain(&failed)?.part_or_null(Kind::Bool))
    }

    fn unless_failed(&mut self, compile: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let failed = self.has_failed()?;
        self.branch(&failed, &mut |this, has_failed| {
            if let Some(key) = this.trying.clone() {
                this.set(&key, Value::of_bool(Expr::bool(has_failed)).into());
            }
            if has_failed { Ok(()) } else { compile(this) }
        })
    }

    /// The expression as it must be evaluated here: inside `try`, with its failures taken out and noted.
    pub(crate) fn caught(&mut self, expr: &Expr) -> Expr {
        let key = self.trying.clone().filter(|_| expr.fallible());
        let Some((key, (value, fails))) = key.and_then(|key| Some((key, failure::caught(expr)?))) else {
            return expr.clone();
        };
        let failed = self.has_failed().unwrap_or(Expr::bool(false)).or(fails.or_use(Expr::bool(false)));
        self.set(&key, Value::of_bool(failed).into());
        value
    }

    pub(crate) fn inlined(&mut self, name: &str, function: &Rc<Program>, arguments: Vec<Js>) -> Result<Js> {
        if self.frames.iter().any(|frame| Rc::ptr_eq(&frame.function, function)) {
            return Err(unsupported(format_args!("the recursive function `{name}`")));
        }
        let (key, mut arguments) = (self.fresh_key(name), arguments.into_iter());
        self.set(&key, Value::undefined().into());
        let locals = function.declared.iter().filter(|local| !function.parameters.contains(local));
        for (index, local) in function.parameters.iter().chain(locals).enumerate() {
            let given = arguments.next().filter(|_| index < function.parameters.len());
            self.set(&format!("{key}.{local}"), given.unwrap_or(Value::undefined().into()));
        }
        self.frames.push(Frame { key: key.clone(), function: function.clone() });
        let with_math = std::mem::take(&mut self.with_math);
        self.block(&function.body)?;
        self.with_math = with_math;
        self.frames.pop();
        let prefix = format!("{key}.");
        self.variables.retain(|local, _| !local.starts_with(&prefix));
        self.take(&key)
    }
}
