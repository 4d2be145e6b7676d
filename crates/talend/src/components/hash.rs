//! Rows that are kept from one subjob to the next.

use decant_ir::{ActionKind, Expr, Name, Stmt};

use super::{Converter, Role};
use crate::settings::value_of;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tHashOutput",
        role: Role::Rows,
        convert: output,
        doc: "Keeping all rows, also linked and appending. Not: keeping one row of a key.",
    },
    Converter {
        name: "tHashInput",
        role: Role::Starts,
        convert: input,
        doc: "Linked to a tHashOutput, also clearing it.",
    },
];

/// The tHashOutput that owns the rows, at the end of the chain of linked components.
fn owner(step: &Step<'_, '_>) -> Result<Name> {
    step.settings.ignore(&[
        "LINK_WITH",
        "LIST",
        "BASE_FILE_PATH",
        "DATA_WRITE_MODEL",
        "MEMORY_HEAP_MAX_SIZE",
        "KEYS_MANAGEMENT",
    ]);
    let nodes = &step.job.graph.nodes;
    let mut node = step.node;
    for _ in nodes {
        if value_of(node.element, "LINK_WITH") != Some("true") {
            return match value_of(node.element, "KEYS_MANAGEMENT") {
                _ if node.kind != "tHashOutput" => Err(unsupported("a hash file of its own")),
                Some("KEEP_ALL") => Ok(node.name.clone()),
                _ => Err(unsupported("keeping one row of each key")),
            };
        }
        let linked = nodes.iter().find(|other| Some(&*other.name) == value_of(node.element, "LIST"));
        node = linked.ok_or_else(|| invalid("it is linked to no tHashOutput"))?;
    }
    Err(invalid("its links form a cycle"))
}

fn clear(name: &Name) -> Stmt {
    Stmt::action(ActionKind::ClearStore, [Expr::text(name.clone())], None)
}

fn output(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["HASH_KEY_FROM_INPUT_CONNECTOR", "TEMPORARY_DATA_DIRECTORY", "ROWS_BUFFER_SIZE"]);
    let (name, rows) = (owner(step)?, step.input()?);
    if !step.settings.is_on("APPEND") && name == step.node.name {
        step.before(vec![clear(&name)]);
    }
    step.title(2, format!("keep {}", rows.port.name));
    step.store(name, &rows);
    step.count("NB_LINE", &[&rows]);
    step.pass_on(&rows);
    Ok(())
}

fn input(step: &mut Step<'_, '_>) -> Result<()> {
    let (name, schema) = (owner(step)?, step.node.schema());
    schema.iter().try_for_each(|column| column.ty().map(|_| ()))?;
    let rows = step.read_store(name.clone(), &schema, &step.source_name(None));
    if step.settings.is_on("RELEASE_CACHE") {
        step.after([clear(&name)]);
    }
    step.count("NB_LINE", &[&rows]);
    step.give(&rows);
    Ok(())
}
