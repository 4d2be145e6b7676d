//! Flows: graphs of operators over rows.
//!
//! Every port has an order of rows, which is the order of the source tool. A writer pays for it only where
//! [`crate::passes::plan`] finds that something observes it.

use crate::{Col, Expr, Log, Name, Read, Script, Stmt, TableWrite, Write};

/// Operators in the order in which the source tool reaches them, so each comes after its inputs.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub ops: Vec<Op>,
}

#[derive(Clone, Debug)]
pub struct Op {
    /// The component that this comes from. One component may give several operators.
    pub component: Name,
    pub kind: OpKind,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// The rows that leave an operator. Any number of operators may read them.
#[derive(Clone, Debug)]
pub struct Port {
    pub id: u32,
    /// What a person would call these rows.
    pub name: Name,
    pub columns: Vec<Col>,
    /// Whether the rows have further columns that are not known until the job runs. An operator that reads them may
    /// list more of those than their source does.
    pub open: bool,
}

#[derive(Clone, Debug)]
pub enum OpKind {
    /// Gives the rows, and as a second output the bad rows if they are rejected.
    Read(Read),
    /// The rows, in the output's column order, repeated `times`.
    Values {
        rows: Vec<Vec<Expr>>,
        times: Expr,
    },
    Map(Map),
    /// Inputs: the rows, then the reference rows.
    Lookup(Lookup),
    RangeLookup(RangeLookup),
    /// Inputs: the left rows, then the right ones.
    Merge(Merge),
    /// Adds columns that depend on a row's place in its group.
    Window(Window),
    /// A reservoir of `size` rows, filled with the numbers of Java's `Random` from this seed.
    Sample {
        size: Expr,
        seed: Expr,
    },
    /// Stable.
    Sort(Vec<SortKey>),
    Aggregate(Aggregate),
    /// Outputs: the first row of each key, then the others. Null keys are equal.
    Deduplicate {
        keys: Vec<Expr>,
        only_second: bool,
    },
    /// Adds each row's position, from 1.
    Number(Col),
    /// One row for each item of the list.
    Explode {
        list: Expr,
        item: Col,
    },
    /// One input after the other, unless they are `interleaved`: then they are outputs of one map, and take turns
    /// for each of its rows. Each of the `sources` lists an input's values in the output's column order. If the
    /// output is open, all columns line up by position instead, under the first input's names.
    Union {
        sources: Vec<Vec<Expr>>,
        interleaved: bool,
    },
    Write(Write),
    WriteTable(TableWrite),
    /// Prints the rows on the console.
    Log(Log),
    /// Runs a script, with its effects, for one row after the other.
    Each(Script),
    /// Adds the rows to a [`crate::Source::Store`], under the columns' names.
    Store {
        name: Name,
        /// Whether the rows that it holds already go.
        replace: bool,
    },
    /// Sets a job variable to the number of rows in all inputs.
    Count {
        key: Name,
    },
    /// The rows go nowhere, but a local run can ask for them.
    End,
    /// Stands for a component that was not converted.
    Placeholder,
}

/// What a row that fails does.
#[derive(Clone, Debug, PartialEq)]
pub enum OnError {
    Fail,
    Drop,
    /// It goes to the operator's last output, with the reason in this column.
    Reject(Col),
}

/// For each row: runs the script, then offers the row to each output in turn.
///
/// A filter, a route and a projection are all maps.
#[derive(Clone, Debug)]
pub struct Map {
    pub script: Script,
    /// One for each output but that of rejected rows, which has the input's columns.
    pub outputs: Vec<Output>,
    pub on_error: OnError,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub when: Expr,
    /// In the port's column order. Evaluated only where `when` holds.
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Lookup {
    /// Pairs of an expression on the row and one on the reference row. With none, every reference row matches.
    pub keys: Vec<(Expr, Expr)>,
    pub null_keys_match: bool,
    /// Rows for which this is false match nothing.
    pub when: Expr,
    /// What else a match must meet. It reads the reference row through the new columns.
    pub condition: Expr,
    pub keep: Keep,
    /// The new columns, each with the reference column that it copies. Null when nothing matches.
    pub take: Vec<(Col, Col)>,
    /// Says whether a row found a match. Without it, rows that find none are dropped.
    pub matched: Option<Col>,
}

/// Joins two inputs by walking them side by side, as if both were sorted by the keys. Null keys are equal.
#[derive(Clone, Debug)]
pub struct Merge {
    /// Each with its counterpart on the right. With none, every row meets every row.
    pub keys: Vec<(SortKey, Expr)>,
    /// Whether the inputs count as sorted by the keys first. If not, rows that are out of order lose their matches.
    pub sorts: bool,
    /// Whether rows of one key pair off one by one, rather than each with each.
    pub pairwise: bool,
    /// For the left and the right: whether its rows come out also without a match.
    pub outer: [bool; 2],
    /// The new columns, each with the right column that it copies.
    pub take: Vec<(Col, Col)>,
    /// Whether the undeclared columns of open right rows come too. One whose name is taken gets `_1`.
    pub take_rest: bool,
    /// Columns that say whether there is a left row, and a right one.
    pub found: Option<[Col; 2]>,
}

#[derive(Clone, Debug)]
pub struct Window {
    /// Null keys are equal.
    pub keys: Vec<Expr>,
    pub grouping: Grouping,
    pub columns: Vec<(Col, Windowed)>,
}

#[derive(Clone, Debug)]
pub enum Windowed {
    /// The row's place in its group, from 1, as an `Int32`.
    Rank,
    /// The number of rows in the group, as an `Int64`.
    Size,
    /// An `Int64` that only the rows of this group have.
    Group,
    /// The value so many rows later, or if negative earlier.
    Shifted(Expr, i32),
    /// `Sum`, `Count` or `Last`, over the group up to this row.
    Running(Reduction, Expr),
}

/// Which of several matching reference rows count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keep {
    First,
    Last,
    All,
}

/// A binary search among ranges that are sorted by their bounds: of ranges that overlap, the first met wins.
#[derive(Clone, Debug)]
pub struct RangeLookup {
    pub value: Col,
    /// Each bound with whether it belongs to the range. A null bound is open.
    pub low: (Col, bool),
    pub high: (Col, bool),
    /// The new column, and the reference column that it copies.
    pub take: (Col, Col),
}

#[derive(Clone, Debug)]
pub struct SortKey {
    pub key: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// One row for each group, with the keys and then the measures. No rows give no group. Null keys are equal.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub keys: Vec<Col>,
    pub grouping: Grouping,
    pub measures: Vec<Measure>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    /// Runs of neighbouring rows with equal keys, in their order.
    Adjacent,
    /// The same, where all rows with equal keys are known to be neighbours.
    Sorted,
    /// All rows with equal keys. The source tool gives the groups in an order of its own, such as that of a hash
    /// table; here they come in the order of their first rows.
    Unordered,
}

#[derive(Clone, Debug)]
pub struct Measure {
    pub column: Col,
    pub function: Reduction,
    pub argument: Expr,
}

/// Those that do not say otherwise skip nulls, and give null when there is nothing else.
#[derive(Clone, Debug, PartialEq)]
pub enum Reduction {
    /// As an `Int64`; 0 when there is nothing else.
    Count,
    CountDistinct {
        null_is_a_value: bool,
    },
    /// Integers give an `Int64` and floats a `Float64`. Decimals are exact.
    Sum,
    Min,
    Max,
    First {
        skip_nulls: bool,
    },
    Last {
        skip_nulls: bool,
    },
    SampleDeviation,
    PopulationDeviation,
    /// Of floats, interpolated at the position `percent * (count + 1) / 100`.
    Percentile(f64),
    /// Whether a null comes after a value.
    NullAfterValue,
    /// The texts in row order; empty when there are none.
    Join {
        separator: Expr,
        distinct: bool,
    },
}

impl Op {
    pub fn script(&self) -> Option<&Script> {
        match &self.kind {
            OpKind::Map(Map { script, .. }) | OpKind::Each(script) => Some(script),
            _ => None,
        }
    }

