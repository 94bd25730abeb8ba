//! A real Gitea on a loopback port, and Git to push to it. Everything here panics where it fails.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

/// The administrator, who owns the organisation `team`.
pub const OWNER: &str = "ann";
/// The password of every user.
pub const PASSWORD: &str = "a-long-enough-password";
const NOBODY: u32 = 65534;

/// It is killed when it is dropped.
pub struct Gitea {
    pub url: String,
    /// A token of [`OWNER`].
    pub token: String,
    http: reqwest::Client,
    server: Child,
    directory: TempDir,
}

/// A repository on this disk, from which commits are pushed.
pub struct WorkTree {
    pub path: PathBuf,
    remote: String,
}

impl Gitea {
    /// Starts the program that `TALLY_TEST_GITEA` names.
    pub async fn start() -> Self {
        let program = std::env::var("TALLY_TEST_GITEA")
            .expect("this needs Gitea: run it through ./check, or set TALLY_TEST_GITEA");
        // It refuses to run as root, and another user may not reach TMPDIR or the program.
        let directory = TempDir::with_prefix_in("tally-gitea.", "/tmp").unwrap();
        let (home, is_root) = (directory.path(), rustix::process::geteuid().is_root());
        fs::copy(program, home.join("gitea")).unwrap();
        fs::set_permissions(home, fs::Permissions::from_mode(0o755)).unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        fs::write(home.join("app.ini"), settings(port)).unwrap();
        if is_root {
            [home, &home.join("app.ini")]
                .iter()
                .for_each(|it| chown(it, Some(NOBODY), Some(NOBODY)).unwrap());
        }
        let command = |line: &str| {
            // A program that this process has just written may be busy, and a shell waits for none
            // of this process's other children to let go of it.
            let mut command = Command::new("sh");
            let script =
                r#"until ./gitea --version >/dev/null 2>&1; do sleep 0.1; done; exec ./gitea "$@""#;
            command.args(["-c", script, "gitea"]).current_dir(home).env_clear();
            command
                .env("PATH", "/usr/local/bin:/usr/bin:/bin")
                .env("HOME", home)
                .env("GITEA_WORK_DIR", home);
            command.arg("--config").arg(home.join("app.ini")).args(line.split(' '));
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        output(&mut command("migrate"));
        output(&mut command(&format!(
            "admin user create --admin --username {OWNER} --password {PASSWORD} --email {OWNER}@example.org"
        )));
        let log = fs::File::create(home.join("output")).unwrap();
        let server = command("web").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let http = tally_client::http_builder(&url.parse().unwrap()).build().unwrap();
        let mut gitea = Self { url, token: String::new(), http, server, directory };
        gitea.wait_until_up().await;
        let scopes = json!({"name": "tally", "scopes": ["write:repository"]});
        let token = gitea.call(OWNER, &format!("POST /users/{OWNER}/tokens"), scopes).await;
        gitea.token = token["sha1"].as_str().unwrap().into();
        gitea.call(OWNER, "POST /orgs", json!({"username": "team"})).await;
        gitea
    }

    async fn wait_until_up(&self) {
        for _ in 0..1200 {
            if self.http.get(format!("{}/api/v1/version", self.url)).send().await.is_ok() {
                return;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!(
            "Gitea did not start: {:?}",
            fs::read_to_string(self.directory.path().join("output"))
        );
    }

    /// Calls the API as a user. `line` is like `POST /orgs`.
    pub async fn call(&self, user: &str, line: &str, body: Value) -> Value {
        let (method, path) = line.split_once(' ').unwrap();
        let request = self
            .http
            .request(method.parse::<Method>().unwrap(), format!("{}/api/v1{path}", self.url));
        let response = request.basic_auth(user, Some(PASSWORD)).json(&body).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success(), "{line}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub async fn add_user(&self, name: &str) {
        let email = format!("{name}@example.org");
        let user = json!({"username": name, "email": email, "password": PASSWORD, "must_change_password": false});
        self.call(OWNER, "POST /admin/users", user).await;
    }

    /// Makes the empty repository `team/NAME`.
    pub async fn add_repository(&self, name: &str, is_private: bool) -> WorkTree {
        self.call(OWNER, "POST /orgs/team/repos", json!({"name": name, "private": is_private}))
            .await;
        let path = self.directory.path().join("work").join(name);
        fs::create_dir_all(&path).unwrap();
        let tree = WorkTree { path, remote: self.remote(OWNER, &format!("team/{name}")) };
        tree.git(&["init", "--initial-branch=main"]);
        tree
    }

    /// Has a repository's pushes and pull requests sent to a URL.
    pub async fn add_hook(&self, repository: &str, url: &str, secret: &str) {
        let config = json!({"url": url, "content_type": "json", "secret": secret});
        let events = ["push", "delete", "pull_request"];
        let hook = json!({"type": "gitea", "active": true, "events": events, "config": config});
        self.call(OWNER, &format!("POST /repos/{repository}/hooks"), hook).await;
    }

    /// The URL at which a user pushes to a repository.
    pub fn remote(&self, user: &str, repository: &str) -> String {
        crate::git_url(&self.url.replace("://", &format!("://{user}:{PASSWORD}@")), repository)
    }

    /// All the statuses that a commit has had, the oldest first.
    pub async fn statuses(&self, repository: &str, commit: &str) -> Vec<Value> {
        let line = format!("GET /repos/{repository}/statuses/{commit}?limit=50");
        let mut statuses =
            self.call(OWNER, &line, Value::Null).await.as_array().cloned().unwrap_or_default();
        statuses.sort_by_key(|status| status["id"].as_i64());
        statuses
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

impl WorkTree {
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("no_proxy", "127.0.0.1")
            .current_dir(&self.path);
        output(git.args(["-c", "user.name=t", "-c", "user.email=t@example.org"]).args(arguments))
    }

    /// Commits a file, and returns the commit.
    pub fn commit(&self, name: impl AsRef<Path>, text: &str) -> String {
        fs::write(self.path.join(name), text).unwrap();
        self.git(&["add", "."]);
        self.git(&["commit", "--allow-empty", "--message=change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Pushes by force. `what` is like `HEAD:refs/heads/main`.
    pub fn push(&self, what: &str) {
        self.git(&["push", "--force", &self.remote, what]);
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [text, errors] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    assert!(output.status.success(), "{command:?}: {text}{errors}");
    text.trim().into()
}

fn settings(port: u16) -> String {
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         OFFLINE_MODE = true\nDISABLE_SSH = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 60000\n\
         [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2$1000$16\n\
         [webhook]\nALLOWED_HOST_LIST = loopback\n\
         [oauth2]\nJWT_SIGNING_ALGORITHM = ES256\n\
         [queue]\nTYPE = channel\n\
         [actions]\nENABLED = false\n\
         [cron.update_checker]\nENABLED = false\n\
         [log]\nLEVEL = Warn\n"
    )
}
