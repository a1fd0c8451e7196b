//! From the older format versions to the current one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

use super::Save;
use super::compact_json::Json;
use super::number_json::Whole;

/// The records of objects by their keys.
type Table<'a> = BTreeMap<Cow<'a, str>, Json<'a>>;

/// Where a level of the older versions keeps its copies of the globals.
const GLOBAL_WORLDS: [&[&str]; 4] = [
    &["autoloads_on_entry"],
    &["autoloads"],
    &["autoloads_extra", "until_rest"],
    &["autoloads_extra", "permanent"],
];

/// Where a room keeps its own worlds. The first copy of a resource file that is met is kept, so the
/// longest-lived world comes first.
const ROOM_WORLDS: [&[&str]; 3] =
    [&["world_extra", "permanent"], &["world"], &["world_extra", "until_rest"]];

/// Version 1 has no globals of its own: each level has a copy. The last level's are the newest, and
/// the others' stand in for what that level does not list.
pub fn gather_globals(save: &mut Save) {
    let mut levels: Vec<_> = save.levels.iter().collect();
    // `false` sorts first, so the last level comes last, and its values win.
    levels.sort_by_key(|(id, _)| **id == save.last_level);
    for (_, level) in levels {
        if let Some(globals) = level.progress.worlds.saved_globals() {
            Arc::make_mut(&mut save.globals).update(&globals);
        }
    }
}

/// Versions 1 and 2 have a copy of an object in each variable that holds it. This leaves its key
/// there, and puts one record into the table of that world. Tells whether there was any object.
pub fn move_objects_to_tables(file: &mut Json) -> bool {
    let mut mover = Mover::default();
    if let Some(globals) = file.get_mut(&["globals"]) {
        mover.convert_world(globals, Holder::Global);
    }

    let last_level = file.text("last_level");
    if let Some(Json::Object(levels)) = file.get_mut(&["levels"]) {
        // Each room has its own copy of a resource file, and the first that is met is kept. That of
        // the last level is the newest, so that level is sorted to the front.
        let mut levels: Vec<_> = levels.iter_mut().collect();
        levels.sort_by_key(|(id, _)| Some(id) != last_level.as_ref());
        for (_, level) in levels {
            mover.convert_level(level);
        }
    }

    if !mover.files.is_empty() {
        let mut globals = file.get_mut(&["globals"]).map_or_else(empty_world, take);
        add_records(&mut globals, mover.files);
        file.insert("globals", globals);
    }
    mover.has_found_any
}

/// Whose world is being converted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Room,
    Global,
}

/// Moves the objects of one file from the variables that hold them into tables.
#[derive(Default)]
struct Mover<'a> {
    /// The resource files that rooms held, with all that they hold. They are the game's now.
    files: Table<'a>,
    has_found_any: bool,
}

/// Where in a world a value lies.
#[derive(Clone, Copy)]
struct Site {
    holder: Holder,
    /// Whether it names nodes by their paths from the scene tree's root.
    names_from_root: bool,
    /// Whether it is, or lies in, a variable of an object.
    in_object: bool,
    /// Whether any of the objects around it is a resource file.
    in_file: bool,
}

impl<'a> Mover<'a> {
    fn convert_level(&mut self, level: &mut Json<'a>) {
        for path in GLOBAL_WORLDS {
            if let Some(world) = level.get_mut(path) {
                self.convert_world(world, Holder::Global);
            }
        }

        // A single level has its worlds at its top. A game of rooms has them in `rooms`.
        self.convert_room(level);
        let active_room = active_room(level).unwrap_or(0);
        if let Some(Json::Array(rooms)) = level.get_mut(&["rooms"]) {
            let mut rooms: Vec<_> = (0..).zip(rooms).collect();
            // As with the levels, the room with the newest copies is sorted to the front.
            rooms.sort_by_key(|(index, _)| *index != active_room);
            for (_, room) in rooms {
                self.convert_room(room);
            }
        }
    }

    fn convert_room(&mut self, room: &mut Json<'a>) {
        for path in ROOM_WORLDS {
            if let Some(world) = room.get_mut(path) {
                self.convert_world(world, Holder::Room);
            }
        }
    }

