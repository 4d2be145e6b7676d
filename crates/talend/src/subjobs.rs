//! Turns subjobs, their triggers and their loops into tasks.
//!
//! A *unit* is a set of components joined by row links: it becomes one flow. A subjob is a set of units joined by
//! iterate links. Rows that a loop feeds into tUnite or tIterateToFlow are *gathered*: kept in a store while the loop
//! runs, and read by the next unit when it is over.

use std::cell::RefCell;
use std::collections::BTreeMap;

use decant_ir::effects::Effects;
use decant_ir::{ActionKind, Expr, Flow, Gap, Handler, Link, Name, Scope, Status, Stmt, Task, TaskId};
use decant_java::JType;

use crate::components::{self, Role};
use crate::lowering::Lowering;
use crate::model::{Graph, LinkKind};
use crate::settings::value_of;
use crate::step::{Step, Unit};

pub struct Subjobs {
    /// For each node, the first node of its unit and of its subjob.
    unit: Vec<usize>,
    subjob: Vec<usize>,
    /// For each link, whether it is gathered.
    pub gathered: Vec<bool>,
    /// The tasks made so far, by subjob.
    tasks: RefCell<BTreeMap<usize, TaskId>>,
}

/// For each node, the first node that the chosen links connect it with.
fn groups(graph: &Graph<'_>, joins: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut group = vec![usize::MAX; graph.nodes.len()];
    for first in 0..group.len() {
        let mut pending = vec![first];
        while let Some(node) = pending.pop() {
            if group[node] == usize::MAX {
                group[node] = first;
                let links = graph.links_to(node).chain(graph.links_from(node)).filter(|(index, _)| joins(*index));
                pending.extend(links.flat_map(|(_, link)| [link.source, link.target]));
            }
        }
    }
    group
}

/// Follows the main rows back to where they start.
fn head(graph: &Graph<'_>, mut node: usize) -> usize {
    for _ in 0..graph.nodes.len() {
        match graph.links_to(node).find(|(_, link)| link.kind == LinkKind::Main) {
            Some((_, link)) if graph.nodes[node].kind != "tUnite" => node = link.source,
            _ => break,
        }
    }
    node
}

impl Subjobs {
    pub fn of(graph: &Graph<'_>) -> Subjobs {
        let is_iterated = |node| graph.links_to(node).any(|(_, link)| link.kind == LinkKind::Iterate);
        let gathers = |link: &crate::model::Link<'_>| match graph.nodes[link.target].kind {
            "tUnite" => link.kind == LinkKind::Main && is_iterated(head(graph, link.source)),
            "tIterateToFlow" => link.kind == LinkKind::Iterate,
            _ => false,
        };
        let gathered: Vec<bool> = graph.links.iter().map(gathers).collect();
        Subjobs {
            unit: groups(graph, |link| {
                (graph.links[link].carries_rows() && !gathered[link]) || graph.links[link].kind == LinkKind::Table
            }),
            subjob: groups(graph, |link| {
                graph.links[link].carries_rows()
                    || [LinkKind::Iterate, LinkKind::Table].contains(&graph.links[link].kind)
            }),
            gathered,
            tasks: RefCell::default(),
        }
    }
}

pub fn store_name(link: &crate::model::Link<'_>, graph: &Graph<'_>) -> Name {
    format!("{}.{}", graph.nodes[link.target].name, link.label).into()
}

