//! Two services on one PostgreSQL database and one bucket.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;
use tally_api::testing::typed;

use crate::farm::{Farm, block_on, new_postgres_url};
use crate::process::{Process, eventually};

const DIRECTORIES: [&str; 2] = ["data", "other"];
const STANDING_BY: &str = "Tally is standing by at ";

pub(crate) struct Cluster {
    services: Vec<Process>,
    pub(crate) urls: [String; 2],
    leader: usize,
    enter: Box<dyn Fn(Option<usize>)>,
    hosts: [String; 2],
    pub(crate) farm: Farm,
}

/// Where a cluster's parts are.
pub(crate) struct Sites {
    pub(crate) database: String,
    pub(crate) s3: String,
    /// The IP addresses of the two services.
    pub(crate) hosts: [String; 2],
    /// Moves this thread to the network of a service, or else back to that of the client.
    pub(crate) enter: Box<dyn Fn(Option<usize>)>,
}

impl Cluster {
    pub(crate) fn start() -> Self {
        let (database, s3) = (new_postgres_url(), std::env::var("TALLY_TEST_S3").unwrap());
        Self::start_at(Sites {
            database,
            s3,
            hosts: ["127.0.0.1"; 2].map(String::from),
            enter: Box::new(drop),
        })
    }

    /// Commands and workers are given both addresses.
    pub(crate) fn start_at(Sites { database, s3, hosts, enter }: Sites) -> Self {
        let config = format!(
            "database.url = '{database}'
            failover.enabled = true
            [storage]
            url = 's3://tally'
            endpoint = '{s3}'
            access_key_id = 'tally'
            secret_key_file = 's3.key'"
        );
        let farm = Farm::without_service(&config, &[]);
        farm.write("s3.key", "only-for-tests\n");
        let mut cluster =
            Self { services: Vec::new(), urls: Default::default(), leader: 0, enter, hosts, farm };
        let (leader, farm) = (cluster.serve(0, "Tally is serving"), &cluster.farm);
        for token in ["admin.token", "worker.token"] {
            farm.write(&format!("other/{token}"), farm.read(&format!("data/{token}")));
        }
        let standby = cluster.serve(1, STANDING_BY);
        let farm = &mut cluster.farm;
        let urls = [farm.read("data/url"), standby.stdout().replace(STANDING_BY, "")];
        // So that it takes the same port after a restart, even if it has never led.
        farm.write("other/url", &urls[1]);
        let urls = urls.map(|url| url.trim().to_owned());
        farm.variables.push(("TALLY_URL", urls.join(",")));
        let token_file = farm.path("data/admin.token").display().to_string();
        farm.variables.push(("TALLY_TOKEN_FILE", token_file));
        Self { services: vec![leader, standby], urls, ..cluster }
    }

    /// Returns how long it took until a new job ran, by when the victim is standing by.
    pub(crate) fn strike_leader(&mut self, signal: Signal) -> Duration {
        let (victim, began) = (self.leader, Instant::now());
        self.services[victim].signal(signal);
        self.leader = 1 - victim;
        self.run_a_job();
        let took = began.elapsed();
        if signal == Signal::STOP {
            let turns = |service: &Process| service.stdout().matches(STANDING_BY).count();
            let before = turns(&self.services[victim]);
            self.services[victim].signal(Signal::CONT);
            eventually("it stands by", || turns(&self.services[victim]) > before);
        } else {
            eventually("it has ended", || self.services[victim].has_ended());
            self.services[victim] = self.serve(victim, STANDING_BY);
        }
        took
    }

    fn run_a_job(&self) {
        let (farm, before) = (&self.farm, self.farm.read("shared/probes").len());
        let probe = format!("echo >> {}", farm.shared("probes"));
        let run = typed(json!({"jobs": [{"name": "probe", "command": probe}]}));
        eventually("a run is taken", || block_on(farm.api().submit_run(&run)).is_ok());
        eventually("its job runs", || farm.read("shared/probes").len() > before);
    }

    fn serve(&self, index: usize, greeting: &str) -> Process {
        let listen = format!("{}:0", self.hosts[index]);
        let flags = [
            "serve",
            "--config",
            "tally.toml",
            "--listen",
            &listen,
            "--data-dir",
            DIRECTORIES[index],
        ];
        (self.enter)(Some(index));
        let mut service = self.farm.spawn(&flags);
        (self.enter)(None);
        service.expect(greeting);
        service
    }
}
