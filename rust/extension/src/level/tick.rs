//! The steps of a level's physics tick, in their order.

use std::rc::Rc;

use checkpoints_core::Effect;

use super::{DoorSource, Level, ManagerSignal};
use crate::engine::tree;
use crate::player::Context;
use crate::player::find::Search;

/// Runs `level` for one physics tick. `delta` is none while the tree is paused.
pub fn run(level: &Rc<Level>, delta: Option<f64>, search: Search) {
    if !level.phase.is_running() || tree::is_doomed(&level.root) {
        return;
    }
    // A pause menu may give commands too, so this much goes on while the tree is paused.
    catch_up(level, delta, search);
    if let Some(observer) = level.observer() {
        observer.on_tick(level, delta);
    }

    // A handler may have closed the level by now.
    if let Some(delta) = delta
        && level.phase.has_begun()
    {
        sense(level, delta);
        run_rules(level, delta, search);
    }
}

/// Takes in what the game has changed since the last tick, and carries out the effects that wait.
fn catch_up(level: &Level, delta: Option<f64>, search: Search) {
    level.find_players(search);
    level.refresh();
    level.worlds.sync();
    level.announce(level.work().tick(delta));
    if level.worlds.has_hooks() {
        level.lifecycle.renew_sentinels(level);
    }
    level.add_checkpoints();
    level.drain(Context::Safe);
}

/// Reports to the rules what has happened to each player on this tick.
fn sense(level: &Level, delta: f64) {
    level.check_own_death();
    level.players.warn_of_missing();
    level.identity.warn_of_disagreement(&level.players.managers());

    for slot in level.players.slots() {
        if let Some((door, contact)) = level.senses().sense(&slot, delta) {
            level.enter_door(slot.id, door, DoorSource::Touch(&contact));
        }
    }
    level.prompts.update();
}

/// Has the rules settle this tick's reports, and carries out what follows.
fn run_rules(level: &Level, delta: f64, search: Search) {
    level.work().hold_for_jobs();
    let effects = level.run.change(|run| run.tick(delta));
    let has_death = effects.iter().any(|effect| matches!(effect, Effect::Died(..)));
    level.accept(effects, Context::Safe);

    // Any effect or handler may close the level, so the phase is asked again at each step.
    if level.phase.is_running() && level.work().has_settled(level.players.settled_listener(), delta)
    {
        level.run.services.waits.for_manager(|| level.players.emit_all(&ManagerSignal::Settled));
    }

    // A full search comes only once in several ticks, which is often enough for the record too.
    if (has_death || search == Search::Full) && level.phase.is_running() {
        level.saver().save_record();
    }
    for player in level.players.all() {
        player.after_tick();
    }
}
