//! Whether the owner of a borrowed machine is using it.

mod command;
mod load;

use std::future;
use std::sync::Arc;

use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Owner;
use crate::attempt::Load;
use crate::executor::Executors;
use load::OutsideLoad;

/// Watches the signs that the owner is using the machine. Without an owner, it never reports a
/// change.
pub(crate) struct OwnerWatch {
    name: String,
    load: Option<OutsideLoad>,
    command_says_busy: watch::Receiver<bool>,
    /// Ends the command when it is dropped.
    _asking: JoinSet<()>,
}

impl OwnerWatch {
    pub(crate) fn start(owner: Option<&Owner>, executors: &Arc<Executors>) -> Self {
        let command = owner.and_then(|owner| owner.busy_command.clone());
        // Until the command has answered, the machine counts as in use.
        let (answers, command_says_busy) = watch::channel(command.is_some());
        let mut asking = JoinSet::new();
        if let Some(command) = command {
            asking.spawn(command::keep_asking(command, executors.clone(), answers));
        }
        Self {
            name: owner.map(|owner| owner.name.clone()).unwrap_or_default(),
            load: owner.and_then(|owner| owner.busy_cores).map(OutsideLoad::new),
            command_says_busy,
            _asking: asking,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        *self.command_says_busy.borrow() || self.load.as_ref().is_some_and(OutsideLoad::is_busy)
    }

    /// Takes the last load of an attempt that `loads` will not give again.
    pub(crate) fn retire(&mut self, load: Load) {
        if let Some(outside) = &mut self.load {
            outside.retire(load);
        }
    }

    /// Waits until either sign has changed. `loads` gives those of the running attempts.
    pub(crate) async fn changed(&mut self, loads: impl Fn() -> Vec<Load>) {
        let load_changed = async {
            match &mut self.load {
                Some(outside) => outside.changed(loads).await,
                None => future::pending().await,
            }
        };
        tokio::select! {
            () = load_changed => {}
            Ok(()) = self.command_says_busy.changed() => {}
        }
        let verb = if self.is_busy() { "is" } else { "is not" };
        tracing::info!("{} {verb} using this machine", self.name);
    }
}
