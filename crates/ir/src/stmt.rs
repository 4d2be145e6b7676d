//! Statements: the small imperative language of tasks, scripts and functions.

use crate::{Col, Command, CommandKind, Expr, Flow, Name, TaskId};

#[derive(Clone, Debug)]
pub enum Stmt {
    Assign(Col, Expr),
    SetParameter(Name, Expr),
    SetGlobal {
        key: Expr,
        value: Expr,
    },
    /// Evaluates an expression for its failure or its draw from a sequence.
    Evaluate(Expr),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// `step` runs after each pass, also one that ends in `Continue`.
    While {
        condition: Expr,
        body: Vec<Stmt>,
        step: Vec<Stmt>,
    },
    ForEach {
        item: Col,
        list: Expr,
        body: Vec<Stmt>,
    },
    /// A failure of the job inside ends only the body, unless it is an abort. The outcome is recorded under
    /// `name` as by [`ActionKind::Conclude`], if the body has not done that itself.
    Attempt {
        name: Name,
        body: Vec<Stmt>,
    },
    Break,
    Continue,
    Return(Expr),
    Print {
        text: Expr,
        stream: Stream,
        newline: bool,
    },
    Fail(Failure),
    /// Runs a task, and the tasks that its links lead to.
    Run(TaskId),
    Flow(Flow),
    Call(Call),
    Action(Action),
    Database(Command),
    /// The statements that follow come from this component.
    Origin(Name),
    /// Stands for a component that was not converted.
    Placeholder(Name),
}

/// The job variables that say whether the part which concluded last has succeeded, and how many errors it had.
pub const LATEST_RESULT: &str = "result";
pub const LATEST_ERRORS: &str = "errors";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Output,
    Error,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub origin: Name,
    pub message: Expr,
    pub kind: FailureKind,
}

#[derive(Clone, Debug)]
pub enum FailureKind {
    /// Something went wrong.
    Error,
    /// The job's author asked for the failure, with this exit code.
    Abort(Expr),
    /// Everything stops with this exit code: no handler or later task runs, in this job or those that called it.
    Halt(Expr),
}

/// Runs another job and waits for it.
#[derive(Clone, Debug)]
pub struct Call {
    pub component: Name,
    /// The id of the job.
    pub job: Name,
    pub environment: Option<Name>,
    /// Whether the child first takes the caller's parameters that it also declares.
    pub inherit: bool,
    pub sharing: Option<Sharing>,
    pub arguments: Vec<(Name, Expr)>,
    pub fail_with_child: bool,
    /// Receives the child's exit code.
    pub result: Option<Col>,
}

/// The child starts with every parameter that is set in the caller, declared or not, and shares its stores.
/// An empty value, inherited or given as an argument, leaves the child's default in place.
#[derive(Clone, Debug, Default)]
pub struct Sharing {
    /// The parameters that the child does not inherit.
    pub own: Vec<Name>,
    /// Whether it takes for those what the caller was started with.
    pub forward: bool,
    /// Whether it counts as its caller where [`ActionKind::SetVariable`] counts jobs.
    pub as_part: bool,
    /// Whether it, or a job that it calls, fills a store.
    pub fills_stores: bool,
}

