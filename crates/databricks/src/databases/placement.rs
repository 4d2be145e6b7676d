//! Decides, for the whole project, which databases move to the lakehouse.

use std::collections::{BTreeMap, BTreeSet};

use decant_ir::{
    CommandKind, Connection, ConnectionId, Dialect, Expr, Feed, Gap, Job, Name, OpKind, Prim, Source, Status, Stmt,
};
use decant_sql::Statement;
use serde::Deserialize;

use super::{analyse, bare, source};
use crate::python::{Namer, snake};

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    Lakehouse,
    Outside,
}

impl Placement {
    pub fn name(self) -> &'static str {
        if self == Placement::Lakehouse { "lakehouse" } else { "outside" }
    }
}

/// What `decant.toml` says of a database.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DatabaseSettings {
    pub source: String,
    pub placement: Option<Placement>,
    /// The name of another entry, of which this is only another address.
    pub same_as: Option<String>,
    pub schema: Option<String>,
    pub write_hosts: Vec<String>,
    /// Into how many parts a query is split, by the integer column of its result that it is split on.
    pub partitions: BTreeMap<String, std::num::NonZeroU8>,
}

pub struct Database {
    pub key: String,
    /// Its name in the project's module of databases.
    pub(super) constant: String,
    pub dialect: Dialect,
    pub settings: DatabaseSettings,
    /// Whether `decant.toml` has it already.
    pub is_recorded: bool,
    pub placement: Placement,
    pub written: bool,
    pub pins: Vec<String>,
    /// The components that hold its login, each after its job.
    pub users: Vec<String>,
    /// As `orders` or `sales.orders`, by that in lower case.
    pub tables: BTreeMap<String, String>,
    pub definitions: Vec<decant_sql::Table>,
    /// Host, port, name and user, as the first connection has them.
    pub(super) origin: ([String; 4], bool),
}

impl Database {
    pub fn tables_without_ddl(&self) -> Vec<String> {
        let has_ddl = |table: &str| self.definitions.iter().any(|known| is_named(known, table));
        let moved = self.tables.values().filter(|_| self.placement == Placement::Lakehouse);
        moved.filter(|table| !has_ddl(table)).cloned().collect()
    }
}

fn is_named(definition: &decant_sql::Table, table: &str) -> bool {
    let (schema, name) = table.rsplit_once('.').map_or((None, table), |(schema, name)| (Some(schema), name));
    let agree = |(left, right): (&str, &str)| left.eq_ignore_ascii_case(right);
    agree((&definition.name.name, name)) && definition.name.schema.as_deref().zip(schema).is_none_or(agree)
}

/// What one component does in a database.
struct Use {
    component: Name,
    connection: ConnectionId,
    writes: bool,
    tables: Vec<String>,
    /// What in its SQL cannot be translated.
    beyond: Option<String>,
    /// Whether Spark's own JDBC source can do it.
    only_reads: bool,
    translation: Option<(Expr, Translation)>,
}

/// SQL in Spark's dialect, or what in it is beyond the allow-list.
pub(super) type Translation = Result<Vec<Statement>, String>;

/// The uses of one job. Finding them parses its SQL, which can be done for many jobs at once.
pub struct Uses(Vec<Use>);

