//! The settings of single sign-on.

use tally_protocol::api::Role;

use super::key::{key, settings};
use super::values::*;

settings! {
    #[derive(Clone)]
    pub struct SsoConfig {
        /// The issuer of an OpenID Connect provider, for [single sign-on](../guides/sso.md)
        pub issuer: Option<String> => key("sso.issuer", server_url),
        /// What the provider calls Tally
        pub client_id: String => key("sso.client_id", |value| Ok(value.text.into())),
        /// A file that holds the secret which goes with that
        pub client_secret: Option<String> => key("sso.client_secret_file", secret_in_file),
        /// What the login page calls the provider
        pub name: String => key("sso.name", |value| Ok(value.text.into())).default("single sign-on"),
        /// The scopes to ask for, besides `openid`
        pub scopes: Vec<String> => key("sso.scopes", |value| {
            Ok(value.items.iter().flat_map(|item| item.split_whitespace()).map(String::from).collect())
        })
        .list()
        .default("profile groups"),
        /// The claim that lists a user's groups
        pub groups_claim: String => key("sso.groups_claim", |value| Ok(value.text.into())).default("groups"),
    }
}

settings! {
    /// One of the `[[groups]]`: what the members of a group at the provider get.
    #[derive(Clone)]
    pub struct GroupConfig {
        pub name: String => key("name", |value| Ok(value.text.into())).required(),
        pub role: Role = Role::Viewer => key("role", |value| match value.text.parse() {
            Ok(Role::Worker) | Err(_) => Err("it must be viewer, member or superuser".into()),
            role => role,
        })
        .required(),
        pub projects: Vec<String> => key("projects", |value| Ok(value.items.into())).list(),
    }
}
