//! PgBouncer, set up as the manual says, in front of the tests' PostgreSQL.

use std::process::Command;

use crate::farm::{Farm, new_postgres_url};
use crate::process::Process;

/// Gives the URL of a new database behind it.
pub(crate) fn start(home: &Farm, (host, port): (&str, u16), mode: &str) -> (Process, String) {
    let direct = new_postgres_url();
    let (name, socket) = direct.splitn(4, '/').last().unwrap().split_once("?host=").unwrap();
    home.write(
        "pgbouncer.ini",
        format!(
            "[databases]\nfarm = host={socket} dbname={name} user=postgres\n[pgbouncer]\n\
             listen_addr = {host}\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
             pool_mode = {mode}\nignore_startup_parameters = extra_float_digits\n\
             log_connections = 0\nlog_disconnections = 0\n"
        ),
    );
    let mut command = Command::new("pgbouncer");
    command.args(rustix::process::geteuid().is_root().then_some("--user=nobody"));
    let mut process = Process::start(command.arg(home.path("pgbouncer.ini")));
    process.expect("process up");
    (process, format!("postgres://postgres@{host}:{port}/farm"))
}
