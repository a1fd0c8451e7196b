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

const SLOT_BITS: u32 = 24;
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

pub struct NewObjects {
    /// The first word of an object of each kind, which points to its class's table of methods.
    classes: Vec<(usize, Kind)>,
    /// The free slots, with the next in line last.
    free: Vec<u32>,
    /// For each slot, its index in `free` when it was last put there.
    indices: Vec<u32>,
    /// The last serial that is accounted for.
    serial: u64,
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
        let mut script = GDScript::new_gd();
        script.set_source_code("extends RefCounted\nsignal go\nfunc wait() -> void:\n\tawait go\n");
        script.reload();
        let instance = script.try_call("new", &[]).map_err(|_| Refusal::Unsupported)?;
        let mut waiter = instance.try_to::<Gd<RefCounted>>().map_err(|_| Refusal::Unsupported)?;

        let mut classes = Vec::new();
        for (kind, sample) in make_samples(tree, &mut waiter) {
            classes.extend(class_word(number_of(sample.instance_id())).map(|word| (word, kind)));
        }
        let mut finder = Self {
            classes,
            free: Vec::new(),
            indices: Vec::new(),
            serial: 0,
            recent: VecDeque::new(),
            unexamined: Vec::new(),
        };
        finder.find(Effort::Quick);
        let first_serial = finder.serial;
        let samples = make_samples(tree, &mut waiter);
        let expected: Vec<_> =
            samples.iter().map(|(kind, sample)| (*kind, sample.instance_id())).collect();
        let found = finder.find(Effort::Quick);
        waiter.emit_signal("go", &[]);

        if expected.len() == 3 && found == expected {
            return Ok(finder);
        }
        let is_in_order = expected
            .iter()
            .zip(first_serial + 1..)
            .all(|((_, id), serial)| serial_of(*id) == serial);
        Err(if is_in_order && finder.unexamined.is_empty() {
            Refusal::Unsupported
        } else {
            Refusal::Busy
        })
    }

    /// The objects of these kinds that were made since the last call, oldest first.
    pub fn find(&mut self, effort: Effort) -> Vec<(Kind, InstanceId)> {
        let mut probes = Probes::default();
        let first_probe = probes.add();
        let serials = self.serial + 1..first_probe >> SLOT_BITS;
        let is_unchanged = serials.is_empty() && self.free.last() == Some(&slot_of(first_probe));
        if is_unchanged && self.unexamined.is_empty() {
            self.serial = serials.end;
            return Vec::new();
        }

        let born = (serials.end.saturating_sub(serials.start)) as usize;
        let mut slots = self.update_free_slots(&mut probes, born);
        if born > slots.len() {
            slots.extend(self.take_slots_of_dead(&probes));
        }
        if self.serial > 0 {
            let mut ids = search(&slots, serials.clone());
            if effort == Effort::NewestForCertain
                && let Some(newest) = serials.last()
                && ids.iter().all(|id| (id & !REF_COUNTED) >> SLOT_BITS != newest)
            {
                ids.extend(self.search_every_slot(newest));
            }
            self.unexamined.extend(ids);
        }
        // One more, for a thread that has begun to make objects during the search.
        let last_probe = probes.add();
        self.serial = last_probe >> SLOT_BITS;
        if probes.has_seen_other_thread { Vec::new() } else { self.examine() }
    }

    /// Probes until the free slots are in their known order again. Returns those that have been taken.
    fn update_free_slots(&mut self, probes: &mut Probes, born: usize) -> Vec<u32> {
        let known = self.free.len();
        let (mut intact, mut in_order, mut last_index) = (0, 0, None);
        while let Some(slot) = probes.last_slot() {
            let index = self.index_of(slot);
            in_order = if index.is_some() && index.map(|index| index + 1) == last_index {
                in_order + 1
            } else {
                0
            };
            last_index = index;
            if let Some(index) = index {
                // No more slots can have been touched than objects were made.
                let depth = known - 1 - index;
                let is_untouched = depth >= born || (depth >= HIDING_DEPTH && in_order >= 2);
                if is_untouched && index >= KNOWN_SLOTS / 2 {
                    intact = index;
                    break;
                }
            }
            if probes.objects.len() >= KNOWN_SLOTS {
                break;
            }
            probes.add();
        }

        let mut taken = self.free.split_off(intact);
        for slot in probes.slots().rev() {
            let index = slot as usize;
            self.indices.resize(self.indices.len().max(index + 1), 0);
            if let Some(entry) = self.indices.get_mut(index) {
                *entry = self.free.len() as u32;
            }
            self.free.push(slot);
        }
        taken.retain(|&slot| self.index_of(slot).is_none());
        taken.reverse();
        taken.truncate(born);
        taken
    }

    fn search_every_slot(&self, serial: u64) -> Option<u64> {
        // The engine's table of slots doubles as it grows, and it logs an error for a slot beyond it.
        let slot_count = self.indices.len().next_power_of_two() as u64;
        (0..slot_count)
            .map(|slot| REF_COUNTED | serial << SLOT_BITS | slot)
            .find(|&id| !address_of(id).is_null())
    }

    fn index_of(&self, slot: u32) -> Option<usize> {
        let index = *self.indices.get(slot as usize)? as usize;
        (self.free.get(index) == Some(&slot)).then_some(index)
    }

    /// The slots of the recent objects that have died, other than those that are still free.
    fn take_slots_of_dead(&mut self, probes: &Probes) -> Vec<u32> {
        let mut slots = Vec::new();
        self.recent.retain(|&id| {
            let is_alive = !address_of(id).is_null();
            if !is_alive && probes.slots().all(|free| free != slot_of(id)) {
                slots.push(slot_of(id));
            }
            is_alive
        });
        slots
    }

    fn examine(&mut self) -> Vec<(Kind, InstanceId)> {
        let mut ids = std::mem::take(&mut self.unexamined);
        ids.sort_unstable();
        ids.dedup();
        let mut found = Vec::new();
        for id in ids {
            let word = class_word(id);
            if let Some((_, kind)) = self.classes.iter().find(|(class, _)| Some(*class) == word)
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
        if let Some(last) = self.objects.last() {
            self.has_seen_other_thread |=
                serial_of(last.instance_id_unchecked()) + 1 != id >> SLOT_BITS;
        }
        self.objects.push(object);
        id
    }

    fn last_slot(&self) -> Option<u32> {
        self.slots().next_back()
    }

    fn slots(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.objects.iter().map(|object| slot_of(number_of(object.instance_id_unchecked())))
    }
}

