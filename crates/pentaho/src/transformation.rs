//! A transformation. No file holds its schemas, so rows are open, and list only the fields that later steps name.

use decant_ir::{Col, OnError, OpKind, Port, Script, Type};
use decant_source::canvas::{Canvas, never_runs, no_converter, only_defaults, unsupported, upstream_first};
use decant_source::xml::Element;

use crate::{Result, filter, items, table_input};

/// What every step has, and is read here or has no bearing on the rows.
const COMMON: [&str; 4] = ["name", "type", "description", "distribute"];

/// An element's children that hold nothing but text.
pub fn settings<'e>(element: &'e Element<'_>) -> impl Iterator<Item = (&'e str, &'e str)> {
    element.children.iter().filter(|child| child.children.is_empty()).map(|child| (child.name, &*child.text))
}

/// Refuses a setting of the step that is neither at one of the `defaults` nor `handled`.
pub fn only(step: &Element<'_>, defaults: &[(&str, &str)], handled: &[&str]) -> Result<()> {
    only_defaults(settings(step), &[defaults, &[("copies", "1")]].concat(), &[handled, &COMMON].concat())
}

/// Names resolve without case.
pub fn field<'p>(rows: &'p Port, name: &str) -> Result<&'p Col> {
    let found = rows.columns.iter().find(|column| column.name.to_lowercase() == name.to_lowercase());
    found.ok_or_else(|| unsupported(format_args!("the field `{name}`, of which nothing is known")))
}

struct Graph<'e, 'a> {
    document: &'e Element<'a>,
    steps: Vec<&'e Element<'a>>,
    hops: Vec<(usize, usize)>,
}

impl<'e> Graph<'e, '_> {
    fn targets(&self, step: usize) -> impl Iterator<Item = usize> {
        self.hops.iter().filter(move |(from, _)| *from == step).map(|(_, to)| *to)
    }

    /// A column for each field that is named in the rows which leave this step.
    fn used(&self, canvas: &Canvas, step: usize) -> Vec<Col> {
        let mut reached: Vec<usize> = self.targets(step).collect();
        let mut names: Vec<&str> = Vec::new();
        for at in 0.. {
            let Some(&next) = reached.get(at) else { break };
            let element = self.steps[next];
            if element.child_text("type") == "SelectValues" {
                names.extend(items(element, "fields", "field").map(|field| field.child_text("name")));
            }
            items(element, "compare", "condition").for_each(|condition| filter::fields(condition, &mut names));
            if ["FilterRows", "Dummy"].contains(&element.child_text("type")) {
                reached.extend(self.targets(next).filter(|target| !reached.contains(target)).collect::<Vec<_>>());
            }
        }
        let mut seen = std::collections::BTreeSet::new();
        names.retain(|name| !name.is_empty() && seen.insert(name.to_lowercase()));
        names.into_iter().map(|name| canvas.ids.column(name, Type::Unknown, true)).collect()
    }

    /// Gives the rows for all of the step's hops, or for a filter with targets the true and the false rows.
    fn convert(&self, canvas: &mut Canvas, index: usize, inputs: &[Port]) -> Result<Vec<Port>> {
        let step = self.steps[index];
        let (name, kind) = (step.child_text("name"), step.child_text("type"));
        if !["TableInput", "FilterRows", "SelectValues", "Dummy"].contains(&kind) {
            return Err(no_converter(kind));
        }
        let rejects =
            |error: &Element<'_>| error.child_text("source_step") == name && error.child_text("is_enabled") == "Y";
        if items(self.document, "step_error_handling", "error").any(rejects) {
            return Err(unsupported("error handling"));
        }
        step.child("partitioning").map_or(Ok(()), |how| only_defaults(settings(how), &[("method", "none")], &[]))?;
        if step.child_text("distribute") != "N" && self.targets(index).count() > 1 && !filter::has_targets(step) {
            return Err(unsupported("rows that are dealt among several hops"));
        }
        match (kind, inputs) {
            ("TableInput", []) => table_input::convert(canvas, self.document, step, self.used(canvas, index)),
            ("FilterRows", [input]) => filter::convert(canvas, step, input),
            ("SelectValues", [input]) => select(canvas, step, input),
            ("Dummy", [input]) => only(step, &[], &[]).map(|()| vec![input.clone()]),
            _ => Err(unsupported(format_args!("{} incoming hops", inputs.len()))),
        }
    }
}

/// Picks and renames fields, which closes the schema.
fn select(canvas: &mut Canvas, step: &Element<'_>, input: &Port) -> Result<Vec<Port>> {
    only(step, &[], &[])?;
    let fields = step.child("fields").filter(|fields| fields.child("remove").or(fields.child("meta")).is_none());
    let fields = fields.filter(|fields| fields.child("field").is_some());
    let fields = fields.ok_or_else(|| unsupported("the removal of fields, or a change of their metadata"))?;
    only_defaults(settings(fields), &[("select_unspecified", "N")], &[])?;
    let mut values: Vec<(Col, _)> = Vec::new();
    for picked in fields.all("field") {
        let unchanged = [("length", "-2"), ("length", "-1"), ("precision", "-2"), ("precision", "-1")];
        only_defaults(settings(picked), &unchanged, &["name", "rename"])?;
        let (old, new) = (picked.child_text("name"), picked.child_text("rename"));
        let name = if new.is_empty() { old } else { new };
        if values.iter().any(|(column, _)| column.name.eq_ignore_ascii_case(name)) {
            return Err(unsupported(format_args!("two fields called `{name}`")));
        }
        values.push(canvas.column(name, field(input, old)?.expr(), input));
    }
    Ok(canvas.select(input, Script::default(), values, OnError::Fail))
}

pub fn read(canvas: &mut Canvas, document: &Element<'_>) {
    let steps: Vec<&Element<'_>> = document.all("step").collect();
    let named = |hop: &Element<'_>, end| steps.iter().position(|step| step.child_text("name") == hop.child_text(end));
    let hops = items(document, "order", "hop").filter(|hop| hop.child_text("enabled") != "N");
    let hops = hops.filter_map(|hop| named(hop, "from").zip(named(hop, "to"))).collect();
    let graph = Graph { document, steps, hops };
    let mut made: Vec<Vec<Port>> = vec![Vec::new(); graph.steps.len()];
    for index in upstream_first(graph.steps.len(), &graph.hops) {
        let (step, is_last) = (graph.steps[index], graph.targets(index).next().is_none());
        let name = step.child_text("name");
        let sources = graph.hops.iter().filter(|(_, to)| *to == index).map(|(from, _)| *from);
        let rows_from = |from: usize| {
            let is_false = graph.steps[from].child_text("send_false_to") == name;
            made[from].last().filter(|_| is_false).or(made[from].first()).cloned()
        };
        let inputs: Vec<Port> = sources.clone().filter_map(rows_from).collect();
        let runs = !is_last || sources.count() > 0 || graph.steps.len() == 1;
        canvas.add(name, step.child_text("type"), step).enabled = runs;
        made[index] = canvas.convert(
            step,
            &inputs,
            |canvas| if runs { graph.convert(canvas, index, &inputs) } else { Err(never_runs()) },
            |canvas| (!is_last).then(|| canvas.port(name, graph.used(canvas, index), true)).into_iter().collect(),
        );
        if let Some(rows) = made[index].first().filter(|_| is_last) {
            canvas.emit(OpKind::End, std::slice::from_ref(rows), &[]);
        }
    }
    canvas.end_task("transform");
}
