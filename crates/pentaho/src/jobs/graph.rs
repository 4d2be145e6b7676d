//! The entries of a job and the hops that can be taken between them.

/// After which outcome a hop is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Always,
    Success,
    Failure,
}

impl When {
    /// Whether one outcome can take both hops.
    pub fn goes_with(self, other: When) -> bool {
        self == other || self == When::Always || other == When::Always
    }
}

/// What an entry's type says of its outcome.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Start,
    /// It keeps the outcome of the entry before it.
    Dummy,
    Succeeds,
    MayFail,
    Aborts,
}

#[derive(Clone, Copy)]
pub struct Hop {
    pub to: usize,
    pub when: When,
}

pub struct Graph {
    pub start: usize,
    pub roles: Vec<Role>,
    /// For each entry, in the order in which they are tried.
    pub hops: Vec<Vec<Hop>>,
}

/// A hop back to an entry on the way that led to it.
pub struct Cycle {
    pub from: usize,
    pub head: usize,
    /// Whether a loop says the same: it is entered only at its head, and leaves no hop to be taken afterwards.
    pub is_loop: bool,
}

impl Graph {
    pub fn new(start: usize, roles: Vec<Role>) -> Graph {
        Graph { start, hops: vec![Vec::new(); roles.len()], roles }
    }

    /// Leaves out a hop that no outcome takes.
    pub fn connect(&mut self, from: usize, to: usize, when: When) {
        let when = match (self.roles[from], when) {
            (Role::MayFail, _) => when,
            (Role::Start | Role::Dummy | Role::Succeeds, When::Always) | (Role::Succeeds, When::Success) => {
                When::Always
            }
            _ => return,
        };
        self.hops[from].push(Hop { to, when });
    }

    /// For each entry, whether a walk from `first` that does not go on from `stop` comes to it.
    pub fn reached(&self, first: usize, stop: Option<usize>) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.hops.len()], vec![first]);
        while let Some(entry) = pending.pop() {
            if !std::mem::replace(&mut seen[entry], true) && stop != Some(entry) {
                pending.extend(self.hops[entry].iter().map(|hop| hop.to));
            }
        }
        seen
    }

    pub fn next(&self, entry: usize, outcome: When) -> Vec<usize> {
        let takes = outcome == When::Success || self.roles[entry] == Role::MayFail;
        self.hops[entry].iter().filter(|hop| takes && hop.when.goes_with(outcome)).map(|hop| hop.to).collect()
    }

    pub fn cycles(&self) -> Vec<Cycle> {
        let (mut seen, mut cycles) = (vec![false; self.hops.len()], Vec::new());
        let mut way = vec![(self.start, 0)];
        seen[self.start] = true;
        while let Some((from, tried)) = way.pop() {
            let Some(hop) = self.hops[from].get(tried) else { continue };
            way.push((from, tried + 1));
            if way.iter().any(|(entry, _)| *entry == hop.to) {
                cycles.push(Cycle { from, head: hop.to, is_loop: self.is_loop(from, hop.to) });
            } else if !std::mem::replace(&mut seen[hop.to], true) {
                way.push((hop.to, 0));
            }
        }
        cycles
    }

    fn is_loop(&self, last: usize, head: usize) -> bool {
        let inside: Vec<bool> = (0..self.hops.len()).map(|entry| self.reached(entry, Some(head))[last]).collect();
        let goes_round_last = |entry: usize| {
            let hops = &self.hops[entry];
            let mut round = hops.iter().enumerate().filter(|(_, hop)| hop.to == head || inside[hop.to]);
            round.all(|(index, hop)| !hops[index + 1..].iter().any(|later| later.when.goes_with(hop.when)))
        };
        (head == self.start || !inside[self.start])
            && (0..inside.len()).filter(|entry| *entry == head || inside[*entry]).all(goes_round_last)
    }
}
