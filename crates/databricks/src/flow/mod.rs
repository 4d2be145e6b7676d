//! A flow as DataFrame code: first all plans, then what writes, then what takes the rows one by one.

mod frame;
mod joins;
mod map;
mod relational;
mod script;
mod sinks;
mod sources;
mod steps;
mod tables;
mod windows;

use std::collections::{BTreeMap, BTreeSet};

use decant_ir::passes::plan::{Plan, acts_per_row, draws_numbers};
use decant_ir::{Expr, Flow, Op, OpKind, Port, Prim};
use frame::Frame;

use crate::job::JobWriter;
use crate::python::{Lines, Namer, Py, mentions};
use crate::spell::Speller;

/// A component whose code is longer than this gets a function of its own.
const LONGEST_INLINE: usize = 150;
/// Spark resolves a plan in at most 100 rounds. By estimate, the statements between two cuts need no more than this.
const MOST_ROUNDS: u32 = 50;

pub struct FlowWriter<'w, 'a> {
    job: &'a JobWriter<'a>,
    flow: &'a Flow,
    plan: Plan,
    /// The names of the Python function that is being written.
    names: &'w mut Namer,
    frames: BTreeMap<u32, Frame>,
    /// For each port, how many operators read it; for each variable, how many have yet to.
    readers: BTreeMap<u32, usize>,
    pending: BTreeMap<String, usize>,
    /// Ports whose rows must keep the same positions for all who read them.
    aligned: BTreeSet<u32>,
    /// The rounds that the rows of each port need, those of the present rows, and those of each further statement.
    rounds: BTreeMap<u32, u32>,
    rounds_so_far: u32,
    rounds_each: u32,
}

pub fn write<'a>(job: &'a JobWriter<'a>, flow: &'a Flow, names: &mut Namer, code: &mut Lines) {
    let mut readers = BTreeMap::new();
    flow.ops.iter().flat_map(|op| &op.inputs).for_each(|port| *readers.entry(port.id).or_default() += 1);
    let plan = Plan::of(flow);
    let aligned = aligned_ports(flow, &plan);
    let mut writer = FlowWriter {
        job,
        flow,
        plan,
        names,
        frames: BTreeMap::new(),
        readers,
        pending: BTreeMap::new(),
        aligned,
        rounds: BTreeMap::new(),
        rounds_so_far: 0,
        rounds_each: 0,
    };
    let (sinks, plans): (Vec<&Op>, Vec<&Op>) = flow.ops.iter().partition(|op| sinks::is_sink(op));
    for ops in plans.chunk_by(|left, right| left.component == right.component) {
        writer.component(ops, code);
    }
    writer.sinks(&sinks, code);
}

/// Where rows are merged back by their positions, they are given those before they part.
fn aligned_ports(flow: &Flow, plan: &Plan) -> BTreeSet<u32> {
    let orders: Vec<usize> =
        flow.ops.iter().filter(|op| acts_per_row(op)).map(|op| plan.port(&op.inputs[0]).ordered_by).collect();
    let shared = orders.iter().filter(|order| orders.iter().filter(|other| other == order).count() > 1);
    let mut ports: BTreeSet<u32> = shared.flat_map(|order| &flow.ops[*order].outputs).map(|port| port.id).collect();
    for union in flow
        .ops
        .iter()
        .filter(|op| matches!(op.kind, OpKind::Union { interleaved: true, .. }) && plan.is_ordered(&op.outputs[0]))
    {
        let map = flow.ops.iter().find(|op| op.outputs.iter().any(|port| port.id == union.inputs[0].id));
        ports.extend(map.map(|map| map.inputs[0].id));
    }
    ports
}

