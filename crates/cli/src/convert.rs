//! `decant convert`.

use std::collections::BTreeSet;
use std::io::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use decant_databricks::{Database, Databases, OutputFile, Project, Settings, WrittenJob};
use decant_ir::{Gap, Job, JobHeader, Name, Status, passes, verify};
use decant_report::{ConnectionReport, JobReport, Report, Unreadable};
use decant_source::{Found, JobReader, Problem, SourceFile};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::config::{self, Config};
use crate::exports;
use crate::output::Output;

/// Long expressions and long chains of subjobs are walked recursively.
const STACK: usize = 256 << 20;

fn find<'a>(files: &'a [SourceFile], config: &Config) -> [Found<'a>; 4] {
    let pentaho = decant_pentaho::find(files, config.pentaho_version);
    [decant_talend::find(files), pentaho, decant_informatica::find(files), decant_ssis::find(files)]
}

/// Gives whether every file was read and some job was found.
pub fn convert(exports: &[PathBuf], out: &Path, config: Option<&Path>, print_ir: bool) -> Result<bool> {
    let (is_own, config) = (config.is_none(), Config::load(config, out)?);
    // A panic is reported with its job. Its message could quote the export, so it is not printed.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("internal error at {}", panic.location().map(ToString::to_string).unwrap_or_default())
    }));
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK)
        .build()?
        .install(|| convert_all(exports, out, (config, is_own), print_ir))
}

/// The flag beside the settings says that they are the project's own, in which decant may record its databases.
fn convert_all(exports: &[PathBuf], out: &Path, (config, is_own): (Config, bool), print_ir: bool) -> Result<bool> {
    let (files, mut problems) = exports::list(exports, out);
    let (mut jobs, mut modules) = (Vec::new(), Vec::new());
    for found in find(&files, &config) {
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
            && !["properties", "sql"].iter().any(|extension| file.has_extension(extension))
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
    let progress = ProgressBar::new(2 * jobs.len() as u64)
        .with_style(ProgressStyle::with_template("converting {wide_bar} {percent}%")?);
    let read_one = |(header, read): &(JobHeader, JobReader<'_>)| {
        progress.inc(1);
        let with_uses = || read().map(|job| (decant_databricks::database_uses(&job), job));
        catch_unwind(AssertUnwindSafe(with_uses)).unwrap_or_else(|_| Err(crashed(header)))
    };
    let read: Vec<_> = jobs.par_iter().map(read_one).collect();
    let read = read.into_iter().filter_map(|job| job.map_err(|problem| problems.push(problem)).ok());
    let (uses, mut jobs): (Vec<_>, Vec<Job>) = read.unzip();
    let ddl = declared_tables(&files, &mut problems);
    let databases = Databases::place(jobs.iter_mut().zip(uses).collect(), &config.databases, &ddl)
        .map_err(|fault| anyhow!("{}: {fault}", config::FILE))?;

    let settings = Settings {
        package: package.clone(),
        time_zone: config.time_zone,
        broadcast_lookups: config.broadcast_lookups,
        schema_evolution: config.schema_evolution,
        workflows: config.workflows,
    };
    let (project, output) = (Project::new(settings, &headers, modules, databases), Output::open(out)?);
    let convert_one = |job: Job| {
        progress.inc(1);
        convert_job(&project, job, &output, print_ir)
    };
    let packages = Project::packages(&jobs);
    let (shared, converted) = rayon::join(
        || project.library_files(&packages),
        || jobs.into_par_iter().map(convert_one).collect::<Result<Vec<_>>>(),
    );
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
    let mut report = Report::new(
        package,
        reports,
        project.databases.all.iter().map(connection_report).collect(),
        unreadable.collect(),
    );
    let added = project.added_jobs(&report.functional_jobs(), &report.secrets).map_err(|fault| anyhow!(fault))?;
    report.secrets.extend(project.copy_secrets());
    let last =
        [project.bundle(&environments), OutputFile { path: "report/report.json".to_owned(), text: report.json()? }];
    shared
        .map_err(|fault| anyhow!(fault))?
        .iter()
        .chain(&added)
        .chain(&last)
        .try_for_each(|file| output.write(file))?;
    output.offer(config::FILE, config::TEMPLATE)?;
    if is_own {
        Config::record(out, &project.databases.new_entries())?;
    }
    // A job whose file is unreadable today keeps what it was last converted to.
    let kept = output.close(problems.is_empty())?;

    // The project is written, whether or not anyone reads this to its end.
    _ = writeln!(
        std::io::stdout(),
        "{report}\n{0}The project is in {1}, and the details are in {1}/report/report.json.\nNext: decant check {1}",
        kept.iter().flat_map(|note| [note, "\n"]).collect::<String>(),
        out.display()
    );
    problems.iter().for_each(|problem| eprintln!("error: {problem}"));
    Ok(problems.is_empty())
}

/// The tables of all `.sql` files. A statement that is not understood is passed over.
fn declared_tables(files: &[SourceFile], problems: &mut Vec<Problem>) -> Vec<decant_sql::Table> {
    let texts = files.iter().filter(|file| file.has_extension("sql")).map(SourceFile::text);
    let texts = texts.filter_map(|text| text.map_err(|problem| problems.push(problem)).ok());
    texts.flat_map(|text| decant_sql::tables(None, &text)).collect()
}

fn connection_report(database: &Database) -> ConnectionReport {
    ConnectionReport {
        name: database.key.clone(),
        dialect: database.dialect,
        source: database.settings.source.clone(),
        written: database.written,
        placement: database.placement.name(),
        pins: database.pins.clone(),
        merged: database.users.clone(),
        tables_without_ddl: database.tables_without_ddl(),
    }
}

fn crashed(header: &JobHeader) -> Problem {
    Problem::new(&header.file, "decant failed on this job, through a fault of its own")
}

type Converted = std::result::Result<(JobReport, Vec<Name>), Problem>;

/// The outer error is one of writing files, which ends the run. The inner one costs only this job.
fn convert_job(project: &Project, mut job: Job, output: &Output, print_ir: bool) -> Result<Converted> {
    let module = project.module_of(&job.header.id);
    if print_ir {
        output.write(&OutputFile { path: format!("report/ir/{module}.txt"), text: job.to_string() })?;
    }
    let written = catch_unwind(AssertUnwindSafe(|| write_job(project, &mut job)))
        .unwrap_or_else(|_| Err((None, "it crashed".to_owned())));
    let written = written.or_else(|(component, fault)| {
        give_up(&mut job, component.as_ref(), &fault);
        project.job(&job)
    });
    let Ok(written) = written else { return Ok(Err(crashed(&job.header))) };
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
    passes::patterns::name(job);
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
