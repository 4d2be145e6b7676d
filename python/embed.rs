// Included by the build scripts of the crates that carry a Python package inside the binary.

/// Writes `output`, a Rust list of the package's files, each with its path from the package's folder.
fn embed(package: &str, output: &str) -> std::io::Result<()> {
    let root = std::path::absolute(format!("../../python/{package}"))?;
    println!("cargo::rerun-if-changed={}", root.display());
    let (mut folders, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "py") {
                let inside = path.strip_prefix(&root).map_err(std::io::Error::other)?.to_string_lossy().replace('\\', "/");
                entries.push(format!("({inside:?}, include_str!({path:?})),"));
            }
        }
    }
    entries.sort();
    let folder = std::env::var("OUT_DIR").map_err(std::io::Error::other)?;
    std::fs::write(format!("{folder}/{output}"), format!("&[{}]", entries.concat()))
}