impl<'a> FlowWriter<'_, 'a> {
    fn speller(&self, frame: &Frame) -> Speller<'a> {
        frame.reading(self.job.speller())
    }

    fn is_read(&self, port: &Port) -> bool {
        self.readers.contains_key(&port.id)
    }

    fn is_live(&self, port: &Port, column: &decant_ir::Col) -> bool {
        self.plan.port(port).live.contains(&column.id)
    }

    /// The frame of an input. Its variable stays taken until [`FlowWriter::release`].
    fn input(&self, port: &Port) -> Frame {
        let mut frame = self.frames[&port.id].clone();
        frame.declare(port);
        frame
    }

    fn release(&mut self, frame: &Frame) {
        self.pending.entry(frame.variable.clone()).and_modify(|pending| *pending -= 1);
    }

    /// The frame of an input, for a statement that reads it for the last time.
    fn take(&mut self, port: &Port) -> Frame {
        let frame = self.input(port);
        self.release(&frame);
        frame
    }

    /// A variable that `uses` statements will read. One that nothing needs any more is used again.
    fn variable(&mut self, wanted: &str, uses: usize) -> String {
        let is_free =
            |name: &String| self.pending.get(name).map_or_else(|| self.names.take(name), |pending| *pending == 0);
        let name = Namer::candidates(Namer::spelling(wanted)).find(is_free).unwrap_or_default();
        self.pending.insert(name.clone(), uses);
        name
    }

    /// Replaces a frame that is being worked on with the result of `value`.
    fn advance(&mut self, frame: &mut Frame, value: &Py, code: &mut Lines) {
        self.release(frame);
        frame.variable = self.variable(&frame.variable, 1);
        code.assign(&frame.variable, &self.within_rounds(value.clone()));
    }

    fn within_rounds(&mut self, rows: Py) -> Py {
        self.rounds_so_far += self.rounds_each;
        if self.rounds_so_far <= MOST_ROUNDS {
            return rows;
        }
        self.rounds_so_far = 0;
        Py::call("analysed", [rows])
    }

    /// Records the frame of a port, and gives its variable: `_` if nothing reads it.
    fn name_output(&mut self, port: &Port, mut frame: Frame) -> String {
        let uses = self.readers.get(&port.id).copied().unwrap_or(0);
        frame.variable = if uses == 0 { "_".to_owned() } else { self.variable(&port.name, uses) };
        let variable = frame.variable.clone();
        self.frames.insert(port.id, frame);
        variable
    }

    /// Assigns the rows of a port.
    fn output(&mut self, op: &Op, port: &Port, mut frame: Frame, mut value: Py, code: &mut Lines) {
        let is_random = is_random(op);
        if self.aligned.contains(&port.id)
            || (is_random && op.outputs.len() == 1 && self.plan.port(port).evaluations > 1)
        {
            let is_stable = op.inputs.is_empty()
                && !is_random
                && !matches!(&op.kind, OpKind::Read(read) if matches!(read.source, decant_ir::Source::Store { .. } | decant_ir::Source::Query(_)));
            value =
                if is_stable { Py::call("positioned", [value]) } else { Py::call("stage", [Py::atom("job"), value]) };
            frame.positioned = true;
        }
        let (variable, before) = (self.name_output(port, frame), self.rounds_so_far);
        if value != Py::atom(variable.clone()) {
            code.assign(variable, &self.within_rounds(value));
        }
        self.rounds.insert(port.id, std::mem::replace(&mut self.rounds_so_far, before));
    }

    fn op(&mut self, op: &'a Op, code: &mut Lines) {
        self.rounds_so_far = op.inputs.iter().filter_map(|port| self.rounds.get(&port.id)).copied().max().unwrap_or(0);
        self.rounds_each = 3 + op.all_exprs().iter().map(|expr| expr.size() / 4).max().unwrap_or(0).min(20);
        match &op.kind {
            OpKind::Read(read) => self.read(op, read, code),
            OpKind::Values { rows, times } => self.values(op, rows, times, code),
            OpKind::Map(map) => self.map(op, map, code),
            OpKind::WriteTable(write) => self.write_table(op, write, code),
            OpKind::Count { key } => {
                let frames: Vec<Py> = op.inputs.iter().map(|port| self.take(port).py()).collect();
                code.line(Py::call(
                    "job.put",
                    [Py::text(key), Py::call("count", [Py::atom("job")].into_iter().chain(frames))],
                ));
            }
            OpKind::Placeholder => {
                let inputs: Vec<Py> = op.inputs.iter().map(|port| self.take(port).py()).collect();
                let call = Py::call("placeholder", [Py::text(&op.component)].into_iter().chain(inputs));
                let variables: Vec<String> =
                    op.outputs.iter().map(|port| self.name_output(port, Frame::of(&port.columns))).collect();
                if variables.is_empty() { code.line(call) } else { code.assign(variables.join(", "), &call) }
            }
            _ => self.relational(op, code),
        }
        for port in &op.outputs {
            self.rounds.entry(port.id).or_insert(self.rounds_so_far + self.rounds_each);
        }
    }

    /// The plans of one component: in place if they are short or read something, else as a function.
    fn component(&mut self, ops: &[&'a Op], code: &mut Lines) {
        let made = |port: &Port| ops.iter().any(|op| op.outputs.iter().any(|output| output.id == port.id));
        let mut parameters: Vec<String> = Vec::new();
        for port in ops.iter().flat_map(|op| &op.inputs).filter(|port| !made(port)) {
            let variable = self.input(port).variable;
            parameters.extend((!parameters.contains(&variable)).then_some(variable));
        }
        let mut body = Lines::default();
        ops.iter().for_each(|op| self.op(op, &mut body));
        let component = &ops[0].component;
        let transforms = ops.iter().all(|op| {
            !op.inputs.is_empty() && !matches!(op.kind, OpKind::Placeholder | OpKind::Read(_) | OpKind::WriteTable(_))
        });
        if !transforms || (body.statements < 2 && body.text.len() <= LONGEST_INLINE) {
            self.job.introduce(component, code);
            code.append(&body);
            return;
        }

        let is_inside = |op: &Op| ops.iter().any(|own| std::ptr::eq(*own, op));
        let leaves = |port: &&Port| {
            self.flow.ops.iter().any(|op| !is_inside(op) && op.inputs.iter().any(|input| input.id == port.id))
        };
        let ports: Vec<&Port> = ops.iter().flat_map(|op| &op.outputs).filter(leaves).collect();
        let results: Vec<String> = ports.iter().map(|port| self.input(port).variable).collect();
        // A name such as `tMap_1` says less than what the component does and gives.
        let wanted = match self.job.job.component(component).filter(|own| !own.name.starts_with(&*own.kind)) {
            Some(_) => component.to_string(),
            None => format!("{} {}", verb(ops), ports.first().map_or(component, |port| &port.name)),
        };
        let mut candidates = Namer::candidates(Namer::spelling(&wanted));
        let function =
            candidates.find(|name| self.job.names.borrow_mut().take(name) && self.names.take(name)).unwrap_or_default();
        let job = mentions(&body.text, "job");
        let declared = parameters.iter().map(|name| format!("{name}: DataFrame"));
        let declared: Vec<String> = job.then(|| "job: Job[Context]".to_owned()).into_iter().chain(declared).collect();
        let returns = match results.len() {
            0 => "None".to_owned(),
            1 => "DataFrame".to_owned(),
            several => format!("tuple[{}]", vec!["DataFrame"; several].join(", ")),
        };
        self.job.functions.borrow_mut().block(
            format_args!("def {function}({}) -> {returns}", declared.join(", ")),
            |code| {
                code.docstring(&format!("{}.", self.job.heading(component)));
                self.job.annotate(component, code);
                // The last statement can give its value at once.
                let last = results.first().filter(|_| results.len() == 1).and_then(|result| {
                    let start = body.text.trim_end().rfind('\n').map_or(0, |end| end + 1);
                    Some((start, body.text[start..].trim_end().strip_prefix(&format!("{result} = "))?.to_owned()))
                });
                let returned = last.map_or_else(
                    || results.join(", "),
                    |(start, value)| {
                        body.text.truncate(start);
                        value
                    },
                );
                code.append(&body);
                if !returned.is_empty() {
                    code.line(format_args!("return {returned}"));
                }
            },
        );
        let call = Py::call(&function, job.then(|| "job".to_owned()).into_iter().chain(parameters).map(Py::atom));
        if results.is_empty() { code.line(call) } else { code.assign(results.join(", "), &call) }
    }

    /// The expressions as columns. Those that can fail, or that need Python, are computed into the frame first.
    fn plain_columns(&mut self, op: &Op, frame: &mut Frame, exprs: &[&Expr], code: &mut Lines) -> Vec<Expr> {
        let speller = self.speller(frame);
        let mut helpers = Vec::new();
        let mut plain = |expr: &&Expr| {
            if expr.pure() && speller.is_native(expr) {
                return (*expr).clone();
            }
            let helper = self.job.ids.column_for("computed", expr);
            helpers.push(decant_ir::Stmt::Assign(helper.clone(), (*expr).clone()));
            helper.expr()
        };
        let exprs: Vec<Expr> = exprs.iter().map(&mut plain).collect();
        if !helpers.is_empty() {
            let output = decant_ir::Output { when: Expr::bool(true), values: exprs };
            let map = decant_ir::Map {
                script: decant_ir::Script { state: Vec::new(), body: helpers },
                outputs: vec![output],
                on_error: decant_ir::OnError::Fail,
            };
            return self.prepare(op, &map, frame, &|_, _| true, true, code).0.remove(0).values;
        }
        exprs
    }
}

