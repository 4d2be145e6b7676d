//! `decant.toml`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use decant_databricks::{DatabaseSettings, Workflows};
use serde::Deserialize;

pub const FILE: &str = "decant.toml";

/// What a first conversion leaves for the user to edit.
pub const TEMPLATE: &str = "\
# Settings for `decant convert`. It adds the databases that it finds, and changes nothing else.

# The name of the bundle and of its Python package.
package = \"etl\"

# The time zone of the machine that ran the original jobs. An export does not record it.
time_zone = \"UTC\"

# The major version of the Pentaho that ran the original jobs, which an export does not record either.
# pentaho_version = 10

# [workflows]
# retries = 2  # Only of tasks that are safe to repeat.
# mail.on_failure = [\"team@example.com\"]
# webhooks.on_failure = [\"the id of a notification destination\"]
# cluster = { node_type = \"m5d.large\", workers = 2 }  # Instead of serverless.
# schedules.load_orders = \"0 30 2 * * ?\"  # Deployed paused.
";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub package: String,
    pub time_zone: String,
    pub pentaho_version: u8,
    pub broadcast_lookups: bool,
    pub schema_evolution: bool,
    pub workflows: Workflows,
    pub databases: BTreeMap<String, DatabaseSettings>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            package: "etl".to_owned(),
            time_zone: "UTC".to_owned(),
            pentaho_version: 10,
            broadcast_lookups: false,
            schema_evolution: false,
            workflows: Workflows::default(),
            databases: BTreeMap::new(),
        }
    }
}

impl Config {
    /// Adds entries to the end of the project's own file.
    pub fn record(project: &Path, entries: &str) -> Result<()> {
        let path = project.join(FILE);
        let append = || std::fs::OpenOptions::new().append(true).open(&path)?.write_all(entries.as_bytes());
        append().with_context(|| format!("cannot write {}", path.display()))
    }

    /// From the file that was named, else from the project's own if it has one.
    pub fn load(named: Option<&Path>, project: &Path) -> Result<Config> {
        let own = project.join(FILE);
        let Some(path) = named.or(own.exists().then_some(&own)) else { return Ok(Config::default()) };
        let read = || -> Result<Config> { Ok(toml::from_str(&std::fs::read_to_string(path)?)?) };
        read().with_context(|| path.display().to_string())
    }
}
