// The form's controls.

import { useId, useState } from "preact/hooks";

import { itemsOf, readValue, type Value, writeValue } from "../work/toml.ts";

/** How a value is typed into a field. `read` gives nothing for what it cannot read. */
export interface Syntax {
  show: (value: Value) => string;
  read: (text: string) => Value | undefined;
  hint: string;
}

/** People write `.5` and `2.f`, which TOML does not allow. */
function readNumber(text: string): string | undefined {
  const number = text
    .replace(/^([-+]?[\d.]+(?:e[-+]?\d+)?)f$/i, "$1")
    .replace(/^([-+]?)\./, "$10.")
    .replace(/\.$/, ".0")
    .replace(/^([-+]?)0+(?=\d)/, "$1");
  const isNumber =
    /^[-+]?(\d[\w.]*(e[-+]\d+)?|inf|nan)$/i.test(number) && readValue(number) !== undefined;
  return isNumber ? number : undefined;
}

function readNumbers(text: string, separators: RegExp): string[] | undefined {
  const numbers = text.split(separators).filter(Boolean).map(readNumber);
  return numbers.length > 0 && numbers.every((it) => it !== undefined) ? numbers : undefined;
}

export const NUMBER: Syntax = { show: writeValue, read: readNumber, hint: "Type a number." };

export const WHOLE: Syntax = {
  show: writeValue,
  read: (text) => (/^\d[\d_]*$/.test(text) ? readNumber(text) : undefined),
  hint: "Type a whole number.",
};

export const LIST: Syntax = {
  show: (value) => itemsOf(value).join(", "),
  read: (text) => {
    const numbers = readNumbers(text, /[\s,[\]]+/);
    return numbers && `[${numbers.join(", ")}]`;
  },
  hint: "Type numbers, with commas between them.",
};

export const SIZES: Syntax = {
  show: (value) => itemsOf(value).join(" × "),
  read: (text) => {
    const sizes = /^[\d\s,x×*_]+$/.test(text) ? readNumbers(text, /[\s,x×*]+/) : undefined;
    if (!sizes || sizes.length > 3 || sizes.includes("0")) return undefined;
    return sizes.length === 1 ? sizes[0] : `[${sizes.join(", ")}]`;
  },
  hint: "Type up to three sizes above 0, such as 256 or 16 x 16.",
};

export const TOML: Syntax = {
  show: writeValue,
  read: readValue,
  hint: "Type a value as in a launch file.",
};

interface FieldProps {
  label: string;
  syntax: Syntax;
  value: Value | undefined;
  /** What an empty field means. Without this it may not be empty. */
  placeholder?: string;
  isWide?: boolean;
  onEdit: (value: Value | undefined) => void;
}

/** What cannot be read stays in the field, and is not passed on. */
export function Field({ label, syntax, value, placeholder, isWide, onEdit }: FieldProps) {
  const shown = value === undefined ? "" : syntax.show(value);
  const [typed, setDraft] = useState<{ text: string; isValid: boolean; over: string }>();
  // A mistake stays in sight until it is mended, or the value under it changes.
  const draft = typed?.isValid || typed?.over === shown ? typed : undefined;
  const hintId = useId();
  const type = (text: string) => {
    const read = syntax.read(text.trim());
    const isValid = read !== undefined || (placeholder !== undefined && !text.trim());
    setDraft({ text, isValid, over: shown });
    if (isValid) onEdit(read);
  };
  const isInvalid = draft?.isValid === false;
  return (
    <div class={`field ${isWide ? "wide" : ""}`}>
      <label>
        <span>{label}</span>
        <input
          value={draft?.text ?? shown}
          placeholder={placeholder}
          spellcheck={false}
          autocomplete="off"
          aria-invalid={isInvalid}
          aria-describedby={hintId}
          onInput={({ currentTarget }) => type(currentTarget.value)}
          onBlur={() => isInvalid || setDraft(undefined)}
        />
      </label>
      <small id={hintId} hidden={!isInvalid}>
        {syntax.hint}
      </small>
    </div>
  );
}

interface MenuProps<K extends string> {
  label: string;
  choices: [key: K, name: string][];
  chosen: K;
  choose: (key: K) => void;
}

export function Menu<K extends string>({ label, choices, chosen, choose }: MenuProps<K>) {
  const change = (index: number) => choose(choices[index]?.[0] ?? chosen);
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        <select
          value={chosen}
          onChange={({ currentTarget }) => change(currentTarget.selectedIndex)}
        >
          {choices.map(([key, name]) => (
            <option value={key}>{name}</option>
          ))}
        </select>
      </label>
    </div>
  );
}
