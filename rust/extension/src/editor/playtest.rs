//! The playtest view. Its figures live in the editor's memory, and so in none of the game's files.

use std::collections::BTreeMap;

use checkpoints_core::playtest::{GOOD_PACE, Pace, Playtest, Stretch};
use godot::classes::control::SizeFlags;
use godot::classes::tree::SelectMode;
use godot::classes::{
    Button, EditorInterface, HBoxContainer, IEditorDebuggerPlugin, Label, Tree, VBoxContainer,
};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::scan::{CheckpointInfo, edited_scene};
use crate::debug::CHANNEL;

const COLUMNS: [&str; 5] = ["Stretch", "Attempts", "Deaths", "Time", "Pace"];

/// Receives the reports of runs that the editor has started.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorDebuggerPlugin, rename = CheckpointPlaytests)]
pub struct Playtests {
    by_scene: BTreeMap<String, Playtest>,
    /// Whether the figures have changed since they were last shown.
    pub changed: bool,
}

#[godot_api]
impl Playtests {
    pub fn of_edited_scene(&self) -> Playtest {
        self.by_scene.get(&scene_file()).cloned().unwrap_or_default()
    }

    fn record(&mut self, message: &str, data: &VarArray) -> Option<()> {
        let playtest = self.by_scene.entry(data.get(0)?.to_string()).or_default();
        let (from, seconds) = (data.get(1)?.to_string(), data.get(2)?.try_to().ok()?);
        match message.split_once(':')?.1 {
            "died" => {
                playtest.died(&from, seconds, data.get(3)?.try_to::<Vector2>().ok()?.to_array())
            }
            _ => playtest.cleared(&from, seconds, &data.get(3)?.to_string()),
        }
        Some(())
    }

    #[func]
    fn clear(&mut self) {
        self.by_scene.remove(&scene_file());
        self.changed = true;
    }
}

#[godot_api]
impl IEditorDebuggerPlugin for Playtests {
    fn has_capture(&self, capture: GString) -> bool {
        capture == CHANNEL
    }

    fn capture(&mut self, message: GString, data: VarArray, _session: i32) -> bool {
        self.changed = true;
        self.record(&message.to_string(), &data).is_some()
    }
}

fn scene_file() -> String {
    edited_scene().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
}

/// The bottom panel.
pub struct Panel {
    pub control: Gd<VBoxContainer>,
    clear: Gd<Button>,
    summary: Gd<Label>,
    table: Gd<Tree>,
}

impl Panel {
    pub fn new(playtests: &Gd<Playtests>) -> Self {
        let unit = EditorInterface::singleton().get_editor_scale();
        let mut summary = Label::new_alloc();
        summary.set_h_size_flags(SizeFlags::EXPAND_FILL);
        summary.set_clip_text(true);
        let mut clear = Button::new_alloc();
        clear.set_text("Clear");
        clear.set_tooltip_text("Forget this scene's deaths and times.");
        clear.connect("pressed", &playtests.callable("clear"));
        let mut bar = HBoxContainer::new_alloc();
        bar.add_child(&summary);
        bar.add_child(&clear);

        let mut table = Tree::new_alloc();
        table.set_columns(COLUMNS.len() as i32);
        table.set_column_titles_visible(true);
        table.set_hide_root(true);
        table.set_hide_folding(true);
        table.set_select_mode(SelectMode::ROW);
        table.set_v_size_flags(SizeFlags::EXPAND_FILL);
        for (column, title) in (0..).zip(COLUMNS) {
            table.set_column_title(column, title);
            table.set_column_title_alignment(column, HorizontalAlignment::LEFT);
            table.set_column_expand(column, matches!(title, "Stretch" | "Pace"));
            table.set_column_custom_minimum_width(column, (90.0 * unit) as i32);
        }
        let mut control = VBoxContainer::new_alloc();
        control.set_name("CheckpointsPlaytest");
        control.set_custom_minimum_size(Vector2::new(0.0, 170.0 * unit));
        control.add_child(&bar);
        control.add_child(&table);
        Self { control, clear, summary, table }
    }

    pub fn show(&mut self, playtest: &Playtest, route: &[CheckpointInfo]) {
        let mut stretches: Vec<_> = playtest.stretches().collect();
        stretches.sort_by_key(|stretch| route.iter().position(|info| *info.id == *stretch.from));
        let deaths: usize = stretches.iter().map(|stretch| stretch.deaths.len()).sum();
        let (low, high) = GOOD_PACE.into_inner();
        let figures = format!(
            "Deaths: {deaths}, marked in the 2D view. Time is play per clear, retries included; \
             aim for {low} to {high} s."
        );
        let hint = "Play this scene from the editor. Its deaths and times appear here.";
        self.summary.set_text(if stretches.is_empty() { hint } else { &figures });
        self.clear.set_disabled(stretches.is_empty());
        self.table.clear();
        self.table.create_item();
        for stretch in stretches {
            self.add_row(stretch, route);
        }
    }

    fn add_row(&mut self, stretch: &Stretch, route: &[CheckpointInfo]) {
        let name = |id: &str, none: &str| match route.iter().find(|info| info.id == id) {
            Some(info) => info.name.clone(),
            None => if id.is_empty() { none } else { id }.into(),
        };
        let to = stretch.to.as_ref().map_or_else(|| "…".into(), |to| name(to, "End"));
        let (pace, color) = match stretch.pace() {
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
        let Some(mut row) = self.table.create_item() else { return };
        for (column, text) in (0..).zip(&cells) {
            row.set_text(column, text);
        }
        row.set_custom_color(4, self.table.get_theme_color_ex(color).theme_type("Editor").done());
    }
}