    /// Whether no row leaves before the last has arrived.
    pub fn is_blocking(&self) -> bool {
        matches!(self.kind, OpKind::Sort(_) | OpKind::Aggregate(Aggregate { grouping: Grouping::Unordered, .. }))
    }

    /// The operator's own expressions, without those in the statements of its script.
    pub fn exprs(&self) -> Vec<&Expr> {
        let state = self.script().into_iter().flat_map(|script| &script.state).map(|(_, first)| first);
        let mut all: Vec<&Expr> = state.collect();
        match &self.kind {
            OpKind::Read(read) => all.extend(read.exprs()),
            OpKind::Values { rows, times } => all.extend(rows.iter().flatten().chain([times])),
            OpKind::Map(map) => {
                all.extend(map.outputs.iter().flat_map(|out| [&out.when].into_iter().chain(&out.values)))
            }
            OpKind::Lookup(lookup) => {
                all.extend(
                    lookup
                        .keys
                        .iter()
                        .flat_map(|(row, reference)| [row, reference])
                        .chain([&lookup.when, &lookup.condition]),
                );
            }
            OpKind::Merge(merge) => all.extend(merge.keys.iter().flat_map(|(left, right)| [&left.key, right])),
            OpKind::Window(window) => {
                all.extend(&window.keys);
                all.extend(window.columns.iter().filter_map(|(_, function)| match function {
                    Windowed::Shifted(value, _) | Windowed::Running(_, value) => Some(value),
                    Windowed::Rank | Windowed::Size | Windowed::Group => None,
                }));
            }
            OpKind::Sample { size, seed } => all.extend([size, seed]),
            OpKind::Sort(keys) => all.extend(keys.iter().map(|key| &key.key)),
            OpKind::Aggregate(aggregate) => all.extend(aggregate.measures.iter().map(|measure| &measure.argument)),
            OpKind::Deduplicate { keys, .. } => all.extend(keys),
            OpKind::Explode { list, .. } => all.push(list),
            OpKind::Union { sources, .. } => all.extend(sources.iter().flatten()),
            OpKind::Write(write) => all.extend(write.exprs()),
            OpKind::WriteTable(write) => all.extend(write.exprs()),
            OpKind::RangeLookup(_)
            | OpKind::Number(_)
            | OpKind::Log(_)
            | OpKind::Each(_)
            | OpKind::Store { .. }
            | OpKind::Count { .. }
            | OpKind::End
            | OpKind::Placeholder => {}
        }
        all
    }

