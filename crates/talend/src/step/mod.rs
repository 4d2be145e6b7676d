//! What a component's converter works with: its settings and inputs, and the means to say what it does.

mod build;
mod java;

use std::collections::BTreeMap;

use decant_ir::passes::plan::Plan;
use decant_ir::{Expr, Flow, Gap, Name, Op, OpKind, Port, Review, Script, Source, Status, Stmt};
use decant_java::JType;
use decant_source::canvas::no_converter;

pub use build::{Branch, Values};

use crate::components::{self, Role};
use crate::lowering::Lowering;
use crate::model::{Link, LinkKind, Node};
use crate::rows::{Member, Names, Rows};
use crate::settings::Settings;
use crate::subjobs::store_name;
use crate::{Result, invalid, unsupported};

/// The components of one flow, as far as they are converted.
#[derive(Default)]
pub struct Unit<'a> {
    pub done: Vec<usize>,
    /// By link.
    rows: BTreeMap<usize, Rows<'a>>,
    /// Talend runs the opening code of a flow's components from the last to the first.
    before: Vec<Vec<Stmt>>,
    ops: Vec<Op>,
    after: Vec<Stmt>,
    /// Names for the task, each with how well it tells what the task is for.
    titles: Vec<(u8, Name)>,
    /// Columns that hold the text of an error: each with its component and port.
    inexact: Vec<(usize, Port, u32)>,
}

impl Unit<'_> {
    pub fn finish(&mut self, job: &Lowering<'_>, body: &mut Vec<Stmt>) {
        body.extend(self.before.drain(..).rev().flatten());
        let flow = Flow { ops: std::mem::take(&mut self.ops) };
        let plan = (!self.inexact.is_empty()).then(|| Plan::of(&flow));
        for (node, port, column) in &self.inexact {
            if plan.as_ref().is_some_and(|plan| plan.port(port).live.contains(column)) {
                let message = "Its error message is decant's own, where Talend gives the text of a Java exception. \
                               Check whatever reads or keeps that text.";
                job.job.borrow_mut().components[*node].flag("error-text", message);
            }
        }
        if !flow.ops.is_empty() {
            body.push(Stmt::Flow(flow));
        }
        body.append(&mut self.after);
    }

    pub fn absorb(&mut self, other: Unit<'_>) {
        self.done.extend(other.done);
        self.titles.extend(other.titles);
    }

    pub fn title(&self) -> Option<Name> {
        self.titles.iter().rev().max_by_key(|(rank, _)| *rank).map(|(_, title)| title.clone())
    }
}

