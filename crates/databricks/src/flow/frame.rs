//! A DataFrame in the generated code: its variable, and the names of its columns.

use decant_ir::{Col, Port};

use crate::python::{Namer, Py};
use crate::spell::Speller;

#[derive(Clone, Default)]
pub struct Frame {
    pub variable: String,
    /// In the DataFrame's order. A column that nothing reads may be missing, and a helper may be extra.
    pub columns: Vec<(u32, String)>,
    /// Whether it has the column `ROW`. If not, its rows are in their order, or nothing observes that.
    pub positioned: bool,
    /// Whether it has further columns, whose names are not known.
    pub open: bool,
}

/// Spark matches names without case, and Delta refuses many characters. A leading underscore is the runtime's.
fn safe(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_alphanumeric(), "_");
    match name.trim_start_matches('_') {
        "" => "column".to_owned(),
        bare if bare.len() < name.len() => format!("{bare}_"),
        _ => name,
    }
}

impl Frame {
    pub fn of(columns: &[Col]) -> Frame {
        let mut frame = Frame::default();
        columns.iter().for_each(|column| _ = frame.add(column));
        frame
    }

    pub fn py(&self) -> Py {
        Py::atom(self.variable.clone())
    }

    pub fn find(&self, column: &Col) -> Option<&str> {
        self.columns.iter().find(|(id, _)| *id == column.id).map(|(_, name)| name.as_str())
    }

    pub fn name(&self, column: &Col) -> &str {
        self.find(column).unwrap_or_default()
    }

    pub fn is_free(&self, name: &str) -> bool {
        let same = |taken: &str| {
            if name.is_ascii() { taken.eq_ignore_ascii_case(name) } else { taken.to_lowercase() == name.to_lowercase() }
        };
        !self.columns.iter().any(|(_, taken)| same(taken))
    }

    pub fn add(&mut self, column: &Col) -> String {
        self.insert(column, safe(&column.name))
    }

    /// For a helper, which must not take the place of a column whose name is not known.
    pub fn add_as(&mut self, column: &Col, wanted: &str) -> String {
        self.insert(column, if self.open { format!("_{}_", safe(wanted)) } else { safe(wanted) })
    }

    /// Takes note of the undeclared columns that a reader of open rows names. They are there already.
    pub fn declare(&mut self, port: &Port) {
        self.open = port.open;
        for column in port.columns.iter().filter(|_| port.open) {
            if self.find(column).is_none() {
                self.columns.push((column.id, safe(&column.name)));
            }
        }
    }

    fn insert(&mut self, column: &Col, wanted: String) -> String {
        let name = Namer::candidates(wanted).find(|name| self.is_free(name)).unwrap_or_default();
        self.columns.push((column.id, name.clone()));
        name
    }

    /// A speller that reads this frame's columns.
    pub fn reading<'a>(&self, mut speller: Speller<'a>) -> Speller<'a> {
        speller.columns.extend(self.columns.iter().map(|(id, name)| (*id, Py::call("F.col", [Py::text(name)]))));
        Speller { rows: Some(self.py()), ..speller }
    }

    /// The DataFrame with just the port's columns, under their original names.
    pub fn as_declared(&self, port: &Port) -> Py {
        self.named(port, port.columns.iter().map(|column| &*column.name).collect())
    }

    /// The same, under the names that a frame of just those columns has.
    pub fn as_stored(&self, port: &Port) -> Py {
        let alone = Frame::of(&port.columns);
        self.named(port, port.columns.iter().map(|column| alone.name(column)).collect())
    }

    fn named(&self, port: &Port, names: Vec<&str>) -> Py {
        if port.open || self.columns.iter().map(|(_, name)| name.as_str()).eq(names.iter().copied()) {
            return self.py();
        }
        let items = port.columns.iter().zip(names).map(|(column, name)| self.selected(column, name));
        self.py().method("select", items.chain(self.position()))
    }

    /// The column as an argument of `select`.
    pub fn selected(&self, column: &Col, name: &str) -> Py {
        let own = Py::text(self.name(column));
        if self.name(column) == name { own } else { Py::call("F.col", [own]).method("alias", [Py::text(name)]) }
    }

    pub fn position(&self) -> Option<Py> {
        self.positioned.then(|| Py::atom("ROW"))
    }
}
