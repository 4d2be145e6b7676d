//! The jobs that decant adds to a project: the preflight, and the copy of the present rows.

use std::collections::BTreeSet;

use decant_ir::{Job, JobHeader};

use super::Project;
use crate::python::{self, Py};
use crate::{OutputFile, Placement};

/// Their modules, which are also their names.
pub const ADDED_JOBS: [&str; 2] = ["preflight", "copy_tables"];

impl Project {
    /// The secrets that only the copy needs.
    pub fn copy_secrets(&self) -> impl Iterator<Item = String> {
        let moved = self.databases.all.iter().filter(|database| database.placement == Placement::Lakehouse);
        moved
            .filter(|database| database.dialect != decant_ir::Dialect::Sqlite)
            .map(|database| format!("{}.password", database.key))
    }

    /// `ready` are the ids of the jobs that can start, and `secrets` those that they read.
    pub fn added_jobs(&self, ready: &[&str], secrets: &BTreeSet<String>) -> Result<Vec<OutputFile>, String> {
        let modules = Py::list(ready.iter().map(|id| Py::text(self.module_of(id))));
        let secrets = Py::list(secrets.iter().map(|name| Py::text(name)));
        let [preflight, copy] = ADDED_JOBS;
        let about = "Tries every secret, connection and input file, and changes nothing.";
        let mut files = self.added_job(preflight, about, "", &format!("{modules}, {secrets}"))?;
        if self.databases.all.iter().any(|database| database.placement == Placement::Lakehouse) {
            let about = "Copies the present rows of the databases that have moved to the lakehouse.";
            files.extend(self.added_job(copy, about, "from .. import databases\n", "databases.ALL")?);
        }
        Ok(files)
    }

    fn added_job(&self, name: &str, about: &str, imports: &str, arguments: &str) -> Result<Vec<OutputFile>, String> {
        let module = format!(
            "\"\"\"{about}\"\"\"\n\n{imports}from ..runtime import Definition, Job, Parameters, {name}\n\
             def run(job: Job[Parameters]) -> None:\n    {name}(job, {arguments})\n\
             JOB = Definition(name=\"{name}\", context=Parameters, run=run, tasks=[])\n"
        );
        let job = Job::new(JobHeader { id: name.into(), name: name.into(), tool: "", file: "".into() });
        let definition = self.settings.workflows.definition(&job, None, name, &self.settings.time_zone);
        Ok(vec![
            OutputFile::new(self.source(&format!("jobs/{name}.py")), python::formatted(&module)?),
            OutputFile::new(format!("notebooks/{name}.py"), self.notebook(&job, name, false)?),
            OutputFile::new(format!("resources/{name}.job.yml"), definition),
        ])
    }
}
