//! How much of the world is read around a step, so that many jobs at once cannot stall a game.
//!
//! Costs are counted in nodes whose script variables are read on both sides of a step.

/// Reading a node's built-in state too costs this many times as much.
const WHOLE_NODE: usize = 6;
/// What a tick adds to the allowance, unless the level is so large that two steps need more.
const PER_TICK: usize = 8_000;
/// The allowance saves up for this many ticks.
const SAVED_TICKS: usize = 24;
/// A level of up to this many tracked nodes is read whole in every frame of a tween.
const SMALL_LEVEL: usize = 300;

/// How much the rules need a step to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Not at all.
    None,
    /// It can only show that a longer job ends what it began.
    IfCheap,
    /// The same, and the job is one long tween, which may do that in any frame.
    LongTween,
    /// It is one of a job's steps, which are all needed.
    Each,
    /// The same, and it is the first. It shows which nodes the job works on.
    First,
}

/// How often such a step comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// A timer has ended, or a tween has come to its next part.
    Once,
    /// A tween moves on, or a frame was awaited.
    EachFrame,
}

/// How much is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Which nodes exist, script variables and objects, and all of the nodes that jobs have changed.
    Variables,
    /// The engine's own state of every node too.
    Nodes,
    /// Tile maps and save hooks too.
    Everything,
}

/// What may be spent on reading.
#[derive(Debug, Default)]
pub struct Allowance {
    spent: usize,
}

impl Allowance {
    /// A tick has passed in a level with this many tracked nodes.
    pub fn tick(&mut self, nodes: usize) {
        self.spent = self.spent.saturating_sub(per_tick(nodes));
    }

    /// Decides how much to read of a level with this many tracked nodes, and pays for it.
    pub fn spend(&mut self, need: Need, pace: Pace, nodes: usize) -> Option<Depth> {
        let all = per_tick(nodes) * SAVED_TICKS;
        // What comes in every frame leaves half for the steps in which a game does its real work.
        let (wanted, limit) = match (need, pace) {
            (Need::None, _) | (Need::IfCheap, Pace::EachFrame) => return None,
            (Need::LongTween, Pace::EachFrame) => (Depth::Variables, all / 4),
            (Need::IfCheap | Need::LongTween, Pace::Once) => (Depth::Nodes, all / 4),
            (_, Pace::Once) => (Depth::Everything, all),
            (Need::First, Pace::EachFrame) => (Depth::Nodes, all / 2),
            (Need::Each, Pace::EachFrame) if nodes <= SMALL_LEVEL => (Depth::Nodes, all / 2),
            (Need::Each, Pace::EachFrame) => (Depth::Variables, all / 2),
        };
        for depth in [wanted, Depth::Variables] {
            let cost = if depth == Depth::Variables { nodes } else { nodes * WHOLE_NODE };
            // The last quarter of a limit is for the cheaper reading.
            let limit = if depth == Depth::Variables { limit } else { limit / 4 * 3 };
            if self.spent + cost <= limit {
                self.spent += cost;
                return Some(depth);
            }
        }
        None
    }
}

fn per_tick(nodes: usize) -> usize {
    PER_TICK.max(nodes * 2)
}
