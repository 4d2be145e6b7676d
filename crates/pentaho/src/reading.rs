//! A job that is being read, and what its steps and entries have in common.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::LazyLock;

use decant_ir::{Col, Component, Environment, Expr, Gap, Ids, Job, Name, Op, Parameter, Status, Stmt, Type, Variable};
use decant_source::canvas::{distinct, status_of};
use decant_source::{Redactor, is_secret_name, outline};
use regex::Regex;

use crate::project::{Document, Project};
use crate::settings::{Seen, Settings, Xml};

/// `${name}`, `%%name%%`, and bytes in hex such as `$[0D,0A]`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{([^{}]+)\}|%%([^%\s]+)%%|\$\[((?:\s*[0-9a-fA-F]{1,2}\s*,?)+)\]").expect("the pattern is valid")
});

/// Settings of any step or entry that have no bearing on what it does.
const COSMETIC: [&str; 22] = [
    "name",
    "type",
    "description",
    "distribute",
    "copies",
    "GUI",
    "attributes",
    "attributes_kjc",
    "nr",
    "draw",
    "xloc",
    "yloc",
    "remotesteps",
    "cluster_schema",
    "add_to_result_filenames",
    "addresultfile",
    "add_filename_result",
    "buffer_size",
    "cache_size",
    "commit",
    "use_batch",
    "loglevel",
];

pub struct Reading<'a> {
    pub project: &'a Project,
    pub document: &'a Document,
    pub job: RefCell<Job>,
    pub ids: Ids,
    pub redactor: Redactor,
    pub seen: Seen,
    pub flow: RefCell<Building>,
}

/// A transformation's flow, and the statements around it.
#[derive(Default)]
pub struct Building {
    pub before: Vec<Stmt>,
    pub ops: Vec<Op>,
    pub after: Vec<Stmt>,
    /// The undeclared columns that steps have named, each with the port of the source that must give it.
    pub demanded: Vec<(u32, Col)>,
    /// By the id of a source's column: the type that a step takes it for, and the mask.
    pub likely: BTreeMap<u32, (Type, String)>,
}

impl<'a> Reading<'a> {
    pub fn new(project: &'a Project, document: &'a Document) -> Reading<'a> {
        let redactor = Redactor::new(&document.header.name);
        outline::teach(document.element, &redactor);
        let mut job = Job::new(document.header.clone());
        let about = document.about();
        job.description =
            Some(about.child_text("description")).filter(|text| !text.is_empty()).map(|text| redactor.redact(text));
        let notes = document.element.all("notepads").flat_map(|notes| notes.all("notepad"));
        job.notes =
            notes.map(|note| redactor.redact(note.child_text("note").trim())).filter(|note| !note.is_empty()).collect();
        job.environments.push(Environment { name: "Default".into(), values: Vec::new() });
        let (job, ids, seen, flow) = (RefCell::new(job), Ids::default(), Seen::default(), RefCell::default());
        let reading = Reading { project, document, job, ids, redactor, seen, flow };
        document.parameters().for_each(|declared| _ = reading.parameter(declared.child_text("name")));
        reading
    }

    pub fn finish(self) -> Job {
        Job { ids: self.ids.issued(), ..self.job.into_inner() }
    }

    /// A variable as a parameter of the job, which is null while it is not set.
    pub fn parameter(&self, name: &str) -> Expr {
        let name: Name = self.redactor.redact(name).into();
        let mut job = self.job.borrow_mut();
        if !job.parameters.iter().any(|known| known.name == name) {
            let declared = self.document.parameters().find(|declared| declared.child_text("name") == &*name);
            let own = self.document.built_in(&name);
            let default = own.as_deref().or(self.project.default_of(self.document, &name));
            let value = default.map_or_else(|| Expr::null(Type::Text), |text| self.setting(&name, text));
            let description = declared.map(|declared| self.redactor.redact(declared.child_text("description")));
            let description = description.filter(|text| !text.is_empty());
            let private = own.is_some() && (self.document.is_job() || !name.starts_with("Internal.Job."));
            job.parameters.push(Parameter { name: name.clone(), ty: Type::Text, description, private });
            job.environments[0].values.push(value);
            drop(job);
            // A default may name other variables, which then have to be there when the job runs.
            let named = VARIABLE.captures_iter(default.unwrap_or_default()).filter_map(|found| found.get(1));
            named.for_each(|name| _ = self.parameter(name.as_str()));
        }
        Expr::variable(Variable::Parameter(name), Type::Text)
    }

    /// A value that is given under a name, which may tell that it is a secret.
    pub fn setting(&self, name: &str, text: &str) -> Expr {
        let is_secret = (is_secret_name(name) && !VARIABLE.is_match(text)) || text.starts_with("Encrypted ");
        if is_secret && !text.is_empty() { Redactor::reference(name) } else { self.redactor.named_value(text, name) }
    }

    /// Adds a component for a step or an entry.
    pub fn part(&'a self, element: Xml) -> Part<'a> {
        let mut job = self.job.borrow_mut();
        let name = distinct(&self.redactor.redact(element.child_text("name")), |name| job.component(name).is_none());
        let mut component = Component::new(name.clone(), element.child_text("type"), element.line);
        let place = element.child("GUI").unwrap_or(element);
        component.position = place.child_text("xloc").parse().ok().zip(place.child_text("yloc").parse().ok());
        component.note = Some(element.child_text("description").trim())
            .filter(|note| !note.is_empty())
            .map(|note| self.redactor.redact(note));
        job.components.push(component);
        Part { reading: self, name, settings: Settings::new(element, &self.seen), document: self.document, bound: &[] }
    }
}

