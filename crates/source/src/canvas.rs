//! Builds a job from a tool's graph of components, and keeps the account of what became of each.

use decant_ir::{
    Col, Component, Expr, Flow, Gap, Ids, Job, JobHeader, Map, Name, OnError, Op, OpKind, Output, Port, Script, Status,
    Stmt, Task, TaskId,
};

use crate::xml::Element;
use crate::{Found, Problem, Redactor, SourceFile, outline};

const NO_CONVERTER: &str = "no-converter";

pub fn no_converter(kind: &str) -> Gap {
    Gap::new(NO_CONVERTER, format!("There is no converter for {kind}. Write this step by hand."))
}

pub fn never_runs() -> Gap {
    Gap::new(NO_CONVERTER, "The original never runs it, so it was not converted.")
}

/// That of a placeholder with this reason.
pub fn status_of(gap: &Gap) -> Status {
    if gap.code == NO_CONVERTER { Status::Unsupported } else { Status::Manual }
}

/// A setting or a combination of them that is not converted.
pub fn unsupported(what: impl std::fmt::Display) -> Gap {
    Gap::new("setting-unsupported", format!("It uses {what}, which is not converted."))
}

/// Refuses the first setting that is not empty, not at one of the `defaults`, and not `handled` or cosmetic.
pub fn only_defaults<'a>(
    mut settings: impl Iterator<Item = (&'a str, &'a str)>,
    defaults: &[(&str, &str)],
    handled: &[&str],
) -> Result<(), Gap> {
    let left_over = settings
        .find(|setting| !setting.1.trim().is_empty() && !defaults.contains(setting) && !handled.contains(&setting.0));
    left_over.map_or(Ok(()), |(name, _)| Err(unsupported(format_args!("the setting `{name}`"))))
}

/// The nodes, each after those that lead to it. Those on a cycle come last, and so find an input missing.
pub fn upstream_first(count: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut waiting = vec![0; count];
    edges.iter().for_each(|(_, to)| waiting[*to] += 1);
    let mut ready: Vec<usize> = (0..count).rev().filter(|node| waiting[*node] == 0).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop() {
        order.push(node);
        for (_, to) in edges.iter().rev().filter(|(from, _)| *from == node) {
            waiting[*to] -= 1;
            ready.extend((waiting[*to] == 0).then_some(*to));
        }
    }
    order.extend((0..count).filter(|node| waiting[*node] > 0));
    order
}

