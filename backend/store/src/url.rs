//! The address of a PostgreSQL database, which may hold a password.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

/// The parameters that the driver knows.
const KNOWN: &str = "application_name dbname hostaddr options password ssl-ca ssl-cert ssl-key \
    ssl-mode ssl-root-cert sslcert sslkey sslmode sslrootcert statement-cache-capacity user";
/// Those of libpq that Tally decides for itself. It always wants the server that can write.
const DECIDED: &str = "channel_binding connect_timeout fallback_application_name gssencmode \
    keepalives keepalives_count keepalives_idle keepalives_interval load_balance_hosts \
    sslnegotiation sslsni target_session_attrs tcp_user_timeout";
const INVALID: &str = "this is not a PostgreSQL URL; write it like \
    postgres://USER:PASSWORD@HOST/DATABASE, with any of `@/?#` in the password percent-encoded, or \
    leave it out for SQLite";

/// A `postgres://` URL as libpq takes it. It is shown as its database and hosts alone, and no error
/// quotes it.
#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl {
    /// A URL for each host, as the driver takes it.
    secrets: Arc<[String]>,
    description: String,
}

impl PostgresUrl {
    pub(crate) fn expose(&self) -> &[String] {
        &self.secrets
    }

    /// Adds to the reason for a failed connection which part of the URL it may come from.
    pub(crate) fn explain(&self, cause: String) -> String {
        let names_file = ["cert=", "key=", "-ca="].iter().any(|it| self.secrets[0].contains(it));
        if cause.contains("UnknownIssuer") {
            format!("{cause}; name the authority of its certificate with `sslrootcert=FILE`")
        } else if names_file
            && (cause.contains("No such file") || cause.contains("Permission denied"))
        {
            format!("{cause}; check the files of `sslrootcert`, `sslcert` and `sslkey`")
        } else {
            cause
        }
    }
}

impl FromStr for PostgresUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(("postgres" | "postgresql", rest)) = text.trim().split_once("://") else {
            return Err(INVALID.into());
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // Such a password has cut the authority short, and would be shown as the host or database.
        if tail.contains('@') {
            return Err(INVALID.into());
        }
        let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let parameters = Parameters(query.split('&').filter_map(|it| it.split_once('=')).collect());
        let (shared, hosts) = (parameters.for_the_driver()?, Vec::from_iter(hosts.split(',')));
        let [named, ports] = ["host", "port"].map(|name| parameters.list(name));
        let count = if named.is_empty() { hosts.len() } else { named.len() };
        if ports.len() > 1 && ports.len() != count {
            return Err("give one port, or one for each host".into());
        }
        let (mut secrets, mut places, mut name) = (Vec::new(), Vec::new(), String::new());
        for index in 0..count {
            // `postgres://user@/name?host=/run/postgresql` is libpq's way, but no URL without a host.
            let host = hosts.get(index).unwrap_or(&hosts[0]);
            let host = if host.is_empty() && !login.is_empty() { "localhost" } else { host };
            let own = [("host", named.get(index)), ("port", ports.get(index).or(ports.first()))];
            let own =
                own.into_iter().filter_map(|(name, value)| Some(format!("&{name}={}", value?)));
            let secret =
                format!("postgres://{login}{host}{path}?{shared}{}", String::from_iter(own));
            let options = PgConnectOptions::from_str(&secret).map_err(|_| INVALID)?;
            places.push(match options.get_socket() {
                Some(directory) => directory.display().to_string(),
                None => format!("{}:{}", options.get_host(), options.get_port()),
            });
            name = options.get_database().unwrap_or(options.get_username()).into();
            secrets.push(secret);
        }
        let description = format!("the PostgreSQL database {name:?} at {}", places.join(" or "));
        Ok(Self { secrets: secrets.into(), description })
    }
}

/// The names and values of a query, still percent-encoded.
struct Parameters<'a>(Vec<(&'a str, &'a str)>);

