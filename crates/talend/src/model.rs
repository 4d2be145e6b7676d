//! A job's `.item` file as a graph: nodes, their schemas, and the links between them.

use decant_ir::Name;
use decant_java::{JType, Primitive};
use decant_source::xml::Element;

use crate::settings::value_of;
use crate::{Result, unsupported};

pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Only those that Talend follows, each node's in the order in which it does.
    pub links: Vec<Link<'a>>,
}

pub struct Node<'a> {
    pub name: Name,
    pub kind: &'a str,
    pub element: &'a Element<'a>,
    pub active: bool,
    pub incoming: Vec<usize>,
    pub outgoing: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkKind {
    Main,
    Lookup,
    Iterate,
    SubjobOk,
    SubjobError,
    ComponentOk,
    ComponentError,
    RunIf,
    /// These two leave tParallelize.
    Parallel,
    Synchronize,
    /// Between ELT components.
    Table,
    Other,
}

pub struct Link<'a> {
    pub kind: LinkKind,
    /// What expressions call the row.
    pub label: &'a str,
    pub connector: &'a str,
    pub source: usize,
    pub target: usize,
    pub merge_order: i32,
    pub element: &'a Element<'a>,
}

impl Link<'_> {
    pub fn carries_rows(&self) -> bool {
        matches!(self.kind, LinkKind::Main | LinkKind::Lookup)
    }
}

/// A column as a schema declares it.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub name: &'a str,
    pub type_id: &'a str,
    pub nullable: bool,
    pub length: Option<i32>,
    /// The scale.
    pub precision: Option<i32>,
    /// The date mask and the default, both as Java.
    pub pattern: &'a str,
    pub default: &'a str,
    /// In a database: its name if that differs, its type, and whether it is part of the key.
    pub stored_name: &'a str,
    pub stored_type: &'a str,
    pub key: bool,
}

pub fn java_type(type_id: &str, nullable: bool) -> Option<JType> {
    let primitive = match type_id.strip_prefix("id_").unwrap_or(type_id) {
        "String" => return Some(JType::String),
        "Date" => return Some(JType::Date),
        "BigDecimal" => return Some(JType::BigDecimal),
        "byte[]" => return Some(JType::Bytes),
        "Object" => return Some(JType::Object),
        "Integer" => Primitive::Int,
        "Character" => Primitive::Char,
        other => Primitive::from_keyword(&other.to_lowercase())?,
    };
    Some(if nullable { JType::Boxed(primitive) } else { JType::Primitive(primitive) })
}

impl<'a> Column<'a> {
    pub fn new(name: &'a str, type_id: &'a str, nullable: bool) -> Column<'a> {
        let (length, precision, stored_name, key) = (None, None, name, false);
        Column {
            name,
            type_id,
            nullable,
            length,
            precision,
            pattern: "",
            default: "",
            stored_name,
            stored_type: "",
            key,
        }
    }

    fn read(element: &'a Element<'a>) -> Column<'a> {
        let size = |name| element.get(name).parse().ok().filter(|size| *size >= 0);
        Column {
            length: size("length"),
            precision: size("precision"),
            pattern: element.get("pattern").trim(),
            default: element.get("defaultValue").trim(),
            stored_name: element
                .attribute("originalDbColumnName")
                .filter(|name| !name.is_empty())
                .unwrap_or(element.get("name")),
            stored_type: element.get("sourceType").trim(),
            key: element.is_true("key"),
            ..Column::new(element.get("name"), element.get("type"), element.is_true("nullable"))
        }
    }

    pub fn ty(&self) -> Result<JType> {
        let name = self.type_id.trim_start_matches("id_");
        java_type(self.type_id, self.nullable)
            .ok_or_else(|| unsupported(format_args!("the type {name}, in the column `{}`", self.name)))
    }
}

pub type Schema<'a> = Vec<Column<'a>>;

fn columns<'a>(metadata: Option<&'a Element<'a>>) -> Schema<'a> {
    metadata.into_iter().flat_map(|metadata| metadata.all("column")).map(Column::read).collect()
}

