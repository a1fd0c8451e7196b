//! Finding the timers, awaits and tweens that a game has just made.
//!
//! Godot has no list of `SceneTreeTimer`s or of awaits. But an instance id is a serial number above a
//! slot, and free slots are handed out last in, first out. So the slots that were next in line and are
//! now taken hold the new objects, and each has one of the serials that were given out meanwhile.
//!
//! This is the only code that leans on that. It tests itself first, and a wrong guess finds nothing.

use std::collections::VecDeque;

use godot::classes::{GDScript, SceneTree};
use godot::prelude::*;
use godot::sys;

/// An id's lowest bits are its slot, and the serial lies above them.
const SLOT_BITS: u32 = 24;
/// The highest bit of an id is set for a `RefCounted`, which all that is looked for is.
const REF_COUNTED: u64 = 1 << 63;
/// How many free slots are known in advance. Of a larger burst of objects, the last ones are missed.
const KNOWN_SLOTS: usize = 1024;
/// Short-lived objects can hide a new one at most this deep among the free slots.
const HIDING_DEPTH: usize = 24;
/// How many of the last objects that were found are watched. One that dies leaves its slot to the next.
const RECENT: usize = 96;
/// The most ids that one search tries, beyond a few for each new object.
const MAX_GUESSES: u64 = 40_000;

/// The kinds of object that are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Timer,
    /// A `GDScriptFunctionState`.
    Await,
    Tween,
}

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// An object that has taken the slot of an old one, which died just before, is missed.
    Quick,
    /// The newest object is found even then. That takes a lookup for each object in the game.
    NewestForCertain,
}

/// Why new objects cannot be looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// Another thread is making objects. It may work later.
    Busy,
    /// This engine numbers its objects in another way.
    Unsupported,
}

/// What is known of the engine's table of objects, as of the last search.
pub struct NewObjects {
    /// The first word of an object of each kind, which points to its class's table of methods.
    classes: Vec<(usize, Kind)>,
    /// The free slots, with the next in line last.
    free: Vec<u32>,
    /// For each slot, its index in `free` when it was last put there.
    indices: Vec<u32>,
    /// The last serial that is accounted for.
    serial: u64,
    /// The ids of the last objects that were found, oldest first.
    recent: VecDeque<u64>,
    /// New objects that were not looked at yet, because another thread was at work.
    unexamined: Vec<u64>,
}

/// Empty objects, which show the next serials and slots. Dropping them leaves the slots as they were.
#[derive(Default)]
struct Probes {
    objects: Vec<Gd<Object>>,
    has_seen_other_thread: bool,
}

impl NewObjects {
    /// Learns what each kind looks like, and checks that it finds one of each.
    pub fn new(tree: &Gd<SceneTree>) -> Result<Self, Refusal> {
        let mut waiter = new_waiter().ok_or(Refusal::Unsupported)?;
        let mut classes = Vec::new();
        for (kind, sample) in make_samples(tree, &mut waiter) {
            if let Some(word) = class_word(number_of(sample.instance_id())) {
                classes.push((word, kind));
            }
        }
        let mut finder = Self {
            classes,
            free: Vec::new(),
            indices: Vec::new(),
            serial: 0,
            recent: VecDeque::new(),
            unexamined: Vec::new(),
        };

        // The first search finds nothing. It learns the free slots, and the serial.
        finder.find(Effort::Quick);
        let first_serial = finder.serial;

        let samples = make_samples(tree, &mut waiter);
        let expected: Vec<_> =
            samples.iter().map(|(kind, sample)| (*kind, sample.instance_id())).collect();
        let found = finder.find(Effort::Quick);
        // This ends the samples' awaits.
        waiter.emit_signal("go", &[]);

        if expected.len() == 3 && found == expected {
            return Ok(finder);
        }

        // A gap in the samples' serials is an object that another thread has made.
        let mut numbered = expected.iter().zip(first_serial + 1..);
        let has_no_gap = numbered.all(|((_, id), serial)| serial_of(*id) == serial);
        if has_no_gap && finder.unexamined.is_empty() {
            Err(Refusal::Unsupported)
        } else {
            Err(Refusal::Busy)
        }
    }

