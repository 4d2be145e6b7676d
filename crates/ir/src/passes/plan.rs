//! What a lazy, parallel engine must be told about a flow: where order matters, which columns are read, and which
//! results must be computed only once.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Flow, Grouping, Keep, LogStyle, Lookup, Op, OpKind, Port, Prim, Reduction, Stmt};

/// How much depends on the order of a port's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    #[default]
    None,
    /// The order of written or printed rows.
    Order,
    /// Which rows come out, or their values.
    Values,
}

#[derive(Clone, Debug, Default)]
pub struct PortPlan {
    pub demand: Demand,
    /// The ids of the columns that something downstream reads.
    pub live: BTreeSet<u32>,
    /// How many times a lazy engine would compute these rows.
    pub evaluations: usize,
    /// The index of the operator that last put the rows in a new order. Rows of ports that share it can be merged
    /// back into the order in which the source tool handled them.
    pub ordered_by: usize,
    /// The index of the source or blocking operator whose loop these rows travel in.
    pub segment: usize,
    /// Whether a row can have failed the job on its way here.
    pub after_failure: bool,
}

#[derive(Debug, Default)]
pub struct Plan {
    ports: BTreeMap<u32, PortPlan>,
}

impl Plan {
    pub fn of(flow: &Flow) -> Plan {
        let mut plan = Plan::default();
        flow.ops.iter().enumerate().for_each(|(index, op)| plan.forward(index, op));
        flow.ops.iter().rev().for_each(|op| plan.backward(op));
        plan
    }

    pub fn port(&self, port: &Port) -> &PortPlan {
        &self.ports[&port.id]
    }

    pub fn is_ordered(&self, port: &Port) -> bool {
        self.port(port).demand > Demand::None
    }

    fn forward(&mut self, index: usize, op: &Op) {
        let inputs: Vec<&PortPlan> = op.inputs.iter().map(|port| self.port(port)).collect();
        let main = inputs.first().filter(|_| !matches!(op.kind, OpKind::Union { interleaved: false, .. }));
        let plan = PortPlan {
            ordered_by: main.filter(|_| !reorders(op)).map_or(index, |main| main.ordered_by),
            segment: main.filter(|_| !op.is_blocking()).map_or(index, |main| main.segment),
            after_failure: op.can_fail() || inputs.iter().any(|input| input.after_failure),
            ..PortPlan::default()
        };
        self.ports.extend(op.outputs.iter().map(|port| (port.id, plan.clone())));
    }

    fn backward(&mut self, op: &Op) {
        let outputs: Vec<&PortPlan> = op.outputs.iter().map(|port| self.port(port)).collect();
        let downstream = outputs.iter().map(|output| output.demand).max().unwrap_or_default();
        let evaluations = match op.kind {
            OpKind::End => 0,
            OpKind::WriteTable(_) => 1,
            _ if op.outputs.is_empty() => 1,
            _ => outputs.iter().map(|output| output.evaluations).sum(),
        };
        let wanted: BTreeSet<u32> = outputs.iter().flat_map(|output| &output.live).copied().collect();
        let read = self.columns_read(op, wanted);
        for (position, input) in op.inputs.iter().enumerate() {
            let plan = self.ports.entry(input.id).or_default();
            plan.demand = plan.demand.max(demand(op, position, downstream));
            plan.evaluations += evaluations;
            plan.live.extend(input.columns.iter().map(|column| column.id).filter(|id| read.contains(id)));
        }
    }

