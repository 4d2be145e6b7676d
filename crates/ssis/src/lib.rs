//! Reads SSIS packages into the IR: data flows from a flat file, through Data Conversions, to flat files.
//!
//! Every other task and component is a placeholder, and so is a data flow that anything orders or configures.

mod conversion;
mod flat_files;
mod pipeline;

use decant_source::canvas::{Canvas, Reader, no_converter, only_defaults, unsupported};
use decant_source::xml::Element;
use decant_source::{Found, SourceFile};

type Result<T> = std::result::Result<T, decant_ir::Gap>;

static READER: Reader = Reader {
    tool: "ssis",
    roots: &["Executable"],
    names: |package| vec![property(package, "ObjectName").to_owned()],
    read: |canvas, package, _| executables(canvas, package, package, true),
};

pub fn find(files: &[SourceFile]) -> Found<'_> {
    READER.find(files)
}

/// An attribute, or before 2012 a child element.
fn property<'e>(element: &'e Element<'_>, name: &str) -> &'e str {
    let child = || element.all("Property").find(|child| child.get("DTS:Name") == name).map_or("", |child| &child.text);
    element.attribute(&format!("DTS:{name}")).unwrap_or_else(child)
}

/// The items of a collection, which has no element of its own before 2012.
fn items<'e, 'a>(owner: &'e Element<'a>, name: &'e str) -> impl Iterator<Item = &'e Element<'a>> {
    let collections = owner.children.iter().filter(move |child| child.name.strip_suffix('s') == Some(name));
    collections.chain([owner]).flat_map(move |collection| collection.all(name))
}

/// Refuses what would change when or how the element runs.
fn is_plain(element: &Element<'_>) -> Result<()> {
    let features = ["PrecedenceConstraint", "EventHandler", "PropertyExpression", "Configuration"];
    if let Some(feature) = features.iter().find(|feature| items(element, feature).next().is_some()) {
        return Err(unsupported(format_args!("a {feature}")));
    }
    let settings = ["TransactionOption", "MaxErrorCount", "ForceExecValue", "ForceExecutionResult", "CheckpointUsage"];
    only_defaults(settings.into_iter().map(|name| (name, property(element, name))), &[], &[])
}

/// Without constraints the tasks start in no defined order, so that of the file will do.
fn executables(canvas: &mut Canvas, package: &Element<'_>, container: &Element<'_>, enabled: bool) {
    let is_on = |element| enabled && !["True", "-1"].contains(&property(element, "Disabled"));
    for task in items(container, "Executable") {
        let (name, kind, enabled) = (property(task, "ObjectName"), property(task, "ExecutableType"), is_on(task));
        canvas.add(name, kind, task).enabled = enabled;
        let pipeline = task.child("ObjectData").and_then(|data| data.child("pipeline"));
        let converted = pipeline.ok_or_else(|| no_converter(kind)).and(is_plain(container)).and(is_plain(task));
        if let Err(gap) = converted {
            // What it contains is shown with each component.
            let own = task.child("ObjectData").filter(|_| pipeline.is_none());
            canvas.refuse(own.unwrap_or(&Element::empty(task.line)), gap);
        }
        pipeline.into_iter().for_each(|pipeline| pipeline::read(canvas, package, pipeline, enabled));
        canvas.end_task(name);
        executables(canvas, package, task, enabled);
    }
    items(container, "EventHandler").for_each(|handler| executables(canvas, package, handler, is_on(handler)));
}
