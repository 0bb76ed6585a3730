// The explanation page, exactly as the command writes it, in a frame that cannot reach this one.
//
// A new page loads out of sight and then replaces the old, so nothing flickers. The frame's name
// tells the page what to open on, and the page posts a message when the student chooses otherwise.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import * as v from "valibot";

const Choice = v.object({
  launch: v.pipe(v.number(), v.integer(), v.minValue(0)),
  tab: v.optional(v.string()),
});
type Choice = v.InferOutput<typeof Choice>;

interface Props {
  html: string;
  launch: number;
  onLaunch: (index: number) => void;
}

let framesMade = 0;

export function PageFrame({ html, launch, onLaunch }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const chosen = useRef<Choice & { reopenings: number }>({ launch, reopenings: 0 });
  if (chosen.current.launch !== launch) {
    chosen.current = { launch, reopenings: chosen.current.reopenings + 1 };
  }
  const newest = useMemo(() => {
    const name = JSON.stringify({ launch, tab: chosen.current.tab });
    return { key: framesMade++, html, name };
  }, [html, chosen.current.reopenings]);
  const [loaded, setLoaded] = useState<typeof newest>();

  useEffect(() => {
    const listen = ({ source, data }: MessageEvent) => {
      const choice = v.safeParse(Choice, data);
      const frame = host.current?.querySelector<HTMLIFrameElement>("iframe:not(.loading)");
      if (!choice.success || source !== frame?.contentWindow) return;
      chosen.current = { ...choice.output, reopenings: chosen.current.reopenings };
      onLaunch(choice.output.launch);
    };
    addEventListener("message", listen);
    return () => removeEventListener("message", listen);
  }, [onLaunch]);

  return (
    <div class="page" ref={host} aria-busy={loaded !== newest}>
      {(loaded && loaded !== newest ? [loaded, newest] : [newest]).map((frame) => (
        <iframe
          key={frame.key}
          class={frame === loaded ? "" : "loading"}
          title="How the kernel ran"
          sandbox="allow-scripts"
          name={frame.name}
          srcdoc={frame.html}
          onLoad={() => setLoaded(frame)}
        />
      ))}
    </div>
  );
}
