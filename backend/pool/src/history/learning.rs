//! What the estimator is told of attempts.

use tally_estimator::{Build, Ending, Transfer};
use tally_model::record::{AttemptEnd, AttemptRecord};
use tally_model::{JobKind, Outcome};

use super::History;
use super::keys::secs;
use crate::settings::Settings;

impl History {
    pub(crate) fn learn_from_assignment(&mut self, attempt: &AttemptRecord) {
        let context = &attempt.context;
        let at = secs(attempt.started_at);
        self.estimator.observe_assignment(
            at,
            context.waited_secs,
            context.missing_bytes,
            context.missing_paths,
        );
    }

    pub(crate) fn learn_from_end(
        &mut self,
        attempt: &AttemptRecord,
        end: &AttemptEnd,
        settings: &Settings,
    ) {
        if end.unstarted {
            return;
        }
        self.fairness.charge(attempt, end.at, settings.usage_half_life);
        let (estimator, worker, measured) = (&mut self.estimator, attempt.worker.0, &end.measured);
        let dated = |transfer: tally_model::worker::Transfer| Transfer {
            started_at: (secs(attempt.started_at) + transfer.offset_secs).min(secs(end.at)),
            secs: transfer.secs,
            bytes: transfer.bytes,
            paths: transfer.paths,
        };
        let (kind, history, succeeded) =
            (attempt.context.kind, &attempt.context.history, end.outcome == Outcome::Succeeded);
        match (kind, measured.prefetch.map(dated)) {
            (JobKind::Substitution, Some(download)) if succeeded => {
                let outputs = Transfer { paths: end.outputs, bytes: end.output_bytes, ..download };
                estimator.observe_substitution(worker, history, &outputs);
            }
            (JobKind::Build | JobKind::Evaluation, Some(prefetch)) => {
                estimator.observe_prefetch(worker, &prefetch)
            }
            _ => {}
        }
        measured.fetch_secs.inspect(|fetch| estimator.observe_fetch(secs(end.at), history, *fetch));
        if let Some(evaluation) =
            measured.build_secs.filter(|_| kind == JobKind::Evaluation && succeeded)
        {
            estimator.observe_evaluation(secs(end.at), history, evaluation);
        }
        measured.disk.inspect(|disk| estimator.observe_disk(worker, &dated(*disk)));
        measured.upload.inspect(|upload| estimator.observe_upload(worker, &dated(*upload)));
        if kind != JobKind::Build {
            return;
        }
        self.track_record.note(attempt, end);
        let build = Build {
            history,
            project: attempt.context.project.0,
            ending: match end.outcome {
                Outcome::Succeeded => Ending::Succeeded,
                Outcome::Failed => Ending::Failed,
                Outcome::OutOfMemory => Ending::OutOfMemory,
                Outcome::TimedOut
                | Outcome::Lost
                | Outcome::Stalled
                | Outcome::WorkerFault
                | Outcome::Cancelled
                | Outcome::Deferred => Ending::Lost,
            },
            secs: measured.build_secs,
            cpu_score: attempt.context.cpu_score,
            neighbours: end.neighbours,
            peak_bytes: measured.peak_bytes,
            output_bytes: end.output_bytes,
        };
        estimator.observe_build(secs(end.at), &build);
    }
}
