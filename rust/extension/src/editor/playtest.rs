//! The Playtest panel: how long each stretch of the edited scene takes, and how often it kills.

use std::ops::RangeInclusive;

use checkpoints_core::playtest::{GOOD_PACE, Pace, Playtest, Stretch};
use godot::classes::{Button, EditorInterface, Label, ProjectSettings, Tree};
use godot::prelude::*;

use super::debugger::Debugger;
use super::scan::{CheckpointInfo, SceneScan, edited_scene};
use super::table;
use crate::engine::Held;

const COLUMNS: [&str; 5] = ["Stretch", "Attempts", "Deaths", "Time", "Pace"];
const PACE_COLUMN: i32 = 4;
/// The project settings that bound a good pace.
const SHORTEST: &str = "checkpoints/playtest/shortest_stretch_seconds";
const LONGEST: &str = "checkpoints/playtest/longest_stretch_seconds";

/// The bottom panel, with a row for each stretch that was played.
#[derive(GodotClass)]
#[class(no_init, tool, internal, base = VBoxContainer, rename = CheckpointPlaytestPanel)]
pub struct PlaytestPanel {
    clear: Gd<Button>,
    summary: Gd<Label>,
    table: Gd<Tree>,
}

#[godot_api]
impl PlaytestPanel {
    pub fn new(debugger: &Gd<Debugger>) -> Gd<Self> {
        add_setting(SHORTEST, *GOOD_PACE.start());
        add_setting(LONGEST, *GOOD_PACE.end());

        let summary = Label::new_alloc();
        let mut clear = Button::new_alloc();
        let mut table = table::new(&COLUMNS, &["Stretch", "Pace"]);
        let mut this = Gd::from_object(Self {
            clear: clear.clone(),
            summary: summary.clone(),
            table: table.clone(),
        });

        clear.set_text("Clear");
        clear.set_tooltip_text("Forget this scene's deaths and times.");
        clear.connect("pressed", &debugger.callable("clear"));
        table.connect("item_activated", &this.callable("go_to_stretch"));
        this.set_name("CheckpointsPlaytest");
        table::lay_out_panel(this.clone().upcast(), summary, &[clear], &table);
        this
    }

    /// Shows the stretches of `playtest` in the order of `route`.
    pub fn show_playtest(&mut self, playtest: &Playtest, route: &[CheckpointInfo]) {
        // The level's start is not in the route, so it sorts first.
        let mut stretches: Vec<_> = playtest.stretches().collect();
        stretches.sort_by_key(|stretch| route.iter().position(|info| *info.id == *stretch.from));

        self.summary.set_text(&summary(&stretches));
        self.clear.set_disabled(stretches.is_empty());
        table::clear(&mut self.table);
        for stretch in stretches {
            self.add_row(stretch, route);
        }
    }

    fn add_row(&mut self, stretch: &Stretch, route: &[CheckpointInfo]) {
        let (pace, color) = match stretch.pace(&good_pace()) {
            Pace::DeathLoop => ("Death loop: move this spawn away from danger", "error_color"),
            Pace::Unfinished => ("Not cleared yet", "font_disabled_color"),
            Pace::Short => ("Short: space these checkpoints out", "warning_color"),
            Pace::Good => ("Good", "success_color"),
            Pace::Long => ("Long: add a checkpoint", "error_color"),
        };
        let cells = [
            title(stretch, route),
            stretch.attempts().to_string(),
            stretch.deaths.len().to_string(),
            format!("{:.1} s", stretch.seconds()),
            pace.into(),
        ];

        let Some(mut row) = table::add_row(&mut self.table, &cells) else { return };
        // For `go_to_stretch`.
        row.set_metadata(0, &(&*stretch.from).to_variant());
        let color = self.table.get_theme_color_ex(color).theme_type("Editor").done();
        row.set_custom_color(PACE_COLUMN, color);
    }

    /// Selects where the stretch begins, and centres the 2D view on it.
    #[func]
    fn go_to_stretch(&self) {
        let Some(row) = self.table.get_selected() else { return };
        let Some(root) = edited_scene() else { return };
        let from = row.get_metadata(0).to_string();
        let Some(start) = start_node(&SceneScan::of(&root), &from) else { return };

        let mut editor = EditorInterface::singleton();
        editor.set_main_screen_editor("2D");
        if let Some(mut selection) = editor.get_selection() {
            selection.clear();
            selection.add_node(&start);
        }
        centre_view_on(start.get_global_position());
    }
}

fn summary(stretches: &[&Stretch]) -> String {
    if stretches.is_empty() {
        return "Play this scene from the editor. Its deaths and times appear here.".into();
    }
    let deaths: usize = stretches.iter().map(|stretch| stretch.deaths.len()).sum();
    let (low, high) = good_pace().into_inner();
    format!(
        "Deaths: {deaths}, marked in the 2D view. Time is play per clear, retries included; \
         aim for {low} to {high} s."
    )
}

/// Names a stretch by its two ends, as in `2. Bridge → 3. Tower`.
fn title(stretch: &Stretch, route: &[CheckpointInfo]) -> String {
    let from = name_of(&stretch.from, route).unwrap_or("Start".into());
    let to = match &stretch.to {
        Some(to) => name_of(to, route).unwrap_or("End".into()),
        None => "…".into(),
    };
    format!("{from} → {to}")
}

/// What the table calls a checkpoint. None for an empty id, which is the level's start or its end.
fn name_of(id: &str, route: &[CheckpointInfo]) -> Option<String> {
    match route.iter().find(|info| info.id == id) {
        Some(info) if info.order > 0 => Some(format!("{}. {}", info.order, info.name)),
        Some(info) => Some(info.name.clone()),
        None if id.is_empty() => None,
        // The scene does not have it, or not any more.
        None => Some(id.into()),
    }
}

/// The checkpoint with this id, or else the player, who stands at the level's start.
fn start_node(scan: &SceneScan, id: &str) -> Option<Gd<Node2D>> {
    if let Some(info) = scan.checkpoints.iter().find(|info| info.id == id)
        && let Some(checkpoint) = info.node.in_tree()
    {
        return Some(checkpoint.upcast());
    }
    scan.player()
}

/// The editor's API cannot move the 2D view. Its own class has a method for that, which may go.
fn centre_view_on(place: Vector2) {
    let Some(screen) = EditorInterface::singleton().get_editor_main_screen() else { return };
    let views = screen.find_children_ex("*").type_("CanvasItemEditor").owned(false).done();
    for mut view in views.iter_shared() {
        if view.has_method("center_at") {
            view.call("center_at", vslice![place]);
        }
    }
}

fn add_setting(name: &str, seconds: f64) {
    let mut settings = ProjectSettings::singleton();
    if !settings.has_setting(name) {
        settings.set_setting(name, &seconds.to_variant());
    }
    // A setting at its initial value is not written to `project.godot`.
    settings.set_initial_value(name, &seconds.to_variant());
    settings.set_as_basic(name, true);
}

/// The seconds that a stretch should take in this project.
fn good_pace() -> RangeInclusive<f64> {
    let settings = ProjectSettings::singleton();
    let low = settings.get_setting(SHORTEST).try_to_relaxed().unwrap_or(*GOOD_PACE.start());
    let high = settings.get_setting(LONGEST).try_to_relaxed().unwrap_or(*GOOD_PACE.end());
    low..=high
}
