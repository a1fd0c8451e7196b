//! A write that has not succeeded yet, and when it is tried again.

use std::time::Duration;

use crate::save::{Backup, SaveError};

/// The wait before a failed write is tried again. It doubles with each failure, up to the longest.
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// The newest write of one slot, until it has succeeded.
pub(super) struct PendingWrite {
    /// What it does with the save that it replaces.
    backup: Backup,
    /// The writer's ticket for the latest try.
    ticket: u64,
    failures: u32,
    /// None while the write is in flight, and after a failure that a retry cannot fix.
    retry_at: Option<Duration>,
}

impl PendingWrite {
    /// A write that has not been tried yet. It takes the place of the slot's `earlier` one, if any.
    pub fn new(backup: Backup, earlier: Option<&Self>) -> Self {
        let backup = match earlier {
            // The earlier write may never happen. If it was an erasure, what it erased must still
            // be kept out of the backup.
            Some(earlier) => backup.max(earlier.backup),
            None => backup,
        };
        Self { backup, ticket: 0, failures: 0, retry_at: None }
    }

    pub fn backup(&self) -> Backup {
        self.backup
    }

    /// Whether `ticket` is that of its latest try.
    pub fn has_ticket(&self, ticket: u64) -> bool {
        self.ticket == ticket
    }

    pub fn has_failed(&self) -> bool {
        self.failures > 0
    }

    /// Whether it has failed, and is to be tried again by the real time `now`.
    pub fn is_retry_due(&self, now: Duration) -> bool {
        self.retry_at.is_some_and(|time| time <= now)
    }

    /// Notes that a try has been handed to the writer.
    pub fn note_try(&mut self, ticket: u64) {
        self.ticket = ticket;
        self.retry_at = None;
    }

    /// Notes that the latest try has failed at the real time `now`, and plans the next.
    pub fn note_failure(&mut self, error: &SaveError, now: Duration) {
        let wait = FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.failures));
        self.retry_at = match error {
            SaveError::Io { .. } => Some(now + wait.min(LONGEST_RETRY)),
            // A save that is too large stays so.
            _ => None,
        };
        self.failures += 1;
    }
}
