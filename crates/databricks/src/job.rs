//! One job as a Python module.

use std::cell::RefCell;
use std::collections::BTreeMap;

use decant_ir::{Component, Expr, Ids, Job, Link, Name, Node, Prim, Review, Scope, Stmt, TaskId, Variable};

use crate::OutputFile;
use crate::project::Project;
use crate::project::stages::{Stage, Stages, Step};
use crate::python::{self, Imports, Lines, Namer, Py, mentions};
use crate::spell::{Speller, python_class};
use crate::statements::Body;

pub struct WrittenJob {
    /// The module comes first.
    pub files: Vec<OutputFile>,
    /// The line of the module at which each component starts.
    pub lines: BTreeMap<Name, u32>,
    /// What a person should know about how a component runs on Spark.
    pub flags: Vec<(Name, Review)>,
}

pub struct JobWriter<'a> {
    pub project: &'a Project,
    pub job: &'a Job,
    pub ids: Ids,
    pub flags: RefCell<Vec<(Name, Review)>>,
    attributes: &'a BTreeMap<Name, String>,
    components: BTreeMap<&'a str, &'a Component>,
    /// The module's own names.
    pub names: RefCell<Namer>,
    /// Constants by their code, and the definitions that come before the tasks.
    constants: RefCell<Vec<(String, String)>>,
    pub functions: RefCell<Lines>,
    /// The function that gives each connection, by its code.
    pub connections: RefCell<BTreeMap<String, String>>,
    /// For local runs: the translation of each statement on an outside database, or why it has none.
    pub local_sql: RefCell<serde_json::Map<String, serde_json::Value>>,
    /// For each task: its function unless it is empty, and the one that also follows its links if several lead to it.
    tasks: Vec<(Option<String>, Option<String>)>,
}

/// The comment that a component's code starts with.
fn heading(component: &Component) -> String {
    let kind =
        if component.name.starts_with(&*component.kind) { String::new() } else { format!(" ({})", component.kind) };
    format!("{}{kind}{}", component.name, component.label.iter().map(|label| format!(": {label}")).collect::<String>())
}

/// Whether exactly one of two links is followed. What a branch concludes has another name than what led to it.
fn is_opposite(one: &Link, other: &Link) -> bool {
    let concluded = |link: &Link| link.condition.as_prim(Prim::Global).is_some() && !link.condition.nullable();
    (concluded(one) || concluded(other)) && one.condition.clone().negated() == other.condition
}

