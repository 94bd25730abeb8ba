//! Taking a hook. All that one does is to have a task look at a ref sooner.

use reqwest::header::HeaderMap;
use tally_forge::{Hook, HookRefusal};
use tally_model::text::printable;
use tally_model::units::Size;
use tally_protocol::api::ErrorCode;

use super::{Forges, lock};
use crate::{Error, Result};

pub const MAX_HOOK_BYTES: usize = 4 << 20;
/// Polling finds the changes of any further refs.
const MAX_NAMED_REFS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HookOutcome {
    Accepted,
    WrongSignature,
    UnknownRepository,
    TooLarge,
    Malformed,
}

impl HookOutcome {
    pub(crate) const LABELS: [(Self, &str); 5] = [
        (Self::Accepted, "accepted"),
        (Self::WrongSignature, "wrong_signature"),
        (Self::UnknownRepository, "unknown_repository"),
        (Self::TooLarge, "too_large"),
        (Self::Malformed, "malformed"),
    ];
}

impl Forges {
    /// `POST /hooks/{forge}`. The body is absent if it has more than [`MAX_HOOK_BYTES`].
    pub fn take_hook(&self, forge: &str, headers: &HeaderMap, body: Option<&[u8]>) -> Result<()> {
        let host =
            self.hosts.get(forge).ok_or_else(|| Error::not_found("forge", printable(forge)))?;
        let outcome = match body.map(|body| host.forge.read_hook(headers, body)) {
            None => HookOutcome::TooLarge,
            Some(Err(HookRefusal::WrongSignature)) => HookOutcome::WrongSignature,
            Some(Err(HookRefusal::Malformed)) => HookOutcome::Malformed,
            Some(Ok(hook)) => self.pass_on(forge, hook),
        };
        let count = *lock(&host.hooks).entry(outcome).and_modify(|it| *it += 1).or_insert(1);
        let (code, message) = match outcome {
            HookOutcome::Accepted => return Ok(()),
            HookOutcome::WrongSignature => (
                ErrorCode::Forbidden,
                "the hook is not sent as JSON with the secret in this forge's `hook_secret_file`"
                    .into(),
            ),
            HookOutcome::UnknownRepository => {
                (ErrorCode::NotFound, "no task follows that repository".into())
            }
            HookOutcome::TooLarge => {
                let limit = Size(MAX_HOOK_BYTES as u64);
                (
                    ErrorCode::TooLarge,
                    format!("a hook may have at most {limit}; polling will find the change"),
                )
            }
            HookOutcome::Malformed => {
                (ErrorCode::Invalid, "the hook is not JSON of this kind of forge".into())
            }
        };
        // Anybody can send hooks, and must not be able to fill the log.
        if count.is_power_of_two() {
            tracing::warn!("refused a hook for the forge {forge} ({count} so far): {message}");
        }
        Err(Error::new(code, message))
    }

    fn pass_on(&self, forge: &str, Hook { repository, changed }: Hook) -> HookOutcome {
        let Some(repository) = repository else { return HookOutcome::Accepted };
        let mut tasks = self.current.tasks();
        tasks.retain(|it| {
            it.forge.as_deref() == Some(forge) && it.repository.eq_ignore_ascii_case(&repository)
        });
        for watch in tasks.iter().map(|task| self.watch(task)) {
            let mut named = lock(&watch.named);
            let has_room = named.len() < MAX_NAMED_REFS;
            named.extend(changed.clone().filter(|_| has_room));
            watch.hooked.notify_one();
        }
        if tasks.is_empty() { HookOutcome::UnknownRepository } else { HookOutcome::Accepted }
    }
}
