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
const PACE_SETTINGS: [&str; 2] = [
    "checkpoints/playtest/shortest_stretch_seconds",
    "checkpoints/playtest/longest_stretch_seconds",
];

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
        add_pace_settings();
        let (summary, mut clear, mut table) =
            (Label::new_alloc(), Button::new_alloc(), table::new(&COLUMNS, &["Stretch", "Pace"]));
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

    pub fn show_playtest(&mut self, playtest: &Playtest, route: &[CheckpointInfo]) {
        let mut stretches: Vec<_> = playtest.stretches().collect();
        stretches.sort_by_key(|stretch| route.iter().position(|info| *info.id == *stretch.from));
        let deaths: usize = stretches.iter().map(|stretch| stretch.deaths.len()).sum();
        let (low, high) = good_pace().into_inner();
        let figures = format!(
            "Deaths: {deaths}, marked in the 2D view. Time is play per clear, retries included; \
             aim for {low} to {high} s."
        );
        let hint = "Play this scene from the editor. Its deaths and times appear here.";
        self.summary.set_text(if stretches.is_empty() { hint } else { &figures });
        self.clear.set_disabled(stretches.is_empty());
        table::clear(&mut self.table);
        for stretch in stretches {
            self.add_row(stretch, route);
        }
    }

    fn add_row(&mut self, stretch: &Stretch, route: &[CheckpointInfo]) {
        let name = |id: &str, none: &str| match route.iter().find(|info| info.id == id) {
            Some(info) if info.order > 0 => format!("{}. {}", info.order, info.name),
            Some(info) => info.name.clone(),
            None => if id.is_empty() { none } else { id }.into(),
        };
        let to = stretch.to.as_ref().map_or_else(|| "…".into(), |to| name(to, "End"));
        let (pace, color) = match stretch.pace(&good_pace()) {
            Pace::DeathLoop => ("Death loop: move this spawn away from danger", "error_color"),
            Pace::Unfinished => ("Not cleared yet", "font_disabled_color"),
            Pace::Short => ("Short: space these checkpoints out", "warning_color"),
            Pace::Good => ("Good", "success_color"),
            Pace::Long => ("Long: add a checkpoint", "error_color"),
        };
        let cells = [
            format!("{} → {to}", name(&stretch.from, "Start")),
            stretch.attempts().to_string(),
            stretch.deaths.len().to_string(),
            format!("{:.1} s", stretch.seconds()),
            pace.into(),
        ];
        let Some(mut row) = table::add_row(&mut self.table, &cells) else { return };
        row.set_metadata(0, &(&*stretch.from).to_variant());
        row.set_custom_color(4, self.table.get_theme_color_ex(color).theme_type("Editor").done());
    }

    /// Selects where the stretch begins, and centres the 2D view on it.
    #[func]
    fn go_to_stretch(&self) {
        let Some((row, root)) = self.table.get_selected().zip(edited_scene()) else { return };
        let (from, scan, mut editor) =
            (row.get_metadata(0).to_string(), SceneScan::of(&root), EditorInterface::singleton());
        let checkpoint = scan
            .checkpoints
            .iter()
            .find(|info| info.id == from)
            .and_then(|info| info.node.in_tree());
        let Some(start) = checkpoint.map(Gd::upcast).or_else(|| scan.player()) else { return };
        editor.set_main_screen_editor("2D");
        if let Some(mut selection) = editor.get_selection() {
            selection.clear();
            selection.add_node(&start);
        }
        let views = editor.get_editor_main_screen().map(|screen| {
            screen.find_children_ex("*").type_("CanvasItemEditor").owned(false).done()
        });
        for mut view in
            views.iter().flat_map(Array::iter_shared).filter(|view| view.has_method("center_at"))
        {
            view.call("center_at", vslice![start.get_global_position()]);
        }
    }
}

/// A setting at its initial value is not written to `project.godot`.
fn add_pace_settings() {
    let mut settings = ProjectSettings::singleton();
    for (name, seconds) in PACE_SETTINGS.into_iter().zip([GOOD_PACE.start(), GOOD_PACE.end()]) {
        if !settings.has_setting(name) {
            settings.set_setting(name, &seconds.to_variant());
        }
        settings.set_initial_value(name, &seconds.to_variant());
        settings.set_as_basic(name, true);
    }
}

fn good_pace() -> RangeInclusive<f64> {
    let [low, high] = PACE_SETTINGS
        .map(|name| ProjectSettings::singleton().get_setting(name).try_to_relaxed().ok());
    low.unwrap_or(*GOOD_PACE.start())..=high.unwrap_or(*GOOD_PACE.end())
}
