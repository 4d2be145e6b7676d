//! Traces result rows back to the steps that make them, whose types, masks and lengths travel with the rows.

use std::cell::RefCell;
use std::ptr;

use super::results::RowUse;
use super::{entries, graph};
use crate::meta::Meta;
use crate::project::{Document, Wanted};
use crate::reading::{Part, Reading};
use crate::rows::{Field, Rows};
use crate::settings::{Settings, Xml};
use crate::step::Step;
use crate::transformation::{Caller, add_steps};

/// Rows that have come through more transformations than this are not traced further.
const FURTHEST: usize = 4;

/// The document that a step or an entry of `document` runs.
pub fn child<'a>(asking: &Part<'a>, document: &'a Document, element: Xml) -> Option<&'a Document> {
    let wanted = match element.child_text("type") {
        "TRANS" | "TransExecutor" => Wanted::Transformation,
        "JOB" | "JobExecutor" => Wanted::Job,
        _ => return None,
    };
    let settings = Settings::new(element, &asking.reading.seen);
    Part { reading: asking.reading, name: "".into(), settings, document, bound: &[] }.referenced(wanted).ok()
}

/// The steps and entries that run another document, each with the settings that may name it, in lower case.
fn calls(document: Xml) -> Vec<(Xml, Vec<String>)> {
    let is_call = |kind: &str| ["TRANS", "JOB"].contains(&kind) || kind.ends_with("Executor");
    let all = entries(document).chain(document.all("step")).filter(|element| is_call(element.child_text("type")));
    let texts = |element: Xml| {
        let settings =
            ["filename", "transname", "jobname", "trans_name", "job_name"].map(|name| element.child_text(name));
        settings.iter().filter(|text| !text.is_empty()).map(|text| text.to_lowercase().replace("%20", " ")).collect()
    };
    all.map(|element| (element, texts(element))).collect()
}

struct Search<'p, 'a> {
    asking: &'p Part<'a>,
    /// The steps and entries that the search has come by.
    seen: Vec<Xml>,
    /// Each step that may have made the rows, by its document and its name.
    makers: Vec<(&'a Document, &'static str)>,
    /// Whether something else may have made them.
    has_others: bool,
}

impl<'a> Search<'_, 'a> {
    fn is_new(&mut self, element: Xml) -> bool {
        let is_new = !self.seen.iter().any(|seen| ptr::eq(*seen, element));
        self.seen.extend(is_new.then_some(element));
        is_new
    }

    /// The rows that a document starts with.
    fn given_to(&mut self, called: &'a Document) {
        let file = called.header.file.rsplit('/').next().unwrap_or_default();
        let names = [file.rsplit_once('.').map_or(file, |(stem, _)| stem), &called.header.name].map(str::to_lowercase);
        let may_name =
            |text: &str| text.ends_with('}') || text.contains("}.") || names.iter().any(|name| text.contains(name));
        for document in &self.asking.reading.project.documents {
            let calls = document.calls.get_or_init(|| calls(document.element));
            for &(element, _) in calls.iter().filter(|(_, texts)| texts.iter().any(|text| may_name(text))) {
                if !child(self.asking, document, element).is_some_and(|child| ptr::eq(child, called)) {
                    continue;
                }
                if document.is_job() {
                    self.before(document, element);
                } else if self.is_new(element) {
                    self.makers.push((document, element.child_text("name")));
                }
            }
        }
    }

    /// The rows that reach an entry.
    fn before(&mut self, job: &'a Document, entry: Xml) {
        let all: Vec<Xml> = entries(job.element).collect();
        let Some(graph) = graph(job.element, &all).filter(|_| self.is_new(entry)) else { return };
        if ptr::eq(all[graph.start], entry) {
            return self.given_to(job);
        }
        let runs = graph.reached(graph.start, None);
        for (index, hops) in graph.hops.iter().enumerate() {
            if runs[index] && hops.iter().any(|hop| ptr::eq(all[hop.to], entry)) {
                self.after(job, all[index]);
            }
        }
    }

    /// The rows that an entry leaves.
    fn after(&mut self, job: &'a Document, entry: Xml) {
        self.has_others |= entry.child_text("add_rows_result") == "Y";
        match child(self.asking, job, entry).filter(|child| RowUse::of(self.asking, child).fills) {
            Some(child) if child.is_job() => {
                let all: Vec<Xml> = entries(child.element).collect();
                let Some(graph) = graph(child.element, &all).filter(|_| self.is_new(child.element)) else { return };
                let runs = graph.reached(graph.start, None);
                let last = (0..all.len()).filter(|index| runs[*index] && graph.hops[*index].is_empty());
                last.for_each(|index| self.after(child, all[index]));
            }
            Some(child) => {
                for step in child.element.all("step").filter(|step| step.child_text("type") == "RowsToResult") {
                    if self.is_new(step) {
                        self.makers.push((child, step.child_text("name")));
                    }
                }
            }
            None => self.before(job, entry),
        }
    }
}

/// The rows that reach a step of another transformation.
fn rows_at(step: &Step<'_>, document: &Document, shown: &'static str) -> Option<Rows> {
    let depth = Some(step.caller.map_or(1, |caller| caller.depth + 1)).filter(|depth| *depth <= FURTHEST)?;
    let (inputs, outputs) = (RefCell::default(), RefCell::default());
    let caller = Caller { component: "".into(), depth, variables: Vec::new(), inputs, outputs, shown };
    // What comes after that step need not convert.
    _ = add_steps(&Reading::new(step.reading.project, document), document, Some(&caller));
    caller.outputs.take().pop().map(|(_, rows)| rows)
}

/// The fields of the result rows that reach the step or the entry, and whether they have further ones.
/// `None` unless all that may make the rows agree on them.
pub fn of(step: &Step<'_>) -> Option<(Vec<Field>, bool)> {
    let mut search = Search { asking: &step.part, seen: Vec::new(), makers: Vec::new(), has_others: false };
    if step.document.is_job() {
        search.before(step.document, step.element)
    } else {
        search.given_to(step.document)
    }
    let made: Vec<Option<Rows>> = search.makers.iter().map(|(document, name)| rows_at(step, document, name)).collect();
    let told = |field: &Field| Meta { source: None, constant: None, ..field.meta.clone() };
    let described = |rows: &Rows| {
        let fields = rows.fields.iter().map(|field| (&field.column.name, field.column.ty, told(field)));
        format!("{:?}", (fields.collect::<Vec<_>>(), rows.open.is_some()))
    };
    let first = made.iter().flatten().next()?;
    if search.has_others
        || !made.iter().all(|rows| rows.as_ref().is_some_and(|rows| described(rows) == described(first)))
    {
        if made.iter().flatten().flat_map(|rows| &rows.fields).any(has_own_format) {
            let message = "Its rows may come from several steps, so their masks do not pass on. Check where a date or \
                           a number becomes text.";
            step.review("result-mask", message);
        }
        return None;
    }
    let fields = first.fields.iter().map(|field| step.new_field(&field.column.name, field.column.ty, told(field)));
    Some((fields.collect(), first.open.is_some()))
}

/// Whether it would be written otherwise than a value of its type is by default.
fn has_own_format(field: &Field) -> bool {
    let ty = field.column.ty;
    field.meta.mask_for(ty).split(';').next() != Some(&Meta::default().mask_for(ty)) && ty != decant_ir::Type::Text
}
