//! The rows of several hops as one, which line up by position.

use decant_ir::{Expr, OpKind, Type};

use super::Step;
use crate::rows::{Field, Rows};
use crate::{Result, invalid};

impl Step<'_> {
    /// One after the other, under the names of the first.
    pub fn union(&self, mut inputs: Vec<Rows>) -> Result<Rows> {
        if inputs.len() == 1 {
            return Ok(inputs.remove(0));
        }
        let all: Vec<&Rows> = inputs.iter().collect();
        let unfixed =
            |field: &Field| Field { meta: crate::meta::Meta { constant: None, ..field.meta.clone() }, ..field.clone() };
        if inputs.iter().any(|rows| rows.open.is_some()) {
            let mut rows = self.new_rows(inputs[0].fields.iter().map(unfixed).collect());
            rows.open = Some(inputs[0].open.clone().unwrap_or_default());
            let values: Vec<Expr> = rows.fields.iter().map(|field| field.column.expr()).collect();
            self.emit(OpKind::Union { sources: vec![values; inputs.len()], interleaved: false }, &all, &[&rows]);
            return Ok(rows);
        }
        let (mut fields, mut sources) = (Vec::new(), vec![Vec::new(); inputs.len()]);
        let width = inputs.iter().map(|rows| rows.fields.len()).min().unwrap_or(0);
        let mut is_mixed = inputs.iter().any(|rows| rows.fields.len() != width);
        for (index, first) in inputs[0].fields.iter().enumerate().take(width) {
            let column = || inputs.iter().map(|rows| &rows.fields[index]);
            let mut known = column().map(|field| field.column.ty).filter(|ty| *ty != Type::Unknown);
            let ty = known.next().unwrap_or(Type::Unknown);
            let agree = known.all(|other| other == ty);
            is_mixed |= !agree;
            // Whatever the types, each has a text.
            let ty = if agree { ty } else { Type::Text };
            for (field, values) in column().zip(&mut sources) {
                values.push(if field.column.ty == ty {
                    field.column.expr()
                } else {
                    self.convert(&field.value(), ty, &first.column.name)?
                });
            }
            fields.push(self.new_field(&first.column.name, ty, first.meta.clone()));
        }
        // Such hops mostly end in a step that looks at no field.
        if is_mixed && !(self.is_last() && ["Dummy", "Abort", "WriteToLog"].contains(&self.element.child_text("type")))
        {
            if !["Dummy", "Abort", "BlockingStep", "DetectEmptyStream"].contains(&self.element.child_text("type"))
                && width == 0
            {
                return Err(invalid("its hops bring rows of different layouts"));
            }
            self.partial("mixed-layouts", "Its hops bring rows of different layouts, which Kettle does not define. Only the positions that all have go on, as text where their types differ.");
        }
        let rows = self.new_rows(fields);
        self.emit(OpKind::Union { sources, interleaved: false }, &all, &[&rows]);
        Ok(rows)
    }
}
