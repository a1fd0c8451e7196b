//! What the indicator has heard from its manager, and how long ago.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::Split;
use godot::prelude::*;

use crate::engine::Subscription;

/// A notice fades over the end of its time.
const FADE_SECONDS: f64 = 0.4;

#[derive(Default)]
pub struct Notices {
    pub reached: Notice,
    /// A save has been written, or has failed.
    pub written: Notice,
    pub split: Notice,
    has_save_failed: Cell<bool>,
    last_split: Cell<Option<Split>>,
}

/// Seconds since something happened, for as long as that is shown.
#[derive(Default)]
pub struct Notice(Cell<Option<f64>>);

impl Notices {
    /// Follows the signals of `manager` for as long as the result is kept.
    pub fn listen(this: &Rc<Self>, manager: &Gd<Node>) -> Vec<Subscription> {
        type Handler = fn(&Notices, &[&Variant]);
        let handlers: [(&str, Handler); 4] = [
            ("checkpoint_reached", |this, _| this.reached.start()),
            ("saved", |this, _| this.note_write(false)),
            ("save_failed", |this, _| this.note_write(true)),
            ("split_reached", Self::note_split),
        ];
        let mut subscriptions = Vec::new();
        for (signal, handler) in handlers {
            let this = this.clone();
            subscriptions.push(Subscription::new(manager, signal, move |arguments| {
                handler(&this, arguments)
            }));
        }
        subscriptions
    }

    /// Lets `delta` seconds pass, and ends the notices that have been shown for `duration`.
    pub fn advance(&self, delta: f64, duration: f64) {
        for Notice(age) in [&self.reached, &self.written, &self.split] {
            if let Some(seconds) = age.take()
                && seconds + delta < duration
            {
                age.set(Some(seconds + delta));
            }
        }
    }

    pub fn has_save_failed(&self) -> bool {
        self.has_save_failed.get()
    }

    pub fn last_split(&self) -> Option<Split> {
        self.last_split.get()
    }

    fn note_write(&self, has_failed: bool) {
        self.written.start();
        self.has_save_failed.set(has_failed);
    }

    fn note_split(&self, arguments: &[&Variant]) {
        // A game may emit the signal itself, with anything.
        if let [time, best_time] = arguments
            && let (Ok(time), Ok(best_time)) = (time.try_to(), best_time.try_to())
        {
            self.split.start();
            self.last_split.set(Some(Split { time, best_time }));
        }
    }
}

impl Notice {
    /// How opaque it is, if it is shown for `duration` in all. None if it is not shown.
    pub fn opacity(&self, duration: f64) -> Option<f64> {
        let age = self.0.get()?;
        Some(((duration - age) / FADE_SECONDS).min(1.0))
    }

    fn start(&self) {
        self.0.set(Some(0.0));
    }
}
