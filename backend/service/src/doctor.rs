//! `tally doctor serve`: all that a service needs of its host, tried without starting one.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;

use rustix::fs::{Access, access};
use tally_cache::{Bucket, free_and_reserved_bytes};
use tally_model::finding::Findings;
use tally_model::units::Size;

use crate::artifacts::{read_signing_keys, upstreams};
use crate::{Config, data_dir_in_use};

/// A service may be running with this config meanwhile.
pub async fn examine(config: &Config) -> Findings {
    let mut findings = Findings::default();
    let complete = config.check_complete().and(config.live.chosen_policy().map(drop));
    match &complete {
        Ok(()) => findings.ok("settings", "they are valid, and their secrets can be read"),
        Err(problem) => findings.problem("settings", problem),
    }
    examine_address(config, &mut findings);
    examine_disk(config, &mut findings);
    match read_signing_keys(config) {
        Err(error) => findings.problem("keys", error),
        Ok(_) if config.failover.enabled && config.nix.signing_key_file.is_none() => {
            findings.warning(
                "keys",
                "each service signs with its own; give all one `nix.signing_key_file`",
            );
        }
        Ok(_) => {}
    }
    match &config.database_url {
        Some(url) => url.examine(config.failover.enabled, &mut findings).await,
        None => findings.ok("database", "it is SQLite, in the data directory"),
    }
    if let Some(url) = config.storage.url.as_ref().filter(|_| complete.is_ok()) {
        match Bucket::try_out(&config.storage).await {
            Ok(()) => findings.ok("bucket", format!("{url} can be written, read, listed and deleted from")),
            Err(error) => findings.problem(
                "bucket",
                format!("{error}; check the keys under `[storage]` or the `AWS_` variables, and that the access key may put, get, list and delete"),
            ),
        }
    }
    match upstreams(config) {
        Err(problem) => findings.problem("upstreams", problem),
        Ok(upstreams) => {
            for (name, checked) in upstreams.check().await {
                match checked {
                    Ok(()) => findings.ok("upstreams", format!("{name} answers")),
                    Err(why) => findings.problem(
                        "upstreams",
                        format!(
                            "{name} is of no use ({why}); check its `url` and login, and any proxy"
                        ),
                    ),
                }
            }
        }
    }
    findings
}

fn examine_address(config: &Config, findings: &mut Findings) {
    let address = config.listen;
    match TcpListener::bind(address).map_err(|error| (error.kind(), error)) {
        Ok(_) => findings.ok("address", format!("{address} is free")),
        Err((ErrorKind::AddrInUse, _)) if data_dir_in_use(&config.data_dir) => {
            findings.ok("address", format!("a service is running at {address}"));
        }
        // A standby does not hold its data directory.
        Err((ErrorKind::AddrInUse, _)) if config.failover.enabled => {
            findings
                .ok("address", format!("{address} is in use, as it is while a service stands by"));
        }
        Err((_, error)) => {
            findings.problem(
                "address",
                format!("cannot listen on {address} ({error}); set another `listen`"),
            );
        }
    }
}

fn examine_disk(config: &Config, findings: &mut Findings) {
    // The data directory is created at the first start.
    let data_dir = std::path::absolute(&config.data_dir).unwrap_or_default();
    let home = data_dir.ancestors().find(|it| it.exists()).unwrap_or(Path::new("/"));
    let place = home.display();
    if !home.is_dir() || access(home, Access::WRITE_OK).is_err() {
        let text = format!("this user cannot write to {place}; choose another --data-dir");
        return findings.problem("disk", text);
    }
    let Some((free, reserve)) = free_and_reserved_bytes(home) else { return };
    let text = format!("{} is free in {place}", Size(free));
    let wanted = Size(2 * reserve);
    if free < reserve {
        findings.problem("disk", format!("{text}, so uploads are refused; keep {wanted} free"));
    } else if free < wanted.0 {
        findings.warning(
            "disk",
            format!("{text}, so logs and artifacts expire early; keep {wanted} free"),
        );
    } else {
        findings.ok("disk", text);
    }
}
