//! What follows a level on behalf of debug mode.

use std::cell::OnceCell;

use super::players::Players;
use super::{Observer, Services};

/// A level's [`Observer`]. Only a manager can make one, so it is made when it is first asked for.
#[derive(Default)]
pub struct LazyObserver(OnceCell<Box<dyn Observer>>);

impl LazyObserver {
    /// None until the level has a manager.
    pub fn get(&self, players: &Players, services: &Services) -> Option<&dyn Observer> {
        if self.0.get().is_none() {
            let manager = players.primary_manager()?;
            let manager = manager.alive()?;
            let of_game = services.observer.get_or_init(|| manager.new_observer());
            let _ = self.0.set(of_game.follow_level());
        }
        self.0.get().map(Box::as_ref)
    }
}
