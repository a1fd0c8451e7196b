//! Finding one's way in the scene tree.

use std::iter::successors;

use godot::classes::node::InternalMode;
use godot::classes::{Engine, ProjectSettings, SceneTree};
use godot::prelude::*;

use super::direct::{self, Children, Direct};
use super::{Held, cast, same};

/// The running tree.
pub fn get() -> Option<Gd<SceneTree>> {
    Engine::singleton().get_main_loop()?.try_cast().ok()
}

/// The root of the running tree.
pub fn root() -> Option<Gd<Node>> {
    get()?.get_root().in_tree().map(Gd::upcast)
}

/// The current scene.
pub fn current_scene() -> Option<Gd<Node>> {
    get()?.get_current_scene().in_tree()
}

/// The node, its parent, and so on.
pub fn lineage<T: Inherits<Node>>(node: &Gd<T>) -> impl Iterator<Item = Gd<Node>> + use<T> {
    successors(direct::upcast(node), |node| Direct(node).parent())
}

/// Whether `node` is `ancestor` or lies under it.
pub fn contains(ancestor: &Gd<impl Inherits<Node>>, node: &Gd<impl Inherits<Node>>) -> bool {
    lineage(node).any(|step| same(&step, ancestor))
}

/// Whether the node is freed, or will be at the end of the frame with one of its ancestors.
pub fn is_doomed(node: &Gd<impl Inherits<Node>>) -> bool {
    !node.is_instance_valid() || lineage(node).any(|step| !Direct(&step).is_staying())
}

/// Whether the node is out of the tree, or is doomed for a reason below `root`. A level is captured as
/// it is left, when its root may be doomed already, and some of its nodes have left ahead of it.
pub fn is_gone_from(root: &Gd<Node>, node: &Gd<Node>) -> bool {
    if !Direct(node).is_inside_tree() && !leaves_with_parent(node) {
        return true;
    }
    let mut below_root = lineage(node).take_while(|step| !same(step, root));
    below_root.any(|step| !Direct(&step).is_staying())
}

/// Whether the node has left the tree only because a node above it is leaving, and has not yet.
/// Children leave before their parent, the one that was added last going first.
pub fn leaves_with_parent(node: &Gd<Node>) -> bool {
    !Direct(node).is_inside_tree() && lineage(node).any(|step| Direct(&step).is_inside_tree())
}

/// The members of a group that are in the tree to stay, at or under `root`.
pub fn group_under(root: &Gd<Node>, group: &str) -> Vec<Gd<Node>> {
    let members = get().map(|tree| tree.get_nodes_in_group(group)).unwrap_or_default();
    members.iter_shared().filter(|node| contains(root, node) && !is_doomed(node)).collect()
}

/// Whether the node is out of the tree, or doomed.
pub fn is_gone(node: &Gd<impl Inherits<Node>>) -> bool {
    node.in_tree().is_none() || is_doomed(node)
}

/// The child of the tree's root that `node` lies under: its scene, or its autoload.
pub fn top(node: &Gd<impl Inherits<Node>>) -> Option<Gd<Node>> {
    lineage(node).take_while(|step| step.get_parent().is_some()).last()
}

/// Whether `node` is an autoload or lies under one.
pub fn in_autoload(node: &Gd<impl Inherits<Node>>) -> bool {
    top(node).is_some_and(|top| is_autoload(&top.get_name().to_string()))
}

/// Whether the project has an autoload of this name.
pub fn is_autoload(name: &str) -> bool {
    ProjectSettings::singleton().has_setting(&format!("autoload/{name}"))
}

/// The node's children. Unlike `get_children()`, it makes no array and checks no child's type.
pub fn children(node: &Gd<Node>) -> Vec<Gd<Node>> {
    let count = Direct(node).child_count(Children::Listed);
    (0..count).filter_map(|index| Direct(node).child(index)).collect()
}

/// The node and everything under it, parents first, without the engine's internal nodes.
pub fn family(node: &Gd<impl Inherits<Node>>) -> Vec<Gd<Node>> {
    family_where(node, |_| true)
}