/// A step or an entry. It reads as its settings.
#[derive(Clone)]
pub struct Part<'a> {
    pub reading: &'a Reading<'a>,
    /// That of the component which answers for it: inside a mapping, the step that calls the mapping.
    pub name: Name,
    pub settings: Settings<'a>,
    /// The document that holds it, and so its connections.
    pub document: &'a Document,
    /// The variables that a mapping has of its own.
    pub bound: &'a [(String, Expr)],
}

impl<'a> Deref for Part<'a> {
    type Target = Settings<'a>;

    fn deref(&self) -> &Settings<'a> {
        &self.settings
    }
}

impl Part<'_> {
    /// A text of the export as a value, as it stands.
    pub fn text(&self, text: &str) -> Expr {
        self.reading.redactor.value(text)
    }

    /// The same, with its variables substituted. One that is not set stays as it is written.
    pub fn expanded(&self, text: &str) -> Expr {
        let (mut parts, mut done) = (Vec::new(), 0);
        let has_variables = text.contains(['$', '%']);
        for found in has_variables.then(|| VARIABLE.captures_iter(text)).into_iter().flatten() {
            let whole = found.get_match();
            parts.push(self.text(&text[done..whole.start()]));
            done = whole.end();
            parts.push(match found.get(1).or(found.get(2)) {
                Some(name) => self.variable(name.as_str()).or_else(self.text(whole.as_str())),
                None => {
                    let bytes = found[3].split(',').filter_map(|byte| u8::from_str_radix(byte.trim(), 16).ok());
                    Expr::text(bytes.map(char::from).collect::<String>())
                }
            });
        }
        parts.push(self.text(&text[done..]));
        Expr::concat(parts)
    }

    /// The setting at this path, with its variables substituted.
    pub fn expand(&self, path: &str) -> Expr {
        self.expanded(self.get(path))
    }

    /// A setting that holds a whole number or variables, as an `Int64`. Anything else reads as `default`.
    pub fn whole_number(&self, text: &str, default: i64) -> Expr {
        let default = crate::convert::integer(default);
        match self.expanded(text.trim()) {
            text if text.as_text().is_some_and(|text| text.parse::<i64>().is_err()) => default,
            text => text.apply(decant_ir::Prim::Parse, Type::Int64).or_else(default),
        }
    }

    /// Null while it is not set.
    pub fn variable(&self, name: &str) -> Expr {
        match (self.bound.iter().rev().find(|(bound, _)| bound == name), self.document.built_in(name)) {
            (Some((_, value)), _) => value.clone(),
            (None, Some(own)) if !std::ptr::eq(self.document, self.reading.document) => self.text(&own),
            _ => self.reading.parameter(name),
        }
    }

    /// Where a failure in this field is said to be.
    pub fn origin(&self, field: &str) -> Name {
        format!("{}.{}", self.name, self.reading.redactor.redact(field)).into()
    }

    /// A stored password: the variable that it is, or else a reference to the secret of its owner.
    pub fn secret(&self, owner: &str, stored: &str) -> Expr {
        match stored.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            Some(variable) if !variable.contains(['{', '}']) => self.expanded(stored),
            _ if ["", "Encrypted"].contains(&stored) => Expr::text(""),
            _ => Redactor::reference(&format!("{owner}.password")),
        }
    }

    /// Columns of Kettle can always be null.
    pub fn column(&self, name: &str, ty: Type) -> Col {
        self.reading.ids.column(self.reading.redactor.redact(name), ty, true)
    }

    pub fn component(&self, change: impl FnOnce(&mut Component)) {
        if let Some(component) = self.reading.job.borrow_mut().component_mut(&self.name) {
            change(component);
        }
    }

    /// Flags a real risk.
    pub fn review(&self, code: &'static str, message: &str) {
        self.component(|component| component.flag(code, self.reading.redactor.redact(message)));
    }

    /// Records a named part of the behaviour that is not carried across.
    pub fn partial(&self, code: &'static str, message: &str) {
        self.component(|component| component.partial(code, self.reading.redactor.redact(message)));
    }

    /// Lowers the status if a setting has not been read that is neither off nor `cosmetic`.
    pub fn account(&self, cosmetic: &[&str]) {
        let unread = self.unread(&|name| COSMETIC.contains(&name) || cosmetic.contains(&name));
        if !unread.is_empty() {
            let message =
                format!("These settings are not carried across: {}. Check that they do not matter.", unread.join(", "));
            self.partial("settings-left-over", &message);
        }
    }

    /// Makes a placeholder of the component.
    pub fn refuse(&self, gap: &Gap) {
        let (redactor, status): (_, Status) = (&self.reading.redactor, status_of(gap));
        self.component(|component| {
            component.refuse(status, Gap::new(gap.code, redactor.redact(&gap.message)));
            (component.original, component.review) = (outline::lines(self.element, redactor), Vec::new());
        });
    }
}
