//! `CheckpointIndicator`.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::Id;
use godot::classes::control::{GrowDirection, LayoutPreset, MouseFilter};
use godot::classes::node::{AutoTranslateMode, InternalMode};
use godot::classes::notify::ControlNotification;
use godot::classes::{Control, IControl, Label, Polygon2D};
use godot::global::HorizontalAlignment;
use godot::prelude::*;
use godot::register::info::PropertyInfo;

use super::validator::Validator;
use super::{CheckpointManager, inspector};
use crate::engine::{Held, Subscription, in_editor};
use crate::session;

const MARGIN: f32 = 16.0;
const FADE_SECONDS: f64 = 0.4;
const ARROW_COLOR: Color = Color::from_rgb(1.0, 0.72, 0.3);

/// A ready-made display: a notice on reaching a checkpoint and on saving, the pickup counts, and an
/// arrow to the active checkpoint while it is off screen.
///
/// Put it in a [CanvasLayer]. Its texts are translated. A [Theme] styles it through the [Label] type
/// variations `CheckpointNotice`, `CheckpointSaved` and `CheckpointCounts`, and the color
/// `arrow_color` of the type `CheckpointIndicator`.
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

struct Widgets {
    notice: Gd<Label>,
    saved: Gd<Label>,
    counts: Gd<Label>,
    arrow: Gd<Polygon2D>,
}

/// Seconds since each thing happened.
#[derive(Default)]
struct Notices {
    reached: Cell<Option<f64>>,
    written: Cell<Option<f64>>,
    failed: Cell<bool>,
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
        let react: fn(&Gd<Self>) = match what {
            _ if in_editor() => return,
            ControlNotification::READY => {
                self.validator.print_waiting(&self.to_gd().upcast());
                Self::build
            }
            ControlNotification::INTERNAL_PROCESS => Self::update,
            _ => return,
        };
        let this = self.to_gd();
        let _reentrant = self.base_mut();
        react(&this);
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

    fn connect_manager(this: &Gd<Self>) -> Option<Gd<CheckpointManager>> {
        let named = this.bind().manager.in_tree();
        let manager = named.or_else(|| CheckpointManager::of(Some(this.clone().upcast())))?;
        let node = manager.clone().upcast();
        if !this.bind().subscriptions.first().is_some_and(|first| first.is_on(&node)) {
            let subscribe = |signal, note: fn(&Notices)| {
                let notices = this.bind().notices.clone();
                Subscription::new(&manager, signal, move |_| note(&notices))
            };
            let subscriptions = vec![
                subscribe("checkpoint_reached", |notices| notices.reached.set(Some(0.0))),
                subscribe("saved", |notices| notices.written.set(Some(0.0))),
                subscribe("saved", |notices| notices.failed.set(false)),
                subscribe("save_failed", |notices| notices.written.set(Some(0.0))),
                subscribe("save_failed", |notices| notices.failed.set(true)),
            ];
            this.clone().bind_mut().subscriptions = subscriptions;
        }
        Some(manager)
    }

    fn update(this: &Gd<Self>) {
        let (session, manager) = (session::get(), Self::connect_manager(this));
        let assignment =
            manager.and_then(|manager| session.managers.level_of(&session, &manager.upcast()));
        let level = assignment.map(|(level, _)| level);
        let counts = level.as_ref().map(|level| level.run.read(|run| run.progress().counts()));
        let spawn = level.and_then(|level| level.checkpoints.spawn_here());
        if this.bind().fade_time > 0.0 {
            session.services.fade.request(this.bind().fade_time);
        }
        this.bind().show_state(counts.unwrap_or_default(), spawn);
    }

    fn show_state(&self, counts: Vec<(Id, i64, i64)>, spawn: Option<Vector2>) {
        let (Some(widgets), notices) = (&self.widgets, &self.notices) else { return };
        self.show_notice(&widgets.notice, &self.reached_text, &notices.reached);
        let written = if notices.failed.get() { &self.save_failed_text } else { &self.saved_text };
        self.show_notice(&widgets.saved, written, &notices.written);
        if let Some(mut label) = widgets.counts.alive() {
            let shown = counts.into_iter().filter(|_| self.show_counts);
            let lines: Vec<_> = shown.map(|count| self.count_line(count)).collect();
            label.set_text(&lines.join("\n"));
        }
        self.point(&widgets.arrow, spawn.filter(|_| self.show_arrow));
    }

