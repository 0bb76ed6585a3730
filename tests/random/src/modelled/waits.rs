//! Work-groups that wait for each other. All of them end on a device that starts groups in order.

use super::Generator;
use super::model::run;
use crate::case::{Argument, Code};
use crate::choice::{Chooser, weighted};

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
const GLOBAL_BARRIER: &str = "barrier(CLK_GLOBAL_MEM_FENCE);";
const FENCE: &str = "mem_fence(CLK_GLOBAL_MEM_FENCE);";
/// What [`Generator::idling`] works on.
const IDLING_VARIABLES: &str = "uint spins = 0, delay = 1;";
/// With more, a lock that every work-item takes makes a slow kernel.
const MAX_RIVALS: usize = 64;

type EarlierGroup = fn(u32) -> u32;

impl Generator {
    /// Each group waits for the flag of an earlier one, and then raises its own.
    pub(super) fn wait(&mut self, room: usize) -> Code {
        let name = self.name("flags");
        let flags =
            self.add_argument(&name, Argument::Zeros { words: self.groups, is_compared: true });
        let choices: [(_, EarlierGroup); 4] = [
            ("group - 1", |group| group - 1),
            ("group - 1", |group| group - 1),
            ("group / 2", |group| group / 2),
            ("0", |_| 0),
        ];
        let (earlier_text, earlier) = self.pick(&choices);
        let ((idle, after), raiser) = (self.idling(), self.any_member());
        let waiting = self.waiting(&format!("&{name}[{earlier_text}]"), &idle);
        let opening = format!(
            "{{\nuint seen = 0; {IDLING_VARIABLES}\nif (group > 0) {{\n{waiting}\n}}\n\
             {after}h = h * 31 + seen;"
        );
        let closing = format!("if (lid == {raiser}) atomic_xchg(&{name}[group], h | 1);\n}}");
        Code::block(opening, self.body(room, 0), closing).for_group(move |items, memory, body| {
            let group = items[0].group;
            let seen = if group > 0 { memory[flags][earlier(group) as usize] } else { 0 };
            items.iter_mut().for_each(|item| item.hash(seen));
            run(body, items, memory);
            memory[flags][group as usize] = items[raiser].variables[0] | 1;
        })
    }

    /// Statements after which every member of the group has the raised flag's value in `seen`.
    fn waiting(&mut self, flag: &str, idle: &str) -> String {
        let (poll, poller) = (self.poll(flag), self.any_member());
        let (is_extended, size) = (self.case.is_extended, self.group_size);
        let by_one = format!("lid == {poller} ? {poll} : 0");
        let until_seen = |round: &str| format!("while (!seen) {{\n{round}\n{idle}\n}}");
        weighted!(self;
            2 => format!("while (!(seen = {poll})) {{ {idle} }}"),
            1 => format!("do {{ {idle} seen = {poll}; }} while (!seen);"),
            1 => format!(
                "for (bool done = false; !done;) {{\n\
                 uint now = {poll};\nif (now) {{ seen = now; done = true; }} else {{ {idle} }}\n}}"
            ),
            1 => format!(
                "uint box[2] = {{0, 0}};\n\
                 while (!box[lid & 1]) {{ box[lid & 1] = {poll}; {idle} }}\nseen = box[lid & 1];"
            ),
            1 => {
                let own = self.declare(&format!("local uint @[{size}];")) + "[lid]";
                format!("do {{ {own} = {poll}; {idle} }} while (!{own});\nseen = {own};")
            },
            1 => {
                let poll = self.poll("flag");
                let helper = self.define(&format!(
                    "uint @(global uint *flag) {{ for (;;) {{ uint now = {poll}; if (now) return now; }} }}"
                ));
                format!("seen = {helper}({flag});")
            },
            2 => {
                let told = self.declare("local uint @;");
                format!(
                    "if (lid == {poller}) while (!({told} = {poll})) {{ {idle} }}\n\
                     {BARRIER}\nseen = {told};"
                )
            },
            4 => {
                let told = self.declare("local uint @;");
                let round = format!("if (lid == {poller}) {told} = {poll};\n{BARRIER}");
                until_seen(&format!("{round}\nseen = {told};\n{BARRIER}"))
            },
            // The news takes one more round to pass through a second variable.
            1 => {
                let (first, second) = (self.declare("local uint @;"), self.declare("local uint @;"));
                let round = format!(
                    "if (lid == {poller}) {{ {second} = {first}; {first} = {poll}; }}\n\
                     {BARRIER}\nseen = {second};\n{BARRIER}"
                );
                format!("if (lid == {poller}) {first} = 0;\n{}", until_seen(&round))
            },
            2, if is_extended => until_seen(&format!("seen = work_group_broadcast({by_one}, {poller});")),
            2, if is_extended => until_seen(&format!("seen = work_group_reduce_max({by_one});")),
            2, if is_extended => until_seen(&format!(
                "seen = sub_group_broadcast(get_sub_group_local_id() ? 0 : {poll}, 0);"
            )),
            2, if is_extended => format!("while (!work_group_all((seen = {poll}) != 0)) {{ {idle} }}"),
        )
    }

