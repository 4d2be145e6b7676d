//! The project as a whole: what its modules are called, and the files that belong to no one job.

mod bundle;
mod preparation;
pub(crate) mod stages;
mod workflow;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use decant_ir::{Job, JobHeader, Module, Name};

pub use self::preparation::ADDED_JOBS;
use self::stages::Stages;
pub use self::workflow::Workflows;
use crate::fields::documents;
use crate::library::Library;
use crate::python::{self, Lines, Namer, Py};
use crate::{Databases, OutputFile, WrittenJob, job};

/// The runtime's files, each with its path from the runtime's folder.
const RUNTIME: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

pub struct Settings {
    /// The name of the bundle and of the Python package.
    pub package: String,
    pub time_zone: String,
    pub broadcast_lookups: bool,
    pub schema_evolution: bool,
    pub workflows: Workflows,
}

pub struct Project {
    settings: Settings,
    modules: Vec<Arc<Module>>,
    pub(crate) library: Library,
    pub databases: Databases,
    /// The module of each job, by its id.
    jobs: BTreeMap<Name, String>,
}

impl Project {
    /// `jobs` are all that will be written.
    pub fn new(settings: Settings, jobs: &[JobHeader], modules: Vec<Arc<Module>>, databases: Databases) -> Project {
        let mut uses: BTreeMap<String, usize> = BTreeMap::new();
        jobs.iter().for_each(|job| *uses.entry(Namer::spelling(&job.name)).or_default() += 1);
        let mut sorted: Vec<&JobHeader> = jobs.iter().collect();
        sorted.sort_by_key(|job| &job.id);
        // Jobs that share a name all go by their ids, so that none changes its module when another is edited.
        let mut names = Namer::default();
        ADDED_JOBS.iter().for_each(|name| _ = names.take(name));
        let module = |job: &JobHeader| {
            (
                job.id.clone(),
                names.fresh(if uses[&Namer::spelling(&job.name)] == 1 { &job.name } else { tail(&job.id) }),
            )
        };
        Project {
            jobs: sorted.into_iter().map(module).collect(),
            library: Library::new(&modules),
            modules,
            settings,
            databases,
        }
    }

    /// The name of a package, made valid.
    pub fn package_name(wanted: &str) -> String {
        Namer::spelling(wanted)
    }

    /// The Python packages that read and write the files of these jobs.
    pub fn packages(jobs: &[Job]) -> BTreeSet<&'static str> {
        jobs.iter().flat_map(Job::flows).flat_map(|flow| &flow.ops).flat_map(documents::packages).copied().collect()
    }

    pub fn module_of(&self, job: &str) -> &str {
        self.jobs.get(job).map_or("missing", String::as_str)
    }

    fn source(&self, path: &str) -> String {
        format!("src/{}/{path}", self.settings.package)
    }

    /// Fails only through a fault of decant.
    pub fn job(&self, job: &Job) -> Result<WrittenJob, String> {
        let module = self.module_of(&job.header.id);
        let stages = Stages::of(job);
        let mut written = job::write(self, job, stages.as_ref(), self.source(&format!("jobs/{module}.py")))?;
        written
            .files
            .push(OutputFile::new(format!("notebooks/{module}.py"), self.notebook(job, module, stages.is_some())?));
        let definition = self.settings.workflows.definition(job, stages.as_ref(), module, &self.settings.time_zone);
        written.files.push(OutputFile::new(format!("resources/{module}.job.yml"), definition));
        Ok(written)
    }

    fn notebook(&self, job: &Job, module: &str, has_stages: bool) -> Result<String, String> {
        let (runs, own_widgets) = if has_stages { ("WORKFLOW", &["run.task", "run.id"][..]) } else { ("JOB", &[][..]) };
        let package = &self.settings.package;
        let mut code = Lines::default();
        code.line("from databricks.sdk.runtime import dbutils, spark\n");
        code.line(format_args!(
            "from {package}.jobs.{module} import {runs}\nfrom {package}.runtime import run_in_notebook\n"
        ));
        code.comment("COMMAND ----------\n");
        code.blank();
        code.comment("A widget that is left blank keeps the value that the environment gives it.");
        for name in bundle::RUN_PARAMETERS
            .iter()
            .map(|(name, _)| *name)
            .chain(own_widgets.iter().copied())
            .chain(job.parameters.iter().map(|parameter| &*parameter.name))
        {
            code.line(Py::call("dbutils.widgets.text", [Py::text(name), Py::text("")]));
        }
        code.blank();
        code.comment("COMMAND ----------");
        code.blank();
        code.line(format_args!("run_in_notebook({runs}, spark, dbutils)"));
        python::formatted(&format!("# Databricks notebook source\n{}", code.text))
    }

    /// The files that belong to no one job. `packages` are those that the jobs' files need.
    pub fn library_files(&self, packages: &BTreeSet<&str>) -> Result<Vec<OutputFile>, String> {
        let Settings { package, time_zone, broadcast_lookups, schema_evolution, .. } = &self.settings;
        let filled = |template: &str| template.replace("PACKAGE", package);
        let mut needed: Vec<String> = self.databases.drivers().iter().map(|name| format!("{name:?}")).collect();
        needed.extend(packages.iter().map(|name| format!("{name:?}")));
        let mut files = vec![
            OutputFile::new(
                "pyproject.toml",
                filled(include_str!("../templates/pyproject.toml")).replace("\"DRIVERS\"", &needed.join(", ")),
            ),
            OutputFile::new("README.md", filled(include_str!("../templates/README.md"))),
            OutputFile::new(".gitignore", include_str!("../templates/gitignore")),
            OutputFile::new("tests/test_jobs.py", filled(include_str!("../templates/test_jobs.py.txt"))),
            OutputFile::new(
                self.source("__init__.py"),
                "\"\"\"Converted jobs, the functions that they share, and their runtime.\"\"\"\n",
            ),
            OutputFile::new(self.source("jobs/__init__.py"), "\"\"\"A module for each job.\"\"\"\n"),
            OutputFile::new(self.source("library/__init__.py"), "\"\"\"The functions that the jobs call.\"\"\"\n"),
        ];
        for (path, text) in RUNTIME {
            let text = if *path == "settings.py" {
                let set = |text: String, (name, on)| {
                    text.replace(&format!("{name} = False"), &format!("{name} = {}", Py::bool(on)))
                };
                let switches = [("BROADCAST_LOOKUPS", *broadcast_lookups), ("SCHEMA_EVOLUTION", *schema_evolution)];
                switches.into_iter().fold(text.replace("\"UTC\"", &Py::text(time_zone).to_string()), set)
            } else {
                (*text).to_owned()
            };
            files.push(OutputFile::new(self.source(&format!("runtime/{path}")), text));
        }
        if !self.databases.all.is_empty() {
            files.push(OutputFile::new(self.source("databases.py"), self.databases.module()?));
        }
        for module in &self.modules {
            let (name, text) = self.library.write(module)?;
            files.push(OutputFile::new(self.source(&format!("library/{name}.py")), text));
        }
        Ok(files)
    }

    /// `environments` are those of all jobs.
    pub fn bundle(&self, environments: &BTreeSet<Name>) -> OutputFile {
        OutputFile::new("databricks.yml", bundle::root(&self.settings.package, environments))
    }
}

/// The end of an id, which is what tells it from others, short enough for a name.
fn tail(id: &str) -> &str {
    let starts = [0].into_iter().chain(id.match_indices('/').map(|(slash, _)| slash + 1));
    starts.map(|start| &id[start..]).find(|rest| rest.len() <= 60).unwrap_or(id)
}
