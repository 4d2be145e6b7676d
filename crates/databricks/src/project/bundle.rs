//! The bundle's YAML.

use std::collections::BTreeSet;

use decant_ir::{Job, Name};

use crate::python::Namer;

/// The parameters that every job has, each with its default.
pub const RUN_PARAMETERS: [(&str, &str); 3] = [
    ("run.environment", "${var.environment}"),
    ("run.files", "${var.files}"),
    ("run.secret_scope", "${var.secret_scope}"),
];

/// Text from the export as a YAML string in which Databricks finds nothing to substitute.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text.replace(['{', '}'], "_").replace(char::is_control, " ")).to_string()
}

pub fn root(package: &str, environments: &BTreeSet<Name>) -> String {
    let mut text = include_str!("../templates/databricks.yml").replace("PACKAGE", package);
    let mut names = Namer::default();
    names.take("dev");
    for environment in environments {
        let target = names.fresh(environment);
        text += &format!(
            "  {target}:\n    mode: production\n    workspace:\n      root_path: /Workspace/Users/${{workspace.current_user.userName}}/.bundle/${{bundle.name}}/${{bundle.target}}\n    variables:\n      environment: {}\n",
            quoted(environment)
        );
    }
    text
}

pub fn job(job: &Job, module: &str) -> String {
    let is_allowed = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
    let own =
        job.parameters.iter().map(|parameter| &*parameter.name).filter(is_allowed).map(|name| (quoted(name), "\"\""));
    let parameters = RUN_PARAMETERS.into_iter().map(|(name, default)| (name.to_owned(), default)).chain(own);
    let parameters: String =
        parameters.map(|(name, default)| format!("        - name: {name}\n          default: {default}\n")).collect();
    let name = quoted(&job.header.name);
    format!(
        "resources:
  jobs:
    {module}:
      name: {name}
      parameters:
{parameters}      tasks:
        - task_key: {module}
          notebook_task:
            notebook_path: ../notebooks/{module}.py
          environment_key: default
          # Serverless would otherwise run a failed task again, and repeat what it had appended.
          disable_auto_optimization: true
      environments:
        - environment_key: default
          spec:
            environment_version: \"4\"
            dependencies:
              - ../dist/*.whl
"
    )
}