pub struct Step<'s, 'a> {
    pub job: &'s Lowering<'a>,
    pub node: &'s Node<'a>,
    pub settings: Settings<'a>,
    index: usize,
    /// In merge order.
    pub inputs: Vec<(&'s Link<'a>, Rows<'a>)>,
    /// What Java can name, besides the job's own fields.
    pub objects: Vec<(&'a str, Names<'a>)>,
    /// The rows of the unit's earlier links.
    upstream: Vec<(usize, Rows<'a>)>,
    made: Unit<'a>,
    flags: Vec<Review>,
    partial: Vec<Review>,
    published: Vec<&'static str>,
    /// Hand-written code, to be shown beside its translation.
    pub code: Option<&'a str>,
    iterations: Option<Vec<Stmt>>,
    /// The queries whose rows nothing but this component reads.
    queries: Vec<Op>,
}

impl<'s, 'a> Step<'s, 'a> {
    pub fn new(job: &'s Lowering<'a>, index: usize) -> Step<'s, 'a> {
        let node = &job.graph.nodes[index];
        Step {
            job,
            node,
            settings: Settings::of(node.element),
            index,
            inputs: Vec::new(),
            objects: Vec::new(),
            upstream: Vec::new(),
            made: Unit::default(),
            flags: Vec::new(),
            partial: Vec::new(),
            published: vec!["ERROR_MESSAGE"],
            code: None,
            iterations: None,
            queries: Vec::new(),
        }
    }

    /// Converts a part of a component that lies outside its flow. A gap makes the component a placeholder.
    pub fn on_its_own<T>(
        job: &'s Lowering<'a>,
        index: usize,
        convert: impl FnOnce(&mut Step<'s, 'a>) -> Result<T>,
    ) -> Option<T> {
        let mut step = Step::new(job, index);
        let result = convert(&mut step);
        step.account(result.as_ref().err().map(|gap| (Status::Manual, gap.clone())));
        result.ok()
    }

    /// Converts a component and adds it to the unit, or a placeholder in its stead.
    pub fn convert(job: &'s Lowering<'a>, index: usize, unit: &mut Unit<'a>) {
        let mut step = Step::new(job, index);
        step.connect(unit);
        let read_first = step.made.ops.len();
        let converter =
            components::converter(step.node.kind).filter(|_| ["", "Standard"].contains(&job.root.get("jobType")));
        let outcome = match converter {
            _ if !step.node.active => step.pass_through().map_err(|gap| (Status::Manual, gap)),
            Some(converter) => step.run(converter).map_err(|gap| (Status::Manual, gap)),
            None => Err((Status::Unsupported, no_converter(step.node.kind))),
        };
        if outcome.is_err() {
            step.made.ops.truncate(read_first);
            step.placeholder();
        }
        step.account(outcome.err());
        step.keep_gathered_rows();
        let Unit { rows, before, ops, after, titles, inexact, .. } = step.made;
        unit.rows.extend(rows);
        unit.before.push(before.into_iter().flatten().collect());
        // A query that is now repeated for each row takes the place of the one that ran once.
        let is_repeated = |query: &Op| ops.iter().any(|op| op.component == query.component);
        unit.ops.retain(|op| !(matches!(op.kind, OpKind::Read(_)) && is_repeated(op)));
        unit.ops.extend(ops);
        unit.after.extend(after);
        unit.titles.extend(titles);
        unit.inexact.extend(inexact);
    }

    fn connect(&mut self, unit: &Unit<'a>) {
        let graph = &self.job.graph;
        for (index, link) in graph.links_to(self.index).filter(|(_, link)| link.carries_rows()) {
            let rows = unit.rows.get(&index).cloned();
            let rows =
                rows.unwrap_or_else(|| self.read_store(store_name(link, graph), &graph.schema(link), link.label));
            self.inputs.push((link, rows));
        }
        self.inputs.sort_by_key(|(link, _)| link.merge_order);
        let is_query = |op: &&Op| matches!(&op.kind, OpKind::Read(read) if matches!(read.source, Source::Query(_)));
        let is_own = |op: &&Op| {
            let (id, mut read) = (op.outputs[0].id, unit.ops.iter().flat_map(|other| &other.inputs));
            let looks_up = |(link, rows): &(&Link<'_>, Rows<'_>)| link.kind == LinkKind::Lookup && rows.port.id == id;
            self.inputs.iter().any(looks_up) && read.all(|port| port.id != id)
        };
        self.queries = unit.ops.iter().filter(is_query).filter(is_own).cloned().collect();
        // Java may name any earlier link of the flow. Here it can as long as the column still travels with the rows.
        let present =
            self.inputs.iter().find(|(link, _)| link.kind == LinkKind::Main).map(|(_, rows)| &rows.port.columns);
        for (index, rows) in &unit.rows {
            let members =
                rows.members.iter().filter(|member| present.is_some_and(|columns| columns.contains(&member.column)));
            let visible = Rows { port: rows.port.clone(), members: members.cloned().collect() };
            if !visible.members.is_empty() {
                self.objects.push((graph.links[*index].label, visible.names()));
                self.upstream.push((*index, visible));
            }
        }
    }

    fn run(&mut self, converter: &components::Converter) -> Result<()> {
        if converter.role == Role::Rows && self.inputs.is_empty() {
            return Err(invalid("no rows reach it"));
        }
        let iterated_lookup = |link: &Link<'_>| {
            link.kind == LinkKind::Lookup
                && self.job.graph.links_to(link.source).any(|(_, into)| into.kind == LinkKind::Iterate)
        };
        if self.inputs.iter().any(|(link, _)| iterated_lookup(link)) {
            return Err(unsupported("a lookup that a loop feeds"));
        }
        self.refuse_if_on(&["VALIDATION_RULES"])?;
        (converter.convert)(self)?;
        self.iterate_by_default()?;
        let (graph, index) = (&self.job.graph, self.index);
        let outgoing = || graph.links_from(index);
        if let Some((_, link)) = outgoing().find(|(index, link)| {
            link.kind == LinkKind::Other || (link.carries_rows() && !self.made.rows.contains_key(index))
        }) {
            return Err(unsupported(format_args!("the link `{}`", link.label)));
        }
        if let Some(name) =
            self.job.variables_read(&self.node.name).into_iter().find(|name| !self.published.contains(name))
        {
            return Err(unsupported(format_args!("its variable {name}")));
        }
        let left_over = self.settings.left_over();
        if !left_over.is_empty() {
            let message = format!(
                "These settings were not carried across: {}. Check whether the result depends on them.",
                left_over.join(", ")
            );
            self.partial("settings-left-over", message);
        }
        if outgoing().any(|(_, link)| link.kind == LinkKind::ComponentError) && !self.made.ops.is_empty() {
            let message = "Spark runs a flow as a whole, so a failure that names no component counts as that of the \
                           flow's first. Prefer OnSubjobError here.";
            self.flag("component-error", message);
        }
        Ok(())
    }

    /// A component that is no loop iterates once for each of its rows, or once.
    fn iterate_by_default(&mut self) -> Result<()> {
        if self.iterations.is_some()
            || self.job.graph.links_from(self.index).all(|(_, link)| link.kind != LinkKind::Iterate)
        {
            return Ok(());
        }
        let own = self.made.rows.values().next().cloned().or_else(|| self.inputs.first().map(|(_, rows)| rows.clone()));
        let ending = self.made.ops.iter().rfind(|op| matches!(op.kind, OpKind::End)).map(|op| op.inputs[0].clone());
        match ending.or(own.map(|rows| rows.port)) {
            Some(port) => {
                let body = self.iterations_for_row()?;
                self.emit(OpKind::Each(Script { state: Vec::new(), body }), [port], []);
            }
            None => {
                let body = self.iterations();
                self.before(body);
            }
        }
        Ok(())
    }

    /// Runs the targets of the component's iterate links once.
    pub fn iterations(&mut self) -> Vec<Stmt> {
        let links = self.job.graph.links_from(self.index).filter(|(_, link)| link.kind == LinkKind::Iterate);
        self.iterations
            .get_or_insert_with(|| links.map(|(index, _)| Stmt::Run(self.job.iteration_task(index))).collect())
            .clone()
    }

    /// The same from within a flow, where the targets can read the current row.
    pub fn iterations_for_row(&mut self) -> Result<Vec<Stmt>> {
        let rows: Vec<(usize, Rows<'a>)> = self.upstream.iter().cloned().chain(self.made.rows.clone()).collect();
        let outer = self.job.surroundings.borrow().links.len();
        self.job.surroundings.borrow_mut().links.extend(rows.iter().map(|(index, _)| *index));
        let run = self.iterations();
        let mut surroundings = self.job.surroundings.borrow_mut();
        surroundings.links.truncate(outer);
        let mut stmts = Vec::new();
        for (index, name) in &surroundings.columns_read {
            if let Some((_, rows)) = rows.iter().find(|(found, _)| found == index) {
                stmts.push(Stmt::set_global(
                    format!("{}.{name}", self.job.graph.links[*index].label),
                    rows.member(name)?.column.expr(),
                ));
            }
        }
        Ok(stmts.into_iter().chain(run).collect())
    }

    fn placeholder(&mut self) {
        let graph = &self.job.graph;
        (self.made.before, self.made.after, self.made.rows, self.made.inexact) = Default::default();
        let mut outputs = Vec::new();
        for (index, link) in graph.links_from(self.index).filter(|(_, link)| link.carries_rows()) {
            let member = |declared: crate::model::Column<'a>| {
                let ty = declared.ty().unwrap_or(JType::Object);
                Member { declared, column: self.column(declared.name, ty), ty }
            };
            let name =
                link_name(link).map(Name::from).or_else(|| self.inputs.first().map(|(_, rows)| rows.port.name.clone()));
            let rows = self.rows(
                name.unwrap_or_else(|| self.source_name(None)),
                graph.schema(link).into_iter().map(member).collect(),
            );
            outputs.push(rows.port.clone());
            self.made.rows.insert(index, rows);
        }
        let inputs: Vec<_> = self.inputs.iter().map(|(_, rows)| rows.port.clone()).collect();
        let iterations = self.iterations();
        if inputs.is_empty() && outputs.is_empty() {
            self.made.before.push(vec![Stmt::Placeholder(self.node.name.clone())]);
        } else {
            self.emit(OpKind::Placeholder, inputs, outputs);
        }
        self.made.after.extend(iterations);
    }

    fn keep_gathered_rows(&mut self) {
        for (index, link) in
            self.job.graph.links_from(self.index).filter(|(index, _)| self.job.subjobs.gathered[*index])
        {
            if let Some(rows) = self.made.rows.remove(&index) {
                self.store(store_name(link, &self.job.graph), &rows);
            }
        }
    }

    fn account(&mut self, refusal: Option<(Status, Gap)>) {
        let redactor = &self.job.redactor;
        let component = &mut self.job.job.borrow_mut().components[self.index];
        component.enabled = self.node.active || refusal.is_some();
        match refusal {
            Some((status, gap)) => {
                component.refuse(status, Gap::new(gap.code, redactor.redact(&gap.message)));
                component.original = self.settings.shown(redactor);
                component
                    .original
                    .extend(components::mapping_shown(self.node).iter().map(|line| redactor.redact(line)));
            }
            None => {
                component.original.extend(self.code.map(|code| redactor.redact(code.trim())));
                self.flags.drain(..).for_each(|review| component.flag(review.code, review.message));
                self.partial.drain(..).for_each(|review| component.partial(review.code, review.message));
            }
        }
    }

    pub fn flag(&mut self, code: &'static str, message: impl Into<String>) {
        self.flags.push(Review { code, message: message.into() });
    }

    pub fn partial(&mut self, code: &'static str, message: impl Into<String>) {
        self.partial.push(Review { code, message: message.into() });
    }

    /// Says that this column holds decant's own words, where Talend has the text of a Java exception.
    pub fn inexact_text(&mut self, rows: &Rows<'a>, name: &str) {
        let column = rows.find(name).map(|member| member.column.id);
        self.made.inexact.extend(column.map(|column| (self.index, rows.port.clone(), column)));
    }

    pub fn refuse_if_on(&self, settings: &[&str]) -> Result<()> {
        settings
            .iter()
            .find(|name| self.settings.is_on(name))
            .map_or(Ok(()), |name| Err(unsupported(format_args!("the option {name}"))))
    }

    /// Suggests a name for the task. Of several, that of the highest rank wins.
    pub fn title(&mut self, rank: u8, title: impl Into<Name>) {
        self.made.titles.push((rank, title.into()));
    }

    /// Statements that run before the flow's first row.
    pub fn before(&mut self, stmts: Vec<Stmt>) {
        if !stmts.is_empty() {
            self.made.before.push([Stmt::Origin(self.node.name.clone())].into_iter().chain(stmts).collect());
        }
    }

    pub fn after(&mut self, stmts: impl IntoIterator<Item = Stmt>) {
        self.made.after.extend(stmts);
    }

    /// The key of one of the component's variables, if any Java reads it.
    pub fn variable(&mut self, name: &'static str) -> Option<Name> {
        self.published.push(name);
        Some(format!("{}_{name}", self.node.name)).filter(|key| self.job.is_read(key)).map(Name::from)
    }

    pub fn publish(&mut self, name: &'static str, value: Expr) -> Option<Stmt> {
        self.variable(name).map(|key| Stmt::set_global(key, value))
    }

    pub fn count(&mut self, name: &'static str, rows: &[&Rows<'a>]) {
        if let Some(key) = self.variable(name) {
            self.emit(OpKind::Count { key }, rows.iter().map(|rows| rows.port.clone()).collect::<Vec<_>>(), []);
        }
    }

