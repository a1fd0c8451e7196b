//! The plugin that puts the tools into the editor.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::playtest::Playtest;
use godot::classes::editor_plugin::CustomControlContainer;
use godot::classes::{
    Button, Control, EditorInterface, EditorPlugin, HBoxContainer, IEditorPlugin, MenuButton, Os,
};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::drawing::Picture;
use super::numbering::{DIRECTIONS, number};
use super::playtest::{self, Listener, Panel};
use super::survey::Survey;
use crate::debug::PLAY_FROM;
use crate::engine::message::warn_about;
use crate::engine::{Held, cast, tree};
use crate::nodes::{
    Checkpoint, CheckpointHazard, CheckpointIndicator, CheckpointPickup, CheckpointTracker,
};

/// Seconds between two looks at the scene. A warning depends on other nodes, such as a wall that
/// was dragged over a spawn, and the editor has no signal for that.
const LOOK_INTERVAL: f64 = 0.4;

/// Registers itself when the editor loads the extension.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin, rename = CheckpointsEditorPlugin)]
struct Plugin {
    tools: Option<Rc<RefCell<Tools>>>,
    since_look: f64,
    base: Base<EditorPlugin>,
}

struct Tools {
    toolbar: Gd<HBoxContainer>,
    play: Gd<Button>,
    panel: Panel,
    listener: Gd<Listener>,
    picture: Picture,
    playtest: Option<Playtest>,
    warnings: FxHashMap<InstanceId, PackedStringArray>,
}

#[godot_api]
impl Plugin {
    #[func(gd_self)]
    fn number_checkpoints(this: Gd<Self>, choice: u32) {
        let way = DIRECTIONS.get(choice as usize);
        if let (Some(&(_, way)), Some(root), Some(mut history)) =
            (way, edited_scene(), this.get_undo_redo())
        {
            number(&root, way, &mut history);
        }
    }

    #[func(gd_self)]
    fn play_from_here(_this: Gd<Self>) {
        let (Some(root), Some(checkpoint)) = (edited_scene(), selected_checkpoint()) else {
            return;
        };
        let file = root.get_scene_file_path();
        if file.is_empty() {
            return warn_about(&checkpoint, "Save the scene before you play it from here.");
        }
        let os = Os::singleton();
        os.set_environment(PLAY_FROM, &format!("{file}\n{}", root.get_path_to(&checkpoint)));
        EditorInterface::singleton().play_custom_scene(&file);
        os.unset_environment(PLAY_FROM);
    }

    #[func]
    fn clear_playtest(&self) {
        playtest::clear(&scene_file());
    }
}

#[godot_api]
impl IEditorPlugin for Plugin {
    fn enter_tree(&mut self) {
        let tools = Tools::new(self.to_gd().upcast());
        let mut base = self.base_mut();
        base.add_control_to_container(CustomControlContainer::CANVAS_EDITOR_MENU, &tools.toolbar);
        base.add_control_to_bottom_panel(&tools.panel.control, "Playtest");
        base.add_debugger_plugin(&tools.listener);
        base.set_force_draw_over_forwarding_enabled();
        drop(base);
        self.tools = Some(Rc::new(RefCell::new(tools)));
    }

    fn exit_tree(&mut self) {
        Survey::forget();
        let Some(tools) = self.tools.take() else { return };
        let (tools, mut base) = (tools.borrow(), self.base_mut());
        base.remove_control_from_container(
            CustomControlContainer::CANVAS_EDITOR_MENU,
            &tools.toolbar,
        );
        base.remove_control_from_bottom_panel(&tools.panel.control);
        base.remove_debugger_plugin(&tools.listener);
        tools.toolbar.clone().free();
        tools.panel.control.clone().free();
    }

    fn process(&mut self, delta: f64) {
        self.since_look += delta;
        let Some(tools) = self.tools.clone() else { return };
        tools.borrow_mut().play.set_visible(selected_checkpoint().is_some());
        if self.since_look >= LOOK_INTERVAL {
            self.since_look = 0.0;
            if tools.borrow_mut().look() {
                self.base().update_overlays();
            }
        }
    }

