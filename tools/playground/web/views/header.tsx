// The head of a lesson or an exercise: its title, and what can be done with the work as a whole.

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

import type { Item, Texts } from "../work/items.ts";
import { writeLink } from "../work/link.ts";
import type { Work } from "../work/use-work.ts";

interface Props {
  item: Item;
  work: Work;
  /** The work as it runs, with each launch fitted to its kernel. */
  texts: Texts;
  /** The ways to download it. */
  children: ComponentChildren;
}

const KIND_NAMES = { lesson: "Lesson", exercise: "Exercise", scratchpad: "" };

export function Header({ item, work, texts, children }: Props) {
  const reset = () => {
    if (confirm("Throw away your changes here, and start again?")) work.reset();
  };
  return (
    <header class="head">
      <a class="home" href="#" aria-label="All lessons and exercises">
        <span aria-hidden="true">‹ </span>refcl
      </a>
      <h1>
        <span class="faint">{KIND_NAMES[item.kind]}</span> {item.title}
      </h1>
      <div class="buttons">
        {work.isChanged && work.isStored && <span class="faint saved">Saved in this browser</span>}
        <Dialog name="Share">
          <Share item={item} texts={texts} />
        </Dialog>
        <Dialog name="Download">{children}</Dialog>
        <button aria-disabled={!work.isChanged} onClick={work.isChanged ? reset : undefined}>
          Start again
        </button>
      </div>
      {!work.isStored && (
        <p class="notice wrong" role="alert">
          This browser refuses to save your work. Share or download it before you close the tab.
        </p>
      )}
    </header>
  );
}

/** A button, and the dialog that it opens. */
function Dialog({ name, children }: { name: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  const open = () => {
    setOpen(true);
    dialog.current?.showModal();
  };
  return (
    <>
      <button onClick={open}>{name}</button>
      <dialog ref={dialog} aria-label={name} onClose={() => setOpen(false)}>
        <form method="dialog">
          <h2>{name}</h2>
          <button>Close</button>
        </form>
        {isOpen && children}
      </dialog>
    </>
  );
}

function Share({ item, texts }: Pick<Props, "item" | "texts">) {
  const address = writeLink(item, texts);
  const field = useRef<HTMLInputElement>(null);
  const [note, setNote] = useState("");
  if (!address) return <p>This work is too long for a link. Download it instead.</p>;
  const link = new URL(`#${address}`, location.href).href;
  const copy = async () => {
    field.current?.select();
    try {
      await navigator.clipboard.writeText(link);
      setNote("Copied.");
    } catch {
      setNote("The browser would not copy it. It is selected, so copy it yourself.");
    }
  };
  return (
    <>
      <p>This link holds your work as it is now. Whoever opens it gets a copy of their own.</p>
      {location.protocol === "file:" && (
        <p>
          This playground is a file on your computer. On another computer, put the part from{" "}
          <code>#</code> on after the playground's address there.
        </p>
      )}
      <div class="row">
        <input ref={field} readOnly value={link} aria-label="Link" />
        <button class="primary" onClick={() => void copy()}>
          Copy
        </button>
      </div>
      <p role="status">{note}</p>
    </>
  );
}