    fn convert_world(&mut self, world: &mut Json<'a>, holder: Holder) {
        let mut table = Table::new();
        let Some(Json::Array(nodes)) = world.get_mut(&["nodes"]) else { return };
        for node in nodes {
            let id = node.text("id").unwrap_or_default();
            let names_from_root = holder == Holder::Global && !is_in_player(&id);
            let site = Site { holder, names_from_root, in_object: false, in_file: false };
            if let Some(Json::Object(properties)) = node.get_mut(&["properties"]) {
                for (_, value) in properties {
                    self.convert_value(value, site, &mut table);
                }
            }
        }
        add_records(world, table);
    }

    /// Replaces each object in `value` by its key. `table` is that of the world in which it lies.
    fn convert_value(&mut self, value: &mut Json<'a>, site: Site, table: &mut Table<'a>) {
        if let Some(instance) = value.get_mut(&["Reference", "instance"]) {
            let key = self.convert_object(take(instance), site, table);
            *value = Json::object([("Reference", Json::object([("object", key)]))]);
        } else if let Some(Json::Text(id)) = value.get_mut(&["Reference", "node"]) {
            // A record may now be read from any world, so the nodes that it names need absolute
            // paths.
            if site.in_object && site.names_from_root && !is_in_player(id) {
                id.to_mut().insert_str(0, "/root/");
            }
        } else if let Json::Array(items) = value {
            for item in items {
                self.convert_value(item, site, table);
            }
        } else if let Json::Object(tagged) = value {
            for (_, body) in tagged {
                self.convert_value(body, site, table);
            }
        }
    }

    /// Records an object and returns its key. For a malformed one it returns `null`, which the
    /// reader of the new format then refuses.
    fn convert_object(
        &mut self,
        mut instance: Json<'a>,
        site: Site,
        table: &mut Table<'a>,
    ) -> Json<'a> {
        self.has_found_any = true;

        let file = instance.text("file").filter(|file| !file.is_empty());
        let site = Site { in_object: true, in_file: site.in_file || file.is_some(), ..site };
        let class = instance.text("class").map_or(Json::Null, Json::Text);
        // The key of a resource file is its path.
        let Some(key) = file.or(instance.text("key")) else { return Json::Null };

        // An object that holds itself has its variables only at the outermost place.
        let Some(Json::Array(pairs)) = instance.get_mut(&["variables"]) else {
            return Json::Text(key);
        };
        let mut variables = Vec::with_capacity(pairs.len());
        for pair in pairs {
            let Json::Array(pair) = pair else { return Json::Null };
            let [Json::Text(name), value] = &mut **pair else { return Json::Null };
            self.convert_value(value, site, table);
            variables.push((take(name), take(value)));
        }

        // The game owns every resource file, with all that it holds. Any other object of a room may
        // be a copy of one that a global holds too.
        let may_be_copy = site.holder == Holder::Room && !site.in_file;
        let owner =
            if site.holder == Holder::Room && site.in_file { &mut self.files } else { table };
        let record = Json::object([
            ("class", class),
            ("variables", Json::Object(variables.into())),
            ("may_be_copy", Json::Bool(may_be_copy)),
        ]);
        owner.entry(key.clone()).or_insert(record);
        Json::Text(key)
    }
}

/// The index of the room that has a level's active checkpoint, if the file names one.
fn active_room(level: &Json) -> Option<u64> {
    let Json::Array(reached) = level.get("reached")? else { return None };
    let Whole(room) = match reached.last()?.get("room")? {
        Json::Unsigned(room) => return Some(*room),
        // Godot's `JSON` class writes 1 as 1.0.
        Json::Float(room) => Whole::from_double(*room)?,
        _ => return None,
    };
    u64::try_from(room).ok()
}

/// Whether a node's id begins at a player, and so means the same in every world.
fn is_in_player(id: &str) -> bool {
    id.starts_with("<player ")
}

/// Adds those of `records` that the world does not have.
fn add_records<'a>(world: &mut Json<'a>, mut records: Table<'a>) {
    if let Some(Json::Object(own)) = world.get_mut(&["objects"]) {
        records.extend(take(own));
    }
    world.insert("objects", Json::Object(records.into_iter().collect()));
}

fn empty_world<'a>() -> Json<'a> {
    Json::object([("gone", Json::Array([].into())), ("nodes", Json::Array([].into()))])
}
