//! Telling webhooks and programs the results of runs.
//!
//! A notification is committed with the end of its run, and deleted only after it has been
//! delivered or given up. Each channel has a loop of its own, so one that hangs does not hold up
//! the others.

mod deliver;
mod report;

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::try_join_all;
use tally_model::units::Span;
use tally_model::{RunState, Timestamp};
use tally_store::{Channel, Notification, Scope, Store};
use tokio::time::Instant;

use crate::scheduler::{Scheduler, Topic};
use crate::settings::CurrentSettings;
use crate::{Config, Recipients, Result, Shared, TaskConfig};
use deliver::Recipient;

pub use deliver::Webhook;

const BATCH_SIZE: u32 = 16;
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_factor(3.0)
    .with_min_delay(Duration::from_secs(1))
    .with_max_delay(LONGEST_BACKOFF)
    .without_max_times();
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);

/// The channels on which somebody may want to hear of a run.
pub(crate) fn channels(of_farm: &Recipients, tasks: &[TaskConfig]) -> Vec<Channel> {
    let is_used = |channel: &Channel| match is_for_tasks(*channel) {
        true => tasks.iter().any(|task| recipient(&task.notify, *channel).is_some()),
        false => recipient(of_farm, *channel).is_some(),
    };
    Channel::ALL.into_iter().filter(is_used).collect()
}

fn is_for_tasks(channel: Channel) -> bool {
    matches!(channel, Channel::TaskWebhook | Channel::TaskProgram)
}

fn recipient(recipients: &Recipients, channel: Channel) -> Option<Recipient<'_>> {
    match channel {
        Channel::Webhook | Channel::TaskWebhook => {
            let secret = recipients.webhook_secret.as_deref();
            recipients.webhook.as_ref().map(|webhook| Recipient::Webhook(webhook, secret))
        }
        Channel::Program | Channel::TaskProgram => {
            (!recipients.program.is_empty()).then_some(Recipient::Program(&recipients.program))
        }
    }
}

pub(crate) struct Notifier {
    store: Store,
    scheduler: Scheduler,
    current: Arc<CurrentSettings>,
    config: Arc<Config>,
}

impl Notifier {
    pub(crate) fn new(Shared { store, scheduler, current, config, .. }: &Shared) -> Self {
        Self {
            store: store.clone(),
            scheduler: scheduler.clone(),
            current: current.clone(),
            config: config.clone(),
        }
    }

    /// Delivers a channel's notifications for ever.
    pub(crate) async fn run(self, channel: Channel) {
        loop {
            let mut news = self.scheduler.events().subscribe(Topic::Notifications);
            match self.deliver_due(channel).await.unwrap_or(PAUSE_AFTER_ERROR) {
                Duration::ZERO => {}
                pause => _ = news.wait_until(Instant::now() + pause).await,
            }
            // While the service stops, nothing above waits, and only a loop that yields can be
            // dropped.
            tokio::task::yield_now().await;
        }
    }

    /// Returns how long it is until more are due.
    async fn deliver_due(&self, channel: Channel) -> Result<Duration> {
        // While the scheduler is away, the same notifications would go out again and again.
        self.scheduler.health()?;
        let (notifications, now) =
            (self.store.notifications(channel, BATCH_SIZE).await?, Timestamp::now());
        let pause = notifications.first().map_or(LONGEST_BACKOFF, |first| first.due_at.since(now));
        let due = notifications.into_iter().filter(|notification| notification.due_at <= now);
        try_join_all(due.map(|notification| self.settle(channel, notification))).await?;
        Ok(pause.min(LONGEST_BACKOFF))
    }

    async fn settle(&self, channel: Channel, notification: Notification) -> Result<()> {
        let failures = notification.failures + 1;
        let again = self.deliver(channel, notification).await?.err().and_then(|cause| {
            let (run, channel) = (notification.run, channel.as_str());
            if failures >= self.config.notify_attempts {
                tracing::error!("gave up telling the {channel} the result of run {run}: {cause}");
                return None;
            }
            let backoff = Span(BACKOFF.build().nth(notification.failures as usize).unwrap_or(LONGEST_BACKOFF));
            tracing::warn!(
                "cannot tell the {channel} the result of run {run}: {cause}; trying again in {backoff}"
            );
            Some(Notification { failures, due_at: Timestamp::now() + backoff.0, ..notification })
        });
        self.scheduler
            .change_with_rows(move |_, rows, _| match again {
                Some(again) => rows.postponed_notifications.push(again),
                None => rows.finished_notifications.push(notification.id),
            })
            .await
    }

    /// The inner error is the recipient's. A notification that is for nobody counts as delivered.
    async fn deliver(
        &self,
        channel: Channel,
        notification: Notification,
    ) -> Result<Result<(), String>> {
        let (run, recipients) = if is_for_tasks(channel) {
            let run = self.store.triggered_run(notification.run).await?;
            let name = run.as_ref().and_then(|run| Some((&run.project, run.task.as_ref()?)));
            let task = name.and_then(|(project, name)| self.current.task(project, name));
            (run, task.map(|task| task.notify))
        } else {
            (self.store.run(&Scope::All, notification.run).await?, Some(self.config.notify.clone()))
        };
        // A run that has been retried since gets another notification when it ends again.
        let ended = run.filter(|run| run.state != RunState::Running);
        let recipient = recipients.as_ref().and_then(|recipients| recipient(recipients, channel));
        let Some((run, recipient)) = ended.zip(recipient) else { return Ok(Ok(())) };
        let report = report::json(&self.store, &self.config, run).await?;
        Ok(recipient.send(report, self.config.notify_timeout).await)
    }
}
