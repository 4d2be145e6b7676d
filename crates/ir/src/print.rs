//! The printed form of the IR, for people who work on decant.

use std::fmt::{self, Display, Formatter, Write as _};

use crate::print_op::describe;
use crate::{Col, Expr, Job, Node, Op, OpKind, Port, Prim, Script, Stmt, Value, Variable};

impl Prim {
    /// In snake case, without the kind of an operator: `add`, `index_of`.
    pub fn name(self) -> String {
        let spelt = format!("{self:?}");
        let bare = spelt.trim_end_matches(')').rsplit('(').next().unwrap_or_default();
        let mut name = String::new();
        for letter in bare.chars() {
            if letter.is_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }
}

pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Col {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}#{}", self.name, self.id)
    }
}

impl Display for Port {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let typed = |column: &Col| format!("{column}: {:?}{}", column.ty, if column.nullable { "?" } else { "" });
        let columns = list(self.columns.iter().map(typed).chain(self.open.then(|| "...".to_owned())));
        write!(out, "{}#{}({columns})", self.name, self.id)
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.node() {
            Node::Const(Value::Null) => write!(out, "null"),
            Node::Const(Value::Bool(value)) => write!(out, "{value}"),
            Node::Const(Value::Int(value)) => write!(out, "{value}"),
            Node::Const(Value::Float(value)) => write!(out, "{value:?}"),
            Node::Const(Value::Text(value)) => write!(out, "{value:?}"),
            Node::Column(column) => write!(out, "{column}"),
            Node::Variable(Variable::Parameter(name)) => write!(out, "${name}"),
            Node::Variable(Variable::Builtin(name)) => write!(out, "@{name}"),
            Node::Variable(Variable::Secret(name)) => write!(out, "secret({name})"),
            Node::Prim(Prim::Require, arguments) => write!(out, "require({})", arguments[0]),
            Node::Prim(Prim::Convert, arguments) => write!(out, "{:?}({})", self.ty(), arguments[0]),
            Node::Prim(prim, arguments) => write!(out, "{}({})", prim.name(), list(arguments)),
            Node::Call { function, arguments, .. } => {
                write!(out, "{}.{}({})", function.module, function.name, list(arguments))
            }
        }
    }
}

impl Display for Job {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = Lines::default();
        lines.add(format_args!("job {}", self.header.id));
        for parameter in &self.parameters {
            lines.add(format_args!("parameter {}: {:?}", parameter.name, parameter.ty));
        }
        lines.add(format_args!("start {}", list(self.starts.iter().map(|task| task.0))));
        for (index, task) in self.tasks.iter().enumerate() {
            lines.block(format_args!("task {index} {}", task.name), &task.body);
            for link in &task.links {
                lines.add(format_args!("  then task {} if {}", link.to.0, link.condition));
            }
        }
        for handler in &self.handlers {
            lines.block(format_args!("on failure of {:?}", handler.scope), &handler.body);
        }
        out.write_str(&lines.text)
    }
}

#[derive(Default)]
struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    fn add(&mut self, line: fmt::Arguments<'_>) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = self.depth * 2);
    }

    fn block(&mut self, head: fmt::Arguments<'_>, stmts: &[Stmt]) {
        self.add(head);
        self.depth += 1;
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.depth -= 1;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let result = stmt.assigned().map(|local| format!("{local} = ")).unwrap_or_default();
        match stmt {
            Stmt::Assign(_, value) | Stmt::Evaluate(value) => self.add(format_args!("{result}{value}")),
            Stmt::SetParameter(name, value) => self.add(format_args!("${name} = {value}")),
            Stmt::SetGlobal { key, value } => self.add(format_args!("global({key}) = {value}")),
            Stmt::If { condition, then, otherwise } => {
                self.block(format_args!("if {condition}"), then);
                if !otherwise.is_empty() {
                    self.block(format_args!("else"), otherwise);
                }
            }
            Stmt::While { condition, body, step } => {
                self.block(format_args!("while {condition}"), body);
                self.block(format_args!("step"), step);
            }
            Stmt::ForEach { item, list, body } => self.block(format_args!("for {item} in {list}"), body),
            Stmt::Attempt { name, body } => self.block(format_args!("attempt {name}"), body),
            Stmt::Break => self.add(format_args!("break")),
            Stmt::Continue => self.add(format_args!("continue")),
            Stmt::Return(value) => self.add(format_args!("return {value}")),
            Stmt::Print { text, stream, .. } => self.add(format_args!("print {stream:?} {text}")),
            Stmt::Fail(failure) => self.add(format_args!("fail {}", failure.message)),
            Stmt::Run(task) => self.add(format_args!("run task {}", task.0)),
            Stmt::Flow(flow) => flow.ops.iter().for_each(|op| self.op(op)),
            Stmt::Call(call) => {
                let arguments = list(call.arguments.iter().map(|(name, value)| format!("{name}: {value}")));
                self.add(format_args!("{result}call {}({arguments})", call.job));
            }
            Stmt::Action(action) => {
                let arguments = list(action.arguments.iter().map(|(name, value)| format!("{name}: {value}")));
                self.add(format_args!("{result}{:?}({arguments})", action.kind));
            }
            Stmt::Database(command) => match &command.kind {
                crate::CommandKind::Execute { text, parameters, .. } => {
                    self.add(format_args!(
                        "on connection {}: {text} with [{}]",
                        command.connection.0,
                        list(parameters)
                    ));
                }
                other => self.add(format_args!("on connection {}: {other:?}", command.connection.0)),
            },
            Stmt::Origin(name) => self.add(format_args!("-- {name}")),
            Stmt::Placeholder(name) => self.add(format_args!("placeholder {name}")),
        }
    }

    fn op(&mut self, op: &Op) {
        let inputs = list(op.inputs.iter().map(|port| format!("{}#{}", port.name, port.id)));
        self.add(format_args!("{}: {} <- [{inputs}]", op.component, describe(op)));
        self.depth += 1;
        if let Some(Script { state, body }) = op.script() {
            state.iter().for_each(|(local, first)| self.add(format_args!("state {local} = {first}")));
            body.iter().for_each(|stmt| self.stmt(stmt));
        }
        for (index, port) in op.outputs.iter().enumerate() {
            self.add(format_args!("-> {port}"));
            if let OpKind::Map(map) = &op.kind
                && let Some(output) = map.outputs.get(index)
            {
                self.add(format_args!("   when {} give {}", output.when, list(&output.values)));
            }
        }
        self.depth -= 1;
    }
}
