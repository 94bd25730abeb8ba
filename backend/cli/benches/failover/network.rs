//! Hosts in network namespaces, which reach nothing but each other, through `router.py`.

use std::fs::File;
use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use crate::process::Process;

const HOSTS: usize = 7;

#[derive(Clone, Copy)]
pub(crate) enum Host {
    Client,
    /// That of PgBouncer and the bucket.
    Storage,
    Service(usize),
    Worker(usize),
}

impl Host {
    fn number(self) -> usize {
        match self {
            Self::Client => 1,
            Self::Storage => 2,
            Self::Service(index) => 3 + index,
            Self::Worker(index) => 5 + index,
        }
    }

    pub(crate) fn address(self) -> String {
        format!("10.99.0.{}", self.number())
    }
}

pub(crate) struct Network {
    router: Process,
}

impl Network {
    pub(crate) fn start(delay_ms: f64, loss_percent: f64) -> Self {
        let mut command = Command::new("python3");
        command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/failover/router.py"));
        let mut router = Process::start(
            command.args([HOSTS as f64, delay_ms, loss_percent].map(|it| it.to_string())),
        );
        router.expect("ready");
        Self { router }
    }

    /// Moves this thread there, and with it the threads and processes that it starts from now on.
    pub(crate) fn enter(&self, host: Host) {
        let namespace =
            File::open(format!("/run/netns/tally-{}-{}", self.router.id(), host.number())).unwrap();
        move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network)).unwrap();
    }

    /// Enters the storage host from outside, and gives the URL there of a server on loopback outside.
    pub(crate) fn offer_on_storage_host(&self, url: &str) -> String {
        let (server, (sender, listener)) =
            (url.replace("http://", ""), mpsc::channel::<TcpListener>());
        thread::spawn(move || {
            for client in listener.recv().unwrap().incoming().flatten() {
                let server = TcpStream::connect(&server).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    to.set_nodelay(true).unwrap();
                    thread::spawn(move || {
                        (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both))
                    });
                }
            }
        });
        self.enter(Host::Storage);
        let address = format!("{}:9000", Host::Storage.address());
        sender.send(TcpListener::bind(&address).unwrap()).unwrap();
        format!("http://{address}")
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.router.close_input(b"");
        crate::process::eventually("the router has ended", || self.router.has_ended());
        print!("{}", self.router.stdout().replace("ready\n", ""));
    }
}