impl<'a> Lowering<'a> {
    fn members<'s>(&self, groups: &'s [usize], node: usize) -> impl Iterator<Item = usize> + use<'s> {
        (groups[node]..groups.len()).filter(move |other| groups[*other] == groups[node])
    }

    pub(crate) fn lower_subjobs(&self) {
        let graph = &self.graph;
        let role = |node: usize| components::converter(graph.nodes[node].kind).map(|converter| converter.role);
        let can_start = |node: usize| {
            let needs_rows = role(node).map_or(graph.nodes[node].kind.ends_with("Output"), |role| role == Role::Rows);
            graph.nodes[node].active
                && graph.nodes[node].incoming.is_empty()
                && !needs_rows
                && role(node) != Some(Role::Catcher)
        };
        let is_triggered = |node: usize| {
            graph
                .links_to(node)
                .any(|(_, link)| !link.carries_rows() && ![LinkKind::Iterate, LinkKind::Table].contains(&link.kind))
        };
        let mut starts: Vec<usize> = Vec::new();
        for first in (0..graph.nodes.len()).filter(|node| self.subjobs.subjob[*node] == *node) {
            let members = || self.members(&self.subjobs.subjob, first);
            // What only feeds a lookup does not start a subjob.
            let leads = |node: &usize| can_start(*node) && !self.only_feeds_lookups(*node);
            if !members().any(is_triggered) {
                starts.extend(members().find(leads));
            }
        }
        starts.sort_by_key(|node| match graph.nodes[*node].kind {
            "tPrejob" => 0,
            "tPostjob" => 2,
            _ => 1,
        });
        for start in starts {
            let task = self.subjob_task(start);
            self.job.borrow_mut().starts.push(task);
        }
        components::catchers(self);
    }

    fn only_feeds_lookups(&self, mut node: usize) -> bool {
        for _ in 0..self.graph.nodes.len() {
            let mut onward = self.graph.links_from(node).filter(|(_, link)| link.carries_rows());
            match (onward.next(), onward.next()) {
                (Some((_, link)), None) if link.kind == LinkKind::Lookup => return true,
                (Some((_, link)), None) => node = link.target,
                _ => break,
            }
        }
        false
    }

    pub fn add_task(&self, name: Name, component: Name) -> TaskId {
        let tasks = &mut self.job.borrow_mut().tasks;
        tasks.push(Task { name, component, body: Vec::new(), links: Vec::new() });
        TaskId(tasks.len() - 1)
    }

    /// The task of the subjob that holds `node`. It is lowered when it is first asked for.
    pub fn subjob_task(&self, node: usize) -> TaskId {
        let key = self.subjobs.subjob[node];
        if let Some(task) = self.subjobs.tasks.borrow().get(&key) {
            return *task;
        }
        let start = self.graph.nodes[node].name.clone();
        let task = self.add_task(start.clone(), start.clone());
        self.subjobs.tasks.borrow_mut().insert(key, task);
        // A triggered subjob is a method of its own, which sees nothing of the code that calls it.
        let outer = self.surroundings.take();
        let members: Vec<usize> = self.members(&self.subjobs.subjob, node).collect();

        let mut body = Vec::new();
        for (_, link) in members
            .iter()
            .flat_map(|member| self.graph.links_to(*member))
            .filter(|(index, _)| self.subjobs.gathered[*index])
        {
            body.push(Stmt::action(ActionKind::ClearStore, [Expr::text(store_name(link, &self.graph))], None));
        }
        let mut order = Vec::new();
        [node].iter().chain(&members).for_each(|member| self.order_units(self.top_unit(*member), &mut order, 0));
        let mut unit = Unit::default();
        for top in order {
            let before = body.len();
            unit.absorb(self.lower_unit(top, &mut body));
            self.refuse_stale_variables(top, &body[..before], &body[before..]);
        }
        let title = members.iter().find_map(|member| self.titles().remove(&*self.graph.nodes[*member].name));
        let mut links = self.component_links(&unit.done);
        links.extend(
            self.targets(&members, &[LinkKind::Parallel])
                .chain(self.targets(&members, &[LinkKind::Synchronize, LinkKind::SubjobOk, LinkKind::Other]))
                .map(|to| Link { condition: Expr::bool(true), to }),
        );
        self.fill(task, title.map(Name::from).or(unit.title()), body, links);

        let names = |nodes: &[usize]| nodes.iter().map(|node| self.graph.nodes[*node].name.clone()).collect();
        let single = members.iter().map(|member| (std::slice::from_ref(member), LinkKind::ComponentError));
        for (nodes, kind) in single.chain([(members.as_slice(), LinkKind::SubjobError)]) {
            let body: Vec<Stmt> = self.targets(nodes, &[kind]).map(Stmt::Run).collect();
            if !body.is_empty() {
                self.job.borrow_mut().handlers.push(Handler { scope: Scope::Components(names(nodes)), body });
            }
        }
        self.surroundings.replace(outer);
        task
    }

    fn fill(&self, task: TaskId, name: Option<Name>, body: Vec<Stmt>, links: Vec<Link>) {
        let task = &mut self.job.borrow_mut().tasks[task.0];
        task.name = name.unwrap_or_else(|| task.name.clone());
        (task.body, task.links) = (body, links);
    }

    fn targets(&self, nodes: &[usize], kinds: &[LinkKind]) -> impl Iterator<Item = TaskId> {
        let links =
            nodes.iter().flat_map(|node| self.graph.links_from(*node)).filter(|(_, link)| kinds.contains(&link.kind));
        links.map(|(_, link)| self.subjob_task(link.target)).collect::<Vec<_>>().into_iter()
    }

    /// The triggers that fire as each component ends.
    fn component_links(&self, nodes: &[usize]) -> Vec<Link> {
        let mut links = Vec::new();
        for (_, link) in nodes.iter().flat_map(|node| self.graph.links_from(*node)) {
            let condition = match link.kind {
                LinkKind::ComponentOk => Expr::bool(true),
                LinkKind::RunIf => {
                    let code = value_of(link.element, "CONDITION").unwrap_or_default();
                    Step::on_its_own(self, link.source, |step| {
                        step.java(link.label, |java| java.expression_as(code, JType::BOOLEAN))
                    })
                    .unwrap_or(Expr::bool(false))
                }
                _ => continue,
            };
            links.push(Link { condition, to: self.subjob_task(link.target) });
        }
        links
    }

    /// The task that runs once for each iteration of this link.
    pub fn iteration_task(&self, link: usize) -> TaskId {
        let target = self.graph.links[link].target;
        let name = self.graph.nodes[target].name.clone();
        let task = self.add_task(name.clone(), name);
        let mut body = Vec::new();
        if self.subjobs.gathered[link] {
            body = Step::on_its_own(self, target, |step| components::gather_iteration(step, link)).unwrap_or_default();
            self.fill(task, Some("keep iteration".into()), body, Vec::new());
        } else {
            let unit = self.lower_unit(self.subjobs.unit[target], &mut body);
            self.fill(task, unit.title(), body, self.component_links(&unit.done));
        }
        task
    }

    /// The unit whose loops lead to this node.
    fn top_unit(&self, mut node: usize) -> usize {
        for _ in 0..self.graph.nodes.len() {
            let mut into_unit = self.members(&self.subjobs.unit, node).flat_map(|member| self.graph.links_to(member));
            match into_unit.find(|(index, link)| link.kind == LinkKind::Iterate && !self.subjobs.gathered[*index]) {
                Some((_, link)) => node = link.source,
                None => break,
            }
        }
        self.subjobs.unit[node]
    }

    fn gathered_into(&self, unit: usize) -> Vec<&crate::model::Link<'a>> {
        let into_unit = self.members(&self.subjobs.unit, unit).flat_map(|member| self.graph.links_to(member));
        let mut links: Vec<_> =
            into_unit.filter(|(index, _)| self.subjobs.gathered[*index]).map(|(_, link)| link).collect();
        links.sort_by_key(|link| link.merge_order);
        links
    }

    /// Puts the loops that feed a unit before it.
    fn order_units(&self, top: usize, order: &mut Vec<usize>, depth: usize) {
        if !order.contains(&top) && depth < self.graph.nodes.len() {
            self.gathered_into(top)
                .into_iter()
                .for_each(|link| self.order_units(self.top_unit(link.source), order, depth + 1));
            if !order.contains(&top) {
                order.push(top);
            }
        }
    }

    /// Behind tUnite, Talend sees each iteration's variables. Here the loop is over by then.
    fn refuse_stale_variables(&self, unit: usize, loops: &[Stmt], after: &[Stmt]) {
        let Some(link) = self.gathered_into(unit).into_iter().find(|link| link.carries_rows()) else { return };
        let mut job = self.job.borrow_mut();
        let mut per_row = Effects::default();
        for stmt in after {
            let Stmt::Flow(Flow { ops }) = stmt else { continue };
            let ops = ops
                .iter()
                .filter(|op| !matches!(op.kind, decant_ir::OpKind::Write(_) | decant_ir::OpKind::WriteTable(_)));
            ops.flat_map(|op| op.all_exprs()).for_each(|expr| per_row.add_expr(expr));
        }
        if let Some(place) = per_row.changed_by(&Effects::reaching(loops, &job)) {
            let message = format!(
                "The components behind it read {place}, which changes with each iteration. Put it in a column before tUnite."
            );
            job.components[link.target].refuse(Status::Manual, Gap::new("shared-row-state", message));
        }
    }

    /// Adds the unit's statements to `body`.
    fn lower_unit(&self, first: usize, body: &mut Vec<Stmt>) -> Unit<'a> {
        let members: Vec<usize> = self.members(&self.subjobs.unit, first).collect();
        let mut unit = Unit::default();
        let mut heads = Vec::new();
        let goes_on = |node: usize| {
            self.graph.links_from(node).any(|(index, link)| link.carries_rows() && !self.subjobs.gathered[index])
        };
        let mut seen = Vec::new();
        members.iter().filter(|member| !goes_on(**member)).for_each(|end| self.heads(*end, &mut heads, &mut seen));
        for head in heads {
            self.lower_from(head, &mut unit);
        }
        // What is left lies on a cycle, which Studio cannot draw.
        for node in members.into_iter().filter(|node| !unit.done.contains(node)) {
            let component = &mut self.job.borrow_mut().components[node];
            component.enabled = true;
            component.refuse(Status::Manual, crate::invalid("its row links form a cycle"));
        }
        unit.finish(self, body);
        unit
    }

    fn row_inputs(&self, node: usize) -> impl Iterator<Item = &crate::model::Link<'a>> {
        self.graph
            .links_to(node)
            .filter(|(index, link)| link.carries_rows() && !self.subjobs.gathered[*index])
            .map(|(_, link)| link)
    }

    /// The sources upstream of a node, in the order in which Talend reads them: lookups first.
    fn heads(&self, node: usize, heads: &mut Vec<usize>, seen: &mut Vec<usize>) {
        if seen.contains(&node) {
            return;
        }
        seen.push(node);
        let mut inputs: Vec<_> = self.row_inputs(node).collect();
        inputs.sort_by_key(|link| (link.kind != LinkKind::Lookup, link.merge_order));
        if inputs.is_empty() && !heads.contains(&node) {
            heads.push(node);
        }
        inputs.into_iter().for_each(|link| self.heads(link.source, heads, seen));
    }

    fn lower_from(&self, node: usize, unit: &mut Unit<'a>) {
        if unit.done.contains(&node) || self.row_inputs(node).any(|link| !unit.done.contains(&link.source)) {
            return;
        }
        unit.done.push(node);
        Step::convert(self, node, unit);
        for (index, link) in self.graph.links_from(node) {
            if link.carries_rows() && !self.subjobs.gathered[index] {
                self.lower_from(link.target, unit);
            }
        }
    }
}