    /// The operator's expressions and those of its script.
    pub fn all_exprs(&self) -> Vec<&Expr> {
        let mut all = self.exprs();
        if let Some(script) = self.script() {
            Stmt::walk_exprs(&script.body, &mut |expr| all.push(expr));
        }
        all
    }

    /// The input columns that the operator names outside its expressions.
    pub fn named_columns(&self) -> Vec<&Col> {
        match &self.kind {
            OpKind::Lookup(Lookup { take, .. }) | OpKind::Merge(Merge { take, .. }) => {
                take.iter().map(|(_, from)| from).collect()
            }
            OpKind::Union { .. } if self.outputs[0].open => self.inputs.iter().flat_map(|port| &port.columns).collect(),
            OpKind::RangeLookup(range) => vec![&range.value, &range.low.0, &range.high.0, &range.take.1],
            OpKind::Aggregate(aggregate) => aggregate.keys.iter().collect(),
            OpKind::Write(Write { fields, .. }) | OpKind::Log(Log { fields, .. }) => {
                fields.iter().map(|field| &field.column).collect()
            }
            OpKind::WriteTable(write) => write.columns_read(),
            OpKind::Read(_) | OpKind::Store { .. } | OpKind::End | OpKind::Placeholder => {
                self.inputs.iter().flat_map(|port| &port.columns).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether a row can fail the job here.
    pub fn can_fail(&self) -> bool {
        match &self.kind {
            OpKind::Read(read) => read.on_error == OnError::Fail,
            OpKind::Map(map) if map.on_error != OnError::Fail => false,
            _ => {
                self.all_exprs().iter().any(|expr| expr.fallible())
                    || self.script().is_some_and(|script| Stmt::any(&script.body, |stmt| matches!(stmt, Stmt::Fail(_))))
            }
        }
    }
}
