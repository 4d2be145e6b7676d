//! tRunJob.

use decant_ir::{Call, Gap, Stmt, Type};

use super::{Converter, Role};
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    name: "tRunJob",
    role: Role::Starts,
    convert,
    doc: "The latest version of a job in the export, with its context and parameters. Not: a job chosen at run time, rows that the child returns.",
}];

fn convert(step: &mut Step<'_, '_>) -> Result<()> {
    step.refuse_if_on(&["USE_DYNAMIC_JOB", "USE_DYNAMIC_CONTEXT", "PRINT_PARAMETER"])?;
    let settings = &step.settings;
    settings.ignore(&[
        "CONTEXT_JOB",
        "CONTEXT_NAME",
        "USE_INDEPENDENT_PROCESS",
        "PROPAGATE_CHILD_RESULT",
        "TRANSMIT_ORIGINAL_CONTEXT",
        "USE_CHILD_JVM_SETTING",
        "USE_CUSTOM_JVM_SETTING",
        "JVM_ARGUMENTS",
        "USE_EXTRA_CLASSPATH",
        "EXTRA_CLASSPATH",
        "LOAD_CONTEXT_FROM_FILE",
        "USE_BASE64",
    ]);
    let label = settings.raw("PROCESS");
    let Some(child) = step.job.project.called(settings.raw("PROCESS:PROCESS_TYPE_PROCESS"), label) else {
        return Err(Gap::new(
            "missing-job",
            format!("It calls the job `{label}`, which the export lacks. Export that job too."),
        ));
    };
    let latest: Vec<String> = child.version.iter().map(u32::to_string).collect();
    if let Some(version) =
        settings.get("PROCESS:PROCESS_TYPE_VERSION").filter(|version| !["Latest", &latest.join(".")].contains(version))
    {
        return Err(unsupported(format_args!("version {version} of `{label}` rather than its latest")));
    }
    if step.outgoing().any(|(_, link)| !step.job.graph.schema(link).is_empty()) {
        return Err(unsupported("rows that the child job returns"));
    }
    let code = step.job.ids.column("exit_code", Type::Int32, false);
    let published = step.publish("CHILD_RETURN_CODE", code.expr());
    let mut call = Call {
        component: step.node.name.clone(),
        job: child.id.clone(),
        environment: step.settings.get("PROCESS:PROCESS_TYPE_CONTEXT").map(Into::into),
        inherit: step.settings.is_on("TRANSMIT_WHOLE_CONTEXT"),
        sharing: None,
        arguments: Vec::new(),
        fail_with_child: step.settings.is_on_by_default("DIE_ON_CHILD_ERROR"),
        result: published.is_some().then_some(code),
    };
    for row in step.settings.table("CONTEXTPARAMS") {
        let name = row.get("PARAM_NAME_COLUMN");
        call.arguments.retain(|(earlier, _)| &**earlier != name);
        call.arguments.push((name.into(), step.typed(name, row.get("PARAM_VALUE_COLUMN"))?.expr));
    }
    step.title(2, format!("run {}", child.label));
    step.act([Stmt::Call(call)].into_iter().chain(published).collect())
}