impl Drop for Probes {
    fn drop(&mut self) {
        while let Some(object) = self.objects.pop() {
            object.free();
        }
    }
}

/// When an object was made, relative to all others.
pub fn serial_of(id: InstanceId) -> u64 {
    (number_of(id) & !REF_COUNTED) >> SLOT_BITS
}

/// The ids of the objects in `slots` that have one of `serials`.
fn search(slots: &[u32], serials: std::ops::Range<u64>) -> Vec<u64> {
    let mut ids = Vec::new();
    let mut guesses_left = MAX_GUESSES + 4 * slots.len() as u64;
    // Slots are mostly taken in the order of the serials, so each search begins where the last one ended.
    let mut next = serials.start;
    for &slot in slots {
        for serial in (next..serials.end).chain(serials.start..next) {
            let Some(left) = guesses_left.checked_sub(1) else { return ids };
            guesses_left = left;
            let id = REF_COUNTED | serial << SLOT_BITS | u64::from(slot);
            if !address_of(id).is_null() {
                ids.push(id);
                next = serial + 1;
                break;
            }
        }
    }
    ids
}

/// A timer, an await and a tween, none of which does anything.
fn make_samples(tree: &Gd<SceneTree>, waiter: &mut Gd<RefCounted>) -> Vec<(Kind, Gd<RefCounted>)> {
    let mut samples = Vec::new();
    samples.extend(tree.clone().create_timer(0.0).map(|timer| (Kind::Timer, timer.upcast())));
    if let Ok(Ok(state)) = waiter.try_call("wait", &[]).map(|state| state.try_to()) {
        samples.push((Kind::Await, state));
    }
    if let Some(mut tween) = tree.clone().create_tween() {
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

/// Where the object with this id is, or null.
fn address_of(id: u64) -> sys::GDExtensionObjectPtr {
    // SAFETY: the engine is running, and the id's slot is one that it has handed out.
    unsafe { (sys::get_interface().object_get_instance_from_id)(id) }
}

fn number_of(id: InstanceId) -> u64 {
    id.to_i64().cast_unsigned()
}

fn slot_of(id: u64) -> u32 {
    (id & ((1 << SLOT_BITS) - 1)) as u32
}
