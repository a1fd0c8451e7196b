//! What is done once, as the game starts, before any level or menu.

use std::cell::OnceCell;

use super::{get, with_saves};
use crate::engine::browser::HiddenPage;
use crate::engine::{Subscription, defer, in_editor, tree};

/// The connections that last from the launch on.
#[derive(Default)]
pub struct Launch {
    new_scenes: OnceCell<Subscription>,
    hidden_page: OnceCell<Option<HiddenPage>>,
}

/// Has the session started in the game's first frame, when the autoloads are ready.
pub fn start_after_launch() {
    if !in_editor() {
        defer(start);
    }
}

fn start() {
    let Some(root) = tree::root() else { return };
    // A tab that only shows a menu must not erase another's saves either.
    let session = with_saves();
    session.launch.hidden_page.get_or_init(|| HiddenPage::listen(|| get().flush()));

    let values = &session.services.objects.first.launch;
    values.note_autoloads();
    values.note_statics();
    let on_new_scene = Subscription::new(&root, "child_entered_tree", |_| {
        let services = &get().services;
        if services.levels.all().is_empty() {
            services.objects.first.launch.note_statics();
        }
    });
    let _ = session.launch.new_scenes.set(on_new_scene);
}
