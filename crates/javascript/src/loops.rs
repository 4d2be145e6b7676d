//! Loops.

use decant_ir::{Expr, Prim, Stmt, Type};

use crate::ast::{Ex, St};
use crate::terms::Terms;
use crate::{Compiler, Js, Kind, Result, Value, unsupported};

/// The most statements that a loop may come to when it is written out.
const MOST_UNROLLED: usize = 60;

/// Whether the statements may leave a pass early.
fn jumps(body: &[St]) -> bool {
    St::any(body, &|st| matches!(st, St::Break | St::Continue | St::Switch(..)))
}

impl Compiler<'_> {
    pub(crate) fn repeat(&mut self, condition: &Ex, body: &[St], step: &[St]) -> Result<()> {
        if self.copy_items(condition, body, step)? || (!jumps(body) && self.unroll(condition, body, step)?) {
            return Ok(());
        }
        let continues = St::any(body, &|st| matches!(st, St::Continue | St::Switch(..)));
        let stmt = self.settled(&mut |this| {
            let (mut pass, condition) = this.path(|this| {
                let test = this.condition(condition)?;
                let mut test = this.caught(&test).or_use(Expr::bool(false)).and(this.has_failed()?.negated());
                if !this.stmts.is_empty() {
                    this.branch(&std::mem::replace(&mut test, Expr::bool(true)), &mut |this, holds| {
                        if holds { Ok(()) } else { this.block(&[St::Break]) }
                    })?;
                }
                this.pass(body, if continues { &[] } else { step })?;
                Ok(test)
            })?;
            let (step, ()) = this.path(|this| if continues { this.pass(step, &[]) } else { Ok(()) })?;
            Ok(Stmt::While { condition, body: std::mem::take(&mut pass.stmts), step: step.stmts })
        })?;
        self.stmts.push(stmt);
        Ok(())
    }

    /// Writes out a short loop whose passes do not depend on the row. Gives whether this is one.
    fn unroll(&mut self, condition: &Ex, body: &[St], step: &[St]) -> Result<bool> {
        let fuel = self.fuel;
        let (path, is_over) = self.path(|this| {
            while fuel - this.fuel < MOST_UNROLLED && !this.ended {
                match this.condition(condition)?.as_bool() {
                    Some(true) if !body.is_empty() => this.block(body).and_then(|()| this.block(step))?,
                    other => return Ok(other == Some(false)),
                }
            }
            Ok(false)
        })?;
        let Some(end) = path.end.filter(|_| is_over) else { return Ok(false) };
        self.stmts.extend(path.stmts);
        self.variables = end;
        Ok(true)
    }

    fn pass(&mut self, body: &[St], step: &[St]) -> Result<()> {
        self.block(body)?;
        self.block(step)?;
        if !self.ended {
            self.go_round();
        }
        Ok(())
    }

    /// A loop that only pushes each item of one array onto another is no loop to an engine. Gives whether this is one.
    fn copy_items(&mut self, condition: &Ex, body: &[St], step: &[St]) -> Result<bool> {
        let (Ex::Binary("<", counter, size), [St::Ex(step)]) = (condition, step) else { return Ok(false) };
        let Some(source @ Ex::Name(_)) = size.owner_of("length") else { return Ok(false) };
        let item = Ex::Member(source.clone().into(), counter.clone());
        let (alias, push) = match body {
            [St::Ex(Ex::Assign(alias, value)), St::Ex(push)] if **value == item => (Some(&**alias), push),
            [St::Ex(push)] => (None, push),
            _ => return Ok(false),
        };
        let Ex::Call(callee, pushed) = push else { return Ok(false) };
        let next = Ex::Assign(counter.clone(), Ex::Binary("-", counter.clone(), Ex::Number(-1.0).into()).into());
        let counts = *step == next || *step == Ex::Postfix(counter.clone(), next.into());
        let is_copy = counts && matches!(pushed.as_slice(), [only] if only == alias.unwrap_or(&item));
        let Some(target) = callee.owner_of("push").filter(|target| is_copy && *target != source) else {
            return Ok(false);
        };
        let (from, to, start) = (self.expression(source)?, self.expression(target)?, self.value(counter)?.number()?);
        let (Js::Value(from), Js::Value(to), Some(0.0)) = (from, to, start.as_float()) else { return Ok(false) };
        let Some((from, to)) = from.only(Kind::List).zip(to.only(Kind::List)) else { return Ok(false) };
        self.grow(target, to, from.clone())?;
        let size = from.with(Prim::Size, [], Type::Int32);
        if let Some(alias) = alias {
            let last = Value::or_undefined(Kind::Text, from.edited(Prim::Item, [size.minus(1)]));
            self.branch(&size.above(0), &mut |this, any| match any {
                true => this.store(alias, last.clone().into()).map(drop),
                false => Ok(()),
            })?;
        }
        self.store(counter, Value::of_number(size).into())?;
        Ok(true)
    }

    pub(crate) fn iterate(&mut self, name: &str, list: &Ex, body: &[St], values: bool) -> Result<()> {
        let list = match self.expression(list)? {
            Js::Object { key, .. } if !jumps(body) => {
                for property in self.keys(&key)? {
                    let text = Value::of_text(Expr::text(property.as_str())).into();
                    let item = if values { self.get(&format!("{key}.{property}"))? } else { text };
                    self.assign_name(name, item);
                    self.block(body)?;
                }
                return Ok(());
            }
            other => self.plain(&other)?,
        };
        let [(kind @ (Kind::List | Kind::JAVA_TEXTS), list)] = list.parts.as_slice() else {
            return Err(unsupported("`for` over the members of something other than an array of texts"));
        };
        let (kind, list) = (*kind, self.caught(list));
        let key = self.fresh_key("index");
        self.set(&key, Value::of_number(Expr::int(0)).into());
        let stmt = self.settled(&mut |this| {
            let item = this.ids.column("item", Type::Text, true);
            this.locals.insert(item.id);
            let (pass, ()) = this.path(|this| {
                let index = this.get(&key)?;
                let index = this.plain(&index)?;
                let value = match (values, kind) {
                    (true, Kind::List) => Value::or_undefined(Kind::Text, item.expr()),
                    (true, _) => Value::new(Kind::JAVA_TEXT, item.expr()),
                    (false, _) => Value::of_text(index.text()?),
                };
                this.assign_name(name, value.into());
                this.set(&key, Value::of_number(index.number()?.plus(1)).into());
                this.pass(body, &[])
            })?;
            Ok(Stmt::ForEach { item, list: list.clone(), body: pass.stmts })
        })?;
        self.variables.remove(&key);
        self.stmts.push(stmt);
        Ok(())
    }
}
