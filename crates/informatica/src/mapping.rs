//! A mapping: instances, joined column by column.

use decant_ir::{Col, Expr, OnError, Port, Script, Stmt, Type};
use decant_source::canvas::{Canvas, no_converter, only_defaults, unsupported, upstream_first};
use decant_source::xml::Element;

use crate::language::{self, Scope};
use crate::ports::Kind;
use crate::{Result, files};

const DEFAULTS: [(&str, &str); 6] = [
    ("Number Of Sorted Ports", "0"),
    ("Select Distinct", "NO"),
    ("Thousand Separator", "None"),
    ("Decimal Separator", "."),
    ("Add Currently Processed Flat File Name Port", "NO"),
    ("Line Endings", "System default"),
];
const COSMETIC: [&str; 5] =
    ["Tracing Level", "Is Partitionable", "Output is deterministic", "Output is repeatable", "Datetime Format"];

/// The default value that every output port starts with. It drops the row, as no default does.
const STOCK_DEFAULT: &str = "ERROR('transformation error')";

pub struct Node<'e, 'a> {
    pub instance: &'e Element<'a>,
    /// The instance itself, if the export lacks its definition.
    pub definition: &'e Element<'a>,
}

impl<'e, 'a> Node<'e, 'a> {
    fn of(instance: &'e Element<'a>, mapping: &'e Element<'a>, folder: &'e Element<'a>) -> Node<'e, 'a> {
        let defines = |other: &&Element<'_>| {
            other.name == instance.get("TYPE")
                && other.get("NAME").eq_ignore_ascii_case(instance.get("TRANSFORMATION_NAME"))
                && other.get("DBDNAME") == instance.get("DBDNAME")
        };
        let owner = if instance.get("REUSABLE") == "NO" { mapping } else { folder };
        Node { instance, definition: owner.children.iter().find(defines).unwrap_or(instance) }
    }

    fn kind(&self) -> &'e str {
        self.instance.get("TRANSFORMATION_TYPE")
    }

    pub fn ports(&self) -> impl Iterator<Item = &'e Element<'a>> + use<'e, 'a> {
        self.definition.children.iter().filter(|child| child.name.ends_with("FIELD"))
    }

    /// Whether it is this end of the connector: `FROM` or `TO`.
    fn is_end(&self, connector: &Element<'_>, end: &str) -> bool {
        connector.get(&format!("{end}INSTANCE")).eq_ignore_ascii_case(self.instance.get("NAME"))
            && connector.get(&format!("{end}INSTANCETYPE")) == self.kind()
    }
}

struct Mapping<'e, 'a> {
    nodes: Vec<Node<'e, 'a>>,
    /// Each with the nodes that it leaves and enters.
    connectors: Vec<(usize, usize, &'e Element<'a>)>,
    /// The rows that leave each node, once it is converted.
    rows: Vec<Option<Port>>,
    has_session: bool,
}

fn has_session(element: &Element<'_>, mapping: &str) -> bool {
    element.get("MAPPINGNAME").eq_ignore_ascii_case(mapping)
        || element.children.iter().any(|child| has_session(child, mapping))
}

/// A row that fails is dropped, and the run goes on.
pub fn on_error(script: &Script, values: &[(Col, Expr)]) -> OnError {
    let mut fallible = values.iter().any(|(_, value)| value.fallible());
    Stmt::walk_exprs(&script.body, &mut |expr| fallible |= expr.fallible());
    if fallible { OnError::Drop } else { OnError::Fail }
}

pub fn read(canvas: &mut Canvas, folder: &Element<'_>, element: &Element<'_>) {
    let nodes: Vec<Node<'_, '_>> =
        element.all("INSTANCE").map(|instance| Node::of(instance, element, folder)).collect();
    let end = |connector, end| nodes.iter().position(|node| node.is_end(connector, end));
    let connectors: Vec<_> =
        element.all("CONNECTOR").filter_map(|one| Some((end(one, "FROM")?, end(one, "TO")?, one))).collect();
    let mut edges: Vec<(usize, usize)> = connectors.iter().map(|(from, to, _)| (*from, *to)).collect();
    edges.sort_unstable();
    edges.dedup();
    let has_session = has_session(folder, element.get("NAME"));
    let mut mapping = Mapping { rows: vec![None; nodes.len()], nodes, connectors, has_session };
    for index in upstream_first(mapping.nodes.len(), &edges) {
        let node = &mapping.nodes[index];
        let sources: Vec<usize> = edges.iter().filter(|(_, to)| *to == index).map(|(from, _)| *from).collect();
        let inputs: Vec<Port> = sources.iter().filter_map(|from| mapping.rows[*from].clone()).collect();
        let stand_in = |canvas: &mut Canvas| {
            let ty = |port| Kind::of(port).map_or(Type::Unknown, Kind::ty);
            let columns = node.ports().map(|port| canvas.ids.column(port.get("NAME"), ty(port), true)).collect();
            let is_read = edges.iter().any(|(from, _)| *from == index);
            is_read.then(|| canvas.port(node.instance.get("NAME"), columns, false)).into_iter().collect()
        };
        canvas.add(node.instance.get("NAME"), node.kind(), node.instance);
        let made = canvas.convert(node.definition, &inputs, |canvas| mapping.convert(canvas, index, &inputs), stand_in);
        mapping.rows[index] = made.into_iter().next();
    }
    canvas.end_task("load targets");
}

