//! Components that work on files as a whole.

use std::collections::BTreeMap;

use decant_ir::{Action, ActionKind, Comparison, Expr, Prim, Stmt, Type};
use decant_java::JType;

use super::{Converter, Role, loops};
use crate::Result;
use crate::step::Step;

pub const CONVERTERS: &[Converter] = &[
    Converter {
        name: "tFileList",
        role: Role::Starts,
        convert: list,
        doc: "Glob and regular masks, exclusions, subfolders and every order.",
    },
    Converter { name: "tFileExist", role: Role::Starts, convert: exists, doc: "In full." },
    Converter { name: "tFileDelete", role: Role::Starts, convert: delete, doc: "Files and folders." },
    Converter { name: "tFileCompare", role: Role::Starts, convert: compare, doc: "As text or as bytes." },
    Converter {
        name: "tFileProperties",
        role: Role::Starts,
        convert: properties,
        doc: "Paths have forward slashes, and a relative one starts at the root.",
    },
    Converter { name: "tFileTouch", role: Role::Starts, convert: touch, doc: "In full." },
];

/// A setting that is read each time the component acts, so that it can name the current row.
fn path(step: &mut Step<'_, '_>, setting: &str) -> Result<Expr> {
    step.expr(setting, step.settings.raw(setting), JType::String)
}

fn list(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&[
        "ORDER_BY_NOTHING",
        "ORDER_ACTION_ASC",
        "EXCLUDEFILEMASK",
        "FORMAT_FILEPATH_TO_SLASH",
        "FILEMASK",
    ]);
    let mut masks: Vec<&str> = step.settings.table("FILES").iter().map(|row| row.get("FILEMASK")).collect();
    masks.extend(step.settings.get("FILEMASK").filter(|_| step.settings.get("GLOBEXPRESSIONS").is_none()));
    let masks = masks.into_iter().map(|mask| step.expr("FILES", mask, JType::String)).collect::<Result<Vec<_>>>()?;
    let texts = JType::STRINGS.ir();
    let mut arguments = vec![("folder", step.text("DIRECTORY", "")?)];
    if !masks.is_empty() {
        arguments.push(("masks", Expr::prim(Prim::MakeList, masks, texts)));
    }
    if step.settings.is_on("IFEXCLUDE") {
        arguments.push((
            "exclude",
            Expr::prim(Prim::Split, [step.text("EXCLUDEFILEMASK", "\"\"")?, Expr::text(","), Expr::int(0)], texts),
        ));
    }
    let settings = &step.settings;
    let orders = [("ORDER_BY_FILENAME", "name"), ("ORDER_BY_FILESIZE", "size"), ("ORDER_BY_MODIFIEDDATE", "modified")];
    let order = orders.into_iter().filter(|(setting, _)| settings.is_on(setting)).map(|(_, order)| order).min();
    let kinds = match settings.get("LIST_MODE") {
        Some("DIRECTORIES") => Some("folders"),
        Some("BOTH") => Some("both"),
        _ => None,
    };
    let flags = [
        ("regex", !settings.is_on_by_default("GLOBEXPRESSIONS")),
        ("ignore_case", settings.get("CASE_SENSITIVE") != Some("YES")),
        ("recursive", settings.is_on("INCLUDSUBDIR")),
        ("descending", settings.is_on("ORDER_ACTION_DESC") && order.is_some()),
    ];
    arguments.extend(flags.into_iter().filter(|(_, on)| *on).map(|(name, _)| (name, Expr::bool(true))));
    arguments.extend(
        [("kinds", kinds), ("order_by", order)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, Expr::text(value?)))),
    );

    let (paths, path) = (step.job.ids.column("paths", texts, false), step.job.ids.column("path", Type::Text, false));
    let (mut stmts, mut body) = loops::counter(step, "NB_FILE");
    stmts.push(Stmt::Action(Action { kind: ActionKind::ListFiles, arguments, result: Some(paths.clone()) }));
    if step.settings.is_on("ERROR") {
        let none = paths.expr().apply(Prim::Size, Type::Int32).compare(Comparison::Eq, Expr::int(0));
        stmts.push(Stmt::when(none, vec![Stmt::fail(&step.node.name, Expr::text("No file found in directory"))]));
    }
    body.extend(step.publish("CURRENT_FILEPATH", path.expr()));
    for (variable, part) in
        [("CURRENT_FILE", "name"), ("CURRENT_FILEDIRECTORY", "folder"), ("CURRENT_FILEEXTENSION", "extension")]
    {
        body.extend(step.publish(variable, Expr::prim(Prim::PathPart, [path.expr(), Expr::text(part)], Type::Text)));
    }
    body.extend(step.iterations());
    stmts.push(Stmt::ForEach { item: path, list: paths.expr(), body });
    step.title(0, "for each file");
    step.act(stmts)
}

fn exists(step: &mut Step<'_, '_>) -> Result<()> {
    let (path, found) = (path(step, "FILE_NAME")?, step.job.ids.column("found", Type::Bool, false));
    let mut stmts = vec![Stmt::action(ActionKind::FileExists, [path.clone()], Some(&found))];
    stmts.extend([step.publish("EXISTS", found.expr()), step.publish("FILENAME", path)].into_iter().flatten());
    step.title(0, "look for file");
    step.act(stmts)
}

