//! `decant convert`.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use decant_databricks::{OutputFile, Project, Settings, WrittenJob};
use decant_ir::{Gap, Job, JobHeader, Name, Status, passes, verify};
use decant_report::{JobReport, Report, Unreadable};
use decant_source::{Found, JobReader, Problem, SourceFile};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::config::{self, Config};
use crate::exports;
use crate::output::Output;

/// Long expressions and long chains of subjobs are walked recursively.
const STACK: usize = 256 << 20;

const READERS: [fn(&[SourceFile]) -> Found<'_>; 3] = [decant_talend::find, decant_informatica::find, decant_ssis::find];

/// Gives whether every file was read and some job was found.
pub fn convert(exports: &[PathBuf], out: &Path, config: Option<&Path>, print_ir: bool) -> Result<bool> {
    let config = Config::load(config, out)?;
    // A panic is reported with its job. Its message could quote the export, so it is not printed.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("internal error at {}", panic.location().map(ToString::to_string).unwrap_or_default())
    }));
    rayon::ThreadPoolBuilder::new().stack_size(STACK).build()?.install(|| convert_all(exports, out, config, print_ir))
}

fn convert_all(exports: &[PathBuf], out: &Path, config: Config, print_ir: bool) -> Result<bool> {
    let (files, mut problems) = exports::list(exports, out);
    let (mut jobs, mut modules) = (Vec::new(), Vec::new());
    for found in READERS.map(|find| find(&files)) {
        jobs.extend(found.jobs);
        modules.extend(found.modules);
        problems.extend(found.problems);
    }
    // A file that was named is meant to hold a job.
    for file in
        files.iter().filter(|file| exports[file.export].is_file() && exports[file.export].ends_with(&*file.path))
    {
        if !jobs.iter().any(|(job, _)| job.file == file.path)
            && !problems.iter().any(|problem| problem.file == file.path)
            && !file.has_extension("properties")
        {
            problems.push(Problem::new(&file.path, "not a job of a tool that decant reads"));
        }
    }
    if jobs.is_empty() {
        problems.iter().for_each(|problem| eprintln!("error: {problem}"));
        return Err(anyhow!(
            "no job was found in {}",
            exports.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
        ));
    }

    let package = Project::package_name(&config.package);
    let headers: Vec<JobHeader> = jobs.iter().map(|(header, _)| header.clone()).collect();
    config.workflows.check(&headers).map_err(|problem| anyhow!("{}: {problem}", config::FILE))?;
    let project = Project::new(
        Settings { package: package.clone(), time_zone: config.time_zone, workflows: config.workflows },
        &headers,
        modules,
    );
    let output = Output::open(out)?;
    let progress = ProgressBar::new(jobs.len() as u64)
        .with_style(ProgressStyle::with_template("converting {wide_bar} {pos}/{len} jobs")?);
    let convert_one = |(header, read): &(JobHeader, JobReader<'_>)| {
        let converted = convert_job(&project, header, read, &output, print_ir);
        progress.inc(1);
        converted
    };
    let (shared, converted) =
        rayon::join(|| project.library_files(), || jobs.par_iter().map(convert_one).collect::<Result<Vec<_>>>());
    progress.finish_and_clear();

    let (mut reports, mut environments) = (Vec::new(), BTreeSet::new());
    for outcome in converted? {
        match outcome {
            Ok((report, names)) => {
                reports.push(report);
                environments.extend(names);
            }
            Err(problem) => problems.push(problem),
        }
    }
    problems.sort();
    let unreadable = problems.iter().map(|problem| Unreadable {
        file: problem.file.to_string(),
        line: problem.line,
        cause: problem.message.clone(),
    });
    let report = Report::new(package, reports, unreadable.collect());
    let last =
        [project.bundle(&environments), OutputFile { path: "report/report.json".to_owned(), text: report.json()? }];
    shared.map_err(|fault| anyhow!(fault))?.iter().chain(&last).try_for_each(|file| output.write(file))?;
    output.offer(config::FILE, config::TEMPLATE)?;
    // A job whose file is unreadable today keeps what it was last converted to.
    let kept = output.close(problems.is_empty())?;

    println!("{report}");
    kept.iter().for_each(|note| println!("{note}"));
    println!(
        "The project is in {0}, and the details are in {0}/report/report.json.\nNext: decant check {0}",
        out.display()
    );
    problems.iter().for_each(|problem| eprintln!("error: {problem}"));
    Ok(problems.is_empty())
}

type Converted = std::result::Result<(JobReport, Vec<Name>), Problem>;

/// The outer error is one of writing files, which ends the run. The inner one costs only this job.
fn convert_job(
    project: &Project,
    header: &JobHeader,
    read: &JobReader<'_>,
    output: &Output,
    print_ir: bool,
) -> Result<Converted> {
    let crashed = || Problem::new(&header.file, "decant failed on this job, through a fault of its own");
    let mut job = match catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(crashed())) {
        Ok(job) => job,
        Err(problem) => return Ok(Err(problem)),
    };
    let module = project.module_of(&header.id);
    if print_ir {
        output.write(&OutputFile { path: format!("report/ir/{module}.txt"), text: job.to_string() })?;
    }
    let written = catch_unwind(AssertUnwindSafe(|| write_job(project, &mut job)))
        .unwrap_or_else(|_| Err((None, "it crashed".to_owned())));
    let written = written.or_else(|(component, fault)| {
        give_up(&mut job, component.as_ref(), &fault);
        project.job(&job)
    });
    let Ok(written) = written else { return Ok(Err(crashed())) };
    written.files.iter().try_for_each(|file| output.write(file))?;
    for (name, review) in written.flags {
        job.component_mut(&name).into_iter().for_each(|component| component.flag(review.code, review.message.clone()));
    }
    let environments = job.environments.iter().map(|environment| environment.name.clone()).collect();
    Ok(Ok((JobReport::new(&job, module, &written.files[0].path, &written.lines), environments)))
}

fn write_job(project: &Project, job: &mut Job) -> std::result::Result<WrittenJob, (Option<Name>, String)> {
    verify::job(job).map_err(|violation| (Some(violation.component), violation.message))?;
    passes::hazards::review(job);
    project.job(job).map_err(|fault| (None, fault))
}

/// Leaves a job that does nothing but refuse to start. Without a component to blame, all take the blame.
fn give_up(job: &mut Job, blamed: Option<&Name>, fault: &str) {
    let blamed = blamed.filter(|name| job.component(name).is_some_and(|component| component.enabled)).cloned();
    let gap = Gap::new("converter-failed", format!("decant failed here, through a fault of its own: {fault}."));
    let affected = job
        .components
        .iter_mut()
        .filter(|component| blamed.as_ref().map_or(component.enabled, |name| *name == component.name));
    affected.for_each(|component| component.refuse(Status::Unsupported, gap.clone()));
    (job.tasks, job.starts, job.handlers) = Default::default();
}
