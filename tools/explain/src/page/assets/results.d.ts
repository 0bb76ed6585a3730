// The page's records, as far as the view of results reads them. `src/results` writes them.

type PageRecord =
  | LaunchWithResults
  | ResultsRecord
  | { record: "refusal"; text: string }
  | { record: "lesson" | "full" };

interface LaunchWithResults {
  record: "launch";
  at?: number;
  local: number[];
  findings: number;
  results?: ResultsRecord;
}

interface ResultsRecord {
  record: "results";
  launch_at: number;
  complaints: string[];
  judged: number;
  ended_early: boolean;
  detail: ResultsDetail | null;
}

interface ResultsDetail {
  buffers: ShownBuffer[];
  more_buffers: number;
  offset: number[];
  unfollowed: string | null;
  lines: (Place & { text: string })[];
  notes: OriginNote[];
}

interface ShownBuffer {
  name: string;
  numbers: number;
  width: number;
  fields: string[];
  columns: number;
  is_matrix: boolean;
  wrong: number | null;
  tolerance: string | null;
  parts: BufferPart[];
  sample: {
    step: [across: number, down: number];
    actual: (number | null)[];
    expected: (number | null)[] | null;
    wrong: number[];
  } | null;
}

interface BufferPart {
  start: number;
  actual: (string | null)[];
  expected: (string | null)[] | null;
  before: (string | null)[] | null;
  wrong: number[];
  origins: (NumberOrigin | null)[] | null;
}

interface NumberOrigin {
  writes: number;
  by?: [globalId: number[], line: number];
  inputs?: ReachedInputs[];
  steering?: ReachedInputs[];
  notes?: number[];
  is_cut_short?: boolean;
}

type NumberRun = [start: number, step: number, length: number];
type ReachedInputs = [buffer: number, count: number, runs: NumberRun[]];

type OriginNote =
  | { kind: "store"; line: number }
  | { kind: "other"; name: string }
  | { kind: "unwritten"; name: string; line: number }
  | { kind: "unset"; name: string }
  | { kind: "outside"; name: string | null; line: number }
  | { kind: "blended" };
