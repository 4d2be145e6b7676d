//! `decant run` and `decant check`.

use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, bail};
use clap::Args;
use decant_databricks::ADDED_JOBS;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::engine::Engine;

#[derive(Args)]
pub struct Run {
    /// The converted project
    #[arg(value_name = "DIR")]
    project: PathBuf,
    /// The job's id, or its name if that is unique
    job: String,
    /// Sets a parameter, or a built-in such as pid
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    parameters: Vec<(String, String)>,
    /// The set of values that the parameters take, if not the job's default
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Binds a file or folder, as the job writes it, to a local one
    #[arg(long = "file", num_args = 2, value_names = ["AS_WRITTEN", "LOCAL"], allow_hyphen_values = true)]
    files: Vec<String>,
    /// Loads a local table before the run
    #[arg(long = "table", num_args = 2, value_names = ["NAME", "CSV"])]
    tables: Vec<String>,
    /// Writes out a table, or the rows of a component that ends a flow
    #[arg(long, num_args = 2, value_names = ["NAME", "CSV"])]
    rows: Vec<String>,
    /// Lets the job reach its real paths and outside databases, instead of those under DIR/.decant/work
    #[arg(long)]
    live: bool,
    /// Goes on with the job's last run from the task that failed, with the variables that it had
    #[arg(long)]
    resume: bool,
}

#[derive(Args)]
pub struct Check {
    /// The converted project
    #[arg(value_name = "DIR")]
    project: PathBuf,
    /// Ids or unique names. Without any, all jobs
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    #[arg(long)]
    json: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("there is no `=`")
}

/// The part of `report.json` that says where each job is.
#[derive(Deserialize)]
struct Index {
    package: String,
    jobs: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    id: String,
    name: String,
    module: String,
}

impl Index {
    fn of(project: &Path) -> Result<Index> {
        let path = project.join("report/report.json");
        let bytes = std::fs::read(&path)
            .with_context(|| format!("{} is not a project that `decant convert` wrote", project.display()))?;
        serde_json::from_slice(&bytes).with_context(|| path.display().to_string())
    }

    fn find(&self, wanted: &str) -> Result<&Entry> {
        let named: Vec<&Entry> = self.jobs.iter().filter(|job| job.name == wanted).collect();
        match (self.jobs.iter().find(|job| job.id == wanted), named.as_slice()) {
            (Some(job), _) | (None, &[job]) => Ok(job),
            (None, []) => bail!("there is no job {wanted}; report/report.json lists them"),
            (None, _) => bail!(
                "several jobs are called {wanted}. Give one of their ids: {}",
                named.iter().map(|job| job.id.as_str()).collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

/// Names, each with a path that no longer depends on the current folder.
fn bindings(pairs: &[String]) -> Result<Vec<(&str, PathBuf)>> {
    pairs.chunks(2).map(|pair| Ok((pair[0].as_str(), absolute(&pair[1])?))).collect()
}

pub fn run(run: Run) -> Result<bool> {
    let (index, project) = (Index::of(&run.project)?, absolute(&run.project)?);
    let is_added = ADDED_JOBS.contains(&run.job.as_str()) && index.find(&run.job).is_err();
    let module = if is_added { &run.job } else { &index.find(&run.job)?.module };
    if is_added && !project.join(format!("notebooks/{module}.py")).exists() {
        bail!("the project has no {module}, as none of its databases has moved");
    }
    let request = json!({
        "command": "run",
        "project": project,
        "package": index.package,
        "module": module,
        "work": project.join(".decant/work"),
        "environment": run.environment,
        "parameters": run.parameters,
        "files": bindings(&run.files)?,
        "tables": bindings(&run.tables)?,
        "rows": bindings(&run.rows)?,
        "live": run.live,
        "resume": run.resume,
    });
    Engine::obtain()?.request(&request)
}

pub fn check(check: Check) -> Result<bool> {
    let index = Index::of(&check.project)?;
    let jobs: Vec<&Entry> = if check.jobs.is_empty() {
        index.jobs.iter().collect()
    } else {
        check.jobs.iter().map(|job| index.find(job)).collect::<Result<_>>()?
    };
    let work = tempfile::Builder::new().prefix("decant-check-").tempdir()?;
    let request = json!({
        "command": "check",
        "project": absolute(&check.project)?,
        "package": index.package,
        "jobs": jobs,
        "work": work.path(),
        "json": check.json,
    });
    Engine::obtain()?.request(&request)
}
