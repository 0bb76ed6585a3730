// The source in CodeMirror, with its problems underlined in it and listed under it.

import { setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";

import type { Place, Problem } from "../engine/protocol.ts";
import { ProblemList } from "../views/problems.tsx";
import { extensions } from "./extensions.ts";
import { isIn, marksOf, rangeOf } from "./marks.ts";

interface Props {
  file: string;
  text: string;
  problems: Problem[];
  /** `at` is where the cursor then is. */
  onEdit: (text: string, at: number) => void;
}

/** Give it `file` as its key too, so that each file has its own history. */
export function Editor({ file, text, problems, onEdit }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const listener = useRef(onEdit);
  listener.current = onEdit;

  useLayoutEffect(() => {
    const tell = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
      if (!docChanged || transactions.some((it) => it.annotation(Transaction.remote))) return;
      listener.current(state.doc.toString(), state.selection.main.head);
    });
    const own = new EditorView({ doc: text, extensions: [extensions, tell] });
    host.current?.append(own.dom);
    view.current = own;
    return () => own.destroy();
  }, []);

  useLayoutEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    const changes = { from: 0, to: doc.length, insert: text };
    view.current?.dispatch({ changes, annotations: Transaction.remote.of(true) });
  }, [text]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (state) view.current?.dispatch(setDiagnostics(state, marksOf(state.doc, file, problems)));
  }, [problems]);

  const goTo = (place: Place) => {
    if (!view.current) return;
    const { from, to } = rangeOf(view.current.state.doc, place);
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    view.current.dispatch({ selection: { anchor: from, head: to }, effects });
    view.current.focus();
  };
  return (
    <section class="editor" aria-label="Source">
      <div class="caption">
        <code>{file}</code>
        <span id="keys">
          <kbd>Esc</kbd> then <kbd>Tab</kbd> leaves the editor
        </span>
      </div>
      <div ref={host} />
      <ProblemList problems={problems} isHere={(it) => isIn(file, it)} goTo={goTo} />
    </section>
  );
}
