// What the page's typed scripts use of those that tsconfig.page.json leaves out.

/** A function is a listener. An attribute that is undefined is left out. */
type Attributes = Record<
  string,
  string | number | boolean | undefined | ((event: never) => unknown)
>;
type Child = Node | string | number | false | null | undefined | Child[];

interface Place {
  file: string;
  line: number;
}

declare function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes?: Attributes,
  ...children: Child[]
): HTMLElementTagNameMap[Tag];
declare function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes?: Attributes,
  ...children: Child[]
): SVGElementTagNameMap[Tag];
declare function byId(id: string): HTMLElement;
declare function classes(...names: (string | false | null | undefined)[]): string;
declare function note(text: string): HTMLParagraphElement;
declare function indices(count: number): number[];
declare function redraw(element: Element, ...children: Child[]): void;
declare function menu(
  id: string,
  label: string,
  options: string[],
  chosen: number,
  choose: (index: number) => void,
): HTMLSelectElement;
declare function legend(...entries: ([style: string, meaning: string] | false)[]): HTMLElement;

declare function grouped(number: number): string;
declare function counted(count: number, noun: string): string;
declare function markSource(places: Place[], access?: number): void;
