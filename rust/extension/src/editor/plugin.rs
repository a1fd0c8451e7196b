//! The plugin that puts the tools into the editor, and owns their state.

use checkpoints_core::playtest::Playtest;
use godot::classes::editor_plugin::CustomControlContainer as Container;
use godot::classes::{Control, EditorInterface, EditorPlugin, IEditorPlugin, InputEvent};
use godot::prelude::*;

use super::canvas_tools::CanvasTools;
use super::changes::ChangeWatcher;
use super::debugger::Debugger;
use super::drawing;
use super::export::ExportCheck;
use super::live_edit::LiveEdits;
use super::misses::RollbackPanel;
use super::numbering::Duplicates;
use super::playtest::PlaytestPanel;
use super::scan::{SceneScan, edited_scene};
use super::toolbar::Toolbar;
use super::warnings::SceneCheck;
use crate::debug::PlayFrom;
use crate::engine::settings::PROGRESS_SCOPE;
use crate::engine::{Held, tree};
use crate::nodes::warnings::{TABLE_GROUP, WarningTable};

/// Registers itself when the editor loads the extension.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin, rename = CheckpointsEditorPlugin)]
struct Plugin {
    controls: Option<Controls>,
    scan: SceneScan,
    playtest: Playtest,
    changes: Gd<ChangeWatcher>,
    debugger: Gd<Debugger>,
    export_check: Gd<ExportCheck>,
    canvas_tools: CanvasTools,
    duplicates: Duplicates,
    live_edits: LiveEdits,
    was_playing: bool,
    base: Base<EditorPlugin>,
}

/// The nodes that the plugin has added to the editor.
struct Controls {
    toolbar: Gd<Toolbar>,
    playtest: Gd<PlaytestPanel>,
    rollback: Gd<RollbackPanel>,
    warnings: Gd<WarningTable>,
    /// The root of the scene whose reports the panels show.
    shown_scene: Option<InstanceId>,
}

#[godot_api]
impl IEditorPlugin for Plugin {
    fn enter_tree(&mut self) {
        // An editor always has one.
        let Some(history) = self.base().get_undo_redo() else { return };
        let toolbar = Toolbar::new(history.clone());
        let rollback = RollbackPanel::new(history);
        let playtest = PlaytestPanel::new(&self.debugger);
        let mut warnings = WarningTable::new_alloc();
        // The nodes' `_get_configuration_warnings` finds the table by this group.
        warnings.add_to_group(TABLE_GROUP);

        // An editor that crashed during Play From Here has left its request behind.
        PlayFrom::remove();
        ChangeWatcher::connect(&self.changes, &mut self.to_gd().upcast());

        let debugger = self.debugger.clone();
        let export_check = self.export_check.clone();
        let mut base = self.base_mut();
        base.add_child(&warnings);
        base.add_control_to_container(Container::CANVAS_EDITOR_MENU, &toolbar);
        base.add_control_to_bottom_panel(&playtest, "Playtest");
        base.add_control_to_bottom_panel(&rollback, "Rollback");
        base.add_debugger_plugin(&debugger);
        base.add_export_plugin(&export_check);
        base.set_force_draw_over_forwarding_enabled();
        drop(base);

        self.controls = Some(Controls { toolbar, playtest, rollback, warnings, shown_scene: None });
    }

    fn exit_tree(&mut self) {
        let Some(Controls { toolbar, playtest, rollback, mut warnings, .. }) = self.controls.take()
        else {
            return;
        };
        let debugger = self.debugger.clone();
        let export_check = self.export_check.clone();
        let mut base = self.base_mut();
        base.remove_control_from_container(Container::CANVAS_EDITOR_MENU, &toolbar);
        base.remove_debugger_plugin(&debugger);
        base.remove_export_plugin(&export_check);

        // A control that is removed has no parent left to free it.
        toolbar.free();
        warnings.queue_free();
        for panel in [playtest.upcast::<Control>(), rollback.upcast()] {
            base.remove_control_from_bottom_panel(&panel);
            panel.free();
        }
    }

