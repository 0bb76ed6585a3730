// A lesson's or a task's text. Blank lines part its paragraphs, and an indented one is a formula.

/** Without the title, which is the first. */
export function paragraphsOf(text: string): string[] {
  const paragraphs = text.replace(/\r\n?/g, "\n").split(/\n(?:[ \t]*\n)+/);
  return paragraphs.filter((it) => it.trim()).slice(1);
}

export function Prose({ text }: { text: string }) {
  const paragraph = (lines: string) => {
    const indent = /^[ \t]+/.exec(lines)?.[0];
    if (indent) return <pre>{`\n${lines}`.replaceAll(`\n${indent}`, "\n").trim()}</pre>;
    return <p>{lines.split("`").map((it, index) => (index % 2 ? <code>{it}</code> : it))}</p>;
  };
  return <>{paragraphsOf(text).map(paragraph)}</>;
}
