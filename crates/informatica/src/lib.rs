//! Reads PowerCenter exports into the IR: mappings from a flat file, through Expressions, to flat files.
//!
//! Sessions and workflows are placeholders. Without a session there is no high precision, so every number is a double.

mod files;
mod language;
mod mapping;
mod ports;

use decant_source::canvas::{Canvas, Reader, no_converter};
use decant_source::xml::Element;
use decant_source::{Found, SourceFile};

type Result<T> = std::result::Result<T, decant_ir::Gap>;

static READER: Reader = Reader { tool: "informatica", roots: &["POWERMART"], names, read };

pub fn find(files: &[SourceFile]) -> Found<'_> {
    let mut found = READER.find(files);
    found.modules.extend((!found.jobs.is_empty()).then(ports::module));
    found
}

/// Each mapping and workflow, after its folder.
fn jobs<'e, 'a>(root: &'e Element<'a>) -> impl Iterator<Item = (&'e Element<'a>, &'e Element<'a>)> {
    let folders = root.all("REPOSITORY").flat_map(|repository| repository.all("FOLDER"));
    folders.flat_map(|folder| folder.all("MAPPING").chain(folder.all("WORKFLOW")).map(move |job| (folder, job)))
}

fn names(root: &Element<'_>) -> Vec<String> {
    jobs(root).map(|(_, job)| job.get("NAME").to_owned()).collect()
}

fn read(canvas: &mut Canvas, root: &Element<'_>, index: usize) {
    let Some((folder, job)) = jobs(root).nth(index) else { return };
    if job.name == "MAPPING" {
        return mapping::read(canvas, folder, job);
    }
    for task in job.all("TASKINSTANCE") {
        canvas.add(task.get("NAME"), task.get("TASKTYPE"), task);
        let mut defined = job.children.iter().chain(&folder.children);
        let definition = defined.find(|other| other.name != task.name && other.get("NAME") == task.get("TASKNAME"));
        canvas.refuse(definition.unwrap_or(task), no_converter(task.get("TASKTYPE")));
    }
}
