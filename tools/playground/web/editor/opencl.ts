// OpenCL C for the editor: which words to colour, and which to offer.

import { completeFromList, ifNotIn } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";
import { c, clike } from "@codemirror/legacy-modes/mode/clike";
import type { Extension } from "@codemirror/state";

const KEYWORDS = `if else for while do switch case default break continue return goto sizeof struct
  union enum typedef const volatile restrict static inline extern unsigned signed`;
const QUALIFIERS = "kernel global local constant private generic read_only write_only read_write";
const NUMBER_TYPES = "char uchar short ushort int uint long ulong half float double";
const OTHER_TYPES = `void bool size_t ptrdiff_t sampler_t event_t image1d_t image2d_t image3d_t
  atomic_int atomic_uint atomic_flag`;

/** The functions and constants that a first course needs, each with its meaning. */
const BUILTINS: [name: string, parameters: string, meaning: string][] = [
  ["get_global_id", "(dimension)", "This work-item's place in the whole launch"],
  ["get_global_size", "(dimension)", "How many work-items the launch has"],
  ["get_local_id", "(dimension)", "This work-item's place in its work-group"],
  ["get_local_size", "(dimension)", "How many work-items a work-group has"],
  ["get_group_id", "(dimension)", "This work-group's place in the launch"],
  ["get_num_groups", "(dimension)", "How many work-groups the launch has"],
  ["barrier", "(flags)", "Waits until every work-item of the group has come here"],
  ["CLK_LOCAL_MEM_FENCE", "", "The barrier orders the group's accesses to local memory"],
  ["CLK_GLOBAL_MEM_FENCE", "", "The barrier orders the group's accesses to global memory"],
  ["atomic_add", "(pointer, value)", "Adds in one step, and returns the old value"],
  ["atomic_inc", "(pointer)", "Adds 1 in one step, and returns the old value"],
  ["atomic_max", "(pointer, value)", "Keeps the greater in one step, and returns the old value"],
  ["atomic_min", "(pointer, value)", "Keeps the lesser in one step, and returns the old value"],
  ["clamp", "(x, low, high)", "x, or the nearer bound if x lies outside them"],
  ["printf", "(format, ...)", "Prints from every work-item that comes here"],
];

const words = (text: string) => text.split(/\s+/);
const setOf = (list: string[]) => Object.fromEntries(list.map((word) => [word, true]));
const widths = ["", "2", "3", "4", "8", "16"];

const language = StreamLanguage.define({
  ...clike({
    name: "opencl",
    keywords: setOf([...words(KEYWORDS), ...words(QUALIFIERS).flatMap((it) => [it, `__${it}`])]),
    types: setOf([
      ...words(NUMBER_TYPES).flatMap((type) => widths.map((width) => type + width)),
      ...words(OTHER_TYPES),
    ]),
    builtin: setOf(BUILTINS.map(([name]) => name)),
    blockKeywords: setOf(words("if else for while do switch case struct enum union")),
    atoms: setOf(words("true false NULL INFINITY NAN")),
    hooks: {
      "#": (stream: { skipToEnd: () => void }) => {
        stream.skipToEnd();
        return "meta";
      },
    },
  }),
  languageData: c.languageData ?? {},
});

const builtins = completeFromList(
  BUILTINS.map(([label, detail, info]) => ({ label, detail, info })),
);

export const openCl: Extension = [
  language,
  language.data.of({ autocomplete: ifNotIn(["comment", "string"], builtins) }),
];
