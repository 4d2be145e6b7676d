//! Scripts that run as plain Python, a row at a time.

use std::collections::BTreeSet;

use decant_ir::{Col, Expr, Map, Node, OnError, Op, Output, Prim, Stmt, Type, Variable};

use super::FlowWriter;
use super::frame::Frame;
use super::map::SINGLE_PARTITION;
use crate::fields::Options;
use crate::python::{Lines, Py, snake};
use crate::spell::type_name;
use crate::statements::Body;

/// Lets the body read the frame's columns from `row`. Gives the names of those that the statements do read.
pub fn read_row(body: &mut Body<'_>, frame: &Frame, stmts: &[Stmt]) -> Vec<String> {
    let mut names = Vec::new();
    Stmt::walk_exprs(stmts, &mut |expr| {
        expr.each_column(&mut |column| {
            if let Some(name) = frame.find(column).filter(|_| !body.speller.values.contains_key(&column.id)) {
                let cell = Py::atom(format!("row[{}]", Py::text(name)));
                body.speller.values.insert(
                    column.id,
                    if column.ty == Type::BigDecimal { Py::call("V.big.parse", [cell]) } else { cell },
                );
                names.push(name.to_owned());
            }
        });
    });
    names
}

pub fn declare_state(body: &mut Body<'_>, state: &[(Col, Expr)], code: &mut Lines) {
    for (local, first) in state {
        let first = body.speller.value(first);
        code.assign(body.declare(local), &first);
    }
}

impl FlowWriter<'_, '_> {
    /// Runs the script, and all that is not a plain column expression, in Python. Gives the outputs and the reason
    /// of a failure as expressions on the columns that this adds.
    pub(super) fn in_python(
        &mut self,
        op: &Op,
        map: &Map,
        frame: &mut Frame,
        code: &mut Lines,
    ) -> (Vec<Output>, Option<Expr>) {
        let (ids, speller) = (&self.job.ids, self.speller(frame));
        let mut stmts = map.script.body.clone();
        let mut outputs = map.outputs.clone();
        let mut results: Vec<Col> = Vec::new();
        for (index, output) in outputs.iter_mut().enumerate() {
            let mut computed = |name: &str, value: &mut Expr| {
                let stays = value.pure() && (value.is_null_constant() || speller.is_native(value));
                (!stays).then(|| {
                    let local = ids.column(name, value.ty(), true);
                    results.push(local.clone());
                    Stmt::Assign(local.clone(), std::mem::replace(value, local.expr()))
                })
            };
            stmts.extend(computed("wanted", &mut output.when));
            let name = |position: usize| {
                op.outputs
                    .get(index)
                    .filter(|_| op.script().is_some())
                    .map_or("computed", |port| &*port.columns[position].name)
            };
            let values: Vec<Stmt> = output
                .values
                .iter_mut()
                .enumerate()
                .filter_map(|(position, value)| computed(name(position), value))
                .collect();
            match output.when.as_bool() {
                Some(true) => stmts.extend(values),
                _ if values.is_empty() => {}
                _ => stmts.push(Stmt::when(output.when.clone(), values)),
            }
        }
        let (mut exported, mut seen) = (Vec::new(), BTreeSet::new());
        for expr in outputs.iter().flat_map(|output| output.values.iter().chain([&output.when])) {
            expr.each_column(&mut |column| {
                exported.extend((frame.find(column).is_none() && seen.insert(column.id)).then(|| column.clone()))
            });
        }
        // A value that is computed only for some rows must not be left over from the row before.
        let conditional = |local: &&Col| !stmts.iter().any(|stmt| stmt.assigned() == Some(local));
        let resets: Vec<Stmt> =
            results.iter().filter(conditional).map(|local| Stmt::Assign(local.clone(), Expr::null(local.ty))).collect();
        stmts.splice(0..0, resets);

        let mut body = self.job.body(self.names.clone());
        let reads = read_row(&mut body, frame, &stmts);
        let failure = (map.on_error != OnError::Fail).then(|| ids.column("error", Type::Text, true));
        let added: Vec<(&Col, String)> =
            exported.iter().chain(&failure).map(|local| (local, frame.add_as(local, &snake(&local.name)))).collect();
        let (script, each) = (self.names.fresh("each row"), body.names.fresh("incoming"));
        code.block(format_args!("def {script}({each}: Iterator[Row]) -> Iterator[Row]"), |code| {
            declare_state(&mut body, &map.script.state, code);
            code.block(format_args!("for row in {each}"), |code| {
                let mut compute = |code: &mut Lines| {
                    body.write_all(&stmts, &exported.iter().collect::<Vec<_>>(), code);
                    let values =
                        added[..exported.len()].iter().map(|(local, name)| (name, body.speller.value(&local.expr())));
                    code.line(format_args!("yield {}", Py::dict(values)));
                };
                match added.get(exported.len()) {
                    None => compute(code),
                    Some((_, reason)) => {
                        code.block("try", compute);
                        code.block("except JobError as error", |code| {
                            code.line(format_args!("yield {}", Py::dict([(reason, Py::atom("error.origin"))])))
                        });
                    }
                }
            });
        });

        let mode = if self.needs_driver(&stmts) {
            "on_driver"
        } else if map.script.state.is_empty() {
            "parallel"
        } else {
            "in_order"
        };
        match mode {
            "on_driver" => self.job.flag(&op.component, "on-driver", "It changes the job's state for each row, so all rows pass through the driver. That limits how far it scales."),
            "in_order" => self.job.flag(&op.component, "single-partition", SINGLE_PARTITION),
            _ => {}
        }
        let computed = Options::after(&speller, [Py::atom("job"), frame.py(), Py::atom(script)])
            .with("reads", Some(Py::list(reads.iter().map(|name| Py::text(name)))))
            .with("adds", Some(Py::dict(added.iter().map(|(local, name)| (name, Py::text(&type_name(local.ty)))))))
            .word("mode", mode, "parallel")
            .call("compute");
        self.advance(frame, &computed, code);
        frame.positioned |= mode != "parallel";
        (outputs, failure.map(|failure| failure.expr()))
    }

    /// Whether the statements have effects, draw numbers or need a secret.
    fn needs_driver(&self, stmts: &[Stmt]) -> bool {
        let job = self.job.job;
        let holds_secret = |name: &decant_ir::Name| {
            let index = job.parameters.iter().position(|parameter| parameter.name == *name);
            job.environments
                .iter()
                .any(|environment| index.is_some_and(|index| environment.values[index].value().is_none()))
        };
        let shared = |part: &Expr| match part.node() {
            Node::Prim(Prim::Sequence | Prim::ParameterText, _) | Node::Variable(Variable::Secret(_)) => true,
            Node::Variable(Variable::Parameter(name)) => holds_secret(name),
            _ => false,
        };
        let mut found = Stmt::any(stmts, Stmt::has_effect);
        Stmt::walk_exprs(stmts, &mut |expr| found |= expr.any(&shared));
        found
    }
}
