// The first screen: the course, and how far the student has come.

import type { Item } from "../work/items.ts";
import { LINK_PREFIX, readLink } from "../work/link.ts";
import { isBlank, load, savedAddresses } from "../work/saved.ts";
import { paragraphsOf } from "./prose.tsx";

export function Home({ items, complaint }: { items: Item[]; complaint?: string }) {
  const [lessons = [], exercises = []] = ["lesson", "exercise"].map((kind) =>
    items.filter((item) => item.kind === kind),
  );
  const passed = exercises.filter(({ id }) => load(id).hasPassed);
  const fromLinks = savedAddresses().flatMap((address) => {
    const shared = address.startsWith(LINK_PREFIX) && readLink(address, items);
    return shared && typeof shared !== "string" ? [{ ...shared.item, id: address }] : [];
  });
  const first = items[0];
  return (
    <main class="course">
      {complaint && (
        <p class="notice wrong" role="alert">
          {complaint} Your saved work is as it was.
        </p>
      )}
      <p class="brand">refcl playground</p>
      <h1>See how a GPU runs your kernel</h1>
      <p class="lead">
        A kernel is a small function in OpenCL C that a GPU runs for thousands of work-items at
        once. Write one here, and follow each work-item, each access to memory and each race as you
        type. It all runs in this tab, and your work stays in this browser.
      </p>
      <div class="buttons">
        {first && first.kind !== "scratchpad" && (
          <a class="button primary" href={`#${first.id}`}>
            Start the first {first.kind}
          </a>
        )}
        <a class="button" href="#scratchpad">
          Open the scratchpad
        </a>
      </div>
      <Cards title="Lessons" items={lessons}>
        Kernels to watch and to change.
      </Cards>
      <Cards title="Exercises" items={exercises}>
        {`Kernels for you to write. You have passed ${passed.length} of ${exercises.length}.`}
      </Cards>
      <Cards title="From links" items={fromLinks}>
        Shared work that you have changed or checked.
      </Cards>
    </main>
  );
}

function Cards({ title, items, children }: { title: string; items: Item[]; children: string }) {
  if (items.length === 0) return null;
  const card = (item: Item, index: number) => {
    const saved = load(item.id);
    return (
      <li>
        <a href={`#${item.id}`}>
          <span class="number">{index + 1}</span>
          <b>{item.title}</b>
          {saved.hasPassed && <span class="badge right">✓ Passed</span>}
          {!saved.hasPassed && !isBlank(saved) && <span class="badge">Started</span>}
          <span class="opening">{firstSentence(item.text)}</span>
        </a>
      </li>
    );
  };
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <p class="faint">{children}</p>
      <ol class="cards">{items.map(card)}</ol>
    </section>
  );
}

function firstSentence(text: string): string {
  const paragraph = paragraphsOf(text)[0]?.replaceAll("`", "") ?? "";
  return /^.*?[.?!](?=\s)/s.exec(paragraph)?.[0] ?? paragraph;
}
