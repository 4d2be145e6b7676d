//! Checks the invariants that writers rely on. A violation is a fault of decant, never of the export.

use std::collections::BTreeSet;

use crate::{Col, Expr, Flow, Job, Node, OnError, Op, OpKind, Prim, Stmt, Type, Variable};

/// A broken invariant, with the component that it was found in.
#[derive(Debug)]
pub struct Violation {
    pub component: crate::Name,
    pub message: String,
}

type Checked = Result<(), String>;
type Visible = BTreeSet<u32>;

fn ensure(holds: bool, message: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(message()) }
}

pub fn job(job: &Job) -> Result<(), Violation> {
    let mut verifier = Verifier { job, component: job.header.name.clone() };
    verifier.all().map_err(|message| Violation { component: verifier.component, message })
}

struct Verifier<'a> {
    job: &'a Job,
    component: crate::Name,
}

impl Verifier<'_> {
    fn all(&mut self) -> Checked {
        let job = self.job;
        for environment in &job.environments {
            ensure(environment.values.len() == job.parameters.len(), || format!("{} lacks values", environment.name))?;
        }
        let linked = job.tasks.iter().flat_map(|task| &task.links).map(|link| link.to);
        job.starts.iter().copied().chain(linked).try_for_each(|task| self.task_exists(task))?;
        for task in &job.tasks {
            self.component = task.component.clone();
            self.block(&task.body, &mut Visible::new())?;
            task.links.iter().try_for_each(|link| self.typed(&link.condition, Type::Bool, &Visible::new()))?;
        }
        job.handlers.iter().try_for_each(|handler| self.block(&handler.body, &mut Visible::new()))
    }

    fn task_exists(&self, task: crate::TaskId) -> Checked {
        ensure(task.0 < self.job.tasks.len(), || format!("there is no task {}", task.0))
    }

    fn block(&mut self, stmts: &[Stmt], visible: &mut Visible) -> Checked {
        for stmt in stmts {
            match stmt {
                Stmt::Flow(flow) => {
                    self.flow(flow)?;
                    continue;
                }
                Stmt::Origin(name) | Stmt::Placeholder(name) => self.component = name.clone(),
                Stmt::Run(task) => self.task_exists(*task)?,
                Stmt::Assign(local, value) => self.typed(value, local.ty, visible)?,
                Stmt::If { condition, .. } | Stmt::While { condition, .. } => {
                    self.typed(condition, Type::Bool, visible)?
                }
                Stmt::Action(action) => {
                    let known = action.arguments.iter().all(|(name, _)| action.kind.parameters().contains(name));
                    ensure(known && !action.arguments.is_empty(), || format!("{:?} has wrong arguments", action.kind))?;
                }
                _ => {}
            }
            let mut exprs = Vec::new();
            stmt.each_expr(&mut |expr| exprs.push(expr));
            exprs.into_iter().try_for_each(|expr| self.expr(expr, visible))?;
            visible.extend(stmt.assigned().map(|local| local.id));
            stmt.blocks().into_iter().try_for_each(|block| self.block(block, visible))?;
        }
        Ok(())
    }

    fn flow(&mut self, flow: &Flow) -> Checked {
        let mut ports = Visible::new();
        for op in &flow.ops {
            self.component = op.component.clone();
            ensure(op.inputs.iter().all(|port| ports.contains(&port.id)), || {
                "an input comes before its source".into()
            })?;
            for port in &op.outputs {
                ensure(ports.insert(port.id), || format!("the port {} has two sources", port.name))?;
                let distinct: Visible = port.columns.iter().map(|column| column.id).collect();
                ensure(distinct.len() == port.columns.len(), || format!("{} holds a column twice", port.name))?;
            }
            self.op(op)?;
        }
        Ok(())
    }

    fn op(&mut self, op: &Op) -> Checked {
        let mut visible: Visible = op.inputs.iter().flat_map(|port| &port.columns).map(|column| column.id).collect();
        op.named_columns().into_iter().try_for_each(|column| is_visible(column, &visible))?;
        if let Some(script) = op.script() {
            visible.extend(script.state.iter().map(|(local, _)| local.id));
            self.block(&script.body, &mut visible)?;
            self.component = op.component.clone();
        }
        if let OpKind::Lookup(lookup) = &op.kind {
            visible.extend(lookup.take.iter().map(|(new, _)| new.id));
        }
        op.exprs().into_iter().try_for_each(|expr| self.expr(expr, &visible))?;

        let rejects = |on_error: &OnError| usize::from(matches!(on_error, OnError::Reject(_)));
        let (inputs, outputs) = match &op.kind {
            OpKind::Read(read) => (op.inputs.len().min(1), 1 + rejects(&read.on_error)),
            OpKind::Values { .. } => (0, 1),
            OpKind::Map(map) => (1, map.outputs.len() + rejects(&map.on_error)),
            OpKind::Lookup(_) | OpKind::RangeLookup(_) | OpKind::Merge(_) => (2, 1),
            OpKind::Window(_) | OpKind::Sample { .. } => (1, 1),
            OpKind::Sort(_) | OpKind::Aggregate(_) | OpKind::Number(_) | OpKind::Explode { .. } => (1, 1),
            OpKind::Deduplicate { .. } => (1, 2),
            OpKind::Union { sources, .. } => (sources.len(), 1),
            OpKind::Write(_) | OpKind::Log(_) | OpKind::Each(_) => (1, 0),
            OpKind::WriteTable(_) => (1, if op.outputs.is_empty() { 0 } else { 2 }),
            OpKind::Store { .. } | OpKind::End => (1, 0),
            OpKind::Count { .. } => (op.inputs.len().max(1), 0),
            OpKind::Placeholder => return Ok(()),
        };
        ensure(op.inputs.len() == inputs && op.outputs.len() == outputs, || "wrong number of ports".into())?;
        match &op.kind {
            OpKind::Map(map) => map.outputs.iter().zip(&op.outputs).try_for_each(|(output, port)| {
                self.typed(&output.when, Type::Bool, &visible)?;
                fits(&output.values, &port.columns)
            }),
            OpKind::Values { rows, .. } | OpKind::Union { sources: rows, .. } => {
                rows.iter().try_for_each(|row| fits(row, &op.outputs[0].columns))
            }
            OpKind::Lookup(lookup) => lookup.keys.iter().try_for_each(|(row, key)| comparable(row, key)),
            OpKind::Merge(merge) => merge.keys.iter().try_for_each(|(left, right)| comparable(&left.key, right)),
            _ => Ok(()),
        }
    }

    fn typed(&self, expr: &Expr, ty: Type, visible: &Visible) -> Checked {
        ensure(expr.ty() == ty, || format!("`{expr}` is {:?}, not {ty:?}", expr.ty()))?;
        self.expr(expr, visible)
    }

    fn expr(&self, expr: &Expr, visible: &Visible) -> Checked {
        let arguments = expr.arguments();
        let alike = |parts: &[Expr], ty: Type| parts.iter().all(|part| part.ty() == ty);
        let well_formed = match expr.node() {
            Node::Column(column) => return is_visible(column, visible),
            Node::Variable(Variable::Parameter(name)) => self.job.parameters.iter().any(|known| known.name == *name),
            Node::Const(_) | Node::Variable(_) => true,
            Node::Call { function, .. } => {
                function.parameters.iter().map(|parameter| parameter.ty).eq(arguments.iter().map(Expr::ty))
            }
            Node::Prim(prim, _) if prim.arity().is_some_and(|arity| arity != arguments.len()) => false,
            Node::Prim(Prim::If, _) => alike(&arguments[..1], Type::Bool) && alike(&arguments[1..], expr.ty()),
            Node::Prim(Prim::And | Prim::Or | Prim::Not | Prim::Coalesce | Prim::Concat | Prim::Arith(_), _) => {
                alike(arguments, expr.ty())
            }
            Node::Prim(Prim::Compare(_) | Prim::Same, _) => alike(arguments, arguments[0].ty()),
            Node::Prim(..) => true,
        };
        ensure(well_formed, || format!("`{expr}` is ill-typed"))?;
        arguments.iter().try_for_each(|argument| self.expr(argument, visible))
    }
}

