//! Entries that test, make, move, pack and remove files.

use decant_ir::{ActionKind, Arith, Comparison, Expr, Stmt, Type};

use super::Converter;
use super::act::{self, Act};
use super::walk::Work;
use crate::reading::Part;
use crate::{Result, unsupported};

pub(super) const ENTRIES: &[Converter] = &[
    Converter { kinds: &["FILE_EXISTS", "FILES_EXIST"], convert: exist, cosmetic: &[], doc: "" },
    Converter { kinds: &["FOLDER_IS_EMPTY"], convert: is_empty, cosmetic: &["wildcard"], doc: "" },
    Converter { kinds: &["CREATE_FOLDER"], convert: create_folder, cosmetic: &[], doc: "" },
    Converter { kinds: &["CREATE_FILE"], convert: create_file, cosmetic: &[], doc: "" },
    Converter { kinds: &["WRITE_TO_FILE"], convert: write, cosmetic: &[], doc: "" },
    Converter { kinds: &["DELETE_FILE"], convert: delete_file, cosmetic: &[], doc: "" },
    Converter { kinds: &["DELETE_FILES"], convert: delete_files, cosmetic: &[], doc: FROM_ROWS },
    Converter { kinds: &["DELETE_FOLDERS"], convert: delete_folders, cosmetic: &["limit_folders"], doc: FROM_ROWS },
    Converter {
        kinds: &["COPY_FILES"],
        convert: copy,
        cosmetic: &["add_result_filesname", "source_configuration_name", "destination_configuration_name"],
        doc: FROM_ROWS,
    },
    Converter {
        kinds: &["MOVE_FILES"],
        convert: move_files,
        cosmetic: &["add_result_filesname", "nr_errors_less_than", "ifmovedfileexists", "destinationFolder"],
        doc: "Not: paths from the result rows, a second folder for names that are taken, and a number of errors to allow.",
    },
    Converter {
        kinds: &["ZIP_FILE"],
        convert: zip,
        cosmetic: &["compressionrate", "addfiletoresult", "movetodirectory", "stored_source_path_depth"],
        doc: "Not: paths from the result rows, the time in the name, and moving the files afterwards.",
    },
    Converter {
        kinds: &["UNZIP"],
        convert: unzip,
        cosmetic: &["addfiletoresult", "nr_limit", "setOriginalModificationDate", "movetodirectory"],
        doc: "Not: paths from the result rows, the time in the names, and moving the archive afterwards.",
    },
];

const FROM_ROWS: &str = "Not: paths from the result rows.";

fn path(entry: &Part<'_>, setting: &str) -> Result<Expr> {
    act::path(entry, entry.get(setting))
}

/// Refuses the first of these that is on.
fn without(entry: &Part<'_>, settings: &[&str]) -> Result<()> {
    if entry.flag("arg_from_previous") || entry.flag("isfromprevious") {
        return Err(unsupported("paths from the result rows"));
    }
    let found = settings.iter().find(|setting| entry.flag(setting));
    found.map_or(Ok(()), |setting| Err(unsupported(format_args!("the setting {setting}"))))
}

fn allows_no_errors(entry: &Part<'_>) -> Result<()> {
    match entry.get("success_condition") {
        "" | "success_if_no_errors" => Ok(()),
        other => Err(unsupported(format_args!("the condition {other}"))),
    }
}

fn exist(entry: &Part<'_>) -> Result<Work> {
    let listed = entry.all("fields/field").into_iter().map(|field| field.get("name"));
    let (mut body, mut found) = (Vec::new(), Vec::new());
    for written in (entry.get("type") == "FILE_EXISTS").then(|| entry.get("filename")).into_iter().chain(listed) {
        let exists = entry.reading.ids.column("exists", Type::Bool, false);
        body.push(Act::new(ActionKind::FileExists, [act::path(entry, written)?]).giving(&exists));
        found.push(exists.expr());
    }
    Ok(Work::testing(body, Expr::all(found)))
}

fn is_empty(entry: &Part<'_>) -> Result<Work> {
    let is_empty = entry.reading.ids.column("is empty", Type::Bool, false);
    let test = Act::new(ActionKind::IsEmptyFolder, [path(entry, "foldername")?])
        .with("mask", entry.flag("specify_wildcard").then(|| entry.expand("wildcard")))
        .on("recursive", entry.flag("include_subfolders"));
    Ok(Work::testing([test.giving(&is_empty)], is_empty.expr()))
}