    /// The columns that `op` needs of its inputs, given those that are `wanted` of its outputs.
    fn columns_read(&self, op: &Op, mut wanted: BTreeSet<u32>) -> BTreeSet<u32> {
        let mut exprs = Vec::new();
        match &op.kind {
            OpKind::Map(map) => {
                Stmt::walk_exprs(&map.script.body, &mut |expr| exprs.push(expr));
                for (output, port) in map.outputs.iter().zip(&op.outputs) {
                    let values = output.values.iter().zip(&port.columns);
                    let live = &self.port(port).live;
                    exprs
                        .extend(values.filter(|(value, to)| live.contains(&to.id) || !value.pure()).map(|pair| pair.0));
                    exprs.push(&output.when);
                }
            }
            _ => exprs = op.all_exprs(),
        }
        let named = match &op.kind {
            OpKind::Lookup(Lookup { take, condition, .. }) if !op.outputs[0].open && condition.value().is_some() => {
                take.iter().filter(|(to, _)| wanted.contains(&to.id)).map(|(_, from)| from).collect()
            }
            _ => op.named_columns(),
        };
        wanted.extend(named.into_iter().map(|column| column.id));
        exprs.into_iter().for_each(|expr| expr.each_column(&mut |column| _ = wanted.insert(column.id)));
        wanted
    }
}

/// Whether the operator's rows need new positions, rather than those of its first input.
fn reorders(op: &Op) -> bool {
    match &op.kind {
        OpKind::Lookup(lookup) => lookup.keep == Keep::All,
        OpKind::Sort(_)
        | OpKind::Merge(_)
        | OpKind::Sample { .. }
        | OpKind::Aggregate(_)
        | OpKind::Explode { .. }
        | OpKind::Union { .. }
        | OpKind::Placeholder => true,
        _ => false,
    }
}

/// What `op` demands of the order of one input, given what is demanded of its outputs.
fn demand(op: &Op, input: usize, mut downstream: Demand) -> Demand {
    let observes = match &op.kind {
        OpKind::Write(_) | OpKind::Log(_) | OpKind::Store { .. } | OpKind::End => return Demand::Order,
        // Among rows of one key the order decides, but that of groups can only show in the numbers that rows get.
        OpKind::WriteTable(write) if !write.columns.iter().any(|column| column.generated) => {
            return downstream.max(Demand::Order);
        }
        // A sort hides all of the earlier order but that of ties.
        OpKind::Sort(_) => return downstream.min(Demand::Order),
        OpKind::Merge(merge) => merge.pairwise || !merge.sorts,
        OpKind::Window(_) | OpKind::Sample { .. } => true,
        OpKind::Each(script) if Stmt::any(&script.body, |stmt| stmt.has_effect() && !is_output(stmt)) => true,
        OpKind::Each(_) => return Demand::Order,
        OpKind::Deduplicate { .. } | OpKind::Number(_) | OpKind::WriteTable(_) => true,
        OpKind::Lookup(lookup) => input == 1 && lookup.keep != Keep::All,
        OpKind::RangeLookup(_) => input == 1,
        OpKind::Aggregate(aggregate) => {
            let positional = |function: &Reduction| {
                matches!(function, Reduction::First { .. } | Reduction::Last { .. } | Reduction::Join { .. })
            };
            if aggregate.measures.iter().any(|one| one.function == Reduction::NullAfterValue) {
                downstream = downstream.max(Demand::Order);
            }
            aggregate.grouping == Grouping::Adjacent || aggregate.measures.iter().any(|one| positional(&one.function))
        }
        OpKind::Map(map) => {
            !map.script.state.is_empty() || Stmt::any(&map.script.body, Stmt::has_effect) || draws_numbers(op)
        }
        OpKind::Read(_)
        | OpKind::Values { .. }
        | OpKind::Explode { .. }
        | OpKind::Union { .. }
        | OpKind::Count { .. }
        | OpKind::Placeholder => false,
    };
    if observes { Demand::Values } else { downstream }
}

fn is_output(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Print { .. })
}

pub fn draws_numbers(op: &Op) -> bool {
    let draws = |expr: &&crate::Expr| expr.volatile() && expr.any(&|part| part.as_prim(Prim::Sequence).is_some());
    op.all_exprs().iter().any(draws)
}

/// Whether the operator acts for each row as it passes, so that the order among several such operators shows.
pub fn acts_per_row(op: &Op) -> bool {
    match &op.kind {
        OpKind::Log(log) => matches!(log.style, LogStyle::Lines { .. } | LogStyle::Cards { .. }),
        OpKind::Each(_) => true,
        _ => false,
    }
}