/// Whether computing the operator's rows again would give other values. Numbers from a sequence are drawn only once.
fn is_random(op: &Op) -> bool {
    let rolls = |part: &Expr| {
        part.volatile() && part.as_prim(Prim::Sequence).is_none() && !part.arguments().iter().any(Expr::volatile)
    };
    op.all_exprs().iter().any(|expr| expr.volatile() && expr.any(&rolls))
}

/// What the component does, for the name of its function.
fn verb(ops: &[&Op]) -> &'static str {
    let has = |test: fn(&Op) -> bool| ops.iter().any(|op| test(op));
    let only_filters = |op: &Op| matches!(&op.kind, OpKind::Map(map) if map.outputs.first().is_some_and(|output| output.when.value().is_none() && output.values.iter().all(Expr::is_leaf)));
    match () {
        () if has(|op| matches!(op.kind, OpKind::Aggregate(_))) => "aggregate",
        () if has(|op| matches!(op.kind, OpKind::Lookup(_) | OpKind::RangeLookup(_) | OpKind::Merge(_))) => "join",
        () if has(|op| matches!(op.kind, OpKind::Explode { .. })) => "split",
        () if has(|op| matches!(op.kind, OpKind::Sort(_))) => "sort",
        () if has(|op| matches!(op.kind, OpKind::Deduplicate { .. })) => "deduplicate",
        () if has(|op| matches!(op.kind, OpKind::Union { .. })) => "unite",
        () if ops.iter().all(|op| only_filters(op) || matches!(op.kind, OpKind::Number(_) | OpKind::Count { .. })) => {
            "filter"
        }
        () if has(draws_numbers) => "number",
        () => "map",
    }
}