fn delete(step: &mut Step<'_, '_>) -> Result<()> {
    step.settings.ignore(&["FILENAME", "DIRECTORY", "PATH"]);
    let (setting, kinds, done, missing) = match (step.settings.is_on("FOLDER_FILE"), step.settings.is_on("FOLDER")) {
        (true, _) => ("PATH", "both", "File deleted.", "File or path does not exist or is invalid."),
        (false, true) => ("DIRECTORY", "folders", "Path deleted.", "Path does not exist or is invalid."),
        (false, false) => ("FILENAME", "files", "File deleted.", "File does not exist or is invalid."),
    };
    let (path, deleted) = (path(step, setting)?, step.job.ids.column("deleted", Type::Bool, false));
    let mut stmts = vec![Stmt::action(ActionKind::DeleteFile, [path.clone(), Expr::text(kinds)], Some(&deleted))];
    stmts.extend(step.publish("CURRENT_STATUS", Expr::choose(deleted.expr(), Expr::text(done), Expr::text(missing))));
    if step.settings.is_on("FAILON") {
        stmts.push(Stmt::when(deleted.expr().negated(), vec![Stmt::fail(&step.node.name, Expr::text(missing))]));
    }
    stmts.extend(step.publish("DELETE_PATH", path));
    step.title(0, "delete file");
    step.act(stmts)
}

fn compare(step: &mut Step<'_, '_>) -> Result<()> {
    let (file, reference) = (path(step, "FILE")?, path(step, "FILE_REF")?);
    let encoding = step.text("ENCODING", "\"ISO-8859-15\"")?;
    let as_text = step.settings.get("COMPARISON_MODE") == Some("TEXT_CMP");
    let same = step.job.ids.column("same", Type::Bool, false);
    // The result outlives the statements, as the flow that follows reads it.
    let key = step.variable("DIFFERENCE").unwrap_or_else(|| step.origin("same"));
    let result = Expr::global(Expr::text(key.clone()), Type::Bool).known_present();
    let message =
        Expr::choose(result.clone(), step.text("NO_DIFFER_MESSAGE", "\"\"")?, step.text("DIFFER_MESSAGE", "\"\"")?);
    let arguments = [file.clone(), reference.clone()].into_iter().chain(as_text.then_some(encoding));
    let mut stmts =
        vec![Stmt::action(ActionKind::SameFiles, arguments, Some(&same)), Stmt::set_global(key, same.expr())];
    if step.settings.is_on("PRINT") {
        stmts.push(Stmt::print_line(message.clone().or_else(Expr::text("null"))));
    }
    step.title(1, "compare files");
    if step.outgoing().next().is_none() {
        return step.act(stmts);
    }
    if !step.inputs.is_empty() {
        return Err(crate::unsupported("an input and an output flow at once"));
    }
    step.before(stmts);
    let (job, component) = (step.job_field("jobName"), step.job_field("currentComponent"));
    let rows = step.single_row(|column| match column {
        "file" => Some(file.clone()),
        "file_ref" => Some(reference.clone()),
        "moment" => Some(Expr::prim(Prim::Now, [], Type::Timestamp)),
        "job" => Some(job.clone()),
        "component" => Some(component.clone()),
        "differ" => Some(Expr::choose(result.clone(), Expr::int(0), Expr::int(1))),
        "message" => Some(message.clone()),
        _ => None,
    })?;
    step.give(&rows);
    Ok(())
}

fn properties(step: &mut Step<'_, '_>) -> Result<()> {
    let path = path(step, "FILENAME")?;
    let mut wanted = vec![
        ("abs_path", "path", Type::Text),
        ("dirname", "folder", Type::Text),
        ("basename", "name", Type::Text),
        ("mode_string", "access", Type::Text),
        ("size", "size", Type::Int64),
        ("mtime", "modified", Type::Int64),
    ];
    wanted.extend(step.settings.is_on("MD5").then_some(("md5", "md5", Type::Text)));
    step.title(1, "describe file");
    if step.outgoing().next().is_none() {
        return step.act(Vec::new());
    }
    // The values outlive the statements, as the flow that follows reads them.
    let mut values = BTreeMap::new();
    for (column, property, ty) in wanted {
        let (found, key) = (step.job.ids.column(property, ty, true), step.origin(column));
        let ask = Stmt::action(ActionKind::FileProperty, [path.clone(), Expr::text(property)], Some(&found));
        step.before(vec![ask, Stmt::set_global(key.clone(), found.expr())]);
        values.insert(column, Expr::global(Expr::text(key), ty));
    }
    values.insert("mtime_string", values["mtime"].clone().apply(Prim::FromEpochMillis, Type::Timestamp).into_text());
    let rows = step.single_row(|column| values.get(column).cloned())?;
    step.give(&rows);
    Ok(())
}

fn touch(step: &mut Step<'_, '_>) -> Result<()> {
    let arguments = [path(step, "FILENAME")?, Expr::bool(step.settings.is_on("CREATEDIR"))];
    step.title(0, "touch file");
    step.act(vec![Stmt::action(ActionKind::TouchFile, arguments, None)])
}
