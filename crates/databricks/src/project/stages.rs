//! Cuts a job that calls other jobs into stages, each of which is a task of its Workflow.
//!
//! The stages keep the job's own order, one after the other. Each call has a stage to itself, and what lies between
//! calls shares one. Loops and failure handlers run inside the stage that they belong to.

use decant_ir::{ActionKind, Expr, Job, Link, OpKind, Stmt, TaskId};

use crate::python::Namer;

/// Past this, tasks cost more to start and to read than they give. It is far below the limit of 1,000 a Workflow.
const MOST_STAGES: usize = 200;
/// Conditions within conditions, past which the same holds.
const MOST_LEVELS: usize = 8;

pub enum Step<'a> {
    /// A task without its links.
    Task(TaskId),
    /// A link that leads to no call, with all that follows it.
    Link(&'a Link),
}

#[derive(Default)]
pub struct Stage<'a> {
    /// The key of its task. Empty for a stage that does nothing, and so has no task.
    pub key: String,
    pub steps: Vec<Step<'a>>,
    /// Whether running it again does no harm.
    pub repeatable: bool,
    pub branch: Option<Branch<'a>>,
    calls: bool,
}

/// A condition that a stage ends by evaluating, and the stages that run if it holds.
pub struct Branch<'a> {
    pub key: String,
    pub condition: &'a Expr,
    pub stages: Vec<Stage<'a>>,
}

/// For each of the job's starts, the stages that run as long as none fails.
pub struct Stages<'a>(pub Vec<Vec<Stage<'a>>>);

/// The key of the task that fails a run in which any task has failed.
pub const FAILED: &str = "keep_failure";

impl<'a> Stages<'a> {
    /// `None` where the job is one task.
    pub fn of(job: &'a Job) -> Option<Stages<'a>> {
        let mut shares = job.connections.iter().filter_map(|one| one.session.as_ref()).any(|one| !one.auto_commit);
        job.walk(&mut |stmt| shares |= holds_state(stmt));
        if shares || job.calls().is_empty() {
            return None;
        }
        let mut cutter = Cutter { job, visits: 0, level: 0, keys: Namer::default(), count: 0 };
        cutter.keys.take(FAILED);
        let mut chains = Vec::new();
        for start in &job.starts {
            let mut chain = Vec::new();
            cutter.add(*start, &mut chain)?;
            cutter.name(&mut chain);
            chains.push(chain);
        }
        (cutter.count > 1).then_some(Stages(chains))
    }
}

/// Whether a statement leaves something for later ones that cannot pass from one Workflow task to the next.
/// Parameters, variables and sequences can. Stores cannot, nor can the transactions of its connections.
fn holds_state(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Flow(flow) => flow.ops.iter().any(|op| matches!(op.kind, OpKind::Store { .. })),
        Stmt::Action(action) => matches!(action.kind, ActionKind::ClearStore | ActionKind::CopyStore),
        Stmt::Assign(..) | Stmt::SetParameter(..) | Stmt::SetGlobal { .. } | Stmt::Evaluate(_) => false,
        Stmt::If { .. } | Stmt::While { .. } | Stmt::ForEach { .. } | Stmt::Break | Stmt::Continue => false,
        Stmt::Return(_) | Stmt::Print { .. } | Stmt::Fail(_) | Stmt::Run(_) => false,
        Stmt::Call(call) => call.sharing.as_ref().is_some_and(|sharing| sharing.fills_stores),
        Stmt::Attempt { .. } | Stmt::Database(_) | Stmt::Origin(_) | Stmt::Placeholder(_) => false,
    }
}

/// Whether a statement may change something that a second attempt would find changed.
fn leaves_traces(stmt: &Stmt) -> bool {
    use ActionKind::*;
    let only_reads = |kind: &OpKind| {
        use OpKind::*;
        matches!(kind, Read(_))
            || matches!(kind, Values { .. } | Map(_) | Lookup(_) | Sort(_) | Aggregate(_) | Deduplicate { .. })
            || matches!(kind, Log(_) | Each(_) | Store { .. } | Count { .. } | End)
    };
    match stmt {
        Stmt::Flow(flow) => !flow.ops.iter().all(|op| only_reads(&op.kind)),
        Stmt::Action(action) => {
            !matches!(action.kind, ListFiles | FileExists | SameFiles | FileProperty | IsEmptyFolder | Log | Sleep)
                && !matches!(action.kind, LoadParameter | SetVariable | LoadVariables | Conclude)
        }
        Stmt::SetParameter(..) | Stmt::SetGlobal { .. } | Stmt::Print { .. } | Stmt::Run(_) | Stmt::Attempt { .. } => {
            false
        }
        _ => stmt.has_effect(),
    }
}

