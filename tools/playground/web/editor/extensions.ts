// How the editor looks and what its keys do. Its colours are in style.css.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, indentOnInput } from "@codemirror/language";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, nextDiagnostic } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, highlightSpecialChars } from "@codemirror/view";
import { keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { openCl } from "./opencl.ts";
import { wrapping } from "./wrapping.ts";

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.meta], class: "keyword" },
  { tag: tags.typeName, class: "type" },
  { tag: tags.standard(tags.variableName), class: "builtin" },
  { tag: [tags.number, tags.string, tags.atom], class: "literal" },
  { tag: tags.comment, class: "comment" },
]);

const MS_FOR_TAB_TO_LEAVE = 2000;

// CodeMirror lets Tab leave only after an Escape that had no selection or completion to end.
const escapeThenTabLeaves = EditorView.domEventObservers({
  keydown(event, view) {
    if (event.key === "Escape") view.setTabFocusMode(MS_FOR_TAB_TO_LEAVE);
  },
});

export const extensions: Extension = [
  lintGutter(),
  lineNumbers(),
  highlightActiveLineGutter(),
  highlightSpecialChars(),
  history(),
  indentUnit.of("    "),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  autocompletion({ icons: false }),
  syntaxHighlighting(colours),
  openCl,
  wrapping,
  escapeThenTabLeaves,
  EditorView.contentAttributes.of({ "aria-label": "Kernel source", "aria-describedby": "keys" }),
  keymap.of([
    ...closeBracketsKeymap,
    // That key is for Run.
    ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
    ...searchKeymap,
    ...historyKeymap,
    { key: "F8", run: nextDiagnostic },
    indentWithTab,
  ]),
];
