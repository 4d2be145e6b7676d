//! Lists the files of exports: single files, folders, and zips at any depth.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use decant_source::{Content, Problem, SourceFile};
use rayon::prelude::*;
use zip::ZipArchive;

const DEEPEST_ZIP: usize = 4;

/// These hold no job, whatever their name. A built job has hundreds of megabytes of them.
const SKIPPED: [&str; 6] = ["jar", "war", "class", "screenshot", "png", "bmp"];

struct OnDisk(PathBuf);

struct Zipped(ZipArchive<Cursor<Arc<[u8]>>>, usize);

fn read_at_most(source: impl Read, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    // The size that a zip declares is only trusted so far.
    let mut bytes = Vec::with_capacity(size.min(limit).min(1 << 26) as usize + 1);
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Content for OnDisk {
    fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let file = std::fs::File::open(&self.0)?;
        let size = file.metadata()?.len();
        read_at_most(file, size, limit)
    }
}

impl Content for Zipped {
    fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut archive = self.0.clone();
        let entry = archive.by_index(self.1)?;
        let size = entry.size();
        read_at_most(entry, size, limit)
    }
}

type Listed = Result<SourceFile, Problem>;

/// The files, sorted by export and path, and what could not be read.
pub fn list(exports: &[PathBuf], project: &Path) -> (Vec<SourceFile>, Vec<Problem>) {
    let project = project.canonicalize().ok();
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    for (export, root) in exports.iter().enumerate() {
        for listed in of_export(export, root, project.as_deref()) {
            match listed {
                Ok(file) => files.push(file),
                Err(problem) => problems.push(problem),
            }
        }
    }
    files.sort_by(|left, right| (left.export, &left.path).cmp(&(right.export, &right.path)));
    (files, problems)
}

fn of_export(export: usize, root: &Path, project: Option<&Path>) -> Vec<Listed> {
    let spelt = |path: &Path| path.to_string_lossy().replace('\\', "/");
    if root.is_file() {
        let name = spelt(root.file_name().map_or(root, Path::new));
        let mut listed = unpacked(export, &name, "", Box::new(OnDisk(root.to_owned())), 0);
        // A loose Talend item brings the file that holds its version and author.
        let sibling = root.with_extension("properties");
        if name.ends_with(".item") && sibling.is_file() {
            listed.push(SourceFile::new(
                export,
                format!("{}properties", name.trim_end_matches("item")).into(),
                Box::new(OnDisk(sibling)),
            ));
        }
        return listed;
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir()
            || entry.depth() == 0
            || (entry.file_name() != ".git" && entry.path().canonicalize().ok().as_deref() != project)
    };
    let entries: Vec<_> = walkdir::WalkDir::new(root).into_iter().filter_entry(is_wanted).collect();
    let of_entry = |entry: Result<walkdir::DirEntry, walkdir::Error>| match entry {
        Ok(entry) if entry.path().is_file() => {
            let path = spelt(entry.path().strip_prefix(root).unwrap_or(entry.path()));
            unpacked(export, &path, &format!("{path}/"), Box::new(OnDisk(entry.into_path())), 0)
        }
        Ok(_) => Vec::new(),
        Err(error) => {
            let cause = error.io_error().map_or_else(|| error.to_string(), io::Error::to_string);
            vec![Err(Problem::new(&spelt(error.path().unwrap_or(root)), cause))]
        }
    };
    entries.into_par_iter().flat_map_iter(of_entry).collect()
}

/// The file itself or, if it is a zip, what it holds, with `prefix` before each path.
fn unpacked(export: usize, path: &str, prefix: &str, content: Box<dyn Content>, depth: usize) -> Vec<Listed> {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default();
    if SKIPPED.contains(&extension.as_str()) || path.split('/').any(|part| part == "__MACOSX") {
        return Vec::new();
    }
    let file = match SourceFile::new(export, path.into(), content) {
        Ok(file) if extension == "zip" || (file.is_zip && (prefix.is_empty() || extension.is_empty())) => file,
        other => return vec![other],
    };
    if depth == DEEPEST_ZIP {
        return vec![Err(Problem::new(path, "zips are nested too deeply"))];
    }
    let opened = file
        .bytes()
        .and_then(|bytes| ZipArchive::new(Cursor::new(Arc::from(bytes))).map_err(|error| Problem::new(path, error)));
    let archive = match opened {
        Ok(archive) => archive,
        Err(problem) => return vec![Err(problem)],
    };
    let of_entry = |index: usize| {
        let name = archive.name_for_index(index).and_then(Result::ok).map(|name| name.replace('\\', "/"));
        let inner = name.filter(|name| !name.ends_with('/')).map(|name| format!("{prefix}{name}"));
        inner
            .map(|inner| {
                unpacked(export, &inner, &format!("{inner}/"), Box::new(Zipped(archive.clone(), index)), depth + 1)
            })
            .unwrap_or_default()
    };
    (0..archive.len()).into_par_iter().flat_map_iter(of_entry).collect()
}
