//! How far the workers run ahead of the trainer.

const USUAL_BYTES: usize = 256 << 20;
/// More than this would help nobody, however small they are.
const MAX_BATCHES: usize = 256;

/// `batch_bytes` is known once a batch has been made. `limit` is the user's own, in bytes.
pub(super) fn batches_ahead(
    workers: usize,
    batch_size: usize,
    batch_bytes: Option<usize>,
    limit: Option<usize>,
) -> usize {
    // Two samples for each worker, besides the batch that is on its way to the trainer.
    let keeps_workers_busy = (2 * workers).div_ceil(batch_size) + 1;
    let within =
        |limit: usize| batch_bytes.map_or(1, |bytes| (limit / bytes).clamp(1, MAX_BATCHES));
    limit.map_or_else(|| within(USUAL_BYTES).max(keeps_workers_busy), within)
}

#[test]
fn large_batches_idle_no_worker_unless_the_user_sets_a_limit() {
    let clips = |count: usize| Some(count * 3 * 16 * 224 * 224 * 4);
    assert!(batches_ahead(64, 4, clips(4), None) * 4 > 64);
    assert!(batches_ahead(16, 32, clips(32), None) > 1);
    assert_eq!(batches_ahead(64, 4, clips(4), clips(9)), 2);
    assert_eq!(batches_ahead(64, 4, None, Some(0)), 1);
}
