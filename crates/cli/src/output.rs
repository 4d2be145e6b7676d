//! Writes the project's files without losing what a person has changed in them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use decant_databricks::OutputFile;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MANIFEST: &str = ".decant/manifest.json";
const FORMAT: u32 = 1;

/// What decant last wrote: the SHA-256 of each file, by its path.
#[derive(Default, Deserialize, Serialize)]
struct Manifest {
    format: u32,
    files: BTreeMap<String, String>,
}

pub struct Output {
    root: PathBuf,
    before: Manifest,
    written: Mutex<Written>,
}

#[derive(Default)]
struct Written {
    hashes: BTreeMap<String, String>,
    kept: Vec<String>,
}

/// A checkout on Windows changes line ends, which is no edit.
fn hash(bytes: &[u8]) -> String {
    let mut hasher = Sha256::new();
    match bytes.contains(&b'\r') {
        true => bytes.split(|byte| *byte == b'\r').for_each(|part| hasher.update(part)),
        false => hasher.update(bytes),
    }
    hasher
        .finalize()
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

impl Output {
    pub fn open(root: &Path) -> Result<Output> {
        let path = root.join(MANIFEST);
        let read = || -> Result<Manifest> { Ok(serde_json::from_slice(&std::fs::read(&path)?)?) };
        let before =
            if path.exists() { read().with_context(|| path.display().to_string())? } else { Manifest::default() };
        if before.format > FORMAT {
            bail!("{} was written by a later release of decant", root.display());
        }
        Ok(Output { root: root.to_owned(), before, written: Mutex::default() })
    }

    fn put(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.join(path);
        let write = || match std::fs::write(&path, text) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, text))
            }
            written => written,
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes the file. If a person has edited it, the new version goes beside it, unless that is what they edited.
    pub fn write(&self, file: &OutputFile) -> Result<()> {
        let (new, old) = (hash(file.text.as_bytes()), self.before.files.get(&file.path));
        let present = std::fs::read(self.root.join(&file.path)).ok().map(|bytes| hash(&bytes));
        let edited = present.as_ref().is_some_and(|present| Some(present) != old && *present != new);
        if edited && old != Some(&new) {
            self.put(&format!("{}.new", file.path), &file.text)?;
        } else if !edited && present.as_ref() != Some(&new) {
            self.put(&file.path, &file.text)?;
        }
        let mut written = self.written.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if edited {
            let beside = if self.root.join(format!("{}.new", file.path)).exists() {
                format!("; the new version is {}.new", file.path)
            } else {
                String::new()
            };
            written.kept.push(format!("kept {}, which was edited{beside}", file.path));
        }
        written.hashes.insert(file.path.clone(), new);
        Ok(())
    }

    /// Writes a file that is the user's from then on.
    pub fn offer(&self, path: &str, text: &str) -> Result<()> {
        if self.root.join(path).exists() { Ok(()) } else { self.put(path, text) }
    }

    /// With `tidy`, deletes what an earlier conversion wrote, this one did not, and nobody has edited.
    /// Gives what to tell the user about the files that were kept.
    pub fn close(mut self, tidy: bool) -> Result<Vec<String>> {
        let Written { mut hashes, mut kept } =
            std::mem::take(self.written.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner));
        for (path, old) in &self.before.files {
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            let Some(present) =
                (is_inside && !hashes.contains_key(path)).then(|| std::fs::read(self.root.join(path)).ok()).flatten()
            else {
                continue;
            };
            if hash(&present) != *old {
                kept.push(format!("kept {path}, which was edited, although its job is gone"));
            } else if tidy {
                std::fs::remove_file(self.root.join(path)).with_context(|| format!("cannot delete {path}"))?;
                continue;
            }
            hashes.insert(path.clone(), old.clone());
        }
        self.put(MANIFEST, &(serde_json::to_string_pretty(&Manifest { format: FORMAT, files: hashes })? + "\n"))?;
        kept.sort();
        Ok(kept)
    }
}