/// The [`family`] of a node, leaving out each descendant that `enter` refuses, with all under it.
pub fn family_where(
    node: &Gd<impl Inherits<Node>>,
    enter: impl Fn(&Gd<Node>) -> bool,
) -> Vec<Gd<Node>> {
    let mut found = Vec::new();
    let mut waiting: Vec<Gd<Node>> = direct::upcast(node).into_iter().collect();
    while let Some(node) = waiting.pop() {
        // Backwards, so that the first child is taken off the stack first.
        waiting.extend(children(&node).into_iter().rev().filter(&enter));
        found.push(node);
    }
    found
}

/// Every `T` at or under `node`, in tree order.
pub fn find_all<T: Inherits<Node>>(node: &Gd<impl Inherits<Node>>) -> Vec<Gd<T>> {
    let Some(node) = node.alive().map(Gd::upcast::<Node>) else { return Vec::new() };
    let class = T::class_id().to_gstring();
    let below = node.find_children_ex("*").type_(&class).owned(false).done();
    // `find_children` leaves out the node itself.
    std::iter::once(node).chain(below.iter_shared()).filter_map(|node| cast(&node)).collect()
}

/// What `ancestor.get_path_to(node)` gives, in a fraction of its time.
pub fn path_from(ancestor: &Gd<Node>, node: &Gd<Node>) -> String {
    let steps = lineage(node).take_while(|step| !same(step, ancestor));
    let names: Vec<_> = steps.filter_map(|step| Direct(&step).name()).collect();

    let mut path = String::new();
    for name in names.iter().rev() {
        if !path.is_empty() {
            path.push('/');
        }
        path.extend(GString::from(name).chars());
    }
    if path.is_empty() { ".".into() } else { path }
}

/// The child index at each depth, by which nodes sort into tree order.
pub fn position(node: &Gd<impl Inherits<Node>>) -> Vec<i32> {
    let mut indices: Vec<_> = lineage(node).map(|step| index_among_all(&step)).collect();
    indices.reverse();
    indices
}

/// `get_index()`, or none for an internal node, where that is an engine error.
pub fn index(node: &Gd<Node>) -> Option<i32> {
    let parent = node.get_parent()?;
    let count = parent.get_child_count();
    if count == 0 {
        return None;
    }
    // The listed children lie together, with internal ones ahead of them and behind them.
    let index = index_among_all(node) - index_among_all(&parent.get_child(0)?);
    (0..count).contains(&index).then_some(index)
}

/// A node's index among its parent's children, the internal ones included.
fn index_among_all(node: &Gd<Node>) -> i32 {
    node.get_index_ex().include_internal(true).done()
}

/// Whether it is an internal child, such as a control's scroll bar, or lies under one, as a dialog's
/// buttons do. The engine crashes if one of its own is freed.
pub fn is_in_internal(node: &Gd<Node>) -> bool {
    lineage(node).any(|step| is_internal(&step))
}

/// Whether its parent's `get_children()` leaves it out.
pub fn is_internal(node: &Gd<Node>) -> bool {
    let Some(parent) = Direct(node).parent() else { return false };
    // Most parents have none, which is quicker to tell than a child's index.
    let has_internal_children = Direct(&parent).child_count(Children::WithInternal)
        > Direct(&parent).child_count(Children::Listed);
    has_internal_children && index(node).is_none()
}

/// Whether the engine made this name up.
pub fn is_unnamed(name: &str) -> bool {
    name.starts_with('@')
}

/// Takes a node out of its parent.
pub fn detach(node: &Gd<Node>) {
    if let Some(mut parent) = node.get_parent() {
        parent.remove_child(node);
    }
}

/// Takes a node out at once, so that its name is free and it touches nothing. It is freed later,
/// because its own code may be running.
pub fn discard(node: &Gd<Node>) {
    node.clone().queue_free();
    detach(node);
}

/// Adds a node of this extension's own, which the game's `get_children()` does not list.
pub fn add_internal(parent: &Gd<Node>, node: Gd<Node>) {
    match parent.alive() {
        Some(mut parent) => parent.add_child_ex(&node).internal(InternalMode::BACK).done(),
        None => node.free(),
    }
}

/// The node's groups, without the engine's own.
pub fn groups(node: &Gd<Node>) -> Vec<StringName> {
    Direct(node).groups().unwrap_or_default()
}
