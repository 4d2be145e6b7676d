//! Finds the transformations and jobs of an export, and what they share.

mod references;

use std::collections::BTreeSet;
use std::sync::Arc;

use decant_ir::{Job, JobHeader, Name};
use decant_source::canvas::distinct;
use decant_source::{Found, JobReader, Problem, SourceFile};
use rayon::prelude::*;

use crate::reading::Reading;
use crate::settings::Xml;
use crate::{jobs, library, transformation};

pub use references::Wanted;

const ROOTS: [&str; 5] = ["transformation", "job", "repository", "connection", "sharedobjects"];

/// A transformation or a job.
pub struct Document {
    pub header: JobHeader,
    pub element: Xml,
    /// Whether its file is the export of a whole repository.
    pub in_repository: bool,
    /// Its calls, once a search for result rows has listed them.
    pub calls: std::sync::OnceLock<Vec<(Xml, Vec<String>)>>,
}

/// A file of names and values, such as `kettle.properties`.
pub struct Properties {
    pub file: Name,
    pub values: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Project {
    /// Whether the jobs ran on a Kettle before 10.
    pub is_old: bool,
    pub documents: Vec<Document>,
    /// The connections of `shared.xml` and of `.kdb` files, each after its file.
    pub connections: Vec<(Name, Xml)>,
    pub properties: Vec<Properties>,
}

impl Document {
    pub fn is_job(&self) -> bool {
        self.element.name == "job"
    }

    /// The element that holds its name and parameters.
    pub fn about(&self) -> Xml {
        self.element.child("info").unwrap_or(self.element)
    }

    pub fn parameters(&self) -> impl Iterator<Item = Xml> {
        let all = self.about().all("parameters").flat_map(|parameters| parameters.all("parameter"));
        all.filter(|parameter| !parameter.child_text("name").is_empty())
    }

    /// Its folder in the export, from a leading slash.
    pub fn folder(&self) -> String {
        format!("/{}", self.header.file.rsplit_once('/').map_or("", |(folder, _)| folder))
    }

    /// Its folder in the repository that it was saved in.
    pub fn directory(&self) -> &'static str {
        Some(self.about().child_text("directory")).filter(|path| !path.is_empty()).unwrap_or("/")
    }

    /// The value of a variable that Kettle sets for it.
    pub fn built_in(&self, name: &str) -> Option<String> {
        let name = name.strip_prefix("Internal.")?;
        let own = name.strip_prefix(if self.is_job() { "Job." } else { "Transformation." });
        Some(match (name, own) {
            ("Entry.Current.Directory", _) if self.in_repository => self.directory().to_owned(),
            // A transformation that runs alone is taken to lie beside its job.
            ("Entry.Current.Directory" | "Job.Filename.Directory", _) | (_, Some("Filename.Directory")) => {
                self.folder()
            }
            (_, Some("Repository.Directory")) => self.directory().to_owned(),
            (_, Some("Filename.Name")) => self.header.file.rsplit('/').next()?.to_owned(),
            (_, Some("Name")) => self.header.name.to_string(),
            _ => return None,
        })
    }
}

/// How many folders two paths of the export share from its root.
pub fn nearness(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

impl Project {
    /// From the nearest file of this name that has the key.
    pub fn property(&self, document: &Document, file_name: &str, key: &str) -> Option<&str> {
        let files = self.properties.iter().filter(|found| found.file.rsplit('/').next() == Some(file_name));
        let values =
            files.filter_map(|found| Some((&found.file, &found.values.iter().rfind(|(name, _)| name == key)?.1)));
        values.max_by_key(|(file, _)| nearness(file, &document.header.file)).map(|(_, value)| value.as_str())
    }

    /// What a variable holds when nothing has set it.
    pub fn default_of(&self, document: &Document, name: &str) -> Option<&str> {
        let declared = document.parameters().find(|parameter| parameter.child_text("name") == name);
        let declared = declared.map(|parameter| parameter.child_text("default_value"));
        let of_java = || {
            let known =
                [("java.io.tmpdir", "/tmp"), ("user.home", "/home"), ("file.separator", "/"), ("line.separator", "\n")];
            known.into_iter().find(|(known, _)| *known == name).map(|(_, value)| value)
        };
        let given = declared.filter(|default| !default.is_empty());
        given.or_else(|| self.property(document, "kettle.properties", name)).or(declared).or_else(of_java)
    }

    fn read(&self, document: &Document) -> Job {
        let reading = Reading::new(self, document);
        if document.is_job() {
            jobs::read(&reading)
        } else {
            transformation::read(&reading)
        }
        reading.finish()
    }

    fn add(&mut self, file: &SourceFile, root: Xml, ids: &mut BTreeSet<String>) {
        let within = |collection, name| root.all(collection).flat_map(move |collection| collection.all(name));
        let all = [root].into_iter().chain(within("transformations", "transformation")).chain(within("jobs", "job"));
        for element in all.filter(|document| document.child("info").or(document.child("entries")).is_some()) {
            let name =
                Some(element.child("info").unwrap_or(element).child_text("name")).filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| file.stem().rsplit('/').next().unwrap_or_default());
            let id = distinct(&format!("{}/{name}", file.path), |id| ids.insert(id.to_owned()));
            let header = JobHeader { id, name: name.into(), tool: "pentaho", file: file.path.clone() };
            self.documents.push(Document {
                header,
                element,
                in_repository: root.name == "repository",
                calls: Default::default(),
            });
        }
        let shared = root.all("connection").filter(|_| root.name == "sharedobjects");
        let connections = shared.chain(Some(root).filter(|root| root.name == "connection"));
        self.connections.extend(connections.map(|connection| (file.path.clone(), connection)));
    }
}

/// `version` is the major version of the Kettle that ran the jobs.
pub fn find(files: &[SourceFile], version: u8) -> Found<'_> {
    let files_with = |roots: &'static [&str]| files.iter().filter(|file| roots.iter().any(|root| file.has_root(root)));
    let mut found = Found::default();
    if files_with(&ROOTS[..3]).next().is_none() {
        return found;
    }
    let parse = |file| (file, SourceFile::kept_xml(file));
    let parsed: Vec<(&SourceFile, Result<Xml, Problem>)> =
        files_with(&ROOTS).collect::<Vec<_>>().into_par_iter().map(parse).collect();
    let (mut project, mut ids) = (Project { is_old: version < 10, ..Project::default() }, BTreeSet::new());
    for (file, root) in parsed {
        root.map_or_else(|problem| found.problems.push(problem), |root| project.add(file, root, &mut ids));
    }
    for file in files.iter().filter(|file| file.has_extension("properties") && file.root.is_none()) {
        let add = |text: String| {
            project.properties.push(Properties { file: file.path.clone(), values: decant_source::properties(&text) })
        };
        file.text().map_or_else(|problem| found.problems.push(problem), add);
    }
    let project = Arc::new(project);
    for (index, document) in project.documents.iter().enumerate() {
        let project = project.clone();
        let read: JobReader<'_> = Box::new(move || Ok(project.read(&project.documents[index])));
        found.jobs.push((document.header.clone(), read));
    }
    found.modules = if project.documents.is_empty() { Vec::new() } else { library::modules() };
    found
}
