//! The playtest view. Its figures live in the editor's memory, and so in none of the game's files.

use std::cell::RefCell;
use std::collections::BTreeMap;

use checkpoints_core::playtest::{GOOD_PACE, Pace, Playtest, Stretch};
use godot::classes::control::SizeFlags;
use godot::classes::tree::SelectMode;
use godot::classes::{
    Button, EditorDebuggerPlugin, EditorInterface, HBoxContainer, IEditorDebuggerPlugin, Label,
    Tree, VBoxContainer,
};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::survey::Stop;
use crate::debug::{CHANNEL, Report};

const COLUMNS: [&str; 5] = ["Stretch", "Attempts", "Deaths", "Time", "Pace"];

thread_local! {
    /// By scene file.
    static PLAYTESTS: RefCell<BTreeMap<String, Playtest>> = RefCell::default();
}

/// What has been reported for a scene.
pub fn of_scene(file: &str) -> Playtest {
    PLAYTESTS.with_borrow(|playtests| playtests.get(file).cloned()).unwrap_or_default()
}

/// Forgets what has been reported for a scene.
pub fn clear(file: &str) {
    PLAYTESTS.with_borrow_mut(|playtests| playtests.remove(file));
}

/// Receives the reports of runs that the editor has started.
#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorDebuggerPlugin, rename = CheckpointPlaytestListener)]
pub struct Listener {
    base: Base<EditorDebuggerPlugin>,
}

#[godot_api]
impl IEditorDebuggerPlugin for Listener {
    fn has_capture(&self, capture: GString) -> bool {
        capture == CHANNEL
    }

    fn capture(&mut self, _message: GString, data: VarArray, _session: i32) -> bool {
        let Some(Report { scene, from, seconds, end }) = Report::receive(&data) else {
            return false;
        };
        PLAYTESTS.with_borrow_mut(|playtests| {
            let playtest = playtests.entry(scene).or_default();
            match end {
                Ok(to) => playtest.cleared(&from, seconds, &to),
                Err(place) => playtest.died(&from, seconds, place.to_array()),
            }
        });
        true
    }
}

/// The bottom panel.
pub struct Panel {
    pub control: Gd<VBoxContainer>,
    pub clear: Gd<Button>,
    summary: Gd<Label>,
    table: Gd<Tree>,
}

impl Panel {
    pub fn new() -> Self {
        let unit = EditorInterface::singleton().get_editor_scale();
        let mut summary = Label::new_alloc();
        summary.set_h_size_flags(SizeFlags::EXPAND_FILL);
        summary.set_clip_text(true);
        let mut clear = Button::new_alloc();
        clear.set_text("Clear");
        clear.set_tooltip_text("Forget this scene's deaths and times.");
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

    pub fn show(&mut self, playtest: &Playtest, stops: &[Stop]) {
        let mut stretches: Vec<_> = playtest.stretches().iter().collect();
        stretches.sort_by_key(|it| stops.iter().position(|stop| *stop.id == *it.from));
        let deaths: usize = stretches.iter().map(|stretch| stretch.deaths.len()).sum();
        self.summary.set_text(&match stretches.is_empty() {
            true => "Play this scene from the editor. Its deaths and times appear here.".into(),
            false => format!(
                "Deaths: {deaths}, marked in the 2D view. Time is play per clear, retries included; \
                 aim for {} to {} s.",
                GOOD_PACE.start(),
                GOOD_PACE.end()
            ),
        });
        self.clear.set_disabled(stretches.is_empty());
        self.table.clear();
        self.table.create_item();
        stretches.into_iter().for_each(|stretch| self.add_row(stretch, stops));
    }

    fn add_row(&mut self, stretch: &Stretch, stops: &[Stop]) {
        let name = |id: &str, none: &str| match stops.iter().find(|stop| stop.id == id) {
            Some(stop) => stop.name.clone(),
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
        (0..).zip(&cells).for_each(|(column, text)| row.set_text(column, text));
        row.set_custom_color(4, self.table.get_theme_color_ex(color).theme_type("Editor").done());
    }
}
