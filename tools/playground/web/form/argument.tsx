// The fields of one argument, by the kind of its parameter.

import type { Parameter } from "../engine/protocol.ts";
import { changed, type Table, unquoted, type Value } from "../work/toml.ts";
import { asData, DataFields, lengthOf } from "./data-fields.tsx";
import { Field, LIST, NUMBER, TOML, WHOLE } from "./field.tsx";

interface Props {
  parameter: Parameter;
  value: Value;
  /** How many work-items the launch has. */
  items: number;
  onEdit: (value: Value) => void;
}

export function Argument(props: Props) {
  const { name, typeName, kind } = props.parameter;
  return (
    <fieldset class="argument" name={name}>
      <legend>
        <code>{name}</code>{" "}
        <span class="faint">{kind === "local" ? `local ${typeName}` : typeName}</span>
      </legend>
      <Fields {...props} />
    </fieldset>
  );
}

function Fields(props: Props) {
  const { parameter, value } = props;
  const onEdit = (edited: Value | undefined) => props.onEdit(edited ?? value);
  const isPlain = !(value instanceof Map && ["size", "within", "type"].some((it) => value.has(it)));
  if (parameter.kind === "buffer" && isPlain && unquoted(value) !== "null") {
    return <BufferFields {...props} />;
  }
  if (parameter.kind === "local" && value instanceof Map && isPlain) {
    const edit = (count: Value | undefined) => onEdit(changed(value, { count }));
    return <Field label="Elements" syntax={WHOLE} value={value.get("count")} onEdit={edit} />;
  }
  if (parameter.kind === "value" && typeof value === "string") {
    const isList = parameter.width > 1;
    const syntax = isList ? LIST : NUMBER;
    return <Field label="Value" syntax={syntax} value={value} onEdit={onEdit} isWide={isList} />;
  }
  return <Field label="As in a launch file" syntax={TOML} value={value} onEdit={onEdit} isWide />;
}

function BufferFields({ parameter, value, items, onEdit }: Props) {
  const buffer = asData(value);
  const expected = asData(buffer.get("expect"));
  const count = buffer.get("count");
  const counted = typeof count === "string" ? Number(count.replaceAll("_", "")) : undefined;
  const length =
    lengthOf(buffer) ?? (counted && counted * parameter.width) ?? lengthOf(expected) ?? items;
  const elements = String(Math.ceil(length / parameter.width));
  const setsOwnLength = (data: Table) => ["range", "values", "file"].some((it) => data.has(it));

  const editStart = (data: Table, isNewKind: boolean) => {
    const hasLength = setsOwnLength(data);
    onEdit(
      hasLength || isNewKind ? changed(data, { count: hasLength ? undefined : elements }) : data,
    );
  };
  const editExpected = (data: Table) => {
    const ownCount = count ?? (setsOwnLength(buffer) ? undefined : elements);
    onEdit(changed(buffer, { count: ownCount, expect: data.size > 0 ? data : undefined }));
  };
  const set = (key: string) => (it: Value | undefined) => onEdit(changed(buffer, { [key]: it }));
  return (
    <>
      <div class="row">
        <DataFields
          label="Starts as"
          none="zeros"
          data={buffer}
          length={length}
          onEdit={editStart}
        />
        {!setsOwnLength(buffer) && (
          <Field label="Elements" syntax={WHOLE} value={count ?? elements} onEdit={set("count")} />
        )}
      </div>
      {(!parameter.isReadOnly || expected.size > 0) && (
        <div class="row">
          <DataFields
            label="Must end as"
            none="anything"
            data={expected}
            length={length}
            onEdit={editExpected}
          />
          {parameter.isFloat && expected.size > 0 && (
            <Field
              label="Within ±"
              syntax={NUMBER}
              value={buffer.get("absolute")}
              placeholder={buffer.has("ulps") || buffer.has("relative") ? "rounding" : "0"}
              onEdit={set("absolute")}
            />
          )}
        </div>
      )}
    </>
  );
}
