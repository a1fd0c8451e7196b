//! Scenes painted on a `TileMapLayer`. The layer makes them, so they are brought back through it.

use godot::classes::{TileMapLayer, TileSetScenesCollectionSource};
use godot::prelude::*;

use crate::engine::direct::{Class, Direct};
use crate::engine::files::load_scene;
use crate::engine::{Held, cast};

/// The cell that a node was painted on.
#[derive(Clone)]
pub struct Tile {
    pub cell: Vector2i,
    /// The id of its source in the tile set.
    source: i32,
    /// The id of its scene in that source, which a layer calls the alternative tile.
    scene: i32,
}

impl Tile {
    /// The cell of `node`, if it is a scene tile that still stands where it was made.
    pub fn of(node: &Gd<Node>) -> Option<Self> {
        let layer = as_layer(&Direct(node).parent()?)?;
        Self::on(&layer, node)
    }

    /// What [`Tile::of`] gives, for a node that is known to be a child of `layer`.
    pub fn on(layer: &Gd<TileMapLayer>, node: &Gd<Node>) -> Option<Self> {
        // A layer gives its tiles no owner, so a child that has one is from a scene file.
        let node = cast::<Node2D>(node)?;
        if node.get_owner().is_some() {
            return None;
        }

        // The layer adds the cell's place to that of the scene's root.
        let file = node.get_scene_file_path();
        let cell = layer.local_to_map(node.get_position() - root_position(&file)?);

        let tile = Self {
            cell,
            source: layer.get_cell_source_id(cell),
            scene: layer.get_cell_alternative_tile(cell),
        };
        let is_painted_there = tile.painted_scene(layer)?.get_path() == file;
        is_painted_there.then_some(tile)
    }

    /// Clears the cell, or the layer would make the node again when it next redraws.
    pub fn erase(&self, layer: &Gd<Node>) {
        if let Some(mut layer) = cast::<TileMapLayer>(layer) {
            layer.erase_cell(self.cell);
            layer.update_internals();
        }
    }

    /// Paints the cell afresh and returns its new node.
    pub fn repaint(&self, layer: &Gd<Node>) -> Option<Gd<Node>> {
        self.erase(layer);

        let mut layer = cast::<TileMapLayer>(layer)?;
        let before = layer.get_child_count();
        let cell = layer.set_cell_ex(self.cell).source_id(self.source);
        cell.atlas_coords(Vector2i::ZERO).alternative_tile(self.scene).done();
        // Without this the layer would make the node only at the end of the frame.
        layer.update_internals();

        // The new node's `_ready` has run, and may have freed the layer.
        let layer = layer.alive()?;
        if layer.get_child_count() > before { layer.get_child(before) } else { None }
    }

    /// The scene that the tile set of `layer` has for this tile. None for an ordinary tile.
    fn painted_scene(&self, layer: &Gd<TileMapLayer>) -> Option<Gd<PackedScene>> {
        // The engine logs an error for an id that it does not have, so each is checked first.
        let tile_set = layer.get_tile_set()?;
        if !tile_set.has_source(self.source) {
            return None;
        }
        let source = tile_set.get_source(self.source)?;
        let scenes = source.try_cast::<TileSetScenesCollectionSource>().ok()?;
        if !scenes.has_scene_tile_id(self.scene) {
            return None;
        }
        scenes.get_scene_tile_scene(self.scene)
    }
}

/// `node` as a layer, if it is one. This is quicker than a cast for the many nodes that are not.
pub fn as_layer(node: &Gd<Node>) -> Option<Gd<TileMapLayer>> {
    static LAYER: Class = Class::new("TileMapLayer");
    if Direct(node).is(&LAYER) { cast(node) } else { None }
}

/// The position that a scene file gives its root. None if there is no such scene.
fn root_position(file: &GString) -> Option<Vector2> {
    const ROOT_ROW: i32 = 0;

    let state = load_scene(&file.to_string())?.get_state()?;
    if state.get_node_count() == 0 {
        return None;
    }
    for index in 0..state.get_node_property_count(ROOT_ROW) {
        if state.get_node_property_name(ROOT_ROW, index) == "position" {
            return Some(
                state.get_node_property_value(ROOT_ROW, index).try_to().unwrap_or_default(),
            );
        }
    }
    Some(Vector2::ZERO)
}