    fn process(&mut self, _delta: f64) {
        if self.controls.is_none() {
            return;
        }
        self.follow_running_game();

        let was_edited = self.changes.bind_mut().has_changed();
        if was_edited {
            self.scan_again();
        }
        self.update_controls(was_edited);
    }

    fn input(&mut self, event: Gd<InputEvent>) {
        let Some(controls) = &self.controls else { return };
        let mut toolbar = controls.toolbar.clone();

        // These are copied out, so that the toolbar is not borrowed while a tool edits the scene.
        let mut tool = toolbar.bind().tool;
        let history = toolbar.bind().history.clone();
        let had_preview = self.canvas_tools.preview.is_some();
        let is_used = self.canvas_tools.input(event, &mut tool, &self.scan, &history).is_some();
        toolbar.bind_mut().tool = tool;

        if is_used && let Some(mut viewport) = self.base().get_viewport() {
            viewport.set_input_as_handled();
        }
        // A preview that has just gone must be drawn over too.
        if is_used || had_preview || self.canvas_tools.preview.is_some() {
            self.base().update_overlays();
        }
    }

    fn forward_canvas_force_draw_over_viewport(&mut self, canvas: Option<Gd<Control>>) {
        if let Some(canvas) = canvas {
            self.canvas_tools.canvas = Some(canvas.clone());
            drawing::draw(canvas, &self.scan, &self.playtest, self.canvas_tools.preview.as_ref());
        }
    }
}

impl Plugin {
    /// Sends the inspector's edits to the game, and cleans up when it has ended.
    fn follow_running_game(&mut self) {
        let is_playing = EditorInterface::singleton().is_playing_scene();
        if self.was_playing && !is_playing {
            PlayFrom::remove();
        }
        self.was_playing = is_playing;

        for edit in self.live_edits.take() {
            Debugger::send_edit(&self.debugger, &edit);
        }
    }

    /// Reads the edited scene after a change, and brings what depends on it up to date.
    fn scan_again(&mut self) {
        self.scan = scan_edited_scene();
        self.canvas_tools.ground = None;
        // Renumbering changes the scene once more.
        if self.duplicates.renumber(&self.scan) {
            self.scan = scan_edited_scene();
        }

        if let Some(controls) = &mut self.controls {
            let watched = show_warnings(&self.scan, &mut controls.warnings);
            self.changes.bind_mut().watch(&watched);
        }
    }

    /// Brings the toolbar, the panels and the drawing up to date.
    fn update_controls(&mut self, was_edited: bool) {
        let Some(controls) = &mut self.controls else { return };

        // A room under a main scene has no manager.
        let is_level = !self.scan.managers.is_empty()
            || !self.scan.checkpoints.is_empty()
            || PROGRESS_SCOPE.get() != 0;
        controls.toolbar.bind_mut().update(is_level);

        let has_new_reports = std::mem::take(&mut self.debugger.bind_mut().changed);
        let is_another_scene =
            was_edited && controls.shown_scene != self.scan.root.as_ref().map(Gd::instance_id);
        if has_new_reports || is_another_scene {
            controls.shown_scene = self.scan.root.alive().map(|root| root.instance_id());
            self.playtest = self.debugger.bind().playtest();
            controls.rollback.bind_mut().show_misses(self.debugger.bind().misses());
        }
        if has_new_reports || was_edited {
            controls.playtest.bind_mut().show_playtest(&self.playtest, &self.scan.checkpoints);
            self.base().update_overlays();
        }
    }
}

fn scan_edited_scene() -> SceneScan {
    match edited_scene() {
        Some(root) => SceneScan::of(&root),
        None => SceneScan::default(),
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
        let has_changed = before.get(&node.instance_id()).cloned().unwrap_or_default() != warnings;
        table.bind_mut().by_node.insert(node.instance_id(), warnings);
        // The node reads its warnings from the table, so this comes after the insert.
        if has_changed {
            node.update_configuration_warnings();
        }
    }

    nodes.extend(check.walls.bodies.into_iter().map(Gd::upcast));
    nodes
}