    pub fn outgoing(&self) -> impl Iterator<Item = (usize, &'s Link<'a>)> + use<'s, 'a> {
        self.job.graph.links_from(self.index).filter(|(_, link)| link.carries_rows())
    }

    pub fn link(&self, connector: &str) -> Option<&'s Link<'a>> {
        self.outgoing().map(|(_, link)| link).find(|link| link.connector == connector)
    }

    /// Sends the rows down the links that `chosen` picks. Gives whether there is one.
    pub fn send(&mut self, rows: &Rows<'a>, chosen: impl Fn(&Link<'a>) -> bool) -> bool {
        let links: Vec<usize> = self.outgoing().filter(|(_, link)| chosen(link)).map(|(index, _)| index).collect();
        self.made.rows.extend(links.iter().map(|index| (*index, rows.clone())));
        !links.is_empty()
    }

    /// Sends the rows of a component that has done its own work with them down its main links.
    pub fn pass_on(&mut self, rows: &Rows<'a>) -> bool {
        self.send(rows, |link| !["REJECT", "DUPLICATE"].contains(&link.connector))
    }

    /// Sends the rows down the main links. Without any link, they end the flow.
    pub fn give(&mut self, rows: &Rows<'a>) {
        if !self.pass_on(rows) && self.outgoing().next().is_none() {
            self.emit(OpKind::End, [rows.port.clone()], []);
        }
    }

    pub fn reject(&mut self, rows: &Rows<'a>) {
        self.send(rows, |link| link.connector == "REJECT");
    }

    pub fn pass_through(&mut self) -> Result<()> {
        let rows = self.own_rows()?;
        self.give(&rows);
        Ok(())
    }
}

/// The link's name, unless it is one that Studio made up.
pub fn link_name<'a>(link: &Link<'a>) -> Option<&'a str> {
    Some(link.label)
        .filter(|label| !["row", "out", ""].contains(&label.trim_end_matches(|letter: char| letter.is_ascii_digit())))
}
