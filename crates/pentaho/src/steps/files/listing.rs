//! Which files a step reads, and Get File Names, which only lists them.

use std::sync::LazyLock;

use decant_ir::{Col, Document, Expr, FileFact, FilePlace, Listing, OnError, Read, Source, Type};
use regex::Regex;

use super::cells::{Extra, Reader};
use crate::meta::Meta;
use crate::rows::{Field, Rows, Value};
use crate::step::Step;
use crate::steps::Converter;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["GetFileNames"],
    convert: file_names,
    cosmetic: &["isaddresult"],
    doc: "Not for remote files or archives. The files are not added to the result.",
}];

/// A URL of Kettle's virtual file system, but for `file:`. A drive has one letter.
static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*([A-Za-z][A-Za-z0-9]+):").expect("the pattern is valid"));
static EXTENSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.[A-Za-z]\w{0,9}$").expect("the pattern is valid"));

pub fn local_path(step: &Step<'_>, path: &str) -> Result<Expr> {
    match SCHEME.captures(path).filter(|found| !found[1].eq_ignore_ascii_case("file")) {
        Some(found) => Err(unsupported(format_args!("a file at a `{}:` address", &found[1]))),
        None => Ok(step.expanded(path)),
    }
}

pub fn encoding(step: &Step<'_>) -> Expr {
    step.expanded(step.given("encoding").unwrap_or("UTF-8"))
}

/// What a step reads: one path, or one for each of some rows.
pub struct Files {
    pub rows: Option<Rows>,
    /// How many of the rows' fields, from the first, the step passes on.
    pub kept: usize,
    pub path: Expr,
    pub missing_ok: bool,
    pub facts: Vec<(FileFact, Col)>,
}

impl Files {
    pub fn one(path: Expr) -> Files {
        Files { rows: None, kept: 0, path, missing_ok: false, facts: Vec::new() }
    }

    pub fn document(&self, skip_empty: bool) -> Document {
        Document::File { path: self.path.clone(), missing_ok: self.missing_ok, skip_empty }
    }

    /// The paths, or the documents, in a field. Unless `keep`, the other fields go.
    pub fn in_field(step: &Step<'_>, rows: Rows, name: &str, keep: bool) -> Result<Files> {
        let mut edit = step.edit(rows);
        let text = edit.string(name)?;
        let is_as_it_stands = keep && text.as_column().is_some();
        if !keep {
            (edit.fields, edit.closes) = (Vec::new(), true);
        }
        let kept = edit.fields.len();
        if !is_as_it_stands {
            edit.add("source_text", Value::plain(text.clone()));
        }
        let rows = edit.finish();
        let path = rows.fields.get(kept).map_or(text, |field| field.column.expr());
        Ok(Files { rows: Some(rows), kept, ..Files::one(path) })
    }

    /// Looks up what the extras tell of each file, if they tell anything.
    pub fn described(self, step: &Step<'_>, extras: &[Extra]) -> Files {
        if extras.iter().all(|extra| extra.fact().is_none()) {
            return self;
        }
        let place = FilePlace {
            path: self.path.clone(),
            pattern: None,
            exclude: None,
            recursive: false,
            required: !self.missing_ok,
        };
        self.found(step, files_in(vec![place]), extras)
    }

    /// The files of the step's list. If it `needs_one`, finding none fails.
    pub fn listed(step: &Step<'_>, extras: &[Extra], needs_one: bool) -> Result<Files> {
        let places = places(step)?;
        // A name without an extension may be that of a folder.
        let is_file = step.all("file/name").iter().all(|name| EXTENSION.is_match(name.value()));
        if let ([only], true) = (&places[..], is_file)
            && only.pattern.is_none()
        {
            let files = Files { missing_ok: !only.required && !needs_one, ..Files::one(only.path.clone()) };
            return Ok(files.described(step, extras));
        }
        Ok(Files::one(Expr::null(Type::Text)).found(step, Listing { needs_one, ..files_in(places) }, extras))
    }

    /// The list, or with `accept_filenames` the names that another step gives.
    pub fn accepted(step: &Step<'_>, extras: &[Extra]) -> Result<Files> {
        let (field, from, keep) =
            (step.get("accept_field"), step.get("accept_stepname"), step.flag("passing_through_fields"));
        if !step.flag("accept_filenames") {
            return Files::listed(step, extras, false);
        }
        skip_list(step);
        Ok(Files::in_field(step, step.info(from).or_else(|_| step.input())?, field, keep)?.described(step, extras))
    }

