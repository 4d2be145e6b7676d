//! A job's depth-first walk as tasks and links.
//!
//! Where any failure ends in a failed job, tasks fail as tasks do anywhere. Otherwise each entry records its
//! outcome, the links test it, and the entry that ran last decides the job's result.

use decant_ir::{
    ActionKind, Comparison, Expr, Handler, Job, LATEST_ERRORS, LATEST_RESULT, Link, Name, Scope, Stmt, Task, TaskId,
    Type,
};

use super::graph::{Cycle, Graph, Hop, Role, When};
use super::results::{RESULT, RowUse};
use crate::convert::integer;

/// What one entry does.
#[derive(Default)]
pub struct Work {
    pub body: Vec<Stmt>,
    /// For an entry that can be false without a failure: whether it is true, once the body has run.
    pub test: Option<Expr>,
    pub rows: RowUse,
    /// Whether it looks at the outcome of the entry before it.
    pub looks_back: bool,
    pub is_parallel: bool,
}

impl Work {
    pub fn of(body: impl IntoIterator<Item = Stmt>) -> Work {
        Work { body: body.into_iter().collect(), ..Work::default() }
    }

    pub fn testing(body: impl IntoIterator<Item = Stmt>, test: Expr) -> Work {
        Work { test: Some(test), ..Work::of(body) }
    }
}

pub struct Walk<'a> {
    pub graph: &'a Graph,
    pub names: &'a [Name],
    pub cycles: &'a [Cycle],
    /// `None` for an entry that never runs.
    pub works: Vec<Option<Work>>,
    pub job: &'a mut Job,
}

fn flag(key: impl Into<Name>) -> Expr {
    Expr::global(Expr::text(key), Type::Bool).known_present()
}

pub fn latest_result() -> Expr {
    Expr::global(Expr::text(LATEST_RESULT), Type::Bool).or_else(Expr::bool(true))
}

pub fn latest_errors() -> Expr {
    Expr::global(Expr::text(LATEST_ERRORS), Type::Int64).or_else(integer(0))
}

fn always(to: TaskId) -> Link {
    Link { condition: Expr::bool(true), to }
}

