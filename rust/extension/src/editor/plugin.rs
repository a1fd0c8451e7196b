//! The plugin that puts the tools into the editor, and owns their state.

use godot::classes::editor_plugin::CustomControlContainer as Container;
use godot::classes::{Control, EditorPlugin, IEditorPlugin};
use godot::prelude::*;

use super::changes::ChangeWatcher;
use super::drawing;
use super::playtest::{Panel, Playtests};
use super::scan::{SceneScan, edited_scene};
use super::toolbar::Toolbar;
use super::warnings::SceneCheck;
use crate::engine::{Held, tree};
use crate::nodes::warnings::{GROUP, WarningTable};

/// Registers itself when the editor loads the extension.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin, rename = CheckpointsEditorPlugin)]
struct Plugin {
    tools: Option<Tools>,
    scan: SceneScan,
    changes: Gd<ChangeWatcher>,
    playtests: Gd<Playtests>,
    base: Base<EditorPlugin>,
}

struct Tools {
    toolbar: Gd<Toolbar>,
    panel: Panel,
    warnings: Gd<WarningTable>,
}

#[godot_api]
impl IEditorPlugin for Plugin {
    fn enter_tree(&mut self) {
        let Some(history) = self.base().get_undo_redo() else { return };
        let (toolbar, panel) = (Toolbar::new(history), Panel::new(&self.playtests));
        let (mut warnings, playtests) = (WarningTable::new_alloc(), self.playtests.clone());
        warnings.add_to_group(GROUP);
        ChangeWatcher::connect(&self.changes, &mut self.to_gd().upcast());
        let mut base = self.base_mut();
        base.add_child(&warnings);
        base.add_control_to_container(Container::CANVAS_EDITOR_MENU, &toolbar);
        base.add_control_to_bottom_panel(&panel.control, "Playtest");
        base.add_debugger_plugin(&playtests);
        base.set_force_draw_over_forwarding_enabled();
        drop(base);
        self.tools = Some(Tools { toolbar, panel, warnings });
    }

    fn exit_tree(&mut self) {
        let Some(Tools { toolbar, panel, .. }) = self.tools.take() else { return };
        let playtests = self.playtests.clone();
        let mut base = self.base_mut();
        base.remove_control_from_container(Container::CANVAS_EDITOR_MENU, &toolbar);
        base.remove_control_from_bottom_panel(&panel.control);
        base.remove_debugger_plugin(&playtests);
        toolbar.free();
        panel.control.free();
    }

    fn process(&mut self, _delta: f64) {
        let Some(tools) = &mut self.tools else { return };
        tools.toolbar.bind_mut().follow_selection();
        let edited = self.changes.bind_mut().has_changed();
        if edited {
            self.scan = edited_scene().map(|root| SceneScan::of(&root)).unwrap_or_default();
            let watched = show_warnings(&self.scan, &mut tools.warnings);
            self.changes.bind_mut().watch(&watched);
        }
        if std::mem::take(&mut self.playtests.bind_mut().changed) || edited {
            tools.toolbar.set_visible(!self.scan.checkpoints.is_empty());
            tools.panel.show(&self.playtests.bind().of_edited_scene(), &self.scan.checkpoints);
            self.base().update_overlays();
        }
    }

    fn forward_canvas_force_draw_over_viewport(&mut self, canvas: Option<Gd<Control>>) {
        if let Some(canvas) = canvas {
            drawing::draw(canvas, &self.scan, &self.playtests.bind().of_edited_scene());
        }
    }
}

/// Brings the Scene dock's warning signs up to date, and returns the nodes that they depend on.
fn show_warnings(scan: &SceneScan, table: &mut Gd<WarningTable>) -> Vec<Gd<Node>> {
    let Some(root) = scan.root.in_tree() else { return Vec::new() };
    let check = SceneCheck::new(&root, scan);
    let mut nodes = tree::family(&root);
    nodes.retain(|node| node.get_class().begins_with("Checkpoint"));
    let before = std::mem::take(&mut table.bind_mut().by_node);
    for node in &mut nodes {
        let warnings: PackedStringArray = check.warnings(node).iter().map(GString::from).collect();
        let changed = before.get(&node.instance_id()).cloned().unwrap_or_default() != warnings;
        table.bind_mut().by_node.insert(node.instance_id(), warnings);
        if changed {
            node.update_configuration_warnings();
        }
    }
    nodes.into_iter().chain(check.walls.bodies.into_iter().map(Gd::upcast)).collect()
}
