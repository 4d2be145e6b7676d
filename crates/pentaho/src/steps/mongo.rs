//! MongoDB Input.

use decant_ir::{Collection, Expr, OnError, Read, Source, Type};

use super::Converter;
use crate::jobs::act::password;
use crate::meta::{Meta, type_named};
use crate::rows::{Field, free_name, same_name};
use crate::step::Step;
use crate::{Result, unsupported};

pub const CONVERTERS: &[Converter] = &[Converter {
    kinds: &["MongoDbInput"],
    convert,
    cosmetic: &[
        "use_legacy_options",
        "use_all_replica_members",
        "read_preference",
        "connect_timeout",
        "socket_timeout",
        "allow_disk_use",
        "json_field_name",
        "mongo_fields",
        "connection_string",
        "hostname",
        "port",
    ],
    doc: "A query or a pipeline, as JSON or as fields. Not: a query for each row, `[*]` in a path, Kerberos.",
}];

fn convert(step: &Step<'_>) -> Result<()> {
    if ["execute_for_each_row", "auth_kerberos", "use_ssl_socket_factory"].iter().any(|path| step.flag(path)) {
        return Err(unsupported("a query for each row, Kerberos or a socket factory"));
    }
    let (mut fields, mut paths): (Vec<Field>, _) = (Vec::new(), Vec::new());
    for listed in step.all("mongo_fields/mongo_field").into_iter().filter(|_| !step.flag_or("output_json", true)) {
        if listed.get("field_path").contains("[*]") {
            return Err(unsupported("a path that makes a row of each item of an array"));
        }
        let name =
            free_name(listed.get("field_name"), |name| fields.iter().any(|field| same_name(&field.column.name, name)));
        let ty = type_named(listed.get("field_type"))?.unwrap_or(Type::Text);
        fields.push(step.new_field(&name, ty, Meta::of(ty)));
        paths.push(step.expanded(listed.get("field_path")));
    }
    if fields.is_empty() {
        step.skip(&["output_json"]);
        step.review("json-layout", "The blanks in each document's JSON depend on the version of Kettle's driver. Check that nothing relies on them.");
        fields.push(step.new_field(step.get("json_field_name"), Type::Text, Meta::default()));
    }
    // A connection string holds the password, so all of it is a secret.
    let is_uri = step.flag("use_connection_string");
    let collection = Collection {
        host: if is_uri { password(step, "connection_string") } else { step.expand("hostname") },
        port: if is_uri { Expr::text("") } else { step.expand("port") },
        user: step.expand("auth_user"),
        password: password(step, "auth_password"),
        login_database: step.expand("auth_database"),
        database: step.expand("db_name"),
        name: step.expand("collection"),
        query: step.expand("json_query"),
        projection: step.expand("fields_name"),
        is_pipeline: step.flag("query_is_pipeline"),
        paths,
    };
    let declared = fields.iter().map(|field| decant_ir::Field::new(field.column.clone())).collect();
    let read = Read { source: Source::Collection(Box::new(collection)), fields: declared, on_error: OnError::Fail };
    step.give(step.read(read, &[], fields, false))
}
