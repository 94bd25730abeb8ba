//! Telling webhooks and programs the results of runs.
//!
//! A notice is committed with the end of its run, and deleted only after it has been delivered or
//! given up. Each channel has a loop of its own, so one that hangs does not hold up the others.

mod deliver;
mod report;

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::try_join_all;
use tally_model::units::Span;
use tally_model::{RunState, Timestamp};
use tally_store::{Channel, Notice, Scope};
use tokio::time::Instant;

use crate::signals::Topic;
use crate::{Config, Recipients, Result, Service};
use deliver::Recipient;
pub use deliver::Webhook;

const NOTICES_AT_ONCE: u32 = 16;
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_factor(3.0)
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(LONGEST_BACKOFF)
    .without_max_times();
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);

/// The channels on which somebody may want to hear of a run.
pub(crate) fn channels(config: &Config) -> Vec<Channel> {
    let is_used = |channel: &Channel| match is_for_tasks(*channel) {
        true => config.tasks.iter().any(|task| recipient(&task.notify, *channel).is_some()),
        false => recipient(&config.notify, *channel).is_some(),
    };
    Channel::ALL.into_iter().filter(is_used).collect()
}

fn is_for_tasks(channel: Channel) -> bool {
    matches!(channel, Channel::TaskWebhook | Channel::TaskProgram)
}

fn recipient(recipients: &Recipients, channel: Channel) -> Option<Recipient<'_>> {
    match channel {
        Channel::Webhook | Channel::TaskWebhook => {
            recipients.webhook.as_ref().map(Recipient::Webhook)
        }
        Channel::Program | Channel::TaskProgram => {
            (!recipients.program.is_empty()).then_some(Recipient::Program(&recipients.program))
        }
    }
}

impl Service {
    /// Delivers a channel's notices for ever.
    pub(crate) async fn notify(self, channel: Channel) {
        loop {
            let mut news = self.signals.subscribe(Topic::Notices);
            match self.deliver_due(channel).await.unwrap_or(PAUSE_AFTER_ERROR) {
                Duration::ZERO => {}
                pause => _ = news.arrives_by(Instant::now() + pause).await,
            }
            // While the service stops, nothing above waits, and only a loop that yields can be dropped.
            tokio::task::yield_now().await;
        }
    }

    /// Returns how long it is until more are due.
    async fn deliver_due(&self, channel: Channel) -> Result<Duration> {
        // While the scheduler is away, the same notices would go out again and again.
        self.health()?;
        let (notices, now) =
            (self.store.notices(channel, NOTICES_AT_ONCE).await?, Timestamp::now());
        let pause = notices.first().map_or(LONGEST_BACKOFF, |first| first.due_at.since(now));
        let due = notices.into_iter().filter(|notice| notice.due_at <= now);
        try_join_all(due.map(|notice| self.settle_notice(channel, notice))).await?;
        Ok(pause.min(LONGEST_BACKOFF))
    }

    async fn settle_notice(&self, channel: Channel, notice: Notice) -> Result<()> {
        let failures = notice.failures + 1;
        let again = self.deliver(channel, notice).await?.err().and_then(|cause| {
            let (run, channel) = (notice.run, channel.as_str());
            if failures >= self.config.notify_attempts {
                tracing::error!("gave up telling the {channel} the result of run {run}: {cause}");
                return None;
            }
            let backoff = Span(BACKOFF.build().nth(notice.failures as usize).unwrap_or(LONGEST_BACKOFF));
            tracing::warn!(
                "cannot tell the {channel} the result of run {run}: {cause}; trying again in {backoff}"
            );
            Some(Notice { failures, due_at: Timestamp::now() + backoff.0, ..notice })
        });
        self.scheduler
            .change_with_extras(move |_, extras, _| match again {
                Some(again) => extras.postponed_notices.push(again),
                None => extras.finished_notices.push(notice.id),
            })
            .await
    }

    /// The inner error is the recipient's. A notice that is for nobody counts as delivered.
    async fn deliver(&self, channel: Channel, notice: Notice) -> Result<Result<(), String>> {
        let (run, recipients) = if is_for_tasks(channel) {
            let run = self.store.triggered_run(notice.run).await?;
            let name = run.as_ref().and_then(|run| Some((&run.project, run.task.as_ref()?)));
            let mut tasks = self.config.tasks.iter();
            let task = name.and_then(|(project, name)| tasks.find(|task| task.is(project, name)));
            (run, task.map(|task| &task.notify))
        } else {
            (self.store.run(&Scope::All, notice.run).await?, Some(&self.config.notify))
        };
        // A run that has been retried since gets another notice when it ends again.
        let ended = run.filter(|run| run.state != RunState::Running);
        let recipient = recipients.and_then(|recipients| recipient(recipients, channel));
        let Some((run, recipient)) = ended.zip(recipient) else { return Ok(Ok(())) };
        let report = report::json(&self.store, run).await?;
        Ok(recipient.tell(report, self.config.notify_timeout).await)
    }
}
