//! `CheckpointIndicator`.

mod notices;
mod widgets;

use std::rc::Rc;

use checkpoints_core::Id;
use godot::classes::control::{LayoutPreset, MouseFilter};
use godot::classes::notify::ControlNotification;
use godot::classes::{Control, IControl};
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use notices::Notices;
use widgets::{Widgets, format_time};

use super::reentry::unbound;
use super::validator::Validator;
use super::{CheckpointManager, inspector};
use crate::engine::{Held, Subscription, in_editor};
use crate::session;

/// A ready-made display: a notice on reaching a checkpoint and on saving, the pickup counts, the level time, and an
/// arrow to the active checkpoint while it is off screen.
///
/// Put it in a [CanvasLayer]. Its texts are translated. A [Theme] styles it through the [Label] type
/// variations `CheckpointNotice`, `CheckpointSaved`, `CheckpointCounts`, `CheckpointTime` and
/// `CheckpointSplit`, and the colors `arrow_color`, `ahead_color` and `behind_color` of the type `CheckpointIndicator`.
#[derive(GodotClass)]
#[class(tool, base = Control)]
pub struct CheckpointIndicator {
    /// The manager to show. If empty, that of the level.
    #[export]
    #[var(get)]
    manager: Option<Gd<CheckpointManager>>,

    /// Shown when a checkpoint is reached. If empty, nothing is.
    #[export_group(name = "Notices")]
    #[export]
    reached_text: GString,

    /// Shown when the game has been saved. If empty, nothing is.
    #[export]
    saved_text: GString,

    /// Shown when a save has failed. If empty, nothing is.
    #[export]
    save_failed_text: GString,

    /// Seconds for which a notice stays.
    #[export(range = (0.0, 10.0, 0.1, or_greater, suffix = "s"))]
    #[var(set)]
    notice_time: f64,

    /// If `true`, a line is shown for each kind of pickup that has been collected.
    #[export_group(name = "Counts")]
    #[export]
    show_counts: bool,

    /// One kind's line. `{kind}`, `{banked}`, `{loose}` and `{total}` are filled in.
    #[export]
    count_text: GString,

    /// Added to the line while some are loose. It is filled in likewise.
    #[export]
    loose_text: GString,

    /// If `true`, the level time is shown, and at each checkpoint how that compares with the best.
    #[export_group(name = "Time")]
    #[export]
    show_time: bool,

    /// If `true`, an arrow at the edge points to the active checkpoint while it is off screen.
    #[export_group(name = "Arrow")]
    #[export]
    show_arrow: bool,

    /// Seconds for which the screen fades out before a respawn, a door or a teleport, and in again
    /// afterwards. It lasts through a change of scene. If 0, there is no fade.
    #[export_group(name = "Fade")]
    #[export(range = (0.0, 2.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    fade_time: f64,

    widgets: Option<Widgets>,
    notices: Rc<Notices>,
    /// The manager's signals.
    subscriptions: Vec<Subscription>,
    validator: Validator,
    base: Base<Control>,
}

#[godot_api]
impl CheckpointIndicator {
    #[func]
    fn get_manager(&self) -> Option<Gd<CheckpointManager>> {
        self.manager.alive()
    }

    #[func]
    fn set_fade_time(&mut self, seconds: f64) {
        self.fade_time =
            self.validator.measure(&self.to_gd().upcast(), "fade_time", seconds, self.fade_time);
    }

    #[func]
    fn set_notice_time(&mut self, seconds: f64) {
        let node = self.to_gd().upcast();
        self.notice_time = self.validator.measure(&node, "notice_time", seconds, self.notice_time);
    }
}

#[godot_api]
impl IControl for CheckpointIndicator {
    fn init(base: Base<Control>) -> Self {
        let mut control = base.to_init_gd();
        control.set_anchors_preset(LayoutPreset::FULL_RECT);
        control.set_mouse_filter(MouseFilter::IGNORE);
        Self {
            manager: None,
            reached_text: "Checkpoint reached".into(),
            saved_text: "Saved".into(),
            save_failed_text: "Could not save".into(),
            notice_time: 2.0,
            show_counts: true,
            count_text: "{kind}: {banked}".into(),
            loose_text: " +{loose}".into(),
            show_time: false,
            show_arrow: true,
            fade_time: 0.0,
            widgets: None,
            notices: Rc::default(),
            subscriptions: Vec::new(),
            validator: Validator::default(),
            base,
        }
    }

