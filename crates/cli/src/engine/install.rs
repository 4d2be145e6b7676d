//! Installs the pinned engine, once, in the user's cache.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};

use super::jars;

/// Spark 4.0 is the Spark of Databricks Runtime 17.3 LTS and of serverless environment 4.
const REQUIREMENTS: &str = include_str!("../../../../python/engine-requirements.txt");

const LOCAL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/local.rs"));

const JAVA_ADVICE: &str = "the local engine needs Java 17 or 21. Install a JRE, such as Debian's openjdk-17-jre-headless or \
                           Homebrew's openjdk@17, and put `java` on the PATH or set JAVA_HOME";

pub struct Installation {
    folder: PathBuf,
}

fn fingerprint(texts: impl IntoIterator<Item = &'static str>) -> String {
    let mut hasher = Sha256::new();
    texts.into_iter().for_each(|text| hasher.update(text));
    hasher.finalize().iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}

fn home() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(std::path::absolute(
        variable("DECANT_HOME")
            .or_else(|| Some(cache()?.join("decant")))
            .context("set DECANT_HOME to a folder for the local engine")?,
    )?)
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("cannot start {program}"))?;
    if !status.success() {
        bail!("{program} failed while installing the local engine");
    }
    Ok(())
}

/// The user's `uv`, else one that pip fetches.
fn uv(home: &Path) -> Result<PathBuf> {
    if Command::new("uv").arg("--version").output().is_ok_and(|output| output.status.success()) {
        return Ok("uv".into());
    }
    let own = home.join("uv/bin/uv");
    if !own.exists() {
        let installed = succeed(
            Command::new("python3")
                .args(["-m", "pip", "install", "--quiet", "--target"])
                .arg(home.join("uv"))
                .arg("uv"),
        );
        installed.context("the local engine is installed with uv: install uv, or Python 3.11 or later with pip")?;
    }
    Ok(own)
}

/// The Java to run Spark with.
pub fn java() -> Result<PathBuf> {
    let java = std::env::var_os("JAVA_HOME").map_or_else(|| "java".into(), |home| Path::new(&home).join("bin/java"));
    let output = Command::new(&java).arg("-version").output().context(JAVA_ADVICE)?;
    let version = String::from_utf8_lossy(&output.stderr).split('"').nth(1).unwrap_or_default().to_owned();
    match version.split(['.', '-']).next().and_then(|major| major.parse::<u32>().ok()) {
        Some(17..=22) => Ok(java),
        _ => bail!("{JAVA_ADVICE} (found version {version})"),
    }
}

impl Installation {
    /// Installs what is missing. Several decants may do so at once.
    pub fn ensure() -> Result<Installation> {
        let home = home()?;
        let installation =
            Installation { folder: home.join(format!("engine-{}", fingerprint([REQUIREMENTS, jars::PACKAGES]))) };
        let ready = installation.python_path().join("ready");
        if ready.exists() {
            return Ok(installation);
        }
        std::fs::create_dir_all(&installation.folder)
            .with_context(|| format!("cannot create {}", installation.folder.display()))?;
        let lock = File::create(installation.folder.join("lock"))?;
        lock.lock()?;
        if !installation.folder.join("installed").exists() {
            java()?;
            installation.install_packages(&uv(&home)?)?;
            jars::install(&installation.python(), &installation.spark_submit(), &installation.folder)?;
            File::create(installation.folder.join("installed"))?;
        }
        let package = installation.python_path().join("decant_local");
        std::fs::create_dir_all(&package)?;
        LOCAL.iter().try_for_each(|(path, text)| std::fs::write(package.join(path), text))?;
        File::create(ready)?;
        Ok(installation)
    }

    fn install_packages(&self, uv: &Path) -> Result<()> {
        eprintln!("Installing the local engine in {}. This happens once, and takes about 1 GB.", self.folder.display());
        let requirements = self.folder.join("requirements.txt");
        std::fs::write(&requirements, REQUIREMENTS)?;
        succeed(
            Command::new(uv)
                .args(["venv", "--quiet", "--no-project", "--clear", "--python", ">=3.11,<3.14"])
                .arg(self.folder.join("venv")),
        )?;
        succeed(
            Command::new(uv)
                .args(["pip", "install", "--quiet", "--compile-bytecode", "--python"])
                .arg(self.python())
                .arg("-r")
                .arg(requirements),
        )
    }

    pub fn python(&self) -> PathBuf {
        self.folder.join("venv/bin/python")
    }

    pub fn spark_submit(&self) -> PathBuf {
        self.folder.join("venv/bin/spark-submit")
    }

    /// The folder that holds this build's `decant_local`.
    pub fn python_path(&self) -> PathBuf {
        self.folder.join(format!("local-{}", fingerprint(LOCAL.iter().map(|(_, text)| *text))))
    }
}
