//! What a person needs to see after a conversion: what runs, and what to do next.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use decant_ir::Status;

use crate::Report;

const MOST_LISTED: usize = 8;

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// The keys with the most entries first.
fn ranked<T>(groups: BTreeMap<&str, T>, size: impl Fn(&T) -> usize) -> impl Iterator<Item = (&str, T)> {
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(size(group)));
    groups.into_iter().take(MOST_LISTED)
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let functional = self.jobs.iter().filter(|job| job.functional).count();
        writeln!(
            out,
            "{}: {functional} functional, {} held up by placeholders",
            counted(self.jobs.len(), "job"),
            self.jobs.len() - functional
        )?;
        let enabled = || {
            self.jobs
                .iter()
                .flat_map(|job| job.components.iter().map(move |component| (job, component)))
                .filter(|(_, component)| component.enabled)
        };
        let statuses = [
            (Status::Auto, "AUTO"),
            (Status::Partial, "PARTIAL"),
            (Status::Manual, "MANUAL"),
            (Status::Unsupported, "UNSUPPORTED"),
        ];
        let shares = statuses.map(|(status, name)| {
            format!("{} {name}", enabled().filter(|(_, component)| component.status == status).count())
        });
        writeln!(out, "{}: {}", counted(enabled().count(), "component"), shares.join(", "))?;

        let mut blockers: BTreeMap<&str, (BTreeSet<&str>, String)> = BTreeMap::new();
        let mut flags: BTreeMap<&str, usize> = BTreeMap::new();
        for (job, component) in enabled() {
            component.review.iter().for_each(|review| *flags.entry(review.code).or_default() += 1);
            if let Some(reason) = component.reason.as_ref().filter(|_| component.blocks()) {
                let example = || {
                    (
                        BTreeSet::new(),
                        format!("{}:{}: {}", component.source.file, component.source.line, reason.message),
                    )
                };
                blockers.entry(&component.kind).or_insert_with(example).0.insert(&job.id);
            }
        }
        if !blockers.is_empty() {
            writeln!(out, "\nPlaceholders, by the jobs that hold them:")?;
        }
        for (kind, (jobs, example)) in ranked(blockers, |(jobs, _)| jobs.len()) {
            writeln!(out, "  {kind} in {}, such as\n      {example}", counted(jobs.len(), "job"))?;
        }
        if !flags.is_empty() {
            let flags: Vec<String> =
                ranked(flags, |count| *count).map(|(code, count)| format!("{count} {code}")).collect();
            writeln!(out, "\nTo review: {}", flags.join(", "))?;
        }
        if !self.connections.is_empty() {
            let moved = self.connections.iter().filter(|database| database.placement == "lakehouse").count();
            let all = counted(self.connections.len(), "database");
            writeln!(out, "{all}: {moved} in the lakehouse, {} outside", self.connections.len() - moved)?;
        }
        for database in self.connections.iter().filter(|database| database.written && database.placement == "outside") {
            let pins = database.pins.first().map(|pin| format!(", as {pin}")).unwrap_or_default();
            writeln!(out, "  {} is written and stays outside{pins}", database.name)?;
        }
        if !self.secrets.is_empty() {
            writeln!(out, "To create: {}", counted(self.secrets.len(), "secret"))?;
        }
        Ok(())
    }
}