impl<'a> Node<'a> {
    pub fn schema(&self) -> Schema<'a> {
        let mut all = self.element.all("metadata");
        columns(all.find(|metadata| metadata.get("connector") == "FLOW").or_else(|| self.element.child("metadata")))
    }

    pub fn schema_of(&self, connector: &str) -> Schema<'a> {
        columns(self.element.all("metadata").find(|metadata| metadata.get("connector") == connector))
    }
}

impl<'a> Graph<'a> {
    pub fn read(root: &'a Element<'a>) -> Graph<'a> {
        let is_active = |element| value_of(element, "ACTIVATE") != Some("false");
        let node = |(index, element): (usize, &'a Element<'a>)| {
            let kind = element.get("componentName");
            let name = value_of(element, "UNIQUE_NAME").map_or_else(|| format!("{kind}_{index}").into(), Name::from);
            Node { name, kind, element, active: is_active(element), incoming: Vec::new(), outgoing: Vec::new() }
        };
        let mut nodes: Vec<Node<'a>> = root.all("node").enumerate().map(node).collect();
        let index: std::collections::BTreeMap<Name, usize> =
            nodes.iter().enumerate().map(|(index, node)| (node.name.clone(), index)).collect();

        let number = |element: &Element<'_>, name| element.get(name).parse::<i32>().unwrap_or(0);
        let mut connections: Vec<&Element<'a>> = root.all("connection").filter(|element| is_active(element)).collect();
        connections.sort_by_key(|element| number(element, "outputId"));
        let link = |element: &'a Element<'a>| {
            Some(Link {
                kind: match number(element, "lineStyle") {
                    0 | 10 => LinkKind::Main,
                    8 => LinkKind::Lookup,
                    7 => LinkKind::Iterate,
                    1 => LinkKind::SubjobOk,
                    4 => LinkKind::SubjobError,
                    3 => LinkKind::ComponentOk,
                    5 => LinkKind::ComponentError,
                    6 => LinkKind::RunIf,
                    9 => LinkKind::Table,
                    13 => LinkKind::Parallel,
                    12 => LinkKind::Synchronize,
                    _ => LinkKind::Other,
                },
                label: element.get("label"),
                connector: element.get("connectorName"),
                source: *index.get(element.get("source"))?,
                target: *index.get(element.get("target"))?,
                merge_order: number(element, "mergeOrder"),
                element,
            })
        };
        let mut links: Vec<Link<'a>> = connections.into_iter().filter_map(link).collect();

        // A deactivated component between two active row links passes the rows on. Any other cuts its links.
        let has_rows =
            |at: &dyn Fn(&Link<'_>) -> bool| links.iter().any(|link| link.kind == LinkKind::Main && at(link));
        let passes_rows = |index| {
            has_rows(&|link| link.target == index)
                && links.iter().any(|link| link.carries_rows() && link.source == index)
        };
        let present: Vec<bool> =
            nodes.iter().enumerate().map(|(index, node)| node.active || passes_rows(index)).collect();
        links.retain(|link| {
            present[link.source] && present[link.target] && (link.carries_rows() || nodes[link.source].active)
        });
        for (index, link) in links.iter().enumerate() {
            nodes[link.source].outgoing.push(index);
            nodes[link.target].incoming.push(index);
        }
        Graph { nodes, links }
    }

    pub fn links_to(&self, node: usize) -> impl Iterator<Item = (usize, &Link<'a>)> {
        self.nodes[node].incoming.iter().map(|index| (*index, &self.links[*index]))
    }

    pub fn links_from(&self, node: usize) -> impl Iterator<Item = (usize, &Link<'a>)> {
        self.nodes[node].outgoing.iter().map(|index| (*index, &self.links[*index]))
    }

    /// The columns of a row link, as its source declares them.
    pub fn schema(&self, link: &Link<'a>) -> Schema<'a> {
        let source = &self.nodes[link.source];
        let with = |attribute, value| source.element.all("metadata").find(|metadata| metadata.get(attribute) == value);
        let named = with("name", link.element.get("metaname"));
        let of_connector = with("connector", link.connector).filter(|_| link.connector != "FLOW");
        of_connector.or(named).map_or_else(|| source.schema(), |metadata| columns(Some(metadata)))
    }
}
