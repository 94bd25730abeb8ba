//! `tally doctor worker`: the steps of a worker's start, without its state and without working.

use std::path::Path;
use std::sync::Arc;

use rustix::fs::{Access, access};
use tally_model::finding::Findings;
use tally_model::units::Size;

use crate::cgroup::Cgroup;
use crate::disk::{Disk, Place};
use crate::nix::Installation;
use crate::relay::Link;
use crate::{Config, WorkerError};

/// Looks over the host, or the machine of a relay. A worker may be running there meanwhile.
pub async fn examine(config: &Config) -> Findings {
    let mut findings = Findings::default();
    // The state directory is created at the first start.
    let state_dir = std::path::absolute(&config.state_dir).unwrap_or_default();
    let home = state_dir.ancestors().find(|it| it.exists()).unwrap_or(Path::new("/"));
    if access(home, Access::WRITE_OK).is_err() {
        let text =
            format!("this user cannot write to {}; choose another --data-dir", home.display());
        findings.problem("disk", text);
    }
    let mut places = Vec::from_iter(config.machine().is_none().then(|| Place::Here(home.into())));
    if let Err(error) = examine_work(config, home, &mut places, &mut findings).await {
        let is_nix = matches!(error, WorkerError::Nix(_) | WorkerError::Unreachable(_));
        findings.problem(if is_nix { "nix" } else { "settings" }, error);
    }
    if config.machine().is_none() && config.cgroups {
        examine_cgroups(&mut findings);
    }
    let disk = Disk::new(places, config);
    match disk.free_bytes().map(Size).zip(Some(Size(disk.floor_bytes))) {
        Some((free, floor)) if free.0 < floor.0 => findings.problem(
            "disk",
            format!(
                "{free} is free, and below {floor} it takes no work; make room, or lower --min-free"
            ),
        ),
        Some((free, _)) => findings.ok("disk", format!("{free} is free")),
        None => {}
    }
    findings
}

async fn examine_work(
    config: &Config,
    home: &Path,
    places: &mut Vec<Place>,
    findings: &mut Findings,
) -> Result<(), WorkerError> {
    let mut offer = config.offer()?;
    Config { state_dir: home.into(), ..config.clone() }.job_users(&mut offer, findings)?;
    let scratch = tempfile::tempdir().map_err(WorkerError::at(&std::env::temp_dir()))?;
    let link = match config.machine() {
        Some(machine) => Some(Arc::new(Link::open(&machine.address, scratch.path()).await?)),
        None => None,
    };
    if let Some(link) = &link {
        match link.vitals.read().memory_total_bytes {
            Some(bytes) => findings.ok("memory", format!("the machine has {}", Size(bytes))),
            None => findings.warning(
                "memory",
                "the machine does not tell its memory, load or disk; let its user run `sh`",
            ),
        }
    }
    if let Some(mut nix) =
        Installation::find(config, link.as_ref(), Some(scratch.path()), findings).await?
    {
        places.push(nix.store_place.clone());
        nix.add_to(&mut offer, config, findings).await?;
    }
    Ok(())
}

/// A unit has a group of its own, so under v2 only the kernel's part can be seen from here.
fn examine_cgroups(findings: &mut Findings) {
    const SUBJECT: &str = "control groups";
    const LOSS: &str = "so the worker cannot enforce --memory or tell a command's kill for memory";
    match Cgroup::of(rustix::process::getpid()) {
        Some(Cgroup::V1 { memory, .. }) if access(&memory, Access::WRITE_OK).is_ok() => {
            findings.ok(SUBJECT, "the worker can make its own, under v1");
        }
        Some(Cgroup::V1 { memory, .. }) => {
            let memory = memory.display();
            findings.warning(SUBJECT, format!("this user cannot write to {memory}, {LOSS}; start it as root"));
        }
        Some(Cgroup::V2(own)) if own.ancestors().any(|it| Cgroup::V2(it.into()).counts_children()) => {
            findings.ok(SUBJECT, "the worker can make its own under v2, if its unit has `Delegate=yes`");
        }
        _ => findings.warning(
            SUBJECT,
            format!("none counts memory, {LOSS}; boot with `cgroup_enable=memory`, or give its container a group"),
        ),
    }
}
