//! The settings with which a component reaches its database.

use decant_ir::{Connection, ConnectionId, Dialect, Expr, Job, Session};
use decant_source::Redactor;

use super::family;
use crate::step::Step;
use crate::{Result, invalid, unsupported};

/// A component holds them all, also where it uses another's connection.
const LOGIN: &[&str] = &[
    "HOST",
    "SERVER",
    "PORT",
    "DBNAME",
    "USER",
    "PASS",
    "PROPERTIES",
    "TYPE",
    "DB_VERSION",
    "DRIVER",
    "ENCODING",
    "CONNECTION",
    "CONNECTION_TYPE",
    "LOCAL_SERVICE_NAME",
    "RAC_URL",
    "JDBC_URL",
    "MAPPING",
    "DATASOURCE_ALIAS",
    "SCHEMA_DB",
    "DB_SCHEMA",
    "TABLESCHEMA",
    "TNS_FILE",
    "SSL_TRUSTSERVER_PASSWORD",
    "SSL_KEYSTORE_PASSWORD",
    "DISABLE_CBC_PROTECTION",
    "SHARED_CONNECTION_NAME",
    "SHARE_IDENTITY_SETTING",
    "QUERY_TIMEOUT_IN_SECONDS",
    "SET_QUERY_TIMEOUT",
    "KEYSTORE_SECRET",
];

const SCHEMA: [&str; 3] = ["SCHEMA_DB", "DB_SCHEMA", "TABLESCHEMA"];

/// A connection, and the schema in which its components look for the tables that they name.
pub struct Login {
    pub id: ConnectionId,
    pub dialect: Dialect,
    pub schema: Expr,
}

pub fn dialect(step: &Step<'_, '_>) -> Result<Dialect> {
    family(step.node.kind).map(|(dialect, _)| dialect).ok_or_else(|| unsupported("a connection through ODBC"))
}

fn text(step: &mut Step<'_, '_>, names: &[&str]) -> Result<Expr> {
    let name = names.iter().find(|name| step.settings.get(name).is_some());
    name.map_or(Ok(Expr::text("")), |name| step.text(name, ""))
}

/// Talend encrypts the field even when it only names a variable, so anything but a visible variable is a secret.
fn password(step: &mut Step<'_, '_>, user: &Expr, host: &Expr) -> Result<Expr> {
    match step.settings.get("PASS") {
        None | Some("\"\"") => Ok(Expr::text("")),
        Some(code) if code.contains("context.") || code.contains("globalMap") => step.text("PASS", ""),
        Some(_) => Ok(secret_for(&step.job.job.borrow(), user, host)),
    }
}

/// One name for a login's password, in whichever job it stands.
pub fn secret_for(job: &Job, user: &Expr, host: &Expr) -> Expr {
    Redactor::reference(&format!("{}.at.{}.password", job.described(user), job.described(host)))
}

fn own(step: &mut Step<'_, '_>, dialect: Dialect) -> Result<Connection> {
    step.refuse_if_on(&["SPECIFY_DATASOURCE_ALIAS", "USE_TNS_FILE", "USE_SSL", "ACTIVE_DIR_AUTH"])?;
    let kind = step.settings.get("CONNECTION_TYPE").filter(|_| dialect == Dialect::Oracle).unwrap_or("ORACLE_SID");
    if !["ORACLE_SID", "ORACLE_SERVICE_NAME"].contains(&kind) {
        return Err(unsupported(format_args!("the connection type {kind}")));
    }
    let host = if dialect == Dialect::Sqlite { Expr::text("") } else { text(step, &["HOST", "SERVER"])? };
    let file = if dialect == Dialect::Sqlite { "DBFILE_SQLITE" } else { "DBNAME" };
    let (database, user) = (text(step, &[file, "DBNAME"])?, text(step, &["USER"])?);
    Ok(Connection {
        port: text(step, &["PORT"])?,
        is_service: kind == "ORACLE_SERVICE_NAME",
        schema: matches!(dialect, Dialect::Oracle | Dialect::Db2).then(|| user.clone()),
        password: password(step, &user, &host)?,
        user,
        options: text(step, &["PROPERTIES"])?,
        ..Connection::new(step.node.name.clone(), dialect, host, database)
    })
}

fn session(step: &mut Step<'_, '_>, dialect: Dialect) -> Result<(Connection, Expr)> {
    let shared = step.settings.is_on("USE_SHARED_CONNECTION");
    let name = if shared { step.text("SHARED_CONNECTION_NAME", "")? } else { Expr::text(step.node.name.clone()) };
    let session = Session { name, shared, auto_commit: step.settings.is_on("AUTO_COMMIT") };
    Ok((Connection { session: Some(session), ..own(step, dialect)? }, text(step, &SCHEMA)?))
}

fn register(step: &Step<'_, '_>, (connection, schema): (Connection, Expr)) -> Login {
    let (dialect, all) = (connection.dialect, &mut step.job.job.borrow_mut().connections);
    let index = all.iter().position(|known| known.component == connection.component).unwrap_or_else(|| {
        all.push(connection);
        all.len() - 1
    });
    Login { id: ConnectionId(index), dialect, schema }
}

/// The connection that a tDBConnection, named by this setting, opens.
pub fn existing(step: &mut Step<'_, '_>, setting: &str) -> Result<Login> {
    step.settings.ignore(LOGIN);
    let (name, nodes) = (step.settings.raw(setting), &step.job.graph.nodes);
    let opener = nodes.iter().enumerate().find(|(_, node)| *node.name == *name && node.active);
    let (index, dialect) = opener
        .and_then(|(index, node)| Some((index, family(node.kind)?.0)))
        .ok_or_else(|| invalid(format_args!("the connection `{name}` that it uses is not in the job")))?;
    let opened = session(&mut Step::new(step.job, index), dialect)
        .map_err(|gap| decant_ir::Gap::new(gap.code, format!("Its connection {name} is not converted.")))?;
    Ok(register(step, opened))
}

/// The component's own connection, or the existing one that `setting` names.
pub fn login_as(step: &mut Step<'_, '_>, dialect: Dialect, setting: &str) -> Result<Login> {
    if step.settings.is_on("USE_EXISTING_CONNECTION") {
        return existing(step, setting);
    }
    step.settings.ignore(LOGIN);
    let own = (own(step, dialect)?, text(step, &SCHEMA)?);
    Ok(register(step, own))
}

pub fn login(step: &mut Step<'_, '_>) -> Result<Login> {
    login_as(step, dialect(step)?, "CONNECTION")
}

/// A connection is made when it is first used, so tDBConnection itself has nothing to do.
pub fn open(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(LOGIN);
    session(step, dialect(step)?)?;
    step.title(0, "connect");
    Ok(())
}