    /// The objects of these kinds that were made since the last call, oldest first.
    pub fn find(&mut self, effort: Effort) -> Vec<(Kind, InstanceId)> {
        // The serials between the last search's probe and this one are those of new objects.
        let mut probes = Probes::default();
        let first_probe = probes.add();
        let serials = self.serial + 1..serial_in(first_probe);
        let is_unchanged = serials.is_empty() && self.free.last() == Some(&slot_in(first_probe));
        if is_unchanged && self.unexamined.is_empty() {
            self.serial = serials.end;
            return Vec::new();
        }

        let born = (serials.end.saturating_sub(serials.start)) as usize;
        let mut slots = self.update_free_slots(&mut probes, born);
        // The others have died since, or have taken the slot of an object that has.
        if born > slots.len() {
            slots.extend(self.take_slots_of_dead(&probes));
        }
        let is_first_search = self.serial == 0;
        if !is_first_search {
            let mut ids = search(&slots, serials.clone());
            if effort == Effort::NewestForCertain
                && let Some(newest) = serials.last()
                && ids.iter().all(|&id| serial_in(id) != newest)
            {
                ids.extend(self.search_every_slot(newest));
            }
            self.unexamined.extend(ids);
        }

        // One more, for a thread that has begun to make objects during the search.
        let last_probe = probes.add();
        self.serial = serial_in(last_probe);
        if probes.has_seen_other_thread { Vec::new() } else { self.examine() }
    }

    /// Learns the free slots anew, after `born` objects were made. Returns those that have been
    /// taken, in the order in which they were in line.
    fn update_free_slots(&mut self, probes: &mut Probes, born: usize) -> Vec<u32> {
        let intact = self.probe_until_intact(probes, born);
        let mut taken = self.free.split_off(intact);

        // The probes' slots are free again once those are dropped, with the first one next in line.
        for slot in probes.slots().rev() {
            self.push_free(slot);
        }

        // A slot that was free, and that no probe has got, holds a new object.
        taken.retain(|&slot| self.index_of(slot).is_none());
        taken.reverse();
        taken.truncate(born);
        taken
    }

    /// Adds probes until they get the free slots in their known order again. Returns how many of
    /// `free`, from its start, are as they were.
    fn probe_until_intact(&self, probes: &mut Probes, born: usize) -> usize {
        // How many probes in a row have each got the slot that was in line behind the last one's.
        let mut in_order = 0;
        let mut last_index = None;
        while let Some(slot) = probes.last_slot() {
            let index = self.index_of(slot);
            in_order = match index {
                Some(index) if last_index == Some(index + 1) => in_order + 1,
                _ => 0,
            };
            last_index = index;

            if let Some(index) = index {
                // No more slots can have been touched than objects were made.
                let depth = self.free.len() - 1 - index;
                let is_untouched = depth >= born || (depth >= HIDING_DEPTH && in_order >= 2);
                // If few known slots would be left, it probes on, and learns them all anew.
                if is_untouched && index >= KNOWN_SLOTS / 2 {
                    return index;
                }
            }
            if probes.objects.len() >= KNOWN_SLOTS {
                break;
            }
            probes.add();
        }
        0
    }

    /// Notes that `slot` is next in line.
    fn push_free(&mut self, slot: u32) {
        let entry = slot as usize;
        self.indices.resize(self.indices.len().max(entry + 1), 0);
        if let Some(index) = self.indices.get_mut(entry) {
            *index = self.free.len() as u32;
        }
        self.free.push(slot);
    }

    /// The id of the object with this serial, whichever slot it has.
    fn search_every_slot(&self, serial: u64) -> Option<u64> {
        // The engine's table of slots doubles as it grows, and it logs an error for a slot beyond it.
        let slot_count = self.indices.len().next_power_of_two() as u32;
        (0..slot_count).map(|slot| id_from(serial, slot)).find(|&id| exists(id))
    }

    /// The index of `slot` in `free`. None if it is not known to be free.
    fn index_of(&self, slot: u32) -> Option<usize> {
        // An entry of `indices` stays when its slot is taken, so it must be checked.
        let index = *self.indices.get(slot as usize)? as usize;
        (self.free.get(index) == Some(&slot)).then_some(index)
    }

    /// The slots of the recent objects that have died, other than those that are still free.
    fn take_slots_of_dead(&mut self, probes: &Probes) -> Vec<u32> {
        let mut slots = Vec::new();
        self.recent.retain(|&id| {
            let is_alive = exists(id);
            if !is_alive && probes.slots().all(|free| free != slot_in(id)) {
                slots.push(slot_in(id));
            }
            is_alive
        });
        slots
    }

