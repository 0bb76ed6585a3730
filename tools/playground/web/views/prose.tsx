// A lesson's or a task's text. Blank lines part its paragraphs, and an indented one is a formula.

import type { ComponentChildren } from "preact";

/** Without the title, which is the first. */
export function paragraphsOf(text: string): string[] {
  const paragraphs = text.replace(/\r\n?/g, "\n").split(/\n(?:[ \t]*\n)+/);
  return paragraphs.filter((it) => it.trim()).slice(1);
}

interface Props {
  heading: string;
  text: string;
  children?: ComponentChildren;
}

/** It can be folded away, to make room for the code. */
export function Prose({ heading, text, children }: Props) {
  const paragraph = (lines: string) => {
    const indent = /^[ \t]+/.exec(lines)?.[0];
    if (indent) return <pre>{`\n${lines}`.replaceAll(`\n${indent}`, "\n").trim()}</pre>;
    return <p>{lines.split("`").map((it, index) => (index % 2 ? <code>{it}</code> : it))}</p>;
  };
  return (
    <details class="prose" open>
      <summary>
        <b>{heading}</b>
      </summary>
      {paragraphsOf(text).map(paragraph)}
      {children}
    </details>
  );
}
