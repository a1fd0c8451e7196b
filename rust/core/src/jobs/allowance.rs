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

/// How much the rules need a step to be read. The variants are in rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Nothing depends on the step.
    None,
    /// The job is too long to count in full. The step can only show that it returns a value to how
    /// the level starts it.
    IfCheap,
    /// Like `IfCheap`, but the job is one long tween, which may return such a value in any frame.
    LongTween,
    /// The job may count or is being set back, so each of its steps is needed.
    Each,
    /// Like `Each`, for the first step that is read. That step shows which nodes the job works on.
    First,
}

/// How often a step comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// A timer has ended, or a tween has come to its next part.
    Once,
    /// A tween moves on, or a frame was awaited.
    EachFrame,
}

/// How much of the world is read around a step. Each variant includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Which nodes exist, script variables and objects, and all of the nodes that jobs have changed.
    Variables,
    /// The engine's own state of every node too.
    Nodes,
    /// Tile maps and save hooks too.
    Everything,
}

/// A budget for reading steps, which every tick refills.
#[derive(Debug, Default)]
pub struct Allowance {
    /// The cost that ticks have not yet paid back.
    spent: usize,
}

impl Allowance {
    /// A tick has passed in a level with this many tracked nodes.
    pub fn tick(&mut self, nodes: usize) {
        self.spent = self.spent.saturating_sub(per_tick(nodes));
    }

    /// Decides how much to read of a level with this many tracked nodes, and pays for it. Returns
    /// none if the step is not to be read.
    pub fn spend(&mut self, need: Need, pace: Pace, nodes: usize) -> Option<Depth> {
        let budget = per_tick(nodes) * SAVED_TICKS;

        // What comes in every frame leaves half for the steps in which a game does its real work.
        let (wanted, limit) = match (need, pace) {
            (Need::None, _) | (Need::IfCheap, Pace::EachFrame) => return None,
            (Need::LongTween, Pace::EachFrame) => (Depth::Variables, budget / 4),
            (Need::IfCheap | Need::LongTween, Pace::Once) => (Depth::Nodes, budget / 4),
            (Need::First | Need::Each, Pace::Once) => (Depth::Everything, budget),
            (Need::First, Pace::EachFrame) => (Depth::Nodes, budget / 2),
            (Need::Each, Pace::EachFrame) if nodes <= SMALL_LEVEL => (Depth::Nodes, budget / 2),
            (Need::Each, Pace::EachFrame) => (Depth::Variables, budget / 2),
        };

        // The last quarter of a limit is kept for reading variables alone, so that a busy level
        // reads its steps less closely before it misses any.
        if wanted > Depth::Variables && self.try_pay(nodes * WHOLE_NODE, limit / 4 * 3) {
            return Some(wanted);
        }
        if self.try_pay(nodes, limit) {
            return Some(Depth::Variables);
        }
        None
    }

    /// Pays `cost`, unless more than `limit` would then be spent. Returns whether it has paid.
    fn try_pay(&mut self, cost: usize, limit: usize) -> bool {
        if self.spent + cost > limit {
            return false;
        }
        self.spent += cost;
        true
    }
}

/// What a tick adds to the allowance of a level with this many tracked nodes.
fn per_tick(nodes: usize) -> usize {
    PER_TICK.max(nodes * 2)
}
