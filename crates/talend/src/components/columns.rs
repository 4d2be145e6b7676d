//! Components that only choose, copy or merge rows and columns.

use decant_ir::{Col, Expr, OpKind};

use super::{Converter, Role};
use crate::Result;
use crate::rows::Member;
use crate::step::Step;

pub const CONVERTERS: &[Converter] = &[
    Converter { name: "tFilterColumns", role: Role::Rows, convert: filter_columns, doc: "In full." },
    Converter { name: "tReplicate", role: Role::Rows, convert: replicate, doc: "In full." },
    Converter {
        name: "tUnite",
        role: Role::Rows,
        convert: unite,
        doc: "In merge order, also the iterations of a loop. Not: later components that read the loop's variables.",
    },
];

fn filter_columns(step: &mut Step<'_, '_>) -> Result<()> {
    let input = step.input()?;
    let values = step.copied_or(&input, &step.node.schema(), |_| None)?;
    let rows = step.select(&input, Expr::bool(true), values)?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

fn replicate(step: &mut Step<'_, '_>) -> Result<()> {
    let rows = step.own_rows()?;
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}

fn unite(step: &mut Step<'_, '_>) -> Result<()> {
    let schema = step.node.schema();
    let mut sources: Vec<Vec<Expr>> = Vec::new();
    for (_, input) in &step.inputs {
        sources.push(step.copied_or(input, &schema, |_| None)?.into_iter().map(|(_, value)| value).collect());
    }
    let mut members = Vec::new();
    for (index, declared) in schema.iter().enumerate() {
        let nullable = sources.iter().any(|values| values[index].nullable());
        let column: Col = step.job.ids.column(declared.name, sources[0][index].ty(), nullable);
        members.push(Member { declared: *declared, column, ty: declared.ty()? });
    }
    let rows = step.rows(step.output_name(&step.inputs[0].1.port.name), members);
    let inputs: Vec<_> = step.inputs.iter().map(|(_, input)| input.port.clone()).collect();
    step.emit(OpKind::Union { sources, interleaved: false }, inputs, [rows.port.clone()]);
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
