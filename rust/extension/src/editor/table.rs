//! The tables of the editor's panels and dialogs.

use godot::classes::control::SizeFlags;
use godot::classes::object::ConnectFlags;
use godot::classes::tree::SelectMode;
use godot::classes::{
    Button, Control, EditorInterface, HBoxContainer, Label, Texture2D, Tree, TreeItem,
};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

/// The flags for a handler that fills its table. A table cannot be filled again from within its
/// own signal.
pub const LATER: ConnectFlags = ConnectFlags::DEFERRED;

/// A table in which the `wide` columns share the spare room.
pub fn new(columns: &[&str], wide: &[&str]) -> Gd<Tree> {
    let mut table = Tree::new_alloc();
    table.set_columns(columns.len().try_into().unwrap_or(1));
    table.set_column_titles_visible(true);
    table.set_hide_root(true);
    table.set_hide_folding(true);
    table.set_select_mode(SelectMode::ROW);
    table.set_v_size_flags(SizeFlags::EXPAND_FILL);

    let unit = EditorInterface::singleton().get_editor_scale();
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
    let mut bar = HBoxContainer::new_alloc();
    summary.set_h_size_flags(SizeFlags::EXPAND_FILL);
    summary.set_clip_text(true);
    bar.add_child(&summary);
    for button in buttons {
        bar.add_child(button);
    }

    let unit = EditorInterface::singleton().get_editor_scale();
    panel.set_custom_minimum_size(Vector2::new(0.0, 170.0 * unit));
    panel.add_child(&bar);
    panel.add_child(table);
}

/// Removes every row.
pub fn clear(table: &mut Gd<Tree>) {
    table.clear();
    // The first item is the hidden root, and the rows are its children.
    table.create_item();
}

/// Adds a row at the end, with a text for each column from the first on.
pub fn add_row(table: &mut Gd<Tree>, cells: &[String]) -> Option<Gd<TreeItem>> {
    let mut row = table.create_item()?;
    for (column, text) in (0..).zip(cells) {
        row.set_text(column, text);
    }
    Some(row)
}

/// Adds a button to the last column, with one of the editor's icons. Its id is its index there.
pub fn add_button(row: &mut Gd<TreeItem>, icon: &str, tooltip: &str) {
    let Some(icon) = editor_icon(icon) else { return };
    let Some(table) = row.get_tree() else { return };
    row.add_button_ex(table.get_columns() - 1, &icon).tooltip_text(tooltip).done();
}

/// The icon of this name in the editor's theme.
pub fn editor_icon(name: &str) -> Option<Gd<Texture2D>> {
    EditorInterface::singleton().get_editor_theme()?.get_icon(name, "EditorIcons")
}
