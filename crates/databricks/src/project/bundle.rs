//! The bundle's own YAML.

use std::collections::BTreeSet;

use decant_ir::Name;

use crate::python::Namer;

/// The parameters that every job has, each with its default.
pub const RUN_PARAMETERS: [(&str, &str); 4] = [
    ("run.catalog", "${var.catalog}"),
    ("run.environment", "${var.environment}"),
    ("run.files", "${var.files}"),
    ("run.secret_scope", "${var.secret_scope}"),
];

/// Text from the export as a YAML string in which Databricks finds nothing to substitute.
pub fn quoted(text: &str) -> String {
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