    fn on_notification(&mut self, what: ControlNotification) {
        if in_editor() {
            return;
        }
        match what {
            ControlNotification::READY => {
                self.validator.print_waiting(&self.to_gd().upcast());
                unbound(self, Self::build);
            }
            ControlNotification::INTERNAL_PROCESS => unbound(self, Self::update),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let options = [("count_text", self.show_counts), ("loose_text", self.show_counts)];
        inspector::fit(property, &["show_counts"], &options);
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}

/// What the indicator shows of its level.
#[derive(Default)]
struct LevelState {
    /// Each kind, with its banked and its loose count.
    counts: Vec<(Id, i64, i64)>,
    /// The active checkpoint's, if that is in this room.
    spawn: Option<Vector2>,
    /// None outside a level.
    time: Option<f64>,
}

impl CheckpointIndicator {
    fn build(this: &Gd<Self>) {
        let mut this = this.clone();
        if this.bind().widgets.is_none() {
            let widgets = Widgets::add_to(&mut this.clone().upcast());
            this.bind_mut().widgets = Some(widgets);
        }
        this.set_process_internal(true);
        Self::connect_manager(&this);
    }

    /// Finds its manager and listens to it. An indicator that outlives levels gets another in each.
    fn connect_manager(this: &Gd<Self>) -> Option<Gd<CheckpointManager>> {
        let named = this.bind().manager.in_tree();
        let manager = named.or_else(|| CheckpointManager::of(Some(this.clone().upcast())))?;

        let node = manager.clone().upcast();
        let is_connected =
            this.bind().subscriptions.first().is_some_and(|first| first.is_on(&node));
        if !is_connected {
            let subscriptions = Notices::listen(&this.bind().notices, &node);
            this.clone().bind_mut().subscriptions = subscriptions;
        }
        Some(manager)
    }

    fn update(this: &Gd<Self>) {
        let session = session::get();
        let mut state = LevelState::default();
        if let Some(manager) = Self::connect_manager(this)
            && let Some((level, _)) = session.managers.level_of(&session, &manager.upcast())
        {
            state = LevelState {
                counts: level.run.read(|run| run.progress().counts()),
                spawn: level.checkpoints.spawn_here(),
                time: Some(level.run.read(|run| run.progress().level_time())),
            };
        }

        let this = this.bind();
        if this.fade_time > 0.0 {
            session.services.fade.request(this.fade_time);
        }
        this.notices.advance(this.base().get_process_delta_time(), this.notice_time);
        if let Some(widgets) = &this.widgets {
            this.show_notices(widgets);
            this.show_level(widgets, state);
        }
    }

    fn show_notices(&self, widgets: &Widgets) {
        let notices = &self.notices;
        let written_text =
            if notices.has_save_failed() { &self.save_failed_text } else { &self.saved_text };
        let shown = [
            (&widgets.notice, &self.reached_text, &notices.reached),
            (&widgets.saved, written_text, &notices.written),
        ];
        for (label, text, notice) in shown {
            let text = self.translated(&text.to_string());
            widgets::show_text(label, &text, notice.opacity(self.notice_time));
        }

        let split = if self.show_time { notices.last_split() } else { None };
        widgets.show_split(&self.base(), split, notices.split.opacity(self.notice_time));
    }

    fn show_level(&self, widgets: &Widgets, state: LevelState) {
        let mut lines = Vec::new();
        if self.show_counts {
            for (kind, banked, loose) in state.counts {
                lines.push(self.count_line(&kind, banked, loose));
            }
        }
        if let Some(mut label) = widgets.counts.alive() {
            label.set_text(&lines.join("\n"));
        }

        let time = match state.time {
            Some(seconds) if self.show_time => format_time(seconds),
            _ => String::new(),
        };
        widgets::show_text(&widgets.time, &time, Some(1.0));

        let target = if self.show_arrow { state.spawn } else { None };
        widgets.point_arrow(&self.base(), target);
    }

    fn count_line(&self, kind: &str, banked: i64, loose: i64) -> String {
        let mut line = self.translated(&self.count_text.to_string());
        if loose != 0 {
            line += &self.translated(&self.loose_text.to_string());
        }
        // The kind comes last, so that braces in its name stay as they are.
        line.replace("{banked}", &banked.to_string())
            .replace("{loose}", &loose.to_string())
            .replace("{total}", &banked.saturating_add(loose).to_string())
            .replace("{kind}", &self.translated(kind))
    }

    fn translated(&self, text: &str) -> String {
        self.base().tr(text).to_string()
    }
}