fn create_folder(entry: &Part<'_>) -> Result<Work> {
    let make = Act::new(ActionKind::MakeFolder, [path(entry, "foldername")?]);
    Ok(Work::of([make.on("fail_if_exists", entry.flag("fail_of_folder_exists")).done()]))
}

fn create_file(entry: &Part<'_>) -> Result<Work> {
    let existing = if entry.flag("fail_if_file_exists") { "fail" } else { "keep" };
    let make = Act::new(ActionKind::WriteFile, [path(entry, "filename")?]);
    Ok(Work::of([make.word("existing", existing).on("make_folders", true).done()]))
}

fn write(entry: &Part<'_>) -> Result<Work> {
    let write = Act::new(ActionKind::WriteFile, [path(entry, "filename")?, entry.expand("content")])
        .with("encoding", entry.expand("encoding"))
        .word("existing", if entry.flag("appendFile") { "append" } else { "" })
        .on("make_folders", entry.flag("createParentFolder"));
    Ok(Work::of([write.done()]))
}

fn delete_file(entry: &Part<'_>) -> Result<Work> {
    let deleted = entry.reading.ids.column("deleted", Type::Bool, false);
    let delete = Act::new(ActionKind::DeleteFile, [path(entry, "filename")?]).word("kinds", "files").giving(&deleted);
    Ok(Work { test: entry.flag("fail_if_file_not_exists").then(|| deleted.expr()), ..Work::of([delete]) })
}

fn delete_files(entry: &Part<'_>) -> Result<Work> {
    without(entry, &[])?;
    let mut body = Vec::new();
    for field in entry.all("fields/field") {
        let remove = Act::new(ActionKind::RemoveFiles, [act::path(entry, field.get("name"))?]);
        body.push(
            remove
                .with("mask", entry.expanded(field.get("filemask")))
                .on("recursive", entry.flag("include_subfolders"))
                .done(),
        );
    }
    Ok(Work::of(body))
}

fn delete_folders(entry: &Part<'_>) -> Result<Work> {
    without(entry, &[]).and_then(|()| allows_no_errors(entry))?;
    let delete =
        |written| Ok(Act::new(ActionKind::DeleteFile, [act::path(entry, written)?]).word("kinds", "folders").done());
    entry
        .all("fields/field")
        .into_iter()
        .filter_map(|field| field.given("name"))
        .map(delete)
        .collect::<Result<Vec<_>>>()
        .map(Work::of)
}

/// One action for each line of the grid.
fn transfers(entry: &Part<'_>, moves: bool) -> Result<Vec<Act>> {
    // The dialog marks a path that is on no cluster.
    let plain = |written: &'static str| {
        let marks = ["EMPTY_SOURCE_URL-", "EMPTY_DEST_URL-"];
        let marked = marks.iter().find_map(|mark| written.strip_prefix(mark)?.split_once('-'));
        marked.map_or(written, |(_, path)| path)
    };
    let mut all = Vec::new();
    for field in entry.all("fields/field") {
        let [source, target] = ["source_filefolder", "destination_filefolder"].map(|side| plain(field.get(side)));
        let transfer = Act::new(ActionKind::TransferFiles, [act::path(entry, source)?, act::path(entry, target)?])
            .with("mask", entry.expanded(field.get("wildcard")))
            .on("move", moves)
            .on("to_file", entry.flag("destination_is_a_file"))
            .on("recursive", entry.flag("include_subfolders"))
            .on("make_folders", entry.flag("create_destination_folder"));
        all.extend((!source.is_empty() && !target.is_empty()).then_some(transfer));
    }
    Ok(all)
}

fn copy(entry: &Part<'_>) -> Result<Work> {
    without(entry, &[])?;
    let folders = entry.flag("copy_empty_folders") && entry.flag("include_subfolders");
    let existing = if entry.flag("overwrite_files") { "replace" } else { "" };
    let all = transfers(entry, entry.flag("remove_source_files"))?;
    Ok(Work::of(all.into_iter().map(|one| one.on("empty_folders", folders).word("existing", existing).done())))
}