pub fn uses(job: &Job) -> Uses {
    let mut all = Vec::new();
    let of_sql = |component: &Name, connection: ConnectionId, text: &Expr, is_query: bool| {
        let analysis = analyse(job, connection, text);
        let named = analysis.reads.iter().chain(&analysis.writes).filter(|table| !table.name.contains('*'));
        let spelt = |table: &decant_sql::TableName| match table.schema.as_ref().filter(|schema| !schema.contains('*')) {
            Some(schema) => format!("{schema}.{}", table.name),
            None => table.name.clone(),
        };
        let (tables, writes) = (named.map(spelt).collect(), analysis.changes && !is_query);
        let (beyond, translation) = (analysis.spark.as_ref().err().cloned(), Some((text.clone(), analysis.spark)));
        Use { component: component.clone(), connection, writes, tables, beyond, only_reads: false, translation }
    };
    job.walk(&mut |stmt| match stmt {
        Stmt::Database(command) => {
            if let CommandKind::Execute { text, .. } = &command.kind {
                all.push(of_sql(&command.component, command.connection, text, false));
            }
        }
        Stmt::Flow(flow) => all.extend(flow.ops.iter().filter_map(|op| match &op.kind {
            OpKind::Read(decant_ir::Read { source: Source::Query(sql), .. }) => {
                let only_reads = op.inputs.is_empty() || sql.feed == Feed::Variables;
                let writes = matches!(sql.feed, Feed::Joined { acts: true, .. });
                Some(Use { only_reads, writes, ..of_sql(&op.component, sql.connection, &sql.text, true) })
            }
            OpKind::WriteTable(write) => {
                let name = format!("{}.{}", job.described(&write.schema), job.described(&write.table));
                let tables = vec![name.trim_start_matches('.').replace(['"', '`', '[', ']'], "")];
                Some(Use {
                    component: op.component.clone(),
                    connection: write.connection,
                    writes: true,
                    tables,
                    only_reads: false,
                    translation: None,
                    beyond: write
                        .columns
                        .iter()
                        .any(|column| column.sql.is_some())
                        .then(|| "an expression for a column".to_owned()),
                })
            }
            _ => None,
        })),
        _ => {}
    });
    for (index, connection) in job.connections.iter().enumerate() {
        let setup = connection.setup.as_ref().map(|text| analyse(job, ConnectionId(index), text).spark);
        if setup.is_some_and(|statements| statements != Ok(Vec::new())) {
            all.push(Use {
                component: connection.component.clone(),
                connection: ConnectionId(index),
                writes: false,
                tables: Vec::new(),
                beyond: Some("statements that set up its session".to_owned()),
                only_reads: true,
                translation: None,
            });
        }
    }
    Uses(all)
}

#[derive(Default)]
pub struct Databases {
    pub all: Vec<Database>,
    by_source: BTreeMap<String, usize>,
    constants: Namer,
    /// By the job's id.
    translations: BTreeMap<Name, Vec<(ConnectionId, Expr, Translation)>>,
}

impl Databases {
    /// `ddl` are the tables that the export's `.sql` files declare. A component whose SQL cannot follow a database
    /// that is recorded as moved becomes a placeholder.
    pub fn place(
        jobs: Vec<(&mut Job, Uses)>,
        recorded: &BTreeMap<String, DatabaseSettings>,
        ddl: &[decant_sql::Table],
    ) -> Result<Databases, String> {
        let mut databases = Databases::default();
        databases.constants.take("all");
        let mut names = Namer::default();
        recorded.keys().for_each(|key| _ = names.take(key));
        for (job, Uses(uses)) in &jobs {
            let mut indexes = Vec::new();
            for connection in &job.connections {
                indexes.push(databases.add(job, connection, recorded, &mut names)?);
            }
            for found in uses {
                let database = &mut databases.all[indexes[found.connection.0]];
                database.written |= found.writes;
                database.tables.extend(found.tables.iter().map(|table| (table.to_lowercase(), table.clone())));
                let pin = |beyond| format!("{}: the SQL of {} has {beyond}", job.header.id, found.component);
                database.pins.extend(found.beyond.as_ref().map(pin));
            }
        }
        for database in &mut databases.all {
            let is_used =
                |definition: &&decant_sql::Table| database.tables.keys().any(|table| is_named(definition, table));
            database.definitions = ddl.iter().filter(is_used).cloned().collect();
            let declared = database.definitions.iter().flat_map(|table| table.pins.iter().map(move |pin| (table, pin)));
            database.pins.extend(declared.map(|(table, pin)| format!("the table {} has {pin}", table.name.name)));
            let moves = database.written && database.pins.is_empty();
            database.placement =
                database.settings.placement.unwrap_or(if moves { Placement::Lakehouse } else { Placement::Outside });
        }
        databases.keep_namesakes_apart();
        for (job, uses) in jobs {
            databases.refuse_what_cannot_follow(job, &uses);
            let kept = |found: Use| found.translation.map(|(text, translation)| (found.connection, text, translation));
            databases.translations.insert(job.header.id.clone(), uses.0.into_iter().filter_map(kept).collect());
        }
        Ok(databases)
    }

