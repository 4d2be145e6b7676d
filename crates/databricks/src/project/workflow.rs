//! A job's Workflow definition, and the settings for it.

use std::collections::BTreeMap;

use decant_ir::{Job, JobHeader};
use serde::Deserialize;

use super::bundle::{RUN_PARAMETERS, quoted};
use super::stages::{self, FAILED, Stage, Stages};

/// The table `workflows` of `decant.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workflows {
    /// How often a task that is safe to repeat is tried again.
    retries: u8,
    /// Without one, tasks are serverless.
    cluster: Option<Cluster>,
    mail: Recipients,
    /// The ids of the workspace's notification destinations.
    webhooks: Recipients,
    /// A Quartz expression for each job, by its name or id.
    schedules: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cluster {
    node_type: String,
    workers: std::num::NonZeroU16,
    spark_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recipients {
    on_start: Vec<String>,
    on_success: Vec<String>,
    on_failure: Vec<String>,
}

impl Recipients {
    fn events(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let all = [("on_start", &self.on_start), ("on_success", &self.on_success), ("on_failure", &self.on_failure)];
        all.into_iter().filter(|(_, recipients)| !recipients.is_empty())
    }

    fn yaml(&self, field: &str, prefix: &str) -> String {
        let event = |(event, recipients): (&str, &Vec<String>)| {
            let list: String = recipients.iter().map(|one| format!("    - {prefix}{}\n", quoted(one))).collect();
            format!("  {event}:\n{list}")
        };
        let events: String = self.events().map(event).collect();
        if events.is_empty() { events } else { format!("{field}:\n{events}") }
    }
}

impl Workflows {
    /// Says what Databricks would refuse, and which schedule names no one job.
    pub fn check(&self, jobs: &[JobHeader]) -> Result<(), String> {
        if let Some((event, _)) = self.webhooks.events().find(|(_, ids)| ids.len() > 3) {
            return Err(format!("workflows.webhooks.{event} has more than the 3 destinations that Databricks allows"));
        }
        for (name, cron) in &self.schedules {
            if !(6..=7).contains(&cron.split_whitespace().count()) {
                return Err(format!("the schedule of {name} is not a Quartz expression, such as \"0 30 2 * * ?\""));
            }
            let named = jobs.iter().filter(|job| *job.name == **name).count();
            if named != 1 && !jobs.iter().any(|job| *job.id == **name) {
                return Err(format!("workflows.schedules has {name}, which is not the name or the id of one job"));
            }
        }
        Ok(())
    }

    /// The text of `resources/MODULE.job.yml`.
    pub(super) fn definition(&self, job: &Job, stages: Option<&Stages<'_>>, module: &str, time_zone: &str) -> String {
        let mut text = format!("name: {}\n", quoted(&job.header.name));
        if let Some(cron) = self.schedules.get(&*job.header.id).or_else(|| self.schedules.get(&*job.header.name)) {
            let (cron, zone) = (quoted(cron), quoted(time_zone));
            text += &format!(
                "schedule:\n  quartz_cron_expression: {cron}\n  timezone_id: {zone}\n  pause_status: PAUSED\n"
            );
        }
        text += &self.mail.yaml("email_notifications", "");
        text += &self.webhooks.yaml("webhook_notifications", "id: ");
        text += "parameters:\n";
        let is_allowed =
            |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
        let own = job
            .parameters
            .iter()
            .map(|parameter| &*parameter.name)
            .filter(is_allowed)
            .map(|name| (quoted(name), "\"\""));
        for (name, default) in RUN_PARAMETERS.into_iter().map(|(name, default)| (name.to_owned(), default)).chain(own) {
            text += &format!("  - name: {name}\n    default: {default}\n");
        }
        let mut tasks = Tasks { settings: self, module, text: String::new(), keys: Vec::new() };
        match stages {
            Some(stages) => tasks.all(stages),
            None => tasks.notebook(module, &After::default(), false, stages::is_repeatable(job)),
        }
        if self.cluster.is_none() {
            text += "# Without disable_auto_optimization, serverless runs a failed task again and repeats what it had appended.\n";
        }
        text += &format!("tasks:\n{}{}", tasks.text, self.compute());
        format!(
            "resources:\n  jobs:\n    {module}:\n{}",
            text.lines().map(|line| format!("      {line}\n")).collect::<String>()
        )
    }

    fn compute(&self) -> String {
        let Some(Cluster { node_type, workers, spark_version }) = &self.cluster else {
            return "environments:
  - environment_key: default
    spec:
      environment_version: \"4\"
      dependencies:
        - ../dist/*.whl
"
            .to_owned();
        };
        let (version, node_type) = (quoted(spark_version.as_deref().unwrap_or("17.3.x-scala2.13")), quoted(node_type));
        format!(
            "job_clusters:
  - job_cluster_key: default
    new_cluster:
      spark_version: {version}
      node_type_id: {node_type}
      num_workers: {workers}
      data_security_mode: SINGLE_USER
"
        )
    }
}

/// What the next task waits for.
#[derive(Clone, Default)]
struct After {
    /// Unless it is the outcome of a condition, the first is a task that no condition has left out.
    tasks: Vec<String>,
    /// Whether the one task is a condition, which must hold.
    holds: bool,
    /// Where it is not the default, that all have succeeded.
    run_if: Option<&'static str>,
}

impl After {
    fn task(key: &str) -> After {
        After { tasks: vec![key.to_owned()], ..After::default() }
    }
}

struct Tasks<'a> {
    settings: &'a Workflows,
    module: &'a str,
    text: String,
    /// Those of the notebook tasks.
    keys: Vec<String>,
}

impl Tasks<'_> {
    fn all(&mut self, stages: &Stages<'_>) {
        let mut after = After::default();
        let mut goes_on = false;
        for chain in stages.0.iter().filter(|chain| chain.iter().any(|stage| !stage.key.is_empty())) {
            goes_on |= !after.tasks.is_empty();
            after = self.chain(chain, After { run_if: Some("ALL_DONE"), ..after });
        }
        if goes_on {
            self.text += "  # The last tasks decide a run's result, so one that runs after a failure would hide it.\n";
            let after = After { tasks: self.keys.clone(), holds: false, run_if: Some("AT_LEAST_ONE_FAILED") };
            self.notebook(FAILED, &after, true, false);
        }
    }

    fn chain(&mut self, stages: &[Stage<'_>], mut after: After) -> After {
        for stage in stages.iter().filter(|stage| !stage.key.is_empty()) {
            self.notebook(&stage.key, &after, true, stage.repeatable);
            after = After::task(&stage.key);
            if let Some(branch) = &stage.branch {
                self.head(&branch.key, &after);
                let left = format!("\"{{{{tasks.{}.values.condition}}}}\"", stage.key);
                self.text +=
                    &format!("    condition_task:\n      op: EQUAL_TO\n      left: {left}\n      right: \"yes\"\n");
                after.tasks.extend(self.chain(&branch.stages, After { holds: true, ..After::task(&branch.key) }).tasks);
                after.run_if = Some("NONE_FAILED");
            }
        }
        after
    }

    fn head(&mut self, key: &str, after: &After) {
        self.text += &format!("  - task_key: {}\n", quoted(key));
        if !after.tasks.is_empty() {
            let outcome = if after.holds { "        outcome: \"true\"\n" } else { "" };
            self.text += "    depends_on:\n";
            self.text.extend(after.tasks.iter().map(|task| format!("      - task_key: {}\n{outcome}", quoted(task))));
            self.text.extend(after.run_if.map(|rule| format!("    run_if: {rule}\n")));
        }
    }

    fn notebook(&mut self, key: &str, after: &After, is_stage: bool, repeatable: bool) {
        self.head(key, after);
        self.keys.push(key.to_owned());
        self.text += &format!("    notebook_task:\n      notebook_path: ../notebooks/{}.py\n", self.module);
        if is_stage {
            let key = quoted(key);
            self.text +=
                &format!("      base_parameters:\n        run.task: {key}\n        run.id: \"{{{{job.run_id}}}}\"\n");
        }
        self.text += match self.settings.cluster {
            Some(_) => "    job_cluster_key: default\n    libraries:\n      - whl: ../dist/*.whl\n",
            None => "    environment_key: default\n    disable_auto_optimization: true\n",
        };
        if repeatable && self.settings.retries > 0 {
            self.text += &format!("    max_retries: {}\n    min_retry_interval_millis: 60000\n", self.settings.retries);
        }
    }
}
