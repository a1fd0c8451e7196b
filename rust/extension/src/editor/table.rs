//! The tables of the editor's panels and dialogs.

use godot::classes::control::SizeFlags;
use godot::classes::object::ConnectFlags;
use godot::classes::tree::SelectMode;
use godot::classes::{Button, Control, EditorInterface, HBoxContainer, Label, Tree, TreeItem};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

/// A table cannot be filled again from within its own signal.
pub const LATER: ConnectFlags = ConnectFlags::DEFERRED;

/// A table in which the `wide` columns share the spare room.
pub fn new(columns: &[&str], wide: &[&str]) -> Gd<Tree> {
    let (mut table, unit) = (Tree::new_alloc(), EditorInterface::singleton().get_editor_scale());
    table.set_columns(columns.len().try_into().unwrap_or(1));
    table.set_column_titles_visible(true);
    table.set_hide_root(true);
    table.set_hide_folding(true);
    table.set_select_mode(SelectMode::ROW);
    table.set_v_size_flags(SizeFlags::EXPAND_FILL);
    for (column, title) in (0..).zip(columns) {
        table.set_column_title(column, *title);
        table.set_column_title_alignment(column, HorizontalAlignment::LEFT);
        table.set_column_expand(column, wide.contains(title));
        table.set_column_custom_minimum_width(column, (100.0 * unit) as i32);
    }
    table
}

/// Fills a bottom panel: a line with the summary and the buttons, and the table below it.
pub fn lay_out_panel(
    mut panel: Gd<Control>,
    mut summary: Gd<Label>,
    buttons: &[Gd<Button>],
    table: &Gd<Tree>,
) {
    let (mut bar, unit) =
        (HBoxContainer::new_alloc(), EditorInterface::singleton().get_editor_scale());
    summary.set_h_size_flags(SizeFlags::EXPAND_FILL);
    summary.set_clip_text(true);
    bar.add_child(&summary);
    for button in buttons {
        bar.add_child(button);
    }
    panel.set_custom_minimum_size(Vector2::new(0.0, 170.0 * unit));
    panel.add_child(&bar);
    panel.add_child(table);
}

pub fn clear(table: &mut Gd<Tree>) {
    table.clear();
    table.create_item();
}

pub fn add_row(table: &mut Gd<Tree>, cells: &[String]) -> Option<Gd<TreeItem>> {
    let mut row = table.create_item()?;
    for (column, text) in (0..).zip(cells) {
        row.set_text(column, text);
    }
    Some(row)
}

/// Adds a button to the last column, with one of the editor's icons.
pub fn add_button(row: &mut Gd<TreeItem>, icon: &str, tooltip: &str) -> Option<()> {
    let icon = EditorInterface::singleton().get_editor_theme()?.get_icon(icon, "EditorIcons")?;
    let column = row.get_tree()?.get_columns() - 1;
    row.add_button_ex(column, &icon).tooltip_text(tooltip).done();
    Some(())
}
