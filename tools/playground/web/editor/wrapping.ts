// Wraps long lines, and indents what wraps under its line's code, so that blocks keep their shape.

import type { Extension, Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const EXTRA_COLUMNS = 2;
/** A phone must have room left for the code. */
const MAX_COLUMNS = 18;

function indents(doc: Text) {
  const lines = Array.from({ length: doc.lines }, (_, index) => doc.line(index + 1));
  const decorations = lines.map(({ text, from }) => {
    const indent = Math.max(text.search(/\S/), 0);
    // Tab stops would move with the margin.
    const columns = text.includes("\t") ? 0 : Math.min(indent + EXTRA_COLUMNS, MAX_COLUMNS);
    const style = `padding-left: ${columns}ch; text-indent: -${columns}ch`;
    return Decoration.line({ attributes: { style } }).range(from);
  });
  return Decoration.set(decorations);
}

export const wrapping: Extension = [
  EditorView.lineWrapping,
  EditorView.decorations.compute(["doc"], ({ doc }) => indents(doc)),
];
