//! Jobs: graphs of tasks, with their parameters and the account of their components.

use crate::{Component, Connection, Expr, Flow, Name, Node, Prim, Stmt, Type, Variable};

/// Which job this is, known before it is read.
#[derive(Clone, Debug)]
pub struct JobHeader {
    /// Unique within the conversion, and the same from one conversion to the next.
    pub id: Name,
    /// As the source tool shows it.
    pub name: Name,
    /// For the report alone. No writer looks at it.
    pub tool: &'static str,
    /// The path inside the export.
    pub file: Name,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub header: JobHeader,
    /// Facts for the reader of the generated code, such as the version and the author.
    pub about: Vec<(&'static str, String)>,
    pub description: Option<String>,
    /// What the author wrote on the canvas.
    pub notes: Vec<String>,
    pub parameters: Vec<Parameter>,
    /// The first is the default.
    pub environments: Vec<Environment>,
    pub components: Vec<Component>,
    pub connections: Vec<Connection>,
    pub tasks: Vec<Task>,
    /// Run one after the other. When one fails, the handlers run, the job is marked as failed, and the next starts.
    pub starts: Vec<TaskId>,
    pub handlers: Vec<Handler>,
    /// How many column and port ids are in use.
    pub ids: u32,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
    pub description: Option<String>,
    /// Whether it keeps its own value, whatever the job that calls this one has under its name.
    pub private: bool,
}

/// A named set of values for the parameters.
#[derive(Clone, Debug)]
pub struct Environment {
    pub name: Name,
    /// One for each parameter: text that holds nothing but constants and secrets. Null leaves it unset.
    pub values: Vec<Expr>,
}

/// An index into [`Job::tasks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(pub usize);

#[derive(Clone, Debug)]
pub struct Task {
    /// What a person would call it.
    pub name: Name,
    /// The component that answers for a failure which names no other.
    pub component: Name,
    pub body: Vec<Stmt>,
    /// Followed depth first once the body has succeeded. A failure abandons those that remain.
    pub links: Vec<Link>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub condition: Expr,
    pub to: TaskId,
}

/// Statements that run after a failure. They do not undo it.
#[derive(Clone, Debug)]
pub struct Handler {
    pub scope: Scope,
    pub body: Vec<Stmt>,
}

/// The failures that a handler is for.
#[derive(Clone, Debug)]
pub enum Scope {
    Components(Vec<Name>),
    /// Every failure but a [`crate::FailureKind::Abort`].
    Errors,
}

impl Job {
    pub fn new(header: JobHeader) -> Job {
        Job {
            header,
            about: Vec::new(),
            description: None,
            notes: Vec::new(),
            parameters: Vec::new(),
            environments: Vec::new(),
            components: Vec::new(),
            connections: Vec::new(),
            tasks: Vec::new(),
            starts: Vec::new(),
            handlers: Vec::new(),
            ids: 0,
        }
    }

    /// A text as it is in the default environment. What has no value there goes by its name.
    pub fn described(&self, text: &Expr) -> String {
        let parameter = |name: &str| {
            let index = self.parameters.iter().position(|parameter| &*parameter.name == name);
            let value = index.and_then(|index| self.environments.first()?.values[index].as_text());
            value.filter(|value| !["", "null"].contains(value)).unwrap_or(name).to_owned()
        };
        match (text.node(), text.arguments()) {
            (Node::Const(_), _) => text.as_text().map_or_else(|| text.to_string(), str::to_owned),
            (Node::Variable(Variable::Parameter(name)), _) => parameter(name),
            (Node::Prim(Prim::ParameterText, _), [name]) => parameter(&self.described(name)),
            (Node::Prim(Prim::Concat, _), parts) => parts.iter().map(|part| self.described(part)).collect(),
            (_, [first, ..]) => self.described(first),
            _ => "unknown".to_owned(),
        }
    }

    pub fn task(&self, id: TaskId) -> &Task {
        &self.tasks[id.0]
    }

    pub fn component(&self, name: &str) -> Option<&Component> {
        self.components.iter().find(|component| &*component.name == name)
    }

    pub fn component_mut(&mut self, name: &str) -> Option<&mut Component> {
        self.components.iter_mut().find(|component| &*component.name == name)
    }

    /// Visits every statement of every task and handler.
    pub fn walk<'a>(&'a self, visitor: &mut impl FnMut(&'a Stmt)) {
        self.tasks.iter().for_each(|task| Stmt::walk(&task.body, visitor));
        self.handlers.iter().for_each(|handler| Stmt::walk(&handler.body, visitor));
    }

    pub fn flows(&self) -> Vec<&Flow> {
        let mut flows = Vec::new();
        self.walk(&mut |stmt| {
            if let Stmt::Flow(flow) = stmt {
                flows.push(flow);
            }
        });
        flows
    }

    /// Each call, as the calling component and the id of the job that it calls.
    pub fn calls(&self) -> Vec<(Name, Name)> {
        let mut calls = Vec::new();
        self.walk(&mut |stmt| {
            if let Stmt::Call(call) = stmt {
                calls.push((call.component.clone(), call.job.clone()));
            }
        });
        calls
    }
}
