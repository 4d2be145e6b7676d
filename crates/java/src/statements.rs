//! Java's statements.

use decant_ir::{Comparison, Expr, Stmt, Type};

use crate::ast::{Declaration, Ex, St};
use crate::{Compiler, JType, Outcome, Place, Result, Typed, invalid, unsupported};

impl Compiler<'_> {
    pub(crate) fn sequence(&mut self, sts: &[St]) -> Result<Vec<Stmt>> {
        let mut stmts = Vec::new();
        for st in sts {
            stmts.extend(self.statement(st)?);
        }
        Ok(stmts)
    }

    fn scoped(&mut self, compile: impl FnOnce(&mut Self) -> Result<Vec<Stmt>>) -> Result<Vec<Stmt>> {
        let outer = self.locals.len();
        let stmts = compile(self);
        self.locals.truncate(outer);
        stmts
    }

    fn block(&mut self, sts: &[St]) -> Result<Vec<Stmt>> {
        self.scoped(|this| this.sequence(sts))
    }

    fn loop_body(&mut self, sts: &[St]) -> Result<Vec<Stmt>> {
        self.loops += 1;
        let body = self.block(sts);
        self.loops -= 1;
        body
    }

    pub(crate) fn declare(&mut self, name: &str, ty: JType) -> decant_ir::Col {
        let local = self.ids.column(name, ty.ir(), !ty.is_primitive());
        self.locals.push((name.to_owned(), Place::Local(local.clone(), ty)));
        local
    }

    fn statement(&mut self, st: &St) -> Result<Vec<Stmt>> {
        Ok(vec![match st {
            St::Block(body) => return self.block(body),
            St::Switch(subject, cases) => return self.scoped(|this| this.switch(subject, cases)),
            St::Expression(Ex::Assign { target, operator, value }) => self.assignment(target, *operator, value)?,
            St::Expression(Ex::Call { target, name, arguments }) => {
                match self.call(target.as_deref(), name, arguments)? {
                    Outcome::Effect(stmts) => return Ok(stmts),
                    Outcome::Value(value) if value.expr.pure() => return Ok(Vec::new()),
                    Outcome::Value(value) => Stmt::Evaluate(value.expr),
                }
            }
            St::Expression(other) => Stmt::Evaluate(self.value(other)?.expr),
            St::Local(Declaration { ty, name, value }) => {
                let ty = JType::named(ty)?;
                let value = value.as_ref().map_or(Ok(ty.initial()), |value| self.value_as(value, ty))?;
                Stmt::Assign(self.declare(name, ty), value.convert(ty.ir()))
            }
            St::If(condition, then, otherwise) => Stmt::If {
                condition: self.value_as(condition, JType::BOOLEAN)?,
                then: self.block(then)?,
                otherwise: self.block(otherwise)?,
            },
            St::Loop { condition, body, step } => Stmt::While {
                condition: self.value_as(condition, JType::BOOLEAN)?,
                body: self.loop_body(body)?,
                step: self.block(step)?,
            },
            St::ForEach { ty, name, list, body } => {
                let (ty, list) = (JType::named(ty)?, self.value(list)?);
                if !matches!(list.ty, JType::Array(item) if item.ir() == ty.ir()) {
                    return Err(unsupported(format_args!("a loop over {}", list.ty)));
                }
                let list = self.present(list.expr);
                return self.scoped(|this| {
                    Ok(vec![Stmt::ForEach { item: this.declare(name, ty), list, body: this.loop_body(body)? }])
                });
            }
            St::Break if self.loops > 0 => Stmt::Break,
            St::Continue if self.loops > 0 => Stmt::Continue,
            St::Break | St::Continue => return Err(unsupported("`break` or `continue` to leave the tool's own loop")),
            St::Return(value) => match (value, self.method) {
                (Some(value), Some((_, ty))) => Stmt::Return(self.value_as(value, ty)?.convert(ty.ir())),
                _ => return Err(unsupported("`return` to leave the tool's own code")),
            },
            St::Throw(Ex::New { class, arguments }) if arguments.len() < 2 => {
                let message =
                    arguments.first().map_or(Ok(Expr::text(class.as_str())), |message| self.value(message)?.text())?;
                Stmt::fail(&self.origin, message)
            }
            St::Throw(_) => return Err(unsupported("`throw` with a cause")),
            St::Unsupported(construct) => return Err(unsupported(construct)),
        }])
    }

    fn assignment(&mut self, target: &Ex, operator: Option<&str>, value: &Ex) -> Result<Stmt> {
        let path = target.path().ok_or_else(|| unsupported("an assignment to an item or a field"))?;
        let refused = || unsupported(format_args!("an assignment to `{}`", path.join(".")));
        let place = self.place(&path).ok_or_else(refused)??;
        let (Place::Local(_, ty) | Place::Parameter(_, ty) | Place::Global(_, ty)) = place else {
            return Err(refused());
        };
        let value = match operator {
            None => self.value_as(value, ty)?,
            Some(operator) => {
                let right = self.value(value)?;
                self.binary(operator, &Compiler::read(place.clone()), &right)?.cast(ty, &self.origin)?
            }
        };
        Ok(match place {
            Place::Local(local, _)
                if ty == JType::Object
                    && ![Type::Unknown, value.ty()].contains(&local.ty)
                    && !value.is_null_constant() =>
            {
                return Err(unsupported("an Object column that holds something other than text"));
            }
            Place::Local(local, _) => Stmt::Assign(local.clone(), value.convert(local.ty)),
            Place::Parameter(name, _) => Stmt::SetParameter(name, value.convert(ty.ir())),
            Place::Global(key, _) => Stmt::set_global(key, value),
            Place::Value(_) => return Err(refused()),
        })
    }

    /// A chain of `if`s. A case that falls through repeats the statements of those after it.
    fn switch(&mut self, subject: &Ex, cases: &[(Vec<Option<Ex>>, Vec<St>)]) -> Result<Vec<Stmt>> {
        let subject = self.value(subject)?;
        let ty = subject.ty.primitive().map_or(subject.ty, JType::Primitive);
        let local = self.ids.column("subject", ty.ir(), false);
        let first = Stmt::Assign(local.clone(), self.given(&subject, ty)?);
        let (mut branches, mut fallback) = (Vec::new(), Vec::new());
        for (index, (labels, _)) in cases.iter().enumerate() {
            let following = cases[index..].iter().flat_map(|(_, body)| flattened(body));
            let mut reached: Vec<St> = Vec::new();
            for st in following.take_while(|st| !matches!(st, St::Break)) {
                reached.push(st.clone());
                if matches!(st, St::Return(_) | St::Throw(_) | St::Continue) {
                    break;
                }
            }
            if breaks(&reached) {
                return Err(unsupported("`break` inside an `if` of a `switch`"));
            }
            let body = self.block(&reached)?;
            let Some(labels) = labels.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
                fallback = body;
                continue;
            };
            let mut tests = Vec::new();
            for label in labels {
                let Typed { expr, .. } = self.value(label)?;
                if expr.ty() != ty.ir() && !(expr.ty().is_integer() && ty.ir().is_integer()) {
                    return Err(invalid("a `case` does not fit its `switch`"));
                }
                tests.push(local.expr().compare(Comparison::Eq, expr.convert(ty.ir())));
            }
            branches.push((Expr::any_of(tests), body));
        }
        let chain = branches
            .into_iter()
            .rev()
            .fold(fallback, |otherwise, (condition, then)| vec![Stmt::If { condition, then, otherwise }]);
        Ok([first].into_iter().chain(chain).collect())
    }
}

fn flattened(body: &[St]) -> Vec<&St> {
    body.iter().flat_map(|st| if let St::Block(inner) = st { flattened(inner) } else { vec![st] }).collect()
}

/// Whether a `break` in these statements would leave them.
fn breaks(body: &[St]) -> bool {
    body.iter().any(|st| match st {
        St::Break => true,
        St::Block(inner) => breaks(inner),
        St::If(_, then, otherwise) => breaks(then) || breaks(otherwise),
        _ => false,
    })
}