/// An effect on the world outside the rows.
#[derive(Clone, Debug)]
pub struct Action {
    pub kind: ActionKind,
    /// Named as [`ActionKind::parameters`] lists them. All but the first may be left out.
    pub arguments: Vec<(&'static str, Expr)>,
    pub result: Option<Col>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActionKind {
    /// Gives the paths in a folder whose names match a mask.
    ListFiles,
    /// Gives whether a path exists.
    FileExists,
    /// Gives whether there was something to delete.
    DeleteFile,
    /// Gives whether two files hold the same bytes, or the same lines in an encoding.
    SameFiles,
    /// Gives a file's `path`, `folder`, `name`, `kind`, `access`, `size`, `modified` or `md5`, or null if there is no file.
    FileProperty,
    /// Makes an empty file, or sets the time of one that is there.
    TouchFile,
    /// Sets a parameter from text. A value that does not fit its type is logged and ignored.
    LoadParameter,
    /// Sets a text parameter, declared or not, here and in so many of the calling jobs: all of them for -1.
    SetVariable,
    /// Empties a [`crate::Source::Store`].
    ClearStore,
    /// Makes a sequence go on from a value, or start anew when there is none.
    ResetSequence,
    /// Writes to the job's log, which is not its console output.
    Log,
    Sleep,
    /// Sets a job variable to whether a part has succeeded, and [`LATEST_RESULT`] and [`LATEST_ERRORS`] too.
    Conclude,
    /// Replaces, or adds to, the rows of a store with those of another, or with the one at a position from 1.
    CopyStore,
    /// Sets the variables of a Java properties file, as `SetVariable` does.
    LoadVariables,
    /// Gives the statements of a file of SQL, or its `whole` text as one.
    ReadStatements,
    /// Gives the number, or the `bytes`, of a file or of those in a folder that match. Fails if there is no such path.
    MeasureFiles,
    MakeFolder,
    /// A file that is there is one to `replace`, `append` to, `keep` or `fail` on.
    WriteFile,
    /// Removes a file, or those of a folder whose names match a regular expression.
    RemoveFiles,
    /// Gives whether a folder holds no file that matches. Fails if there is no folder.
    IsEmptyFolder,
    /// Copies or moves a file, or those of a folder that match. Gives their number.
    TransferFiles,
    Zip,
    Unzip,
    /// Gives as texts an HTTP response's body, status, milliseconds and headers. Lists hold names and values in turn.
    Request,
    Download,
    SendMail,
    /// Runs a shell script, and fails with it.
    RunScript,
    /// Gives as texts a program's output, errors and status.
    RunProgram,
}

impl ActionKind {
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            ActionKind::ListFiles => {
                &["folder", "masks", "exclude", "regex", "ignore_case", "recursive", "kinds", "order_by", "descending"]
            }
            ActionKind::FileExists => &["path"],
            ActionKind::DeleteFile => &["path", "kinds"],
            ActionKind::SameFiles => &["path", "other", "encoding"],
            ActionKind::FileProperty => &["path", "property"],
            ActionKind::TouchFile => &["path", "make_folders"],
            ActionKind::LoadParameter => &["name", "text"],
            ActionKind::SetVariable => &["name", "text", "callers"],
            ActionKind::ClearStore => &["name"],
            ActionKind::ResetSequence => &["name", "value"],
            ActionKind::Log => &["message"],
            ActionKind::Sleep => &["seconds"],
            ActionKind::Conclude => &["name", "succeeded", "errors"],
            ActionKind::CopyStore => &["name", "to", "row", "append"],
            ActionKind::LoadVariables => &["path", "callers", "expand"],
            ActionKind::ReadStatements => &["path", "whole", "expand"],
            ActionKind::MeasureFiles => &["path", "mask", "recursive", "bytes"],
            ActionKind::MakeFolder => &["path", "fail_if_exists"],
            ActionKind::WriteFile => &["path", "text", "encoding", "existing", "make_folders"],
            ActionKind::RemoveFiles => &["path", "mask", "recursive"],
            ActionKind::IsEmptyFolder => &["path", "mask", "recursive"],
            ActionKind::TransferFiles => &[
                "source",
                "target",
                "mask",
                "move",
                "to_file",
                "recursive",
                "empty_folders",
                "make_folders",
                "existing",
                "stamp",
                "stamp_before_extension",
            ],
            ActionKind::Zip => {
                &["source", "target", "mask", "exclude", "recursive", "make_folders", "existing", "move"]
            }
            ActionKind::Unzip => {
                &["source", "target", "archives", "mask", "exclude", "own_folder", "make_folders", "existing", "move"]
            }
            ActionKind::Request => &[
                "url",
                "method",
                "query",
                "headers",
                "body",
                "form",
                "body_file",
                "body_encoding",
                "encoding",
                "user",
                "password",
                "proxy",
                "timeout",
                "fail_unauthorized",
            ],
            ActionKind::Download => &["url", "path", "append", "headers", "user", "password", "proxy"],
            ActionKind::SendMail => &[
                "host",
                "port",
                "security",
                "user",
                "password",
                "sender",
                "sender_name",
                "to",
                "cc",
                "bcc",
                "reply_to",
                "subject",
                "text",
                "html",
                "attachment",
            ],
            ActionKind::RunScript => &["text", "path", "arguments", "folder"],
            ActionKind::RunProgram => &["command", "arguments", "joined_by", "strict"],
        }
    }
}

