//! The report of a conversion: `report.json`, and the summary for the terminal.

mod summary;

use std::collections::{BTreeMap, BTreeSet};

use decant_ir::{Gap, Job, Name, Node, Review, Status, Variable};
use serde::Serialize;

pub const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    /// The Python package that holds the jobs.
    package: String,
    pub jobs: Vec<JobReport>,
    connections: Vec<ConnectionReport>,
    /// The names of the secrets that the jobs refer to.
    pub secrets: BTreeSet<String>,
    /// The files that could not be read.
    pub unreadable: Vec<Unreadable>,
}

/// One database, however many components connect to it.
#[derive(Serialize)]
pub struct ConnectionReport {
    pub name: String,
    pub dialect: decant_ir::Dialect,
    /// Its product, host and name.
    pub source: String,
    pub written: bool,
    pub placement: &'static str,
    /// What keeps it outside.
    pub pins: Vec<String>,
    /// The components, each after its job, whose connections were taken for this database.
    pub merged: Vec<String>,
    /// Moved tables whose keys and defaults are unknown.
    pub tables_without_ddl: Vec<String>,
}

#[derive(Serialize)]
pub struct Unreadable {
    pub file: String,
    pub line: Option<u32>,
    pub cause: String,
}

#[derive(Serialize)]
pub struct JobReport {
    id: String,
    name: String,
    tool: &'static str,
    file: String,
    /// The job's module in the package.
    module: String,
    functional: bool,
    /// The ids of the jobs that it calls.
    calls: BTreeSet<String>,
    components: Vec<ComponentReport>,
    #[serde(skip)]
    secrets: BTreeSet<String>,
    #[serde(skip)]
    callers: Vec<(Name, Name)>,
}

#[derive(Serialize)]
struct ComponentReport {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    enabled: bool,
    status: Status,
    review: Vec<Review>,
    /// Why it is a placeholder.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Review>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patterns: Vec<Review>,
    source: Place,
    target: Place,
}

#[derive(Serialize)]
struct Place {
    file: String,
    line: u32,
}

impl ComponentReport {
    fn blocks(&self) -> bool {
        self.enabled && self.status >= Status::Manual
    }
}

impl JobReport {
    /// `target` is the file that the job was written to, and `lines` where its components start in it.
    pub fn new(job: &Job, module: &str, target: &str, lines: &BTreeMap<Name, u32>) -> JobReport {
        let header = &job.header;
        let component = |component: &decant_ir::Component| ComponentReport {
            name: component.name.to_string(),
            kind: component.kind.to_string(),
            enabled: component.enabled,
            status: component.status,
            review: component.review.clone(),
            patterns: component.patterns.clone(),
            reason: component.gap.clone().map(|Gap { code, message }| Review { code, message }),
            source: Place { file: header.file.to_string(), line: component.line },
            target: Place { file: target.to_owned(), line: lines.get(&component.name).copied().unwrap_or(1) },
        };
        let mut secrets = BTreeSet::new();
        let mut note = |expr: &decant_ir::Expr| {
            expr.visit(&mut |part| {
                if let Node::Variable(Variable::Secret(name)) = part.node() {
                    secrets.insert(name.to_string());
                }
            });
        };
        job.environments.iter().flat_map(|environment| &environment.values).for_each(&mut note);
        job.connections.iter().flat_map(decant_ir::Connection::exprs).for_each(&mut note);
        job.walk(&mut |stmt| stmt.each_expr(&mut note));
        let callers = job.calls();
        JobReport {
            id: header.id.to_string(),
            name: header.name.to_string(),
            tool: header.tool,
            file: header.file.to_string(),
            module: module.to_owned(),
            functional: false,
            calls: callers.iter().map(|(_, called)| called.to_string()).collect(),
            components: job.components.iter().map(component).collect(),
            secrets,
            callers,
        }
    }
}

impl Report {
    pub fn new(
        package: String,
        mut jobs: Vec<JobReport>,
        connections: Vec<ConnectionReport>,
        unreadable: Vec<Unreadable>,
    ) -> Report {
        jobs.sort_by(|left, right| left.id.cmp(&right.id));
        let known: BTreeSet<String> = jobs.iter().map(|job| job.id.clone()).collect();
        for job in &mut jobs {
            for (caller, called) in job.callers.iter().filter(|(_, called)| !known.contains(&**called)) {
                if let Some(component) = job.components.iter_mut().find(|component| component.name == **caller) {
                    component.status = component.status.max(Status::Manual);
                    component.reason = Some(Review {
                        code: "missing-job",
                        message: format!("It calls `{called}`, whose file could not be read."),
                    });
                }
            }
            job.functional = !job.components.iter().any(ComponentReport::blocks);
        }
        // A job is no better than those that it calls.
        let mut broken: Vec<String> = jobs.iter().filter(|job| !job.functional).map(|job| job.id.clone()).collect();
        let mut callers: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        jobs.iter().enumerate().for_each(|(index, job)| {
            job.calls.iter().for_each(|called| callers.entry(called.clone()).or_default().push(index))
        });
        while let Some(id) = broken.pop() {
            for index in callers.remove(&id).unwrap_or_default() {
                jobs[index].functional = false;
                broken.push(jobs[index].id.clone());
            }
        }
        let secrets = jobs.iter_mut().flat_map(|job| std::mem::take(&mut job.secrets)).collect();
        Report { format: FORMAT, package, jobs, connections, secrets, unreadable }
    }

    pub fn functional_jobs(&self) -> Vec<&str> {
        self.jobs.iter().filter(|job| job.functional).map(|job| job.id.as_str()).collect()
    }

    pub fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(self).map(|text| text + "\n")
    }
}
