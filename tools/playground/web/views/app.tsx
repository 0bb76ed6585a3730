// Chooses the screen by what follows the `#` in the address.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";

import type { Engine } from "../engine/engine.ts";
import type { Item, Texts } from "../work/items.ts";
import { LINK_PREFIX, readLink } from "../work/link.ts";
import { useWork } from "../work/use-work.ts";
import { ExerciseScreen } from "./exercise.tsx";
import { Home } from "./home.tsx";
import { LessonScreen } from "./lesson.tsx";

const TITLE = "refcl playground";

interface Site {
  engine: Engine;
  items: Item[];
}

interface Opened {
  item: Item;
  texts: Texts;
  isStray?: boolean;
}

function currentAddress(): string {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

/** Gives a complaint if there is nothing at the address, and an empty one for the first screen. */
function open(address: string, items: Item[]): Opened | string {
  if (address.startsWith(LINK_PREFIX)) return readLink(address, items);
  const item = items.find(({ id }) => id === address);
  if (item) return { item, texts: item.original };
  return address && `This playground has nothing called “${address.slice(0, 80)}”.`;
}

export function App(site: Site) {
  const [address, setAddress] = useState(currentAddress);
  const opened = useMemo(() => open(address, site.items), [address]);
  useLayoutEffect(() => {
    const follow = () => setAddress(currentAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useLayoutEffect(() => {
    document.title = typeof opened === "string" ? TITLE : `${opened.item.title} · ${TITLE}`;
    scrollTo(0, 0);
  }, [opened]);

  if (typeof opened === "string") return <Home items={site.items} complaint={opened} />;
  return <Screen key={address} address={address} {...opened} {...site} />;
}

function Screen(props: Site & Opened & { address: string }) {
  const { address, item, items, engine } = props;
  const work = useWork(address, props.texts);
  const following = items[items.indexOf(item) + 1];
  const next = following && following.kind !== "scratchpad" && (
    <a class="button next" href={`#${following.id}`}>
      Next {following.kind}: {following.title} <span aria-hidden="true">›</span>
    </a>
  );
  const notice = address !== item.id && (
    <p class="notice">
      This is a copy from a link{work.isChanged && ", with your changes"}.{" "}
      {props.isStray && "It was made for a lesson or an exercise that this playground lacks. "}
      <a href={`#${item.id}`}>Your own work</a> is kept apart from it.
    </p>
  );
  const shared = { engine, work, notice, next };
  return (
    <div class="screen">
      {item.kind === "exercise" ? (
        <ExerciseScreen item={item} {...shared} />
      ) : (
        <LessonScreen item={item} {...shared} />
      )}
    </div>
  );
}
