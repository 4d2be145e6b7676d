//! Reads Pentaho exports into the IR: transformations from a Table Input, through filters and selections.
//!
//! Every other step, and every entry of a job, is a placeholder.

mod filter;
mod table_input;
mod transformation;

use decant_source::canvas::{Canvas, Reader, no_converter};
use decant_source::xml::Element;
use decant_source::{Found, SourceFile};

type Result<T> = std::result::Result<T, decant_ir::Gap>;

static READER: Reader = Reader { tool: "pentaho", roots: &["transformation", "job", "repository"], names, read };

pub fn find(files: &[SourceFile]) -> Found<'_> {
    READER.find(files)
}

/// The children of this name in the collection of that name.
fn items<'e, 'a>(owner: &'e Element<'a>, collection: &str, name: &str) -> impl Iterator<Item = &'e Element<'a>> {
    owner.all(collection).flat_map(move |collection| collection.all(name))
}

/// A repository's export holds many.
fn documents<'e, 'a>(root: &'e Element<'a>) -> impl Iterator<Item = &'e Element<'a>> {
    let all =
        [root].into_iter().chain(items(root, "transformations", "transformation")).chain(items(root, "jobs", "job"));
    all.filter(|document| document.child("info").or(document.child("entries")).is_some())
}

fn names(root: &Element<'_>) -> Vec<String> {
    documents(root).map(|document| document.child("info").unwrap_or(document).child_text("name").to_owned()).collect()
}

fn read(canvas: &mut Canvas, root: &Element<'_>, index: usize) {
    let Some(document) = documents(root).nth(index) else { return };
    transformation::read(canvas, document);
    for entry in items(document, "entries", "entry") {
        canvas.add(entry.child_text("name"), entry.child_text("type"), entry);
        canvas.refuse(entry, no_converter(entry.child_text("type")));
    }
}
