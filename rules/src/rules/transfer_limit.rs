use crate::weights::{SMALL_UPLOAD_BYTES, TRANSFER_PENALTY};
use crate::{Bound, Instance, Job, Reads, Reason, Rule, Score, Worker};

/// A job that would only queue at the cache gives way to one that can get on.
pub static TRANSFER_LIMIT: Rule = Rule {
    name: "TransferLimitRule",
    description: "Holds back a job with a large download or upload while the farm's slots \
                  for that direction are full.",
    bound: Bound::Monotone,
    reads: Reads::Basics,
    score,
};

fn score(job: &Job, _: &Worker, instance: &Instance) -> Score {
    let full = |transfers, slots| slots > 0 && transfers >= slots;
    let large_download = !job.outputs_present
        && job.missing_bytes.unwrap_or(0) as f64 > instance.mean_missing_bytes.unwrap_or(0.0);
    if !job.kind.has_outputs() {
        Score::ZERO
    } else if large_download && full(instance.downloads, instance.download_slots) {
        Score::penalty(TRANSFER_PENALTY, Reason::DownloadsFull)
    } else if job.output_bytes > SMALL_UPLOAD_BYTES && full(instance.uploads, instance.upload_slots)
    {
        Score::penalty(TRANSFER_PENALTY, Reason::UploadsFull)
    } else {
        Score::ZERO
    }
}

#[cfg(test)]
mod tests {
    use crate::{Kind, Reason, Score};

    crate::rules::cases! {
        a_large_download_waits_for_a_slot:
            { job.missing_bytes = 11, instance.mean_missing_bytes = 10.0 }
            { instance.downloads = 2_u32, instance.download_slots = 2_u32 }
            => Score::penalty(4000.0, Reason::DownloadsFull),
        an_average_download_passes:
            { job.missing_bytes = 10, instance.mean_missing_bytes = 10.0 }
            { instance.downloads = 2_u32, instance.download_slots = 2_u32 }
            => Score::ZERO,
        zero_slots_means_no_limit: { job.missing_bytes = 11, instance.downloads = 9_u32 } => Score::ZERO,
        present_outputs_still_need_their_upload:
            { job.outputs_present = true, job.missing_bytes = 11, job.output_bytes = (1_u64 << 20) + 1 }
            { instance.downloads = 1_u32, instance.download_slots = 1_u32 }
            { instance.uploads = 1_u32, instance.upload_slots = 1_u32 }
            => Score::penalty(4000.0, Reason::UploadsFull),
        a_small_upload_passes:
            { job.output_bytes = 1_u64 << 20, instance.uploads = 1_u32, instance.upload_slots = 1_u32 }
            => Score::ZERO,
        a_fetch_is_not_held:
            { job.kind = Kind::Fetch, job.missing_bytes = 11 }
            { instance.downloads = 1_u32, instance.download_slots = 1_u32 }
            => Score::ZERO,
    }
}
