//! Connections, which steps and entries name and which may be defined in several places.

use std::sync::LazyLock;

use decant_ir::{Command, CommandKind, Connection, ConnectionId, Conventions, Dialect, Expr, Name, Session, Stmt};
use decant_source::Redactor;
use regex::Regex;

use crate::project::nearness;
use crate::reading::Part;
use crate::rows::same_name;
use crate::settings::Xml;
use crate::{Result, invalid};

/// What follows the product in a JDBC address.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?://|@(?://)?)([^:/;?]*)(?::(\d+|\$\{[^}]*\}))?([:/][^;?]*)?(.*)").expect("the pattern is valid")
});

/// A word in the name of a connection's type, of its driver or of its address.
const PRODUCTS: [(&str, Dialect); 19] = [
    ("postgres", Dialect::Postgres),
    ("greenplum", Dialect::Postgres),
    ("redshift", Dialect::Redshift),
    ("mysql", Dialect::MySql),
    ("mariadb", Dialect::MySql),
    ("infobright", Dialect::MySql),
    ("infinidb", Dialect::MySql),
    ("mssql", Dialect::SqlServer),
    ("sqlserver", Dialect::SqlServer),
    ("azuresql", Dialect::SqlServer),
    ("oracle", Dialect::Oracle),
    ("db2", Dialect::Db2),
    ("teradata", Dialect::Teradata),
    ("snowflake", Dialect::Snowflake),
    ("sqlite", Dialect::Sqlite),
    ("vertica", Dialect::Vertica),
    ("hypersonic", Dialect::H2),
    ("hsqldb", Dialect::H2),
    ("h2", Dialect::H2),
];

/// The options of JDBC drivers that have a counterpart in those for Python.
const OPTIONS: [&str; 9] =
    ["ssl", "useSSL", "requireSSL", "sslmode", "encrypt", "currentSchema", "instance", "instanceName", "domain"];

#[derive(Clone, Copy)]
pub struct Login {
    pub id: ConnectionId,
    pub dialect: Dialect,
    definition: Definition,
}

/// A connection that the export only names has none.
#[derive(Clone, Copy)]
struct Definition(Option<Xml>);

impl Definition {
    fn get(self, name: &str) -> &'static str {
        self.0.map_or("", |element| element.child_text(name).trim())
    }

    fn attributes(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let all = self.0.into_iter().flat_map(|element| element.all("attributes")).flat_map(|all| all.all("attribute"));
        all.map(|one| (one.child_text("code"), one.child_text("attribute").trim()))
            .filter(|(_, value)| !value.is_empty())
    }

    fn attribute(self, code: &str) -> &'static str {
        self.attributes().find(|(own, _)| *own == code).map_or("", |(_, value)| value)
    }
}

impl Login {
    /// A setting such as `QUOTE_ALL_FIELDS`.
    pub fn attribute(self, code: &str) -> &'static str {
        self.definition.attribute(code)
    }

    /// Whether the database compares text without its case.
    pub fn ignores_case(self) -> bool {
        matches!(self.dialect, Dialect::MySql | Dialect::SqlServer)
    }

    pub fn execute(self, component: &Name, text: Expr, parameters: Vec<Expr>) -> Stmt {
        let kind = CommandKind::Execute { text, parameters, strict: true };
        Stmt::Database(Command { component: component.clone(), connection: self.id, kind })
    }
}

fn product(text: &str) -> Option<Dialect> {
    let text = text.to_lowercase();
    PRODUCTS.iter().find(|(word, _)| text.contains(word)).map(|(_, dialect)| *dialect)
}

/// The document's own copy, else the nearest shared definition.
fn find(part: &Part<'_>, name: &str) -> Definition {
    let is_it = |element: Xml| same_name(element.child_text("name"), name);
    let shared = || {
        let all = part.reading.project.connections.iter().filter(|(_, element)| is_it(element));
        all.max_by_key(|(file, _)| nearness(file, &part.document.header.file)).map(|(_, element)| *element)
    };
    Definition(part.document.element.all("connection").find(|element| is_it(element)).or_else(shared))
}

/// Takes the server from a JDBC address. Gives false if that does not show it.
fn locate(part: &Part<'_>, connection: &mut Connection, address: &str) -> bool {
    if let Some(file) = address.strip_prefix("jdbc:sqlite:") {
        connection.database = part.expanded(file);
        return true;
    }
    let Some(found) = ADDRESS.captures(address).filter(|_| has_driver(connection.dialect)) else { return false };
    let [host, port, path, rest] = [1, 2, 3, 4].map(|group| found.get(group).map_or("", |part| part.as_str()));
    let options: Vec<(&str, &str)> = rest.split([';', '?', '&']).filter_map(|option| option.split_once('=')).collect();
    let named = options.iter().find(|(name, _)| ["databasename", "database", "db"].contains(&&*name.to_lowercase()));
    (connection.host, connection.port) = (part.expanded(host), part.expanded(port));
    connection.database = part.expanded(named.map_or(path.get(1..).unwrap_or_default(), |(_, name)| name));
    connection.is_service = connection.dialect == Dialect::Oracle && path.starts_with('/');
    connection.options = known_options(part, options.into_iter());
    true
}