    fn found(self, step: &Step<'_>, mut listing: Listing, extras: &[Extra]) -> Files {
        listing.facts = vec![FileFact::Path];
        listing.facts.extend(extras.iter().filter_map(Extra::fact).filter(|fact| *fact != FileFact::Path));
        let column = |fact: &FileFact| (*fact, step.column(&format!("file_{fact:?}").to_lowercase(), fact_type(*fact)));
        let facts: Vec<(FileFact, Col)> = listing.facts.iter().map(column).collect();
        let own = facts.iter().map(|(_, column)| Field { column: column.clone(), meta: Meta::default() });
        let fields = self.rows.iter().flat_map(|rows| rows.fields.clone()).chain(own).collect();
        let read = Read {
            source: Source::Files(listing),
            fields: facts.iter().map(|(_, column)| decant_ir::Field::new(column.clone())).collect(),
            on_error: OnError::Fail,
        };
        let rows = step.read(read, &Vec::from_iter(&self.rows), fields, false);
        Files { rows: Some(rows), path: facts[0].1.expr(), missing_ok: false, facts, ..self }
    }
}

pub fn fact_type(fact: FileFact) -> Type {
    match fact {
        FileFact::Exists | FileFact::Hidden | FileFact::Readable | FileFact::Writable => Type::Bool,
        FileFact::Modified => Type::Timestamp,
        FileFact::Size => Type::Int64,
        _ => Type::Text,
    }
}

fn files_in(places: Vec<FilePlace>) -> Listing {
    Listing { places, files: true, folders: false, needs_one: false, facts: Vec::new() }
}

const LIST: [&str; 5] =
    ["file/name", "file/filemask", "file/exclude_filemask", "file/file_required", "file/include_subfolders"];

/// For a step that takes its files from elsewhere.
pub fn skip_list(step: &Step<'_>) {
    step.skip(&LIST);
}

/// The settings of the list are siblings, matched by position.
fn places(step: &Step<'_>) -> Result<Vec<FilePlace>> {
    let [names, masks, exclusions, required, recursive] =
        LIST.map(|path| step.all(path).into_iter().map(|one| one.value()).collect::<Vec<_>>());
    let place = |(index, name): (usize, &&str)| {
        let pattern = |all: &[&str]| all.get(index).filter(|mask| !mask.is_empty()).map(|mask| step.expanded(mask));
        let is_on = |all: &[&str]| all.get(index).is_some_and(|flag| flag.eq_ignore_ascii_case("Y"));
        Ok(FilePlace {
            path: local_path(step, name)?,
            pattern: pattern(&masks),
            exclude: pattern(&exclusions),
            recursive: is_on(&recursive),
            required: is_on(&required) && !step.flag("error_ignored"),
        })
    };
    names.iter().enumerate().filter(|(_, name)| !name.is_empty()).map(place).collect()
}

fn file_names(step: &Step<'_>) -> Result<()> {
    use FileFact::*;
    let long = [("filename", Path), ("short_filename", Name), ("path", Folder), ("type", Kind)];
    let others = [
        ("exists", Exists),
        ("ishidden", Hidden),
        ("isreadable", Readable),
        ("iswriteable", Writable),
        ("lastmodifiedtime", Modified),
        ("size", Size),
        ("extension", Extension),
        ("uri", Uri),
        ("rooturi", RootUri),
    ];
    let mut extras: Vec<Extra> = long.map(|(name, fact)| Extra::of_file(name, fact, Some(500))).into();
    extras.extend(others.map(|(name, fact)| Extra::of_file(name, fact, None)));
    extras.extend(Extra::number_if(step, "rownum", "rownum_field"));

    let names = ["filename_Field", "wildcard_Field", "exclude_wildcard_Field"].map(|path| step.given(path));
    let (recursive, may_be_missing) = (step.flag("dynamic_include_subfolders"), step.flag("doNotFailIfNoFile"));
    let mut files = Files::one(Expr::null(Type::Text));
    let mut places = if step.flag("filefield") {
        skip_list(step);
        let mut edit = step.edit(step.input()?);
        let [path, pattern, exclude] = names.map(|name| name.map(|name| edit.string(name)).transpose());
        let path = path?.ok_or_else(|| crate::invalid("it names no field of file names"))?;
        (files.kept, files.rows) = (edit.fields.len(), Some(edit.finish()));
        vec![FilePlace { path, pattern: pattern?, exclude: exclude?, recursive, required: false }]
    } else {
        places(step)?
    };
    let is_alone = places.len() == 1;
    places.iter_mut().for_each(|place| place.required &= !(may_be_missing && is_alone));
    let kinds = step.get("filter/filterfiletype");
    let listing = Listing { files: kinds != "only_folders", folders: kinds != "only_files", ..files_in(places) };
    let files = files.found(step, listing, &extras);
    // It counts from 1, and stops when the next row would have the number of the limit.
    let limit = step.number("limit").filter(|limit| *limit > 0).map(|limit| (limit - 1).max(1));
    let mut reader = Reader::new(step, files, extras);
    reader.limit = limit;
    let edit = reader.start_from_files()?;
    reader.finish(edit, Expr::bool(true))
}
