//! A transformation: its steps, each after those that feed it, as one flow.

use std::cell::{Cell, RefCell};

use decant_ir::{
    Arith, Comparison, DateFormat, DateSyntax, Expr, Flow, Gap, Name, Op, OpKind, Review, Stmt, Task, TaskId, Type,
};
use decant_source::canvas::{never_runs, no_converter, upstream_first};

use crate::convert::integer;
use crate::project::Document;
use crate::reading::{Building, Part, Reading};
use crate::rows::{Open, Rows, same_name};
use crate::settings::{Settings, Xml};
use crate::step::Step;
use crate::{Result, invalid, steps, unsupported};

/// The step that runs a transformation as a mapping.
pub struct Caller {
    pub component: Name,
    pub depth: usize,
    pub variables: Vec<(String, Expr)>,
    /// The rows for each input step of the mapping. An empty name stands for the only one.
    pub inputs: RefCell<Vec<(&'static str, Rows)>>,
    /// The rows of each of its output steps.
    pub outputs: RefCell<Vec<(&'static str, Rows)>>,
    /// The name of any other step whose rows it wants among those.
    pub shown: &'static str,
}

struct Graph {
    element: Xml,
    steps: Vec<Xml>,
    hops: Vec<(usize, usize)>,
    /// Each step that a Block Until Steps Finish waits for, and that step.
    waits: Vec<(usize, usize)>,
}

impl Graph {
    fn of(element: Xml) -> Graph {
        let steps: Vec<Xml> = element.all("step").collect();
        let named = |name: &str| steps.iter().position(|step| same_name(step.child_text("name"), name));
        let mut hops = Vec::new();
        for hop in
            element.all("order").flat_map(|order| order.all("hop")).filter(|hop| hop.child_text("enabled") != "N")
        {
            hops.extend(
                named(hop.child_text("from")).zip(named(hop.child_text("to"))).filter(|hop| !hops.contains(hop)),
            );
        }
        let blockers = steps.iter().enumerate().filter(|(_, step)| step.child_text("type") == "BlockUntilStepsFinish");
        let awaited = |(index, step): (usize, &Xml)| {
            step.all("steps")
                .flat_map(|all| all.all("step"))
                .filter_map(|one| named(one.child_text("name")))
                .map(move |one| (one, index))
        };
        Graph { element, waits: blockers.flat_map(awaited).collect(), steps, hops }
    }

    /// A step without a hop runs only if it is alone.
    fn runs(&self, index: usize) -> bool {
        self.steps.len() == 1 || self.hops.iter().any(|(from, to)| index == *from || index == *to)
    }

    fn step<'a>(
        &self,
        index: usize,
        part: Part<'a>,
        inputs: Vec<(&'static str, Rows)>,
        caller: Option<&'a Caller>,
    ) -> Step<'a> {
        let name = self.steps[index].child_text("name");
        let mut targets: Vec<&str> = self
            .hops
            .iter()
            .filter(|(from, _)| *from == index)
            .map(|(_, to)| self.steps[*to].child_text("name"))
            .collect();
        let error_hop = self.element.all("step_error_handling").flat_map(|all| all.all("error")).find(|error| {
            error.child_text("source_step") == name
                && error.child_text("is_enabled") == "Y"
                && targets.contains(&error.child_text("target_step"))
        });
        targets.retain(|target| error_hop.is_none_or(|error| error.child_text("target_step") != *target));
        let is_awaited = self.waits.iter().any(|(awaited, _)| *awaited == index);
        Step {
            part,
            inputs: RefCell::new(inputs),
            targets,
            error_hop,
            is_awaited,
            caller,
            error_code: Cell::new(""),
            given: RefCell::default(),
        }
    }
}

/// The rows for each of a step's hops, after the name of its target.
type Outputs = Vec<(&'static str, Rows)>;

fn convert(step: &Step<'_>) -> Result<Outputs> {
    let kind = step.get("type");
    let converter = steps::converter(kind).ok_or_else(|| no_converter(kind))?;
    let first = step.reading.flow.borrow().ops.len();
    steps::switches::flag(step);
    (converter.convert)(step)?;
    let is_partitioned = !["", "none"].contains(&step.get("partitioning/method"));
    step.skip(&["partitioning"]);
    let sees_one_row = |op: &Op| match &op.kind {
        OpKind::Map(map) => map.script.state.is_empty(),
        OpKind::Read(_) => {
            !op.inputs.is_empty() || !step.inputs.borrow().is_empty() || step.given.borrow().input.is_some()
        }
        kind => matches!(
            kind,
            OpKind::Lookup(_)
                | OpKind::WriteTable(_)
                | OpKind::Union { .. }
                | OpKind::Log(_)
                | OpKind::Each(_)
                | OpKind::Explode { .. }
        ),
    };
    if (is_partitioned || !["", "1"].contains(&step.get("copies")))
        && !step.reading.flow.borrow().ops[first..].iter().all(sees_one_row)
    {
        return Err(unsupported("several copies, each with a share of the rows"));
    }
    if let Some(hop) = step.error_hop {
        let limits = ["max_errors", "max_pct_errors"].map(|limit| hop.child_text(limit));
        if limits.iter().any(|limit| !["", "0"].contains(limit)) {
            step.partial(
                "error-limit",
                "It does not stop after the number or share of errors that its error hop allows.",
            );
        }
    }
    step.account(converter.cosmetic);
    outputs(step)
}

fn outputs(step: &Step<'_>) -> Result<Outputs> {
    let (main, mut outputs, input) = {
        let mut given = step.given.borrow_mut();
        (given.main.take(), std::mem::take(&mut given.targeted), given.input.clone())
    };
    if let Some((caller, rows)) =
        step.caller.filter(|caller| caller.shown == step.own_name()).zip(main.as_ref().or(input.as_ref()))
    {
        caller.outputs.borrow_mut().push((caller.shown, rows.clone()));
    }
    let nothing =
        |like: Option<&Rows>| Ok(step.edit(like.cloned().map_or_else(|| step.input(), Ok)?).only(Expr::bool(false)));
    if let Some(hop) = step.error_hop {
        if step.given.borrow().rejected.is_empty() {
            step.reject(nothing(input.as_ref().or(main.as_ref()))?, [(); 3].map(|()| Expr::null(Type::Text)), &[]);
        }
        let rejected = std::mem::take(&mut step.given.borrow_mut().rejected);
        outputs.push((hop.child_text("target_step"), step.union(rejected)?));
    }
    let plain: Vec<&str> =
        step.targets.iter().copied().filter(|target| !outputs.iter().any(|(own, _)| same_name(own, target))).collect();
    match main {
        Some(rows) if plain.is_empty() => step.emit(OpKind::End, &[&rows], &[]),
        Some(rows) if plain.len() > 1 && step.flag_or("distribute", true) => {
            outputs.extend(plain.iter().copied().zip(dealt(step, &rows, plain.len())))
        }
        Some(rows) => outputs.extend(plain.into_iter().map(|target| (target, rows.clone()))),
        None if plain.is_empty() => {}
        None => {
            let rows: Rows = nothing(input.as_ref())?;
            outputs.extend(plain.into_iter().map(|target| (target, rows.clone())));
        }
    }
    Ok(outputs)
}

/// Round robin, in the order of the hops.
fn dealt(step: &Step<'_>, rows: &Rows, hops: usize) -> Vec<Rows> {
    let (numbered, place) = step.numbered(rows);
    let mut edit = step.edit(numbered);
    edit.fields.pop();
    let turn = edit.local("turn", place.arith(Arith::Remainder, integer(hops as i64)));
    edit.route((1..=hops).map(|hop| turn.clone().compare(Comparison::Eq, integer((hop % hops) as i64))).collect())
}

/// Later steps still convert, on rows of which nothing is known.
fn placeholder(step: &Step<'_>, inputs: &[(&str, Rows)], gap: &Gap) -> Outputs {
    step.refuse(gap);
    let targets = step.targets.iter().copied().chain(step.error_hop.map(|hop| hop.child_text("target_step")));
    let rows = Rows { open: Some(Open::default()), ..step.new_rows(Vec::new()) };
    let outputs: Outputs = targets.map(|target| (target, rows.clone())).collect();
    let inputs: Vec<&Rows> = inputs.iter().map(|(_, rows)| rows).collect();
    step.emit(OpKind::Placeholder, &inputs, &Vec::from_iter(outputs.first().map(|(_, rows)| rows)));
    outputs
}

/// Adds the steps to the flow. Only those of a mapping can fail this, as they have no components of their own.
pub fn add_steps<'a>(reading: &'a Reading<'a>, document: &'a Document, caller: Option<&'a Caller>) -> Result<()> {
    let graph = Graph::of(document.element);
    let mut made: Vec<Option<Outputs>> = vec![None; graph.steps.len()];
    for index in upstream_first(graph.steps.len(), &[&graph.hops[..], &graph.waits].concat()) {
        let (element, name) = (graph.steps[index], graph.steps[index].child_text("name"));
        let part = match caller {
            Some(_) if !graph.runs(index) => continue,
            Some(caller) => Part {
                reading,
                name: caller.component.clone(),
                settings: Settings::new(element, &reading.seen),
                document,
                bound: &caller.variables,
            },
            None => reading.part(element),
        };
        if !graph.runs(index) {
            part.component(|component| component.enabled = false);
            part.component(|component| component.refuse(decant_ir::Status::Unsupported, never_runs()));
            continue;
        }
        let sources = || graph.hops.iter().filter(|(_, to)| *to == index).map(|(from, _)| *from);
        let rows_from = |from: usize| {
            let all = made[from].iter().flatten().filter(|(target, _)| same_name(target, name));
            all.map(|(_, rows)| (graph.steps[from].child_text("name"), rows.clone())).collect::<Vec<_>>()
        };
        let inputs: Vec<(&str, Rows)> = sources().flat_map(rows_from).collect();
        let step = graph.step(index, part, inputs.clone(), caller);
        let lengths = |flow: &Building| [flow.before.len(), flow.ops.len(), flow.after.len()];
        let before = lengths(&reading.flow.borrow());
        let on_cycle = sources().any(|from| made[from].is_none());
        made[index] = Some(match if on_cycle { Err(invalid("its hops make a loop")) } else { convert(&step) } {
            Ok(outputs) => outputs,
            Err(gap) if caller.is_some() => {
                return Err(Gap::new("mapping-unsupported", format!("In `{name}` of its mapping: {}", gap.message)));
            }
            Err(gap) => {
                let mut flow = reading.flow.borrow_mut();
                flow.before.truncate(before[0]);
                flow.ops.truncate(before[1]);
                flow.after.truncate(before[2]);
                drop(flow);
                placeholder(&step, &inputs, &gap)
            }
        });
    }
    Ok(())
}

/// Tells each source what the later steps have shown about its columns.
fn inform_sources(flow: &mut Building) {
    for op in &mut flow.ops {
        let OpKind::Read(read) = &mut op.kind else { continue };
        let demanded = || flow.demanded.iter().filter(|(port, _)| *port == op.outputs[0].id).map(|(_, column)| column);
        for column in demanded() {
            if !read.fields.iter().any(|field| same_name(&field.name, &column.name)) {
                read.fields.push(decant_ir::Field::new(column.clone()));
            }
        }
        for field in &mut read.fields {
            let namesakes = demanded().filter(|column| same_name(&column.name, &field.name));
            if let Some((ty, mask)) =
                [&field.column].into_iter().chain(namesakes).find_map(|column| flow.likely.get(&column.id))
            {
                field.likely = Some(*ty);
                let date = DateFormat { mask: Expr::text(mask.as_str()), syntax: DateSyntax::Whole, lenient: true };
                field.date =
                    field.date.take().or((field.column.ty == Type::Text && field.format.is_none()).then_some(date));
            }
        }
    }
}

pub fn read<'a>(reading: &'a Reading<'a>) {
    _ = add_steps(reading, reading.document, None);
    let mut flow = reading.flow.take();
    inform_sources(&mut flow);
    // A join or a group may have taken its rows from before their sort.
    let read: Vec<u32> = flow.ops.iter().flat_map(|op| &op.inputs).map(|port| port.id).collect();
    let mut job = reading.job.borrow_mut();
    for sort in flow.ops.extract_if(.., |op| matches!(op.kind, OpKind::Sort(_)) && !read.contains(&op.outputs[0].id)) {
        let message = "It only feeds a join or a grouping on its keys, which needs no sorted rows.".to_owned();
        job.component_mut(&sort.component)
            .into_iter()
            .for_each(|own| own.patterns.push(Review { code: "sort-removed", message: message.clone() }));
    }
    let Some(component) = job.components.iter().find(|component| component.enabled).map(|first| first.name.clone())
    else {
        return;
    };
    let rows = (!flow.ops.is_empty()).then_some(Stmt::Flow(Flow { ops: flow.ops }));
    let body = flow.before.into_iter().chain(rows).chain(flow.after).collect();
    job.starts.push(TaskId(0));
    job.tasks.push(Task { name: "transform".into(), component, body, links: Vec::new() });
}
