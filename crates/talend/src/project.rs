//! Finds the projects, jobs and routines among the files of the exports.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use decant_ir::{JobHeader, Name};
use decant_java::{Classes, Trust};
use decant_source::xml::Element;
use decant_source::{Found, Problem, SourceFile};
use rayon::prelude::*;

use crate::{LIBRARY, lowering};

/// A project's folder: which export holds it, and its path there.
type Folder<'a> = (usize, &'a str);

/// The latest version of a job, with what its `.properties` file says.
pub struct Item<'a> {
    pub file: &'a SourceFile,
    pub id: Name,
    pub label: String,
    pub version: Vec<u32>,
    pub properties: Properties,
}

#[derive(Default)]
pub struct Properties {
    /// What other jobs call it by.
    id: String,
    label: String,
    version: String,
    deleted: bool,
    pub purpose: String,
    pub description: String,
    /// A key into [`Project::users`].
    pub author: String,
}

pub struct Project<'a> {
    pub name: String,
    pub users: BTreeMap<String, String>,
    pub routines: Arc<Classes>,
    pub items: Vec<Item<'a>>,
    /// The context files of built jobs, which operators edit.
    pub context_files: Vec<&'a SourceFile>,
}

impl Project<'_> {
    /// By its id, else by its label where no id is known or the label is unique.
    pub fn called(&self, id: &str, label: &str) -> Option<&Item<'_>> {
        let id = id.rsplit(':').next().unwrap_or(id);
        let mut labelled = self.items.iter().filter(|item| item.label == label);
        let by_label = labelled.next().filter(|_| labelled.next().is_none());
        self.items.iter().find(|item| !id.is_empty() && item.properties.id == id).or(by_label)
    }
}

/// Where the path has a folder of this name, outermost first.
fn before_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let mut starts = [0].into_iter().chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    let start = starts.find(|start| path[*start..].strip_prefix(folder).is_some_and(|rest| rest.starts_with('/')))?;
    Some(path[..start].trim_end_matches('/'))
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn folder_of(file: &SourceFile) -> Folder<'_> {
    // Studio leaves builds, with their own items, among a project's Maven files.
    let built = file.path.rfind("/items/").filter(|_| before_folder(&file.path, "poms").is_some());
    if let Some((start, inside)) = built.and_then(|start| Some((start, before_folder(&file.path[start..], "process")?)))
    {
        return (file.export, &file.path[..start + inside.len()]);
    }
    let known = ["process", "code/routines", "routes"].iter().find_map(|folder| before_folder(&file.path, folder));
    (file.export, known.unwrap_or_else(|| parent(&file.path)))
}

/// Studio keeps generated files and stale copies of items in these.
fn is_stale(file: &SourceFile, projects: &BTreeSet<Folder<'_>>) -> bool {
    before_folder(&file.path, "temp").is_some_and(|folder| projects.contains(&(file.export, folder)))
        || [".metadata", ".Java", "code/routines/system"].iter().any(|name| before_folder(&file.path, name).is_some())
}

fn properties(root: &Element<'_>) -> Properties {
    let get = |name| root.child("Property").map(|property| property.get(name).to_owned()).unwrap_or_default();
    let author = root.child("Property").and_then(|property| property.child("author"));
    Properties {
        id: get("id"),
        label: get("label"),
        version: get("version"),
        deleted: root.child("ItemState").is_some_and(|state| state.is_true("deleted")),
        purpose: get("purpose"),
        description: get("description"),
        author: author.and_then(|author| author.get("href").split_once('#')).map_or("", |(_, id)| id).to_owned(),
    }
}

fn version(text: &str) -> Option<Vec<u32>> {
    text.split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>().filter(|parts| parts.len() == 2)
}