fn move_files(entry: &Part<'_>) -> Result<Work> {
    let is_recursive = entry.flag("include_subfolders");
    let of_folders = ["move_empty_folders", "DoNotKeepFolderStructure"];
    without(entry, if is_recursive { &of_folders } else { &[] })?;
    entry.skip(&of_folders);
    let existing = match entry.get("iffileexists") {
        "" | "do_nothing" => "",
        "overwrite_file" => "replace",
        "unique_name" => "rename",
        "delete_file" => "drop",
        "fail" => "fail",
        _ => return Err(unsupported("a second folder for names that are taken")),
    };
    let (own, format) = (entry.flag("SpecifyFormat"), entry.get("date_time_format"));
    let usual = [("add_date", "_yyyyMMdd"), ("add_time", "_HHmmssSSS")]
        .map(|(on, mask)| if entry.flag(on) { mask } else { "" });
    let stamp = if own && !format.is_empty() { format.to_owned() } else { usual.concat() };
    let before = entry.flag("AddDateBeforeExtension") && !stamp.is_empty();
    let all = transfers(entry, true)?;
    let moves = all.into_iter().map(|one| {
        one.word("existing", existing).with("stamp", entry.text(&stamp)).on("stamp_before_extension", before)
    });
    if entry.flag("simulate") {
        entry.partial("simulated", "It only pretends to move files. Here it does nothing, and succeeds.");
        entry.skip(&["success_condition"]);
        return Ok(Work::default());
    }
    if entry.get("success_condition") != "success_when_at_least" {
        return allows_no_errors(entry).map(|()| Work::of(moves.map(Act::done)));
    }
    let (mut body, mut total): (Vec<Stmt>, _) = (Vec::new(), crate::convert::integer(0));
    for one in moves {
        let moved = entry.reading.ids.column("moved", Type::Int64, false);
        body.push(one.giving(&moved));
        total = total.arith(Arith::Add, moved.expr());
    }
    Ok(Work::testing(body, total.compare(Comparison::Ge, entry.whole_number(entry.get("nr_errors_less_than"), 10))))
}

fn zip(entry: &Part<'_>) -> Result<Work> {
    without(entry, &["adddate", "addtime", "SpecifyFormat"])?;
    let existing = match entry.number("ifzipfileexists") {
        Some(0) => "rename",
        Some(1) => "append",
        Some(2) => "keep",
        Some(3) => "fail",
        _ => "",
    };
    if entry.number("afterzip") == Some(2) {
        return Err(unsupported("moving the files afterwards"));
    }
    let zip = Act::new(ActionKind::Zip, [path(entry, "sourcedirectory")?, path(entry, "zipfilename")?])
        .with("mask", entry.expand("wildcard"))
        .with("exclude", entry.expand("wildcardexclude"))
        .on("recursive", entry.flag("include_subfolders"))
        .on("make_folders", entry.flag("createparentfolder"))
        .word("existing", existing)
        .on("move", entry.number("afterzip") == Some(1));
    Ok(Work::of([zip.done()]))
}

fn unzip(entry: &Part<'_>) -> Result<Work> {
    without(entry, &["adddate", "addtime", "SpecifyFormat", "addOriginalTimestamp"])
        .and_then(|()| allows_no_errors(entry))?;
    let existing = match entry.get("iffileexists") {
        "" | "SKIP" => "",
        "OVERWRITE" => "replace",
        "FAIL" => "fail",
        other => return Err(unsupported(format_args!("{other} for a file that exists"))),
    };
    if entry.number("afterunzip") == Some(2) {
        return Err(unsupported("moving the archive afterwards"));
    }
    let unzip = Act::new(ActionKind::Unzip, [path(entry, "zipfilename")?, path(entry, "targetdirectory")?])
        .with("archives", entry.expand("wildcardSource"))
        .with("mask", entry.expand("wildcard"))
        .with("exclude", entry.expand("wildcardexclude"))
        .on("own_folder", entry.flag("rootzip"))
        .on("make_folders", entry.flag("createfolder"))
        .word("existing", existing)
        .on("move", entry.number("afterunzip") == Some(1));
    Ok(Work::of([unzip.done()]))
}