/// A tool whose files each stand alone.
pub struct Reader {
    pub tool: &'static str,
    /// The root elements of its files.
    pub roots: &'static [&'static str],
    /// The names of the jobs in a document.
    pub names: fn(&Element<'_>) -> Vec<String>,
    /// Reads the job at this position among them.
    pub read: fn(&mut Canvas, &Element<'_>, usize),
}

impl Reader {
    pub fn find<'a>(&'static self, files: &'a [SourceFile]) -> Found<'a> {
        let mut found = Found::default();
        let mut taken = std::collections::BTreeSet::new();
        for file in files.iter().filter(|file| self.roots.iter().any(|root| file.has_root(root))) {
            let names = file.xml(self.names).map_err(|problem| found.problems.push(problem)).unwrap_or_default();
            for (index, name) in names.into_iter().enumerate() {
                let name = if name.is_empty() { file.stem().rsplit('/').next().unwrap_or_default() } else { &name };
                let id = distinct(&format!("{}/{name}", file.path), |id| taken.insert(id.to_owned()));
                let header = JobHeader { id, name: name.into(), tool: self.tool, file: file.path.clone() };
                found.jobs.push((header.clone(), Box::new(move || self.job(file, header.clone(), index))));
            }
        }
        found
    }

    fn job(&self, file: &SourceFile, header: JobHeader, index: usize) -> Result<Job, Problem> {
        file.xml(|root| {
            let redactor = Redactor::new(&header.name);
            outline::teach(root, &redactor);
            let mut canvas = Canvas { job: Job::new(header), ids: Ids::default(), redactor, ops: Vec::new() };
            (self.read)(&mut canvas, root, index);
            canvas.end_task("flow");
            Job { ids: canvas.ids.issued(), ..canvas.job }
        })
    }
}

/// The name, or the first free one with a number.
pub fn distinct(name: &str, mut is_free: impl FnMut(&str) -> bool) -> Name {
    let numbered = (2..).map(|number| format!("{name}~{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| is_free(name)).unwrap_or_default().into()
}

/// What is emitted or flagged belongs to the component that was added last.
pub struct Canvas {
    pub job: Job,
    pub ids: Ids,
    pub redactor: Redactor,
    ops: Vec<Op>,
}

impl Canvas {
    pub fn add(&mut self, name: &str, kind: &str, element: &Element<'_>) -> &mut Component {
        let name = distinct(&self.redactor.redact(name), |name| self.job.component(name).is_none());
        self.job.components.push(Component::new(name, kind, element.line));
        self.current()
    }

    pub fn current(&mut self) -> &mut Component {
        self.job.components.last_mut().expect("a component has been added")
    }

    /// Gives the outputs that `convert` makes. If it cannot, the component is a placeholder with those of `stand_in`.
    pub fn convert(
        &mut self,
        element: &Element<'_>,
        inputs: &[Port],
        convert: impl FnOnce(&mut Canvas) -> Result<Vec<Port>, Gap>,
        stand_in: impl FnOnce(&mut Canvas) -> Vec<Port>,
    ) -> Vec<Port> {
        let before = self.ops.len();
        convert(self).unwrap_or_else(|gap| {
            self.ops.truncate(before);
            let status = status_of(&gap);
            let gap = Gap::new(gap.code, self.redactor.redact(&gap.message));
            let original = outline::lines(element, &self.redactor);
            let component = self.current();
            component.refuse(status, gap);
            (component.original, component.review) = (original, Vec::new());
            let outputs = stand_in(self);
            if self.current().enabled {
                self.emit(OpKind::Placeholder, inputs, &outputs);
            }
            outputs
        })
    }

    /// Makes a placeholder of a component that takes and gives no rows.
    pub fn refuse(&mut self, element: &Element<'_>, gap: Gap) {
        self.convert(element, &[], |_| Err(gap), |_| Vec::new());
    }

    /// Says what the conversion takes for granted, as neither the tool's manual nor a run of it has shown it.
    pub fn assume(&mut self, what: &str) {
        self.current().partial("assumed-behaviour", format!("It is assumed that {what}. Compare the rows."));
    }

    /// Where a failure in this column is said to be.
    pub fn origin(&mut self, column: &str) -> Name {
        format!("{}.{column}", self.current().name).into()
    }

    pub fn port(&self, name: &str, columns: Vec<Col>, open: bool) -> Port {
        Port { id: self.ids.fresh(), name: name.into(), columns, open }
    }

    pub fn emit(&mut self, kind: OpKind, inputs: &[Port], outputs: &[Port]) {
        let component = self.current().name.clone();
        self.ops.push(Op { component, kind, inputs: inputs.to_vec(), outputs: outputs.to_vec() });
    }

    /// The column that holds `value` under this name: its own, if it only passes one of `input` on.
    pub fn column(&self, name: &str, value: Expr, input: &Port) -> (Col, Expr) {
        let passed = value.as_column().filter(|column| &*column.name == name && input.columns.contains(column));
        (passed.cloned().unwrap_or_else(|| self.ids.column_for(name, &value)), value)
    }

    /// A map that gives each row these columns. Gives its output, and that of the rows which fail if they are rejected.
    pub fn select(&mut self, input: &Port, script: Script, values: Vec<(Col, Expr)>, on_error: OnError) -> Vec<Port> {
        let (columns, values) = values.into_iter().unzip();
        let mut ports = vec![self.port(&input.name, columns, false)];
        if let OnError::Reject(reason) = &on_error {
            ports.push(self.port("errors", input.columns.iter().chain([reason]).cloned().collect(), false));
        }
        let map = Map { script, outputs: vec![Output { when: Expr::bool(true), values }], on_error };
        self.emit(OpKind::Map(map), std::slice::from_ref(input), &ports);
        ports
    }

    /// Makes a task of the operators so far. It runs after the earlier tasks, whatever became of them.
    pub fn end_task(&mut self, name: &str) {
        let Some(first) = self.ops.first() else { return };
        let component = first.component.clone();
        let body = vec![Stmt::Flow(Flow { ops: std::mem::take(&mut self.ops) })];
        self.job.starts.push(TaskId(self.job.tasks.len()));
        self.job.tasks.push(Task { name: name.into(), component, body, links: Vec::new() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_follow_their_inputs_and_a_cycle_comes_last() {
        assert_eq!(upstream_first(5, &[(3, 0), (4, 3), (1, 2), (2, 1)]), [4, 3, 0, 1, 2]);
    }
}
