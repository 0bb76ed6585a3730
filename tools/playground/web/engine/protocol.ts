// What the WebAssembly module is asked, and what it answers. The files in src/ have the same shapes.

export type Content = string | { base64: string };
export type Contents = Record<string, Content>;

export interface Folder {
  name: string;
  files: Contents;
}

export interface LaunchName {
  name: string;
  file: string;
}

export interface Lesson extends Folder {
  title: string;
  /** The title, then paragraphs. */
  text: string;
  launches: LaunchName[];
}

export interface Exercise extends Folder {
  title: string;
  text: string;
  starter: string;
  rules: string[];
  inputs: LaunchName[];
}

export interface Catalog {
  lessons: Lesson[];
  exercises: Exercise[];
}

export interface Place {
  file: string;
  /** Counts from 1, as the column does. It is 0 for no place in the source. */
  line: number;
  column: number;
  message: string;
  /** The line of source, and under it a marker. */
  excerpt: string;
}

/** A build's error or warning, a finding, or a reason for a verdict. */
export interface Problem extends Place {
  severity: "error" | "undecided" | "warning";
  related: Place[];
  kind?: string;
  help?: string;
}

export interface Parameter {
  name: string;
  typeName: string;
  kind: "value" | "buffer" | "local" | "image" | "sampler";
  width: number;
  isFloat: boolean;
  isReadOnly: boolean;
}

export interface Signature {
  name: string;
  parameters: Parameter[];
}

export interface LaunchResult {
  diagnostics: Problem[];
  findings: Problem[];
  refusal: string | null;
  complaints: string[];
  outcome: "notRun" | "unfinished" | "wrong" | "undecided" | "faultless" | "right";
  printed: string;
}

export interface Run {
  launches: LaunchResult[];
  page: string | null;
}

export interface Submission {
  exercise: Folder;
  file: string;
  source: string;
}

export type Grade = "passed" | "failed" | "undecided";

export interface Verdict {
  outcome: Grade;
  summary: string;
  problems: (Problem & { input: string | null; seed: number | null })[];
  inputs: { name: string; outcome: Grade | null }[];
  budgets: { input: string; count: string; limit: number; actual: number | null }[];
}

export interface Requests {
  catalog: { folder: Folder | null };
  inspect: { files: Contents; launch: string };
  run: { files: Contents; launches: string[]; stepLimit: number | null };
  tryInput: { submission: Submission; input: number; seed: number | null };
  grade: Submission;
}

export interface Answers {
  catalog: Catalog;
  inspect: { diagnostics: Problem[]; kernels: Signature[] | null };
  run: Run;
  tryInput: Run;
  grade: Verdict;
}

export type Ask = keyof Requests;

/** After a crash, the instance is of no further use. */
export type Reply<A extends Ask> = { answer: Answers[A] } | { refusal: string } | { crash: string };
