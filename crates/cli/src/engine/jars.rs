//! The jars that the engine needs besides Spark's own.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

/// Delta 4.0 pairs with Spark 4.0.
pub const PACKAGES: &str = "io.delta:delta-spark_2.13:4.0.1";

/// Has Spark fetch the packages, then copies them among its own jars, so that no later start needs a network.
pub fn install(python: &Path, spark_submit: &Path, folder: &Path) -> Result<()> {
    let (cache, script) = (folder.join("ivy"), folder.join("copy_jars.py"));
    std::fs::write(&script, include_str!("../../../../python/copy_jars.py"))?;
    let output = Command::new(spark_submit)
        .args(["--packages", PACKAGES, "--conf", &format!("spark.jars.ivy={}", cache.display())])
        .args([&script, &cache])
        .env("PYSPARK_PYTHON", python)
        .env_remove("SPARK_HOME")
        .output()
        .context("cannot start Spark")?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        bail!(
            "cannot fetch {PACKAGES}: {}",
            log.lines().rfind(|line| line.contains("Exception") || line.contains("Error")).unwrap_or_default()
        );
    }
    Ok(())
}
