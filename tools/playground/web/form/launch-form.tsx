// A launch file as a form.

import type { Signature } from "../engine/protocol.ts";
import { fitted, itemCount, kernelOf } from "../work/launch.ts";
import { asTable, changed, quoted, type Table, type Value } from "../work/toml.ts";
import { Argument } from "./argument.tsx";
import { Field, Menu, SIZES, WHOLE } from "./field.tsx";

interface Props {
  /** It has been fitted to one of `kernels`, if there are any. */
  launch: Table;
  kernels: Signature[];
  onEdit: (launch: Table) => void;
}

export function LaunchForm({ launch, kernels, onEdit }: Props) {
  const kernel = kernelOf(launch, kernels);
  const args = asTable(launch.get("arguments"));
  const bound = (key: string) => ({
    value: launch.get(key),
    onEdit: (value: Value | undefined) => onEdit(changed(launch, { [key]: value })),
  });
  const chooseKernel = (name: string) => {
    const chosen = kernels.find((it) => it.name === name);
    const kept = [...args].filter(([key]) => chosen?.parameters.some((it) => it.name === key));
    const renamed = changed(launch, { kernel: quoted(name), arguments: new Map(kept) });
    if (chosen) onEdit(fitted(renamed, chosen));
  };
  return (
    <div class="form">
      <div class="row sizes">
        {kernel && kernels.length > 1 && (
          <Menu
            label="Kernel"
            choices={kernels.map(({ name }) => [name, name])}
            chosen={kernel.name}
            choose={chooseKernel}
          />
        )}
        <Field label="Work-items" syntax={SIZES} {...bound("global")} />
        <Field label="Per work-group" syntax={SIZES} placeholder="any" {...bound("local")} />
        <Field label="Order seed" syntax={WHOLE} placeholder="in order" {...bound("seed")} />
      </div>
      {kernel?.parameters.map((parameter) => (
        <Argument
          key={parameter.name}
          parameter={parameter}
          value={args.get(parameter.name) ?? "0"}
          items={itemCount(launch.get("global")) ?? 1}
          onEdit={(value) => bound("arguments").onEdit(new Map(args).set(parameter.name, value))}
        />
      ))}
      {!kernel && <p class="faint">The arguments appear here when a kernel compiles.</p>}
    </div>
  );
}
