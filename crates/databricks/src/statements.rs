//! Statements as Python.

use std::collections::BTreeSet;

use decant_ir::{Action, ActionKind, Call, Col, Expr, FailureKind, Sharing, Stmt, Stream, Type};

use crate::flow;
use crate::job::JobWriter;
use crate::python::{Lines, Namer, Py};
use crate::spell::{Speller, annotation};

/// The body of one Python function.
pub struct Body<'a> {
    pub speller: Speller<'a>,
    pub names: Namer,
    /// `None` in a library function, which has no job.
    job: Option<&'a JobWriter<'a>>,
    /// The locals that something reads. Python's linters object to the others.
    read: BTreeSet<u32>,
    /// For each loop around the current statement, what ends its pass.
    steps: Vec<&'a [Stmt]>,
}

impl<'a> Body<'a> {
    pub fn new(speller: Speller<'a>, names: Namer, job: Option<&'a JobWriter<'a>>) -> Body<'a> {
        Body { speller, names, job, read: BTreeSet::new(), steps: Vec::new() }
    }

    /// Names a local. Gives its name with its annotation, or only the name if it has one already.
    pub fn declare(&mut self, local: &Col) -> String {
        if let Some(name) = self.speller.values.get(&local.id) {
            return name.to_string();
        }
        let name = self.names.fresh(&local.name);
        self.speller.values.insert(local.id, Py::atom(name.clone()));
        format!("{name}: {}", annotation(local.ty))
    }

    /// Names a local whose type the checker can see for itself.
    fn bare(&mut self, local: &Col) -> String {
        self.declare(local);
        self.speller.values[&local.id].to_string()
    }

    /// `read_after` are the locals that the code which follows reads.
    pub fn write_all<'s: 'a>(&mut self, stmts: &'s [Stmt], read_after: &[&Col], code: &mut Lines) {
        self.read.extend(read_after.iter().map(|local| local.id));
        Stmt::walk_exprs(stmts, &mut |expr| expr.each_column(&mut |column| _ = self.read.insert(column.id)));
        self.write(stmts, code);
    }

    fn write(&mut self, stmts: &'a [Stmt], code: &mut Lines) {
        stmts.iter().for_each(|stmt| self.stmt(stmt, code));
    }

    fn result(&mut self, local: Option<&Col>, value: &Py, code: &mut Lines) {
        match local.filter(|local| self.read.contains(&local.id)) {
            Some(local) => code.assign(self.bare(local), value),
            None => code.line(value),
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt, code: &mut Lines) {
        let value = |expr: &Expr| self.speller.value(expr);
        match stmt {
            Stmt::Assign(local, new) if self.read.contains(&local.id) => {
                let new = if local.ty == Type::Unknown { self.speller.any_value(new) } else { value(new) };
                code.assign(self.declare(local), &new);
            }
            Stmt::Assign(_, unread) | Stmt::Evaluate(unread) => {
                if !unread.pure() || unread.reads_columns() {
                    code.assign("_", &value(unread));
                }
            }
            Stmt::SetParameter(name, new) => {
                code.assign(format_args!("job.context.{}", self.speller.parameters[name]), &value(new))
            }
            Stmt::SetGlobal { key, value: new } => {
                code.line(Py::call("job.put", [value(key), self.speller.any_value(new)]))
            }
            Stmt::If { condition, then, otherwise } => self.branches("if", condition, then, otherwise, code),
            Stmt::While { condition, body, step } => {
                let over_tasks = self.job.is_some() && Stmt::any(body, |stmt| matches!(stmt, Stmt::Run(_)));
                let condition = if over_tasks { Py::call("job.repeats", [value(condition)]) } else { value(condition) };
                self.repeated(&format!("while {condition}"), body, step, code);
            }
            Stmt::ForEach { item, list, body } => {
                let list = if list.is_leaf() || list.as_prim(decant_ir::Prim::MakeList).is_some() {
                    value(list).to_string()
                } else {
                    format!("{} or []", value(list))
                };
                let item = if self.read.contains(&item.id) { self.bare(item) } else { "_".to_owned() };
                self.repeated(&format!("for {item} in {list}"), body, &[], code);
            }
            Stmt::Attempt { name, body } => code
                .block(format_args!("with {}", Py::call("job.attempt", [Py::text(name)])), |code| {
                    self.write(body, code)
                }),
            Stmt::Break => code.line("break"),
            Stmt::Continue => {
                self.write(self.steps.last().copied().unwrap_or_default(), code);
                code.line("continue");
            }
            Stmt::Return(result) => code.line(format_args!("return {}", value(result))),
            Stmt::Print { text, stream: Stream::Error, .. } => code.line(Py::call("job.log", [value(text)])),
            Stmt::Print { text, newline, .. } => {
                code.line(Py::call(
                    "job.print",
                    [value(text)].into_iter().chain((!newline).then(|| Py::keyword("end", Py::text("")))),
                ));
            }
            Stmt::Fail(failure) => {
                let (class, exit_code) = match &failure.kind {
                    FailureKind::Error => ("JobError", None),
                    FailureKind::Abort(exit_code) => ("Abort", Some(value(exit_code))),
                    FailureKind::Halt(exit_code) => ("Halt", Some(value(exit_code))),
                };
                let arguments = [Py::text(&failure.origin), value(&failure.message)].into_iter().chain(exit_code);
                code.line(format_args!("raise {}", Py::call(class, arguments)));
            }
            Stmt::Action(action) => self.result(action.result.as_ref(), &self.action(action), code),
            Stmt::Run(_)
            | Stmt::Flow(_)
            | Stmt::Call(_)
            | Stmt::Database(_)
            | Stmt::Origin(_)
            | Stmt::Placeholder(_) => {
                if let Some(job) = self.job {
                    self.task_stmt(job, stmt, code);
                }
            }
        }
    }

    fn task_stmt(&mut self, job: &'a JobWriter<'a>, stmt: &'a Stmt, code: &mut Lines) {
        match stmt {
            Stmt::Run(task) => job.run(*task, code),
            Stmt::Flow(flow) => flow::write(job, flow, &mut self.names, code),
            Stmt::Call(call) => self.result(call.result.as_ref(), &self.call(job, call), code),
            Stmt::Database(command) => job.command(&self.speller, command, code),
            Stmt::Origin(name) => job.introduce(name, code),
            Stmt::Placeholder(name) => {
                job.introduce(name, code);
                code.line(Py::call("placeholder", [Py::text(name)]));
            }
            _ => {}
        }
    }

    fn branches(&mut self, word: &str, condition: &Expr, then: &'a [Stmt], otherwise: &'a [Stmt], code: &mut Lines) {
        code.block(format_args!("{word} {}", self.speller.value(condition)), |code| self.write(then, code));
        match otherwise {
            [] => {}
            [Stmt::If { condition, then, otherwise }] => self.branches("elif", condition, then, otherwise, code),
            _ => code.block("else", |code| self.write(otherwise, code)),
        }
    }

    fn repeated(&mut self, head: &str, body: &'a [Stmt], step: &'a [Stmt], code: &mut Lines) {
        self.steps.push(step);
        code.block(head, |code| {
            self.write(body, code);
            self.write(step, code);
        });
        self.steps.pop();
    }

    fn action(&self, action: &Action) -> Py {
        let (function, positional) = match action.kind {
            ActionKind::ListFiles => ("list_files", 1),
            ActionKind::FileExists => ("file_exists", 1),
            ActionKind::DeleteFile => ("delete_file", 1),
            ActionKind::SameFiles => ("same_files", 1),
            ActionKind::FileProperty => ("file_property", 2),
            ActionKind::TouchFile => ("touch_file", 1),
            ActionKind::LoadParameter => ("job.load_parameter", 2),
            ActionKind::SetVariable => ("job.set_variable", 2),
            ActionKind::ClearStore => ("job.clear_store", 1),
            ActionKind::ResetSequence => ("job.reset_sequence", 2),
            ActionKind::Log => ("job.log", 1),
            ActionKind::Sleep => ("job.sleep", 1),
            ActionKind::Conclude => ("job.conclude", 3),
            ActionKind::CopyStore => ("job.copy_store", 2),
            ActionKind::LoadVariables => ("load_variables", 1),
            ActionKind::ReadStatements => ("read_statements", 1),
            ActionKind::MeasureFiles => ("measure_files", 1),
            ActionKind::MakeFolder => ("make_folder", 1),
            ActionKind::WriteFile => ("write_file", 2),
            ActionKind::RemoveFiles => ("remove_files", 1),
            ActionKind::IsEmptyFolder => ("is_empty_folder", 1),
            ActionKind::TransferFiles => ("transfer_files", 2),
            ActionKind::Zip => ("zip_files", 2),
            ActionKind::Unzip => ("unzip_files", 2),
            ActionKind::Request => ("http_request", 1),
            ActionKind::Download => ("download", 2),
            ActionKind::SendMail => ("send_mail", 0),
            ActionKind::RunScript => ("run_script", 0),
            ActionKind::RunProgram => ("run_program", 1),
        };
        let argument = |(index, (name, value)): (usize, &(&str, Expr))| {
            if index < positional && action.kind.parameters()[index] == *name {
                self.speller.value(value)
            } else {
                Py::keyword(name, self.speller.value(value))
            }
        };
        let job = (!function.starts_with("job.")).then(|| Py::atom("job"));
        Py::call(function, job.into_iter().chain(action.arguments.iter().enumerate().map(argument)))
    }

    fn call(&self, job: &JobWriter<'_>, call: &Call) -> Py {
        let mut arguments = vec![Py::text(&call.component), Py::text(job.project.module_of(&call.job))];
        if !call.arguments.is_empty() {
            arguments.push(Py::dict(call.arguments.iter().map(|(name, value)| (name, self.speller.any_value(value)))));
        }
        arguments.extend(call.environment.iter().map(|name| Py::keyword("environment", Py::text(name))));
        let mut flags = vec![("inherit", call.inherit)];
        if let Some(Sharing { own, forward, as_part, .. }) = &call.sharing {
            arguments
                .extend((!own.is_empty()).then(|| Py::keyword("own", Py::list(own.iter().map(|name| Py::text(name))))));
            flags.extend([("forward", *forward), ("as_part", *as_part)]);
        }
        flags.push(("ignore_failure", !call.fail_with_child));
        arguments.extend(flags.into_iter().filter(|(_, on)| *on).map(|(name, _)| Py::keyword(name, Py::bool(true))));
        Py::call(if call.sharing.is_some() { "job.call_sharing" } else { "job.call" }, arguments)
    }
}