/// Whether a whole job can run again without harm.
pub fn is_repeatable(job: &Job) -> bool {
    let mut traces = false;
    job.walk(&mut |stmt| traces |= leaves_traces(stmt));
    !traces
}

struct Cutter<'a> {
    job: &'a Job,
    visits: usize,
    level: usize,
    keys: Namer,
    count: usize,
}

impl<'a> Cutter<'a> {
    fn add(&mut self, id: TaskId, stages: &mut Vec<Stage<'a>>) -> Option<()> {
        // This also ends a cycle of links.
        self.visits += 1;
        if self.visits > MOST_STAGES || self.level > MOST_LEVELS {
            return None;
        }
        let task = self.job.task(id);
        let calls = self.reaches(&Step::Task(id), is_call);
        let stage = self.open(stages, |last| !last.calls && (!calls || self.is_idle(last)));
        stage.steps.push(Step::Task(id));
        stage.calls = calls;
        for link in &task.links {
            if !self.reaches(&Step::Link(link), is_call) {
                self.open(stages, |last| !last.calls).steps.push(Step::Link(link));
            } else if link.condition.as_bool() == Some(true) {
                self.add(link.to, stages)?;
            } else {
                let mut branch = Branch { key: String::new(), condition: &link.condition, stages: Vec::new() };
                self.level += 1;
                self.add(link.to, &mut branch.stages)?;
                self.level -= 1;
                self.open(stages, |_| true).branch = Some(branch);
            }
        }
        Some(())
    }

    /// The last stage if more may join it, or else a new one.
    fn open<'s>(&self, stages: &'s mut Vec<Stage<'a>>, may_join: impl Fn(&Stage<'a>) -> bool) -> &'s mut Stage<'a> {
        if !stages.last().is_some_and(|last| last.branch.is_none() && may_join(last)) {
            stages.push(Stage::default());
        }
        let last = stages.len() - 1;
        &mut stages[last]
    }

    fn is_idle(&self, stage: &Stage<'a>) -> bool {
        let is_empty = |step: &Step<'a>| matches!(step, Step::Task(id) if self.job.task(*id).body.is_empty());
        stage.branch.is_none() && stage.steps.iter().all(is_empty)
    }

    fn name(&mut self, stages: &mut [Stage<'a>]) {
        for stage in stages {
            if self.is_idle(stage) {
                continue;
            }
            let mut tasks = stage.steps.iter().map(|step| self.job.task(step.first_task()));
            let title = tasks.find(|task| !task.body.is_empty()).map_or("decide", |task| &task.name);
            stage.key = self.keys.fresh(title);
            stage.repeatable =
                self.job.handlers.is_empty() && !stage.steps.iter().any(|step| self.reaches(step, leaves_traces));
            self.count += 1;
            if let Some(branch) = &mut stage.branch {
                self.name(&mut branch.stages);
                branch.key = self.keys.fresh(&format!("if {}", branch.stages.first().map_or("", |first| &first.key)));
            }
        }
    }

    /// Whether the step can run a statement that passes the test.
    fn reaches(&self, step: &Step<'a>, test: fn(&Stmt) -> bool) -> bool {
        let (mut tasks, mut found) = (vec![step.first_task()], false);
        let mut index = 0;
        while let Some(task) = tasks.get(index).map(|id| self.job.task(*id)) {
            let follows = index > 0 || matches!(step, Step::Link(_));
            let mut next: Vec<TaskId> = task.links.iter().filter(|_| follows).map(|link| link.to).collect();
            Stmt::walk(&task.body, &mut |stmt| match stmt {
                Stmt::Run(other) => next.push(*other),
                _ => found |= test(stmt),
            });
            next.retain(|id| !tasks.contains(id));
            tasks.extend(next);
            index += 1;
        }
        found
    }
}

impl Step<'_> {
    fn first_task(&self) -> TaskId {
        match self {
            Step::Task(id) => *id,
            Step::Link(link) => link.to,
        }
    }
}

fn is_call(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Call(_))
}