impl Stmt {
    pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
        Stmt::If { condition, then, otherwise: Vec::new() }
    }

    pub fn set_global(key: impl Into<Name>, value: Expr) -> Stmt {
        Stmt::SetGlobal { key: Expr::text(key), value }
    }

    pub fn print_line(text: Expr) -> Stmt {
        Stmt::Print { text, stream: Stream::Output, newline: true }
    }

    pub fn fail(origin: &Name, message: Expr) -> Stmt {
        Stmt::Fail(Failure { origin: origin.clone(), message, kind: FailureKind::Error })
    }

    /// An action whose arguments are its first parameters, in order.
    pub fn action(kind: ActionKind, arguments: impl IntoIterator<Item = Expr>, result: Option<&Col>) -> Stmt {
        let arguments = kind.parameters().iter().copied().zip(arguments).collect();
        Stmt::Action(Action { kind, arguments, result: result.cloned() })
    }

    /// The statements nested directly in this one, those of a flow's scripts included.
    pub fn blocks(&self) -> Vec<&[Stmt]> {
        match self {
            Stmt::If { then, otherwise, .. } => vec![then, otherwise],
            Stmt::While { body, step, .. } => vec![body, step],
            Stmt::ForEach { body, .. } | Stmt::Attempt { body, .. } => vec![body],
            Stmt::Flow(flow) => flow.ops.iter().filter_map(|op| Some(op.script()?.body.as_slice())).collect(),
            _ => Vec::new(),
        }
    }

    /// Visits all statements, outer ones first.
    pub fn walk<'a>(stmts: &'a [Stmt], visitor: &mut impl FnMut(&'a Stmt)) {
        for stmt in stmts {
            visitor(stmt);
            stmt.blocks().into_iter().for_each(|block| Stmt::walk(block, visitor));
        }
    }

    pub fn any(stmts: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
        let mut found = false;
        Stmt::walk(stmts, &mut |stmt| found |= test(stmt));
        found
    }

    /// Visits the expressions of this statement, but not those of nested statements.
    pub fn each_expr<'a>(&'a self, visitor: &mut impl FnMut(&'a Expr)) {
        match self {
            Stmt::Assign(_, expr)
            | Stmt::SetParameter(_, expr)
            | Stmt::Evaluate(expr)
            | Stmt::Return(expr)
            | Stmt::If { condition: expr, .. }
            | Stmt::While { condition: expr, .. }
            | Stmt::ForEach { list: expr, .. }
            | Stmt::Print { text: expr, .. } => visitor(expr),
            Stmt::SetGlobal { key, value } => [key, value].into_iter().for_each(visitor),
            Stmt::Fail(failure) => {
                visitor(&failure.message);
                if let FailureKind::Abort(code) | FailureKind::Halt(code) = &failure.kind {
                    visitor(code);
                }
            }
            Stmt::Flow(flow) => flow.ops.iter().flat_map(|op| op.exprs()).for_each(visitor),
            Stmt::Call(call) => call.arguments.iter().for_each(|(_, value)| visitor(value)),
            Stmt::Action(action) => action.arguments.iter().for_each(|(_, value)| visitor(value)),
            Stmt::Database(command) => {
                if let CommandKind::Execute { text, parameters, .. } = &command.kind {
                    [text].into_iter().chain(parameters).for_each(visitor);
                }
            }
            Stmt::Attempt { .. }
            | Stmt::Break
            | Stmt::Continue
            | Stmt::Run(_)
            | Stmt::Origin(_)
            | Stmt::Placeholder(_) => {}
        }
    }

    /// Visits every expression in the statements, at any depth.
    pub fn walk_exprs<'a>(stmts: &'a [Stmt], visitor: &mut impl FnMut(&'a Expr)) {
        Stmt::walk(stmts, &mut |stmt| stmt.each_expr(visitor));
    }

    /// The local that this statement gives a value.
    pub fn assigned(&self) -> Option<&Col> {
        match self {
            Stmt::Assign(local, _) | Stmt::ForEach { item: local, .. } => Some(local),
            Stmt::Call(Call { result, .. }) | Stmt::Action(Action { result, .. }) => result.as_ref(),
            _ => None,
        }
    }

    /// Whether this statement itself acts on anything but locals.
    pub fn has_effect(&self) -> bool {
        match self {
            Stmt::SetParameter(..)
            | Stmt::SetGlobal { .. }
            | Stmt::Print { .. }
            | Stmt::Run(_)
            | Stmt::Attempt { .. }
            | Stmt::Flow(_)
            | Stmt::Call(_)
            | Stmt::Action(_)
            | Stmt::Database(_)
            | Stmt::Placeholder(_) => true,
            Stmt::Fail(failure) => !matches!(failure.kind, FailureKind::Error),
            _ => false,
        }
    }
}
