//! The address of a PostgreSQL database, which may hold a password.

use std::fmt;
use std::str::FromStr;

use sqlx::postgres::PgConnectOptions;

/// A `postgres://` URL. It is shown as its database and host alone, and no error quotes it.
#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl {
    secret: String,
    description: String,
}

impl PostgresUrl {
    pub(crate) fn expose(&self) -> &str {
        &self.secret
    }
}

impl FromStr for PostgresUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let invalid = || {
            "this is not a PostgreSQL URL; write it like postgres://USER:PASSWORD@HOST/DATABASE, \
             with any of `@/?#` in the password percent-encoded, or leave it out for SQLite"
        };
        let Some(("postgres" | "postgresql", rest)) = text.trim().split_once("://") else {
            return Err(invalid().into());
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // Such a password has cut the authority short, and would be shown as the host or database.
        if tail.contains('@') {
            return Err(invalid().into());
        }
        // `postgres://user@/name?host=/run/postgresql` is libpq's way, but no URL without a host.
        let host = if authority.ends_with('@') { "localhost" } else { "" };
        let secret = format!("postgres://{authority}{host}{tail}");
        let options = PgConnectOptions::from_str(&secret).map_err(|_| invalid())?;
        let place = match options.get_socket() {
            Some(directory) => directory.display().to_string(),
            None => format!("{}:{}", options.get_host(), options.get_port()),
        };
        let name = options.get_database().unwrap_or(options.get_username());
        Ok(Self { description: format!("the PostgreSQL database {name:?} at {place}"), secret })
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
        ] {
            let url: PostgresUrl = text.parse().unwrap();
            assert_eq!(format!("{url:?}"), format!("the PostgreSQL database \"farm\" at {place}"));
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
        ] {
            assert!(!text.parse::<PostgresUrl>().unwrap_err().contains("hunter2"), "{text}");
        }
    }
}
