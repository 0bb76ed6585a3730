// The work at one address, saved at every change.

import { useEffect, useMemo, useState } from "preact/hooks";

import { overlaid, type Texts } from "./items.ts";
import { isStored, load, save, type Saved } from "./saved.ts";

export interface Work {
  texts: Texts;
  isChanged: boolean;
  isStored: boolean;
  edit: (changes: Texts) => void;
  reset: () => void;
  markPassed: () => void;
}

export function useWork(address: string, original: Texts): Work {
  const [saved, setSaved] = useState(() => load(address));
  // Another tab may have the same work open.
  useEffect(() => {
    const reload = () => setSaved(load(address));
    addEventListener("storage", reload);
    return () => removeEventListener("storage", reload);
  }, [address]);

  const update = (changes: Partial<Saved>) => {
    save(address, { ...load(address), ...changes });
    setSaved(load(address));
  };
  const files = JSON.stringify(saved.files);
  return {
    texts: useMemo(() => overlaid(original, saved.files), [original, files]),
    isChanged: Object.keys(saved.files).length > 0,
    isStored: isStored(address),
    edit: (changes) => {
      const all = Object.entries({ ...load(address).files, ...changes });
      update({ files: Object.fromEntries(all.filter(([path, text]) => text !== original[path])) });
    },
    reset: () => update({ files: {} }),
    markPassed: () => update({ hasPassed: true }),
  };
}
