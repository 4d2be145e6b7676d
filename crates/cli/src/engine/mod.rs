//! The local engine: real Spark in Connect mode, on loopback, behind a random token.

mod install;
mod jars;

use std::fs::File;
use std::io::Read;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use install::Installation;

/// Holds the address and token of an engine that is running.
const ADDRESS: &str = "DECANT_ENGINE";

const LONGEST_START: Duration = Duration::from_secs(180);

/// Runs the server until standard input closes, which it also does when decant is killed.
const WATCHED: &str =
    r#"exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill "$server") >/dev/null 2>&1 & wait "$server""#;

const SETTINGS: &[&str] = &[
    "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions=1",
    "spark.databricks.delta.writeChecksumFile.enabled=false",
    "spark.sql.codegen.cache.maxEntries=2000",
    "spark.connect.grpc.binding.address=127.0.0.1",
    "spark.driver.bindAddress=127.0.0.1",
    "spark.driver.host=127.0.0.1",
    "spark.authenticate=true",
    "spark.ui.enabled=false",
    "spark.sql.shuffle.partitions=8",
    "spark.sql.maxSinglePartitionBytes=64m",
    "spark.sql.pyspark.jvmStacktrace.enabled=false",
    "spark.sql.ui.retainedExecutions=10",
    "spark.sql.sources.parallelPartitionDiscovery.threshold=100000",
    "spark.driver.maxResultSize=0",
    "spark.driver.extraJavaOptions=-Duser.timezone=UTC -Duser.language=en -Duser.country=US -Dfile.encoding=UTF-8 -Xss16m",
];

pub struct Engine {
    installation: Installation,
    address: String,
    /// `None` when the engine is somebody else's.
    server: Option<(Child, tempfile::TempDir)>,
}

impl Engine {
    /// The engine that this runs under, else a new one.
    pub fn obtain() -> Result<Engine> {
        let installation = Installation::ensure()?;
        match std::env::var(ADDRESS) {
            Ok(address) => Ok(Engine { installation, address, server: None }),
            Err(_) => Engine::start(installation),
        }
    }

    fn start(installation: Installation) -> Result<Engine> {
        install::java()?;
        let folder = tempfile::Builder::new().prefix("decant-engine-").tempdir()?;
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?.local_addr()?.port();
        let mut random = [0; 16];
        File::open("/dev/urandom")?.read_exact(&mut random)?;
        let token = format!("{:032x}", u128::from_le_bytes(random));
        let log_path = folder.path().join("spark.log");
        let log = File::create(&log_path)?;

        let mut command = Command::new("sh");
        command.args(["-c", WATCHED, "sh"]).arg(installation.spark_submit());
        command.args([
            "--master",
            "local[*]",
            "--driver-memory",
            &std::env::var("DECANT_MEMORY").unwrap_or_else(|_| "4g".to_owned()),
        ]);
        let own =
            [format!("spark.connect.grpc.binding.port={port}"), format!("spark.local.dir={}", folder.path().display())];
        for setting in SETTINGS.iter().copied().chain(own.iter().map(String::as_str)) {
            command.args(["--conf", setting]);
        }
        command.args(["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]);
        command
            .env("SPARK_CONNECT_AUTHENTICATE_TOKEN", &token)
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env("LC_ALL", "C.UTF-8");
        command
            .env("PYSPARK_PYTHON", installation.python())
            .env("PYSPARK_DRIVER_PYTHON", installation.python())
            .env_remove("SPARK_HOME");
        let child = command
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .context("cannot start Spark")?;

        let address = format!("sc://localhost:{port}/;token={token}");
        let mut engine = Engine { installation, address, server: Some((child, folder)) };
        let started = Instant::now();
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            let ended =
                engine.server.as_mut().is_some_and(|(child, _)| child.try_wait().is_ok_and(|status| status.is_some()));
            if ended || started.elapsed() > LONGEST_START {
                let log = std::fs::read_to_string(&log_path).unwrap_or_default();
                let lines: Vec<&str> = log.lines().filter(|line| !line.starts_with('\t')).collect();
                bail!(
                    "Spark did not start. The end of its log:\n{}",
                    lines[lines.len().saturating_sub(15)..].join("\n")
                );
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(engine)
    }

    /// Hands a request to `decant_local`. Gives whether it succeeded.
    pub fn request(&self, request: &serde_json::Value) -> Result<bool> {
        let mut command = Command::new(self.installation.python());
        command
            .args(["-P", "-m", "decant_local"])
            .env("PYTHONPATH", self.installation.python_path())
            .env(ADDRESS, &self.address);
        let mut child = command
            .env("GRPC_VERBOSITY", "NONE")
            .env("no_grpc_proxy", "localhost")
            .stdin(Stdio::piped())
            .spawn()
            .context("cannot start the engine's Python")?;
        serde_json::to_writer(child.stdin.take().context("Python has no input")?, request)?;
        Ok(child.wait()?.success())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.server {
            // Waiting closes its standard input first.
            _ = child.wait();
        }
    }
}

/// `decant engine`: gives the command's own exit status.
pub fn around(command: &[String]) -> Result<ExitCode> {
    let engine = Engine::obtain()?;
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]).env(ADDRESS, &engine.address).env("DECANT_PYTHON", engine.installation.python());
    let status = child.status().with_context(|| format!("cannot start {}", command[0]))?;
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}
