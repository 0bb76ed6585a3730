// Numbers, places and accesses in plain words.

const grouped = (number) => number.toLocaleString("en", { maximumFractionDigits: 1 });

function counted(count, noun) {
  const ending = noun.endsWith("s") ? "es" : "s";
  return `${grouped(count)} ${noun}${count === 1 ? "" : ending}`;
}

const activePercent = (activity, model) =>
  Math.floor((100 * activity.active_lanes) / (activity.steps * model.sub_group_size || 1));

const placeKey = (place) => `${place.line}:${place.file}`;

const samePlace = (one, other) => one.line === other.line && one.file === other.file;

const verb = (access) => (access.kind === "atomic" ? "update" : access.kind);

const memoryName = (access) => access.memory + "[]".repeat(access.strides.length);

const accessName = (access) => `${access.kind} ${memoryName(access)}`;

// `tile[3][0]`
function elementName(access, offset) {
  let name = access.memory;
  for (const stride of access.strides.filter((stride) => stride > 0)) {
    name += `[${Math.floor(offset / stride)}]`;
    offset -= Math.floor(offset / stride) * stride;
  }
  return offset > 0 ? `${name}+${offset}` : name;
}

const groupName = (group) =>
  `work-group ${group.id.length === 1 ? group.id[0] : `(${group.id.join(", ")})`}`;

// The same for a linear id.
function groupNameAt({ global, local }, linear) {
  const id = global.map((size, axis) => {
    const count = Math.ceil(size / local[axis]);
    const along = linear % count;
    linear = Math.floor(linear / count);
    return along;
  });
  return groupName({ id });
}

const isWarning = (finding) => finding.severity !== "error";

const findingSign = (finding) => (isWarning(finding) ? "▲" : "✕");

// Runs of lanes are pairs of a start and an end.
const isIn = (runs, lane) => runs.some(([start, end]) => start <= lane && lane < end);

const laneCount = (runs) => runs.reduce((sum, [start, end]) => sum + end - start, 0);