    fn forward_canvas_force_draw_over_viewport(&mut self, canvas: Option<Gd<Control>>) {
        // Taken afresh, so that the marks follow a node while it is dragged.
        if let (Some(canvas), Some(root)) = (canvas, edited_scene()) {
            picture(&Survey::recent(&root)).draw(canvas);
        }
    }
}

impl Tools {
    fn new(plugin: Gd<EditorPlugin>) -> Self {
        let mut menu = MenuButton::new_alloc();
        menu.set_text("Checkpoints");
        menu.set_flat(false);
        menu.set_theme_type_variation("FlatMenuButton");
        let mut play = Button::new_alloc();
        play.set_text("Play From Here");
        play.set_tooltip_text("Run this scene in debug mode, starting at the selected checkpoint.");
        play.set_theme_type_variation("FlatButton");
        let theme = EditorInterface::singleton().get_editor_theme();
        play.set_button_icon(theme.and_then(|it| it.get_icon("Play", "EditorIcons")).as_ref());
        let mut toolbar = HBoxContainer::new_alloc();
        toolbar.set_name("CheckpointsToolbar");
        toolbar.add_child(&menu);
        toolbar.add_child(&play);
        toolbar.hide();

        // Methods, because the bindings warn of any closure that was connected in the editor.
        let mut panel = Panel::new();
        play.connect("pressed", &plugin.callable("play_from_here"));
        panel.clear.connect("pressed", &plugin.callable("clear_playtest"));
        if let Some(mut popup) = menu.get_popup() {
            DIRECTIONS.iter().for_each(|(label, _)| popup.add_item(*label));
            popup.connect("index_pressed", &plugin.callable("number_checkpoints"));
        }
        Self {
            toolbar,
            play,
            panel,
            listener: Listener::new_gd(),
            picture: Picture::default(),
            playtest: None,
            warnings: FxHashMap::default(),
        }
    }

    /// Brings the tools up to date with the scene, and tells whether the 2D view must be redrawn.
    fn look(&mut self) -> bool {
        let survey = edited_scene().map(|root| Survey::take(&root));
        let picture = survey.as_deref().map(picture).unwrap_or_default();
        let playtest = playtest::of_scene(&scene_file());
        let changed = picture != self.picture;
        if changed || self.playtest.as_ref() != Some(&playtest) {
            self.panel.show(&playtest, &picture.stops);
        }
        self.toolbar.set_visible(!picture.stops.is_empty());
        (self.picture, self.playtest) = (picture, Some(playtest));
        survey.iter().for_each(|survey| self.refresh_warnings(survey));
        changed
    }

    fn refresh_warnings(&mut self, survey: &Survey) {
        fn all<T: Inherits<Node>>(root: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> + use<T> {
            tree::find_all::<T>(root).into_iter().map(Gd::upcast)
        }
        let root = &survey.root;
        let nodes = (survey.managers.iter().cloned().map(Gd::upcast))
            .chain(all::<Checkpoint>(root))
            .chain(all::<CheckpointTracker>(root))
            .chain(all::<CheckpointHazard>(root))
            .chain(all::<CheckpointPickup>(root))
            .chain(all::<CheckpointIndicator>(root));
        let before = std::mem::take(&mut self.warnings);
        for mut node in nodes {
            let warnings = super::warnings(&node);
            if before.get(&node.instance_id()) != Some(&warnings) {
                node.update_configuration_warnings();
            }
            self.warnings.insert(node.instance_id(), warnings);
        }
    }
}

fn picture(survey: &Survey) -> Picture {
    let place =
        cast::<Node2D>(&survey.root).map(|root| root.get_global_transform()).unwrap_or_default();
    let playtest = playtest::of_scene(&scene_file());
    let deaths = playtest.stretches().iter().flat_map(|stretch| &stretch.deaths);
    Picture {
        stops: survey.stops.clone(),
        fall_line: survey.fall_line,
        deaths: deaths.map(|&death| place * Vector2::from_array(death)).collect(),
    }
}

fn edited_scene() -> Option<Gd<Node>> {
    EditorInterface::singleton().get_edited_scene_root().in_tree()
}

fn scene_file() -> String {
    edited_scene().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
}

fn selected_checkpoint() -> Option<Gd<Checkpoint>> {
    let selected = EditorInterface::singleton().get_selection()?.get_selected_nodes();
    tree::lineage(&selected.front()?).find_map(|node| cast(&node))
}