impl Mapping<'_, '_> {
    fn convert(&self, canvas: &mut Canvas, index: usize, inputs: &[Port]) -> Result<Vec<Port>> {
        let (node, kind) = (&self.nodes[index], self.nodes[index].kind());
        if !["Source Definition", "Source Qualifier", "Expression", "Target Definition"].contains(&kind) {
            return Err(no_converter(kind));
        }
        if node.ports().next().is_none() {
            return Err(unsupported("a definition that is not in its folder"));
        }
        let settings = node.definition.all("TABLEATTRIBUTE").chain(node.instance.all("TABLEATTRIBUTE"));
        only_defaults(settings.map(|setting| (setting.get("NAME"), setting.get("VALUE"))), &DEFAULTS, &COSMETIC)?;
        if let Some(port) = node.ports().find(|port| !["", STOCK_DEFAULT].contains(&port.get("DEFAULTVALUE"))) {
            return Err(unsupported(format_args!("a default value in `{}`", port.get("NAME"))));
        }
        match (kind, inputs) {
            ("Source Definition" | "Target Definition", _) if self.has_session => {
                Err(unsupported("the settings of a session"))
            }
            ("Source Definition", _) => Ok(vec![files::source(canvas, node)?]),
            ("Target Definition", [input]) => {
                let values = node.ports().map(|port| self.entering(canvas, index, port)).collect::<Result<_>>()?;
                files::target(canvas, node, input, values).map(|()| Vec::new())
            }
            (_, [input]) => self.expression(canvas, index, input),
            _ => Err(unsupported("columns from several transformations, or from none")),
        }
    }

    /// The value of an input port: null unless a connector reaches it.
    fn entering(&self, canvas: &mut Canvas, index: usize, port: &Element<'_>) -> Result<Expr> {
        let (kind, name) = (Kind::of(port)?, port.get("NAME"));
        let mut connectors = self.connectors.iter().filter(|(_, to, _)| *to == index);
        let Some((from, _, connector)) = connectors.find(|(.., one)| one.get("TOFIELD").eq_ignore_ascii_case(name))
        else {
            return Ok(Expr::null(kind.ty()));
        };
        let is_source = |name: &str| name.eq_ignore_ascii_case(connector.get("FROMFIELD"));
        let column = self.rows[*from].iter().flat_map(|rows| &rows.columns).find(|column| is_source(&column.name));
        let column = column.ok_or_else(|| unsupported(format_args!("a connector into `{name}` from no output")))?;
        // A file's field and an output port may hold longer text than they declare.
        let fits = self.nodes[*from].ports().find(|port| is_source(port.get("NAME")) && is(port, "INPUT"));
        kind.entering(column.expr(), fits.and_then(|port| Kind::of(port).ok()), &canvas.origin(name))
    }

    /// Inputs, then variables from the top, then outputs. A variable that is read before it is assigned holds the value
    /// of the row before. A Source Qualifier on a file is the same, with nothing but ports that pass through.
    fn expression(&self, canvas: &mut Canvas, index: usize, input: &Port) -> Result<Vec<Port>> {
        let node = &self.nodes[index];
        let (mut names, mut body, mut variables) = (Vec::new(), Vec::new(), Vec::new());
        for port in node.ports() {
            let name = port.get("NAME");
            if is(port, "INPUT") {
                let mut value = self.entering(canvas, index, port)?;
                if value.fallible() {
                    let local = canvas.ids.column_for(name, &value);
                    body.push(Stmt::Assign(local.clone(), std::mem::replace(&mut value, local.expr())));
                }
                names.push((name, value));
            } else if is(port, "LOCAL VARIABLE") {
                let local = canvas.ids.column(name, Kind::of(port)?.ty(), true);
                names.push((name, local.expr()));
                variables.push((local.clone(), language::initial(local.ty)));
            }
        }
        for (port, (local, _)) in node.ports().filter(|port| is(port, "LOCAL VARIABLE")).zip(&variables) {
            body.push(Stmt::Assign(local.clone(), computed(canvas, port, &names)?));
        }
        let is_connected = |port: &&Element<'_>| {
            let mut leaving = self.connectors.iter().filter(|(from, ..)| *from == index);
            leaving.any(|(.., connector)| connector.get("FROMFIELD").eq_ignore_ascii_case(port.get("NAME")))
        };
        let mut values = Vec::new();
        for port in node.ports().filter(is_connected) {
            let passed = names.iter().find(|(name, _)| *name == port.get("NAME")).map(|(_, value)| value.clone());
            let value = passed.map_or_else(|| computed(canvas, port, &names), Ok)?;
            values.push(canvas.column(port.get("NAME"), value, input));
        }
        let script = Script::with_fields(variables, body, &values.iter().map(|(_, value)| value).collect::<Vec<_>>());
        let on_error = on_error(&script, &values);
        if on_error == OnError::Drop && !script.state.is_empty() {
            canvas.assume("a row that fails leaves the variables as far as it has assigned them");
        }
        Ok(canvas.select(input, script, values, on_error))
    }
}

fn is(port: &Element<'_>, flag: &str) -> bool {
    port.get("PORTTYPE").split('/').any(|found| found == flag)
}

/// The value of a variable or an output port.
fn computed(canvas: &mut Canvas, port: &Element<'_>, ports: &[(&str, Expr)]) -> Result<Expr> {
    let (kind, origin) = (Kind::of(port)?, canvas.origin(port.get("NAME")));
    canvas.redactor.learn_from(port.get("EXPRESSION"));
    let scope = Scope { ports, redactor: &canvas.redactor, origin: origin.clone() };
    let value = language::compile(port.get("EXPRESSION"), &scope)?;
    canvas.assume(
        "`/` does not truncate, trailing blanks count, negative halves round away from zero, and text is cut to the \
         precision of a variable but not to that of an output port",
    );
    kind.entering(value, Some(kind).filter(|kind| kind.ty() == Type::Text && is(port, "OUTPUT")), &origin)
}
