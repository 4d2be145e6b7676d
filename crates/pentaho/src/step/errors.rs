//! Error hops, which carry a step's input row and what went wrong with it.

use decant_ir::{Col, Expr, Prim, Type};

use super::Step;
use crate::convert::integer;
use crate::rows::{Rows, Value};

impl Step<'_> {
    /// Sends rows to the error hop. `why` are the description, the fields and the codes, which may read the rows'
    /// `helpers`.
    pub fn reject(&self, rows: Rows, why: [Expr; 3], helpers: &[Col]) {
        let Some(hop) = self.error_hop else { return };
        let mut edit = self.edit(rows);
        edit.drop_columns(helpers);
        if let Some(input) = self.given.borrow().input.as_ref().filter(|input| input.open.is_none()) {
            edit.fields.retain(|(name, _)| input.find(name).is_some());
        }
        let names = ["nr_valuename", "descriptions_valuename", "fields_valuename", "codes_valuename"];
        for (name, value) in names.map(|name| hop.child_text(name)).into_iter().zip([integer(1)].into_iter().chain(why))
        {
            if !name.is_empty() {
                edit.add(name, Value::plain(value));
            }
        }
        let rows = edit.finish();
        self.given.borrow_mut().rejected.push(rows);
    }

    /// `origin` holds where each row failed.
    pub(super) fn reject_failed(&self, rows: Rows, origin: &Col) {
        let field = Expr::prim(Prim::Replace, [origin.expr(), Expr::text(self.origin("")), Expr::text("")], Type::Text);
        self.describes_errors();
        self.reject(rows, [origin.expr(), field, Expr::text(self.error_code.get())], std::slice::from_ref(origin));
    }

    /// For a step whose errors are not worded as Kettle's.
    pub fn describes_errors(&self) {
        if self.error_hop.is_some_and(|hop| !hop.child_text("descriptions_valuename").is_empty()) {
            self.review(
                "error-text",
                "The descriptions on its error hop are not in Kettle's words. Check that nothing relies on them.",
            );
        }
    }
}
