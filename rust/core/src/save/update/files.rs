//! Following the files that a save names to where an update has moved them, by their UIDs.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use crate::save::Save;
use crate::value::Object;
use crate::world::{ObjectTable, Snapshot};
use crate::{Id, Place, Progress, SceneFiles};

/// The files that have moved: from the path in the save to the path now.
struct Moves(BTreeMap<Id, Id>);

/// Adds to `uids` those of the files that `progress` names.
pub fn note_uids(uids: &mut BTreeMap<Id, Id>, progress: &Progress, files: &dyn SceneFiles) {
    let worlds = &progress.worlds;
    let mut names = worlds.spawn_scenes.clone();
    names.extend(worlds.named_files.iter().cloned());
    for room in &worlds.rooms {
        names.extend([room.place.scene.clone(), room.place.main_scene.clone()]);
    }
    for snapshot in worlds.globals.snapshots().chain(&worlds.globals_on_entry) {
        snapshot.collect_files(&mut names);
    }

    // Many names lead to one file, which is looked up only once.
    let paths: BTreeSet<_> = names.iter().filter_map(|name| file_in(name)).collect();
    for path in paths {
        if !uids.contains_key(path)
            && let Some(uid) = files.uid_of(path)
        {
            uids.insert(path.into(), uid);
        }
    }
}

/// Gives each file that has moved its new path.
pub fn follow_moved_files(save: &mut Save, files: &dyn SceneFiles) {
    let mut moves = Moves(BTreeMap::new());
    for (path, uid) in &save.uids {
        if let Some(now) = files.moved_to(path, uid) {
            moves.0.insert(path.clone(), now);
        }
    }
    if moves.0.is_empty() {
        return;
    }

    // A level's id is its scene's path, unless the game gives it another.
    moves.rename(&mut save.last_level);
    moves.rename_keys(&mut save.uids);
    moves.rename_keys(&mut save.levels);
    moves.rename_keys(&mut save.scenes);
    for scene in save.scenes.values_mut() {
        // The nodes are listed by their kinds, and a kind may be a scene or a script.
        moves.rename_keys(&mut Arc::make_mut(scene).nodes);
    }
    for level in save.levels.values_mut().map(Arc::make_mut) {
        moves.rename_place(&mut level.place);
        for room in level.progress.worlds.rooms.iter_mut().map(Arc::make_mut) {
            moves.rename_place(&mut room.place);
        }
    }
    save.for_each_snapshot_mut(|snapshot| moves.rename_in_snapshot(snapshot));
}

impl Moves {
    /// Gives `name` the new path of its file, if that has moved. It may be a path, or begin with
    /// one as the name of an embedded resource does.
    fn rename(&self, name: &mut Id) {
        if let Some(path) = file_in(name)
            && let Some(now) = self.0.get(path)
        {
            *name = name.replacen(path, now, 1).into();
        }
    }

    fn rename_keys<T>(&self, table: &mut BTreeMap<Id, T>) {
        for (mut key, item) in take(table) {
            self.rename(&mut key);
            table.insert(key, item);
        }
    }

    fn rename_place(&self, place: &mut Place) {
        for name in [&mut place.id, &mut place.scene, &mut place.main_scene] {
            self.rename(name);
        }
    }

    fn rename_in_snapshot(&self, snapshot: &mut Snapshot) {
        for state in &mut snapshot.nodes {
            if let Some(spawn) = state.spawn_mut() {
                self.rename(&mut spawn.scene);
            }
        }

        // Keys change too, so the table is built anew.
        let mut objects = ObjectTable::default();
        for (key, state) in snapshot.objects.iter_mut() {
            let mut key = key.clone();
            self.rename(&mut key);
            self.rename(&mut state.class);
            objects.insert(key, take(state));
        }
        snapshot.objects = objects;
        snapshot.for_each_object_mut(&mut |object| self.rename_in_object(object));
    }

    fn rename_in_object(&self, object: &mut Object) {
        match object {
            Object::File(name) | Object::Instance(name) => self.rename(name),
            Object::Typed(container) => {
                for class in container.keys.iter_mut().chain(&mut container.items) {
                    self.rename(class);
                }
            }
            _ => {}
        }
    }
}

/// The file in a name such as `res://shop.tscn::key`, `res://enemy.gd:Idle` or `res://enemy.gd#static`.
fn file_in(name: &str) -> Option<&str> {
    const ROOT: &str = "res://";
    // The root has a colon of its own, so the search for one begins after it.
    let inside = name.strip_prefix(ROOT)?;
    let file = inside.split(':').next()?.trim_end_matches("#static");
    name.get(..ROOT.len() + file.len())
}
