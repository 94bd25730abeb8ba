//! The service's questions about inputs, and the answers that it may not have yet.

use std::collections::VecDeque;
use std::sync::Arc;

use tally_model::JobId;
use tally_protocol::poll::{Answer, MAX_QUESTIONS, Question};

use crate::blobs::Blobs;

#[derive(Default)]
pub(super) struct Questions {
    /// The questions, with the one that was asked last at the back.
    remembered: VecDeque<Remembered>,
    cache_generation: u64,
}

struct Remembered {
    question: Arc<Question>,
    /// Absent until the Nix store has been looked into.
    answer: Option<Answer>,
    delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    Unsent,
    /// The answer goes in this call and every later one, since any of them may fail or be
    /// overtaken.
    SentSince(u64),
    Delivered,
}

impl Remembered {
    /// Records an answer, and says whether it has changed.
    fn settle(&mut self, answer: Answer) -> bool {
        let is_news = self.answer.replace(answer) != Some(answer);
        if is_news {
            self.delivery = Delivery::Unsent;
        }
        is_news
    }
}

fn is_about_store(question: &Question) -> bool {
    !(question.inputs.is_empty() && question.outputs.is_empty())
}

/// The answer to a question about a command, which needs no lookup.
fn answer(question: &Question, blobs: &Blobs) -> Option<Answer> {
    let (missing_bytes, missing_paths) = blobs.missing(&question.blobs);
    let answer = Answer { job: question.job, missing_bytes, missing_paths, outputs_present: false };
    (!is_about_store(question)).then_some(answer)
}

impl Questions {
    /// Says whether there is a new answer to send. There is none while one is on its way.
    pub(super) fn ask(&mut self, question: Question, blobs: &Blobs) -> bool {
        let on_its_way = |known: &Remembered| {
            known.delivery != Delivery::Delivered && *known.question == question
        };
        if self.remembered.iter().any(on_its_way) {
            return false;
        }
        self.forget(question.job);
        if self.remembered.len() == MAX_QUESTIONS {
            self.remembered.pop_front();
        }
        let answer = answer(&question, blobs);
        let question = Arc::new(question);
        self.remembered.push_back(Remembered { question, answer, delivery: Delivery::Unsent });
        answer.is_some()
    }

    /// The questions about the Nix store, each with whether it has been answered.
    pub(super) fn about_store(&self) -> impl Iterator<Item = (&Arc<Question>, bool)> {
        let all = self.remembered.iter().map(|known| (&known.question, known.answer.is_some()));
        all.filter(|(question, _)| is_about_store(question))
    }

    /// Takes what a lookup found, and says whether the service has yet to hear of it.
    pub(super) fn settle(&mut self, question: &Arc<Question>, answer: Answer) -> bool {
        let known = self.remembered.iter_mut().find(|known| Arc::ptr_eq(&known.question, question));
        known.is_some_and(|known| known.settle(answer))
    }

    pub(super) fn forget(&mut self, job: JobId) {
        self.remembered.retain(|known| known.question.job != job);
    }

    /// The answers for call `sequence`, with corrections if the cache has changed.
    pub(super) fn answers(&mut self, sequence: u64, blobs: &Blobs) -> Vec<Answer> {
        let generation = blobs.generation();
        let cache_changed = std::mem::replace(&mut self.cache_generation, generation) != generation;
        for known in &mut self.remembered {
            if cache_changed && let Some(current) = answer(&known.question, blobs) {
                known.settle(current);
            }
            if known.delivery == Delivery::Unsent && known.answer.is_some() {
                known.delivery = Delivery::SentSince(sequence);
            }
        }
        let owed = self.remembered.iter().filter(|known| known.delivery != Delivery::Delivered);
        owed.filter_map(|known| known.answer).collect()
    }

    /// Notes that the service has taken in call `sequence`.
    pub(super) fn confirm(&mut self, sequence: u64) {
        for known in &mut self.remembered {
            if matches!(known.delivery, Delivery::SentSince(first) if first <= sequence) {
                known.delivery = Delivery::Delivered;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use tally_model::{Blob, Digest};

    use super::*;

    const BLOB: Blob = Blob { digest: Digest([1; 32]), bytes: 7 };

    fn question(job: i64) -> Question {
        Question { job: JobId(job), blobs: vec![BLOB], inputs: Vec::new(), outputs: Vec::new() }
    }

    #[test]
    fn an_answer_is_repeated_until_a_call_with_it_gets_through() {
        let directory = tempfile::tempdir().unwrap();
        let (blobs, mut questions) =
            (Blobs::open(directory.path(), 100).unwrap(), Questions::default());
        assert!(questions.ask(question(1), &blobs));
        assert_eq!(questions.answers(5, &blobs).len(), 1);
        assert!(!questions.ask(question(1), &blobs));
        questions.confirm(4);
        assert_eq!(questions.answers(6, &blobs).len(), 1);
        questions.confirm(6);
        assert_eq!(questions.answers(7, &blobs), []);
        assert!(questions.ask(question(1), &blobs));
    }

    #[test]
    fn only_the_latest_questions_are_corrected() {
        let directory = tempfile::tempdir().unwrap();
        let (blobs, mut questions) =
            (Blobs::open(directory.path(), 100).unwrap(), Questions::default());
        for job in 0..=MAX_QUESTIONS as i64 {
            questions.ask(question(job), &blobs);
        }
        questions.answers(1, &blobs);
        questions.confirm(1);
        blobs.pin([BLOB])[0].adopt(blobs.temp_file().unwrap().into_temp_path()).unwrap();
        let corrections = questions.answers(2, &blobs);
        assert_eq!((corrections.len(), corrections[0].job), (MAX_QUESTIONS, JobId(1)));
        assert!(corrections.iter().all(|answer| answer.missing_bytes == 0));
    }
}