    /// An expression that reads a word which others change.
    fn poll(&mut self, address: &str) -> String {
        weighted!(self;
            3 => format!("atomic_{}({address}, 0)", self.pick(&["add", "or", "max"])),
            1 => format!("atomic_cmpxchg({address}, 0, 0)"),
            2, if self.case.is_extended => format!(
                "atomic_load_explicit((global atomic_uint *){address}, memory_order_acquire, \
                 memory_scope_device)"
            ),
            1 => {
                let helper = "void @(global uint *from, uint *to) { *to = atomic_add(from, 0); }";
                let reader = self.define(helper);
                let helper = format!("uint @(global uint *p) {{ uint v; {reader}(p, &v); return v; }}");
                format!("{}({address})", self.define(&helper))
            },
        )
    }

    /// What a waiter does between polls, and a statement for after the wait that keeps it from being
    /// dead code. Neither changes any result.
    fn idling(&mut self) -> (String, String) {
        if self.one_in(3) {
            return Default::default();
        }
        let note = self.add_scratch("notes", self.items()) + "[gid]";
        let idle = weighted!(self;
            2 => "spins++;".into(),
            1 => "if (++spins == 0xffffffff) break;".into(),
            2 => "for (uint k = 0; k < delay; k++) spins += k ^ spins >> 1; delay = min(2 * delay, 8u);"
                .into(),
            1 => format!("{note} = ++spins;"),
            1 => format!("atomic_inc({});", self.add_scratch("polls", 1)),
        );
        (idle, format!("{note} = spins;\n"))
    }

    /// Work-items add to a total with plain accesses, under a lock.
    pub(super) fn lock(&mut self) -> Code {
        let (lock, name) = (self.add_scratch("lock", 2), self.name("total"));
        let total = self.add_argument(&name, Argument::Zeros { words: 1, is_compared: true });
        let ((idle, after), amount) = (self.idling(), self.expression());
        let (adder, holder) = (self.any_member(), self.any_member());
        let is_everyone = self.items() <= MAX_RIVALS && self.one_in(3);
        let add = format!("*{name} += {};", amount.text);
        let let_go = format!("atomic_xchg({lock}, 0);");
        let (prepare, is_taken, release) = weighted!(self;
            2 => (String::new(), format!("atomic_cmpxchg({lock}, 0, 1) == 0"), let_go),
            1 => (String::new(), format!("atomic_xchg({lock}, 1) == 0"), let_go),
            2 => (
                format!("uint ticket = atomic_inc({lock} + 1); "),
                format!("atomic_add({lock}, 0) == ticket"),
                format!("atomic_inc({lock});"),
            ),
        );
        let acquire = format!("{prepare}while (!({is_taken})) {{ {idle} }}");
        let guarded = format!("{FENCE} {add} {FENCE} {release}");
        let who = if is_everyone { String::new() } else { format!("if (lid == {adder}) ") };
        let text = weighted!(self;
            1 => format!("{who}{{\n{acquire}\n{guarded}\n}}"),
            1 => format!(
                "{who}{{\n{prepare}for (bool done = false; !done;) {{\n\
                 if ({is_taken}) {{ {guarded} done = true; }} else {{ {idle} }}\n}}\n}}"
            ),
            // One member holds the lock for the group.
            1, if !is_everyone => format!(
                "if (lid == {holder}) {{ {acquire} }}\n{GLOBAL_BARRIER}\n{who}{add}\n\
                 {GLOBAL_BARRIER}\nif (lid == {holder}) {release}"
            ),
        );
        let text = format!("{{\n{IDLING_VARIABLES}\n{text}\n{after}}}");
        Code::line(text).for_item(move |item, memory, _| {
            if is_everyone || item.lid as usize == adder {
                memory[total][0] = memory[total][0].wrapping_add(amount.value(item));
            }
        })
    }
}