impl<'a> Item<'a> {
    fn new(file: &'a SourceFile, properties: Properties) -> Item<'a> {
        let stem = file.stem().rsplit('/').next().unwrap_or_default();
        let named = stem.rsplit_once('_').and_then(|(label, digits)| Some((label, version(digits)?)));
        let label =
            if properties.label.is_empty() { named.as_ref().map_or(stem, |named| named.0) } else { &properties.label };
        let version = named.map(|named| named.1).or_else(|| version(&properties.version)).unwrap_or_default();
        Item { file, id: label.into(), label: label.to_owned(), version, properties }
    }
}

/// The latest version of each item, unless it lies in the recycle bin.
fn latest(items: Vec<Item<'_>>) -> Vec<Item<'_>> {
    let key =
        |item: &Item<'_>| if item.properties.id.is_empty() { item.label.clone() } else { item.properties.id.clone() };
    let mut newest: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for item in &items {
        let version = newest.entry(key(item)).or_default();
        *version = item.version.clone().max(std::mem::take(version));
    }
    items.into_iter().filter(|item| newest[&key(item)] == item.version && !item.properties.deleted).collect()
}

pub fn find(files: &[SourceFile]) -> Found<'_> {
    let is_project = |file: &&SourceFile| file.name().eq_ignore_ascii_case("talend.project");
    let descriptors: BTreeMap<Folder<'_>, &SourceFile> =
        files.iter().filter(is_project).map(|file| ((file.export, parent(&file.path)), file)).collect();
    let roots = descriptors.keys().copied().collect();
    let siblings: BTreeMap<(usize, &str), &SourceFile> = files
        .iter()
        .filter(|file| file.has_extension("properties"))
        .map(|file| ((file.export, file.stem()), file))
        .collect();

    let is_routine =
        |file: &SourceFile| file.has_extension("item") && before_folder(&file.path, "code/routines").is_some();
    let is_damaged = |file: &SourceFile| file.has_extension("item") && file.root.is_none() && is_meant_as_job(file);
    let wanted = |file: &&SourceFile| {
        (file.has_root("ProcessType") || is_routine(file) || is_damaged(file)) && !is_stale(file, &roots)
    };
    let described: Vec<(Item<'_>, Option<Problem>)> = files
        .par_iter()
        .filter(wanted)
        .map(|file| match siblings.get(&(file.export, file.stem())).map(|sibling| sibling.xml(properties)) {
            Some(Err(problem)) => (Item::new(file, Properties::default()), Some(problem)),
            found => (Item::new(file, found.and_then(Result::ok).unwrap_or_default()), None),
        })
        .collect();

    let mut found = Found::default();
    let mut folders: BTreeMap<Folder<'_>, (Vec<Item<'_>>, Vec<Item<'_>>)> = BTreeMap::new();
    for (item, problem) in described {
        found.problems.extend(problem);
        let (jobs, routines) = folders.entry(folder_of(item.file)).or_default();
        if is_routine(item.file) { routines.push(item) } else { jobs.push(item) }
    }
    folders.retain(|_, (jobs, _)| !jobs.is_empty());
    found.problems.extend(builds_without_items(files, &folders.keys().copied().collect::<Vec<_>>()));
    if folders.is_empty() {
        return found;
    }
    found.modules = LIBRARY.modules(|class| format!("Talend's system routine {class}."));

    let several = folders.len() > 1;
    let mut taken = BTreeSet::new();
    for (folder, (jobs, routines)) in folders {
        let mut project = Project::new(folder, descriptors.get(&folder).copied(), latest(jobs), files);
        let sources = latest(routines)
            .into_iter()
            .filter_map(|item| item.file.text().map_err(|problem| found.problems.push(problem)).ok());
        let sources: Vec<String> = sources.collect();
        let sources: Vec<&str> = sources.iter().map(String::as_str).collect();
        let module = |class: &str| {
            if several && !folder.1.is_empty() { format!("{}/{class}", folder.1).into() } else { class.into() }
        };
        project.routines = Arc::new(Classes::compile(&sources, Trust::User, Some(LIBRARY.clone()), module));
        found.modules.extend(project.routines.modules(|class| format!("The routine {class}, converted from Java.")));
        project.assign_ids(folder.1, &mut taken);

        let project = Arc::new(project);
        for (index, item) in project.items.iter().enumerate() {
            let header = JobHeader {
                id: item.id.clone(),
                name: item.label.as_str().into(),
                tool: "talend",
                file: item.file.path.clone(),
            };
            let project = project.clone();
            found.jobs.push((
                header.clone(),
                Box::new(move || lowering::read(&project, &project.items[index], header.clone())),
            ));
        }
    }
    found
}

/// An `.item` that is not XML is damaged, unless it lies where Talend keeps code or documents.
fn is_meant_as_job(file: &SourceFile) -> bool {
    before_folder(&file.path, "process").is_some() || !file.path.contains('/')
}

fn builds_without_items(files: &[SourceFile], projects: &[Folder<'_>]) -> Vec<Problem> {
    let holds_project = |build: &SourceFile| {
        projects.iter().any(|(export, folder)| *export == build.export && folder.starts_with(parent(&build.path)))
    };
    let advice = "this job was built without its design. In Talend Studio, choose Build Job again and tick \"Items\", \
                  or use Export items";
    let builds = files.iter().filter(|file| file.name() == "jobInfo.properties" && !holds_project(file));
    builds.map(|build| Problem::new(&build.path, advice)).collect()
}

impl<'a> Project<'a> {
    fn new(
        folder: Folder<'_>,
        descriptor: Option<&SourceFile>,
        items: Vec<Item<'a>>,
        files: &'a [SourceFile],
    ) -> Project<'a> {
        // The descriptor only adds names, so a project without a readable one still converts.
        let described = descriptor.and_then(|file| {
            file.xml(|root| {
                let users = root.all("User").map(|user| (user.get("xmi:id").to_owned(), user.get("login").to_owned()));
                (root.child("Project").map(|project| project.get("technicalLabel").to_owned()), users.collect())
            })
            .ok()
        });
        let (name, users) = described.unwrap_or_default();
        let build = before_folder(folder.1, "items");
        let is_context = |file: &&SourceFile| {
            file.export == folder.0
                && parent(&file.path).ends_with("/contexts")
                && build.is_some_and(|build| file.path.starts_with(build))
                && before_folder(&file.path, "src").is_none()
        };
        Project {
            name: name.unwrap_or_else(|| folder.1.rsplit('/').next().unwrap_or_default().to_uppercase()),
            users,
            routines: LIBRARY.clone(),
            items,
            context_files: if build.is_some() { files.iter().filter(is_context).collect() } else { Vec::new() },
        }
    }

    /// An id is the project's folder and the label; the file's path where that is not enough.
    fn assign_ids(&mut self, folder: &str, taken: &mut BTreeSet<Name>) {
        let mut uses: BTreeMap<String, usize> = BTreeMap::new();
        self.items.iter().for_each(|item| *uses.entry(item.label.clone()).or_default() += 1);
        for item in &mut self.items {
            let id = match (uses[&item.label], folder) {
                (1, "") => item.label.clone(),
                (1, _) => format!("{folder}/{}", item.label),
                _ => item.file.stem().to_owned(),
            };
            let numbered = (2..).map(|number| format!("{id}~{number}"));
            item.id = [id.clone()]
                .into_iter()
                .chain(numbered)
                .map(Name::from)
                .find(|id| taken.insert(id.clone()))
                .unwrap_or_default();
        }
    }
}
