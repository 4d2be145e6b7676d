//! A job: its entries, and the walk along their hops.

pub mod act;
pub mod calls;
mod conditions;
mod files;
mod flow_control;
mod graph;
mod layout;
pub mod outside;
pub mod results;
mod script;
mod tables;
mod walk;

use decant_ir::{Gap, Name, Status, Stmt};
use decant_source::canvas::{never_runs, no_converter};

use self::graph::{Graph, Role, When};
use self::walk::{Walk, Work};
use crate::Result;
use crate::reading::{Part, Reading};
use crate::settings::Xml;

struct Converter {
    /// The types of entry that it takes.
    kinds: &'static [&'static str],
    convert: fn(&Part<'_>) -> Result<Work>,
    /// The settings that have no bearing on what it does.
    cosmetic: &'static [&'static str],
    /// Its limits, for the table of entries.
    doc: &'static str,
}

fn converters() -> impl Iterator<Item = &'static Converter> {
    [
        flow_control::ENTRIES,
        calls::ENTRIES,
        conditions::ENTRIES,
        files::ENTRIES,
        outside::ENTRIES,
        tables::ENTRIES,
        script::ENTRIES,
    ]
    .into_iter()
    .flatten()
}

/// The types of entry that each converter takes, and its limits.
pub fn documented() -> Vec<(&'static [&'static str], &'static str)> {
    converters().map(|converter| (converter.kinds, converter.doc)).collect()
}

fn entries(job: Xml) -> impl Iterator<Item = Xml> {
    job.all("entries").flat_map(|entries| entries.all("entry"))
}

fn role(entry: Xml) -> Role {
    match entry.child_text("type") {
        "SPECIAL" if entry.child_text("start") == "Y" => Role::Start,
        "SPECIAL" => Role::Dummy,
        "SUCCESS" | "WRITE_TO_LOG" | "MSGBOX_INFO" | "DELAY" => Role::Succeeds,
        "ABORT" => Role::Aborts,
        _ => Role::MayFail,
    }
}

/// `None` for a job without a start.
fn graph(job: Xml, entries: &[Xml]) -> Option<Graph> {
    let roles: Vec<Role> = entries.iter().copied().map(role).collect();
    let mut graph = Graph::new(roles.iter().position(|role| *role == Role::Start)?, roles);
    for hop in job.all("hops").flat_map(|hops| hops.all("hop")).filter(|hop| hop.child_text("enabled") != "N") {
        let end = |name: &str, copy: &str| {
            let number = |text: &str| text.parse().unwrap_or(0);
            entries.iter().position(|entry| {
                entry.child_text("name").eq_ignore_ascii_case(hop.child_text(name))
                    && number(entry.child_text("nr")) == number(hop.child_text(copy))
            })
        };
        let when = match (hop.child_text("unconditional"), hop.child_text("evaluation")) {
            ("Y", _) => When::Always,
            (_, "N") => When::Failure,
            _ => When::Success,
        };
        if let Some((from, to)) = end("from", "from_nr").zip(end("to", "to_nr")) {
            graph.connect(from, to, when);
        }
    }
    Some(graph)
}

fn convert(entry: &Part<'_>) -> Result<Work> {
    let kind = entry.get("type");
    let converter = converters().find(|converter| converter.kinds.contains(&kind)).ok_or_else(|| no_converter(kind))?;
    let work = Work { is_parallel: entry.flag("parallel"), ..(converter.convert)(entry)? };
    entry.account(converter.cosmetic);
    Ok(work)
}

fn placeholder(entry: &Part<'_>, gap: &Gap) -> Work {
    entry.refuse(gap);
    Work::of([Stmt::Placeholder(entry.name.clone())])
}

pub fn read<'a>(reading: &'a Reading<'a>) {
    let elements: Vec<Xml> = entries(reading.document.element).collect();
    let parts: Vec<Part<'a>> = elements.iter().map(|element| reading.part(element)).collect();
    let Some(graph) = graph(reading.document.element, &elements) else {
        return parts.iter().for_each(|part| part.refuse(&crate::invalid("the job has no start")));
    };
    let (runs, cycles) = (graph.reached(graph.start, None), graph.cycles());
    let work = |(index, entry): (usize, &Part<'a>)| {
        if !runs[index] {
            entry.component(|component| component.enabled = false);
            entry.component(|component| component.refuse(Status::Unsupported, never_runs()));
            return None;
        }
        let message = "Its hop goes back to a loop that has several ways in, or branches that wait for the loop's end.";
        let converted = match cycles.iter().any(|cycle| cycle.from == index && !cycle.is_loop) {
            true => Err(Gap::new("loop-unsupported", message)),
            false => convert(entry),
        };
        Some(converted.unwrap_or_else(|gap| placeholder(entry, &gap)))
    };
    let works = parts.iter().enumerate().map(work).collect();
    let names: Vec<Name> = parts.iter().map(|part| part.name.clone()).collect();
    Walk { graph: &graph, names: &names, cycles: &cycles, works, job: &mut reading.job.borrow_mut() }.build();
}