impl Walk<'_> {
    pub fn build(mut self) {
        let live = (0..self.works.len()).filter(|entry| self.works[*entry].is_some());
        let mut tasks = vec![TaskId(0); self.works.len()];
        for entry in live.collect::<Vec<_>>() {
            tasks[entry] = self.task(entry, &self.names[entry].clone(), Vec::new());
        }
        match self.chain() {
            Some(chain) => self.as_chain(&chain, &tasks),
            None => self.as_branches(&tasks),
        }
    }

    fn task(&mut self, entry: usize, name: &str, body: Vec<Stmt>) -> TaskId {
        self.job.tasks.push(Task { name: name.into(), component: self.names[entry].clone(), body, links: Vec::new() });
        TaskId(self.job.tasks.len() - 1)
    }

    fn set_body(&mut self, task: TaskId, body: Vec<Stmt>) {
        let task = &mut self.job.tasks[task.0];
        let needs_heading = !matches!(body.first(), None | Some(Stmt::Placeholder(_)));
        task.body = needs_heading.then(|| Stmt::Origin(task.component.clone())).into_iter().chain(body).collect();
    }

    fn is(&self, entry: usize, test: impl Fn(&Work) -> bool) -> bool {
        self.works[entry].as_ref().is_some_and(test)
    }

    /// The entries that run when none fails, each with what its failure leads to, if every failure fails the job.
    fn chain(&self) -> Option<Vec<(usize, Option<usize>)>> {
        let only = |entries: Vec<usize>| (entries.len() <= 1).then(|| entries.first().copied());
        let (mut chain, mut next) = (Vec::new(), Some(self.graph.start).filter(|_| self.cycles.is_empty()));
        while let Some(entry) = next {
            let failure = only(self.graph.next(entry, When::Failure))?;
            if failure.is_some_and(|first| !self.ends_in_abort(first)) {
                return None;
            }
            chain.push((entry, failure));
            next = only(self.graph.next(entry, When::Success))?;
        }
        (!chain.is_empty()).then_some(chain)
    }

    fn ends_in_abort(&self, entry: usize) -> bool {
        let aborts = |entry: &usize| self.graph.roles[*entry] == Role::Aborts;
        let goes_on = matches!(self.graph.next(entry, When::Success)[..], [next] if self.ends_in_abort(next));
        let gives_up = self.graph.next(entry, When::Failure).iter().all(aborts);
        aborts(&entry) || (goes_on && gives_up && !self.is(entry, |work| work.looks_back))
    }

    fn as_chain(&mut self, chain: &[(usize, Option<usize>)], tasks: &[TaskId]) {
        for (entry, work) in std::mem::take(&mut self.works).into_iter().enumerate() {
            let Some(Work { mut body, test, .. }) = work else { continue };
            let fail = Stmt::fail(&self.names[entry], Expr::text("its condition does not hold"));
            body.extend(test.map(|test| Stmt::when(test.negated(), vec![fail])));
            self.set_body(tasks[entry], body);
            let next = self.graph.next(entry, When::Success);
            self.job.tasks[tasks[entry].0].links = next.into_iter().map(|next| always(tasks[next])).collect();
        }
        let mut targets: Vec<usize> = chain.iter().filter_map(|(_, failure)| *failure).collect();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            let failing = chain.iter().filter(|(_, failure)| *failure == Some(target));
            let scope = Scope::Components(failing.map(|(entry, _)| self.names[*entry].clone()).collect());
            self.job.handlers.push(Handler { scope, body: vec![Stmt::Run(tasks[target])] });
        }
        self.job.starts.push(tasks[self.graph.start]);
    }

    fn key(&self, entry: usize) -> Name {
        format!("{} succeeded", self.names[entry]).into()
    }

    fn outcome(&self, entry: usize) -> Expr {
        match self.graph.roles[entry] {
            Role::Start | Role::Succeeds => Expr::bool(true),
            _ => flag(self.key(entry)),
        }
    }

    fn conclude(&self, entry: usize, outcome: Expr) -> Stmt {
        Stmt::action(ActionKind::Conclude, [Expr::text(self.key(entry)), outcome], None)
    }

    fn looks_back(&self, entry: usize) -> bool {
        self.graph.roles[entry] == Role::Dummy || self.is(entry, |work| work.looks_back)
    }

    fn as_branches(&mut self, tasks: &[TaskId]) {
        let mut ways_in = tasks.to_vec();
        for head in self.cycles.iter().map(|cycle| cycle.head) {
            if ways_in[head] == tasks[head] {
                let again = self.again(head);
                let set = |value| Stmt::set_global(again.clone(), Expr::bool(value));
                let body = vec![set(false), Stmt::Run(tasks[head])];
                let repeat = Stmt::While { condition: flag(again.clone()), body, step: Vec::new() };
                ways_in[head] = self.task(head, &format!("loop from {}", self.names[head]), vec![set(true), repeat]);
            }
        }
        let live: Vec<usize> = (0..tasks.len()).filter(|entry| self.works[*entry].is_some()).collect();
        for entry in &live {
            self.job.tasks[tasks[*entry].0].links = self.links(*entry, &ways_in);
        }
        for entry in live {
            let body = self.recording(entry);
            self.set_body(tasks[entry], body);
        }
        let (start, name) = (self.graph.start, self.job.header.name.clone());
        let fail = Stmt::fail(&name, Expr::text("the entry that ran last did not succeed"));
        let finish = self.task(start, "give result", vec![Stmt::when(latest_result().negated(), vec![fail])]);
        self.job.tasks.push(Task {
            name: name.clone(),
            component: name,
            body: Vec::new(),
            links: vec![always(ways_in[start]), always(finish)],
        });
        self.job.starts.push(TaskId(self.job.tasks.len() - 1));
    }

    fn again(&self, head: usize) -> Name {
        format!("repeat {}", self.names[head]).into()
    }

    /// The entry's statements, which also record its outcome.
    fn recording(&mut self, entry: usize) -> Vec<Stmt> {
        let is_overwritten = self.graph.hops[entry].first().is_some_and(|hop| !self.looks_back(hop.to));
        let Some(work) = &mut self.works[entry] else { return Vec::new() };
        let (mut body, test) = (std::mem::take(&mut work.body), work.test.take());
        match self.graph.roles[entry] {
            Role::Start | Role::Aborts => {}
            Role::Dummy | Role::Succeeds if is_overwritten && self.graph.hops[entry].len() == 1 => {}
            Role::Dummy => body.push(self.conclude(entry, latest_result())),
            Role::Succeeds => body.push(self.conclude(entry, Expr::bool(true))),
            Role::MayFail if matches!(body[..], [Stmt::Placeholder(_)]) => {}
            Role::MayFail => {
                let only_looks = |stmt: &Stmt| matches!(stmt, Stmt::Action(one) if one.kind == ActionKind::FileExists);
                let cannot_fail = body.iter().all(only_looks) && test.as_ref().is_some_and(|test| !test.fallible());
                body.extend(test.map(|test| self.conclude(entry, test)));
                if !cannot_fail {
                    return vec![Stmt::Attempt { name: self.key(entry), body }];
                }
            }
        }
        body
    }

    fn links(&mut self, entry: usize, ways_in: &[TaskId]) -> Vec<Link> {
        let (graph, name) = (self.graph, self.names[entry].clone());
        let hops = &graph.hops[entry];
        let earlier = |index: usize| hops[..index].iter().filter(move |hop| hop.when.goes_with(hops[index].when));
        let leads_to = |hop: &Hop, test: fn(&Work) -> bool| {
            graph.reached(hop.to, None).iter().enumerate().any(|(other, reached)| *reached && self.is(other, test))
        };
        // Each branch starts from the rows that this entry has left, whatever an earlier branch has made of them.
        let needs_rows: Vec<bool> = (0..hops.len())
            .map(|index| {
                earlier(index).any(|hop| leads_to(hop, |work| work.rows.fills))
                    && leads_to(&hops[index], |work| work.rows.reads)
            })
            .collect();
        let kept = Expr::text(format!("rows after {name} in {}", self.job.header.name));
        let copy = |from: &Expr, to: &Expr| Stmt::action(ActionKind::CopyStore, [from.clone(), to.clone()], None);
        let is_parallel = self.is(entry, |work| work.is_parallel) && (0..hops.len()).any(|at| earlier(at).count() > 0);
        let clean: Name = format!("branches of {name} succeeded").into();

        let mut links = Vec::new();
        let mut first: Vec<Stmt> =
            needs_rows.contains(&true).then(|| copy(&Expr::text(RESULT), &kept)).into_iter().collect();
        first.extend(is_parallel.then(|| Stmt::set_global(clean.clone(), self.outcome(entry))));
        links.extend((!first.is_empty()).then(|| always(self.task(entry, &format!("fork at {name}"), first))));
        let note = is_parallel.then(|| {
            let none = latest_errors().compare(Comparison::Eq, integer(0));
            let note = Stmt::set_global(clean.clone(), flag(clean.clone()).and(none));
            self.task(entry, &format!("end branch of {name}"), vec![note])
        });
        for (index, hop) in hops.iter().enumerate() {
            let condition = match hop.when {
                When::Always => Expr::bool(true),
                When::Success => self.outcome(entry),
                When::Failure => self.outcome(entry).negated(),
            };
            let mut back: Vec<Stmt> = needs_rows[index].then(|| copy(&kept, &Expr::text(RESULT))).into_iter().collect();
            if earlier(index).next().is_some() && self.looks_back(hop.to) {
                let errors = Expr::choose(self.outcome(entry), Expr::int(0), Expr::int(1));
                let arguments = [Expr::text(self.key(entry)), self.outcome(entry), errors];
                back.push(Stmt::action(ActionKind::Conclude, arguments, None));
            }
            if !back.is_empty() {
                links.push(Link {
                    condition: condition.clone(),
                    to: self.task(entry, &format!("back at {name}"), back),
                });
            }
            let to = if self.cycles.iter().any(|cycle| cycle.from == entry && cycle.head == hop.to) {
                let again = self.again(hop.to);
                self.task(entry, &again, vec![Stmt::set_global(again.clone(), Expr::bool(true))])
            } else {
                ways_in[hop.to]
            };
            links.push(Link { condition, to });
            links.extend(note.map(always));
        }
        if is_parallel {
            let errors = Expr::choose(flag(clean.clone()), Expr::int(0), Expr::int(1));
            let join = Stmt::action(ActionKind::Conclude, [Expr::text(clean.clone()), flag(clean), errors], None);
            links.push(always(self.task(entry, &format!("join at {name}"), vec![join])));
        }
        links
    }
}