impl<'a> JobWriter<'a> {
    pub fn speller(&self) -> Speller<'a> {
        Speller {
            library: &self.project.library,
            module: None,
            parameters: self.attributes,
            values: BTreeMap::new(),
            columns: BTreeMap::new(),
            rows: None,
        }
    }

    pub fn body(&'a self, names: Namer) -> Body<'a> {
        Body::new(self.speller(), names, Some(self))
    }

    pub fn flag(&self, component: &Name, code: &'static str, message: &str) {
        self.flags.borrow_mut().push((component.clone(), Review { code, message: message.to_owned() }));
    }

    pub fn heading(&self, name: &str) -> String {
        self.components.get(name).map_or_else(|| name.to_owned(), |component| heading(component))
    }

    /// Says which component the following code comes from, with its author's words and what is left to do.
    pub fn introduce(&self, name: &str, code: &mut Lines) {
        code.heading(&self.heading(name));
        self.annotate(name, code);
    }

    pub fn annotate(&self, name: &str, code: &mut Lines) {
        let Some(component) = self.components.get(name) else { return };
        component.note.iter().for_each(|note| code.quote(note));
        component.gap.iter().for_each(|gap| code.comment(&format!("NOT CONVERTED ({}): {}", gap.code, gap.message)));
        component.original.iter().for_each(|setting| code.quote(setting));
    }

    /// The value as a constant of the module, unless it depends on the run.
    pub fn constant(&self, wanted: &str, value: Py) -> Py {
        let code = value.to_string();
        if code == "[]" || mentions(&code, "job") || mentions(&code, "V") {
            return value;
        }
        let mut constants = self.constants.borrow_mut();
        let known = constants.iter().find(|(_, found)| *found == code).map(|(name, _)| name.clone());
        Py::atom(known.unwrap_or_else(|| {
            let name = self.names.borrow_mut().fresh(wanted).to_uppercase();
            constants.push((name.clone(), code));
            name
        }))
    }

    /// Runs the task, and what its links lead to.
    pub fn run(&self, task: TaskId, code: &mut Lines) {
        match &self.tasks[task.0].1 {
            Some(shared) => code.line(Py::call(shared, [Py::atom("job")])),
            None => self.follow(task, code),
        }
    }

    fn follow(&self, task: TaskId, code: &mut Lines) {
        self.run_alone(task, code);
        let mut links = &self.job.task(task).links[..];
        while let [link, rest @ ..] = links {
            self.follow_link(link, code);
            links = rest;
            if let [other, rest @ ..] = links
                && is_opposite(link, other)
            {
                code.block("else", |code| self.run(other.to, code));
                links = rest;
            }
        }
    }

    /// As `follow`, at the end of a function. There the short branch can return, and the long one is not indented.
    fn follow_last(&self, task: TaskId, code: &mut Lines) {
        let (earlier, last, other) = match &self.job.task(task).links[..] {
            [earlier @ .., one, two] if is_opposite(one, two) && self.levels(one.to) > self.levels(two.to) => {
                (earlier, one, Some(two))
            }
            [earlier @ .., one, two] if is_opposite(one, two) => (earlier, two, Some(one)),
            [earlier @ .., last] => (earlier, last, None),
            [] => return self.run_alone(task, code),
        };
        if self.levels(last.to) == 0 {
            return self.follow(task, code);
        }
        self.run_alone(task, code);
        earlier.iter().for_each(|link| self.follow_link(link, code));
        if last.condition.as_bool() != Some(true) {
            let fails = last.condition.clone().or_else(Expr::bool(false)).negated();
            code.block(format_args!("if {}", self.speller().value(&fails)), |code| {
                other.iter().for_each(|other| self.run(other.to, code));
                code.line("return");
            });
        }
        self.follow_last(last.to, code);
    }

    /// How deep the conditions nest where the task is run with its links.
    fn levels(&self, task: TaskId) -> usize {
        let of = |link: &Link| self.levels(link.to) + usize::from(link.condition.as_bool().is_none());
        self.job.task(task).links.iter().filter(|_| self.tasks[task.0].1.is_none()).map(of).max().unwrap_or(0)
    }

    fn run_alone(&self, task: TaskId, code: &mut Lines) {
        match &self.tasks[task.0].0 {
            Some(function) => code.line(Py::call(function, [Py::atom("job")])),
            None if self.components.contains_key(&*self.job.task(task).component) => {
                self.introduce(&self.job.task(task).component, code)
            }
            None => {}
        }
    }

    fn follow_link(&self, link: &Link, code: &mut Lines) {
        match link.condition.as_bool() {
            Some(true) => self.run(link.to, code),
            _ => {
                code.block(format_args!("if {}", self.speller().value(&link.condition)), |code| self.run(link.to, code))
            }
        }
    }

    /// Runs the stages in `code`. Those that are more than a task get a function in `functions`.
    fn write_stages(
        &self,
        stages: &[Stage<'_>],
        code: &mut Lines,
        functions: &mut Lines,
        keys: &mut Vec<(String, Py)>,
    ) {
        for stage in stages {
            let steps = |code: &mut Lines| {
                stage.steps.iter().for_each(|step| match step {
                    Step::Task(task) => self.run_alone(*task, code),
                    Step::Link(link) => self.follow_link(link, code),
                })
            };
            let function = match (&stage.steps[..], &stage.branch) {
                _ if stage.key.is_empty() => {
                    steps(code);
                    continue;
                }
                ([Step::Task(task)], None) if let Some(function) = &self.tasks[task.0].0 => function.clone(),
                (_, branch) => {
                    let function = self.names.borrow_mut().fresh(&format!("stage {}", stage.key));
                    let gives = if branch.is_some() { "bool | None" } else { "None" };
                    functions.block(format_args!("def {function}(job: Job[Context]) -> {gives}"), |code| {
                        steps(code);
                        branch.iter().for_each(|branch| {
                            code.line(format_args!("return {}", self.speller().value(branch.condition)))
                        });
                    });
                    function
                }
            };
            let call = Py::call(&function, [Py::atom("job")]);
            keys.push((stage.key.clone(), Py::atom(function)));
            match &stage.branch {
                Some(branch) => code
                    .block(format_args!("if {call}"), |code| self.write_stages(&branch.stages, code, functions, keys)),
                None => code.line(call),
            }
        }
    }

    fn name_tasks(&mut self, has_stages: bool) {
        let job = self.job;
        let mut callers = vec![0; job.tasks.len()];
        job.starts
            .iter()
            .chain(job.tasks.iter().flat_map(|task| &task.links).map(|link| &link.to))
            .for_each(|task| callers[task.0] += 1);
        job.walk(&mut |stmt| {
            if let Stmt::Run(task) = stmt {
                callers[task.0] += 1;
            }
        });
        let names = self.names.get_mut();
        for (task, callers) in job.tasks.iter().zip(callers) {
            let function = (!task.body.is_empty()).then(|| names.fresh(&task.name));
            let shared =
                (callers > 1 && !task.links.is_empty()).then(|| names.fresh(&format!("run from {}", task.name)));
            self.tasks.push((function, shared));
        }
        // A long row of conditions reads better in a function of its own.
        let firsts = job.starts.iter().flat_map(|start| &job.task(*start).links).map(|link| link.to);
        for first in firsts.filter(|_| !has_stages) {
            if self.levels(first) > 3 {
                let name = self.names.get_mut().fresh(&format!("run from {}", job.task(first).name));
                self.tasks[first.0].1 = Some(name);
            }
        }
    }

    fn write_tasks(&'a self, code: &mut Lines) {
        for (index, (task, (function, shared))) in self.job.tasks.iter().zip(&self.tasks).enumerate() {
            if let Some(function) = function {
                let mut components = vec![&task.component];
                // Only a handler asks which of a task's components has failed.
                Stmt::walk(if self.job.handlers.is_empty() { &[] } else { &task.body }, &mut |stmt| {
                    let named = match stmt {
                        Stmt::Flow(flow) => flow.ops.iter().map(|op| &op.component).collect(),
                        Stmt::Origin(name) => vec![name],
                        _ => Vec::new(),
                    };
                    named.into_iter().for_each(|name| components.extend((!components.contains(&name)).then_some(name)));
                });
                code.line(format_args!("@{}", Py::call("task", components.into_iter().map(|name| Py::text(name)))));
                let names = self.names.borrow().clone();
                code.block(format_args!("def {function}(job: Job[Context]) -> None"), |code| {
                    self.body(names).write_all(&task.body, &[], code)
                });
            }
            if let Some(shared) = shared {
                code.block(format_args!("def {shared}(job: Job[Context]) -> None"), |code| {
                    self.follow_last(TaskId(index), code)
                });
            }
        }
    }

    /// Gives the job's Workflow, if it has stages.
    fn write_run(&'a self, stages: Option<&Stages<'_>>, code: &mut Lines) -> Option<Py> {
        let has_handlers = !self.job.handlers.is_empty();
        if has_handlers {
            code.block("def on_failure(job: Job[Context], error: JobError) -> None", |code| {
                for handler in &self.job.handlers {
                    let applies = match &handler.scope {
                        Scope::Components(names) => {
                            format!("error.component in {}", Py::tuple(names.iter().map(|name| Py::text(name))))
                        }
                        Scope::Errors => "not isinstance(error, Abort)".to_owned(),
                    };
                    let names = self.names.borrow().clone();
                    code.block(format_args!("if {applies}"), |code| {
                        self.body(names).write_all(&handler.body, &[], code)
                    });
                }
            });
        }
        let (mut run, mut keys) = (Lines::default(), Vec::new());
        run.block("def run(job: Job[Context]) -> None", |run| {
            if stages.is_some() {
                run.comment(
                    "The order for a job that calls this one. Its own Workflow has the same order in resources/.",
                );
            }
            for (index, start) in self.job.starts.iter().enumerate() {
                run.block(format_args!("with job.step({})", if has_handlers { "on_failure" } else { "" }), |run| {
                    match stages {
                        Some(stages) => self.write_stages(&stages.0[index], run, code, &mut keys),
                        None => self.run(*start, run),
                    }
                });
            }
        });
        code.append(&run);
        let arguments =
            [Py::atom("JOB"), Py::dict(keys)].into_iter().chain(has_handlers.then(|| Py::atom("on_failure")));
        stages.map(|_| Py::call("Workflow", arguments))
    }

    fn write_parameters(&self, code: &mut Lines) {
        code.block("class Context(Parameters)", |code| {
            for parameter in &self.job.parameters {
                parameter.description.iter().for_each(|description| code.quote(description));
                let class = Py::atom(python_class(parameter.ty).unwrap_or("object"));
                let private = parameter.private.then(|| Py::keyword("private", Py::bool(true)));
                let arguments = [Py::text(&parameter.name), class].into_iter().chain(private);
                code.assign(&self.attributes[&parameter.name], &Py::call("Parameter", arguments));
            }
        });
        let part = |part: &Expr| match part.node() {
            Node::Variable(Variable::Secret(name)) => Py::call("Secret", [Py::text(name)]),
            _ if part.is_null_constant() => Py::none(),
            _ => Py::text(part.as_text().unwrap_or_default()),
        };
        let setting = |value: &Expr| {
            value.as_prim(Prim::Concat).map_or_else(|| part(value), |parts| Py::tuple(parts.iter().map(part)))
        };
        let environments = self.job.environments.iter().map(|environment| {
            let values =
                self.job.parameters.iter().zip(&environment.values).filter(|(_, value)| value.as_text() != Some(""));
            (&environment.name, Py::dict(values.map(|(parameter, value)| (&parameter.name, setting(value)))))
        });
        code.assign("ENVIRONMENTS: Environments", &Py::dict(environments));
    }

    fn write_definition(&self, code: &mut Lines) {
        let job = self.job;
        let mut calls: Vec<&str> = job.calls().iter().map(|(_, called)| self.project.module_of(called)).collect();
        calls.sort_unstable();
        calls.dedup();
        let gaps: Vec<(&Name, Py)> = job
            .components
            .iter()
            .filter(|component| component.blocks())
            .filter_map(|component| Some((&component.name, Py::text(&component.gap.as_ref()?.message))))
            .collect();
        let mut arguments = vec![
            Py::keyword("name", Py::text(&job.header.name)),
            Py::keyword("context", Py::atom("Context")),
            Py::keyword("environments", Py::atom("ENVIRONMENTS")),
            Py::keyword("run", Py::atom("run")),
            Py::keyword(
                "tasks",
                Py::list(self.tasks.iter().filter_map(|(function, _)| function.clone().map(Py::atom))),
            ),
        ];
        arguments.extend((!calls.is_empty()).then(|| Py::keyword("calls", Py::list(calls.into_iter().map(Py::text)))));
        arguments.extend(self.needs());
        arguments.extend((!gaps.is_empty()).then(|| Py::keyword("gaps", Py::dict(gaps))));
        code.assign("JOB", &Py::call("Definition", arguments));
    }

    fn docstring(&self) -> String {
        let job = self.job;
        let mut source = vec![format!("Converted from {}", job.header.file)];
        source.extend(job.about.iter().map(|(name, value)| format!("{name}: {value}")));
        let paragraphs =
            [format!("{}.", job.header.name)].into_iter().chain(job.description.clone()).chain([source.join("\n")]);
        paragraphs.chain(job.notes.iter().map(|note| format!("Note: {note}"))).collect::<Vec<_>>().join("\n\n")
    }
}

/// The module's source, and what [`WrittenJob`] says of it.
pub fn write(project: &Project, job: &Job, stages: Option<&Stages<'_>>, path: String) -> Result<WrittenJob, String> {
    let mut attribute_names = Namer::default();
    let attributes = job
        .parameters
        .iter()
        .map(|parameter| (parameter.name.clone(), attribute_names.attribute(&parameter.name)))
        .collect();
    let mut writer = JobWriter {
        project,
        job,
        ids: Ids::after(job.ids),
        flags: RefCell::default(),
        attributes: &attributes,
        components: job.components.iter().map(|component| (&*component.name, component)).collect(),
        names: RefCell::new(project.library.namer()),
        constants: RefCell::default(),
        functions: RefCell::default(),
        connections: RefCell::default(),
        local_sql: RefCell::default(),
        tasks: Vec::new(),
    };
    writer.name_tasks(stages.is_some());
    let (mut head, mut code, mut tasks) = (Lines::default(), Lines::default(), Lines::default());
    head.docstring(&writer.docstring());
    writer.write_parameters(&mut code);
    writer.write_tasks(&mut tasks);
    let workflow = writer.write_run(stages, &mut tasks);
    writer.write_definition(&mut tasks);
    workflow.iter().for_each(|workflow| tasks.assign("WORKFLOW", workflow));
    for (name, value) in writer.constants.borrow().iter() {
        code.blank();
        code.line(format_args!("{name} = {value}"));
    }
    let code = code.text + &writer.functions.borrow().text + &tasks.text;
    let imports = Imports { library: (&project.library.module_names, "..library") }.of(&code);
    let text = python::formatted(&format!("{}\n{imports}\n{code}", head.text))?;

    let headings: BTreeMap<String, &Name> =
        job.components.iter().map(|component| (heading(component), &component.name)).collect();
    let mut lines = BTreeMap::new();
    for (line, number) in text.lines().zip(1..) {
        let line = line.trim_start();
        let said = line.strip_prefix("# ").or_else(|| line.strip_prefix("\"\"\"")?.strip_suffix(".\"\"\""));
        if let Some(name) = said.and_then(|said| headings.get(said)) {
            lines.entry((*name).clone()).or_insert(number);
        }
    }
    let mut files = vec![OutputFile::new(path, text)];
    if let Some(local) = Some(writer.local_sql.take()).filter(|local| !local.is_empty()) {
        let path = format!(".decant/sql/{}.json", project.module_of(&job.header.id));
        files.push(OutputFile::new(path, format!("{:#}\n", serde_json::Value::Object(local))));
    }
    Ok(WrittenJob { files, lines, flags: writer.flags.take() })
}
