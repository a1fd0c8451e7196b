//! The rollback's diff, played against a small model of a level.

mod common;

use std::collections::BTreeMap;

use checkpoints_core::save::{FormatError, Save};
use checkpoints_core::world::*;
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

const PLACED: [&str; 6] = ["A/Coin", "A/Crate", "A/Enemy", "Late/Coin", "Late/Crate", "Late/Enemy"];

#[derive(Clone, Debug)]
struct Node {
    id: NodeId,
    home: NodeId,
    parent: NodeId,
    status: NodeStatus,
    presence: Presence,
}

#[derive(Default)]
struct Level {
    nodes: Vec<Node>,
    pending: Snapshot,
    spawns: u64,
}

impl Node {
    fn new(id: NodeId) -> Self {
        let home = if id.is_in_spawn() {
            common::id("A")
        } else {
            id.split().map(|(home, _)| home.clone()).unwrap_or_default()
        };
        Self {
            id,
            parent: home.clone(),
            home,
            status: NodeStatus::InPlace,
            presence: Presence::Present,
        }
    }

    fn facts(&self) -> NodeFacts<'_> {
        NodeFacts {
            id: &self.id,
            origin: if self.id.is_in_spawn() { Origin::Spawned } else { Origin::Placed },
            status: self.status,
            presence: self.presence,
            moment: Moment::Checkpoint,
            home: &self.home,
            parent: Some(self.parent.clone()),
            needs_rebuild: false,
            holds_player: false,
        }
    }
}

impl Level {
    /// Loads the nodes of a section, and gives them the state that waits for them.
    fn load(&mut self, section: &str) {
        for path in PLACED {
            if path.starts_with(section) && self.index_of(&id(path)).is_none() {
                self.nodes.push(Node::new(id(path)));
            }
        }
        self.restore(&self.pending.clone(), Extent::Listed);
    }

    fn index_of(&self, id: &NodeId) -> Option<usize> {
        self.nodes.iter().position(|node| node.id == *id)
    }

    fn capture(&self) -> Snapshot {
        let mut snapshot = self.pending.clone();
        for node in &self.nodes {
            let extra = Extra { parent: Some(node.parent.clone()), ..Extra::default() }.boxed();
            match node.facts().recorded(Moment::Checkpoint) {
                Recorded::State => snapshot.nodes.push(NodeState {
                    id: node.id.clone(),
                    extra,
                    ..NodeState::default()
                }),
                Recorded::Gone => snapshot.gone.push(node.id.clone()),
                Recorded::Nothing => {}
            }
        }
        snapshot
    }

    /// Returns how many operations it took.
    fn restore(&mut self, snapshot: &Snapshot, extent: Extent) -> usize {
        for state in snapshot.nodes.iter().filter(|state| state.id.is_in_spawn()) {
            if self.index_of(&state.id).is_none() {
                self.nodes.push(Node { presence: Presence::Freed, ..Node::new(state.id.clone()) });
            }
        }
        let target = RestoreTarget::new(snapshot, extent, |id, _| self.index_of(id));
        let operations =
            diff(self.nodes.iter().map(Node::facts).enumerate(), &target, History::Played);
        for &(index, operation) in &operations {
            let node = &mut self.nodes[index];
            node.parent = target.of(index, &node.id).unwrap_or_default().parent(&node.home).clone();
            node.status =
                if node.parent == node.home { NodeStatus::InPlace } else { NodeStatus::Moved };
            node.presence =
                if operation == Operation::Free { Presence::Freed } else { Presence::Present };
        }
        self.pending = target.pending(|id| self.index_of(id).is_some());
        operations.len()
    }

    /// The parent of each node that a player would find, once every section is loaded.
    fn seen(&self) -> BTreeMap<NodeId, NodeId> {
        let mut whole =
            Self { nodes: self.nodes.clone(), pending: self.pending.clone(), spawns: 0 };
        whole.load("");
        whole.nodes.retain(|node| {
            node.presence == Presence::Present && node.status != NodeStatus::Collected
        });
        whole.nodes.into_iter().map(|node| (node.id, node.parent)).collect()
    }
}

fn through_a_save(snapshot: Snapshot) -> Result<Snapshot, FormatError> {
    let loaded = Save::decode(save_of(solo(), snapshot).encode()?.as_bytes())?;
    let world = loaded.last().and_then(|level| level.progress.worlds().wanted());
    Ok(world.as_deref().cloned().unwrap_or_default())
}

fn section(name: &str, x: i32, added: Added) -> Section {
    let step = if name.is_empty() { Step::Unnamed(0) } else { Step::Name(name.into()) };
    Section {
        parent: NodeId::default(),
        step,
        scene: "res://a/chunk.tscn".into(),
        place: [x, 0],
        added,
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_restore_returns_to_the_capture_and_a_second_does_nothing(steps in vec((0..10u8, any::<prop::sample::Index>()), 0..60)) {
        let mut level = Level::default();
        level.load("A");
        let mut snapshot = Snapshot::default();
        let mut expected = level.seen();
        for (step, which) in steps {
            let node = which.get_mut(&mut level.nodes);
            match step {
                0 => node.status = NodeStatus::Collected,
                1 => node.presence = Presence::Freed,
                2 => node.presence = node.presence.max(Presence::Leaving),
                3 => {
                    node.parent = id("Cart");
                    node.status = node.status.after_exit(false);
                }
                4 => {
                    level.spawns += 1;
                    level.nodes.push(Node::new(Step::Spawn(level.spawns).into()));
                }
                5 => level.load("Late"),
                6 => {
                    snapshot = level.capture();
                    expected = level.seen();
                }
                _ => {
                    if step == 7 {
                        snapshot = through_a_save(snapshot)?;
                        level = Level { spawns: level.spawns, ..Level::default() };
                        level.load("A");
                    }
                    level.restore(&snapshot, Extent::Whole);
                    prop_assert_eq!(&level.seen(), &expected);
                    prop_assert_eq!(level.restore(&snapshot, Extent::Whole), 0);
                }
            }
        }
    }

    #[test]
    fn any_legal_name_stays_a_name(name in r"[^./:@%\x22]{1,6}|#-?[0-9]{1,3}|\(-?[0-9], [0-9]\)|<(spawn|player) [0-9]>") {
        let node = NodeId::from(Step::Name(name.as_str().into())).join(Step::Name(name.into()));
        prop_assert_eq!(id(&node.to_string()), node);
    }

    #[test]
    fn a_section_is_one_seen_before_only_with_the_same_name_and_place(seen in vec((0..3usize, 0..4), 1..30)) {
        let mut sections = Sections::default();
        let mut ids = BTreeMap::new();
        for (name, x) in seen {
            let step = sections.identify(&section(["", "Chunk", "Other"][name], x, Added::InPlay));
            prop_assert_eq!(id(&step.to_string()), NodeId::from(step.clone()));
            ids.entry((name, x)).or_insert(step.clone());
            for (other, known) in &ids {
                prop_assert_eq!(*known == step, *other == (name, x));
            }
        }
    }
}

#[test]
fn a_section_that_a_level_starts_with_may_stand_anywhere() {
    let mut sections = Sections::default();
    let [first, second] = [1, 2].map(|x| sections.identify(&section("Chunk", x, Added::AtStart)));
    assert_eq!(first, second);
    assert_eq!(sections.identify(&section("Chunk", 2, Added::InPlay)), first);
    assert_ne!(sections.identify(&section("Chunk", 2, Added::AsNew)), first);
}