fn has_driver(dialect: Dialect) -> bool {
    !matches!(dialect, Dialect::H2 | Dialect::Other)
}

fn known_options<'t>(part: &Part<'_>, all: impl Iterator<Item = (&'t str, &'t str)>) -> Expr {
    let known = all.filter(|(name, _)| OPTIONS.iter().any(|known| known.eq_ignore_ascii_case(name)));
    part.expanded(&known.map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&"))
}

fn server(part: &Part<'_>, name: &str, definition: Definition) -> Connection {
    let (kind, source) = (definition.get("type"), definition.get("database"));
    let is_jndi = definition.get("access") == "JNDI";
    let jndi = |key: &str| {
        let source = part.expanded(source);
        let source = part.reading.job.borrow().described(&source);
        part.reading.project.property(part.document, "jdbc.properties", &format!("{source}/{key}"))
    };
    let address = match kind {
        _ if is_jndi => jndi("url"),
        "GENERIC" => Some(definition.attribute("CUSTOM_URL")),
        _ => None,
    };
    let told = |text: &str| {
        let text = part.expanded(text);
        let told = part.reading.job.borrow().described(&text);
        product(&told.split(':').take(3).collect::<Vec<_>>().join(":"))
    };
    let generic =
        || [address.unwrap_or_default(), definition.attribute("CUSTOM_DRIVER_CLASS")].into_iter().find_map(told);
    let dialect = product(kind).or_else(generic).unwrap_or(Dialect::Other);
    let secret = |key: &str| Redactor::reference(&format!("{name}.{key}"));
    let empty = Expr::text("");
    let mut connection = Connection::new(name.into(), dialect, empty.clone(), part.text(name));
    if definition.0.is_none() || (is_jndi && address.is_none()) || definition.get("access") == "ODBC" {
        connection.database = if is_jndi { part.expanded(source) } else { part.text(name) };
        return Connection {
            address: Some(secret("url")),
            user: secret("user"),
            password: secret("password"),
            ..connection
        };
    }
    let [user, given] = if is_jndi {
        ["user", "password"].map(|key| jndi(key).unwrap_or_default())
    } else {
        ["username", "password"].map(|key| definition.get(key))
    };
    (connection.user, connection.password) = (part.expanded(user), part.secret(name, given));
    if let Some(address) = address {
        connection.address = (!locate(part, &mut connection, address)).then(|| part.expanded(address));
        return connection;
    }
    let is_oracle = dialect == Dialect::Oracle;
    connection.host = if dialect == Dialect::Sqlite { empty } else { part.expanded(definition.get("server")) };
    connection.port = part.expanded(Some(definition.get("port")).filter(|port| *port != "-1").unwrap_or_default());
    connection.is_service = is_oracle && source.starts_with('/');
    connection.database = part.expanded(if is_oracle { source.trim_start_matches(['/', ':']) } else { source });
    let prefix = format!("EXTRA_OPTION_{kind}.");
    let options = definition.attributes().filter_map(|(code, value)| Some((code.strip_prefix(&prefix)?, value)));
    connection.options = known_options(part, options);
    connection.address = (!has_driver(dialect)).then(|| secret("url"));
    connection
}

/// The connection of this name, which becomes one of the job's.
pub fn connection(part: &Part<'_>, name: &str) -> Result<Login> {
    if name.is_empty() {
        return Err(invalid("it names no connection"));
    }
    let (definition, name) = (find(part, name), part.reading.redactor.redact(name));
    let is_own = std::ptr::eq(part.document, part.reading.document);
    let component: Name = if is_own { name.as_str().into() } else { format!("{name} in {}", part.name).into() };
    let known = part.reading.job.borrow().connections.iter().position(|known| known.component == component);
    let index = known.unwrap_or_else(|| {
        let mut connection = Connection { component, ..server(part, &name, definition) };
        let is_in_own_schema =
            matches!(connection.dialect, Dialect::Oracle | Dialect::Db2) && connection.address.is_none();
        connection.schema = is_in_own_schema.then(|| connection.user.clone());
        connection.setup =
            Some(definition.attribute("SQL_CONNECT")).filter(|sql| !sql.is_empty()).map(|sql| part.expanded(sql));
        let yes_no = match definition.attribute("SUPPORTS_BOOLEAN_DATA_TYPE") {
            "" => !matches!(connection.dialect, Dialect::Postgres | Dialect::H2),
            given => given != "Y",
        };
        connection.conventions = Conventions { untyped: true, empty_is_null: true, bare_names: true, yes_no };
        let id = ConnectionId(part.reading.job.borrow().connections.len());
        if part.reading.document.about().child_text("unique_connections") == "Y" {
            connection.session = Some(Session { name: Expr::text(name.as_str()), shared: false, auto_commit: false });
            let commit = Command { component: part.name.clone(), connection: id, kind: CommandKind::Commit };
            part.reading.flow.borrow_mut().after.push(Stmt::Database(commit));
        }
        part.reading.job.borrow_mut().connections.push(connection);
        id.0
    });
    Ok(Login { id: ConnectionId(index), dialect: part.reading.job.borrow().connections[index].dialect, definition })
}
