// What the explorers of the schedule and of the nodes share.

// Of what scripts/egret/explorer.py has packed.
function inflate(blob) {
  const text = atob(blob), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

export async function unpackTexts(blob) {
  return inflate(blob).json();
}

export async function unpackNumbers(blob) {
  const planes = new Uint8Array(await inflate(blob).arrayBuffer()), count = planes.length / 4;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 4; plane++) for (let i = 0; i < count; i++) bytes[4 * i + plane] = planes[plane * count + i];
  return new Float32Array(bytes.buffer);
}

export const hasDates = cluster => cluster.unix_start_time !== undefined;

// The day and the time of day: in UTC where the log has dates, and otherwise since `origin`.
export function dayAndClock(time, cluster, origin) {
  const seconds = hasDates(cluster) ? time + cluster.unix_start_time : time - origin;
  const [date, clock] = new Date(Math.round(1000 * seconds)).toISOString().slice(0, -1).split("T");
  return [hasDates(cluster) ? date : `day ${Math.floor(seconds / 86400 + 1e-9)}`, clock];
}

export const nodeName = (group, node) => group.node_names?.[node] ?? `${group.name}-${node}`;
