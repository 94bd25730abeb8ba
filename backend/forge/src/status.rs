//! Setting the status of a commit.

use std::sync::Mutex;
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tally_model::nix::GitRef;
use tally_model::text::printable;
use tokio::time::{Instant, sleep_until};

use crate::api::lock;
use crate::app::Use;
use crate::{Error, Forge, Kind, Result};

/// GitHub's limits, which are the tightest.
const MAX_DESCRIPTION_CHARACTERS: usize = 140;
const MAX_NAME_CHARACTERS: usize = 255;
/// GitHub asks for a second between writes, where there are many.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
const WRITES_AT_ONCE: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing has started, and nothing will until somebody acts.
    Waiting,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// A later status of the same name replaces it.
    pub name: String,
    pub state: State,
    pub description: String,
    pub link: Option<String>,
}

/// When the writes so far would have ended, had they been evenly spaced.
#[derive(Default)]
pub(crate) struct Pace(Mutex<Option<Instant>>);

impl Forge {
    /// `fork` is the pull request that the commit is from, if it is on no branch of the repository.
    pub async fn set_status(
        &self,
        repository: &str,
        commit: &str,
        fork: Option<&GitRef>,
        status: &Status,
    ) -> Result<()> {
        let token = self.token(repository, Use::Calling).await?;
        let mut body = json!({
            "state": self.word(status.state),
            "context": fitted(&status.name, MAX_NAME_CHARACTERS),
            "description": fitted(&status.description, MAX_DESCRIPTION_CHARACTERS),
        });
        if let Some(link) = &status.link {
            body["target_url"] = link.as_str().into();
        }
        match (self.kind, fork) {
            (Kind::GitHub, _) => sleep_until(self.pace.next_turn()).await,
            // It would look for a branch that has the commit.
            (Kind::GitLab, Some(pull)) => body["ref"] = self.kind.git_name(pull).into(),
            _ => {}
        }
        let path = self.path(repository, &format!("/statuses/{commit}"));
        match self.api.post::<IgnoredAny>(&token, &path, &body).await {
            // This is how GitLab says that the commit has that state already.
            Err(Error::Refused(why)) if why.contains("Cannot transition status") => Ok(()),
            answer => answer.map(drop),
        }
    }

    fn word(&self, state: State) -> &'static str {
        let (usual, on_gitlab) = match state {
            State::Waiting => ("pending", "pending"),
            State::Running => ("pending", "running"),
            State::Succeeded => ("success", "success"),
            State::Failed => ("failure", "failed"),
            State::Cancelled => ("error", "canceled"),
        };
        if self.kind == Kind::GitLab { on_gitlab } else { usual }
    }
}

impl Pace {
    fn next_turn(&self) -> Instant {
        let (mut end, now) = (lock(&self.0), Instant::now());
        let later = end.unwrap_or(now).max(now) + BETWEEN_WRITES;
        end.insert(later).checked_sub(BETWEEN_WRITES * WRITES_AT_ONCE).unwrap_or(now)
    }
}

/// One line of at most so many characters. GitHub refuses those that take four bytes.
fn fitted(text: &str, most: usize) -> String {
    let text = printable(text).replace(|letter: char| letter.len_utf8() == 4, "?");
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text,
    }
}
