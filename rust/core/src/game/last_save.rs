//! Telling whether a run has changed, since its last save, in a way that quitting must not undo.

use crate::Progress;
use crate::progress::Permanent;

/// Seconds of level time that are worth a write of their own when a level is left.
const NOTABLE_LEVEL_TIME: f64 = 0.5;

/// What a run's last save had of the things that change between checkpoints and outlast a death.
#[derive(Debug, Default)]
pub(super) struct LastSave {
    /// None until its level has begun, and again once its save is deleted.
    permanent: Option<Permanent>,
    level_time: f64,
    /// Whether something else has changed since, such as a tracked value that is never set back.
    is_outdated: bool,
    /// Whether a room has joined the map since, or the level's clock has gone on notably.
    has_minor_news: bool,
}

impl LastSave {
    /// A level has begun with `progress`.
    pub fn note_begun(&mut self, progress: &Progress) {
        // A run that goes on after a reload keeps its old copy, so that an unsaved death still differs.
        if self.permanent.is_none() {
            self.permanent = Some(progress.permanent.clone());
        }
        self.level_time = progress.level_time();
    }

    /// `progress` is being written.
    pub fn note_saved(&mut self, progress: &Progress) {
        self.permanent = Some(progress.permanent.clone());
        self.level_time = progress.level_time();
        self.is_outdated = false;
        self.has_minor_news = false;
    }

    /// The save was deleted. Closing the level must not write it again.
    pub fn note_deleted(&mut self) {
        self.permanent = None;
    }

    /// Something has changed that comparing the progress would not show.
    pub fn mark_outdated(&mut self) {
        self.is_outdated = true;
    }

    /// A room was entered for the first time.
    pub fn note_new_room(&mut self) {
        self.has_minor_news = true;
    }

    /// Has it written again if the clock has gone on by more than it takes to reach a menu.
    pub fn note_level_time(&mut self, level_time: f64) {
        if level_time - self.level_time >= NOTABLE_LEVEL_TIME {
            self.has_minor_news = true;
        }
    }

    /// Whether there is a save to keep up to date.
    pub fn exists(&self) -> bool {
        self.permanent.is_some()
    }

    /// Whether `progress` must be written again.
    pub fn is_behind(&self, progress: &Progress) -> bool {
        match &self.permanent {
            Some(saved) => self.is_outdated || self.has_minor_news || *saved != progress.permanent,
            None => false,
        }
    }

    /// Whether it lacks a room of the map or some of the clock, and nothing else of `progress`.
    pub fn lacks_only_minor_news(&self, progress: &Progress) -> bool {
        self.has_minor_news
            && !self.is_outdated
            && self.permanent.as_ref() == Some(&progress.permanent)
    }
}
