//! Which of the job's variables a piece of code reads and writes.

use crate::{ActionKind, Expr, Job, Name, Node, Prim, Stmt, TaskId, Variable};

/// A variable that outlives a row. A name that is computed, and so could be any, is `None`.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Parameter(Option<Name>),
    Global(Option<Name>),
    Sequence(Option<Name>),
}

impl Place {
    fn overlaps(&self, other: &Place) -> bool {
        match (self, other) {
            (Place::Parameter(left), Place::Parameter(right)) | (Place::Global(left), Place::Global(right)) => {
                left.is_none() || right.is_none() || left == right
            }
            // Computed names of sequences nearly always hold a key of the row, to count within groups.
            (Place::Sequence(left), Place::Sequence(right)) => left == right,
            _ => false,
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (kind, name) = match self {
            Place::Parameter(name) => ("parameter", name),
            Place::Global(name) => ("variable", name),
            Place::Sequence(name) => ("sequence", name),
        };
        match name {
            Some(name) => write!(out, "the {kind} `{name}`"),
            None => write!(out, "a {kind} with a computed name"),
        }
    }
}

#[derive(Debug, Default)]
pub struct Effects {
    pub reads: Vec<Place>,
    pub writes: Vec<Place>,
}

fn constant_name(name: &Expr) -> Option<Name> {
    name.as_text().map(Name::from)
}

impl Effects {
    pub fn of(stmts: &[Stmt]) -> Effects {
        let mut effects = Effects::default();
        Stmt::walk(stmts, &mut |stmt| effects.add_stmt(stmt));
        effects
    }

    /// Includes the tasks that the statements run.
    pub fn reaching(stmts: &[Stmt], job: &Job) -> Effects {
        let mut effects = Effects::default();
        let mut seen: Vec<TaskId> = Vec::new();
        let mut pending = vec![(stmts, &[][..])];
        while let Some((body, links)) = pending.pop() {
            let mut next: Vec<TaskId> = links.iter().map(|link: &crate::Link| link.to).collect();
            Stmt::walk(body, &mut |stmt| match stmt {
                Stmt::Run(task) => next.push(*task),
                _ => effects.add_stmt(stmt),
            });
            for task in next {
                if !seen.contains(&task) {
                    seen.push(task);
                    pending.push((&job.task(task).body, &job.task(task).links));
                }
            }
        }
        effects
    }

    fn add_stmt(&mut self, stmt: &Stmt) {
        stmt.each_expr(&mut |expr| self.add_expr(expr));
        match stmt {
            Stmt::SetParameter(name, _) => self.writes.push(Place::Parameter(Some(name.clone()))),
            Stmt::SetGlobal { key, .. } => self.writes.push(Place::Global(constant_name(key))),
            Stmt::Action(action) if matches!(action.kind, ActionKind::LoadParameter | ActionKind::SetVariable) => {
                self.writes.push(Place::Parameter(constant_name(&action.arguments[0].1)));
            }
            Stmt::Action(action) if action.kind == ActionKind::ResetSequence => {
                self.writes.push(Place::Sequence(constant_name(&action.arguments[0].1)));
            }
            Stmt::Action(action) if action.kind == ActionKind::LoadVariables => {
                self.writes.push(Place::Parameter(None))
            }
            _ => {}
        }
    }

    pub fn add_expr(&mut self, expr: &Expr) {
        expr.visit(&mut |part| match part.node() {
            Node::Variable(Variable::Parameter(name)) => self.reads.push(Place::Parameter(Some(name.clone()))),
            Node::Prim(Prim::ParameterText, name) => self.reads.push(Place::Parameter(constant_name(&name[0]))),
            Node::Prim(Prim::Global, key) => self.reads.push(Place::Global(constant_name(&key[0]))),
            Node::Prim(Prim::Sequence, arguments) => {
                let sequence = Place::Sequence(constant_name(&arguments[0]));
                self.reads.push(sequence.clone());
                self.writes.push(sequence);
            }
            _ => {}
        });
    }

    /// A variable that this code reads and `writer` changes.
    pub fn changed_by(&self, writer: &Effects) -> Option<&Place> {
        self.reads.iter().find(|read| writer.writes.iter().any(|written| read.overlaps(written)))
    }
}
