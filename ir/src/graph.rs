//! Orders the nodes of a graph that must have no cycle.

use cranelift_entity::{EntityRef, SecondaryMap};

/// The edge that closes a cycle.
pub struct Cycle<Node> {
    pub from: Node,
    pub to: Node,
}

/// The nodes that the roots reach, each after all its successors.
pub fn postorder<Node: EntityRef, Successors: IntoIterator<Item = Node>>(
    roots: impl IntoIterator<Item = Node>,
    mut successors: impl FnMut(Node) -> Successors,
) -> Result<Vec<Node>, Cycle<Node>> {
    #[derive(Clone, Copy, Default)]
    enum State {
        #[default]
        New,
        Open,
        Done,
    }

    let mut states = SecondaryMap::<Node, State>::new();
    let mut order = Vec::new();
    let mut stack = Vec::new();
    for root in roots {
        if let State::New = states[root] {
            states[root] = State::Open;
            stack.push((root, successors(root).into_iter()));
        }
        while let Some(&mut (from, ref mut remaining)) = stack.last_mut() {
            match remaining.next().map(|to| (to, states[to])) {
                Some((to, State::New)) => {
                    states[to] = State::Open;
                    stack.push((to, successors(to).into_iter()));
                }
                Some((to, State::Open)) => return Err(Cycle { from, to }),
                Some((_, State::Done)) => {}
                None => {
                    states[from] = State::Done;
                    order.push(from);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}