fn is_visible(column: &Col, visible: &Visible) -> Checked {
    ensure(visible.contains(&column.id), || format!("the column {column} is not in reach"))
}

fn comparable(left: &Expr, right: &Expr) -> Checked {
    let agree = left.ty() == right.ty() || [left.ty(), right.ty()].contains(&Type::Unknown);
    ensure(agree, || format!("the keys `{left}` and `{right}` differ in type"))
}

fn fits(values: &[Expr], columns: &[Col]) -> Checked {
    ensure(values.len() == columns.len(), || "wrong number of values".into())?;
    values.iter().zip(columns).try_for_each(|(value, column)| {
        let fits = value.ty() == column.ty && (column.nullable || !value.nullable());
        ensure(fits, || format!("`{value}` does not fit the column {column}"))
    })
}

#[cfg(test)]
mod tests {
    use crate::*;

    fn job_with(ops: Vec<Op>) -> Job {
        let mut job = Job::new(JobHeader { id: "j".into(), name: "j".into(), tool: "test", file: "j".into() });
        let body = vec![Stmt::Flow(Flow { ops })];
        job.tasks.push(Task { name: "t".into(), component: "source".into(), body, links: Vec::new() });
        job
    }

    #[test]
    fn a_column_of_another_flow_is_out_of_reach() {
        let ids = Ids::default();
        let (own, foreign) = (ids.column("own", Type::Int32, false), ids.column("foreign", Type::Int32, false));
        let port = |id| Port { id, name: "rows".into(), columns: vec![own.clone()], open: false };
        let sorted_by = |key: &Col| {
            let values = OpKind::Values { rows: vec![vec![Expr::int(1)]], times: Expr::int(1) };
            let sort = OpKind::Sort(vec![SortKey { key: key.expr(), descending: false, nulls_first: true }]);
            job_with(vec![
                Op { component: "source".into(), kind: values, inputs: vec![], outputs: vec![port(8)] },
                Op { component: "sort".into(), kind: sort, inputs: vec![port(8)], outputs: vec![port(9)] },
            ])
        };
        assert!(verify::job(&sorted_by(&own)).is_ok());
        let violation = verify::job(&sorted_by(&foreign)).unwrap_err();
        assert_eq!((&*violation.component, &*violation.message), ("sort", "the column foreign#1 is not in reach"));
    }
}
