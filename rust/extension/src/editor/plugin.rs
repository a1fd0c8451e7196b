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
use crate::nodes::warnings::{GROUP, WarningTable};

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
        let Some(history) = self.base().get_undo_redo() else { return };
        let (debugger, export_check) = (self.debugger.clone(), self.export_check.clone());
        let (toolbar, rollback) = (Toolbar::new(history.clone()), RollbackPanel::new(history));
        let (playtest, mut warnings) = (PlaytestPanel::new(&debugger), WarningTable::new_alloc());
        warnings.add_to_group(GROUP);
        PlayFrom::remove();
        ChangeWatcher::connect(&self.changes, &mut self.to_gd().upcast());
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
        let Some(Controls { toolbar, playtest, rollback, .. }) = self.controls.take() else {
            return;
        };
        let (debugger, export_check) = (self.debugger.clone(), self.export_check.clone());
        let mut base = self.base_mut();
        base.remove_control_from_container(Container::CANVAS_EDITOR_MENU, &toolbar);
        base.remove_debugger_plugin(&debugger);
        base.remove_export_plugin(&export_check);
        toolbar.free();
        for panel in [playtest.upcast::<Control>(), rollback.upcast()] {
            base.remove_control_from_bottom_panel(&panel);
            panel.free();
        }
    }

    fn process(&mut self, _delta: f64) {
        let Some(controls) = &mut self.controls else { return };
        let is_playing = EditorInterface::singleton().is_playing_scene();
        if std::mem::replace(&mut self.was_playing, is_playing) && !is_playing {
            PlayFrom::remove();
        }
        for edit in self.live_edits.take() {
            Debugger::send_edit(&self.debugger, &edit);
        }
        let edited = self.changes.bind_mut().has_changed();
        if edited {
            let scan = || edited_scene().map(|root| SceneScan::of(&root)).unwrap_or_default();
            self.scan = scan();
            self.canvas_tools.ground = None;
            if self.duplicates.renumber(&self.scan) {
                self.scan = scan();
            }
            let watched = show_warnings(&self.scan, &mut controls.warnings);
            self.changes.bind_mut().watch(&watched);
        }
        // A room under a main scene has no manager.
        let is_level = !self.scan.managers.is_empty()
            || !self.scan.checkpoints.is_empty()
            || PROGRESS_SCOPE.get() != 0;
        controls.toolbar.bind_mut().update(is_level);
        let has_news = std::mem::take(&mut self.debugger.bind_mut().changed);
        let is_another_scene =
            edited && controls.shown_scene != self.scan.root.as_ref().map(Gd::instance_id);
        if has_news || is_another_scene {
            controls.shown_scene = self.scan.root.alive().map(|root| root.instance_id());
            self.playtest = self.debugger.bind().playtest();
            controls.rollback.bind_mut().show_misses(self.debugger.bind().misses());
        }
        if has_news || edited {
            controls.playtest.bind_mut().show_playtest(&self.playtest, &self.scan.checkpoints);
            self.base().update_overlays();
        }
    }

    fn input(&mut self, event: Gd<InputEvent>) {
        let Some(mut toolbar) = self.controls.as_ref().map(|controls| controls.toolbar.clone())
        else {
            return;
        };
        let (mut tool, history) = (toolbar.bind().tool, toolbar.bind().history.clone());
        let had_preview = self.canvas_tools.preview.is_some();
        let is_used = self.canvas_tools.input(event, &mut tool, &self.scan, &history).is_some();
        toolbar.bind_mut().tool = tool;
        if let Some(mut viewport) = self.base().get_viewport().filter(|_| is_used) {
            viewport.set_input_as_handled();
        }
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