impl Parameters<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(other, _)| *other == name).map(|(_, value)| *value)
    }

    fn list(&self, name: &str) -> Vec<String> {
        let values = self.get(name).map(|it| it.replace("%2C", ",").replace("%2c", ","));
        values.iter().flat_map(|values| values.split(',')).map(String::from).collect()
    }

    /// The query that asks as much of the driver as this one does of libpq, but for the hosts.
    fn for_the_driver(&self) -> Result<String, String> {
        let (root, mode) = (self.get("sslrootcert"), self.get("sslmode"));
        let mode = match (root, mode) {
            (_, Some(mode)) if mode.parse::<PgSslMode>().is_err() => {
                return Err(
                    "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full"
                        .into(),
                );
            }
            (Some("system"), None | Some("verify-full")) => Some("verify-full"),
            (Some("system"), _) => {
                return Err("`sslrootcert=system` needs `sslmode=verify-full`".into());
            }
            // The driver binds no channel, so it takes the certificate to keep a middleman out.
            _ if self.get("channel_binding") == Some("require") => Some("verify-full"),
            (Some(_), Some("require")) => Some("verify-ca"),
            _ => mode,
        };
        let mut query = Vec::new();
        for &(name, value) in &self.0 {
            let is_in = |names: &str| names.split(' ').any(|it| it == name);
            if matches!((name, value), ("host" | "port" | "sslmode", _) | ("sslrootcert", "system"))
            {
                continue;
            } else if is_in(KNOWN)
                || percent_decode_str(name).decode_utf8_lossy().starts_with("options[")
            {
                query.push(format!("{name}={value}"));
            } else if !is_in(DECIDED) {
                tracing::warn!("the database's URL has the parameter {name:?}, which is ignored");
            }
        }
        query.extend(mode.map(|mode| format!("sslmode={mode}")));
        Ok(query.join("&"))
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.description)
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_shown_as_its_database_and_host() {
        for (text, place) in [
            ("postgres://ann:hunter2@db.example:6543/farm", "db.example:6543"),
            ("postgresql://db.example:6543/farm?password=hunter2\n", "db.example:6543"),
            ("postgres://ann@/farm?host=/run/postgresql", "/run/postgresql"),
            (
                "postgres://ann:a,b@a:1,[::1]:2/farm?target_session_attrs=read-write",
                "a:1 or [::1]:2",
            ),
            ("postgres:///farm?host=a,b&port=1", "a:1 or b:1"),
            ("postgres://ann@/farm?host=a%2Cb&port=1,2", "a:1 or b:2"),
        ] {
            let url: PostgresUrl = text.parse().unwrap();
            assert_eq!(format!("{url:?}"), format!("the PostgreSQL database \"farm\" at {place}"));
        }
    }

    #[test]
    fn the_server_is_checked_at_least_as_libpq_would() {
        for (query, for_the_driver) in [
            ("sslrootcert=system", "sslmode=verify-full"),
            ("sslmode=require&channel_binding=require&connect_timeout=5", "sslmode=verify-full"),
            ("sslrootcert=ca.pem&sslmode=require", "sslrootcert=ca.pem&sslmode=verify-ca"),
            ("sslmode=require&sslpassword=hunter2", "sslmode=require"),
        ] {
            let url: PostgresUrl = format!("postgres://db/farm?{query}").parse().unwrap();
            assert_eq!(url.expose(), [format!("postgres://db/farm?{for_the_driver}")]);
        }
    }

    #[test]
    fn a_malformed_one_is_refused_without_being_quoted() {
        for text in [
            "mysql://ann:hunter2@host/farm",
            "host=db password=hunter2",
            "postgres://ann:hunter2/farm",
            "postgres://ann:12/hunter2@host/farm",
            "postgres://ann:12?hunter2@host/farm",
            "postgres://host/farm?sslmode=hunter2",
            "postgres://ann:hunter2@host/farm?sslrootcert=system&sslmode=require",
            "postgres://ann:hunter2@a,b,c/farm?port=1,2",
        ] {
            assert!(!text.parse::<PostgresUrl>().unwrap_err().contains("hunter2"), "{text}");
        }
    }
}