    /// Takes the unexamined objects, and returns those of a kind that is looked for, oldest first.
    fn examine(&mut self) -> Vec<(Kind, InstanceId)> {
        // The serial lies above the slot, so ids sort by age.
        let mut ids = std::mem::take(&mut self.unexamined);
        ids.sort_unstable();
        ids.dedup();

        let mut found = Vec::new();
        for id in ids {
            if let Some(word) = class_word(id)
                && let Some((_, kind)) = self.classes.iter().find(|(class, _)| *class == word)
                && let Some(instance) = InstanceId::try_from_i64(id.cast_signed())
            {
                found.push((*kind, instance));
                self.recent.push_back(id);
            }
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        found
    }
}

impl Probes {
    /// Makes one more, and returns its id.
    fn add(&mut self) -> u64 {
        let object = Object::new_alloc();
        let id = number_of(object.instance_id_unchecked());
        // Only another thread can have used a serial between two probes.
        if let Some(last) = self.objects.last()
            && serial_of(last.instance_id_unchecked()) + 1 != serial_in(id)
        {
            self.has_seen_other_thread = true;
        }
        self.objects.push(object);
        id
    }

    fn last_slot(&self) -> Option<u32> {
        self.slots().next_back()
    }

    fn slots(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.objects.iter().map(|object| slot_in(number_of(object.instance_id_unchecked())))
    }
}

impl Drop for Probes {
    fn drop(&mut self) {
        // The last one goes first, which puts the slots back in their order.
        while let Some(object) = self.objects.pop() {
            object.free();
        }
    }
}

/// When an object was made, relative to all others.
pub fn serial_of(id: InstanceId) -> u64 {
    serial_in(number_of(id))
}

/// The ids of the objects in `slots` that have one of `serials`.
fn search(slots: &[u32], serials: std::ops::Range<u64>) -> Vec<u64> {
    let mut ids = Vec::new();
    let mut guesses_left = MAX_GUESSES + 4 * slots.len() as u64;
    // Slots are mostly taken in the order of the serials, so each search begins where the last one ended.
    let mut next = serials.start;
    for &slot in slots {
        for serial in (next..serials.end).chain(serials.start..next) {
            if guesses_left == 0 {
                return ids;
            }
            guesses_left -= 1;

            let id = id_from(serial, slot);
            if exists(id) {
                ids.push(id);
                next = serial + 1;
                break;
            }
        }
    }
    ids
}

/// An object whose method `wait` awaits its signal `go`. Only GDScript can make an await.
fn new_waiter() -> Option<Gd<RefCounted>> {
    let mut script = GDScript::new_gd();
    script.set_source_code("extends RefCounted\nsignal go\nfunc wait() -> void:\n\tawait go\n");
    script.reload();
    script.try_call("new", &[]).ok()?.try_to().ok()
}

/// A timer, an await and a tween, none of which does anything.
fn make_samples(tree: &Gd<SceneTree>, waiter: &mut Gd<RefCounted>) -> Vec<(Kind, Gd<RefCounted>)> {
    let mut samples = Vec::new();
    if let Some(timer) = tree.clone().create_timer(0.0) {
        samples.push((Kind::Timer, timer.upcast()));
    }
    if let Ok(state) = waiter.try_call("wait", &[])
        && let Ok(state) = state.try_to()
    {
        samples.push((Kind::Await, state));
    }
    if let Some(mut tween) = tree.clone().create_tween() {
        // A tween that starts with no tweeners is an engine error.
        tween.kill();
        samples.push((Kind::Tween, tween.upcast()));
    }
    samples
}

/// The first word of the object with this id, if there is one.
///
/// Nothing is called on a guessed object, and no reference is taken. If another thread were still
/// constructing it, ours would be its first reference, and dropping that would free it.
fn class_word(id: u64) -> Option<usize> {
    let address = address_of(id);
    if address.is_null() {
        return None;
    }
    // SAFETY: the object was alive a moment ago, and no other thread was seen at work. If one has freed
    // it since, its memory is still the allocator's, and the word is thrown away below.
    let word = unsafe { address.cast::<usize>().read_volatile() };
    (address_of(id) == address).then_some(word)
}

fn exists(id: u64) -> bool {
    !address_of(id).is_null()
}

/// Where the object with this id is, or null.
fn address_of(id: u64) -> sys::GDExtensionObjectPtr {
    // SAFETY: the engine is running, and the id's slot is one that it has handed out.
    unsafe { (sys::get_interface().object_get_instance_from_id)(id) }
}

fn number_of(id: InstanceId) -> u64 {
    id.to_i64().cast_unsigned()
}

/// The id that a `RefCounted` with this serial would have in this slot.
fn id_from(serial: u64, slot: u32) -> u64 {
    REF_COUNTED | (serial << SLOT_BITS) | u64::from(slot)
}

fn serial_in(id: u64) -> u64 {
    (id & !REF_COUNTED) >> SLOT_BITS
}

fn slot_in(id: u64) -> u32 {
    (id & ((1 << SLOT_BITS) - 1)) as u32
}
