//! Mappings, whose steps become part of the flow that uses them.

use std::cell::RefCell;

use super::Converter;
use super::select::renamed;
use crate::meta::type_named;
use crate::project::{Document, Wanted};
use crate::rows::{Rows, same_name};
use crate::settings::Settings;
use crate::step::Step;
use crate::transformation::{Caller, add_steps};
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        kinds: &["Mapping", "SimpleMapping"],
        convert: mapping,
        cosmetic: &["allow_multiple_input", "allow_multiple_output", "inherit_all_vars"],
        doc: "The mapping's steps become part of the calling flow.",
    },
    Converter {
        kinds: &["MappingInput"],
        convert: input,
        cosmetic: &["length", "precision"],
        doc: "Run by itself, it gives no rows.",
    },
    Converter { kinds: &["MappingOutput"], convert: output, cosmetic: &[], doc: "" },
];

/// Deeper than this, a mapping is taken to use itself.
const DEEPEST: usize = 12;

fn connectors(path: Settings<'_>) -> Vec<(&'static str, &'static str)> {
    path.all("connector")
        .iter()
        .map(|pair| (pair.get("parent"), pair.get("child")))
        .filter(|(from, to)| from != to)
        .collect()
}

impl Step<'_> {
    /// For running the steps of another document as part of this flow.
    pub fn caller_of(&self, document: &Document, inputs: RefCell<Vec<(&'static str, Rows)>>) -> Result<Caller> {
        let depth = self.caller.map_or(1, |caller| caller.depth + 1);
        if depth > DEEPEST {
            return Err(invalid("the mapping uses itself"));
        }
        decant_source::outline::teach(document.element, &self.reading.redactor);
        let defaults =
            document.parameters().map(|declared| (declared.child_text("name"), declared.child_text("default_value")));
        let mut variables = self.bound.to_vec();
        variables.extend(defaults.map(|(name, default)| {
            (
                name.to_owned(),
                crate::convert::key(self.variable(name), false).or_else(self.reading.setting(name, default)),
            )
        }));
        variables.extend(
            self.all("mappings/parameters/variablemapping")
                .iter()
                .map(|one| (one.get("variable").to_owned(), self.expanded(one.get("input")))),
        );

        Ok(Caller { component: self.name.clone(), depth, variables, inputs, outputs: RefCell::default(), shown: "" })
    }
}

fn mapping(step: &Step<'_>) -> Result<()> {
    let document = step.referenced(Wanted::Transformation)?;
    let is_main = |path: &Settings<'_>, own: &str| path.flag("main_path") | path.given(own).is_none();
    let (mut paths, mut inputs, mut back) = (step.all("mappings/input/mapping"), Vec::new(), Vec::new());
    paths.sort_by_key(|path| is_main(path, "input_step"));
    let hops = step.inputs.borrow().clone();
    for path in paths {
        let rows = if !is_main(&path, "input_step") {
            // Several paths may take the rows of one hop.
            let again = hops.iter().find(|(name, _)| same_name(name, path.get("input_step")));
            step.info(path.get("input_step")).or_else(|gap| again.map(|(_, rows)| rows.clone()).ok_or(gap))?
        } else if step.has_input() {
            step.input()?
        } else {
            continue;
        };
        let renames = connectors(path);
        back.extend(renames.iter().filter(|_| path.flag("rename_on_output")).map(|(outer, inner)| (*inner, *outer)));
        inputs.push((path.get("output_step"), renamed(step, step.edit(rows), &renames)?));
    }
    step.skip(&["mappings/input"]);
    if step.has_input() {
        inputs.push(("", step.input()?));
    }
    let caller = step.caller_of(document, RefCell::new(inputs))?;
    add_steps(step.reading, document, Some(&caller))?;

    let outputs = caller.outputs.take();
    let given = |rows: &Rows, renames: &[(&str, &str)]| {
        let back: Vec<_> = back.iter().copied().filter(|(inner, _)| rows.find(inner).is_some()).collect();
        let rows = renamed(step, step.edit(rows.clone()), &back)?;
        let is_there = |(inner, _): &(&str, &str)| rows.open.is_some() || rows.find(inner).is_some();
        let renames: Vec<_> = renames.iter().copied().filter(is_there).collect();
        renamed(step, step.edit(rows), &renames)
    };
    let paths = step.all("mappings/output/mapping");
    for path in &paths {
        let named = outputs.iter().find(|(name, _)| same_name(name, path.get("input_step")));
        let Some((_, rows)) = named.or(outputs.first()) else { continue };
        match step.target(path.get("output_step")).filter(|_| !is_main(path, "output_step")) {
            Some(target) => step.give_to(target, given(rows, &connectors(*path))?),
            None if is_main(path, "output_step") => step.give(given(rows, &connectors(*path))?)?,
            None => {}
        }
    }
    step.skip(&["mappings/output"]);
    outputs.first().filter(|_| paths.is_empty()).map_or(Ok(()), |(_, rows)| step.give(given(rows, &[])?))
}

fn input(step: &Step<'_>) -> Result<()> {
    let given = step.caller.and_then(|caller| {
        let mut inputs = caller.inputs.borrow_mut();
        let named = inputs.iter().position(|(name, _)| same_name(name, step.own_name()));
        let is_only =
            step.document.element.all("step").filter(|other| other.child_text("type") == "MappingInput").count() == 1;
        named.or(inputs.iter().position(|(name, _)| name.is_empty() || is_only)).map(|index| inputs.remove(index).1)
    });
    let mut edit = step.edit(given.map_or_else(|| step.input(), Ok)?);
    let mut declared = Vec::new();
    for field in step.all("fields/field") {
        let value = edit.get(field.get("name"))?;
        type_named(field.get("type"))?.into_iter().for_each(|ty| step.expects(&value, ty));
        declared.push(edit.position(field.get("name"))?);
    }
    // The declared fields come first, and the others follow by name.
    if step.flag("fields/select_unspecified") && step.caller.is_some() {
        if edit.input.open.is_some() {
            return Err(unsupported("unspecified fields of rows whose fields only the run knows"));
        }
        let mut fields: Vec<_> = std::mem::take(&mut edit.fields).into_iter().enumerate().collect();
        fields.sort_by_key(|(index, (name, _))| {
            (declared.iter().position(|own| own == index).unwrap_or(usize::MAX), name.clone())
        });
        edit.fields = fields.into_iter().map(|(_, field)| field).collect();
    }
    step.give(edit.finish())
}

fn output(step: &Step<'_>) -> Result<()> {
    let rows = step.input()?;
    step.caller.into_iter().for_each(|caller| caller.outputs.borrow_mut().push((step.own_name(), rows.clone())));
    if step.caller.is_none() || !step.is_last() { step.give(rows) } else { Ok(()) }
}
