//! The graph of what led to what in a run. A node points only at older ones, and its leaves are inputs.

use refcl_interp::AllocationId;
use refcl_ir::{Inst, Slot};

/// With 16 bytes for each, and 4 for walking.
const MAX_NODES: usize = 1 << 21;
/// How many nodes all the walks together may visit. The first walk always has enough.
const MAX_VISITS: usize = 2 * MAX_NODES;
/// The bit that stands for an argument is its position, and this one for all from here on.
pub const LAST_ARGUMENT_BIT: u32 = 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    /// Of a value that no memory led to, and of memory that nothing has written.
    pub const NONE: Self = Self(0);
    pub const LOST: Self = Self(1);
    pub const BLENDED: Self = Self(2);
    const FIRST_UNSET: u32 = 3;

    pub fn unset(slot: Slot) -> Self {
        Self(Self::FIRST_UNSET + slot.as_u32())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    None,
    /// Whatever was not followed.
    Lost,
    /// The pixels around the nearest, which a filter blends in.
    Blended,
    /// A variable that had no value.
    Unset(Slot),
    /// A read of bytes that the launch had not written.
    Initial {
        inst: Inst,
        allocation: AllocationId,
        offset: u32,
        bytes: u8,
    },
    /// A read outside memory. `at` is for [`Graph::stray_read`].
    Outside {
        inst: Inst,
        at: u32,
    },
    Both(NodeId, NodeId),
    /// `by` chose an address or a branch, and so that it is this `value`.
    Steered {
        value: NodeId,
        by: NodeId,
    },
    /// A write to memory, of a value that also came from these scalar arguments.
    Stored {
        inst: Inst,
        from: NodeId,
        arguments: u32,
    },
}

/// What travels beside a value. Scalar arguments are bits and not nodes, since so much arithmetic on
/// indices depends on them that the graph would soon be full of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tag {
    pub node: NodeId,
    pub arguments: u32,
}

impl Tag {
    pub fn argument(position: usize) -> Self {
        Self { node: NodeId::NONE, arguments: 1 << position.min(LAST_ARGUMENT_BIT as usize) }
    }

    pub fn from_bits(bits: u64) -> Self {
        Self { node: NodeId(bits as u32), arguments: (bits >> 32) as u32 }
    }

    /// The bitwise or of two tags stands for both, if at most one has a node.
    pub fn bits(self) -> u64 {
        u64::from(self.arguments) << 32 | u64::from(self.node.0)
    }
}

impl From<NodeId> for Tag {
    fn from(node: NodeId) -> Self {
        Self { node, arguments: 0 }
    }
}

/// Bytes that may lie outside their allocation.
#[derive(Clone, Copy, Debug)]
pub struct Bytes {
    pub allocation: AllocationId,
    pub offset: i64,
    pub length: u64,
}

/// How a node bears on the one that a walk started from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    /// Only by choosing an address or a branch.
    Steering,
}

pub struct Graph {
    nodes: Vec<Node>,
    stray_reads: Vec<Option<Bytes>>,
    /// The number of the walk that last came to each node.
    seen: Vec<u32>,
    walks: u32,
    visits: usize,
}

impl Graph {
    /// `slots` are all the kernel's, in order.
    pub fn new(slots: impl Iterator<Item = Slot>) -> Self {
        let fixed = [Node::None, Node::Lost, Node::Blended].into_iter();
        let nodes = fixed.chain(slots.map(Node::Unset)).collect();
        Self { nodes, stray_reads: Vec::new(), seen: Vec::new(), walks: 0, visits: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES
    }

    /// Neighbouring lanes often ask for the same node, and then share it.
    #[inline]
    pub fn add(&mut self, node: Node) -> NodeId {
        if self.nodes.last() != Some(&node) {
            if self.is_full() {
                return NodeId::LOST;
            }
            self.nodes.push(node);
        }
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn add_stray_read(&mut self, inst: Inst, bytes: Option<Bytes>) -> NodeId {
        let node = self.add(Node::Outside { inst, at: self.stray_reads.len() as u32 });
        self.stray_reads.extend((node != NodeId::LOST).then_some(bytes));
        node
    }

    pub fn stray_read(&self, index: u32) -> Option<Bytes> {
        self.stray_reads[index as usize]
    }

    #[inline]
    pub fn both(&mut self, one: NodeId, other: NodeId) -> NodeId {
        match (one, other) {
            (NodeId::NONE, only) | (only, NodeId::NONE) => only,
            _ if one == other => one,
            _ => self.add(Node::Both(one, other)),
        }
    }

    #[inline]
    pub fn merge(&mut self, one: Tag, other: Tag) -> Tag {
        Tag { node: self.both(one.node, other.node), arguments: one.arguments | other.arguments }
    }

    #[inline]
    pub fn steer(&mut self, tag: Tag, by: NodeId) -> Tag {
        match by {
            NodeId::NONE => tag,
            _ => Tag { node: self.add(Node::Steered { value: tag.node, by }), ..tag },
        }
    }

    #[inline]
    pub fn store(&mut self, inst: Inst, Tag { node, arguments }: Tag) -> NodeId {
        self.add(Node::Stored { inst, from: node, arguments })
    }

    /// Visits each node that led to the roots once, as a value if it is one in any way. False if
    /// something was lost on the way, or the walks have used up their visits.
    pub fn walk(
        &mut self,
        roots: impl Iterator<Item = NodeId>,
        mut visit: impl FnMut(Node, Role),
    ) -> bool {
        self.seen.resize(self.nodes.len(), 0);
        self.walks += 1;
        let (mut pending, mut is_whole) = ([Vec::from_iter(roots), Vec::new()], true);
        for role in [Role::Value, Role::Steering] {
            while let Some(NodeId(index)) = pending[role as usize].pop() {
                if std::mem::replace(&mut self.seen[index as usize], self.walks) == self.walks {
                    continue;
                }
                self.visits += 1;
                if self.visits > MAX_VISITS {
                    return false;
                }
                let node = self.nodes[index as usize];
                match node {
                    Node::Lost => is_whole = false,
                    Node::Both(one, other) => pending[role as usize].extend([other, one]),
                    Node::Steered { value, by } => {
                        pending[role as usize].push(value);
                        pending[Role::Steering as usize].push(by);
                    }
                    Node::Stored { from, .. } => {
                        pending[role as usize].push(from);
                        visit(node, role);
                    }
                    _ => visit(node, role),
                }
            }
        }
        is_whole
    }
}
