//! Finds the document that a step or an entry runs.

use decant_ir::Gap;

use super::{Document, nearness};
use crate::Result;
use crate::reading::Part;
use crate::rows::same_name;

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Transformation,
    Job,
}

/// In lower case, with `..` followed.
fn segments(path: &str) -> Vec<String> {
    let mut segments: Vec<String> = Vec::new();
    for segment in path.split(['/', '\\']).filter(|segment| !["", "."].contains(segment)) {
        if segment == ".." { _ = segments.pop() } else { segments.push(segment.replace("%20", " ").to_lowercase()) }
    }
    segments
}

/// The path without the extension of a document.
fn bare(path: &str) -> &str {
    let has =
        |end: &&str| path.len() > 4 && path.get(path.len() - 4..).is_some_and(|own| own.eq_ignore_ascii_case(end));
    [".ktr", ".kjb"].iter().find(|end| has(end)).map_or(path, |_| &path[..path.len() - 4])
}

impl<'a> Part<'a> {
    /// The text with the variables whose values the export shows.
    pub fn as_exported(&self, text: &str) -> String {
        let mut text = text.to_owned();
        let mut from = 0;
        for _ in 0..20 {
            let Some(start) = text[from..].find("${").map(|at| from + at) else { break };
            let Some(end) = text[start..].find('}').map(|at| start + at) else { break };
            let name = &text[start + 2..end];
            let default = || self.reading.project.default_of(self.document, name).map(str::to_owned);
            match self.document.built_in(name).or_else(default).filter(|value| !value.is_empty()) {
                Some(value) => text.replace_range(start..=end, &value),
                None => from = end,
            }
        }
        text
    }

    /// By its file name or its place in the repository. The export's folders need only agree as far as they go.
    pub fn referenced(&self, wanted: Wanted) -> Result<&'a Document> {
        let first = |paths: &[&str]| {
            paths.iter().map(|path| self.get(path)).fold("", |found, next| if found.is_empty() { next } else { found })
        };
        let (file, name) = (self.get("filename"), first(&["transname", "jobname", "trans_name", "job_name"]));
        let in_repository = format!("{}/{name}", first(&["directory", "directory_path"]));
        self.skip(&["trans_object_id", "job_object_id"]);
        let by_name = self.get("specification_method").starts_with("rep") && !name.is_empty();
        let written = if by_name || file.is_empty() { &in_repository } else { file };
        let path = segments(bare(&self.as_exported(written)));

        let last = path.last().map_or("", String::as_str);
        // A folder that is a variable may be any.
        let agrees =
            |(index, (own, its)): &(usize, (&String, &String))| own == its || (*index > 0 && its.contains("${"));
        let agreement = |own: &str| {
            let own = segments(own);
            let agreeing = own.iter().rev().zip(path.iter().rev()).enumerate().take_while(agrees);
            agreeing.filter(|(_, (own, its))| own == its).count()
        };
        let is_named = |document: &&Document| {
            let stem = bare(&document.header.file).rsplit(['/']).next().unwrap_or_default();
            same_name(stem, last) || same_name(&document.header.name, last)
        };
        let score = |document: &Document| {
            let by_file = if document.in_repository { 0 } else { agreement(bare(&document.header.file)) };
            let by_name = agreement(&format!("{}/{}", document.directory(), document.header.name));
            (by_file.max(by_name), by_file > 0, nearness(&document.header.file, &self.document.header.file))
        };
        let candidates =
            self.reading.project.documents.iter().filter(|document| document.is_job() == (wanted == Wanted::Job));
        let mut scored: Vec<_> = candidates
            .filter(is_named)
            .map(|document| (score(document), document))
            .filter(|(score, _)| score.0 > 0)
            .collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let Some((best, document)) = scored.first() else {
            return Err(Gap::new("missing-job", format!("It runs `{written}`, which is not in the export.")));
        };
        if scored.get(1).is_some_and(|(next, _)| next == best) {
            let message = format!(
                "Several files of the export may be `{written}`. It runs {}. Check that.",
                document.header.file
            );
            self.review("job-ambiguous", &message);
        }
        let name = written.rsplit(['/', '\\']).next().unwrap_or_default();
        if name.match_indices("${").any(|(at, _)| !name[at..].starts_with("${Internal.")) {
            let message = format!(
                "A variable names what it runs: `{written}`. It always runs {}, for the value that the export shows.",
                document.header.file
            );
            self.partial("job-by-variable", &message);
        }
        Ok(document)
    }
}
