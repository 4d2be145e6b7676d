//! Lowers one job: what its components share, and the account of what became of each.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use decant_ir::{Component, Ids, Job, JobHeader, Status};
use decant_java::Place;
use decant_source::canvas::no_converter;
use decant_source::xml::Element;
use decant_source::{Problem, Redactor};

use crate::context::{self, Contexts};
use crate::model::Graph;
use crate::project::{Item, Project};
use crate::settings::{Settings, value_of};
use crate::subjobs::Subjobs;
use crate::{Result, components, unsupported};

pub struct Lowering<'a> {
    pub project: &'a Project<'a>,
    pub item: &'a Item<'a>,
    pub root: &'a Element<'a>,
    pub graph: Graph<'a>,
    pub contexts: Contexts,
    pub redactor: Redactor,
    pub ids: Ids,
    pub subjobs: Subjobs,
    /// The job so far. Its first components are those of the graph's nodes, in their order.
    pub job: RefCell<Job>,
    /// The texts in quotes in all Java that names `globalMap`, so that only variables which are read get set.
    mentions: BTreeSet<&'a str>,
    /// What the body of a loop can see of the code around it.
    pub surroundings: RefCell<Surroundings<'a>>,
}

#[derive(Default)]
pub struct Surroundings<'a> {
    /// Row links, by index, whose current row the loop runs for.
    pub links: Vec<usize>,
    pub locals: Vec<(String, Place)>,
    /// The columns of those rows that the body has read, by link and name.
    pub columns_read: BTreeSet<(usize, &'a str)>,
}

pub fn read(project: &Project<'_>, item: &Item<'_>, header: JobHeader) -> std::result::Result<Job, Problem> {
    item.file.xml(|root| match root.name {
        "ProcessType" => Ok(Lowering::new(project, item, root, header).lower()),
        other => Err(Problem::new(&item.file.path, format_args!("not a Talend job: its root element is <{other}>"))),
    })?
}

/// All Java of a job, and some text that is not.
fn java<'a>(root: &'a Element<'a>) -> Vec<&'a str> {
    fn expressions<'a>(element: &'a Element<'a>, found: &mut Vec<&'a str>) {
        found.extend(["expression", "expressionFilter"].into_iter().filter_map(|name| element.attribute(name)));
        element.children.iter().for_each(|child| expressions(child, found));
    }
    let mut found = Vec::new();
    for element in root.all("node").chain(root.all("connection")) {
        found.extend(Settings::of(element).texts());
        found.extend(element.attribute("stringData"));
        element.all("nodeData").for_each(|data| expressions(data, &mut found));
    }
    found.retain(|code| code.contains(['"', '\'', '=']));
    found
}

impl<'a> Lowering<'a> {
    fn new(project: &'a Project<'a>, item: &'a Item<'a>, root: &'a Element<'a>, header: JobHeader) -> Lowering<'a> {
        let (graph, redactor) = (Graph::read(root), Redactor::new(&item.label));
        let contexts = context::read(root, project, item, &redactor);
        root.all("node").for_each(|node| Settings::of(node).teach(&redactor));
        let java = java(root);
        java.iter().for_each(|code| redactor.learn_from(code));
        let mentions =
            java.into_iter().filter(|code| code.contains("globalMap")).flat_map(|code| code.split('"')).collect();

        let shown =
            |text: Option<&str>| text.map(str::trim).filter(|text| !text.is_empty()).map(|text| redactor.redact(text));
        let mut job = Job::new(header);
        let version: Vec<String> = item.version.iter().map(u32::to_string).collect();
        let author = project.users.get(&item.properties.author).map(String::as_str);
        let about = [("Version", Some(&*version.join("."))), ("Author", author)]
            .map(|(name, value)| Some((name, shown(value)?)));
        job.about = about.into_iter().flatten().collect();
        job.description = shown(Some(&[&*item.properties.purpose, &item.properties.description].join("\n\n")));
        job.notes = root.all("note").filter_map(|note| shown(note.attribute("text"))).collect();
        (job.parameters, job.environments) = (contexts.parameters.clone(), contexts.environments.clone());
        for node in &graph.nodes {
            let number = |name| node.element.get(name).parse().ok();
            let caption =
                value_of(node.element, "LABEL").filter(|label| !label.contains(['<', '\n']) && !label.contains("__"));
            job.components.push(Component {
                enabled: false,
                position: number("posX").zip(number("posY")),
                label: shown(caption.map(|caption| caption.trim_matches('"'))),
                note: shown(value_of(node.element, "COMMENT")),
                ..Component::new(node.name.clone(), node.kind, node.element.line)
            });
        }
        let (subjobs, ids) = (Subjobs::of(&graph), Ids::default());
        Lowering {
            project,
            item,
            root,
            graph,
            contexts,
            redactor,
            ids,
            subjobs,
            job: RefCell::new(job),
            mentions,
            surroundings: RefCell::default(),
        }
    }

    fn lower(self) -> Job {
        components::job_settings(&self);
        self.lower_subjobs();
        let mut job = self.job.into_inner();
        job.ids = self.ids.issued();
        for (component, node) in job.components.iter_mut().zip(&self.graph.nodes) {
            if !component.enabled && components::converter(node.kind).is_none() {
                component.refuse(Status::Unsupported, no_converter(node.kind));
            }
        }
        job
    }

    /// Whether any Java of the job may read this variable.
    pub fn is_read(&self, key: &str) -> bool {
        // A key may be put together, as in `name + "_NB_LINE"`.
        let mut endings = key.match_indices(['_', '.']).map(|(start, _)| &key[start..]);
        self.mentions.contains(key) || endings.any(|ending| self.mentions.contains(ending))
    }

    /// The variables of this component that some Java reads, without the component's name.
    pub fn variables_read(&self, component: &str) -> Vec<&'a str> {
        let prefix = format!("{component}_");
        let own = self.mentions.iter().filter_map(|key| key.strip_prefix(prefix.as_str()));
        own.filter(|name| !name.is_empty() && name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_'))
            .collect()
    }

    pub fn shared_local(&self, name: &str) -> Option<Place> {
        self.surroundings.borrow().locals.iter().rev().find(|(found, _)| found == name).map(|(_, place)| place.clone())
    }

    /// A column of a link that does not enter the component. `None` when there is no link of this name.
    pub fn outer_row(&self, label: &str, name: &str) -> Option<Result<Place>> {
        let (index, link) =
            self.graph.links.iter().enumerate().find(|(_, link)| link.carries_rows() && link.label == label)?;
        let mut surroundings = self.surroundings.borrow_mut();
        let column = self.graph.schema(link).into_iter().find(|column| column.name == name);
        Some(match column.filter(|_| surroundings.links.contains(&index)) {
            Some(column) => {
                surroundings.columns_read.insert((index, column.name));
                column.ty().map(|ty| Place::Global(format!("{label}.{name}").into(), ty))
            }
            None => Err(unsupported(format_args!("`{label}.{name}` from a link that does not enter it"))),
        })
    }

    /// The author's title of the subjob that starts at this component.
    pub fn titles(&self) -> BTreeMap<&'a str, String> {
        let title = |subjob| {
            Some((
                value_of(subjob, "UNIQUE_NAME")?,
                value_of(subjob, "SUBJOB_TITLE").filter(|title| !title.trim().is_empty())?,
            ))
        };
        self.root.all("subjob").filter_map(title).map(|(start, title)| (start, self.redactor.redact(title))).collect()
    }
}
