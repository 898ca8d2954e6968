//! The one bounded search over a table of steps.
//!
//! It goes breadth first, so the first recipes that it finds are the shortest. When the steps that follow from the
//! bytes alone are used up, a repair goes on to guesses at what was lost, in turns weighted by likelihood.

use std::{
    cell::OnceCell,
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, hash_map::Entry},
};

use super::{
    rewrite::{self, KeyOrder, Tree},
    steps::{Act, Step},
};
use crate::{capture::BODY_LIMIT, digest::Digest};

pub const MOST_FAULTS: usize = 3;
const MOST_REPAIRS: usize = 8;
const RECIPES_LISTED: usize = 24;
/// Past this many bytes in one level, further bodies are still checked, but not built on.
const MEMORY: usize = 64 << 20;

pub type Recipe = Vec<&'static Step>;
pub type Variants<'a> = Box<dyn Iterator<Item = Vec<u8>> + 'a>;

#[derive(Clone, Copy)]
pub enum Direction<'a> {
    /// From damaged bytes back to the signed ones.
    Repair(&'a KeyOrder),
    /// From the signed bytes to what an app made of them.
    Damage,
}

/// Bytes that steps are applied to. They are parsed at most once.
pub struct Subject<'a> {
    pub bytes: &'a [u8],
    pub key_order: Option<&'a KeyOrder>,
    tree: OnceCell<Option<Tree<'a>>>,
}

impl<'a> Subject<'a> {
    pub fn of(bytes: &'a [u8], key_order: Option<&'a KeyOrder>) -> Self {
        Self { bytes, key_order, tree: OnceCell::new() }
    }

    pub fn text(&self) -> Option<&'a str> {
        str::from_utf8(self.bytes).ok()
    }

    pub fn tree(&self) -> Option<&Tree<'a>> {
        self.tree.get_or_init(|| Tree::parse(self.text()?)).as_ref()
    }
}

pub struct Found<Proof> {
    pub proof: Proof,
    pub bytes: Vec<u8>,
    /// Each of the shortest ways to these bytes.
    pub recipes: Vec<Recipe>,
}

pub struct Outcome<Proof> {
    pub found: Option<Found<Proof>>,
    pub checked: u64,
    pub applied: Vec<&'static str>,
    pub cut_short: bool,
}

struct Node {
    bytes: Vec<u8>,
    recipes: Vec<Recipe>,
}

impl Node {
    fn recipes_with(&self, step: &'static Step) -> impl Iterator<Item = Recipe> {
        self.recipes.iter().map(move |recipe| [recipe, &[step][..]].concat())
    }
}

struct Search<'a, Proof, Goal> {
    table: &'static [Step],
    direction: Direction<'a>,
    stop: &'a dyn Fn() -> bool,
    goal: Goal,
    /// Each body met so far, with its place in the level being built if it is there.
    met: HashMap<Digest, (usize, Option<usize>)>,
    outcome: Outcome<Proof>,
}

/// `goal` gets each distinct body and the number of steps to it, and gives a proof if it is the one sought.
pub fn search<Proof>(
    start: &[u8],
    table: &'static [Step],
    direction: Direction,
    stop: &dyn Fn() -> bool,
    goal: impl FnMut(&[u8], usize) -> Option<Proof>,
) -> Outcome<Proof> {
    walk(start, table, direction, stop, goal).0
}

/// All that a small table makes of `start`, itself first.
pub fn variants(start: &[u8], table: &'static [Step], direction: Direction) -> Vec<(Vec<u8>, Recipe)> {
    let (_, nodes) = walk(start, table, direction, &|| false, |_, _| None::<()>);
    nodes.into_iter().map(|mut node| (node.bytes, node.recipes.swap_remove(0))).collect()
}

fn walk<Proof>(
    start: &[u8],
    table: &'static [Step],
    direction: Direction,
    stop: &dyn Fn() -> bool,
    mut goal: impl FnMut(&[u8], usize) -> Option<Proof>,
) -> (Outcome<Proof>, Vec<Node>) {
    let found = goal(start, 0).map(|proof| Found { proof, bytes: start.to_vec(), recipes: vec![Vec::new()] });
    let outcome = Outcome { found, checked: 1, applied: Vec::new(), cut_short: false };
    let mut search = Search { table, direction, stop, goal, met: [(Digest::of(start), (0, None))].into(), outcome };
    let (mut nodes, mut level_start) = (vec![Node { bytes: start.to_vec(), recipes: vec![Vec::new()] }], 0);
    let deepest = if let Direction::Damage = direction { MOST_FAULTS } else { MOST_REPAIRS };
    for depth in 1..=deepest {
        if search.outcome.found.is_some() || search.outcome.cut_short {
            break;
        }
        let room =
            if depth == deepest { 0 } else { MEMORY.saturating_sub(nodes.iter().map(|node| node.bytes.len()).sum()) };
        let next = search.expand(&nodes[level_start..], depth, room);
        level_start = nodes.len();
        nodes.extend(next);
    }
    if search.outcome.found.is_none() && matches!(direction, Direction::Repair(_)) {
        search.guess(&nodes);
    }
    (search.outcome, nodes)
}