    fn translated(&self, text: &str) -> String {
        self.base().tr(text).to_string()
    }

    fn show_notice(&self, label: &Gd<Label>, text: &GString, age: &Cell<Option<f64>>) {
        let Some(mut label) = label.alive() else { return };
        let delta = self.base().get_process_delta_time();
        age.set(age.get().map(|age| age + delta).filter(|&age| age < self.notice_time));
        label.set_visible(age.get().is_some() && !text.is_empty());
        if let Some(age) = age.get() {
            let alpha = ((self.notice_time - age) / FADE_SECONDS).min(1.0);
            label.set_text(&self.translated(&text.to_string()));
            label.set_modulate(Color::WHITE.with_alpha(alpha as f32));
        }
    }

    fn count_line(&self, (kind, banked, loose): (Id, i64, i64)) -> String {
        let mut line = self.translated(&self.count_text.to_string());
        if loose != 0 {
            line += &self.translated(&self.loose_text.to_string());
        }
        line.replace("{banked}", &banked.to_string())
            .replace("{loose}", &loose.to_string())
            .replace("{total}", &banked.saturating_add(loose).to_string())
            .replace("{kind}", &self.translated(&kind))
    }

    /// Puts the arrow where the line from the middle to the global `target` leaves the control.
    fn point(&self, arrow: &Gd<Polygon2D>, target: Option<Vector2>) {
        let (Some(mut arrow), base) = (arrow.alive(), self.base()) else { return };
        let (Some(viewport), own) = (base.get_viewport(), base.get_global_transform_with_canvas())
        else {
            return;
        };
        let on_screen = target.map(|target| viewport.get_canvas_transform() * target);
        let hidden = on_screen.filter(|&point| !viewport.get_visible_rect().contains_point(point));
        let hidden = hidden.filter(|_| own.determinant() != 0.0);
        arrow.set_visible(hidden.is_some());
        let Some(target) = hidden else { return };
        let middle = base.get_size() / 2.0;
        let way = own.affine_inverse() * target - middle;
        let room = (middle - Vector2::splat(MARGIN * 1.5)) / way.abs();
        arrow.set_position(middle + way * room.x.min(room.y));
        arrow.set_rotation(way.angle());
        let themed =
            base.has_theme_color("arrow_color").then(|| base.get_theme_color("arrow_color"));
        arrow.set_color(themed.unwrap_or(ARROW_COLOR));
    }
}

impl Widgets {
    fn add_to(parent: &mut Gd<Control>) -> Self {
        let mut label =
            |name: &str, preset, [horizontal, vertical]: [GrowDirection; 2], offset: Vector2| {
                let mut label = Label::new_alloc();
                label.set_name(name);
                label.set_theme_type_variation(&format!("Checkpoint{name}"));
                label.set_auto_translate_mode(AutoTranslateMode::DISABLED);
                label.set_anchors_preset(preset);
                label.set_h_grow_direction(horizontal);
                label.set_v_grow_direction(vertical);
                label.set_begin(offset);
                label.set_end(offset);
                parent.add_child_ex(&label).internal(InternalMode::FRONT).done();
                label
            };
        let [before, both, after] = [GrowDirection::BEGIN, GrowDirection::BOTH, GrowDirection::END];
        let corner = Vector2::splat(MARGIN);
        let mut notice =
            label("Notice", LayoutPreset::CENTER_TOP, [both, after], Vector2::DOWN * MARGIN * 4.0);
        let saved = label("Saved", LayoutPreset::BOTTOM_RIGHT, [before, before], -corner);
        let counts = label("Counts", LayoutPreset::TOP_LEFT, [after, after], corner);
        notice.set_horizontal_alignment(HorizontalAlignment::CENTER);

        let mut arrow = Polygon2D::new_alloc();
        let outline = [(12.0, 0.0), (-9.0, 10.0), (-4.0, 0.0), (-9.0, -10.0)];
        arrow.set_name("Arrow");
        arrow.set_polygon(&outline.map(Vector2::from_tuple).into());
        arrow.set_antialiased(true);
        arrow.hide();
        parent.add_child_ex(&arrow).internal(InternalMode::FRONT).done();
        Self { notice, saved, counts, arrow }
    }
}
