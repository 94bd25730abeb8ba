//! A network link on loopback, which can be slow and counts what it carries.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

const MAX_CONNECTIONS: usize = 10_000;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) round_trip: Duration,
    /// In each direction, for all connections together.
    pub(crate) bytes_per_sec: Option<f64>,
    /// Meanwhile it delivers nothing.
    pub(crate) is_stopped: bool,
    /// Meanwhile it ends each connection that sends anything.
    pub(crate) is_cut: bool,
    /// A connection that sends this is cut.
    pub(crate) forbidden: Option<&'static str>,
    /// The first line of each request.
    pub(crate) requests: Vec<String>,
    pub(crate) bytes_from_server: usize,
    busy_until: [Option<Instant>; 2],
}

pub(crate) struct Link {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

impl Link {
    pub(crate) fn to(url: &str) -> Self {
        let server = url.trim().trim_start_matches("http://").to_owned();
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::default());
        let link = Self { url: format!("http://{}", listener.local_addr().unwrap()), state };
        let state = Arc::clone(&link.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten().take(MAX_CONNECTIONS) {
                let Ok(server) = TcpStream::connect(&server) else { continue };
                carry(&client, &server, true, Arc::clone(&state));
                carry(&server, &client, false, Arc::clone(&state));
            }
        });
        link
    }

    pub(crate) fn with<T>(&self, act: impl FnOnce(&mut State) -> T) -> T {
        act(&mut self.state.lock().unwrap())
    }
}

impl State {
    /// When a piece that is sent now arrives, unless the connection is to end.
    fn send(&mut self, piece: &[u8], is_request: bool) -> Option<Instant> {
        let start = String::from_utf8_lossy(&piece[..piece.len().min(1024)]);
        if self.is_cut {
            return None;
        } else if !is_request {
            self.bytes_from_server += piece.len();
        } else if self.forbidden.is_some_and(|text| start.contains(text)) {
            return None;
        } else if let Some((line, _)) = start.split_once(" HTTP/1.1\r\n") {
            self.requests.push(line.into());
        }
        let secs = self.bytes_per_sec.map_or(0.0, |rate| piece.len() as f64 / rate);
        let (busy_until, now) = (&mut self.busy_until[usize::from(is_request)], Instant::now());
        // A sender that wakes a little late has not left the link idle.
        let free_at = busy_until.unwrap_or(now).max(now - Duration::from_millis(2));
        Some(now.max(*busy_until.insert(free_at + Duration::from_secs_f64(secs))))
    }
}

fn carry(from: &TcpStream, to: &TcpStream, is_request: bool, state: Arc<Mutex<State>>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    let (sender, on_their_way) = mpsc::channel();
    let receiving = Arc::clone(&state);
    let sleep_until = |time: Instant| thread::sleep(time.saturating_duration_since(Instant::now()));
    thread::spawn(move || {
        let mut piece = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut piece) {
            let mut state = state.lock().unwrap();
            let Some(sent_at) = state.send(&piece[..length], is_request) else { break };
            _ = sender.send((sent_at + state.round_trip / 2, piece[..length].to_vec()));
            drop(state);
            sleep_until(sent_at);
        }
    });
    thread::spawn(move || {
        for (arrives_at, piece) in on_their_way {
            sleep_until(arrives_at);
            while receiving.lock().unwrap().is_stopped {
                thread::sleep(Duration::from_millis(10));
            }
            if to.write_all(&piece).is_err() {
                break;
            }
        }
        _ = to.shutdown(Shutdown::Write);
    });
}