impl<Proof, Goal: FnMut(&[u8], usize) -> Option<Proof>> Search<'_, Proof, Goal> {
    fn must_stop(&mut self) -> bool {
        self.outcome.cut_short |= (self.stop)();
        self.outcome.cut_short
    }

    fn check(&mut self, node: &Node, step: &'static Step, bytes: &[u8], depth: usize) {
        self.outcome.checked += 1;
        if !self.outcome.applied.contains(&step.says) {
            self.outcome.applied.push(step.says);
        }
        let found = |proof| Found { proof, bytes: bytes.to_vec(), recipes: node.recipes_with(step).collect() };
        self.outcome.found = (self.goal)(bytes, depth).map(found);
    }

    fn expand(&mut self, level: &[Node], depth: usize, mut room: usize) -> Vec<Node> {
        let mut next: Vec<Node> = Vec::new();
        let key_order = if let Direction::Repair(order) = self.direction { Some(order) } else { None };
        for node in level {
            let subject = Subject::of(&node.bytes, key_order);
            for step in self.table.iter().filter(|step| key_order.is_some() || step.can_follow(&node.recipes[0])) {
                let act = if key_order.is_some() { &step.repair } else { &step.damage };
                for bytes in act.apply(&subject).filter(|bytes| bytes.len() <= 4 * BODY_LIMIT) {
                    if let Some(found) = &mut self.outcome.found {
                        found.recipes.extend(node.recipes_with(step).filter(|_| found.bytes == bytes));
                        found.recipes.truncate(RECIPES_LISTED);
                    } else {
                        match self.met.entry(Digest::of(&bytes)) {
                            Entry::Occupied(met) => {
                                if let (met_at, Some(place)) = *met.get()
                                    && met_at == depth
                                {
                                    next[place].recipes.extend(node.recipes_with(step));
                                    next[place].recipes.truncate(RECIPES_LISTED);
                                }
                            }
                            Entry::Vacant(unmet) => {
                                let fits = bytes.len() < room;
                                unmet.insert((depth, fits.then_some(next.len())));
                                self.check(node, step, &bytes, depth);
                                if fits {
                                    room -= bytes.len();
                                    next.push(Node { bytes, recipes: node.recipes_with(step).collect() });
                                }
                            }
                        }
                    }
                    // A repair needs one way to the signed bytes. For an app, each way is a suspect.
                    if (self.outcome.found.is_some() && key_order.is_some()) || self.must_stop() {
                        return next;
                    }
                }
            }
        }
        next
    }

    fn guess(&mut self, nodes: &[Node]) {
        let mut guessers = Vec::new();
        for node in nodes {
            let weight: u64 = if rewrite::looks_live(&node.bytes) { 1 } else { 12 };
            for step in self.table {
                if let (Act::Guesses(guess), false) = (&step.repair, self.must_stop()) {
                    guessers.push((node, step, weight, guess(&node.bytes)));
                }
            }
        }
        let mut turns: BinaryHeap<_> = (0..guessers.len()).map(|index| Reverse((guessers[index].2, index))).collect();
        while self.outcome.found.is_none()
            && !self.must_stop()
            && let Some(Reverse((turn, index))) = turns.pop()
        {
            let (node, step, weight, guesses) = &mut guessers[index];
            if let Some(bytes) = guesses.next() {
                self.check(node, step, &bytes, node.recipes[0].len() + 1);
                turns.push(Reverse((turn + *weight, index)));
            }
        }
    }
}

/// Every way to pick one of `sizes[n]` options for each place `n`, those with the earliest options first.
pub fn picks(sizes: Vec<usize>) -> impl Iterator<Item = Vec<usize>> {
    let (largest, places) = (sizes.iter().copied().max().unwrap_or(0), sizes.len());
    // The picks whose latest option is `reach`, and which first take it at `pivot`.
    (0..largest).flat_map(move |reach| (0..places).map(move |pivot| (reach, pivot))).flat_map(move |(reach, pivot)| {
        let span = |place: usize| match place.cmp(&pivot) {
            std::cmp::Ordering::Less => sizes[place].min(reach),
            std::cmp::Ordering::Equal => usize::from(reach < sizes[place]),
            std::cmp::Ordering::Greater => sizes[place].min(reach + 1),
        };
        let spans: Vec<_> = (0..places).map(span).collect();
        (0..spans.iter().fold(1, |count: usize, span| count.saturating_mul(*span))).map(move |mut number| {
            let digit = |(place, span): (usize, &usize)| {
                let digit = number % span;
                number /= span;
                if place == pivot { reach } else { digit }
            };
            spans.iter().enumerate().map(digit).collect()
        })
    })
}

/// `bytes` with each range, in order, replaced.
pub fn patched<Text: AsRef<[u8]>>(
    bytes: &[u8],
    patches: impl IntoIterator<Item = (std::ops::Range<usize>, Text)>,
) -> Vec<u8> {
    let (mut result, mut from) = (Vec::with_capacity(bytes.len() + 16), 0);
    for (range, text) in patches {
        result.extend_from_slice(&bytes[from..range.start]);
        result.extend_from_slice(text.as_ref());
        from = range.end;
    }
    result.extend_from_slice(&bytes[from..]);
    result
}
