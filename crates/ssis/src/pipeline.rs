//! A data flow. A column is born once, with a lineage id by which everything downstream names it.

use std::collections::BTreeMap;

use decant_ir::{Col, Expr, OpKind, Port, Type};
use decant_source::canvas::{Canvas, never_runs, no_converter, only_defaults, unsupported, upstream_first};
use decant_source::xml::Element;

use crate::{Result, conversion, flat_files, items};

/// The columns so far, by lineage id.
pub type Lineage = BTreeMap<String, Col>;

/// One component, with what its converter needs.
pub struct Step<'s, 'a> {
    pub canvas: &'s mut Canvas,
    pub package: &'s Element<'a>,
    pub component: &'s Element<'a>,
    pub lineage: &'s mut Lineage,
}

pub fn column_type(column: &Element<'_>) -> Type {
    match column.get("dataType") {
        "str" | "wstr" => Type::Text,
        "i2" => Type::Int16,
        "i4" => Type::Int32,
        "i8" => Type::Int64,
        _ => Type::Unknown,
    }
}

/// The settings of a component or of a column.
pub fn properties<'e>(owner: &'e Element<'_>) -> impl Iterator<Item = (&'e str, &'e str)> {
    owner.all("properties").flat_map(|all| all.all("property")).map(|one| (one.get("name"), &*one.text))
}

pub fn setting<'e>(owner: &'e Element<'_>, name: &str) -> &'e str {
    properties(owner).find(|(found, _)| *found == name).map_or("", |(_, value)| value)
}

/// The columns of an input, each with its value.
pub fn passed(rows: &Port) -> Vec<(Col, Expr)> {
    rows.columns.iter().map(|column| (column.clone(), column.expr())).collect()
}

impl<'s, 'a> Step<'s, 'a> {
    /// The columns that are born in the ordinary output, or in the error output.
    pub fn columns(&self, of_errors: bool) -> impl Iterator<Item = &'s Element<'a>> + use<'s, 'a> {
        let outputs = items(self.component, "output").filter(move |output| output.is_true("isErrorOut") == of_errors);
        outputs.flat_map(|output| items(output, "outputColumn"))
    }

    pub fn declare(&mut self, column: &Element<'_>, value: Expr) -> (Col, Expr) {
        let declared = self.canvas.ids.column_for(column.get("name"), &value);
        self.lineage.insert(column.get("lineageId").to_owned(), declared.clone());
        (declared, value)
    }

    pub fn find(&self, lineage_id: &str, rows: &Port) -> Result<Col> {
        let found = self.lineage.get(lineage_id).filter(|column| rows.columns.contains(column));
        let found =
            found.ok_or_else(|| unsupported("a column that does not reach it, or the run-time `ErrorColumn`"))?;
        Some(found.clone())
            .filter(|column| column.ty != Type::Unknown)
            .ok_or_else(|| unsupported(format_args!("the type of `{}`", found.name)))
    }

    /// Gives the ordinary output, then the error output if rows are redirected.
    fn convert(&mut self, kind: &str, inputs: &[Port]) -> Result<Vec<Port>> {
        let only = |handled| only_defaults(properties(self.component), &[], handled);
        match (kind, inputs) {
            ("Microsoft.FlatFileSource", []) => only(&["RetainNulls"]).and_then(|()| flat_files::source(self)),
            ("Microsoft.DataConvert", [input]) => only(&[]).and_then(|()| conversion::convert(self, input)),
            ("Microsoft.FlatFileDestination", [input]) => {
                only(&["Overwrite", "EscapeQualifier"]).and_then(|()| flat_files::destination(self, input))
            }
            _ => Err(no_converter(kind)),
        }
    }
}

/// The ordinary outputs first.
fn outputs<'e, 'a>(component: &'e Element<'a>) -> Vec<&'e Element<'a>> {
    let mut outputs: Vec<_> = items(component, "output").collect();
    outputs.sort_by_key(|output| output.is_true("isErrorOut"));
    outputs
}

fn id<'e>(element: &'e Element<'_>) -> &'e str {
    element.attribute("refId").unwrap_or_else(|| element.get("id"))
}

/// A synchronous output passes on all that reaches the component.
fn stand_ins(canvas: &Canvas, component: &Element<'_>, inputs: &[Port], lineage: &mut Lineage) -> Vec<Port> {
    let port = |output: &Element<'_>| {
        let is_synchronous = !["", "0"].contains(&output.get("synchronousInputId"));
        let mut columns =
            inputs.first().filter(|_| is_synchronous).map(|rows| rows.columns.clone()).unwrap_or_default();
        for column in items(output, "outputColumn") {
            columns.push(canvas.ids.column(column.get("name"), column_type(column), true));
            lineage.extend(columns.last().map(|born| (column.get("lineageId").to_owned(), born.clone())));
        }
        canvas.port(output.get("name"), columns, false)
    };
    outputs(component).into_iter().map(port).collect()
}

pub fn read(canvas: &mut Canvas, package: &Element<'_>, pipeline: &Element<'_>, enabled: bool) {
    let components: Vec<&Element<'_>> = items(pipeline, "component").collect();
    let owner = |side, wanted| components.iter().position(|one| items(one, side).any(|end| id(end) == wanted));
    let paths: Vec<(usize, usize, &str)> = items(pipeline, "path")
        .map(|path| (path.get("startId"), path.get("endId")))
        .filter_map(|(start, end)| Some((owner("output", start)?, owner("input", end)?, start)))
        .collect();
    let edges: Vec<(usize, usize)> = paths.iter().map(|(from, to, _)| (*from, *to)).collect();
    let (mut lineage, mut rows) = (Lineage::new(), BTreeMap::<&str, Port>::new());
    for index in upstream_first(components.len(), &edges) {
        let (component, kind) = (components[index], components[index].get("componentClassID"));
        canvas.add(component.get("name"), kind, component).enabled = enabled;
        if !enabled {
            canvas.refuse(component, never_runs());
            continue;
        }
        let entering = paths.iter().filter(|(_, to, _)| *to == index);
        let inputs: Vec<Port> = entering.filter_map(|(.., start)| rows.get(start).cloned()).collect();
        let mut born = Lineage::new();
        let made = canvas.convert(
            component,
            &inputs,
            |canvas| Step { canvas, package, component, lineage: &mut lineage }.convert(kind, &inputs),
            |canvas| stand_ins(canvas, component, &inputs, &mut born),
        );
        lineage.extend(born);
        // Rows that leave by no path vanish, but a failure on their way still counts.
        if let Some(first) = made.first().filter(|_| edges.iter().all(|(from, _)| *from != index)) {
            canvas.emit(OpKind::End, std::slice::from_ref(first), &[]);
        }
        rows.extend(outputs(component).into_iter().map(id).zip(made));
    }
}