    fn add(
        &mut self,
        job: &Job,
        connection: &Connection,
        recorded: &BTreeMap<String, DatabaseSettings>,
        names: &mut Namer,
    ) -> Result<usize, String> {
        let source = source(job, connection);
        let mut entry = recorded.iter().find(|(_, settings)| settings.source == source);
        if let Some((key, other)) = entry.and_then(|(key, settings)| Some((key, settings.same_as.as_ref()?))) {
            let target = recorded.get_key_value(other).filter(|(_, settings)| settings.same_as.is_none());
            entry = Some(target.ok_or_else(|| format!("databases.{key}.same_as names no database of its own"))?);
        }
        let known = self.by_source.get(&source).copied();
        let known =
            known.or_else(|| self.all.iter().position(|database| Some(&database.key) == entry.map(|(key, _)| key)));
        let index = known.unwrap_or_else(|| {
            let origin = [&connection.host, &connection.port, &connection.database, &connection.user]
                .map(|value| bare(&job.described(value)).to_owned());
            let name = origin[2].rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("database");
            let key = entry.map_or_else(|| names.fresh(name), |(key, _)| key.clone());
            self.all.push(Database {
                constant: self.constants.fresh(&key).to_uppercase(),
                key,
                dialect: connection.dialect,
                settings: entry.map_or_else(
                    || DatabaseSettings { source: source.clone(), ..Default::default() },
                    |(_, settings)| settings.clone(),
                ),
                is_recorded: entry.is_some(),
                placement: Placement::Outside,
                written: false,
                pins: Vec::new(),
                users: Vec::new(),
                tables: BTreeMap::new(),
                definitions: Vec::new(),
                origin: (origin, connection.is_service),
            });
            self.all.len() - 1
        });
        let database = &mut self.all[index];
        if database.settings.source != source {
            // Under another name it must still be the same schema.
            database.settings.schema.get_or_insert_with(|| snake(&database.origin.0[2]));
        }
        database.users.push(format!("{}: {}", job.header.id, connection.component));
        database.pins.extend(connection.pins.iter().map(|pin| format!("{}: {pin}", job.header.id)));
        if connection.host.any(&|part| part.as_prim(Prim::Global).is_some()) {
            database.pins.push(format!("{}: {} computes its host as it runs", job.header.id, connection.component));
        }
        self.by_source.insert(source, index);
        Ok(index)
    }

    /// A schema follows its database's name, so of several databases with one name all but the first go by their keys.
    fn keep_namesakes_apart(&mut self) {
        let mut seen = BTreeSet::new();
        let mut order: Vec<&mut Database> = self.all.iter_mut().collect();
        order.sort_by_key(|database| !database.is_recorded);
        for database in order.into_iter().filter(|database| database.settings.schema.is_none()) {
            let name = database.origin.0[2].rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
            if !seen.insert(name) {
                database.settings.schema = Some(database.key.clone());
            }
        }
    }

    fn refuse_what_cannot_follow(&self, job: &mut Job, Uses(uses): &Uses) {
        for found in uses {
            let database = self.of(job, found.connection);
            let message = match (database.placement, &found.beyond) {
                (Placement::Lakehouse, Some(beyond)) => format!(
                    "Its SQL has {beyond}, which is not translated, and decant.toml places {} in the lakehouse.",
                    database.key
                ),
                (Placement::Outside, _)
                    if matches!(database.dialect, Dialect::H2 | Dialect::Other) && !found.only_reads =>
                {
                    format!(
                        "The database {} stays outside, where without a Python driver it can only be queried plainly.",
                        database.key
                    )
                }
                _ => continue,
            };
            let gap = Gap::new("sql-unsupported", message);
            job.component_mut(&found.component)
                .into_iter()
                .for_each(|component| component.refuse(Status::Manual, gap.clone()));
        }
    }

    pub(super) fn translation(&self, job: &Job, connection: ConnectionId, text: &Expr) -> Translation {
        let mut known = self.translations.get(&job.header.id).into_iter().flatten();
        let found = known.find(|(id, own, _)| *id == connection && own == text);
        found.map_or_else(|| analyse(job, connection, text).spark, |(.., translation)| translation.clone())
    }

    pub(super) fn of(&self, job: &Job, connection: ConnectionId) -> &Database {
        &self.all[self.by_source[&source(job, &job.connections[connection.0])]]
    }
}
