// A choice among launches or inputs, each with a mark for how it went.

import { type Status, TONE_MARKS } from "./status.ts";

interface Props {
  label: string;
  tabs: { name: string; tone: Status["tone"] | undefined }[];
  chosen: number;
  choose: (index: number) => void;
}

/** They are radio buttons, so the arrow keys work. */
export function Tabs({ label, tabs, chosen, choose }: Props) {
  return (
    <div class="tabs" role="radiogroup" aria-label={label}>
      {tabs.map(({ name, tone }, index) => (
        <label>
          <input
            type="radio"
            name={label}
            checked={index === chosen}
            onChange={() => choose(index)}
          />
          {name}
          {tone && tone !== "plain" && (
            <b class={tone} role="img" aria-label={tone}>
              {TONE_MARKS[tone]}
            </b>
          )}
        </label>
      ))}
    </div>
  );
}
